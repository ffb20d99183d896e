//! Declarations for the standard library's types. A context reads each one when its name first
//! comes up, since most files name only a few.

use alloc::{format, string::String};

const WRITTEN_OUT: &str = include_str!("standard.swift");
const SIMD_LANES: [u32; 6] = [2, 4, 8, 16, 32, 64];

/// The Swift that declares a type or an alias at the top level, with its extensions.
pub(crate) fn standard_declaration(name: &str) -> Option<String> {
    integer(name).or_else(|| float(name)).or_else(|| simd(name)).or_else(|| written_out(name))
}

fn written_out(name: &str) -> Option<String> {
    let declaration_at = |at: usize| {
        let start = WRITTEN_OUT[..at].rfind('\n').map_or(0, |end| end + 1);
        let keyword = WRITTEN_OUT[start..at].strip_suffix(' ')?;
        let rest = &WRITTEN_OUT[at + name.len()..];
        let is_declared = !keyword.is_empty()
            && keyword.bytes().all(|byte| byte.is_ascii_lowercase())
            && rest.starts_with([' ', '<', ':']);
        // It runs up to the next line that is not indented and closes nothing.
        let lines = rest.split_inclusive('\n').enumerate();
        let own = lines.take_while(|(number, line)| *number == 0 || line.starts_with([' ', '}']));
        is_declared.then(|| {
            &WRITTEN_OUT[start..at + name.len() + own.map(|(_, line)| line.len()).sum::<usize>()]
        })
    };
    let mentions = memchr::memmem::find_iter(WRITTEN_OUT.as_bytes(), name);
    Some(mentions.filter_map(declaration_at).collect()).filter(|text: &String| !text.is_empty())
}

fn integer(name: &str) -> Option<String> {
    let suffix = name.strip_prefix('U').unwrap_or(name).strip_prefix("Int")?;
    let bits = match suffix {
        "" => "64",
        "8" | "16" | "32" | "64" | "128" => suffix,
        _ => return None,
    };
    let (signed, unsigned) = (format!("Int{suffix}"), format!("UInt{suffix}"));
    let aliases = format!(
        "typealias Stride = Int; typealias Magnitude = {unsigned}; typealias IntegerLiteralType = {name}"
    );
    Some(scalar(name, &format!("Int{bits}"), &signed, &aliases))
}

fn float(name: &str) -> Option<String> {
    let widths = [("Float16", 16u8), ("Float", 32), ("Double", 64), ("Float80", 80)];
    let (_, bits) = widths.into_iter().find(|(float, _)| *float == name)?;
    let aliases = format!(
        "typealias Stride = {name}; typealias Magnitude = {name}; typealias Exponent = Int
         typealias IntegerLiteralType = Int64; typealias FloatLiteralType = {name}
         typealias RawSignificand = UInt{}; typealias RawExponent = UInt",
        bits.min(64)
    );
    Some(scalar(name, &format!("FPIEEE{bits}"), &format!("Int{bits}"), &aliases))
}

fn simd(name: &str) -> Option<String> {
    let lanes: u32 = name.strip_prefix("SIMD")?.parse().ok()?;
    let stored = if lanes == 3 { 4 } else { lanes };
    SIMD_LANES.contains(&stored).then(|| {
        format!(
            "struct {name}<Scalar> {{ var _storage: Scalar.SIMD{stored}Storage
               typealias MaskStorage = {name}<Scalar.SIMDMaskScalar> }}"
        )
    })
}

fn scalar(name: &str, builtin: &str, mask: &str, aliases: &str) -> String {
    let storage = SIMD_LANES.map(|lanes| {
        format!("struct SIMD{lanes}Storage {{ var _value: Builtin.Vec{lanes}x{builtin}; typealias Scalar = {name} }}\n")
    });
    format!(
        "struct {name} {{ var _value: Builtin.{builtin}
           typealias SIMDMaskScalar = {mask}; {aliases}\n{}}}",
        storage.concat()
    )
}
