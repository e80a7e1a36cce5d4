//! How tools learn of a run, and get to look at it.

use std::rc::Rc;

use hotstep_layout::Value;
use hotstep_records::{Deopt, Event};

use crate::{Inspector, Original};

/// The script waits while a method runs. They take `&self` because evaluating an expression in one causes more events.
pub trait Observer {
    /// It may come in the middle of a collection or a compilation, so there is nothing to inspect.
    fn event(&self, _event: &Event) {}

    /// As [`Observer::event`], for one that wants to know the clock.
    fn event_at(&self, _clock: u64, event: &Event) {
        self.event(event);
    }

    /// Where a script came from, if it has a source map. As in [`Observer::event`], there is nothing to inspect.
    fn original(&self, _source: hotstep_bytecode::SourceId) -> Option<Rc<dyn Original>> {
        None
    }

    /// A source has been parsed, and none of it has run: the time to arm its stop points.
    fn source_ready(&self, _inspector: &mut Inspector, _source: hotstep_bytecode::SourceId) {}

    /// An armed stop site was reached. The innermost frame is at it.
    fn stop_site(&self, _inspector: &mut Inspector) {}

    /// The innermost frame is about to run an instruction that the stop filter names. Nothing is collected meanwhile.
    fn instruction(&self, _inspector: &mut Inspector) {}

    /// An [`crate::Interrupt`] was requested, and code has reached a call or the end of a loop's iteration.
    fn interrupted(&self, _inspector: &mut Inspector) {}

    /// The innermost frame is still optimized, at the guard that failed or the call that returned.
    fn deopting(&self, _inspector: &mut Inspector, _deopt: &Deopt) {}

    /// The baseline frames are in place, and have not run yet.
    fn deopted(&self, _inspector: &mut Inspector, _deopt: &Deopt) {}

    /// An exception is about to leave the operation that the innermost frame is at. This comes again each time that it
    /// has passed through a `finally` block or a builtin written in Rust.
    fn throwing(&self, _inspector: &mut Inspector, _exception: Value) {}

    /// Nothing has handled this exception or rejection, and the run ends.
    fn uncaught(&self, _exception: Value) {}

    /// The main module or a callback of the event loop has returned.
    fn idle(&self, _inspector: &mut Inspector) {}

    /// The event loop is waiting. This comes again at least every tenth of a second.
    fn waiting(&self, _inspector: &mut Inspector) {}

    /// The run is over, and no frame is left.
    fn ended(&self, _inspector: &mut Inspector, _status: i32) {}

    /// The host replays a log, and that has ended or does not fit. This must not return.
    fn halted(&self, _inspector: &mut Inspector) {}

    /// The engine cannot go on, and ends the process once this returns.
    fn aborting(&self, _message: &str) {}
}
