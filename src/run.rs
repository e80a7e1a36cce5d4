//! `hotstep run`

use clap::Args;
use hotstep_engine::{Engine, SystemHost};

use crate::Outcome;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    script: ScriptArgs,
}

impl Run {
    pub fn execute(self) -> Outcome {
        let program = self.script.program()?;
        let mut engine = Engine::new(
            self.script.options(),
            Box::new(SystemHost::new(&program)),
            None,
        )?;
        let status = engine.run(&program);
        // The process ends now, which frees everything at once.
        std::mem::forget(engine);
        Ok(status)
    }
}
