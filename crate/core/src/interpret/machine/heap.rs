//! Making and freeing objects, boxes and closures.

use alloc::rc::Rc;

use super::{LOOKUP_FUEL, Machine, fast, lifetime};
use crate::{
    interpret::{
        Trap,
        action::{Extent, Heap},
        layout::Layout,
        memory::{Blueprint, Kind},
        stop::{Outcome, fault, refusal, trap},
    },
    types::Type,
};

impl Machine<'_, '_> {
    pub(super) fn on_heap(&mut self, action: &Heap) -> Outcome {
        let (to, address) = match *action {
            Heap::AllocateArray { to, ref blueprint, count } => {
                (to, self.allocate(blueprint, self.get(count))?)
            }
            Heap::AllocateDynamic { to, metatype, ref tail } => {
                let (element, count) = tail.clone().unzip();
                let class = self.program.instance_type(self.get(metatype))?;
                (to, self.allocate_object(class, element, count.map_or(0, |it| self.get(it)))?)
            }
            Heap::AllocateRaw { to, bytes } => (to, self.allocate_raw(self.get(bytes))?),
            Heap::MakeClosure { to, ref blueprint, words } => {
                (to, self.memory.allocate_with(blueprint, &self.words_of(words))?)
            }
            Heap::StringLiteral { to, text } => (to, self.string_literal(text)?),
            Heap::Upgrade { to, reference, must_live } => {
                (to, self.upgrade(self.get(reference), must_live)?)
            }
            Heap::Global { to, name } => return self.global(to, name),
            Heap::BeginDying { object } => {
                return self.memory.get_mut(self.get(object)).map(|it| it.is_dying = true);
            }
            Heap::MakeImmortal { object } => {
                return self.memory.get_mut(self.get(object)).map(|it| it.references = 0);
            }
            Heap::FreeIfLive { address } => return self.free_if_live(self.get(address)),
            Heap::FreePartial { object, metatype } => {
                return self.free_partial(self.get(object), self.get(metatype));
            }
            Heap::FreeWithFrame { closure } => return self.free_with_frame(closure),
            Heap::Unshare { address } => return self.unshare(self.get(address)),
        };
        self.set(to, address);
        Ok(())
    }

    fn allocate(&mut self, blueprint: &Rc<Blueprint>, count: u64) -> Outcome<u64> {
        let address = self.memory.allocate(blueprint, count)?;
        self.charge(self.memory.get(address)?.cells.len() / 4).map(|()| address)
    }

    /// An instance of a class that is only known now, with `count` tail elements.
    pub(super) fn allocate_object(
        &mut self,
        class: Type,
        element: Option<Rc<Layout>>,
        count: u64,
    ) -> Outcome<u64> {
        self.charge(LOOKUP_FUEL)?;
        let blueprint = self.program.object_blueprint(class, element, self.span());
        self.allocate(&blueprint.map_err(refusal)?, count)
    }

    fn allocate_raw(&mut self, bytes: u64) -> Outcome<u64> {
        let (kind, span) = (Kind::Raw { bytes }, self.span());
        let blueprint = Blueprint { kind, ty: Type::UNKNOWN, head: None, element: None, span };
        self.charge(bytes.min(1 << 30) as usize / 32)?;
        self.allocate(&Rc::new(blueprint), 0)
    }

    fn free_partial(&mut self, object: u64, metatype: u64) -> Outcome {
        let (class, actual) =
            (self.program.instance_type(metatype)?, Rc::clone(&self.memory.get(object)?.blueprint));
        // The failing initializer has dealt with its own class's properties, but not a subclass's.
        let own = self.program.layouts.instance(class).map_err(refusal)?.parts().len();
        for part in actual.head.iter().flat_map(|head| head.parts().iter().skip(own)).rev() {
            self.destroy_at(object + part.offset as u64, &part.layout, Extent::Present)?;
        }
        self.memory.free(object)
    }

    fn unshare(&mut self, address: u64) -> Outcome {
        let shared = self.memory.load_word(address)?;
        if fast::release_unless_last(&mut self.memory, shared)? {
            let blueprint = Rc::clone(&self.memory.get(shared)?.blueprint);
            let layout =
                blueprint.element.as_ref().ok_or_else(|| fault("this is not an existential"))?;
            let words = self.memory.load_all(shared, layout.len())?;
            lifetime::copy(&mut self.memory, layout, &words)?;
            let own = self.memory.allocate_with(&blueprint, &words)?;
            self.memory.store(address, &[own])?;
        }
        Ok(())
    }

    fn upgrade(&mut self, reference: u64, must_live: bool) -> Outcome<u64> {
        let is_alive = self.memory.find(reference).is_some_and(|object| !object.is_dying);
        if must_live && !is_alive && reference != 0 {
            return Err(trap(Trap::fatal(
                "",
                "an unowned reference was read after its object was destroyed",
            )));
        }
        let strong = if is_alive { reference } else { 0 };
        fast::retain(&mut self.memory, strong).map(|()| strong)
    }
}
