//! What the engine tells its tools, in the order in which it happens. An event names only what earlier ones introduced.

use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Source};
use serde::{Deserialize, Serialize};

use crate::{CodeId, CodeRecord, Deopt, FunctionRecord, SlowSite};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event {
    SourceLoaded(Rc<Source>),
    /// A function got its bytecode.
    FunctionPrepared(Rc<FunctionRecord>),
    /// The first is that of the stubs.
    CodeInstalled(Rc<CodeRecord>),
    /// Optimized code will not be entered again. Frames that are in it leave when their calls return.
    CodeInvalidated {
        code: CodeId,
        cause: String,
    },
    /// The optimizer would not compile a function.
    Declined {
        function: FunctionId,
        why: String,
    },
    Deopt(Deopt),
    /// Only if a tool asked for them.
    SlowSite(SlowSite),
    Collected {
        full: bool,
        live_bytes: u64,
    },
}
