//! Reads from a step's log what it did to one function.

use hashbrown::HashMap;
use silscope_core::{
    history::{self, ChangeKind},
    ids::{FuncId, Inst, Site},
};
use silscope_shader as shader;

use super::{Snapshot, Stage, Timeline, lines};
use crate::{
    history::{History, Refusal, Rewrite, Story},
    ir::Ir,
    listing::{Language, LineId, Listing},
};

impl Snapshot {
    fn rewrites_of(&self, function: usize) -> impl Iterator<Item = &history::Rewrite> {
        self.changes.get(&function).into_iter().flatten().map(|&at| &self.log.rewrites[at])
    }
}

impl Timeline {
    pub(super) fn tell(&self, function: usize, step: usize) -> Story {
        let snapshot = &self.snapshots[step];
        let mut story = Story::default();
        let Some(id) = self.catalogue.id(function, snapshot.language()).filter(|_| step > 0) else {
            return story;
        };
        let earlier = &self.snapshots[step - 1];
        let place = |site: Site| {
            Some((self.catalogue.position(site.function, earlier.language())?, site.inst.into()))
        };
        for history::Rewrite { reason, changes, .. } in snapshot.rewrites_of(function) {
            let lines = changes.iter().map(|change| change.inst.into()).collect();
            story.rewrites.push(Rewrite { reason: reason.clone(), lines });
            for change in changes {
                let line = LineId::from(change.inst);
                match change.kind {
                    ChangeKind::Created { from } => {
                        story.origins.extend(from.and_then(place).map(|origin| (line, origin)));
                    }
                    ChangeKind::Replaced { by: Some(by) } => {
                        _ = story.replacements.insert(line, by.into())
                    }
                    _ => {}
                }
            }
        }
        let refusals = snapshot.log.refusals.iter().filter(|remark| remark.about.function == id);
        story.refusals.extend(refusals.map(|remark| Refusal {
            line: remark.about.inst.into(),
            obstacle: remark.obstacle.map(LineId::from),
            reason: remark.reason.clone(),
        }));
        match (&snapshot.stage, earlier.language(), snapshot.ir()) {
            (_, Language::Sil, Some(Ir::Shader(module))) => {
                let origin = |inst: Inst| {
                    Some((inst.into(), place(module.origin(Site { function: id, inst })?)?))
                };
                let listing = self.listing(function, step);
                let insts = listing.instructions().map(|line| Inst::from_u32(line.id.number()));
                story.origins = insts.filter_map(origin).collect();
            }
            (Stage::Spirv(_), ..) => {
                let origins =
                    sites(snapshot.printed()).filter_map(|(line, site)| Some((line, place(site)?)));
                story.origins = origins.collect();
            }
            (Stage::Wgsl(_), ..) => {
                let spirv = first_lines(earlier.printed());
                let origin = |(line, site)| Some((line, (place(site)?.0, *spirv.get(&site)?)));
                story.origins = sites(snapshot.printed()).filter_map(origin).collect();
                let listing = self.listing(function, step - 1);
                story.replacements = absorbers(&listing, earlier.printed(), snapshot.printed());
            }
            _ => {}
        }
        story
    }

    /// How many instructions a step adds and removes. SIL is not printed for this, and SPIR-V and
    /// WGSL are not counted, so that the list of steps costs next to nothing.
    pub(super) fn size_change(&self, function: usize, step: usize) -> (usize, usize) {
        let snapshot = &self.snapshots[step];
        let earlier = step.checked_sub(1).and_then(|step| self.snapshots[step].ir());
        let id = self.catalogue.id(function, snapshot.language());
        let Some(id) = id.filter(|_| step == 0 || snapshot.changes.contains_key(&function)) else {
            return (0, 0);
        };
        match (earlier, snapshot.ir()) {
            (Some(Ir::Sil(old)), Some(Ir::Sil(new))) => {
                (only_in(new, old, id), only_in(old, new, id))
            }
            (_, Some(Ir::Sil(new))) if new.has_function(id) => (new[id].all_insts().count(), 0),
            (Some(Ir::Shader(_)), Some(Ir::Shader(_)))
                if snapshot.rewrites_of(function).next().is_some() =>
            {
                net_change(snapshot.rewrites_of(function))
            }
            (_, Some(Ir::Shader(_))) => (self.listing(function, step).instructions().count(), 0),
            _ => (0, 0),
        }
    }
}

/// The lines of SPIR-V or WGSL that stand for an instruction of the shader IR.
fn sites(printed: &shader::Listing) -> impl DoubleEndedIterator<Item = (LineId, Site)> {
    printed.lines.iter().enumerate().filter_map(|(index, line)| {
        Some((lines::at(index), Site { function: line.function?, inst: line.inst? }))
    })
}

fn first_lines(printed: &shader::Listing) -> HashMap<Site, LineId> {
    sites(printed).rev().map(|(line, site)| (site, line)).collect()
}

/// For each line of SPIR-V, the line of WGSL that has it: its own, or the one into whose expression
/// it has gone.
fn absorbers(
    listing: &Listing,
    spirv: &shader::Listing,
    wgsl: &shader::Listing,
) -> HashMap<LineId, LineId> {
    let wgsl = first_lines(wgsl);
    let mut absorbers: HashMap<LineId, LineId> = HashMap::new();
    for (line, site) in sites(spirv).rev() {
        let Some(&absorber) = wgsl.get(&site).or(absorbers.get(&line)) else { continue };
        absorbers.insert(line, absorber);
        let operands = listing.line(line).into_iter().flat_map(|it| listing.names().mentions(it));
        absorbers.extend(
            operands.map(|(_, at)| lines::at(at)).filter(|&it| it < line).map(|it| (it, absorber)),
        );
    }
    absorbers
}

fn only_in(
    one: &silscope_core::ir::Module,
    other: &silscope_core::ir::Module,
    id: FuncId,
) -> usize {
    let insts = one.has_function(id).then(|| one[id].all_insts()).into_iter().flatten();
    insts.filter(|inst| !(other.has_function(id) && other[id].has_inst(inst.id))).count()
}

fn net_change<'a>(rewrites: impl Iterator<Item = &'a history::Rewrite>) -> (usize, usize) {
    let mut balances: HashMap<Inst, i32> = HashMap::new();
    for change in rewrites.flat_map(|rewrite| &rewrite.changes) {
        match change.kind {
            ChangeKind::Created { .. } => *balances.entry(change.inst).or_default() += 1,
            ChangeKind::Erased => *balances.entry(change.inst).or_default() -= 1,
            _ => {}
        }
    }
    let count = |sign| balances.values().filter(|balance| balance.signum() == sign).count();
    (count(1), count(-1))
}
