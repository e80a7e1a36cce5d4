//! An operation that has left the fast paths, or that the optimizer could not make fast.

use hotstep_bytecode::{FunctionId, Span};
use serde::{Deserialize, Serialize};

/// It may be told more than once. Whether it matters is for samples to say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlowSite {
    pub function: FunctionId,
    pub span: Span,
    pub cause: SlowCause,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SlowCause {
    /// The shapes that filled the inline cache, and the one that did not fit. Each is in words, with the return
    /// address of the code that first made it, or zero.
    Megamorphic(Vec<(String, u64)>),
    /// A named property of an object that has become a hash table.
    Dictionary,
    /// An element was missing, or a store left a gap.
    Holes,
    /// An array keeps its elements in a table, not in a row.
    SparseArray,
    /// The names of the first two functions that a call went to.
    ManyCallees([String; 2]),
    NotInlined {
        callee: String,
        why: String,
    },
}
