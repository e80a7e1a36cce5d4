//! The name of a point in a run. It is the same in every replay, on either ISA.

use std::cmp::{Ordering, Reverse};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// It reads `TICK.DEPTH.OFFSET.PHASE`. Moments are ordered as they happen.
///
/// Between two ticks, frames only advance or return. So the deeper frame comes first, and then the earlier operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Moment {
    pub tick: u64,
    /// How many of the script's frames there are.
    pub depth: u32,
    /// That of the innermost one's operation, in its bytecode.
    pub offset: u32,
    pub phase: Phase,
}

/// What the engine is doing at an operation, in the order in which these can follow each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Phase {
    /// The backward jump that made the tick. It comes before all else in that tick.
    Loop,
    /// Before the script's first statement.
    Entry,
    /// A guard has failed, and the frame is still optimized.
    Guard,
    /// The baseline frames are in its place.
    Rebuilt,
    Statement,
    /// Somewhere among the operation's machine instructions.
    Instruction,
    /// In a builtin, about to enter a function, or in the event loop.
    Poll,
    /// The call has returned to optimized code that was given up meanwhile.
    Return,
    /// The baseline frames are in its place.
    Returned,
    Throw,
    /// The run, or its recording, ends. It comes after all else in that tick.
    End,
}

const PHASES: [Phase; 11] = [
    Phase::Loop,
    Phase::Entry,
    Phase::Guard,
    Phase::Rebuilt,
    Phase::Statement,
    Phase::Instruction,
    Phase::Poll,
    Phase::Return,
    Phase::Returned,
    Phase::Throw,
    Phase::End,
];

impl Moment {
    /// No moment of that tick is earlier.
    pub fn start_of(tick: u64) -> Moment {
        Moment::frameless(tick, Phase::Loop)
    }

    pub fn end_of(tick: u64) -> Moment {
        Moment::frameless(tick, Phase::End)
    }

    /// Whether they are the same, but that the start is also the first statement.
    pub fn is_beside(self, other: Moment) -> bool {
        let plain = |it: Moment| match it.phase {
            Phase::Entry => Moment {
                phase: Phase::Statement,
                ..it
            },
            _ => it,
        };
        plain(self) == plain(other)
    }

    /// Whether a replay is sure to meet it. An interrupt or a trap can stop code where nothing else does.
    pub fn can_be_reached(self) -> bool {
        !matches!(self.phase, Phase::Instruction | Phase::Poll)
    }

    fn frameless(tick: u64, phase: Phase) -> Moment {
        let (depth, offset) = (0, 0);
        Moment {
            tick,
            depth,
            offset,
            phase,
        }
    }
}

impl Ord for Moment {
    fn cmp(&self, other: &Moment) -> Ordering {
        let key = |it: &Moment| match it.phase {
            Phase::Loop => (
                it.tick,
                0,
                Reverse(u32::MAX - it.depth),
                it.offset,
                it.phase,
            ),
            Phase::End => (it.tick, 2, Reverse(it.depth), it.offset, it.phase),
            _ => (it.tick, 1, Reverse(it.depth), it.offset, it.phase),
        };
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Moment {
    fn partial_cmp(&self, other: &Moment) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (depth, offset, phase) = (self.depth, self.offset, self.phase as u8);
        write!(f, "{}.{depth}.{offset}.{phase}", self.tick)
    }
}

impl FromStr for Moment {
    type Err = String;

    /// A tick alone stands for its start.
    fn from_str(text: &str) -> Result<Moment, String> {
        let parse = || match text.split('.').collect::<Vec<_>>()[..] {
            [tick] => Some(Moment::start_of(tick.parse().ok()?)),
            [tick, depth, offset, phase] => Some(Moment {
                tick: tick.parse().ok()?,
                depth: depth.parse().ok()?,
                offset: offset.parse().ok()?,
                phase: *PHASES.get(phase.parse::<usize>().ok()?)?,
            }),
            _ => None,
        };
        parse().ok_or_else(|| format!("`{text}` is no moment; those read like `1520.2.14.4`"))
    }
}

impl From<Moment> for String {
    fn from(moment: Moment) -> String {
        moment.to_string()
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Moment, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_are_ordered_as_they_happen() {
        let texts = [
            "7.0.0.0", "7.2.30.0", "7.2.4.2", "7.2.4.4", "7.2.9.4", "7.1.3.7", "7.0.0.6",
            "7.1.3.10", "7.0.0.10", "8.3.0.4",
        ];
        let moments = texts.map(|text| text.parse::<Moment>().unwrap());
        assert!(moments.is_sorted_by(|a, b| a < b));
        assert_eq!(moments.map(String::from), texts);
        assert_eq!("7".parse(), Ok(moments[0]));
        assert!("7.1.2.11".parse::<Moment>().is_err());
    }
}
