//! `silscope diff`: each pass side by side.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use silscope_driver::{
    diff::RowKind,
    history::History,
    swift_log,
    timeline::Timeline,
    view::{Cell, Comparison, Row, Spelling, Viewpoint},
};

use crate::{
    Result,
    arguments::Diff,
    output::Output,
    source::{Source, refuse},
};

const USUAL_WIDTH: u16 = 160;
const HANGING_INDENT: usize = 6;
const TITLE: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
const REASON: Style = AnsiColor::Cyan.on_default();

pub fn diff(arguments: &Diff, output: &Output) -> Result {
    let source = Source::read(&arguments.program.input.file)?;
    if swift_log::is_log(&source.text) {
        if arguments.program.optimize || !arguments.program.passes.is_empty() {
            crate::wrong_usage("diff", "a log has its own passes, so it takes no -O or --passes");
        }
        return show(&source.into_log()?, arguments, output);
    }
    let (compilation, passes) = arguments.program.prepare(&source)?;
    if passes.is_empty() {
        crate::wrong_usage("diff", "name the passes to show, with -O or --passes");
    }
    let mut timeline = source.check(Timeline::record(compilation, &passes))?;
    let refusal = timeline.refusal.take();
    show(&timeline, arguments, output)?;
    source.check(refusal.map_or(Ok(()), Err))
}

fn show(history: &dyn History, arguments: &Diff, output: &Output) -> Result {
    let terminal = || Some(terminal_size::terminal_size().filter(|_| output.is_terminal())?.0.0);
    let width = arguments.width.or_else(terminal).unwrap_or(USUAL_WIDTH);
    let mut page = Page { text: String::new(), columns: usize::from(width.max(40) - 3) / 2 };
    for (step, function, pass) in changes(history, arguments)? {
        let comparison = Viewpoint::at(history, function, step).compare(Spelling::Swift);
        _ = writeln!(page.text, "{TITLE}{pass} on {}{TITLE:#}", history.functions()[function].name);
        page.comparison(&comparison, arguments);
    }
    if page.text.is_empty() {
        anstream::eprintln!("no pass changes anything");
    }
    output.write_styled(&page.text)
}

/// Each step and function to show, with the pass's name.
fn changes(history: &dyn History, arguments: &Diff) -> Result<Vec<(usize, usize, String)>> {
    let wanted = arguments.function.as_deref().unwrap_or_default();
    let functions = history.functions().iter().enumerate();
    let chosen: Vec<usize> = functions
        .filter(|(_, it)| it.symbol == wanted || it.name.contains(wanted))
        .map(|(at, _)| at)
        .collect();
    if chosen.is_empty() {
        return Err(refuse(format!("there is no function named `{wanted}`")));
    }
    let mut changes = Vec::new();
    for function in chosen {
        for (index, step) in history.steps(function).into_iter().enumerate().skip(1) {
            let is_changed =
                step.changed && (step.removed > 0 || !history.listing(function, index).is_empty());
            if is_changed
                || arguments.left_alone && !history.story(function, index).refusals.is_empty()
            {
                changes.push((index, function, step.pass));
            }
        }
    }
    // A pipeline reads pass by pass. In a log each function has steps of its own.
    if changes.first().is_some_and(|&(step, ..)| !history.changed_by(step).is_empty()) {
        changes.sort();
    }
    Ok(changes)
}

struct Page {
    text: String,
    /// Of one side.
    columns: usize,
}

impl Page {
    fn comparison(&mut self, comparison: &Comparison, arguments: &Diff) {
        for row in comparison.unfolded() {
            match row {
                Ok(row) => self.row(row, &comparison.reasons),
                Err(hidden) => {
                    _ = writeln!(self.text, "{FAINT}  ⋯ {hidden} unchanged lines{FAINT:#}")
                }
            }
        }
        for row in comparison.rows.iter().filter(|_| arguments.left_alone) {
            if let (Some(cell), Some(reason)) = (&row.after, &row.refusal) {
                let line = cell.pieces.concat();
                _ = writeln!(
                    self.text,
                    "  left alone: {}\n{REASON}    {reason}{REASON:#}",
                    line.trim()
                );
            }
        }
        self.text.push('\n');
    }

    fn row(&mut self, row: &Row, reasons: &[String]) {
        if let Some(rewrite) = row.explains {
            _ = writeln!(self.text, "{REASON}  // {}{REASON:#}", reasons[rewrite]);
        }
        let (sign, style) = match row.kind {
            RowKind::Same | RowKind::Beside | RowKind::Lowered => (' ', Style::new()),
            RowKind::Changed => ('~', AnsiColor::Yellow.on_default()),
            RowKind::Added => ('+', AnsiColor::Green.on_default()),
            RowKind::Removed => ('-', AnsiColor::Red.on_default()),
            RowKind::Moved => ('↕', AnsiColor::Magenta.on_default()),
        };
        let [left, right] =
            [&row.before, &row.after].map(|cell| self.wrap(cell.as_ref(), sign, style));
        for line in 0..left.len().max(right.len()) {
            let blank = (String::new(), 0);
            let ((left, used), (right, _)) =
                (left.get(line).unwrap_or(&blank), right.get(line).unwrap_or(&blank));
            let (padding, gap) = (self.columns - used, if right.is_empty() { "" } else { " " });
            _ = writeln!(self.text, "{left}{:padding$} {FAINT}│{FAINT:#}{gap}{right}", "");
        }
    }

    /// The cell's styled lines, each with the columns that it takes.
    fn wrap(&self, cell: Option<&Cell>, sign: char, plain: Style) -> Vec<(String, usize)> {
        let Some(cell) = cell else { return Vec::new() };
        let mut lines = Vec::new();
        let (mut line, mut used) = (format!("{plain}{sign}{plain:#} "), 2);
        for (index, piece) in cell.pieces.iter().enumerate() {
            let style = if index % 2 == 1 { plain.bold().underline() } else { plain };
            _ = write!(line, "{style}");
            for character in piece.chars() {
                if used == self.columns {
                    lines.push((format!("{line}{style:#}"), used));
                    (line, used) = (format!("{:HANGING_INDENT$}{style}", ""), HANGING_INDENT);
                }
                // The user's text must not steer the terminal.
                line.push(if character.is_control() { '�' } else { character });
                used += 1;
            }
            _ = write!(line, "{style:#}");
        }
        lines.push((line, used));
        lines
    }
}
