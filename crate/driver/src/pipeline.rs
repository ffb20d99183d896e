//! Runs passes, SIL and shader passes alike, and whatever further ones the GPU needs.

use std::fmt;

use silscope_core::{
    diagnostic::Diagnostic,
    history::Log,
    ids::FuncId,
    interpret::{Signature, find_entry},
    ir::{Editor, Linkage, Module},
    passes::{self, OPTIMIZE},
};
use silscope_shader::{self as shader, spirv::Spirv};

use crate::ir::{Ir, error, is_public, likeliest_entry};

#[derive(Clone, Copy)]
pub enum Pass {
    Sil(&'static passes::Pass),
    /// Turns the entry and its callees from SIL into shader IR.
    Structurize,
    Shader(&'static shader::Pass),
}

impl Pass {
    pub fn all() -> impl Iterator<Item = Self> {
        let sil = passes::PASSES.iter().map(Self::Sil);
        sil.chain([Self::Structurize]).chain(shader::PASSES.iter().map(Self::Shader))
    }

    /// The passes of `-O`.
    pub fn optimize() -> Vec<Self> {
        OPTIMIZE.iter().filter_map(|name| passes::find(name)).map(Self::Sil).collect()
    }

    pub fn find(name: &str) -> Result<Self, Diagnostic> {
        Self::all().find(|pass| pass.name() == name).ok_or_else(|| {
            let names: Vec<&str> = Self::all().map(Self::name).collect();
            error(format!("there is no pass named `{name}`; the passes are {}", names.join(", ")))
        })
    }

    pub fn find_all(names: &[String]) -> Result<Vec<Self>, Diagnostic> {
        names.iter().map(|name| Self::find(name)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sil(pass) => pass.name,
            Self::Structurize => "structurize",
            Self::Shader(pass) => pass.name,
        }
    }

    pub fn summary(self) -> &'static str {
        match self {
            Self::Sil(pass) => pass.summary,
            Self::Structurize => {
                "Turns blocks and branches into the nested ifs and loops of a shader."
            }
            Self::Shader(pass) => pass.summary,
        }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// Stands around each pass of a pipeline.
pub trait Observer {
    /// Must [`run`](Compilation::run) the pass, or fail.
    fn step(&mut self, compilation: &mut Compilation, pass: Pass) -> Result<(), Diagnostic>;
}

/// Records nothing, and so costs nothing.
pub struct Unobserved;

impl Observer for Unobserved {
    fn step(&mut self, compilation: &mut Compilation, pass: Pass) -> Result<(), Diagnostic> {
        compilation.run(pass, &mut Log::default())
    }
}

/// A module on its way through the passes. A clone is a snapshot.
#[derive(Clone)]
pub struct Compilation {
    pub ir: Ir,
    /// While the module is SIL. Shader IR knows its own kernel.
    entry: Option<FuncId>,
    /// How many of the shader passes have run, in the GPU's order.
    lowered: usize,
    /// Whether the last passes were those of `-O`.
    is_optimized: bool,
}

impl Compilation {
    pub fn new(ir: Ir) -> Self {
        Self { ir, entry: None, lowered: 0, is_optimized: false }
    }

    /// Chooses the function to run, by its SIL or Swift name; without a name, the likeliest.
    pub fn choose_entry(&mut self, name: Option<&str>) -> Result<(), Diagnostic> {
        match (&mut self.ir, name) {
            (Ir::Sil(module), Some(name)) => self.entry = Some(find_entry(module, name)?),
            (Ir::Sil(module), None) => self.entry = Some(likeliest_entry(module)?),
            (Ir::Shader(module), Some(name)) => module.set_kernel(name)?,
            (Ir::Shader(_), None) => {}
        }
        Ok(())
    }

    /// The function to run, by its id in the present language.
    pub fn entry(&self) -> Result<FuncId, Diagnostic> {
        match &self.ir {
            Ir::Sil(module) => self.entry.map_or_else(|| likeliest_entry(module), Ok),
            Ir::Shader(module) => module.kernel(),
        }
    }

    pub fn signature(&self) -> Result<Signature, Diagnostic> {
        match &self.ir {
            Ir::Sil(module) => Signature::of(module, self.entry()?),
            Ir::Shader(module) => self.entry().map(|_| module.signature().clone()),
        }
    }

    /// Runs one pass and no other.
    pub fn run(&mut self, pass: Pass, log: &mut Log) -> Result<(), Diagnostic> {
        match (pass, &mut self.ir) {
            (Pass::Sil(pass), Ir::Sil(module)) => {
                // Whatever its linkage, the function that the user calls is not dead.
                let unexported = self.entry.filter(|&entry| !is_public(&module[entry]));
                let linkage = unexported.map(|entry| (entry, relink(module, entry, None)));
                pass.run_to_completion(module, log)?;
                linkage.map(|(entry, linkage)| relink(module, entry, linkage));
            }
            (Pass::Structurize, Ir::Sil(module)) => {
                let entry = self.entry.map_or_else(|| likeliest_entry(module), Ok)?;
                self.ir = Ir::Shader(shader::structurize(module, entry, log)?);
            }
            (Pass::Structurize, Ir::Shader(_)) => {}
            (Pass::Shader(pass), Ir::Shader(module)) => {
                (pass.run)(module, log);
                let is_next =
                    shader::PASSES.get(self.lowered).is_some_and(|next| next.name == pass.name);
                self.lowered += usize::from(is_next);
            }
            (Pass::Sil(passes::Pass { name, .. }), Ir::Shader(_)) => {
                return Err(error(format!(
                    "`{name}` is a pass on SIL, but by then this is shader IR"
                )));
            }
            (Pass::Shader(shader::Pass { name, .. }), Ir::Sil(_)) => {
                return Err(error(format!(
                    "`{name}` is a pass on shader IR; run `structurize` first"
                )));
            }
        }
        Ok(())
    }

    /// Runs the passes in order. One that needs shader IR is preceded by those that make it.
    pub fn apply(
        &mut self,
        passes: &[Pass],
        observer: &mut dyn Observer,
    ) -> Result<(), Diagnostic> {
        for (index, &pass) in passes.iter().enumerate() {
            let was_sil = matches!(self.ir, Ir::Sil(_));
            if !matches!(pass, Pass::Sil(_)) {
                self.structurize(observer)?;
            }
            if !(was_sil && matches!(pass, Pass::Structurize)) {
                observer.step(self, pass)?;
            }
            let done = passes[..=index].iter().rev().map(|pass| pass.name());
            self.is_optimized = done.take(OPTIMIZE.len()).eq(OPTIMIZE.iter().rev().copied());
        }
        Ok(())
    }

    fn structurize(&mut self, observer: &mut dyn Observer) -> Result<(), Diagnostic> {
        let Ir::Sil(module) = &self.ir else { return Ok(()) };
        let entry = self.entry()?;
        let needed = shader::sil_passes(module, entry);
        self.entry = Some(entry);
        // Raw SIL needs `-O`, but not twice.
        let rest = needed.strip_prefix(OPTIMIZE).filter(|_| self.is_optimized);
        for name in rest.unwrap_or(&needed) {
            observer.step(self, Pass::find(name)?)?;
        }
        observer.step(self, Pass::Structurize)
    }

    /// Runs whatever the GPU still needs.
    pub fn lower(&mut self, observer: &mut dyn Observer) -> Result<&shader::Module, Diagnostic> {
        self.structurize(observer)?;
        while let Some(pass) = shader::PASSES.get(self.lowered) {
            observer.step(self, Pass::Shader(pass))?;
        }
        match &self.ir {
            Ir::Shader(module) => Ok(module),
            Ir::Sil(_) => unreachable!("structurize leaves shader IR"),
        }
    }

    pub fn spirv(&mut self, observer: &mut dyn Observer) -> Result<Spirv, Diagnostic> {
        shader::spirv::write(self.lower(observer)?)
    }

    /// The passes of `pipeline` that can run on this input: SIL passes have no work in shader IR.
    pub fn applicable(&self, mut pipeline: Vec<Pass>) -> Vec<Pass> {
        if let Ir::Shader(_) = self.ir {
            pipeline.retain(|pass| matches!(pass, Pass::Shader(_)));
        }
        pipeline
    }
}

/// Returns the linkage that the function had.
fn relink(module: &mut Module, function: FuncId, linkage: Option<Linkage>) -> Option<Linkage> {
    let mut log = Log::default();
    std::mem::replace(&mut Editor::new(module, function, &mut log).header().linkage, linkage)
}
