//! Finding how far a run of holes goes, so that a walk over a sparse array costs what its elements do.
//!
//! A table has no order, so the indices of the few that were last asked about are kept sorted. Until it is rebuilt a
//! table only grows at its end, so they are brought up to date at little cost, whatever a callback does to the array.

use std::cell::RefCell;
use std::collections::BTreeSet;

use hotstep_layout::ElementsKind;

use super::table::Table;
use crate::{JsObject, Rooted, Vm};

/// Dense holes are counted so many at a time, since a caller may use only the first few.
const DENSE_RUN: usize = 32;
/// Up to so many indices are visited one by one, which is cheaper than sorting a table for them.
const SHORT_WALK: u64 = 4096;
/// How many tables are kept sorted: those of a walk, of its object's prototypes, and of walks within it.
const KEPT: usize = 8;
/// Greater integers are names.
const INDICES: u64 = u32::MAX as u64;

struct Sorted {
    /// See [`Table::edition`].
    edition: Rooted,
    /// How many of the table's entries it has seen.
    seen: usize,
    /// Some may have been removed since.
    indices: BTreeSet<u32>,
}

/// The latest is last.
#[derive(Default)]
struct SortedTables(RefCell<Vec<Sorted>>);

impl Table {
    /// How far it is from `index` to the nearest one that may be in the table.
    fn distance_to_next(self, vm: &mut Vm, index: u32, backward: bool) -> Option<u32> {
        let (edition, used) = self.edition()?;
        let tables = vm.extension::<SortedTables>();
        let mut tables = tables.0.borrow_mut();
        let mut sorted = match tables.iter().rposition(|it| it.edition[0] == edition) {
            Some(position) => tables.remove(position),
            None => {
                let mut rooted = vm.list();
                rooted.push(edition);
                Sorted {
                    edition: rooted,
                    seen: 0,
                    indices: BTreeSet::new(),
                }
            }
        };
        let added = self
            .iter_from(sorted.seen)
            .filter_map(|(key, _)| key.as_index());
        match sorted.seen {
            0 => sorted.indices = added.collect(),
            _ => sorted.indices.extend(added),
        }
        sorted.seen = used;
        let next = match backward {
            true => sorted.indices.range(..=index).next_back(),
            false => sorted.indices.range(index..).next(),
        };
        let distance = next.map(|next| next.abs_diff(index));
        if tables.len() == KEPT {
            tables.remove(0);
        }
        tables.push(sorted);
        distance
    }
}

impl JsObject {
    /// A count of positions from `position` on, at `most`, that neither the object nor a prototype has. To read or
    /// delete them would do nothing and run no script. More holes may follow.
    pub fn holes_from(self, vm: &mut Vm, position: u64, backward: bool, most: u64) -> u64 {
        if most <= SHORT_WALK || position >= INDICES {
            return 0;
        }
        let mut holes = most.min(if backward {
            position + 1
        } else {
            INDICES - position
        });
        let mut next = Some(self);
        while let Some(object) = next.filter(|_| holes > 0) {
            let own = object.own_holes_from(vm, position as u32, backward);
            holes = own.map_or(holes, |own| holes.min(own.into()));
            next = object.prototype(vm);
        }
        holes
    }

    /// None if there is nothing else in that direction.
    fn own_holes_from(self, vm: &mut Vm, index: u32, backward: bool) -> Option<u32> {
        let position = index as usize;
        if self.is_proxy() {
            return Some(0);
        }
        let to_length = |length: usize| match position < length {
            true => Some(0),
            false => (backward && length > 0).then(|| (position + 1 - length) as u32),
        };
        match self.elements_kind(vm) {
            ElementsKind::None => None,
            ElementsKind::Typed(_) => Some(0),
            ElementsKind::Dense if position < self.dense().len() => {
                let items = self.dense().items();
                let at = |step| {
                    if backward {
                        position.checked_sub(step)
                    } else {
                        Some(position + step)
                    }
                };
                let run = (0..DENSE_RUN).map_while(|step| items.get(at(step)?));
                Some(run.take_while(|item| item.is_empty()).count() as u32)
            }
            ElementsKind::Dense => to_length(self.dense().len()),
            ElementsKind::Slow => {
                let in_string = self.wrapped_string().and_then(|it| to_length(it.len()));
                let in_table = self.sparse().distance_to_next(vm, index, backward);
                in_string.into_iter().chain(in_table).min()
            }
        }
    }
}
