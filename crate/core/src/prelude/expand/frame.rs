//! What a function needs around its template: taking arguments out of memory, putting results back,
//! and tidying up.

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};

use super::{Builder, Operand};
use crate::{
    Context, Symbol,
    analysis::{Liveness, dead_end_blocks},
    interpret::display_name,
    ir::{
        Block, Draft, Editor, Effect, Flag, FuncId, Function, Imm, Linkage, Member, Module, Opcode,
        Ownership, Value,
    },
    passes::address_lowering::lower_function,
    prelude::{
        library::{Instance, Library, Query},
        name::{Name, spelled_plainly},
        reader::{Result, missing},
    },
    transform::{cfg, complete_lifetime},
    types::{
        Addressing, Attribute, Convention, FunctionType, Generics, Parameter, Role, Type, TypeKind,
    },
};

/// The parameters but a last one that only carries a type, and that type.
pub fn without_metatype<'f>(
    cx: &Context,
    signature: &'f FunctionType,
) -> (&'f [Parameter], Option<Type>) {
    let owner = signature.params.last().and_then(|last| cx.metatype_instance(last.ty));
    (&signature.params[..signature.params.len() - usize::from(owner.is_some())], owner)
}

/// What an accessor yields counts as its result.
pub fn query_for(cx: &Context, name: Name, signature: &FunctionType) -> Query {
    let (params, owner) = without_metatype(cx, signature);
    let results = signature.results.iter().filter(|it| it.role != Role::Error).map(|it| it.ty);
    let arguments = params.iter().map(|param| Some(param.ty)).collect();
    Query { name, owner, arguments, results: Some(results.collect()) }
}

pub fn thin(cx: &Context, signature: FunctionType) -> Type {
    let convention = Attribute { name: Symbol::CONVENTION, argument: Some(cx.symbol("thin")) };
    cx.intern(TypeKind::Function(Box::new(FunctionType {
        attributes: [convention].into(),
        ..signature
    })))
}

/// Adds a function without a body, under a name that no other has.
pub fn declare(module: &mut Module, stem: &str, ty: Type, comment: &str) -> FuncId {
    let cx = &*module.context;
    let mut names = [cx.symbol(stem)]
        .into_iter()
        .chain((2..).map(|number| cx.symbol(&format!("{stem}{number}"))));
    let name = names.find(|&name| module.find_function(name).is_none());
    let mut function = Function::new(name.unwrap_or(Symbol::EMPTY), ty);
    function.comment = Some(cx.symbol(comment));
    module.add_function(function)
}

/// A function without a body, by whose name a run that calls it is refused.
pub fn undefined(module: &mut Module, what: &str) -> FuncId {
    let (cx, name) = (&*module.context, format!("$missing_{}", spelled_plainly(what)));
    let (known, ty) = (module.find_function(cx.symbol(&name)), thin(cx, FunctionType::default()));
    known.filter(|&id| module.has_function(id)).unwrap_or_else(|| declare(module, &name, ty, what))
}

/// Gives a function without generic parameters a template as its body.
pub fn define(
    mut editor: Editor<'_>,
    library: &Library,
    instance: &Instance,
    addressing: Addressing,
    reason: impl FnOnce() -> String,
) {
    let (cx, id) = (editor.context(), editor.id());
    // A template holds everything as a value, which for an existential only opaque values allow.
    let written =
        if involves_address_only(&cx, editor.ty) { Addressing::Opaque } else { addressing };
    let (module, log) = editor.module_and_log();
    build(
        Editor::new(module, id, log),
        library,
        written,
        reason,
        |builder, signature, arguments| {
            builder.final_addressing = addressing;
            builder.body(instance, signature, &arguments)
        },
    );
    if written != addressing {
        lower_function(&mut editor);
    }
}

fn involves_address_only(cx: &Context, ty: Type) -> bool {
    if let Some(signature) = cx.instantiate(ty, &[]) {
        return signature
            .params
            .iter()
            .chain(&signature.results)
            .any(|it| involves_address_only(cx, it.ty));
    }
    let held =
        [ty, cx.member_type(ty, cx.symbol("Element")), cx.member_type(ty, cx.symbol("Iterator"))];
    held.into_iter().any(|ty| cx.is_address_only(ty, &Generics::default()) == Some(true))
        || cx.children(ty).into_iter().any(|child| involves_address_only(cx, child))
}

/// Gives a generic function a body that passes all it gets to a witness of `conformer`.
pub fn forward(
    editor: Editor<'_>,
    library: &Library,
    (conformer, member): (Type, Member),
    addressing: Addressing,
    reason: impl FnOnce() -> String,
) {
    build(editor, library, addressing, reason, |builder, signature, arguments| {
        let (cx, ty) = (builder.cx, builder.editor.ty);
        let lookup = Draft::new(Opcode::WitnessMethod).imm(Imm::Type(conformer)).member(member);
        let mut call = Draft::unary(Opcode::Apply, builder.emit_value(lookup.result(ty)));
        let own =
            signature.generics.params.iter().map(|param| cx.intern(TypeKind::Param(param.name)));
        call.imms.extend(own.map(Imm::TypeArgument));
        builder.tail_call(call.operands(arguments), signature);
        Ok(())
    });
}

fn build(
    mut editor: Editor<'_>,
    library: &Library,
    addressing: Addressing,
    reason: impl FnOnce() -> String,
    write: impl FnOnce(&mut Builder<'_>, &FunctionType, Vec<Value>) -> Result<()>,
) {
    let cx = editor.context();
    let Some(signature) = editor.signature(&cx) else { return };
    let (id, (module, log)) = (editor.id(), editor.module_and_log());
    log.offer_snapshot(|| Rc::new(module.clone()));
    log.begin(id, reason);
    let mut function = Function::new(module[id].name, module[id].ty);
    function.attributes = [cx.symbol("transparent")].into();
    (function.linkage, function.is_ossa, function.addressing) =
        (Some(Linkage::Shared), true, addressing);
    (function.comment, function.span) = (module[id].comment, module[id].span);
    module.add_function(function);

    let mut editor = Editor::new(module, id, log);
    let block = editor.add_block(None);
    let receive = |param: &Parameter| {
        let ty = param.sil_type(addressing);
        editor.add_param(block, ty, Ownership::of_convention(param.convention).for_type(&cx, ty))
    };
    let arguments = signature.arguments(addressing).map(receive).collect();
    let mut builder = Builder {
        editor,
        cx: &cx,
        library,
        block,
        depth: 0,
        throws: Vec::new(),
        final_addressing: addressing,
    };
    builder.path(block, |builder| write(builder, signature, arguments));
    tidy(&mut builder.editor);
}

impl Builder<'_> {
    fn body(
        &mut self,
        instance: &Instance,
        signature: &FunctionType,
        arguments: &[Value],
    ) -> Result<()> {
        let (outputs, inputs) = arguments.split_at(arguments.len() - signature.params.len());
        self.check_copyable(signature)?;
        let (mut operands, mut inouts) = (Vec::new(), Vec::new());
        for ((param, passed), &input) in instance.params.iter().zip(&signature.params).zip(inputs) {
            let how = if passed.convention.transfers_ownership() { Flag::Take } else { Flag::Copy };
            let is_loaded = self.editor.ty(input).is_address() && !param.ty.is_address();
            operands.push(Operand::Value(if is_loaded {
                self.emit_value(Draft::load(input, how))
            } else {
                input
            }));
            inouts.extend(param.is_inout.then_some(input));
        }
        let returned = self.expand(instance, operands);
        self.path(self.block, |this| {
            let mut changed = returned?;
            let results = changed.split_off(inouts.len());
            for (operand, address) in changed.into_iter().zip(inouts) {
                this.store(operand, address, Flag::Assign)?;
            }
            this.give_results(results, signature, outputs)
        });
        self.rethrow(signature, outputs.last().copied())
    }

    /// Templates copy what they are given.
    fn check_copyable(&self, signature: &FunctionType) -> Result<()> {
        let Some(unfit) = signature
            .params
            .iter()
            .chain(&signature.results)
            .find(|it| self.cx.is_move_only(it.ty))
        else {
            return Ok(());
        };
        let name = display_name(self.cx, &self.editor);
        missing(format!("{name} for {}", self.cx.type_text(unfit.ty)))
    }

    pub(super) fn store(&mut self, operand: Operand, address: Value, how: Flag) -> Result<()> {
        let value = self.owned(operand, self.editor.ty(address).object())?;
        self.emit(Draft::store(value, address, how));
        Ok(())
    }

    fn give_results(
        &mut self,
        results: Vec<Operand>,
        signature: &FunctionType,
        outputs: &[Value],
    ) -> Result<()> {
        let (mut direct, mut outputs) = (Vec::new(), outputs.iter());
        for (operand, result) in results.into_iter().zip(&signature.results) {
            if result.role == Role::Yield {
                self.lend(operand, result)?;
            } else if let Some(&address) = result
                .convention
                .is_address(self.editor.addressing)
                .then(|| outputs.next())
                .flatten()
            {
                self.store(operand, address, Flag::Init)?;
            } else {
                direct.push(self.owned(operand, result.ty)?);
            }
        }
        let value = match direct[..] {
            [only] => only,
            _ => self.emit_value(Draft::new(Opcode::Tuple).operands(direct)),
        };
        self.emit(Draft::unary(Opcode::Return, value));
        Ok(())
    }

    /// Yields a value or an address, and goes on where the caller resumes.
    fn lend(&mut self, operand: Operand, yielded: &Parameter) -> Result<()> {
        let (ty, wanted) = (self.type_or_int(&operand), yielded.sil_type(self.editor.addressing));
        let slot = (ty != wanted).then(|| self.emit_value(Draft::alloc_stack(ty)));
        let value = match slot {
            Some(slot) => self.store(operand, slot, Flag::Init).map(|()| slot)?,
            None => self.value(operand, ty)?,
        };
        self.suspend(&[value], |this, _| {
            for opcode in [Opcode::DestroyAddr, Opcode::DeallocStack] {
                slot.map(|slot| this.emit(Draft::unary(opcode, slot)));
            }
        });
        Ok(())
    }

    /// `clean` is told whether the caller aborts.
    fn suspend(&mut self, values: &[Value], mut clean: impl FnMut(&mut Self, bool)) {
        let (unwind, resume) = (self.block_with([]), self.block_with([]));
        self.emit(
            Draft::new(Opcode::Yield)
                .operands(values.iter().copied())
                .jump(resume, [])
                .jump(unwind, []),
        );
        self.block = unwind;
        clean(self, true);
        self.emit(Draft::new(Opcode::Unwind));
        self.block = resume;
        clean(self, false);
    }

    fn rethrow(&mut self, signature: &FunctionType, last_output: Option<Value>) -> Result<()> {
        let throws = core::mem::take(&mut self.throws);
        let Some(error) = signature.error() else {
            for (block, _) in throws {
                self.path(block, |_| missing("an error from a closure that was not to throw"));
            }
            return Ok(());
        };
        let thrown = self.join(throws, &[error.ty])?;
        let value = self.owned_all(thrown, &[error.ty])?[0];
        match last_output.filter(|_| error.convention.is_address(self.editor.addressing)) {
            Some(address) => {
                self.emit(Draft::store(value, address, Flag::Init));
                self.emit(Draft::new(Opcode::ThrowAddr))
            }
            None => self.emit(Draft::unary(Opcode::Throw, value)),
        };
        Ok(())
    }

    /// Makes a call, and does whatever the callee does: returns, throws or yields.
    fn tail_call(&mut self, call: Draft, signature: &FunctionType) {
        let addressing = self.editor.addressing;
        let result = if signature.is_coroutine() {
            let mut yielded = self.emit(Draft { opcode: Opcode::BeginApply, ..call });
            let token = yielded.pop();
            self.suspend(&yielded, |this, aborts| {
                let end = if aborts {
                    Draft::new(Opcode::AbortApply)
                } else {
                    Draft::new(Opcode::EndApply).result(Type::UNIT)
                };
                this.emit(end.operands(token));
            });
            self.emit_value(Draft::new(Opcode::Tuple))
        } else if let Some(error) = signature.error() {
            let is_indirect =
                error.convention == Convention::Out && addressing == Addressing::Lowered;
            let thrown = self.block_with((!is_indirect).then_some(error.ty));
            let normal = self.block_with([self
                .cx
                .joined_type(signature.direct_results(addressing).map(|it| it.ty))]);
            self.emit(Draft { opcode: Opcode::TryApply, ..call }.jump(normal, []).jump(thrown, []));
            self.block = thrown;
            let throw = Draft::new(if is_indirect { Opcode::ThrowAddr } else { Opcode::Throw });
            self.emit(throw.operands(self.editor.params(thrown).to_vec()));
            self.block = normal;
            self.editor.params(normal)[0]
        } else {
            self.emit_value(call)
        };
        self.emit(Draft::unary(Opcode::Return, result));
    }
}

/// Joins straight runs of blocks, drops the wrapping that nothing used, and ends each lifetime.
fn tidy(editor: &mut Editor<'_>) {
    let blocks: Vec<Block> = editor.blocks().collect();
    for &block in &blocks {
        if let Some(jump) = cfg::sole_jump_to(editor, block) {
            cfg::merge_blocks(editor, jump);
        }
    }
    for id in Vec::from_iter(editor.all_insts().map(|inst| inst.id)).into_iter().rev() {
        let inst = editor.inst(id);
        if inst.effect() == Effect::Pure && !inst.results().any(|result| editor.is_used(result)) {
            editor.erase(id);
        }
    }
    let params = editor.blocks().flat_map(|block| editor.params(block).iter().copied());
    let values = Vec::from_iter(params.chain(editor.all_insts().flat_map(|inst| inst.results())));
    let (dead_ends, mut liveness) = (dead_end_blocks(editor), Liveness::default());
    for value in values {
        complete_lifetime(editor, value, &mut liveness, &dead_ends);
    }
}
