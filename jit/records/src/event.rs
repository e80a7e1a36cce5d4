//! What the engine tells its tools, in the order in which it happens. An event names only what earlier ones introduced.

use std::rc::Rc;

use hotstep_bytecode::{FunctionId, Source, SourceId};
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
    Freed(Freed),
}

/// What no later event names. New code may get the addresses, but no id is used again.
///
/// When this comes depends on the collector, so it differs between a run and its replay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Freed {
    /// In the order of their ids.
    pub codes: Vec<Rc<CodeRecord>>,
    /// Likewise. Their functions go with them.
    pub sources: Vec<SourceId>,
}

impl Freed {
    pub fn has_code(&self, id: CodeId) -> bool {
        self.codes.binary_search_by_key(&id, |it| it.id).is_ok()
    }

    pub fn has_source(&self, id: SourceId) -> bool {
        self.sources.binary_search(&id).is_ok()
    }
}
