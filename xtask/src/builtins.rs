//! A sweep over the standard library: each case at a usual size and at ten times that, beside node.
//!
//! Every case needs linear time or, to sort, a little more. So ten times the size should take about ten times as long.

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

/// What a case says of itself, which leaves the engine's start-up out.
struct Measured {
    milliseconds: f64,
    checksum: String,
}

/// Prints the table, and says whether each case agreed with node and kept within the limits.
pub fn run(hotstep: &Engine, filter: &str, runs: u32) -> Result<bool> {
    let (node, version) = Engine::node()?;
    let hotstep = hotstep.with_time_limit(TIME_LIMIT_SECONDS);
    println!("CPU ms, beside node {version}\n");
    println!("{:36}{:^26}{:^26}", "", "usual size", "ten times that");
    let titles = format!("{:>9}{:>9}{:>8}", "hotstep", "node", "ratio");
    println!("{:36}{titles}{titles}{:>9}", "", "growth");
    let (mut cases, mut failures) = (0, 0);
    for (group, source) in GROUPS {
        let script = project::generate_text(
            &format!("builtins/{group}.cjs"),
            &format!("{HARNESS}\n{source}"),
        )?;
        for name in node.run(&[&script])?.output.lines() {
            let title = format!("{group}: {name}");
            if title.contains(filter) {
                print!("{title:36}");
                let verdict = compare([&hotstep, &node], &script, name, runs);
                println!(
                    "{}",
                    verdict
                        .as_ref()
                        .err()
                        .map_or(String::new(), |error| format!("  {error}"))
                );
                cases += 1;
                failures += u32::from(verdict.is_err());
            }
        }
    }
    if cases == 0 {
        return Err(format!("no case's name contains '{filter}'").into());
    }
    println!("\n{failures} of {cases} cases failed");
    Ok(failures == 0)
}

/// Prints the figures of one case.
fn compare([hotstep, node]: [&Engine; 2], script: &Path, name: &str, runs: u32) -> Result<()> {
    let at_scale = |scale| -> Result<(f64, f64)> {
        let ours = measure(hotstep, script, name, scale, runs)?;
        let theirs = measure(node, script, name, scale, runs)?;
        if ours.checksum != theirs.checksum {
            return Err(format!("gave {}, but node {}", ours.checksum, theirs.checksum).into());
        }
        let ratio = ours.milliseconds / theirs.milliseconds;
        print!(
            "{:>9.1}{:>9.1}{ratio:>7.2}x",
            ours.milliseconds, theirs.milliseconds
        );
        Ok((ours.milliseconds, ratio))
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

/// The fastest of `runs`.
fn measure(engine: &Engine, script: &Path, name: &str, scale: u32, runs: u32) -> Result<Measured> {
    let once = |_| {
        let run = engine.run(&[
            script.as_os_str(),
            name.as_ref(),
            scale.to_string().as_ref(),
        ])?;
        let report = run
            .output
            .trim()
            .split_once(' ')
            .filter(|_| run.status.success());
        let measured = report.and_then(|(time, checksum)| {
            Some(Measured {
                milliseconds: time.parse().ok()?,
                checksum: checksum.to_owned(),
            })
        });
        Ok(measured.ok_or_else(|| format!("{}: {}", engine.name, run.summary()))?)
    };
    let runs = (0..runs).map(once).collect::<Result<Vec<_>>>()?;
    let fastest = runs
        .into_iter()
        .min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
    Ok(fastest.expect("there is at least one run"))
}
