//! The methods of a `Set` that take anything with `size`, `has` and `keys`. Each goes through the smaller of the two.

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, JsIterator, JsObject, JsResult, Method, OrderedTable, Value, ValueExt, Vm,
};

use super::{new_set, this_table};

pub const METHODS: &[Method] = &[
    Method::new("union", 1, union),
    Method::new("intersection", 1, intersection),
    Method::new("difference", 1, difference),
    Method::new("symmetricDifference", 1, symmetric_difference),
    Method::new("isSubsetOf", 1, |vm, args| {
        let (this, other) = operands(vm, args)?;
        Ok((other.is_at_least(this) && other.answers_for_all(vm, this, true)?).into())
    }),
    Method::new("isSupersetOf", 1, |vm, args| {
        let (this, other) = operands(vm, args)?;
        Ok((this.len() as f64 >= other.size && other.all_keys_are(vm, this, true)?).into())
    }),
    Method::new("isDisjointFrom", 1, |vm, args| {
        let (this, other) = operands(vm, args)?;
        let is_disjoint = if other.is_at_least(this) {
            other.answers_for_all(vm, this, false)?
        } else {
            other.all_keys_are(vm, this, false)?
        };
        Ok(is_disjoint.into())
    }),
];

/// <https://tc39.es/ecma262/#sec-set-records>
#[derive(Clone, Copy)]
struct SetLike {
    object: JsObject,
    size: f64,
    has: Value,
    keys: Value,
}

fn operands(vm: &mut Vm, args: Args) -> JsResult<(OrderedTable, SetLike)> {
    let this = this_table(vm, args, CellKind::Set)?;
    let Some(object) = args.get(0).as_object() else {
        let name = &args.callee.template().name;
        return Err(vm.type_error(format!("Set.prototype.{name} argument must be an object")));
    };
    let size = object.get(vm, vm.names.size)?;
    let size = vm.to_number(size)?.trunc();
    if size.is_nan() {
        return Err(vm.type_error("The .size property is NaN"));
    }
    if size < 0.0 {
        let size = vm.describe(Value::number(size));
        return Err(vm.range_error(format!("'{size}' is an invalid size")));
    }
    let names = (vm.names.has, vm.names.keys);
    let mut method = |key| {
        let method = object.get(vm, key)?;
        if method.is_callable() {
            Ok(method)
        } else {
            Err(vm.type_error(format!("string \"{key}\" is not a function")))
        }
    };
    let (has, keys) = (method(names.0)?, method(names.1)?);
    Ok((
        this,
        SetLike {
            object,
            size,
            has,
            keys,
        },
    ))
}

impl SetLike {
    fn is_at_least(self, set: OrderedTable) -> bool {
        set.len() as f64 <= self.size
    }

    fn contains(self, vm: &mut Vm, key: Value) -> JsResult<bool> {
        Ok(vm.call(self.has, self.object.value(), &[key])?.to_boolean())
    }

    fn keys(self, vm: &mut Vm) -> JsResult<JsIterator> {
        match vm.call(self.keys, self.object.value(), &[])?.as_object() {
            Some(iterator) => JsIterator::direct(vm, iterator),
            None => Err(vm.type_error("Result of the keys method is not an object")),
        }
    }

    /// Whether `has` gives `answer` for each key of `set`.
    fn answers_for_all(self, vm: &mut Vm, set: OrderedTable, answer: bool) -> JsResult<bool> {
        for (key, _) in set.cursor(vm) {
            if self.contains(vm, key)? != answer {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether each of its keys is, or is not, in `set`.
    fn all_keys_are(self, vm: &mut Vm, set: OrderedTable, within: bool) -> JsResult<bool> {
        let keys = self.keys(vm)?;
        while let Some(key) = keys.step(vm)? {
            if set.contains(vm, key) != within {
                return keys.close(vm).map(|()| false);
            }
        }
        Ok(true)
    }
}

fn copy(vm: &mut Vm, set: OrderedTable) -> OrderedTable {
    set.duplicate(vm, vm.prototype(Class::Set))
}

fn union(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (this, other) = operands(vm, args)?;
    let (keys, result) = (other.keys(vm)?, copy(vm, this));
    while let Some(key) = keys.step(vm)? {
        result.insert(vm, key, key)?;
    }
    Ok(result.object().value())
}

fn intersection(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (this, other) = operands(vm, args)?;
    let result = new_set(vm);
    if other.is_at_least(this) {
        for (key, _) in this.cursor(vm) {
            if other.contains(vm, key)? {
                result.insert(vm, key, key)?;
            }
        }
    } else {
        let keys = other.keys(vm)?;
        while let Some(key) = keys.step(vm)? {
            if this.contains(vm, key) {
                result.insert(vm, key, key)?;
            }
        }
    }
    Ok(result.object().value())
}

fn difference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (this, other) = operands(vm, args)?;
    let result = copy(vm, this);
    if other.is_at_least(this) {
        for (key, _) in result.cursor(vm) {
            if other.contains(vm, key)? {
                result.remove(vm, key);
            }
        }
    } else {
        let keys = other.keys(vm)?;
        while let Some(key) = keys.step(vm)? {
            result.remove(vm, key);
        }
    }
    Ok(result.object().value())
}

fn symmetric_difference(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (this, other) = operands(vm, args)?;
    let (keys, result) = (other.keys(vm)?, copy(vm, this));
    while let Some(key) = keys.step(vm)? {
        if this.contains(vm, key) {
            result.remove(vm, key);
        } else {
            result.insert(vm, key, key)?;
        }
    }
    Ok(result.object().value())
}
