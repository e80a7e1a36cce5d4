//! `JSON.parse` with a reviver, which is told the source text of each primitive that is still as it was parsed.

use std::ops::Range;

use hotstep_runtime::{
    Attributes, Descriptor, JsObject, JsResult, JsString, PropertyKey, Rooted, Value, ValueExt, Vm,
};
use rustc_hash::FxHashMap;

use super::parse::parse_noting;
use super::root_holder;

/// What each member of each object was when it was parsed, and where in the text.
pub struct Sources {
    members: FxHashMap<(JsObject, PropertyKey), (Value, Range<usize>)>,
    /// Keeps all that alive, whatever the reviver drops.
    kept: Rooted,
}

impl Sources {
    pub fn note(&mut self, holder: JsObject, key: PropertyKey, value: Value, range: Range<usize>) {
        self.kept.extend([holder.value(), key.to_word(), value]);
        self.members.insert((holder, key), (value, range));
    }
}

struct Reviver {
    function: Value,
    text: JsString,
    sources: Sources,
}

pub fn parse_and_revive(vm: &mut Vm, text: JsString, function: Value) -> JsResult<Value> {
    let mut sources = Sources {
        members: FxHashMap::default(),
        kept: vm.list(),
    };
    let (value, range) = parse_noting(vm, text, Some(&mut sources))?;
    let holder = root_holder(vm, value);
    sources.note(holder, vm.names.empty, value, range);
    Reviver {
        function,
        text,
        sources,
    }
    .revive(vm, holder, vm.names.empty, true)
}

impl Reviver {
    /// <https://tc39.es/ecma262/#sec-internalizejsonproperty>. `is_in_place`: the holder is where it was parsed.
    fn revive(
        &self,
        vm: &mut Vm,
        holder: JsObject,
        key: PropertyKey,
        is_in_place: bool,
    ) -> JsResult<Value> {
        vm.check_stack()?;
        let value = holder.get(vm, key)?;
        let source = self.sources.members.get(&(holder, key));
        let source = source.filter(|(parsed, _)| is_in_place && vm.same_value(*parsed, value));
        let context = vm.new_object();
        if let Some(object) = value.as_object() {
            let revive_member =
                |vm: &mut Vm, key| match self.revive(vm, object, key, source.is_some())? {
                    Value::UNDEFINED => object.delete(vm, key).map(drop),
                    member => {
                        let descriptor = Descriptor::data(member, Attributes::DEFAULT);
                        object.define_own_property(vm, key, descriptor).map(drop)
                    }
                };
            if vm.is_array(value)? {
                for position in 0..vm.length_of(object)? {
                    let key = vm.integer_key(position);
                    revive_member(vm, key)?;
                }
            } else {
                object
                    .enumerable_own_keys(vm)?
                    .iter()
                    .try_for_each(|&key| revive_member(vm, key))?;
            }
        } else if let Some((_, range)) = source {
            let text = self.text.substring(vm, range.start, range.end);
            context.define(vm, vm.names.source, text.value(), Attributes::DEFAULT);
        }
        let name = key.to_js_string(vm);
        vm.call(
            self.function,
            holder.value(),
            &[name.value(), value, context.value()],
        )
    }
}
