//! Where a command that runs the script ends.
//!
//! It is all decided on virtual frames, with builtins left out, so neither inlining nor a deopt on the way changes it.

use hotstep_bytecode::{BytecodeOffset, FunctionId};
use hotstep_engine::{Inspector, StopFilter, VirtualFrame};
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

pub enum Goal {
    /// Only a breakpoint ends it.
    Nowhere,
    /// The next stop point of any function.
    Anywhere(StopReason),
    /// The next stop point of one of these frames.
    Within { frames: Frames, meets_guards: bool },
}

/// Activations, each as its function and where it was, innermost first.
///
/// One is known again by its function, and by the calls that lead to it: in `f(1) + f(2)`, these tell the two apart.
pub struct Frames(Vec<(FunctionId, Option<BytecodeOffset>)>);

impl Frames {
    fn of(frames: &[VirtualFrame]) -> Frames {
        Frames(
            frames
                .iter()
                .map(|frame| (frame.function(), frame.offset()))
                .collect(),
        )
    }

    /// Which of them is now the innermost frame, if any is.
    fn running(&self, inspector: &Inspector) -> Option<usize> {
        let now: Vec<_> = visible_frames(inspector).take(self.0.len() + 1).collect();
        let index = self.0.len().checked_sub(now.len())?;
        let (innermost, callers) = now.split_first()?;
        let callers = callers
            .iter()
            .map(|frame| (frame.function(), frame.offset()));
        let is_same = innermost.function() == self.0[index].0
            && callers.eq(self.0[index + 1..].iter().copied());
        is_same.then_some(index)
    }
}

impl Goal {
    pub fn of(motion: Motion, frames: &[VirtualFrame], selected: usize) -> Goal {
        match motion {
            Motion::Continue => Goal::Nowhere,
            Motion::Step => Goal::Anywhere(StopReason::Step),
            Motion::Next => Goal::Within {
                frames: Frames::of(frames),
                meets_guards: true,
            },
            Motion::Finish => Goal::Within {
                frames: Frames::of(&frames[selected + 1..]),
                meets_guards: false,
            },
        }
    }

    /// Adds the sites at which it may be reached.
    pub fn arm(&self, filter: &mut StopFilter) {
        match self {
            Goal::Nowhere => {}
            Goal::Anywhere(_) => filter.all = true,
            Goal::Within { frames, .. } => filter
                .functions
                .extend(frames.0.iter().map(|&(function, _)| function)),
        }
    }

    /// The reason to stop, if this stop site is the goal.
    pub fn reached(&self, inspector: &Inspector) -> Option<StopReason> {
        match self {
            Goal::Nowhere => None,
            Goal::Anywhere(reason) => Some(*reason),
            Goal::Within { frames, .. } => frames.running(inspector).map(|_| StopReason::Step),
        }
    }

    /// Whether the guard that has failed in the innermost frame ends the command.
    pub fn meets_guard(&self, inspector: &Inspector) -> bool {
        is_in_visible_code(inspector)
            && match self {
                Goal::Anywhere(StopReason::Step) => true,
                Goal::Within {
                    frames,
                    meets_guards: true,
                } => frames.running(inspector) == Some(0),
                _ => false,
            }
    }
}
