//! Variables that a tool follows from one stop to the next, wherever the script goes in between.

use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Home, Slot, VariableKind};
use hotstep_layout::Value;
use hotstep_runtime::{Context, Rooted};

use crate::inspector::{UNCAPTURED, visible_variables};
use crate::reader::Rebuilt;
use crate::{Inspector, VirtualFrame};

#[derive(Clone, Copy)]
enum Place {
    /// What is held is the value, which never changes.
    Fixed,
    /// What is held is a context.
    Field(u32),
    /// What is held is the value that was last read from a frame of this function.
    Frame(FunctionId, Slot),
}

pub struct Binding {
    pub name: Rc<str>,
    pub(crate) kind: VariableKind,
    place: Place,
    /// A list of one.
    held: Rooted,
}

impl Binding {
    /// `Value::EMPTY` until it is initialized.
    pub fn value(&self) -> Value {
        match self.place {
            Place::Field(index) => Context::from_value(self.held[0])
                .expect("a field is a context's")
                .get(index),
            Place::Fixed | Place::Frame(..) => self.held[0],
        }
    }

    /// The function in whose frame it lives, if it does. It then needs [`Inspector::refresh`].
    pub fn owner(&self) -> Option<FunctionId> {
        match self.place {
            Place::Frame(function, _) => Some(function),
            Place::Fixed | Place::Field(_) => None,
        }
    }
}

impl Inspector<'_> {
    /// The variable that a name, or `this`, means in a frame; nothing for a global.
    pub fn bind(
        &mut self,
        frame: &VirtualFrame,
        name: &str,
    ) -> Result<Option<Binding>, &'static str> {
        let mut held = self.vm.list();
        if let Some(this) = self.receiver(frame).filter(|_| name == "this") {
            held.push(this);
            return Ok(Some(Binding {
                name: name.into(),
                kind: VariableKind::This,
                place: Place::Fixed,
                held,
            }));
        }
        let Some(it) = visible_variables(frame)
            .into_iter()
            .find(|it| &*it.variable.name == name)
        else {
            return Ok(None);
        };
        let (place, value) = match self.field(frame, &it) {
            Some((context, index)) => (Place::Field(index), context.value()),
            None => {
                let module = self.module_frame(frame);
                let (owner, slot) = it.frame_slot(frame, module.as_ref()).ok_or(UNCAPTURED)?;
                (
                    Place::Frame(owner.function(), slot),
                    self.read_slot(owner, slot).ok_or(UNCAPTURED)?,
                )
            }
        };
        held.push(value);
        Ok(Some(Binding {
            name: name.into(),
            kind: it.variable.kind,
            place,
            held,
        }))
    }

    /// Reads a variable from its owner's frame again. Gives false if that has left the variable's scope.
    pub fn refresh(&mut self, binding: &mut Binding, owner: &VirtualFrame) -> bool {
        let Place::Frame(_, slot) = binding.place else {
            return true;
        };
        let mut variables = owner
            .scope()
            .into_iter()
            .flat_map(|it| it.chain())
            .flat_map(|it| &it.variables);
        let is_in_scope =
            variables.any(|it| it.home == Home::Frame(slot) && it.name == binding.name);
        // An object that the optimizer removed would be another one at each reading.
        if let Some(value) = self.jit.read_plain(owner, slot).filter(|_| is_in_scope) {
            binding.held[0] = value;
        }
        is_in_scope
    }

    fn read_slot(&mut self, frame: &VirtualFrame, slot: Slot) -> Option<Value> {
        let mut rebuilt = Rebuilt::new(self.vm);
        Some(self.jit.read(self.vm, frame, slot, &mut rebuilt)?.0)
    }
}
