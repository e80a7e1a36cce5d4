//! Running a program, and what all regular expressions share between calls.
//!
//! Nothing is borrowed during a match, since a debugger that interrupts one may run another.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

use hotstep_regex::{Flags, Installed, MAX_STACK_BYTES, Scratch, StackOverflow, Subject, Watcher};
use hotstep_runtime::{JsResult, JsString, Rooted, Units, Vm};

use super::programs::{Program, Programs};
use super::result::{Bounds, Match};
use super::untouched::Originals;

/// The places in [`Last::strings`].
pub const SUBJECT: usize = 0;
pub const INPUT: usize = 1;

/// The last match, which the legacy properties of the constructor show.
pub struct Last {
    pub strings: Rooted<JsString>,
    pub groups: Vec<Bounds>,
}

#[derive(Default)]
pub struct State {
    pub originals: OnceCell<Originals>,
    pub programs: RefCell<Programs>,
    last: OnceCell<RefCell<Last>>,
    scratch: Cell<Option<Box<Scratch>>>,
    serve_interrupt: Cell<Option<fn(&mut Vm)>>,
}

/// Has `installed` told of each pattern's machine code, and `serve_interrupt` called if an interrupt comes in a match.
pub fn watch_regexps(
    vm: &mut Vm,
    installed: impl Fn(&Installed) + 'static,
    serve_interrupt: fn(&mut Vm),
) {
    let state = State::of(vm);
    state.programs.borrow_mut().compiler.listen(installed);
    state.serve_interrupt.set(Some(serve_interrupt));
}

impl State {
    #[inline]
    pub fn of(vm: &mut Vm) -> Rc<State> {
        vm.extension()
    }

    #[inline]
    pub fn last(&self, vm: &mut Vm) -> &RefCell<Last> {
        self.last.get_or_init(|| {
            let mut strings = vm.list();
            strings.extend([vm.empty_string(); 2]);
            RefCell::new(Last {
                strings,
                groups: Vec::new(),
            })
        })
    }
}

struct Interruptible<'a>(&'a mut Vm, &'a State);

impl Watcher for Interruptible<'_> {
    #[inline]
    fn alarm(&self) -> &AtomicUsize {
        &self.0.state.stack_limit
    }

    fn interrupted(&mut self) {
        if let Some(serve) = self.1.serve_interrupt.get() {
            serve(self.0);
        }
    }

    fn exit_frame(&self) -> Option<&AtomicUsize> {
        Some(&self.0.state.exit_frame)
    }
}

/// A program and a subject.
pub struct Search<'a> {
    state: &'a State,
    program: Rc<Program>,
    subject: JsString,
    pub units: Units<'static>,
}

impl<'a> Search<'a> {
    #[inline]
    pub fn new(
        vm: &mut Vm,
        state: &'a State,
        (source, flags): (JsString, Flags),
        subject: JsString,
    ) -> JsResult<Search<'a>> {
        let program = state.programs.borrow_mut().get(vm, source, flags)?;
        Ok(Search {
            state,
            program,
            subject,
            units: subject.units(vm),
        })
    }

    /// Where the pattern first matches from `start` on, or if it is sticky only there. That becomes the last match.
    pub fn find(&self, vm: &mut Vm, start: usize) -> JsResult<Option<Range<usize>>> {
        if start > self.units.len() {
            return Ok(None);
        }
        let (state, subject) = (
            self.state,
            match self.units {
                Units::Latin1(units) => Subject::Latin1(units),
                Units::Wide(units) => Subject::Utf16(units),
            },
        );
        let matcher = match self.program.matcher(subject.encoding()) {
            Some(matcher) => matcher,
            None => state
                .programs
                .borrow_mut()
                .compile(vm, &self.program, subject.encoding())?,
        };
        let mut scratch = state.scratch.take().unwrap_or_default();
        let found = matcher.find(subject, start, &mut scratch, &mut Interruptible(vm, state));
        let found = found.map_err(|StackOverflow| {
            let limit = MAX_STACK_BYTES >> 20;
            vm.range_error(format!(
                "Regular expression too complex: backtracking needs more than {limit} MiB"
            ))
        })?;
        let range = found.and_then(|groups| {
            let last = &mut *state.last(vm).borrow_mut();
            last.strings.fill(self.subject);
            last.groups.clear();
            last.groups.extend(groups.map(Bounds::new));
            last.groups[0].range()
        });
        state.scratch.set(Some(scratch));
        Ok(range)
    }

    /// The groups of what [`Search::find`] has just found.
    #[inline]
    pub fn last_match(&self, vm: &mut Vm) -> Match {
        let named = self.program.names.as_ref().map(|_| self.program.clone());
        Match::new(&self.state.last(vm).borrow().groups, named)
    }
}
