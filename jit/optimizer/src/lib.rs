//! The optimizing compiler. It reads bytecode and a [`Snapshot`] of feedback, never the heap, and returns code and records.
//!
//! `build` makes an SSA `graph`, inlining as it goes; the `passes` improve it; the `backend` lowers it, allocates
//! registers and emits. It takes any function up to [`MOST_OPERATIONS`] long, in time that is near linear in its size.

#![forbid(unsafe_code)]

mod backend;
mod build;
mod draft;
mod graph;
mod passes;
mod tuning;

use std::fmt;
use std::rc::Rc;

use hotstep_bytecode::BytecodeOffset;
use hotstep_codegen::{CodeOptions, Compiled, Stubs};
use hotstep_feedback::{Prepared, Snapshot};

pub use crate::draft::{Draft, GraphLine};
use crate::graph::Graph;
pub use crate::passes::Pass;
use crate::tuning::Stopwatch;
pub use crate::tuning::{PhaseStats, Tuning};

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
    pub tuning: Tuning,
    pub stubs: &'a Stubs,
}

/// Allocating registers takes cubic time in this.
const MOST_LOOP_DEPTH: usize = 32;

/// Why a function stays in the baseline tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declined {
    TooLarge { operations: usize, slots: u32 },
    TooDeep,
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Declined::TooLarge { operations, slots } => write!(
                f,
                "it is too large, with {operations} operations on {slots} slots"
            ),
            Declined::TooDeep => write!(f, "its loops nest more than {MOST_LOOP_DEPTH} deep"),
        }
    }
}

/// A draft is kept if the code has comments, which name its nodes.
pub fn compile(
    request: Request,
    snapshot: &mut dyn Snapshot,
    stats: Option<&mut PhaseStats>,
) -> Result<(Compiled, Option<Draft>), Declined> {
    let mut watch = Stopwatch::start(stats, request.function.bytecode.ops.len());
    let (mut graph, options) = (build(&request, snapshot)?, request.options);
    let built = options.comments.then(|| graph.clone());
    for pass in Pass::ALL {
        pass.run(&mut graph, options.observable);
        watch.lap(pass.name(), "nodes", || graph.size());
    }
    if options.omits_stops {
        graph.remove_stops();
    }
    let (mut compiled, starts) = backend::generate(&graph, &request, &mut watch);
    if !options.late_comments {
        draft::name_nodes(&mut compiled.record, &graph, &starts);
    }
    let draft = built.map(|built| Draft::new(built, options.observable, starts));
    Ok((compiled, draft))
}

/// The graph as text, after all passes up to `last`.
pub fn graph_text(
    request: &Request,
    snapshot: &mut dyn Snapshot,
    last: Pass,
) -> Result<String, Declined> {
    let mut graph = build(request, snapshot)?;
    for pass in Pass::ALL.into_iter().take_while(|&pass| pass <= last) {
        pass.run(&mut graph, request.options.observable);
    }
    Ok(graph.to_string())
}

fn build(request: &Request, snapshot: &mut dyn Snapshot) -> Result<Graph, Declined> {
    let bytecode = &request.function.bytecode;
    let (operations, slots) = (bytecode.ops.len(), bytecode.slot_count);
    if operations > MOST_OPERATIONS || operations * slots as usize > MOST_SLOTS_BY_OPERATIONS {
        return Err(Declined::TooLarge { operations, slots });
    }
    // Backwards, each loop's end comes before those inside it.
    let mut headers = Vec::new();
    for &op in bytecode.ops.iter().rev() {
        if let hotstep_bytecode::Op::JumpLoop(header) = op {
            while headers.pop_if(|outer| *outer > header).is_some() {}
            headers.extend((headers.last() != Some(&header)).then_some(header));
            if headers.len() > MOST_LOOP_DEPTH {
                return Err(Declined::TooDeep);
            }
        }
    }
    Ok(build::build(request, snapshot))
}
