//! For each thing that a pass does, a function on which it must, and a twin on which it must not.
//!
//! The graphs are also compared with those in `snapshots`. Set `UPDATE_SNAPSHOTS` to write them anew.

mod common;

use std::path::Path;

use common::{LEAN, Program};
use hotstep_codegen::{CodeOptions, Stubs};
use hotstep_optimizer::{Pass, Request, Tuning, graph_text};

const OBSERVABLE: CodeOptions = CodeOptions {
    observable: true,
    ..LEAN
};

/// Numbers the values in the order in which they appear, so that a snapshot changes only where its graph does.
fn renumber(text: &str) -> String {
    let mut seen = Vec::new();
    let rename = |word: &str| {
        let name = word.trim_end_matches([' ', ',', '\n']);
        if name
            .strip_prefix('v')
            .is_none_or(|number| number.parse::<u32>().is_err())
        {
            return word.to_owned();
        }
        if !seen.contains(&name.to_owned()) {
            seen.push(name.to_owned());
        }
        format!(
            "v{}{}",
            seen.iter().take_while(|&earlier| earlier != name).count(),
            &word[name.len()..]
        )
    };
    text.split_inclusive([' ', '\n']).map(rename).collect()
}

/// After `pass`, each function's graph has so many lines that contain `text`.
fn check_with(name: &str, pass: Pass, text: &str, cases: &[(CodeOptions, &str, usize)]) {
    let mut snapshot = String::new();
    for &(options, source, count) in cases {
        let (mut program, stubs) = (Program::new(source), Stubs::default());
        let graph =
            renumber(&graph_text(&program.request(options, &stubs), &mut program, pass).unwrap());
        assert_eq!(
            graph.lines().filter(|line| line.contains(text)).count(),
            count,
            "`{text}` in {source}\n{graph}"
        );
        snapshot += &format!("// {source}\n{graph}\n");
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/snapshots/{name}.txt"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, &snapshot).unwrap();
    }
    assert_eq!(snapshot, std::fs::read_to_string(path).unwrap());
}

fn check(name: &str, pass: Pass, text: &str, fires: (&str, usize), holds_back: (&str, usize)) {
    check_with(
        name,
        pass,
        text,
        &[(LEAN, fires.0, fires.1), (LEAN, holds_back.0, holds_back.1)],
    );
}

#[test]
fn a_phi_of_one_value_is_removed() {
    check(
        "phis",
        Pass::Phis,
        "Phi",
        ("function f(x, c) { while (c) x = x; return x }", 0),
        ("function f(x, c) { while (c) x = c; return x }", 1),
    );
}

#[test]
fn a_loop_phi_is_unboxed_even_if_it_starts_as_a_parameter() {
    check(
        "representation",
        Pass::Representation,
        "Phi Int32",
        ("function f(n) { while (n > 0) n--; return n }", 1),
        ("function f(n) { while (n > 0) n = n.x; return n }", 0),
    );
}

#[test]
fn constants_are_folded_unless_the_result_is_no_int32() {
    check(
        "folding",
        Pass::DeadCode,
        "Int32Multiply",
        ("function f() { var a = 6; return a * -7 }", 0),
        ("function f() { var a = 0; return a * -7 }", 1),
    );
}

#[test]
fn a_value_is_shared_where_it_dominates() {
    check(
        "numbering",
        Pass::Numbering,
        "Int32Xor",
        ("function f(a, b, c) { x = a ^ b; if (c) y = a ^ b }", 1),
        ("function f(a, b, c) { if (c) x = a ^ b; y = a ^ b }", 2),
    );
}

#[test]
fn a_load_is_removed_unless_a_store_may_alias() {
    check(
        "loads",
        Pass::Numbering,
        "Load Inline",
        ("function f(a, b) { a.x = 1; b.y = 2; return a.x }", 0),
        ("function f(a, b) { a.x = 1; b.x = 2; return a.x }", 1),
    );
}

#[test]
fn a_shape_is_known_across_a_store_but_not_a_call() {
    check(
        "shapes",
        Pass::Numbering,
        "Check Shape",
        ("function f(a, g) { a.x = g; return a.y }", 1),
        ("function f(a, g) { a.x = g; g(); return a.y }", 2),
    );
}

#[test]
fn a_branch_on_a_known_type_is_folded() {
    check(
        "branches",
        Pass::Numbering,
        "Branch",
        ("function f(a) { x = a.x; return a == null ? 1 : 2 }", 0),
        ("function f(a) { a = a.x; return a == null ? 1 : 2 }", 1),
    );
}

#[test]
fn a_truncated_sum_is_unchecked_even_in_a_state_unless_a_use_needs_all_of_it() {
    check(
        "truncation",
        Pass::Truncation,
        "Int32Add exact",
        (
            "function f(a, b, o) { var sum = a + b; return (sum + o.x) | 0 }",
            0,
        ),
        (
            "function f(a, b, o) { var sum = a + b; o.x = sum; return (sum + o.x) | 0 }",
            1,
        ),
    );
}

#[test]
fn minus_zero_is_checked_only_where_it_shows() {
    check(
        "minus_zero",
        Pass::Truncation,
        "not-0",
        ("function f(a, b) { return a * b + 1 }", 0),
        ("function f(a, b) { return a * b - 0 }", 1),
    );
}

#[test]
fn a_sum_keeps_one_check_if_both_terms_may_be_minus_zero() {
    check(
        "minus_zero_sum",
        Pass::Truncation,
        "not-0",
        ("function f(a, b, c) { return a * b + (c & 1) }", 0),
        ("function f(a, b, c) { return a * b + (a * c + b * c) }", 1),
    );
}

#[test]
fn a_load_leaves_a_loop_that_does_not_store_to_it() {
    check(
        "hoisting",
        Pass::Hoisting,
        "ToInt32 v6 (hoisted)",
        ("function f(o) { for (var i = 0; i < o.x; i++) o.y = i }", 1),
        (
            "function f(o, p) { for (var i = 0; i < o.x; i++) p.x = i }",
            0,
        ),
    );
}

#[test]
fn a_guard_stays_below_a_test_of_its_input() {
    check(
        "hoisting_tested",
        Pass::Hoisting,
        "(hoisted)",
        ("function f(o, p) { for (;;) if (p) x = o.x }", 1),
        ("function f(o, p) { for (;;) if (o) x = o.x }", 0),
    );
}

#[test]
fn an_overflow_check_stays_in_a_loop_that_can_be_stepped_through() {
    let source = "function f(a, b) { for (;;) x = a + b }";
    check_with(
        "hoisting_observed",
        Pass::Hoisting,
        "exact v7, v8 (hoisted)",
        &[(LEAN, source, 1), (OBSERVABLE, source, 0)],
    );
}

#[test]
fn a_counter_below_a_bound_cannot_overflow() {
    check(
        "ranges",
        Pass::Ranges,
        "Int32Add exact",
        ("function f(n) { for (var i = 0; i < n; i++); }", 0),
        ("function f(n) { for (var i = 0; i <= n; i++); }", 1),
    );
}

#[test]
fn an_index_that_counts_up_to_the_length_is_in_bounds() {
    check(
        "bounds",
        Pass::Ranges,
        "CheckBounds",
        (
            "function f(a) { for (var i = 0; i < a.length; i++) x = a[i] }",
            0,
        ),
        (
            "function f(a) { for (var i = -1; i < a.length; i++) x = a[i] }",
            1,
        ),
    );
}

#[test]
fn an_unused_value_goes_but_its_guard_stays() {
    check(
        "dead_code",
        Pass::DeadCode,
        "= Int32",
        ("function f(a, b) { a & b }", 0),
        ("function f(a, b) { a + b }", 1),
    );
}

#[test]
fn a_barrier_is_needless_for_the_youngest_cell_and_for_numbers() {
    check(
        "barriers",
        Pass::Stores,
        "barrier",
        (
            "function f(a) { var o = { x: 0 }; o.x = a; a.y = a.x | 0; return o }",
            0,
        ),
        (
            "function f(a) { var o = { x: 0 }; a.y = []; o.x = a; return o }",
            2,
        ),
    );
}

#[test]
fn a_block_that_throws_is_cold() {
    check(
        "layout",
        Pass::Layout,
        "cold",
        ("function f(a) { if (a) throw a; return 1 }", 1),
        ("function f(a) { if (a) return a; return 1 }", 0),
    );
}

#[test]
fn a_known_callee_is_inlined() {
    check(
        "inlining",
        Pass::DeadCode,
        "Call",
        (
            "function f(a) { return g(a) } function g(a, b) { return b === undefined ? a : b }",
            0,
        ),
        ("function f(a, g) { return g(a) }", 1),
    );
}

#[test]
fn arguments_are_allocated_only_if_they_escape() {
    check(
        "arguments",
        Pass::DeadCode,
        "CreateArguments",
        ("function f() { return arguments[arguments.length - 1] }", 0),
        ("function f() { x = arguments; return arguments.length }", 1),
    );
}

#[test]
fn an_object_that_does_not_escape_is_not_allocated() {
    check(
        "escape",
        Pass::Escape,
        "Allocate",
        ("function f(a, g) { var o = { x: a }; g(); return o.x }", 0),
        ("function f(a, g) { var o = { x: a }; g(o); return o.x }", 1),
    );
}

#[test]
fn a_field_of_a_removed_object_gets_a_phi() {
    check(
        "escape_phis",
        Pass::Escape,
        "Phi Int32",
        (
            "function f(n) { var o = { x: 0 }; while (o.x < n) o.x++; return o.x }",
            1,
        ),
        (
            "function f(n) { var o = { x: 0 }; while (o.x < n) o.x++; return o }",
            0,
        ),
    );
}

#[test]
fn cells_within_cells_are_removed_unless_the_outer_one_escapes() {
    check(
        "escape_nested",
        Pass::Escape,
        "Allocate",
        (
            "function f(a, g) { var o = { x: [a, { y: a }] }; g(); return o.x[1].y }",
            0,
        ),
        (
            "function f(a, g) { var o = { x: [a, { y: a }] }; g(); return o }",
            4,
        ),
    );
}

#[test]
fn an_array_stays_if_its_index_is_not_constant() {
    check(
        "escape_elements",
        Pass::Escape,
        "Allocate",
        ("function f(a, b) { return [a, b][1] }", 0),
        ("function f(a, b) { return [a, b][a] }", 2),
    );
}

#[test]
fn a_variable_that_is_out_of_scope_keeps_nothing_alive_for_the_debugger() {
    let source = |keyword| {
        format!("function f(n) {{ while (n--) {{ {keyword} o = {{ x: n }}; y = o.x }} }}")
    };
    check_with(
        "escape_observed",
        Pass::Escape,
        "Allocate",
        &[
            (OBSERVABLE, &source("const"), 0),
            (OBSERVABLE, &source("var"), 1),
            (LEAN, &source("var"), 0),
        ],
    );
}

#[test]
fn a_rest_array_is_allocated_only_if_it_escapes() {
    check(
        "rest",
        Pass::DeadCode,
        "CreateRest",
        ("function f(i, ...more) { return more[i] + more.length }", 0),
        ("function f(i, ...more) { return more }", 1),
    );
}

#[test]
fn what_follows_a_certain_deopt_is_unreachable() {
    check(
        "certain_deopt",
        Pass::Numbering,
        "Store Global",
        ("function f(a) { if (typeof a == 'number') x = a.x }", 0),
        ("function f(a) { if (typeof a == 'object') x = a.x }", 1),
    );
}

#[test]
fn a_phi_that_nothing_reads_is_removed() {
    check(
        "dead_phis",
        Pass::DeadCode,
        "Phi",
        ("function f(a, b) { (a ? b : 1) === null }", 0),
        ("function f(a, b) { x = (a ? b : 1) }", 1),
    );
}

#[test]
fn a_state_holds_only_what_is_live_unless_it_can_be_seen() {
    let source = "function f(a, g) { var low = a & 1; g() }";
    check_with(
        "liveness",
        Pass::DeadCode,
        "Int32And",
        &[(LEAN, source, 0), (OBSERVABLE, source, 1)],
    );
}

#[test]
fn a_sum_that_only_the_debugger_sees_across_a_join_stays_unchecked() {
    let source = |result| {
        format!(
            "function f(a, b) {{ var sum = 0; if (a) {{ sum = a + b; x = sum | 0 }} return {result} }}"
        )
    };
    check_with(
        "true_values",
        Pass::Truncation,
        "Int32Add exact",
        &[
            (OBSERVABLE, &source("1"), 0),
            (OBSERVABLE, &source("sum"), 1),
        ],
    );
}

#[test]
fn a_double_that_is_only_truncated_is_not_computed() {
    let source = |result| format!("function f(a, b) {{ return (a >>> 1) + 3e9 + 4e9 {result} }}");
    check(
        "narrowing",
        Pass::DeadCode,
        "DoubleAdd",
        (&source("| 0"), 0),
        (&source(""), 2),
    );
}

#[test]
fn an_unsigned_number_is_checked_only_if_it_must_be_an_int32() {
    check(
        "uint32",
        Pass::DeadCode,
        "= ToInt32",
        ("function f(a) { return (a >>> 0) < 5 }", 1),
        ("function f(a) { return (a >>> 0) - 5 }", 2),
    );
}

#[test]
fn two_shifts_that_add_up_are_a_rotation() {
    check(
        "rotation",
        Pass::DeadCode,
        "RotateRight",
        ("function f(a, n) { return a << n | a >>> 32 - n }", 1),
        ("function f(a, n) { return a << n ^ a >>> 32 - n }", 0),
    );
}

#[test]
fn a_bounds_check_leaves_a_loop_that_has_one_way_out() {
    check(
        "bounds_hoisting",
        Pass::Bounds,
        "CheckBounds",
        (
            "function f(a, n) { for (var i = 0; i < n; i++) x = a[i + 1] }",
            0,
        ),
        (
            "function f(a, n) { for (var i = 0; i < n; i++) if (a[i + 1]) return }",
            1,
        ),
    );
}

#[test]
fn a_constant_that_is_added_to_a_natural_index_goes_into_the_address() {
    check(
        "offsets",
        Pass::Ranges,
        "(index +2)",
        (
            "function f(a, n) { for (var i = 0; i < n; i++) x = a[i + 2] }",
            1,
        ),
        (
            "function f(a, n) { for (var i = -2; i < n; i++) x = a[i + 2] }",
            0,
        ),
    );
}

#[test]
fn only_a_short_loop_of_lean_code_cannot_be_interrupted() {
    let source = |limit| format!("function f(n) {{ for (var i = 0; i < {limit}; i++) x = i }}");
    check_with(
        "stack_checks",
        Pass::StackChecks,
        "Poll",
        &[
            (LEAN, &source("8"), 0),
            (LEAN, &source("n"), 1),
            (LEAN, &source("1e9"), 1),
            (OBSERVABLE, &source("8"), 1),
        ],
    );
}

#[test]
fn a_branch_that_only_chooses_is_a_select() {
    check(
        "selects",
        Pass::Selects,
        "Select",
        ("function f(a, b) { return a < b ? a : b }", 1),
        ("function f(a, b, o) { return a < b ? o.x : b }", 0),
    );
}

#[test]
fn a_bigint_that_is_only_masked_is_not_made() {
    check(
        "bigints",
        Pass::BigInts,
        "WideBigInt",
        ("function onBigInts(a, b, c) { return a * b & c }", 0),
        ("function onBigInts(a, b, c) { return a * (b & c) }", 1),
    );
}

/// A function on which each pass has something to do.
const BUSY: &str = "function f(a, n, o) {
    var sum = 0, same = n;
    for (var i = 0; i < n; i++) { sum = sum + g({ x: a[i + 1] }) + o.y | 0; same = same; n & 1 }
    for (var j = 0; j < 4; j++) o.x = j < sum ? j : 1;
    o.z = (n >>> 1) + 3e9 | 0;
    o.w = onBigInts(first, second);
    if (!o.x) throw same;
    return sum;
}
function g(p) { return p.x }
function onBigInts(a, b) { var product = a * b; h(); return product & b }";

fn busy_graph(tuning: Tuning, last: Pass) -> String {
    let (mut program, stubs) = (Program::new(BUSY), Stubs::default());
    let request = Request {
        tuning,
        ..program.request(LEAN, &stubs)
    };
    graph_text(&request, &mut program, last).unwrap()
}

#[test]
fn each_pass_can_be_turned_off() {
    for pass in Pass::ALL {
        let [on, off] = [Tuning::default(), Tuning::default().without(pass)];
        assert_ne!(busy_graph(on, pass), busy_graph(off, pass), "{pass:?}");
    }
}

#[test]
fn a_check_that_was_proved_needless_can_be_kept() {
    let mut verifying = Tuning::default();
    verifying.verifies_proofs = true;
    let [usual, verified] = [Tuning::default(), verifying].map(|it| busy_graph(it, Pass::Layout));
    assert!(!usual.contains("(proven)"));
    for guard in ["Check Shape", "CheckBounds", "Int32Add exact"] {
        let is_kept = |line: &str| line.contains(guard) && line.ends_with("(proven)");
        assert!(verified.lines().any(is_kept), "{guard} in\n{verified}");
    }
}

#[test]
fn a_sum_that_a_variable_takes_round_a_loop_is_checked_in_both_kinds_of_code() {
    let source =
        |keyword| format!("function f(a) {{ for (;;) {{ {keyword} sum = a + y; y = sum | 0 }} }}");
    let cases = [
        (LEAN, "var", 1),
        (OBSERVABLE, "var", 1),
        (LEAN, "let", 0),
        (OBSERVABLE, "let", 0),
    ];
    let sources = cases.map(|(_, keyword, _)| source(keyword));
    let cases = [0, 1, 2, 3].map(|at| (cases[at].0, sources[at].as_str(), cases[at].2));
    check_with("carried", Pass::Truncation, "Int32Add exact", &cases);
}

#[test]
fn a_field_of_int32s_is_checked_where_it_is_stored_and_not_where_it_is_loaded() {
    check(
        "field-loads",
        Pass::DeadCode,
        "ToInt32",
        ("function ints(p) { return p.x + p.y }", 0),
        ("function f(p) { return p.x + p.y }", 2),
    );
    check(
        "field-stores",
        Pass::DeadCode,
        "ToInt32",
        ("function ints(p, v) { p.x = v }", 1),
        ("function f(p, v) { p.x = v }", 0),
    );
}

#[test]
fn a_loop_checks_the_kind_of_an_array_in_place_of_its_elements() {
    let body = "(a) { var s = 0; for (var i = 0; i < 9; i++) s ^= a[i]; return s }";
    let (ints, other) = (format!("function ints{body}"), format!("function f{body}"));
    check(
        "kinds",
        Pass::DeadCode,
        "Is(empty)",
        (&ints, 0),
        (&other, 1),
    );
    let single = "function ints(a, i) { return a[i] }";
    check(
        "kinds-loop",
        Pass::DeadCode,
        "CheckElements",
        (&ints, 1),
        (single, 0),
    );
}

#[test]
fn storing_an_int32_widens_no_array() {
    check(
        "kinds-stores",
        Pass::DeadCode,
        "AdmitElement",
        ("function f(a, v) { a[0] = v | 0 }", 0),
        ("function f(a, v) { a[0] = v }", 1),
    );
}
