//! Arrays: their `length`, and the operations on dense ones that builtins use as fast paths.

use std::cell::Cell;
use std::ops::Range;

use hotstep_layout::cell::{array, header, object};
use hotstep_layout::{CellKind, DenseKind, ElementsKind, ShapeId, Value};

use super::LENGTH_IS_READ_ONLY;
use super::elements::{Dense, MAX_DENSE, allocate_dense};
use crate::cell::{self, WORD};
use crate::shape::Transition;
use crate::{
    Attributes, Descriptor, JsObject, JsResult, Outcome, Property, PropertyKey, Refusal, Rooted, Vm,
};

/// An array that is given a greater length, rather than filled to it, is sparse.
const MAX_PREALLOCATED: usize = 1 << 25;
/// Shorter arrays move their elements to shift, which keeps their capacity.
const SHIFT_IN_PLACE: usize = 16;

impl Vm {
    /// A dense array. `values` may hold holes, and must be rooted, on the stack or in a cell.
    #[inline]
    pub fn new_array(&mut self, values: &[Value]) -> JsObject {
        let array = self.new_array_with_capacity(values.len());
        array.dense().set_len(values.len());
        array.dense().items().copy_from_slice(values);
        array.admit_stored(self, 0..values.len());
        array
    }

    /// A dense array of what `element` gives for each index. That must run no script.
    #[inline]
    pub fn new_array_from(
        &mut self,
        length: usize,
        mut element: impl FnMut(&mut Vm, usize) -> Value,
    ) -> JsObject {
        let array = self.new_array_with_capacity(length);
        for index in 0..length {
            let value = element(self, index);
            array.put_dense(self, index, value);
        }
        array
    }

    /// An empty dense array.
    #[inline]
    pub fn new_array_with_capacity(&mut self, capacity: usize) -> JsObject {
        let array = self.new_array_of_any(capacity);
        array.set_dense_kind(DenseKind::INT32);
        array
    }

    /// The same, for those who store its elements without admitting them.
    #[inline]
    pub(super) fn new_array_of_any(&mut self, capacity: usize) -> JsObject {
        let header = header::word(self.realm.array_shape, CellKind::Array, 0);
        let array = JsObject(self.allocate(array::SIZE as usize, header));
        array.give_dense(self, capacity);
        array
    }

    /// `new Array(length)`
    pub fn new_array_with_length(&mut self, length: u32) -> JsObject {
        let array = self.new_array_with_capacity(if length as usize <= MAX_PREALLOCATED {
            length as usize
        } else {
            0
        });
        array
            .resize(self, length)
            .expect("a new array has no element that must stay");
        array
    }

    /// An array of holes without a prototype, which a builtin fills before [`JsObject::finish_list`].
    pub fn new_list(&mut self, length: u32) -> JsObject {
        let list = self.new_array_with_length(length);
        list.reparent_new_array(self, self.realm.list_shape);
        list.set_dense_kind(DenseKind::ANY);
        list
    }

    /// Throws a `RangeError` unless `length` is a valid length for an array.
    pub fn check_array_length(&mut self, length: f64) -> JsResult<u32> {
        let whole = length as u32;
        if f64::from(whole) == length {
            Ok(whole)
        } else {
            Err(self.range_error("Invalid array length"))
        }
    }

    /// <https://tc39.es/ecma262/#sec-lengthofarraylike>
    #[inline]
    pub fn length_of(&mut self, object: JsObject) -> JsResult<u64> {
        if object.kind() == CellKind::Array {
            return Ok(object.array_length(self).into());
        }
        let length = object.get(self, self.names.length)?;
        self.to_length(length)
    }

    /// The arguments that `apply` passes: <https://tc39.es/ecma262/#sec-createlistfromarraylike>.
    pub fn list_from_array_like(&mut self, value: Value) -> JsResult<Rooted> {
        /// More would not fit any stack.
        const MAX_ARGUMENTS: u64 = 1 << 20;
        let Some(object) = crate::ValueExt::as_object(value) else {
            return Err(self.type_error("CreateListFromArrayLike called on non-object"));
        };
        let length = self.length_of(object)?;
        if length > MAX_ARGUMENTS {
            return Err(self.stack_overflow());
        }
        let mut list = self.list();
        for index in 0..length as u32 {
            list.push(object.get_index(self, index)?);
        }
        Ok(list)
    }
}

impl JsObject {
    /// Gives a new object an empty store, in which any value can be put without a barrier until the next allocation.
    #[inline]
    pub(super) fn give_dense(self, vm: &mut Vm, capacity: usize) {
        self.clear_dense();
        if capacity > 0 {
            let dense = allocate_dense(vm, capacity);
            self.0.store(object::ELEMENTS, dense.0);
            vm.barrier(self.0);
        }
    }

    /// Makes what [`Vm::new_list`] returned an ordinary array.
    pub fn finish_list(self, vm: &mut Vm) -> JsObject {
        self.reparent_new_array(vm, vm.realm.array_shape);
        if let Some(dense) = self.as_dense(vm) {
            self.set_dense_kind(DenseKind::INT32);
            self.admit_stored(vm, 0..dense.len());
        }
        self
    }

    /// Gives an array that has no named property the prototype of the root shape `dense`.
    fn reparent_new_array(self, vm: &mut Vm, dense: ShapeId) {
        let is_dense = self.as_dense(vm).is_some();
        self.set_shape(dense);
        if !is_dense {
            self.transition(vm, Transition::Elements(ElementsKind::Slow));
        }
    }

    /// The object is an array.
    #[inline]
    pub fn array_length(self, vm: &Vm) -> u32 {
        debug_assert!(self.kind() == CellKind::Array);
        self.as_dense(vm)
            .map_or_else(|| self.slow_array_length(), |dense| dense.len() as u32)
    }

    pub(super) fn slow_array_length(self) -> u32 {
        self.field(0).bits() as u32
    }

    pub(super) fn set_slow_array_length(self, length: u32) {
        self.0.store(object::FIELDS, Value::int32(length as i32));
    }

    #[inline]
    pub(super) fn length_property(self, vm: &Vm) -> Property {
        let attributes =
            Attributes::NONE.with(Attributes::WRITABLE, !self.0.has_flag(LENGTH_IS_READ_ONLY));
        Property::data(self.array_length(vm).into(), attributes)
    }

    /// <https://tc39.es/ecma262/#sec-arraysetlength>
    pub(super) fn define_length(
        self,
        vm: &mut Vm,
        mut descriptor: Descriptor,
    ) -> JsResult<Outcome> {
        let mut length = None;
        if let Some(value) = descriptor.value {
            let whole = vm.to_uint32(value)?;
            let exact = vm.to_number(value)?;
            length = Some(vm.check_array_length(if exact == f64::from(whole) {
                exact
            } else {
                f64::NAN
            })?);
            descriptor.value = Some(whole.into());
        }
        if !descriptor.is_compatible(vm, self.length_property(vm)) {
            return Ok(Err(Refusal::Redefine));
        }
        let changed = length.filter(|&length| length != self.array_length(vm));
        let outcome = changed.map_or(Ok(()), |length| self.resize(vm, length));
        if descriptor.writable == Some(false) {
            self.freeze_length(vm);
        }
        Ok(outcome)
    }

    pub(super) fn freeze_length(self, vm: &mut Vm) {
        if !self.has_frozen_dense(vm) {
            self.become_sparse(vm);
        }
        self.0.change_flags(0, LENGTH_IS_READ_ONLY);
    }

    fn resize(self, vm: &mut Vm, length: u32) -> Outcome {
        if let Some(dense) = self.as_dense(vm) {
            let length = length as usize;
            if length <= dense.len() {
                self.truncate_dense(vm, length);
                return Ok(());
            }
            if length <= MAX_PREALLOCATED || dense.can_reach(length) {
                self.admit_elements(vm, DenseKind::HOLEY);
                self.extend_dense(vm, length);
                return Ok(());
            }
            self.become_sparse(vm);
        }
        let table = self.sparse();
        let cut = length..self.slow_array_length();
        let mut doomed: Vec<u32> = if cut.len() <= table.len() {
            cut.collect()
        } else {
            table
                .iter()
                .filter_map(|(key, _)| key.as_index())
                .filter(|index| cut.contains(index))
                .collect()
        };
        doomed.sort_unstable();
        for &index in doomed.iter().rev() {
            let key = PropertyKey::index(index);
            if table
                .get(key)
                .is_some_and(|property| !property.attributes.is_configurable())
            {
                self.set_slow_array_length(index + 1);
                return Err(Refusal::Redefine);
            }
            table.remove(key);
        }
        self.set_slow_array_length(length);
        Ok(())
    }

    fn truncate_dense(self, vm: &mut Vm, length: usize) {
        let dense = self.own_dense(vm);
        let is_wasteful = dense.capacity() > 4 * length + 1024;
        if !is_wasteful {
            dense.items()[length..].fill(Value::EMPTY);
        }
        dense.set_len(length);
        if is_wasteful {
            self.reallocate_dense(vm, 2 * length + 4);
        }
    }

    /// The elements of any object that has dense ones, with `Value::EMPTY` for holes.
    ///
    /// The slice is stale once a script has run or the object has changed. It is for reading: a store needs a barrier.
    #[inline]
    pub fn dense_elements(self, vm: &Vm) -> Option<&'static [Cell<Value>]> {
        self.as_dense(vm).map(Dense::cells)
    }

    /// Whether this is a dense array in which a hole inherits nothing.
    #[inline]
    pub fn is_plain_array(self, vm: &Vm) -> bool {
        self.kind() == CellKind::Array
            && self
                .as_dense(vm)
                .is_some_and(|dense| dense.len() < MAX_DENSE / 2)
            && !vm.has_indexed_prototypes()
    }

    /// Whether it is plain and not frozen, so that the `dense_` methods do exactly what the specification's loops would.
    #[inline]
    pub fn is_writable_array(self, vm: &Vm) -> bool {
        self.is_plain_array(vm) && self.traits(vm).is_extensible
    }

    #[inline]
    fn expect_dense(self, vm: &Vm) -> Dense {
        self.as_dense(vm).expect("the elements are dense")
    }

    #[inline]
    fn writable_dense(self, vm: &mut Vm) -> Dense {
        self.expect_dense(vm);
        debug_assert!(!self.has_frozen_dense(vm));
        self.own_dense(vm)
    }

    #[inline]
    pub fn dense_push(self, vm: &mut Vm, value: Value) {
        self.put_dense(vm, self.expect_dense(vm).len(), value);
    }

    /// Removes the last element, which may be a hole.
    #[inline]
    pub fn dense_pop(self, vm: &mut Vm) -> Option<Value> {
        let dense = self.writable_dense(vm);
        let last = std::mem::replace(dense.items().last_mut()?, Value::EMPTY);
        dense.set_len(dense.len() - 1);
        Some(last)
    }

    /// Removes the first element, which may be a hole, in constant time.
    pub fn dense_shift(self, vm: &mut Vm) -> Option<Value> {
        let dense = self.writable_dense(vm);
        let first = *dense.items().first()?;
        if dense.len() <= SHIFT_IN_PLACE {
            dense.items().copy_within(1.., 0);
            self.dense_pop(vm);
        } else {
            self.drop_front(1);
        }
        Some(first)
    }

    /// Removes the first `count` elements, not all. The capacity and the length move up, and leave zeroes behind.
    #[inline]
    fn drop_front(self, count: usize) {
        let dense = self.dense();
        let (capacity, length) = (dense.capacity() - count, dense.len() - count);
        cell::slice_mut(dense.0 - WORD, count).fill(Value::EMPTY);
        self.move_front(Dense(dense.0 + WORD * count), capacity, length);
    }

    #[inline]
    fn move_front(self, dense: Dense, capacity: usize, length: usize) {
        dense.set_capacity(capacity);
        dense.set_len(length);
        self.0.store(object::ELEMENTS, dense.0);
    }

    /// Puts `count` holes before the elements, of which there are some, in amortized constant time for each.
    fn extend_front(self, vm: &mut Vm, count: usize) {
        let old = self.dense();
        // The search stops at the store's header, which is not zero.
        let has_room = (1..=count).all(|back| cell::load::<u64>(old.0 - WORD * (1 + back)) == 0);
        if !has_room {
            let room = count + old.len() / 2;
            let new = allocate_dense(vm, room + old.len() + old.len() / 4);
            new.set_len(room + old.len());
            new.items()[room..].copy_from_slice(old.items());
            self.0.store(object::ELEMENTS, new.0);
            vm.barrier(self.0);
            self.drop_front(room);
        }
        let dense = self.dense();
        let (capacity, length) = (dense.capacity() + count, dense.len() + count);
        cell::store(dense.0 - WORD, Value::EMPTY);
        self.move_front(Dense(dense.0 - WORD * count), capacity, length);
    }

    /// Does what [`JsObject::dense_splice`] does by moving the elements before `range`.
    fn splice_front(self, vm: &mut Vm, range: Range<usize>, values: &[Value]) {
        if let Some(growth) = values.len().checked_sub(range.len()) {
            self.extend_front(vm, growth);
            self.dense()
                .items()
                .copy_within(growth..growth + range.start, 0);
        } else {
            let loss = range.len() - values.len();
            self.dense().items().copy_within(..range.start, loss);
            self.drop_front(loss);
        }
        self.dense().items()[range.start..][..values.len()].copy_from_slice(values);
        self.admit_stored(vm, range.start..range.start + values.len());
        vm.barrier(self.0);
    }

    /// Replaces the elements in `range` by `values`, which do not lie in this object.
    pub fn dense_splice(self, vm: &mut Vm, range: Range<usize>, values: &[Value]) {
        let old_length = self.writable_dense(vm).len();
        // Near the front of a long array that keeps most of its elements, the front moves.
        let tail = old_length - range.end;
        if tail > 4 * (range.end + SHIFT_IN_PLACE) {
            return self.splice_front(vm, range, values);
        }
        let length = old_length - range.len() + values.len();
        let items = self.extend_dense(vm, length).items();
        items.copy_within(range.end..old_length, range.start + values.len());
        items[range.start..][..values.len()].copy_from_slice(values);
        self.admit_stored(vm, range.start..range.start + values.len());
        vm.barrier(self.0);
        if length < old_length {
            self.truncate_dense(vm, length);
        }
    }

    /// Appends the dense elements of `source` in `range`, holes included.
    pub fn dense_append(self, vm: &mut Vm, source: JsObject, range: Range<usize>) {
        assert!(source != self);
        if !range.is_empty() {
            self.admit_elements(vm, source.dense_kind());
        }
        let length = self.expect_dense(vm).len();
        let items = self.extend_dense(vm, length + range.len()).items();
        items[length..].copy_from_slice(&source.expect_dense(vm).items()[range]);
        vm.barrier(self.0);
    }

    pub fn dense_fill(self, vm: &mut Vm, range: Range<usize>, value: Value) {
        let (dense, value) = (self.writable_dense(vm), value.compact());
        // `new Array(n).fill(0)` has no holes.
        if range == (0..dense.len()) {
            self.set_dense_kind(DenseKind::of(value));
        }
        self.admit_elements(vm, DenseKind::of(value));
        dense.items()[range].fill(value);
        vm.barrier_for(self.0, value);
    }

    pub fn dense_copy_within(self, vm: &mut Vm, range: Range<usize>, target: usize) {
        self.writable_dense(vm).items().copy_within(range, target);
    }

    pub fn dense_reverse(self, vm: &mut Vm) {
        self.writable_dense(vm).items().reverse();
    }
}
