//! Generic code builds and inspects enums in memory. Once their types are known, plain loads and
//! stores will do, and those `mem2reg` can remove.
//!
//! ```text
//! %p = init_enum_data_addr %a, #Optional.some       %e = enum $Optional<Int>, #Optional.some, %x
//! store %x to %p                                    store %e to %a
//! inject_enum_addr %a, #Optional.some
//! ```

use alloc::{format, vec::Vec};

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::derive;
use crate::{
    Context,
    infer::payload_type,
    ir::{
        Draft, Editor, Flag, Function, Inst, InstRef, Member, Opcode, Ownership, Position, Value,
    },
    passes::common::{exits, is_loadable},
    transform::{cfg::private_successor, subject},
    types::Type,
};

/// How many instructions may lie between the start of a payload and its case.
const REACH: usize = 1000;

pub(super) fn lower(editor: &mut Editor<'_>, cx: &Context, insts: &[Inst]) {
    // A payload is copied out of its enum by a load, which the later rules look for.
    for &id in insts {
        if editor.inst(id).is(Opcode::CopyAddr) {
            load_and_store(editor, cx, id);
        }
    }
    let (mut built, mut exit_list) = (HashSet::new(), None);
    for &id in insts {
        let inst = editor.inst(id);
        match inst.opcode() {
            _ if !editor.has_inst(id) => {}
            Opcode::InjectEnumAddr if built.insert(inst.operand(0)) => {
                for (start, end) in constructions(cx, editor, inst.operand(0)).unwrap_or_default() {
                    let exits = exit_list.get_or_insert_with(|| exits(editor));
                    store_whole(editor, cx, start, end, exits);
                }
            }
            Opcode::SwitchEnumAddr | Opcode::SelectEnumAddr if can_peek(cx, inst) => {
                test_loaded(editor, cx, id)
            }
            Opcode::UncheckedTakeEnumDataAddr if can_peek(cx, inst) => {
                access_through_whole(editor, cx, id)
            }
            _ => {}
        }
    }
}

fn load_and_store(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let copy = editor.inst(id);
    let (source, destination, ty) = (copy.operand(0), copy.operand(1), copy.operand_type(0));
    // In raw SIL, a copy without `[init]` may yet turn out to initialize.
    let releases = !copy.has(Flag::Init) && cx.is_trivial(ty) != Some(true);
    if releases || !is_loadable(cx, editor, ty) {
        return;
    }
    let how = if copy.has(Flag::Take) { Flag::Take } else { Flag::Copy };
    editor.because(|_| {
        format!(
            "`{}` has a form outside memory, so a load and a store copy it.",
            cx.type_text(ty.object())
        )
    });
    let value = derive(editor, id, Draft::load(source, how));
    editor.emit(
        Position::Before(id),
        Draft::store(value, destination, Flag::Init).origin(editor.site(id)),
    );
    editor.erase(id);
}

/// Each `inject_enum_addr` at an address, behind the `init_enum_data_addr` of its payload.
fn constructions(
    cx: &Context,
    function: &Function,
    address: Value,
) -> Option<Vec<(Option<Inst>, Inst)>> {
    let ty = function.ty(address);
    let cases = cx.cases(ty).filter(|_| is_loadable(cx, function, ty) && !cx.has_opened(ty))?;
    let starts = function.users(address).filter(|user| user.is(Opcode::InitEnumDataAddr));
    let mut unpaired: HashSet<Inst> = starts.map(|start| start.id).collect();
    let mut pairs = Vec::new();
    for end in function.users(address).filter(|user| user.is(Opcode::InjectEnumAddr)) {
        let start = match cases[cx.case_index(ty, end.member()?.name)?].payload {
            Some(_) => Some(start_of(end).filter(|start| unpaired.remove(start))?),
            None => None,
        };
        pairs.push((start, end.id));
    }
    unpaired.is_empty().then_some(pairs)
}

/// The `init_enum_data_addr` that is the last use of the address on every way to `end`.
fn start_of(end: InstRef<'_>) -> Option<Inst> {
    let (function, address) = (end.function, end.operand(0));
    let (mut pending, mut seen, mut start) = (Vec::from([end]), HashSet::new(), None);
    for _ in 0..REACH {
        let Some(later) = pending.pop() else { return start };
        let jumps = if later.previous().is_some() { &[] } else { function.incoming(later.block()) };
        if later.previous().is_none() && jumps.is_empty() {
            return None;
        }
        let jumps =
            jumps.iter().filter(|&&jump| seen.insert(jump)).map(|&jump| function.inst(jump));
        for inst in later.previous().into_iter().chain(jumps) {
            if !inst.operands().contains(&address) || inst.opcode().is_debug() {
                pending.push(inst);
                continue;
            }
            let is_start = inst.is(Opcode::InitEnumDataAddr) && inst.member() == end.member();
            if !is_start || *start.get_or_insert(inst.id) != inst.id {
                return None;
            }
        }
    }
    None
}

fn store_whole(
    editor: &mut Editor<'_>,
    cx: &Context,
    start: Option<Inst>,
    end: Inst,
    exits: &[Inst],
) {
    let (address, Some(case)) = (editor.inst(end).operand(0), editor.inst(end).member()) else {
        return;
    };
    editor.because(|function| {
        format!(
            "The enum at {} can be built as a value and stored whole.",
            function.value_name(cx, address)
        )
    });
    let payload = start.map(|start| {
        let slot = divert_to_slot(editor, start, exits);
        derive(editor, end, Draft::load(slot, Flag::Take))
    });
    store_case(editor, end, address, case, payload);
    editor.erase(end);
}

fn store_case(
    editor: &mut Editor<'_>,
    before: Inst,
    address: Value,
    case: Member,
    payload: Option<Value>,
) {
    let built =
        Draft::new(Opcode::Enum).member(case).operands(payload).result(editor.ty(address).object());
    let value = derive(editor, before, built);
    editor.emit(
        Position::Before(before),
        Draft::store(value, address, Flag::Init).origin(editor.site(before)),
    );
}

/// Replaces an address by a new slot, which spans the function so that it nests with all others.
fn divert_to_slot(editor: &mut Editor<'_>, id: Inst, exits: &[Inst]) -> Value {
    let (address, origin) = (editor.inst(id).result(), editor.site(id));
    let start = editor.entry().map_or(Position::Before(id), Position::Start);
    let slot = editor.insert_value(start, Draft::alloc_stack(editor.ty(address)).origin(origin));
    for &exit in exits {
        editor.insert(
            Position::Before(exit),
            Draft::unary(Opcode::DeallocStack, slot).origin(origin),
        );
    }
    editor.replace_uses(address, slot);
    editor.erase(id);
    slot
}

/// Whether a plain load can look at the enum that the first operand points to.
fn can_peek(cx: &Context, inst: InstRef<'_>) -> bool {
    let ty = inst.operand_type(0);
    let is_declared = |case: Member| cx.case_index(ty, case.name).is_some();
    is_loadable(cx, inst.function, ty)
        && (!inst.function.is_ossa || cx.is_trivial(ty) == Some(true))
        && inst.members().all(is_declared)
}

fn test_loaded(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let mut draft = editor.inst(id).to_draft();
    let ty: Type = editor.ty(draft.operands[0]).object();
    editor.because(|_| {
        format!(
            "`{}` has a form outside memory, so it is loaded and tested as a value.",
            cx.type_text(ty)
        )
    });
    draft.opcode =
        if draft.opcode.is_terminator() { Opcode::SwitchEnum } else { Opcode::SelectEnum };
    draft.operands[0] = derive(editor, id, Draft::load(draft.operands[0], Flag::Take));
    editor.modify(id, &draft);
    // In ownership SSA each case receives its payload, and the default the whole.
    for edge in (0..draft.targets.len()).filter(|_| editor.is_ossa).collect::<Vec<_>>() {
        let case = editor.inst(id).members().nth(edge);
        if let Some(received) = case.map_or(Some(ty), |case| payload_type(cx, ty, case.name)) {
            let block = private_successor(editor, id, edge);
            editor.add_param(block, received, Ownership::None);
        }
    }
}

/// The projections that lead from a payload to one of its parts.
type Path = SmallVec<[Inst; 2]>;

/// Everything that uses a payload's address, each before its own users, if it is only loaded from,
/// destroyed or overwritten as a whole.
fn payload_users(function: &Function, payload: Value) -> Option<Vec<(Inst, Path)>> {
    use Opcode::*;
    let (mut pending, mut users) = (Vec::from([(payload, Path::new())]), Vec::new());
    while let Some((address, path)) = pending.pop() {
        for user in function.users(address) {
            match user.opcode() {
                StructElementAddr | TupleElementAddr => {
                    pending.push((user.result(), path.iter().copied().chain([user.id]).collect()));
                }
                Store if path.is_empty() => {}
                Load | DestroyAddr | DebugValue => {}
                _ => return None,
            }
            users.push((user.id, path.clone()));
        }
    }
    Some(users)
}

fn access_through_whole(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let inst = editor.inst(id);
    let (Some(users), Some(case)) = (payload_users(editor, inst.result()), inst.member()) else {
        return;
    };
    let address = inst.operand(0);
    editor.because(|function| {
        format!(
            "{} points into an enum that can be loaded and stored whole.",
            subject(cx, function.inst(id))
        )
    });
    for &(user, ref path) in &users {
        match editor.inst(user).opcode() {
            Opcode::Store => {
                store_case(editor, user, address, case, Some(editor.inst(user).operand(0)))
            }
            Opcode::Load => {
                let part = load_part(editor, user, id, path);
                editor.replace_uses(editor.inst(user).result(), part);
            }
            Opcode::DestroyAddr => {
                let part = load_part(editor, user, id, path);
                editor.emit_destroy(Position::Before(user), part);
            }
            _ => {}
        }
    }
    users.iter().rev().for_each(|&(user, _)| editor.erase(user));
    editor.erase(id);
}

/// Loads the enum, and does to the value what the projections do to its address.
fn load_part(editor: &mut Editor<'_>, before: Inst, payload: Inst, path: &[Inst]) -> Value {
    let whole = derive(editor, before, Draft::load(editor.inst(payload).operand(0), Flag::Take));
    [payload].iter().chain(path).fold(whole, |value, &step| {
        let step = editor.inst(step);
        let opcode = match step.opcode() {
            Opcode::StructElementAddr => Opcode::StructExtract,
            Opcode::TupleElementAddr => Opcode::TupleExtract,
            _ => Opcode::UncheckedEnumData,
        };
        let draft = Draft { imms: step.imms().into(), ..Draft::unary(opcode, value) };
        derive(editor, before, draft.result(step.result_type().object()))
    })
}
