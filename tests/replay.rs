//! `record`, `replay --run`, `report --contents` and `check`.

mod common;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use common::{Finished, Script, hotstep, project_file};
use hotstep_trace::{Reader, Record, Writer};

const HOT: &str = "
    const add = (a, b) => a + b;
    let sum = 0;
    for (let i = 0; i < 60000; i++) sum = add(sum, i < 50000 ? 1 : 0.5);
    console.log(sum, Date.now());";

fn recorded(name: &str) -> Script {
    Script::new(fs::read(project_file(&format!("tests/recorded/{name}.js"))).unwrap())
}

fn trace(script: &Script) -> PathBuf {
    script.folder().join("a.hst")
}

fn record(script: &Script, options: &[&str]) -> Finished {
    script.finish(&[&["record", "-o", "a.hst"], options].concat())
}

fn replay(trace: &Path, options: &[&str]) -> Finished {
    let mut command = hotstep();
    command.current_dir(trace.parent().unwrap());
    Finished::of(command.args(["replay", "--run"]).args(options).arg(trace))
}

#[track_caller]
fn assert_repeats(recorded: &Finished, replayed: &Finished) {
    assert_eq!(replayed.stdout, recorded.stdout, "{}", replayed.stderr);
    assert_eq!(replayed.status, recorded.status, "{}", replayed.stderr);
    assert!(
        recorded.stderr.starts_with(&replayed.stderr),
        "{}",
        replayed.stderr
    );
}

/// Writes the trace again, with a chunk for each record and each changed by `change`.
fn rewrite(trace: &Path, mut change: impl FnMut(&mut Record)) {
    let bytes = fs::read(trace).unwrap();
    let mut reader = Reader::open(&bytes[..]).unwrap();
    let mut writer = Writer::new(File::create(trace).unwrap(), reader.isa).unwrap();
    let start = (Default::default(), Record::Start(reader.start.clone()));
    let rest = std::iter::from_fn(|| reader.next_record().unwrap());
    for (time, mut record) in [start].into_iter().chain(rest) {
        change(&mut record);
        writer.write(time, &record).unwrap();
        writer.flush().unwrap();
    }
}

#[test]
fn time_chance_weak_references_and_overflows_are_repeated() {
    for (name, sign) in [
        ("time", "timer 7"),
        ("weak", "finalized"),
        ("overflow", "proxy"),
    ] {
        let script = recorded(name);
        let recorded = record(&script, &["--trace-deopt"]);
        assert!(recorded.stdout.contains(sign), "{recorded:?}");
        fs::remove_file(script.path()).unwrap();
        assert_repeats(&recorded, &replay(&trace(&script), &[]));
    }
}

#[test]
fn a_replay_touches_no_file_and_holds_only_what_was_read() {
    let (script, input) = (recorded("files"), Script::new("typed words"));
    let mut command = script.command(&["record", "-o", "a.hst"]);
    command.envs([("RECORDED_WORD", "read"), ("RECORDED_SECRET", "never read")]);
    fs::write(trace(&script), "").unwrap();
    let recorded = Finished::of(command.stdin(File::open(input.path()).unwrap())).succeeded();
    assert!(
        recorded.stdout.starts_with("TYPED WORDS read"),
        "{recorded:?}"
    );
    assert_eq!(
        trace(&script).metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );

    for name in ["a.js", "made.txt"] {
        fs::remove_file(script.folder().join(name)).unwrap();
    }
    assert_repeats(&recorded, &replay(&trace(&script), &[]));
    assert_eq!(fs::read_dir(script.folder()).unwrap().count(), 1);

    let listed = Finished::of(hotstep().args(["report", "--contents"]).arg(trace(&script)));
    let listed = listed.succeeded().stdout;
    for expected in [
        "a.js\n",
        "  made.txt\n",
        "11  (standard input)",
        "  RECORDED_WORD\n",
    ] {
        assert!(listed.contains(expected), "no {expected:?} in {listed}");
    }
    rewrite(&trace(&script), |record| {
        if let Record::Inputs(bytes) = record {
            assert!(!String::from_utf8_lossy(bytes).contains("never read"));
        }
    });
}

#[test]
fn the_jit_decides_the_same_under_every_option() {
    let script = Script::new(HOT);
    let modes: [&[&str]; 3] = [
        &[],
        &["--tier", "eager", "--deopt-every", "9973"],
        &["--gc-stress"],
    ];
    for options in modes {
        let recorded = record(&script, &[&["--trace-deopt"], options].concat()).succeeded();
        let replayed = replay(&trace(&script), &[]);
        assert!(replayed.stderr.starts_with("[deopt]"), "{replayed:?}");
        assert_repeats(&recorded, &replayed);
    }
}

#[test]
fn a_divergence_ends_a_replay_but_another_build_is_only_pointed_out() {
    let script = Script::new(HOT);
    let output = record(&script, &[]).succeeded().stdout;
    let other_tier = replay(&trace(&script), &["--tier", "baseline"]).succeeded();
    assert!(other_tier.stderr.contains("another --tier") && other_tier.stdout == output);

    rewrite(&trace(&script), |record| {
        if let Record::Decision(decision) = record {
            decision.tick.0 += 1;
        }
    });
    let strict = replay(&trace(&script), &[]);
    assert_eq!((strict.status, &*strict.stdout), (Some(1), ""));
    assert!(
        strict
            .stderr
            .contains("diverges from the recording at tick"),
        "{strict:?}"
    );
    assert!(strict.stderr.contains("the JIT optimizes"), "{strict:?}");

    rewrite(&trace(&script), |record| {
        if let Record::Recording(header) = record {
            header.build = "0.0.1".to_owned();
        }
    });
    let lenient = replay(&trace(&script), &[]).succeeded();
    assert!(lenient.stderr.contains("another build") && lenient.stdout == output);

    rewrite(&trace(&script), |record| {
        if let Record::Inputs(bytes) = record
            && let Some(at) = bytes.windows(3).position(|it| it == b"0.5")
        {
            bytes[at] = b'7';
        }
    });
    let changed = replay(&trace(&script), &[]);
    assert_eq!((changed.status, &*changed.stdout), (Some(1), ""));
    assert!(
        changed.stderr.contains("bytes to standard output"),
        "{changed:?}"
    );
}

#[test]
fn a_recording_that_is_cut_anywhere_replays_up_to_the_cut() {
    let script = Script::new(
        "
        let round = 0;
        (function turn() {
          console.log(round, Math.random());
          if (++round < 4) setTimeout(turn, 110);
        })();",
    );
    let whole = record(&script, &[]).succeeded().stdout;
    let bytes = fs::read(trace(&script)).unwrap();
    let (mut longest, mut lengths) = (String::new(), Vec::new());
    // The run's later chunks are small, so the cuts come closer towards the end.
    let from_end = std::iter::successors(Some(bytes.len()), |&it| (it > 1).then_some(it * 3 / 5));
    for cut in from_end.map(|it| bytes.len() - it) {
        fs::write(trace(&script), &bytes[..cut]).unwrap();
        let replayed = replay(&trace(&script), &[]);
        let is_too_short = replayed.status == Some(1) && longest.is_empty();
        assert!(
            replayed.status == Some(0) || is_too_short,
            "{cut}: {replayed:?}"
        );
        assert!(replayed.stdout.starts_with(&longest) && whole.starts_with(&replayed.stdout));
        assert!(
            cut == 0 || replayed.stderr.contains("cut short"),
            "{cut}: {replayed:?}"
        );
        longest = replayed.stdout;
        lengths.push(longest.lines().count());
    }
    assert!(
        lengths.iter().any(|lines| (1..4).contains(lines)),
        "{lengths:?}"
    );
}

#[test]
fn a_run_that_was_killed_or_interrupted_replays_up_to_there() {
    let script = Script::new(
        "
        console.log(Date.now());
        for (let round = 0; ; round++) {
          for (const end = Date.now() + 60; Date.now() < end; );
          console.log(round);
        }",
    );
    for (signal, status, note) in [("KILL", 0, "cut short"), ("TERM", 143, "signal 15")] {
        let mut command = script.command(&["record", "-o", "a.hst"]);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let seen: Vec<_> = lines.by_ref().take(6).map(Result::unwrap).collect();
        common::send_signal(signal, child.id());
        child.wait().unwrap();
        let replayed = replay(&trace(&script), &[]);
        assert!(
            replayed.stdout.lines().take(3).eq(&seen[..3]),
            "{replayed:?}"
        );
        assert!(
            replayed.status == Some(status) && replayed.stderr.contains(note),
            "{replayed:?}"
        );
    }
}

#[test]
fn a_full_heap_is_met_where_it_was() {
    let script = Script::new(
        "
        const kept = [];
        try {
          for (;;) kept.push(new ArrayBuffer(4 << 20));
        } catch (error) {
          console.log(kept.length, error.message);
        }
        for (let list; ; ) list = { list };",
    );
    let recorded = record(&script, &["--max-heap", "24"]);
    assert!(
        recorded.stdout.contains("allocation failed"),
        "{recorded:?}"
    );
    assert!(recorded.stderr.contains("out of memory"), "{recorded:?}");
    assert_repeats(&recorded, &replay(&trace(&script), &[]));
}

#[test]
fn a_profile_is_no_recording() {
    let script = Script::new("");
    script.finish(&["profile", "-o", "a.hst"]).succeeded();
    let refused = replay(&trace(&script), &[]);
    assert!(
        refused.status == Some(1) && refused.stderr.contains("`hotstep record`"),
        "{refused:?}"
    );
}

/// It is never recorded again: every later version must replay it.
#[test]
fn a_recording_of_format_version_1_replays() {
    let replayed = replay(&project_file("tests/recorded/version-1.hst"), &[]).succeeded();
    assert_eq!(replayed.stdout, include_str!("recorded/version-1.out"));
}

const MIXING: &str = "function mix(a, b) {
  const both = a ^ b;
  return both;
}
let total = 0;
for (let i = 0; i < 9000; i++) total += mix(i, i === 8001 ? 5 : 0);
require('fs').appendFileSync('runs.txt', `${Math.random()}\\n`);
console.log(total);
";

#[test]
fn check_runs_a_sound_script_once_and_finds_the_tiers_to_agree() {
    let script = Script::new(MIXING);
    let checked = script.finish(&["check"]).succeeded();
    assert_eq!(checked.stdout, "40495503\n");
    assert!(
        checked
            .stderr
            .starts_with("The tiers agree at all 45005 stop points"),
        "{checked:?}"
    );
    assert!(!checked.stderr.contains("Nothing got hot"));
    let runs = fs::read_to_string(script.folder().join("runs.txt")).unwrap();
    assert_eq!(runs.lines().count(), 1);
}

#[test]
fn check_goes_on_after_a_stack_overflow_in_an_inlined_call() {
    let script = Script::new(
        "const one = () => 1, deeper = (n) => dive(n + one());
function dive(n) { return n === 50 ? 0 : deeper(n) + 1; }
for (let i = 0; i < 2000; i++) dive(0);
for (const start of [51, 52]) try { dive(start); } catch (error) { console.log(error.name); }
let after = 0;
for (let i = 0; i < 1000000; i++) after += i;",
    );
    let checked = script.finish(&["check"]).succeeded();
    assert_eq!(checked.stdout, "RangeError\nRangeError\n");
    let count = checked.stderr.split(' ').nth(5).unwrap().parse::<u64>();
    assert!(
        count.unwrap() > 3_000_000 && checked.stderr.lines().count() == 1,
        "{checked:?}"
    );
}

#[test]
#[cfg(debug_assertions)]
fn check_shows_where_a_planted_fault_first_tells() {
    let script = Script::new(MIXING);
    let checked = Finished::of(script.command(&["check"]).env("HOTSTEP_PLANTED_FAULT", "1"));
    assert_eq!((checked.status, &*checked.stdout), (Some(1), "40495503\n"));
    for expected in [
        "first differ in mix at a.js:3:3 [optimized",
        "both is 8004 in the baseline, but 8005 when optimized",
        "last agree in mix at a.js:2:3",
    ] {
        assert!(
            checked.stderr.contains(expected),
            "no {expected:?} in {}",
            checked.stderr
        );
    }
    assert_eq!(
        replay(&trace(&script), &[]).succeeded().stdout,
        checked.stdout
    );
}
