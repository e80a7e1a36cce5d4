//! A match, and the values that scripts get of it.

use std::ops::Range;

use hotstep_layout::CellKind;
use hotstep_runtime::{Attributes, JsObject, JsString, Value, Vm};

use super::programs::Program;
use super::search::State;
use crate::string::index_value;

/// Where a group matched, if it took part.
#[derive(Clone, Copy)]
pub struct Bounds(u32, u32);

impl Bounds {
    const UNSET: Bounds = Bounds(u32::MAX, 0);

    #[inline]
    pub fn new(range: Option<Range<usize>>) -> Bounds {
        range.map_or(Bounds::UNSET, |range| {
            Bounds(range.start as u32, range.end as u32)
        })
    }

    #[inline]
    pub fn range(self) -> Option<Range<usize>> {
        (self.0 != Bounds::UNSET.0).then_some(self.0 as usize..self.1 as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Match<'a> {
    /// The whole match is group 0.
    pub groups: &'a [Bounds],
    /// None for a plain text.
    pub(super) program: Option<&'a Program>,
}

#[inline]
fn text(vm: &mut Vm, subject: JsString, range: Range<usize>) -> Value {
    subject.substring(vm, range.start, range.end).value()
}

fn pair(vm: &mut Vm, range: Range<usize>) -> Value {
    vm.new_array(&[range.start, range.end].map(index_value))
        .value()
}

impl Match<'_> {
    /// That of a plain text.
    #[inline]
    pub fn plain(whole: &Bounds) -> Match<'_> {
        Match {
            groups: std::slice::from_ref(whole),
            program: None,
        }
    }

    #[inline]
    pub fn whole(&self) -> Range<usize> {
        self.group(0).expect("the whole match takes part")
    }

    #[inline]
    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        self.groups[index].range()
    }

    /// `undefined` for a group that took no part.
    #[inline]
    pub fn group_value(&self, vm: &mut Vm, subject: JsString, group: usize) -> Value {
        self.group(group)
            .map_or(Value::UNDEFINED, |range| text(vm, subject, range))
    }

    /// An object with the text of each named group; `undefined` if there are none.
    #[inline]
    pub fn named_texts(&self, vm: &mut Vm, subject: JsString) -> Value {
        self.named(vm, |vm, range| text(vm, subject, range))
    }

    /// What `exec` returns.
    #[inline]
    pub(super) fn result(
        &self,
        vm: &mut Vm,
        state: &State,
        subject: JsString,
        has_indices: bool,
    ) -> JsObject {
        let array = self.array(vm, |vm, range| text(vm, subject, range));
        let properties = [
            index_value(self.whole().start),
            subject.value(),
            self.named_texts(vm, subject),
        ];
        array.give_properties(vm, state.originals().result_shape, &properties);
        if has_indices {
            let (indices, groups) = (self.array(vm, pair), self.named(vm, pair));
            indices.define(vm, vm.names.groups, groups, Attributes::DEFAULT);
            vm.define_value(array, "indices", indices.value(), Attributes::DEFAULT);
        }
        array
    }

    #[inline]
    fn array(&self, vm: &mut Vm, value_of: impl Fn(&mut Vm, Range<usize>) -> Value) -> JsObject {
        vm.new_array_from(self.groups.len(), |vm, group| {
            self.group(group)
                .map_or(Value::UNDEFINED, |range| value_of(vm, range))
        })
    }

    #[inline(always)]
    fn named(&self, vm: &mut Vm, value_of: impl Fn(&mut Vm, Range<usize>) -> Value) -> Value {
        let Some(Program {
            pattern,
            names: Some(keys),
            ..
        }) = self.program
        else {
            return Value::UNDEFINED;
        };
        let object = vm.new_object_of(CellKind::Object, None);
        for (&key, (_, groups)) in keys.iter().zip(pattern.names()) {
            let range = groups.iter().find_map(|&group| self.group(group));
            let value = range.map_or(Value::UNDEFINED, |range| value_of(vm, range));
            object.define(vm, key, value, Attributes::DEFAULT);
        }
        object.value()
    }
}
