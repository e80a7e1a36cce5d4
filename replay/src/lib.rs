//! Logs a run's inputs, and runs it again from that log.
//!
//! A [`Journal`] stands between the engine and its host. It writes each question with its answer to a [`Tape`], or
//! answers from one and halts the run at the first question that differs. A [`Recording`] is a trace with such a tape.

#![forbid(unsafe_code)]

mod contents;
mod decisions;
mod journal;
mod ledger;
mod play;
mod questions;
mod recording;
mod save;
mod sealed;
mod tape;

pub use contents::Contents;
pub use decisions::{Chronicler, Umpire, Verdict, describe_decision};
pub use journal::{Halt, Journal, Journaled, World};
pub use ledger::{Ledger, OpenFile};
pub use play::{Played, play};
pub use recording::{Finish, Overrides, Recording, Stretch, header, with_spare_heap};
pub use save::save;
pub use sealed::Sealed;
pub use tape::{Position, Tape};
