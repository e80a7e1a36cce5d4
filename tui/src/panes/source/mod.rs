//! The source pane's cursor: which file is shown, and where in it the user is.

mod draw;

use hotstep_messages::{Breakpoint, Location, Position, is_in_name, is_name, last_path};
use ratatui::layout::{self, Rect};

pub use self::draw::mark_of;
use crate::document::Line;
use crate::list::Move;
use crate::model::Model;
use crate::place::{File, Place, Point};
use crate::text::matches;

/// In bytes. On a longer line, the line alone says too little, so the cursor always has a column.
const MINIFIED: usize = 400;
const CELLS_PER_NOTCH: isize = 8;

#[derive(Default)]
pub struct SourceView {
    file: Option<File>,
    /// A file that a command has named, to be shown when its key is known.
    sought: Option<(String, Point)>,
    line: u32,
    column: u32,
    /// The cursor is on a word, and not on the whole line.
    has_column: bool,
    /// What the next drawing must bring into sight, from the cursor on.
    reveal: Option<Option<Point>>,
    /// The first line and cell that are shown, from 0.
    top: usize,
    right: usize,
    /// As last drawn, without the margin.
    text_area: Rect,
    /// What another pane's cursor stood for at the last drawing.
    pointed: Option<Place>,
}

impl SourceView {
    pub fn file(&self) -> Option<&File> {
        self.file.as_ref()
    }

    pub fn show(&mut self, place: &Place) {
        self.file = Some(place.file.clone());
        (self.line, self.column, self.has_column) = (place.start.line, place.start.column, false);
        self.reveal = Some(place.end);
    }

    pub fn seek(&mut self, path: String, at: Point) {
        self.sought = Some((path, at));
    }

    pub fn go_to_line(&mut self, line: u32) {
        (self.line, self.column, self.has_column) = (line.max(1), 1, false);
        self.reveal = Some(None);
    }

    fn go_to_byte(&mut self, line: &Line, byte: usize) {
        (self.column, self.has_column) = (line.column_of(byte), true);
        self.reveal = Some(None);
    }

    fn column(&self) -> Option<u32> {
        self.has_column.then_some(self.column)
    }

    pub fn location(&self) -> Option<Location> {
        Some(Location::Line {
            file: self.file()?.choice(),
            line: self.line,
            column: self.column(),
        })
    }

    /// The cursor's place, as a command takes it.
    pub fn place_in_words(&self) -> Option<String> {
        let column = self.column().map_or(String::new(), |it| format!(":{it}"));
        Some(format!("{}:{}{column}", self.file()?.name(), self.line))
    }

    pub fn is_on_line_of(&self, position: &Position) -> bool {
        self.file().is_some_and(|it| it.holds(position)) && position.line == self.line
    }

    /// Whether a breakpoint is on the cursor's line; with a column, whether it was set there or lies there.
    pub fn has_at_cursor(&self, breakpoint: &Breakpoint) -> bool {
        let points = self
            .file()
            .map_or(Vec::new(), |it| it.points_of(breakpoint));
        let is_here =
            |at: &Point| at.line == self.line && self.column().is_none_or(|it| it == at.column);
        let was_set_here = breakpoint.location == self.location().map(|it| it.to_string());
        points.iter().any(is_here) || (was_set_here && self.has_column && !points.is_empty())
    }

    fn cursor_line<'a>(&self, model: &'a Model) -> Option<&'a Line> {
        model.line(self.file()?, self.line)
    }

    /// The name at the cursor, with the names and dots before it.
    pub fn expression(&self, model: &Model) -> Option<String> {
        let line = self.cursor_line(model)?;
        let word = line.token_at(line.byte_of_column(self.column()?));
        let path = last_path(&line.text[..word.end]);
        path.split('.').all(is_name).then(|| path.to_owned())
    }

    pub fn go(&mut self, by: Move, model: &Model) {
        let page = i32::from(self.text_area.height.max(1));
        match by {
            Move::Rows(rows) => self.go_to_line(self.line.saturating_add_signed(rows as i32)),
            Move::Pages(pages) => {
                self.scroll(Move::Rows(pages * page as isize));
                self.go_to_line(self.line.saturating_add_signed(pages as i32 * page));
            }
            Move::First => self.go_to_line(1),
            Move::Last => {
                let document = self.file().and_then(|it| model.document(it));
                self.go_to_line(document.map_or(self.line, |it| it.line_count));
            }
            Move::Columns(by) => {
                if let Some(line) = self.cursor_line(model) {
                    self.go_by_word(line, by > 0);
                }
            }
        }
    }

    /// Left of the first word, the cursor is on the whole line again.
    fn go_by_word(&mut self, line: &Line, is_forward: bool) {
        let word = line.token_at(line.byte_of_column(self.column));
        let from = if self.has_column {
            word.end
        } else {
            word.start
        };
        let found = match is_forward {
            true => line.text[from..].find(is_in_name).map(|at| from + at),
            false => line.text[..word.start].rfind(is_in_name),
        };
        match found {
            Some(byte) => self.go_to_byte(line, line.token_at(byte).start),
            None if is_forward => {}
            None => self.go_to_line(self.line),
        }
    }

    pub fn scroll(&mut self, by: Move) {
        match by {
            Move::Rows(rows) => self.top = self.top.saturating_add_signed(rows),
            Move::Columns(by) => {
                self.right = self.right.saturating_add_signed(by * CELLS_PER_NOTCH)
            }
            _ => {}
        }
    }

    /// Returns whether it was in the margin of a line.
    pub fn click(&mut self, at: layout::Position, model: &Model) -> bool {
        let number = self.top as u32 + u32::from(at.y - self.text_area.y) + 1;
        let Some(line) = self.file().and_then(|file| model.line(file, number)) else {
            return false;
        };
        self.go_to_line(number);
        let Some(cell) = at.x.checked_sub(self.text_area.x) else {
            return true;
        };
        let byte = line.byte_of_cell(self.right + usize::from(cell));
        if byte < line.text.len() {
            self.go_to_byte(line, line.token_at(byte).start);
        }
        false
    }

    /// Goes to the nearest match beyond the cursor, around the end if need be.
    pub fn find(&mut self, model: &Model, sought: &str, is_forward: bool) -> bool {
        let Some((document, first)) = self
            .file()
            .and_then(|it| model.document(it))
            .zip(self.cursor_line(model))
        else {
            return false;
        };
        let (count, cursor) = (document.line_count, first.byte_of_column(self.column));
        let found = (0..=count).find_map(|by| {
            let number = (self.line - 1 + if is_forward { by } else { count - by }) % count + 1;
            let line = document.line(number)?;
            let mut starts = matches(&line.text, sought).into_iter().map(|it| it.start);
            let start = match is_forward {
                true => starts.find(|&it| by > 0 || it >= cursor + usize::from(self.has_column)),
                false => starts.rfind(|&it| by > 0 || it < cursor),
            };
            Some((number, line, start?))
        });
        if let Some((number, line, byte)) = found {
            self.line = number;
            self.go_to_byte(line, byte);
        }
        found.is_some()
    }
}
