//! A plot in text.

use std::fmt::Write;

use silscope_driver::run::Plot;

pub const COLUMNS: usize = 64;
const ROWS: usize = 16;

/// One chart for each scalar of the result.
pub fn draw(plot: &Plot) -> String {
    let mut text = String::new();
    for spans in &plot.series {
        chart(&mut text, plot, spans);
    }
    _ = write!(text, "{} calls", plot.calls);
    if plot.failures > 0 {
        _ = write!(text, ", {} without a result (×)", plot.failures);
    }
    text + "\n"
}

fn chart(text: &mut String, plot: &Plot, spans: &[Option<(f64, f64)>]) {
    let extremes = spans.iter().flatten().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = extremes.unwrap_or_default();
    let row_of = |value: f64| ((value - low) / (high - low) * (ROWS - 1) as f64).round() as usize;
    let [bottom, top] = [low, high].map(label);
    let margin = bottom.len().max(top.len());
    for row in (0..=row_of(high)).rev() {
        let is_filled = |&(from, to): &(f64, f64)| (row_of(from)..=row_of(to)).contains(&row);
        let marks: String = spans
            .iter()
            .map(|span| if span.as_ref().is_some_and(is_filled) { '█' } else { ' ' })
            .collect();
        let label = if row == 0 {
            &bottom
        } else if row == ROWS - 1 {
            &top
        } else {
            ""
        };
        _ = writeln!(text, "{label:>margin$} │{}", marks.trim_end());
    }
    let axis: String = (0..spans.len())
        .map(|at| if plot.failed_columns.contains(&at) { '×' } else { '─' })
        .collect();
    let gap = spans.len().saturating_sub(plot.from.len() + 1);
    _ = writeln!(text, "{:margin$} └{axis}\n{:margin$}  {} {:>gap$}", "", "", plot.from, plot.to);
}

fn label(value: f64) -> String {
    let plain = value.to_string();
    if plain.len() <= 10 { plain } else { format!("{value:.3e}") }
}
