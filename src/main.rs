//! The command line: arguments in, one call out.

#![forbid(unsafe_code)]

mod debug;
mod disasm;
mod profile;
mod report;
mod run;
mod script;

use std::error::Error;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The exit status, or what kept the command from running.
type Outcome = Result<i32, Box<dyn Error>>;

/// A debugger and profiler that works inside optimized JavaScript.
#[derive(Parser)]
#[command(version)]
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
    /// Run a script, sample it, and report where its time goes
    Profile(profile::Profile),
    /// Report on a trace
    Report(report::Report),
    /// Run a script, then list its machine code beside the source
    Disasm(disasm::Disasm),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(command) => command.execute(),
        Command::Debug(command) => command.execute(),
        Command::Profile(command) => command.execute(),
        Command::Report(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("hotstep: {error}");
        1
    }) as u8)
}
