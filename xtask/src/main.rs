//! Benchmarks and long sweeps: `cargo xtask --help`.

#![forbid(unsafe_code)]

mod bench;
mod bench_debug;
mod bench_profile;
mod bench_record;
mod board;
mod builtins;
mod check;
mod commands;
mod dap;
mod dist;
mod engine;
mod exports;
mod fuzz;
mod guest;
mod octane;
mod optimizer;
mod oracle;
mod profiling;
mod project;
mod regexps;
mod replay;
mod screen;
mod soak;
mod test262;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use engine::{Engine, Target};
use octane::Work;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Benchmarks and long sweeps.
///
/// The peers are `node` and `jsc` from PATH, or from the variables NODE and JSC. ARM_CARGO names
/// another cargo for the AArch64 build.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Cli {
    #[command(subcommand)]
    task: Option<Task>,
}

#[derive(Subcommand)]
enum Task {
    /// Fetch the pinned npm programs into .cache/, and write Octane's scripts (the default)
    Fetch,
    /// Time Octane's fixed work beside node and jsc
    Bench {
        /// Benchmarks to run [default: all]
        names: Vec<String>,
        /// Compare `--tier baseline` with `--tier auto`, in place of the peers
        #[arg(long)]
        tiers: bool,
        /// Run each so many times, and keep the fastest
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Time the standard library at two sizes, beside node
    Builtins {
        /// Only the cases whose name contains this
        filter: Option<String>,
        /// Run each so many times, and keep the fastest
        #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Time the pinned npm programs beside node, and compare their results
    Programs {
        /// Programs to run [default: all]
        names: Vec<String>,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Time programs in modern style beside node, and compare their results
    Modern {
        /// Programs to run [default: all]
        names: Vec<String>,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Time each command and each report format on one program at three sizes, beside node
    Commands(Binary),
    /// Check that the optimizer's time is near linear, up to 100,000 operations
    CompileTime(Hotstep),
    /// Check that no deopt keeps repeating in Octane, the modern programs or the npm programs
    DeoptLoops(Hotstep),
    /// Count the instructions of hot loops on x86-64 and on AArch64
    LoopSizes(Hotstep),
    /// Run generated programs in every tier, and compare their results
    Fuzz {
        /// The first seed
        #[arg(long, default_value_t = 1)]
        first: u32,
        #[arg(long, default_value_t = 200)]
        count: u32,
        /// Go on for so long, in place of a count
        #[arg(long, conflicts_with = "count")]
        minutes: Option<u32>,
        /// Run the AArch64 build
        #[arg(long)]
        arm: bool,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Run generated regular expressions beside node, and compare what they find
    Regexps {
        /// The first seed
        #[arg(long, default_value_t = 1)]
        first: u32,
        #[arg(long, default_value_t = 4000)]
        count: u32,
        /// Run the AArch64 build
        #[arg(long)]
        arm: bool,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Run Octane's own checks
    Octane {
        /// Benchmarks to run [default: all]
        names: Vec<String>,
        /// Do only the work that each check needs
        #[arg(long)]
        short: bool,
        /// Run the AArch64 build
        #[arg(long)]
        arm: bool,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Run a test262 checkout, and list the failures
    Test262 {
        /// The folder that holds harness/ and test/
        path: PathBuf,
        /// Only the cases whose path contains this
        filter: Option<String>,
        /// Only every Nth case
        #[arg(long, value_name = "N", default_value = "1")]
        sample: std::num::NonZeroUsize,
        /// Run the AArch64 build
        #[arg(long)]
        arm: bool,
        #[command(flatten)]
        hotstep: Hotstep,
    },
    /// Profile under a real ARM kernel in qemu-system, with a PMU and with none
    Board(Binaries),
    /// Build release archives for both ISAs, and try the ARM one in qemu-system
    Dist {
        /// Where to put them
        #[arg(short, long, value_name = "FOLDER", default_value = "target/dist")]
        output: PathBuf,
        #[command(flatten)]
        binaries: Binaries,
    },
    /// Measure what profiling costs, beside `node --cpu-prof`
    BenchProfile {
        /// Benchmarks to run [default: all]
        names: Vec<String>,
        /// Run each so many times, and keep the fastest
        #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Profile a known split of work among inlined functions: as root, as a plain user, and up to a Ctrl-C
    Truth(Binary),
    /// Check that memory stays flat in a long run, under `run`, `profile`, `record` and `debug` at once
    Soak {
        #[arg(long, default_value_t = 1800, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Open the HTML, SVG and pprof exports in Chromium, xmllint and pprof
    Exports(Binary),
    /// Profile Octane, and count the samples that lack a name
    Names {
        /// Do only the work that each check needs
        #[arg(long)]
        short: bool,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Record on each ISA and replay on the other: the scripts of tests/recorded, Octane and the npm programs
    Replay {
        /// Shorten Octane, and leave the npm programs out
        #[arg(long)]
        short: bool,
        /// Only the scripts
        #[arg(long, conflicts_with = "short")]
        scripts: bool,
        #[command(flatten)]
        binaries: Binaries,
    },
    /// Measure what recording costs, and how long it takes to go back in a long run
    BenchRecord {
        /// Benchmarks to run [default: all]
        names: Vec<String>,
        /// Run each so many times, and keep the fastest
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        /// The length of the long run
        #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
        seconds: u32,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Time the debugger's screen, from a key to its last byte, in large programs
    BenchScreen(Binary),
    /// Draw the README's picture, from the debugger's screen
    Picture(Binary),
    /// Test `hotstep dap` with VS Code's test client
    Dap(Binary),
    /// Measure what breakpoints, conditions, watchpoints, a launch and a step cost, beside node's inspector
    BenchDebug {
        /// Benchmarks of Octane to run [default: all]
        names: Vec<String>,
        /// Run each so many times, and keep the fastest
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
        runs: u32,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Compare every variable at every stop point with the baseline's: generated programs, Octane and test262
    Oracle {
        /// The first seed
        #[arg(long, default_value_t = 1)]
        first: u32,
        /// How many programs to generate
        #[arg(long, default_value_t = 20)]
        count: u32,
        /// End each run after so many calls and loop iterations
        #[arg(long, default_value_t = 100_000)]
        ticks: u64,
        /// Run the AArch64 build
        #[arg(long)]
        arm: bool,
        #[command(flatten)]
        test262: oracle::Test262,
        #[command(flatten)]
        hotstep: Binary,
    },
    /// Run Octane's checks in every tier and stress mode, the oracle and the replays, on both ISAs; and all of a test262
    Full {
        #[arg(long, value_name = "N", default_value_t = 10_007)]
        deopt_every: u32,
        #[command(flatten)]
        test262: oracle::Test262,
    },
}

#[derive(Args)]
struct Hotstep {
    /// Use this binary, and build nothing
    #[arg(long = "hotstep", value_name = "BINARY")]
    binary: Option<PathBuf>,
    /// Engine options
    #[arg(last = true)]
    options: Vec<String>,
}

#[derive(Args)]
struct Binary {
    /// Use this binary, and build nothing
    #[arg(long, value_name = "BINARY")]
    hotstep: Option<PathBuf>,
}

impl Binary {
    fn path(self) -> Result<PathBuf> {
        self.hotstep.map_or_else(|| engine::build(Target::Host), Ok)
    }

    fn engine(self) -> Result<Engine> {
        Engine::hotstep(Target::Host, self.hotstep)
    }
}

#[derive(Args)]
struct Binaries {
    #[command(flatten)]
    host: Binary,
    /// Use this AArch64 binary, and build none
    #[arg(long, value_name = "BINARY")]
    arm_hotstep: Option<PathBuf>,
}

impl Binaries {
    fn arm(&mut self) -> Result<PathBuf> {
        self.arm_hotstep
            .take()
            .map_or_else(|| engine::build(Target::Aarch64), Ok)
    }
}

impl Hotstep {
    fn engine(self, target: Target) -> Result<Engine> {
        Ok(Engine::hotstep(target, self.binary)?.with_options(&self.options))
    }
}

/// Whether everything passed.
fn run(task: Task) -> Result<bool> {
    match task {
        Task::Fetch => {
            for benchmark in octane::select(&[])? {
                benchmark.script(Work::Fixed)?;
                benchmark.script(Work::Short)?;
            }
            println!("programs: {}", project::programs()?.display());
            println!(
                "run one:  hotstep run {} {}",
                engine::loader()?.display(),
                project::cache("octane/NAME.js").display()
            );
            Ok(true)
        }
        Task::Bench {
            names,
            tiers,
            runs,
            hotstep,
        } => {
            let benchmarks = octane::select(&names)?;
            bench::run(hotstep.engine(Target::Host)?, &benchmarks, tiers, runs)
        }
        Task::Builtins {
            filter,
            runs,
            hotstep,
        } => builtins::run(
            &hotstep.engine(Target::Host)?,
            &filter.unwrap_or_default(),
            runs,
        ),
        Task::Programs { names, hotstep } => bench::programs(
            hotstep.engine(Target::Host)?,
            bench::npm_programs()?,
            &names,
        ),
        Task::Modern { names, hotstep } => {
            bench::programs(hotstep.engine(Target::Host)?, optimizer::modern()?, &names)
        }
        Task::Commands(hotstep) => commands::run(&hotstep.engine()?),
        Task::CompileTime(hotstep) => optimizer::compile_time(&hotstep.engine(Target::Host)?),
        Task::DeoptLoops(hotstep) => optimizer::deopt_loops(&hotstep.engine(Target::Host)?),
        Task::LoopSizes(hotstep) => optimizer::instruction_counts(&hotstep.engine(Target::Host)?),
        Task::Fuzz {
            first,
            count,
            minutes,
            arm,
            hotstep,
        } => fuzz::run(
            &hotstep.engine(if arm { Target::Aarch64 } else { Target::Host })?,
            first,
            count,
            minutes.map(|minutes| std::time::Duration::from_secs(60 * u64::from(minutes))),
        ),
        Task::Regexps {
            first,
            count,
            arm,
            hotstep,
        } => regexps::run(
            &hotstep.engine(if arm { Target::Aarch64 } else { Target::Host })?,
            first,
            count,
        ),
        Task::Octane {
            names,
            short,
            arm,
            hotstep,
        } => {
            let benchmarks = octane::select(&names)?;
            let engine = hotstep.engine(if arm { Target::Aarch64 } else { Target::Host })?;
            check::octane(
                &engine,
                &benchmarks,
                if short { Work::Short } else { Work::Fixed },
            )
        }
        Task::Test262 {
            path,
            filter,
            sample,
            arm,
            hotstep,
        } => {
            let suite = test262::Suite::open(&path, filter.as_deref(), sample.get())?;
            suite.run(&hotstep.engine(if arm { Target::Aarch64 } else { Target::Host })?)
        }
        Task::Board(mut binaries) => board::check(&binaries.arm()?, &binaries.host.engine()?),
        Task::Dist {
            output,
            mut binaries,
        } => {
            let arm = binaries.arm()?;
            dist::run(&binaries.host.path()?, &arm, &output)
        }
        Task::BenchProfile {
            names,
            runs,
            hotstep,
        } => {
            let benchmarks = octane::select(&names)?;
            bench_profile::run(&hotstep.engine()?, &benchmarks, runs)
        }
        Task::Exports(hotstep) => exports::check(&hotstep.engine()?),
        Task::Soak { seconds, hotstep } => soak::run(&hotstep.path()?.canonicalize()?, seconds),
        Task::Truth(hotstep) => profiling::truth(&hotstep.path()?),
        Task::Names { short, hotstep } => profiling::names(
            &hotstep.engine()?,
            if short { Work::Short } else { Work::Fixed },
        ),
        Task::Replay {
            short,
            scripts,
            mut binaries,
        } => {
            let arm = Engine::hotstep(Target::Aarch64, Some(binaries.arm()?))?;
            let work = if short { Work::Short } else { Work::Fixed };
            replay::run(&binaries.host.engine()?, &arm, (!scripts).then_some(work))
        }
        Task::BenchRecord {
            names,
            runs,
            seconds,
            hotstep,
        } => bench_record::run(&hotstep.engine()?, &octane::select(&names)?, runs, seconds),
        Task::BenchScreen(hotstep) => screen::bench(&std::path::absolute(hotstep.path()?)?),
        Task::Picture(hotstep) => screen::picture(&std::path::absolute(hotstep.path()?)?),
        Task::Dap(hotstep) => dap::check(&hotstep.path()?),
        Task::BenchDebug {
            names,
            runs,
            hotstep,
        } => bench_debug::run(
            &std::path::absolute(hotstep.path()?)?,
            &octane::select(&names)?,
            runs,
        ),
        Task::Oracle {
            first,
            count,
            ticks,
            arm,
            test262,
            hotstep,
        } => {
            let target = if arm { Target::Aarch64 } else { Target::Host };
            oracle::run(
                &Engine::hotstep(target, hotstep.hotstep)?,
                first..first.saturating_add(count),
                ticks,
                &test262,
            )
        }
        Task::Full {
            deopt_every,
            test262,
        } => check::full(deopt_every, &test262),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse().task.unwrap_or(Task::Fetch)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
