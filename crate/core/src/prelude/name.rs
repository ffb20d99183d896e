//! The name under which the prelude knows a function, whatever type or protocol declares it.

use alloc::{format, string::String};

use super::reader::is_type;
use crate::{Context, ir::Member, mangling::swift_name};

#[derive(Clone, PartialEq, Eq)]
pub struct Name {
    /// `min`, `+`, `count`, or `x_setter` for an accessor other than a getter.
    pub base: String,
    /// The argument labels other than `_`, each with its colon. `witness_method` does not say them.
    pub labels: Option<String>,
}

/// Whether a symbol is the standard library's, or that of the overlay on the C library.
pub fn is_standard(symbol: &str) -> bool {
    let is_imported = symbol.starts_with("$sSo") || symbol.starts_with("$sSC");
    let modules = ["$ss", "$sS", "$s5Glibc", "$s6Darwin", "$s7_Darwin", "$s5_math"];
    !is_imported && modules.iter().any(|module| symbol.starts_with(module))
}

impl Name {
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        Some(Self::of_swift_name(&swift_name(symbol)?))
    }

    pub fn of_requirement(cx: &Context, member: Member) -> Self {
        Self {
            base: with_accessor(cx.text(member.name).trim_matches('"'), cx.text(member.suffix)),
            labels: None,
        }
    }

    fn of_swift_name(name: &str) -> Self {
        let mut name = name.trim_start_matches("specialized ");
        if let Some((_, function)) =
            name.strip_prefix("default argument ").and_then(|it| it.split_once(" of "))
        {
            let base = format!("default_{}", Self::of_swift_name(function).base);
            return Self { base, labels: Some(String::new()) };
        }
        for prefix in ["protocol witness for ", "static "] {
            name = name.strip_prefix(prefix).unwrap_or(name);
        }
        let (mut head, labels) = name.split_once('(').unwrap_or((name, ""));
        while let Some((_, inner)) = head.split_once('.').filter(|_| is_type(head)) {
            head = inner;
        }
        head = head.split(' ').next().unwrap_or(head);
        let accessor = head.split_once('.').filter(|_| head.ends_with(char::is_alphabetic));
        let labels = labels.split(')').next().unwrap_or(labels).split_inclusive(':');
        Self {
            base: accessor.map_or_else(
                || head.into(),
                |(storage, accessor)| with_accessor(storage, accessor),
            ),
            labels: Some(labels.filter(|&label| label != "_:").collect()),
        }
    }
}

fn with_accessor(storage: &str, accessor: &str) -> String {
    match accessor {
        "setter" | "modify" => format!("{storage}_{accessor}"),
        _ => storage.into(),
    }
}

/// Text as a part of a SIL name.
pub fn spelled_plainly(text: &str) -> String {
    let plain = |it: char| if it.is_ascii_alphanumeric() { it } else { '_' };
    let mut plain = String::from_iter(text.chars().map(plain));
    while plain.contains("__") {
        plain = plain.replace("__", "_");
    }
    plain.trim_matches('_').into()
}
