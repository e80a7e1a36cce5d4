//! The arguments of every command that runs a script: the engine's options, the file, and what belongs to the script.

use std::io;
use std::num::NonZeroU64;

use clap::{Args, ValueEnum, ValueHint};
use hotstep_engine::{HeapOptions, Options, Program, Tiering};

#[derive(Clone, Copy, ValueEnum)]
pub enum Tier {
    /// Never optimize
    Baseline,
    /// Optimize what is hot
    Auto,
    /// Optimize every function at its first call, and again, speculating, after a few
    Eager,
}

impl From<Tier> for Tiering {
    fn from(tier: Tier) -> Tiering {
        match tier {
            Tier::Baseline => Tiering::Baseline,
            Tier::Auto => Tiering::Auto,
            Tier::Eager => Tiering::Eager,
        }
    }
}

#[derive(Args)]
pub struct ScriptArgs {
    /// When to optimize
    #[arg(long, value_enum, default_value = "auto", help_heading = "Engine")]
    tier: Tier,
    /// Make every Nth guard that runs fail
    #[arg(long, value_name = "N", help_heading = "Engine")]
    deopt_every: Option<NonZeroU64>,
    /// Collect at least every 1,000 allocations
    #[arg(long, help_heading = "Engine")]
    gc_stress: bool,
    /// Limit the heap [default: 4096]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Engine")]
    max_heap: Option<u32>,
    /// Describe each deopt on standard error
    #[arg(long, help_heading = "Engine")]
    trace_deopt: bool,
    /// Describe each call and return on standard error
    #[arg(long, help_heading = "Engine")]
    trace_calls: bool,
    /// The script, then its own arguments
    #[arg(value_names = ["FILE", "ARGS"], required = true, num_args = 1.., trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,
}

impl ScriptArgs {
    /// For lean code, with no details in its records.
    pub fn options(&self) -> Options {
        let max_bytes = self
            .max_heap
            .map_or(HeapOptions::default().max_bytes, |mib| (mib as usize) << 20);
        Options {
            tiering: self.tier.into(),
            deopt_every: self.deopt_every,
            trace_deopt: self.trace_deopt,
            trace_calls: self.trace_calls,
            heap: HeapOptions {
                stress: self.gc_stress,
                max_bytes,
            },
            ..Options::default()
        }
    }

    /// The file and its arguments.
    pub fn words(&self) -> &[String] {
        &self.command
    }

    pub fn program(&self) -> io::Result<Program> {
        Program::new(self.command[0].as_ref(), &self.command[1..])
    }
}
