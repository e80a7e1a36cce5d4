//! Running a `RegExp` object, with its `lastIndex`.

use std::ops::Range;

use hotstep_runtime::{JsObject, JsResult, JsString, Units, Vm};

use super::search::{Search, State};
use super::{Flags, RegExp};
use crate::string::{code_point_at, index_value};

/// The position after the character at `index`.
pub fn advance(text: Units, index: usize, flags: Flags) -> usize {
    let is_pair = flags.is_unicode() && index < text.len() && code_point_at(text, index) > 0xFFFF;
    index + 1 + usize::from(is_pair)
}

impl RegExp {
    #[inline(always)]
    pub(super) fn search<'a>(
        self,
        vm: &mut Vm,
        state: &'a State,
        subject: JsString,
    ) -> JsResult<Search<'a>> {
        Search::new(vm, state, (self.source(), self.flags()), subject)
    }

    #[inline(always)]
    fn last_index(self, vm: &mut Vm, state: &State) -> JsResult<usize> {
        let index = match self.is_plain(vm) {
            true => self.0.read_slot(state.originals().last_index),
            false => self.0.get(vm, vm.names.last_index)?,
        };
        match index.as_int32() {
            Some(index) => Ok(index.max(0) as usize),
            None => Ok(vm.to_length(index)? as usize),
        }
    }

    #[inline(always)]
    pub(super) fn set_last_index(self, vm: &mut Vm, state: &State, index: usize) -> JsResult<()> {
        if !self.is_plain(vm) {
            return self.0.set(vm, vm.names.last_index, index_value(index));
        }
        self.0
            .write_slot(vm, state.originals().last_index, index_value(index));
        Ok(())
    }

    /// Matches as `exec` does, reading and updating `lastIndex`, and gives what `on_match` makes of a match.
    #[inline(always)]
    pub(super) fn next_match<T>(
        self,
        vm: &mut Vm,
        state: &State,
        subject: JsString,
        on_match: impl FnOnce(&mut Vm, &Search, Range<usize>) -> T,
    ) -> JsResult<Option<T>> {
        let last_index = self.last_index(vm, state)?;
        let resumes = self.flags().has(Flags::GLOBAL) || self.flags().has(Flags::STICKY);
        let search = self.search(vm, state, subject)?;
        let found = search.find(vm, if resumes { last_index } else { 0 })?;
        if resumes {
            self.set_last_index(vm, state, found.as_ref().map_or(0, |range| range.end))?;
        }
        Ok(found.map(|range| on_match(vm, &search, range)))
    }

    /// Visits every match of a global expression, or else the one that `exec` finds. `visit` must not run a script.
    #[inline(always)]
    pub(super) fn for_each_match(
        self,
        vm: &mut Vm,
        state: &State,
        subject: JsString,
        mut visit: impl FnMut(&mut Vm, &Search, Range<usize>) -> JsResult<()>,
    ) -> JsResult<()> {
        if !self.flags().has(Flags::GLOBAL) {
            return self
                .next_match(vm, state, subject, visit)?
                .unwrap_or(Ok(()));
        }
        self.set_last_index(vm, state, 0)?;
        let (search, mut start) = (self.search(vm, state, subject)?, 0);
        while let Some(range) = search.find(vm, start)? {
            start = match range.is_empty() {
                true => advance(subject.units(vm), range.end, self.flags()),
                false => range.end,
            };
            visit(vm, &search, range)?;
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>
    pub(super) fn exec(
        self,
        vm: &mut Vm,
        state: &State,
        subject: JsString,
    ) -> JsResult<Option<JsObject>> {
        self.next_match(vm, state, subject, |vm, search, _| {
            search.with_match(vm, |vm, found| {
                found.result(vm, state, subject, self.flags().has(Flags::HAS_INDICES))
            })
        })
    }
}
