//! Running a program in each tier, and listing its deopts.

use super::Script;

/// `warm` gets a function optimized. It calls through an array, so that the function is not inlined into its loop.
pub const PRELUDE: &str = "var print = console.log; function warm(f, a, b, c) { \
    var r; for (var i = 0; i < 3000; i++) r = f.apply(undefined, [a, b, c]); return r }\n";

/// `deopts` lists each as `function: reason`, in order. The answer must be the same in the other tiers.
#[track_caller]
pub fn check(program: &str, output: &str, deopts: &[&str]) {
    let script = Script::new(format!("{PRELUDE}{program}"));
    let run = script.finish(&["run", "--trace-deopt"]).succeeded();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words(&run.stdout), output);
    let seen = run
        .stderr
        .lines()
        .filter_map(|line| line.splitn(3, ' ').nth(2)?.split(" (").next());
    let seen: Vec<_> = seen.filter(|deopt| !deopt.starts_with("warm:")).collect();
    assert_eq!(seen, deopts, "{}", run.stderr);
    for options in [
        &["run", "--tier", "baseline"][..],
        &[
            "run",
            "--tier",
            "eager",
            "--deopt-every",
            "7",
            "--gc-stress",
        ],
    ] {
        assert_eq!(
            words(&script.finish(options).succeeded().stdout),
            output,
            "with {options:?}"
        );
    }
}
