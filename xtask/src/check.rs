//! Octane as a test: does each benchmark get the right answer?

use crate::engine::{Engine, Target};
use crate::octane::{self, Benchmark, Work};
use crate::replay;
use crate::test262::Suite;
use crate::{Result, oracle};

/// Enough for the slowest stress mode under qemu. Only a hang should reach it.
const TIME_LIMIT_SECONDS: u32 = 1200;

/// Engines may round `Math.sin` and `Math.cos` differently in the last bit.
const TOLERANCE: f64 = 1e-9;

/// Prints a line for each benchmark, and says whether all passed.
pub fn octane(engine: &Engine, benchmarks: &[&Benchmark], work: Work) -> Result<bool> {
    let engine = engine.with_time_limit(TIME_LIMIT_SECONDS);
    let mut failures = 0;
    for benchmark in benchmarks {
        let script = benchmark.script(work)?;
        let run = engine.run_script(&script)?;
        let outcome = octane::verdict(&run).and_then(|printed| {
            if benchmark.probe.is_none() {
                return Ok(());
            }
            let reference = Engine::node()?.0.run_script(&script)?;
            same_numbers(printed, octane::verdict(&reference)?)
        });
        failures += usize::from(outcome.is_err());
        let outcome = outcome.map_or_else(|error| format!("FAILED: {error}"), |()| "ok".to_owned());
        println!(
            "{:<14}{:>8.2} s  {outcome}",
            benchmark.name,
            run.cpu.as_secs_f64()
        );
    }
    println!("{} passed, {failures} failed", benchmarks.len() - failures);
    Ok(failures == 0)
}

fn same_numbers(printed: &str, reference: &str) -> Result<()> {
    let [ours, theirs] =
        [printed, reference].map(|text| text.split_whitespace().collect::<Vec<_>>());
    if ours.len() != theirs.len() || ours.is_empty() {
        return Err(format!(
            "printed {} numbers where node printed {}",
            ours.len(),
            theirs.len()
        )
        .into());
    }
    let close = |a: &str, b: &str| matches!((a.parse::<f64>(), b.parse::<f64>()), (Ok(a), Ok(b)) if (a - b).abs() <= TOLERANCE);
    match ours.iter().zip(&theirs).find(|(a, b)| !close(a, b)) {
        Some((a, b)) => Err(format!("printed {a} where node printed {b}").into()),
        None => Ok(()),
    }
}

/// Every tier and stress mode, on this machine's ISA and on AArch64.
pub fn full(deopt_every: u32, test262: &oracle::Test262) -> Result<bool> {
    let every = deopt_every.to_string();
    let modes: [(Work, &[&str]); 4] = [
        (Work::Fixed, &["--tier", "baseline"]),
        (Work::Fixed, &["--tier", "auto"]),
        (Work::Short, &["--tier", "eager", "--deopt-every", &every]),
        (Work::Short, &["--gc-stress"]),
    ];
    let mut engines = vec![(std::env::consts::ARCH, Engine::hotstep(Target::Host, None)?)];
    if Target::Aarch64.is_foreign() {
        engines.push(("aarch64", Engine::hotstep(Target::Aarch64, None)?));
    }
    let mut failed = Vec::new();
    for (isa, engine) in &engines {
        for (work, options) in modes {
            let title = format!("{isa} {}", options.join(" "));
            println!("\n{title}");
            if !octane(&engine.with_options(options), &octane::select(&[])?, work)? {
                failed.push(title);
            }
        }
        println!("\n{isa} oracle");
        if !oracle::run(engine, 1..21, 100_000, test262)? {
            failed.push(format!("{isa} oracle"));
        }
    }
    let (host, arm) = (&engines[0].1, &engines[engines.len() - 1].1);
    println!("\nreplay");
    if !replay::run(host, arm, Some(Work::Fixed))? {
        failed.push("replay".to_owned());
    }
    for (root, tier) in test262.test262.iter().cycle().zip(["baseline", "eager"]) {
        println!("\ntest262 {tier}");
        if !Suite::open(root, None, 1)?.run(&host.with_options(&["--tier", tier]))? {
            failed.push(format!("test262 {tier}"));
        }
    }
    if !failed.is_empty() {
        println!("\nfailed under: {}", failed.join("; "));
    }
    Ok(failed.is_empty())
}

#[cfg(test)]
mod tests {
    use super::same_numbers;

    #[test]
    fn numbers_may_differ_only_by_rounding() {
        assert!(same_numbers("1 0.30000000000000004", "1\n0.3\n").is_ok());
        for wrong in ["1 0.31", "1 NaN", "1 undefined", "1", ""] {
            assert!(same_numbers(wrong, "1 0.3").is_err(), "{wrong}");
        }
    }
}
