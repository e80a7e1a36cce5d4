//! Times each command and each report format on one program, at a small size, a large one and ten times that.

use std::ffi::OsString;

use crate::bench_profile::{FORMATS, succeeded};
use crate::engine::Engine;
use crate::{Result, project};

/// How many files the program compiles.
const SIZES: [u32; 3] = [1, 50, 500];
/// `check` stops at every statement, so it gets smaller ones.
const CHECKED_SIZES: [u32; 3] = [1, 5, 50];
/// What ten times the work may cost.
const MOST_GROWTH: f64 = 15.0;

/// Prints the row, and says whether the time grows no faster than the work.
fn row(name: &str, engine: &Engine, arguments: [Vec<OsString>; 3]) -> Result<bool> {
    let mut seconds = Vec::new();
    for arguments in arguments {
        seconds.push(succeeded(engine.run(&arguments))?.cpu.as_secs_f64());
    }
    let (small, large, larger) = (seconds[0], seconds[1], seconds[2]);
    println!("{name:28}{small:8.2}{large:8.2}{larger:8.2}");
    Ok(larger <= MOST_GROWTH * large)
}

pub fn run(hotstep: &Engine) -> Result<bool> {
    let script = project::generate_text("transpile.cjs", include_str!("../js/transpile.cjs"))?;
    let (modules, folder) = (project::programs()?, tempfile::tempdir()?);
    let program = |size: u32| -> Vec<OsString> {
        vec![(&script).into(), (&modules).into(), size.to_string().into()]
    };
    let trace = |size| vec![folder.path().join(format!("{size}.hst")).into_os_string()];
    let tracing = |size| [vec!["-o".into()], trace(size), program(size)].concat();
    let (node, version) = Engine::node()?;
    let profiles = format!("--cpu-prof-dir={}", folder.path().display());
    let sampled = node.with_options(&["--cpu-prof", &profiles]);
    let doing = |command, options: &[&str]| hotstep.doing(command).with_options(options);

    println!("CPU seconds for {SIZES:?} files, beside node {version}");
    let mut passed = true;
    for (name, engine, arguments) in [
        ("node", node, SIZES.map(program)),
        ("node --cpu-prof", sampled, SIZES.map(program)),
        ("run", hotstep.clone(), SIZES.map(program)),
        (
            "debug",
            doing("debug", &["--batch", "-e", "continue"]),
            SIZES.map(program),
        ),
        (
            "disasm",
            doing("disasm", &["--function", "emit"]),
            SIZES.map(program),
        ),
        ("profile", doing("profile", &[]), SIZES.map(tracing)),
        ("record", doing("record", &[]), SIZES.map(tracing)),
        (
            "replay --run",
            doing("replay", &["--run"]),
            SIZES.map(trace),
        ),
    ] {
        passed &= row(name, &engine, arguments)?;
    }
    for format in FORMATS {
        let report = doing("report", &["-o", "/dev/null", "--format", format]);
        passed &= row(&format!("report {format}"), &report, SIZES.map(trace))?;
    }
    let name = format!("check, {CHECKED_SIZES:?}");
    Ok(passed & row(&name, &doing("check", &[]), CHECKED_SIZES.map(program))?)
}
