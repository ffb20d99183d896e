//! SIL as people really save and paste it.

use silscope_core::syntax::Structure;

use crate::{files, reprint, valid};

#[test]
fn every_way_of_saving_gives_the_same_module() {
    for (name, text) in files("syntax") {
        let indented: String = text.lines().map(|line| format!("    {line}\n")).collect();
        for pasted in [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\u{feff}{text}"),
            format!("```sil\n{text}```\n"),
            format!("$ swiftc -emit-sil shapes.swift\n{text}"),
            format!("  *** SIL module after #3, stage Early, pass 1: DCE (dce)\n{text}"),
            text.replace("\n  ", "\n\u{a0}\u{a0}"),
            text.trim_end().into(),
            indented,
        ] {
            assert_eq!(reprint(&pasted), text, "{name}");
        }
    }
}

#[test]
fn a_page_that_makes_every_space_unbreakable_changes_no_code() {
    let text = include_str!("../../../../tests/syntax/ownership.sil");
    let (clean, pasted) = (valid(text), valid(&text.replace(' ', "\u{a0}")));
    assert_eq!(clean.definitions().count(), pasted.definitions().count());
    for (id, _) in clean.definitions() {
        assert_eq!(Structure::of(&clean, id), Structure::of(&pasted, id));
    }
}

#[test]
fn demangled_names_are_whole_names() {
    let text = "\
sil_global @demo.limit : Swift.Int : $Int

sil @generic specialization <Swift.Int> of demo.Pair.left.getter : A : $@convention(thin) () -> () {
bb0:
  alloc_global @demo.limit : Swift.Int
  %0 = function_ref @demo.helper(_: Swift.Int, to: [Swift.Int]) -> () : $@convention(thin) () -> ()
  %1 = apply %0() : $@convention(thin) () -> ()
  return %1
}
";
    assert_eq!(reprint(text), text);
    let module = valid(text);
    assert!(module.global(module.context.symbol("demo.limit : Swift.Int")).is_some());
}

#[test]
fn older_spellings_become_current_ones() {
    let body = |copy| {
        format!(
            "sil @f : $(@in Any) -> @out Any {{\nbb0(%0 : $*Any, %1 : $*Any):\n  copy_addr %1 to [{copy}] %0 : $*Any\n  unreachable\n}}\n"
        )
    };
    assert_eq!(reprint(&body("initialization")), body("init"));
}
