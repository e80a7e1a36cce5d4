//! Finds the statements that a user's name for a place stands for, whether their functions have run or not.

use std::collections::BTreeMap;

use hotstep_bytecode::{FunctionId, FunctionIndex, LineColumn, Source, SourceId, SourceKind, Span};
use hotstep_engine::{Inspector, StopPoint};
use hotstep_messages::{SourceKey, file_name};
use hotstep_records::CodeId;
use hotstep_sourcemap::OriginalIndex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::sources::{Place, Sources};

/// A location with nothing left that depends on the selected frame.
#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    Line {
        file: FilePattern,
        line: u32,
        column: Option<u32>,
    },
    Function(String),
    /// One instruction, which may be the stop site of one copy of a statement. It means nothing in another process.
    #[serde(skip)]
    Pc {
        pc: u64,
        code: CodeId,
        function: FunctionId,
        span: Span,
        site: Option<StopPoint>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum FilePattern {
    Loaded(SourceKey),
    Named {
        /// The whole of a source's name, or its last parts.
        suffix: String,
        /// The file that has this name from the working folder.
        real_path: Option<String>,
    },
}

impl FilePattern {
    pub fn named(name: &str) -> FilePattern {
        let real_path = std::fs::canonicalize(name)
            .ok()
            .map(|path| path.to_string_lossy().into_owned());
        FilePattern::Named {
            suffix: name.trim_start_matches("./").to_owned(),
            real_path,
        }
    }

    pub fn matches(&self, key: SourceKey, source: &Source) -> bool {
        match self {
            FilePattern::Loaded(it) => key == *it,
            FilePattern::Named { suffix, real_path } => {
                ends_with_parts(&source.name, suffix, '/')
                    || real_path.as_ref() == Some(&source.name)
            }
        }
    }
}

fn ends_with_parts(name: &str, suffix: &str, separator: char) -> bool {
    name.strip_suffix(suffix)
        .is_some_and(|before| before.is_empty() || before.ends_with(separator))
}

/// One statement. It has several stop points if it is compiled more than once, as a `finally` block may be.
pub struct Statement {
    pub span: Span,
    pub points: Vec<StopPoint>,
}

impl Target {
    /// Its statements in one source. It is an error if the source is meant, but has none to offer.
    pub fn find(
        &self,
        sources: &Sources,
        inspector: &Inspector,
        source: &Source,
    ) -> Result<Vec<Statement>, String> {
        match *self {
            _ if source.kind == SourceKind::Builtin => Ok(Vec::new()),
            Target::Pc { function, .. } if function.source != source.id => Ok(Vec::new()),
            Target::Pc { span, site, .. } => Ok(vec![Statement {
                span,
                points: site.into_iter().collect(),
            }]),
            Target::Line {
                ref file,
                line,
                column,
            } if file.matches(SourceKey(source.id.0), source) => {
                let span = line_span(source, line)?;
                let offset =
                    column.map_or(span.start, |column| offset_of_column(source, span, column));
                let statement = statement_from(inspector, source.id, offset, span);
                Ok(vec![statement.ok_or_else(|| no_statement(source, line))?])
            }
            Target::Line {
                ref file,
                line,
                column,
            } => {
                let mut originals = sources.originals(source.id).into_iter();
                let Some((index, key, original)) =
                    originals.find(|(_, key, it)| file.matches(*key, it))
                else {
                    return Ok(Vec::new());
                };
                line_span(&original, line)?;
                let at = LineColumn {
                    line,
                    column: column.unwrap_or(1),
                };
                original_statements(sources, inspector, source.id, (index, key), at)
                    .ok_or_else(|| no_statement(&original, line))
            }
            Target::Function(ref name) => {
                let functions = functions_named(sources, inspector, source.id, name);
                let first_points = functions
                    .iter()
                    .filter_map(|&(id, _)| inspector.stop_points(id).into_iter().next());
                let statements: Vec<_> = first_points
                    .map(|(point, span)| Statement {
                        span,
                        points: vec![point],
                    })
                    .collect();
                match statements.is_empty() && !functions.is_empty() {
                    true => Err(format!("`{name}` has no statement to stop at")),
                    false => Ok(statements),
                }
            }
        }
    }

    /// Where a statement that it found is shown: in the text that the user named.
    pub fn place(&self, sources: &Sources, source: &Source, span: Span) -> Place {
        match self {
            Target::Line { file, .. } if file.matches(SourceKey(source.id.0), source) => {
                sources.generated(source.id, span)
            }
            _ => sources.place(source.id, span),
        }
    }

    /// Says so, if a statement that was found is not where the user pointed.
    pub fn note_move(&self, found: LineColumn) -> Option<String> {
        match *self {
            Target::Line { line, .. } if found.line != line => {
                Some(format!("moved from line {line} to the next statement"))
            }
            Target::Line {
                column: Some(column),
                ..
            } if found.column != column => Some(format!("no statement starts at column {column}")),
            _ => None,
        }
    }
}

fn no_statement(source: &Source, line: u32) -> String {
    format!(
        "{} has no statement at or after line {line}",
        file_name(&source.name)
    )
}

/// Without the empty line that follows a last line feed.
pub fn line_count(source: &Source) -> u32 {
    source.line_count() - u32::from(source.text.ends_with('\n'))
}

pub fn line_span(source: &Source, line: u32) -> Result<Span, String> {
    let count = line_count(source);
    let span = source.line_span(line).filter(|_| line <= count);
    span.ok_or_else(|| {
        format!(
            "{} has no line {line}: it ends at line {count}",
            file_name(&source.name)
        )
    })
}

pub fn offset_of_column(source: &Source, line: Span, column: u32) -> u32 {
    let mut next = 1;
    let before = source.slice(line).chars().take_while(|c| {
        let is_before = next < column;
        next += c.len_utf16() as u32;
        is_before
    });
    line.start + before.map(char::len_utf8).sum::<usize>() as u32
}

/// Each with its span. The method that stacks call `Sum.add` is also `add` and `Sum.prototype.add`.
pub fn functions_named(
    sources: &Sources,
    inspector: &Inspector,
    source: SourceId,
    name: &str,
) -> Vec<(FunctionId, Span)> {
    let inner = (0..)
        .map(FunctionIndex)
        .zip(inspector.functions(source))
        .skip(1);
    let (name, is_mapped) = (
        name.replace(".prototype.", "."),
        sources.map(source).is_some(),
    );
    let is_it = |shown: &str| ends_with_parts(shown, &name, '.');
    let named = inner.filter(|(_, it)| {
        *it.name == name
            || is_it(&it.display_name)
            || is_mapped && is_it(&sources.function_name(source, it.span, &it.display_name))
    });
    named
        .map(|(index, header)| (FunctionId { source, index }, header.span))
        .collect()
}

/// Without the one that only a breakpoint on the function can have.
fn stop_points(
    inspector: &Inspector,
    function: FunctionId,
) -> impl Iterator<Item = (StopPoint, Span)> {
    let all = inspector.stop_points(function).into_iter();
    all.filter(|(_, span)| span.start < span.end)
}

/// Those that were made from the first place of an original, from `at` on, that any was. Rather than one on a later line,
/// it is the last place on the line itself.
fn original_statements(
    sources: &Sources,
    inspector: &Inspector,
    source: SourceId,
    (original, key): (OriginalIndex, SourceKey),
    mut at: LineColumn,
) -> Option<Vec<Statement>> {
    let (map, headers) = (sources.map(source)?, inspector.functions(source));
    let mut compiled = FxHashMap::default();
    loop {
        let line = map.next_line(original, at.line)?;
        let (parts, mut found) = (map.generated(original, line), BTreeMap::new());
        let overlaps = |span: Span| {
            parts
                .iter()
                .any(|it| it.span.start < span.end && span.start < it.span.end)
        };
        for (index, _) in (0..)
            .map(FunctionIndex)
            .zip(&headers)
            .filter(|(_, it)| overlaps(it.span))
        {
            let compile = || Vec::from_iter(stop_points(inspector, FunctionId { source, index }));
            for &(point, span) in compiled
                .entry(index)
                .or_insert_with(compile)
                .iter()
                .filter(|it| overlaps(it.1))
            {
                let place = sources.place(source, span).position();
                if (place.source, place.line) == (key, line) {
                    let blank = Statement {
                        span,
                        points: Vec::new(),
                    };
                    found
                        .entry((place.column, span.start))
                        .or_insert(blank)
                        .points
                        .push(point);
                }
            }
        }
        let first = if line == at.line { at.column } else { 1 };
        let columns = || found.keys().map(|&(column, _)| column);
        if let Some(column) = columns().find(|&it| it >= first).or(columns().next_back()) {
            // Of the statements that one became in one function, the first will do.
            let mut there: Vec<_> = found
                .into_iter()
                .filter(|(at, _)| at.0 == column)
                .map(|it| it.1)
                .collect();
            there.dedup_by_key(|it| it.points[0].function);
            return Some(there);
        }
        at = LineColumn {
            line: line + 1,
            column: 1,
        };
    }
}

/// The first statement that starts at or after `offset`; but rather than one on a later line, one on `line` that holds it.
fn statement_from(
    inspector: &Inspector,
    source: SourceId,
    offset: u32,
    line: Span,
) -> Option<Statement> {
    let mut candidates = Vec::new();
    let mut next_start = u32::MAX;
    for (index, header) in (0..).map(FunctionIndex).zip(inspector.functions(source)) {
        if header.span.start <= next_start && header.span.end > offset {
            for (point, span) in stop_points(inspector, FunctionId { source, index }) {
                if span.start >= offset {
                    next_start = next_start.min(span.start);
                }
                if span.start >= line.start && (span.start >= offset || span.end > offset) {
                    candidates.push((span, point));
                }
            }
        }
    }
    let holding = candidates
        .iter()
        .map(|(span, _)| span.start)
        .filter(|&start| start < offset)
        .max();
    let start = holding
        .filter(|_| next_start >= line.end)
        .unwrap_or(next_start);
    candidates.retain(|(span, _)| span.start == start);
    Some(Statement {
        span: candidates.first()?.0,
        points: candidates.iter().map(|&(_, point)| point).collect(),
    })
}
