//! The interpreter, and the check of each pass that is built on it.

mod check;
mod entries;
mod layouts;

use silscope_core::{
    diagnostic::Diagnostic,
    interpret::{Answer, Interpreter, find_entry},
    ir::Module,
    parse, verify,
};

fn valid(text: &str) -> Module {
    let module = parse(text).into_result().unwrap();
    assert_eq!(verify(&module), []);
    module
}

/// The answer and the steps.
fn run(module: &Module, name: &str, arguments: &str) -> Result<(Answer, u64), Diagnostic> {
    let mut interpreter = Interpreter::new(module, find_entry(module, name)?)?.with_fuel(1_000_000);
    let call = interpreter.signature().parse_calls(arguments)?.remove(0);
    Ok((interpreter.run(&call)?, interpreter.steps()))
}

/// Runs each `// run NAME(ARGUMENTS) => ANSWER`. After `trap:` comes a part of the message. For
/// `error`, the guilty line ends in `// NAME: ` and parts of the report, between semicolons.
fn check_file(text: &str) {
    let module = valid(text);
    let lines = Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("// run ")));
    assert!(!lines.is_empty());
    for line in lines {
        let (call, expected) = line.split_once(" => ").unwrap();
        let (name, arguments) = call.split_at(call.find('(').unwrap());
        match (run(&module, name, arguments), expected.strip_prefix("trap: ")) {
            (Ok((Answer::Trap(trap), _)), Some(part)) => {
                assert!(trap.message.contains(part), "{line}: {trap}")
            }
            (Ok((answer, _)), _) => assert_eq!(answer.to_string(), expected, "{call}"),
            (Err(error), _) => {
                let guilty = text[error.span.start as usize..].lines().next().unwrap();
                let marked =
                    guilty.split_once(&format!("// {name}: ")).filter(|_| expected == "error");
                let report = format!("{error} {}", error.notes.join(" "));
                let is_expected = marked
                    .is_some_and(|(_, parts)| parts.split("; ").all(|it| report.contains(it)));
                assert!(is_expected, "{line}: {report}, at `{guilty}`");
            }
        }
    }
}

#[test]
fn control_flow() {
    check_file(include_str!("../../../../tests/interpreter/control.sil"));
}

#[test]
fn heap() {
    check_file(include_str!("../../../../tests/interpreter/heap.sil"));
}

#[test]
fn faults() {
    check_file(include_str!("../../../../tests/interpreter/faults.sil"));
}

#[test]
fn steps_count_each_instruction_up_to_a_trap_but_no_debug_ones() {
    let module = valid(
        "sil @inner : $@convention(thin) (Builtin.Int1) -> () {
         bb0(%0 : $Builtin.Int1):
           debug_value %0, let, name \"x\"
           cond_fail %0
           %1 = tuple ()
           return %1
         }
         sil @outer : $@convention(thin) (Builtin.Int1) -> () {
         bb0(%0 : $Builtin.Int1):
           %1 = function_ref @inner : $@convention(thin) (Builtin.Int1) -> ()
           br bb1
         bb1:
           %2 = apply %1(%0) : $@convention(thin) (Builtin.Int1) -> ()
           return %2
         }",
    );
    assert_eq!(["0", "1"].map(|it| run(&module, "outer", it).unwrap().1), [7, 4]);
}

#[test]
fn recursion_over_ever_larger_types_ends() {
    let module = valid(
        "sil @grow : $@convention(thin) <T> () -> () {
         bb0:
           %0 = alloc_stack $T
           dealloc_stack %0
           %1 = function_ref @grow : $@convention(thin) <T> () -> ()
           %2 = apply %1<(T, T)>() : $@convention(thin) <T> () -> ()
           return %2
         }
         sil @start : $@convention(thin) () -> () {
         bb0:
           %1 = function_ref @grow : $@convention(thin) <T> () -> ()
           %2 = apply %1<Builtin.Int8>() : $@convention(thin) <T> () -> ()
           return %2
         }",
    );
    assert!(run(&module, "start", "").unwrap_err().message.starts_with("cannot run this"));
}
