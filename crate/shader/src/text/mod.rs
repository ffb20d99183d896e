//! The text form of the shader IR.

mod lexer;
mod parser;
mod printer;

pub(crate) use parser::parse_into;
pub use parser::{is_shader_text, parse};
pub use printer::print;
