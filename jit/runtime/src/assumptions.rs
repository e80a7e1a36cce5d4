//! What inline caches and optimized code take for granted instead of checking, and who is told when it changes.
//!
//! A watched assumption keeps what it names alive, so whether one is watched never depends on a collection.

mod lookups;

use hotstep_layout::Value;
use std::fmt;

use hotstep_heap::Tracer;
use rustc_hash::FxHashMap;

pub(crate) use self::lookups::Resolved;
use crate::object::WATCHED;
use crate::{Global, JsObject, PropertyKey, SteadyField, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// A prototype, or the global object, keeps this property as it is, or keeps lacking it and keeps its own
    /// prototype. That includes the value for as long as it counts as constant.
    Property { holder: JsObject, key: PropertyKey },
    /// A global cell keeps its state, and its value if it is constant.
    Global(Global),
    /// A function keeps its `prototype` property, and so the shape and size of its new instances.
    FunctionPrototype(JsObject),
    /// A field holds no wider kind of value than it has.
    Field(SteadyField),
    /// No prototype has an indexed property, so a hole reads as `undefined` and can be filled without a search.
    NoIndexedPrototypes,
    /// No proxy has been made, so shapes tell the whole of every chain of prototypes.
    NoProxies,
    /// No buffer has been detached, so the views of those that are not resizable keep their length and address.
    NoDetachedBuffers,
}

impl Assumption {
    fn subject(self) -> Option<JsObject> {
        match self {
            Assumption::Property { holder: object, .. } | Assumption::FunctionPrototype(object) => {
                Some(object)
            }
            Assumption::Global(_)
            | Assumption::Field(_)
            | Assumption::NoIndexedPrototypes
            | Assumption::NoProxies
            | Assumption::NoDetachedBuffers => None,
        }
    }

    /// Keeps what the assumption names alive. Only one that is no longer watched needs this.
    pub fn trace(self, tracer: &mut Tracer) {
        if let Some(object) = self.subject() {
            tracer.value(object.value());
        }
        if let Assumption::Property { key, .. } | Assumption::Field(SteadyField { key, .. }) = self
        {
            tracer.value(key.to_word());
        }
    }
}

/// Says what was assumed, to follow "assumed that".
impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Assumption::Property { key, .. } => {
                write!(f, "the inherited property '{key}' does not change")
            }

            Assumption::Global(global) => {
                write!(f, "the global '{}' does not change", global.name())
            }
            Assumption::FunctionPrototype(function) => match &*function.template().name {
                "" => f.write_str("a function's 'prototype' does not change"),
                name => write!(f, "{name}.prototype does not change"),
            },
            Assumption::Field(field) => field.fmt(f),
            Assumption::NoIndexedPrototypes => f.write_str("no prototype has an indexed property"),
            Assumption::NoProxies => f.write_str("there is no proxy"),
            Assumption::NoDetachedBuffers => f.write_str("no buffer is detached"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Watches {
    /// With a serial number, so that several break in an order that no address decides.
    watched: FxHashMap<Assumption, u64>,
    serial: u64,
    /// Those watched since the last collection.
    young: Vec<Assumption>,
    has_indexed_prototypes: bool,
    has_proxies: bool,
    has_detached_buffers: bool,
    /// Counts the changes to the keys, attributes and parents of all prototypes.
    pub prototype_changes: u64,
    /// Counts the named properties that were deleted, and the changes of prototype.
    removals: Removals,
    lookups: lookups::Lookups,
}

/// A count that generated code reads as a value. Its bits are counted up from those of 0.0, so they stay a number's.
struct Removals(Value);

impl Default for Removals {
    fn default() -> Removals {
        Removals(Value::double(0.0))
    }
}

impl Watches {
    pub fn trace(&mut self, tracer: &mut Tracer) {
        if tracer.is_full() {
            self.watched
                .keys()
                .for_each(|assumption| assumption.trace(tracer));
        } else {
            self.young
                .iter()
                .for_each(|assumption| assumption.trace(tracer));
        }
        self.young.clear();
        self.lookups.forget();
    }
}

impl Vm {
    /// Has the executor told, once, when `assumption` stops being true. It must be true now.
    pub fn watch(&mut self, assumption: Assumption) -> Assumption {
        let watches = &mut self.watches;
        watches.watched.entry(assumption).or_insert_with(|| {
            watches.young.push(assumption);
            watches.serial += 1;
            watches.serial
        });
        if let Some(object) = assumption.subject() {
            object.0.change_flags(0, WATCHED);
        }
        assumption
    }

    /// For an assumption that nothing depends on any more.
    pub fn unwatch(&mut self, assumption: Assumption) {
        self.watches.watched.remove(&assumption);
    }

    pub fn is_watched(&self, assumption: Assumption) -> bool {
        self.watches.watched.contains_key(&assumption)
    }

    /// It grows whenever a prototype gains, loses or reconfigures a property, but not when a value is overwritten.
    #[inline]
    pub fn prototype_changes(&self) -> u64 {
        self.watches.prototype_changes
    }

    /// While this stays the same, an object without elements or proxies keeps every key that it has or inherits.
    #[inline]
    pub fn removals(&self) -> Value {
        self.watches.removals.0
    }

    /// Where generated code finds [`Vm::removals`].
    pub fn removals_address(&self) -> usize {
        &raw const self.watches.removals.0 as usize
    }

    pub(crate) fn note_removal(&mut self) {
        self.watches.removals.0 = Value::from_bits(self.removals().bits() + 1);
    }

    /// Once true, it stays true.
    #[inline]
    pub fn has_indexed_prototypes(&self) -> bool {
        self.watches.has_indexed_prototypes
    }

    /// Watches [`Assumption::NoIndexedPrototypes`], if it still holds.
    pub fn watch_no_indexed_prototypes(&mut self) -> Option<Assumption> {
        (!self.has_indexed_prototypes()).then(|| self.watch(Assumption::NoIndexedPrototypes))
    }

    /// Watches [`Assumption::NoProxies`], if it still holds.
    pub fn watch_no_proxies(&mut self) -> Option<Assumption> {
        (!self.watches.has_proxies).then(|| self.watch(Assumption::NoProxies))
    }

    pub(crate) fn note_proxy(&mut self) {
        if !std::mem::replace(&mut self.watches.has_proxies, true) {
            self.break_assumption(Assumption::NoProxies);
        }
    }

    /// Watches [`Assumption::NoDetachedBuffers`], if it still holds.
    pub fn watch_no_detached_buffers(&mut self) -> Option<Assumption> {
        (!self.watches.has_detached_buffers).then(|| self.watch(Assumption::NoDetachedBuffers))
    }

    pub(crate) fn note_detached_buffer(&mut self) {
        if !std::mem::replace(&mut self.watches.has_detached_buffers, true) {
            self.break_assumption(Assumption::NoDetachedBuffers);
        }
    }

    pub(crate) fn note_indexed_prototype(&mut self) {
        self.watches.has_indexed_prototypes = true;
        self.watches.prototype_changes += 1;
        self.break_assumption(Assumption::NoIndexedPrototypes);
    }

    /// True if it was watched.
    pub(crate) fn break_assumption(&mut self, assumption: Assumption) -> bool {
        let was_watched = self.watches.watched.remove(&assumption).is_some();
        if was_watched {
            self.executor().assumption_broken(self, assumption);
        }
        was_watched
    }

    /// After `object` changed its prototype or moved its properties.
    pub(crate) fn break_assumptions_about(&mut self, object: JsObject) {
        if !object.0.has_flag(WATCHED) {
            return;
        }
        object.0.change_flags(WATCHED, 0);
        let about_object = self
            .watches
            .watched
            .iter()
            .filter(|(assumption, _)| assumption.subject() == Some(object));
        let mut broken: Vec<_> = about_object
            .map(|(&assumption, &serial)| (serial, assumption))
            .collect();
        broken.sort_unstable_by_key(|&(serial, _)| serial);
        for (_, assumption) in broken {
            self.break_assumption(assumption);
        }
    }
}
