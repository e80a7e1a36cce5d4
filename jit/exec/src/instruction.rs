//! The virtual frames at any instruction. Only stop sites, guards and calls have frame states, so elsewhere a slot is
//! known only if it can be shown to be as the last of those had it.
//!
//! That holds if control can get from that state's operation to this one only in a straight line, nothing on the way
//! writes the slot, and the allocator says where its value is now.

use hotstep_bytecode::{Bytecode, BytecodeOffset, Op, Slot};
use hotstep_listing::Passage;
use hotstep_records::{
    CodeKind, CodeOffset, Fpr, Gpr, InlineId, OptimizedTables, Origin, Place, Point, StateId,
    StateValue, UnwindRule, ValueId,
};
use smallvec::SmallVec;

use crate::code::Code;
use crate::stack::{Frame, Spot};
use crate::{Jit, VirtualFrame};

/// Where an instruction stands among the points of optimized code.
#[derive(Clone, Copy)]
pub(crate) enum Progress {
    /// The frame is being built or is gone, or this is a slow path.
    Unknown,
    /// In baseline code, whose variables are always in memory.
    InMemory,
    AtStartOf(Point),
    /// After the start of this point.
    Past {
        point: Point,
        /// It is on the way to the next, in the same block.
        leads_on: bool,
        /// The general and the floating-point registers that no instruction has written since, a bit for each.
        intact: [u32; 2],
        is_stack_intact: bool,
    },
    /// At the start of this exit's guard, stop site or call, or at its entry in the jump table.
    AtExit(u32),
}

impl Jit {
    pub(crate) fn spot_of_instruction(
        &self,
        code: &Code,
        at: CodeOffset,
        rule: UnwindRule,
    ) -> Progress {
        let tables = match &code.record.kind {
            _ if rule != UnwindRule::Framed => return Progress::Unknown,
            CodeKind::Optimized(tables) => tables,
            _ => return Progress::InMemory,
        };
        if let Some(exit) = code.exit_at(code.pc(at)) {
            let is_exit = (exit as usize) < tables.exits.len();
            return if is_exit {
                Progress::AtExit(exit)
            } else {
                Progress::Unknown
            };
        }
        // Of several points at one offset, the last is the one that has instructions.
        let after = tables.points.partition_point(|&start| start <= at);
        let Some(index) = after.checked_sub(1) else {
            return Progress::Unknown;
        };
        let (start, point) = (tables.points[index], Point(index as u32));
        let exit = tables.exits.iter().position(|it| it.point == point);
        if let Some(exit) = exit.filter(|_| start == at) {
            return Progress::AtExit(exit as u32);
        }
        let Some(&end) = tables.points.get(after).filter(|_| start != at) else {
            return if start == at {
                Progress::AtStartOf(point)
            } else {
                Progress::Unknown
            };
        };
        let all = self.instructions(code);
        let has_join_by = |limit| {
            let mut targets = all
                .iter()
                .filter_map(|it| code.record.offset_of(it.target?));
            targets.any(|target| start < target && target <= limit)
        };
        let up_to = |limit| all.iter().filter(move |it| (start..limit).contains(&it.at));
        let jumps_by = |limit| up_to(limit).any(|it| it.passage() == Passage::Jump);
        let is_line = !has_join_by(at) && !jumps_by(at);
        let is_intact =
            |place| is_line && !up_to(at).any(|it| it.may_write(code.record.isa, place));
        let bits =
            |place: fn(u8) -> Place| (0..32).map(|n| u32::from(is_intact(place(n))) << n).sum();
        Progress::Past {
            point,
            // The moves at the end of a block are for its successor, which need not be the next point.
            leads_on: !has_join_by(end) && !jumps_by(end),
            intact: [bits(|n| Place::Gpr(Gpr(n))), bits(|n| Place::Fpr(Fpr(n)))],
            is_stack_intact: is_intact(Place::Stack(0)),
        }
    }
}

/// Whether `to` is reached only by way of `from`, within one statement, with no loop and in the same scope.
fn is_straight(bytecode: &Bytecode, from: BytecodeOffset, to: BytecodeOffset) -> bool {
    let inside = from.next()..=to;
    let scope = |at| bytecode.scope_at(at).map(std::rc::Rc::as_ptr);
    from <= to
        && scope(from) == scope(to)
        && bytecode.iter().all(|(at, op)| match inside.contains(&at) {
            true => !op.is_stop_point() && !matches!(op, Op::LoopHeader | Op::Catch),
            false => at == from || !bytecode.jump_targets(op).any(|it| inside.contains(&it)),
        })
}

pub(crate) fn writes(ops: &[Op], slot: Slot) -> bool {
    ops.iter().any(|op| match *op {
        Op::SetLocal(it) => it == slot,
        Op::PushContext(_) | Op::PopContext | Op::Catch => slot == Slot::CONTEXT,
        _ => false,
    })
}

/// The state of one inlined frame at the last exit up to `point` that has it.
fn last_state(tables: &OptimizedTables, point: Point, frame: InlineId) -> Option<StateId> {
    let mut earlier = tables.exits.iter().rev().skip_while(|it| it.point > point);
    earlier.find_map(|exit| {
        let mut chain = std::iter::successors(Some(exit.state), |&id| tables.state(id).caller);
        chain.find(|&id| tables.state(id).frame == frame)
    })
}

impl Frame {
    /// Which of their places the values of an optimized frame are in.
    pub(crate) fn point(&self) -> Point {
        match self.spot {
            Spot::Instruction(Progress::AtStartOf(point) | Progress::Past { point, .. }) => point,
            _ => self.exit_record().point,
        }
    }

    /// Innermost first.
    pub(crate) fn frames_at_instruction(&self, progress: Progress) -> SmallVec<[VirtualFrame; 2]> {
        let record = &self.code.record;
        if let Progress::AtExit(exit) = progress {
            let leaving = Frame {
                spot: Spot::Exit(exit),
                ..self.clone()
            };
            let mut frames = leaving.virtual_frames();
            frames.iter_mut().for_each(|it| it.machine = self.clone());
            return frames;
        }
        let origin = record.origin_at(CodeOffset((self.pc - 1 - self.code.address()) as u32));
        let caller = |it: &Origin| record.frames[it.frame.0 as usize].call;
        let frames = std::iter::successors(origin, caller).map(|Origin { frame, offset }| {
            let function = self.code.functions[frame.0 as usize].clone();
            let state = match (progress, offset) {
                (Progress::AtStartOf(point) | Progress::Past { point, .. }, Some(offset)) => {
                    let tables = self.code.optimized();
                    let leads_here = |&id: &StateId| {
                        is_straight(function.bytecode(), tables.state(id).offset, offset)
                    };
                    last_state(tables, point, frame).filter(leads_here)
                }
                _ => None,
            };
            let has_slots =
                state.is_some() || matches!(progress, Progress::InMemory) && offset.is_some();
            VirtualFrame {
                machine: self.clone(),
                len: if has_slots {
                    function.bytecode().slot_count
                } else {
                    0
                },
                function,
                inline: frame,
                offset,
                shown: offset,
                state,
            }
        });
        frames.collect()
    }
}

impl VirtualFrame {
    /// False for a slot that the frame has, but whose value cannot be told at this instruction.
    pub(crate) fn can_tell(&self, slot: Slot) -> bool {
        let (Spot::Instruction(progress), Some(at)) = (self.machine.spot, self.offset) else {
            return true;
        };
        let bytecode = self.function.bytecode();
        match (progress, self.state()) {
            (Progress::AtExit(_), _) => true,
            // Between two scopes, a slot may still hold a variable of the one before.
            (Progress::InMemory, _) => {
                let before = &bytecode.ops[..=at.index()];
                let start = before.iter().rposition(|op| op.is_stop_point());
                let scope = |at| bytecode.scope_at(at).map(std::rc::Rc::as_ptr);
                let is_passed_in =
                    slot != Slot::CONTEXT && slot < Slot::parameter(bytecode.parameter_count);
                is_passed_in
                    || start.is_some_and(|start| {
                        scope(BytecodeOffset(start as u32)) == scope(at)
                            && !writes(&before[start..], Slot::CONTEXT)
                    })
            }
            (_, Some(state)) => {
                let tables = self.machine.code.optimized();
                let id = tables.slots(state).nth(slot.0 as usize);
                !writes(&bytecode.ops[state.offset.index()..=at.index()], slot)
                    && id.is_some_and(|id| self.is_at_hand(tables, id, progress))
            }
            (_, None) => false,
        }
    }

    fn is_at_hand(&self, tables: &OptimizedTables, id: ValueId, progress: Progress) -> bool {
        match (tables.value(id), progress) {
            (StateValue::Constant(_), _) => true,
            (StateValue::Live { .. }, Progress::AtStartOf(point)) => {
                tables.place(id, point).is_some()
            }
            (
                StateValue::Live { .. },
                Progress::Past {
                    point,
                    leads_on,
                    intact,
                    is_stack_intact,
                },
            ) => tables.place(id, point).is_some_and(|place| {
                leads_on && tables.place(id, Point(point.0 + 1)) == Some(place)
                    || match place {
                        Place::Gpr(Gpr(number)) => intact[0] & 1 << number != 0,
                        Place::Fpr(Fpr(number)) => intact[1] & 1 << number != 0,
                        Place::Stack(_) => is_stack_intact,
                    }
            }),
            (&StateValue::BigInt { bits, .. }, _) => self.is_at_hand(tables, bits, progress),
            (
                StateValue::Computed { operands, .. } | StateValue::WideBigInt { operands, .. },
                _,
            ) => (operands.iter()).all(|&it| self.is_at_hand(tables, it, progress)),
            // A removed object may have changed since.
            _ => false,
        }
    }

    /// Why a variable in scope has no value.
    pub(crate) fn why_unknown(&self) -> &'static str {
        match self.machine.spot {
            Spot::Instruction(_) => "not known at this instruction",
            _ => "optimized away",
        }
    }

    /// Whether its machine frame has stopped at a trap, where nothing can be written.
    pub fn is_at_instruction(&self) -> bool {
        matches!(self.machine.spot, Spot::Instruction(_))
    }
}
