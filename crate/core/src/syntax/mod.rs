//! SIL as text: the parser and the printer, which both follow the instruction table.

mod parse;
mod print;
mod print_inst;
mod structure;
pub mod template;

pub use parse::{Parsed, link, parse, parse_type};
pub use print::{Line, LineRole, function_lines, inst_text, print};
pub use structure::Structure;
