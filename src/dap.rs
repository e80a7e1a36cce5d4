//! `hotstep dap`

use clap::Args;

use crate::Outcome;

#[derive(Args)]
pub struct Dap {}

impl Dap {
    pub fn execute(self) -> Outcome {
        hotstep_debugger::serve_dap(crate::BUILD)?;
        Ok(0)
    }
}
