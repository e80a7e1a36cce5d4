//! `hotstep profile` and `hotstep report`, through the binary.
//!
//! Nothing here depends on the machine's speed: a script is given more work until enough samples
//! have been taken.

mod common;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Output, Stdio};

use common::{Finished, Script, command_line, hotstep, project_file};
use serde_json::Value;

const ENOUGH: u64 = 200;

fn report(script: &Script, words: &[&str]) -> Finished {
    Finished::of(
        hotstep()
            .current_dir(script.folder())
            .arg("report")
            .args(words),
    )
}

fn json(script: &Script) -> Value {
    let text = report(script, &["--format", "json", "t.hst"])
        .succeeded()
        .stdout;
    serde_json::from_str(&text).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn rows<'a>(profile: &'a Value, list: &str) -> &'a [Value] {
    profile[list].as_array().unwrap()
}

/// A count of the first row whose `key` is `value`; zero if there is none.
fn count(profile: &Value, list: &str, (key, value): (&str, Value), field: &str) -> u64 {
    let row = rows(profile, list).iter().find(|row| row[key] == value);
    row.map_or(0, |row| number(&row[field]))
}

fn own(profile: &Value, function: &str) -> u64 {
    count(profile, "functions", ("name", function.into()), "self")
}

fn total(profile: &Value, function: &str) -> u64 {
    count(profile, "functions", ("name", function.into()), "total")
}

fn on_line(profile: &Value, line: u32) -> u64 {
    count(profile, "lines", ("line", line.into()), "self")
}

fn in_area(profile: &Value, area: &str) -> u64 {
    count(profile, "areas", ("name", area.into()), "self")
}

/// Profiles `text`, which has a function `work`, called more often until `measure` is enough.
fn sampled(text: &str, options: &[&str], measure: impl Fn(&Value) -> u64) -> Value {
    let script = Script::new(format!(
        "{text}\nfor (var n = +process.argv[2]; n > 0; n--) work();"
    ));
    let mut rounds = 10;
    loop {
        let words = [&["profile", "-o", "t.hst", "--rate", "2000"], options].concat();
        Finished::of(script.command(&words).arg(rounds.to_string())).succeeded();
        let profile = json(&script);
        let functions = rows(&profile, "functions").iter();
        assert_eq!(
            functions.map(|row| number(&row["self"])).sum::<u64>(),
            profile["samples"]
        );
        if measure(&profile) >= ENOUGH {
            return profile;
        }
        assert!(
            number(&profile["samples"]) < 200 * ENOUGH,
            "the time goes elsewhere: {profile}"
        );
        rounds *= (2 * ENOUGH / measure(&profile).max(1)).clamp(2, 10);
    }
}

const HASHING: &str = "\
function mix(h) {
  for (var i = 0; i < 50; i++) h = Math.imul(h ^ i, 0x1000193) ^ (h >>> 13);
  return h;
}
function work() {
  for (var i = 0, h = 1; i < 1000; i++) h = mix(h);
  return h;
}";

#[test]
fn every_source_finds_the_hot_function_and_line_in_optimized_code() {
    let sources = ["cycles", "cpu-clock", "timer"];
    for (index, source) in sources.into_iter().enumerate() {
        let profile = sampled(HASHING, &["--source", source], |it| {
            in_area(it, "optimized")
        });
        let used = sources
            .iter()
            .position(|name| profile["source"] == *name)
            .unwrap();
        assert!(
            used >= index && rows(&profile, "notes").len() >= used - index,
            "{profile}"
        );
        assert_eq!(profile["lost"], 0);
        let optimized = in_area(&profile, "optimized");
        assert!(
            own(&profile, "mix") > optimized / 2 && on_line(&profile, 2) > optimized / 2,
            "{profile}"
        );
        assert!(
            total(&profile, "work") >= own(&profile, "mix") * 9 / 10,
            "{profile}"
        );
        assert_eq!(
            count(&profile, "functions", ("name", "mix".into()), "line"),
            1
        );
    }
}

#[test]
fn an_inlined_function_is_listed_under_its_own_name() {
    let text = "function leaf(x) { return x % 7 === 3 ? Math.sqrt(x) : x / 3; }
        function work() { for (var i = 0, s = 0; i < 20000; i++) s += leaf(i); return s; }";
    let profile = sampled(text, &[], |it| {
        own(it, "leaf").min(in_area(it, "optimized"))
    });
    assert!(total(&profile, "work") >= own(&profile, "work") + own(&profile, "leaf") * 9 / 10);
}

/// Tiny functions spend much of their time without a frame of their own.
#[test]
fn callers_are_kept_in_prologues_and_recursion_counts_once() {
    let text = "function leaf(x) { return x; }
        function caller() { for (var i = 0; i < 20000; i++) leaf(i); }
        function dive(n) { if (n > 0) dive(n - 1); else caller(); }
        function work() { dive(1000); }";
    let profile = sampled(text, &["--tier", "baseline"], |it| own(it, "leaf"));
    assert!(
        total(&profile, "caller") >= own(&profile, "caller") + own(&profile, "leaf"),
        "{profile}"
    );
    let stack = ["caller", "dive", "work"].map(|name| total(&profile, name));
    assert!(
        stack.is_sorted() && stack[2] <= number(&profile["samples"]),
        "{profile}"
    );
}

#[test]
fn a_builtin_is_named_and_charged_to_the_line_that_called_it() {
    let text = "var data = []; while (data.length < 500) data.push({ a: data.length / 7 });
        function work() {
          return JSON.stringify(data);
        }";
    let profile = sampled(text, &[], |it| own(it, "stringify"));
    assert!(
        on_line(&profile, 3) >= own(&profile, "stringify"),
        "{profile}"
    );
    let is_ours = |row: &Value| row["name"].as_str().unwrap().contains("hotstep_builtins");
    assert!(rows(&profile, "natives").iter().any(is_ours), "{profile}");
}

#[test]
fn a_pattern_is_a_callee_of_the_builtin_that_matches_it() {
    let text = r"var text = 'lorem a@b ipsum '.repeat(500);
        function work() { return /([a-z]+)@([a-z]+)\.com/.test(text); }";
    let name = r"RegExp /([a-z]+)@([a-z]+)\.com/";
    let profile = sampled(text, &[], |it| own(it, name));
    assert!(
        total(&profile, "test").min(on_line(&profile, 2)) >= own(&profile, name),
        "{profile}"
    );
}

#[test]
fn eval_code_is_named_if_it_is_sampled_and_otherwise_not_traced() {
    let text = HASHING.replace("function work", "function inner");
    let text = format!("(0, eval)({text:?}); function work() {{ inner(); }}");
    assert_eq!(
        sampled(&text, &[], |it| own(it, "mix"))["lines"][0]["file"],
        "<eval>"
    );
    let script = Script::new(
        "for (var i = 0; i < 2000; i++) eval(`${i} // ${Math.random()} ${Math.random()}`);",
    );
    script
        .finish(&["profile", "--rate", "1", "-o", "t.hst"])
        .succeeded();
    let with_evals = fs::metadata(script.folder().join("t.hst")).unwrap().len();
    assert!(with_evals < 2000 * 15, "{with_evals}");
}

#[test]
fn a_bundle_is_reported_as_its_original_or_else_the_report_says_why_not() {
    let fixture =
        |name: &str| fs::read_to_string(project_file(&format!("sourcemap/tests/{name}"))).unwrap();
    let script = Script::new(fixture("shapes.min.js"));
    let profile = || {
        script
            .finish(&["profile", "-o", "t.hst", "--tier", "eager"])
            .succeeded()
    };
    let note = || {
        rows(&json(&script), "notes")
            .last()
            .map_or(String::new(), Value::to_string)
    };
    profile();
    assert!(note().contains("a.js is shown as generated code: cannot read the source map"));

    let map = script.folder().join("shapes.min.js.map");
    fs::write(&map, fixture("shapes.min.js.map")).unwrap();
    fs::write(script.path(), format!("0;\n{}", fixture("shapes.min.js"))).unwrap();
    profile();
    assert!(note().contains("is stale"));

    fs::write(script.path(), fixture("shapes.min.js")).unwrap();
    profile();
    fs::remove_file(map).unwrap();
    let timeline = report(&script, &["--format", "perfetto", "t.hst"])
        .succeeded()
        .stdout;
    assert!(
        timeline.contains(r#""detail":"totalArea""#) && !note().contains("source map"),
        "{timeline}"
    );
}

#[test]
fn stacks_continue_through_rust_and_through_builtins_written_in_javascript() {
    let text = format!(
        "{}\nfunction work() {{ [1].forEach(function () {{ JSON.stringify({{ toJSON: inner }}); }}); }}",
        HASHING.replace("work", "inner")
    );
    let profile = sampled(&text, &[], |it| own(it, "mix"));
    for caller in ["forEach", "work"] {
        assert!(
            total(&profile, caller) >= own(&profile, "mix"),
            "{caller}: {profile}"
        );
    }
}

#[test]
fn deopts_are_listed_and_the_trace_needs_no_other_file() {
    let script = Script::new(
        "function add(a, b) {\n  return a + b;\n}
        for (var i = 0; i < 100; i++) add(i, 1);
        console.log(add(2147483647, 1));",
    );
    let run = script
        .finish(&["profile", "-o", "t.hst", "--tier", "eager"])
        .succeeded();
    assert_eq!(run.stdout, "2147483648\n");
    fs::remove_file(script.path()).unwrap();
    let text = report(&script, &["t.hst"]).succeeded().stdout;
    assert_eq!(run.stderr, format!("\n{text}\nTrace written to t.hst\n"));
    let profile = json(&script);
    let deopt = rows(&profile, "deopts")
        .iter()
        .find(|row| row["reason"] == "overflow")
        .unwrap();
    let place = ["line", "column", "count"].map(|field| number(&deopt[field]));
    assert_eq!(
        (deopt["function"].as_str(), place),
        (Some("add"), [2, 10, 1])
    );

    report(&script, &["-o", "out.txt", "t.hst"]).succeeded();
    assert_eq!(
        fs::read_to_string(script.folder().join("out.txt")).unwrap(),
        text
    );
    assert_eq!(report(&script, &["-o", "t.hst", "t.hst"]).status, Some(1));
}

#[test]
fn every_way_that_a_script_ends_keeps_the_profile() {
    let endings = [
        ("process.exit(7)", 7),
        ("throw new Error('x')", 1),
        ("syntax error", 1),
        ("(function f() { f(); })()", 1),
        (
            "(function f(n) { if (n) f(n - 1); else for (; n < 2e7; n++); })(50000)",
            0,
        ),
        ("for (var a = []; ; ) a = [a, 1, 2, 3]", 1),
    ];
    for (text, status) in endings {
        let script = Script::new(text);
        let run = script.finish(&["profile", "-o", "t.hst", "--max-heap", "16"]);
        assert_eq!(run.status, Some(status), "{run:?}");
        assert!(run.stderr.ends_with("Trace written to t.hst\n"), "{run:?}");
        assert_eq!(json(&script)["complete"], true, "{text}");
    }
}

/// A profiled script that never ends by itself.
struct Endless(Option<Child>);

impl Endless {
    /// Returns once the script has printed a line.
    fn start(script: &Script) -> Endless {
        let mut command = script.command(&["profile", "-o", "t.hst"]);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let endless = Endless(Some(child));
        assert_ne!(output.read_line(&mut String::new()).unwrap(), 0);
        endless
    }

    fn end_with(mut self, signal: i32) -> Output {
        let mut child = self.0.take().unwrap();
        let _still_open = child.stdin.take();
        let kill = format!("kill -{signal} {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal));
        output
    }
}

impl Drop for Endless {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

#[test]
fn a_signal_keeps_the_profile_and_sigkill_keeps_what_was_flushed() {
    for signal in [2, 15, 9] {
        let script = Script::new(format!("{HASHING}\nconsole.log('ready'); for (;;) work();"));
        let run = Endless::start(&script);
        while own(&json(&script), "mix") == 0 {
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        let stderr = String::from_utf8(run.end_with(signal).stderr).unwrap();
        let (profile, caught) = (json(&script), signal != 9);
        assert!(own(&profile, "mix") > 0);
        assert_eq!(
            (profile["complete"] == true, stderr.contains("mix")),
            (caught, caught)
        );
        assert_eq!(
            report(&script, &["t.hst"]).stdout.contains("cut short"),
            !caught
        );
    }
}

#[test]
fn a_signal_keeps_the_report_of_a_script_that_is_stuck_in_one_call() {
    for call in [
        "fs.readFileSync('/dev/stdin')",
        r"/(a*)*\1b/.test('a'.repeat(99))",
    ] {
        let script = Script::new(format!(
            "var fs = require('fs'); console.log('ready'), {call};"
        ));
        let stderr = String::from_utf8(Endless::start(&script).end_with(15).stderr).unwrap();
        assert!(stderr.contains("ended by signal 15"), "{stderr}");
        assert_eq!(json(&script)["complete"], true);
    }
}

#[test]
fn a_trace_that_cannot_grow_is_reported_and_costs_nothing_else() {
    let filler: String = (0..20_000).map(|n| format!("// {}\n", n * 7919)).collect();
    let script = Script::new(format!(
        "{filler}console.log('done'); process.exitCode = 3;"
    ));
    let mut command = Command::new("sh");
    command
        .args(["-c", "ulimit -f 8 && exec \"$@\"", "sh"])
        .args(command_line());
    let run = Finished::of(
        command
            .args(["profile", "-o", "t.hst", "a.js"])
            .current_dir(script.folder()),
    );
    assert_eq!(
        (run.status, run.stdout.as_str()),
        (Some(3), "done\n"),
        "{run:?}"
    );
    assert!(
        run.stderr.contains("samples from") && run.stderr.contains("cannot write all of t.hst")
    );
    assert_eq!(json(&script)["complete"], false);
}

#[test]
fn no_file_is_overwritten_by_accident() {
    let script = Script::new("1");
    for name in ["a.hst", "a-2.hst"] {
        let run = script.finish(&["profile"]).succeeded();
        assert!(run.stderr.ends_with(&format!("Trace written to {name}\n")));
        report(&script, &[name]).succeeded();
    }
    let run = script.finish(&["profile", "-o", "a.js"]);
    assert!(
        run.status == Some(1) && run.stderr.contains("is not a trace"),
        "{run:?}"
    );
    assert_eq!(fs::read_to_string(script.path()).unwrap(), "1");
}

#[test]
fn bad_input_is_explained() {
    let script = Script::new("1");
    let cases = [
        (
            report(&script, &["a.js"]),
            1,
            "cannot read a.js: not a hotstep trace",
        ),
        (report(&script, &["none.hst"]), 1, "cannot open none.hst"),
        (
            report(&script, &["--format", "xml", "a.js"]),
            2,
            "possible values",
        ),
        (script.finish(&["profile", "--rate", "0"]), 2, "--rate"),
        (
            script.finish(&["profile", "--alloc", "--exec"]),
            2,
            "cannot be used",
        ),
        (
            script.finish(&["profile", "--pid", "1"]),
            2,
            "cannot be used",
        ),
        (
            script.finish(&["profile", "--exec", "--jitdump"]),
            2,
            "cannot be used",
        ),
        (
            Finished::of(hotstep().args(["profile", "--pid", "4000000000"])),
            1,
            "there is no process",
        ),
        (report(&script, &["--tui", "a.js"]), 1, "needs a terminal"),
        (
            report(&script, &["--format", "svg", "--diff", "a.js", "a.js"]),
            2,
            "only available as text",
        ),
        (
            script.finish(&["profile", "-o", "no/t.hst"]),
            1,
            "cannot write no/t.hst",
        ),
        (
            script.finish(&["profile", "none.js"]),
            1,
            "cannot open none.js",
        ),
        (
            script.finish(&["profile", "-o", "t.hst", "--rate", "4000000000"]),
            0,
            "above the limit",
        ),
    ];
    for (run, status, message) in cases {
        assert!(
            run.status == Some(status) && run.stderr.contains(message),
            "{run:?}"
        );
    }
    assert!(!script.folder().join("none.hst").exists());
}

/// An example runs for long enough on any machine: it does millions of slow operations.
#[test]
#[cfg_attr(
    not(target_arch = "x86_64"),
    ignore = "they are too long for an emulator"
)]
fn each_slow_example_gets_its_finding_and_its_cure_keeps_the_result() {
    for (name, kind) in [
        ("baseline", "stayed in the baseline"),
        ("collector", "collector pressure"),
        ("deopt", "deopt"),
        ("deopt_loop", "deopt loop"),
        ("dictionary", "dictionary object"),
        ("holey_array", "holey array"),
        ("megamorphic", "megamorphic access"),
        ("not_inlined", "call not inlined"),
    ] {
        let script =
            Script::new(fs::read(project_file(&format!("examples/slow/{name}.js"))).unwrap());
        let slow = script
            .finish(&["profile", "-o", "t.hst", "--rate", "4000"])
            .succeeded();
        let profile = json(&script);
        let finding = rows(&profile, "findings")
            .iter()
            .find(|it| it["kind"] == kind);
        let finding = finding.unwrap_or_else(|| panic!("{}", slow.stderr));
        assert!(
            finding["file"] == "<eval>" || finding["text"].as_str().unwrap().ends_with("// slow"),
            "{finding}"
        );
        assert!(
            slow.stderr.contains(&format!("{kind} at ")),
            "{}",
            slow.stderr
        );
        assert_eq!(
            Finished::of(script.command(&["run"]).arg("fixed"))
                .succeeded()
                .stdout,
            slow.stdout
        );
    }
}

#[test]
fn a_call_of_a_recursive_function_says_why_it_was_not_inlined() {
    let text = "\
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function work() { return fib(20); }";
    let profile = sampled(text, &[], |it| in_area(it, "optimized"));
    assert_eq!(
        profile["findings"][0]["cause"],
        "fib was not inlined: it is recursive."
    );
}

#[test]
fn a_trace_is_shown_in_every_format_by_function_and_as_a_diff() {
    let script = Script::new(format!("{HASHING}\nfor (var n = 0; n < 500; n++) work();"));
    script
        .finish(&["profile", "-o", "t.hst", "--rate", "4000"])
        .succeeded();
    for format in ["html", "svg", "folded", "firefox", "cpuprofile", "perfetto"] {
        assert!(
            report(&script, &["--format", format, "t.hst"])
                .succeeded()
                .stdout
                .contains("mix")
        );
    }
    report(&script, &["--format", "pprof", "-o", "t.pb.gz", "t.hst"]).succeeded();
    assert!(
        fs::read(script.folder().join("t.pb.gz"))
            .unwrap()
            .starts_with(b"\x1f\x8b")
    );
    let focus = report(&script, &["--function", "mix", "t.hst"])
        .succeeded()
        .stdout;
    assert!(
        ["Callers", "work (a.js:5)", "[optimized]", "mul"]
            .iter()
            .all(|it| focus.contains(it)),
        "{focus}"
    );
    assert!(
        report(&script, &["--function", "none", "t.hst"])
            .stderr
            .contains("no function named none")
    );
    assert!(
        report(&script, &["--diff", "t.hst", "t.hst"])
            .succeeded()
            .stdout
            .contains("(+0.0%)")
    );
    assert!(
        report(&script, &["--format", "svg", "-o", "./t.hst", "t.hst"])
            .stderr
            .contains("would overwrite")
    );
}

fn doctor_finds(name: &str, verdict: &str) -> bool {
    let text = Finished::of(hotstep().arg("doctor")).succeeded().stdout;
    assert!(text.contains("`hotstep profile` will use"), "{text}");
    text.contains(&format!("{name:14} {verdict}"))
}

#[test]
fn an_event_is_sampled_and_counted_or_else_time_is() {
    let script = Script::new("function touch() { new Uint8Array(1 << 26).fill(1); }\ntouch();");
    script
        .finish(&["profile", "-o", "t.hst", "--event", "page-faults"])
        .succeeded();
    let profile = json(&script);
    if doctor_finds("page-faults", "counts") {
        let faults = count(
            &profile,
            "counters",
            ("event", "page-faults".into()),
            "total",
        );
        assert!(
            profile["source"] == "page-faults" && faults > 0,
            "{profile}"
        );
        assert!(total(&profile, "touch") > 0, "{profile}");
    } else {
        assert!(
            profile["notes"][0]
                .as_str()
                .unwrap()
                .contains("so time is sampled")
        );
    }
}

#[test]
fn another_process_is_named_from_its_jitdump_or_perf_map() {
    let script = Script::new(format!(
        "{HASHING}\nfor (var n = 0; n < 2000; n++) work();\nconsole.log(process.pid); process.exitCode = 3;"
    ));
    let has_perf_event = doctor_finds("cpu-clock", "works");
    for flag in ["--jitdump", "--perf-map", "--tier=auto"] {
        let mut command = hotstep();
        command
            .current_dir(script.folder())
            .args(["profile", "-o", "t.hst", "--exec", "--"]);
        let run = Finished::of(command.args(command_line()).args(["run", flag, "a.js"]));
        if !has_perf_event {
            return assert!(
                run.stderr.contains("cannot sample another process"),
                "{run:?}"
            );
        }
        if flag == "--perf-map" {
            fs::remove_file(format!("/tmp/perf-{}.map", run.stdout.trim())).unwrap();
        }
        assert_eq!(run.status, Some(3), "{run:?}");
        let profile = json(&script);
        let hottest = profile["functions"][0]["name"].as_str().unwrap();
        match flag {
            "--tier=auto" => assert!(
                hottest == "(generated code)" && run.stderr.contains("--perf-prof"),
                "{run:?}"
            ),
            _ => assert!(hottest.ends_with(" [optimized]"), "{run:?}"),
        }
        assert_eq!(
            profile["lines"][0]["line"] == 2,
            flag == "--jitdump",
            "{run:?}"
        );
    }
}

#[test]
fn a_running_process_is_sampled_until_it_ends() {
    let script = Script::new(format!(
        "{HASHING}\nconsole.log('ready');\nwhile (!require('fs').existsSync('t.hst')) work();\nfor (var n = 0; n < 2000; n++) work();"
    ));
    let mut child = script
        .command(&["run", "--jitdump"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (pid, output) = (child.id().to_string(), child.stdout.take().unwrap());
    let _running = Endless(Some(child));
    BufReader::new(output)
        .read_line(&mut String::new())
        .unwrap();
    let run = Finished::of(
        hotstep()
            .current_dir(script.folder())
            .args(["profile", "-o", "t.hst", "--pid", &pid]),
    );
    match doctor_finds("cpu-clock", "works") {
        true => assert_eq!(json(&script)["lines"][0]["line"], 2, "{run:?}"),
        false => assert!(
            run.stderr.contains("cannot sample another process"),
            "{run:?}"
        ),
    }
}

#[test]
fn allocations_that_take_turns_get_their_shares() {
    let script = Script::new(
        "\
function one(kept, i) { kept[0] = { a: i, b: i }; }
function three(kept, i) { kept[1] = { a: i, b: i }; kept[2] = { a: i, b: i }; kept[3] = { a: i, b: i }; }
for (var i = 0, kept = [0, 0, 0, 0]; i < 1e6; i++) one(kept, i), three(kept, i);",
    );
    let run = script
        .finish(&["profile", "--alloc", "-o", "t.hst"])
        .succeeded();
    let profile = json(&script);
    let share = own(&profile, "three") as f64 / number(&profile["samples"]) as f64;
    assert!(
        (0.7..0.8).contains(&share) && profile["lost"] == 0,
        "{run:?}"
    );
    assert!(
        profile["lines"][0]["line"] == 2 && run.stderr.contains("MiB were allocated"),
        "{run:?}"
    );
}

/// `hotstep WORDS REDIRECTION`, in the script's folder.
fn redirected(script: &Script, words: &str) -> Finished {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("\"$@\" {words}"), "sh"])
        .args(command_line());
    Finished::of(shell.current_dir(script.folder()))
}

#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_none() {
    assert_eq!(
        redirected(&Script::new(""), "profile -o /dev/full a.js").status,
        Some(0)
    );
    let script = Script::new("process.exitCode = 3;");
    for words in [
        "profile -o t.hst a.js 2> /dev/full",
        "profile -o /dev/full a.js",
    ] {
        assert_eq!(redirected(&script, words).status, Some(3), "{words}");
    }
    for words in [
        "report t.hst",
        "report --format pprof t.hst",
        "manual",
        "completions zsh",
    ] {
        let run = redirected(&script, &format!("{words} > /dev/full"));
        assert!(
            run.status == Some(1) && run.stderr.contains("No space left"),
            "{run:?}"
        );
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = hotstep();
        command
            .args(words.split(' '))
            .current_dir(script.folder())
            .stdout(writer);
        assert_eq!(Finished::of(&mut command).succeeded().stderr, "");
    }
    assert_eq!(
        redirected(&script, "report none.hst 2> /dev/full").status,
        Some(1)
    );
}

#[test]
fn a_folder_that_takes_no_trace_is_refused_before_the_script_runs() {
    let script = Script::new("console.log('ran')");
    // Not even root can create a file there.
    let run = Finished::of(script.command(&["profile"]).current_dir("/proc"));
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
    assert!(
        run.stderr.contains("in the current folder (see -o)"),
        "{run:?}"
    );
}

#[test]
fn the_man_page_and_the_completions_know_every_command() {
    let said = |words: &[&str]| Finished::of(hotstep().args(words)).succeeded().stdout;
    let page = said(&["manual"]);
    assert!(
        page.contains(".TH hotstep 1")
            && page.contains("HOTSTEP PROFILE")
            && page.contains(r"\-\-alloc")
    );
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            said(&["completions", shell]).contains("cpuprofile"),
            "{shell}"
        );
    }
}
