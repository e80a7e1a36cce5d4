//! `Map`, `Set`, and their weak kin. Their tables are the runtime's; each class is installed at its first use.

mod iterator;
mod map;
mod set;
mod set_algebra;
mod weak;
mod weak_ref;

use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsObject, JsResult, Method, OrderedTable, Value, ValueExt, Vm};

pub use iterator::{Remaining, remaining_entries};
pub use weak_ref::{end_job, weak_ref_target};

use crate::iterator::{Yields, prototype_for_required_new, this_of_kind};

pub(crate) fn install(vm: &mut Vm) {
    let object = vm.class_constructor(Class::Object);
    vm.define_methods(object, map::OBJECT_STATICS);
    for lazy in [map::LAZY, set::LAZY, weak::LAZY, weak_ref::LAZY] {
        vm.define_lazy(lazy);
    }
}

/// `new Map()`
pub fn new_map(vm: &mut Vm) -> OrderedTable {
    let prototype = vm.class_prototype(Class::Map);
    OrderedTable::new(vm, CellKind::Map, prototype)
}

/// `new Set()`
pub fn new_set(vm: &mut Vm) -> OrderedTable {
    let prototype = vm.class_prototype(Class::Set);
    OrderedTable::new(vm, CellKind::Set, prototype)
}

#[inline(always)]
fn this_table(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<OrderedTable> {
    let this = this_of_kind(vm, args, kind)?;
    Ok(OrderedTable::from_value(this.value()).expect("the kind has a table"))
}

/// The methods that `Map` and `Set` have in common.
struct Shared<const IS_MAP: bool>;

impl<const IS_MAP: bool> Shared<IS_MAP> {
    const KIND: CellKind = if IS_MAP { CellKind::Map } else { CellKind::Set };
    const CONSTRUCTOR: Method = Method::new(if IS_MAP { "Map" } else { "Set" }, 0, |vm, args| {
        let prototype =
            prototype_for_required_new(vm, args, if IS_MAP { Class::Map } else { Class::Set })?;
        let table = OrderedTable::new(vm, Self::KIND, prototype);
        fill(vm, table.object(), args.get(0))
    });
    const HAS: Method = Method::new("has", 1, |vm, args| {
        Ok(this_table(vm, args, Self::KIND)?
            .contains(vm, args.get(0))
            .into())
    });
    const DELETE: Method = Method::new("delete", 1, |vm, args| {
        Ok(this_table(vm, args, Self::KIND)?
            .remove(vm, args.get(0))
            .into())
    });
    const CLEAR: Method = Method::new("clear", 0, |vm, args| {
        this_table(vm, args, Self::KIND)?.clear(vm);
        Ok(Value::UNDEFINED)
    });
    const ENTRIES: Method = Method::new("entries", 0, |vm, args| {
        iterator::create(vm, args, Self::KIND, Yields::Entries)
    });
    const SIZE: Method = Method::getter("size", |vm, args| {
        Ok(Value::int32(this_table(vm, args, Self::KIND)?.len() as i32))
    });
}

/// Ends a constructor: calls the collection's `set` with each pair of `iterable`, or its `add` with each item.
fn fill(vm: &mut Vm, collection: JsObject, iterable: Value) -> JsResult<Value> {
    if iterable.is_nullish() {
        return Ok(collection.value());
    }
    let takes_pairs = matches!(collection.kind(), CellKind::Map | CellKind::WeakMap);
    let name = if takes_pairs {
        vm.names.set
    } else {
        vm.names.add
    };
    let adder = collection.get(vm, name)?;
    if !adder.is_callable() {
        let (adder, collection) = (vm.describe(adder), vm.describe(collection.value()));
        return Err(vm.type_error(format!(
            "'{adder}' returned for property '{name}' of object '{collection}' is not a function"
        )));
    }
    vm.iterate(iterable, |vm, item| {
        if !takes_pairs {
            return vm.call(adder, collection.value(), &[item]).map(drop);
        }
        let Some(pair) = item.as_object() else {
            let item = vm.describe(item);
            return Err(vm.type_error(format!("Iterator value {item} is not an entry object")));
        };
        let pair = [pair.get_index(vm, 0)?, pair.get_index(vm, 1)?];
        vm.call(adder, collection.value(), &pair).map(drop)
    })?;
    Ok(collection.value())
}
