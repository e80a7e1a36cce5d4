//! Rows with a cursor. Every pane but the source is one, so moving, searching and clicking are written once.

use hotstep_messages::{BreakpointId, Command};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;

use crate::place::{File, Place};
use crate::text::{Pen, matches, width};
use crate::theme;

/// Rows kept in sight above and below a cursor.
const CONTEXT: usize = 2;
const COLUMNS_PER_MOVE: usize = 8;

#[derive(Clone, Copy)]
pub enum Move {
    Rows(isize),
    Pages(isize),
    Columns(isize),
    First,
    Last,
}

/// What a row stands for, and so what keys do on it.
#[derive(Clone, Default, PartialEq)]
pub enum Subject {
    #[default]
    Nothing,
    Instruction(u64),
    Variable {
        /// Names it in the tree, at every stop.
        path: Vec<String>,
        expression: Option<String>,
        can_open: bool,
    },
    MoreSlots,
    Breakpoint(BreakpointId),
    File(File),
    /// Enter runs it.
    Command(Command),
}

#[derive(Clone, Default)]
pub struct Row {
    parts: Vec<(String, Style)>,
    /// Stands at the right edge.
    note: Option<(String, Style)>,
    pub place: Option<Place>,
    pub subject: Subject,
}

impl Row {
    pub fn new(text: impl Into<String>, style: Style) -> Row {
        Row::default().and(text, style)
    }

    /// Says why a pane is empty.
    pub fn remark(text: &str) -> Row {
        Row::new(format!(" {text}"), theme::FAINT)
    }

    pub fn and(mut self, text: impl Into<String>, style: Style) -> Row {
        self.parts.push((text.into(), style));
        self
    }

    pub fn note(self, text: impl Into<String>, style: Style) -> Row {
        let note = Some((text.into(), style)).filter(|(text, _)| !text.is_empty());
        Row { note, ..self }
    }

    pub fn at(self, place: Option<impl Into<Place>>) -> Row {
        let place = place.map(Into::into);
        Row { place, ..self }
    }

    pub fn about(self, subject: Subject) -> Row {
        Row { subject, ..self }
    }

    fn text(&self) -> String {
        let parts = self.parts.iter().chain(&self.note);
        parts.map(|(text, _)| text.as_str()).collect()
    }

    fn draw(&self, buffer: &mut Buffer, row: Rect, scroll: usize, sought: &str) {
        let note = self.note.as_ref().map_or(0, |(text, _)| width(text) + 1);
        let note = note.min(usize::from(row.width) / 2) as u16;
        let [left, right] = Layout::horizontal([Fill(1), Length(note)]).areas(row);
        let mut pen = Pen::new(buffer, left).rest(scroll);
        for (text, style) in &self.parts {
            let found = matches(text, sought).into_iter();
            let marks: Vec<_> = found.map(|range| (range, theme::MATCH)).collect();
            pen.write_marked(text, *style, &marks);
        }
        if let Some((text, style)) = &self.note {
            Pen::new(buffer, right).pad_to(1).write(text, *style);
        }
    }
}

/// What a pane has to show.
#[derive(Default)]
pub struct Page {
    /// Follows the pane's name in its heading.
    pub subject: String,
    pub rows: Vec<Row>,
    /// Where the cursor is until the user moves it.
    pub rest: usize,
    /// A row that gets the mark of the present.
    pub arrow: Option<usize>,
}

impl Page {
    pub fn of(rows: Vec<Row>) -> Page {
        Page {
            rows,
            ..Page::default()
        }
    }
}

/// Moves are made without looking at the rows. Drawing, which has them, brings the cursor back within bounds.
#[derive(Default)]
pub struct List {
    pub page: Page,
    /// None while it is at rest.
    pub moved_to: Option<usize>,
    top: usize,
    right: usize,
    /// Where the rows were last drawn.
    pub area: Rect,
}

impl List {
    pub fn cursor(&self) -> usize {
        let cursor = self.moved_to.unwrap_or(self.page.rest);
        cursor.min(self.page.rows.len().saturating_sub(1))
    }

    pub fn row(&self) -> Option<&Row> {
        self.page.rows.get(self.cursor())
    }

    pub fn go(&mut self, by: Move) {
        let down = match by {
            Move::Rows(rows) => rows,
            Move::Pages(pages) => pages * self.area.height.max(1) as isize,
            Move::Columns(by) => {
                self.right = self
                    .right
                    .saturating_add_signed(by * COLUMNS_PER_MOVE as isize);
                return;
            }
            Move::First => isize::MIN,
            Move::Last => isize::MAX,
        };
        self.moved_to = Some(self.cursor().saturating_add_signed(down));
    }

    pub fn rewind(&mut self) {
        (self.moved_to, self.right) = (None, 0);
    }

    /// Takes a page in which the rows that were shown lie `by` further on.
    pub fn shift(&mut self, page: Page, by: isize) {
        self.top = self.top.saturating_add_signed(by);
        self.moved_to = self.moved_to.map(|it| it.saturating_add_signed(by));
        self.page = page;
    }

    /// Takes a page that has nothing in common with the last.
    pub fn replace(&mut self, page: Page) {
        self.top = page.rest.saturating_sub(usize::from(self.area.height) / 3);
        self.page = page;
    }

    /// Puts the cursor on the row at a height of the screen, if there is one.
    pub fn click(&mut self, y: u16) -> bool {
        let index = self.top + usize::from(y.saturating_sub(self.area.y));
        let is_there = index < self.page.rows.len();
        self.moved_to = is_there.then_some(index).or(self.moved_to);
        is_there
    }

    pub fn find(&mut self, sought: &str, is_forward: bool) -> bool {
        let (rows, cursor) = (&self.page.rows, self.cursor());
        let mut order = around(cursor, rows.len(), is_forward);
        let found = order.find(|&index| !matches(&rows[index].text(), sought).is_empty());
        self.moved_to = found.or(self.moved_to);
        found.is_some()
    }

    /// For text that is only read: the cursor is its first row in sight, so that each move scrolls.
    pub fn draw_from_cursor(&mut self, buffer: &mut Buffer, area: Rect, sought: &str) {
        let last_top = self.page.rows.len().saturating_sub(area.height.into());
        (self.area, self.top) = (area, self.cursor().min(last_top));
        self.moved_to = Some(self.top);
        for (area, row) in area.rows().zip(&self.page.rows[self.top..]) {
            row.draw(buffer, area, self.right, sought);
        }
    }

    /// `sought` is given to the list that has the keys, which also shows its cursor.
    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, sought: Option<&str>) {
        let (cursor, rows) = (self.cursor(), &self.page.rows);
        self.area = area;
        if !rows.is_empty() {
            self.top = top_for(cursor, self.top, area.height.into(), rows.len());
        }
        for (area, (index, row)) in area.rows().zip(rows.iter().enumerate().skip(self.top)) {
            row.draw(buffer, area, self.right, sought.unwrap_or_default());
            if self.page.arrow == Some(index) {
                Pen::new(buffer, area).write("▶", theme::CURRENT);
            }
            if sought.is_some() && index == cursor {
                buffer.set_style(area, theme::CURSOR);
            }
        }
    }
}

/// Each index below `count`, starting beside `from` and ending with it.
pub fn around(from: usize, count: usize, is_forward: bool) -> impl Iterator<Item = usize> {
    (1..=count).map(move |by| (from + if is_forward { by } else { count - by }) % count)
}

/// The first row to show: `top`, moved as little as keeps the cursor in sight; but a far cursor is put a third down.
pub fn top_for(cursor: usize, top: usize, height: usize, count: usize) -> usize {
    let context = CONTEXT.min(height.saturating_sub(1) / 2);
    let highest = cursor.saturating_sub(context);
    let lowest = (cursor + context + 1).saturating_sub(height).min(highest);
    let near = top.clamp(lowest, highest);
    let top = match near.abs_diff(top) > height / 2 + context {
        true => cursor.saturating_sub((height / 3).max(context)),
        false => near,
    };
    top.min(count.saturating_sub(height))
}
