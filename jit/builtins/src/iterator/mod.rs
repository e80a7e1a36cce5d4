//! `Iterator`, from whose prototype every builtin iterator inherits, and the methods that consume one.

pub mod array;
mod helper;
pub mod model;
mod string;

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, JsIterator, JsObject, JsResult, Lazy, Method, PropertyKey, Throw, Value, ValueExt,
    Vm,
};

/// What the iterator of a collection gives for each entry. Sources in JavaScript know the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yields {
    Values = 1,
    Keys = 2,
    Entries = 3,
}

const STATICS: &[Method] = &[
    Method::new("from", 1, from),
    Method::new("concat", 0, helper::concat),
];

const METHODS: &[Method] = &[
    Method::new("[Symbol.iterator]", 0, |_, args| Ok(args.this)),
    Method::new("reduce", 1, reduce),
    Method::new("toArray", 0, to_array),
    Method::new("forEach", 1, |vm, args| {
        search(vm, args, None).map(|_| Value::UNDEFINED)
    }),
    Method::new("some", 1, |vm, args| {
        Ok(search(vm, args, Some(true))?.is_some().into())
    }),
    Method::new("every", 1, |vm, args| {
        Ok(search(vm, args, Some(false))?.is_none().into())
    }),
    Method::new("find", 1, |vm, args| {
        Ok(search(vm, args, Some(true))?.unwrap_or(Value::UNDEFINED))
    }),
    Method::new("[Symbol.dispose]", 0, dispose),
    Method::accessor(
        "[Symbol.toStringTag]",
        |vm, _| Ok(vm.atom("Iterator").value()),
        |vm, args| set_own(vm, args, vm.symbols.to_string_tag),
    ),
];

/// It replaces the plain property that a class gets.
const CONSTRUCTOR: &[Method] = &[Method::accessor(
    "constructor",
    |vm, _| Ok(vm.class_constructor(Class::Iterator).value()),
    |vm, args| set_own(vm, args, vm.names.constructor),
)];

/// Those of what `Iterator.from` wraps an iterator in. Its fields are the iterator and its `next`.
const WRAPPER_METHODS: &[Method] = &[
    Method::new("next", 0, |vm, args| {
        let wrapper = this_wrapper(vm, args)?;
        vm.call(wrapper.field(1), wrapper.field(0), &[])
    }),
    Method::new("return", 0, |vm, args| {
        let iterator = this_wrapper(vm, args)?.field(0);
        match vm.get_method(iterator, vm.names.return_)? {
            Some(method) => vm.call(method.value(), iterator, &[]),
            None => Ok(vm.iterator_result(Value::UNDEFINED, true)),
        }
    }),
];

pub fn install(vm: &mut Vm) {
    vm.define_lazy(
        Lazy::new(install_class)
            .globals(&["Iterator"])
            .classes(&[Class::Iterator]),
    );
    vm.define_lazy(
        Lazy::new(|vm| vm.define_methods(vm.prototype(Class::IteratorWrapper), WRAPPER_METHODS))
            .classes(&[Class::IteratorWrapper]),
    );
    vm.define_lazy(helper::LAZY);
    vm.define_lazy(array::LAZY);
    vm.define_lazy(string::LAZY);
    vm.define_methods(vm.prototype(Class::String), string::STRING_METHODS);
}

fn install_class(vm: &mut Vm) {
    vm.define_class(
        Class::Iterator,
        Method::new("Iterator", 0, construct),
        STATICS,
        METHODS,
    );
    let prototype = vm.prototype(Class::Iterator);
    vm.define_methods(prototype, CONSTRUCTOR);
    vm.define_methods(prototype, helper::ITERATOR_METHODS);
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.new_target == args.callee.value() {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    }
    let prototype = prototype_for_required_new(vm, args, Class::Iterator)?;
    Ok(vm.new_object_of(CellKind::Object, Some(prototype)).value())
}

/// The prototype of what a constructor makes, if it refuses a plain call.
#[inline]
pub fn prototype_for_required_new(vm: &mut Vm, args: Args, class: Class) -> JsResult<JsObject> {
    if args.new_target == args.callee.value() {
        return Ok(vm.prototype(class));
    }
    if !args.is_construct() {
        let name = &args.callee.template().name;
        return Err(vm.type_error(format!("Constructor {name} requires 'new'")));
    }
    vm.prototype_for_new(args.new_target, class)
}

/// The receiver of a method that needs an object of `kind`, which messages call by its name.
#[inline(always)]
pub fn this_of_kind(vm: &mut Vm, args: Args, kind: CellKind) -> JsResult<JsObject> {
    // It takes the parts: a copy of `args` would read them in wider pieces than they were just stored in, and stall.
    #[cold]
    fn wrong_kind(vm: &mut Vm, callee: JsObject, this: Value, kind: CellKind) -> Throw {
        incompatible(vm, &format!("{kind:?}"), &callee.template().name, this)
    }
    match args.this.as_kind(kind) {
        Some(this) => Ok(this),
        None => Err(wrong_kind(vm, args.callee, args.this, kind)),
    }
}

#[cold]
pub fn incompatible(vm: &mut Vm, class: &str, method: &str, this: Value) -> Throw {
    let this = vm.describe(this);
    let (prefix, name) = method
        .strip_prefix("get ")
        .map_or(("", method), |name| ("get ", name));
    vm.type_error(format!(
        "Method {prefix}{class}.prototype.{name} called on incompatible receiver {this}"
    ))
}

fn this_wrapper(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    args.this.as_kind(CellKind::IteratorWrapper).ok_or_else(|| {
        let name = &args.callee.template().name;
        let this = vm.describe(args.this);
        vm.type_error(format!(
            "Method %WrapForValidIteratorPrototype%.{name} called on incompatible receiver {this}"
        ))
    })
}

/// <https://tc39.es/ecma262/#sec-SetterThatIgnoresPrototypeProperties>
fn set_own(vm: &mut Vm, args: Args, key: PropertyKey) -> JsResult<Value> {
    let this = this_object(vm, args)?;
    if this == vm.prototype(Class::Iterator) {
        return Err(vm.type_error(format!(
            "Cannot assign to read only property '{key}' of object '[object Object]'"
        )));
    }
    if this.has_own_property(vm, key)? {
        this.set(vm, key, args.get(0))?;
    } else {
        this.create_data_property(vm, key, args.get(0))?;
    }
    Ok(Value::UNDEFINED)
}

fn this_object(vm: &mut Vm, args: Args) -> JsResult<JsObject> {
    args.this.as_object().ok_or_else(|| {
        let name = &args.callee.template().name;
        vm.type_error(format!("Iterator.prototype.{name} called on non-object"))
    })
}

/// The receiver as an iterator, and the argument that `check` makes. If that throws, the receiver is closed.
fn this_with(
    vm: &mut Vm,
    args: Args,
    check: fn(&mut Vm, Value) -> JsResult<Value>,
) -> JsResult<(JsIterator, Value)> {
    let object = this_object(vm, args)?;
    let argument = check(vm, args.get(0)).map_err(|throw| {
        let next = Value::UNDEFINED;
        JsIterator { object, next }.close_after(vm, throw)
    })?;
    Ok((JsIterator::direct(vm, object)?, argument))
}

fn callback(vm: &mut Vm, value: Value) -> JsResult<Value> {
    vm.expect_function(value).map(JsObject::value)
}

/// Calls back on behalf of `iterator`, which is closed if that throws.
#[inline]
fn call_back(
    vm: &mut Vm,
    iterator: JsIterator,
    callback: Value,
    values: &[Value],
) -> JsResult<Value> {
    vm.call(callback, Value::UNDEFINED, values)
        .map_err(|throw| iterator.close_after(vm, throw))
}

/// <https://tc39.es/ecma262/#sec-getiteratorflattenable>, for a caller that has dealt with primitives.
fn flattenable(vm: &mut Vm, value: Value, caller: &str) -> JsResult<JsIterator> {
    let iterator = match vm.get_method(value, vm.symbols.iterator)? {
        Some(method) => vm.call(method.value(), value, &[])?,
        None => value,
    };
    let object = expect_object(vm, iterator, caller)?;
    JsIterator::direct(vm, object)
}

fn expect_object(vm: &mut Vm, value: Value, caller: &str) -> JsResult<JsObject> {
    value
        .as_object()
        .ok_or_else(|| vm.type_error(format!("{caller} called on non-object")))
}

fn from(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if !args.get(0).is_string() {
        expect_object(vm, args.get(0), "Iterator.from")?;
    }
    let iterator = flattenable(vm, args.get(0), "Iterator.from")?;
    if vm.inherits_from(iterator.object, vm.prototype(Class::Iterator))? {
        return Ok(iterator.object.value());
    }
    let prototype = vm.class_prototype(Class::IteratorWrapper);
    let wrapper = vm.new_object_of(CellKind::IteratorWrapper, Some(prototype));
    wrapper.set_field(vm, 0, iterator.object.value());
    wrapper.set_field(vm, 1, iterator.next);
    Ok(wrapper.value())
}

fn dispose(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if let Some(method) = vm.get_method(args.this, vm.names.return_)? {
        vm.call(method.value(), args.this, &[])?;
    }
    Ok(Value::UNDEFINED)
}

/// The first item for which the callback's result is as true as `wanted`.
fn search(vm: &mut Vm, args: Args, wanted: Option<bool>) -> JsResult<Option<Value>> {
    let (iterator, callback) = this_with(vm, args, callback)?;
    let mut count = 0.0;
    while let Some(item) = iterator.step(vm)? {
        let result = call_back(vm, iterator, callback, &[item, Value::number(count)])?;
        if wanted == Some(result.to_boolean()) {
            iterator.close(vm)?;
            return Ok(Some(item));
        }
        count += 1.0;
    }
    Ok(None)
}

fn reduce(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (iterator, callback) = this_with(vm, args, callback)?;
    let (mut total, mut count) = match args.values.get(1) {
        Some(&initial) => (initial, 0.0),
        None => match iterator.step(vm)? {
            Some(first) => (first, 1.0),
            None => return Err(vm.type_error("Reduce of a done iterator with no initial value")),
        },
    };
    while let Some(item) = iterator.step(vm)? {
        total = call_back(vm, iterator, callback, &[total, item, Value::number(count)])?;
        count += 1.0;
    }
    Ok(total)
}

fn to_array(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let object = this_object(vm, args)?;
    let iterator = JsIterator::direct(vm, object)?;
    let array = vm.new_array(&[]);
    while let Some(item) = iterator.step(vm)? {
        array.dense_push(vm, item);
    }
    Ok(array.value())
}
