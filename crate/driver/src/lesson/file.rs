//! Reading a lesson from Markdown.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};
use silscope_core::{
    diagnostic::{Diagnostic, Span},
    passes,
};

use super::{Aim, Lesson, LessonStep, Setup};
use crate::scene::Run;

/// A lesson travels in a link, and in the browser's history.
const LARGEST_LESSON: usize = 1 << 20;

enum Part {
    Title,
    StepTitle,
    Paragraph,
    Question,
    /// A fenced block, with the word after its fence.
    Fenced(String),
}

/// Each part of the document, with its text and where it stands. Code in prose keeps its
/// backticks; all other markup, HTML included, is dropped.
fn parts(markdown: &str) -> Vec<(Part, String, Span)> {
    let (mut parts, mut text, mut quotes) = (Vec::new(), String::new(), 0);
    let mut language = String::new();
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let mut finish =
            |part| parts.push((part, std::mem::take(&mut text), Span::new(range.clone())));
        match event {
            Event::Start(Tag::BlockQuote(_)) => quotes += 1,
            Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(word))) => {
                language = word.to_lowercase()
            }
            Event::End(TagEnd::CodeBlock) => finish(Part::Fenced(std::mem::take(&mut language))),
            Event::End(TagEnd::Heading(HeadingLevel::H1)) => finish(Part::Title),
            Event::End(TagEnd::Heading(_)) => finish(Part::StepTitle),
            Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                finish(if quotes > 0 { Part::Question } else { Part::Paragraph });
            }
            Event::Start(Tag::Item) => text += "• ",
            Event::Text(words) => text += &words,
            Event::Code(code) => text += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => text.push(' '),
            _ => {}
        }
    }
    parts.retain(|(part, text, _)| matches!(part, Part::Fenced(_)) || !text.is_empty());
    parts
}

pub fn read(markdown: &str) -> Result<Lesson, Diagnostic> {
    let error = |span, message: &str| Err(Diagnostic::error(span, message));
    if markdown.len() > LARGEST_LESSON {
        return error(Span::default(), "a lesson may have at most a million characters");
    }
    let mut parts = parts(markdown).into_iter();
    let Some((Part::Title, title, _)) = parts.next() else {
        return error(Span::new(0..1), "a lesson starts with its title, as in `# Loops`");
    };
    // What comes before the first step is read as one more, whose setup the first inherits.
    let mut steps = vec![LessonStep { title, ..LessonStep::default() }];
    for (part, text, span) in parts {
        let Some(step) = steps.last_mut() else { break };
        match part {
            Part::Title | Part::StepTitle => {
                let setup = step.setup.clone();
                steps.push(LessonStep { title: text, setup, span, ..LessonStep::default() });
            }
            Part::Question if step.question.is_some() => {
                return error(span, "a step has one question at most");
            }
            Part::Question => step.question = Some(text),
            Part::Paragraph if step.question.is_some() => step.answer.push(text),
            Part::Paragraph => step.text.push(text),
            Part::Fenced(language) => read_fenced(step, &language, text, span)?,
        }
    }
    let opening = steps.remove(0);
    match steps.first() {
        None => error(Span::default(), "a lesson needs a step, which starts as in `## First step`"),
        Some(first) if first.setup.source.is_empty() => {
            error(first.span, "this step has nothing to show; put a `sil` block before it")
        }
        Some(_) => Ok(Lesson { title: opening.title, summary: opening.text.join(" "), steps }),
    }
}

fn read_fenced(
    step: &mut LessonStep,
    language: &str,
    text: String,
    span: Span,
) -> Result<(), Diagnostic> {
    match language {
        "swift" => step.setup.swift = Some(text),
        "sil" | "shader" => step.setup.source = text.into(),
        "calls" => step.setup.calls = text,
        "view" => {
            let mut settings = text.lines().map(str::trim).filter(|line| !line.is_empty());
            let outcome =
                settings.try_for_each(|line| read_setting(&mut step.setup, &mut step.aim, line));
            return outcome.map_err(|message| Diagnostic::error(span, message));
        }
        _ => {
            let message =
                "a block of code in a lesson is marked `swift`, `sil`, `shader`, `calls` or `view`";
            return Err(Diagnostic::error(span, message));
        }
    }
    Ok(())
}

fn read_setting(setup: &mut Setup, aim: &mut Aim, line: &str) -> Result<(), String> {
    let (name, value) = line.split_once(':').unwrap_or((line, ""));
    let value = value.trim();
    match (name.trim(), value) {
        ("passes", "-O") => setup.passes = passes::OPTIMIZE.iter().map(|&it| it.into()).collect(),
        ("passes", _) => {
            let names = value.split(',').map(str::trim).filter(|name| !name.is_empty());
            setup.passes = names.map(String::from).collect();
        }
        ("entry", _) => setup.entry = Some(value.into()),
        ("function", _) => setup.function = Some(value.into()),
        ("run", "calls") => setup.run = Run::Calls,
        ("run", "picture") => setup.run = Run::Picture,
        ("run", call) => setup.run = Run::Range { call: call.into() },
        ("step", _) => aim.step = Some(value.into()),
        ("since", _) => aim.base = Some(value.into()),
        ("select", _) => aim.select = Some(value.into()),
        ("show", "code" | "graph") => aim.shows_graph = value == "graph",
        _ => {
            return Err(format!(
                "`{line}` is no setting; there are `passes`, `entry`, `function`, `run`, `step`, \
                 `since`, `select` and `show: graph`"
            ));
        }
    }
    Ok(())
}
