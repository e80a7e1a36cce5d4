//! The table of a `Map` or a `Set`: a list of entries in insertion order, and buckets that hold their positions.
//!
//! The list is an array without a prototype, so that iterators written in JavaScript read it as they would any other.
//! A removed entry stays in it, with the list itself as its key, until the table is rebuilt. Once a list has been lent
//! to a [`Cursor`] its entries never move: a rebuild empties it, and leaves in it the way to its successor.

use hotstep_layout::cell::{header, object};
use hotstep_layout::{CellKind, ShapeId, Value};

use crate::cell::{self, RawCell};
use crate::{JsBigInt, JsObject, JsResult, Tuple, ValueExt, Vm};

// The fields of a `Map` or a `Set`.
const ENTRIES: u32 = 0;
const BUCKETS: u32 = 1;
const LIVE: u32 = hotstep_layout::cell::table::SIZE;
/// All entries before this position are removed, which makes taking the oldest one constant time.
const FIRST: u32 = 3;

/// The one field of a dense array, otherwise unused: empty, `true` once the list is lent, and at last a tuple of its
/// successor, its first position that was live, and the later ones that were not.
const FATE: u32 = 0;

const MIN_CAPACITY: usize = 8;
/// The same limit as V8's.
const MAX_SIZE: usize = 1 << 24;

// A bucket has two more than the number of an entry in its low bits, and bits of the hash in the others.
const FREE: u32 = 0;
const VACATED: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OrderedTable(JsObject);

/// A key in the one form that a table stores.
#[derive(Clone, Copy)]
struct Key {
    value: Value,
    /// It may come from an address, but decides nothing that can be seen.
    hash: u64,
    /// Whether other bits can be the same key.
    has_contents: bool,
}

impl Key {
    #[inline(always)]
    fn new(vm: &mut Vm, value: Value) -> Key {
        let value = OrderedTable::canonical(value);
        let contents = match value.as_string() {
            Some(string) => Some(string.hash(vm).into()),
            None => value.as_bigint().map(hash_bigint),
        };
        Key {
            value,
            hash: mix(contents.unwrap_or(value.bits())),
            has_contents: contents.is_some(),
        }
    }

    #[inline]
    fn home(self, mask: u32) -> u32 {
        (self.hash >> 32) as u32 & mask
    }

    #[inline]
    fn tag(self, mask: u32) -> u32 {
        self.hash as u32 & !mask
    }
}

#[inline(never)]
fn hash_bigint(bigint: JsBigInt) -> u64 {
    let sign = u64::from(bigint.is_negative());
    (bigint.limbs().iter()).fold(sign, |hash, &limb| mix(hash) ^ limb)
}

/// Every bit of the result depends on every bit of `bits`: doubles differ in high ones, addresses in middle ones.
#[inline]
pub(super) fn mix(bits: u64) -> u64 {
    let product = u128::from(bits) * 0x9E37_79B9_7F4A_7C15;
    let folded = product as u64 ^ (product >> 64) as u64;
    (folded ^ folded >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

impl OrderedTable {
    /// An empty table. `kind` is `Map` or `Set`.
    pub fn new(vm: &mut Vm, kind: CellKind, prototype: JsObject) -> OrderedTable {
        assert!(matches!(kind, CellKind::Map | CellKind::Set));
        let table = OrderedTable(vm.new_object_of(kind, Some(prototype)));
        let list = vm.new_list(0);
        table.0.set_field(vm, ENTRIES, list.value());
        table.set_count(LIVE, 0);
        table
    }

    /// The table of a `Map` or a `Set`.
    #[inline]
    pub fn from_value(value: Value) -> Option<OrderedTable> {
        value
            .as_object()
            .filter(|object| matches!(object.kind(), CellKind::Map | CellKind::Set))
            .map(OrderedTable)
    }

    /// The key that a table keeps for `value`: zero has no sign, and each number has one encoding.
    #[inline]
    pub fn canonical(value: Value) -> Value {
        match value.as_number() {
            Some(n) if value.as_int32().is_none() && n.is_nan() => Value::NAN,
            Some(n) if value.as_int32().is_none() => Value::number(n + 0.0),
            _ => value,
        }
    }

    #[inline]
    pub fn object(self) -> JsObject {
        self.0
    }

    #[inline]
    pub fn len(self) -> usize {
        self.count(LIVE)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    fn count(self, field: u32) -> usize {
        self.0.field(field).bits() as u32 as usize
    }

    /// How many places of the list an entry takes. In a `Set`, the key is also the value.
    #[inline]
    fn width(self) -> usize {
        1 + usize::from(self.0.kind() == CellKind::Map)
    }

    #[inline]
    fn list(self) -> JsObject {
        JsObject(RawCell::at(self.0.field(ENTRIES).bits() as usize).expect("a table has a list"))
    }

    /// Twice as many as the list may have entries: none, or a power of two.
    #[inline]
    fn buckets(self) -> &'static mut [u32] {
        RawCell::of(self.0.field(BUCKETS)).map_or(&mut [], |cell| {
            cell::slice_mut(
                cell.field_address(header::SIZE as i32),
                cell.shape().0 as usize,
            )
        })
    }

    /// The bucket of `key`, and its position in the list.
    #[inline(always)]
    fn find(self, vm: &mut Vm, key: Key) -> Option<(usize, usize)> {
        let (buckets, items) = (self.buckets(), self.list().dense().cells());
        let mask = (buckets.len() as u32).checked_sub(1)?;
        let mut bucket = key.home(mask);
        loop {
            let held = buckets[bucket as usize];
            if held == FREE {
                return None;
            }
            if held & !mask == key.tag(mask) && held != VACATED {
                let position = ((held & mask) - 2) as usize * self.width();
                let stored = items[position].get();
                // Hashing has flattened both, so comparing allocates nothing.
                if stored == key.value
                    || key.has_contents && has_same_contents(vm, stored, key.value)
                {
                    return Some((bucket as usize, position));
                }
            }
            bucket = (bucket + 1) & mask;
        }
    }

    #[inline(always)]
    pub fn get(self, vm: &mut Vm, key: Value) -> Option<Value> {
        let key = Key::new(vm, key);
        let (_, position) = self.find(vm, key)?;
        Some(self.list().dense().items()[position + self.width() - 1])
    }

    #[inline(always)]
    pub fn contains(self, vm: &mut Vm, key: Value) -> bool {
        self.get(vm, key).is_some()
    }

    /// Adds or replaces an entry. A `Set` ignores `value`. Throws a `RangeError` if the table is as large as they get.
    #[inline]
    pub fn insert(self, vm: &mut Vm, key: Value, value: Value) -> JsResult<()> {
        let key = Key::new(vm, key);
        let position = match self.find(vm, key) {
            Some((_, position)) => position,
            None => self.append(vm, key)?,
        };
        if self.width() == 2 {
            self.list().dense().items()[position + 1] = value;
            vm.barrier_for(self.list().0, value);
        }
        Ok(())
    }

    #[inline]
    fn append(self, vm: &mut Vm, key: Key) -> JsResult<usize> {
        if self.len() == MAX_SIZE {
            let name = self.0.kind();
            return Err(vm.range_error(format!("{name:?} maximum size exceeded")));
        }
        if 2 * self.list().dense().len() == self.buckets().len() * self.width() {
            self.rebuild(vm);
        }
        let list = self.list();
        let position = list.dense().len();
        list.dense().set_len(position + self.width());
        list.dense().items()[position] = key.value;
        vm.barrier_for(list.0, key.value);
        link(self.buckets(), key, position >> (self.width() - 1));
        self.set_count(LIVE, self.len() + 1);
        Ok(position)
    }

    #[inline]
    fn set_count(self, field: u32, count: usize) {
        self.0
            .0
            .store(self.0.field_offset(field), Value::int32(count as i32));
    }

    /// Whether there was such an entry.
    pub fn remove(self, vm: &mut Vm, key: Value) -> bool {
        let key = Key::new(vm, key);
        let Some((bucket, position)) = self.find(vm, key) else {
            return false;
        };
        let (list, width) = (self.list(), self.width());
        let items = list.dense().items();
        items[position..position + width].fill(list.value());
        self.buckets()[bucket] = VACATED;
        self.set_count(LIVE, self.len() - 1);
        let mut first = self.count(FIRST);
        while items.get(first) == Some(&list.value()) {
            first += width;
        }
        self.set_count(FIRST, first);
        if self.buckets().len() > 16 * self.len().max(MIN_CAPACITY) {
            self.rebuild(vm);
        }
        true
    }

    pub fn clear(self, vm: &mut Vm) {
        self.set_count(FIRST, self.list().dense().len());
        self.set_count(LIVE, 0);
        self.compact(vm);
        self.list().clear_dense();
        self.0.set_field(vm, BUCKETS, Value::EMPTY);
    }

    /// Drops the removed entries, and makes room for at least half as many again as there are.
    #[cold]
    fn rebuild(self, vm: &mut Vm) {
        self.compact(vm);
        let capacity = (self.len() + self.len() / 2 + 1)
            .next_power_of_two()
            .max(MIN_CAPACITY);
        if 2 * capacity != self.buckets().len()
            || self.list().dense().capacity() < capacity * self.width()
        {
            self.list().reallocate_dense(vm, capacity * self.width());
            self.replace_buckets(vm, 2 * capacity);
        } else {
            self.buckets().fill(FREE);
        }
        let keys = self.list().dense().cells().iter().step_by(self.width());
        let buckets = self.buckets();
        for (number, key) in keys.enumerate() {
            link(buckets, Key::new(vm, key.get()), number);
        }
    }

    fn replace_buckets(self, vm: &mut Vm, count: usize) {
        let bytes = header::SIZE as usize + count * size_of::<u32>();
        let word = header::word(ShapeId(count as u32), CellKind::Bytes, 0);
        let buckets = vm.allocate(bytes, word);
        self.0.set_field(vm, BUCKETS, buckets.value());
    }

    /// Closes the gaps in the list, which leaves the buckets wrong.
    fn compact(self, vm: &mut Vm) {
        let (old, first, length) = (self.list(), self.count(FIRST), self.len() * self.width());
        if old.dense().len() == length {
            return;
        }
        if !old.field(FATE).is_empty() {
            let new = vm.new_list(0);
            // Cursors that are still in the old list will come here.
            new.set_field(vm, FATE, Value::TRUE);
            let mut fate = vm.list();
            fate.extend([new.value(), Value::int32(first as i32)]);
            let items = old.dense().items();
            let gaps = (first..items.len()).filter(|&position| items[position] == old.value());
            fate.extend(gaps.map(|position| Value::int32(position as i32)));
            let fate = Tuple::new(vm, &fate);
            old.set_field(vm, FATE, fate.value());
            old.hand_dense_to(vm, new);
            self.0.set_field(vm, ENTRIES, new.value());
        }
        let dense = self.list().dense();
        let (items, mut kept) = (dense.items(), 0);
        for position in first..items.len() {
            items[kept] = items[position];
            kept += usize::from(items[position] != old.value());
        }
        items[length..].fill(Value::EMPTY);
        dense.set_len(length);
        self.set_count(FIRST, 0);
    }

    /// A table with the same entries.
    pub fn duplicate(self, vm: &mut Vm, prototype: JsObject) -> OrderedTable {
        let copy = OrderedTable::new(vm, self.0.kind(), prototype);
        copy.copy_from(vm, self);
        copy
    }

    /// Gives a new table the entries of one of its kind.
    pub fn copy_from(self, vm: &mut Vm, source: OrderedTable) {
        assert!(self.buckets().is_empty() && self.0.kind() == source.0.kind());
        if source.is_empty() {
            return;
        }
        let (count, list) = (source.buckets().len(), self.list());
        self.replace_buckets(vm, count);
        self.buckets().copy_from_slice(source.buckets());
        let dense = list.reallocate_dense(vm, count / 2 * self.width());
        let from = source.list();
        dense.set_len(from.dense().len());
        for (to, &item) in dense.items().iter_mut().zip(&*from.dense().items()) {
            *to = if item == from.value() {
                list.value()
            } else {
                item
            };
        }
        for field in [LIVE, FIRST] {
            self.set_count(field, source.count(field));
        }
    }

    /// The place before the first entry.
    #[inline]
    pub fn cursor(self, vm: &mut Vm) -> Cursor {
        self.list().set_field(vm, FATE, Value::TRUE);
        Cursor {
            list: self.list(),
            position: self.count(FIRST),
            width: self.width(),
        }
    }

    /// The keys and values in order, while the table does not change. This neither allocates nor writes.
    pub fn entries(self) -> impl Iterator<Item = (Value, Value)> {
        let (list, width) = (self.list(), self.width());
        list.dense().cells()[self.count(FIRST)..]
            .chunks_exact(width)
            .map(move |entry| (entry[0].get(), entry[width - 1].get()))
            .filter(move |&(key, _)| key != list.value())
    }
}

#[inline(never)]
fn has_same_contents(vm: &mut Vm, stored: Value, key: Value) -> bool {
    vm.strict_equals(stored, key)
}

/// Gives the entry with this number a bucket. Its key has none yet.
#[inline]
fn link(buckets: &mut [u32], key: Key, number: usize) {
    let mask = buckets.len() as u32 - 1;
    let mut bucket = key.home(mask);
    while buckets[bucket as usize] > VACATED {
        bucket = (bucket + 1) & mask;
    }
    buckets[bucket as usize] = key.tag(mask) | (number as u32 + 2);
}

/// A place among the entries of a table, which stays right however the table changes. It yields keys and values.
#[derive(Clone, Copy)]
pub struct Cursor {
    /// From [`OrderedTable::cursor`] or [`Cursor::successor`].
    pub list: JsObject,
    pub position: usize,
    /// Two for a `Map`, one for a `Set`.
    pub width: usize,
}

impl Cursor {
    /// If the table has left the list, the same place in the next one.
    pub fn successor(self) -> Option<Cursor> {
        let [list, first, gaps @ ..] = Tuple::from_value(self.list.field(FATE))?.items() else {
            unreachable!("a fate has a list and a position");
        };
        let list = list.as_object()?;
        let position = |value: &Value| value.bits() as u32 as usize;
        let passed = gaps.partition_point(|gap| position(gap) < self.position);
        Some(Cursor {
            list,
            position: self.position.saturating_sub(position(first)) - passed,
            ..self
        })
    }
}

impl Iterator for Cursor {
    type Item = (Value, Value);

    #[inline]
    fn next(&mut self) -> Option<(Value, Value)> {
        loop {
            let items = self.list.dense().items();
            match items.get(self.position..self.position + self.width) {
                Some(entry) => {
                    self.position += self.width;
                    if entry[0] != self.list.value() {
                        return Some((entry[0], entry[self.width - 1]));
                    }
                }
                None => *self = self.successor()?,
            }
        }
    }
}

impl JsObject {
    /// Moves the dense elements to `heir`, and keeps none.
    fn hand_dense_to(self, vm: &mut Vm, heir: JsObject) {
        heir.0.store(object::ELEMENTS, self.dense().0);
        vm.barrier(heir.0);
        self.clear_dense();
    }
}
