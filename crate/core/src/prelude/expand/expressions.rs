//! What can stand where SIL has an operand.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{Builder, Operand, Scope};
use crate::{
    prelude::{
        library::{belongs, concrete},
        name::Name,
        reader::{Reader, Result, split_owner},
    },
    types::Type,
};

impl Builder<'_> {
    pub(super) fn operand<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<Operand> {
        self.operands(scope, reader)?.pop().map_or_else(|| reader.malformed(), Ok)
    }

    /// Only a call or an instruction gives other than one.
    pub(super) fn operands<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<Vec<Operand>> {
        if reader.eat("@") {
            let (owner, base) = split_owner(reader.until(|it| it == '('));
            let owner = owner.map(|owner| self.ty(scope, &mut Reader::new(owner))).transpose()?;
            reader.expect("(")?;
            let (labels, arguments) = self.arguments(scope, reader)?;
            return self.call(Name { base: base.into(), labels: Some(labels) }, owner, arguments);
        }
        let operand = if reader.eat("%") {
            self.named(scope, reader)?
        } else if reader.eat("$") {
            let ty = self.ty(scope, reader)?;
            reader.expect("(")?;
            let parts = self.arguments(scope, reader)?.1;
            self.construct(ty, parts)?
        } else if reader.eat("#") {
            let case = self.cx.symbol(reader.word());
            let payload =
                if reader.eat("(") { self.arguments(scope, reader)?.1.pop() } else { None };
            Operand::Case(case, payload.map(Box::new))
        } else if reader.eat("(") {
            Operand::Tuple(self.arguments(scope, reader)?.1)
        } else {
            return self.instruction(scope, reader);
        };
        Ok([operand].into())
    }

    /// All up to the closing bracket, with the labels.
    pub(super) fn arguments<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<(String, Vec<Operand>)> {
        let mut labels = String::new();
        let operands = reader.list(")", |reader| {
            let mut ahead = *reader;
            let label = ahead.word();
            if ahead.eat(":") {
                labels.extend([label, ":"]);
                *reader = ahead;
            }
            self.operand(scope, reader)
        })?;
        Ok((labels, operands))
    }

    pub(super) fn ty(&self, scope: &Scope<'_>, reader: &mut Reader<'_>) -> Result<Type> {
        reader.eat("$");
        Ok(concrete(self.cx, reader.ty(self.cx)?, &scope.instance.substitution))
    }

    /// `%range.lowerBound`.
    fn named(&mut self, scope: &Scope<'_>, reader: &mut Reader<'_>) -> Result<Operand> {
        let name = reader.word();
        let Some((_, operand)) = scope.values.iter().rfind(|it| it.0 == name) else {
            return Reader::new(name).malformed();
        };
        let mut operand = operand.clone();
        while reader.eat(".") {
            operand = self.field(operand, reader.word())?;
        }
        Ok(operand)
    }

    fn instruction<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<Vec<Operand>> {
        let sign = if reader.eat("-") { -1 } else { 1 };
        let operand = match reader.word() {
            word @ ("true" | "false") => self.boolean(word == "true"),
            "is_signed" => self.boolean(belongs(self.cx, self.ty(scope, reader)?, "Signed")),
            "bit_width" => self.int(self.shape(self.ty(scope, reader)?)?.scalar.width()),
            "lane_count" => self.int(self.lane_count(self.ty(scope, reader)?)?),
            "lanes" => self.lanes(scope, reader)?,
            "function_ref" => {
                let name = reader.expect("@").map(|()| reader.word())?;
                reader.expect("(")?;
                Operand::Function(name.into(), self.arguments(scope, reader)?.1)
            }
            "builtin" => {
                let name = reader.string()?;
                let to = if reader.at("$") { Some(self.ty(scope, reader)?) } else { None };
                reader.expect("(")?;
                let arguments = self.arguments(scope, reader)?.1;
                return self.builtin(name, to, arguments);
            }
            "apply" => {
                let (closure, arguments) = self.application(scope, reader)?;
                return self.invoke_and_rethrow(closure, &[], arguments);
            }
            word => match word.parse::<i128>() {
                Ok(number) => Operand::Literal(sign * number),
                Err(_) => return self.memory_instruction(word, scope, reader),
            },
        };
        Ok([operand].into())
    }

    /// `lanes $V, %i, operand` is a vector that has the operand in each lane `%i`.
    fn lanes<'t>(&mut self, scope: &mut Scope<'t>, reader: &mut Reader<'t>) -> Result<Operand> {
        let ty = self.ty(scope, reader)?;
        reader.expect(", %")?;
        let name = reader.word();
        reader.expect(",")?;
        let start = *reader;
        let mut vector = self.builtin("zeroInitializer", Some(ty), Vec::new())?;
        for lane in 0..self.lane_count(ty)? {
            *reader = start;
            scope.values.push((name, self.int(lane)));
            vector.extend([self.operand(scope, reader)?, self.int(lane)]);
            vector = self.builtin("insertelement", None, vector)?;
        }
        Ok(vector.swap_remove(0))
    }
}
