//! A new pass: `x & x` and `x | x` are just `x`. Run it with `cargo run --example new_pass`.

use silscope_core::{
    builtin::{Builtin, Op},
    history::Log,
    ir::{Dialect, Editor, Inst, InstRef},
    parse, syntax, verify,
};

const INPUT: &str = r#"
sil @twice : $@convention(thin) (Builtin.Int32) -> Builtin.Int32 {
bb0(%x : $Builtin.Int32):
  %same = builtin "and_Int32"(%x, %x) : $Builtin.Int32
  %sum = builtin "add_Int32"(%same, %x) : $Builtin.Int32
  return %sum
}"#;

fn drop_idempotent_operations(editor: &mut Editor<'_>) {
    let cx = editor.context();
    // Decide first, by only reading.
    let is_needless = |inst: &InstRef<'_>| {
        matches!(inst.builtin(&cx), Some(Builtin::Scalar(it)) if matches!(it.op, Op::And | Op::Or))
            && inst.operand(0) == inst.operand(1)
    };
    let needless: Vec<Inst> = editor.all_insts().filter(is_needless).map(|it| it.id).collect();
    // Then rewrite, with a reason that the page shows beside the change.
    for inst in needless {
        let (result, operand) = (editor.inst(inst).result(), editor.inst(inst).operand(0));
        editor.because(|function| {
            format!("Both operands are {}.", function.value_name(&cx, operand))
        });
        editor.replace_uses(result, operand);
        editor.erase(inst);
    }
}

fn main() {
    let mut module = parse(INPUT).into_result().expect("the input is SIL");
    let mut log = Log::recording();
    for id in module.function_ids() {
        drop_idempotent_operations(&mut Editor::new(&mut module, id, &mut log));
    }
    assert!(verify(&module).is_empty());
    log.rewrites.iter().for_each(|rewrite| println!("// {}", rewrite.reason));
    print!("{}", syntax::print(&module, Dialect::Typeless));
}
