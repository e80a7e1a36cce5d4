//! What regular expressions keep between calls: compiled programs, the widened subjects, and the last match.
//!
//! None of it depends on addresses or collections in a way that a script could see.

use std::cell::RefCell;
use std::ops::Range;

use hotstep_runtime::{Args, Class, JsResult, JsString, Method, Rooted, Throw, Value, Vm};
use rustc_hash::FxHashMap;

use super::program::Program;
use super::widened::Widened;
use super::{Flags, Match};

/// The cache starts again when it is this full, so that a script that makes patterns without end does not leak them.
const MAX_PROGRAMS: usize = 4096;

/// The places in [`State::strings`].
const LAST_SUBJECT: usize = 0;
const LAST_INPUT: usize = 1;
const FIRST_SOURCE: usize = 2;

/// None if it took no part in the match.
type Group = Option<Range<usize>>;

struct State {
    /// Also keeps alive the atoms by which `programs` is keyed.
    strings: Rooted<JsString>,
    programs: FxHashMap<(JsString, Flags), Program>,
    widened: Widened,
    last_groups: Vec<Group>,
}

/// `use_state` must not run a script.
fn with_state<R>(vm: &mut Vm, use_state: impl FnOnce(&mut Vm, &mut State) -> R) -> R {
    let shared = vm.extension::<RefCell<Option<State>>>();
    let mut state = shared.borrow_mut();
    let state = state.get_or_insert_with(|| {
        let mut strings = vm.list();
        strings.extend([vm.empty_string(); FIRST_SOURCE]);
        State {
            strings,
            programs: FxHashMap::default(),
            widened: Widened::new(vm),
            last_groups: Vec::new(),
        }
    });
    use_state(vm, state)
}

fn invalid(vm: &mut Vm, source: JsString, flags: Flags, reason: &str) -> Throw {
    let message = format!(
        "Invalid regular expression: /{source}/{}: {reason}",
        flags.letters()
    );
    vm.throw_error(Class::SyntaxError, message)
}

impl State {
    fn compile(&mut self, vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<()> {
        if self.programs.contains_key(&(source, flags)) {
            return Ok(());
        }
        vm.check_stack()?;
        let program = Program::new(source.units(vm), flags);
        let program = program.map_err(|reason| invalid(vm, source, flags, &reason))?;
        if self.programs.len() == MAX_PROGRAMS {
            self.programs.clear();
            self.strings.truncate(FIRST_SOURCE);
        }
        self.strings.push(source);
        self.programs.insert((source, flags), program);
        Ok(())
    }

    fn remember(&mut self, subject: JsString, found: &Match) {
        (self.strings[LAST_SUBJECT], self.strings[LAST_INPUT]) = (subject, subject);
        self.last_groups.clear();
        let groups = (0..found.group_count()).map(|group| found.group(group));
        self.last_groups.extend(groups);
    }
}

/// Throws a `SyntaxError` if the pattern, an atom, is invalid.
pub fn check(vm: &mut Vm, source: JsString, flags: Flags) -> JsResult<()> {
    with_state(vm, |vm, state| state.compile(vm, source, flags))
}

pub fn find(
    vm: &mut Vm,
    (source, flags): (JsString, Flags),
    subject: JsString,
    start: usize,
    is_sticky: bool,
) -> JsResult<Option<Match>> {
    with_state(vm, |vm, state| {
        let program = match state.programs.get(&(source, flags)) {
            Some(program) => program,
            None => {
                state.compile(vm, source, flags)?;
                &state.programs[&(source, flags)]
            }
        };
        let found = program.find(state.widened.units(vm, subject), start, is_sticky);
        let found = found.map_err(|reason| invalid(vm, source, flags, &reason))?;
        if let Some(found) = &found {
            state.remember(subject, found);
        }
        Ok(found)
    })
}

macro_rules! legacy {
    ($name:literal, $getter:expr) => {
        Method::getter($name, $getter)
    };
}

/// The legacy properties of the constructor.
pub const STATICS: &[Method] = &[
    Method::accessor("input", input, set_input),
    Method::accessor("$_", input, set_input),
    legacy!("lastMatch", group::<0>),
    legacy!("$&", group::<0>),
    legacy!("lastParen", last_paren),
    legacy!("$+", last_paren),
    legacy!("leftContext", left_context),
    legacy!("$`", left_context),
    legacy!("rightContext", right_context),
    legacy!("$'", right_context),
    legacy!("$1", group::<1>),
    legacy!("$2", group::<2>),
    legacy!("$3", group::<3>),
    legacy!("$4", group::<4>),
    legacy!("$5", group::<5>),
    legacy!("$6", group::<6>),
    legacy!("$7", group::<7>),
    legacy!("$8", group::<8>),
    legacy!("$9", group::<9>),
];

/// A subclass does not inherit the legacy properties.
fn require_constructor(vm: &mut Vm, args: Args) -> JsResult<()> {
    if args.this == vm.class_constructor(Class::RegExp).value() {
        return Ok(());
    }
    Err(vm.type_error("The legacy properties of RegExp can be used only on RegExp itself"))
}

fn input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_constructor(vm, args)?;
    Ok(with_state(vm, |_, state| state.strings[LAST_INPUT].value()))
}

fn set_input(vm: &mut Vm, args: Args) -> JsResult<Value> {
    require_constructor(vm, args)?;
    let input = vm.to_string(args.get(0))?;
    with_state(vm, |_, state| state.strings[LAST_INPUT] = input);
    Ok(Value::UNDEFINED)
}

/// The part of the last subject that `select` picks, given the groups and the subject's length.
fn last_text(vm: &mut Vm, args: Args, select: fn(&[Group], usize) -> Group) -> JsResult<Value> {
    require_constructor(vm, args)?;
    with_state(vm, |vm, state| {
        let subject = state.strings[LAST_SUBJECT];
        let range = select(&state.last_groups, subject.len()).unwrap_or_default();
        Ok(subject.substring(vm, range.start, range.end).value())
    })
}

fn group<const INDEX: usize>(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| groups.get(INDEX)?.clone())
}

fn last_paren(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| groups.get(1..)?.last()?.clone())
}

fn left_context(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, _| {
        Some(0..groups.first()?.as_ref()?.start)
    })
}

fn right_context(vm: &mut Vm, args: Args) -> JsResult<Value> {
    last_text(vm, args, |groups, length| {
        Some(groups.first()?.as_ref()?.end..length)
    })
}
