//! The first few keys of an object, for showing one of any size. Nothing here runs a script.

use hotstep_layout::ElementsKind;

use crate::shape::Storage;
use crate::{JsObject, JsString, PropertyKey, Rooted, TypedArray, Vm};

impl JsObject {
    /// The lowest `limit` indices from `start` on at which it has an own property.
    pub fn first_indices(
        self,
        vm: &Vm,
        only_enumerable: bool,
        start: usize,
        limit: usize,
    ) -> Vec<u32> {
        let up_to = |end: usize| start as u32..end as u32;
        match self.elements_kind(vm) {
            ElementsKind::None => Vec::new(),
            ElementsKind::Dense => {
                let items = self.dense().items();
                let present = up_to(items.len()).filter(|&index| !items[index as usize].is_empty());
                present.take(limit).collect()
            }
            ElementsKind::Typed(kind) => up_to(TypedArray::new(self, kind).len())
                .take(limit)
                .collect(),
            ElementsKind::Slow => {
                let characters = up_to(self.wrapped_string().map_or(0, JsString::len));
                let mut lowest: std::collections::BinaryHeap<u32> =
                    characters.take(limit).collect();
                for (key, property) in self.sparse().iter() {
                    let is_listed = !only_enumerable || property.attributes.is_enumerable();
                    lowest.extend(
                        key.as_index()
                            .filter(|&index| is_listed && index as usize >= start),
                    );
                    if lowest.len() > limit {
                        lowest.pop();
                    }
                }
                lowest.into_sorted_vec()
            }
        }
    }

    /// The first `limit` of its own names and symbols, in that order.
    pub fn first_names(
        self,
        vm: &mut Vm,
        only_enumerable: bool,
        limit: usize,
    ) -> Rooted<PropertyKey> {
        let mut keys = vm.list();
        if self.traits(vm).storage == Storage::Dictionary {
            let names = self.dictionary().iter().filter(|(key, property)| {
                !key.is_symbol() && (!only_enumerable || property.attributes.is_enumerable())
            });
            keys.extend(names.map(|(key, _)| key).take(limit));
        } else {
            self.push_names(vm, only_enumerable, &mut keys);
        }
        if keys.len() < limit {
            self.push_symbols(vm, only_enumerable, &mut keys);
        }
        keys.truncate(limit);
        keys
    }
}
