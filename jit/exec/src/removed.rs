//! Objects that the optimizer removed, made after all for a deopt, a tool or `Error.stack`.
//!
//! Each is made once for its machine frame, so every slot and field that names it gets the same. While the frame goes on
//! in optimized code, the object is only a copy, which is brought up to date before anyone looks again. That lets a tool
//! follow it from stop to stop, and through the deopt that makes it the real one.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use hotstep_layout::{ShapeId, Value};
use hotstep_records::{ArgumentValues, StateValue, ValueId};
use hotstep_runtime::{Rooted, ValueExt, Vm};

use crate::boundary::Values;
use crate::code::Code;
use crate::slow::calls::create_arguments;
use crate::stack::Frame;
use crate::{Inspector, Jit};

struct Made {
    fp: usize,
    code: Rc<Code>,
    id: ValueId,
    /// The object, and then the arguments that it was made of, if it was.
    held: Rooted,
    /// A debugger may have written to it, and its frame awaits a deopt: it is the real one now.
    is_settled: bool,
}

impl Made {
    fn is_of(&self, frame: &Frame) -> bool {
        self.fp == frame.fp && Rc::ptr_eq(&self.code, &frame.code)
    }
}

#[derive(Default)]
pub(crate) struct RemovedObjects {
    made: RefCell<Vec<Made>>,
    /// While someone looks: the frames from here outwards stand still.
    still_from: Cell<Option<usize>>,
}

impl RemovedObjects {
    /// The frame at `fp` has been rebuilt, and those that it called are gone.
    pub fn forget(&self, fp: usize) {
        self.made.borrow_mut().retain(|it| it.fp > fp);
    }

    pub fn contains(&self, object: Value) -> bool {
        self.made.borrow().iter().any(|it| it.held[0] == object)
    }

    /// Makes each copy the real object. The caller must invalidate the code that this gives.
    pub fn settle(&self) -> Vec<Rc<Code>> {
        let mut made = self.made.borrow_mut();
        made.iter_mut().for_each(|it| it.is_settled = true);
        made.iter().map(|it| it.code.clone()).collect()
    }
}

impl Jit {
    /// Whatever reads slots runs as `work`.
    pub(crate) fn reading_frames<T>(&self, vm: &mut Vm, work: impl FnOnce(&mut Vm) -> T) -> T {
        let removed = &self.removed;
        let outer = removed.still_from.get();
        if !removed.made.borrow().is_empty() {
            self.update_copies(vm, outer.unwrap_or(usize::MAX));
        }
        let innermost = vm.state.exit_frame.load(Relaxed);
        removed
            .still_from
            .set((innermost != 0).then_some(innermost));
        let result = work(vm);
        removed.still_from.set(outer);
        result
    }

    /// For the frames below `limit`: drops the copies of objects that are gone, and fills the others again.
    fn update_copies(&self, vm: &mut Vm, limit: usize) {
        let made = self.removed.made.take();
        let outermost = made.iter().map(|it| it.fp).max().unwrap_or(0);
        let frames = self.frames(vm).take_while(|frame| frame.fp <= outermost);
        let frames: Vec<Frame> = frames
            .filter(|frame| made.iter().any(|it| it.is_of(frame)))
            .collect();
        let mut stale = Vec::new();
        let is_kept = |it: &Made| {
            let Some(frame) = frames.iter().find(|frame| it.is_of(frame)) else {
                return false;
            };
            if it.fp >= limit || it.is_settled || frame.exit().is_none() {
                return true;
            }
            match frame.code.optimized().value(it.id) {
                StateValue::Arguments { values, .. } | StateValue::Rest(values) => {
                    self.still_has_arguments(frame, it.id, values, &it.held[1..])
                }
                _ => {
                    let exists = contents(frame, it.id).is_some();
                    stale.extend(exists.then_some((frame, it.id, it.held[0])));
                    exists
                }
            }
        };
        self.removed
            .made
            .replace(made.into_iter().filter(is_kept).collect());
        for (frame, id, object) in stale {
            self.fill(vm, frame, id, object);
        }
    }

    /// Arguments never change, so other values mean another call.
    fn still_has_arguments(
        &self,
        frame: &Frame,
        id: ValueId,
        values: &ArgumentValues,
        old: &[Value],
    ) -> bool {
        let tables = frame.code.optimized();
        let mut states = tables.state_chain(frame.exit_record().state);
        let is_same = |(&id, &old): (&ValueId, &Value)| {
            (self.read_existing(frame, id)).is_none_or(|(value, _)| value == old)
        };
        states.any(|state| tables.slots(state).any(|it| it == id))
            && match values {
                ArgumentValues::Listed(ids) => ids.iter().zip(old).all(is_same),
                _ => *self.arguments_in_caller(frame, values) == *old,
            }
    }

    fn arguments_in_caller(&self, frame: &Frame, values: &ArgumentValues) -> &'static [Value] {
        let &ArgumentValues::InCaller { address, count } = values else {
            return &[];
        };
        let [address, count] = [address, count].map(|id| {
            let found = self.read_existing(frame, id);
            found.expect("a recipe's parts are live").0.bits()
        });
        Values::of_running_call(address as usize, count as u32)
    }

    /// The object that a value of the frame's state stands for, if it is a removed one. It may allocate.
    pub(crate) fn removed_object(&self, vm: &mut Vm, frame: &Frame, id: ValueId) -> Option<Value> {
        let made = self.removed.made.borrow();
        if let Some(it) = made.iter().find(|it| it.id == id && it.is_of(frame)) {
            return Some(it.held[0]);
        }
        drop(made);
        let mut arguments = vm.list();
        let described = frame.code.optimized().value(id);
        if let StateValue::Arguments { values, .. } | StateValue::Rest(values) = described {
            arguments.extend(self.arguments_in_caller(frame, values).iter().copied());
            if let ArgumentValues::Listed(ids) = values {
                (ids.iter()).for_each(|&id| arguments.push(self.part(vm, frame, id)));
            }
        }
        let object = match *described {
            StateValue::Arguments { callee, .. } => {
                let callee = self.part(vm, frame, callee);
                create_arguments(vm, callee, &arguments)
            }
            StateValue::Rest(_) => vm.new_array(&arguments).value(),
            StateValue::Removed { header, bytes } => vm.new_blank_cell(header, bytes),
            _ => return None,
        };
        let mut held = vm.list();
        held.push(object);
        held.extend(arguments.iter().copied());
        // It is listed before it is filled, since its fields may lead back to it.
        self.removed.made.borrow_mut().push(Made {
            fp: frame.fp,
            code: frame.code.clone(),
            id,
            held,
            is_settled: false,
        });
        self.fill(vm, frame, id, object);
        Some(object)
    }

    fn part(&self, vm: &mut Vm, frame: &Frame, id: ValueId) -> Value {
        let found = self.read_value(vm, frame, id);
        found.expect("a recipe's parts are live").0
    }

    fn fill(&self, vm: &mut Vm, frame: &Frame, id: ValueId, object: Value) {
        let StateValue::Removed { bytes, .. } = *frame.code.optimized().value(id) else {
            return;
        };
        let contents = contents(frame, id).expect("a state describes the objects that it reaches");
        let ids = contents.fields.iter().map(|(_, id)| id);
        let mut values = vm.list();
        for &id in ids.chain(&contents.elements) {
            values.push(self.part(vm, frame, id));
        }
        let (fields, elements) = values.split_at(contents.fields.len());
        let offsets = contents.fields.iter().map(|&(offset, _)| offset);
        let shape = ShapeId(self.part(vm, frame, contents.shape).bits() as u32);
        vm.refill_cell(object, bytes, shape, offsets.zip(fields.iter().copied()));
        if let Some(array) = object.as_kind(hotstep_layout::CellKind::Array) {
            array.dense_splice(vm, 0..0, elements);
        }
    }
}

impl Inspector<'_> {
    /// Makes the copies that the innermost frames stand for, so that each is as old as its object.
    pub fn make_removed_objects(&mut self) {
        const MACHINE_FRAMES: usize = 16;
        let frames: Vec<Frame> = self.jit.frames(self.vm).take(MACHINE_FRAMES).collect();
        for frame in frames.iter().filter(|it| it.exit().is_some()) {
            let tables = frame.code.optimized();
            for contents in tables.removed_objects(tables.state(frame.exit_record().state)) {
                self.jit.removed_object(self.vm, frame, contents.object);
            }
        }
    }
}

fn contents(frame: &Frame, object: ValueId) -> Option<&hotstep_records::Contents> {
    let tables = frame.code.optimized();
    let mut listed = tables.removed_objects(tables.state(frame.exit_record().state));
    listed.find(|contents| contents.object == object)
}
