//! Text in cells. Everything drawn passes through here, so tabs, wide characters and controls are handled once.

use std::borrow::Cow;
use std::ops::Range;

use hotstep_messages::{escape, is_unprintable};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthChar;

const TAB_STOP: usize = 4;

/// How many cells a character takes when it starts in `column`.
fn cells(c: char, column: usize) -> usize {
    match c {
        ' '..='~' => 1,
        '\t' => TAB_STOP - column % TAB_STOP,
        _ if is_unprintable(c) => escape(c).len(),
        _ => c.width().unwrap_or(0),
    }
}

pub fn width(text: &str) -> usize {
    column_after(0, text)
}

/// Where a text ends that starts in `column`.
pub fn column_after(column: usize, text: &str) -> usize {
    text.chars()
        .fold(column, |column, c| column + cells(c, column))
}

/// Where the character starts that covers the cell `wanted`, in a text that starts in `column`.
pub fn byte_of_cell(mut column: usize, text: &str, wanted: usize) -> usize {
    let found = text.char_indices().find(|&(_, c)| {
        column += cells(c, column);
        column > wanted
    });
    found.map_or(text.len(), |(at, _)| at)
}

/// Where `sought` occurs. Its case matters only if it has a capital.
pub fn matches(text: &str, sought: &str) -> Vec<Range<usize>> {
    let text = match sought.chars().any(char::is_uppercase) {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.to_ascii_lowercase()),
    };
    let found = text
        .match_indices(sought)
        .take_while(|_| !sought.is_empty());
    found.map(|(at, _)| at..at + sought.len()).collect()
}

/// Where a column, from 1 in UTF-16 code units, starts in a line; the line's end if it has no such column.
pub fn byte_of_column(line: &str, column: u32) -> usize {
    let mut next = 1;
    let found = line.char_indices().find(|(_, c)| {
        let reached = next >= column;
        next += c.len_utf16() as u32;
        reached
    });
    found.map_or(line.len(), |(at, _)| at)
}

/// The pieces of a line that each fit in `columns`, broken after a space where there is one. An empty line is one piece.
pub fn wrap(mut line: &str, columns: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    loop {
        let mut used = 0;
        let overflow = line.char_indices().find(|&(at, c)| {
            used += cells(c, used);
            at > 0 && used > columns
        });
        let Some((end, _)) = overflow else {
            pieces.push(line);
            return pieces;
        };
        let space = line[..end].rfind(' ').filter(|&space| space > end / 2);
        let (piece, rest) = line.split_at(space.map_or(end, |space| space + 1));
        pieces.push(piece);
        line = rest;
    }
}

/// Writes one row from left to right. What does not fit is replaced by an ellipsis.
pub struct Pen<'a> {
    buffer: &'a mut Buffer,
    row: Rect,
    /// Columns of the text that lie left of the row.
    scroll: usize,
    column: usize,
}

impl<'a> Pen<'a> {
    pub fn new(buffer: &'a mut Buffer, row: Rect) -> Pen<'a> {
        let row = if row.is_empty() { Rect::ZERO } else { row };
        Pen {
            buffer,
            row,
            scroll: 0,
            column: 0,
        }
    }

    /// A pen for the rest of the row, whose first `scroll` columns are out of sight.
    pub fn rest(self, scroll: usize) -> Pen<'a> {
        let row = self.room();
        Pen {
            scroll,
            ..Pen::new(self.buffer, row)
        }
    }

    fn end(&self) -> usize {
        self.scroll + usize::from(self.row.width)
    }

    pub fn is_full(&self) -> bool {
        self.column > self.end()
    }

    pub fn write(&mut self, text: &str, style: Style) -> &mut Self {
        for c in text.chars() {
            if self.is_full() {
                break;
            }
            let start = self.column;
            self.column += cells(c, start);
            if self.is_full() {
                self.put(start.min(self.end().saturating_sub(1)), "…", style);
            } else if start >= self.scroll {
                self.draw(start, c, style);
            }
        }
        self
    }

    /// As [`Self::write`], but parts of the text have styles of their own. Of those that overlap, the first wins.
    pub fn write_marked(&mut self, text: &str, style: Style, marks: &[(Range<usize>, Style)]) {
        let mut start = 0;
        while start < text.len() && !self.is_full() {
            let edges = marks.iter().flat_map(|(it, _)| [it.start, it.end]);
            let end = edges
                .filter(|&edge| edge > start)
                .fold(text.len(), usize::min);
            let mark = marks.iter().find(|(it, _)| it.contains(&start));
            self.write(
                &text[start..end],
                mark.map_or(style, |it| style.patch(it.1)),
            );
            start = end;
        }
    }

    /// The part of the row that is not written yet.
    pub fn room(&self) -> Rect {
        let used = self.column.saturating_sub(self.scroll);
        let used = used.min(self.row.width.into()) as u16;
        Rect {
            x: self.row.x + used,
            width: self.row.width - used,
            ..self.row
        }
    }

    /// Writes a text, and returns the cells that it took.
    pub fn button(&mut self, text: &str, style: Style) -> Rect {
        let room = self.room();
        let width = room.width - self.write(text, style).room().width;
        Rect { width, ..room }
    }

    /// Writes one, if there is room.
    pub fn space(&mut self) {
        if !self.room().is_empty() {
            self.write(" ", Style::new());
        }
    }

    /// Moves on to a column, unless the text has passed it.
    pub fn pad_to(&mut self, column: usize) -> &mut Self {
        self.column = self.column.max(column.min(self.end()));
        self
    }

    fn draw(&mut self, start: usize, c: char, style: Style) {
        let cells = self.column - start;
        if c == '\t' {
            self.put(start, &" ".repeat(cells), style);
        } else if is_unprintable(c) {
            self.put(start, &escape(c), style.dim());
        } else if cells > 0 {
            self.put(start, c.encode_utf8(&mut [0; 4]), style);
        } else if start > self.scroll {
            // A combining mark joins the cell before it.
            let cell =
                &mut self.buffer[(self.row.x + (start - self.scroll) as u16 - 1, self.row.y)];
            cell.set_symbol(&format!("{}{c}", cell.symbol()));
        }
    }

    fn put(&mut self, column: usize, text: &str, style: Style) {
        if self.row.is_empty() {
            return;
        }
        let x = self.row.x + column.saturating_sub(self.scroll) as u16;
        // The second half of a wide character is never drawn, so the character must go for this to show.
        if x > self.row.x && width(self.buffer[(x - 1, self.row.y)].symbol()) > 1 {
            self.buffer[(x - 1, self.row.y)].set_symbol(" ");
        }
        let room = usize::from(self.row.right() - x);
        self.buffer[(x, self.row.y)].reset();
        self.buffer.set_stringn(x, self.row.y, text, room, style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(text: &str, scroll: usize) -> Vec<String> {
        let row = Rect::new(0, 0, 6, 1);
        let mut buffer = Buffer::empty(row);
        Pen::new(&mut buffer, row)
            .rest(scroll)
            .write(text, Style::new());
        buffer
            .content
            .iter()
            .map(|cell| cell.symbol().to_owned())
            .collect()
    }

    #[test]
    fn tabs_controls_and_wide_characters_take_their_cells() {
        assert_eq!(drawn("a\tb", 0).concat(), "a   b ");
        assert_eq!(drawn("\x1b[m", 0).concat(), r"\x1b[m");
        assert_eq!(drawn("日本語x", 0), ["日", " ", "本", " ", " ", "…"]);
        assert_eq!(
            drawn("日本e\u{301}", 1),
            [" ", "本", " ", "e\u{301}", " ", " "]
        );
    }

    #[test]
    fn columns_count_utf16_and_wrapping_counts_cells() {
        assert_eq!(byte_of_column("😀é;", 4), 6);
        assert_eq!(wrap("a日本語", 4), ["a日", "本語"]);
        assert_eq!(wrap("in a loop", 7), ["in a ", "loop"]);
    }
}
