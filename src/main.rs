//! The command line: arguments in, one call out.

#![forbid(unsafe_code)]

mod check;
mod dap;
mod debug;
mod disasm;
mod manual;
mod output;
mod perf;
mod profile;
mod replay;
mod report;
mod run;
mod script;
mod tuning;

use std::error::Error;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Names the engine's sources: see `build.rs`.
const BUILD: &str = env!("HOTSTEP_BUILD");

#[global_allocator]
static ALLOCATOR: hotstep_engine::Allocator = hotstep_engine::Allocator;

/// The exit status, or what kept the command from running.
type Outcome = Result<i32, Box<dyn Error>>;

const FIRST_STEPS: &str = "\
First steps:
  hotstep profile app.js    Find what is slow, and what to change
  hotstep debug app.js      Stop before its first statement: c runs, s steps, ? helps
  hotstep record app.js     Keep the run in app.hst, for `hotstep replay app.hst`

Options stand before the file; what follows it belongs to the script.";

/// A debugger and profiler that works inside optimized JavaScript.
#[derive(Parser)]
#[command(version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a script, as node would
    Run(run::Run),
    /// Debug a script, inside its optimized code
    Debug(debug::Debug),
    /// Serve an editor with the Debug Adapter Protocol, on standard input and output
    Dap(dap::Dap),
    /// Run a script, sample it, and report where its time goes
    Profile(profile::Profile),
    /// As `profile`, and log the inputs, so that the run can be replayed
    Record(profile::Record),
    /// Debug a recording, forwards and backwards
    Replay(replay::Replay),
    /// Run a script in both tiers on the same inputs, and show where they first differ
    Check(check::Check),
    /// Report on a trace
    Report(report::Report),
    /// Run a script, then list its machine code beside the source
    Disasm(disasm::Disasm),
    /// Tell what this machine lets the profiler do, and how to get the rest
    Doctor,
    /// Print a script that completes these commands in a shell
    Completions(manual::Completions),
    /// Print the man page: `hotstep manual | man -l -`
    Manual,
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(command) => command.execute(),
        Command::Debug(command) => command.execute(),
        Command::Dap(command) => command.execute(),
        Command::Profile(command) => command.execute(),
        Command::Record(command) => command.execute(),
        Command::Replay(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
        Command::Doctor => output::print(hotstep_profiler::doctor().as_bytes()),
        Command::Completions(command) => command.execute(Cli::command()),
        Command::Manual => manual::execute(Cli::command()),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::warn(error);
        1
    }) as u8)
}
