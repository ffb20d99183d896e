//! Keeping the descriptions of source variables true as their values move.

use alloc::{format, string::String, vec::Vec};

use smallvec::SmallVec;

use crate::{
    Context,
    ir::{Draft, Editor, Imm, Inst, InstRef, Member, Opcode, Ownership, Position, Value},
    types::{Type, TypeKind},
};

/// What a `debug_value` or an `alloc_stack` says about a variable, or a part of one.
#[derive(Clone)]
pub struct Variable {
    /// All but the expression.
    attributes: SmallVec<[Imm; 4]>,
    /// The `op_fragment` steps from the variable to the part.
    path: String,
}

impl Variable {
    /// The variable that an instruction's value is, or that its address holds. `None` if there is
    /// none, or if it takes arithmetic to get it.
    pub fn of(cx: &Context, inst: InstRef<'_>) -> Option<Self> {
        if inst.imms().is_empty() || !describes_variable(inst.opcode()) {
            return None;
        }
        let steps = inst.imms().iter().find_map(|it| expression(cx, it)).unwrap_or("");
        let path = steps.trim_start_matches("op_deref").trim_start_matches(':');
        let is_fragment = |step: &str| !step.starts_with("op_") || step.ends_with("fragment");
        let attributes =
            inst.imms().iter().filter(|it| expression(cx, it).is_none()).copied().collect();
        path.split(':').all(is_fragment).then(|| Self { attributes, path: path.into() })
    }

    /// One stored property of this part, which is a struct of type `whole`.
    pub fn field(&self, cx: &Context, whole: Type, index: usize) -> Option<Self> {
        let is_struct = matches!(cx.kind(whole), TypeKind::Named { .. });
        let member =
            Member::field(cx, whole, cx.fields(whole).filter(|_| is_struct)?.get(index)?.name);
        let mut part = self.clone();
        if !part.attributes.iter().any(|imm| matches!(imm, Imm::Type(_))) {
            part.attributes.push(Imm::Type(whole.object()));
        }
        let separator = if self.path.is_empty() { "" } else { ":" };
        part.path +=
            &format!("{separator}op_fragment:#{}.{}", cx.text(member.owner), cx.text(member.name));
        Some(part)
    }

    /// Makes an `alloc_stack`, or the `debug_value` of a value that is no address, describe it.
    pub fn attach(&self, cx: &Context, mut draft: Draft) -> Draft {
        draft.imms.clone_from(&self.attributes);
        let expression = (!self.path.is_empty()).then(|| cx.symbol(&format!("expr {}", self.path)));
        draft.imms.extend(expression.map(Imm::Text));
        draft
    }

    pub fn describe(&self, editor: &mut Editor<'_>, at: Position, value: Value) {
        let draft = self.attach(&editor.context(), Draft::unary(Opcode::DebugValue, value));
        editor.insert(at, draft);
    }
}

fn describes_variable(opcode: Opcode) -> bool {
    use Opcode::{AllocBox, AllocStack, DebugValue, DebugValueAddr};
    matches!(opcode, DebugValue | DebugValueAddr | AllocStack | AllocBox)
}

/// For a `debug_value` whose operand has become the address of what it was.
pub fn describe_through_address(cx: &Context, draft: &mut Draft) {
    let position = draft.imms.iter().position(|imm| expression(cx, imm).is_some());
    let steps = position.and_then(|it| expression(cx, &draft.imms.remove(it)));
    let text =
        steps.map_or_else(|| "expr op_deref".into(), |steps| format!("expr op_deref:{steps}"));
    draft.imms.push(Imm::Text(cx.symbol(&text)));
}

fn expression<'cx>(cx: &'cx Context, imm: &Imm) -> Option<&'cx str> {
    match imm {
        Imm::Text(text) => cx.text(*text).strip_prefix("expr "),
        _ => None,
    }
}

/// A callee's parameter is a plain variable in its caller, so it loses its `argno`.
pub(super) fn demote_parameter(draft: &mut Draft) {
    if describes_variable(draft.opcode) {
        draft.imms.retain(|imm| !matches!(imm, Imm::Int(_)));
    }
}

/// Describes the variables that an instruction's results are in terms of its operands, because it
/// is about to be deleted.
pub fn salvage(editor: &mut Editor<'_>, id: Inst) {
    let inst = editor.inst(id);
    if !matches!(
        inst.opcode(),
        Opcode::CopyValue | Opcode::MoveValue | Opcode::BeginBorrow | Opcode::Struct
    ) {
        return;
    }
    let cx = editor.context();
    let described =
        editor.users(inst.result()).filter_map(|user| Some((user.id, Variable::of(&cx, user)?)));
    for (user, variable) in described.collect::<Vec<_>>() {
        for (part, value) in parts(&cx, editor.inst(id), variable) {
            // What has a lifetime is known to be alive only where it is used.
            let place = if editor.ownership(value) == Ownership::None { user } else { id };
            part.describe(editor, Position::Before(place), value);
        }
    }
}

pub fn erase_uses(editor: &mut Editor<'_>, value: Value) {
    let users = editor.users(value).filter(|user| user.opcode().is_debug()).map(|user| user.id);
    for user in users.collect::<Vec<Inst>>() {
        editor.erase(user);
    }
}

fn parts(cx: &Context, source: InstRef<'_>, variable: Variable) -> Vec<(Variable, Value)> {
    if !source.is(Opcode::Struct) {
        return [(variable, source.operand(0))].into();
    }
    let part = |(index, &value): (usize, &Value)| {
        Some((variable.field(cx, source.result_type(), index)?, value))
    };
    source.operands().iter().enumerate().filter_map(part).collect()
}
