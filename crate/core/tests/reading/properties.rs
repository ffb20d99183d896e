//! Seeded properties of the parser and the printer.

use fastrand::Rng;
use silscope_core::{
    ir::{Opcode, Results},
    parse,
    syntax::{
        print,
        template::{Piece, Slot, Template},
    },
    verify,
};

use crate::files;

fn random_type(rng: &mut Rng, depth: u32) -> String {
    let choice = if depth == 0 { rng.u8(..3) } else { rng.u8(..9) };
    let mut inner = || random_type(rng, depth - 1);
    match choice {
        0 => "Builtin.Int32".into(),
        1 => "τ_0_0.Element".into(),
        2 => "any Shape & Sendable".into(),
        3 => format!("Outer<{}>.Inner<{}>", inner(), inner()),
        4 => format!("({}, label: {})", inner(), inner()),
        5 => format!("@thick Wrapper<{}>.Type", inner()),
        6 => format!("{{ var {} }}", inner()),
        7 => format!("@callee_guaranteed (@in {}) -> @owned {}", inner(), inner()),
        _ => format!("@convention(thin) <T> () -> (@out {}, @error {})", inner(), inner()),
    }
}

/// A random text that follows a template. `%0` is the only value, and `bb0` the only block.
fn spell(rng: &mut Rng, template: Template) -> String {
    let piece = |piece: Piece| match piece {
        Piece::Literal(text) => text.into(),
        Piece::Flags(names) => {
            names.split(' ').filter(|_| rng.bool()).map(|it| format!("[{it}] ")).collect()
        }
        Piece::Optional(group) => (0..rng.u8(..2)).map(|_| spell(rng, group)).collect(),
        Piece::Repeated(group) => (0..rng.u8(1..3)).map(|_| spell(rng, group)).collect(),
        Piece::Slot(slot) => spell_slot(rng, slot),
    };
    template.map(piece).collect()
}

fn spell_slot(rng: &mut Rng, slot: Slot) -> String {
    let choices: &[&str] = match slot {
        Slot::SilType | Slot::ResultType | Slot::PointeeType => {
            return format!("${}", random_type(rng, 2));
        }
        Slot::SwiftType => &["Int", "[Int : String?]", "(inout Int) -> Bool"],
        Slot::Operand | Slot::BareOperand => &["%0"],
        Slot::OperandBeforeType => &["%0 : $Mystery"],
        Slot::Operands | Slot::BareOperands => &["%0, %0", "%0, %0, %0"],
        Slot::Yielded => &["()", "%0", "(%0, %0)"],
        Slot::ObjectElements => &["%0", "%0, [tail_elems] %0, %0"],
        Slot::BracedOperands => &["{%0, %0}"],
        Slot::CalleeType | Slot::LastOperandType => &["$Mystery"],
        Slot::LabelledTupleType => &["", "$(a: Int, b: Int) "],
        Slot::TypeArguments => &["", "<[Int], τ_0_0>"],
        Slot::Generics => &["<T where T : Shape>"],
        Slot::Integer => &["0", "-7", "340282366920938463463374607431768211455"],
        Slot::Bits => &["0x3F800000"],
        Slot::String => &[r#""a \"quoted\" // word""#],
        Slot::Word => &["utf8"],
        Slot::Member => &["#Outer.Inner.name", "#Shape.\"==\"!getter.1"],
        Slot::Function | Slot::Global => &["@$s4demo1fyyF"],
        Slot::Block => &["bb0"],
        Slot::Jump => &["bb0", "bb0(%0, %0)"],
        Slot::Variable => &["", ", var, name \"x\", argno 2, type $Int, expr op_constu:1:op_deref"],
        Slot::Attributes => &["", "[parameters 0 1] "],
        Slot::KeyPathPattern => {
            &["(root $A; gettable_property $B, id #A.b, getter @g : $() -> ())"]
        }
        Slot::Opaque => unreachable!("an unknown instruction has no opcode to spell"),
    };
    choices[rng.usize(..choices.len())].into()
}

#[test]
fn every_instruction_prints_as_it_was_parsed() {
    let mut rng = Rng::with_seed(1);
    for &opcode in Opcode::ALL.iter().filter(|&&opcode| opcode != Opcode::Unknown) {
        for _ in 0..4 {
            let parts = spell(&mut rng, Template(opcode.row().syntax));
            let has_result = match opcode {
                Opcode::EndApply => parts.contains(" as "),
                _ => opcode.row().results != Results::Zero,
            };
            let line = format!("{}{opcode} {parts}", if has_result { "%1 = " } else { "" });
            let text =
                format!("sil @f : $() -> () {{\nbb0(%0 : $Mystery):\n  {}\n}}\n", line.trim_end());
            let module =
                parse(&text).into_result().unwrap_or_else(|errors| panic!("{line}: {errors:?}"));
            assert_eq!(print(&module, module.dialect), text);
        }
    }
}

fn mutate(rng: &mut Rng, text: &str) -> String {
    let separators: &[char] =
        if rng.bool() { &['\n'] } else { &[' ', '\n', ',', '(', ')', '.', '$'] };
    let mut parts: Vec<&str> = text.split_inclusive(separators).collect();
    let (here, there) = (rng.usize(..parts.len()), rng.usize(..parts.len()));
    match rng.u8(..5) {
        0 => _ = parts.remove(here),
        1 => parts.insert(here, parts[there]),
        2 => parts.swap(here, there),
        3 => parts[here] = parts[there],
        _ => parts.truncate(here + 1),
    }
    parts.concat()
}

#[test]
fn no_mutation_panics_and_what_parses_prints_stably() {
    let mut rng = Rng::with_seed(2);
    let mut accepted = 0;
    for (_, original) in files("syntax") {
        for _ in 0..400 {
            let text = mutate(&mut rng, &original);
            let parsed = parse(&text);
            for diagnostic in parsed.diagnostics.iter().chain(&verify(&parsed.module)) {
                assert!(text.get(diagnostic.span.range()).is_some(), "{diagnostic} in\n{text}");
            }
            let Ok(module) = parsed.into_result() else { continue };
            let printed = print(&module, module.dialect);
            assert_eq!(print(&parse(&printed).module, module.dialect), printed, "from\n{text}");
            accepted += 1;
        }
    }
    assert!(accepted > 100, "only {accepted} mutations parsed");
}
