//! Source text, and positions in it.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A range of bytes in a source's UTF-8 text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

/// Counts sources in the order in which a run loads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceId(pub u32);

/// Both count from 1, the column in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceKind {
    /// A file, or text that a script ran under a file name.
    Script,
    /// The argument of `eval` or `Function`.
    Eval,
    /// A builtin written in JavaScript. It has no stop points.
    Builtin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub id: SourceId,
    pub kind: SourceKind,
    /// An absolute path for a file.
    pub name: String,
    pub text: String,
    /// It is freed once it is dead: `eval` code, a script of `vm`, or a file that was loaded before.
    pub is_transient: bool,
    #[serde(skip)]
    line_starts: OnceLock<Vec<u32>>,
    /// The UTF-16 units before each multiple of [`UNIT_STRIDE`] bytes.
    #[serde(skip)]
    unit_counts: OnceLock<Vec<u32>>,
}

/// The most bytes that are counted to find a column, however long a minified line is.
const UNIT_STRIDE: usize = 1024;

/// Of the characters that start in these bytes.
fn utf16_units(bytes: &[u8]) -> u32 {
    let units = |&byte: &u8| u32::from(byte & 0xc0 != 0x80) + u32::from(byte >= 0xf0);
    bytes.iter().map(units).sum()
}

pub const fn ends_line(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

impl Source {
    pub fn new(id: SourceId, kind: SourceKind, name: String, text: String) -> Source {
        Source {
            id,
            kind,
            name,
            text,
            is_transient: false,
            line_starts: OnceLock::new(),
            unit_counts: OnceLock::new(),
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            // Decoding only where a terminator can start is several times faster.
            let mut starts = vec![0];
            for (at, byte) in self.text.bytes().enumerate() {
                if matches!(byte, b'\n' | b'\r' | 0xe2)
                    && let Some(rest) = self.text[at..].strip_prefix(ends_line)
                    && !(byte == b'\r' && rest.starts_with('\n'))
                {
                    starts.push((self.text.len() - rest.len()) as u32);
                }
            }
            starts
        })
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts().len() as u32
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }

    fn units_before(&self, offset: usize) -> u32 {
        let bytes = self.text.as_bytes();
        let counts = self.unit_counts.get_or_init(|| {
            let mut counts = vec![0];
            for chunk in bytes.chunks(UNIT_STRIDE) {
                counts.push(counts[counts.len() - 1] + utf16_units(chunk));
            }
            counts
        });
        counts[offset / UNIT_STRIDE] + utf16_units(&bytes[offset - offset % UNIT_STRIDE..offset])
    }

    pub fn line_column(&self, offset: u32) -> LineColumn {
        let line = self.line_of(offset);
        let before = self.slice(Span {
            start: self.line_starts()[line as usize - 1],
            end: offset,
        });
        let units = if before.len() <= UNIT_STRIDE {
            utf16_units(before.as_bytes())
        } else {
            self.units_before(offset as usize) - self.units_before(offset as usize - before.len())
        };
        LineColumn {
            line,
            column: units + 1,
        }
    }

    /// The span of a line, from 1, without its terminator.
    pub fn line_span(&self, line: u32) -> Option<Span> {
        let starts = self.line_starts();
        let start = *starts.get((line as usize).checked_sub(1)?)?;
        let next = starts
            .get(line as usize)
            .map_or(self.text.len() as u32, |&next| next);
        let text = self
            .slice(Span { start, end: next })
            .trim_end_matches(ends_line);
        Some(Span {
            start,
            end: start + text.len() as u32,
        })
    }

    /// The text of a span; nothing if the span does not fit this source, as in a damaged trace.
    pub fn slice(&self, span: Span) -> &str {
        self.text
            .get(span.start as usize..span.end as usize)
            .unwrap_or("")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_every_terminator_once_and_columns_in_utf16() {
        let text = "a\r\nb\rc\u{2028}😀x\n";
        let source = Source::new(
            SourceId(0),
            SourceKind::Script,
            String::new(),
            text.to_owned(),
        );
        let at = text.find('x').unwrap() as u32;
        assert_eq!(source.line_column(at), LineColumn { line: 4, column: 3 });
        let lines: Vec<_> = (0..7)
            .filter_map(|line| source.line_span(line))
            .map(|span| source.slice(span))
            .collect();
        assert_eq!(lines, ["a", "b", "c", "😀x", ""]);
    }

    #[test]
    fn columns_are_exact_far_into_a_long_line() {
        let text = format!("é\n{};", "a😀é".repeat(1000));
        let end = text.len() as u32 - 1;
        let source = Source::new(SourceId(0), SourceKind::Script, String::new(), text);
        assert_eq!(source.line_column(end).column, 4001);
    }
}
