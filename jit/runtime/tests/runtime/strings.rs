//! Strings, atoms and numbers as text.

use hotstep_runtime::{CollectionKind, JsString, Units, string_to_number};

use crate::fixture::{caught, random, run};

#[test]
fn ropes_slices_and_atoms_agree_with_a_model() {
    run(|vm, _| {
        let mut random = random(7);
        let mut model: Vec<Vec<u16>> =
            ["a", "héllo", "世界", "0123456789abcdefghijklmnopqrstuvwxyz"]
                .map(|text| text.encode_utf16().collect())
                .into();
        let mut strings = vm.list::<JsString>();
        for units in &model {
            strings.push(vm.string_from_units(Units::Wide(units)));
        }
        for _ in 0..20_000 {
            let (a, b) = (random(model.len()), random(model.len()));
            let (string, units) = match random(4) {
                0 | 1 if model[a].len() < 300 => (
                    strings[a].concat(vm, strings[b])?,
                    [&model[a][..], &model[b]].concat(),
                ),
                2 => (strings[a].intern(vm), model[a].clone()),
                _ => {
                    let start = random(model[a].len() / 2 + 1);
                    let end = start + random(model[a].len() - start + 1);
                    (
                        strings[a].substring(vm, start, end),
                        model[a][start..end].to_vec(),
                    )
                }
            };
            assert_eq!(string.to_string(), String::from_utf16_lossy(&units));
            if random(3) == 0 {
                assert_eq!(string.equals(vm, strings[b]), units == model[b]);
                assert_eq!(string.intern(vm), vm.atom_from_units(Units::Wide(&units)));
            }
            if model.len() < 64 {
                strings.push(string);
                model.push(units);
            } else if b >= 4 {
                (strings[b], model[b]) = (string, units);
            }
        }
        Ok(())
    });
}

#[test]
fn appending_and_reading_shares_one_buffer() {
    run(|vm, recorder| {
        let piece = vm.string("xy");
        let mut steps = vm.list();
        let mut text = vm.empty_string();
        for _ in 0..10_000 {
            text = text.concat(vm, piece)?;
            text.units(vm);
            steps.push(text);
        }
        vm.collect(CollectionKind::Full);
        assert!(
            recorder.live_bytes.get() < 1 << 20,
            "a copy at each step would keep 100 MB"
        );
        assert_eq!(steps[5000].to_string(), "xy".repeat(5001));
        Ok(())
    });
}

#[test]
fn doubling_a_string_ends_in_a_range_error() {
    run(|vm, _| {
        let mut text = vm.string("ab");
        while let Ok(doubled) = text.concat(vm, text) {
            text = doubled;
        }
        assert_eq!(
            (text.len(), caught(vm).as_str()),
            (1 << 28, "Error: Invalid string length")
        );
        Ok(())
    });
}

#[test]
fn atoms_and_shapes_that_nothing_uses_are_freed() {
    run(|vm, recorder| {
        for n in 0..20_000 {
            let key = vm.key(&format!("a key that is used once {n}"));
            vm.new_object().set(vm, key, n.into())?;
        }
        vm.collect(CollectionKind::Full);
        assert!(recorder.live_bytes.get() < 100_000);
        Ok(())
    });
}

#[test]
fn text_converts_to_numbers_as_the_grammar_says() {
    let cases = [
        ("", 0.0),
        (" \n12\t", 12.0),
        ("-0", -0.0),
        ("0x1F", 31.0),
        ("0x20000000000001", 9007199254740992.0),
        ("0x200000000000010000000001", 9903520314283044398216249344.0),
        (".5e1", 5.0),
        ("-Infinity", f64::NEG_INFINITY),
        ("inf", f64::NAN),
        ("-0x1", f64::NAN),
        ("0x", f64::NAN),
        ("1e", f64::NAN),
    ];
    for (text, expected) in cases {
        assert_eq!(
            string_to_number(Units::Latin1(text.as_bytes())).to_bits(),
            expected.to_bits(),
            "{text}"
        );
    }
}
