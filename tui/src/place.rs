//! Places in the source, as the panes point at them.

use hotstep_messages::{Breakpoint, FileChoice, Frame, Position, SourceKey, file_name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct File {
    pub path: String,
    /// None for a file on the disk, which the script has not loaded.
    pub source: Option<SourceKey>,
}

impl File {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    pub fn choice(&self) -> FileChoice {
        let named = || FileChoice::Named(self.path.clone());
        self.source.map_or_else(named, FileChoice::Loaded)
    }

    pub fn holds(&self, position: &Position) -> bool {
        match self.source {
            Some(source) => source == position.source,
            None => self.path == position.file,
        }
    }

    /// Where a breakpoint is in this file. One that waits for the file has only a line.
    pub fn points_of(&self, breakpoint: &Breakpoint) -> Vec<Point> {
        let pending = || {
            let (path, line) = breakpoint.location.as_ref()?.rsplit_once(':')?;
            let is_meant = std::path::Path::new(&self.path).ends_with(path);
            line.parse().ok().filter(|_| is_meant)
        };
        match &breakpoint.positions[..] {
            [] => Vec::from_iter(pending().map(Point::start_of)),
            all => all
                .iter()
                .filter(|at| self.holds(at))
                .map(Point::of)
                .collect(),
        }
    }
}

/// Both count from 1, the column in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

impl Point {
    pub fn of(position: &Position) -> Point {
        Point {
            line: position.line,
            column: position.column,
        }
    }

    pub fn start_of(line: u32) -> Point {
        Point { line, column: 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: File,
    pub start: Point,
    /// Just past the span. Where only the start is known, the token there stands for it.
    pub end: Option<Point>,
}

impl Place {
    pub fn top_of(file: File) -> Place {
        Place {
            file,
            start: Point::start_of(1),
            end: None,
        }
    }
}

impl From<&Position> for Place {
    fn from(position: &Position) -> Place {
        Place {
            file: File {
                path: position.file.clone(),
                source: Some(position.source),
            },
            start: Point::of(position),
            end: None,
        }
    }
}

impl From<&Frame> for Place {
    fn from(frame: &Frame) -> Place {
        let end = Point {
            line: frame.end_line,
            column: frame.end_column,
        };
        let place = Place::from(&frame.start);
        Place {
            end: Some(end).filter(|&end| end > place.start),
            ..place
        }
    }
}
