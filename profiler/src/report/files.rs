//! The files that a report names: the scripts that ran, and the originals that their source maps lead to.
//!
//! A text that is loaded twice under one name is one file. Nothing is indexed or decoded until it is asked about.

use super::last_part;
use super::program::Interner;
use hotstep_bytecode::{LineColumn, Source, SourceId, SourceKind};
use hotstep_sourcemap::{SourceMap, TextIndex};
use hotstep_trace::{self as trace, MapData, Span};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

/// The most notes about source maps that a report has.
const NOTE_LIMIT: usize = 4;

/// An index into [`Files`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FileId(usize);

/// A map, and the file of each of its originals.
type Mapped = (Box<SourceMap>, Vec<FileId>);

pub(super) struct File {
    source: Rc<Source>,
    index: OnceCell<TextIndex>,
    /// An original whose text is missing has no bytes. Its offsets number these positions instead.
    positions: Option<RefCell<Interner<LineColumn>>>,
    /// An error says why the map is not used.
    map: Option<Result<Mapped, String>>,
}

fn engine_span(Span { start, end }: Span) -> hotstep_bytecode::Span {
    hotstep_bytecode::Span { start, end }
}

impl File {
    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn is_builtin(&self) -> bool {
        self.source.kind == SourceKind::Builtin
    }

    fn index(&self) -> &TextIndex {
        self.index.get_or_init(|| TextIndex::new(&self.source.text))
    }

    pub fn position(&self, offset: u32) -> LineColumn {
        match &self.positions {
            Some(positions) => positions.borrow().keys[offset as usize],
            None => self.index().position(offset),
        }
    }

    pub fn text(&self, span: Span) -> &str {
        self.source.slice(engine_span(span))
    }

    /// With its terminator. Nothing if there is no such line, or no text.
    pub fn line(&self, line: u32) -> Option<&str> {
        let span = self.index().line(line)?;
        Some(self.source.slice(span)).filter(|_| !self.source.text.is_empty())
    }

    /// Such as `a.js:2:15`.
    pub fn describe(&self, offset: u32) -> String {
        let LineColumn { line, column } = self.position(offset);
        format!("{}:{line}:{column}", last_part(self.name()))
    }

    fn map(&self) -> Option<&Mapped> {
        self.map.as_ref()?.as_ref().ok()
    }

    pub fn has_map(&self) -> bool {
        self.map().is_some()
    }

    /// The original name of the function at `span`, if it had another.
    pub fn function_name(&self, span: Span, name: &str) -> Option<String> {
        self.map()?.0.function_name(engine_span(span), name)
    }
}

#[derive(Default)]
pub(super) struct Files {
    files: Vec<File>,
    by_hash: FxHashMap<u64, FileId>,
    /// The scripts that name a map.
    mapped: Vec<FileId>,
}

impl std::ops::Index<FileId> for Files {
    type Output = File;

    fn index(&self, file: FileId) -> &File {
        &self.files[file.0]
    }
}

impl Files {
    pub fn add(&mut self, kind: trace::SourceKind, name: String, text: String) -> FileId {
        let kind = match kind {
            trace::SourceKind::Script => SourceKind::Script,
            trace::SourceKind::Eval => SourceKind::Eval,
            trace::SourceKind::Builtin => SourceKind::Builtin,
        };
        self.insert(Rc::new(Source::new(SourceId(0), kind, name, text)), false)
    }

    fn insert(&mut self, source: Rc<Source>, lacks_text: bool) -> FileId {
        let key = (&source.name, &source.text, lacks_text);
        let hash = rustc_hash::FxBuildHasher.hash_one(key);
        let is_same = |&file: &FileId| {
            let File {
                source, positions, ..
            } = &self[file];
            (&source.name, &source.text, positions.is_some()) == key
        };
        let known = self.by_hash.get(&hash).copied().filter(is_same);
        known.unwrap_or_else(|| {
            let file = FileId(self.files.len());
            self.files.push(File {
                source,
                index: OnceCell::new(),
                positions: lacks_text.then(RefCell::default),
                map: None,
            });
            self.by_hash.insert(hash, file);
            file
        })
    }

    pub fn add_map(&mut self, script: FileId, map: Result<MapData, String>) {
        if self[script].map.is_none() {
            self.mapped.push(script);
            self.files[script.0].map = Some(map.map(|data| {
                let map = SourceMap::new(self[script].source.clone(), data.into());
                let originals = map.originals().iter();
                let originals = originals.map(|it| self.insert(it.clone(), it.text.is_empty()));
                let originals = originals.collect();
                (Box::new(map), originals)
            }));
        }
    }

    /// Where some code of a script was written. What no map covers stays as it is.
    pub fn origin(&self, script: FileId, span: Span) -> (FileId, Span) {
        let mapped = || {
            let (map, originals) = self[script].map()?;
            let length = |file: FileId| self[file].source.text.len() as u32;
            if span.start == 0 && span.end >= length(script) {
                // The script as a whole is no part of any of several originals.
                match originals[..] {
                    [only] if length(only) == 0 => {}
                    [only] => {
                        return Some((
                            only,
                            Span {
                                start: 0,
                                end: length(only),
                            },
                        ));
                    }
                    _ => return None,
                }
            }
            let range = map.original_range(engine_span(span))?;
            let file = originals[range.original.index()];
            let [start, end] = match &self[file].positions {
                Some(positions) => {
                    [range.start, range.end].map(|at| positions.borrow_mut().number(at) as u32)
                }
                None => map.span_of(range).map(|span| [span.start, span.end])?,
            };
            Some((file, Span { start, end }))
        };
        mapped().unwrap_or((script, span))
    }

    /// `text`, which starts with a place such as `a.js:3`, with the original line instead: if only one mapped
    /// script has that name, and that line of it starts and ends in one original line.
    pub fn map_leading_place(&self, text: &str) -> Option<String> {
        let (name, rest) = text.split_once(':')?;
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let line = rest[..rest.len() - after.len()].parse().ok()?;
        let mut named = self
            .mapped
            .iter()
            .filter(|&&it| last_part(self[it].name()) == name);
        let script = &self[*named.next().filter(|_| named.next().is_none())?];
        let (map, originals) = script.map()?;
        let mut span = script.index().line(line)?;
        span.end = span.start + script.source.slice(span).trim_end().len() as u32;
        let range = map.original_range(span)?;
        let last = map.original(span.end.saturating_sub(1))?;
        let name = last_part(self[originals[range.original.index()]].name());
        ((last.original, last.at.line) == (range.original, range.start.line))
            .then(|| format!("{name}:{}{after}", last.at.line))
    }

    /// What could not be mapped or shown. Files for which `is_listed` holds come first.
    pub fn notes(&self, is_listed: impl Fn(&str) -> bool) -> Vec<String> {
        let note = |file: &File| match (&file.map, &file.positions) {
            (Some(Err(why)), _) => Some(format!("is shown as generated code: {why}")),
            (_, Some(asked)) if !asked.borrow().keys.is_empty() => Some(
                "is shown without its text, which neither its source map nor a file has".into(),
            ),
            _ => None,
        };
        let notes = self.files.iter();
        let mut notes: Vec<_> = notes
            .filter_map(|file| Some((file.name(), note(file)?)))
            .collect();
        notes.sort_by_cached_key(|(name, _)| !is_listed(name));
        let more = notes.len().checked_sub(NOTE_LIMIT).filter(|&more| more > 0);
        let more =
            more.map(|more| format!("{more} more files have such trouble with a source map"));
        let notes = notes.iter().take(NOTE_LIMIT);
        let notes = notes.map(|(name, note)| format!("{} {note}", last_part(name)));
        notes.chain(more).collect()
    }
}
