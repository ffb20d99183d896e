//! Shader functions: their interface, and their making from one instance of a SIL function.
//!
//! What SIL passes by address is copied in and out, which exclusive access makes safe. The results
//! are the returned value; for a function that throws, whether it did and the error; and then what
//! each `inout` or `@out` argument holds.

use alloc::{rc::Rc, vec::Vec};

use silscope_core::{
    history::Log,
    ids::{FuncId, Value},
    interpret::Trap,
    types::{Convention, Substitution, Type as SilType},
};

use super::{
    Leaf, Leaves, Lowered, Lowerer, Program, Stop,
    body::Exits,
    shapes::{Cell, Shape},
    storage::SlotKey,
    unsupported,
};
use crate::{
    flow::{End, Graph},
    ir::{Editor, Kind, Module, Type, Values},
};

/// Keeps below WGSL's limit on parameters, and keeps large values from being copied around.
const MAX_INTERFACE_WORDS: usize = 200;

pub fn uncaught_error() -> Trap {
    Trap::fatal("", "an error was thrown and not caught")
}

pub struct Argument {
    /// For an address, of what it points to.
    pub shape: Rc<Shape>,
    pub is_address: bool,
    convention: Convention,
}

impl Argument {
    fn goes_in(&self) -> bool {
        self.convention != Convention::Out
    }

    fn comes_out(&self) -> bool {
        self.convention == Convention::Out || self.convention.is_inout()
    }
}

pub struct Interface {
    pub arguments: Vec<Argument>,
    pub result: Rc<Shape>,
    /// Empty for an error that is passed by address.
    error: Option<Rc<Shape>>,
}

impl Interface {
    pub fn of(program: &mut Program, id: FuncId, substitution: &Substitution) -> Lowered<Self> {
        let (cx, function) = (program.cx, &program.sil[id]);
        let Some(signature) = cx.instantiate(function.ty, &[]) else {
            return unsupported("the callee's type is not known");
        };
        let mut shape = |ty| program.shapes.of(cx.substitute_sil(ty, substitution));
        let mut arguments = Vec::new();
        for parameter in signature.arguments(function.addressing) {
            let (convention, shape) = (parameter.convention, shape(parameter.ty)?);
            arguments.push(Argument {
                shape,
                is_address: convention.is_address(function.addressing),
                convention,
            });
        }
        let result = shape(
            cx.joined_type(signature.direct_results(function.addressing).map(|result| result.ty)),
        )?;
        let direct = |ty, convention: Convention| {
            if convention.is_address(function.addressing) { SilType::UNIT } else { ty }
        };
        let error =
            signature.error().map(|error| shape(direct(error.ty, error.convention))).transpose()?;
        Ok(Self { arguments, result, error })
    }

    fn results(&self) -> Vec<Type> {
        let error =
            self.error.iter().flat_map(|error| [Type::BOOL].into_iter().chain(error.scalars()));
        let copied_out = self.arguments.iter().filter(|argument| argument.comes_out());
        self.result
            .scalars()
            .chain(error)
            .chain(copied_out.flat_map(|argument| argument.shape.scalars()))
            .collect()
    }

    /// Whether a call loses nothing by going through scalars.
    pub fn suits(&self, args: &[Leaves]) -> bool {
        let scalars = self
            .arguments
            .iter()
            .flat_map(|argument| argument.shape.scalars())
            .chain(self.results());
        let suits = |(argument, leaves): (&Argument, &Leaves)| match argument.convention {
            Convention::InoutAliasable => false,
            _ if argument.is_address => !argument.shape.has_reference,
            _ => leaves.iter().all(|leaf| matches!(leaf, Leaf::Scalar(_) | Leaf::Foreign)),
        };
        scalars.map(Type::words).sum::<usize>() <= MAX_INTERFACE_WORDS
            && !self.result.has_reference
            && self.arguments.iter().zip(args).all(suits)
    }
}

/// Takes a scalar for each cell that the GPU holds.
fn spread(cells: &[Cell], mut scalar: impl FnMut(Type) -> Option<Value>) -> Leaves {
    cells
        .iter()
        .map(|cell| cell.ty.and_then(&mut scalar).map_or(Leaf::Foreign, Leaf::Scalar))
        .collect()
}

pub fn kernel(program: &mut Program, module: &mut Module, id: FuncId) -> Lowered<FuncId> {
    let interface =
        Interface { error: None, ..Interface::of(program, id, &Substitution::default())? };
    let shapes =
        interface.arguments.iter().map(|argument| &argument.shape).chain([&interface.result]);
    if shapes.flat_map(|shape| &shape.cells).any(|cell| cell.ty.is_none()) {
        return unsupported("it takes or returns a `Double`, which WebGPU lacks; use `Float`");
    }
    build(program, module, id, Substitution::default(), &interface)
}

fn build(
    program: &mut Program,
    module: &mut Module,
    source: FuncId,
    substitution: Substitution,
    interface: &Interface,
) -> Lowered<FuncId> {
    let (is_kernel, name) = (program.chain.is_empty(), program.name(source));
    let name = name.trim_start_matches("specialized ").trim_start_matches("static ");
    let id =
        module.add_function(name.split(['(', '<']).next().unwrap_or(name), interface.results());
    module.functions[id].source = Some(source);
    let log = &mut Log::default();
    let (mut editor, mut graph) = (Editor::new(module, id, log), Graph::default());
    let [start, first] = [(); 2].map(|()| graph.add_node(&mut editor));
    let mut lowerer = Lowerer { program, editor, graph, node: first };
    lowerer.enter(first);
    let args = interface.arguments.iter().map(|argument| lowerer.receive(source, argument));
    let args = args.collect::<Lowered<Vec<_>>>()?;
    let exits = lowerer.body(source, substitution, args.clone())?;
    lowerer.leave(exits, interface, &args)?;
    lowerer.enter(start);
    if is_kernel {
        lowerer.initialize_memory();
    }
    lowerer.finish(End::Jump, &[first]);
    lowerer.graph.structurize(&mut lowerer.editor);
    Ok(id)
}

impl Lowerer<'_, '_> {
    fn receive(&mut self, function: FuncId, argument: &Argument) -> Lowered<Leaves> {
        let cells = if argument.goes_in() { &argument.shape.cells[..] } else { &[] };
        let leaves = spread(cells, |ty| Some(self.editor.add_param(self.editor.body, ty)));
        if !argument.is_address {
            return Ok(leaves);
        }
        let copy = self.new_slot(SlotKey::Argument(function), argument.shape.clone(), None)?;
        self.store(&copy, cells, &leaves)?;
        Ok([copy].into_iter().collect())
    }

    fn push_scalars(&mut self, cells: &[Cell], leaves: &[Leaf], scalars: &mut Values) -> Lowered {
        if !self.fits(leaves, cells) {
            return unsupported(
                "a value does not have the type that the function's signature gives it",
            );
        }
        for (leaf, _) in leaves.iter().zip(cells).filter(|(_, cell)| cell.ty.is_some()) {
            scalars.push(self.materialize(leaf)?);
        }
        Ok(())
    }

    fn leave(&mut self, exits: Exits, interface: &Interface, args: &[Leaves]) -> Lowered {
        let returns = exits.returns.into_iter().map(|edge| (edge, false));
        for ((node, leaves), threw) in
            returns.chain(exits.throws.into_iter().map(|edge| (edge, true)))
        {
            self.enter(node);
            (self.editor.origin, self.editor.span) =
                (self.graph.nodes[node].origin, self.graph.nodes[node].span);
            if threw && interface.error.is_none() {
                let _: Lowered = self.trap(uncaught_error());
                continue;
            }
            let mut scalars = Values::new();
            let result =
                if threw { self.filled(&interface.result.cells, None) } else { leaves.clone() };
            self.push_scalars(&interface.result.cells, &result, &mut scalars)?;
            if let Some(shape) = &interface.error {
                scalars.push(self.editor.boolean(threw));
                let error = if threw { leaves } else { self.filled(&shape.cells, None) };
                self.push_scalars(&shape.cells, &error, &mut scalars)?;
            }
            for (argument, address) in
                interface.arguments.iter().zip(args).filter(|(it, _)| it.comes_out())
            {
                let leaves = self.load(&address[0], &argument.shape.cells)?;
                self.push_scalars(&argument.shape.cells, &leaves, &mut scalars)?;
            }
            self.finish(End::Return(scalars), &[]);
        }
        Ok(())
    }

    /// Calls the shader function for this instance, which is made on the first call.
    pub(super) fn call_instance(
        &mut self,
        key: (FuncId, Substitution),
        interface: &Interface,
        args: &[Leaves],
    ) -> Lowered<Exits> {
        let callee = match self.program.instances.get(&key) {
            Some(&known) => known,
            None => build(self.program, self.editor.module, key.0, key.1.clone(), interface)?,
        };
        self.program.instances.insert(key, callee);
        let mut scalars = Values::new();
        for (argument, leaves) in
            interface.arguments.iter().zip(args).filter(|(it, _)| it.goes_in())
        {
            let cells = &argument.shape.cells;
            let leaves =
                if argument.is_address { self.load(&leaves[0], cells)? } else { leaves.clone() };
            self.push_scalars(cells, &leaves, &mut scalars)?;
        }
        let mut results =
            self.editor.emit(Kind::Call(callee), &scalars, &interface.results()).into_iter();
        let result = spread(&interface.result.cells, |_| results.next());
        let error = interface
            .error
            .as_ref()
            .and_then(|shape| Some((results.next()?, spread(&shape.cells, |_| results.next()))));
        for (argument, address) in
            interface.arguments.iter().zip(args).filter(|(it, _)| it.comes_out())
        {
            self.store(
                &address[0],
                &argument.shape.cells,
                &spread(&argument.shape.cells, |_| results.next()),
            )?;
        }
        let Some((threw, error)) = error else {
            return Ok(Exits { returns: [(self.node, result)].into(), throws: Vec::new() });
        };
        self.editor.name(threw, "threw");
        let [Some(thrown), Some(normal)] = self.fork(threw) else { return Err(Stop::Ended) };
        Ok(Exits { returns: [(normal, result)].into(), throws: [(thrown, error)].into() })
    }
}
