//! Declarations for the standard library's types.

use alloc::{format, string::String};

const SIMD_LANES: [u32; 6] = [2, 4, 8, 16, 32, 64];

/// Swift declarations to read before a file's own, which take their place.
pub(crate) fn standard_declarations() -> String {
    let mut text = String::from(include_str!("standard.swift"));
    for (suffix, bits) in [("", 64), ("8", 8), ("16", 16), ("32", 32), ("64", 64), ("128", 128)] {
        let (signed, unsigned) = (format!("Int{suffix}"), format!("UInt{suffix}"));
        for name in [&signed, &unsigned] {
            text += &scalar(name, &format!("Int{bits}"), ["Int", &unsigned, &signed]);
        }
    }
    for (name, bits) in [("Float16", 16), ("Float", 32), ("Double", 64), ("Float80", 80)] {
        text += &scalar(name, &format!("FPIEEE{bits}"), [name, name, &format!("Int{bits}")]);
    }
    for (lanes, stored) in SIMD_LANES.map(|lanes| (lanes, lanes)).into_iter().chain([(3, 4)]) {
        text += &format!(
            "struct SIMD{lanes}<Scalar> {{ var _storage: Scalar.SIMD{stored}Storage
               typealias MaskStorage = SIMD{lanes}<Scalar.SIMDMaskScalar> }}\n"
        );
    }
    text
}

fn scalar(name: &str, builtin: &str, [stride, magnitude, mask]: [&str; 3]) -> String {
    let storage = SIMD_LANES.map(|lanes| {
        format!("struct SIMD{lanes}Storage {{ var _value: Builtin.Vec{lanes}x{builtin} }}\n")
    });
    format!(
        "struct {name} {{ var _value: Builtin.{builtin}
           typealias Stride = {stride}; typealias Magnitude = {magnitude}
           typealias SIMDMaskScalar = {mask}; typealias IntegerLiteralType = {name}\n{}}}\n",
        storage.concat()
    )
}
