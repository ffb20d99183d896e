//! `bind-buffers`: adds the entry point, which calls the kernel as [`crate::layout`] describes.

use silscope_core::{
    history::Log,
    ids::{FuncId, Site, Value},
};

use crate::{
    ir::{Editor, Exit, Kind, Module, Op, Storage, Type, Values, Var},
    layout::{HEADER_WORDS, LOOPS_CUT_SHORT, Layout},
};

pub fn bind_buffers(module: &mut Module, log: &mut Log) {
    let (Some(kernel), None) = (module.kernel, module.entry_point()) else { return };
    let function = &module.functions[kernel];
    let (params, results) = (function.types(function.params()), function.results.clone());
    let is_native = params.iter().chain(&results).all(|ty| ty.is_native());
    let (Some(fuel), true) = (module.find_global(Storage::Fuel), is_native) else {
        let about = Site { function: kernel, inst: function.regions[function.body].insts[0] };
        return log.refuse(about, None, || "add-fuel and emulate-integers must run first".into());
    };
    let (layout, has_loop) = (Layout::of(module), has_loop(module, kernel));
    let [input, output] =
        [("input", Storage::Input), ("output", Storage::Output)].map(|(name, storage)| {
            module
                .find_global(storage)
                .unwrap_or_else(|| module.add_global(name, Type::WORD, storage))
        });
    let id = module.add_function("main", [].into());
    module.functions[id].is_entry = true;
    let mut editor = Editor::new(module, id, log);

    editor.because(|| "Lanes come in groups, so the last group may have some with no call".into());
    let lane = editor.emit(Kind::Lane, &[], &[Type::WORD])[0];
    editor.name(lane, "lane");
    let zero = editor.word(0);
    let lanes = read(&mut editor, input, zero, 0, Type::WORD);
    editor.name(lanes, "lanes");
    let is_spare = editor.op(Op::ULe, &[lanes, lane]);
    editor.exit_when(is_spare, Exit::Return, &[]);

    editor.because(|| "Each lane takes its fuel and its arguments from the input buffer".into());
    let allowance = read(&mut editor, input, zero, 1, Type::WORD);
    editor.store(fuel, allowance);
    let start = editor.op_with(Op::Mul, lane, layout.input_words() as u128);
    let argument = |(index, &ty)| read(&mut editor, input, start, HEADER_WORDS + index, ty);
    let args: Values = params.iter().enumerate().map(argument).collect();
    let values = editor.emit(Kind::Call(kernel), &args, &results);
    let mut status = editor.load(fuel, None);
    editor.name(status, "status");

    if has_loop {
        editor.because(|| {
            "Some drivers stop repeating loops after a while; one more loop finds that out".into()
        });
        let (loops_work, cut) =
            (loop_repeats(&mut editor, lane), editor.word(LOOPS_CUT_SHORT as u32));
        status = editor.select(loops_work, status, cut);
    }

    editor
        .because(|| "Each lane writes how it ended, then its results, to the output buffer".into());
    let start = editor.op_with(Op::Mul, lane, layout.output_words() as u128);
    for (offset, value) in [status].into_iter().chain(values).enumerate() {
        let index = editor.op_with(Op::Add, start, offset as u128);
        let word = editor.resize_natively(value, Type::WORD);
        editor.push(Kind::Store(output), &[index, word]);
    }
    editor.exit(Exit::Return, &[]);
}

fn read(editor: &mut Editor, input: Var, start: Value, offset: usize, ty: Type) -> Value {
    let index = editor.op_with(Op::Add, start, offset as u128);
    let word = editor.load(input, Some(index));
    editor.resize_natively(word, ty)
}

fn has_loop(module: &Module, kernel: FuncId) -> bool {
    let mut found = false;
    for function in module.callees_first([kernel]).into_iter().map(|id| &module.functions[id]) {
        function.visit(&mut |inst, _| {
            let kind = function.insts[inst].kind;
            found |= kind == Kind::Loop
                || matches!(kind, Kind::Pure(op) if crate::library::has_operation(op));
        });
    }
    found
}

/// Counts to two or three, so that no compiler knows how far, and tells whether it got there.
fn loop_repeats(editor: &mut Editor, lane: Value) -> Value {
    let (parity, zero) = (editor.op_with(Op::And, lane, 1), editor.word(0));
    let goal = editor.op_with(Op::Add, parity, 2);
    let (probe, after) = (editor.construct(Kind::Loop, &[zero], 1), editor.at);
    editor.at = editor.insts[probe].regions[0];
    let count = editor.add_param(editor.at, Type::WORD);
    let is_done = editor.op(Op::ULe, &[goal, count]);
    editor.exit_when(is_done, Exit::Loop, &[count]);
    let next = editor.op_with(Op::Add, count, 1);
    editor.exit(Exit::Continue, &[next]);
    editor.at = after;
    let reached = editor.add_result(probe, Type::WORD);
    let loops_work = editor.op(Op::Eq, &[reached, goal]);
    editor.name(loops_work, "loops_work");
    loops_work
}
