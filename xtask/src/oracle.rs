//! The baseline as the debugger's oracle: at each stop point, every variable of every frame must have in optimized
//! code the value that it has there. One that is unavailable differs too. `hotstep check --deep` compares them.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::engine::{self, Engine};
use crate::octane::{self, Work};
use crate::test262::Suite;
use crate::{Result, project};

const TIME_LIMIT_SECONDS: u32 = 1200;
const MODES: [&str; 3] = [
    "--tier auto",
    "--tier eager",
    "--tier eager --deopt-every 997",
];

#[derive(Args)]
pub struct Test262 {
    /// A test262 checkout, of which the oracle takes a sample
    #[arg(long, value_name = "PATH")]
    pub test262: Option<PathBuf>,
    /// Only every Nth case of it
    #[arg(long, value_name = "N", default_value = "50")]
    sample: NonZeroUsize,
}

#[derive(Default)]
struct Totals {
    stop_points: u64,
    optimized: u64,
    failures: u32,
}

impl Totals {
    fn check(&mut self, checker: &Engine, mode: &str, arguments: &[&Path]) -> Result<()> {
        let options: Vec<_> = mode.split(' ').collect();
        let run = checker.with_options(&options).run(arguments)?;
        let verdict = run
            .output
            .lines()
            .rfind(|it| it.starts_with("The tiers agree"));
        let words = verdict.into_iter().flat_map(|line| line.split(' '));
        match words
            .filter_map(|word| word.parse().ok())
            .collect::<Vec<u64>>()[..]
        {
            [all, optimized] if run.status.success() => {
                self.stop_points += all;
                self.optimized += optimized;
            }
            _ => {
                self.failures += 1;
                let start = run.output.rfind("The tiers").unwrap_or(0);
                println!(
                    "FAIL {arguments:?} under {mode} ({})\n{}",
                    run.status,
                    &run.output[start..]
                );
            }
        }
        Ok(())
    }

    fn report(self, corpus: &str) -> bool {
        println!(
            "{corpus}: {} stop points agree, {} of them in optimized code; {} runs differ",
            self.stop_points, self.optimized, self.failures
        );
        self.failures == 0
    }
}

/// Prints each difference, and says whether there was none.
pub fn run(hotstep: &Engine, seeds: Range<u32>, ticks: u64, test262: &Test262) -> Result<bool> {
    let generator = project::generate_text("fuzz.cjs", include_str!("../js/fuzz.cjs"))?;
    let trace = project::cache("oracle.hst").display().to_string();
    let checker = hotstep
        .doing("check")
        .with_options(&["--deep", "--output", &trace])
        .with_options(&["--ticks", &ticks.to_string()])
        .with_time_limit(TIME_LIMIT_SECONDS);

    let mut generated = Totals::default();
    for seed in seeds {
        let arguments = [
            &*generator.to_string_lossy(),
            &seed.to_string(),
            "1",
            "show",
        ];
        let text = hotstep.run(&arguments)?.output;
        let program = project::generate_text(&format!("oracle/{seed}.cjs"), &text)?;
        for mode in MODES {
            generated.check(&checker, mode, &[&program])?;
        }
    }
    let mut passed = generated.report("generated programs");

    let (loader, mut benchmarks) = (engine::loader()?, Totals::default());
    for benchmark in octane::select(&[])? {
        let script = benchmark.script(Work::Short)?;
        for mode in &MODES[..2] {
            benchmarks.check(&checker, mode, &[&loader, &script])?;
        }
    }
    passed &= benchmarks.report("Octane");

    match &test262.test262 {
        Some(root) => {
            let mut suite = Suite::open(root, None, test262.sample.get())?;
            suite.is_compared = true;
            passed &= suite.run(&checker.with_options(&["--tier", "eager"]))?;
        }
        None => println!("test262: left out, as no --test262 names a checkout"),
    }
    Ok(passed)
}
