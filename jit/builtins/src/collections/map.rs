//! `Map`, and the two `groupBy`.

use hotstep_layout::{CellKind, Intrinsic};
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, Lazy, Method, OrderedTable, Value, ValueExt, Vm,
};

use super::{Shared, iterator, new_map, this_table};
use crate::iterator::Yields;
use crate::object::require_coercible;

const KIND: CellKind = CellKind::Map;

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["Map"])
    .classes(&[Class::Map, Class::MapIterator]);

pub const OBJECT_STATICS: &[Method] = &[Method::new("groupBy", 2, group_in_object)];

const STATICS: &[Method] = &[Method::new("groupBy", 2, group_in_map), Method::SPECIES];

const METHODS: &[Method] = &[
    Method::new("get", 1, |vm, args| {
        let value = this_table(vm, args, KIND)?.get(vm, args.get(0));
        Ok(value.unwrap_or(Value::UNDEFINED))
    })
    .intrinsic(Intrinsic::MapGet),
    Method::new("set", 2, |vm, args| {
        this_table(vm, args, KIND)?.insert(vm, args.get(0), args.get(1))?;
        Ok(args.this)
    }),
    Shared::<true>::HAS.intrinsic(Intrinsic::MapHas),
    Shared::<true>::DELETE,
    Shared::<true>::CLEAR,
    Shared::<true>::ENTRIES,
    iterator::MAP_FOR_EACH,
    Method::new("keys", 0, |vm, args| {
        iterator::create(vm, args, KIND, Yields::Keys)
    }),
    Shared::<true>::SIZE.intrinsic(Intrinsic::MapSize),
    Method::new("values", 0, |vm, args| {
        iterator::create(vm, args, KIND, Yields::Values)
    }),
    Method::new("getOrInsert", 2, |vm, args| {
        let table = this_table(vm, args, KIND)?;
        get_or_insert(vm, table, args.get(0), |_| Ok(args.get(1)))
    }),
    Method::new("getOrInsertComputed", 2, |vm, args| {
        let table = this_table(vm, args, KIND)?;
        let compute = vm.expect_function(args.get(1))?.value();
        let key = OrderedTable::canonical(args.get(0));
        get_or_insert(vm, table, key, |vm| {
            vm.call(compute, Value::UNDEFINED, &[key])
        })
    }),
];

fn install(vm: &mut Vm) {
    vm.define_class(Class::Map, Shared::<true>::CONSTRUCTOR, STATICS, METHODS);
    let prototype = vm.prototype(Class::Map);
    vm.define_tag(prototype, "Map");
    vm.define_alias(prototype, "[Symbol.iterator]", "entries");
    iterator::install(vm, KIND);
}

fn get_or_insert(
    vm: &mut Vm,
    table: OrderedTable,
    key: Value,
    make: impl FnOnce(&mut Vm) -> JsResult<Value>,
) -> JsResult<Value> {
    if let Some(value) = table.get(vm, key) {
        return Ok(value);
    }
    let value = make(vm)?;
    table.insert(vm, key, value)?;
    Ok(value)
}

/// <https://tc39.es/ecma262/#sec-groupby>. `group_of` finds or makes the array for what the callback returned.
fn group(
    vm: &mut Vm,
    args: Args,
    class: &str,
    mut group_of: impl FnMut(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<()> {
    require_coercible(vm, args.get(0), format_args!("{class}.groupBy"))?;
    let callback = vm.expect_function(args.get(1))?.value();
    let mut count = 0.0;
    vm.iterate(args.get(0), |vm, item| {
        let key = vm.call(callback, Value::UNDEFINED, &[item, Value::number(count)])?;
        count += 1.0;
        let group: JsObject = group_of(vm, key)?.as_object().expect("a group is an array");
        group.dense_push(vm, item);
        Ok(())
    })
}

fn group_in_map(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let groups = new_map(vm);
    group(vm, args, "Map", |vm, key| {
        get_or_insert(vm, groups, key, |vm| Ok(vm.new_array(&[]).value()))
    })?;
    Ok(groups.object().value())
}

fn group_in_object(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let groups = vm.new_object_of(CellKind::Object, None);
    group(vm, args, "Object", |vm, key| {
        let key = vm.to_property_key(key)?;
        if let Some(group) = vm.peek(groups, key) {
            return Ok(group);
        }
        let group = vm.new_array(&[]).value();
        groups.create_data_property(vm, key, group)?;
        Ok(group)
    })?;
    Ok(groups.value())
}
