//! Reading properties and globals, and calling builtins, where that is known to change nothing.
//!
//! A function's `name`, `length` and `prototype` are made when they are first read, which changes its shape. So
//! nothing here reads those of one that lacks them still.

use hotstep_builtins::Aside;
use hotstep_bytecode::{Op, TypeName};
use hotstep_layout::{
    CellKind, ElementsKind, GlobalState, Intrinsic, PropertySlot, TypedArrayKind, Value,
};
use hotstep_runtime::{
    Context, JsObject, JsResult, LoadPlan, Original, Property, PropertyKey, ValueExt, Vm,
};

use super::{Halt, Hint};

/// A word of a hint at a load has a shape in its low half, and in its high half one of these.
///
/// For a name, any word may be used. For a computed key, the first is a name, the second is for that, and the
/// others are for indices.
pub(crate) mod how {
    /// These two are added to an offset.
    pub const INLINE: u32 = 0;
    pub const OVERFLOW: u32 = 1;
    pub const ARRAY_LENGTH: u32 = 2;
    pub const STRING_LENGTH: u32 = 3;
    pub const MASK: u32 = 3;

    pub const DENSE: u32 = 0;
    /// Plus a `TypedArrayKind`.
    pub const TYPED: u32 = 1;
}

/// Builtins that only read, if their arguments are primitives.
const OF_PRIMITIVES: &str = "abs acos acosh asin asinh at atan atan2 atanh cbrt ceil charAt charCodeAt clz32 \
    codePointAt cos cosh endsWith exp expm1 floor fromCharCode fround hasOwnProperty hypot imul includes indexOf \
    isFinite isInteger isNaN isSafeInteger lastIndexOf log10 log1p log2 max min padEnd padStart parseFloat parseInt \
    pow round sign sin sinh slice sqrt startsWith substr substring tan tanh toFixed toLowerCase toPrecision \
    toUpperCase trim trimEnd trimStart trunc getTime Boolean Number String $toLength";

pub(super) enum Read {
    Value(Value),
    Getter(Value),
}

/// Refuses the interpreter's own closures.
pub(super) fn plain(value: Value) -> Result<Value, Halt> {
    Context::from_value(value).map_or(Ok(value), |_| Err(Halt::Loud))
}

pub(super) fn primitive(value: Value) -> Result<Value, Halt> {
    value.as_object().map_or(plain(value), |_| Err(Halt::Loud))
}

pub(super) fn unless_thrown<T>(vm: &mut Vm, result: JsResult<T>) -> Result<T, Halt> {
    result.map_err(|_| {
        vm.take_exception();
        Halt::Loud
    })
}

pub(super) fn uninitialized(name: Value) -> Halt {
    match name.as_string().map(|name| name.to_string()) {
        Some(name) if name != "this" => Halt::Throws(format!(
            "ReferenceError: Cannot access '{name}' before initialization"
        )),
        _ => Halt::Loud,
    }
}

pub(super) fn type_name(value: Value) -> TypeName {
    match value.cell_kind() {
        Some(CellKind::String) => TypeName::String,
        Some(CellKind::Symbol) => TypeName::Symbol,
        Some(CellKind::BigInt) => TypeName::BigInt,
        Some(CellKind::Function) => TypeName::Function,
        None if value.is_number() => TypeName::Number,
        None if value.is_undefined() => TypeName::Undefined,
        None if !value.is_null() => TypeName::Boolean,
        _ => TypeName::Object,
    }
}

/// A free name of a builtin.
pub(super) fn private(vm: &mut Vm, name: Value) -> Result<Value, Halt> {
    let name = name.as_string().ok_or(Halt::Loud)?.to_string();
    vm.private(&name).ok_or(Halt::Loud)
}

pub(super) fn global(vm: &mut Vm, name: Value, op: Op, hint: &Hint) -> Result<Value, Halt> {
    let global = vm.global(PropertyKey::from_word(name));
    hint[0].set(std::ptr::from_ref(global.cell()) as u64);
    if global.cell().state.get() != GlobalState::Slow {
        return Ok(global.cell().value.get());
    }
    if global.is_lexical() {
        return Err(uninitialized(name));
    }
    match find(vm, vm.global_object(), global.name())? {
        Some((_, property)) => property.value().ok_or(Halt::Loud),
        None if matches!(op, Op::GetGlobalOrUndefined(_)) => Ok(Value::UNDEFINED),
        None => Err(Halt::Throws(format!(
            "ReferenceError: {} is not defined",
            global.name()
        ))),
    }
}

/// A property, and the object in the chain that has it.
fn find(
    vm: &mut Vm,
    mut object: JsObject,
    key: PropertyKey,
) -> Result<Option<(JsObject, Property)>, Halt> {
    let is_made_late = [vm.names.name, vm.names.length, vm.names.prototype].contains(&key);
    loop {
        if object.is_proxy() || is_made_late && object.has_lazy_properties(vm) {
            return Err(Halt::Loud);
        }
        if let Some(property) = object.own(vm, key) {
            return Ok(Some((object, property)));
        }
        let ends_here = object.kind() == CellKind::TypedArray && key.as_index().is_some();
        match object.prototype(vm) {
            _ if key.is_private() => return Err(Halt::Loud),
            Some(prototype) if !ends_here => object = prototype,
            _ => return Ok(None),
        }
    }
}

/// Also says how a thunk can do the same for the shape.
fn read(vm: &mut Vm, base: Value, key: PropertyKey) -> Result<(Read, Option<u32>), Halt> {
    if let Some(string) = plain(base)?.as_string() {
        if key == vm.names.length {
            let length = Value::from(string.len() as u32);
            return Ok((Read::Value(length), Some(how::STRING_LENGTH)));
        }
        if let Some(unit) = key
            .as_index()
            .and_then(|index| string.units(vm).get(index as usize))
        {
            return Ok((Read::Value(vm.string_from_unit(unit).value()), None));
        }
    }
    let Some(first) = base.as_object().or_else(|| vm.primitive_prototype(base)) else {
        return Err(Halt::Throws(format!(
            "TypeError: Cannot read properties of {base:?} (reading '{key}')"
        )));
    };
    let Some((holder, property)) = find(vm, first, key)? else {
        return Ok((Read::Value(Value::UNDEFINED), None));
    };
    let Some(value) = property.value() else {
        let getter = property.accessors().ok_or(Halt::Loud)?.getter;
        return Ok((Read::Getter(getter), None));
    };
    // The plan for an own data property assumes nothing, and so has the runtime watch nothing.
    let how = match (key.as_index(), holder.elements_kind(vm)) {
        _ if holder.value() != base || holder == vm.global_object() => None,
        (Some(_), ElementsKind::Dense) => Some(how::DENSE),
        (Some(_), ElementsKind::Typed(kind)) if TypedArrayKind::IN_CODE.contains(&kind) => {
            Some(how::TYPED + kind as u32)
        }
        (Some(_), _) => None,
        (None, _) => match vm.load_plan(base, key).map(|it| it.plan) {
            Some(LoadPlan::Own(PropertySlot::Inline(offset))) => Some(offset + how::INLINE),
            Some(LoadPlan::Own(PropertySlot::Overflow(offset))) => Some(offset + how::OVERFLOW),
            Some(LoadPlan::DenseArrayLength) => Some(how::ARRAY_LENGTH),
            _ => None,
        },
    };
    Ok((Read::Value(value), how))
}

/// Puts it first, and lets the last one go.
fn remember(words: &[std::cell::Cell<u64>], base: Value, how: u32) {
    let word = u64::from(how) << 32 | u64::from(base.shape().0);
    if words.iter().all(|it| it.get() != word) {
        words.iter().fold(word, |moved, it| it.replace(moved));
    }
}

pub(super) fn named(vm: &mut Vm, base: Value, name: Value, hint: &Hint) -> Result<Read, Halt> {
    let (found, how) = read(vm, base, PropertyKey::from_word(name))?;
    if let Some(how) = how {
        remember(hint, base, how);
    }
    Ok(found)
}

fn to_key(vm: &mut Vm, key: Value) -> Result<PropertyKey, Halt> {
    let key = vm.to_property_key(primitive(key)?);
    unless_thrown(vm, key)
}

pub(super) fn keyed(vm: &mut Vm, base: Value, key: Value, hint: &Hint) -> Result<Read, Halt> {
    let key = to_key(vm, key)?;
    let (found, how) = read(vm, base, key)?;
    match (how, key.as_index()) {
        (None, _) => {}
        (Some(how), Some(_)) => remember(&hint[2..], base, how),
        (Some(how), None) => {
            hint[0].set(key.to_word().bits());
            remember(&hint[1..2], base, how);
        }
    }
    Ok(found)
}

pub(super) fn has(vm: &mut Vm, object: Value, key: Value) -> Result<Value, Halt> {
    let key = to_key(vm, key)?;
    let found = find(vm, object.as_object().ok_or(Halt::Loud)?, key)?;
    Ok(found.is_some().into())
}

pub(super) fn instance_of(vm: &mut Vm, value: Value, constructor: Value) -> Result<Value, Halt> {
    let constructor = constructor.as_function().ok_or(Halt::Loud)?;
    let method = find(vm, constructor, vm.symbols.has_instance)?.and_then(|(_, it)| it.value());
    if method != Some(vm.original(Original::HasInstance)) || constructor.bound_target().is_some() {
        return Err(Halt::Loud);
    }
    // Nothing inherits from a prototype that has not been made.
    if constructor.is_constructor() && constructor.has_lazy_properties(vm) {
        return Ok(false.into());
    }
    let prototype = find(vm, constructor, vm.names.prototype)?.and_then(|(_, it)| it.value());
    let prototype = prototype.and_then(Value::as_object).ok_or(Halt::Loud)?;
    let mut next = plain(value)?.as_object();
    while let Some(object) = next.filter(|it| !it.is_proxy()) {
        next = object.prototype(vm);
        if next == Some(prototype) {
            return Ok(true.into());
        }
    }
    next.map_or(Ok(false.into()), |_| Err(Halt::Loud))
}

/// Builtins go by their names. Whatever they are given, none gets to call a script function.
pub(super) fn call_native(
    vm: &mut Vm,
    aside: &mut Option<Aside>,
    callee: JsObject,
    this: Value,
    arguments: &[Value],
) -> Result<Value, Halt> {
    use CellKind::{Array, Map, Set, WeakMap, WeakSet};
    let mut values = arguments.iter().chain([&this]);
    values.try_for_each(|&it| plain(it).map(drop))?;
    let (template, kind) = (callee.template(), this.cell_kind());
    let are_primitives = arguments.iter().all(|it| !it.is_object());
    let are_data = arguments.iter().all(|it| !it.is_callable());
    let pattern = match (&*template.name, arguments) {
        ("test" | "exec", _) if are_primitives => Some(this),
        ("match" | "search" | "split" | "replace" | "replaceAll", [first, rest @ ..])
            if this.as_string().is_some() && rest.iter().all(|it| !it.is_object()) =>
        {
            Some(*first).filter(|it| it.is_object())
        }
        _ => None,
    };
    if let Some(pattern) = pattern.filter(|_| !callee.is_proxy() && callee.bound_target().is_none())
    {
        let gives_groups = !matches!(&*template.name, "test" | "search" | "split");
        let aside = aside.get_or_insert_with(|| Aside::new(vm));
        if !aside.admits(vm, pattern, gives_groups) {
            return Err(Halt::Loud);
        }
        let result = Aside::run(vm, |vm| vm.call(callee.value(), this, arguments));
        return unless_thrown(vm, result);
    }
    let only_reads = match &*template.name {
        _ if callee.is_proxy() || callee.bound_target().is_some() => false,
        "get" | "has" | "get size" => matches!(kind, Some(Map | Set | WeakMap | WeakSet)),
        "includes" | "indexOf" | "lastIndexOf" if kind == Some(Array) => {
            arguments.iter().skip(1).all(|it| !it.is_object())
        }
        "is" | "isArray" | "get length" | "get byteLength" | "$typedLength" => true,
        "keys" | "values" | "hasOwn" => this.is_callable() && are_data,
        "stringify" => are_data,
        "toString" | "split" | "concat" | "replace" | "replaceAll" => {
            !this.is_object() && are_primitives
        }
        "join" => {
            let items = this.as_kind(Array).and_then(|it| it.dense_elements(vm));
            are_primitives && items.is_some_and(|all| all.iter().all(|it| !it.get().is_object()))
        }
        "hasOwnProperty" if this.is_callable() => false,
        _ if template.intrinsic == Some(Intrinsic::MathLog) => are_primitives,
        _ if template.intrinsic == Some(Intrinsic::IteratesByIndex) => true,
        name => are_primitives && OF_PRIMITIVES.split_whitespace().any(|it| it == name),
    };
    if !only_reads {
        return Err(Halt::Loud);
    }
    let result = vm.call(callee.value(), this, arguments);
    unless_thrown(vm, result)
}
