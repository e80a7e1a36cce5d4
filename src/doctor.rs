//! `hotstep doctor`

use std::io::{self, ErrorKind, Write};

use crate::Outcome;

pub fn execute() -> Outcome {
    match io::stdout().write_all(hotstep_profiler::doctor().as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(0),
    }
}
