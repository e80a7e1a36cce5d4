//! Finds the statements that a user's name for a place stands for, whether their functions have run or not.

use hotstep_bytecode::{FunctionId, FunctionIndex, LineColumn, Source, SourceId, SourceKind, Span};
use hotstep_engine::{Inspector, StopPoint};
use hotstep_messages::file_name;

/// A location with nothing left that depends on the selected frame.
pub enum Target {
    Line {
        file: FilePattern,
        line: u32,
        column: Option<u32>,
    },
    Function(String),
    /// One copy of a statement, which starts at `start`.
    Site {
        pc: u64,
        point: StopPoint,
        start: u32,
    },
}

pub enum FilePattern {
    Loaded(SourceId),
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

    pub fn matches(&self, source: &Source) -> bool {
        match self {
            FilePattern::Loaded(id) => source.id == *id,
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
    pub start: u32,
    pub points: Vec<StopPoint>,
}

impl Target {
    /// Its statements in one source. It is an error if the source is meant, but has none to offer.
    pub fn find(&self, inspector: &Inspector, source: &Source) -> Result<Vec<Statement>, String> {
        match self {
            _ if source.kind == SourceKind::Builtin => Ok(Vec::new()),
            Target::Site { point, .. } if point.function.source != source.id => Ok(Vec::new()),
            &Target::Site { point, start, .. } => Ok(vec![Statement {
                start,
                points: vec![point],
            }]),
            Target::Line { file, .. } if !file.matches(source) => Ok(Vec::new()),
            &Target::Line { line, column, .. } => {
                let span = line_span(source, line)?;
                let offset =
                    column.map_or(span.start, |column| offset_of_column(source, span, column));
                let statement = statement_from(inspector, source.id, offset, span);
                let none = || {
                    format!(
                        "{} has no statement at or after line {line}",
                        file_name(&source.name)
                    )
                };
                Ok(vec![statement.ok_or_else(none)?])
            }
            Target::Function(name) => {
                let functions: Vec<_> = functions_named(inspector, source.id, name).collect();
                let first_points = functions
                    .iter()
                    .filter_map(|&(id, _)| inspector.stop_points(id).into_iter().next());
                let statements: Vec<_> = first_points
                    .map(|(point, span)| Statement {
                        start: span.start,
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

fn offset_of_column(source: &Source, line: Span, column: u32) -> u32 {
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
    inspector: &Inspector,
    source: SourceId,
    name: &str,
) -> impl Iterator<Item = (FunctionId, Span)> {
    let inner = (0..)
        .map(FunctionIndex)
        .zip(inspector.functions(source))
        .skip(1);
    let name = name.replace(".prototype.", ".");
    let named = inner.filter(move |(_, header)| {
        *header.name == name || ends_with_parts(&header.display_name, &name, '.')
    });
    named.map(move |(index, header)| (FunctionId { source, index }, header.span))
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
            for (point, span) in inspector.stop_points(FunctionId { source, index }) {
                if span.start >= offset {
                    next_start = next_start.min(span.start);
                }
                if span.start >= line.start && (span.start >= offset || span.end > offset) {
                    candidates.push((span.start, point));
                }
            }
        }
    }
    let holding = candidates
        .iter()
        .map(|&(start, _)| start)
        .filter(|&start| start < offset)
        .max();
    let start = holding
        .filter(|_| next_start >= line.end)
        .unwrap_or(next_start);
    let points: Vec<_> = candidates
        .iter()
        .filter(|it| it.0 == start)
        .map(|&(_, point)| point)
        .collect();
    (!points.is_empty()).then_some(Statement { start, points })
}
