//! Concatenation, and the flattening of its results.
//!
//! A rope that starts with a flattened string is appended to that string's buffer if nothing else has been, and
//! buffers double. So `s += x` is linear even when `s` is read after every step.

use hotstep_layout::cell::{header, string};
use hotstep_layout::{CellKind, ShapeId};
use smallvec::SmallVec;

use super::{IN_BUFFER, JsString, MIN_SIZE, SHORT, width_flag, write_units};
use crate::cell::RawCell;
use crate::{JsResult, Vm};

/// `u32`s in a buffer, in code units.
const BUFFER_USED: i32 = 8;
const BUFFER_CAPACITY: i32 = 12;
const BUFFER_UNITS: i32 = 16;

impl JsString {
    #[inline]
    pub fn concat(self, vm: &mut Vm, right: JsString) -> JsResult<JsString> {
        if self.is_empty() {
            return Ok(right);
        }
        if right.is_empty() {
            return Ok(self);
        }
        let length = self.len() + right.len();
        let wide = self.is_wide() || right.is_wide();
        if length <= SHORT {
            let flat = vm.allocate_inline_string(length, wide);
            write_units(flat.data(), wide, 0, self.flat_units());
            write_units(flat.data(), wide, self.len(), right.flat_units());
            return Ok(flat);
        }
        vm.check_string_length(length)?;
        let rope = vm.allocate_string(MIN_SIZE, length, string::ROPE | width_flag(wide));
        rope.0.store(string::LEFT, self);
        rope.0.store(string::RIGHT, right);
        Ok(rope)
    }

    /// At most `limit` units from its start. A rope is read as it is, and only that far.
    pub fn first_units(self, limit: usize) -> Vec<u16> {
        let (mut units, mut pending) = (Vec::new(), vec![self]);
        while units.len() < limit
            && let Some(piece) = pending.pop()
        {
            if piece.is_rope() {
                pending.extend(
                    [string::RIGHT, string::LEFT].map(|side| piece.0.load::<JsString>(side)),
                );
            } else {
                units.extend(piece.flat_units().iter().take(limit - units.len()));
            }
        }
        units
    }

    #[inline(never)]
    pub(super) fn flatten(self, vm: &mut Vm) {
        let (length, wide) = (self.len(), self.is_wide());
        let mut first = self;
        while first.is_rope() {
            first = first.0.load(string::LEFT);
        }
        let appendable = first
            .buffer_ending_here()
            .filter(|_| first.is_wide() == wide);
        let (buffer, written) = match appendable {
            Some(buffer) if buffer.load::<u32>(BUFFER_CAPACITY) as usize >= length => {
                (buffer, first.len())
            }
            _ => {
                let is_growing = appendable.is_some() && first.len() >= length / 2;
                let capacity = if is_growing {
                    (2 * length).min(JsString::MAX_LENGTH)
                } else {
                    length
                };
                let header = header::word(ShapeId::NONE, CellKind::Bytes, 0);
                let buffer =
                    vm.allocate(BUFFER_UNITS as usize + (capacity << u8::from(wide)), header);
                buffer.store(BUFFER_CAPACITY, capacity as u32);
                (buffer, 0)
            }
        };
        let data = buffer.field_address(BUFFER_UNITS);
        self.write_from(written, data, wide);
        buffer.store(BUFFER_USED, length as u32);
        self.0.store(string::DATA, data);
        self.0.store(string::RIGHT, 0_usize);
        self.0.change_flags(string::ROPE, IN_BUFFER);
        vm.barrier(self.0);
    }

    /// The buffer that holds this flat string and nothing after it.
    fn buffer_ending_here(self) -> Option<RawCell> {
        if !self.0.has_flag(IN_BUFFER) {
            return None;
        }
        RawCell::at(self.data() - BUFFER_UNITS as usize)
            .filter(|buffer| buffer.load::<u32>(BUFFER_USED) as usize == self.len())
    }

    /// Writes the units from `start`, which is the end of a leaf or zero, to their places at `data`.
    pub(super) fn write_from(self, start: usize, data: usize, wide: bool) {
        // Right to left, so that the ropes that appending makes need no stack.
        let mut pending = SmallVec::<[JsString; 16]>::new();
        let mut next = Some(self);
        let mut end = self.len();
        while end > start
            && let Some(piece) = next
        {
            if piece.is_rope() {
                pending.push(piece.0.load(string::LEFT));
                next = Some(piece.0.load(string::RIGHT));
            } else {
                end -= piece.len();
                write_units(data, wide, end, piece.flat_units());
                next = pending.pop();
            }
        }
    }
}

impl Vm {
    /// Throws a `RangeError` if no string can be that long.
    #[inline]
    pub fn check_string_length(&mut self, length: usize) -> JsResult<()> {
        if length > JsString::MAX_LENGTH {
            Err(self.range_error("Invalid string length"))
        } else {
            Ok(())
        }
    }
}
