//! Generated programs must compute the same in every tier and stress mode as in the baseline.

use std::time::{Duration, Instant};

use crate::engine::Engine;
use crate::{Result, project};

const SEEDS_IN_A_PROCESS: u32 = 10;
/// `--gdb` is how `run` compiles observable code.
const MODES: [&str; 6] = [
    "--tier auto",
    "--verify-proofs",
    "--tier eager --verify-proofs",
    "--tier eager --deopt-every 211",
    "--gc-stress --deopt-every 5003",
    "--gdb --verify-proofs",
];
/// Each process also runs without one of these.
const PASSES: &str = "inlining phis representation numbering escape truncation hoisting bounds \
    stack-checks ranges dead-code bigints selects stores layout";

/// Runs `count` programs, or as many as fit in `duration`. Prints each disagreement, and says whether there was none.
pub fn run(engine: &Engine, first: u32, count: u32, duration: Option<Duration>) -> Result<bool> {
    let script = project::generate_text("fuzz.cjs", include_str!("../js/fuzz.cjs"))?;
    let (engine, started) = (engine.with_time_limit(300), Instant::now());
    let end = duration.map_or(first.saturating_add(count), |_| u32::MAX);
    let passes: Vec<_> = PASSES.split_whitespace().collect();
    let (mut start, mut failures) = (first, 0);
    while start < end && duration.is_none_or(|limit| started.elapsed() < limit) {
        let seeds = SEEDS_IN_A_PROCESS.min(end - start);
        let arguments = [
            script.display().to_string(),
            start.to_string(),
            seeds.to_string(),
        ];
        let run_in = |mode: &str| {
            let options: Vec<_> = mode.split(' ').collect();
            engine.with_options(&options).run(&arguments)
        };
        let expected = run_in("--tier baseline")?;
        let pass = passes[(start / SEEDS_IN_A_PROCESS) as usize % passes.len()];
        for mode in MODES.into_iter().chain([&*format!("--no-pass {pass}")]) {
            let run = run_in(mode)?;
            if !run.status.success() || run.output != expected.output {
                let lines = run.output.lines().zip(expected.output.lines());
                let seed = start + lines.take_while(|(got, wanted)| got == wanted).count() as u32;
                println!(
                    "FAIL under {mode} ({}); to see the program: hotstep run {} {seed} 1 show",
                    run.status,
                    script.display()
                );
                failures += 1;
            }
        }
        start += seeds;
    }
    println!("{} programs, {failures} disagreements", start - first);
    Ok(failures == 0)
}
