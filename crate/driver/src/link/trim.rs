//! Leaves out of SIL what swiftc prints only for the reader's convenience.

/// Comments at the end of a line.
const TRAILING: [&str; 5] =
    ["// user: %", "// users: %", "// id: %", "// Preds: bb", "// end sil function '"];
/// Comments on a line of their own. The one above a function stays, because it gives the Swift name.
const WHOLE_LINE: [&str; 3] = ["// function_ref ", "// %", "// Isolation: "];

pub(super) fn without_generated_comments(source: &str) -> String {
    let is_generated =
        |line: &str| WHOLE_LINE.iter().any(|start| line.trim_start().starts_with(start));
    let kept = source.lines().filter(|line| !is_generated(line));
    kept.flat_map(|line| [without_trailing_comment(line), "\n"]).collect()
}

fn without_trailing_comment(line: &str) -> &str {
    let start = TRAILING.iter().filter_map(|comment| line.rfind(comment)).min();
    // With a quote after it, the "comment" is inside a string literal.
    match start.filter(|&start| !line[start..].contains('"')) {
        Some(start) => line[..start].trim_end(),
        None => line,
    }
}
