//! Spells a pattern so that oxc reads it as the specification does, and bounds its depth, which oxc does not.
//!
//! oxc takes no lone surrogate, misreads `\c` in classes and octal escapes from `\400` on, counts `(?i:` as a capturing
//! group, compares names without decoding them, and lets a final `\` pass. What is invalid stays invalid.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{MAX_DEPTH, MAX_GROUPS, SyntaxError, TOO_LARGE};
use crate::Flags;

const INVALID_NAME: SyntaxError = SyntaxError("Invalid capture group name");

/// A pattern's capturing groups.
#[derive(Default)]
pub struct Groups {
    pub count: usize,
    pub names: Vec<(String, Vec<usize>)>,
    /// Where each name is in `names`.
    pub places: FxHashMap<String, usize>,
}

struct Speller<'a> {
    rest: &'a [u16],
    flags: Flags,
    text: String,
    groups: Groups,
    /// The groups of the whole pattern, in the second reading.
    all_groups: Option<&'a Groups>,
    needs_all_groups: bool,
    open_classes: usize,
    open_groups: usize,
}

pub fn respell(source: &[u16], flags: Flags) -> Result<(String, Groups), SyntaxError> {
    let read = |all_groups| {
        let mut speller = Speller {
            rest: source,
            flags,
            text: String::with_capacity(source.len()),
            groups: Groups::default(),
            all_groups,
            needs_all_groups: false,
            open_classes: 0,
            open_groups: 0,
        };
        speller
            .run()
            .map(|()| (speller.text, speller.groups, speller.needs_all_groups))
    };
    let (mut text, groups, needs_all_groups) = read(None)?;
    if needs_all_groups {
        text = read(Some(&groups))?.0;
    }
    Ok((text, groups))
}

impl Speller<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        u8::try_from(*self.rest.get(ahead)?).ok()
    }

    fn skip(&mut self, count: usize) {
        self.rest = &self.rest[count..];
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = text
            .bytes()
            .enumerate()
            .all(|(ahead, byte)| self.peek(ahead) == Some(byte));
        self.skip(if is_next { text.len() } else { 0 });
        is_next
    }

    /// The value and the count of the next digits, of which it reads at most `limit`.
    fn digits(&self, radix: u32, limit: usize) -> (u32, usize) {
        let digits = (0..limit).map_while(|ahead| char::from(self.peek(ahead)?).to_digit(radix));
        digits.fold((0, 0), |(value, count), digit| {
            (value.saturating_mul(radix).saturating_add(digit), count + 1)
        })
    }

    /// Copies one character, which is there.
    fn copy(&mut self) {
        match char::decode_utf16(self.rest.iter().copied()).next() {
            Some(Ok(character)) => {
                self.text.push(character);
                self.skip(character.len_utf16());
            }
            _ => self.put_escaped(self.rest[0].into(), 1),
        }
    }

    /// Puts a unit in the place of the next `length`.
    fn put_escaped(&mut self, unit: u32, length: usize) {
        let written = match self.flags.is_unicode() {
            true => write!(self.text, "\\u{{{unit:X}}}"),
            false => write!(self.text, "\\u{unit:04X}"),
        };
        written.expect("a string takes any text");
        self.skip(length);
    }

    fn run(&mut self) -> Result<(), SyntaxError> {
        while !self.rest.is_empty() {
            if self.eat("\\") {
                self.escape()?;
                continue;
            }
            let next = self.peek(0);
            self.copy();
            match (next, self.open_classes) {
                (Some(b'['), 0) => self.open_classes = 1,
                (Some(b'['), _) if self.flags.has(Flags::UNICODE_SETS) => self.open_classes += 1,
                (Some(b']'), 1..) => self.open_classes -= 1,
                (Some(b']'), 0) if self.flags.is_unicode() => {
                    return Err(SyntaxError("Lone quantifier brackets"));
                }
                (Some(b'('), 0) => self.group()?,
                (Some(b')'), 0) => {
                    self.open_groups = self
                        .open_groups
                        .checked_sub(1)
                        .ok_or(SyntaxError("Unmatched ')'"))?
                }
                _ => {}
            }
            if self.open_groups + self.open_classes > MAX_DEPTH {
                return Err(TOO_LARGE);
            }
        }
        match (self.open_classes, self.open_groups) {
            (0, 0) => Ok(()),
            (0, _) => Err(SyntaxError("Unterminated group")),
            _ => Err(SyntaxError("Unterminated character class")),
        }
    }

    fn group(&mut self) -> Result<(), SyntaxError> {
        self.open_groups += 1;
        if self.peek(0) != Some(b'?') {
            self.groups.count += 1;
        } else if !matches!(self.peek(2), Some(b'=' | b'!')) && self.eat("?<") {
            let name = self.name("?<")?;
            let Groups {
                count,
                names,
                places,
            } = &mut self.groups;
            *count += 1;
            let place = *places.entry(name).or_insert_with_key(|name| {
                names.push((name.clone(), Vec::new()));
                names.len() - 1
            });
            names[place].1.push(*count);
        }
        if self.groups.count > MAX_GROUPS {
            return Err(SyntaxError("Too many captures"));
        }
        Ok(())
    }

    /// Decodes a name up to its `>`, and puts it after `opening`. oxc checks that it is an identifier.
    fn name(&mut self, opening: &str) -> Result<String, SyntaxError> {
        let mut units = Vec::new();
        while !self.eat(">") {
            if self.eat("\\u") {
                let is_braced = self.eat("{");
                let (code, count) = self.digits(16, if is_braced { usize::MAX } else { 4 });
                self.skip(count);
                match (char::from_u32(code), is_braced) {
                    (Some(character), true) if self.eat("}") => {
                        units.extend(&*character.encode_utf16(&mut [0; 2]))
                    }
                    (_, false) if count == 4 => units.push(code as u16),
                    _ => return Err(SyntaxError("Invalid Unicode escape")),
                }
            } else {
                units.push(*self.rest.first().ok_or(INVALID_NAME)?);
                self.skip(1);
            }
        }
        let name = String::from_utf16(&units)
            .ok()
            .filter(|name| !name.contains(['>', '\\']));
        let name = name.ok_or(INVALID_NAME)?;
        self.text.extend([opening, &name, ">"]);
        Ok(name)
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<(), SyntaxError> {
        let (is_unicode, in_class) = (self.flags.is_unicode(), self.open_classes > 0);
        let next = *self
            .rest
            .first()
            .ok_or(SyntaxError("\\ at end of pattern"))?;
        self.needs_all_groups |= matches!(self.peek(0), Some(b'1'..=b'9' | b'k'));
        let has_names = self
            .all_groups
            .is_some_and(|groups| !groups.names.is_empty());
        let is_control = |letter: &u8| {
            letter.is_ascii_alphabetic()
                || in_class && !is_unicode && matches!(letter, b'0'..=b'9' | b'_')
        };
        match self.peek(0) {
            Some(b'c') => match self.peek(1).filter(is_control) {
                Some(letter) => self.put_escaped(u32::from(letter % 32), 2),
                None if is_unicode => return Err(SyntaxError("Invalid Unicode escape")),
                None => self.put_escaped('\\'.into(), 0),
            },
            Some(b'0'..=b'9') => self.number()?,
            Some(b'k') if has_names && !in_class && self.eat("k<") => _ = self.name("\\k<")?,
            // oxc lacks this one alias.
            Some(letter @ (b'p' | b'P')) if is_unicode => {
                self.skip(1);
                self.text.extend(['\\', letter.into()]);
                if self.eat("{WSpace}") {
                    self.text.push_str("{space}");
                }
            }
            None if !is_unicode => self.put_escaped(next.into(), 1),
            None => return Err(SyntaxError("Invalid escape")),
            Some(_) => {
                self.text.push('\\');
                self.copy();
            }
        }
        Ok(())
    }

    /// A reference, or else an octal escape or a plain digit.
    fn number(&mut self) -> Result<(), SyntaxError> {
        let (number, length) = self.digits(10, usize::MAX);
        let is_group = self
            .all_groups
            .is_none_or(|groups| number as usize <= groups.count);
        if self.peek(0) != Some(b'0') && self.open_classes == 0 && is_group {
            self.text.push('\\');
            (0..length).for_each(|_| self.copy());
        } else if self.flags.is_unicode() && (number, length) != (0, 1) {
            return Err(SyntaxError(match self.peek(0) {
                Some(b'0') => "Invalid decimal escape",
                _ => "Invalid escape",
            }));
        } else {
            match self.digits(8, if self.peek(0) < Some(b'4') { 3 } else { 2 }) {
                (_, 0) => self.put_escaped(self.rest[0].into(), 1),
                (unit, length) => self.put_escaped(unit, length),
            }
        }
        Ok(())
    }
}
