//! In `tests/errors`, a comment `// error: …` or `// warning: …` on a line gives part of the message
//! that the line must get. No other line may get any.

use expect_test::expect;
use silscope_core::{diagnostic::Span, limits};

use crate::{diagnostics, files};

fn line_of(text: &str, span: Span) -> &str {
    let start = text[..span.start as usize].rfind('\n').map_or(0, |at| at + 1);
    text[start..].lines().next().unwrap()
}

#[test]
fn each_marked_line_gets_its_message() {
    for (name, text) in files("errors") {
        let found = diagnostics(&text);
        for diagnostic in &found {
            let line = line_of(&text, diagnostic.span);
            let mark = if diagnostic.is_error() { "// error: " } else { "// warning: " };
            let is_wanted =
                line.split_once(mark).is_some_and(|it| diagnostic.message.contains(it.1));
            assert!(is_wanted, "{name}: `{line}` got: {diagnostic}");
        }
        for line in
            text.lines().filter(|it| it.contains("// error: ") || it.contains("// warning: "))
        {
            assert!(
                found.iter().any(|it| line_of(&text, it.span) == line),
                "{name}: `{line}` got nothing"
            );
        }
    }
}

#[test]
fn an_ownership_error_tells_the_whole_story() {
    let text = "
        class Node {}
        sil [ossa] @f : $(@owned Node, Builtin.Int1) -> @owned Node {
        start(%node : @owned $Node, %flag : $Builtin.Int1):
          cond_br %flag, drop, keep
        drop:
          destroy_value %node
          br finish
        keep:
          br finish
        finish:
          return %node
        }";
    let [error] = &diagnostics(text)[..] else { panic!("expected one error") };
    let mut story = format!("{}: {error}\n", &text[error.span.range()]);
    for label in &error.labels {
        story += &format!("{}: {}\n", &text[label.span.range()], label.message);
    }
    expect![[r#"
        return %node: `%node` is consumed twice
        start(%node : @owned $Node, %flag : $Builtin.Int1): it begins here
        destroy_value %node: it is consumed here
        this happens on the path drop → finish
        an owned value is consumed exactly once on every path: `destroy_value` ends one that is no longer needed, and `copy_value` makes another
        in `@f`"#]].assert_eq(&(story + &error.notes.join("\n")));
}

#[test]
fn other_languages_get_the_command_that_makes_sil() {
    for (text, message) in [
        (
            "func twice(_ x: Int) -> Int {\n  x * 2\n}\nprint(twice(4))\n",
            "this is Swift source, not SIL",
        ),
        ("; ModuleID = 'a'\ndefine i32 @main() {\n  ret i32 0\n}\n", "this is LLVM IR, not SIL"),
        ("\0\u{1}\u{2}", "this is not text"),
    ] {
        let [error] = &diagnostics(text)[..] else { panic!("expected one error for {text}") };
        assert_eq!(error.message, message);
        assert!(error.notes[0].contains("swiftc -emit-sil"));
    }
}

#[test]
fn input_beyond_the_limits_is_refused() {
    let many = 100_000;
    let chain: String =
        (0..1000).map(|n| format!("struct S{n} {{ var s: S{} }}\n", n + 1)).collect();
    for (text, message) in [
        (format!("sil @f : ${}", "(".repeat(many)), "nests more than"),
        (format!("sil @f : $() -> {}()", "() -> ".repeat(many)), "nests more than"),
        (format!("sil @f : $() -> Int{}", "?".repeat(many)), "levels"),
        (format!("sil_stage raw\n{}", "struct S {".repeat(many)), "nests more than"),
        (format!("sil_stage raw\n{chain}"), "nest over"),
        (
            format!(
                "sil @f : $() -> () {{\n integer_literal $Builtin.Int8, {}\n}}",
                "9".repeat(many)
            ),
            "digits",
        ),
        ("\u{1b}[1msil_stage\u{1b}[0m raw".into(), "colour codes"),
        ("sil_stage raw\n/* sil @f : $() -> ()".into(), "never closed"),
    ] {
        let first = &diagnostics(&text)[0];
        assert!(first.message.contains(message), "{first}");
    }
    let errors = diagnostics(&format!("sil @f : $() -> () {{\n{}}}", "?\n".repeat(many)));
    assert_eq!(errors.len(), limits::DIAGNOSTICS);
}
