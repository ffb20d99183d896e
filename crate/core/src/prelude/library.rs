//! The templates, and finding the one that fits a call.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{
    name::Name,
    reader::{Reader, Result, split_owner},
};
use crate::{
    Context,
    types::{Substitution, Type, TypeKind},
};

/// The first template that fits is taken, so the general ones come last.
const SOURCES: [&str; 11] = [
    include_str!("templates/integers.sil"),
    include_str!("templates/conversions.sil"),
    include_str!("templates/floats.sil"),
    include_str!("templates/simd.sil"),
    include_str!("templates/random.sil"),
    include_str!("templates/ranges.sil"),
    include_str!("templates/slices.sil"),
    include_str!("templates/arrays.sil"),
    include_str!("templates/adapters.sil"),
    include_str!("templates/sequences.sil"),
    include_str!("templates/basics.sil"),
];

/// The templates by their base name.
pub struct Library(HashMap<String, Vec<Template>>);

#[derive(Clone, Copy)]
struct Template {
    header: &'static str,
    body: &'static str,
    /// The words for its holes `{0}`, `{1}` and so on.
    row: &'static str,
}

/// A call that wants a body.
#[derive(Clone)]
pub struct Query {
    pub name: Name,
    /// The type of which it calls a static member or an initializer.
    pub owner: Option<Type>,
    /// `self` comes last. A literal has no type yet.
    pub arguments: Vec<Option<Type>>,
    pub results: Option<Vec<Type>>,
}

/// A template with types for its parameters.
pub struct Instance {
    pub body: String,
    pub substitution: Substitution,
    pub params: Vec<Param>,
    /// The new values of its `inout` parameters, and then its results.
    pub returned: Vec<Type>,
    labels: String,
}

pub struct Param {
    pub name: String,
    /// An address if the template works on the caller's memory.
    pub ty: Type,
    pub is_inout: bool,
}

impl Library {
    pub fn new() -> Self {
        let mut templates = HashMap::<String, Vec<Template>>::new();
        for item in SOURCES.iter().flat_map(|source| source.split_terminator("\n}\n")) {
            let Some((before, rest)) = item.rsplit_once("\nsil ") else { continue };
            let Some((header, body)) = rest.split_once(" {\n") else { continue };
            for row in before.rsplit_once("\nfor ").map_or("", |(_, rows)| rows).split(';') {
                let head = filled(header.split('(').next().unwrap_or(header), row);
                let head = head.split('(').next().unwrap_or(&head);
                templates.entry_ref(split_owner(head).1).or_default().push(Template {
                    header,
                    body,
                    row,
                });
            }
        }
        Self(templates)
    }

    /// Without labels, a query must not fit templates that only their labels tell apart.
    pub fn find(&self, cx: &Context, query: &Query) -> Option<Instance> {
        let mut fitting =
            self.0.get(&query.name.base)?.iter().filter_map(|it| it.fit(cx, query).ok()?);
        let first = fitting.next()?;
        (query.name.labels.is_some() || fitting.all(|other| other.labels == first.labels))
            .then_some(first)
    }
}

fn filled(text: &str, row: &str) -> String {
    let fill = |text: String, (hole, word)| text.replace(&format!("{{{hole}}}"), word);
    row.split_whitespace().enumerate().fold(text.into(), fill)
}

impl Template {
    fn fit(self, cx: &Context, query: &Query) -> Result<Option<Instance>> {
        let header = filled(self.header, self.row);
        let mut reader = Reader::new(&header);
        let owner = split_owner(reader.until(|it| it == '(')).0;
        let owner = owner.map(|owner| Reader::new(owner).ty(cx)).transpose()?;
        let mut labels = String::new();
        reader.expect("(")?;
        let params = reader.list(")", |reader| param(cx, reader, &mut labels))?;
        let mut params = Vec::from_iter(params.into_iter().flatten());
        let results = match reader.eat("->") {
            true if reader.eat("(") => reader.list(")", |reader| reader.ty(cx))?,
            true => [reader.ty(cx)?].into(),
            false => Vec::new(),
        };
        if params.len() != query.arguments.len()
            || query.name.labels.as_ref().is_some_and(|wanted| *wanted != labels)
            || query.results.as_ref().is_some_and(|wanted| wanted.len() != results.len())
        {
            return Ok(None);
        }

        let arguments = params.iter().zip(&query.arguments).rev();
        let typed = arguments.clone().filter_map(|(param, &actual)| Some((param.ty, actual?)));
        let owners = owner.map(|owner| (owner, query.owner.unwrap_or(Type::UNKNOWN)));
        let wanted = results.iter().copied().zip(query.results.iter().flatten().copied());
        let Some(mut substitution) = unify(cx, owners.into_iter().chain(typed).chain(wanted))
        else {
            return Ok(None);
        };
        let int = cx.named_type(cx.symbol("Int"), &[]);
        for (param, _) in arguments.filter(|(_, actual)| actual.is_none()) {
            bind(cx, param.ty, int, &mut substitution);
        }
        let concrete = |ty: Type| concrete(cx, ty, &substitution);
        while reader.eat("where") || reader.eat(",") {
            let subject = concrete(reader.ty(cx)?);
            reader.expect(":")?;
            if !belongs(cx, subject, reader.word()) {
                return Ok(None);
            }
        }
        params.iter_mut().for_each(|param| param.ty = concrete(param.ty));
        let inouts = params.iter().filter(|it| it.is_inout).map(|it| it.ty);
        let returned = inouts.chain(results.into_iter().map(concrete)).collect();
        Ok(Some(Instance {
            body: filled(self.body, self.row),
            substitution,
            params,
            returned,
            labels,
        }))
    }
}

/// `label %name : inout Type`. A label alone is that of an argument that SIL does not pass.
fn param(cx: &Context, reader: &mut Reader<'_>, labels: &mut String) -> Result<Option<Param>> {
    if !reader.at("%") {
        labels.extend([reader.word(), ":"]);
    }
    if !reader.eat("%") {
        return Ok(None);
    }
    let name = reader.word().into();
    reader.expect(":")?;
    Ok(Some(Param { name, is_inout: reader.eat("inout "), ty: reader.ty(cx)? }))
}

/// What makes each pattern the type beside it.
pub fn unify(
    cx: &Context,
    pairs: impl Iterator<Item = (Type, Type)> + Clone,
) -> Option<Substitution> {
    let mut substitution = Substitution::default();
    pairs.clone().for_each(|(pattern, actual)| bind(cx, pattern, actual, &mut substitution));
    let agrees = |(pattern, actual): (Type, Type)| {
        !actual.is_unknown() && concrete(cx, pattern, &substitution).object() == actual.object()
    };
    pairs.into_iter().all(agrees).then_some(substitution)
}

pub fn concrete(cx: &Context, ty: Type, substitution: &Substitution) -> Type {
    cx.canonical(cx.substitute_sil(ty, substitution))
}

/// An associated type says nothing about the type that it belongs to.
fn bind(cx: &Context, pattern: Type, actual: Type, substitution: &mut Substitution) {
    match cx.kind(pattern) {
        TypeKind::Member { .. } => {}
        TypeKind::Param(_) => cx.match_type(pattern, actual, substitution),
        _ => {
            let parts = cx.children(pattern).into_iter().zip(cx.children(actual));
            parts.for_each(|(pattern, actual)| bind(cx, pattern, actual, substitution));
        }
    }
}

pub fn is_users(cx: &Context, ty: Type) -> bool {
    cx.nominal(ty).is_some_and(|nominal| !nominal.span.is_nowhere())
}

/// Whether a type is of a family that a `where` clause names.
pub fn belongs(cx: &Context, ty: Type, family: &str) -> bool {
    let name = cx.base_name(ty).filter(|_| !is_users(cx, ty)).map_or("", |name| cx.text(name));
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let has = |member: &str| !cx.member_type(ty, cx.symbol(member)).is_unknown();
    match family {
        "Signed" => stem == "Int",
        "Unsigned" => stem == "UInt",
        "Integer" => matches!(stem, "Int" | "UInt"),
        "FloatingPoint" => matches!(stem, "Float" | "Double"),
        "Number" => matches!(stem, "Int" | "UInt" | "Float" | "Double"),
        // A `SIMD4`, its mask or its storage.
        "Vector" => name.starts_with("SIMD"),
        "Sequence" => has("Iterator"),
        "Collection" => has("Iterator") && has("Index"),
        "Strideable" => has("Stride"),
        "RawRepresentable" => has("RawValue"),
        _ => stem == family || cx.supertypes(ty).contains(&cx.named_type(cx.symbol(family), &[])),
    }
}
