//! The keys and attributes of a shape, in the order in which they were added.
//!
//! A chain of shapes that only adds shares one list, of which each sees a prefix. So building an object with n
//! properties costs O(n), and a list is copied only where the tree of shapes branches.

use hotstep_layout::FieldId;
use rustc_hash::FxHashMap;

use crate::{Attributes, PropertyKey};

/// Longer lists have a hash table.
const LINEAR_SEARCH: usize = 12;

/// How often a prototype's property was overwritten. A prototype shares its list with no other object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overwrites {
    Never,
    /// Once, while nothing relied on it, as when a program sets itself up. It still counts as constant.
    OnceUnwatched,
    Mutable,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub key: PropertyKey,
    pub attributes: Attributes,
    pub overwrites: Overwrites,
    pub field: FieldId,
}

#[derive(Default)]
pub(crate) struct PropertyList {
    pub entries: Vec<Entry>,
    /// Covers a prefix of the entries, and catches up when it is searched.
    positions: FxHashMap<PropertyKey, u32>,
    /// How many entries have old keys, which a minor collection need not trace.
    pub traced: usize,
    /// The full collection that last traced the list.
    pub traced_in: u32,
}

impl PropertyList {
    pub fn new(entries: Vec<Entry>) -> PropertyList {
        PropertyList {
            entries,
            ..PropertyList::default()
        }
    }

    /// The position of `key` among the first `count` entries.
    pub fn position(&mut self, key: PropertyKey, count: usize) -> Option<usize> {
        if count <= LINEAR_SEARCH {
            return self.entries[..count]
                .iter()
                .position(|entry| entry.key == key);
        }
        for position in self.positions.len()..count {
            self.positions
                .insert(self.entries[position].key, position as u32);
        }
        self.positions
            .get(&key)
            .map(|&position| position as usize)
            .filter(|&position| position < count)
    }
}
