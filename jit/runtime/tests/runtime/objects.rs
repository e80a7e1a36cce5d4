//! The internal methods, through every way of storing properties.

use std::collections::BTreeMap;

use hotstep_layout::{CellKind, ElementsKind};
use hotstep_runtime::{Context, Integrity, JsObject, PropertyKey, Value, ValueExt, Vm};

use crate::fixture::{caught, random, run, script_constructor};

fn names(vm: &mut Vm, object: JsObject) -> Vec<String> {
    object
        .own_keys(vm)
        .unwrap()
        .iter()
        .map(PropertyKey::to_string)
        .collect()
}

#[test]
fn named_properties_keep_their_values_and_order() {
    run(|vm, _| {
        let mut random = random(3);
        for round in 0..60 {
            let object = vm.new_object();
            let mut model: Vec<(String, String)> = Vec::new();
            let heir_at = random(600);
            for step in 0..300 {
                let name = format!("p{}", random(3 + 2 * round));
                let key = vm.string(&name).value();
                let position = model.iter().position(|(existing, _)| *existing == name);
                if random(2 + round) == 0 {
                    vm.delete_element(object.value(), key, true)?;
                    position.map(|position| model.remove(position));
                } else {
                    let text = format!("value {step}");
                    let value = vm.string(&text).value();
                    vm.set_element(object.value(), key, value, true)?;
                    match position {
                        Some(position) => model[position].1 = text,
                        None => model.push((name, text)),
                    }
                }
                if step == heir_at {
                    vm.new_object_of(CellKind::Object, Some(object));
                }
            }
            assert!(
                names(vm, object)
                    .iter()
                    .eq(model.iter().map(|(name, _)| name))
            );
            for (name, text) in model {
                let key = vm.key(&name);
                assert_eq!(object.get(vm, key)?.as_string().unwrap().to_string(), text);
            }
        }
        Ok(())
    });
}

#[test]
fn elements_agree_with_a_model_whether_dense_or_sparse() {
    run(|vm, _| {
        let mut random = random(5);
        for span in [20, 3000, 100_000, 4_000_000_000] {
            let array = vm.new_array(&[]);
            let (mut model, mut length) = (BTreeMap::new(), 0);
            for step in 0..4000 {
                let index = (random(span) * 2 % span) as u32;
                match random(400) {
                    0 => {
                        array.set(vm, vm.names.length, index.into())?;
                        model.split_off(&index);
                        length = index;
                    }
                    1..40 => {
                        array.delete(vm, PropertyKey::index(index))?;
                        model.remove(&index);
                    }
                    _ => {
                        let value = vm.new_array(&[step.into()]).value();
                        vm.set_element(array.value(), index.into(), value, true)?;
                        model.insert(index, step);
                        length = length.max(index + 1);
                    }
                }
            }
            assert_eq!(array.array_length(vm), length);
            assert!(
                array
                    .enumerable_own_keys(vm)?
                    .iter()
                    .filter_map(|key| key.as_index())
                    .eq(model.keys().copied())
            );
            for (index, step) in model {
                assert_eq!(
                    array
                        .get_index(vm, index)?
                        .as_object()
                        .unwrap()
                        .get_index(vm, 0)?,
                    Value::int32(step)
                );
            }
        }
        Ok(())
    });
}

#[test]
fn an_array_that_is_filled_backwards_ends_dense() {
    run(|vm, _| {
        let array = vm.new_array(&[]);
        for index in (0..20_000).rev() {
            vm.set_element(
                array.value(),
                Value::int32(index),
                Value::int32(index),
                true,
            )?;
        }
        assert_eq!(
            (array.elements_kind(vm), array.get_index(vm, 19_999)?),
            (ElementsKind::Dense, Value::int32(19_999))
        );
        Ok(())
    });
}

#[test]
fn a_queue_survives_shifting_its_store() {
    run(|vm, _| {
        let queue = vm.new_array(&[]);
        for n in 0..20_000 {
            let item = vm.new_array(&[Value::int32(n)]);
            queue.dense_push(vm, item.value());
            if n >= 100 {
                let first = queue.dense_shift(vm).and_then(Value::as_object).unwrap();
                assert_eq!(first.get_index(vm, 0)?, Value::int32(n - 100));
            }
        }
        Ok(())
    });
}

#[test]
fn a_frozen_array_refuses_with_the_reason() {
    run(|vm, _| {
        let array = vm.new_array(&[Value::TRUE]);
        array.set_integrity(vm, Integrity::Frozen)?;
        assert!(array.has_integrity(vm, Integrity::Frozen)?);
        assert!(array.set(vm, PropertyKey::index(0), Value::NULL).is_err());
        assert_eq!(
            caught(vm),
            "Error: Cannot assign to read only property '0' of object '[object Array]'"
        );
        assert!(array.set(vm, PropertyKey::index(1), Value::NULL).is_err());
        assert_eq!(
            caught(vm),
            "Error: Cannot add property 1, object is not extensible"
        );
        Ok(())
    });
}

#[test]
fn mapped_arguments_alias_parameters_until_deleted() {
    run(|vm, _| {
        let (context, callee) = (
            Context::new(vm, Value::UNDEFINED, 2),
            script_constructor(vm),
        );
        let arguments = vm.new_arguments(Some(callee), &[Value::NULL, Value::NULL]);
        vm.map_arguments(arguments, context, &[Some(1)]);
        context.set(vm, 1, Value::int32(7));
        assert_eq!(arguments.get_index(vm, 0)?, Value::int32(7));
        arguments.set(vm, PropertyKey::index(0), Value::int32(8))?;
        arguments.delete(vm, PropertyKey::index(0))?;
        arguments.set(vm, PropertyKey::index(0), Value::int32(9))?;
        assert_eq!(context.get(1), Value::int32(8));
        assert_eq!(
            names(vm, arguments),
            ["0", "1", "length", "callee", "Symbol(Symbol.iterator)"]
        );
        Ok(())
    });
}

#[test]
fn lazy_properties_come_before_added_ones() {
    run(|vm, _| {
        let function = script_constructor(vm);
        function.set(vm, vm.names.index, Value::TRUE)?;
        assert_eq!(
            names(vm, function),
            ["length", "name", "prototype", "index"]
        );
        Ok(())
    });
}

#[test]
fn for_in_shares_its_keys_until_a_prototype_changes() {
    run(|vm, _| {
        let prototype = vm.new_object();
        let object = vm.new_object_of(CellKind::Object, Some(prototype));
        object.set(vm, vm.names.get, Value::TRUE)?;
        let keys = vm.for_in_keys(object.value())?;
        assert_eq!(vm.for_in_keys(object.value())?, keys);
        prototype.set(vm, vm.names.set, Value::TRUE)?;
        prototype.set(vm, vm.names.get, Value::TRUE)?;
        let keys = vm.for_in_keys(object.value())?;
        assert_eq!(
            keys.items(),
            [vm.names.get.to_word(), vm.names.set.to_word()]
        );
        prototype.delete(vm, vm.names.set)?;
        assert!(!vm.for_in_has(object.value(), keys, keys.items()[1])?);
        Ok(())
    });
}
