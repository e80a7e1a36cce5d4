//! What profiling costs, beside `node --cpu-prof`: time during a run, memory over a long one, and a large report.

use std::fs::File;
use std::path::{Path, PathBuf};

use hotstep_trace::{Micros, Reader, Record, Writer};

use crate::engine::{Engine, Finished, loader};
use crate::octane::{self, Benchmark, Work};
use crate::profiling::{announce, report};
use crate::{Result, project};

const MOST_OVERHEAD: f64 = 1.03;
const MILLION: usize = 1_000_000;
const REPORT_SECONDS: f64 = 1.0;
const REPORT_MEGABYTES: f64 = 300.0;
/// What a run ten times as long may add to the peak: the first touches of the sample buffer's pages.
const GROWTH_MEGABYTES: f64 = 1.0;
pub const FORMATS: [&str; 9] = [
    "text",
    "json",
    "html",
    "svg",
    "folded",
    "pprof",
    "firefox",
    "cpuprofile",
    "perfetto",
];

/// Changing stacks, and no allocation, for the milliseconds that its argument gives.
const STEADY: &str = "\
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
for (const end = Date.now() + +process.argv[2]; Date.now() < end; ) fib(27);
";

fn trace() -> PathBuf {
    project::cache("octane/bench.hst")
}

fn profiling(hotstep: &Engine) -> Engine {
    hotstep
        .doing("profile")
        .with_options(&[Path::new("-o"), &trace()])
}

pub fn succeeded(run: Result<Finished>) -> Result<Finished> {
    let run = run?;
    if run.status.success() {
        Ok(run)
    } else {
        Err(run.summary().into())
    }
}

fn megabytes(run: &Finished) -> f64 {
    run.peak_bytes as f64 / 1e6
}

fn verdict(holds: bool, found: String) -> Result<String> {
    if holds { Ok(found) } else { Err(found.into()) }
}

/// The engines take turns, so that a busy spell meets all of them. Each one's fastest run counts.
fn overhead(hotstep: &Engine, benchmarks: &[&Benchmark], runs: u32) -> Result<String> {
    let (node, version) = Engine::node()?;
    let folder = format!("--cpu-prof-dir={}", project::cache("octane").display());
    let sampled = node.with_options(&["--cpu-prof", "--cpu-prof-name=bench.cpuprofile", &folder]);
    let engines = [hotstep.clone(), profiling(hotstep), node, sampled];
    println!("CPU ms at 1 kHz, beside node {version}");
    println!(
        "{:14}      run  profile   ratio  trace MB     node  --cpu-prof   ratio",
        ""
    );
    let (mut ours, mut theirs) = (0.0, 0.0);
    for benchmark in benchmarks {
        let arguments = [loader()?, benchmark.script(Work::Fixed)?];
        let mut least = [f64::INFINITY; 4];
        for _ in 0..runs {
            for (engine, least) in engines.iter().zip(&mut least) {
                *least = least.min(succeeded(engine.run(&arguments))?.cpu.as_secs_f64() * 1e3);
            }
        }
        let [run, profile, node, sampled] = least;
        println!(
            "{:14}{run:9.0}{profile:9.0}{:8.3}{:10.1}{node:9.0}{sampled:12.0}{:8.3}",
            benchmark.name,
            profile / run,
            trace().metadata()?.len() as f64 / 1e6,
            sampled / node,
        );
        (ours, theirs) = (ours + (profile / run).ln(), theirs + (sampled / node).ln());
    }
    let [ours, theirs] = [ours, theirs].map(|sum| (sum / benchmarks.len() as f64).exp());
    verdict(
        ours <= MOST_OVERHEAD && ours - 1.0 <= (theirs - 1.0) / 2.0,
        format!("{ours:.3}x, and {theirs:.3}x for node (geometric means)"),
    )
}

/// A real profile of a large program, with its samples repeated at its end.
fn million_samples(hotstep: &Engine) -> Result<PathBuf> {
    let script = octane::select(&["typescript".into()])?[0].script(Work::Fixed)?;
    succeeded(
        profiling(hotstep)
            .with_options(&["--rate", "10000"])
            .run_script(&script),
    )?;
    project::generate("octane/million.hst", |file| {
        let mut reader = Reader::open(File::open(trace())?)?;
        let mut writer = Writer::new(file, reader.isa)?;
        writer.write(Micros(0), &Record::Start(reader.start.clone()))?;
        let (mut batches, mut count) = (Vec::new(), 0);
        while let Some((time, record)) = reader.next_record()? {
            if let Record::End(_) = record {
                let mut end = time;
                for index in (0..batches.len()).cycle() {
                    let batch: &mut hotstep_trace::Samples = &mut batches[index];
                    for sample in &mut batch.samples {
                        sample.time.0 += time.0;
                        end = end.max(sample.time);
                    }
                    writer.write(end, &Record::Samples(batch.clone()))?;
                    count += batch.samples.len();
                    if count >= MILLION {
                        break;
                    }
                }
                writer.write(end, &record)?;
            } else {
                writer.write(time, &record)?;
            }
            if let Record::Samples(batch) = record {
                count += batch.samples.len();
                batches.push(batch);
            }
        }
        Ok(writer.flush()?)
    })
}

fn large_report(hotstep: &Engine, runs: u32) -> Result<String> {
    let trace = million_samples(hotstep)?;
    println!(
        "\nreport on {} samples",
        report(hotstep, &[], &trace)?["samples"]
    );
    let mut slowest = (0.0, 0.0);
    for format in FORMATS {
        let report = hotstep.doing("report");
        let report = report.with_options(&["-o", "/dev/null", "--format", format]);
        let all = (0..runs.min(3)).map(|_| succeeded(report.run(&[&trace])));
        let all = all.collect::<Result<Vec<_>>>()?;
        let fastest = all
            .iter()
            .min_by_key(|run| run.cpu)
            .expect("there is a run");
        let (seconds, megabytes) = (fastest.cpu.as_secs_f64(), megabytes(fastest));
        println!("{format:14}{seconds:7.2} s{megabytes:7.0} MB");
        slowest = (seconds.max(slowest.0), megabytes.max(slowest.1));
    }
    let (seconds, megabytes) = slowest;
    verdict(
        seconds < REPORT_SECONDS && megabytes < REPORT_MEGABYTES,
        format!("at most {seconds:.2} s and {megabytes:.0} MB"),
    )
}

fn long_run(hotstep: &Engine) -> Result<String> {
    let script = project::generate_text("octane/steady.js", STEADY)?;
    let profile = profiling(hotstep).with_options(&["--rate", "10000"]);
    let measure = |milliseconds: &str| -> Result<_> {
        let run = succeeded(profile.run(&[script.as_path(), milliseconds.as_ref()]))?;
        Ok((
            megabytes(&run),
            report(hotstep, &[], &trace())?["samples"].clone(),
        ))
    };
    let ((short, few), (long, many)) = (measure("3000")?, measure("30000")?);
    verdict(
        long - short < GROWTH_MEGABYTES,
        format!("{short:.1} MB with {few} samples, {long:.1} MB with {many}"),
    )
}

/// Prints each figure, and says whether all meet their targets.
pub fn run(hotstep: &Engine, benchmarks: &[&Benchmark], runs: u32) -> Result<bool> {
    // A child's peak starts at this program's, so this goes before a trace is held here.
    Ok(announce("peak memory", long_run(hotstep))
        & announce("overhead", overhead(hotstep, benchmarks, runs))
        & announce("a million samples", large_report(hotstep, runs)))
}
