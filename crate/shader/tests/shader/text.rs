//! Reading shader IR that is wrong, or mangled.

use expect_test::expect;
use silscope_core::history::Log;
use silscope_shader::{PASSES, is_shader_text, parse, print, spirv, validate};

use crate::inputs;

#[test]
fn errors_name_the_fault_and_its_place() {
    let bodies = [
        "return %b",
        "return (fneg %a)",
        "return 4294967296",
        "%a = not i32 %a",
        "frobnicate %a",
        "return (call @f(%a))",
        "return %a\n return %a",
        "if true { %x = not i32 %a }\n return %x",
        "%x = if true { exit_if 1 } else { exit_if 2 }",
        "%x: i32 = if true { exit_if 1 }\n return %x",
        "loop { switch i32 %a { default { exit_loop } } }\n return 0",
        "loop { exit_if }\n return 0",
        "loop { continue } continuing { return 1 }\n return 0",
        "loop { if true { continue }\n %x = not i32 %a } continuing { %y = not i32 %x }\n return 0",
        "switch i32 %a { case 1 { } case 1 { } default { } }\n return 0",
        "return (zext i32 %a to i32)",
        &"if true {".repeat(1000),
        &format!("return {}", "(not i32 ".repeat(1000)),
    ];
    let report = bodies.map(|body| {
        let text = format!("func @f(%a: i32) -> i32 {{ {body} }}");
        let error = parse(&text).unwrap_err();
        format!("at `{}`: {}\n", &text[error.span.range()], error.message)
    });
    expect![[r#"
        at `%b`: `%b` is not defined above this line
        at `%a`: expected a value of type `f32`, found one of `i32`
        at `4294967296`: expected a value of type `i32`, found `4294967296`
        at `%a`: `%a` is defined twice
        at `frobnicate`: expected an instruction, found `frobnicate`
        at `@f`: `@f` is not defined above this line
        at `return`: nothing may follow an exit
        at `return`: the operand `%x` is not defined on every path to here
        at `%x`: write this result's type, as in `%x: i32`
        at `}`: expected the operands (i32), found ()
        at `exit_loop`: `exit_loop` cannot cross the construct that it is in
        at `exit_if`: `exit_if` cannot cross the construct that it is in
        at `return`: `return` cannot leave a `continuing` region
        at `not`: the operand `%x` is not defined on every path to here
        at `switch`: a number is in two cases
        at `zext`: `zext` cannot make `i32` from `i32`
        at `if`: this is nested more than 60 levels deep
        at `not`: this is nested more than 60 levels deep
    "#]]
    .assert_eq(&report.concat());
}

#[test]
fn pasted_text_reads_as_the_clean_text_does() {
    let clean = "func @kernel(%a: i32) -> i32 {\n  return %a\n}\n";
    let pasted = format!("\u{feff}```shader\n// copied\n{clean}```")
        .replace('\n', "\r\n")
        .replace("  ", "\u{a0}\u{a0}");
    assert!(is_shader_text(&pasted));
    assert_eq!(print(&parse(&pasted).unwrap()).to_string(), clean);
    assert!(!is_shader_text("func kernel() {}") && !is_shader_text("sil @kernel : $() -> ()"));
}

/// What still parses after a mutation goes through every pass, which must keep it valid.
#[test]
fn no_mutation_panics() {
    let texts =
        ["merge-return", "emulate-integers", "add-fuel", "simplify-shader"].map(inputs).concat();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..2000 {
        let text = &random.choice(&texts).unwrap().1;
        let separator = if random.bool() { ' ' } else { '\n' };
        let mut pieces = Vec::from_iter(text.split_inclusive(separator));
        let (here, there) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
        match random.u8(..4) {
            0 => drop(pieces.remove(here)),
            1 => pieces.swap(here, there),
            2 => pieces.insert(here, pieces[there]),
            _ => {
                pieces[here] = random
                    .choice(["true ", "undef ", "0, ", "i64 ", "bool ", "unreachable\n"])
                    .unwrap()
            }
        }
        let Ok(mut module) = parse(&pieces.concat()) else { continue };
        accepted += 1;
        for pass in PASSES {
            (pass.run)(&mut module, &mut Log::recording());
            validate(&module)
                .unwrap_or_else(|error| panic!("{}: {error}\n{}", pass.name, pieces.concat()));
        }
        let _ = spirv::write(&module);
    }
    assert!(accepted > 150);
}
