//! Which calls to inline, and building a callee's body in its caller's graph.

use std::rc::Rc;

use hotstep_bytecode::BytecodeOffset;
use hotstep_feedback::Prepared;

use super::Builder;
use super::calls::Call;
use crate::graph::NodeId;

// Sizes count the operations in blocks that have run.
/// A body this small is no larger than the call.
const TINY: usize = 30;
const LARGEST: usize = 300;
/// Of all bodies in one piece of code. Tiny ones may go on to twice this.
const BUDGET: usize = 1200;
/// Operations of any kind: a callee's liveness is computed for all of them.
const LONGEST: usize = 3000;
const DEEPEST: usize = 8;
/// A call that is made less often than this for each entry of the code is inlined only if it is tiny.
const LEAST_FREQUENCY: f32 = 0.15;

fn explored_size(function: &Prepared) -> usize {
    let starts = &function.flow.block_starts;
    let ends = starts[1..]
        .iter()
        .map(|start| start.index())
        .chain([function.bytecode.ops.len()]);
    let blocks = starts.iter().zip(ends).zip(&function.feedback.block_counts);
    blocks
        .filter(|(_, count)| count.get() > 0)
        .map(|((start, end), _)| end - start.index())
        .sum()
}

impl Builder<'_> {
    pub(super) fn should_inline(&mut self, function: &Prepared) -> bool {
        let Err(why) = self.reserve_room(function) else {
            return true;
        };
        let (caller, offset) = (self.frame().function.clone(), self.offset());
        self.snapshot.not_inlined(&caller, offset, function, why);
        false
    }

    /// Takes the function's size from the budget, or says why it is not to be inlined.
    fn reserve_room(&mut self, function: &Prepared) -> Result<(), &'static str> {
        let is_recursive = self.frames[1..]
            .iter()
            .any(|frame| frame.function.id == function.id);
        let refuse = |condition: bool, why| if condition { Err(why) } else { Ok(()) };
        let (too_large, rare) = ("it is too large", "the call seemed rare");
        refuse(self.request.options.trace_calls, "calls are traced")?;
        refuse(
            !self.request.tuning.runs(crate::Pass::Inlining),
            "inlining is turned off",
        )?;
        refuse(self.environment.cold, rare)?;
        refuse(is_recursive, "it is recursive")?;
        refuse(self.frames.len() > DEEPEST, "the calls nest too deeply")?;
        refuse(function.bytecode.ops.len() > LONGEST, too_large)?;
        refuse(function.feedback.block_counts[0].get() == 0, rare)?;
        let size = explored_size(function);
        let budget = if size <= TINY { 2 * BUDGET } else { BUDGET };
        refuse(size > LARGEST, too_large)?;
        refuse(self.inlined_size + size > budget, "the caller is full")?;
        let is_rare = self.environment.frequency < LEAST_FREQUENCY;
        refuse(size > TINY && is_rare, rare)?;
        self.inlined_size += size;
        Ok(())
    }

    pub(super) fn inline(&mut self, function: &Rc<Prepared>, call: &Call, arguments: &[NodeId]) {
        let new_target = self.new_target(call);
        let caller = self.state_after(call.construct.then_some(call.receiver));
        self.frame_mut().suspended = self.environment.clone();
        self.push_frame(function, Some(caller));
        self.environment.truncate(0);
        self.fill_frame(
            call.callee,
            call.receiver,
            new_target,
            arguments,
            &call.arguments,
        );
        self.tick();
        self.walk_function(BytecodeOffset(0));
        let returns = self.frames.pop().expect("the callee's frame").returns;
        let suspended = std::mem::take(&mut self.frame_mut().suspended);
        for edge in returns {
            self.resume(edge);
            let result = self.peek(0);
            self.environment.switch_to(&suspended);
            self.finish_call(call, result);
            self.wait_at_next();
        }
    }
}
