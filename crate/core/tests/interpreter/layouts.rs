use crate::{run, valid};

const DECLARATIONS: &str = "
class Object {}
protocol Shape {}
enum Empty { case only }
enum Three { case a, b, c }
enum Flags { case a(Bool), b(Three), c }
enum Wide { case a(Int), b(Double), c }
enum Tree { case leaf(Object)
  indirect case node(Tree, Tree) }
enum Padded { case a((Int8, Int32)), b(Int8) }
enum Pinned { case a(any Shape, Bool), b(Bool) }
enum Either<T> { case a(T), b(Bool) }
struct Packed { let a: Int?, b: Int16 }
";

/// The expected size, stride and alignment are what Swift 6.2 gives on x86-64 Linux.
#[test]
fn sizes_are_those_of_swift() {
    for (ty, expected) in [
        ("Empty", "0, 1, 1"),
        ("Three??", "1, 1, 1"),
        ("Flags", "1, 1, 1"),
        ("Wide", "9, 16, 8"),
        ("Wide?", "9, 16, 8"),
        ("Tree?", "8, 8, 8"),
        ("Padded", "8, 8, 4"),
        ("Pinned", "42, 48, 8"),
        ("Either<Bool>", "2, 2, 1"),
        ("Packed", "12, 16, 8"),
        ("UnsafeRawPointer??", "9, 16, 8"),
        ("SIMD3<Float>", "16, 16, 16"),
        ("[Int]?", "8, 8, 8"),
        ("(() -> ())?", "16, 16, 8"),
        ("Any", "32, 32, 8"),
    ] {
        let ask =
            |name| format!("%{name} = builtin \"{name}\"<{ty}>(undef : $()) : $Builtin.Word\n");
        let module = valid(&format!(
            "{DECLARATIONS}
            sil @layout : $@convention(thin) () -> (Builtin.Word, Builtin.Word, Builtin.Word) {{
            bb0:
              {}
              %all = tuple (%sizeof, %strideof, %alignof)
              return %all
            }}",
            ["sizeof", "strideof", "alignof"].map(ask).concat()
        ));
        assert_eq!(run(&module, "layout", "").unwrap().0.to_string(), expected, "{ty}");
    }
}
