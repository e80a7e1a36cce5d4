//! Plans for inline caches, and the assumptions behind them.

use hotstep_layout::{CellKind, GlobalState, PropertySlot};
use hotstep_runtime::{Assumption, Class, LoadPlan, PropertyKey, StorePlan, Value};

use crate::fixture::{caught, run, script_constructor};

#[test]
fn an_inherited_value_is_constant_until_it_is_overwritten() {
    run(|vm, recorder| {
        let (key, holder) = (vm.names.value, vm.new_object());
        holder.set(vm, key, Value::TRUE)?;
        let between = vm.new_object_of(CellKind::Object, Some(holder));
        let receiver = vm.new_object_of(CellKind::Object, Some(between)).value();
        let slot = PropertySlot::Inline(24);
        assert_eq!(
            vm.load_plan(receiver, key).unwrap().plan,
            LoadPlan::Inherited {
                holder,
                slot,
                constant: Some(Value::TRUE)
            }
        );
        assert!(vm.store_plan(holder.value(), key).is_none());

        holder.set(vm, key, Value::FALSE)?;
        assert_eq!(recorder.broken(), [Assumption::Property { holder, key }]);
        assert_eq!(
            vm.load_plan(receiver, key).unwrap().plan,
            LoadPlan::Inherited {
                holder,
                slot,
                constant: None
            }
        );
        assert_eq!(
            vm.store_plan(holder.value(), key).unwrap().plan,
            StorePlan::Existing(slot)
        );
        holder.set(vm, key, Value::NULL)?;
        assert_eq!(recorder.broken(), []);

        assert!(vm.store_plan(between.value(), key).is_none());
        between.set(vm, key, Value::NULL)?;
        assert_eq!(
            recorder.broken(),
            [Assumption::Property {
                holder: between,
                key
            }]
        );
        Ok(())
    });
}

#[test]
fn a_missing_property_depends_on_the_whole_chain() {
    run(|vm, recorder| {
        let (key, holder) = (vm.names.value, vm.new_object());
        let receiver = vm.new_object_of(CellKind::Object, Some(holder)).value();
        let found = vm.load_plan(receiver, key).unwrap();
        assert_eq!(
            (found.plan, found.assumptions.len()),
            (LoadPlan::Missing, 2)
        );
        holder.set_prototype_of(vm, None)?;
        assert_eq!(recorder.broken(), [Assumption::Property { holder, key }]);
        Ok(())
    });
}

#[test]
fn a_big_namespace_stays_cacheable_and_a_map_does_not() {
    run(|vm, _| {
        let (namespace, map) = (vm.new_object(), vm.new_object());
        for n in 0..1000 {
            let key = vm.key(&format!("member{n}"));
            let StorePlan::Add { shape, slot, grow } =
                vm.store_plan(namespace.value(), key).unwrap().plan
            else {
                panic!("the property is new");
            };
            namespace.add_slot(vm, shape, slot, grow, Value::int32(n));
            vm.set_element(map.value(), key.to_word(), Value::int32(n), true)?;
        }
        let key = vm.key("member700");
        let LoadPlan::Own(slot) = vm.load_plan(namespace.value(), key).unwrap().plan else {
            panic!("the property is its own");
        };
        assert_eq!(namespace.read_slot(slot), Value::int32(700));
        assert!(vm.load_plan(map.value(), key).is_none());
        vm.new_object_of(CellKind::Object, Some(map));
        assert!(vm.load_plan(map.value(), key).is_some());
        Ok(())
    });
}

#[test]
fn instances_shrink_without_changing_their_shape() {
    run(|vm, recorder| {
        let function = script_constructor(vm);
        let mut shapes = Vec::new();
        for _ in 0..12 {
            let instance = vm.create_this(function)?;
            for key in [vm.names.get, vm.names.set, vm.names.value] {
                instance.set(vm, key, Value::TRUE)?;
            }
            vm.pin(instance.value());
            shapes.push(instance.shape());
        }
        assert!(shapes.iter().all(|&shape| shape == shapes[0]));
        let (layout, assumption) = vm.watch_instance_layout(function).unwrap();
        assert_eq!(layout.size, 48);

        let prototype = vm.new_object();
        function.set(vm, vm.names.prototype, prototype.value())?;
        assert_eq!(recorder.broken(), [assumption]);
        assert_eq!(vm.create_this(function)?.prototype(vm), Some(prototype));
        Ok(())
    });
}

#[test]
fn an_element_on_a_prototype_shows_through_holes() {
    run(|vm, recorder| {
        let (array, assumption) = (
            vm.new_array_with_length(2),
            vm.watch_no_indexed_prototypes().unwrap(),
        );
        vm.prototype(Class::Array)
            .set(vm, PropertyKey::index(1), Value::TRUE)?;
        assert_eq!(recorder.broken(), [assumption]);
        assert_eq!(
            (array.get_index(vm, 1)?, array.is_plain_array(vm)),
            (Value::TRUE, false)
        );
        Ok(())
    });
}

#[test]
fn a_var_is_constant_after_its_first_assignment() {
    run(|vm, recorder| {
        let global = vm.global(vm.names.value);
        vm.declare_global_var(global, false)?;
        for state in [GlobalState::Constant, GlobalState::Mutable] {
            let assumption = vm.watch(Assumption::Global(global));
            vm.set_global(global, Value::TRUE, true)?;
            assert_eq!(
                (global.cell().state.get(), recorder.broken()),
                (state, vec![assumption])
            );
        }
        assert!(vm.declare_global_lexical(global, false).is_err());
        assert_eq!(
            caught(vm),
            "Error: Identifier 'value' has already been declared"
        );
        Ok(())
    });
}

#[test]
fn a_lexical_binding_hides_a_property_of_the_global_object() {
    run(|vm, recorder| {
        let (key, holder) = (vm.names.value, vm.global_object());
        let global = vm.global(key);
        vm.set_global(global, Value::TRUE, false)?;
        assert_eq!(
            vm.load_plan(holder.value(), key).unwrap().plan,
            LoadPlan::Global(global)
        );
        vm.declare_global_lexical(global, true)?;
        assert_eq!(recorder.broken(), [Assumption::Property { holder, key }]);
        assert!(vm.get_global_for_typeof(global).is_err());
        assert_eq!(
            caught(vm),
            "Error: Cannot access 'value' before initialization"
        );
        vm.initialize_global(global, Value::FALSE);
        assert_eq!(
            (vm.get_global(global)?, holder.get(vm, key)?),
            (Value::FALSE, Value::TRUE)
        );
        assert!(vm.set_global(global, Value::NULL, false).is_err());
        Ok(())
    });
}
