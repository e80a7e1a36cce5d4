//! The optimizing compiler. It reads bytecode and a [`Snapshot`] of feedback, never the heap, and returns code and records.
//!
//! `build` makes an SSA `graph`, inlining as it goes; the `passes` improve it; the `backend` lowers it, allocates
//! registers and emits. It takes any function up to [`MOST_OPERATIONS`] long, in time that is near linear in its size.

#![forbid(unsafe_code)]

mod backend;
mod build;
mod graph;
mod passes;

use std::fmt;
use std::rc::Rc;

use hotstep_bytecode::BytecodeOffset;
use hotstep_codegen::{CodeOptions, Compiled, Stubs};
use hotstep_feedback::{Prepared, Snapshot};

use crate::graph::Graph;
pub use crate::passes::Pass;

pub const MOST_OPERATIONS: usize = 200_000;
/// Each frame state lists a chunk for every eight slots, so their product with the operations is bounded too.
const MOST_SLOTS_BY_OPERATIONS: usize = 200_000_000;

pub struct Request<'a> {
    pub function: Rc<Prepared>,
    /// The `LoopHeader` at which the code takes over a baseline frame.
    pub osr: Option<BytecodeOffset>,
    /// Without it, every operation is generic, and the code gathers feedback until the function's budget is used up.
    pub speculate: bool,
    /// No guard runs earlier than its own operation.
    pub cautious: bool,
    pub options: CodeOptions,
    pub stubs: &'a Stubs,
}

/// Why a function stays in the baseline tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declined {
    TooLarge { operations: usize, slots: u32 },
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Declined::TooLarge { operations, slots } = self;
        write!(
            f,
            "it is too large, with {operations} operations on {slots} slots"
        )
    }
}

pub fn compile(request: Request, snapshot: &mut dyn Snapshot) -> Result<Compiled, Declined> {
    let graph = optimize(&request, snapshot, Pass::Layout)?;
    Ok(backend::generate(&graph, &request))
}

/// The graph as text, after all passes up to `last`.
pub fn graph_text(
    request: &Request,
    snapshot: &mut dyn Snapshot,
    last: Pass,
) -> Result<String, Declined> {
    optimize(request, snapshot, last).map(|graph| graph.to_string())
}

fn optimize(request: &Request, snapshot: &mut dyn Snapshot, last: Pass) -> Result<Graph, Declined> {
    let (operations, slots) = (
        request.function.bytecode.ops.len(),
        request.function.bytecode.slot_count,
    );
    if operations > MOST_OPERATIONS || operations * slots as usize > MOST_SLOTS_BY_OPERATIONS {
        return Err(Declined::TooLarge { operations, slots });
    }
    let mut graph = build::build(request, snapshot);
    for pass in Pass::ALL.into_iter().take_while(|&pass| pass <= last) {
        pass.run(&mut graph, request.options.observable);
    }
    Ok(graph)
}
