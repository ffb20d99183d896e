//! Lowers the terminators that choose between blocks.

use alloc::{collections::BTreeSet, format, vec::Vec};

use silscope_core::{
    ids::Value,
    interpret::Trap,
    ir::{InstRef, Opcode},
};

use super::{Leaves, Lowered, Lowerer, body::Frame, shapes::Shape, unsupported};
use crate::{
    flow::{End, Node},
    ir::{Op, Type},
};

impl Lowerer<'_, '_> {
    pub(super) fn branch(&mut self, frame: &mut Frame, inst: InstRef) -> Lowered {
        let nodes = match inst.opcode() {
            Opcode::Br => [Some(self.node), None],
            _ => self.scalar(frame, inst.operand(0)).map(|condition| self.fork(condition))?,
        };
        for (edge, node) in inst.successors().zip(nodes) {
            let Some(node) = node else { continue };
            self.enter(node);
            let leaves = self.all_leaves(frame, edge.arguments)?;
            self.go_to(frame, edge.block, leaves)?;
        }
        Ok(())
    }

    /// Ends the current node, and gives a node for each of the arms that the value can select. The
    /// last arm takes every number that the others do not list.
    pub(super) fn dispatch(&mut self, value: Value, mut arms: Vec<Vec<u32>>) -> Vec<(usize, Node)> {
        arms.pop();
        if self.editor.is_literal(value) || arms.is_empty() {
            let number = self.editor.bits(value).unwrap_or(0) as u32;
            let arm = arms.iter().position(|numbers| numbers.contains(&number));
            return [(arm.unwrap_or(arms.len()), self.node)].into();
        }
        if let [numbers] = &arms[..]
            && let [number] = numbers[..]
        {
            let matches = self.editor.op_with(Op::Eq, value, number.into());
            return self
                .fork(matches)
                .into_iter()
                .enumerate()
                .filter_map(|(arm, node)| Some((arm, node?)))
                .collect();
        }
        let nodes = Vec::from_iter((0..=arms.len()).map(|_| self.new_node()));
        let word = self.editor.resize(Op::ZExt, value, Type::WORD);
        self.finish(End::Switch(word, arms), &nodes);
        nodes.into_iter().enumerate().collect()
    }

    /// For each arm of a `switch_enum` or `select_enum` that some case takes, those cases.
    pub(super) fn cases_by_arm(
        &self,
        inst: InstRef,
        shape: &Shape,
    ) -> Lowered<Vec<(usize, Vec<u32>)>> {
        let cx = self.program.cx;
        let Some(cases) = cx.cases(shape.ty).filter(|_| shape.is_enum) else {
            return unsupported(format!("the cases of `{}` are not known", cx.type_text(shape.ty)));
        };
        let mut arms = alloc::vec![Vec::new(); inst.members().count() + 1];
        (0..)
            .zip(cases)
            .for_each(|(number, case)| arms[inst.case_position(case.name)].push(number));
        Ok(arms.into_iter().enumerate().filter(|(_, cases)| !cases.is_empty()).collect())
    }

    pub(super) fn switch_enum(&mut self, frame: &mut Frame, inst: InstRef) -> Lowered {
        let shape = self.object_shape(frame, inst.operand(0))?;
        let (arms, tag) = (self.cases_by_arm(inst, &shape)?, self.tag(frame, inst.operand(0))?);
        if arms.is_empty() {
            return self.trap(Trap::unreachable());
        }
        let whole = self.leaves(frame, inst.operand(0))?;
        for (index, node) in
            self.dispatch(tag, arms.iter().map(|(_, cases)| cases.clone()).collect())
        {
            let (arm, cases) = &arms[index];
            if *arm >= inst.target_count() {
                self.abandon(node);
                continue;
            }
            self.enter(node);
            let leaves = match frame.function.params(inst.target(*arm)) {
                [] => Leaves::new(),
                // In ownership SSA, the default receives the enum itself.
                &[param, ..] if self.shape(frame, param)?.ty == shape.ty => whole.clone(),
                _ => whole.get(shape.parts[cases[0] as usize].cells()).unwrap_or_default().into(),
            };
            self.go_to(frame, inst.target(*arm), leaves)?;
        }
        Ok(())
    }

    pub(super) fn switch_value(&mut self, frame: &mut Frame, inst: InstRef) -> Lowered {
        let value = self.scalar(frame, inst.operand(0))?;
        let cases = inst.operands()[1..]
            .iter()
            .map(|&case| self.scalar(frame, case))
            .collect::<Lowered<Vec<_>>>()?;
        let mut seen = BTreeSet::new();
        let number = |&case: &Value| {
            self.editor
                .bits(case)
                .filter(|&bits| seen.insert(bits))
                .map(|bits| [bits as u32].into())
        };
        let numbers: Option<Vec<Vec<u32>>> = cases.iter().map(number).collect();
        let nodes = match numbers.filter(|_| self.editor.ty(value).words() == 1) {
            Some(numbers) => self.dispatch(value, [numbers, [Vec::new()].into()].concat()),
            None => self.compare_in_turn(value, &cases),
        };
        for (arm, node) in nodes {
            self.enter(node);
            match arm < inst.target_count() {
                true => self.go_to(frame, inst.target(arm), Leaves::new())?,
                false => self.abandon(node),
            }
        }
        Ok(())
    }

    fn compare_in_turn(&mut self, value: Value, cases: &[Value]) -> Vec<(usize, Node)> {
        let mut nodes = Vec::new();
        for (arm, &case) in cases.iter().enumerate() {
            let matches = self.editor.op(Op::Eq, &[value, case]);
            let [taken, next] = self.fork(matches);
            nodes.extend(taken.map(|node| (arm, node)));
            let Some(next) = next else { return nodes };
            self.enter(next);
        }
        nodes.push((cases.len(), self.node));
        nodes
    }
}
