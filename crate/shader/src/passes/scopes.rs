//! Carries values to uses that stand outside the region that defines them.

use alloc::vec::Vec;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use silscope_core::ids::Value;

use super::promote::promote;
use crate::ir::{Editor, Kind, Region, Var};

/// Passes such values out as the results of constructs. Each must have been computed earlier in the
/// same iteration of every loop around its definition.
pub fn repair(editor: &mut Editor) {
    let vars = spill(editor);
    promote(editor, &vars);
}

/// Passes such values through new variables, and gives those.
pub fn spill(editor: &mut Editor) -> Vec<Var> {
    let (visible, homes, vars) = Default::default();
    let mut spiller = Spiller { editor, visible, homes, vars };
    spiller.load_at_uses(spiller.editor.body);
    if !spiller.vars.is_empty() {
        spiller.store_at_definitions(spiller.editor.body);
    }
    spiller.vars
}

struct Spiller<'a, 'b> {
    editor: &'a mut Editor<'b>,
    visible: SecondaryMap<Value, bool>,
    homes: SecondaryMap<Value, PackedOption<Var>>,
    vars: Vec<Var>,
}

impl Spiller<'_, '_> {
    fn load_at_uses(&mut self, region: Region) {
        let defined = self.open_region(region);
        defined.into_iter().for_each(|value| self.visible[value] = false);
    }

    /// Gives the values that the region has made visible.
    fn open_region(&mut self, region: Region) -> Vec<Value> {
        let mut defined = self.editor.regions[region].params.to_vec();
        defined.iter().for_each(|&param| self.visible[param] = true);
        for inst in self.editor.take(region) {
            for (index, arg) in self.editor.resolve_args(inst).into_iter().enumerate() {
                if !self.visible[arg] && !self.editor.is_literal(arg) {
                    self.editor.derive_from(inst);
                    let home = self.home(arg);
                    self.editor.insts[inst].args[index] = self.editor.load(home, None);
                }
            }
            self.editor.keep(inst);
            let data = &self.editor.insts[inst];
            let (kind, regions, results) = (data.kind, data.regions.clone(), data.results.clone());
            if let (Kind::Loop, &[body, continuing]) = (kind, &regions[..]) {
                let shared = self.open_region(body);
                self.load_at_uses(continuing);
                shared.into_iter().for_each(|value| self.visible[value] = false);
            } else {
                regions.into_iter().for_each(|inner| self.load_at_uses(inner));
            }
            self.editor.at = region;
            results.iter().for_each(|&result| self.visible[result] = true);
            defined.extend(results);
        }
        defined
    }

    fn home(&mut self, value: Value) -> Var {
        self.homes[value].expand().unwrap_or_else(|| {
            let (name, ty) = (self.editor.values[value].name.clone(), self.editor.ty(value));
            let var = self.editor.add_temporary(name.as_deref(), ty);
            self.homes[value] = var.into();
            self.vars.push(var);
            var
        })
    }

    fn store_at_definitions(&mut self, region: Region) {
        let insts = self.editor.take(region);
        self.store(&self.editor.regions[region].params.clone());
        for inst in insts {
            self.editor.keep(inst);
            for inner in self.editor.insts[inst].regions.clone() {
                self.store_at_definitions(inner);
            }
            self.editor.at = region;
            self.editor.derive_from(inst);
            self.store(&self.editor.insts[inst].results.clone());
        }
    }

    fn store(&mut self, values: &[Value]) {
        for &value in values {
            if let Some(home) = self.homes[value].expand() {
                self.editor.store(home, value);
            }
        }
    }
}
