//! Properties and elements: each load and store first teaches its inline cache, then does the general thing.

use hotstep_bytecode::Op;
use hotstep_feedback::{Action, Case, Seen, Site};
use hotstep_layout::cell::enumerator::{COUNT, KEYS, POSITION, REMOVALS, SLOTS, SUBJECT};
use hotstep_layout::{CellKind, ElementsKind, PropertySlot, ShapeId, TypedArrayKind, Value};
use hotstep_runtime::{
    Attributes, Context, JsObject, JsResult, JsSymbol, LoadPlan, OrderedTable, PropertyKey,
    StorePlan, Tuple, TypedArray, ValueExt, Vm,
};

use super::is_strict;
use super::operators::type_of_value;
use crate::Jit;
use crate::caches::{Assumptions, PlanKey};
use crate::slow_sites::watching;

pub fn get_named(vm: &mut Vm, site: &Site, object: Value) -> JsResult<Value> {
    let key = PropertyKey::from_word(site.target.get());
    if key != vm.names.length || !has_slow_elements(vm, site, object) {
        watching(vm, site, object, |vm| {
            learn_name(vm, site, object, key, false)
        });
    }
    vm.get_property(object, key)
}

pub fn set_named(vm: &mut Vm, site: &Site, object: Value, value: Value) -> JsResult<()> {
    let key = PropertyKey::from_word(site.target.get());
    if matches!(site.op, Op::DefineNamed(_)) {
        return define_field(vm, site, object, key, value);
    }
    watching(vm, site, object, |vm| {
        learn_name(vm, site, object, key, true)
    });
    vm.set_property(object, key, value, is_strict(vm, site))
}

/// The dictionary and the name, for a site that has nothing to learn from them.
#[inline]
fn as_map_access(
    vm: &mut Vm,
    site: &Site,
    object: Value,
    key: Value,
) -> Option<(JsObject, PropertyKey)> {
    let (object, key) = (object.as_object()?, key.as_string()?);
    let is_known = site.has_seen(Seen::GENERIC) && object.is_plain_dictionary(vm);
    let name = is_known.then(|| key.to_key(vm))?;
    name.as_index().is_none().then_some((object, name))
}

/// Whether it is a sealed or a sparse array, at a site that has nothing to learn from its elements and length.
#[inline]
fn has_slow_elements(vm: &Vm, site: &Site, object: Value) -> bool {
    let array = object.as_kind(CellKind::Array);
    site.has_seen(Seen::GENERIC)
        && array.is_some_and(|it| it.elements_kind(vm) == ElementsKind::Slow)
}

pub fn get_keyed(vm: &mut Vm, site: &Site, object: Value, key: Value) -> JsResult<Value> {
    site.note_type(1, type_of_value(key));
    if let Some((map, name)) = as_map_access(vm, site, object, key)
        && let Some(value) = map.dictionary_value(name)
    {
        return Ok(value);
    }
    if key.as_int32().is_some() && has_slow_elements(vm, site, object) {
        return vm.get_element(object, key);
    }
    let key = watching(vm, site, object, |vm| {
        learn_key(vm, site, object, key, false)
    });
    let value = vm.get_element(object, key)?;
    if value.is_number() && value.as_exact_int32().is_none() {
        site.note(Seen::DOUBLE_RESULT);
    }
    Ok(value)
}

pub fn set_keyed(
    vm: &mut Vm,
    site: &Site,
    object: Value,
    key: Value,
    value: Value,
) -> JsResult<()> {
    site.note_type(1, type_of_value(value));
    if site.op == Op::DefineKeyed {
        let name = vm.to_property_key(key)?;
        // Cases compare atoms, which this key is not.
        if name.to_word() != key {
            site.note(Seen::GENERIC);
        }
        return define_field(vm, site, object, name, value);
    }
    if let Some((map, name)) = as_map_access(vm, site, object, key)
        && map.overwrite_in_dictionary(vm, name, value).is_some()
    {
        return Ok(());
    }
    // Builtins add their own private symbols by assigning to them, which no script can do with a `#name`.
    if let Some(name) = key.as_symbol().map(JsSymbol::key)
        && name.is_private()
        && object.as_object().and_then(|it| it.own(vm, name)).is_none()
        && name.to_string().starts_with('#')
    {
        return Err(vm.type_error(format!(
            "Cannot write private member {name} to an object whose class did not declare it"
        )));
    }
    let key = watching(vm, site, object, |vm| {
        learn_key(vm, site, object, key, true)
    });
    vm.set_element(object, key, value, is_strict(vm, site))
}

/// Where an assignment would add a property or replace a plain one, so does a definition. Nothing else is cached.
fn define_field(
    vm: &mut Vm,
    site: &Site,
    object: Value,
    key: PropertyKey,
    value: Value,
) -> JsResult<()> {
    let own = object.as_object().and_then(|it| it.own(vm, key));
    if key.is_private() && own.is_some() {
        let name = key.to_string();
        let what = if name.starts_with("# ") {
            "private methods"
        } else {
            &name
        };
        return Err(vm.type_error(format!("Cannot initialize {what} twice on the same object")));
    }
    site.note(Seen::DEFINITION);
    let is_plain = own.is_some_and(|own| own.attributes == Attributes::DEFAULT);
    let known = PlanKey {
        shape: object.shape(),
        key: key.to_word(),
        stores: true,
    };
    let adds = |(action, _): (Action, _)| action.new_shape().is_some();
    let caches = &Jit::of(vm).caches;
    let is_cached =
        own.is_none() && caches.plan(known).is_some_and(adds) && caches.attach(site, known);
    // Planning watches the key, and so keeps it alive. Only computed keys can be endless.
    let has_room = site.op != Op::DefineKeyed
        || key.is_private()
        || site.with_cases(|cases| cases.count()) < Site::MAX_CASES;
    let planned = (has_room && !is_cached)
        .then(|| store_action(vm, object, key))
        .flatten();
    match planned.filter(|(_, action, _)| is_plain || action.new_shape().is_some()) {
        Some((shape, action, assumptions)) => Jit::of(vm).add_plan(
            vm,
            site,
            PlanKey {
                shape,
                key: key.to_word(),
                stores: true,
            },
            action,
            &assumptions,
        ),
        None if is_cached => {}
        None => site.note(Seen::GENERIC),
    }
    object
        .as_object()
        .expect("fields are defined on objects")
        .create_data_property(vm, key, value)
}

/// Gives the key in the form that is quickest to use.
fn learn_key(vm: &mut Vm, site: &Site, object: Value, key: Value, stores: bool) -> Value {
    if let Some(index @ 0..) = key.as_exact_int32() {
        learn_index(vm, site, object, index as usize, stores);
        return index.into();
    }
    let name = key
        .as_string()
        .map(|string| string.to_key(vm))
        .filter(|name| name.as_index().is_none())
        .or_else(|| Some(key.as_symbol()?.key()));
    // A site that has seen many keys is probing a map. Only the keys that it finds are worth a plan.
    let is_worth_it = |vm: &mut Vm, name| {
        !site.has_seen(Seen::MEGAMORPHIC)
            || object.as_object().is_some_and(|object| {
                !vm.shape_is_dictionary(object.shape()) && object.own(vm, name).is_some()
            })
    };
    match name {
        Some(name) if is_worth_it(vm, name) => learn_name(vm, site, object, name, stores),
        _ => site.note(Seen::GENERIC),
    }
    // Cases compare atoms, so they will never match this string, though it has the text of one.
    if name.is_some_and(|name| name.to_word() != key) {
        site.note(Seen::GENERIC);
    }
    name.map_or(key, PropertyKey::to_word)
}

fn learn_name(vm: &mut Vm, site: &Site, receiver: Value, key: PropertyKey, stores: bool) {
    let (jit, shape) = (Jit::of(vm), receiver.shape());
    let proxy = receiver.as_object().and_then(JsObject::as_proxy);
    let reads_export = !stores && proxy.is_some_and(|it| it.export(vm, key).is_some());
    if shape >= ShapeId::FIRST_OBJECT && vm.shape_is_dictionary(shape) && !reads_export {
        if let (Op::GetNamed(_) | Op::SetNamed(_), Some(object)) = (site.op, receiver.as_object()) {
            object.count_named_access(vm);
        }
        return site.note(Seen::GENERIC);
    }
    // No case can make a new closure's own properties, as its first store does.
    if stores
        && receiver
            .as_object()
            .is_some_and(|it| it.has_lazy_properties(vm))
    {
        return site.note(Seen::GENERIC);
    }
    if jit.caches.attach(
        site,
        PlanKey {
            shape,
            key: key.to_word(),
            stores,
        },
    ) {
        return;
    }
    match if stores {
        store_action(vm, receiver, key)
    } else {
        load_action(vm, receiver, key)
    } {
        Some((shape, action, assumptions)) => {
            jit.add_plan(
                vm,
                site,
                PlanKey {
                    shape,
                    key: key.to_word(),
                    stores,
                },
                action,
                &assumptions,
            );
        }
        None => site.note(Seen::GENERIC),
    }
}

fn load_action(
    vm: &mut Vm,
    receiver: Value,
    key: PropertyKey,
) -> Option<(ShapeId, Action, Assumptions)> {
    let found = vm.load_plan(receiver, key)?;
    let action = match found.plan {
        LoadPlan::Own(slot) => Action::own(slot),
        LoadPlan::Inherited {
            constant: Some(value),
            ..
        } => Action::Constant { value },
        LoadPlan::Inherited {
            holder,
            slot: PropertySlot::Inline(offset),
            ..
        } => Action::HolderInline {
            offset,
            holder: holder.value(),
        },
        LoadPlan::Inherited {
            holder,
            slot: PropertySlot::Overflow(offset),
            ..
        } => Action::HolderOverflow {
            offset,
            holder: holder.value(),
        },
        LoadPlan::Getter(getter) => Action::Accessor {
            function: getter.value(),
        },
        LoadPlan::OwnGetter(slot, getter) => match (slot, getter.value()) {
            (PropertySlot::Inline(offset), usual) => Action::InlineGetter { offset, usual },
            (PropertySlot::Overflow(offset), usual) => Action::OverflowGetter { offset, usual },
        },
        LoadPlan::Export(cell) => Action::HolderInline {
            offset: hotstep_layout::cell::context::slot(0) as u32,
            holder: cell,
        },
        LoadPlan::Missing => Action::Constant {
            value: Value::UNDEFINED,
        },
        LoadPlan::DenseArrayLength => Action::ArrayLength,
        LoadPlan::StringLength => Action::StringLength,
        LoadPlan::TypedArrayLength => Action::TypedArrayLength,
        LoadPlan::Global(_) => return None,
    };
    Some((found.shape, action, found.assumptions))
}

fn store_action(
    vm: &mut Vm,
    receiver: Value,
    key: PropertyKey,
) -> Option<(ShapeId, Action, Assumptions)> {
    let found = vm.store_plan(receiver, key)?;
    let action = match found.plan {
        StorePlan::Existing(slot) => Action::own(slot),
        StorePlan::Add {
            shape,
            slot: PropertySlot::Inline(offset),
            ..
        } => Action::AddInline { offset, shape },
        StorePlan::Add {
            shape,
            slot: PropertySlot::Overflow(offset),
            grow: false,
        } => Action::AddOverflow { offset, shape },
        StorePlan::Add {
            shape,
            slot: PropertySlot::Overflow(offset),
            grow: true,
        } => Action::GrowAndAdd { offset, shape },
        StorePlan::Setter(setter) => Action::Accessor {
            function: setter.value(),
        },
        StorePlan::Global(_) => return None,
    };
    Some((found.shape, action, found.assumptions))
}

fn learn_index(vm: &mut Vm, site: &Site, receiver: Value, index: usize, stores: bool) {
    if let Some(object) = receiver.as_object().filter(|_| stores) {
        object.stop_sharing_elements(vm);
        if object.dense_elements(vm).is_some() && vm.shape_protects_elements(object.shape()) {
            return site.note(Seen::GENERIC);
        }
    }
    let beyond = |length: usize| {
        if index < length {
            Seen::NONE
        } else {
            Seen::OUT_OF_BOUNDS
        }
    };
    let (action, seen) = match (
        receiver
            .as_object()
            .map(|object| (object, object.elements_kind(vm))),
        receiver.as_string(),
    ) {
        (Some((object, ElementsKind::Dense)), _) => {
            let elements = object.dense_elements(vm).expect("they are dense");
            site.elements.set(site.elements.get() | object.dense_kind());
            let seen = match elements.get(index) {
                Some(element) if element.get().is_empty() => Seen::HOLE,
                None if stores && index > elements.len() => Seen::GENERIC,
                _ => beyond(elements.len()),
            };
            (Action::DenseElement, seen)
        }
        (Some((_, ElementsKind::Typed(kind))), _) if kind != TypedArrayKind::Float16 => (
            Action::TypedElement { kind },
            beyond(
                TypedArray::from_value(vm, receiver)
                    .expect("it is typed")
                    .len(),
            ),
        ),
        (_, Some(string)) if !stores => (Action::StringCharacter, beyond(string.len())),
        _ => return site.note(Seen::GENERIC),
    };
    if !seen.is_within(site.seen.get()) {
        site.note(if vm.watch_no_indexed_prototypes().is_some() {
            seen
        } else {
            Seen::GENERIC
        });
    }
    // A hole, or a character beyond Latin-1, comes here every time.
    let is_known = |case: Case| case.shape == receiver.shape() && case.key.is_empty();
    if site.with_cases(|mut cases| Iterator::any(&mut cases, is_known)) {
        return;
    }
    Jit::of(vm).add_plan(
        vm,
        site,
        PlanKey {
            shape: receiver.shape(),
            key: Value::EMPTY,
            stores,
        },
        action,
        &[],
    );
}

pub fn prepare_key(vm: &mut Vm, site: &Site, object: Value, key: Value) -> JsResult<Value> {
    site.note_type(1, type_of_value(key));
    // The load that follows throws for a missing object, before any `toString` may run.
    if key.is_object() && !object.is_nullish() {
        Ok(vm.to_property_key(key)?.to_value(vm))
    } else {
        Ok(key)
    }
}

pub fn delete(vm: &mut Vm, site: &Site, object: Value, key: Value) -> JsResult<bool> {
    vm.delete_element(object, key, is_strict(vm, site))
}

/// Its cases are those of a load, for the optimizer alone. One that gives the constant `undefined` means "no".
pub fn has(vm: &mut Vm, site: &Site, key: Value, object: Value) -> JsResult<bool> {
    let is_known = |case: Case| (case.shape, case.key) == (object.shape(), key);
    if (key.is_string() || key.is_symbol())
        && let Some(holder) = object.as_object()
        && !site.has_seen(Seen::GENERIC | Seen::MEGAMORPHIC)
        && !site.with_cases(|mut cases| Iterator::any(&mut cases, is_known))
    {
        let name = vm.to_property_key(key)?;
        let inherited = holder
            .lookup(vm, name)
            .filter(|_| holder.own(vm, name).is_none());
        match inherited.and_then(|it| it.value()) {
            Some(Value::UNDEFINED) => site.note(Seen::GENERIC),
            _ => _ = learn_key(vm, site, object, key, false),
        }
    }
    vm.has_in(key, object)
}

#[inline]
pub fn table(value: Value) -> OrderedTable {
    OrderedTable::from_value(value).expect("a guard has checked its kind")
}

pub fn for_in_start(vm: &mut Vm, _: &Site, value: Value) -> JsResult<Value> {
    let keys = vm.for_in_keys(value)?;
    let enumerator = Context::new(vm, Value::UNDEFINED, SLOTS);
    let removals = match vm.for_in_counts_removals(value) {
        true => vm.removals(),
        false => Value::UNDEFINED,
    };
    for (slot, value) in [
        (SUBJECT, value),
        (KEYS, keys.value()),
        (POSITION, Value::int32(0)),
        (COUNT, Value::int32(keys.items().len() as i32)),
        (REMOVALS, removals),
    ] {
        enumerator.set(vm, slot, value);
    }
    Ok(enumerator.value())
}

pub fn for_in_next(vm: &mut Vm, _: &Site, enumerator: Value) -> JsResult<Value> {
    let enumerator = Context::from_value(enumerator).expect("`ForInStart` made it");
    let keys = Tuple::from_value(enumerator.get(KEYS)).expect("`ForInStart` made it");
    let start = enumerator
        .get(POSITION)
        .as_int32()
        .expect("`ForInStart` made it");
    for (next, &key) in (start + 1..).zip(&keys.items()[start as usize..]) {
        if enumerator.get(REMOVALS) == vm.removals()
            || vm.for_in_has(enumerator.get(SUBJECT), keys, key)?
        {
            enumerator.set(vm, POSITION, next.into());
            return Ok(key);
        }
    }
    Ok(Value::UNDEFINED)
}
