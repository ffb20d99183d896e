//! Modules, functions and instructions, and the editor that changes them.

mod apply;
mod draft;
mod editor;
mod flag;
mod function;
mod immediate;
mod inst;
mod module;
mod mutate;
mod opcode;
mod ownership;
mod table;

pub use apply::ApplySite;
pub use draft::Draft;
pub use editor::{Editor, Position};
pub use flag::{Flag, Flags};
pub use function::{Def, Function, Linkage, Location, Name, Presence, SourceLoc, Use};
pub use immediate::{Imm, Member};
pub use inst::{InstRef, Successor};
pub use module::{
    Dialect, Global, Item, MethodEntry, Module, Scope, ScopeParent, Stage, VTable, WitnessTable,
};
pub use opcode::{Effect, Gives, Results, Row, Takes};
pub use ownership::{OperandOwnership, Ownership};
pub use table::Opcode;

pub use crate::ids::{Block, FuncId, Inst, Site, Value};
