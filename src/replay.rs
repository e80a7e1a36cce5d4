//! `hotstep replay`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use hotstep_replay::{Overrides, Played, Recording, play};

use crate::Outcome;
use crate::script::Tier;

#[derive(Args)]
pub struct Replay {
    /// Play it through, and print the script's output
    #[arg(long)]
    run: bool,
    /// When to optimize [default: as recorded]
    #[arg(long, value_enum, help_heading = "Engine")]
    tier: Option<Tier>,
    /// Describe each deopt on standard error
    #[arg(long, help_heading = "Engine")]
    trace_deopt: bool,
    /// A trace that `hotstep record` or the debugger's `save` wrote
    trace: PathBuf,
}

impl Replay {
    pub fn execute(self) -> Outcome {
        let overrides = Overrides {
            tiering: self.tier.map(Into::into),
            trace_deopt: self.trace_deopt,
        };
        let recording = Recording::open(&self.trace, crate::BUILD, overrides)?;
        Err(play(recording, finish).into())
    }
}

fn finish(Played { status, note }: Played) -> ! {
    if let Some(note) = note {
        // There is nowhere else to say it.
        let _ = writeln!(io::stderr(), "hotstep: {note}");
    }
    std::process::exit(status)
}
