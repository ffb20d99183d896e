//! The history of one of our own pipelines: a snapshot after each pass, printed only on demand.

mod catalogue;
mod facts;
mod lines;
mod record;
mod story;

use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use hashbrown::HashMap;
use silscope_core::{diagnostic::Diagnostic, history::Log, ir::Module, mangling};
use silscope_shader::{self as shader, spirv::Spirv};

use self::catalogue::Catalogue;
use crate::{
    device,
    history::{Fact, Function, History, Place, Step, Story},
    ir::Ir,
    listing::{Language, Listing},
    pipeline::{Compilation, Pass},
};

pub struct Timeline {
    snapshots: Vec<Snapshot>,
    catalogue: Catalogue,
    entry: Option<usize>,
    /// Why the steps end early.
    pub refusal: Option<Diagnostic>,
    listings: Cache<Listing>,
    stories: Cache<Story>,
}

/// By function and step.
type Cache<T> = RefCell<HashMap<(usize, usize), Rc<T>>>;

struct Snapshot {
    stage: Stage,
    log: Log,
    /// The functions that the step changes, each with its rewrites as positions in the log.
    changes: HashMap<usize, Vec<usize>>,
    milliseconds: Option<f64>,
    implied: bool,
    /// Shader IR, SPIR-V and WGSL are printed whole.
    printed: OnceCell<shader::Listing>,
}

#[allow(clippy::large_enum_variant, reason = "nearly every step is a module")]
enum Stage {
    /// The input has no pass.
    Module(Option<Pass>, Compilation),
    Spirv(Rc<Spirv>),
    Wgsl(Rc<Spirv>),
}

impl Snapshot {
    fn language(&self) -> Language {
        match &self.stage {
            Stage::Module(_, Compilation { ir: Ir::Sil(_), .. }) => Language::Sil,
            Stage::Module(..) => Language::Shader,
            Stage::Spirv(_) => Language::Spirv,
            Stage::Wgsl(_) => Language::Wgsl,
        }
    }

    fn ir(&self) -> Option<&Ir> {
        match &self.stage {
            Stage::Module(_, compilation) => Some(&compilation.ir),
            Stage::Spirv(_) | Stage::Wgsl(_) => None,
        }
    }

    fn name_and_description(&self) -> (&'static str, &'static str) {
        match self.stage {
            Stage::Module(None, _) => ("input", "The function as it was given."),
            Stage::Module(Some(pass), _) => (pass.name(), pass.summary()),
            Stage::Spirv(_) => ("spirv", "Writes the kernel and its callees as one SPIR-V module."),
            Stage::Wgsl(_) => {
                ("wgsl", "naga translates the SPIR-V into the WGSL that WebGPU runs.")
            }
        }
    }

    /// Of a step that does not leave SIL.
    fn printed(&self) -> &shader::Listing {
        self.printed.get_or_init(|| match &self.stage {
            Stage::Module(_, Compilation { ir: Ir::Shader(module), .. }) => shader::print(module),
            Stage::Module(..) => shader::Listing::default(),
            Stage::Spirv(spirv) => spirv.listing(),
            Stage::Wgsl(spirv) => device::wgsl(spirv).unwrap_or_else(|why| {
                let line = shader::Line { text: format!("// {why}"), function: None, inst: None };
                shader::Listing { lines: vec![line] }
            }),
        })
    }
}

impl Timeline {
    /// The first of the steps up to `step` that leave the function as `step` does.
    fn last_change(&self, function: usize, step: usize) -> usize {
        let differs = |&at: &usize| {
            let (snapshot, earlier) = (&self.snapshots[at], &self.snapshots[at - 1]);
            snapshot.changes.contains_key(&function) || snapshot.language() != earlier.language()
        };
        (1..=step).rev().find(differs).unwrap_or(0)
    }

    fn print(&self, function: usize, snapshot: &Snapshot) -> Listing {
        let language = snapshot.language();
        let lines = match (snapshot.ir(), self.catalogue.id(function, language)) {
            (Some(Ir::Sil(module)), Some(id)) => lines::of_sil(module, id),
            (Some(Ir::Shader(_)), Some(id)) => lines::of_shader(snapshot.printed(), id),
            (None, _) if snapshot.changes.contains_key(&function) => {
                lines::numbered(snapshot.printed())
            }
            _ => Vec::new(),
        };
        Listing::new(language, lines)
    }

    /// The SIL as it is part of the way through a pass, found by running the pass again. A shader
    /// function is not whole between two rewrites.
    fn replay(&self, step: usize, rewrites: usize) -> Option<Module> {
        let snapshot = &self.snapshots[step];
        let (Stage::Module(_, earlier), Stage::Module(Some(pass), _), Some(Ir::Sil(result))) =
            (&self.snapshots[step - 1].stage, &snapshot.stage, snapshot.ir())
        else {
            return None;
        };
        if rewrites == snapshot.log.rewrites.len() {
            return Some(result.clone());
        }
        let mut log = Log::with_snapshot_after(rewrites);
        earlier.clone().run(*pass, &mut log).ok()?;
        log.snapshot().cloned()
    }
}

impl History for Timeline {
    fn functions(&self) -> &[Function] {
        self.catalogue.functions()
    }

    /// A function that only comes or goes has no before and after to show.
    fn opening(&self) -> usize {
        let first_changed = |step| {
            let stays = |&function: &usize| {
                [0, step].iter().all(|&at| !self.listing(function, at).is_empty())
            };
            self.changed_by(step).into_iter().find(stays)
        };
        (1..self.snapshots.len()).find_map(first_changed).or(self.entry).unwrap_or(0)
    }

    fn steps(&self, function: usize) -> Vec<Step> {
        let step = |(index, snapshot): (usize, &Snapshot)| {
            let (pass, description) = snapshot.name_and_description();
            let language = snapshot.language();
            let is_lowering = index > 0 && self.snapshots[index - 1].language() != language;
            let (added, removed) = self.size_change(function, index);
            Step {
                description: description.into(),
                changed: is_lowering || snapshot.changes.contains_key(&function),
                added,
                removed,
                milliseconds: snapshot.milliseconds,
                implied: snapshot.implied,
                ..Step::idle(pass, language)
            }
        };
        self.snapshots.iter().enumerate().map(step).collect()
    }

    fn listing(&self, function: usize, step: usize) -> Rc<Listing> {
        let step = self.last_change(function, step);
        cached(&self.listings, (function, step), || self.print(function, &self.snapshots[step]))
    }

    fn story(&self, function: usize, step: usize) -> Rc<Story> {
        cached(&self.stories, (function, step), || self.tell(function, step))
    }

    fn around_rewrite(&self, function: usize, step: usize, rewrite: usize) -> Option<[Listing; 2]> {
        let snapshot = &self.snapshots[step];
        let position = *snapshot.changes.get(&function)?.get(rewrite)?;
        let id = self.catalogue.id(function, snapshot.language())?;
        let listing = |rewrites| {
            Some(Listing::new(Language::Sil, lines::of_sil(&self.replay(step, rewrites)?, id)))
        };
        Some([listing(position)?, listing(position + 1)?])
    }

    /// The entry comes first.
    fn changed_by(&self, step: usize) -> Vec<usize> {
        let mut functions: Vec<usize> = self.snapshots[step].changes.keys().copied().collect();
        functions.sort_by_key(|&function| (Some(function) != self.entry, function));
        functions
    }

    fn facts(&self, place: Place) -> Vec<Fact> {
        match (self.snapshots[place.step].ir(), self.catalogue.id(place.function, Language::Sil)) {
            (Some(Ir::Sil(module)), Some(id)) => facts::of_line(module, id, place.line),
            _ => Vec::new(),
        }
    }

    fn swift_name(&self, symbol: &str) -> Option<String> {
        mangling::swift_name(symbol)
    }

    /// The whole module, so that the file can be read back.
    fn download(&self, _: usize, step: usize) -> Vec<u8> {
        let snapshot = &self.snapshots[step];
        match &snapshot.stage {
            Stage::Module(_, compilation) => compilation.ir.print().into_bytes(),
            Stage::Spirv(spirv) => spirv.bytes(),
            Stage::Wgsl(_) => snapshot.printed().to_string().into_bytes(),
        }
    }
}

fn cached<T>(cache: &Cache<T>, key: (usize, usize), make: impl FnOnce() -> T) -> Rc<T> {
    if let Some(known) = cache.borrow().get(&key) {
        return Rc::clone(known);
    }
    let made = Rc::new(make());
    cache.borrow_mut().insert(key, Rc::clone(&made));
    made
}
