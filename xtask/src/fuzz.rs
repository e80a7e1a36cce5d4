//! Generated programs must compute the same in every tier and stress mode as in the baseline.

use crate::engine::Engine;
use crate::{Result, project};

const SEEDS_IN_A_PROCESS: u32 = 10;
const MODES: [&[&str]; 4] = [
    &["--tier", "auto"],
    &["--tier", "eager"],
    &["--tier", "eager", "--deopt-every", "211"],
    &["--gc-stress"],
];

/// Prints each disagreement, and says whether there was none.
pub fn run(engine: &Engine, first: u32, count: u32) -> Result<bool> {
    let script = project::generate_text("fuzz.cjs", include_str!("../js/fuzz.cjs"))?;
    let (engine, mut failures) = (engine.with_time_limit(300), 0);
    for start in (first..first + count).step_by(SEEDS_IN_A_PROCESS as usize) {
        let seeds = SEEDS_IN_A_PROCESS.min(first + count - start);
        let arguments = [
            script.display().to_string(),
            start.to_string(),
            seeds.to_string(),
        ];
        let expected = engine
            .with_options(&["--tier", "baseline"])
            .run(&arguments)?;
        for mode in MODES {
            let run = engine.with_options(mode).run(&arguments)?;
            if !run.status.success() || run.output != expected.output {
                let agreeing = run
                    .output
                    .lines()
                    .zip(expected.output.lines())
                    .take_while(|(got, wanted)| got == wanted)
                    .count();
                let seed = start + agreeing as u32;
                println!(
                    "FAIL under {}; to see it: hotstep run {} {seed} 1 show",
                    mode.join(" "),
                    script.display()
                );
                failures += 1;
            }
        }
    }
    println!("{count} programs, {failures} disagreements");
    Ok(failures == 0)
}
