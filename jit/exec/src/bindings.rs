//! Variables that a tool follows from one stop to the next, wherever the script goes in between, and vigils over
//! expressions of them.
//!
//! A thunk cannot find another function's frame. So a variable that lives in one has a copy, which the thunks of that
//! activation's own stop sites keep up to date. Where that would not do, the vigil is in doubt: see [`Prospect`].

use std::cell::Cell;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Home, Op, Slot, VariableKind};
use hotstep_codegen::Generic;
use hotstep_layout::Value;
use hotstep_records::InlineId;
use hotstep_runtime::{Context, Rooted};

use crate::code::Code;
use crate::coroutines::suspension_at;
use crate::function::Function;
use crate::inspector::{UNCAPTURED, variables_in};
use crate::quiet::Program;
use crate::{Formula, Halt, Inspector, VirtualFrame};

#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// What is held is the value, which never changes.
    Fixed,
    /// What is held is a context.
    Field(u32),
    /// What is held is the value that was last read from a frame of this function.
    Frame(FunctionId, Slot),
}

/// The words of a binding that thunks read. They keep nothing alive.
pub(crate) struct Held {
    pub name: Rc<str>,
    pub value: Cell<u64>,
    /// The frame pointer of the variable's activation, and its [`activation_tag`]; zero if it may be elsewhere next.
    pub fp: Cell<u64>,
    pub tag: Cell<u64>,
    /// If a frame above this runs, the activation is gone.
    pub ceiling: Cell<u64>,
}

pub struct Binding {
    pub name: Rc<str>,
    pub(crate) kind: VariableKind,
    place: Place,
    /// A list of one.
    kept: Rooted,
    held: Rc<Held>,
    /// Up to its activation's next stop point, what is held is right wherever another function could ask.
    is_steady: bool,
}

/// Keeps the observer from hearing of the stop sites at which a thunk finds an expression unchanged.
pub struct Vigil {
    pub(crate) program: Option<Rc<Program>>,
    pub(crate) variables: Vec<(Place, Rc<Held>)>,
    /// Its value in both encodings, or `Value::EXCEPTION` if it throws. Zero is doubt.
    pub(crate) expected: [Cell<u64>; 2],
}

/// What a frame may do to one of its slots before its next stop point.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Prospect {
    /// It writes the slot, and then runs other script code.
    calls_after_writing: bool,
    /// It returns from a call that is inlined, which no frame pointer would tell.
    vanishes: bool,
    suspends: bool,
}

impl Prospect {
    pub fn of(function: &Function, frame: InlineId, from: BytecodeOffset, slot: Slot) -> Prospect {
        let (bytecode, mut prospect) = (function.bytecode(), Prospect::default());
        let (mut work, mut seen) = (vec![(from, false)], rustc_hash::FxHashSet::default());
        while let Some((at, has_written)) = work.pop() {
            let op = bytecode.op(at);
            if !seen.insert((at, has_written)) || op.is_stop_point() && at != from {
                continue;
            }
            prospect.calls_after_writing |= has_written && Generic::has_site(op);
            prospect.vanishes |= op == Op::Return && frame != InlineId::ROOT;
            prospect.suspends |=
                function.can_suspend() && suspension_at(&bytecode.ops[at.index()..]).is_some();
            let next = op.falls_through().then(|| at.next());
            let targets = bytecode.jump_targets(op).chain(next);
            work.extend(targets.map(|to| (to, has_written || op == Op::SetLocal(slot))));
        }
        prospect
    }
}

/// Tells apart the activations that can be at one frame pointer.
pub(crate) fn activation_tag(code: &Code, frame: InlineId) -> u64 {
    u64::from(code.record.id.0) << 32 | u64::from(frame.0)
}

impl Function {
    pub(crate) fn has_in_scope(&self, at: BytecodeOffset, slot: Slot, name: &str) -> bool {
        let scopes = self.shown_scope(at).into_iter();
        let mut variables = scopes
            .flat_map(|it| it.chain())
            .flat_map(|it| &it.variables);
        variables.any(|it| it.home == Home::Frame(slot) && &*it.name == name)
    }

    /// Whether it is the statement that begins each activation, and that none comes back to.
    pub(crate) fn is_first_statement(&self, at: BytecodeOffset) -> bool {
        let mut ops = self.bytecode().iter();
        let first = ops.find(|&(_, op)| op.is_stop_point() || op == Op::LoopHeader);
        first.is_some_and(|(offset, op)| op.is_stop_point() && offset == at)
    }
}

impl Binding {
    /// `Value::EMPTY` until it is initialized.
    pub fn value(&self) -> Value {
        match self.place {
            Place::Field(index) => Context::from_value(self.kept[0])
                .expect("a field is a context's")
                .get(index),
            Place::Fixed | Place::Frame(..) => self.kept[0],
        }
    }

    /// The context that it lives in, or the object that `this` is.
    pub fn holder(&self) -> Option<Value> {
        self.owner().is_none().then(|| self.kept[0])
    }

    /// The function in whose frame it lives, if it does. It then needs [`Inspector::refresh`].
    pub fn owner(&self) -> Option<FunctionId> {
        match self.place {
            Place::Frame(function, _) => Some(function),
            Place::Fixed | Place::Field(_) => None,
        }
    }

    /// Its activation is suspended, or about to be.
    pub fn note_absence(&mut self) {
        self.held.value.set(self.kept[0].bits());
        self.held.fp.set(0);
        self.held.ceiling.set(u64::MAX);
    }
}

impl Vigil {
    pub(crate) fn lives_in(&self, function: FunctionId) -> bool {
        let mut places = self.variables.iter();
        places.any(|(place, _)| matches!(*place, Place::Frame(owner, _) if owner == function))
    }

    /// The observer hears of the next stop site.
    pub(crate) fn doubt(&self) {
        self.expected[0].set(0);
    }
}

impl Inspector<'_> {
    /// The variable that a name, a private name or `this` means in a frame; nothing for a global.
    pub fn bind(
        &mut self,
        frame: &VirtualFrame,
        name: &str,
    ) -> Result<Option<Binding>, &'static str> {
        if let Some(this) = self.receiver(frame).filter(|_| name == "this") {
            return Ok(Some(self.binding(
                name,
                VariableKind::This,
                Place::Fixed,
                this,
            )));
        }
        let mut variables = variables_in(frame.scope()).into_iter();
        let Some(it) = variables.find(|it| &*it.variable.name == name) else {
            return Ok(None);
        };
        let (place, value) = match self.field(frame, &it) {
            Some((context, index)) => (Place::Field(index), context.value()),
            None => {
                let module = self.module_frame(frame);
                let (owner, slot) =
                    it.frame_slot(frame, module.as_ref())
                        .ok_or(if frame.is_at_instruction() {
                            frame.why_unknown()
                        } else {
                            UNCAPTURED
                        })?;
                let (value, _) = self
                    .jit
                    .read(self.vm, owner, slot)
                    .ok_or(owner.why_unknown())?;
                (Place::Frame(owner.function(), slot), value)
            }
        };
        Ok(Some(self.binding(name, it.variable.kind, place, value)))
    }

    /// A name, a private name or `this` for a value.
    pub fn constant(&mut self, name: &str, value: Value) -> Binding {
        let kind = match name {
            "this" => VariableKind::This,
            _ if name.starts_with('#') => VariableKind::Internal,
            _ => VariableKind::Const,
        };
        self.binding(name, kind, Place::Fixed, value)
    }

    fn binding(&mut self, name: &str, kind: VariableKind, place: Place, value: Value) -> Binding {
        let mut kept = self.vm.list();
        kept.push(value);
        Binding {
            name: name.into(),
            kind,
            place,
            kept,
            held: Rc::new(Held {
                name: name.into(),
                value: value.bits().into(),
                fp: 0.into(),
                tag: 0.into(),
                ceiling: 0.into(),
            }),
            is_steady: !matches!(place, Place::Frame(..)),
        }
    }

    /// It is in doubt until [`Inspector::expect`], and must leave the stop filter before the bindings are dropped.
    pub fn vigil(&self, formula: &Formula, bindings: &[Binding]) -> Rc<Vigil> {
        Rc::new(Vigil {
            program: formula.program_with(self.jit, bindings),
            variables: bindings
                .iter()
                .map(|it| (it.place, it.held.clone()))
                .collect(),
            expected: Default::default(),
        })
    }

    /// Reads a variable from its owner's frame again. Gives false if that has left the variable's scope.
    pub fn refresh(&mut self, binding: &mut Binding, owner: &VirtualFrame) -> bool {
        let (Place::Frame(_, slot), Some(offset)) = (binding.place, owner.offset) else {
            return true;
        };
        if !owner.function.has_in_scope(offset, slot, &binding.name) {
            return false;
        }
        if let Some((value, _)) = self.jit.read(self.vm, owner, slot) {
            binding.kept[0] = value;
        }
        let (prospect, held) = (
            Prospect::of(&owner.function, owner.inline, offset, slot),
            &binding.held,
        );

        binding.is_steady = !(prospect.calls_after_writing || prospect.vanishes);
        held.value.set(binding.kept[0].bits());
        held.fp.set(owner.machine.fp as u64);
        held.ceiling.set(owner.machine.fp as u64);
        held.tag
            .set(activation_tag(&owner.machine.code, owner.inline));
        if prospect.suspends {
            binding.note_absence();
        }
        true
    }

    /// `outcome` is that of the vigil's expression at this stop site, for which all `bindings` have been refreshed.
    pub fn expect(&self, vigil: &Vigil, outcome: &Result<Value, Halt>, bindings: &[Binding]) {
        // The copy of an object that the optimizer removed is brought up to date only for the observer.
        let is_current = |it: &Binding| it.is_steady && !self.jit.removed.contains(it.kept[0]);
        let value = match outcome {
            _ if !bindings.iter().all(is_current) => Value::EMPTY,
            Ok(value) => *value,
            Err(Halt::Throws(_)) => Value::EXCEPTION,
            Err(Halt::Loud) => Value::EMPTY,
        };
        for (word, encode) in vigil.expected.iter().zip([Value::number, Value::double]) {
            word.set(value.as_number().map_or(value, encode).bits());
        }
    }
}
