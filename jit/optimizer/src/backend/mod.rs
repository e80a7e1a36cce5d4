//! From the graph to machine code and its records: lowering, register allocation, emission and tables.

mod bigints;
mod calls;
mod conditions;
mod emit;
mod lower;
mod memory;
mod numbers;
mod pairs;
mod tables;

use hotstep_codegen::{Abi, Compiled, emit_code};
use hotstep_regalloc::{PReg, RegSet, Registers, allocate, check};

use crate::Request;
use crate::draft::NodeStarts;
use crate::graph::Graph;

pub fn generate(
    graph: &Graph,
    request: &Request,
    watch: &mut crate::Stopwatch,
) -> (Compiled, NodeStarts) {
    let options = request.options;
    let lowered = lower::lower(graph, request);
    watch.lap("lowering", "instructions", || lowered.steps.len());
    let gprs = Abi::of(options.isa)
        .allocatable(options.observable)
        .map(|gpr| PReg::general(gpr.0));
    let fprs = hotstep_masm::Registers::of(options.isa)
        .fprs
        .iter()
        .map(|fpr| PReg::float(fpr.0));
    let registers = Registers {
        allocatable: gprs.chain(fprs).collect(),
        spare: RegSet::EMPTY,
    };
    let allocation = allocate(&lowered.function, &registers);
    if cfg!(debug_assertions)
        && let Err(error) = check(&lowered.function, &registers, &allocation)
    {
        panic!("the allocation is wrong: {error:?}\n{graph}");
    }
    watch.lap("allocation", "spill slots", || {
        allocation.slot_count() as usize
    });
    let emit = |e: &mut hotstep_codegen::Emitter<'_, '_>| {
        emit::emit(e, graph, request, &lowered, &allocation)
    };
    let (compiled, starts) = emit_code(options, request.stubs, emit);
    watch.lap("emission", "bytes", || compiled.code.len());
    (compiled, starts)
}
