//! Running a program, and what all regular expressions share between calls.
//!
//! Nothing is borrowed during a match, since a debugger that interrupts one may run another.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

use hotstep_regex::{Flags, Installed, MAX_STACK_BYTES, Scratch, StackOverflow, Subject, Watcher};
use hotstep_runtime::{JsResult, JsString, Rooted, Throw, Units, Vm};

use super::aside::Spare;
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

impl Last {
    pub fn new(vm: &mut Vm) -> Last {
        let mut strings = vm.list();
        strings.extend([vm.empty_string(); 2]);
        Last {
            strings,
            groups: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct State {
    pub originals: OnceCell<Originals>,
    pub programs: RefCell<Programs>,
    pub(super) spare: RefCell<Spare>,
    /// A tool is matching, and `spare` has the script's programs and last match.
    pub(super) is_aside: Cell<bool>,
    last: OnceCell<RefCell<Last>>,
    scratch: Cell<Option<Box<Scratch>>>,
}

/// Has `installed` told of each pattern's machine code.
pub fn watch_regexps(vm: &mut Vm, installed: impl Fn(&Installed) + 'static) {
    let state = State::of(vm);
    state.programs.borrow_mut().compiler.listen(installed);
}

impl State {
    #[inline]
    pub fn of(vm: &mut Vm) -> Rc<State> {
        vm.extension()
    }

    #[inline]
    pub fn last(&self, vm: &mut Vm) -> &RefCell<Last> {
        self.last.get_or_init(|| RefCell::new(Last::new(vm)))
    }
}

struct Interruptible<'a>(&'a mut Vm);

impl Watcher for Interruptible<'_> {
    #[inline]
    fn alarm(&self) -> &AtomicUsize {
        &self.0.state.stack_limit
    }

    fn interrupted(&mut self) {
        self.0.poll();
    }

    fn gives_up(&mut self) -> bool {
        State::of(self.0).is_aside.get()
    }

    fn exit_frame(&self) -> Option<&AtomicUsize> {
        Some(&self.0.state.exit_frame)
    }
}

/// A program and a subject. It is small and its methods are inlined, since most matches take less time than a few calls.
pub struct Search<'a> {
    state: &'a State,
    program: Rc<Program>,
    subject: JsString,
}

#[cold]
fn too_complex(vm: &mut Vm) -> Throw {
    let limit = MAX_STACK_BYTES >> 20;
    vm.range_error(format!(
        "Regular expression too complex: backtracking needs more than {limit} MiB"
    ))
}

impl<'a> Search<'a> {
    #[inline(always)]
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
        })
    }

    /// Where the pattern first matches from `start` on, or if it is sticky only there. That becomes the last match.
    #[inline(always)]
    pub fn find(&self, vm: &mut Vm, start: usize) -> JsResult<Option<Range<usize>>> {
        if start > self.subject.len() {
            return Ok(None);
        }
        let (state, subject) = (
            self.state,
            match self.subject.units(vm) {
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
        let whole = match matcher.find(subject, start, &mut scratch, &mut Interruptible(vm)) {
            Err(StackOverflow) => return Err(too_complex(vm)),
            Ok(None) => None,
            Ok(Some(mut groups)) => {
                let (last, whole) = (&mut *state.last(vm).borrow_mut(), groups.next().flatten());
                (last.strings[SUBJECT], last.strings[INPUT]) = (self.subject, self.subject);
                if last.groups.len() != 1 + groups.len() {
                    last.groups.resize(1 + groups.len(), Bounds::new(None));
                }
                last.groups[0] = Bounds::new(whole.clone());
                last.groups[1..]
                    .iter_mut()
                    .zip(groups)
                    .for_each(|(kept, group)| *kept = Bounds::new(group));
                whole
            }
        };
        state.scratch.set(Some(scratch));
        Ok(whole)
    }

    /// Gives `read`, which must not run a script, what [`Search::find`] has just found.
    #[inline(always)]
    pub fn with_match<T>(&self, vm: &mut Vm, read: impl FnOnce(&mut Vm, Match) -> T) -> T {
        let last = self.state.last(vm).borrow();
        read(vm, self.match_of(&last.groups))
    }

    /// A match whose groups were kept.
    #[inline]
    pub fn match_of<'m>(&'m self, groups: &'m [Bounds]) -> Match<'m> {
        Match {
            groups,
            program: Some(&self.program),
        }
    }

    #[inline]
    pub fn group_count(&self) -> usize {
        self.program.pattern.group_count()
    }
}
