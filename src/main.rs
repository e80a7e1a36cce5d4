//! The command line: arguments in, one call out.

#![forbid(unsafe_code)]

mod disasm;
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
    /// Run a script, then list its machine code beside the source
    Disasm(disasm::Disasm),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(command) => command.execute(),
        Command::Disasm(command) => command.execute(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("hotstep: {error}");
        1
    }) as u8)
}
