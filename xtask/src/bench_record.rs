//! What recording costs, and how long it takes to move about in a long run.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::engine::Engine;
use crate::octane::Benchmark;
use crate::{Result, bench, project};

const FURTHER_STEPS: usize = 30;
const JUMPS: u64 = 20;

struct Debugger {
    process: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Debugger {
    fn start(engine: &Engine) -> Result<Debugger> {
        let mut command = engine.command();
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
        let mut debugger = Debugger { process, lines };
        debugger.stop()?;
        Ok(debugger)
    }

    /// The tick of the next stop.
    fn stop(&mut self) -> Result<u64> {
        loop {
            let line = self.lines.next().ok_or("the debugger has ended")??;
            let message: Value = serde_json::from_str(&line)?;
            if let Some(moment) = message["moment"].as_str() {
                return Ok(moment.split('.').next().unwrap_or_default().parse()?);
            } else if message["event"] != "output" {
                return Err(line.into());
            }
        }
    }

    /// The tick at which it stops, and the milliseconds that it takes.
    fn go(&mut self, command: &str) -> Result<(u64, f64)> {
        let start = Instant::now();
        writeln!(self.process.stdin.as_ref().ok_or("no input")?, "{command}")?;
        Ok((self.stop()?, start.elapsed().as_secs_f64() * 1e3))
    }
}

/// A process and all its descendants.
fn family(pid: u32) -> Vec<u32> {
    let children = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children"));
    let children = children.unwrap_or_default();
    let children = children.split_whitespace().filter_map(|it| it.parse().ok());
    children.flat_map(family).chain([pid]).collect()
}

/// In megabytes.
fn memory(pid: u32, field: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap_or_default();
    let line = text.lines().find_map(|line| line.strip_prefix(field));
    let kilobytes = line.and_then(|it| it.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    kilobytes.unwrap_or(0.0) * 1024.0 / 1e6
}

fn travel(title: &str, engine: &Engine) -> Result<bool> {
    let mut debugger = Debugger::start(engine)?;
    let (end, _) = debugger.go("continue")?;
    let kept = family(debugger.process.id());
    let megabytes: f64 = kept.iter().map(|&pid| memory(pid, "Pss:")).sum();
    let (_, first) = debugger.go("reverse-step")?;
    let mut slowest = |commands: &mut dyn Iterator<Item = String>| -> Result<f64> {
        let mut times = commands.map(|command| Ok(debugger.go(&command)?.1));
        times.try_fold(0.0, |most, time: Result<f64>| Ok(time?.max(most)))
    };
    let further = slowest(&mut std::iter::repeat_n(
        "reverse-step".to_owned(),
        FURTHER_STEPS,
    ))?;
    // Steps of the golden ratio land all over the run, each far from the last.
    let ticks = (1..=JUMPS).map(|jump| (end as f64 * (jump as f64 * 0.618_034).fract()) as u64);
    let jump = slowest(&mut ticks.map(|tick| format!("goto {tick}")))?;
    let all = [family(debugger.process.id()), kept.clone()].concat();
    drop(debugger.process.stdin.take());
    debugger.process.wait()?;
    let left = all
        .iter()
        .filter(|pid| Path::new(&format!("/proc/{pid}")).exists())
        .count();
    println!(
        "{title:<20}{first:>12.0}{further:>14.0}{jump:>10.0}{:>11}{megabytes:>8.0}{left:>6}",
        kept.len()
    );
    Ok(first < 2000.0 && jump < 2000.0 && further < 100.0 && left == 0)
}

/// Prints the tables, and says whether moving about is quick enough.
pub fn run(hotstep: &Engine, benchmarks: &[&Benchmark], runs: u32, seconds: u32) -> Result<bool> {
    let trace = project::generate_text("replay/bench.hst", "")?;
    let mut record = hotstep
        .doing("record")
        .with_options(&["-o".as_ref(), trace.as_os_str()]);
    let mut plain = hotstep.clone();
    (record.name, plain.name) = ("record".to_owned(), "run".to_owned());
    let mut passed = bench::compare(&[record.clone(), plain], benchmarks, runs)?;

    let script = project::generate_text("replay/long-run.js", include_str!("../js/long-run.js"))?;
    println!(
        "\nA run of {seconds} s. Wall time in ms, the slowest of each kind; memory of all processes."
    );
    println!(
        "{:<20}  first back  further back      jump  processes      MB  left",
        ""
    );
    let mut sizes = Vec::new();
    for kind in ["compute", "allocate"] {
        let words = [
            script.display().to_string(),
            kind.to_owned(),
            seconds.to_string(),
        ];
        let debug = hotstep
            .doing("debug")
            .with_options(&["--json"])
            .with_options(&words);
        passed &= travel(&format!("{kind}, live"), &debug)?;
        record.run(&words)?;
        sizes.push(format!(
            "{kind} {:.1}",
            trace.metadata()?.len() as f64 / 1e3 / f64::from(seconds)
        ));
        let replay = hotstep
            .doing("replay")
            .with_options(&["--json".as_ref(), trace.as_os_str()]);
        passed &= travel(&format!("{kind}, replayed"), &replay)?;
    }
    println!("\nKB of trace for each second: {}", sizes.join(", "));
    Ok(passed)
}
