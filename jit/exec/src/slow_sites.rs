//! Tells a tool which operations have left the fast paths, and why. It changes nothing about the run.

use hotstep_bytecode::{BytecodeOffset, Op};
use hotstep_feedback::{Prepared, Seen, Site};
use hotstep_layout::{CellKind, ElementsKind, ShapeId, Value};
use hotstep_records::{Event, SlowCause, SlowSite};
use hotstep_runtime::{ValueExt, Vm};

use crate::Jit;

/// The most keys that describe a shape.
const KEYS: usize = 8;

/// Runs `learn`, which teaches the site's cache about `object`, and reports what the site lost by it.
#[inline]
pub(crate) fn watching<T>(
    vm: &mut Vm,
    site: &Site,
    object: Value,
    learn: impl FnOnce(&mut Vm) -> T,
) -> T {
    let before = site.seen.get();
    let result = learn(vm);
    if site.seen.get() != before {
        report_access(vm, site, Seen(site.seen.get().0 & !before.0), object);
    }
    result
}

#[cold]
fn report_access(vm: &Vm, site: &Site, news: Seen, object: Value) {
    let jit = Jit::of(vm);
    jit.report_slow_site(jit.function(site.owner).prepared(), site.offset, || {
        let is_keyed = matches!(site.op, Op::GetKeyed | Op::SetKeyed);
        if news.intersects(Seen::MEGAMORPHIC) {
            let mut shapes: Vec<_> = site.cases().iter().map(|case| case.shape).collect();
            shapes.push(object.shape());
            shapes.sort_unstable();
            shapes.dedup();
            // With few shapes, it was computed keys that filled the cache.
            return (shapes.len() > Site::MAX_CASES / 2).then(|| {
                SlowCause::Megamorphic(shapes.iter().map(|&it| describe_shape(vm, it)).collect())
            });
        }
        let shape = object.as_object()?.shape();
        let is_array = is_keyed && vm.shape_cell_kind(shape) == CellKind::Array;
        match (news.intersects(Seen::GENERIC), is_array) {
            (true, true) if vm.shape_elements_kind(shape) == ElementsKind::Slow => {
                Some(SlowCause::SparseArray)
            }
            (true, true) if site.op == Op::SetKeyed => Some(SlowCause::Holes),
            (true, false) if !is_keyed && object != vm.global_object().value() => vm
                .shape_is_dictionary(shape)
                .then_some(SlowCause::Dictionary),
            _ => news.intersects(Seen::HOLE).then_some(SlowCause::Holes),
        }
    });
}

fn describe_shape(vm: &Vm, shape: ShapeId) -> (String, u64) {
    if shape < ShapeId::FIRST_OBJECT {
        return ("a primitive".to_owned(), 0);
    }
    let properties = vm.shape_properties(shape);
    let mut keys: Vec<_> = properties
        .iter()
        .take(KEYS)
        .map(|(key, _)| key.to_string())
        .collect();
    if properties.len() > KEYS {
        keys.push(format!("and {} more", properties.len() - KEYS));
    }
    (format!("{{{}}}", keys.join(", ")), vm.shape_origin(shape))
}

impl Jit {
    /// `cause` runs only if a tool has asked.
    pub(crate) fn report_slow_site(
        &self,
        function: &Prepared,
        offset: BytecodeOffset,
        cause: impl FnOnce() -> Option<SlowCause>,
    ) {
        if let Some(cause) = self.options.slow_sites.then(cause).flatten() {
            let (function, span) = (function.id, function.bytecode.span(offset));
            self.emit(|| {
                Event::SlowSite(SlowSite {
                    function,
                    span,
                    cause,
                })
            });
        }
    }

    /// A call has gone to a second function.
    pub(crate) fn report_callees(&self, site: &Site, names: [&str; 2]) {
        if !site.has_seen(Seen::MEGAMORPHIC) {
            let cause = || Some(SlowCause::ManyCallees(names.map(str::to_owned)));
            self.report_slow_site(self.function(site.owner).prepared(), site.offset, cause);
        }
    }
}
