//! Array buffers, whose bytes lie in the collected heap, and the weak table of their views.
//!
//! A view keeps its own length and address for generated code to read, so resizing or detaching a buffer updates
//! every view of it.

use std::cell::Cell;

use hotstep_heap::Tracer;
use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, ShapeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::cell::{self, RawCell};
use crate::{JsObject, JsResult, Throw, TypedArray, ValueExt, Vm};

/// `usize`, in a store: its room. The bytes past the buffer's length are zero.
const CAPACITY: i32 = 8;
/// From a store to the first byte, which is aligned like the cell.
const FIRST_BYTE: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayBuffer(JsObject);

impl ArrayBuffer {
    /// No heap could ever hold more.
    const MAX_LENGTH: usize = 1 << 40;

    /// `null` once it is detached.
    const STORE: u32 = 0;
    const LENGTH: u32 = 1;
    /// A number only if it is resizable.
    const MAX: u32 = 2;

    /// Zeroed. Throws a `RangeError` if the heap has no room.
    pub fn new(vm: &mut Vm, length: u64, prototype: JsObject) -> JsResult<ArrayBuffer> {
        ArrayBuffer::with_max_length(vm, length as usize, None, prototype)
    }

    /// Given `max_length`, a resizable one.
    pub fn with_max_length(
        vm: &mut Vm,
        length: usize,
        max_length: Option<usize>,
        prototype: JsObject,
    ) -> JsResult<ArrayBuffer> {
        if max_length > Some(Self::MAX_LENGTH) {
            return Err(allocation_failed(vm));
        }
        let store = allocate_store(vm, length)?;
        Ok(ArrayBuffer::around(
            vm, store, length, max_length, prototype,
        ))
    }

    fn around(
        vm: &mut Vm,
        store: RawCell,
        length: usize,
        max_length: Option<usize>,
        prototype: JsObject,
    ) -> ArrayBuffer {
        let buffer = vm.new_object_of(CellKind::ArrayBuffer, Some(prototype));
        buffer.set_field(vm, Self::STORE, store.value());
        buffer.set_field(vm, Self::LENGTH, Value::natural(length as u64));
        buffer.set_field(
            vm,
            Self::MAX,
            max_length.map_or(Value::UNDEFINED, |max| Value::number(max as f64)),
        );
        ArrayBuffer(buffer)
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<ArrayBuffer> {
        value.as_kind(CellKind::ArrayBuffer).map(ArrayBuffer)
    }

    #[inline]
    pub fn object(self) -> JsObject {
        self.0
    }

    #[inline]
    fn store(self) -> Option<RawCell> {
        RawCell::of(self.0.field(Self::STORE))
    }

    #[inline]
    pub fn is_detached(self) -> bool {
        self.store().is_none()
    }

    /// None unless it is resizable.
    #[inline]
    pub fn max_length(self) -> Option<usize> {
        self.0.field(Self::MAX).as_number().map(|max| max as usize)
    }

    /// The slice keeps the bytes alive, but once a script has run they may no longer be the buffer's.
    #[inline]
    pub fn bytes(self) -> &'static [Cell<u8>] {
        let length = self
            .0
            .field(Self::LENGTH)
            .as_natural()
            .expect("a buffer has a length");
        self.store().map_or(&[], |store| {
            cell::slice(store.field_address(FIRST_BYTE), length as usize)
        })
    }

    /// Takes its bytes away for good. From then on it and its views are empty.
    pub fn detach(self, vm: &mut Vm) {
        vm.note_detached_buffer();
        self.0.set_field(vm, Self::STORE, Value::NULL);
        self.update_views(vm);
    }

    /// The buffer is not detached, and `length` is within its maximum.
    pub fn resize(self, vm: &mut Vm, length: usize) -> JsResult<()> {
        let max_length = self.max_length().expect("the buffer is resizable");
        let store = self.store_for(vm, length, max_length)?;
        self.0.set_field(vm, Self::STORE, store.value());
        self.0
            .set_field(vm, Self::LENGTH, Value::natural(length as u64));
        self.update_views(vm);
        Ok(())
    }

    /// Moves the bytes of a buffer that is not detached to a new one of `length`, without a copy if they fit.
    pub fn transfer(
        self,
        vm: &mut Vm,
        length: usize,
        max_length: Option<usize>,
        prototype: JsObject,
    ) -> JsResult<ArrayBuffer> {
        let store = self.store_for(vm, length, max_length.unwrap_or(length))?;
        let buffer = ArrayBuffer::around(vm, store, length, max_length, prototype);
        self.detach(vm);
        Ok(buffer)
    }

    /// A store with the first `length` of these bytes, then zeros. Growing by steps takes amortized linear time.
    fn store_for(self, vm: &mut Vm, length: usize, most: usize) -> JsResult<RawCell> {
        let (old, store) = (
            self.bytes(),
            self.store().expect("the buffer is not detached"),
        );
        let (capacity, kept) = (store.load::<usize>(CAPACITY), length.min(old.len()));
        if (capacity / 4..=capacity).contains(&length) {
            old[kept..].iter().for_each(|byte| byte.set(0));
            return Ok(store);
        }
        let store = allocate_store(vm, (kept + kept / 2).min(most).max(length))?;
        ArrayBuffer::copy(
            &old[..kept],
            cell::slice(store.field_address(FIRST_BYTE), kept),
        );
        Ok(store)
    }

    fn update_views(self, vm: &mut Vm) {
        vm.views.index_recent();
        for view in vm.views.by_buffer.get(&self).into_iter().flatten() {
            view.follow_buffer();
        }
    }

    /// Copies bytes between buffers or views. The two have the same length, and may overlap.
    pub fn copy(from: &[Cell<u8>], to: &[Cell<u8>]) {
        assert_eq!(from.len(), to.len());
        // SAFETY: both are valid for that length, and `Cell`s may be written through a shared reference.
        unsafe { std::ptr::copy(from.as_ptr(), to.as_ptr().cast_mut(), from.len()) }
    }
}

#[cold]
fn allocation_failed(vm: &mut Vm) -> Throw {
    vm.range_error("Array buffer allocation failed")
}

fn allocate_store(vm: &mut Vm, capacity: usize) -> JsResult<RawCell> {
    let store = (capacity <= ArrayBuffer::MAX_LENGTH)
        .then(|| vm.try_allocate(FIRST_BYTE as usize + capacity));
    let store = store.flatten();
    let fails = vm.fails_check(store.is_none());
    let store = (store.filter(|_| !fails)).ok_or_else(|| allocation_failed(vm))?;
    store.store(0, header::word(ShapeId::NONE, CellKind::Bytes, 0));
    store.store(CAPACITY, capacity);
    Ok(store)
}

/// Every view, held weakly. Most die before they are ever indexed.
#[derive(Default)]
pub(crate) struct Views {
    recent: Vec<TypedArray>,
    by_buffer: FxHashMap<ArrayBuffer, SmallVec<[TypedArray; 1]>>,
    /// The entries that may have young views.
    unswept: FxHashSet<ArrayBuffer>,
}

impl Views {
    #[inline]
    pub fn add(&mut self, view: TypedArray) {
        self.recent.push(view);
    }

    fn index_recent(&mut self) {
        for view in self.recent.drain(..) {
            self.by_buffer.entry(view.buffer()).or_default().push(view);
            self.unswept.insert(view.buffer());
        }
    }

    pub fn sweep(&mut self, tracer: &Tracer) {
        let survives = |view: &TypedArray| tracer.survives(view.object().value());
        let has_survivors = |views: &mut SmallVec<[TypedArray; 1]>| {
            views.retain(|view| survives(view));
            !views.is_empty()
        };
        if tracer.is_full() {
            self.by_buffer.retain(|_, views| has_survivors(views));
        } else {
            for buffer in &self.unswept {
                if !self.by_buffer.get_mut(buffer).is_some_and(has_survivors) {
                    self.by_buffer.remove(buffer);
                }
            }
        }
        self.unswept.clear();
        for view in self.recent.drain(..).filter(survives) {
            self.by_buffer.entry(view.buffer()).or_default().push(view);
        }
    }
}
