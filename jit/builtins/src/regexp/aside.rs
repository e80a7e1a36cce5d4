//! Matching for a debugger, so that the script cannot tell: with programs and a last match of the tool's own.

use hotstep_runtime::{Class, JsObject, Rooted, Value, ValueExt, Vm};

use super::programs::Programs;
use super::search::{Last, State};
use super::{Flags, Hook, RegExp};

/// What a tool has in place of the script's. No listener hears of this code.
#[derive(Default)]
pub(super) struct Spare {
    programs: Programs,
    last: Option<Last>,
}

/// Undoes what matches do to `lastIndex`, when it is finished.
pub struct Aside {
    /// Each object, and what it had.
    indices: Rooted,
}

impl Aside {
    pub fn new(vm: &mut Vm) -> Aside {
        Aside { indices: vm.list() }
    }

    /// Runs `work`, in which a match gives up with an exception if an interrupt is pending.
    pub fn run<T>(vm: &mut Vm, work: impl FnOnce(&mut Vm) -> T) -> T {
        let state = State::of(vm);
        let swap = |vm: &mut Vm| {
            let spare = &mut *state.spare.borrow_mut();
            let last = spare.last.get_or_insert_with(|| Last::new(vm));
            std::mem::swap(last, &mut state.last(vm).borrow_mut());
            std::mem::swap(&mut spare.programs, &mut state.programs.borrow_mut());
            state.is_aside.set(!state.is_aside.get());
        };
        swap(vm);
        let result = work(vm);
        swap(vm);
        result
    }

    /// Whether `value` is a regular expression whose methods take no step that a script could see. One that
    /// `gives_groups` must not need a new shape for them.
    pub fn admits(&mut self, vm: &mut Vm, value: Value, gives_groups: bool) -> bool {
        let state = State::of(vm);
        let Some(regexp) = value.as_object().and_then(|it| state.untouched(vm, it)) else {
            return false;
        };
        let (source, flags) = (regexp.source(), regexp.flags());
        let program = Aside::run(vm, |vm| state.programs.borrow_mut().get(vm, source, flags));
        let Ok(program) = program else {
            vm.take_exception();
            return false;
        };
        let index = regexp.0.read_slot(state.originals().last_index);
        self.indices.extend([value, index]);
        let mut hooks = Hook::ALL.into_iter();
        hooks.all(|hook| state.with_original(vm, value, hook).is_some())
            && !(gives_groups && (program.names.is_some() || flags.has(Flags::HAS_INDICES)))
    }

    /// `new RegExp(pattern, flags)`, if that is what `constructor` is, for strings that make a valid one.
    pub fn construct(vm: &mut Vm, constructor: JsObject, arguments: &[Value]) -> Option<Value> {
        let is_original = constructor.template().name.as_ref() == "RegExp"
            && constructor.is_constructor()
            && vm.peek(constructor, vm.names.prototype)
                == Some(vm.prototype(Class::RegExp).value());
        let pattern = arguments.first().filter(|_| is_original)?.as_string()?;
        let flags = match arguments.get(1) {
            Some(letters) => Flags::parse(letters.as_string()?.units(vm).iter())?,
            None => Flags::default(),
        };
        let made = Aside::run(vm, |vm| RegExp::create(vm, pattern.value(), flags));
        made.map_err(|_| vm.take_exception())
            .ok()
            .map(JsObject::value)
    }

    pub fn finish(self, vm: &mut Vm) {
        for pair in self.indices.chunks(2).rev() {
            let slot = State::of(vm).originals().last_index;
            let regexp = pair[0].as_object().expect("it was admitted");
            regexp.write_slot(vm, slot, pair[1]);
        }
    }
}
