//! A hash table of properties in the collected heap, in insertion order: a dictionary's names, or slow elements.
//!
//! Entries are appended to one cell, and a second holds their positions by hash. A removed entry stays as a hole
//! until the table is rebuilt. The table belongs to one object, whose write barrier covers it.

use hotstep_layout::cell::{elements, header, object};
use hotstep_layout::{CellKind, ShapeId, Value};

use crate::cell::{self, RawCell, WORD};
use crate::{Attributes, JsObject, Property, PropertyKey, Vm};

/// The collector scans all of these as values, so the counts are boxed.
const LIVE: i32 = elements::FIRST;
const USED: i32 = LIVE + 8;
const CAPACITY: i32 = USED + 8;
const BUCKETS: i32 = CAPACITY + 8;
const ENTRIES: i32 = BUCKETS + 8;

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    /// `Value::EMPTY` once the entry is removed.
    key: Value,
    stored: Value,
    attributes: Value,
}

impl Entry {
    #[inline]
    fn new(key: PropertyKey, property: Property) -> Entry {
        Entry {
            key: key.to_word(),
            stored: property.stored,
            attributes: Value::int32(property.attributes.0.into()),
        }
    }

    #[inline]
    fn property(self) -> Property {
        Property {
            stored: self.stored,
            attributes: Attributes(self.attributes.bits() as u8),
        }
    }
}

/// Which of an object's pointers holds a table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Overflow,
    Elements,
}

/// One of an object's tables. While the pointer is null, it is empty.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub owner: JsObject,
    pub home: Home,
}

#[derive(Clone, Copy)]
struct Store(RawCell);

impl Store {
    #[inline]
    fn count(self, offset: i32) -> usize {
        self.0.load::<Value>(offset).bits() as u32 as usize
    }

    #[inline]
    fn set_count(self, offset: i32, count: usize) {
        self.0.store(offset, Value::int32(count as i32));
    }

    #[inline]
    fn entries(self) -> &'static mut [Entry] {
        cell::slice_mut(self.0.field_address(ENTRIES), self.count(USED))
    }

    /// Each holds zero, or one more than a position. At most half are taken.
    #[inline]
    fn buckets(self) -> &'static mut [u32] {
        let buckets: RawCell = self.0.load(BUCKETS);
        cell::slice_mut(
            buckets.field_address(header::SIZE as i32),
            2 * self.count(CAPACITY),
        )
    }

    /// The position of `key`, or the free bucket in which it belongs.
    #[inline]
    fn probe(self, key: Value) -> Result<usize, usize> {
        let (buckets, entries) = (self.buckets(), self.entries());
        // The hash comes from an address, but decides nothing that can be seen.
        let mut bucket = (key.bits().wrapping_mul(0x9E37_79B9_7F4A_7C15)
            >> (64 - buckets.len().trailing_zeros())) as usize;
        loop {
            match (buckets[bucket] as usize).checked_sub(1) {
                None => return Err(bucket),
                Some(position) if entries[position].key == key => return Ok(position),
                Some(_) => bucket = (bucket + 1) & (buckets.len() - 1),
            }
        }
    }

    fn append(self, entry: Entry) {
        let bucket = self.probe(entry.key).expect_err("the key is new");
        let position = self.count(USED);
        self.set_count(USED, position + 1);
        self.set_count(LIVE, self.count(LIVE) + 1);
        self.entries()[position] = entry;
        self.buckets()[bucket] = position as u32 + 1;
    }
}

impl Table {
    #[inline]
    fn store(self) -> Option<Store> {
        let cell = match self.home {
            Home::Overflow => self.owner.0.load(object::OVERFLOW),
            Home::Elements => self
                .owner
                .0
                .load::<usize>(object::ELEMENTS)
                .saturating_sub(elements::FIRST as usize),
        };
        RawCell::at(cell).map(Store)
    }

    pub fn len(self) -> usize {
        self.store().map_or(0, |store| store.count(LIVE))
    }

    /// Whether the next insertion rebuilds the table, which pays for other work of that size.
    pub fn is_full(self) -> bool {
        self.store()
            .is_none_or(|store| store.count(USED) == store.count(CAPACITY))
    }

    #[inline]
    pub fn get(self, key: PropertyKey) -> Option<Property> {
        let store = self.store()?;
        Some(store.entries()[store.probe(key.to_word()).ok()?].property())
    }

    /// Overwrites a plain writable property, if there is one.
    #[inline]
    pub fn overwrite(self, vm: &mut Vm, key: PropertyKey, value: Value) -> Option<()> {
        let store = self.store()?;
        let entry = &mut store.entries()[store.probe(key.to_word()).ok()?];
        (entry.property().attributes == Attributes::DEFAULT).then(|| {
            entry.stored = value;
            vm.barrier_for(self.owner.0, value);
        })
    }

    /// The table must not change while this is in use.
    pub fn iter(self) -> impl Iterator<Item = (PropertyKey, Property)> {
        self.iter_from(0)
    }

    /// A cell that holds no values and stands for the table until that is rebuilt, and the entries appended so far.
    pub fn edition(self) -> Option<(Value, usize)> {
        let store = self.store()?;
        Some((store.0.load(BUCKETS), store.count(USED)))
    }

    /// As [`Table::iter`], without the first so many that were appended.
    pub fn iter_from(self, appended: usize) -> impl Iterator<Item = (PropertyKey, Property)> {
        let entries: &[Entry] = self.store().map_or(&[], |store| store.entries());
        entries[appended..]
            .iter()
            .filter(|entry| !entry.key.is_empty())
            .map(|entry| (PropertyKey::from_word(entry.key), entry.property()))
    }

    pub fn put(self, vm: &mut Vm, key: PropertyKey, property: Property) {
        let entry = Entry::new(key, property);
        match self.store().map(|store| (store, store.probe(entry.key))) {
            Some((store, Ok(position))) => store.entries()[position] = entry,
            Some((store, Err(_))) if !self.is_full() => store.append(entry),
            _ => {
                let store = self.allocate(vm, self.len() + self.len() / 2 + 1);
                self.fill(vm, store, self.iter().chain([(key, property)]));
            }
        }
        vm.barrier(self.owner.0);
    }

    pub fn remove(self, key: PropertyKey) {
        if let Some(store) = self.store()
            && let Ok(position) = store.probe(key.to_word())
        {
            store.entries()[position] = Entry {
                key: Value::EMPTY,
                stored: Value::EMPTY,
                attributes: Value::EMPTY,
            };
            store.set_count(LIVE, store.count(LIVE) - 1);
        }
    }

    /// Replaces what the owner's pointer held by a table of `count` properties, which are listed after allocating.
    pub fn install<I>(self, vm: &mut Vm, count: usize, properties: impl FnOnce(&Vm) -> I)
    where
        I: IntoIterator<Item = (PropertyKey, Property)>,
    {
        let store = self.allocate(vm, count + 1);
        let properties = properties(vm).into_iter();
        self.fill(vm, store, properties);
    }

    fn allocate(self, vm: &mut Vm, count: usize) -> Store {
        let capacity = count.next_power_of_two().max(4);
        let bytes = header::SIZE as usize + 2 * capacity * size_of::<u32>();
        let buckets = vm.allocate(bytes, header::word(ShapeId::NONE, CellKind::Bytes, 0));
        let kind = if self.home == Home::Overflow {
            CellKind::Values
        } else {
            CellKind::Elements
        };
        let size = ENTRIES as usize + capacity * size_of::<Entry>();
        let store = Store(vm.allocate(size, header::word(ShapeId::NONE, kind, 0)));
        if self.home == Home::Elements {
            store.0.store(
                elements::FIRST + elements::LENGTH,
                ((size - elements::FIRST as usize) / WORD) as u32,
            );
        }
        store.0.store(BUCKETS, buckets);
        store.set_count(CAPACITY, capacity);
        store
    }

    fn fill(
        self,
        vm: &mut Vm,
        store: Store,
        properties: impl Iterator<Item = (PropertyKey, Property)>,
    ) {
        properties.for_each(|(key, property)| store.append(Entry::new(key, property)));
        match self.home {
            Home::Overflow => self.owner.0.store(object::OVERFLOW, store.0),
            Home::Elements => self
                .owner
                .0
                .store(object::ELEMENTS, store.0.field_address(elements::FIRST)),
        }
        vm.barrier(self.owner.0);
    }
}
