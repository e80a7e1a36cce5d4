//! Cells that hold values but are no objects: tuples, and the contexts of closures. Scripts never see them.

use std::cell::Cell;

use hotstep_layout::cell::{context, header, tuple};
use hotstep_layout::{CellKind, ShapeId, Value};

use crate::Vm;
use crate::cell::{self, RawCell, WORD};

/// A list of values that never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuple(RawCell);

impl Tuple {
    /// `values` must be rooted or on the stack.
    #[inline]
    pub fn new(vm: &mut Vm, values: &[Value]) -> Tuple {
        let header = header::word(ShapeId(values.len() as u32), CellKind::Values, 0);
        let cell = vm.allocate(tuple::FIRST as usize + WORD * values.len(), header);
        cell::slice_mut(cell.field_address(tuple::FIRST), values.len()).copy_from_slice(values);
        Tuple(cell)
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<Tuple> {
        RawCell::of(value)
            .filter(|cell| cell.kind() == CellKind::Values)
            .map(Tuple)
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    /// The slice keeps the tuple alive.
    #[inline]
    pub fn items(self) -> &'static [Value] {
        cell::slice(
            self.0.field_address(tuple::FIRST),
            self.0.load::<u32>(tuple::LENGTH) as usize,
        )
    }
}

/// The variables of one scope that closures or `eval` can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Context(RawCell);

impl Context {
    /// Its slots hold `Value::EMPTY`.
    #[inline]
    pub fn new(vm: &mut Vm, parent: Value, slots: u32) -> Context {
        let cell = vm.allocate(context::slot(slots) as usize, context::header(slots));
        cell.store(context::PARENT, parent);
        Context(cell)
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<Context> {
        RawCell::of(value)
            .filter(|cell| cell.kind() == CellKind::Context)
            .map(Context)
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    /// The enclosing context, or `undefined`.
    #[inline]
    pub fn parent(self) -> Value {
        self.0.load(context::PARENT)
    }

    #[inline]
    pub fn slot_count(self) -> u32 {
        self.0.shape().0
    }

    #[inline]
    fn slots(self) -> &'static [Cell<Value>] {
        cell::slice(
            self.0.field_address(context::slot(0)),
            self.slot_count() as usize,
        )
    }

    #[inline]
    pub fn get(self, slot: u32) -> Value {
        self.slots()[slot as usize].get()
    }

    #[inline]
    pub fn set(self, vm: &mut Vm, slot: u32, value: Value) {
        self.slots()[slot as usize].set(value);
        vm.barrier_for(self.0, value);
    }

    /// A copy, for the next iteration of a `for (let …)`.
    pub fn duplicate(self, vm: &mut Vm) -> Context {
        let copy = Context::new(vm, self.parent(), self.slot_count());
        for (to, from) in copy.slots().iter().zip(self.slots()) {
            to.set(from.get());
        }
        copy
    }
}
