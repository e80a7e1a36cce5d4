//! `hotstep check`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use hotstep_debugger::{Verdict, check};

use crate::Outcome;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Check {
    /// Where to write a recording if the tiers differ [default: a new file, named after the script]
    #[arg(short, long, value_name = "TRACE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    script: ScriptArgs,
}

impl Check {
    pub fn execute(self) -> Outcome {
        let verdict = check(&self.script.program()?, self.script.options(), self.output)?;
        // Standard output is the script's. The status tells the verdict even if this cannot.
        let _ = writeln!(io::stderr(), "{verdict}");
        Ok(matches!(verdict, Verdict::Differs(..)).into())
    }
}
