//! Runs a pipeline, and takes a snapshot after each pass.

use std::{cell::OnceCell, rc::Rc};

use hashbrown::HashMap;
use silscope_core::{diagnostic::Diagnostic, history::Log, ids::FuncId, ir::Module, types::Type};
use web_time::Instant;

use super::{Snapshot, Stage, Timeline, catalogue::Catalogue};
use crate::{
    ir::{Ir, error},
    listing::Language,
    pipeline::{Compilation, Observer, Pass},
};

struct Recorder {
    snapshots: Vec<Snapshot>,
    catalogue: Catalogue,
    implied: bool,
}

impl Timeline {
    /// The steps of the passes.
    pub fn record(mut compilation: Compilation, passes: &[Pass]) -> Result<Self, Diagnostic> {
        let mut recorder = Recorder::new(&compilation)?;
        let refusal = compilation.apply(passes, &mut recorder).err();
        Ok(recorder.finish(refusal))
    }

    /// The steps of the passes, and after them those that the GPU needs, down to WGSL.
    pub fn record_to_gpu(
        mut compilation: Compilation,
        passes: &[Pass],
    ) -> Result<Self, Diagnostic> {
        let mut recorder = Recorder::new(&compilation)?;
        let outcome =
            compilation.apply(passes, &mut recorder).and_then(|()| recorder.lower(compilation));
        Ok(recorder.finish(outcome.err()))
    }
}

impl Observer for Recorder {
    fn step(&mut self, compilation: &mut Compilation, pass: Pass) -> Result<(), Diagnostic> {
        let (mut log, start) = (Log::recording(), Instant::now());
        compilation.run(pass, &mut log)?;
        self.push(Stage::Module(Some(pass), compilation.clone()), log, Some(start));
        Ok(())
    }
}

impl Recorder {
    fn new(input: &Compilation) -> Result<Self, Diagnostic> {
        let mut recorder =
            Self { snapshots: Vec::new(), catalogue: Catalogue::default(), implied: false };
        recorder.push(Stage::Module(None, input.clone()), Log::default(), None);
        recorder.snapshots[0].changes.clear();
        if recorder.catalogue.functions().is_empty() {
            return Err(error("there is no function with a body here"));
        }
        Ok(recorder)
    }

    fn lower(&mut self, mut compilation: Compilation) -> Result<(), Diagnostic> {
        self.implied = true;
        compilation.lower(self)?;
        let start = Instant::now();
        let spirv = Rc::new(compilation.spirv(self)?);
        self.push(Stage::Spirv(Rc::clone(&spirv)), Log::default(), Some(start));
        self.push(Stage::Wgsl(spirv), Log::default(), None);
        Ok(())
    }

    fn push(&mut self, stage: Stage, log: Log, start: Option<Instant>) {
        let mut snapshot = Snapshot {
            milliseconds: start.map(|start| start.elapsed().as_secs_f64() * 1000.0),
            stage,
            log,
            changes: HashMap::new(),
            implied: self.implied,
            printed: OnceCell::new(),
        };
        let arrivals = self.arrivals_and_departures(snapshot.ir());
        snapshot.changes = arrivals.into_iter().map(|function| (function, Vec::new())).collect();
        for (position, rewrite) in snapshot.log.rewrites.iter().enumerate() {
            let function = self.catalogue.position(rewrite.function, snapshot.language());
            if let Some(function) = function.filter(|_| !rewrite.changes.is_empty()) {
                snapshot.changes.entry(function).or_default().push(position);
            }
        }
        self.snapshots.push(snapshot);
    }

    /// The functions that change without a rewrite: those that get or lose a body or a signature,
    /// and all that reach a new language.
    fn arrivals_and_departures(&mut self, now: Option<&Ir>) -> Vec<usize> {
        let catalogue = &mut self.catalogue;
        let Some(now) = now else {
            let is_in_kernel =
                |&function: &usize| catalogue.id(function, Language::Shader).is_some();
            return (0..catalogue.functions().len()).filter(is_in_kernel).collect();
        };
        let ids: Vec<FuncId> = match (self.snapshots.last().and_then(Snapshot::ir), now) {
            (Some(Ir::Sil(old)), Ir::Sil(new)) => {
                new.function_ids().filter(|&id| outline(old, id) != outline(new, id)).collect()
            }
            (_, Ir::Sil(new)) => new.definitions().map(|(id, _)| id).collect(),
            (Some(Ir::Shader(old)), Ir::Shader(new)) => {
                new.functions.keys().skip(old.functions.len()).collect()
            }
            (_, Ir::Shader(new)) => new.functions.keys().collect(),
        };
        ids.into_iter().map(|id| catalogue.add(now, id)).collect()
    }

    fn finish(self, refusal: Option<Diagnostic>) -> Timeline {
        let Self { snapshots, catalogue, .. } = self;
        let entry = match &snapshots[0].stage {
            Stage::Module(_, input) => {
                let id = input.entry().ok();
                id.and_then(|id| catalogue.position(id, snapshots[0].language()))
            }
            Stage::Spirv(_) | Stage::Wgsl(_) => None,
        };
        let (listings, stories) = Default::default();
        Timeline { snapshots, catalogue, entry, refusal, listings, stories }
    }
}

/// What a function's first line says, if it has a body.
fn outline(module: &Module, id: FuncId) -> Option<(Type, bool)> {
    let is_defined = module.has_function(id) && module[id].has_body();
    is_defined.then(|| (module[id].ty, module[id].is_ossa))
}
