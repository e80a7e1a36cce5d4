//! Where a command that runs the script ends.
//!
//! It is all decided on virtual frames, with builtins left out, so neither inlining nor a deopt on the way changes it.

use hotstep_bytecode::{BytecodeOffset, FunctionId, FunctionIndex, SourceKind};
use hotstep_engine::{Inspector, StopFilter, Suspendable, VirtualFrame};
use hotstep_messages::{Motion, StopReason};

/// The frames that the user sees, innermost first.
pub fn visible_frames(inspector: &Inspector) -> impl Iterator<Item = VirtualFrame> + use<> {
    inspector.frames().filter(|frame| !frame.is_builtin())
}

/// Whether the innermost frame is no builtin.
pub fn is_in_visible_code(inspector: &Inspector) -> bool {
    inspector
        .frames()
        .next()
        .is_some_and(|frame| !frame.is_builtin())
}

/// The async functions that wait for the outermost frame, which the event loop has resumed.
pub fn awaiters(inspector: &mut Inspector, frames: &[VirtualFrame]) -> Vec<Suspendable> {
    let outermost = frames.last().and_then(|frame| inspector.suspendable(frame));
    outermost.map_or(Vec::new(), |it| inspector.awaiters(&it))
}

pub enum Goal {
    /// Only a breakpoint ends it.
    Nowhere,
    /// The next stop point of any function.
    Anywhere(StopReason),
    /// The next machine instruction of any function.
    Instruction,
    /// The next stop point of one of these frames.
    Within { frames: Frames, meets_guards: bool },
}

/// Activations, innermost first.
///
/// A coroutine's is known again by its saved frame, wherever it is resumed. Any other is known by its function, and by
/// the calls that lead to it: in `f(1) + f(2)`, these tell the two apart.
pub struct Frames {
    calls: Vec<(FunctionId, Option<BytecodeOffset>)>,
    /// Each with its index. Those beyond the calls are awaiters.
    coroutines: Vec<(usize, Suspendable)>,
}

impl Frames {
    pub fn of(inspector: &mut Inspector, frames: &[VirtualFrame]) -> Frames {
        let numbered = frames.iter().enumerate();
        Frames {
            calls: frames
                .iter()
                .map(|frame| (frame.function(), frame.offset()))
                .collect(),
            coroutines: numbered
                .filter_map(|(index, frame)| Some((index, inspector.suspendable(frame)?)))
                .collect(),
        }
    }

    /// Which of them the first of `stack` is, if any.
    pub fn index_of(&self, inspector: &Inspector, stack: &[VirtualFrame]) -> Option<usize> {
        let (frame, callers) = stack.split_first()?;
        if let Some(&(index, _)) = self
            .coroutines
            .iter()
            .find(|(_, it)| inspector.is_frame_of(frame, it))
        {
            return Some(index);
        }
        let index = self.calls.len().checked_sub(stack.len())?;
        let callers = callers
            .iter()
            .map(|frame| (frame.function(), frame.offset()));
        let is_same = frame.function() == self.calls[index].0
            && self.coroutines.iter().all(|&(other, _)| other != index)
            && callers.eq(self.calls[index + 1..].iter().copied());
        is_same.then_some(index)
    }

    /// Whether one of the first `count` has left the stack, and may come back.
    pub fn has_suspended(&self, count: usize) -> bool {
        self.coroutines
            .iter()
            .any(|(index, it)| *index < count && it.is_suspended())
    }

    /// Which of them is now the innermost frame, if any is.
    fn running(&self, inspector: &Inspector) -> Option<usize> {
        let now: Vec<_> = visible_frames(inspector)
            .take(self.calls.len() + 1)
            .collect();
        self.index_of(inspector, &now)
    }
}

impl Goal {
    /// `None` if the goal stays as it is.
    pub fn of(
        motion: Motion,
        inspector: &mut Inspector,
        frames: &[VirtualFrame],
        selected: usize,
    ) -> Option<Goal> {
        let (first, meets_guards) = match motion {
            Motion::Proceed => return None,
            Motion::Continue => return Some(Goal::Nowhere),
            Motion::Instruction => return Some(Goal::Instruction),
            Motion::Next if !frames.is_empty() => (0, true),
            Motion::Finish if !frames.is_empty() => (selected + 1, false),
            Motion::Step | Motion::Next | Motion::Finish => {
                return Some(Goal::Anywhere(StopReason::Step));
            }
        };
        let mut within = Frames::of(inspector, &frames[first..]);
        within
            .coroutines
            .extend((within.calls.len()..).zip(awaiters(inspector, frames)));
        Some(Goal::Within {
            frames: within,
            meets_guards,
        })
    }

    /// For a look at the past of the activations that `calls` lead to.
    pub fn retraced(calls: Vec<(FunctionId, Option<BytecodeOffset>)>, meets_guards: bool) -> Goal {
        let coroutines = Vec::new();
        let frames = Frames { calls, coroutines };
        Goal::Within {
            frames,
            meets_guards,
        }
    }

    /// Adds the sites at which it may be reached.
    pub fn arm(&self, inspector: &Inspector, filter: &mut StopFilter) {
        match self {
            Goal::Nowhere => {}
            Goal::Anywhere(_) => filter.all = true,
            Goal::Instruction => filter.instruction = true,
            Goal::Within { frames, .. } => {
                filter
                    .functions
                    .extend(frames.calls.iter().map(|&(function, _)| function));
                filter
                    .functions
                    .extend(frames.coroutines.iter().map(|(_, it)| it.function()));
                if !frames.coroutines.is_empty() {
                    let files = inspector
                        .sources()
                        .into_iter()
                        .filter(|it| it.kind == SourceKind::Script);
                    filter.functions.extend(files.map(|it| FunctionId {
                        source: it.id,
                        index: FunctionIndex(0),
                    }));
                }
            }
        }
    }

    /// The reason to stop, if this stop site is the goal.
    pub fn reached(&self, inspector: &Inspector) -> Option<StopReason> {
        let frames = match self {
            Goal::Nowhere | Goal::Instruction => return None,
            Goal::Anywhere(reason) => return Some(*reason),
            Goal::Within { frames, .. } => frames,
        };
        // ES modules run one after another, with no caller.
        let is_next_module = || {
            let mut stack = visible_frames(inspector);
            stack.next().is_some_and(|it| it.is_module()) && stack.next().is_none()
        };
        let index = frames
            .running(inspector)
            .or_else(|| is_next_module().then_some(usize::MAX))?;
        // A step follows a coroutine across `await` and `yield`, so its callers must wait until it has finished.
        (!frames.has_suspended(index)).then_some(StopReason::Step)
    }

    /// Whether none of its frames can run again, given that the stack is empty.
    pub fn is_lost(&self) -> bool {
        matches!(self, Goal::Within { frames, .. } if !frames.has_suspended(usize::MAX))
    }

    /// Whether the guard that has failed in the innermost frame ends the command.
    pub fn meets_guard(&self, inspector: &Inspector) -> bool {
        is_in_visible_code(inspector)
            && match self {
                Goal::Anywhere(StopReason::Step) | Goal::Instruction => true,
                Goal::Within {
                    frames,
                    meets_guards: true,
                } => frames.running(inspector) == Some(0),
                _ => false,
            }
    }
}
