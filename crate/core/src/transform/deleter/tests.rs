use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use expect_test::{Expect, expect};

use super::{Deleter, Observer, Repair};
use crate::{
    history::Log,
    ir::{Editor, Function, Inst, InstRef, Name},
    parse,
    syntax::inst_text,
    verify,
};

const DECLARATIONS: &str = r#"
class C {}
class D : C {}
struct Box { var c: C }
struct Ticket : ~Copyable { var id: Builtin.Int32 }
sil @take : $@convention(thin) (@guaranteed C) -> ()
sil @lend : $@convention(thin) (@in_guaranteed C) -> ()
sil @count : $@convention(thin) (Builtin.Int32) -> ()
sil [_semantics "constant_evaluable"] @pure : $@convention(thin) (@owned C) -> @owned C
sil [_semantics "constant_evaluable"] @changes : $@convention(thin) (@inout C) -> ()
sil [_semantics "constant_evaluable"] @generic : $@convention(thin) <T> () -> ()
sil [_semantics "constant_evaluable"] @traps : $@convention(thin) () -> () { unreachable }
"#;

/// A body that may use `%c`, which it need not destroy, `%n` and `%place`. It names the instruction
/// under test `%x`.
struct Case<'a> {
    attributes: &'a str,
    body: &'a str,
}

fn ossa(body: &str) -> Case<'_> {
    Case { attributes: "[ossa]", body }
}

fn unoptimized(body: &str) -> Case<'_> {
    Case { attributes: "[Onone] [ossa]", body }
}

fn plain(body: &str) -> Case<'_> {
    Case { attributes: "", body }
}

impl Case<'_> {
    /// Gives the opcodes that are left, and whether the function still verifies.
    fn run(&self, act: impl FnOnce(&mut Editor<'_>, Inst)) -> (String, bool) {
        let ownership = if self.attributes.is_empty() { "" } else { "@guaranteed" };
        let text = format!(
            "{DECLARATIONS}sil {} @f : $@convention(thin) (@guaranteed C, Builtin.Int32, @inout C) -> () {{
            bb0(%c : {ownership} $C, %n : $Builtin.Int32, %place : $*C):\n{}\nreturn undef : $()\n}}",
            self.attributes,
            self.body.replace("; ", "\n")
        );
        let mut module = parse(&text).into_result().unwrap();
        assert_eq!(verify(&module), [], "{}", self.body);
        let (id, mut log) =
            (module.find_function(module.context.symbol("f")).unwrap(), Log::default());
        let editor = &mut Editor::new(&mut module, id, &mut log);
        let x = Name::Text(editor.context().symbol("x"));
        let is_tested = |inst: &InstRef<'_>| inst.results().any(|it| editor.name_of_value(it) == x);
        let last = editor.all_insts().filter(|it| !it.opcode().is_terminator()).last();
        let tested = editor.all_insts().find(is_tested).or(last).unwrap().id;
        act(editor, tested);
        let left = module[id].all_insts().filter(|it| !it.opcode().is_terminator());
        let show = |inst: InstRef<'_>| match inst.results().len() {
            0 => inst_text(&module, inst),
            _ => inst.opcode().to_string(),
        };
        (left.map(show).collect::<Vec<_>>().join("; "), verify(&module).is_empty())
    }

    fn becomes(&self, expected: Expect) {
        self.after(
            |editor, x| assert!(Deleter::default().delete_if_dead(editor, x, Repair::Lifetimes)),
            expected,
        );
    }

    fn after(&self, act: impl FnOnce(&mut Editor<'_>, Inst), expected: Expect) {
        let (left, verifies) = self.run(act);
        expected.assert_eq(&left);
        assert!(verifies, "{left}");
    }

    fn stays(&self) {
        let deleted = |editor: &mut Editor<'_>, x| {
            Deleter::default().delete_if_dead(editor, x, Repair::Lifetimes)
        };
        self.run(|editor, x| assert!(!deleted(editor, x), "{}", self.body));
    }

    fn heard(&self, act: impl FnOnce(Deleter<'_>, &mut Editor<'_>, Inst), expected: Expect) {
        let mut listener = Listener::default();
        self.run(|editor, x| {
            listener.function = Some(Function::clone(editor));
            act(Deleter::observed_by(&mut listener), editor, x);
        });
        expected.assert_eq(&listener.events.join(", "));
    }
}

#[derive(Default)]
struct Listener {
    function: Option<Function>,
    events: Vec<String>,
}

impl Observer for Listener {
    fn will_delete(&mut self, inst: InstRef<'_>) {
        assert!(inst.function.has_inst(inst.id));
        self.events.push(format!("will {}", inst.opcode()));
    }

    fn deleted(&mut self, inst: Inst) {
        let original = self.function.as_ref().filter(|it| it.has_inst(inst));
        self.events
            .push(format!("did {}", original.map_or("new", |it| it.inst(inst).opcode().name())));
    }

    fn created(&mut self, inst: InstRef<'_>) {
        self.events.push(format!("new {}", inst.opcode()));
    }
}

const TAKE: &str = "$@convention(thin) (@guaranteed C) -> ()";
const LEND: &str = "$@convention(thin) (@in_guaranteed C) -> ()";
const COUNT: &str = "$@convention(thin) (Builtin.Int32) -> ()";
const WRAPPED: &str = "%copy = copy_value %c; %x = struct $Box (%copy); destroy_value %x";
const SUM: &str = r#"%one = integer_literal $Builtin.Int32, 1; %x = builtin "add_Int32"(%n, %one) : $Builtin.Int32"#;

#[test]
fn what_has_no_effect_and_only_debug_uses_is_dead() {
    plain(&format!("{SUM}; debug_value %x")).becomes(expect![["integer_literal"]]);
    unoptimized(&format!("{SUM}; debug_value %x")).stays();
    plain("debug_value %n").stays();
    ossa("%x = mark_uninitialized [var] %place").stays();
    plain(r#"%x = builtin "sdiv_Int32"(%n, %n) : $Builtin.Int32"#).stays();
}

#[test]
fn only_a_check_of_false_is_dead() {
    plain("%no = integer_literal $Builtin.Int1, 0; cond_fail %no")
        .becomes(expect![["integer_literal"]]);
    plain("%yes = integer_literal $Builtin.Int1, -1; cond_fail %yes").stays();
}

#[test]
fn a_scope_is_dead_only_in_ownership_ssa() {
    let access = "%x = begin_access [read] [static] %place; end_access %x";
    ossa(access).becomes(expect![[""]]);
    plain(access).stays();
}

#[test]
fn fix_lifetime_keeps_a_value() {
    ossa("%x = copy_value %c; fix_lifetime %x; destroy_value %x").stays();
}

#[test]
fn noncopyable_and_lexical_values_stay() {
    ossa("%ticket = struct $Ticket (%n); %x = move_value %ticket; destroy_value %x").stays();
    ossa("%ticket = struct $Ticket (%n); %moved = move_value %ticket; %x = drop_deinit %moved; end_lifetime %x").stays();
    ossa("%x = begin_borrow [lexical] %c; end_borrow %x").stays();
    ossa("%x = alloc_stack [lexical] $C; dealloc_stack %x").becomes(expect![[""]]);
}

#[test]
fn copies_borrows_and_loads_leave_nothing() {
    for opener in ["copy_value %c", "load [copy] %place"] {
        ossa(&format!("%x = {opener}; destroy_value %x")).becomes(expect![[""]]);
    }
    for opener in ["begin_borrow %c", "load_borrow %place"] {
        ossa(&format!("%x = {opener}; end_borrow %x")).becomes(expect![[""]]);
    }
    ossa("%x = explicit_copy_value %c; destroy_value %x").stays();
}

#[test]
fn what_consumes_leaves_a_destroy() {
    for consumer in [
        "move_value %copy",
        "mark_dependence %copy on %n",
        "unchecked_ref_cast %copy to $D",
        "struct $Box (%copy)",
        "tuple (%copy, %n)",
        "enum $Optional<C>, #Optional.some!enumelt, %copy",
    ] {
        let body = format!("%copy = copy_value %c; %x = {consumer}; destroy_value %x");
        ossa(&body).becomes(expect![["copy_value; destroy_value %copy"]]);
    }
    ossa("%x = load [take] %place; destroy_value %x; %new = copy_value %c; store %new to [init] %place")
        .becomes(expect![["destroy_addr %place; copy_value; store %new to [init] %place"]]);
}

#[test]
fn parts_must_be_destroyed_in_their_order() {
    let parts = "%a = copy_value %c; %b = load [copy] %place; %pair = tuple (%a, %b); (%x, %y) = destructure_tuple %pair";
    ossa(&format!("{parts}; destroy_value %x; destroy_value %y"))
        .becomes(expect![["copy_value; load; tuple; destroy_value %pair"]]);
    ossa(&format!("{parts}; destroy_value %y; destroy_value %x")).stays();
}

#[test]
fn a_variables_slot_stays_when_unoptimized() {
    let slot = r#"%x = alloc_stack $C, var, name "v"; dealloc_stack %x"#;
    ossa(slot).becomes(expect![[""]]);
    unoptimized(slot).stays();
    unoptimized("%x = alloc_stack $C; dealloc_stack %x").becomes(expect![[""]]);
}

#[test]
fn a_closure_with_counted_captures_needs_repair() {
    let without_repair = |editor: &mut Editor<'_>, x| {
        _ = Deleter::default().delete_if_dead(editor, x, Repair::Nothing)
    };
    let counted = format!(
        "%f = function_ref @take : {TAKE}; %copy = copy_value %c; %x = partial_apply [callee_guaranteed] %f(%copy) : {TAKE}; destroy_value %x"
    );
    ossa(&counted).becomes(expect![["function_ref; copy_value; destroy_value %copy"]]);
    ossa(&counted).after(
        without_repair,
        expect![["function_ref; copy_value; partial_apply; destroy_value %x"]],
    );
    ossa(&format!("%f = function_ref @count : {COUNT}; %x = partial_apply [callee_guaranteed] %f(%n) : {COUNT}; destroy_value %x"))
        .after(without_repair, expect![["function_ref"]]);
}

#[test]
fn an_on_stack_closure_leaves_its_captures_alone() {
    let closure = format!(
        "%f = function_ref @lend : {LEND}; %x = partial_apply [callee_guaranteed] [on_stack] %f(%place) : {LEND}"
    );
    ossa(&format!("{closure}; destroy_value %x")).becomes(expect![["function_ref"]]);
    plain(&format!("{closure}; dealloc_stack %x")).becomes(expect![["function_ref"]]);
}

#[test]
fn an_escaping_closure_owns_what_it_captures_by_address() {
    ossa(&format!(
        "%f = function_ref @lend : {LEND}; %slot = alloc_stack $C; copy_addr %place to [init] %slot; \
        %x = partial_apply [callee_guaranteed] %f(%slot) : {LEND}; dealloc_stack %slot; destroy_value %x"
    ))
    .becomes(expect![["function_ref; alloc_stack; copy_addr %place to [init] %slot; destroy_addr %slot; dealloc_stack %slot"]]);
}

#[test]
fn only_a_plain_constant_evaluable_call_is_dead() {
    let call = |name: &str, arguments: &str, ty: &str| {
        format!("%f = function_ref @{name} : {ty}; %x = apply %f{arguments} : {ty}")
    };
    let pure = call("pure", "(%copy)", "$@convention(thin) (@owned C) -> @owned C");
    ossa(&format!("%copy = copy_value %c; {pure}; destroy_value %x"))
        .becomes(expect![["copy_value; function_ref; destroy_value %copy"]]);
    ossa(&call("take", "(%c)", TAKE)).stays();
    ossa(&call("changes", "(%place)", "$@convention(thin) (@inout C) -> ()")).stays();
    ossa(&call("generic", "<C>()", "$@convention(thin) <T> () -> ()")).stays();
    ossa(&call("traps", "()", "$@convention(thin) () -> ()")).stays();
}

#[test]
fn a_variable_is_described_by_what_survives() {
    ossa(r#"%x = struct $Box (%c); debug_value %x, let, name "box""#).becomes(expect![[
        r#"debug_value %c, let, name "box", type $Box, expr op_fragment:#Box.c"#
    ]]);
}

#[test]
fn tracking_only_queues() {
    ossa(WRAPPED).heard(
        |mut deleter, editor, x| {
            assert!(deleter.track_if_dead(editor, x) && deleter.track_if_dead(editor, x));
            let destroy = editor.inst(x).next().unwrap().id;
            assert!(!deleter.track_if_dead(editor, destroy));
        },
        expect![["will struct"]],
    );
    ossa("%x = begin_borrow %c; end_borrow %x").heard(
        |mut deleter, editor, x| {
            assert!(!deleter.track_if_dead(editor, editor.inst(x).next().unwrap().id));
        },
        expect![[""]],
    );
}

#[test]
fn deleting_queues_the_operands_and_cleaning_up_deletes_them() {
    let delete = |deleter: &mut Deleter<'_>, editor: &mut Editor<'_>, x| {
        deleter.delete_if_dead(editor, x, Repair::Lifetimes)
    };
    ossa(WRAPPED).heard(|mut deleter, editor, x| assert!(delete(&mut deleter, editor, x)),
        expect![["will struct, will destroy_value, new destroy_value, did struct, did destroy_value, will copy_value"]]);
    ossa(WRAPPED).after(
        |editor, x| {
            let mut deleter = Deleter::default();
            delete(&mut deleter, editor, x);
            deleter.clean_up(editor);
        },
        expect![[""]],
    );
}

#[test]
fn cleaning_up_skips_what_is_gone() {
    ossa("%x = copy_value %c; destroy_value %x").heard(
        |mut deleter, editor, x| {
            deleter.track_if_dead(editor, x);
            deleter.force_delete(editor, x, Repair::Lifetimes);
            deleter.clean_up(editor);
        },
        expect![["will copy_value, will destroy_value, did copy_value, did destroy_value"]],
    );
}

#[test]
fn forcing_overrides_effects() {
    let call =
        format!("%f = function_ref @count : {COUNT}; %x = apply %f(%n) : {COUNT}; fix_lifetime %x");
    ossa(&call).after(
        |editor, x| {
            let mut deleter = Deleter::default();
            deleter.force_track(editor, x);
            deleter.clean_up(editor);
        },
        expect![[""]],
    );
    ossa(&call).heard(
        |mut deleter, editor, x| deleter.force_delete(editor, x, Repair::Lifetimes),
        expect![["will fix_lifetime, did apply, did fix_lifetime, will function_ref"]],
    );
}

#[test]
fn without_repair_the_caller_must_restore_ownership() {
    let force =
        |repair| ossa(WRAPPED).run(|editor, x| Deleter::default().force_delete(editor, x, repair));
    assert_eq!(force(Repair::Nothing), ("copy_value".into(), false));
    assert_eq!(force(Repair::Lifetimes), ("copy_value; destroy_value %copy".into(), true));
}

#[test]
fn a_user_that_is_reached_twice_goes_once() {
    plain(&format!("{SUM}; %pair = tuple (%x, %x)")).heard(
        |mut deleter, editor, x| deleter.force_delete_with_users(editor, x),
        expect![["will tuple, did builtin, did tuple, will integer_literal"]],
    );
}

#[test]
fn users_are_deleted_if_dead_or_by_force() {
    let chain = "%other = load [copy] %place; %x = copy_value %c; %pair = tuple (%x, %other)";
    let if_dead = |editor: &mut Editor<'_>, x| Deleter::default().delete_users_if_dead(editor, x);
    ossa(&format!("{chain}; destroy_value %pair"))
        .after(if_dead, expect![["load; destroy_value %other"]]);
    let used = format!("{chain}; fix_lifetime %pair; destroy_value %pair");
    ossa(&used).after(
        if_dead,
        expect![["load; copy_value; tuple; fix_lifetime %pair; destroy_value %pair"]],
    );
    ossa(&used).after(
        |editor, x| Deleter::default().force_delete_users(editor, x),
        expect![["load; destroy_value %other"]],
    );
}

#[test]
fn eliminating_one_takes_its_operands_along() {
    ossa(WRAPPED).after(|editor, x| Deleter::default().eliminate(editor, x), expect![[""]]);
}

#[test]
fn trivially_dead_instructions_go_in_waves() {
    plain(&format!("{SUM}; debug_value %x")).heard(|mut deleter, editor, x| deleter.delete_trivially_dead(editor, [x]),
        expect![["will builtin, will debug_value, did builtin, did debug_value, will integer_literal, did integer_literal"]]);
    let call = format!("%f = function_ref @count : {COUNT}; %x = apply %f(%n) : {COUNT}");
    plain(&call).after(
        |editor, x| Deleter::default().delete_trivially_dead(editor, [x]),
        expect![["function_ref; apply"]],
    );
    plain(&call)
        .after(|editor, x| Deleter::default().force_delete_all(editor, &[x]), expect![[""]]);
}
