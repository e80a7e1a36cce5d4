//! Octane's fixed work and the npm programs, timed: one process a benchmark, its CPU time and its peak memory.

use std::path::PathBuf;

use crate::engine::{Engine, Finished};
use crate::octane::{self, Benchmark, Work};
use crate::optimizer::Workload;
use crate::{Result, project};

/// An empty script takes about a millisecond, so one run says little.
const EMPTY_RUNS: u32 = 20;

pub const PROGRAMS: [&str; 6] = ["typescript", "acorn", "marked", "lodash", "js-yaml", "pako"];

/// It takes the folder of the npm programs, and the name of one.
pub fn programs_script() -> Result<PathBuf> {
    project::generate_text("programs.cjs", include_str!("../js/programs.cjs"))
}

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

/// A cost for each engine, or none where it failed.
type Row = Vec<Option<Cost>>;

fn octane_rows(engines: &[Engine], benchmarks: &[&Benchmark], runs: u32) -> Result<Vec<Row>> {
    print_header(engines);
    let mut rows = Vec::new();
    for benchmark in benchmarks {
        let script = benchmark.script(Work::Fixed)?;
        rows.push(measure(benchmark.name, engines, runs, |engine| {
            let mut run = engine.run_script(&script)?;
            // A report may follow the script's output.
            run.output.truncate(
                run.output
                    .find("passed\n\n")
                    .map_or(run.output.len(), |at| at + 6),
            );
            octane::verdict(&run)?;
            Ok(run)
        }));
    }
    let means: Row = (0..engines.len())
        .map(|column| geometric_mean(rows.iter().map(|row| row[column])))
        .collect();
    print_row("geometric mean", &means);
    Ok(rows)
}

/// Prints a table of the first engine against the others, and says whether every run passed its checks.
pub fn compare(engines: &[Engine], benchmarks: &[&Benchmark], runs: u32) -> Result<bool> {
    let rows = octane_rows(engines, benchmarks, runs)?;
    Ok(rows.iter().flatten().all(Option::is_some))
}

/// Prints the table, and says whether every run of hotstep passed its checks.
pub fn run(hotstep: Engine, benchmarks: &[&Benchmark], tiers: bool, runs: u32) -> Result<bool> {
    let engines = if tiers {
        both_tiers(&hotstep)
    } else {
        with_peers(hotstep)
    };
    let mut rows = octane_rows(&engines, benchmarks, runs)?;
    let empty = project::generate_text("octane/empty.js", "")?;
    rows.push(measure("empty script", &engines, EMPTY_RUNS, |engine| {
        let run = engine.run(&[&empty])?;
        if run.status.success() {
            Ok(run)
        } else {
            Err(run.summary().into())
        }
    }));
    let ours = if tiers { engines.len() } else { 1 };
    Ok(rows
        .iter()
        .all(|row| row[..ours].iter().all(Option::is_some)))
}

pub fn npm_programs() -> Result<Vec<Workload>> {
    let (script, modules) = (programs_script()?, project::programs()?);
    let arguments = |name: &str| vec![script.clone().into(), modules.clone().into(), name.into()];
    Ok(PROGRAMS
        .map(|name| (name.to_owned(), arguments(name)))
        .into())
}

/// As [`run`], for those of `all` that are named, or for all. A result that is not node's is a failure.
pub fn programs(hotstep: Engine, all: Vec<Workload>, names: &[String]) -> Result<bool> {
    let known: Vec<_> = all.iter().map(|(name, _)| name.as_str()).collect();
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        let known = known.join(", ");
        return Err(format!("no program is named {unknown}: there are {known}").into());
    }
    let (node, version) = Engine::node()?;
    println!("node {version}");
    let engines = [hotstep, node];
    print_header(&engines);
    let mut rows = Vec::new();
    for (name, arguments) in
        (all.iter()).filter(|(name, _)| names.is_empty() || names.contains(name))
    {
        let expected = engines[1].run(arguments)?;
        rows.push(measure(name, &engines, 1, |engine| {
            let run = engine.run(arguments)?;
            if run.status.success() && run.output == expected.output {
                Ok(run)
            } else {
                Err(run.summary().into())
            }
        }));
    }
    let means: Row = (0..engines.len())
        .map(|column| geometric_mean(rows.iter().map(|row| row[column])))
        .collect();
    print_row("geometric mean", &means);
    Ok(means[0].is_some())
}

fn both_tiers(hotstep: &Engine) -> Vec<Engine> {
    let tier = |name: &str| {
        let mut engine = hotstep.with_options(&["--tier", name]);
        engine.name = name.to_owned();
        engine
    };
    vec![tier("baseline"), tier("auto")]
}

fn with_peers(hotstep: Engine) -> Vec<Engine> {
    let mut engines = vec![hotstep];
    for peer in [Engine::node(), Engine::jsc()] {
        match peer {
            Ok((engine, version)) => {
                println!("{} {version}", engine.name);
                engines.push(engine);
            }
            Err(error) => println!("left out: {error}"),
        }
    }
    engines
}

/// Prints and returns the cost of each engine's fastest run.
fn measure(
    name: &str,
    engines: &[Engine],
    runs: u32,
    run: impl Fn(&Engine) -> Result<Finished>,
) -> Row {
    let cost = |engine: &Engine| {
        let runs = (0..runs).map(|_| run(engine)).collect::<Result<Vec<_>>>();
        let runs = runs
            .inspect_err(|error| eprintln!("{name} failed under {}: {error}", engine.name))
            .ok()?;
        let fastest = runs.iter().min_by_key(|run| run.cpu)?;
        Some(Cost {
            milliseconds: fastest.cpu.as_secs_f64() * 1e3,
            megabytes: fastest.peak_bytes as f64 / 1e6,
        })
    };
    let row: Row = engines.iter().map(cost).collect();
    print_row(name, &row);
    row
}

/// None if any is missing: a mean over fewer benchmarks would not compare.
fn geometric_mean(costs: impl Iterator<Item = Option<Cost>>) -> Option<Cost> {
    let costs: Vec<Cost> = costs.collect::<Option<_>>()?;
    let mean = |part: fn(&Cost) -> f64| {
        (costs.iter().map(|cost| part(cost).ln()).sum::<f64>() / costs.len() as f64).exp()
    };
    Some(Cost {
        milliseconds: mean(|cost| cost.milliseconds),
        megabytes: mean(|cost| cost.megabytes),
    })
}

fn print_header(engines: &[Engine]) {
    let ratios = engines[1..]
        .iter()
        .map(|other| format!("{} / {}", engines[0].name, other.name));
    let titles = engines
        .iter()
        .map(|engine| engine.name.clone())
        .chain(ratios);
    println!(
        "\n{:14}{}",
        "",
        titles
            .map(|title| format!("{title:>18}"))
            .collect::<String>()
    );
    let units = |time, memory, columns| format!("{time:>10}{memory:>8}").repeat(columns);
    println!(
        "{:14}{}{}",
        "",
        units("CPU ms", "peak MB", engines.len()),
        units("time", "memory", engines.len() - 1)
    );
}

fn print_row(name: &str, row: &Row) {
    let costs = row
        .iter()
        .map(|cost| cost.map(|cost| format!("{:>10.1}{:>8.1}", cost.milliseconds, cost.megabytes)));
    let ratios = row[1..].iter().map(|other| {
        let (first, other) = row[0].zip(*other)?;
        Some(format!(
            "{:>9.2}x{:>7.2}x",
            first.milliseconds / other.milliseconds,
            first.megabytes / other.megabytes
        ))
    });
    let cells = costs
        .chain(ratios)
        .map(|cell| cell.unwrap_or_else(|| format!("{:>10}{:>8}", "-", "-")));
    println!("{name:14}{}", cells.collect::<String>());
}
