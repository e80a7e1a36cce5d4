//! A growable list that the collector sees, for use in place of `Vec<Value>`.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use hotstep_heap::Tracer;
use hotstep_layout::Value;

use crate::{JsObject, JsString, PropertyKey, Vm};

/// What a [`Rooted`] list can hold.
///
/// # Safety
/// The type has the same bits as the `Value` that it stands for.
pub unsafe trait Handle: Copy {}

// SAFETY: it is a `Value`.
unsafe impl Handle for Value {}
// SAFETY: it is transparent over a `Value`.
unsafe impl Handle for PropertyKey {}
// SAFETY: it is transparent over a cell's address.
unsafe impl Handle for JsString {}
// SAFETY: it is transparent over a cell's address.
unsafe impl Handle for JsObject {}

type Storage = Rc<UnsafeCell<Vec<Value>>>;

/// Keeps its items alive until it is dropped, wherever it is itself kept. Made by [`Vm::list`].
pub struct Rooted<T: Handle = Value> {
    storage: Storage,
    item: PhantomData<T>,
}

impl<T: Handle> Rooted<T> {
    fn values(&mut self) -> &mut Vec<Value> {
        // SAFETY: the only other user is the collector, which cannot start within a method of this type.
        unsafe { &mut *self.storage.get() }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        // SAFETY: the promise of `Handle`.
        let value = unsafe { std::mem::transmute_copy(&item) };
        self.values().push(value);
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = self.last().copied();
        self.values().pop();
        last
    }

    pub fn truncate(&mut self, length: usize) {
        self.values().truncate(length);
    }
}

impl<T: Handle> Extend<T> for Rooted<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Handle> Deref for Rooted<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: every item was pushed as a `T`, and the collector only reads.
        unsafe {
            let values = &*self.storage.get();
            std::slice::from_raw_parts(values.as_ptr().cast(), values.len())
        }
    }
}

impl<T: Handle> DerefMut for Rooted<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let values = self.values();
        // SAFETY: every item was pushed as a `T`.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
    }
}

impl<T: Handle> Drop for Rooted<T> {
    fn drop(&mut self) {
        let values = self.values();
        values.clear();
        values.shrink_to(256);
    }
}

/// Every list's storage. One that only this holds is free for the next list.
#[derive(Default)]
pub(crate) struct RootedLists(Vec<Storage>);

impl RootedLists {
    pub fn trace(&mut self, tracer: &mut Tracer) {
        self.0.retain(|storage| Rc::strong_count(storage) > 1);
        for storage in &self.0 {
            // SAFETY: no method of the list is running.
            for &value in unsafe { &*storage.get() } {
                tracer.value(value);
            }
        }
    }
}

impl Vm {
    /// An empty rooted list.
    pub fn list<T: Handle>(&mut self) -> Rooted<T> {
        // Lists nest like calls do, so the free ones are at the end.
        let lists = &mut self.lists.0;
        let in_use = lists
            .iter()
            .rposition(|storage| Rc::strong_count(storage) > 1)
            .map_or(0, |last| last + 1);
        lists.truncate(in_use + 4);
        if in_use == lists.len() {
            lists.push(Storage::default());
        }
        Rooted {
            storage: Rc::clone(&lists[in_use]),
            item: PhantomData,
        }
    }
}
