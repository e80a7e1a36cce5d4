//! The arguments that describe generated code to Linux `perf`.

use std::io;
use std::rc::Rc;

use clap::Args;
use hotstep_engine::Observer;
use hotstep_profiler::PerfFiles;

#[derive(Args)]
pub struct PerfArgs {
    /// Write jit-PID.dump, with names, code and lines, for `perf inject --jit`
    #[arg(long, help_heading = "Engine")]
    jitdump: bool,
    /// Write /tmp/perf-PID.map, with names, for `perf report`
    #[arg(long, help_heading = "Engine")]
    perf_map: bool,
}

impl PerfArgs {
    /// It needs code records with details.
    pub fn observer(&self) -> io::Result<Option<Rc<dyn Observer>>> {
        if !self.jitdump && !self.perf_map {
            return Ok(None);
        }
        Ok(Some(Rc::new(PerfFiles::create(
            self.perf_map,
            self.jitdump,
        )?)))
    }
}
