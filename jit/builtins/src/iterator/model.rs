//! Iterators whose `next` is JavaScript, so that the optimizer inlines it.
//!
//! They are plain objects that keep their state under private symbols. Reading one that an object lacks throws, which
//! is the check of the receiver. The first instance of a class is only a model, whose shape the others are made with.

use hotstep_layout::CellKind;
use hotstep_layout::PropertySlot;
use hotstep_layout::cell::object;
use hotstep_runtime::{
    Attributes, Class, JsObject, JsSymbol, Method, NativeStep, Original, Value, ValueExt, Vm,
};

pub struct Model {
    pub class: Class,
    pub tag: &'static str,
    pub original: Original,
    /// The names by which `next` knows the private symbols.
    pub slots: &'static [&'static str],
    pub next: &'static str,
}

impl Model {
    /// Returns `next`. Builtins that iterate in Rust call `step` in its place.
    pub fn install(&self, vm: &mut Vm, step: Option<NativeStep>) -> Value {
        let prototype = vm.prototype(self.class);
        let next = vm
            .new_function(&Method::script("next", 0, self.next))
            .value();
        vm.define_value(prototype, "next", next, Attributes::HIDDEN);
        vm.define_tag(prototype, self.tag);
        let model = vm.new_object_of(CellKind::Object, Some(prototype));
        let description = vm.string(&format!("{}.prototype.next", self.tag));
        for name in self.slots {
            let symbol = JsSymbol::new_private(vm, description);
            vm.define_private(name, symbol.value());
            model.define(vm, symbol.key(), Value::UNDEFINED, Attributes::DEFAULT);
        }
        vm.set_original(self.original, model.value());
        if let Some(step) = step {
            vm.define_native_step(next, model, step);
        }
        next
    }

    #[inline]
    pub fn instantiate(&self, vm: &mut Vm, state: &[Value]) -> Value {
        vm.class_prototype(self.class);
        let shape = vm.original(self.original).shape();
        vm.new_object_with(shape, state).value()
    }

    /// The state of any object that is one of these iterators. Runs no script.
    pub fn state_of(&self, vm: &mut Vm, iterator: JsObject) -> Option<[Value; 3]> {
        let mut state = [Value::UNDEFINED; 3];
        for (value, name) in state.iter_mut().zip(self.slots) {
            let key = vm.built_private(name)?.as_symbol()?.key();
            *value = iterator.own(vm, key)?.value()?;
        }
        Some(state)
    }
}

/// Where an iterator that has the model's shape keeps a part of its state.
pub const fn slot(position: u32) -> PropertySlot {
    PropertySlot::Inline(object::FIELDS as u32 + size_of::<Value>() as u32 * position)
}
