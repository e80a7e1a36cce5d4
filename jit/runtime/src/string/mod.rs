//! Strings. A flat string's units follow its header or lie in another cell, as a slice's do; a rope has two halves.

pub(crate) mod atoms;
mod builder;
mod rope;
mod units;

use std::fmt;

use hotstep_layout::cell::{header, string};
use hotstep_layout::{CellKind, ShapeId, Value};

pub use builder::StringBuilder;
pub(crate) use units::with_units;
pub use units::{Units, is_white_space};

use crate::Vm;
use crate::cell::{self, RawCell};

/// `u32`: zero until it is computed.
const HASH: i32 = 12;
/// Where a string keeps its own units.
const INLINE_UNITS: i32 = 24;
/// The size of a rope or a slice, and the least of any string, so that even an empty one's data lies within it.
const MIN_SIZE: usize = 32;
/// Flag: the data is that of the atom with the same text.
const FORWARDED: u8 = 8;
/// Flag: the data starts a buffer that flattening made, and that may have room to append.
const IN_BUFFER: u8 = 16;
/// Up to this length a copy is as cheap as a rope or a slice, and keeps nothing else alive.
const SHORT: usize = 24;

/// Equality of handles is identity. See [`JsString::equals`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct JsString(pub(crate) RawCell);

impl JsString {
    /// The same limit as V8's.
    pub const MAX_LENGTH: usize = (1 << 29) - 24;

    #[inline]
    pub fn value(self) -> Value {
        self.0.value()
    }

    /// In UTF-16 code units.
    #[inline]
    pub fn len(self) -> usize {
        self.0.load::<u32>(string::LENGTH) as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is_atom(self) -> bool {
        self.0.has_flag(string::ATOM)
    }

    #[inline]
    pub fn is_wide(self) -> bool {
        self.0.has_flag(string::WIDE)
    }

    #[inline]
    fn is_rope(self) -> bool {
        self.0.has_flag(string::ROPE)
    }

    #[inline]
    fn data(self) -> usize {
        self.0.load(string::DATA)
    }

    /// Flattens a rope. The units never change, and stay alive while the slice is on the stack.
    #[inline]
    pub fn units(self, vm: &mut Vm) -> Units<'static> {
        if self.is_rope() {
            self.flatten(vm);
        }
        self.flat_units()
    }

    #[inline]
    pub(crate) fn flat_units(self) -> Units<'static> {
        debug_assert!(!self.is_rope());
        if self.is_wide() {
            Units::Wide(cell::slice(self.data(), self.len()))
        } else {
            Units::Latin1(cell::slice(self.data(), self.len()))
        }
    }

    /// Whether the text is the same.
    #[inline]
    pub fn equals(self, vm: &mut Vm, other: JsString) -> bool {
        self == other
            || self.len() == other.len()
                && !(self.is_atom() && other.is_atom())
                && self.units(vm) == other.units(vm)
    }

    /// The units from `start` up to `end`. Panics if they are out of range.
    pub fn substring(self, vm: &mut Vm, start: usize, end: usize) -> JsString {
        if start == 0 && end == self.len() {
            return self;
        }
        let units = self.units(vm).slice(start..end);
        if units.len() <= SHORT {
            return vm.string_from_units(units);
        }
        let slice = vm.allocate_string(MIN_SIZE, units.len(), width_flag(units.is_wide()));
        slice.0.store(
            string::DATA,
            self.data() + (start << u8::from(units.is_wide())),
        );
        slice
    }
}

impl From<JsString> for Value {
    #[inline]
    fn from(string: JsString) -> Value {
        string.value()
    }
}

/// Lone surrogates become U+FFFD. Ropes are read as they are, so this allocates nothing in the heap.
impl fmt::Display for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_rope() {
            return f.pad(&self.flat_units().to_string_lossy());
        }
        let mut units = vec![0_u16; self.len()];
        self.write_from(0, units.as_mut_ptr() as usize, true);
        f.pad(&String::from_utf16_lossy(&units))
    }
}

impl fmt::Debug for JsString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_string())
    }
}

#[inline]
fn width_flag(wide: bool) -> u8 {
    if wide { string::WIDE } else { 0 }
}

/// Most strings are so short that two moves, which may overlap, take less time than calling `memcpy`.
#[inline(always)]
fn copy_bytes(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn copy_ends<const SIZE: usize>(to: &mut [u8], from: &[u8]) {
        let last = from.len() - SIZE;
        to[..SIZE].copy_from_slice(&from[..SIZE]);
        to[last..][..SIZE].copy_from_slice(&from[last..][..SIZE]);
    }
    match from.len() {
        0 => {}
        1..4 => [0, from.len() / 2, from.len() - 1]
            .into_iter()
            .for_each(|at| to[at] = from[at]),
        4..8 => copy_ends::<4>(to, from),
        8..16 => copy_ends::<8>(to, from),
        16..=32 => copy_ends::<16>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// Writes `units` at unit `index` of the unshared memory at `data`. Unless that is `wide`, each must fit a byte.
#[inline(always)]
fn write_units(data: usize, wide: bool, index: usize, units: Units) {
    let narrow_target = || cell::slice_mut::<u8>(data + index, units.len());
    let wide_target = || cell::slice_mut::<u16>(data + 2 * index, units.len());
    match (units, wide) {
        (Units::Latin1(from), false) => copy_bytes(narrow_target(), from),
        (Units::Wide(from), true) => wide_target().copy_from_slice(from),
        (Units::Latin1(from), true) => wide_target()
            .iter_mut()
            .zip(from)
            .for_each(|(to, &unit)| *to = unit.into()),
        (Units::Wide(from), false) => narrow_target()
            .iter_mut()
            .zip(from)
            .for_each(|(to, &unit)| *to = unit as u8),
    }
}

impl Vm {
    /// A new string. For text whose length a script controls, use a [`StringBuilder`], which checks the limit.
    pub fn string(&mut self, text: &str) -> JsString {
        with_units(text, |units| self.string_from_units(units))
    }

    /// Stores the units in one byte each if they fit.
    #[inline(always)]
    pub fn string_from_units(&mut self, units: Units) -> JsString {
        match units.len() {
            0 => self.empty_string(),
            1 => self.string_from_unit(units.at(0)),
            _ => self.copy_string(units, units.needs_wide()),
        }
    }

    /// A string of Latin-1 units, which are written straight into it.
    #[inline]
    pub fn string_from_bytes(&mut self, mut bytes: impl ExactSizeIterator<Item = u8>) -> JsString {
        if bytes.len() < 2 {
            return self.string_from_units(Units::Latin1(bytes.next().as_slice()));
        }
        let new = self.allocate_inline_string(bytes.len(), false);
        let target = cell::slice_mut::<u8>(new.data(), new.len());
        target
            .iter_mut()
            .zip(bytes)
            .for_each(|(to, byte)| *to = byte);
        new
    }

    #[inline]
    pub fn string_from_unit(&mut self, unit: u16) -> JsString {
        match self
            .state
            .single_characters
            .get(usize::from(unit))
            .and_then(|atom| RawCell::of(atom.get()))
        {
            Some(atom) => JsString(atom),
            None => self.string_from_wide_unit(unit),
        }
    }

    fn string_from_wide_unit(&mut self, unit: u16) -> JsString {
        self.copy_string(Units::Wide(&[unit]), true)
    }

    #[inline]
    pub fn empty_string(&self) -> JsString {
        self.names.empty.atom()
    }

    #[inline(always)]
    fn copy_string(&mut self, units: Units, wide: bool) -> JsString {
        let copy = self.allocate_inline_string(units.len(), wide);
        write_units(copy.data(), wide, 0, units);
        copy
    }

    #[inline]
    fn allocate_inline_string(&mut self, length: usize, wide: bool) -> JsString {
        let size = (INLINE_UNITS as usize + (length << u8::from(wide))).max(MIN_SIZE);
        let new = self.allocate_string(size, length, width_flag(wide));
        new.0.store(string::DATA, new.0.field_address(INLINE_UNITS));
        new
    }

    #[inline]
    fn allocate_string(&mut self, size: usize, length: usize, flags: u8) -> JsString {
        let length = u32::try_from(length).expect("a string's length was checked");
        let cell = self.allocate(size, header::word(ShapeId::STRING, CellKind::String, flags));
        cell.store(string::LENGTH, length);
        JsString(cell)
    }
}
