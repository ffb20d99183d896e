//! `as?`: looks through optionals and existentials on both sides, as Swift's runtime does.

use alloc::{format, rc::Rc, vec, vec::Vec};

use super::{Machine, lifetime};
use crate::{
    Symbol,
    interpret::{
        layout::{Layout, Part},
        memory::{Blueprint, Kind},
        stop::{Outcome, refusal},
    },
    types::{Type, TypeKind},
};

/// How many optionals and existentials may wrap a value that is cast.
const MOST_WRAPPERS: usize = 64;

impl Machine<'_, '_> {
    /// Gives a new copy of the value with the layout `to`, if it has that type.
    pub(super) fn cast(
        &mut self,
        words: &[u64],
        from: &Rc<Layout>,
        to: &Rc<Layout>,
    ) -> Outcome<Option<Vec<u64>>> {
        self.cast_within(words, from, to, MOST_WRAPPERS)
    }

    fn cast_within(
        &mut self,
        words: &[u64],
        from: &Rc<Layout>,
        to: &Rc<Layout>,
        depth: usize,
    ) -> Outcome<Option<Vec<u64>>> {
        let cx = self.program.cx;
        let depth = depth
            .checked_sub(1)
            .ok_or_else(|| refusal("this casts a value in too many wrappers"))?;
        if from.ty == to.ty {
            return lifetime::copy(&mut self.memory, from, words).map(|()| Some(words.into()));
        }
        if cx.is_existential(from.ty)
            && let Blueprint { kind: Kind::Box, element: Some(inner), .. } =
                &*Rc::clone(&self.memory.get(words[0])?.blueprint)
        {
            return self.cast_within(
                &self.memory.load_all(words[0], inner.len())?,
                inner,
                to,
                depth,
            );
        }
        let is_nil = self.wrapped(from).is_some_and(|(case, _)| from.case_of(words[0]) != case);
        match (self.wrapped(from), self.wrapped(to)) {
            (Some(_), Some((case, _))) if is_nil => Ok(Some(with_case(to, 1 - case, &[]))),
            (_, Some((case, payload))) => {
                let inner = self.cast_within(words, from, &payload.layout, depth)?;
                Ok(inner.map(|inner| with_case(to, case, &inner)))
            }
            (Some((_, payload)), None) if !self.is_any(to.ty) => {
                let inner = &words[payload.offset..][..payload.layout.len()];
                if is_nil { Ok(None) } else { self.cast_within(inner, &payload.layout, to, depth) }
            }
            _ => self.cast_unwrapped(words, from, to),
        }
    }

    fn cast_unwrapped(
        &mut self,
        words: &[u64],
        from: &Rc<Layout>,
        to: &Rc<Layout>,
    ) -> Outcome<Option<Vec<u64>>> {
        let cx = self.program.cx;
        let is_metatype = cx.metatype_instance(from.ty).is_some();
        if let Some(wanted) = cx.metatype_instance(to.ty) {
            let fits =
                is_metatype && self.is_subtype(self.program.instance_type(words[0])?, wanted)?;
            return Ok(fits.then(|| words.into()));
        }
        let is_object = cx.is_reference(from.ty);
        let ty = if is_object { self.memory.get(words[0])?.blueprint.ty } else { from.ty };
        if !is_object && cx.base_name(cx.unprefixed(to.ty)) == Some(Symbol::ANY_OBJECT) {
            return Err(refusal("this cast would wrap a value in an object"));
        }
        if !self.is_subtype(ty, to.ty)? {
            return Ok(None);
        }
        lifetime::copy(&mut self.memory, from, words)?;
        let is_error = cx.composed(to.ty) == [cx.named_type(Symbol::ERROR, &[])];
        if !cx.is_existential(to.ty) || cx.is_reference(to.ty) && !is_error {
            return Ok(Some(words.into()));
        }
        let layout = self.program.layouts.of(ty).map_err(refusal)?;
        let blueprint = Blueprint::of(Kind::Box, layout, self.span());
        self.memory.allocate_with(&blueprint, words).map(|it| Some([it].into()))
    }

    /// The position and the payload of `some`, if this is an optional.
    fn wrapped(&self, layout: &Layout) -> Option<(usize, Part)> {
        let cx = self.program.cx;
        let case = cx
            .case_index(layout.ty, Symbol::SOME)
            .filter(|_| cx.base_name(layout.ty) == Some(Symbol::OPTIONAL))?;
        Some((case, layout.payload(case)?))
    }

    fn is_any(&self, ty: Type) -> bool {
        self.program
            .cx
            .composed(ty)
            .iter()
            .all(|&it| self.program.cx.base_name(it) == Some(Symbol::ANY_TYPE))
    }

    /// Refuses where the answer depends on what the file does not say.
    fn is_subtype(&self, ty: Type, wanted: Type) -> Outcome<bool> {
        let cx = self.program.cx;
        let is_local = |ty: Type| cx.nominal(ty).is_some_and(|it| !it.span.is_nowhere());
        let is_generic = !cx.type_arguments(ty).is_empty();
        let fits = |bound: Type| match cx.base_name(bound) {
            _ if cx.ancestry(ty).any(|it| it == cx.lowered(bound)) => Some(true),
            Some(Symbol::ANY_TYPE) => Some(true),
            Some(Symbol::ANY_OBJECT) => Some(cx.nominal(ty).is_some_and(|it| it.is_class())),
            _ if cx.is_existential(bound) => {
                let is_declared = cx.supertypes(ty).contains(&bound);
                let may_be_conditional = is_generic
                    && !cx.nominal(ty)?.inherits.iter().any(|&it| cx.canonical(it) == bound);
                let is_certain = if is_declared { !may_be_conditional } else { is_local(bound) };
                is_certain.then_some(is_declared)
            }
            // Collections, tuples and functions convert part by part.
            Some(Symbol::ARRAY | Symbol::DICTIONARY) if cx.path(ty) == cx.path(bound) => None,
            _ => match (cx.kind(ty), cx.kind(bound)) {
                (TypeKind::Tuple(_), TypeKind::Tuple(_))
                | (TypeKind::Function(_), TypeKind::Function(_)) => None,
                _ => Some(false),
            },
        };
        let answers: Option<Vec<bool>> = cx.composed(wanted).into_iter().map(fits).collect();
        answers.map(|answers| !answers.contains(&false)).ok_or_else(|| {
            refusal(format!(
                "this file does not tell whether `{}` can be cast to `{}`",
                cx.type_text(ty),
                cx.type_text(wanted)
            ))
        })
    }
}

fn with_case(layout: &Layout, case: usize, payload: &[u64]) -> Vec<u64> {
    let mut words = vec![0; layout.len()];
    words[0] = layout.tag(case).unwrap_or(0);
    let offset = layout.payload(case).map_or(0, |part| part.offset);
    words[offset..][..payload.len()].copy_from_slice(payload);
    words
}
