//! One list of the functions of a timeline, although SIL and shader IR number theirs apart.

use hashbrown::HashMap;
use silscope_core::ids::FuncId;

use crate::{history::Function, ir::Ir, listing::Language};

#[derive(Default)]
pub(super) struct Catalogue {
    functions: Vec<Function>,
    /// For each function, its ids in SIL and in shader IR.
    ids: Vec<[Option<FuncId>; 2]>,
    positions: [HashMap<FuncId, usize>; 2],
}

/// SPIR-V and WGSL tag their lines with the ids of the shader IR.
fn column(language: Language) -> usize {
    usize::from(language != Language::Sil)
}

impl Catalogue {
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub fn id(&self, function: usize, language: Language) -> Option<FuncId> {
        self.ids[function][column(language)]
    }

    pub fn position(&self, id: FuncId, language: Language) -> Option<usize> {
        self.positions[column(language)].get(&id).copied()
    }

    /// A shader function continues its SIL function, unless another specialization already does.
    pub fn add(&mut self, ir: &Ir, id: FuncId) -> usize {
        let (language, source) = match ir {
            Ir::Sil(_) => (Language::Sil, None),
            Ir::Shader(module) => (Language::Shader, module.functions[id].source),
        };
        if let Some(known) = self.position(id, language) {
            return known;
        }
        let source = source.and_then(|source| self.position(source, Language::Sil));
        let position =
            source.filter(|&source| self.id(source, language).is_none()).unwrap_or_else(|| {
                self.functions.push(ir.name_of(id));
                self.ids.push([None; 2]);
                self.functions.len() - 1
            });
        self.ids[position][column(language)] = Some(id);
        self.positions[column(language)].insert(id, position);
        position
    }
}
