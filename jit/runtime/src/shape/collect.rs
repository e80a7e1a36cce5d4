//! Shapes in a collection. A minor one keeps them all; a full one keeps those that are marked, and their ancestors.

use std::ops::Range;

use hotstep_heap::Tracer;
use hotstep_layout::ShapeId;

use super::{CachedLookup, Shapes};

impl Shapes {
    /// Finishes marking, once all other roots are traced.
    pub fn trace_to_fixpoint(&mut self, tracer: &mut Tracer) {
        if tracer.is_full() {
            self.full_collections += 1;
            self.recent.iter().for_each(|&id| tracer.shape(id));
        } else {
            self.young.iter().for_each(|&id| self.trace(id, tracer));
        }
        self.young.clear();
        self.drain(tracer);
    }

    /// Marks all that can be reached from what is marked, except through scripts.
    pub fn drain(&self, tracer: &mut Tracer) {
        tracer.drain();
        while let Some(id) = tracer.next_shape() {
            self.trace(id, tracer);
            tracer.drain();
        }
    }

    fn trace(&self, id: ShapeId, tracer: &mut Tracer) {
        let shape = self.get(id);
        tracer.shape(shape.parent);
        if let Some(prototype) = shape.traits.prototype {
            tracer.value(prototype.value());
        }
        if let Some((keys, _)) = shape.enumeration {
            tracer.value(keys.value());
        }
        // The whole list, even the part that only dead shapes saw: its table is keyed by those addresses.
        let mut list = shape.list.borrow_mut();
        if tracer.is_full() && list.traced_in != self.full_collections {
            list.traced_in = self.full_collections;
            list.traced = 0;
        }
        list.entries[list.traced..]
            .iter()
            .for_each(|entry| tracer.value(entry.key.to_word()));
        list.traced = list.entries.len();
    }

    pub fn forget_origins(&mut self, addresses: &[Range<usize>]) {
        for shape in self.all.iter_mut().flatten() {
            let origin = shape.origin as usize;
            let around = addresses.get(addresses.partition_point(|it| it.end <= origin));
            if around.is_some_and(|it| it.contains(&origin)) {
                shape.origin = 0;
            }
        }
    }

    pub fn sweep(&mut self, tracer: &Tracer) {
        if !tracer.is_full() {
            return;
        }
        self.latest_roots.fill(None);
        self.roots.retain(|_, id| tracer.is_shape_marked(*id));
        self.transitions.retain(|_, id| tracer.is_shape_marked(*id));
        self.lookups.fill(CachedLookup::EMPTY);
        self.copies.clear();
        for (index, shape) in self.all.iter_mut().enumerate().rev() {
            let id = ShapeId(index as u32);
            if shape.is_some() && !tracer.is_shape_marked(id) {
                *shape = None;
                self.free.push(id);
            }
        }
    }
}
