//! `WeakRef` and `FinalizationRegistry`. Their targets are lost only in [`end_job`].

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, JsObject, JsResult, Lazy, Method, OrderedTable, Tuple, Value, ValueExt, Vm,
    WeakTable, WeakTarget,
};

use super::new_set;
use super::weak::can_be_held_weakly;
use crate::iterator::{prototype_for_required_new, this_of_kind};

// The fields of a registry.
const CALLBACK: u32 = 0;
/// A `Set` of registrations. Each is a tuple of a [`WeakTarget`], the held value, and its token's set or `undefined`.
const REGISTRATIONS: u32 = 1;
/// A `WeakMap` from each token to the `Set` of its registrations.
const TOKENS: u32 = 2;

/// The private that is a `Set` with a [`WeakTarget`] for each registry, oldest first.
const REGISTRIES: &str = "$registries";

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["WeakRef", "FinalizationRegistry"])
    .classes(&[Class::WeakRef, Class::FinalizationRegistry]);

const REF_METHODS: &[Method] = &[Method::new("deref", 0, |vm, args| {
    Ok(weak_ref_target(this_of_kind(vm, args, CellKind::WeakRef)?).unwrap_or(Value::UNDEFINED))
})];

const REGISTRY_METHODS: &[Method] = &[
    Method::new("register", 2, register),
    Method::new("unregister", 1, unregister),
];

fn install(vm: &mut Vm) {
    let classes = [
        (
            Class::WeakRef,
            Method::new("WeakRef", 1, construct_ref),
            REF_METHODS,
        ),
        (
            Class::FinalizationRegistry,
            Method::new("FinalizationRegistry", 1, construct_registry),
            REGISTRY_METHODS,
        ),
    ];
    for (class, constructor, methods) in classes {
        vm.define_class(class, constructor, &[], methods);
        vm.define_tag(vm.prototype(class), constructor.name());
    }
    let registries = new_set(vm);
    vm.define_private(REGISTRIES, registries.object().value());
}

fn target_of(weak: Value) -> Option<Value> {
    WeakTarget::from_value(weak)
        .expect("it is a weak target")
        .get()
}

/// What `deref` gives for an object of the kind `WeakRef`.
pub fn weak_ref_target(weak_ref: JsObject) -> Option<Value> {
    target_of(weak_ref.field(0))
}

fn set(value: Value) -> OrderedTable {
    OrderedTable::from_value(value).expect("it is a set")
}

fn parts(registration: Value) -> &'static [Value] {
    Tuple::from_value(registration)
        .expect("it is a tuple")
        .items()
}

fn tokens(registry: JsObject) -> WeakTable {
    WeakTable::from_value(registry.field(TOKENS)).expect("a registry has a table of tokens")
}

fn expect_weak(
    vm: &mut Vm,
    value: Value,
    message: impl FnOnce(String) -> String,
) -> JsResult<Value> {
    if can_be_held_weakly(value) {
        return Ok(value);
    }
    let message = message(vm.describe(value));
    Err(vm.type_error(message))
}

fn expect_token(vm: &mut Vm, token: Value) -> JsResult<Value> {
    expect_weak(vm, token, |token| {
        format!("Invalid unregisterToken ('{token}')")
    })
}

fn construct_ref(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() {
        expect_weak(vm, args.get(0), |_| "WeakRef: invalid target".to_owned())?;
    }
    let prototype = prototype_for_required_new(vm, args, Class::WeakRef)?;
    let object = vm.new_object_of(CellKind::WeakRef, Some(prototype));
    let target = WeakTarget::new(vm, args.get(0));
    object.set_field(vm, 0, target.value());
    Ok(object.value())
}

fn construct_registry(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() && !args.get(0).is_callable() {
        return Err(vm.type_error("FinalizationRegistry: cleanup must be callable"));
    }
    let prototype = prototype_for_required_new(vm, args, Class::FinalizationRegistry)?;
    let registry = vm.new_object_of(CellKind::FinalizationRegistry, Some(prototype));
    let (registrations, tokens) = (new_set(vm), WeakTable::new(vm, CellKind::WeakMap, None));
    registry.set_field(vm, CALLBACK, args.get(0));
    registry.set_field(vm, REGISTRATIONS, registrations.object().value());
    registry.set_field(vm, TOKENS, tokens.object().value());
    let weak = WeakTarget::new(vm, registry.value()).value();
    set(vm
        .built_private(REGISTRIES)
        .expect("the class is installed"))
    .insert(vm, weak, weak)?;
    Ok(registry.value())
}

fn register(vm: &mut Vm, args: Args) -> JsResult<Value> {
    const NAME: &str = "FinalizationRegistry.prototype.register";
    let registry = this_of_kind(vm, args, CellKind::FinalizationRegistry)?;
    let target = expect_weak(vm, args.get(0), |_| format!("{NAME}: invalid target"))?;
    if target == args.get(1) {
        return Err(vm.type_error(format!("{NAME}: target and holdings must not be same")));
    }
    let mut siblings = Value::UNDEFINED;
    if !args.get(2).is_undefined() {
        let token = expect_token(vm, args.get(2))?;
        siblings = tokens(registry)
            .get(token)
            .unwrap_or_else(|| new_set(vm).object().value());
        tokens(registry).insert(vm, token, siblings);
    }
    let target = WeakTarget::new(vm, target);
    let registration = Tuple::new(vm, &[target.value(), args.get(1), siblings]).value();
    for holder in holders(registry, registration) {
        holder.insert(vm, registration, registration)?;
    }
    Ok(Value::UNDEFINED)
}

/// The sets that hold a registration.
fn holders(registry: JsObject, registration: Value) -> impl Iterator<Item = OrderedTable> {
    [registry.field(REGISTRATIONS), parts(registration)[2]]
        .into_iter()
        .filter_map(OrderedTable::from_value)
}

fn unregister(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let registry = this_of_kind(vm, args, CellKind::FinalizationRegistry)?;
    let token = expect_token(vm, args.get(0))?;
    let Some(siblings) = tokens(registry).get(token).map(set) else {
        return Ok(Value::FALSE);
    };
    tokens(registry).remove(token);
    for (registration, _) in siblings.cursor(vm) {
        set(registry.field(REGISTRATIONS)).remove(vm, registration);
    }
    Ok((!siblings.is_empty()).into())
}

/// For the event loop to call when a task and its microtasks have run: no target is lost at any other time.
///
/// Calls back for the registered targets that are gone. An exception is that of a callback, and is uncaught.
pub fn end_job(vm: &mut Vm) -> JsResult<()> {
    if !vm.release_weak_targets() {
        return Ok(());
    }
    let registries = set(vm
        .built_private(REGISTRIES)
        .expect("there are weak targets"));
    for (weak, _) in registries.cursor(vm) {
        match target_of(weak).and_then(Value::as_object) {
            Some(registry) => clean_up(vm, registry)?,
            None => _ = registries.remove(vm, weak),
        }
    }
    Ok(())
}

fn clean_up(vm: &mut Vm, registry: JsObject) -> JsResult<()> {
    for (registration, _) in set(registry.field(REGISTRATIONS)).cursor(vm) {
        if target_of(parts(registration)[0]).is_none() {
            for holder in holders(registry, registration) {
                holder.remove(vm, registration);
            }
            vm.call(
                registry.field(CALLBACK),
                Value::UNDEFINED,
                &parts(registration)[1..2],
            )?;
        }
    }
    Ok(())
}
