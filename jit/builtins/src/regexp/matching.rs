//! Running a `RegExp` object: `lastIndex`, and the values that scripts get of a match.

use std::ops::Range;

use hotstep_layout::CellKind;
use hotstep_runtime::{Attributes, JsObject, JsResult, JsString, Units, Value, Vm};

use super::{Flags, Match, RegExp, state};
use crate::string::{code_point_at, index_value};

/// The position after the character at `index`.
pub fn advance(text: Units, index: usize, flags: Flags) -> usize {
    let is_pair = flags.is_unicode() && index < text.len() && code_point_at(text, index) > 0xFFFF;
    index + 1 + usize::from(is_pair)
}

impl RegExp {
    /// The first match from `start` on, whether or not it is sticky.
    pub fn search(self, vm: &mut Vm, subject: JsString, start: usize) -> JsResult<Option<Match>> {
        state::find(vm, (self.source(), self.flags()), subject, start, false)
    }

    /// The match that `exec` would find for a `lastIndex` of `start`.
    pub fn find(self, vm: &mut Vm, subject: JsString, start: usize) -> JsResult<Option<Match>> {
        if start > subject.len() {
            return Ok(None);
        }
        let is_sticky = self.flags().has(Flags::STICKY);
        state::find(vm, (self.source(), self.flags()), subject, start, is_sticky)
    }

    pub(super) fn set_last_index(self, vm: &mut Vm, index: usize) -> JsResult<()> {
        self.0.set(vm, vm.names.last_index, index_value(index))
    }

    /// Matches as `exec` does, reading and updating `lastIndex`.
    pub fn next_match(self, vm: &mut Vm, subject: JsString) -> JsResult<Option<Match>> {
        let last_index = self.0.get(vm, vm.names.last_index)?;
        let last_index = vm.to_length(last_index)? as usize;
        if !self.flags().has(Flags::GLOBAL) && !self.flags().has(Flags::STICKY) {
            return self.search(vm, subject, 0);
        }
        let found = self.find(vm, subject, last_index)?;
        self.set_last_index(vm, found.as_ref().map_or(0, Match::end))?;
        Ok(found)
    }

    /// Visits every match of a global expression. `visit` must not run a script.
    pub fn for_each_match(
        self,
        vm: &mut Vm,
        subject: JsString,
        mut visit: impl FnMut(&mut Vm, Match) -> JsResult<()>,
    ) -> JsResult<()> {
        self.set_last_index(vm, 0)?;
        let mut start = 0;
        while let Some(found) = self.find(vm, subject, start)? {
            start = found.end();
            if found.start() == start {
                start = advance(subject.units(vm), start, self.flags());
            }
            visit(vm, found)?;
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>
    pub fn exec(self, vm: &mut Vm, subject: JsString) -> JsResult<Option<JsObject>> {
        let Some(found) = self.next_match(vm, subject)? else {
            return Ok(None);
        };
        let array = found.array(vm, |vm, range| text(vm, subject, range));
        let groups = found.groups_object(vm, subject);
        let properties = [
            (vm.names.index, index_value(found.start())),
            (vm.names.input, subject.value()),
            (
                vm.names.groups,
                groups.map_or(Value::UNDEFINED, JsObject::value),
            ),
        ];
        for (key, value) in properties {
            array.define(vm, key, value, Attributes::DEFAULT);
        }
        if self.flags().has(Flags::HAS_INDICES) {
            let indices = found.array(vm, pair);
            let groups = found
                .named(vm, pair)
                .map_or(Value::UNDEFINED, JsObject::value);
            indices.define(vm, vm.names.groups, groups, Attributes::DEFAULT);
            vm.define_value(array, "indices", indices.value(), Attributes::DEFAULT);
        }
        Ok(Some(array))
    }
}

fn text(vm: &mut Vm, subject: JsString, range: Range<usize>) -> Value {
    subject.substring(vm, range.start, range.end).value()
}

fn pair(vm: &mut Vm, range: Range<usize>) -> Value {
    vm.new_array(&[range.start, range.end].map(index_value))
        .value()
}

impl Match {
    /// `undefined` for a group that took no part.
    pub fn group_value(&self, vm: &mut Vm, subject: JsString, group: usize) -> Value {
        self.group(group)
            .map_or(Value::UNDEFINED, |range| text(vm, subject, range))
    }

    fn has_named_groups(&self) -> bool {
        self.named_groups().next().is_some()
    }

    pub fn groups_object(&self, vm: &mut Vm, subject: JsString) -> Option<JsObject> {
        self.named(vm, |vm, range| text(vm, subject, range))
    }

    fn array(&self, vm: &mut Vm, value_of: impl Fn(&mut Vm, Range<usize>) -> Value) -> JsObject {
        let array = vm.new_array_with_capacity(self.group_count());
        for group in 0..self.group_count() {
            let value = self
                .group(group)
                .map_or(Value::UNDEFINED, |range| value_of(vm, range));
            array.dense_push(vm, value);
        }
        array
    }

    fn named(
        &self,
        vm: &mut Vm,
        value_of: impl Fn(&mut Vm, Range<usize>) -> Value,
    ) -> Option<JsObject> {
        let object = self
            .has_named_groups()
            .then(|| vm.new_object_of(CellKind::Object, None))?;
        for (name, range) in self.named_groups() {
            let value = range.map_or(Value::UNDEFINED, |range| value_of(vm, range));
            vm.define_value(object, name, value, Attributes::DEFAULT);
        }
        Some(object)
    }
}
