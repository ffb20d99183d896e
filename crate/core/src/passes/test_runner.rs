//! Runs the deleter on one instruction, as the Swift compiler's own tests ask for with
//! `specify_test "deleter_delete_if_dead @instruction"` on the line before it.

use alloc::vec::Vec;

use crate::{
    ir::{Editor, Inst, InstRef, Opcode},
    transform::{
        Refusal,
        deleter::{Deleter, Repair, Verdict, judge},
    },
};

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    // Swift 6.0 spells the name with hyphens.
    let asks = |inst: &InstRef<'_>| {
        let text = inst.string().filter(|_| inst.is(Opcode::SpecifyTest)).map(|it| cx.text(it));
        text.is_some_and(|it| it.replace('-', "_") == "deleter_delete_if_dead @instruction")
    };
    let requests: Vec<Inst> = editor.all_insts().filter(asks).map(|inst| inst.id).collect();
    for request in requests {
        let tested = editor.inst(request).next().map(|inst| inst.id);
        editor.because(|_| "This asks whether the next instruction is dead.".into());
        editor.erase(request);
        if let Some(inst) = tested
            && !Deleter::explaining().delete_if_dead(editor, inst, Repair::Lifetimes)
        {
            let refusal = match judge(editor.module(), editor.inst(inst), Repair::Lifetimes) {
                Verdict::Kept(refusal) => refusal,
                _ => Refusal::new("it is used, or has an effect"),
            };
            refusal.report(editor, inst, "is not dead");
        }
    }
}
