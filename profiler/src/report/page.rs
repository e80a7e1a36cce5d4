//! Lines, paragraphs and tables. No line is wider than asked, and nothing from a script reaches it raw.

use std::collections::BTreeMap;

use super::occasion::Topic;
use super::terminal::{head, printable, tail, width};

/// Below this the tables would have no room for names.
const MIN_COLUMNS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column {
    /// Aligned right, and never cut.
    Number,
    /// Loses its end if it is too wide.
    Text,
    /// Loses its start.
    Path,
}

pub(super) struct Page {
    pub text: String,
    /// By the index of the line.
    pub topics: BTreeMap<usize, Topic>,
    columns: usize,
}

impl Page {
    pub fn new(columns: usize) -> Page {
        Page {
            text: String::new(),
            topics: BTreeMap::new(),
            columns: columns.max(MIN_COLUMNS),
        }
    }

    pub fn line(&mut self, line: &str) {
        self.text += head(line, self.columns).trim_end();
        self.text.push('\n');
    }

    /// The pieces with a space between them, on as many lines as they need.
    pub fn wrap<'a>(&mut self, pieces: impl IntoIterator<Item = &'a str>, indent: usize) {
        let mut line = " ".repeat(indent);
        for piece in pieces.into_iter().map(printable) {
            if line.len() > indent && width(&line) + width(&piece) > self.columns {
                self.line(std::mem::replace(&mut line, " ".repeat(indent.max(2))).trim_end());
            }
            line = line + &piece + " ";
        }
        self.line(line.trim_end());
    }

    /// Says what each of the last lines is about.
    pub fn about(&mut self, topics: impl ExactSizeIterator<Item = Topic>) {
        let first = self.text.lines().count() - topics.len();
        self.topics.extend((first..).zip(topics));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.wrap(text.split(' '), 0);
    }

    /// Heads a list of which at most `limit` rows are shown, unless it is empty.
    pub fn title(&mut self, title: &str, count: usize, limit: usize) {
        if count > 0 {
            self.text.push('\n');
            match count <= limit {
                true => self.line(title),
                false => self.line(&format!("{title} ({limit} of {count})")),
            }
        }
    }

    /// The first `limit` of `rows`. The widest columns give way until the table fits.
    pub fn table<const N: usize>(
        &mut self,
        title: &str,
        columns: [(&str, Column); N],
        rows: impl ExactSizeIterator<Item = [String; N]>,
        limit: usize,
    ) {
        if rows.len() == 0 {
            return;
        }
        self.title(title, rows.len(), limit);
        let rows =
            std::iter::once(columns.map(|column| column.0.to_owned())).chain(rows.take(limit));
        let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
        let widest = |index: usize| {
            rows.iter()
                .map(|row| width(&row[index]))
                .fold(0, usize::max)
        };
        let mut widths: [usize; N] = std::array::from_fn(|index| widest(index).min(self.columns));
        while widths.iter().sum::<usize>() + 2 * N > self.columns {
            let flexible = (0..N).filter(|&index| columns[index].1 != Column::Number);
            match flexible.max_by_key(|&index| widths[index]) {
                Some(index) if widths[index] > 1 => widths[index] -= 1,
                _ => break,
            }
        }
        for row in &rows {
            let mut line = String::new();
            for ((cell, (_, column)), room) in row.iter().zip(columns).zip(widths) {
                let cell = if column == Column::Path {
                    tail(cell, room)
                } else {
                    head(cell, room)
                };
                let padding = " ".repeat(room - width(&cell));
                line += &match column {
                    Column::Number => format!("  {padding}{cell}"),
                    Column::Text | Column::Path => format!("  {cell}{padding}"),
                };
            }
            self.line(line.trim_end());
        }
    }
}
