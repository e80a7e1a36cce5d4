//! `hotstep run`

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use clap::Args;
use hotstep_debugger::GdbAnnouncer;
use hotstep_engine::{Engine, Observer, Options, SystemHost};
use hotstep_records::{Event, FunctionId, Tier};

use crate::Outcome;
use crate::perf::PerfArgs;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Run {
    /// At the end, say on standard error how many functions were called, and how many of them ran optimized
    #[arg(long, conflicts_with = "PerfArgs")]
    tier_stats: bool,
    /// Describe all code to gdb, so that it can break on lines of JavaScript and show their frames
    #[arg(long, conflicts_with_all = ["tier_stats", "PerfArgs"])]
    gdb: bool,
    #[command(flatten)]
    perf: PerfArgs,
    #[command(flatten)]
    tuning: crate::tuning::TuningArgs,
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
        let mut observer = stats.clone().map(|stats| stats as Rc<dyn Observer>);
        let mut options = self.tuning.apply(self.script.options());
        if self.gdb {
            // In observable code, each statement has an instruction of its own, at which every variable has a place.
            options = Options {
                observable: true,
                details: true,
                ..options
            };
            observer = Some(Rc::<GdbAnnouncer>::default());
        }
        if let Some(files) = self.perf.observer()? {
            (options.details, observer) = (true, Some(files));
        }
        let mut engine = Engine::new(options, Box::new(SystemHost::new(&program)), observer)?;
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
