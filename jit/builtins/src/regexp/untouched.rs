//! Tells the regular expressions on which no script could see the specification's steps, so that they can be skipped.

use std::cell::Cell;

use hotstep_layout::{CellKind, PropertySlot, ShapeId};
use hotstep_runtime::{
    Attributes, Class, JsObject, LoadPlan, Original, PropertyKey, StorePlan, Tuple, Value,
    ValueExt, Vm,
};

use super::search::State;
use super::{Flags, RegExp};

/// The methods of the prototype that builtins look up.
#[derive(Clone, Copy)]
pub enum Hook {
    Exec,
    Match,
    Replace,
    Search,
    Split,
}

impl Hook {
    pub(super) const ALL: [Hook; 5] = [
        Hook::Exec,
        Hook::Match,
        Hook::Replace,
        Hook::Search,
        Hook::Split,
    ];

    pub fn key(self, vm: &Vm) -> PropertyKey {
        match self {
            Hook::Exec => vm.names.exec,
            Hook::Match => vm.symbols.match_,
            Hook::Replace => vm.symbols.replace,
            Hook::Search => vm.symbols.search,
            Hook::Split => vm.symbols.split,
        }
    }
}

/// How things were before any script ran.
pub struct Originals {
    /// Where a plain object has it.
    pub last_index: PropertySlot,
    /// Of an array with `index`, `input` and `groups`.
    pub result_shape: ShapeId,
    /// The keys of `flags` and of each flag, each followed by its getter.
    getters: Tuple,
    hooks: [Value; Hook::ALL.len()],
    /// The count of changes to prototypes at the last look.
    looked_at: Cell<Option<u64>>,
    /// Where the prototype then had each hook, if it had them all as plain values and had its getters.
    slots: Cell<Option<[PropertySlot; Hook::ALL.len()]>>,
}

fn getter(vm: &mut Vm, key: PropertyKey) -> Option<Value> {
    Some(
        vm.prototype(Class::RegExp)
            .own(vm, key)?
            .accessors()?
            .getter,
    )
}

pub fn install(vm: &mut Vm) {
    let prototype = vm.prototype(Class::RegExp);
    let hooks = Hook::ALL.map(|hook| {
        vm.peek(prototype, hook.key(vm))
            .expect("it was just defined")
    });
    vm.set_original(Original::RegExpExec, hooks[Hook::Exec as usize]);
    let model = allocate(vm, prototype);
    vm.set_original(Original::RegExpModel, model.value());
    let plan = vm.store_plan(model.value(), vm.names.last_index);
    let Some(StorePlan::Existing(last_index)) = plan.map(|cacheable| cacheable.plan) else {
        unreachable!("`lastIndex` is a writable slot")
    };
    let result = vm.new_array(&[]);
    for key in [vm.names.index, vm.names.input, vm.names.groups] {
        result.define(vm, key, Value::UNDEFINED, Attributes::DEFAULT);
    }
    let mut getters = vm.list();
    for name in Flags::NAMES
        .map(|(_, name)| name)
        .into_iter()
        .chain(["flags"])
    {
        let key = vm.key(name);
        getters.extend([key.to_word(), getter(vm, key).expect("it was just defined")]);
    }
    let getters = Tuple::new(vm, &getters);
    hooks
        .into_iter()
        .chain([getters.value(), result.value()])
        .for_each(|value| vm.pin(value));
    State::of(vm).originals.get_or_init(|| Originals {
        last_index,
        result_shape: result.shape(),
        getters,
        hooks,
        looked_at: Cell::new(None),
        slots: Cell::new(None),
    });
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

impl Originals {
    #[cold]
    fn find_slots(&self, vm: &mut Vm) -> Option<[PropertySlot; Hook::ALL.len()]> {
        let mut getters = self.getters.items().chunks(2);
        if !getters.all(|pair| getter(vm, PropertyKey::from_word(pair[0])) == Some(pair[1])) {
            return None;
        }
        let (prototype, mut slots) = (
            vm.prototype(Class::RegExp),
            [self.last_index; Hook::ALL.len()],
        );
        for hook in Hook::ALL {
            // Only an own property's plan is free of assumptions, which asking would have watched.
            prototype.own(vm, hook.key(vm))?.value()?;
            let LoadPlan::Own(slot) = vm.load_plan(prototype.value(), hook.key(vm))?.plan else {
                return None;
            };
            slots[hook as usize] = slot;
        }
        Some(slots)
    }

    /// Whether the prototype has its original getters, and its original `hook`.
    #[inline(always)]
    fn hold(&self, vm: &mut Vm, hook: Hook) -> bool {
        if self.looked_at.get() != Some(vm.prototype_changes()) {
            self.slots.set(self.find_slots(vm));
            self.looked_at.set(Some(vm.prototype_changes()));
        }
        let prototype = vm.prototype(Class::RegExp);
        let slots = self.slots.get();
        slots.is_some_and(|slots| {
            prototype.read_slot(slots[hook as usize]) == self.hooks[hook as usize]
        })
    }
}

impl State {
    #[inline]
    pub fn originals(&self) -> &Originals {
        self.originals.get().expect("RegExp is installed")
    }

    /// A regular expression that has the original `hook` and flags.
    #[inline(always)]
    pub fn with_original(&self, vm: &mut Vm, value: Value, hook: Hook) -> Option<RegExp> {
        let regexp = RegExp::from_value(value)?;
        (regexp.is_plain(vm) && self.originals().hold(vm, hook)).then_some(regexp)
    }

    /// A regular expression whose `exec`, flags and `lastIndex` all work as they did at the start.
    #[inline(always)]
    pub fn untouched(&self, vm: &mut Vm, object: JsObject) -> Option<RegExp> {
        let regexp = self.with_original(vm, object.value(), Hook::Exec)?;
        object
            .read_slot(self.originals().last_index)
            .is_number()
            .then_some(regexp)
    }
}

impl RegExp {
    /// Whether it inherits straight from `RegExp.prototype`, and has only a writable `lastIndex` of its own.
    #[inline]
    pub(super) fn is_plain(self, vm: &Vm) -> bool {
        self.0.shape() == vm.original(Original::RegExpModel).shape()
    }
}
