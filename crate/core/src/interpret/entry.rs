//! Finding the function to run, and its signature as scalars.

use alloc::{format, string::String, vec::Vec};

use super::{ScalarType, Signature};
use crate::{
    Context,
    diagnostic::{Diagnostic, Span},
    ir::{FuncId, Function, Module},
    mangling,
    types::{BuiltinType, FunctionType, Parameter, Role, Type, TypeKind},
};

/// More arguments or results than this are refused.
const MOST_SCALARS: usize = 4096;

/// The name that people know a function by: `kernel(_:)`, or else its symbol.
pub fn display_name(cx: &Context, function: &Function) -> String {
    let symbol = cx.text(function.name);
    let from_comment = || function.comment.map_or(symbol, |it| cx.text(it)).into();
    mangling::swift_name(symbol).unwrap_or_else(from_comment)
}

/// The function with this SIL name, or else the only one with this Swift name, whose argument
/// labels may be left off: `kernel`, `kernel(_:scale:)`, `Gauge.read`.
pub fn find_entry(module: &Module, name: &str) -> Result<FuncId, Diagnostic> {
    let cx = &*module.context;
    let name = name.trim().trim_start_matches('@');
    let exact = module.find_function(cx.symbol(name));
    let mut found = Vec::from_iter(exact.filter(|&id| module[id].has_body()));
    if found.is_empty() {
        found.extend(
            module.definitions().filter(|(_, it)| is_called(cx, it, name)).map(|(id, _)| id),
        );
    }
    match (&found[..], exact) {
        (&[only], _) => Ok(only),
        ([], Some(id)) => {
            Err(Diagnostic::error(module[id].span, format!("`{name}` has no body in this file")))
        }
        ([], None) => Err(no_such_function(module, name)),
        (several, _) => {
            let error = Diagnostic::error(
                Span::default(),
                format!("{} functions are named `{name}`", several.len()),
            );
            let describe = |&id: &FuncId| {
                format!("`{}` is `{}`", cx.text(module[id].name), display_name(cx, &module[id]))
            };
            let notes = several.iter().take(8).map(describe);
            Err(notes
                .fold(error, Diagnostic::note)
                .note("give its argument labels, or its SIL name"))
        }
    }
}

fn is_called(cx: &Context, function: &Function, wanted: &str) -> bool {
    let symbol = cx.text(function.name);
    // swift-demangle writes `module.name(label: Type) -> Type`.
    let demangled = symbol.split_once('.').map(|(_, name)| String::from(name));
    let is_inner = symbol.contains(" in ") || symbol.contains(" of ");
    let names = [Some(display_name(cx, function)), demangled.filter(|_| !is_inner)];
    names.iter().flatten().any(|name| {
        let rest = name
            .strip_prefix(wanted)
            .or_else(|| name.strip_prefix("static ")?.strip_prefix(wanted));
        rest.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(['(', '<']) && !rest.contains(" in ")
        })
    })
}

fn no_such_function(module: &Module, name: &str) -> Diagnostic {
    let error =
        Diagnostic::error(Span::default(), format!("no function with a body is named `{name}`"));
    let runnable = module.definitions().filter(|&(id, _)| Signature::of(module, id).is_ok());
    let names = Vec::from_iter(
        runnable.take(8).map(|(_, it)| format!("`{}`", display_name(&module.context, it))),
    );
    if names.is_empty() {
        error
    } else {
        error.note(format!("these can be run: {}", names.join(", ")))
    }
}

/// What is left of an argument or a result once structs and tuples are flattened.
#[derive(Clone, Copy)]
pub enum Leaf {
    Scalar(ScalarType),
    /// A static method's `self`, which a call does not spell.
    Metatype(Type),
}

impl Leaf {
    pub fn word_count(self) -> usize {
        match self {
            Self::Scalar(ty) => ty.scalar().width().div_ceil(64) as usize,
            Self::Metatype(_) => 1,
        }
    }
}

pub struct Leaves {
    pub parameters: Vec<Leaf>,
    pub results: Vec<Leaf>,
}

impl Signature {
    /// Refuses a function that is not one from plain values to plain values.
    pub fn of(module: &Module, entry: FuncId) -> Result<Self, Diagnostic> {
        Leaves::of(module, entry).map(|leaves| leaves.signature())
    }
}

impl Leaves {
    pub fn of(module: &Module, entry: FuncId) -> Result<Self, Diagnostic> {
        let (cx, function) = (&*module.context, &module[entry]);
        let leaves = function.signature(cx).ok_or_else(|| "its type is not known".into());
        leaves.and_then(|ty| Self::of_type(cx, ty)).map_err(|reason| {
            Diagnostic::error(function.span, format!("`{}` cannot be the entry: {reason}", display_name(cx, function)))
                .note("an entry takes and returns integers, floats and `Bool`, or structs and tuples of them")
        })
    }

    fn of_type(cx: &Context, ty: &FunctionType) -> Result<Self, String> {
        if !ty.generics.is_empty() {
            return Err("it is generic".into());
        }
        if ty.is_coroutine() {
            return Err("it is a coroutine".into());
        }
        if let Some(indirect) = ty
            .params
            .iter()
            .chain(&ty.results)
            .find(|it| it.convention.is_address(Default::default()))
        {
            return Err(format!(
                "it passes `{}` as `{}`",
                cx.type_text(indirect.ty),
                indirect.convention
            ));
        }
        let flatten_all = |all: &mut dyn Iterator<Item = &Parameter>| {
            let (mut leaves, mut budget) = (Vec::new(), 16 * MOST_SCALARS);
            all.map(|it| it.ty)
                .try_for_each(|ty| flatten(cx, ty, &mut leaves, &mut budget))
                .map(|()| leaves)
        };
        Ok(Self {
            parameters: flatten_all(&mut ty.params.iter())?,
            results: flatten_all(&mut ty.with_role(Role::Plain))?,
        })
    }

    pub fn signature(&self) -> Signature {
        let scalar = |leaf: &Leaf| if let Leaf::Scalar(ty) = leaf { Some(*ty) } else { None };
        Signature {
            parameters: self.parameters.iter().filter_map(scalar).collect(),
            results: self.results.iter().filter_map(scalar).collect(),
        }
    }
}

fn flatten(
    cx: &Context,
    ty: Type,
    leaves: &mut Vec<Leaf>,
    budget: &mut usize,
) -> Result<(), String> {
    *budget = budget
        .checked_sub(1)
        .filter(|_| leaves.len() < MOST_SCALARS)
        .ok_or_else(|| format!("it passes more than {MOST_SCALARS} scalars"))?;
    if let Some(scalar) = scalar_type(cx, ty) {
        leaves.push(Leaf::Scalar(scalar));
    } else if let Some(instance) = cx.metatype_instance(ty).filter(|&it| !cx.is_existential(it)) {
        leaves.push(Leaf::Metatype(instance));
    } else if let Some(BuiltinType::Vector { lanes, element }) = cx.builtin_type(ty) {
        (0..lanes).try_for_each(|_| flatten(cx, element, leaves, budget))?;
    } else if let Some(fields) =
        cx.fields(ty).filter(|_| cx.is_trivial(ty) == Some(true) && !cx.is_infinite(ty))
    {
        let first = leaves.len();
        fields.iter().try_for_each(|field| flatten(cx, field.ty, leaves, budget))?;
        give_lanes_their_sign(cx, ty, &mut leaves[first..]);
    } else {
        return Err(format!("`{}` is not made of numbers alone", cx.type_text(ty)));
    }
    Ok(())
}

/// The lanes of `UInt8.SIMD4Storage` are a builtin vector's, which has no sign.
fn give_lanes_their_sign(cx: &Context, ty: Type, leaves: &mut [Leaf]) {
    if let TypeKind::Named { parent: Some(parent), name, .. } = cx.kind(ty)
        && cx.text(*name).starts_with("SIMD")
        && let Some(scalar) = scalar_type(cx, *parent)
    {
        leaves.fill(Leaf::Scalar(scalar));
    }
}

fn scalar_type(cx: &Context, ty: Type) -> Option<ScalarType> {
    let builtin = |ty: Type| match cx.builtin_type(ty)? {
        BuiltinType::Int(width @ 1..=128) => Some(ScalarType::Builtin(width as u8)),
        BuiltinType::Word => Some(ScalarType::Builtin(64)),
        BuiltinType::Float(width @ (32 | 64)) => Some(ScalarType::Float(width as u8)),
        _ => None,
    };
    let Some(name) = cx.base_name(ty) else { return builtin(ty) };
    let [only] = cx.fields(ty)? else { return None };
    match (cx.text(name).trim_end_matches(|it: char| it.is_ascii_digit()), builtin(only.ty)?) {
        ("Bool", ScalarType::Builtin(1)) => Some(ScalarType::Bool),
        ("Int", ScalarType::Builtin(width)) => Some(ScalarType::Signed(width)),
        ("UInt", ScalarType::Builtin(width)) => Some(ScalarType::Unsigned(width)),
        (_, inner) => Some(inner),
    }
}
