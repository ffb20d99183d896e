//! Reads shader IR. Whatever is used must be defined above its use, functions included.

mod body;

use alloc::{format, vec::Vec};

use hashbrown::HashMap;
use silscope_core::{
    diagnostic::{Diagnostic, Span},
    history::Log,
    ids::FuncId,
};

use super::lexer::{Lexer, Token};
use crate::{
    ir::{Editor, Module, Storage, Type, Var},
    limits::{MAX_ARRAY_WORDS, MAX_TEXT_BYTES},
    validate,
};

type Parsed<T> = Result<T, Diagnostic>;

const GLOBALS: [&str; 5] = ["var", "fuel", "array", "input", "output"];

/// Whether the text begins like shader IR, which neither SIL nor Swift does.
pub fn is_shader_text(text: &str) -> bool {
    let mut lexer = Lexer::new(text);
    lexer.eat("entry");
    let keyword = lexer.advance().text;
    (keyword == "func" || GLOBALS.contains(&keyword)) && lexer.next.text.starts_with('@')
}

/// Parses and validates a module. Its kernel is the function `@kernel`, if it has one.
pub fn parse(text: &str) -> Parsed<Module> {
    if text.len() > MAX_TEXT_BYTES {
        let message = format!("shader IR is limited to {} MB", MAX_TEXT_BYTES >> 20);
        return Err(Diagnostic::error(Span::default(), message));
    }
    let mut module = Module::default();
    parse_into(&mut module, text, &[])?;
    validate(&module)?;
    let _ = module.set_kernel("kernel");
    Ok(module)
}

/// Adds to a module. The text may call the `known` functions.
pub(crate) fn parse_into<'a>(
    module: &mut Module,
    text: &'a str,
    known: &[(&'a str, FuncId)],
) -> Parsed<()> {
    let mut lexer = Lexer::new(text);
    let mut symbols = Symbols { functions: known.iter().copied().collect(), ..Symbols::default() };
    while !lexer.next.text.is_empty() {
        if GLOBALS.contains(&lexer.next.text) {
            global(&mut lexer, module, &mut symbols)?;
            continue;
        }
        let is_entry = lexer.eat("entry");
        lexer.expect("func")?;
        let name = name(&mut lexer, '@')?;
        let id = module.add_function(name.text, Vec::new());
        module.functions[id].is_entry = is_entry;
        let log = &mut Log::default();
        let editor = Editor::new(module, id, log);
        body::parse(&mut lexer, &mut symbols, editor)?;
        symbols.vars.retain(|name, _| name.starts_with('@'));
        define(&mut symbols.functions, name, id)?;
    }
    Ok(())
}

#[derive(Default)]
struct Symbols<'a> {
    functions: HashMap<&'a str, FuncId>,
    vars: HashMap<&'a str, Var>,
}

fn define<'a, T>(table: &mut HashMap<&'a str, T>, name: Token<'a>, item: T) -> Parsed<()> {
    match table.insert(name.text, item) {
        Some(_) => Err(Diagnostic::error(name.span, format!("`{}` is defined twice", name.text))),
        None => Ok(()),
    }
}

fn look_up<T: Copy>(table: &HashMap<&str, T>, name: Token) -> Parsed<T> {
    let message = || format!("`{}` is not defined above this line", name.text);
    table.get(name.text).copied().ok_or_else(|| Diagnostic::error(name.span, message()))
}

fn name<'a>(lexer: &mut Lexer<'a>, sigil: char) -> Parsed<Token<'a>> {
    match lexer.next.text.strip_prefix(sigil) {
        Some("") | None => Err(lexer.expected(&format!("a name that starts with `{sigil}`"))),
        Some(_) => Ok(lexer.advance()),
    }
}

fn ty(lexer: &mut Lexer) -> Parsed<Type> {
    lexer.read("a type: `bool`, `f32`, or `i2` to `i128`", |text| match text {
        "bool" => Some(Type::BOOL),
        "f32" => Some(Type::Float),
        _ => text.strip_prefix('i')?.parse().ok().filter(|w| (1..=128).contains(w)).map(Type::Int),
    })
}

fn literal(lexer: &mut Lexer, ty: Type) -> Parsed<u128> {
    lexer.read(&format!("a value of type `{ty}`"), |text| {
        let bits = match (ty, text.strip_prefix("0x"), text.strip_prefix('-')) {
            (Type::BOOL, ..) => text.parse::<bool>().ok()?.into(),
            (_, Some(digits), _) => u128::from_str_radix(digits, 16).ok()?,
            (Type::Float, ..) => text.parse::<f32>().ok()?.to_bits().into(),
            (_, _, Some(digits)) => {
                let magnitude = digits.parse().ok().filter(|&m: &u128| m <= ty.sign_bit())?;
                magnitude.wrapping_neg() & ty.mask()
            }
            _ => text.parse().ok()?,
        };
        (bits <= ty.mask()).then_some(bits)
    })
}

/// `: type` or `: type = literal`.
fn type_and_initial(lexer: &mut Lexer) -> Parsed<(Type, Option<u128>)> {
    lexer.expect(":")?;
    let ty = ty(lexer)?;
    Ok((ty, lexer.eat("=").then(|| literal(lexer, ty)).transpose()?))
}

fn global<'a>(lexer: &mut Lexer<'a>, module: &mut Module, symbols: &mut Symbols<'a>) -> Parsed<()> {
    let keyword = lexer.advance().text;
    let name = name(lexer, '@')?;
    let (ty, initial) =
        if keyword == "var" { type_and_initial(lexer)? } else { (Type::WORD, None) };
    let storage = match keyword {
        "var" => Storage::Private,
        "fuel" => Storage::Fuel,
        "input" => Storage::Input,
        "output" => Storage::Output,
        _ => {
            lexer.expect("[")?;
            let length =
                |text: &str| text.parse().ok().filter(|n| (1..=MAX_ARRAY_WORDS).contains(n));
            let words = lexer.read(&format!("a length of 1 to {MAX_ARRAY_WORDS}"), length)?;
            lexer.expect("]")?;
            Storage::Array(words)
        }
    };
    if !matches!(keyword, "var" | "array") && module.find_global(storage).is_some() {
        return Err(Diagnostic::error(name.span, format!("a module has only one `{keyword}`")));
    }
    let var = module.add_global(name.text, ty, storage);
    module.vars[var].initial = initial;
    define(&mut symbols.vars, name, var)
}
