//! Records on each ISA and replays on the other. A replay fails by itself if an input, an output or a decision of the
//! JIT differs; this also compares what the two print.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::engine::{self, Engine};
use crate::octane::{self, Work};
use crate::{Result, bench, project};

const TIME_LIMIT_SECONDS: u32 = 1200;

/// A name, and the words after `hotstep record`.
type Case = (String, Vec<OsString>);

fn cases(work: Option<Work>) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(project::root().join("tests/recorded"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "js") {
            let name = path.file_name().unwrap_or_default().display().to_string();
            cases.push((name, vec![path.into()]));
        }
    }
    cases.sort();
    for (benchmark, work) in octane::select(&[])?.into_iter().zip(work.iter().cycle()) {
        let words = [engine::loader()?, benchmark.script(*work)?];
        cases.push((benchmark.name.to_owned(), words.map(OsString::from).into()));
    }
    if work == Some(Work::Fixed) {
        for name in bench::PROGRAMS {
            let words = [
                bench::programs_script()?.into(),
                project::programs()?.into(),
                name.into(),
            ];
            cases.push((format!("npm {name}"), words.into()));
        }
    }
    Ok(cases)
}

fn round_trip(from: &Engine, to: &Engine, words: &[OsString], folder: &Path) -> Result<()> {
    let trace = folder.join("run.hst");
    let record = from
        .doing("record")
        .with_options(&["--trace-deopt", "-o"])
        .with_options(&[&trace]);
    let recorded = record
        .in_folder(folder)
        .with_time_limit(TIME_LIMIT_SECONDS)
        .run(words)?;
    let replay = to.doing("replay").with_options(&["--run"]);
    let replayed = replay.with_time_limit(TIME_LIMIT_SECONDS).run(&[&trace])?;
    // The report follows the script's output, after an empty line.
    let report = recorded.output.strip_prefix(&replayed.output);
    match report.is_some_and(|it| it.starts_with('\n')) && recorded.status == replayed.status {
        // Two runs that fail alike show nothing.
        true if replayed.output.is_empty() || recorded.status.code() == Some(1) => {
            Err(recorded.summary().into())
        }
        true => Ok(()),
        false => {
            let note = replayed
                .output
                .lines()
                .find(|line| line.starts_with("hotstep:"));
            Err(note
                .map_or_else(|| replayed.summary(), str::to_owned)
                .into())
        }
    }
}

/// The scripts of `tests/recorded`; with `work` Octane too, and at full work the npm programs.
pub fn run(host: &Engine, arm: &Engine, work: Option<Work>) -> Result<bool> {
    let folder = project::cache("replay");
    let mut failures = 0;
    for (name, words) in cases(work)? {
        let outcomes = std::thread::scope(|scope| {
            let trips = [(host, arm, "to-arm"), (arm, host, "from-arm")].map(|(from, to, name)| {
                let (folder, words) = (folder.join(name), &words);
                scope.spawn(move || {
                    fs::create_dir_all(&folder)?;
                    round_trip(from, to, words, &folder)
                })
            });
            trips.map(|trip| trip.join().expect("it does not panic"))
        });
        failures += outcomes.iter().filter(|it| it.is_err()).count();
        let [there, back] =
            outcomes.map(|it| it.map_or_else(|why| format!("FAILED: {why}"), |()| "ok".to_owned()));
        println!("{name:<16}to AArch64: {there}  back: {back}");
    }
    println!("{failures} failed");
    Ok(failures == 0)
}
