//! `Symbol.replace`, and what takes the place of a match, which the methods of strings share.

use std::ops::Range;

use hotstep_runtime::{
    JsObject, JsResult, JsString, PropertyKey, Rooted, StringBuilder, Units, Value, ValueExt, Vm,
};
use smallvec::SmallVec;

use super::protocol::{exec, exec_globally, get_text, read_flags, write_last_index};
use super::search::State;
use super::{Bounds, Flags, Match};
use crate::string::{find, index_value};

/// A match, as the engine found it or as a script's `exec` told of it.
pub trait Found {
    fn range(&self) -> Range<usize>;
    /// The whole match is group 0.
    fn count(&self) -> usize;
    /// A string, or `undefined`.
    fn capture(&self, vm: &mut Vm, subject: JsString, group: usize) -> Value;
    /// What a replacer gets last, unless that is `undefined`.
    fn names(&self, vm: &mut Vm, subject: JsString) -> Value;

    fn units(&self, vm: &mut Vm, subject: JsString, group: usize) -> Option<Units<'static>> {
        Some(self.capture(vm, subject, group).as_string()?.units(vm))
    }
}

impl Found for Match<'_> {
    fn range(&self) -> Range<usize> {
        self.whole()
    }

    fn count(&self) -> usize {
        self.group_count()
    }

    fn capture(&self, vm: &mut Vm, subject: JsString, group: usize) -> Value {
        self.group_value(vm, subject, group)
    }

    fn names(&self, vm: &mut Vm, subject: JsString) -> Value {
        self.named_texts(vm, subject)
    }

    fn units(&self, vm: &mut Vm, subject: JsString, group: usize) -> Option<Units<'static>> {
        Some(subject.units(vm).slice(self.group(group)?))
    }
}

struct Told {
    range: Range<usize>,
    captures: Rooted,
    names: Value,
}

impl Told {
    fn read(vm: &mut Vm, result: JsObject, subject: JsString) -> JsResult<Told> {
        let count = vm.length_of(result)?;
        let text = get_text(vm, result, PropertyKey::index(0))?;
        let start = result.get(vm, vm.names.index)?;
        let start = (vm.to_integer(start)? as usize).min(subject.len());
        let mut captures = vm.list();
        captures.push(text.value());
        for group in 1..vm.check_array_length(count as f64)? {
            captures.push(match result.get_index(vm, group)? {
                Value::UNDEFINED => Value::UNDEFINED,
                capture => vm.to_string(capture)?.value(),
            });
        }
        Ok(Told {
            range: start..start + text.len(),
            captures,
            names: result.get(vm, vm.names.groups)?,
        })
    }
}

impl Found for Told {
    fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    fn count(&self) -> usize {
        self.captures.len()
    }

    fn capture(&self, _: &mut Vm, _: JsString, group: usize) -> Value {
        self.captures[group]
    }

    fn names(&self, _: &mut Vm, _: JsString) -> Value {
        self.names
    }
}

/// The subject, with the matches so far replaced.
pub struct Replacing {
    subject: JsString,
    /// A function, or a template.
    replacer: Value,
    /// The template, if it has no `$`.
    literal: Option<JsString>,
    text: StringBuilder,
    /// How much of the subject `text` stands for; none before the first match.
    copied: Option<usize>,
}

impl Replacing {
    /// A function, or else a template.
    #[inline(always)]
    pub fn replacer(vm: &mut Vm, value: Value) -> JsResult<Value> {
        Ok(if value.is_callable() {
            value
        } else {
            vm.to_string(value)?.value()
        })
    }

    /// `replacer` comes from [`Replacing::replacer`].
    #[inline(always)]
    pub fn new(vm: &mut Vm, subject: JsString, replacer: Value) -> Replacing {
        let is_literal =
            |template: &JsString| template.units(vm).iter().all(|unit| unit != b'$'.into());
        let literal = replacer.as_string().filter(is_literal);
        Replacing {
            subject,
            replacer,
            literal,
            text: StringBuilder::new(),
            copied: None,
        }
    }

    /// Copies the subject up to a match, and passes over that.
    #[inline(always)]
    fn reach(&mut self, vm: &mut Vm, range: Range<usize>) {
        let units = self.subject.units(vm);
        if self.copied.is_none() {
            self.text.reserve(units.len() + 16);
        }
        self.text
            .push_units(units.slice(self.copied.unwrap_or(0)..range.start));
        self.copied = Some(range.end);
    }

    /// Replaces a match that follows the last. It runs no script unless the replacer is a function.
    #[inline(always)]
    pub fn replace_next(&mut self, vm: &mut Vm, found: Match) -> JsResult<()> {
        let Some(literal) = self.literal else {
            return self.replace(vm, &found);
        };
        self.reach(vm, found.whole());
        self.text.push_string(vm, literal);
        Ok(())
    }

    /// A match that starts before the end of the last one is dropped, once its replacement has been made.
    fn replace(&mut self, vm: &mut Vm, found: &impl Found) -> JsResult<()> {
        let (range, mut dropped) = (found.range(), StringBuilder::new());
        let text = if range.start >= self.copied.unwrap_or(0) {
            self.reach(vm, range.clone());
            &mut self.text
        } else {
            &mut dropped
        };
        if let Some(template) = self.replacer.as_string() {
            return expand(vm, text, template, self.subject, found);
        }
        let mut values = vm.list();
        values.extend((0..found.count()).map(|group| found.capture(vm, self.subject, group)));
        values.extend([index_value(range.start), self.subject.value()]);
        values.extend(Some(found.names(vm, self.subject)).filter(|names| !names.is_undefined()));
        let replacement = vm.call(self.replacer, Value::UNDEFINED, &values)?;
        let replacement = vm.to_string(replacement)?;
        text.push_string(vm, replacement);
        Ok(())
    }

    #[inline(always)]
    pub fn finish(&mut self, vm: &mut Vm) -> JsResult<Value> {
        let (Some(copied), length) = (self.copied, self.subject.len()) else {
            return Ok(self.subject.value());
        };
        self.text
            .push_units(self.subject.units(vm).slice(copied.min(length)..length));
        Ok(self.text.finish(vm)?.value())
    }
}

/// <https://tc39.es/ecma262/#sec-getsubstitution>
fn expand(
    vm: &mut Vm,
    text: &mut StringBuilder,
    template: JsString,
    subject: JsString,
    found: &impl Found,
) -> JsResult<()> {
    let names = match found.names(vm, subject) {
        Value::UNDEFINED => None,
        names => Some(vm.to_object(names)?),
    };
    let (template, units, range) = (template.units(vm), subject.units(vm), found.range());
    let byte = |at| template.get(at).and_then(|unit| u8::try_from(unit).ok());
    let digit = |at| {
        byte(at)
            .filter(u8::is_ascii_digit)
            .map(|digit| usize::from(digit - b'0'))
    };
    let is_group = |group: &usize| (1..found.count()).contains(group);
    let mut copied = 0;
    while let Some(at) = (copied..template.len()).find(|&at| byte(at) == Some(b'$')) {
        text.push_units(template.slice(copied..at));
        let two_digits = digit(at + 1)
            .zip(digit(at + 2))
            .map(|(tens, ones)| 10 * tens + ones);
        let (part, length) = if let Some(group) = two_digits.filter(is_group) {
            (found.units(vm, subject, group), 3)
        } else if let Some(group) = digit(at + 1).filter(is_group) {
            (found.units(vm, subject, group), 2)
        } else if byte(at + 1) == Some(b'<')
            && let Some(names) = names
            && let Some(end) = find(template, Units::Latin1(b">"), at)
        {
            let name = vm.key_from_units(template.slice(at + 2..end));
            match names.get(vm, name)? {
                Value::UNDEFINED => (None, end + 1 - at),
                capture => (Some(vm.to_string(capture)?.units(vm)), end + 1 - at),
            }
        } else {
            match byte(at + 1) {
                Some(b'&') => (found.units(vm, subject, 0), 2),
                Some(b'`') => (Some(units.slice(0..range.start)), 2),
                Some(b'\'') => (
                    Some(units.slice(range.end.min(units.len())..units.len())),
                    2,
                ),
                next => (
                    Some(Units::Latin1(b"$")),
                    1 + usize::from(next == Some(b'$')),
                ),
            }
        };
        text.push_units(part.unwrap_or(Units::Latin1(b"")));
        copied = at + length;
    }
    text.push_units(template.slice(copied..template.len()));
    Ok(())
}

pub fn replace(
    vm: &mut Vm,
    state: &State,
    object: JsObject,
    subject: JsString,
    replacer: Value,
) -> JsResult<Value> {
    let replacer = Replacing::replacer(vm, replacer)?;
    let mut replacing = Replacing::new(vm, subject, replacer);
    match state.untouched(vm, object) {
        // A replacer sees the last match in `RegExp.$1`, since all are found before it is called.
        Some(regexp) if replacer.is_callable() => {
            let mut groups = SmallVec::<[Bounds; 16]>::new();
            regexp.for_each_match(vm, state, subject, |vm, search, _| {
                search.with_match(vm, |_, found| groups.extend(found.groups.iter().copied()));
                Ok(())
            })?;
            if !groups.is_empty() {
                let search = regexp.search(vm, state, subject)?;
                for groups in groups.chunks(search.group_count()) {
                    replacing.replace(vm, &search.match_of(groups))?;
                }
            }
        }
        Some(regexp) => regexp.for_each_match(vm, state, subject, |vm, search, _| {
            search.with_match(vm, |vm, found| replacing.replace_next(vm, found))
        })?,
        None => {
            let (flags, mut results) = (read_flags(vm, object)?.1, vm.list());
            if flags.has(Flags::GLOBAL) {
                write_last_index(vm, object, 0)?;
                while let Some((result, _)) = exec_globally(vm, object, subject, flags)? {
                    results.push(result);
                }
            } else {
                results.extend(exec(vm, object, subject)?);
            }
            for &result in results.iter() {
                let told = Told::read(vm, result, subject)?;
                replacing.replace(vm, &told)?;
            }
        }
    }
    replacing.finish(vm)
}
