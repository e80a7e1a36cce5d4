//! `WeakMap` and `WeakSet`.

use hotstep_layout::CellKind::{self, WeakMap, WeakSet};
use hotstep_runtime::{Args, Class, JsResult, Lazy, Method, Value, ValueExt, Vm, WeakTable};

use super::fill;
use crate::iterator::{prototype_for_required_new, this_of_kind};

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["WeakMap", "WeakSet"])
    .classes(&[Class::WeakMap, Class::WeakSet]);

const MAP_METHODS: &[Method] = &[
    Method::new("delete", 1, |vm, args| {
        Ok(this(vm, args, WeakMap)?.remove(args.get(0)).into())
    }),
    Method::new("get", 1, |vm, args| {
        Ok(this(vm, args, WeakMap)?
            .get(args.get(0))
            .unwrap_or(Value::UNDEFINED))
    }),
    Method::new("set", 2, |vm, args| {
        this_with_key(vm, args, WeakMap)?.insert(vm, args.get(0), args.get(1));
        Ok(args.this)
    }),
    Method::new("has", 1, |vm, args| {
        Ok(this(vm, args, WeakMap)?.get(args.get(0)).is_some().into())
    }),
    Method::new("getOrInsert", 2, |vm, args| {
        let table = this_with_key(vm, args, WeakMap)?;
        get_or_insert(vm, table, args.get(0), |_| Ok(args.get(1)))
    }),
    Method::new("getOrInsertComputed", 2, |vm, args| {
        let (table, key) = (this_with_key(vm, args, WeakMap)?, args.get(0));
        let compute = vm.expect_function(args.get(1))?.value();
        get_or_insert(vm, table, key, |vm| {
            vm.call(compute, Value::UNDEFINED, &[key])
        })
    }),
];

const SET_METHODS: &[Method] = &[
    Method::new("delete", 1, |vm, args| {
        Ok(this(vm, args, WeakSet)?.remove(args.get(0)).into())
    }),
    Method::new("has", 1, |vm, args| {
        Ok(this(vm, args, WeakSet)?.get(args.get(0)).is_some().into())
    }),
    Method::new("add", 1, |vm, args| {
        this_with_key(vm, args, WeakSet)?.insert(vm, args.get(0), Value::TRUE);
        Ok(args.this)
    }),
];

fn install(vm: &mut Vm) {
    let map = Method::new("WeakMap", 0, |vm, args| {
        construct(vm, args, Class::WeakMap, WeakMap)
    });
    let set = Method::new("WeakSet", 0, |vm, args| {
        construct(vm, args, Class::WeakSet, WeakSet)
    });
    for (class, constructor, methods) in [
        (Class::WeakMap, map, MAP_METHODS),
        (Class::WeakSet, set, SET_METHODS),
    ] {
        vm.define_class(class, constructor, &[], methods);
        vm.define_tag(vm.prototype(class), constructor.name());
    }
}

fn construct(vm: &mut Vm, args: Args, class: Class, kind: CellKind) -> JsResult<Value> {
    let prototype = prototype_for_required_new(vm, args, class)?;
    let table = WeakTable::new(vm, kind, Some(prototype));
    fill(vm, table.object(), args.get(0))
}

/// <https://tc39.es/ecma262/#sec-canbeheldweakly>
#[inline]
pub fn can_be_held_weakly(value: Value) -> bool {
    value.is_object()
        || value
            .as_symbol()
            .is_some_and(|symbol| !symbol.is_registered())
}

#[inline(always)]
fn this(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<WeakTable> {
    let this = this_of_kind(vm, args, kind)?;
    Ok(WeakTable::from_value(this.value()).expect("the kind has a table"))
}

/// The receiver of a method that stores its first argument as a key.
#[inline]
fn this_with_key(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<WeakTable> {
    let table = this(vm, args, kind)?;
    if can_be_held_weakly(args.get(0)) {
        return Ok(table);
    }
    let role = if kind == WeakMap {
        "as weak map key"
    } else {
        "in weak set"
    };
    Err(vm.type_error(format!("Invalid value used {role}")))
}

fn get_or_insert(
    vm: &mut Vm,
    table: WeakTable,
    key: Value,
    make: impl FnOnce(&mut Vm) -> JsResult<Value>,
) -> JsResult<Value> {
    if let Some(value) = table.get(key) {
        return Ok(value);
    }
    let value = make(vm)?;
    table.insert(vm, key, value);
    Ok(value)
}
