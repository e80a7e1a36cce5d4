//! Field representations, kinds of elements, shared literals and feedback for truth, in whole programs.

mod common;

use common::Script;
use common::deopts::{PRELUDE, check};

const SUM: &str =
    "function sum(a) { var s = 0; for (var i = 0; i < a.length; i++) s += a[i]; return s }\n";

fn stderr_of(option: &str, program: &str) -> String {
    let script = Script::new(format!("{PRELUDE}{program}"));
    script.finish(&["run", option]).succeeded().stderr
}

#[test]
fn however_a_field_is_widened_its_loads_see_the_new_value() {
    for write in [
        "p.x = V",
        "p['x'.repeat(1)] = V",
        "p = new P(V)",
        "Reflect.set(p, 'x', V)",
        "Object.assign(p, { x: V })",
        "Object.defineProperty(p, 'x', { value: V })",
    ] {
        for (first, then, output) in [
            ("1", "0.5", "number0.5"),
            ("0.5", "'a'", "stringa"),
            ("'a'", "7", "number7"),
        ] {
            let write = write.replace('V', then);
            let script = Script::new(format!(
                "{PRELUDE} function P(x) {{ this.x = x }} function f(p) {{ return typeof p.x + p.x }}
                 var p = new P({first}); warm(f, p); {write}; print(f(p));"
            ));
            let printed = script.finish(&["run"]).succeeded().stdout;
            assert_eq!(printed.trim(), output, "after {write}");
        }
    }
}

#[test]
fn a_widened_field_names_the_write_that_deoptimized_a_running_frame() {
    let program = "var p = { count: 1 }; function f(p, g) { g(); return p.count * 2 }
        function spoil() { p.count = 1.25 }
        warm(f, p, Date.now); warm(f, p, Math.random); warm(f, p, Date.now); print(f(p, spoil));";
    let trace = stderr_of("--trace-deopt", program);
    let said = "assumed that the field 'count' holds only int32s; changed by spoil";
    assert!(trace.contains(said), "{trace}");
}

#[test]
fn an_optimized_store_fails_once_for_each_widening() {
    check(
        "function f(p, v) { p.x = v; return p } var p = { x: 1 };
         for (var v of [2, 0.5, 'a', null]) print(warm(f, p, v).x);",
        "2 0.5 a null",
        &["f: not an int32", "f: not a number"],
    );
}

#[test]
fn a_removed_object_may_hold_what_its_field_never_has() {
    check(
        "function read(p) { return p.n + 0 } warm(read, { n: 1 });
         function f(a, b) { var p = { n: a + a }; if (b) return read(p); return p.n & 255 }
         warm(f, 1, false); print(f(0x7fffffff, true));",
        "4294967294",
        &["f: no feedback", "read: wrong shape"],
    );
}

#[test]
fn a_loop_names_the_element_that_does_not_fit_its_arrays_kind() {
    for (usual, odd, total, reason, said) in [
        (
            "[1, 2, 3]",
            "[1, , 3]",
            "NaN",
            "hole",
            "an array without holes; element 1 is a hole",
        ),
        (
            "[1, 2, 3]",
            "[1, 2, 0.5]",
            "3.5",
            "not an int32",
            "an array of int32s; element 2 is 0.5",
        ),
        (
            "[1, 2, 0.5]",
            "['a', 2]",
            "0a2",
            "not a number",
            "an array of numbers; element 0 is 'a'",
        ),
    ] {
        let program = format!("{SUM} warm(sum, {usual}); print(sum({odd}));");
        check(&program, total, &[&format!("sum: {reason}")]);
        let trace = stderr_of("--trace-deopt", &program);
        assert!(
            trace.contains(&format!("`a[i]` expected {said}")),
            "{trace}"
        );
    }
}

#[test]
fn however_an_array_is_widened_a_loop_sees_it() {
    let program = format!(
        "{PRELUDE} function put(a, i, v) {{ a[i] = v }} function add(a, v) {{ a.push(v) }}
         for (var i = 0; i < 3000; i++) {{ warm.x = [1]; put(warm.x, 1, 2); add(warm.x, 'a'); put(warm.x, 0, null) }}
         for (var change of ['put(a, 0, 0.5)', 'add(a, 0.5)', 'a.length = 4', 'delete a[0]', 'a[5] = 1', 'a.fill(0.5, 2)',
             'a.unshift(0.5)', 'a.splice(1, 1, \"b\")', 'a = a.concat(0.5)', 'a = a.map(n => n / 2)', 'a = [...a, true]']) {{
           var a = Function('return [1, 2, 3]')(), sum = Function({SUM:?} + 'return sum')();
           warm(sum, a); eval(change); print(sum(a));
         }}"
    );
    let printed = Script::new(program).finish(&["run"]).succeeded().stdout;
    let expected = "5.5 6.5 NaN NaN NaN 3.5 6.5 1b3 6.5 3 7";
    assert_eq!(printed.lines().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn a_literal_learns_what_its_arrays_come_to_hold() {
    // The second array never gets a double, but starts with the kind that the first came to.
    let program = format!(
        "{SUM} function make() {{ return [1, 2] }} warm(sum, [3, 4]); make()[0] = 0.5; print(sum(make()));"
    );
    check(&program, "3", &["sum: not an int32"]);
    assert!(stderr_of("--trace-deopt", &program).contains("another from its literal"));
}

#[test]
fn a_write_to_a_shared_literal_is_seen_by_no_other_array() {
    let program = format!(
        "{PRELUDE} for (var change of ['a[0] = 9', 'a.push(1)', 'a.pop()', 'a.shift()', 'a.unshift(1)', 'a.reverse()',
             'a.sort((x, y) => y - x)', 'a.fill(0)', 'a.copyWithin(0, 5)', 'a.splice(0, 2)', 'a.length = 1', 'delete a[1]',
             'a.name = 1, a[0] = 9', 'Object.setPrototypeOf(a, null), a[0] = 9', 'Object.seal(a), a[0] = 9']) {{
           var make = Function('return [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]'), write = Function('a', change);
           var other = warm(make), a = make(), twin = other.slice();
           warm(() => write(other.slice())); write(a); write(twin);
           print(other.join('') + make().join('') + (Object.values(a) + '' === Object.values(twin) + ''));
         }}"
    );
    let printed = Script::new(program).finish(&["run"]).succeeded().stdout;
    assert_eq!(printed, "01234567890123456789true\n".repeat(15));
}

#[test]
fn a_literal_that_is_only_read_is_not_copied() {
    let slow_paths = |body: &str| {
        let items = "7, ".repeat(100);
        let program = format!(
            "function f(i) {{ var a = [{items}]; {body} }} for (var k = 0; k < 10; k++) warm(f, 5);"
        );
        let statistics = stderr_of("--slow-path-stats", &program);
        let row = statistics.lines().find(|it| it.contains("ConstantArray"));
        let count = row.and_then(|it| {
            it.split_whitespace()
                .find_map(|word| word.replace(',', "").parse::<u32>().ok())
        });
        count.unwrap_or_else(|| panic!("{statistics}"))
    };
    assert!(slow_paths("return a[i]") < 3000);
    assert_eq!(slow_paths("a[i]++; return a[i]"), 30_000);
}

#[test]
fn a_test_of_truth_is_right_for_types_that_it_has_not_met() {
    let values =
        "[true, false, null, undefined, 0, 1, -0, NaN, 0.5, '', 'a', {}, Symbol(), 0n, 1n]";
    for met in [
        "true, false",
        "0, 1",
        "{}, null",
        "'', 'a'",
        "'a', undefined",
        "{}, {}",
        "0.5, 0",
    ] {
        let program = format!(
            "function f(a) {{ return a ? 1 : 0 }} function g(a) {{ if (!a) return 0; return 1 }}
             for (var h of [f, g]) {{ for (var v of [{met}, true, false]) warm(h, v); print({values}.map(h).join('')) }}"
        );
        let printed = Script::new(format!("{PRELUDE}{program}"))
            .finish(&["run"])
            .succeeded()
            .stdout;
        assert_eq!(printed, "100001001011101\n".repeat(2), "after {met}");
    }
    let program = format!("{PRELUDE} function f(a) {{ return a ? 1 : 0 }} warm(f, {{}});");
    let listing = Script::new(program)
        .finish(&["disasm", "--function", "f"])
        .succeeded()
        .stdout;
    assert!(
        listing.contains("the truth of an unexpected type"),
        "{listing}"
    );
}

#[test]
fn a_whole_number_that_comes_as_a_double_widens_nothing() {
    check(
        &format!(
            "{SUM} var whole = new Float64Array([4]), p = {{ x: 1 }}, a = [1, 2];
             function read(p) {{ return p.x + 1 }} function put(a, from) {{ a[0] = from[0]; return [from[0], 1] }}
             warm(read, p); warm(sum, a); p.x = whole[0]; a.push(whole[0]);
             print(read(p), read({{ x: whole[0] }}), sum(warm(put, a, whole)), sum(a));"
        ),
        "5 5 5 10",
        &[],
    );
}
