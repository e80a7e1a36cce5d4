//! `hotstep replay`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use hotstep_debugger::{Launch, play_edited};
use hotstep_replay::{Overrides, Played, Recording, play};

use crate::Outcome;
use crate::debug::SessionArgs;
use crate::script::Tier;

#[derive(Args)]
pub struct Replay {
    /// Play it through, and print the script's output
    #[arg(long, conflicts_with_all = ["commands", "files", "batch", "json", "no_tui"])]
    run: bool,
    #[command(flatten)]
    session: SessionArgs,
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
        match (self.run, recording.edits.is_empty()) {
            (false, _) => self.session.debug(Launch::of_recording(recording)?),
            (true, false) => finish(play_edited(recording)?),
            (true, true) => Err(play(recording, finish).into()),
        }
    }
}

fn finish(Played { status, note }: Played) -> ! {
    if let Some(note) = note {
        // There is nowhere else to say it.
        let _ = writeln!(io::stderr(), "hotstep: {note}");
    }
    std::process::exit(status)
}
