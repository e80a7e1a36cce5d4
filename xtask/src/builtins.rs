//! A sweep over the standard library: each case at a usual size and at ten times that, beside node.
//!
//! Every case needs linear time or, to sort, a little more. So ten times the size should take about ten times as long.

use std::ffi::OsStr;
use std::path::Path;

use crate::engine::Engine;
use crate::{Result, project};

const HARNESS: &str = include_str!("../js/builtins/harness.js");
const GROUPS: &[(&str, &str)] = &[
    ("strings", include_str!("../js/builtins/strings.js")),
    ("arrays", include_str!("../js/builtins/arrays.js")),
    ("collections", include_str!("../js/builtins/collections.js")),
    ("json", include_str!("../js/builtins/json.js")),
    ("async", include_str!("../js/builtins/async.js")),
    ("bigint", include_str!("../js/builtins/bigint.js")),
];

const SCALE: u32 = 10;
const WORST_RATIO: f64 = 10.0;
/// Leaving the caches can triple the time for each item. Quadratic work grows a hundredfold.
const WORST_GROWTH: f64 = 40.0;
const TIME_LIMIT_SECONDS: u32 = 60;
/// How many runs that do nothing tell the time of an engine's start.
const IDLE_RUNS: usize = 9;
/// Less than this is lost in the spread of that time.
const LEAST_MILLISECONDS: f64 = 1.0;

/// An engine with a group's script.
struct Subject<'a> {
    engine: &'a Engine,
    script: &'a Path,
    /// The median, in milliseconds.
    start_up: f64,
}

impl<'a> Subject<'a> {
    fn new(engine: &'a Engine, script: &'a Path) -> Result<Subject<'a>> {
        let mut subject = Subject {
            engine,
            script,
            start_up: 0.0,
        };
        let mut times = (0..IDLE_RUNS)
            .map(|_| Ok(subject.run(&[])?.0))
            .collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        subject.start_up = times[IDLE_RUNS / 2];
        Ok(subject)
    }

    /// The CPU time without the start-up, and the output.
    fn run(&self, arguments: &[&str]) -> Result<(f64, String)> {
        let line: Vec<_> = [self.script.as_os_str()]
            .into_iter()
            .chain(arguments.iter().map(OsStr::new))
            .collect();
        let run = self.engine.run(&line)?;
        if !run.status.success() {
            return Err(format!("{}: {}", self.engine.name, run.summary()).into());
        }
        let milliseconds = run.cpu.as_secs_f64() * 1e3 - self.start_up;
        Ok((milliseconds.max(LEAST_MILLISECONDS), run.output))
    }

    fn fastest(&self, name: &str, scale: u32, runs: u32) -> Result<(f64, String)> {
        let runs = (0..runs)
            .map(|_| self.run(&[name, &scale.to_string()]))
            .collect::<Result<Vec<_>>>()?;
        Ok(runs
            .into_iter()
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there is at least one run"))
    }
}

/// Prints the table, and says whether each case agreed with node and kept within the limits.
pub fn run(hotstep: &Engine, filter: &str, runs: u32) -> Result<bool> {
    let (node, version) = Engine::node()?;
    let hotstep = hotstep.with_time_limit(TIME_LIMIT_SECONDS);
    println!("CPU ms without start-up, beside node {version}\n");
    println!("{:36}{:>26}{:>26}", "", "usual size", "ten times that");
    let titles = format!("{:>9}{:>9}{:>8}", "hotstep", "node", "ratio");
    println!("{:36}{titles}{titles}{:>9}", "", "growth");
    let (mut cases, mut failures) = (0, 0);
    for (group, source) in GROUPS {
        let script = project::generate_text(
            &format!("builtins/{group}.cjs"),
            &format!("{HARNESS}\n{source}"),
        )?;
        let subjects = [
            Subject::new(&hotstep, &script)?,
            Subject::new(&node, &script)?,
        ];
        for name in subjects[1].run(&[])?.1.lines() {
            let title = format!("{group}: {name}");
            if !title.contains(filter) {
                continue;
            }
            print!("{title:36}");
            cases += 1;
            if let Err(error) = compare(&subjects, name, runs) {
                print!("  {error}");
                failures += 1;
            }
            println!();
        }
    }
    if cases == 0 {
        return Err(format!("no case's name contains '{filter}'").into());
    }
    println!("\n{failures} of {cases} cases failed");
    Ok(failures == 0)
}

/// Prints the figures of one case.
fn compare([hotstep, node]: &[Subject; 2], name: &str, runs: u32) -> Result<()> {
    let at_scale = |scale| -> Result<(f64, f64)> {
        let (ours, checksum) = hotstep.fastest(name, scale, runs)?;
        let (theirs, expected) = node.fastest(name, scale, runs)?;
        if checksum != expected {
            return Err(format!("gave {}, but node {}", checksum.trim(), expected.trim()).into());
        }
        print!("{ours:>9.1}{theirs:>9.1}{:>7.2}x", ours / theirs);
        Ok((ours, ours / theirs))
    };
    let (usual, large) = (at_scale(1)?, at_scale(SCALE)?);
    let growth = large.0 / usual.0;
    print!("{growth:>8.1}x");
    if growth > WORST_GROWTH {
        Err("grows too fast".into())
    } else if usual.1.max(large.1) > WORST_RATIO {
        Err("too slow".into())
    } else {
        Ok(())
    }
}
