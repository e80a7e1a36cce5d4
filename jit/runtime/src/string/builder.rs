//! Builds a string piece by piece, outside the heap, in one byte a unit for as long as that is enough.

use super::{JsString, Units, with_units};
use crate::{JsResult, Vm};

/// Past the length limit it drops what is pushed, and [`StringBuilder::finish`] throws.
#[derive(Default)]
pub struct StringBuilder {
    latin1: Vec<u8>,
    /// Once this is not empty, it holds everything.
    wide: Vec<u16>,
    too_long: bool,
}

impl StringBuilder {
    pub fn new() -> StringBuilder {
        StringBuilder::default()
    }

    /// Makes room for so many more units of one byte.
    #[inline]
    pub fn reserve(&mut self, count: usize) {
        self.latin1.reserve(count);
    }

    #[inline]
    pub fn units(&self) -> Units<'_> {
        if self.wide.is_empty() {
            Units::Latin1(&self.latin1)
        } else {
            Units::Wide(&self.wide)
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.latin1.len() + self.wide.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether [`StringBuilder::finish`] will throw, so that a long loop can stop early.
    #[inline]
    pub fn is_too_long(&self) -> bool {
        self.too_long
    }

    #[inline]
    pub fn push_unit(&mut self, unit: u16) {
        match u8::try_from(unit) {
            Ok(byte) if self.wide.is_empty() && self.latin1.len() < JsString::MAX_LENGTH => {
                self.latin1.push(byte)
            }
            _ => self.push_units(Units::Wide(&[unit])),
        }
    }

    pub fn push_char(&mut self, character: char) {
        self.push_units(Units::Wide(character.encode_utf16(&mut [0; 2])));
    }

    pub fn push_str(&mut self, text: &str) {
        with_units(text, |units| self.push_units(units));
    }

    /// As `String(n)`.
    pub fn push_number(&mut self, n: f64) {
        crate::number::with_number_text(n, |text| self.push_units(Units::Latin1(text)));
    }

    #[inline]
    pub fn push_string(&mut self, vm: &mut Vm, string: JsString) {
        self.push_units(string.units(vm));
    }

    #[inline]
    pub fn push_units(&mut self, units: Units) {
        match units {
            Units::Latin1(bytes)
                if self.wide.is_empty()
                    && self.latin1.len() + bytes.len() <= JsString::MAX_LENGTH =>
            {
                self.latin1.extend_from_slice(bytes)
            }
            _ => self.push_any(units),
        }
    }

    fn push_any(&mut self, units: Units) {
        if self.len() + units.len() > JsString::MAX_LENGTH {
            self.too_long = true;
            return;
        }
        let is_narrow = self.wide.is_empty();
        match units {
            Units::Latin1(units) => self.wide.extend(units.iter().map(|&unit| u16::from(unit))),
            Units::Wide(wide) if is_narrow && !units.needs_wide() => {
                self.latin1.extend(wide.iter().map(|&unit| unit as u8))
            }
            Units::Wide(units) => {
                self.wide
                    .extend(std::mem::take(&mut self.latin1).into_iter().map(u16::from));
                self.wide.extend_from_slice(units);
            }
        }
    }

    #[inline]
    pub fn finish(&self, vm: &mut Vm) -> JsResult<JsString> {
        vm.check_string_length(if self.too_long {
            usize::MAX
        } else {
            self.len()
        })?;
        Ok(vm.string_from_units(self.units()))
    }
}

impl std::fmt::Write for StringBuilder {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.push_str(text);
        Ok(())
    }
}
