//! Whether profiles are true: a known split of work comes out as it is, and every sample has a name.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::engine::{Engine, loader};
use crate::octane::{self, Work};
use crate::{Result, project};

/// Each function of `js/split.js`, and its percentage of the work.
const SPLIT: [(&str, f64); 3] = [("heavy", 60.0), ("medium", 30.0), ("light", 10.0)];
/// In percentage points.
const TOLERANCE: f64 = 1.5;
/// With so many samples, the standard error is under a fifth of that.
const ENOUGH: f64 = 30_000.0;
const UNNAMED_PERCENT: f64 = 0.5;
const NOBODY: [&str; 4] = [
    "setpriv",
    "--reuid=65534",
    "--regid=65534",
    "--clear-groups",
];

/// `hotstep report --format json`, with more options.
pub fn report(hotstep: &Engine, options: &[&str], trace: &Path) -> Result<Value> {
    let report = hotstep.doing("report").with_options(&["--format", "json"]);
    let run = report.with_options(options).run(&[trace])?;
    let json = run.output.lines().last().filter(|_| run.status.success());
    Ok(serde_json::from_str(json.ok_or_else(|| run.summary())?)?)
}

/// The samples in those rows of a list whose name is `wanted`.
pub fn samples_in(report: &Value, list: &str, wanted: impl Fn(&str) -> bool) -> f64 {
    let rows = report[list].as_array().into_iter().flatten();
    let rows = rows.filter(|row| row["name"].as_str().is_some_and(&wanted));
    rows.filter_map(|row| row["self"].as_f64())
        .fold(0.0, |sum, own| sum + own)
}

/// Prints a verdict, and returns whether it is good.
pub fn announce(what: &str, verdict: Result<String>) -> bool {
    match &verdict {
        Ok(found) => println!("{what}: {found}"),
        Err(error) => println!("{what}: FAILED: {error}"),
    }
    verdict.is_ok()
}

struct Case<'a> {
    /// What goes before the command, to run it as another user.
    prefix: &'a [&'a str],
    source: &'a str,
    interrupt: bool,
}

/// The script works until a file tells it to stop, so a case takes as long as its samples need.
fn sample_split(hotstep: &Engine, folder: &Path, case: &Case) -> Result<String> {
    let (trace, stop) = (folder.join("split.hst"), folder.join("stop"));
    let _ = [&trace, &stop].map(fs::remove_file);
    let profile = [
        "./hotstep",
        "profile",
        "-o",
        "split.hst",
        "--rate",
        "10000",
        "--source",
    ];
    let words = [case.prefix, &profile, &[case.source, "split.js"]].concat();
    let mut child = Command::new(words[0])
        .args(&words[1..])
        .current_dir(folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| format!("cannot run {}: {error}", words[0]))?;
    let output = child.stdout.take().expect("it is piped");
    BufReader::new(output).read_line(&mut String::new())?;
    let in_split = |report: &Value| {
        samples_in(report, "functions", |name| {
            SPLIT.iter().any(|it| it.0 == name)
        })
    };
    while child.try_wait()?.is_none()
        && report(hotstep, &[], &trace).is_ok_and(|it| in_split(&it) < ENOUGH)
    {
        std::thread::sleep(Duration::from_millis(250));
    }
    if case.interrupt {
        let kill = format!("kill -INT {}", child.id());
        Command::new("sh").args(["-c", &kill]).status()?;
    } else {
        fs::write(stop, "")?;
    }
    child.wait()?;

    let whole = report(hotstep, &[], &trace)?;
    let mut found = format!("{} samples from {}", whole["samples"], whole["source"]);
    let mut is_true = whole["complete"] == true && (whole["signal"] == 2) == case.interrupt;
    for (name, due) in SPLIT {
        let share = 100.0 * samples_in(&whole, "functions", |it| it == name) / in_split(&whole);
        found += &format!(", {name} {share:.1}% ({due})");
        is_true &= (share - due).abs() <= TOLERANCE;
        let code = &report(hotstep, &["--function", name], &trace)?[0]["code"][0]["name"];
        if *code == format!("{name} [optimized]") || *code == format!("{name} [baseline]") {
            return Err(format!("{name} was not inlined").into());
        }
    }
    if is_true {
        Ok(found)
    } else {
        Err(found.into())
    }
}

/// Profiles inlined functions with a known split of work: as root, as a plain user, and up to a Ctrl-C.
pub fn truth(binary: &Path) -> Result<bool> {
    let hotstep = Engine::hotstep(crate::Target::Host, Some(binary.into()))?;
    // A plain user may have no way into the project's folder.
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    fs::set_permissions(folder, fs::Permissions::from_mode(0o777))?;
    fs::copy(binary, folder.join("hotstep"))?;
    fs::write(folder.join("split.js"), include_str!("../js/split.js"))?;
    let is_root = folder.metadata()?.uid() == 0;
    let plain: &[&str] = if is_root { &NOBODY } else { &[] };
    let cases = [
        ("root", &[][..], "cycles", false),
        ("a plain user", plain, "cycles", false),
        ("a plain user's timer", plain, "timer", false),
        ("after Ctrl-C", &[], "cycles", true),
    ];
    let mut passed = true;
    for (name, prefix, source, interrupt) in cases {
        if name == "root" && !is_root {
            println!("root: skipped, since this is not run as root");
        } else {
            let case = Case {
                prefix,
                source,
                interrupt,
            };
            passed &= announce(name, sample_split(&hotstep, folder, &case));
        }
    }
    Ok(passed)
}

/// Profiles Octane, and counts the samples whose native code has no name, or only that of its library.
pub fn names(hotstep: &Engine, work: Work) -> Result<bool> {
    let trace = project::cache("octane/names.hst");
    let profile = hotstep
        .doing("profile")
        .with_options(&[Path::new("-o"), &trace]);
    let (mut all, mut unnamed) = (0.0, 0.0);
    for benchmark in octane::select(&[])? {
        let run = profile.run(&[loader()?, benchmark.script(work)?])?;
        if !run.status.success() {
            return Err(format!("{}: {}", benchmark.name, run.summary()).into());
        }
        let report = report(hotstep, &[], &trace)?;
        let samples = report["samples"].as_f64().unwrap_or_default();
        let unknown = samples_in(&report, "natives", |name| name == "(unknown)");
        let in_library = samples_in(&report, "natives", |name| name.starts_with('['));
        println!(
            "{:14}{samples:6} samples, {unknown} unknown, {in_library} named only by their library",
            benchmark.name
        );
        (all, unnamed) = (all + samples, unnamed + unknown + in_library);
    }
    let share = 100.0 * unnamed / all;
    let found = format!("{share:.2}% of {all} samples");
    let advice = "the C library's own functions need its debug symbols (libc6-dbg)";
    let verdict = match share < UNNAMED_PERCENT {
        true => Ok(found),
        false => Err(format!("{found}; {advice}").into()),
    };
    Ok(announce("without a name", verdict))
}
