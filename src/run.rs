//! `hotstep run`

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use clap::Args;
use hotstep_engine::{Engine, Observer, SystemHost};
use hotstep_records::{Event, FunctionId, Tier};

use crate::Outcome;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Run {
    /// At the end, say on standard error how many functions were called, and how many of them ran optimized
    #[arg(long)]
    tier_stats: bool,
    #[command(flatten)]
    script: ScriptArgs,
}

#[derive(Default)]
struct TierStats {
    called: Cell<usize>,
    optimized: RefCell<HashSet<FunctionId>>,
}

impl Observer for TierStats {
    fn event(&self, event: &Event) {
        match event {
            Event::FunctionPrepared(_) => self.called.set(self.called.get() + 1),
            Event::CodeInstalled(code) if code.tier() == Some(Tier::Optimized) => {
                self.optimized
                    .borrow_mut()
                    .extend(code.frames.iter().map(|frame| frame.function));
            }
            _ => {}
        }
    }
}

impl Run {
    pub fn execute(self) -> Outcome {
        let program = self.script.program()?;
        let stats = self.tier_stats.then(Rc::<TierStats>::default);
        let observer = stats.clone().map(|stats| stats as Rc<dyn Observer>);
        let mut engine = Engine::new(
            self.script.options(),
            Box::new(SystemHost::new(&program)),
            observer,
        )?;
        let status = engine.run(&program);
        // The process ends now, which frees everything at once.
        std::mem::forget(engine);
        if let Some(stats) = stats {
            eprintln!(
                "[tiers] {} functions called, {} optimized",
                stats.called.get(),
                stats.optimized.borrow().len()
            );
        }
        Ok(status)
    }
}
