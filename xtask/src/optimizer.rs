//! Measures of the optimizer itself: how its time grows, whether deopts repeat, and how its loops compare across ISAs.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::engine::{self, Engine, Finished};
use crate::octane::{self, Work};
use crate::{Result, bench, project};

/// A name, and the arguments that run it.
pub type Workload = (String, Vec<OsString>);

/// The programs in modern style.
pub fn modern() -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for entry in std::fs::read_dir(project::root().join("xtask/js/modern"))? {
        let path = entry?.path();
        let name = path.file_stem().unwrap_or_default().display().to_string();
        workloads.push((name, vec![path.into()]));
    }
    workloads.sort();
    Ok(workloads)
}

fn octane_and_modern(work: Work) -> Result<Vec<Workload>> {
    let mut workloads = Vec::new();
    for benchmark in octane::select(&[])? {
        let arguments = vec![engine::loader()?.into(), benchmark.script(work)?.into()];
        workloads.push((benchmark.name.to_owned(), arguments));
    }
    Ok([workloads, modern()?].concat())
}

fn succeed(engine: &Engine, arguments: &[OsString]) -> Result<Finished> {
    let run = engine.run(arguments)?;
    match run.status.success() {
        true => Ok(run),
        false => Err(run.summary().into()),
    }
}

/// Statements to repeat, in which `#` is the number of the copy, modulo 64.
const BODIES: [(&str, &str); 5] = [
    ("arithmetic", "v# = (a + v# * 3 + o.x) & 1023; a ^= v#;"),
    (
        "branches",
        "if ((a + #) & 1) v# = a + 1; else a = (v# + o.x) & 255;",
    ),
    (
        "loops",
        "for (let i = 0; i < 2; i++) v# = (v# + list[i]) & 255;",
    ),
    (
        "objects",
        "{ const p = { x: a, y: v# }; if (a & 1) p.x = #; v# = (p.x + p.y) & 255; }",
    ),
    ("calls", "try { v# = g(a, #); } catch { a = 0; }"),
];
/// An operation of the longest function may cost so many times one of the shortest, which has a sixteenth as many.
const MOST_GROWTH: f64 = 4.0;

/// Prints the time for functions of up to 100,000 operations, and says whether it is near linear.
pub fn compile_time(hotstep: &Engine) -> Result<bool> {
    let engine = hotstep.with_options(&["--tier", "eager", "--phase-stats"]);
    let variables: Vec<_> = (0..64).map(|n| format!("v{n} = {n}")).collect();
    // The operations and the milliseconds of one compilation, by the mean of those that speculate and those that do not.
    let measure = |body: &str, copies: usize| -> Result<(f64, f64)> {
        let copy = |n: usize| body.replace('#', &(n % 64).to_string());
        let text = format!(
            "function g(p, q) {{ return p + q; }}\nfunction f(a, o, list) {{ var {};\n{}\nreturn a + v0; }}\n\
             for (let n = 0; n < 6; n++) f.apply(null, [n, {{ x: 1 }}, [1, 2]]);",
            variables.join(", "),
            (0..copies).map(copy).collect::<Vec<_>>().join("\n")
        );
        let run = succeed(&engine, &[project::generate_text("long.js", &text)?.into()])?;
        let total = run.output.lines().last().unwrap_or_default().split(' ');
        match total
            .filter_map(|word| word.parse().ok())
            .collect::<Vec<f64>>()[..]
        {
            [milliseconds, _, operations, longest] => {
                Ok((longest, milliseconds * longest / operations))
            }
            _ => Err(run.summary().into()),
        }
    };
    println!(
        "{:12}{:>12}{:>10}{:>20}",
        "", "operations", "ms", "us per operation"
    );
    let mut is_linear = true;
    for (name, body) in BODIES {
        let for_each_copy = measure(body, 200)?.0 - measure(body, 100)?.0;
        let mut costs = Vec::new();
        for wanted in [6_250.0, 25_000.0, 100_000.0] {
            // The optimizer reads a wall clock, so the fastest of a few runs counts.
            let copies = (100.0 * wanted / for_each_copy) as usize;
            let (operations, mut milliseconds) = measure(body, copies)?;
            for _ in 0..2 {
                milliseconds = milliseconds.min(measure(body, copies)?.1);
            }
            let cost = 1e3 * milliseconds / operations;
            println!("{name:12}{operations:>12}{milliseconds:>10.1}{cost:>20.2}");
            costs.push(cost);
        }
        is_linear &= costs[2] <= MOST_GROWTH * costs[0];
    }
    Ok(is_linear)
}

/// A guard fails once in each piece of code that has inlined it, and in each frame of a recursion that is in such code.
const MOST_REPEATS: usize = 50;

/// Prints each workload's most frequent deopt, and says whether none is a loop.
pub fn deopt_loops(hotstep: &Engine) -> Result<bool> {
    let engine = hotstep.with_options(&["--trace-deopt"]);
    let mut has_none = true;
    for (name, arguments) in [octane_and_modern(Work::Fixed)?, bench::npm_programs()?].concat() {
        let run = succeed(&engine, &arguments)?;
        let mut counts = BTreeMap::<_, usize>::new();
        for deopt in run
            .output
            .lines()
            .filter_map(|line| line.strip_prefix("[deopt] "))
        {
            *counts
                .entry(deopt.split(" (").next().unwrap_or(deopt))
                .or_default() += 1;
        }
        let total: usize = counts.values().sum();
        let (deopt, most) =
            (counts.into_iter().max_by_key(|&(_, count)| count)).unwrap_or_default();
        let deopt = deopt.rsplit('/').next().unwrap_or_default();
        println!("{name:14}{total:>6} deopts, at most {most:>3} alike  {deopt}");
        has_none &= most <= MOST_REPEATS;
    }
    Ok(has_none)
}

/// AArch64's loops may have so many times the instructions of x86-64's, which can use memory as an operand.
const MOST_INSTRUCTIONS: f64 = 1.25;

/// The instructions of each innermost loop in a listing's optimized code: from a label to the jump back that follows a poll.
fn loop_lengths(listing: &str) -> Vec<usize> {
    let (mut labels, mut lengths) = (BTreeMap::new(), Vec::new());
    let (mut count, mut is_polling, mut last_loop) = (0_usize, false, 0);
    for line in listing.lines().map(str::trim) {
        if line.starts_with("== ") {
            labels.clear();
        } else if line == "; Poll" {
            is_polling = true;
        } else if line.starts_with("0x") {
            count += 1;
            let target = line.rsplit(' ').next().and_then(|label| labels.get(label));
            if let Some(&start) = target.filter(|_| is_polling) {
                lengths.extend((start >= last_loop).then_some(count - start));
                (is_polling, last_loop) = (false, count);
            }
        } else if let Some(label) = line.strip_suffix(':') {
            labels.insert(label, count);
        }
    }
    lengths
}

/// Prints the instructions in the innermost loops that were hot enough to be optimized, on both ISAs.
pub fn instruction_counts(hotstep: &Engine) -> Result<bool> {
    println!(
        "{:14}{:>8}{:>10}{:>10}{:>8}",
        "", "loops", "x86-64", "AArch64", "ratio"
    );
    let mut logarithms = Vec::new();
    for (name, arguments) in octane_and_modern(Work::Short)? {
        let lengths = |isa| -> Result<Vec<usize>> {
            let engine = hotstep.doing("disasm").with_options(&["--target", isa]);
            Ok(loop_lengths(&succeed(&engine, &arguments)?.output))
        };
        let (x86, arm) = (lengths("x86-64")?, lengths("aarch64")?);
        let [ours, theirs] = [&x86, &arm].map(|lengths| lengths.iter().sum::<usize>());
        if ours > 0 {
            let ratio = theirs as f64 / ours as f64;
            println!(
                "{name:14}{:>8}{ours:>10}{theirs:>10}{ratio:>8.2}",
                x86.len()
            );
            logarithms.push(ratio.ln());
        }
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    println!("{:42}{mean:>8.2}", "geometric mean");
    Ok(mean <= MOST_INSTRUCTIONS)
}
