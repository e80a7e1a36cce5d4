//! Generated regular expressions must find what they find in node.
//!
//! Judge a disagreement by the specification: node 26 itself misses a plain match at seed 5105.

use crate::engine::Engine;
use crate::{Result, project};

const SEEDS_IN_A_PROCESS: u32 = 2_000;
/// Marks a result in which V8 departs from the specification.
const EXCUSED: &str = "inside a pair";

/// Prints each disagreement, and says whether there was none.
pub fn run(engine: &Engine, first: u32, count: u32) -> Result<bool> {
    let script = project::generate_text("regexps.cjs", include_str!("../js/regexps.cjs"))?;
    let ((node, version), mut failures) = (Engine::node()?, 0);
    for start in (first..first + count).step_by(SEEDS_IN_A_PROCESS as usize) {
        let seeds = SEEDS_IN_A_PROCESS.min(first + count - start);
        let arguments = [
            script.display().to_string(),
            start.to_string(),
            seeds.to_string(),
        ];
        let [expected, found] =
            [&node, engine].map(|engine| engine.with_time_limit(300).run(&arguments));
        let (expected, found) = (expected?, found?);
        if !expected.status.success() || !found.status.success() {
            let (ours, theirs) = (found.summary(), expected.summary());
            return Err(format!(
                "the seeds from {start} did not finish: hotstep {ours}; node {theirs}"
            )
            .into());
        }
        for (expected, found) in expected.output.lines().zip(found.output.lines()) {
            if found != expected && (!expected.contains(EXCUSED) || found.contains(EXCUSED)) {
                println!("FAIL\n  node:    {expected}\n  hotstep: {found}");
                failures += 1;
            }
        }
    }
    println!("{count} patterns, {failures} disagreements with node {version}");
    Ok(failures == 0)
}
