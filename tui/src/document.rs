//! One source text. It arrives in chunks, the visible one first, and a line is measured and coloured when first shown.
//!
//! So neither a file of 9 MB nor a line of 1 MB costs a redraw more than what fits the screen.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use hotstep_messages::is_in_name;

use crate::highlight::{Class, Open, scan};
use crate::text::{byte_of_cell, byte_of_column, column_after};

const CHUNK_LINES: u32 = 1024;
/// In bytes. The start of each run is measured, so this bounds the text that any look-up in a line passes over.
const LONGEST_RUN: usize = 256;

/// Text of one class.
pub struct Run {
    pub bytes: Range<usize>,
    pub class: Class,
    /// The cells before it, and its column.
    pub cell: usize,
    column: u32,
}

pub struct Line {
    pub text: String,
    open: Open,
    runs: OnceCell<Vec<Run>>,
}

impl Line {
    /// There is always one.
    fn runs(&self) -> &[Run] {
        self.runs.get_or_init(|| {
            let mut ends: Vec<(usize, Class)> = Vec::new();
            scan(&self.text, self.open, |end, class| match ends.last_mut() {
                Some(last) if last.1 == class => last.0 = end,
                _ => ends.push((end, class)),
            });
            let (mut runs, mut start, mut cell, mut column) = (Vec::new(), 0, 0, 1);
            for (end, class) in ends.into_iter().chain([(self.text.len(), Class::Plain)]) {
                while start < end || runs.is_empty() {
                    let bytes = start..self.text.ceil_char_boundary(end.min(start + LONGEST_RUN));
                    let text = &self.text[bytes.clone()];
                    start = bytes.end;
                    runs.push(Run {
                        bytes,
                        class,
                        cell,
                        column,
                    });
                    cell = column_after(cell, text);
                    column += text.encode_utf16().count() as u32;
                }
            }
            runs
        })
    }

    /// From the last run that `has_begun`.
    fn runs_from(&self, has_begun: impl Fn(&Run) -> bool) -> &[Run] {
        let runs = self.runs();
        &runs[runs.partition_point(has_begun).saturating_sub(1)..]
    }

    pub fn runs_from_cell(&self, cell: usize) -> &[Run] {
        self.runs_from(|run| run.cell <= cell)
    }

    pub fn byte_of_column(&self, column: u32) -> usize {
        let run = &self.runs_from(|run| run.column <= column)[0];
        let rest = column.saturating_sub(run.column) + 1;
        run.bytes.start + byte_of_column(&self.text[run.bytes.clone()], rest)
    }

    pub fn byte_of_cell(&self, cell: usize) -> usize {
        let run = &self.runs_from_cell(cell)[0];
        run.bytes.start + byte_of_cell(run.cell, &self.text[run.bytes.clone()], cell)
    }

    /// The run that holds a byte, and its text before that.
    fn up_to(&self, byte: usize) -> (&Run, &str) {
        let run = &self.runs_from(|run| run.bytes.start <= byte)[0];
        (run, &self.text[run.bytes.start..byte])
    }

    pub fn cell_of(&self, byte: usize) -> usize {
        let (run, before) = self.up_to(byte);
        column_after(run.cell, before)
    }

    pub fn column_of(&self, byte: usize) -> u32 {
        let (run, before) = self.up_to(byte);
        run.column + before.encode_utf16().count() as u32
    }

    /// The word that holds a byte, or else its one character.
    pub fn token_at(&self, byte: usize) -> Range<usize> {
        let (before, after) = self.text.split_at(byte);
        match after.chars().next() {
            Some(c) if is_in_name(c) => {
                let rest = after.trim_start_matches(is_in_name);
                before.trim_end_matches(is_in_name).len()..self.text.len() - rest.len()
            }
            other => byte..byte + other.map_or(0, char::len_utf8),
        }
    }

    /// The words that may be variables, once each: none in a string or a comment, and no property.
    pub fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut start = 0;
        scan(&self.text, self.open, |end, class| {
            let (before, word) = (&self.text[..start], &self.text[start..end]);
            let is_property = before.ends_with(['.', '#']) && !before.ends_with("...");
            let is_new = !names.iter().any(|name| name == word);
            if class == Class::Plain && word.starts_with(is_in_name) && !is_property && is_new {
                names.push(word.to_owned());
            }
            start = end;
        });
        names
    }
}

struct Chunk {
    lines: Vec<Line>,
    open_at_end: Open,
}

impl Chunk {
    fn scan(&mut self, mut open: Open) {
        for line in &mut self.lines {
            (line.open, line.runs) = (open, OnceCell::new());
            if open != Open::Nothing || line.text.contains('`') || line.text.contains("/*") {
                open = scan(&line.text, open, |_, _| {});
            }
        }
        self.open_at_end = open;
    }
}

#[derive(Default)]
pub struct Document {
    pub line_count: u32,
    /// By the number of the first line.
    chunks: BTreeMap<u32, Chunk>,
}

impl Document {
    pub fn whole(text: &str) -> Document {
        let lines: Vec<_> = text.lines().map(str::to_owned).collect();
        let mut document = Document::default();
        document.add(1, lines.len() as u32, lines);
        document
    }

    /// The lines that arrive together with this one.
    pub fn chunk_of(line: u32) -> Range<u32> {
        let first = line - line.saturating_sub(1) % CHUNK_LINES;
        first..first.saturating_add(CHUNK_LINES)
    }

    /// Until the text before a chunk has come, its colours assume that no comment or template is open.
    pub fn add(&mut self, mut first: u32, line_count: u32, lines: Vec<String>) {
        self.line_count = line_count;
        let lines = lines.into_iter().map(|text| Line {
            text,
            open: Open::Nothing,
            runs: OnceCell::new(),
        });
        let chunk = Chunk {
            lines: lines.collect(),
            open_at_end: Open::Nothing,
        };
        self.chunks.insert(first, chunk);
        let before = self.chunks.get(&first.saturating_sub(CHUNK_LINES));
        let mut open = before.map_or(Open::Nothing, |it| it.open_at_end);
        while let Some(chunk) = self.chunks.get_mut(&first) {
            chunk.scan(open);
            (open, first) = (chunk.open_at_end, first + CHUNK_LINES);
            if self.line(first).is_some_and(|next| next.open == open) {
                break;
            }
        }
    }

    pub fn line(&self, number: u32) -> Option<&Line> {
        let (first, chunk) = self.chunks.range(..=number).next_back()?;
        chunk.lines.get((number - first) as usize)
    }

    pub fn first_missing(&self) -> Option<u32> {
        let mut firsts = (1..=self.line_count).step_by(CHUNK_LINES as usize);
        firsts.find(|&first| self.line(first).is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_columns_and_cells_agree_across_runs() {
        let document = Document::whole(&format!("\t'{}' + end\n\n", "😀é".repeat(200)));
        let line = document.line(1).unwrap();
        let byte = line.text.find("end").unwrap();
        assert_eq!((line.column_of(byte), line.cell_of(byte)), (607, 609));
        assert_eq!(
            (line.byte_of_column(607), line.byte_of_cell(609)),
            (byte, byte)
        );
        assert_eq!(line.token_at(byte + 1), byte..byte + 3);
        assert_eq!(document.line(2).unwrap().byte_of_column(9), 0);
    }

    #[test]
    fn a_late_chunk_corrects_the_colours_after_it() {
        let mut document = Document::default();
        let second = CHUNK_LINES + 1;
        document.add(second, second, vec!["a */ b.c + 'd' + b".to_owned()]);
        assert_eq!(document.first_missing(), Some(1));
        document.add(1, second, vec!["/*".to_owned(); CHUNK_LINES as usize]);
        assert_eq!(document.first_missing(), None);
        assert_eq!(document.line(second).unwrap().names(), ["b"]);
    }
}
