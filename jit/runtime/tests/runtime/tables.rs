//! The tables of `Map` and `WeakMap`, and weak targets.

use hotstep_layout::CellKind;
use hotstep_runtime::{Class, CollectionKind, OrderedTable, Value, Vm, WeakTable, WeakTarget};

use crate::fixture::{random, run};

/// Equal numbers give equal keys, though not the same bits.
fn key(vm: &mut Vm, number: usize) -> Value {
    match number % 3 {
        0 => vm.string(&format!("key {number}")).value(),
        1 => Value::double(number as f64),
        _ => Value::number(number as f64 + 0.5),
    }
}

#[test]
fn cursors_agree_with_a_list_that_is_never_compacted() {
    run(|vm, _| {
        let mut random = random(3);
        let table = OrderedTable::new(vm, CellKind::Map, vm.prototype(Class::Object));
        let mut model: Vec<Option<(usize, i32)>> = Vec::new();
        let mut oldest = 0;
        let mut cursors = [(table.cursor(vm), 0); 4];
        for step in 0..30_000 {
            let number = random(300);
            let (key, is_growing) = (key(vm, number), step / 2000 % 2 == 0);
            let found =
                (oldest..model.len()).find(|&at| model[at].is_some_and(|entry| entry.0 == number));
            assert_eq!(
                table.get(vm, key),
                found
                    .and_then(|at| model[at])
                    .map(|entry| Value::int32(entry.1))
            );
            match (random(1000), found) {
                (0, _) => {
                    table.clear(vm);
                    model.fill(None);
                    oldest = model.len();
                }
                (1..100, _) => {
                    let (cursor, at) = &mut cursors[random(4)];
                    let expected = (*at..model.len()).find_map(|at| Some((at, model[at]?.1)));
                    assert_eq!(
                        cursor.next().map(|entry| entry.1),
                        expected.map(|entry| Value::int32(entry.1))
                    );
                    match expected {
                        Some((found, _)) => *at = found + 1,
                        None => (*cursor, *at) = (table.cursor(vm), oldest),
                    }
                }
                (choice, _) if (choice < 950) != is_growing => {
                    assert_eq!(table.remove(vm, key), found.is_some());
                    found.inspect(|&at| model[at] = None);
                }
                (_, found) => {
                    table.insert(vm, key, Value::int32(step))?;
                    match found {
                        Some(at) => model[at] = Some((number, step)),
                        None => model.push(Some((number, step))),
                    }
                }
            }
        }
        let copy = table.duplicate(vm, vm.prototype(Class::Object));
        let values = model.iter().flatten().map(|entry| Value::int32(entry.1));
        assert!(copy.entries().map(|entry| entry.1).eq(values));
        assert_eq!(copy.len(), model.iter().flatten().count());
        Ok(())
    });
}

#[test]
fn a_weak_table_keeps_values_only_while_their_keys_live() {
    run(|vm, recorder| {
        const LINKS: usize = 2000;
        let table = WeakTable::new(vm, CellKind::WeakMap, None);
        let first = vm.new_object().value();
        let mut key = first;
        for _ in 0..LINKS {
            let next = vm.new_object().value();
            table.insert(vm, key, next);
            key = next;
            // A value that refers to its own key keeps neither.
            let lost = vm.new_object().value();
            let value = vm.new_array(&[lost; 1000]).value();
            table.insert(vm, lost, value);
        }
        vm.collect(CollectionKind::Full);
        assert_eq!(
            std::iter::successors(table.get(first), |&key| table.get(key)).count(),
            LINKS
        );
        assert!(recorder.live_bytes.get() < LINKS * 1000);
        assert!(table.remove(first) && !table.remove(first));
        Ok(())
    });
}

#[test]
fn weak_targets_are_lost_only_when_they_are_released() {
    run(|vm, _| {
        let (mut targets, mut kept) = (vm.list(), vm.list());
        for number in 0..1000 {
            let object = vm.new_object().value();
            kept.extend((number % 2 == 0).then_some(object));
            targets.push(WeakTarget::new(vm, object).value());
        }
        let alive = || {
            targets
                .iter()
                .filter_map(|&target| WeakTarget::from_value(target)?.get())
        };
        vm.collect(CollectionKind::Full);
        assert_eq!(alive().count(), 1000);
        assert!(vm.release_weak_targets() && !vm.release_weak_targets());
        // The stack may hold on to a few.
        assert!(
            alive().count() < 520
                && kept
                    .iter()
                    .all(|&object| alive().any(|target| target == object))
        );
        Ok(())
    });
}
