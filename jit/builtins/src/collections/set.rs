//! `Set`, but for the methods that take another: see `set_algebra`.

use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsResult, Lazy, Method, OrderedTable, Value, Vm};

use super::{fill, iterator, set_algebra, this_table};
use crate::iterator::{Yields, prototype_for_required_new};

const KIND: CellKind = CellKind::Set;

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["Set"])
    .classes(&[Class::Set, Class::SetIterator]);

const METHODS: &[Method] = &[
    Method::new("has", 1, |vm, args| {
        Ok(this_table(vm, args, KIND)?.contains(vm, args.get(0)).into())
    }),
    Method::new("add", 1, |vm, args| {
        this_table(vm, args, KIND)?.insert(vm, args.get(0), args.get(0))?;
        Ok(args.this)
    }),
    Method::new("delete", 1, |vm, args| {
        Ok(this_table(vm, args, KIND)?.remove(vm, args.get(0)).into())
    }),
    Method::new("clear", 0, |vm, args| {
        this_table(vm, args, KIND)?.clear(vm);
        Ok(Value::UNDEFINED)
    }),
    Method::new("entries", 0, |vm, args| {
        iterator::create(vm, args, KIND, Yields::Entries)
    }),
    iterator::SET_FOR_EACH,
    Method::getter("size", |vm, args| {
        Ok(Value::int32(this_table(vm, args, KIND)?.len() as i32))
    }),
    Method::new("values", 0, |vm, args| {
        iterator::create(vm, args, KIND, Yields::Keys)
    }),
];

fn install(vm: &mut Vm) {
    vm.define_class(
        Class::Set,
        Method::new("Set", 0, construct),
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

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let prototype = prototype_for_required_new(vm, args, Class::Set)?;
    let set = OrderedTable::new(vm, KIND, prototype);
    fill(vm, set.object(), args.get(0))
}
