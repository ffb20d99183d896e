//! Has naga translate SPIR-V to WGSL, and finds the instruction that each line comes from.
//!
//! naga keeps no source map, so every value is given a name that ends in its SPIR-V id. That also
//! puts each on a line of its own, and keeps long chains of operations within the browser's limits.

use std::collections::{HashMap, HashSet, VecDeque};

use naga::{
    BinaryOperator, Expression,
    valid::{Capabilities, ValidationFlags, Validator},
};
use silscope_shader::{
    Line, Listing,
    spirv::{Id, Instruction, Spirv},
};
use spirv::Op;

use crate::Error;

pub fn wgsl(spirv: &Spirv) -> Result<Listing, Error> {
    let rejected = |error: &dyn std::error::Error| {
        let causes = std::iter::successors(Some(error), |error| error.source());
        Error::Rejected(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
    };
    let mut module = naga::front::spv::parse_u8_slice(&spirv.bytes(), &Default::default())
        .map_err(|error| rejected(&error))?;
    let spans =
        module.functions.iter().filter_map(|(id, _)| module.functions.get_span(id).to_range());
    let results = results_by_span(spirv, spans.map(|span| span.start).min().unwrap_or(0));
    for (_, function) in module.functions.iter_mut() {
        polish(function, spirv, &results);
    }
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .map_err(|error| rejected(&error))?;
    let text =
        naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty())
            .map_err(|error| rejected(&error))?;
    Ok(locate(&without_final_underscores(&text), spirv))
}

/// naga's spans count bytes, but not all of those in the declarations; so this counts on from
/// `start`, where naga has the first function.
fn results_by_span(spirv: &Spirv, mut start: usize) -> HashMap<usize, Id> {
    let mut results = HashMap::new();
    for instruction in spirv.instructions.iter().skip_while(|it| it.op != Op::Function) {
        results.extend(instruction.result.filter(|_| instruction.is_value).map(|id| (start, id)));
        start += 4 * instruction.word_count();
    }
    results
}

fn polish(function: &mut naga::Function, spirv: &Spirv, results: &HashMap<usize, Id>) {
    let name = |id: Id| match spirv.name(id) {
        Some(name) if !name.starts_with(|c: char| c.is_ascii_digit()) => format!("{name}_{id}"),
        _ => format!("v{id}"),
    };
    // An instruction may become several expressions, of which the last is its result.
    let mut last = HashMap::new();
    for (handle, expression) in function.expressions.iter() {
        let start = function.expressions.get_span(handle).to_range().map(|range| range.start);
        let is_pointer = matches!(expression, Expression::Access { .. });
        if let Some(&id) = start.and_then(|start| results.get(&start))
            && !expression.needs_pre_emit()
            && !is_pointer
        {
            last.insert(id, handle);
        }
    }
    let mut named = Vec::from_iter(last);
    named.sort_unstable();
    function.named_expressions.extend(named.into_iter().map(|(id, handle)| (handle, name(id))));

    for (_, local) in function.local_variables.iter_mut() {
        let phi = local.name.as_deref().and_then(|name| name.strip_prefix("phi_")?.parse().ok());
        if let Some(id) = phi {
            local.name = Some(format!("{}_var", name(id)));
        }
    }
    // `&&` and `||` would branch around operands that are already computed.
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::Binary { op, .. } = expression {
            *op = match *op {
                BinaryOperator::LogicalAnd => BinaryOperator::And,
                BinaryOperator::LogicalOr => BinaryOperator::InclusiveOr,
                other => other,
            };
        }
    }
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

/// naga adds `_` to each name that ends in a digit. It goes wherever that makes no clash.
fn without_final_underscores(text: &str) -> String {
    let words: HashSet<&str> = text.split(is_separator).collect();
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let stem = word.strip_suffix('_').filter(|stem| {
            let is_ours = stem.contains('_')
                || stem.strip_prefix('v').is_some_and(|id| id.parse::<Id>().is_ok());
            is_ours && stem.ends_with(|c: char| c.is_ascii_digit()) && !words.contains(stem)
        });
        plain.extend([stem.unwrap_or(word), &piece[word.len()..]]);
    }
    plain
}

/// The statements that carry no id. naga keeps those of each kind in order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Statement {
    Function,
    If,
    Switch,
    Loop,
    Return,
    Call,
    Store,
}

impl Statement {
    fn of_instruction(op: Op) -> Option<Self> {
        Some(match op {
            Op::Function => Self::Function,
            Op::BranchConditional => Self::If,
            Op::Switch => Self::Switch,
            Op::LoopMerge => Self::Loop,
            Op::Return | Op::ReturnValue => Self::Return,
            Op::FunctionCall => Self::Call,
            Op::Store => Self::Store,
            _ => return None,
        })
    }

    fn of_line(line: &str, functions: &HashSet<&str>) -> Option<Self> {
        let (first, value) = (first_word(line), line.split_once(" = ").map(|(_, value)| value));
        Some(match first {
            "fn" => Self::Function,
            "if" => Self::If,
            "switch" => Self::Switch,
            "loop" => Self::Loop,
            "return" => Self::Return,
            _ if functions.contains(first_word(value.unwrap_or(line))) => Self::Call,
            "let" | "var" => return None,
            _ if value.is_some() && !first.ends_with("_var") && !first.starts_with("local") => {
                Self::Store
            }
            _ => return None,
        })
    }
}

fn first_word(text: &str) -> &str {
    text.split(is_separator).next().unwrap_or_default()
}

/// The id in `let name_12 = ...` or `name_12_var = ...`.
fn defined_id(line: &str) -> Option<Id> {
    let name = match line.strip_prefix("let ") {
        Some(rest) => first_word(rest).trim_end_matches('_'),
        None => first_word(line).strip_suffix("_var")?,
    };
    name.rsplit(['_', 'v']).next()?.parse().ok()
}

fn locate(text: &str, spirv: &Spirv) -> Listing {
    let definitions: HashMap<Id, &Instruction> = spirv
        .instructions
        .iter()
        .filter_map(|instruction| Some((instruction.result?, instruction)))
        .collect();
    let mut queues: HashMap<_, VecDeque<&Instruction>> = HashMap::new();
    for instruction in &spirv.instructions {
        if let Some(statement) = Statement::of_instruction(instruction.op) {
            let within = instruction.function.filter(|_| statement != Statement::Function);
            queues.entry((within, statement)).or_default().push_back(instruction);
        }
    }
    let declared = text.lines().filter_map(|line| line.strip_prefix("fn ")).map(first_word);
    let functions: HashSet<&str> = declared.filter(|name| !name.starts_with("naga_")).collect();

    let (mut function, mut lines) = (None, Vec::new());
    for text in text.lines() {
        let line = text.trim_start();
        let statement =
            Statement::of_line(line, &functions).filter(|_| !line.starts_with("fn naga_"));
        let queued =
            statement.and_then(|statement| queues.get_mut(&(function, statement))?.pop_front());
        let source = queued.or_else(|| definitions.get(&defined_id(line)?).copied());
        if statement == Some(Statement::Function) {
            function = queued.and_then(|instruction| instruction.function);
        }
        let inst =
            source.filter(|source| source.function == function).and_then(|source| source.inst);
        lines.push(Line { text: text.into(), function, inst });
        if text == "}" {
            function = None;
        }
    }
    Listing { lines }
}
