//! JSON text to values, with V8's messages.

use std::ops::Range;

use hotstep_runtime::{
    Attributes, Class, JsResult, JsString, PropertyKey, Rooted, StringBuilder, Throw, Units, Value,
    Vm, string_to_number,
};

use super::revive::Sources;
use crate::uri::read_hex;

/// How many characters a message quotes on each side of an unexpected one.
const CONTEXT: usize = 10;

struct Parser<'a, Unit> {
    vm: &'a mut Vm,
    text: &'a [Unit],
    /// The same text.
    units: Units<'a>,
    at: usize,
    /// The elements of all open arrays, so that each is allocated once, at its size.
    elements: Rooted,
    sources: Option<&'a mut Sources>,
}

pub fn parse(vm: &mut Vm, text: JsString) -> JsResult<Value> {
    Ok(parse_noting(vm, text, None)?.0)
}

/// A value, and where it stands in the text.
type Parsed = (Value, Range<usize>);

pub fn parse_noting(
    vm: &mut Vm,
    text: JsString,
    sources: Option<&mut Sources>,
) -> JsResult<Parsed> {
    match text.units(vm) {
        units @ Units::Latin1(text) => Parser::parse(vm, text, units, sources),
        units @ Units::Wide(text) => Parser::parse(vm, text, units, sources),
    }
}

impl<'a, Unit: Copy + Into<u16>> Parser<'a, Unit> {
    fn parse(
        vm: &'a mut Vm,
        text: &'a [Unit],
        units: Units<'a>,
        sources: Option<&'a mut Sources>,
    ) -> JsResult<Parsed> {
        let elements = vm.list();
        let mut parser = Parser {
            vm,
            text,
            units,
            at: 0,
            elements,
            sources,
        };
        let value = parser.located_value()?;
        match parser.token() {
            None => Ok(value),
            Some(_) => Err(parser.error("Unexpected non-whitespace character after JSON")),
        }
    }

    /// A unit that does not fit a byte reads as 0xFF.
    fn peek(&self) -> Option<u8> {
        self.text
            .get(self.at)
            .map(|&unit| unit.into().min(0xFF) as u8)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Peeks past white space.
    fn token(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.peek() {
            self.at += 1;
        }
        self.peek()
    }

    fn eat_token(&mut self, byte: u8) -> bool {
        self.token();
        self.eat(byte)
    }

    #[cold]
    fn error(&mut self, what: &str) -> Throw {
        let before = self.units.slice(0..self.at);
        let is_newline = |unit| matches!(unit, 0x0a | 0x0d);
        let pairs = before.iter().zip(before.iter().skip(1));
        let line = 1 + before.iter().filter(|&unit| is_newline(unit)).count()
            - pairs.filter(|&pair| pair == (0x0d, 0x0a)).count();
        let column = 1 + before
            .iter()
            .rev()
            .take_while(|&unit| !is_newline(unit))
            .count();
        let message = format!(
            "{what} at position {} (line {line} column {column})",
            self.at
        );
        self.vm.throw_error(Class::SyntaxError, message)
    }

    #[cold]
    fn unexpected(&mut self) -> Throw {
        match self.peek() {
            Some(b'"') => return self.error("Unexpected string in JSON"),
            Some(b'-' | b'0'..=b'9') => return self.error("Unexpected number in JSON"),
            _ => {}
        }
        let (at, length) = (self.at, self.text.len());
        let quote = |start, end| self.units.slice(start..end).to_string_lossy();
        let message = if at == length {
            "Unexpected end of JSON input".to_owned()
        } else if length < 20
            && ["undefined", "NaN", "Infinity", "[object Object]"].contains(&&*quote(0, length))
        {
            format!("\"{}\" is not valid JSON", quote(0, length))
        } else {
            let is_long = length > 2 * CONTEXT;
            let (before, start) = if is_long && at >= CONTEXT {
                ("...", at - CONTEXT)
            } else {
                ("", 0)
            };
            let (after, end) = if is_long && at + CONTEXT < length {
                ("...", at + CONTEXT)
            } else {
                ("", length)
            };
            let (token, context) = (quote(at, at + 1), quote(start, end));
            format!("Unexpected token '{token}', {before}\"{context}\"{after} is not valid JSON")
        };
        self.vm.throw_error(Class::SyntaxError, message)
    }

    #[inline]
    fn located_value(&mut self) -> JsResult<Parsed> {
        self.token();
        let start = self.at;
        Ok((self.value()?, start..self.at))
    }

    fn value(&mut self) -> JsResult<Value> {
        match self.peek() {
            Some(b'"') => self.string(|vm, units| vm.string_from_units(units).value()),
            Some(b'{') => self.object(),
            Some(b'[') => self.array(),
            Some(b'-' | b'0'..=b'9') => self.number(),
            Some(b't') => self.word(b"true", Value::TRUE),
            Some(b'f') => self.word(b"false", Value::FALSE),
            Some(b'n') => self.word(b"null", Value::NULL),
            _ => Err(self.unexpected()),
        }
    }

    fn word(&mut self, word: &[u8], value: Value) -> JsResult<Value> {
        if word.iter().all(|&byte| self.eat(byte)) {
            Ok(value)
        } else {
            Err(self.unexpected())
        }
    }

    fn digits(&mut self, if_none: &str) -> JsResult<()> {
        let start = self.at;
        while let Some(b'0'..=b'9') = self.peek() {
            self.at += 1;
        }
        if self.at > start {
            Ok(())
        } else {
            Err(self.error(if_none))
        }
    }

    fn number(&mut self) -> JsResult<Value> {
        let sign = if self.eat(b'-') { -1.0 } else { 1.0 };
        let start = self.at;
        if !self.eat(b'0') {
            self.digits("No number after minus sign in JSON")?;
        } else if let Some(b'0'..=b'9') = self.peek() {
            return Err(self.error("Unexpected number in JSON"));
        }
        if self.eat(b'.') {
            self.digits("Unterminated fractional number in JSON")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'+') || self.eat(b'-');
            self.digits("Exponent part is missing a number in JSON")?;
        }
        Ok(Value::number(
            sign * string_to_number(self.units.slice(start..self.at)),
        ))
    }

    /// The units up to the next one that is special in a string.
    fn plain_run(&mut self) -> Units<'a> {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let is_special = |&unit: &Unit| matches!(unit.into(), ..0x20 | 0x22 | 0x5C);
        self.at += rest.iter().position(is_special).unwrap_or(rest.len());
        self.units.slice(start..self.at)
    }

    fn string<T>(&mut self, make: impl FnOnce(&mut Vm, Units) -> T) -> JsResult<T> {
        self.at += 1;
        let run = self.plain_run();
        if self.eat(b'"') {
            return Ok(make(self.vm, run));
        }
        let mut text = StringBuilder::new();
        text.push_units(run);
        while self.eat(b'\\') {
            text.push_unit(self.escape()?);
            text.push_units(self.plain_run());
        }
        match self.peek() {
            None => Err(self.error("Unterminated string in JSON")),
            Some(_) if self.eat(b'"') => Ok(make(self.vm, text.units())),
            Some(_) => Err(self.error("Bad control character in string literal in JSON")),
        }
    }

    fn escape(&mut self) -> JsResult<u16> {
        let byte = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => byte,
            Some(b'b') => 8,
            Some(b'f') => 12,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(b'u') => {
                let unit = read_hex(self.units, self.at, b"u", 4);
                let end = self.at + "u0000".len();
                self.at += 1;
                while self.at < end && self.peek().is_some_and(|it| it.is_ascii_hexdigit()) {
                    self.at += 1;
                }
                return unit.ok_or_else(|| self.error("Bad Unicode escape in JSON"));
            }
            Some(_) => return Err(self.error("Bad escaped character in JSON")),
            None => return Err(self.unexpected()),
        };
        self.at += 1;
        Ok(byte.into())
    }

    fn array(&mut self) -> JsResult<Value> {
        self.vm.check_stack()?;
        self.at += 1;
        let (first, mut ranges) = (self.elements.len(), Vec::new());
        while !self.eat_token(b']') {
            if self.elements.len() > first && !self.eat(b',') {
                return Err(self.error("Expected ',' or ']' after array element in JSON"));
            }
            let (element, range) = self.located_value()?;
            ranges.extend(self.sources.is_some().then_some(range));
            self.elements.push(element);
        }
        let array = self.vm.new_array(&self.elements[first..]);
        if let Some(sources) = &mut self.sources {
            for ((index, &element), range) in (0..).zip(&self.elements[first..]).zip(ranges) {
                sources.note(array, PropertyKey::index(index), element, range);
            }
        }
        self.elements.truncate(first);
        Ok(array.value())
    }

    fn object(&mut self) -> JsResult<Value> {
        self.vm.check_stack()?;
        self.at += 1;
        let (object, mut is_first) = (self.vm.new_object(), true);
        while !self.eat_token(b'}') {
            if !is_first && !self.eat(b',') {
                return Err(self.error("Expected ',' or '}' after property value in JSON"));
            }
            if self.token() != Some(b'"') {
                return Err(self.error(match is_first {
                    true => "Expected property name or '}' in JSON",
                    false => "Expected double-quoted property name in JSON",
                }));
            }
            let key = self.string(Vm::key_from_units)?;
            if !self.eat_token(b':') {
                return Err(self.error("Expected ':' after property name in JSON"));
            }
            let (value, range) = self.located_value()?;
            if let Some(sources) = &mut self.sources {
                sources.note(object, key, value, range);
            }
            object.define(self.vm, key, value, Attributes::DEFAULT);
            is_first = false;
        }
        Ok(object.value())
    }
}
