//! The manual's table of limits: what lies within works, and what lies past ends in an error or a message.

mod common;

use std::fs::File;

use common::{Finished, Script};

/// Under emulation, everything is ten times slower.
const IS_EMULATED: bool = cfg!(target_arch = "aarch64");

/// Evaluates each expression, in which `R` repeats a text and `nest` applies a function again and again. Gives its
/// value or the name of its error.
fn outcomes(words: &[&str], expressions: &[&str]) -> Vec<String> {
    let mut text = "const R = (text, n = 3e5) => text.repeat(n);\n\
        function nest(wrap, it, n = 2e5) { while (n--) it = wrap(it); return it; }\n\
        function show(f) { try { console.log(f()); } catch (error) { console.log(error.name); } }\n"
        .to_owned();
    text.extend(expressions.iter().map(|it| format!("show(() => {it});\n")));
    let run = Script::new(text).finish(words).succeeded();
    run.stdout.lines().map(str::to_owned).collect()
}

#[track_caller]
fn all_throw(error: &str, expressions: &[&str]) {
    let outcomes = outcomes(&["run"], expressions);
    assert_eq!(outcomes, vec![error; expressions.len()]);
}

#[test]
fn deep_nesting_of_any_kind_is_a_syntax_error() {
    all_throw(
        "SyntaxError",
        &[
            "eval(R('(') + 1 + R(')'))",
            "eval(R('[') + R(']'))",
            "eval(R('{') + R('}'))",
            "eval(R('`${') + 1 + R('}`'))",
            "eval(R('a=>') + 1)",
            "eval(R('if(0);else ') + 1)",
            "eval(R('class a extends ') + 'Object' + R('{}'))",
            "eval(R('typeof\\xa0') + 1)",
            "eval('1<!--`\\n' + R('(') + 1 + R(')'))",
            "eval('#!`\\u2028' + R('(') + 1 + R(')'))",
            "eval('for (a of /`/);' + R('(') + 1 + R(')'))",
            "eval('/' + R('(') + R(')') + '/')",
            "RegExp(R('(') + R(')'))",
            // These would take quadratic time.
            "eval(R('(a=', 1000) + `[${R('1,', 1e5)}]` + R(')', 1000))",
            "Function(R('a,'), '')",
        ],
    );
}

#[test]
fn deep_types_are_a_syntax_error() {
    let script =
        Script::new("try { require('./b.ts'); } catch (error) { console.log(error.name); }");
    for level in ["A<B,", "keyof ", "A extends B ? C : "] {
        let text = format!("type T = {}", level.repeat(300_000));
        std::fs::write(script.folder().join("b.ts"), text).unwrap();
        assert_eq!(script.finish(&["run"]).succeeded().stdout, "SyntaxError\n");
    }
}

#[test]
fn nesting_that_passes_for_a_pattern_ends_with_a_message() {
    let brackets = ["(", ")"].map(|it| it.repeat(300_000)).join("1");
    let run = Script::new(format!("x = {{}} / '/' + {brackets}; //'")).finish(&["run"]);
    assert_eq!(run.status, Some(1), "{run:?}");
    assert!(run.stderr.contains("nested too deeply"), "{run:?}");
}

#[test]
fn depth_at_run_time_is_a_range_error() {
    all_throw(
        "RangeError",
        &[
            "JSON.parse(R('[') + R(']'))",
            "JSON.stringify(nest((it) => [it], 0))",
            "String(nest((it) => [it], 0))",
            "nest((it) => [it], 0).flat(Infinity)",
            "nest((it) => new Proxy(it, {}), {}).a",
            "({ get a() { return this.a; } }).a",
            "(function* f() { yield* f(); })().next()",
            "{ const text = 'eval(text)'; eval(text); }",
        ],
    );
}

#[test]
fn deep_data_can_be_read_shown_and_collected() {
    let expressions = [
        "JSON.parse(R('[', 5000) + R(']', 5000)).length",
        "nest((it) => 'a' + it, 'b').at(-1)",
        "nest(Object.create, { a: 2 }, 2e4).a",
        "require('util').inspect(nest((it) => [it], 0), { depth: null, compact: true }).includes('interrupted')",
    ];
    assert_eq!(outcomes(&["run"], &expressions), ["1", "b", "2", "true"]);
}

#[test]
fn a_length_past_its_limit_is_a_range_error() {
    all_throw(
        "RangeError",
        &[
            "R('a', 536870889)",
            "'a'.padStart(2 ** 30)",
            "nest((it) => it + it, 'a', 30)",
            "Array(2 ** 32 - 1).join('ab')",
            "Array(2 ** 32)",
            "Array(2 ** 32 - 1).push(1)",
            "new Float64Array(2 ** 31)",
            "new ArrayBuffer(2 ** 53 - 1)",
            "1n << 2n ** 30n",
            "3n ** 2n ** 40n",
            "Math.max.apply(null, { length: 2 ** 20 + 1 })",
        ],
    );
}

#[test]
fn long_sums_and_large_literals_work_in_every_tier() {
    let items = if IS_EMULATED { 50_000 } else { 1_000_000 };
    let literal = format!("eval(`[${{R('1,', {items})}}]`).length");
    let expressions = [
        "nest(Function('x', `return 1${R(' + x', 2e4)} & 7`), 1, 5)",
        &literal,
    ];
    for tier in ["baseline", "auto", "eager"] {
        let outcomes = outcomes(&["run", "--tier", tier], &expressions);
        assert_eq!(outcomes, ["1".to_owned(), items.to_string()]);
    }
}

#[test]
fn loops_that_nest_too_deeply_stay_in_the_baseline_tier() {
    let nested = "Function('x', `${R('for (let i = 0; i < 1; i++) ', 1000)} x++; return x`)(1)";
    assert_eq!(outcomes(&["run", "--tier", "eager"], &[nested]), ["2"]);
}

/// qemu-user takes the size from this variable.
#[test]
#[cfg(target_arch = "aarch64")]
fn memory_is_reused_with_larger_pages() {
    let script = Script::new(
        "for (let i = 0; i < 40; i++) {
          const bytes = new Uint8Array(eval(`5e6 + 4099 * ${i}`));
          if (bytes[0] || bytes.at(-1)) throw new Error('not zeroed');
          bytes.fill(1, -70000)[0] = 1;
        }",
    );
    for size in ["16384", "65536"] {
        Finished::of(script.command(&["run"]).env("QEMU_PAGESIZE", size)).succeeded();
    }
}

#[test]
fn a_source_past_its_limit_is_a_syntax_error() {
    if !IS_EMULATED {
        all_throw("SyntaxError", &["eval(R(' ', 2 ** 28 + 1))"]);
    }
}

#[test]
fn a_full_heap_names_the_limit_under_every_command() {
    let script = Script::new("for (let list = null; ; ) list = { list };");
    for command in [
        &["run"][..],
        &["profile"],
        &["record"],
        &["debug", "--batch", "-e", "c"],
    ] {
        let run = script.finish(&[command, &["--max-heap", "8"]].concat());
        let said = run.stdout + &run.stderr;
        assert!(
            run.status == Some(1) || said.contains("exited with status 1"),
            "{command:?}: {said}"
        );
        assert!(
            said.contains("out of memory") && said.contains("8 MiB"),
            "{said}"
        );
    }
}

#[test]
fn live_code_that_fills_the_arena_ends_with_a_message() {
    let text = "for (const kept = []; ; ) {
        kept.push(Function('x', `if (x) { ${'x(x.a);'.repeat(2e4)} } return ${kept.length};`));
        kept.at(-1)();
      }";
    if !IS_EMULATED {
        let run = Script::new(text).finish(&["run"]);
        assert_eq!(run.status, Some(1));
        assert!(run.stderr.contains("for machine code"), "{run:?}");
    }
}

/// An emulator ignores the limit.
#[test]
#[cfg(target_arch = "x86_64")]
fn memory_that_runs_out_beside_the_heap_ends_with_a_message() {
    let script = Script::new("for (;;) process.nextTick(Object, ...Array(1000));");
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "ulimit -d 250000; exec \"$@\"", "sh"]);
    let run = Finished::of(
        command
            .args(common::command_line())
            .arg("run")
            .arg(script.path()),
    );
    assert_eq!(run.status, Some(1), "{run:?}");
    assert!(run.stderr.starts_with("hotstep: out of memory"), "{run:?}");
}

#[test]
fn a_trace_that_does_not_fit_fails_the_run() {
    let run = Script::new("").finish(&["record", "-o", "/dev/full"]);
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("No space left"), "{run:?}");
}

#[test]
fn output_that_is_lost_ends_the_run() {
    let script = Script::new("for (;;) console.log('line');");
    let full = File::options().write(true).open("/dev/full").unwrap();
    let run = Finished::of(script.command(&["run"]).stdout(full));
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("no space left on device"), "{run:?}");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Finished::of(script.command(&["run"]).stdout(writer));
    assert_eq!((run.status, &*run.stderr), (Some(1), ""));
}
