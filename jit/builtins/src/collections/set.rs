//! `Set`, but for the methods that take another: see `set_algebra`.

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{Class, Lazy, Method, Vm};

use super::{Shared, iterator, set_algebra, this_table};
use crate::iterator::Yields;

const KIND: CellKind = CellKind::Set;

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["Set"])
    .classes(&[Class::Set, Class::SetIterator]);

const METHODS: &[Method] = &[
    Shared::<false>::HAS.intrinsic(Intrinsic::SetHas),
    Method::new("add", 1, |vm, args| {
        this_table(vm, args, KIND)?.insert(vm, args.get(0), args.get(0))?;
        Ok(args.this)
    }),
    Shared::<false>::DELETE,
    Shared::<false>::CLEAR,
    Shared::<false>::ENTRIES,
    iterator::SET_FOR_EACH,
    Shared::<false>::SIZE.intrinsic(Intrinsic::SetSize),
    Method::new("values", 0, |vm, args| {
        iterator::create(vm, args, KIND, Yields::Keys)
    }),
];

fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Set,
        Shared::<false>::CONSTRUCTOR,
        &[Method::SPECIES],
        METHODS,
    );
    let prototype = vm.prototype(Class::Set);
    vm.define_alias(prototype, "keys", "values");
    vm.define_methods(prototype, set_algebra::METHODS);
    vm.define_tag(prototype, "Set");
    vm.define_alias(prototype, "[Symbol.iterator]", "values");
    iterator::install(vm, KIND);
}
