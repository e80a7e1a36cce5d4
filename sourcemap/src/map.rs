//! Maps positions in a script to its originals, and back. It reads no file, and no data makes it panic.
//!
//! The first question decodes the map; each later one is a binary search.

use crate::text::{TextIndex, first_word, tail};
use crate::{MapData, OriginalIndex, Section, segments};
use hotstep_bytecode::{LineColumn, Source, Span};
use std::cell::OnceCell;
use std::rc::Rc;

/// A place in an original. Lines and UTF-16 columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position {
    pub original: OriginalIndex,
    pub at: LineColumn,
}

/// A part of an original. A map gives only starts, so the end is an estimate, never before the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Range {
    pub original: OriginalIndex,
    pub start: LineColumn,
    pub end: LineColumn,
}

/// Some of the script that was made from an original line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generated {
    /// In the original line.
    pub column: u32,
    /// In the script.
    pub span: Span,
}

/// A mapping, which holds up to the next or to the end of its line.
pub(crate) struct Entry {
    pub offset: u32,
    pub original: Option<Position>,
    /// An index into all sections' names, one after the other.
    pub name: Option<u32>,
}

struct Table {
    index: TextIndex,
    /// By offset.
    entries: Vec<Entry>,
}

pub struct SourceMap {
    script: Rc<Source>,
    originals: Vec<Rc<Source>>,
    indices: Vec<OnceCell<TextIndex>>,
    sections: Vec<Section>,
    table: OnceCell<Table>,
    /// Indices of the entries that have an original, in its order.
    backwards: OnceCell<Vec<u32>>,
}

impl SourceMap {
    pub fn new(script: Rc<Source>, data: MapData) -> SourceMap {
        let MapData {
            originals,
            mut sections,
        } = data;
        let count = originals.len();
        sections.retain(|section| section.sources.iter().all(|source| source.index() < count));
        let originals = originals.into_iter().map(|original| {
            let text = original.text.unwrap_or_default();
            Rc::new(Source::new(script.id, script.kind, original.name, text))
        });
        SourceMap {
            originals: originals.collect(),
            indices: (0..count).map(|_| OnceCell::new()).collect(),
            script,
            sections,
            table: OnceCell::new(),
            backwards: OnceCell::new(),
        }
    }

    pub fn script(&self) -> &Rc<Source> {
        &self.script
    }

    /// Each has the script's id and kind, and an empty text if that is not known.
    pub fn originals(&self) -> &[Rc<Source>] {
        &self.originals
    }

    fn table(&self) -> &Table {
        self.table.get_or_init(|| {
            let (index, mut entries) = (TextIndex::new(&self.script.text), Vec::new());
            let mut first_name = 0;
            for section in &self.sections {
                // What cannot be decoded maps nothing. `find` would have refused it.
                let _ = segments::decode(section, |segment| {
                    entries.extend(index.offset(segment.generated).map(|offset| Entry {
                        offset,
                        original: segment.original,
                        name: segment.name.map(|name| first_name + name),
                    }));
                });
                first_name += section.names.len() as u32;
            }
            entries.sort_by_key(|entry| entry.offset);
            Table { index, entries }
        })
    }

    fn index(&self, original: OriginalIndex) -> &TextIndex {
        self.indices[original.index()]
            .get_or_init(|| TextIndex::new(&self.originals[original.index()].text))
    }

    pub(crate) fn name(&self, entry: &Entry) -> Option<&str> {
        let mut names = self.sections.iter().flat_map(|section| &section.names);
        names.nth(entry.name? as usize).map(String::as_str)
    }

    /// The mappings that start in a span.
    pub(crate) fn entries_in(&self, start: u32, end: u32) -> &[Entry] {
        let entries = &self.table().entries;
        let rest = &entries[entries.partition_point(|entry| entry.offset < start)..];
        &rest[..rest.partition_point(|entry| entry.offset < end)]
    }

    /// A position's byte offset in its original, if that has a text with such a place.
    pub fn offset_of(&self, position: Position) -> Option<u32> {
        let text = &self.originals.get(position.original.index())?.text;
        let offset = self.index(position.original).offset(position.at)?;
        (!text.is_empty() && text.is_char_boundary(offset as usize)).then_some(offset)
    }

    /// A range's bytes in its original, as for [`SourceMap::offset_of`].
    pub fn span_of(&self, range: Range) -> Option<Span> {
        let original = range.original;
        let [start, end] =
            [range.start, range.end].map(|at| self.offset_of(Position { original, at }));
        Some(Span {
            start: start?,
            end: end?,
        })
    }

    /// The original's text from a position on.
    pub(crate) fn text_from(&self, position: Position) -> &str {
        let text = &self.originals[position.original.index()].text;
        self.offset_of(position)
            .map_or("", |offset| tail(text, offset))
    }

    /// Goes on in the original from a mapping, as far as it has what the script has up to `end`.
    fn follow(&self, from: u32, position: Position, end: u32) -> LineColumn {
        let Some(start) = self.offset_of(position) else {
            return position.at;
        };
        let text = self.text_from(position);
        let length = matching(self.script.slice(Span { start: from, end }), text);
        self.index(position.original)
            .position(start + length as u32)
    }

    /// Where the script's code at a byte offset came from; nothing if a tool added it.
    pub fn original(&self, offset: u32) -> Option<Position> {
        let index = &self.table().index;
        let entry = self.entries_in(0, offset.saturating_add(1)).last()?;
        let position = entry.original?;
        if entry.offset == offset {
            return Some(position);
        } else if offset > index.line_end(index.position(entry.offset).line) {
            return None;
        }
        // A coarse map leaves out what was copied as it stood.
        let copied = self.script.slice(Span {
            start: entry.offset,
            end: offset,
        });
        Some(match self.text_from(position).starts_with(copied) {
            true => Position {
                at: self.follow(entry.offset, position, offset),
                ..position
            },
            false => position,
        })
    }

    /// Where an expression, statement or function of the script came from.
    pub fn original_range(&self, span: Span) -> Option<Range> {
        let inner = self.entries_in(span.start, span.end);
        let first_inner = || {
            let index = &self.table().index;
            let line_end = index.line_end(index.position(span.start).line);
            let on_line = self.entries_in(span.start, span.end.min(line_end));
            on_line.iter().find_map(|entry| entry.original)
        };
        let start = self.original(span.start).or_else(first_inner)?;
        // Code is reordered and inlined, so the last mapping need not be the furthest, or of this place at all.
        let last_few = inner.iter().rev().take(4);
        let last_few = last_few.filter_map(|entry| Some((entry.offset, entry.original?)));
        let (from, last) = last_few
            .filter(|(_, last)| last.original == start.original && last.at > start.at)
            .max_by_key(|(_, last)| last.at)
            .unwrap_or((span.start, start));
        Some(Range {
            original: start.original,
            start: start.at,
            end: self.follow(from, last, span.end).max(start.at),
        })
    }

    /// The parts of the script that were made from a line of an original, by column; none if it has no code.
    pub fn generated(&self, original: OriginalIndex, line: u32) -> Vec<Generated> {
        let Table { index, entries } = self.table();
        let on_line = self.backwards_from(original, line);
        on_line
            .take_while(|(_, at)| at.line == line)
            .map(|(number, at)| {
                let start = entries[number].offset;
                let line_end = index.line_end(index.position(start).line);
                let next = self.entries_in(start + 1, line_end).first();
                let end = next.map_or(line_end, |next| next.offset);
                Generated {
                    column: at.column,
                    span: Span { start, end },
                }
            })
            .collect()
    }

    /// The first line of an original, from `line` on, that any code was made from.
    pub fn next_line(&self, original: OriginalIndex, line: u32) -> Option<u32> {
        Some(self.backwards_from(original, line).next()?.1.line)
    }

    /// The entries of one original from a line on, in its order.
    fn backwards_from(
        &self,
        original: OriginalIndex,
        line: u32,
    ) -> impl Iterator<Item = (usize, LineColumn)> {
        let entries = &self.table().entries;
        let position = |number: &u32| entries[*number as usize].original;
        let order = self.backwards.get_or_init(|| {
            let numbers = (0..entries.len() as u32).filter(|number| position(number).is_some());
            let mut order: Vec<u32> = numbers.collect();
            order.sort_by_key(position);
            order
        });
        let at = LineColumn { line, column: 0 };
        let first =
            order.partition_point(|number| position(number) < Some(Position { original, at }));
        order[first..].iter().map_while(move |number| {
            let position = position(number).filter(|position| position.original == original)?;
            Some((*number as usize, position.at))
        })
    }
}

/// How many bytes of `original` say what `generated` does, but for white space and a renamed first word.
fn matching(generated: &str, original: &str) -> usize {
    if original.starts_with(generated) {
        return generated.len();
    }
    let mut rest = &original[first_word(original).len()..];
    let marks = generated[first_word(generated).len()..].chars();
    for c in marks.filter(|c| !c.is_whitespace()) {
        match rest.trim_start().strip_prefix(c) {
            Some(after) => rest = after,
            None => break,
        }
    }
    original.len() - rest.len()
}
