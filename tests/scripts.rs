//! Each `tests/scripts/NAME.js` prints `NAME.out`, which is what node prints, however the engine runs it.

mod common;

use common::{Finished, hotstep, project_file};

fn check_all(options: &[&str]) {
    let entries = std::fs::read_dir(project_file("tests/scripts")).unwrap();
    let mut expectations: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    expectations.retain(|path| path.extension().is_some_and(|extension| extension == "out"));
    expectations.sort();
    assert!(!expectations.is_empty());
    for expected in expectations {
        let script = expected.with_extension("js");
        let run = Finished::of(hotstep().arg("run").args(options).arg(&script));
        let expected = std::fs::read_to_string(expected).unwrap();
        let differing = run
            .stdout
            .lines()
            .zip(expected.lines())
            .enumerate()
            .find(|(_, (got, wanted))| got != wanted);
        assert_eq!(
            (differing, run.status),
            (None, Some(0)),
            "{}: {}",
            script.display(),
            run.stderr
        );
        assert_eq!(run.stdout, expected, "{}", script.display());
    }
}

#[test]
fn in_the_baseline() {
    check_all(&["--tier", "baseline"]);
}

#[test]
fn with_what_is_hot_optimized() {
    check_all(&[]);
}

#[test]
fn with_everything_optimized() {
    check_all(&["--tier", "eager"]);
}

#[test]
fn with_guards_failing() {
    check_all(&["--tier", "eager", "--deopt-every", "37"]);
}

#[test]
fn with_constant_collections() {
    check_all(&["--tier", "eager", "--gc-stress"]);
}
