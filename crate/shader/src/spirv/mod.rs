//! Writes SPIR-V for Vulkan 1.1, in the shapes that naga translates faithfully.
//!
//! Integers are unsigned, and are cast for each operation whose meaning naga takes from their type.
//! Floats that WGSL cannot spell are loaded from variables as bits.

mod function;
mod limits;
mod listing;
mod operations;

use alloc::{borrow::Cow, boxed::Box, string::String, vec::Vec};

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use silscope_core::{
    diagnostic::Diagnostic,
    ids::{FuncId, Inst},
};
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use crate::{
    ir::{Kind, Module, Storage, Type, Var},
    layout::{Layout, WORKGROUP_SIZE},
    library,
};

/// SPIR-V 1.3, the first with storage buffers.
const VERSION: u32 = 0x0001_0300;
const HEADER_WORDS: usize = 5;

pub type Id = u32;
type Operands = SmallVec<[Operand; 2]>;

/// A kernel that is ready to run.
#[derive(Clone, Debug)]
pub struct Spirv {
    pub instructions: Vec<Instruction>,
    pub layout: Layout,
    /// About how many machine instructions it has once a driver has inlined its calls.
    pub inlined_size: u64,
    /// The names of results, which the binary has only for functions, parameters and variables.
    names: HashMap<Id, String>,
    bound: Id,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    result_type: Option<Id>,
    pub result: Option<Id>,
    operands: Operands,
    /// What it stands for in the shader module.
    pub function: Option<FuncId>,
    pub inst: Option<Inst>,
    /// Whether its result is a value of the shader module, and no step on the way to one.
    pub is_value: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Operand {
    Id(Id),
    Number(u32),
    Float(u32),
    /// An enumerant, with its name.
    Named(u32, &'static str),
    Text(Box<str>),
}

/// `named!(StorageClass::Input)` is that enumerant as an operand.
macro_rules! named {
    ($enumeration:ident :: $name:ident) => {
        Operand::Named($enumeration::$name as u32, stringify!($name))
    };
}
use named;

const NO_FLAGS: Operand = Operand::Named(0, "None");

fn text(text: &str) -> Operand {
    Operand::Text(text.into())
}

fn ids(ids: &[Id]) -> Operands {
    ids.iter().map(|&id| Operand::Id(id)).collect()
}

impl Instruction {
    fn new(op: Op, result_type: Option<Id>, result: Option<Id>, operands: &[Operand]) -> Self {
        let operands = operands.into();
        Self { op, result_type, result, operands, function: None, inst: None, is_value: false }
    }

    pub fn word_count(&self) -> usize {
        let words = |operand: &Operand| {
            if let Operand::Text(text) = operand { text.len() / 4 + 1 } else { 1 }
        };
        let fixed =
            1 + usize::from(self.result_type.is_some()) + usize::from(self.result.is_some());
        fixed + self.operands.iter().map(words).sum::<usize>()
    }
}

impl Spirv {
    pub fn bytes(&self) -> Vec<u8> {
        let header: [u32; HEADER_WORDS] = [spirv::MAGIC_NUMBER, VERSION, 0, self.bound, 0];
        let mut bytes = Vec::from_iter(header.into_iter().flat_map(u32::to_le_bytes));
        for instruction in &self.instructions {
            let first = (instruction.word_count() as u32) << 16 | instruction.op as u32;
            for word in [first].into_iter().chain(instruction.result_type).chain(instruction.result)
            {
                bytes.extend(word.to_le_bytes());
            }
            for operand in &instruction.operands {
                match operand {
                    Operand::Id(word)
                    | Operand::Number(word)
                    | Operand::Float(word)
                    | Operand::Named(word, _) => {
                        bytes.extend(word.to_le_bytes());
                    }
                    Operand::Text(text) => {
                        bytes.extend(text.as_bytes());
                        bytes.resize(bytes.len() / 4 * 4 + 4, 0);
                    }
                }
            }
        }
        bytes
    }

    pub fn name(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }
}

/// Writes a module that all of [`crate::PASSES`] have run on.
pub fn write(module: &Module) -> Result<Spirv, Diagnostic> {
    let entry = limits::check(module)?;
    let layout = Layout::of(module);
    let (inlined_size, known_functions) =
        (crate::passes::costs(module)[entry], module.functions.len());
    let mut module = Cow::Borrowed(module);
    let mut kinds = module.functions.values().flat_map(|f| f.insts.values()).map(|data| data.kind);
    if kinds.any(|kind| matches!(kind, Kind::Pure(op) if library::has_operation(op))) {
        library::link_operations(module.to_mut());
    }
    let mut writer = Writer::new(&module);
    for id in module.callees_first([entry]) {
        function::write(&mut writer, id, (id.as_u32() as usize) < known_functions);
    }
    let mut instructions = writer.preamble(entry);
    for section in [writer.debug_names, writer.decorations, writer.globals, writer.code] {
        instructions.extend(section);
    }
    let spirv =
        Spirv { instructions, layout, inlined_size, names: writer.names, bound: writer.bound };
    limits::check_lengths(&spirv)?;
    Ok(spirv)
}

struct Writer<'a> {
    module: &'a Module,
    bound: Id,
    debug_names: Vec<Instruction>,
    decorations: Vec<Instruction>,
    globals: Vec<Instruction>,
    code: Vec<Instruction>,
    names: HashMap<Id, String>,
    /// Types, constants and the variables that hide constants.
    interned: HashMap<(Op, Option<Id>, Operands), Id>,
    functions: SecondaryMap<FuncId, Id>,
    vars: HashMap<Var, Id>,
    lane: Id,
}

/// The id of the GLSL.std.450 instructions.
const GLSL: Id = 1;

impl<'a> Writer<'a> {
    fn new(module: &'a Module) -> Self {
        let (debug_names, decorations, globals, code, names, interned, functions, vars) =
            Default::default();
        let mut writer = Self {
            module,
            bound: GLSL + 1,
            debug_names,
            decorations,
            globals,
            code,
            names,
            interned,
            functions,
            vars,
            lane: 0,
        };
        let word = writer.ty(Type::WORD);
        let vector = writer.intern(Op::TypeVector, None, &[Operand::Id(word), Operand::Number(3)]);
        writer.lane = writer.variable("invocation", named!(StorageClass::Input), vector, None);
        let builtin = [named!(Decoration::BuiltIn), named!(BuiltIn::GlobalInvocationId)];
        writer.decorate(Op::Decorate, writer.lane, &builtin);
        writer
    }

    fn preamble(&self, entry: FuncId) -> Vec<Instruction> {
        use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel};
        let (main, lane) = (Operand::Id(self.functions[entry]), Operand::Id(self.lane));
        let [x, y, z] = [WORKGROUP_SIZE, 1, 1].map(Operand::Number);
        let plain = |op, operands: &[Operand]| Instruction::new(op, None, None, operands);
        alloc::vec![
            plain(Op::Capability, &[named!(Capability::Shader)]),
            Instruction::new(Op::ExtInstImport, None, Some(GLSL), &[text("GLSL.std.450")]),
            plain(
                Op::MemoryModel,
                &[named!(AddressingModel::Logical), named!(MemoryModel::GLSL450)]
            ),
            plain(
                Op::EntryPoint,
                &[named!(ExecutionModel::GLCompute), main.clone(), text("main"), lane]
            ),
            plain(Op::ExecutionMode, &[main, named!(ExecutionMode::LocalSize), x, y, z]),
        ]
    }

    fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    fn name(&mut self, id: Id, name: &str) {
        self.debug_names.push(Instruction::new(
            Op::Name,
            None,
            None,
            &[Operand::Id(id), text(name)],
        ));
        self.names.insert(id, name.into());
    }

    fn decorate(&mut self, op: Op, id: Id, with: &[Operand]) {
        self.decorations.push(Instruction::new(
            op,
            None,
            None,
            &[&[Operand::Id(id)], with].concat(),
        ));
    }

    fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Id {
        let id = self.fresh();
        self.globals.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[Operand]) -> Id {
        let key = (op, ty, operands.into());
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.declare(op, ty, operands);
        self.interned.insert(key, id);
        id
    }

    fn ty(&mut self, ty: Type) -> Id {
        match ty {
            Type::BOOL => self.intern(Op::TypeBool, None, &[]),
            Type::Float => self.intern(Op::TypeFloat, None, &[Operand::Number(32)]),
            Type::Int(_) => self.intern(Op::TypeInt, None, &[32, 0].map(Operand::Number)),
        }
    }

    fn signed_type(&mut self) -> Id {
        self.intern(Op::TypeInt, None, &[32, 1].map(Operand::Number))
    }

    /// Nothing, one scalar, or a struct of several.
    fn result_type(&mut self, types: &[Type]) -> Id {
        match Vec::from_iter(types.iter().map(|&ty| self.ty(ty)))[..] {
            [] => self.intern(Op::TypeVoid, None, &[]),
            [only] => only,
            ref members => self.intern(Op::TypeStruct, None, &ids(members)),
        }
    }

    fn pointer(&mut self, class: Operand, to: Id) -> Id {
        self.intern(Op::TypePointer, None, &[class, Operand::Id(to)])
    }

    fn constant(&mut self, ty: Type, bits: u32) -> Id {
        let id = Some(self.ty(ty));
        match (ty, bits) {
            (Type::BOOL, 0) => self.intern(Op::ConstantFalse, id, &[]),
            (Type::BOOL, _) => self.intern(Op::ConstantTrue, id, &[]),
            (Type::Float, _) => self.intern(Op::Constant, id, &[Operand::Float(bits)]),
            _ => self.intern(Op::Constant, id, &[Operand::Number(bits)]),
        }
    }

    fn variable(&mut self, name: &str, class: Operand, ty: Id, initial: Option<Id>) -> Id {
        let pointer = self.pointer(class.clone(), ty);
        let operands = Vec::from_iter([class].into_iter().chain(initial.map(Operand::Id)));
        let id = self.declare(Op::Variable, Some(pointer), &operands);
        self.name(id, name);
        id
    }

    /// A variable that holds these bits.
    fn hidden_word(&mut self, bits: u32) -> Id {
        let (ty, initial) = (self.ty(Type::WORD), self.constant(Type::WORD, bits));
        let key = (Op::Variable, None, ids(&[initial]));
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let name = alloc::format!("float_{bits:08x}_bits");
        let id = self.variable(&name, named!(StorageClass::Private), ty, Some(initial));
        self.interned.insert(key, id);
        id
    }

    /// Declares a global variable when it is first used. Locals are declared by their function.
    fn var(&mut self, var: Var) -> Id {
        if let Some(&id) = self.vars.get(&var) {
            return id;
        }
        let variable = &self.module.vars[var];
        let (mut ty, private) = (self.ty(variable.ty), named!(StorageClass::Private));
        let id = match variable.storage {
            Storage::Input => self.buffer(&variable.name, 0),
            Storage::Output => self.buffer(&variable.name, 1),
            storage => {
                if let Storage::Array(words) = storage {
                    let length = self.constant(Type::WORD, words);
                    ty = self.intern(Op::TypeArray, None, &ids(&[ty, length]));
                }
                self.variable(&variable.name, private, ty, None)
            }
        };
        self.vars.insert(var, id);
        id
    }

    fn buffer(&mut self, name: &str, binding: u32) -> Id {
        let (word, zero) = (self.ty(Type::WORD), Operand::Number(0));
        let array = self.declare(Op::TypeRuntimeArray, None, &ids(&[word]));
        let block = self.declare(Op::TypeStruct, None, &ids(&[array]));
        self.name(block, ["Input", "Output"][binding as usize]);
        let member = [Operand::Id(block), zero.clone(), text("words")];
        self.debug_names.push(Instruction::new(Op::MemberName, None, None, &member));
        let id = self.variable(name, named!(StorageClass::StorageBuffer), block, None);
        self.decorate(Op::Decorate, array, &[named!(Decoration::ArrayStride), Operand::Number(4)]);
        self.decorate(Op::Decorate, block, &[named!(Decoration::Block)]);
        self.decorate(
            Op::MemberDecorate,
            block,
            &[zero.clone(), named!(Decoration::Offset), zero.clone()],
        );
        self.decorate(Op::Decorate, id, &[named!(Decoration::DescriptorSet), zero]);
        self.decorate(Op::Decorate, id, &[named!(Decoration::Binding), Operand::Number(binding)]);
        if binding == 0 {
            self.decorate(Op::Decorate, id, &[named!(Decoration::NonWritable)]);
        }
        id
    }
}
