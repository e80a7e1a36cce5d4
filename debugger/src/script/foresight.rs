//! Whether an exception will end the script, known while its frames are still there.
//!
//! Handler tables cannot say: a promise may take the exception, and be given a handler later, or never. So where they
//! show no `catch`, a throwaway copy of the process goes on, and tells what became of it.

use std::io::{self, PipeWriter};

use hotstep_engine::{CellKind, Inspector, Request, Value, ValueExt};
use serde::{Deserialize, Serialize};

use super::copy;
use super::link::Link;
use super::stepping::visible_frames;
use crate::{process, wire};

/// How far the copy goes, in calls and loop iterations: about a millisecond.
const HORIZON: u64 = 200_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Fate {
    Fatal,
    Handled,
    Unknown,
}

/// The copy's side.
pub struct Trial {
    pipe: PipeWriter,
    exception: Value,
    /// Nothing else has been thrown since.
    is_latest: bool,
}

fn is_caught(inspector: &Inspector) -> bool {
    visible_frames(inspector).any(|frame| frame.catches())
}

/// In the copy, this returns false, and the script goes on until [`Trial::end`].
pub fn is_fatal(link: &Link, inspector: &mut Inspector, exception: Value) -> bool {
    if is_caught(inspector) {
        return false;
    }
    let split = io::pipe().and_then(|pipes| Ok((pipes, process::split()?)));
    let fate = match split {
        Ok(((_, pipe), None)) => {
            link.cut();
            link.trial.replace(Some(Trial {
                pipe,
                exception,
                is_latest: true,
            }));
            inspector.interrupt_at(inspector.clock() + HORIZON);
            return false;
        }
        Ok(((answers, pipe), Some(child))) => {
            drop(pipe);
            copy::answer(child, answers).unwrap_or(Fate::Unknown)
        }
        Err(_) => Fate::Unknown,
    };
    match fate {
        Fate::Fatal => true,
        Fate::Handled => false,
        // In a file's own code and what it calls, only an async function is likely to stand in the way.
        Fate::Unknown => {
            visible_frames(inspector).all(|frame| frame.is_module() || !frame.is_coroutine())
                && visible_frames(inspector)
                    .last()
                    .is_some_and(|frame| frame.is_module())
        }
    }
}

impl Trial {
    pub fn end(&self, fate: Fate) -> ! {
        // If nobody reads it, nobody wants it.
        let _ = wire::send(&self.pipe, &fate);
        process::exit(0)
    }

    pub fn throwing(&mut self, inspector: &Inspector, exception: Value) {
        self.is_latest = exception == self.exception;
        if self.is_latest && is_caught(inspector) {
            self.end(Fate::Handled);
        }
    }

    pub fn uncaught(&self, exception: Value) {
        // A rejection's reason that is no error is reported by a new one.
        let is_wrapped = self.is_latest && self.exception.cell_kind() != Some(CellKind::Error);
        self.end(if exception == self.exception || is_wrapped {
            Fate::Fatal
        } else {
            Fate::Handled
        });
    }

    /// The copy must do nothing that the world outside would see.
    pub fn asking(&self, request: &Request) {
        use Request::{Elapsed, Resolve, Sleep, TimeZone};
        // Rejections are reported before the event loop waits.
        if matches!(request, Sleep { .. }) {
            self.end(Fate::Handled);
        }
        if !matches!(request, Elapsed | Resolve { .. } | TimeZone { .. }) {
            self.end(Fate::Unknown);
        }
    }
}
