//! Using the reader as a library: types by themselves, inference, walking and comparing.

use expect_test::expect;
use silscope_core::{
    history::Log,
    ir::Dialect,
    passes,
    syntax::{Structure, parse_type, print},
    types::Addressing,
};

use crate::valid;

#[test]
fn types_print_back_as_they_are() {
    let module = valid("");
    for text in [
        "$*Builtin.Vec4xFPIEEE32",
        "$(index: Optional<Int>, value: (_: Int))",
        "$@thick any (P & Q).Type",
        "$@thin (any P).Type",
        "$*@sil_weak Optional<C>",
        "$<τ_0_0> { var τ_0_0, let Int } <Float>",
        "$*Pack{Int, repeat each τ_0_0}",
        "$InlineArray<4, Builtin.FixedArray<2, Int>>",
        "$*@opened(\"1-2\", any ~Copyable & P) Self",
        "$@noescape @callee_guaranteed @substituted <τ_0_0> (@in τ_0_0) -> @out τ_0_0 for <Int>",
        "$@convention(method) <T where T : P, T.A == Int><each U, let N : Int> (@inout T) -> (@out T.A, @error any Error)",
        "$@yield_once @convention(thin) (@sil_sending @owned C) -> (@yields @inout Int, Bool)",
        "$@convention(thin) () -> @lifetime(immortal) @owned @callee_guaranteed () -> ((Int, Int))",
        "$(inout Int) async throws(E) -> (Int) -> ()",
    ] {
        assert_eq!(module.context.sil_type_text(parse_type(&module, text).unwrap()), text);
    }
    assert_eq!(
        parse_type(&module, "Int Int").unwrap_err().message,
        "expected the end of the type, found `Int`"
    );
}

#[test]
fn sugar_aliases_and_associated_types_are_resolved() {
    let module = valid(
        "sil_stage raw\ntypealias Table<K> = [K : Swift.Int?]\ntypealias Loop = Back\ntypealias Back = Loop\ntypealias AnyObject = AnyObject",
    );
    for (written, canonical) in [
        ("Table<[Bool]>", "Dictionary<Array<Bool>, Optional<Int>>"),
        ("ClosedRange<Int8>.Iterator.Element.Magnitude", "UInt8"),
        ("Void", "()"),
        ("Loop", "_"),
        ("AnyObject", "AnyObject"),
    ] {
        assert_eq!(module.context.type_text(parse_type(&module, written).unwrap()), canonical);
    }
}

#[test]
fn types_come_from_declarations_then_uses() {
    let module = valid(
        "struct Labelled<T> { var label: Int; var value: T?; static var count: Int; var twice: Int { get } }
        sil @f : $(Labelled<Float>, Mystery) -> Bool {
        bb0(%0 : $Labelled<Float>, %1 : $Mystery):
          (%label, %value) = destructure_struct %0
          %float = unchecked_enum_data %value, #Optional.some!enumelt
          %flag = struct_extract %1, #Mystery.flag
          %other = struct_extract %1, #Mystery.other
          %all = tuple (%label, %float, %other)
          return %flag
        }",
    );
    expect![[r#"
        struct Labelled<T> { var label: Int; var value: T?; static var count: Int; var twice: Int { get } }

        sil @f : $(Labelled<Float>, Mystery) -> Bool {
        bb0(%0 : $Labelled<Float>, %1 : $Mystery):
          (%label, %value) = destructure_struct %0 : $Labelled<Float>
          %float = unchecked_enum_data %value : $Optional<Float>, #Optional.some!enumelt
          %flag = struct_extract %1 : $Mystery, #Mystery.flag
          %other = struct_extract %1 : $Mystery, #Mystery.other
          %all = tuple (%label : $Int, %float : $Float, %other)
          return %flag : $Bool
        }
    "#]].assert_eq(&print(&module, Dialect::Typed));
}

#[test]
fn opaque_values_are_recognized() {
    let addressing = |entry: &str| {
        let module = valid(&format!("sil @f : $<T> (@in T) -> () {{\n{entry}:\n unreachable\n}}"));
        module.definitions().next().unwrap().1.addressing
    };
    assert_eq!(addressing("bb0(%0 : $T)"), Addressing::Opaque);
    assert_eq!(addressing("bb0(%0 : $*T)"), Addressing::Lowered);
}

#[test]
fn structure_ignores_names_dialect_and_locations() {
    let structure = |name: &str, body: &str| {
        let module = valid(&format!("sil @{name} : $(Int, Int) -> Int {{\n{body}\n}}"));
        Structure::of(&module, module.definitions().next().unwrap().0)
    };
    let first = structure("f", "bb0(%0 : $Int, %1 : $Int):\n return %0");
    assert_eq!(
        first,
        structure("g", "start(%a : $Int, %b : $Int):\n return %a : $Int, loc \"a\":1:1")
    );
    assert_ne!(first, structure("f", "bb0(%0 : $Int, %1 : $Int):\n return %1"));
}

#[test]
fn a_generic_types_closure_passes_only_its_parameters_through_memory() {
    let module = valid("sil_stage raw\nstruct Heap<T> { let less: (T, Int) -> Bool; let top: T? }");
    let cx = &module.context;
    let fields = cx.fields(parse_type(&module, "Heap<Float>").unwrap()).unwrap();
    let types: Vec<&str> = fields.iter().map(|field| cx.type_text(field.ty)).collect();
    assert_eq!(
        types,
        ["@callee_guaranteed (@in_guaranteed Float, Int) -> Bool", "Optional<Float>"]
    );
}

#[test]
fn a_lowering_that_cannot_be_completed_is_an_error() {
    let mut module =
        valid("sil @f : $<T> (@in T) -> () {\nbb0(%0 : $T):\n release_value %0\n unreachable\n}");
    let outcome = passes::find("address-lowering")
        .unwrap()
        .run_to_completion(&mut module, &mut Log::default());
    assert!(outcome.unwrap_err().message.starts_with("cannot lower this `release_value`"));
}
