//! Tells the regular expressions on which no script could see the specification's steps, so that they can be skipped.

use std::cell::{Cell, OnceCell};

use hotstep_layout::CellKind;
use hotstep_runtime::{
    Attributes, Class, JsObject, Original, PropertyKey, Tuple, Value, ValueExt, Vm,
};

use super::{Flags, RegExp};

#[derive(Default)]
struct Getters {
    /// The keys of `flags` and of each flag, each followed by its original getter.
    originals: OnceCell<Tuple>,
    /// Whether the prototype still had those, by the count of changes to prototypes at the last look.
    verdict: Cell<Option<(u64, bool)>>,
}

fn getter(vm: &mut Vm, key: PropertyKey) -> Option<Value> {
    Some(
        vm.prototype(Class::RegExp)
            .own(vm, key)?
            .accessors()?
            .getter,
    )
}

/// Notes how the prototype is before any script has run.
pub fn install(vm: &mut Vm) {
    let prototype = vm.prototype(Class::RegExp);
    let exec = vm.peek(prototype, vm.names.exec);
    vm.set_original(Original::RegExpExec, exec.expect("it was just defined"));
    let model = allocate(vm, prototype);
    vm.set_original(Original::RegExpModel, model.value());
    let mut originals = vm.list();
    for name in Flags::NAMES
        .map(|(_, name)| name)
        .into_iter()
        .chain(["flags"])
    {
        let key = vm.key(name);
        originals.extend([key.to_word(), getter(vm, key).expect("it was just defined")]);
    }
    let originals = Tuple::new(vm, &originals);
    vm.pin(originals.value());
    vm.extension::<Getters>()
        .originals
        .get_or_init(|| originals);
}

/// An object that has only its `lastIndex`.
pub fn allocate(vm: &mut Vm, prototype: JsObject) -> JsObject {
    let object = vm.new_object_of(CellKind::RegExp, Some(prototype));
    object.define(
        vm,
        vm.names.last_index,
        Value::int32(0),
        Attributes::WRITABLE,
    );
    object
}

fn getters_are_original(vm: &mut Vm) -> bool {
    let (getters, changes) = (vm.extension::<Getters>(), vm.prototype_changes());
    if let Some((known, verdict)) = getters.verdict.get()
        && known == changes
    {
        return verdict;
    }
    let mut originals = getters
        .originals
        .get()
        .expect("RegExp is installed")
        .items()
        .chunks(2);
    let verdict = originals
        .all(|pair| getter(vm, PropertyKey::from_word(pair[0])) == Some(pair[1]))
        && getter(vm, vm.symbols.match_).is_none();
    getters.verdict.set(Some((changes, verdict)));
    verdict
}

impl RegExp {
    /// Whether it inherits straight from `RegExp.prototype`, and has only a writable `lastIndex` of its own.
    #[inline]
    pub(super) fn is_plain(self, vm: &Vm) -> bool {
        self.0.shape() == vm.original(Original::RegExpModel).shape()
    }

    /// A regular expression whose `exec`, flags and `lastIndex` all work as they did at the start.
    pub(super) fn untouched(vm: &mut Vm, object: JsObject) -> Option<RegExp> {
        RegExp::from_value(object.value()).filter(|regexp| {
            regexp.is_plain(vm)
                && vm
                    .peek(object, vm.names.last_index)
                    .is_some_and(Value::is_number)
                && vm.peek(vm.prototype(Class::RegExp), vm.names.exec)
                    == Some(vm.original(Original::RegExpExec))
                && getters_are_original(vm)
        })
    }
}
