//! Copying instructions and blocks, within a function or from another.

use alloc::{format, rc::Rc, vec::Vec};

use hashbrown::HashMap;

use super::debug_info;
use crate::{
    Context, Symbol,
    analysis::opens_type,
    ir::{
        Block, Def, Draft, Editor, FuncId, Function, Imm, Inst, InstRef, Opcode, Ownership,
        Position, Site, Takes, Value,
    },
    types::{Substitution, Type, TypeKind},
};

/// It remembers what stands for each value and block of the source. Copying something again
/// replaces that, so one cloner can make several copies of a region.
pub struct Cloner {
    cx: Rc<Context>,
    source_id: FuncId,
    /// `None` if the source is the function being edited.
    source: Option<Rc<Function>>,
    substitution: Substitution,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    keeps_debug_info: bool,
}

/// A copied block that is left without its terminator.
#[derive(Clone, Copy)]
pub struct Exit {
    pub block: Block,
    /// The terminator, in the source.
    pub terminator: Inst,
}

impl Cloner {
    /// For copies within the function being edited. What is not copied stands for itself.
    pub fn within(editor: &Editor<'_>) -> Self {
        Self {
            cx: editor.context(),
            source_id: editor.id(),
            source: None,
            substitution: Substitution::default(),
            values: HashMap::new(),
            blocks: HashMap::new(),
            keeps_debug_info: true,
        }
    }

    /// For copies from another function, with types for its generic parameters.
    pub fn from_function(editor: &Editor<'_>, source: FuncId, substitution: Substitution) -> Self {
        let function = Some(editor.module().shared(source));
        Self { source_id: source, source: function, substitution, ..Self::within(editor) }
    }

    #[must_use]
    pub fn keeping_debug_info(self, keeps_debug_info: bool) -> Self {
        Self { keeps_debug_info, ..self }
    }

    pub fn source<'a>(&'a self, editor: &'a Editor<'_>) -> &'a Function {
        self.source.as_deref().unwrap_or(editor)
    }

    pub fn site(&self, inst: Inst) -> Site {
        Site { function: self.source_id, inst }
    }

    pub fn bind(&mut self, source: Value, copy: Value) {
        self.values.insert(source, copy);
    }

    pub fn value(&self, editor: &mut Editor<'_>, value: Value) -> Value {
        match (self.values.get(&value), self.source.as_deref()) {
            (Some(&copy), _) => copy,
            (None, None) if editor.def(value) != Def::Undef => value,
            (None, _) => editor.undef(self.ty(self.source(editor).ty(value))),
        }
    }

    /// What stands for the operands of an instruction of the source.
    pub fn operands(&self, editor: &mut Editor<'_>, inst: Inst) -> Vec<Value> {
        let operands = self.source(editor).inst(inst).operands().to_vec();
        operands.into_iter().map(|operand| self.value(editor, operand)).collect()
    }

    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }

    pub fn ty(&self, ty: Type) -> Type {
        self.cx.substitute_sil(ty, &self.substitution)
    }

    /// Copies blocks, which come in reverse postorder, and lays them out behind `after`. The copy of
    /// the source's entry has no arguments: [`bind`](Self::bind) them first.
    pub fn clone_blocks(
        &mut self,
        editor: &mut Editor<'_>,
        blocks: &[Block],
        mut after: Block,
        is_exit: impl Fn(InstRef<'_>) -> bool,
    ) -> Vec<Exit> {
        for &block in blocks {
            after = editor.add_block(Some(after));
            self.blocks.insert(block, after);
        }
        let mut exits = Vec::new();
        for &block in blocks {
            let copy = self.block(block);
            if Some(block) != self.source(editor).entry() {
                self.clone_params(editor, block, copy);
            }
            let Some(terminator) = self.clone_body(editor, block, Position::End(copy)) else {
                continue;
            };
            if is_exit(self.source(editor).inst(terminator)) {
                exits.push(Exit { block: copy, terminator });
            } else {
                self.clone_inst(editor, terminator, Position::End(copy));
            }
        }
        exits
    }

    /// Copies all of a block but its terminator, and gives that.
    pub fn clone_body(
        &mut self,
        editor: &mut Editor<'_>,
        block: Block,
        at: Position,
    ) -> Option<Inst> {
        let mut inst = self.source(editor).first_inst(block)?;
        while let Some(next) = self.source(editor).inst(inst).next().map(|next| next.id) {
            self.clone_inst(editor, inst, at);
            inst = next;
        }
        Some(inst)
    }

    pub fn clone_inst(&mut self, editor: &mut Editor<'_>, id: Inst, at: Position) {
        let inst = self.source(editor).inst(id);
        if inst.opcode().is_debug() && !self.keeps_debug_info {
            return;
        }
        let (mut draft, results) = (inst.to_draft().origin(self.site(id)), inst.results());
        let forwarded = forwarded_to_successors(inst);
        if opens_type(inst) {
            self.rename_opened_type(editor, &draft);
        }
        if self.source.is_some() {
            debug_info::demote_parameter(&mut draft);
        }
        self.translate(editor, &mut draft);
        if forwarded.is_some() && editor.ownership(draft.operands[0]) == Ownership::None {
            draft.forwarding = forwarded;
        }
        self.values.extend(results.zip(editor.emit(at, draft)));
    }

    fn translate(&self, editor: &mut Editor<'_>, draft: &mut Draft) {
        for operand in &mut draft.operands {
            *operand = self.value(editor, *operand);
        }
        for (target, _) in &mut draft.targets {
            *target = self.block(*target);
        }
        if !self.substitution.is_empty() && draft.opcode != Opcode::FunctionRef {
            draft.result_types.iter_mut().for_each(|ty| *ty = self.ty(*ty));
            // A method's Swift type is written in the parameters of its own declaration.
            let is_method = |imm: &Imm| matches!(imm, Imm::Member(_));
            let looks_up =
                draft.imms.iter().position(is_method).filter(|_| is_lookup(draft.opcode));
            let end = looks_up.unwrap_or(draft.imms.len());
            for imm in &mut draft.imms[..end] {
                *imm = imm.map_type(|ty| self.cx.substitute(ty, &self.substitution));
            }
        }
    }

    fn clone_params(&mut self, editor: &mut Editor<'_>, block: Block, copy: Block) {
        for index in 0..self.source(editor).params(block).len() {
            let source = self.source(editor);
            let param = source.params(block)[index];
            if let Some(tested) = passed_back(source, block).filter(|_| !editor.is_ossa) {
                let tested = self.value(editor, tested);
                self.bind(param, tested);
                continue;
            }
            let ty = self.ty(source.ty(param));
            let ownership = source.ownership(param).for_type(&self.cx, ty);
            let attributes = source.param_attributes(param).to_vec();
            let new = editor.add_param(copy, ty, ownership);
            if editor.ownership(new) != Ownership::None && !attributes.is_empty() {
                editor.set_param_attributes(new, attributes);
            }
            self.bind(param, new);
        }
    }

    /// Each opened type is defined once in a function, so a copy needs a new id.
    fn rename_opened_type(&mut self, editor: &Editor<'_>, opener: &Draft) {
        let cx = &*self.cx;
        let Some(mut opened) = opener.result_types.first().copied() else { return };
        opened = cx.metatype_instance(opened).unwrap_or(opened);
        let &TypeKind::Opened { id, existential, spells_self } = cx.kind(opened) else { return };
        let existential = cx.substitute(existential, &self.substitution);
        let fresh = fresh_id(cx, id, editor);
        let renamed = cx.intern(TypeKind::Opened { id: fresh, existential, spells_self });
        self.substitution.bindings.retain(|binding| binding.0 != id);
        self.substitution.bindings.push((id, renamed));
    }
}

fn is_lookup(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, ClassMethod | ObjcMethod | SuperMethod | ObjcSuperMethod | WitnessMethod)
}

/// A UUID, spelled as `old` is, that names the next instruction of the function being edited.
fn fresh_id(cx: &Context, old: Symbol, editor: &Editor<'_>) -> Symbol {
    let quote = if cx.text(old).starts_with('"') { "\"" } else { "" };
    let (function, inst) = (editor.id().as_u32(), editor.inst_capacity());
    cx.symbol(&format!("{quote}{function:08X}-5115-4C09-8E00-{inst:012X}{quote}"))
}

/// The ownership that a terminator gives to the arguments of its successors, if any.
fn forwarded_to_successors(inst: InstRef<'_>) -> Option<Ownership> {
    let forwards = inst.target_count() > 0 && inst.opcode().row().takes == Takes::ForwardFirst;
    forwards.then(|| inst.forwarded_ownership()).filter(|&it| it != Ownership::None)
}

/// In ownership SSA alone, the default of a `switch_enum` and a failed cast receive the tested
/// value back as an argument. This is that value, for such a block.
pub fn passed_back(function: &Function, block: Block) -> Option<Value> {
    let &[branch] = function.incoming(block) else { return None };
    let branch = function.inst(branch);
    let edge = match branch.opcode() {
        Opcode::SwitchEnum => branch.members().count(),
        Opcode::CheckedCastBr => 1,
        _ => return None,
    };
    let is_that_edge = edge < branch.target_count() && branch.target(edge) == block;
    // A default that stands for just one case receives that case's payload instead.
    let is_whole =
        function.params(block).iter().all(|&it| function.ty(it) == branch.operand_type(0));
    (function.is_ossa && is_that_edge && is_whole).then(|| branch.operand(0))
}
