//! Small programs that check an answer, and that the optimizer's intended path gave it.
//!
//! A deopt proves that optimized code ran. A test's list of them is complete, so it also proves that none repeats.

mod common;

use common::Script;
use common::deopts::{PRELUDE, check};

/// Warms `f` up on one list of arguments and then on another, which must fail one guard, once.
#[track_caller]
fn check_guard(body: &str, usual: &str, unusual: &str, output: &str, reason: &str) {
    let program =
        format!("function f(a, b) {{ {body} }} warm(f, {usual}); print(warm(f, {unusual}));");
    check(&program, output, &[&format!("f: {reason}")]);
}

/// Checks in the listing of `caller` that it has inlined each of `callees`.
#[track_caller]
fn assert_inlines(program: &str, caller: &str, callees: &[&str]) {
    let listing = Script::new(format!("{PRELUDE}{program}"))
        .finish(&["disasm", "--function", caller])
        .succeeded()
        .stdout;
    for callee in callees {
        assert!(
            listing.contains(&format!("[{callee} inlined at")),
            "{callee} is not inlined:\n{listing}"
        );
    }
}

#[test]
fn arithmetic_names_how_it_left_int32() {
    check_guard(
        "return a + b",
        "1, 2",
        "0x7fffffff, 1",
        "2147483648",
        "overflow",
    );
    check_guard(
        "return a - b",
        "1, 2",
        "-0x80000000, 1",
        "-2147483649",
        "overflow",
    );
    check_guard(
        "return a * b",
        "3, 2",
        "65536, 65536",
        "4294967296",
        "overflow",
    );
    check_guard("return a * b", "3, 2", "0, -1", "-0", "minus zero");
    check_guard("return -a", "3", "0", "-0", "minus zero");
    check_guard(
        "return a * b + (b * a + a * -2)",
        "3, 2",
        "0, -1",
        "-0",
        "minus zero",
    );
    check_guard("return -a", "3", "-0x80000000", "2147483648", "overflow");
    check_guard("return a / b", "6, 2", "7, 2", "3.5", "lost precision");
    check_guard(
        "return a / b",
        "6, 2",
        "7, 0",
        "Infinity",
        "division by zero",
    );
    check_guard("return a / b", "6, 2", "0, -2", "-0", "minus zero");
    check_guard(
        "return a / b",
        "6, 2",
        "-0x80000000, -1",
        "2147483648",
        "overflow",
    );
    check_guard("return a % b", "7, 2", "7, 0", "NaN", "division by zero");
    check_guard("return a % b", "7, 2", "-4, 2", "-0", "minus zero");
    check_guard("return a >>> b", "7, 0", "-1, 0", "4294967295", "too large");
    check_guard(
        "return Math.abs(a)",
        "-7",
        "-0x80000000",
        "2147483648",
        "overflow",
    );
    check_guard("return Math.round(a)", "1.5", "-0.25", "-0", "minus zero");
}

#[test]
fn an_operand_of_a_new_type_fails_once() {
    check_guard("return a + b", "1, 2", "1.5, 2", "3.5", "not an int32");
    check_guard("return a * b", "1.5, 2", "'4', 2", "8", "not a number");
    check_guard("return a + b", "'a', 'b'", "1, 2", "3", "not a string");
    check_guard("return a === b", "{}, {}", "1, 1", "true", "wrong type");
    check_guard(
        "return a.x",
        "{ x: 1 }",
        "{ y: 1, x: 2 }",
        "2",
        "wrong shape",
    );
    check_guard(
        "return a[b]",
        "{ x: 1, y: 2 }, 'x'",
        "{ x: 1, y: 2 }, 'y'",
        "2",
        "wrong value",
    );
    check_guard("return a()", "() => 1", "() => 2", "2", "wrong callee");
    check_guard(
        "return a[b]",
        "[1, 2], 1",
        "[1, 2], 2",
        "undefined",
        "out of bounds",
    );
    check_guard(
        "return a.charCodeAt(b)",
        "'ab', 1",
        "'ab', 2",
        "NaN",
        "out of bounds",
    );
    check_guard(
        "return a[b]",
        "[1, , 3], 0",
        "[1, , 3], 1",
        "undefined",
        "hole",
    );
    check_guard(
        "if (a) return b.x; return 0",
        "false",
        "true, { x: 5 }",
        "5",
        "no feedback",
    );
}

#[test]
fn a_binding_that_is_used_too_early_throws() {
    check(
        "function make(early) { function f() { return x } if (early) return f; let x = 1; return f }
         var ready = make(false), early = make(true);
         warm(ready);
         try { early() } catch (error) { print(error.name) }",
        "ReferenceError",
        &["f: uninitialized"],
    );
}

#[test]
fn a_rare_branch_is_compiled_after_it_has_run_once() {
    check(
        "function f(a) { if (a) { debugger; return [a].length } return 0 }
         for (var round = 0; round < 3; round++) { warm(f, 0); print(f.apply(null, [7])) }",
        "1 1 1",
        &["f: no feedback"],
    );
}

#[test]
fn truncated_arithmetic_needs_no_guards() {
    check(
        "function f(a, b) { return [(a + b) | 0, (a - b + a) >> 0, (a >>> 0) < (b >>> 0), (a * b + 1) | 0].join() }
         warm(f, 1, 2); print(warm(f, 0, -1));
         function g(a, b) { return ((a + b + a) | 0) + ((a >>> 0) > 5 ? 1 : 0) }
         warm(g, 1, 2); print(warm(g, -0x80000000, -7));
         function h(a, b) { return [(a / b) | 0, (a % b) | 0, (a / 7) | 0, (a % 10) | 0, (a / 4) | 0].join() }
         h(1, 0); h(-70, 7); warm(h, 7, 2); print(h(-0x80000000, -1), h(-29, 0));",
        "-1,1,true,1 -6 -2147483648,0,-306783378,-8,-536870912 0,0,-4,-9,-7",
        &[],
    );
}

#[test]
fn a_whole_number_is_an_int32_however_it_is_held() {
    check(
        "function half(x) { return x * 0.5 } function f(a, i) { return a[i] + i }
         warm(half, 3); warm(f, [4, 5, 6], 1); print(warm(f, [4, 5, 6], half.apply(null, [4])));",
        "8",
        &[],
    );
}

#[test]
fn a_hoisted_guard_fails_once_and_then_stays_in_its_loop() {
    check(
        "function f(o, n) { var sum = 0; for (var i = 0; i < n; i++) sum += o.x; return sum }
         warm(f, { x: 2 }, 5); print(warm(f, null, 0), warm(f, { x: 3 }, 5), warm(f, null, 0));",
        "0 15 0",
        &["f: wrong shape"],
    );
}

#[test]
fn inlined_frames_are_rebuilt_with_too_few_or_too_many_arguments() {
    let program = "function few(a, b, c) { return (a + 1) + ':' + b + c }
         function many() { return arguments[0] * 2 + ':' + arguments.length + arguments[2] }
         function f(a, b) { return few(a) + ' ' + many(b, 8, 9) }
         warm(f, 1, 2); print(f(0x7fffffff, 2)); warm(f, 1, 2); print(f(1, 0x40000000));";
    let output = "2147483648:undefinedundefined 4:39 2:undefinedundefined 2147483648:39";
    check(program, output, &["few: overflow", "many: overflow"]);
    assert_inlines(program, "f", &["few", "many"]);
}

#[test]
fn an_inlined_sloppy_function_sees_an_object_as_its_receiver() {
    let program = "function sloppy(a) { return typeof this + (this === globalThis) + (a + 1) }
         function strict(a) { 'use strict'; return typeof this + (a + 1) }
         function f(a) { return [sloppy(a), sloppy.call(5, 0), strict(0), strict.call(5, 0)].join() }
         warm(f, 1); print(f(0x7fffffff));";
    check(
        program,
        "objecttrue2147483648,objectfalse1,undefined1,number1",
        &["sloppy: overflow"],
    );
    assert_inlines(program, "f", &["sloppy", "strict"]);
}

#[test]
fn inlined_closures_of_one_function_keep_their_own_contexts() {
    let program = "function counter(n) { return function step(by) { return n += by } }
         var low = counter(0), high = counter(1000);
         function f(a, b, by) { return a(by) + ':' + b(1) }
         f(high, low, 1); print(warm(f, low, high, 1)); print(f(high, low, 0x7fffffff), low(0));";
    check(
        program,
        "3001:4001 2147487648:3002 3002",
        &["step: overflow"],
    );
    assert_inlines(program, "f", &["step"]);
}

#[test]
fn a_constructor_and_accessors_are_inlined_and_rebuilt() {
    let program = "function Box(x) { this.x = x + 1; return 5 }
         Object.defineProperty(Box.prototype, 'y', {
             get: function read() { return this.x * 2 }, set: function write(y) { this.x = y - 1; return 9 } });
         function f(a, b) { var box = new Box(a); return box.y + ':' + (box.y = b) + ':' + box.x }
         warm(f, 1, 2); print(f(1, -0x80000000)); warm(f, 1, 2); print(f(0x40000000, 2)); warm(f, 1, 2); print(f(0x7fffffff, 2));";
    let output = "4:-2147483648:-2147483649 2147483650:2:1 4294967296:2:1";
    check(
        program,
        output,
        &[
            "write: overflow",
            "read: overflow",
            "Box: overflow",
            "read: not an int32",
        ],
    );
    assert_inlines(program, "f", &["Box", "read", "write"]);
}

#[test]
fn each_method_of_a_polymorphic_call_is_inlined() {
    let program = "function A() {} A.prototype.m = function left(x) { return x + 1 };
         function B() {} B.prototype.m = function right(x) { return x - 1 };
         function f(o, x) { return o.m(x) }
         f(new B, 0); warm(f, new A, 1); print(f(new B, -0x80000000));";
    check(program, "-2147483649", &["right: overflow"]);
    assert_inlines(program, "f", &["left", "right"]);
}

#[test]
fn arguments_that_were_never_allocated_are_rebuilt() {
    check(
        "function add(a, b) { return a + b }
         function f() { var n = arguments[0] + 1; return add.apply(this, arguments) + ':' + n + ':' + arguments.length }
         warm(f, 1, 2); print(f(0x7fffffff, -1, 0, 0));",
        "2147483646:2147483648:4",
        &["f: overflow"],
    );
}

#[test]
fn a_frame_is_replaced_in_the_innermost_of_nested_loops() {
    check(
        "function f() {
             var sum = 0, trail = '';
             for (var i = 0; i < 3; i++) {
                 for (let j = 0; j < 3; j++) {
                     for (var k = 0; k < (i == 1 && j == 1 ? 50000 : 2); k++) sum += i == 2 && j == 2 ? 0x7fffffff : 1;
                     trail += j;
                 }
             }
             return sum + ':' + trail;
         }
         print(f());",
        "4295017308:012012012",
        &["f: no feedback"],
    );
}

#[test]
fn a_handler_is_compiled_once_it_has_run() {
    check(
        "function risky(x) { if (x < 0) throw x; return x }
         function f(x) { var seen = 1; try { seen = 2; seen += risky(x) } catch (error) { return seen + ':' + error } finally { seen++ } return seen }
         warm(f, 1); print(warm(f, -1), f(4));",
        "2:-1 7",
        &["risky: no feedback"],
    );
}

/// `trip` breaks what `f` has assumed of a global, once `armed` is set.
const TRIP: &str = "var armed = 0, settings = [{ limit: 0 }, globalThis]; globalThis.limit = 10;
    var trip = () => { Object.assign(settings[armed], { limit: 20 }) };";

#[track_caller]
fn check_lazy(program: &str, output: &str, function: &str) {
    check(
        &format!("{TRIP}{program}"),
        output,
        &[&format!("{function}: assumption broken")],
    );
}

#[test]
fn a_lazy_deopt_keeps_the_half_of_an_assignment_that_is_done() {
    check_lazy(
        "function f(o) { o.x += (trip(), 1) + limit; return o.x }
         warm(f, { x: 0 }); armed = 1; print(f({ x: 100 }));",
        "121",
        "trip",
    );
}

/// `o` is a proxy, and its accessors are called; or it inherits them, and they are inlined with `trip`.
#[track_caller]
fn check_lazy_accessor(accessors: &str, program: &str, output: &str) {
    check_lazy(
        &format!("var o = new Proxy({accessors}, {{}}); {program}"),
        output,
        "f",
    );
    check_lazy(
        &format!("var o = Object.create({accessors}); {program}"),
        output,
        "trip",
    );
}

#[test]
fn a_lazy_deopt_from_a_getter_keeps_its_result() {
    check_lazy_accessor(
        "{ get x() { trip(); return 5 } }",
        "function f(o, a) { return a * 2 + o.x + limit }
         warm(f, o, 1); armed = 1; print(f(o, 100));",
        "225",
    );
}

#[test]
fn a_lazy_deopt_from_a_setter_keeps_the_assigned_value() {
    check_lazy_accessor(
        "{ get k() { return 7 }, set k(value) { trip(); return 99 } }",
        "function f(o, k) { return o[k]++ + ':' + ++o[k] + ':' + limit }
         warm(f, o, 'k'); armed = 1; print(f(o, 'k'));",
        "7:8:20",
    );
}

#[test]
fn a_lazy_deopt_in_for_in_goes_on_with_the_next_key() {
    check_lazy_accessor(
        "{ set key(name) { trip() } }",
        "function f(keys) { var text = ''; for (o.key in keys) text += limit + ','; return text }
         warm(f, { a: 1 }); armed = 1; print(f({ a: 1, b: 2, c: 3 }));",
        "20,20,20,",
    );
}

#[test]
fn a_lazy_deopt_from_value_of_converts_only_once() {
    check_lazy(
        "var calls = 0, odd = { valueOf: function () { calls++; trip(); return 4 } };
         function f(o, k) { o[k] = odd; var old = o[k]++; return old + ':' + o[k] + ':' + limit }
         warm(f, [0], 0); calls = 0; armed = 1; print(f([0], 0), calls);",
        "4:5:20 1",
        "f",
    );
}

/// Checks which of `operations` the optimized code of `f` has.
#[track_caller]
fn assert_emits(program: &str, operations: &[(&str, bool)]) {
    let script = Script::new(format!("{PRELUDE}{program}"));
    let listing = script
        .finish(&["disasm", "--function", "f"])
        .succeeded()
        .stdout;
    let codes = listing
        .split("\n== ")
        .filter(|code| code.starts_with("f [optimized"));
    let code = codes.into_iter().next().expect("optimized code");
    for &(operation, is_wanted) in operations {
        assert_eq!(
            code.contains(operation),
            is_wanted,
            "`{operation}` in\n{code}"
        );
    }
}

const NO_ALLOCATION: &[(&str, bool)] = &[("Allocate", false), ("Slow", false), ("Call", false)];

#[test]
fn a_number_that_no_fast_path_can_hold_has_a_name() {
    check_guard("return Math.floor(a)", "1.5", "NaN", "NaN", "NaN");
    check_guard(
        "return Math.trunc(a)",
        "1.5",
        "3e9",
        "3000000000",
        "too large",
    );
    check_guard(
        "return a[0]",
        "Uint32Array.of(1)",
        "Uint32Array.of(3e9)",
        "3000000000",
        "too large",
    );
    check_guard(
        "return String.fromCharCode(a)",
        "65",
        "960",
        "π",
        "too large",
    );
    check_guard(
        "return a[b]",
        "[1], 5",
        "Object.assign([1], {}), -1",
        "undefined",
        "negative",
    );
    check(
        "function f(n) { return new Array(n).length } warm(f, 3); try { f(-1) } catch (error) { print(error.name) }",
        "RangeError",
        &["f: negative"],
    );
}

#[test]
fn objects_that_were_never_allocated_are_rebuilt_with_their_identity() {
    let program = "class Point { constructor(x) { this.x = x; this.y = x * 2 } }
        function f(a) {
          let count = 0;
          const bump = () => ++count, point = new Point(1), pair = [point, point], ring = { point, self: null };
          ring.self = ring;
          for (let i = 0; i < 3; i++) point.x += bump();
          if (a + 1 < 0x80000000) return point.x;
          return [pair[0] === pair[1], ring.self === ring, ring.point === point, point instanceof Point, bump(), count, point.x, point.y].join();
        }
        warm(f, 1); print(f(0x7fffffff));";
    check(program, "true,true,true,true,4,4,7,2", &["f: overflow"]);
    assert_emits(program, NO_ALLOCATION);
}

#[test]
fn an_object_is_rebuilt_in_the_middle_of_its_constructor() {
    let program = "function Point(x) { this.first = x; this.second = x + 1; this.third = x }
        function f(a) { const point = new Point(a); return a < 9 ? point.third : JSON.stringify(point) }
        warm(f, 1); print(f(0x7fffffff));";
    let output = r#"{"first":2147483647,"second":2147483648,"third":2147483647}"#;
    check(program, output, &["Point: overflow"]);
    assert_emits(program, NO_ALLOCATION);
}

#[test]
fn a_stack_trace_names_the_class_of_a_removed_receiver() {
    let program = "function line() { return Reflect.construct(Error, []).stack.split('\\n').find((it) => it.includes('where')) }
        class Place { where() { return line() } }
        function f() { return new Place().where() }
        print(warm(f).trim().split(' ')[1]);";
    check(program, "Place.where", &[]);
    assert_emits(
        program,
        &[("[line inlined at", true), ("  new Place()\n", false)],
    );
}

#[test]
fn rest_spread_and_patterns_allocate_nothing() {
    let program = "const add = (p, q) => p + q, pass = (...all) => add(...all);
        function f(a, ...more) { let [x, y] = [a, more[0]]; [x, y] = [y, x]; const sum = pass(x, y); return sum < 9 ? sum : more.concat(sum) }
        warm(f, 1, 2); print(f(1, 0x7fffffff, 5).join());";
    check(program, "2147483647,5,2147483648", &["add: overflow"]);
    assert_emits(program, NO_ALLOCATION);
}

#[test]
fn iterators_results_are_not_allocated() {
    let program = "class Range {
          constructor(end) { this.at = 0; this.end = end }
          [Symbol.iterator]() { return this }
          next() { return this.at < this.end ? { value: this.at++, done: false } : { value: undefined, done: true } }
        }
        function* twice(n) { yield n; yield n }
        const FOUR = [4];
        function f(n) { let sum = 0; for (const i of new Range(n)) sum += i; for (const i of Reflect.apply(twice, null, FOUR)) sum += i; return sum }
        print(warm(f, 4));";
    check(program, "14", &[]);
    assert_emits(program, &[("Allocate", false), ("[next inlined at", true)]);
}

#[test]
fn a_generator_is_closed_by_an_exception_in_optimized_code() {
    check(
        "function* g(n) { yield 1; if (n) throw 'thrown'; yield 2 }
         function f(n) { const it = g(n); it.next(); try { return it.next().value } catch (error) { return error + it.next().done } }
         f(1); warm(f, 0); print(warm(f, 1));",
        "throwntrue",
        &[],
    );
}

#[test]
fn for_in_takes_its_keys_inline_and_skips_those_that_are_deleted() {
    let program = "function f(o, change) { let keys = ''; for (const key in o) { keys += key; change(o) } return keys }
        const change = (o) => o.drop && delete o.b; f({ a: 1, b: 2, drop: true }, change);
        print(warm(f, { a: 1, b: 2, drop: false }, change), f({ a: 1, b: 2, drop: true }, change));";
    check(program, "abdrop adrop", &[]);
    assert_emits(program, &[("LoadItem", true)]);
}

#[test]
fn a_hoisted_bounds_check_fails_before_the_loop_and_only_once() {
    check(
        "function f(a, n) { let last; for (let i = 0; i < n; i++) last = a[i + 1]; return last }
         print(warm(f, [1, 2, 3], 2), warm(f, [1, 2, 3], 3));",
        "3 undefined",
        &["f: out of bounds"],
    );
}

#[test]
fn divisions_rotations_and_math_are_instructions() {
    let program = "function f(a) {
          return Math.floor(a / 7) + ':' + Math.floor(a / 4) + ':' + (a << 3 | a >>> 29) + ':' + Math.clz32(a) + ':' + Math.max(a, -9, 2);
        }
        warm(f, 9); print(f(-15), f(-14), f(-0x80000000));";
    check(
        program,
        "-3:-4:-113:0:2 -2:-4:-105:0:2 -306783379:-536870912:4:0:2",
        &[],
    );
    let wanted = ["FloorDivide", "RotateRight", "LeadingZeros", "Int32Max"];
    assert_emits(program, &wanted.map(|operation| (operation, true)));
}

#[test]
fn only_code_that_calls_checks_the_stack() {
    let check = "stack overflow";
    assert_emits(
        "function f(a) { return a + 1 } warm(f, 1)",
        &[(check, false)],
    );
    assert_emits(
        "function f(a) { return a.join() } warm(f, [])",
        &[(check, true)],
    );
}

#[test]
fn a_dictionary_that_is_used_as_a_record_gets_a_shape_again() {
    let program = |change| {
        format!(
            "const o = {{}}; for (let i = 0; i < 40; i++) o['k' + i] = i;
             function f(o, key) {{ {change} return o.k39 }} print(warm(f, o, 'extra'), Object.keys(o)[7]);"
        )
    };
    check(&program(""), "39 k7", &[]);
    assert_emits(&program(""), &[("Load Overflow", true)]);
    assert_emits(
        &program("o[key] = 1; delete o[key];"),
        &[("Load Overflow", false)],
    );
}

#[test]
fn statistics_name_each_pass_and_the_busiest_slow_path() {
    let script = Script::new(format!(
        "{PRELUDE}function f(o) {{ return delete o.x }} warm(f, {{}})"
    ));
    let options = [
        "run",
        "--phase-stats",
        "--slow-path-stats",
        "--no-pass",
        "escape,bounds",
    ];
    let report = script.finish(&options).succeeded().stderr;
    for wanted in [
        "\nnumbering ",
        "\nemission ",
        " 3000  Delete\n",
        " 3000  Delete in f (",
    ] {
        assert!(report.contains(wanted), "`{wanted}` in\n{report}");
    }
}

#[test]
fn bigints_leave_their_words_once() {
    for (body, unusual, output) in [
        ("return a + b", "2n ** 63n - 1n, 1n", "9223372036854775808n"),
        (
            "return a * b",
            "2n ** 40n, 2n ** 40n",
            "1208925819614629174706176n",
        ),
        ("return a << b", "1n, 64n", "18446744073709551616n"),
        ("return a % b", "-7n, 2n", "-1n"),
        ("return a < b", "2n ** 70n, 1n", "false"),
    ] {
        check_guard(body, "1n, 2n", unusual, output, "too large");
    }
    check_guard("return a - b", "1n, 2n", "1, 2", "-1", "wrong type");
    check_guard(
        "return Number(a)",
        "1n",
        "2n ** 40n",
        "1099511627776",
        "overflow",
    );
}

#[test]
fn an_own_getter_is_inlined_and_checked() {
    let program = "const making = n => ({ get v() { return n } }); function f(a) { return a.v }
        warm(f, making(1)); print(warm(f, making(2)), warm(f, making(3)));";
    check(program, "2 3", &["f: wrong callee"]);
    check_lazy(
        "var o = { get x() { trip(); return 5 } }; function f(o, a) { return a * 2 + o.x + limit }
         warm(f, o, 1); armed = 1; print(f(o, 100));",
        "225",
        "trip",
    );
}

#[test]
fn a_load_from_a_namespace_follows_its_variable() {
    let program = "const file = __filename + '.mjs';
        require('fs').writeFileSync(file, 'export let n = 0; export function add() { n++ }');
        import(file).then(first => {
          function f(a) { const before = a.n; a.add(); return a.n + before }
          print(warm(f, first), first.n, 'n' in first, first);
        });";
    let output = "5999 3000 true [Module: null prototype] { add: [Function: add], n: 3000 }";
    check(program, output, &[]);
}
