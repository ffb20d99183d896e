//! The page's document: whatever was loaded last without errors, and the views of it.

use serde::Serialize;
use silscope_core::{diagnostic::Diagnostic, passes};

use crate::{
    excerpt::Excerpt,
    history::{Function, History, Step},
    ir::{Ir, Reading, runnable_functions},
    listing::Language,
    pipeline::{Compilation, Pass},
    problem::{Problem, problems},
    run::{Range, example_argument},
    swift_log::{self, SwiftLog},
    timeline::Timeline,
    view::{Focus, Graph, Inspection, Spelling, View, Viewpoint},
};

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    /// If not, the views go on showing what was loaded before.
    pub accepted: bool,
    pub input: InputKind,
    pub problems: Vec<Problem>,
    pub functions: Vec<Function>,
    /// The functions that can be run.
    pub entries: Vec<Function>,
    pub kernel: Option<Kernel>,
    pub why_no_kernel: Option<String>,
    pub gpu_refusal: Option<Problem>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    #[default]
    Sil,
    Shader,
    Log,
    Excerpt,
}

/// The function that the calls go to.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Kernel {
    pub function: Function,
    pub signature: String,
    pub example_call: String,
    pub example_range: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Download {
    pub name: String,
    #[serde(with = "serde_bytes")]
    #[cfg_attr(feature = "typescript", tsify(type = "Uint8Array"))]
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub struct Viewer {
    history: Option<Box<dyn History>>,
    input: InputKind,
    passes: Vec<Pass>,
    entry: Option<String>,
}

impl Viewer {
    /// An entry that the source does not have gives way to the likeliest one.
    pub fn load(&mut self, source: String, passes: &[String], entry: Option<&str>) -> Overview {
        if swift_log::is_log(&source) {
            return self.load_log(source);
        }
        let Reading { ir, mut diagnostics } = Reading::parse_and_verify(&source);
        let compiled = ir
            .filter(|_| !source.trim().is_empty())
            .map(|ir| self.compile(ir, &source, passes, entry));
        let overview = compiled.transpose().unwrap_or_else(|error| {
            diagnostics.push(error);
            None
        });
        Overview { problems: problems(&diagnostics, &source), ..overview.unwrap_or_default() }
    }

    fn compile(
        &mut self,
        ir: Ir,
        source: &str,
        passes: &[String],
        entry: Option<&str>,
    ) -> Result<Overview, Diagnostic> {
        let mut compilation = Compilation::new(ir);
        let passes = compilation.applicable(Pass::find_all(passes)?);
        let chosen = compilation.choose_entry(entry).or_else(|_| compilation.choose_entry(None));
        let kernel = chosen.and_then(|()| Kernel::of(&compilation));
        let (input, entries) = match &compilation.ir {
            Ir::Sil(module) => (
                InputKind::Sil,
                runnable_functions(module).map(|id| compilation.ir.name_of(id)).collect(),
            ),
            Ir::Shader(module) => (
                InputKind::Shader,
                module.functions.keys().map(|id| compilation.ir.name_of(id)).collect(),
            ),
        };
        let mut timeline = Timeline::record_to_gpu(compilation, &passes)?;
        let gpu_refusal = problems(timeline.refusal.take().as_slice(), source).pop();
        self.entry = kernel.as_ref().ok().map(|kernel| kernel.function.symbol.clone());
        self.passes = passes;
        Ok(Overview {
            entries,
            why_no_kernel: kernel.as_ref().err().map(|why| format!("Nothing can be run: {why}.")),
            kernel: kernel.ok(),
            gpu_refusal,
            ..self.accept(input, timeline)
        })
    }

    fn load_log(&mut self, text: String) -> Overview {
        let why = "A log holds single functions, not a whole program, so it cannot be run.";
        match SwiftLog::new(text) {
            Ok(log) => {
                Overview { why_no_kernel: Some(why.into()), ..self.accept(InputKind::Log, log) }
            }
            Err(error) => Overview { problems: problems(&[error], ""), ..Overview::default() },
        }
    }

    pub fn load_excerpt(&mut self, excerpt: Excerpt) -> Overview {
        let why = "An excerpt has no source, so it cannot be run.";
        Overview {
            why_no_kernel: Some(why.into()),
            ..self.accept(InputKind::Excerpt, excerpt.into_history())
        }
    }

    fn accept(&mut self, input: InputKind, history: impl History + 'static) -> Overview {
        let functions = history.functions().to_vec();
        self.history = Some(Box::new(history));
        self.input = input;
        Overview { accepted: true, input, functions, ..Overview::default() }
    }

    /// Like every view, this is `None` until something has been accepted.
    pub fn view(&self, focus: &Focus, spelling: Spelling) -> Option<View> {
        Some(self.viewpoint(focus)?.view(spelling))
    }

    pub fn inspect(&self, focus: &Focus) -> Option<Inspection> {
        let selection = focus.selection.as_ref()?;
        self.viewpoint(focus)?.inspect(selection)
    }

    pub fn graph(&self, focus: &Focus) -> Option<Graph> {
        Some(self.viewpoint(focus)?.graph())
    }

    pub fn markdown(&self, focus: &Focus, spelling: Spelling) -> Option<String> {
        let view = self.view(focus, spelling)?;
        let name = &self.history.as_ref()?.functions()[view.function].name;
        Some(view.comparison.markdown(&format!("{} on {name}", view.steps[view.step].pass)))
    }

    pub fn excerpt(&self, focus: &Focus) -> Option<Excerpt> {
        Some(Excerpt::new(self.history.as_deref()?, &self.view(focus, Spelling::Mangled)?))
    }

    pub fn download(&self, focus: &Focus) -> Option<Download> {
        let view = self.view(focus, Spelling::Mangled)?;
        let extension = match view.steps[view.step].language {
            Language::Sil => "sil",
            Language::Shader => "shader",
            Language::Spirv => "spv",
            Language::Wgsl => "wgsl",
        };
        let bytes = self.history.as_ref()?.download(view.function, view.step);
        Some(Download { name: format!("{}.{extension}", view.keys[view.step]), bytes })
    }

    /// The commands that give this step's result, the diffs and the answers in a terminal.
    pub fn commands(&self, focus: &Focus) -> Option<String> {
        let view = self.view(focus, Spelling::Mangled)?;
        let function = quoted(&self.history.as_ref()?.functions()[view.function].symbol);
        let file = match self.input {
            InputKind::Sil => "input.sil",
            InputKind::Shader => "input.shader",
            InputKind::Log => {
                return Some(format!("silscope diff passes.log --function {function}"));
            }
            InputKind::Excerpt => return None,
        };
        let entry = self
            .entry
            .as_deref()
            .map_or(String::new(), |entry| format!(" --entry {}", quoted(entry)));
        let whole = pipeline_flags(self.passes.iter().map(|pass| pass.name()));
        // `structurize` runs by itself the SIL passes that it needs.
        let is_sil = |step: &Step| step.language == Language::Sil;
        let is_named =
            |step: &&Step| !(step.implied && is_sil(step)) || is_sil(&view.steps[view.step]);
        let steps = view.steps[1..=view.step].iter().filter(is_named);
        let so_far = pipeline_flags(steps.map(|step| step.pass.as_str()));
        let mut commands = match view.steps[view.step].language {
            Language::Spirv => format!("silscope emit {file}{entry}{whole} --to spirv-text"),
            Language::Wgsl => format!("silscope emit {file}{entry}{whole} --to wgsl"),
            _ if view.step == 0 => format!("silscope print {file}"),
            _ => format!(
                "silscope opt {file}{entry}{so_far}\nsilscope diff {file}{entry}{so_far} --function {function}"
            ),
        };
        if self.entry.is_some() {
            commands += &format!("\nsilscope run {file}{entry}{whole} --calls calls.txt");
        }
        Some(commands)
    }

    fn viewpoint(&self, focus: &Focus) -> Option<Viewpoint<'_>> {
        Some(Viewpoint::new(self.history.as_deref()?, focus))
    }
}

fn pipeline_flags<'a>(passes: impl Iterator<Item = &'a str>) -> String {
    match passes.collect::<Vec<_>>() {
        names if names.is_empty() => String::new(),
        names if names == passes::OPTIMIZE => " -O".into(),
        names => format!(" --passes {}", names.join(",")),
    }
}

/// As a POSIX shell reads it.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

impl Kernel {
    fn of(compilation: &Compilation) -> Result<Self, Diagnostic> {
        let signature = compilation.signature()?;
        let arguments: Vec<String> =
            signature.parameters.iter().copied().map(example_argument).collect();
        Ok(Self {
            function: compilation.ir.name_of(compilation.entry()?),
            signature: signature.to_string(),
            example_call: if arguments.is_empty() { "()".into() } else { arguments.join(", ") },
            example_range: Range::example(&signature),
        })
    }
}
