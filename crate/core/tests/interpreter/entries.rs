use silscope_core::interpret::{Signature, find_entry};

use crate::valid;

const MODULE: &str = "
struct Interval { var raw: Builtin.Int32 }
struct Point { var x: Float, y: (UInt8, Bool), length: Interval }

sil @$s4demo6kernelyySiF : $@convention(thin) (Int) -> () {
bb0(%0 : $Int):
  unreachable
}
sil @$s4demo6kernelyySiFyyXEfU_ : $@convention(thin) () -> () {
bb0:
  unreachable
}
sil @$s4demo5PointV4moveyyACFZ : $@convention(method) (Point, @thin Point.Type) -> () {
bb0(%0 : $Point, %1 : $@thin Point.Type):
  unreachable
}
sil @$s4demo4step2upySi_tF : $@convention(thin) (@inout Int) -> () {
bb0(%0 : $*Int):
  unreachable
}
sil @$s4demo4step4downySiSg_tF : $@convention(thin) (Optional<Int>) -> () {
bb0(%0 : $Optional<Int>):
  unreachable
}
sil @declared : $@convention(thin) () -> ()
";

#[test]
fn entries_are_found_by_either_name_or_refused_with_the_reason() {
    let module = valid(MODULE);
    for (name, expected) in [
        ("kernel", "(Int64) -> ()"),
        ("kernel(_:)", "(Int64) -> ()"),
        ("@$s4demo6kernelyySiF", "(Int64) -> ()"),
        ("Point.move", "(Float, UInt8, Bool, Builtin.Int32) -> ()"),
        ("kern", "no function with a body is named `kern`"),
        ("declared", "`declared` has no body in this file"),
        ("step", "2 functions are named `step`"),
        ("step(up:)", "`step(up:)` cannot be the entry: it passes `Int` as `@inout`"),
        (
            "step(down:)",
            "`step(down:)` cannot be the entry: `Optional<Int>` is not made of numbers alone",
        ),
    ] {
        let signature = find_entry(&module, name).and_then(|entry| Signature::of(&module, entry));
        assert_eq!(signature.map_or_else(|error| error.message, |it| it.to_string()), expected);
    }
}
