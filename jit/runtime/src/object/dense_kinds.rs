//! The kinds of dense elements, what array literals learn of them, and elements that are copied only when written.
//!
//! An array remembers the literal that made it. When its kind widens here, that literal's later arrays start so wide,
//! and the code that fills and reads them sees one kind.

use std::ops::Range;

use hotstep_layout::cell::{array, header, object};
use hotstep_layout::{CellKind, DenseKind, ShapeId, Value};

use super::elements::Dense;
use crate::shape::Transition;
use crate::{JsObject, Vm};

/// Literals whose numbers differ by a multiple of this share what they learn.
const SITES: usize = 1 << 14;
/// A shorter literal is copied: that is as quick, and the optimizer may remove it altogether.
const SHORTEST_SHARED: usize = 9;

/// Beside a site's kind: it has made an array of constants.
const HAS_RUN: u8 = 1;
/// Likewise: one that shared its elements was written to.
const WAS_WRITTEN: u8 = 2;

/// An array literal. Zero stands for all else that makes arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArraySite(usize);

impl ArraySite {
    pub fn numbered(number: u64) -> ArraySite {
        ArraySite((number as usize % SITES).max(1))
    }

    /// What its arrays hold at [`array::SITE`].
    pub fn tag(self) -> Value {
        Value::int32(self.0 as i32)
    }
}

pub(crate) struct ArraySites(Box<[u8]>);

impl Default for ArraySites {
    fn default() -> ArraySites {
        ArraySites(vec![0; SITES].into())
    }
}

impl Vm {
    /// The kind that the arrays of a literal have come to.
    pub fn site_kind(&self, site: ArraySite) -> DenseKind {
        DenseKind::from_flags(self.array_sites.0[site.0])
    }

    /// As [`Vm::new_array`].
    #[inline]
    pub fn new_array_at(&mut self, site: ArraySite, values: &[Value]) -> JsObject {
        let array = self.new_array(values);
        self.adopt(site, array)
    }

    #[inline]
    fn adopt(&mut self, site: ArraySite, array: JsObject) -> JsObject {
        self.array_sites.0[site.0] |= array.dense_kind().flags();
        array.set_dense_kind(self.site_kind(site));
        array.0.store(array::SITE, site.tag());
        array
    }

    /// What a literal of constants is made from. No script may get it.
    pub fn new_array_model(&mut self, values: &[Value]) -> JsObject {
        let model = self.new_array(values);
        if !values.is_empty() {
            model.dense().set_capacity(0);
        }
        model
    }

    /// The shape of a literal's next array and the address of element 0, if those are the elements of its model.
    ///
    /// The first is a copy, so that a table which is made once is an array like any other.
    pub fn shared_elements(
        &mut self,
        site: ArraySite,
        model: JsObject,
    ) -> Option<(ShapeId, usize)> {
        let is_worth_it = self.array_sites.0[site.0] & (HAS_RUN | WAS_WRITTEN) == HAS_RUN
            && model.dense().len() >= SHORTEST_SHARED;
        is_worth_it.then(|| {
            let shape = self.next_shape(self.realm.array_shape, Transition::Share(true));
            (shape, model.dense().0)
        })
    }

    pub fn new_array_like(&mut self, site: ArraySite, model: JsObject) -> JsObject {
        let Some((shape, first)) = self.shared_elements(site, model) else {
            self.array_sites.0[site.0] |= HAS_RUN;
            return self.new_array_at(site, model.dense().items());
        };
        let header = header::word(shape, CellKind::Array, model.dense_kind().flags());
        let array = JsObject(self.allocate(array::SIZE as usize, header));
        array.0.store(object::ELEMENTS, first);
        self.adopt(site, array)
    }

    /// Whether code must not store in the dense elements of this shape's objects.
    pub fn shape_protects_elements(&self, shape: ShapeId) -> bool {
        let traits = &self.shapes.get(shape).traits;
        traits.shares_elements || !traits.is_extensible
    }
}

impl Dense {
    /// Shared elements have no capacity, so whatever makes room copies them.
    #[inline]
    pub(super) fn is_shared(self) -> bool {
        self.len() > self.capacity()
    }
}

impl JsObject {
    /// The elements are dense.
    #[inline]
    pub fn dense_kind(self) -> DenseKind {
        DenseKind::from_flags(self.0.load(header::FLAGS))
    }

    #[inline]
    pub(super) fn set_dense_kind(self, kind: DenseKind) {
        self.0.change_flags(DenseKind::ANY.flags(), kind.flags());
    }

    /// Must come with every store of such values in the dense elements, and with every new hole.
    #[inline]
    pub(super) fn admit_elements(self, vm: &mut Vm, kind: DenseKind) {
        if !kind.is_within(self.dense_kind()) {
            self.set_dense_kind(self.dense_kind() | kind);
            self.tell_site(vm, kind.flags());
        }
    }

    /// The same for those that have just been stored.
    #[inline]
    pub(super) fn admit_stored(self, vm: &mut Vm, range: Range<usize>) {
        let (had, items) = (self.dense_kind(), &mut self.dense().items()[range]);
        if had != DenseKind::ANY {
            let mut kind = DenseKind::of_all(items);
            if kind.is_numeric() && kind.has_doubles() && !had.has_doubles() {
                items.iter_mut().for_each(|item| *item = item.compact());
                kind = DenseKind::of_all(items);
            }
            self.admit_elements(vm, kind);
        }
    }

    /// Stores a dense element, at most one past the last.
    #[inline]
    pub(super) fn put_dense(self, vm: &mut Vm, index: usize, value: Value) {
        debug_assert!(!self.has_frozen_dense(vm));
        self.extend_dense(vm, index + 1).items()[index] = value;
        self.admit_stored(vm, index..index + 1);
        vm.barrier_for(self.0, value);
    }

    fn tell_site(self, vm: &mut Vm, news: u8) {
        if self.kind() == CellKind::Array {
            let site = self.0.load::<Value>(array::SITE).bits() as usize % SITES;
            vm.array_sites.0[site] |= news;
        }
    }

    /// The dense elements, which no other object has.
    #[inline]
    pub(super) fn own_dense(self, vm: &mut Vm) -> Dense {
        match self.dense() {
            shared if shared.is_shared() => self.reallocate_dense(vm, shared.len()),
            own => own,
        }
    }

    /// For before a store is planned.
    pub fn stop_sharing_elements(self, vm: &mut Vm) {
        if self.traits(vm).shares_elements && !self.has_frozen_dense(vm) {
            self.own_dense(vm);
        }
    }

    /// After shared elements were copied.
    #[cold]
    pub(super) fn note_unshared(self, vm: &mut Vm) {
        self.tell_site(vm, WAS_WRITTEN);
        match self.layout(vm).parent {
            usual if usual == vm.realm.array_shape => self.set_shape(usual),
            _ => self.transition(vm, Transition::Share(false)),
        }
    }
}
