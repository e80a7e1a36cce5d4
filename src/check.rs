//! `hotstep check`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use hotstep_debugger::{Extent, Verdict, check};

use crate::Outcome;
use crate::output::{Meter, warn};
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Check {
    /// Where to write a recording if the tiers differ [default: a new file, named after the script]
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    /// Also compare the callers' frames, and the first values in each object
    #[arg(long)]
    deep: bool,
    /// End the script after so many calls and loop iterations
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    #[command(flatten)]
    script: ScriptArgs,
}

impl Check {
    pub fn execute(self) -> Outcome {
        let extent = Extent {
            is_deep: self.deep,
            ticks: self.ticks,
        };
        let (mut meter, mut has_warned) = (Meter::new(), false);
        let progress = |done: usize, total: Option<usize>| match total {
            Some(total) => {
                meter.show(|| format!("comparing the optimized run: {}%", 100 * done / total))
            }
            // The script may be writing to the terminal, so this is a whole line.
            None if !has_warned && meter.is_due() => {
                has_warned = true;
                warn("looking at every statement takes long; `--ticks N` ends the script sooner");
            }
            None => {}
        };
        let verdict = check(
            &self.script.program()?,
            self.script.options(),
            extent,
            self.output,
            progress,
        )?;
        drop(meter);
        // Standard output is the script's. The status tells the verdict even if this cannot.
        let _ = writeln!(io::stderr(), "{verdict}");
        Ok(matches!(verdict, Verdict::Differs(..)).into())
    }
}
