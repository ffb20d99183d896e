//! Lessons: Markdown files whose steps drive the view.

mod file;

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use silscope_core::diagnostic::{Diagnostic, Span};

use crate::{
    history::Function,
    pipeline::Pass,
    problem::problems,
    scene::{Run, Scene},
    view::{Cell, Focus, Selection, Spelling},
    viewer::Viewer,
};

/// Where in which lesson the user is. It holds the whole file, so a link needs nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Bookmark {
    pub markdown: String,
    pub step: usize,
    /// Whether the answer to the step's question is showing.
    pub revealed: bool,
}

/// What the page shows of a lesson at a bookmark. All of it is plain text.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Slide {
    pub lesson: String,
    pub steps: usize,
    pub title: String,
    pub text: Vec<String>,
    pub question: Option<String>,
    /// Empty until it is revealed.
    pub answer: Vec<String>,
    pub swift: Option<String>,
    pub shows_graph: bool,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Blurb {
    pub title: String,
    pub summary: String,
}

pub struct Lesson {
    pub title: String,
    pub summary: String,
    steps: Vec<LessonStep>,
}

#[derive(Default)]
struct LessonStep {
    title: String,
    text: Vec<String>,
    question: Option<String>,
    answer: Vec<String>,
    setup: Setup,
    aim: Aim,
    span: Span,
}

/// What stays as it is until a step changes it.
#[derive(Clone, Default)]
struct Setup {
    swift: Option<String>,
    source: Rc<str>,
    passes: Vec<String>,
    entry: Option<String>,
    function: Option<String>,
    calls: String,
    run: Run,
}

/// Where one step looks.
#[derive(Default)]
struct Aim {
    step: Option<String>,
    base: Option<String>,
    /// Part of the text of a line.
    select: Option<String>,
    shows_graph: bool,
}

/// Why a lesson cannot be shown, with the line of its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LessonError(String);

impl std::fmt::Display for LessonError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for LessonError {}

impl LessonError {
    fn new(diagnostic: Diagnostic, markdown: &str) -> Self {
        let problem = problems(std::slice::from_ref(&diagnostic), markdown).pop();
        match problem.and_then(|problem| problem.location) {
            Some(location) => Self(format!("line {} of the lesson: {diagnostic}", location.line)),
            None => Self(diagnostic.message),
        }
    }
}

impl Lesson {
    pub fn read(markdown: &str) -> Result<Self, LessonError> {
        file::read(markdown).map_err(|error| LessonError::new(error, markdown))
    }

    pub fn blurb(self) -> Blurb {
        Blurb { title: self.title, summary: self.summary }
    }

    fn step(&self, bookmark: &Bookmark) -> &LessonStep {
        &self.steps[bookmark.step.min(self.steps.len() - 1)]
    }

    /// While a question is open, the view stays that of the step before, so as not to give the
    /// answer away.
    fn shown_step(&self, bookmark: &Bookmark) -> &LessonStep {
        let is_asking = self.step(bookmark).question.is_some() && !bookmark.revealed;
        let step = bookmark.step.min(self.steps.len() - 1);
        &self.steps[step.saturating_sub(is_asking.into())]
    }
}

impl Bookmark {
    pub fn slide(&self) -> Result<Slide, LessonError> {
        let lesson = Lesson::read(&self.markdown)?;
        let (step, shown) = (lesson.step(self), lesson.shown_step(self));
        Ok(Slide {
            lesson: lesson.title.clone(),
            steps: lesson.steps.len(),
            title: step.title.clone(),
            text: step.text.clone(),
            question: step.question.clone(),
            answer: if self.revealed { step.answer.clone() } else { Vec::new() },
            swift: shown.setup.swift.clone(),
            shows_graph: shown.aim.shows_graph,
        })
    }

    pub fn scene(&self) -> Result<Scene, LessonError> {
        let lesson = Lesson::read(&self.markdown)?;
        let step = lesson.shown_step(self);
        let in_file =
            |message| LessonError::new(Diagnostic::error(step.span, message), &self.markdown);
        let Setup { source, passes, entry, calls, run, .. } = step.setup.clone();
        let focus = step.focus().map_err(in_file)?;
        let (source, lesson) = (source.to_string(), Some(self.clone()));
        Ok(Scene { source, passes, entry, calls, run, focus, lesson, ..Scene::default() })
    }
}

impl LessonStep {
    /// A lesson names things as a teacher would, and it takes a compilation to find them.
    fn focus(&self) -> Result<Focus, String> {
        let Self { setup, aim, .. } = self;
        let step = aim.step.clone().unwrap_or("input".into());
        let mut focus = Focus { step: Some(step), base: aim.base.clone(), ..Focus::default() };
        Pass::find_all(&setup.passes).map_err(|error| error.message)?;
        let mut viewer = Viewer::default();
        let overview = viewer.load(setup.source.to_string(), &setup.passes, setup.entry.as_deref());
        if !overview.accepted {
            // A step may well be about the errors in its source.
            return Ok(focus);
        }
        if let Some(name) = &setup.function {
            let is_named = |it: &&Function| {
                it.symbol == *name || it.name.split('(').next() == Some(name) || it.name == *name
            };
            let function = overview.functions.iter().find(is_named);
            focus.function =
                Some(function.ok_or(format!("there is no function `{name}`"))?.symbol.clone());
        }
        let view = viewer.view(&focus, Spelling::Swift).ok_or("there is nothing to show")?;
        if let Some(key) = focus.step.iter().chain(&focus.base).find(|key| !view.keys.contains(key))
        {
            return Err(format!(
                "there is no step `{key}`; the steps are {}",
                view.keys.join(", ")
            ));
        }
        if let Some(text) = &aim.select {
            let rows = view.comparison.rows.iter();
            let after = rows.clone().filter_map(|row| Some((view.step, row.after.as_ref()?)));
            let before = rows.filter_map(|row| Some((view.base, row.before.as_ref()?)));
            let has_text = |(_, cell): &(usize, &Cell)| cell.pieces.concat().contains(text);
            let (step, cell) =
                after.chain(before).find(has_text).ok_or(format!("no line has `{text}`"))?;
            focus.selection = Some(Selection { step: view.keys[step].clone(), line: cell.id });
        }
        Ok(focus)
    }
}
