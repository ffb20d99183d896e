//! Type inference: Swift 6.2 prints almost no operand types, so they are worked out.

mod results;

pub use results::{ResultTypes, payload_type, result_types, returned_type};
