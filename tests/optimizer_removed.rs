//! Objects and sums that the optimizer never makes, as a deopt, an error and the debugger find them.

mod batch;
mod common;
mod session;

use batch::{arguments, check, messages};
use common::Script;
use session::{list, text};

/// `f` runs optimized, with nothing allocated, by the time that `a` is 3000.
const PROGRAM: &str = "function f(a) {
  let count = a;
  const point = { x: a, list: [a, 0.5], self: null }, alias = point, bump = () => ++count;
  point.self = point;
  if (a === 3000) debugger;
  point.x = bump() + 1;
  bump();
  return alias.x + count + (a === 3000 ? 0x7fffffff : 0);
}
let last;
for (let a = 0; a <= 3000; a++) last = f.call(null, a, ...[1, 2, 3, 4, 5]);
console.log(last);";

#[test]
fn the_debugger_shows_them_as_removed() {
    let finished = Script::new(PROGRAM).finish(&arguments(&["--json"], &["c", "frame"]));
    let messages = messages(&finished.succeeded());
    let locals = list(&messages[2]["slots"])
        .iter()
        .filter(|it| it["kind"] == "local");
    let mut locals: Vec<_> = locals
        .map(|it| (text(&it["name"]), text(&it["location"])))
        .collect();
    locals.sort();
    assert_eq!(
        locals,
        ["alias", "bump", "count", "point"].map(|name| (name, "removed"))
    );
}

#[test]
fn they_have_their_values_and_their_identity() {
    check(
        PROGRAM,
        &[
            "c",
            "p [point === alias, point.self === point, point.list, bump(), count].join()",
            "n",
            "n",
            "p point.x + ':' + count",
        ],
        &[
            "debugger f:5:19",
            "= 'true,true,3000,0.5,3001,3001'",
            "step f:6:3",
            "step f:7:3",
            "= '3002:3001'",
        ],
    );
}

#[test]
fn a_watch_follows_them_from_stop_to_stop() {
    check(
        PROGRAM,
        &["c", "watch count + ':' + point.x", "c", "c", "c"],
        &[
            "debugger f:5:19",
            "watch",
            "watchpoint f:7:3 '3000:3000' -> '3001:3002'",
            "watchpoint f:8:3 '3001:3002' -> '3002:3002'",
            "notice: Watchpoint 1 has ended: `point` no longer exists",
            "stdout 2147489651",
            "exited 0",
        ],
    );
}

#[test]
fn a_write_to_one_reaches_the_script() {
    check(
        PROGRAM,
        &[
            "c",
            "n",
            "n",
            "set point.x = -2147483647",
            "set count = 10",
            "c",
        ],
        &[
            "debugger f:5:19",
            "step f:6:3",
            "step f:7:3",
            "set",
            "set",
            "stdout 11",
            "exited 0",
        ],
    );
}

#[test]
fn a_sum_that_wrapped_before_a_join_has_its_true_value_and_costs_no_deopt() {
    let program = "function f(a, b, stops) {
  if (b) { var sum = a * b + a * 2, low = sum | 0; }
  if (stops) debugger;
  return low;
}
for (let n = 0; n < 3000; n++) f.call(null, n, n & 1, 0, ...[1, 2, 3, 4, 5]);
f(1e9, 1, 1);
f(0, -1, 1);
f(7, 1, 1);";
    let stop = "debugger f:3:14";
    check(
        program,
        &["c", "p sum", "c", "p sum", "c", "p sum"],
        &[stop, "= 3000000000", stop, "= 0", stop, "= 21"],
    );
    let finished = Script::new(program).finish(&arguments(&["--trace-deopt"], &["c"; 4]));
    let said = finished.stdout + &finished.stderr;
    assert!(
        said.contains("optimized") && !said.contains("overflow"),
        "{said}"
    );
}

/// The product has more than 64 bits, and the code computes only those.
const WORDS: &str = "function f(a, n) {
  const product = n * 6364136223846793005n + 1n, low = BigInt.asIntN(64, product), top = low >> 60n;
  if (a === 3000) debugger;
  return Number(top);
}
let last;
for (let a = 0; a <= 3000; a++) last = f.call(null, a, BigInt(a) + 9n, ...[1, 2, 3, 4, 5]);";

#[test]
fn the_debugger_shows_bigints_that_were_never_made() {
    let finished = Script::new(WORDS).finish(&arguments(&["--json"], &["c", "frame"]));
    let messages = messages(&finished.succeeded());
    let locals = list(&messages[2]["slots"])
        .iter()
        .filter(|it| it["kind"] == "local");
    let mut locals: Vec<_> = locals
        .map(|it| (text(&it["value"]), text(&it["location"])))
        .collect();
    locals.sort();
    let product = 3009 * 6_364_136_223_846_793_005_i128 + 1;
    let values = [
        product,
        (product as i64).into(),
        (product as i64 >> 60).into(),
    ];
    let mut expected = values.map(|it| format!("{it}n"));
    expected.sort();
    assert_eq!(locals, expected.each_ref().map(|it| (&**it, "removed")));
}
