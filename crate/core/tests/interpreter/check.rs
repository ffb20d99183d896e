use silscope_core::{
    diagnostic::Diagnostic,
    history::Log,
    interpret::{AnswerCheck, Signature, find_entry},
    ir::{Editor, Module, Opcode},
    passes::{self, Pass},
};

use crate::valid;

const PROGRAM: &str = "
sil @kernel : $@convention(thin) (Builtin.Int1, Builtin.Int8) -> Builtin.Int8 {
bb0(%0 : $Builtin.Int1, %1 : $Builtin.Int8):
  %unused = integer_literal $Builtin.Int8, 1
  cond_fail %0, \"no\"
  %2 = alloc_stack $Builtin.Int8
  store %1 to %2
  %3 = load %2
  dealloc_stack %2
  return %3
}";

/// A broken pass.
fn erase_all(module: &mut Module, log: &mut Log, opcode: Opcode) {
    let (id, function) = module.definitions().next().unwrap();
    let doomed = Vec::from_iter(function.all_insts().filter(|it| it.is(opcode)).map(|it| it.id));
    let mut editor = Editor::new(module, id, log);
    editor.because(|_| "for no good reason".into());
    doomed.into_iter().for_each(|inst| editor.erase(inst));
}

fn first_error(run: fn(&mut Module, &mut Log)) -> Diagnostic {
    let mut module = valid(PROGRAM);
    let entry = find_entry(&module, "kernel").unwrap();
    let calls = Signature::of(&module, entry).unwrap().parse_calls("0, 5\n1, 6").unwrap();
    let mut check = AnswerCheck::new(&module, entry, &calls).unwrap();
    let [before, after] = ["dce", "simplify-cfg"].map(|name| *passes::find(name).unwrap());
    let mut pipeline = [before, Pass { name: "broken", summary: "", run }, after].into_iter();
    let step = |pass: Pass| {
        (pass.run)(&mut module, &mut Log::default());
        check.after_pass(pass.name, &module)
    };
    pipeline.try_for_each(step).unwrap_err()
}

#[test]
fn a_pass_that_changes_an_answer_is_named_with_the_call() {
    let error = first_error(|module, log| erase_all(module, log, Opcode::CondFail));
    assert_eq!(error.message, "`broken` changes the answer to the call `-1, 6`");
    assert_eq!(error.notes, ["before: trap (no)", "after: 6"]);
}

#[test]
fn a_pass_that_breaks_a_run_is_named() {
    let error = first_error(|module, log| erase_all(module, log, Opcode::Store));
    assert!(
        error.message.starts_with("`broken` breaks the call `0, 5`: read of uninitialized"),
        "{error}"
    );
}

#[test]
fn a_pass_whose_output_does_not_verify_is_named() {
    let error = first_error(|module, log| erase_all(module, log, Opcode::DeallocStack));
    assert!(error.message.starts_with("`broken` leaves SIL that does not verify"), "{error}");
}
