//! Converts between byte offsets and lines with UTF-16 columns, in time that does not depend on a line's length.

use hotstep_bytecode::{LineColumn, Span};

/// Where a text's lines start, and where its bytes and its UTF-16 units part.
pub struct TextIndex {
    lines: Vec<u32>,
    /// For the end of each character outside ASCII: its offset in bytes, and in units.
    wide: Vec<(u32, u32)>,
    length: u32,
}

impl TextIndex {
    pub fn new(text: &str) -> TextIndex {
        // No tool counts a BOM as a column.
        let mut lines = vec![if text.starts_with('\u{feff}') { 3 } else { 0 }];
        for at in memchr::memchr3_iter(b'\n', b'\r', 0xe2, text.as_bytes()) {
            match text.as_bytes()[at..] {
                [b'\r', b'\n', ..] => {}
                [b'\r' | b'\n', ..] => lines.push(at as u32 + 1),
                [0xe2, 0x80, 0xa8 | 0xa9, ..] => lines.push(at as u32 + 3),
                _ => {}
            }
        }
        let (mut wide, mut saved) = (Vec::new(), 0);
        if !text.is_ascii() {
            for (at, c) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                let end = at + c.len_utf8();
                saved += c.len_utf8() - c.len_utf16();
                wide.push((end as u32, (end - saved) as u32));
            }
        }
        let length = text.len() as u32;
        TextIndex {
            lines,
            wide,
            length,
        }
    }

    fn units_before(&self, offset: u32) -> u32 {
        let count = self.wide.partition_point(|&(end, _)| end <= offset);
        let (bytes, units) = self.wide[..count].last().unwrap_or(&(0, 0));
        units + (offset - bytes)
    }

    pub fn position(&self, offset: u32) -> LineColumn {
        let offset = offset.clamp(self.lines[0], self.length);
        let line = self.lines.partition_point(|&start| start <= offset);
        LineColumn {
            line: line as u32,
            column: self.units_before(offset) - self.units_before(self.lines[line - 1]) + 1,
        }
    }

    /// Nothing if the position is past the end of its line. It may be within a character.
    pub fn offset(&self, at: LineColumn) -> Option<u32> {
        let start = *self.lines.get((at.line as usize).checked_sub(1)?)?;
        let target = self
            .units_before(start)
            .checked_add(at.column.checked_sub(1)?)?;
        let count = self.wide.partition_point(|&(_, end)| end <= target);
        let (bytes, units) = self.wide[..count].last().unwrap_or(&(0, 0));
        let offset = bytes.checked_add(target - units)?;
        (offset <= self.line_end(at.line)).then_some(offset)
    }

    /// A line, from 1, with its terminator.
    pub fn line(&self, line: u32) -> Option<Span> {
        let start = *self.lines.get((line as usize).checked_sub(1)?)?;
        let end = *self.lines.get(line as usize).unwrap_or(&self.length);
        Some(Span { start, end })
    }

    /// The last byte of the terminator of a line that exists, or the end of the text.
    pub(crate) fn line_end(&self, line: u32) -> u32 {
        let next = self.lines.get(line as usize);
        next.map_or(self.length, |next| next - 1)
    }
}

/// Bytes outside ASCII count as letters.
pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The name or number that `text` starts with.
pub(crate) fn first_word(text: &str) -> &str {
    &text[..text.bytes().take_while(|&byte| is_word(byte)).count()]
}

/// The text from an offset on; nothing if no character starts there.
pub(crate) fn tail(text: &str, offset: u32) -> &str {
    text.get(offset as usize..).unwrap_or("")
}
