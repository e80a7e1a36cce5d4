//! What holds values weakly: the table of a `WeakMap` or a `WeakSet`, and the target of a `WeakRef`.
//!
//! No script can tell when a table loses an entry. It can tell when a [`WeakTarget`] is lost, so ordinary collections
//! keep those, and only [`Vm::release_weak_targets`] lets them go.

use std::cell::Cell;

use hotstep_heap::{CollectionKind, Tracer};
use hotstep_layout::cell::{ephemerons, header};
use hotstep_layout::{CellKind, ShapeId, Value};

use super::ordered::mix;
use crate::cell::{self, RawCell};
use crate::{JsObject, Outlook, ValueExt, Vm};

/// The field of a `WeakMap` or a `WeakSet`: empty, or an `Ephemerons` cell.
const PAIRS: u32 = 0;
/// `u32`, in that cell: how many pairs have ever had a key. At most half have.
const USED: i32 = 8;
const MIN_PAIRS: usize = 8;

type Pair = [Cell<Value>; 2];

fn allocate_pairs(vm: &mut Vm, count: usize, flags: u8) -> RawCell {
    vm.allocate(
        ephemerons::FIRST as usize + count * size_of::<Pair>(),
        header::word(ShapeId(count as u32), CellKind::Ephemerons, flags),
    )
}

#[inline]
fn pairs(store: RawCell) -> &'static [Pair] {
    cell::slice(
        store.field_address(ephemerons::FIRST),
        store.load::<u32>(ephemerons::COUNT) as usize,
    )
}

/// The pairs in which `key` may be, in order. A table has a free one, so a search ends.
#[inline]
fn probe(store: RawCell, key: Value) -> impl Iterator<Item = &'static Pair> {
    let (pairs, home) = (pairs(store), (mix(key.bits()) >> 32) as usize);
    (home..).map(move |index| &pairs[index & (pairs.len() - 1)])
}

fn place(store: RawCell, key: Value, value: Value) {
    let pair = probe(store, key).find(|pair| RawCell::of(pair[0].get()).is_none());
    let pair = pair.expect("the search is endless");
    if pair[0].replace(key).is_empty() {
        store.store(USED, store.load::<u32>(USED) + 1);
    }
    pair[1].set(value);
}

/// Its keys are objects and symbols. It is hashed by address, and so has no order.
#[derive(Clone, Copy)]
pub struct WeakTable(JsObject);

impl WeakTable {
    /// An empty table. `kind` is `WeakMap` or `WeakSet`.
    pub fn new(vm: &mut Vm, kind: CellKind, prototype: Option<JsObject>) -> WeakTable {
        assert!(matches!(kind, CellKind::WeakMap | CellKind::WeakSet));
        WeakTable(vm.new_object_of(kind, prototype))
    }

    #[inline]
    pub fn from_value(value: Value) -> Option<WeakTable> {
        value
            .as_object()
            .filter(|object| matches!(object.kind(), CellKind::WeakMap | CellKind::WeakSet))
            .map(WeakTable)
    }

    #[inline]
    pub fn object(self) -> JsObject {
        self.0
    }

    #[inline]
    fn store(self) -> Option<RawCell> {
        RawCell::of(self.0.field(PAIRS))
    }

    #[inline]
    fn find(self, key: Value) -> Option<&'static Pair> {
        probe(self.store()?, RawCell::of(key)?.value())
            .take_while(|pair| !pair[0].get().is_empty())
            .find(|pair| pair[0].get() == key)
    }

    #[inline]
    pub fn get(self, key: Value) -> Option<Value> {
        self.find(key).map(|pair| pair[1].get())
    }

    pub fn insert(self, vm: &mut Vm, key: Value, value: Value) {
        assert!(key.is_cell());
        match (self.find(key), self.store()) {
            (Some(pair), _) => pair[1].set(value),
            (None, Some(store)) if 2 * (store.load::<u32>(USED) as usize) < pairs(store).len() => {
                place(store, key, value);
            }
            (None, _) => place(self.rebuild(vm), key, value),
        }
        vm.barrier(self.store().expect("the table has an entry"));
    }

    /// Whether there was such an entry.
    pub fn remove(self, key: Value) -> bool {
        self.find(key)
            .inspect(|pair| {
                pair[0].set(ephemerons::CLEARED);
                pair[1].set(Value::EMPTY);
            })
            .is_some()
    }

    #[cold]
    fn rebuild(self, vm: &mut Vm) -> RawCell {
        let old = self.store().map_or(&[][..], pairs);
        let live = || {
            old.iter()
                .filter(|pair| RawCell::of(pair[0].get()).is_some())
        };
        let count = (3 * live().count() + 3).next_power_of_two().max(MIN_PAIRS);
        let store = allocate_pairs(vm, count, 0);
        live().for_each(|pair| place(store, pair[0].get(), pair[1].get()));
        self.0.set_field(vm, PAIRS, store.value());
        store
    }
}

/// A reference that [`Vm::release_weak_targets`] clears, if nothing else leads to its target.
#[derive(Clone, Copy)]
pub struct WeakTarget(RawCell);

impl WeakTarget {
    pub fn new(vm: &mut Vm, target: Value) -> WeakTarget {
        let store = allocate_pairs(vm, 1, ephemerons::HELD);
        pairs(store)[0][0].set(target);
        let targets = &mut vm.weak_targets;
        targets.uncleared.push((targets.made, WeakTarget(store)));
        targets.made += 1;
        WeakTarget(store)
    }

    pub fn from_value(value: Value) -> Option<WeakTarget> {
        RawCell::of(value)
            .filter(|cell| cell.kind() == CellKind::Ephemerons)
            .map(WeakTarget)
    }

    /// For a field. Scripts must not see it.
    pub fn value(self) -> Value {
        self.0.value()
    }

    pub fn get(self) -> Option<Value> {
        RawCell::of(pairs(self.0)[0][0].get()).map(RawCell::value)
    }
}

#[derive(Default)]
pub(crate) struct WeakTargets {
    made: u64,
    /// In order, each with its number. This list does not keep them alive.
    uncleared: Vec<(u64, WeakTarget)>,
    /// How many of those have survived a collection.
    old: usize,
    /// A full collection has kept them since they were last released, so there is a need for memory.
    pub were_kept: bool,
    /// True during the collection that releases them.
    pub are_released: bool,
}

impl WeakTargets {
    pub fn sweep(&mut self, tracer: &Tracer) {
        let first = if tracer.is_full() { 0 } else { self.old };
        let is_dead = |(_, weak): &mut (u64, WeakTarget)| !tracer.survives(weak.value());
        self.uncleared.extract_if(first.., is_dead).for_each(drop);
        self.old = self.uncleared.len();
    }
}

impl Vm {
    /// Call this between jobs. If memory has been short, it clears each [`WeakTarget`] whose target is unreachable.
    ///
    /// Returns whether it cleared any. This is the only moment at which a collection shows, so the host has the last word.
    pub fn release_weak_targets(&mut self) -> bool {
        if self.weak_targets.made == 0 {
            return false;
        }
        let mut found = Vec::new();
        if self.weak_targets.were_kept && self.outlook() == Outlook::Live {
            self.weak_targets.are_released = true;
            self.collect(CollectionKind::Full);
            self.weak_targets.are_released = false;
            self.weak_targets.were_kept = false;
            let all = self.weak_targets.uncleared.iter();
            found.extend(all.filter(|(_, weak)| weak.get().is_none()).map(|it| it.0));
        }
        let lost = self.host().call(|host| host.lose_targets(found));
        if lost.is_empty() {
            return false;
        }
        let is_lost = |(number, _): &mut (u64, WeakTarget)| lost.binary_search(number).is_ok();
        for (_, weak) in self.weak_targets.uncleared.extract_if(.., is_lost) {
            pairs(weak.0)[0][0].set(ephemerons::CLEARED);
        }
        self.weak_targets.old = 0;
        true
    }
}
