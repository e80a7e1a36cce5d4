//! What debugging costs, in CPU time, beside node's inspector in the same process as its script.

use std::path::Path;

use crate::engine::{self, Engine, Target};
use crate::octane::{Benchmark, Work};
use crate::{Result, project, screen};

const LOOP: &str = include_str!("../js/debugged.cjs");

/// The limits: a ratio to `run`, and two to node.
const UNHIT_BREAKPOINT: f64 = 1.15;
const FALSE_CONDITION: f64 = 1.0 / 5000.0;
const LAUNCH: f64 = 0.1;

const ROUNDS: f64 = 1e9;
/// A launch takes about two milliseconds, so one says little.
const LAUNCHES: u32 = 20;

const NODE_LAUNCH: &str = "const session = new (require('inspector').Session)(); session.connect(); \
    session.on('Debugger.paused', () => session.post('Debugger.resume')); session.post('Debugger.enable'); debugger;";

struct Bench {
    hotstep: Engine,
    node: Engine,
    runs: u32,
}

fn line_of(mark: &str) -> String {
    let index = LOOP.lines().position(|line| line.ends_with(mark));
    (index.expect("the loop has the mark") + 1).to_string()
}

/// In seconds, of the fastest run. Each must print `expected`.
fn fastest(engine: &Engine, arguments: &[&str], runs: u32, expected: &str) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..runs {
        let run = engine.run(arguments)?;
        if !run.status.success() || !run.output.contains(expected) {
            return Err(format!("{} {arguments:?}: {}", engine.name, run.summary()).into());
        }
        best = best.min(run.cpu.as_secs_f64());
    }
    Ok(best)
}

fn verdict(ratio: f64, limit: f64) -> (bool, &'static str) {
    (
        ratio <= limit,
        if ratio <= limit { "ok" } else { "TOO SLOW" },
    )
}

impl Bench {
    /// The script must run to its end after the commands and one `continue`.
    fn debugged(&self, commands: &[&str], arguments: &[&str]) -> Result<f64> {
        let commands = commands
            .iter()
            .chain(&["continue"])
            .flat_map(|it| ["-e", it]);
        let options: Vec<_> = ["--batch"].into_iter().chain(commands).collect();
        let debugger = self.hotstep.doing("debug").with_options(&options);
        fastest(&debugger, arguments, self.runs, "exited with status 0")
    }

    /// In nanoseconds a pass, without what a run of no pass costs.
    fn per_pass(rounds: f64, run: impl Fn(&str) -> Result<f64>) -> Result<f64> {
        Ok((run(&rounds.to_string())? - run("0")?) * 1e9 / rounds)
    }

    fn tight_loop(&self, script: &str) -> Result<bool> {
        let ours = |commands: &[&str], rounds| {
            Bench::per_pass(rounds, |n| self.debugged(commands, &[script, n]))
        };
        let plain = |engine, more: &[&str], rounds| {
            Bench::per_pass(rounds, |n| {
                fastest(engine, &[&[script, n], more].concat(), self.runs, "")
            })
        };
        let (never, always) = (line_of("// never"), line_of("// every pass"));
        let (lean, armed) = (
            plain(&self.hotstep, &[], ROUNDS)?,
            ours(&[&format!("break {never}")], ROUNDS)?,
        );
        let (free, held) = (
            plain(&self.node, &[], ROUNDS)?,
            plain(&self.node, &[&never], ROUNDS / 20.0)?,
        );
        let (mut passed, word) = verdict(armed / lean, UNHIT_BREAKPOINT);
        println!(
            "{:<44}{:>10}{:>10}",
            "ns a pass of a tight loop", "hotstep", "node"
        );
        println!("{:<44}{lean:>10.2}{free:>10.2}", "no debugger");
        println!(
            "{:<44}{armed:>10.2}{held:>10.2}  {:.2}x and {:.0}x: {word}",
            "a breakpoint that is not hit",
            armed / lean,
            held / free
        );
        for (condition, rounds, is_simple) in [
            ("i === -1", 1e8, true),
            ("point.x > 5 && total % 7 === 0", 1e8, true),
            ("isHuge(i) || seen.has(i)", 1e6, false),
            ("(point.x = 0) > 0", 500.0, false),
        ] {
            let cost = ours(&[&format!("break {always} if {condition}")], rounds)? - armed;
            let theirs = plain(&self.node, &[&always, condition], 1e4)?;
            let (holds, word) = verdict(cost / theirs, FALSE_CONDITION);
            let judged = is_simple.then(|| format!("  1/{:.0}: {word}", theirs / cost));
            println!(
                "{:<44}{cost:>10.1}{theirs:>10.0}{}",
                format!("if {condition}"),
                judged.unwrap_or_default()
            );
            passed &= holds || !is_simple;
        }
        let stop = format!("break {always}");
        for (title, commands) in [
            ("ignored hits", &[&stop, "ignore 1 1000000000"][..]),
            (
                "watch state.deep.count, at 4 statements",
                &[&stop, "continue", "delete", "watch state.deep.count"],
            ),
            (
                "watch total === 0.5, at 4 statements",
                &[&stop, "continue", "delete", "watch total === 0.5"],
            ),
        ] {
            let cost = self.debugged(commands, &[script, "1e8"])? * 10.0 - armed;
            println!("{title:<44}{cost:>10.1}");
        }
        Ok(passed)
    }

    fn launch(&self) -> Result<bool> {
        let ours = project::generate_text("debug/launch.cjs", "debugger;")?;
        let theirs = project::generate_text("debug/launch-node.cjs", NODE_LAUNCH)?;
        let debugger = self
            .hotstep
            .doing("debug")
            .with_options(&["--batch", "-e", "continue"]);
        let ours = fastest(
            &debugger,
            &[&ours.to_string_lossy()],
            LAUNCHES,
            "(debugger)",
        )? * 1e3;
        let theirs = fastest(&self.node, &[&theirs.to_string_lossy()], LAUNCHES, "")? * 1e3;
        let (holds, word) = verdict(ours / theirs, LAUNCH);
        println!(
            "\n{:<44}{ours:>10.1}{theirs:>10.1}  1/{:.0}: {word}",
            "ms to launch, stop and quit",
            theirs / ours
        );
        Ok(holds)
    }

    /// The two take turns, so that a change in the machine's load meets both.
    fn octane(&self, benchmarks: &[&Benchmark]) -> Result<bool> {
        println!(
            "\n{:<44}{:>10}{:>10}",
            "ms of Octane, with a breakpoint not hit", "run", "debug"
        );
        let (loader, mut logarithms) = (engine::loader()?, 0.0);
        let once = Bench {
            hotstep: self.hotstep.clone(),
            node: self.node.clone(),
            runs: 1,
        };
        for benchmark in benchmarks {
            let script = benchmark.script(Work::Fixed)?;
            let arguments = [&*loader.to_string_lossy(), &*script.to_string_lossy()];
            let (mut lean, mut armed) = (f64::INFINITY, f64::INFINITY);
            for _ in 0..self.runs {
                lean = lean.min(fastest(&self.hotstep, &arguments, 1, "passed")? * 1e3);
                armed = armed.min(once.debugged(&["break NotifyError"], &arguments)? * 1e3);
            }
            println!(
                "{:<44}{lean:>10.0}{armed:>10.0}  {:.2}x",
                benchmark.name,
                armed / lean
            );
            logarithms += (armed / lean).ln();
        }
        let mean = (logarithms / benchmarks.len() as f64).exp();
        let (holds, word) = verdict(mean, UNHIT_BREAKPOINT);
        println!("{:<64}  {mean:.2}x: {word}\n", "geometric mean");
        Ok(holds)
    }
}

/// Prints the tables, and says whether every limit is kept.
pub fn run(hotstep: &Path, benchmarks: &[&Benchmark], runs: u32) -> Result<bool> {
    let (node, version) = Engine::node()?;
    println!("node {version}\n");
    let bench = Bench {
        hotstep: Engine::hotstep(Target::Host, Some(hotstep.to_owned()))?,
        node,
        runs,
    };
    let script = project::generate_text("debug/debugged.cjs", LOOP)?;
    Ok(bench.tight_loop(&script.to_string_lossy())?
        & bench.launch()?
        & bench.octane(benchmarks)?
        & screen::bench(hotstep)?)
}
