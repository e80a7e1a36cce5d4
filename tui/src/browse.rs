//! A screen of pages that scroll, whose rows may link to something: the browser of a profile.

use std::io::{self, IsTerminal};
use std::time::Duration;

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::terminal::{Terminal, with_terminal};
use crate::text::Pen;

const KEYS: &str =
    "1-6 page  Enter open  z choose  d debug  Backspace back  / find  n next  q quit";
const ROWS_PER_NOTCH: usize = 3;
/// How often a terminal that has hung up is looked for.
const IDLE: Duration = Duration::from_millis(500);

/// Text that is fit to print, and what it links to.
type Row = (String, Option<usize>);

pub struct Pages<'a> {
    pub titles: &'a [&'a str],
    /// The page that Enter turns to.
    pub opened: usize,
    /// The rows of a page, given the chosen link and the width.
    pub rows: &'a dyn Fn(usize, Option<usize>, usize) -> Vec<Row>,
    /// Debugs what a row shows, with the terminal as it was found; or says why it cannot.
    pub debug: &'a dyn Fn(Selection) -> Result<(), String>,
}

/// One of the rows that [`Pages::rows`] gave.
pub struct Selection {
    pub page: usize,
    pub chosen: Option<usize>,
    pub columns: usize,
    pub row: usize,
}

#[derive(Clone, Copy, Default)]
struct Place {
    page: usize,
    chosen: Option<usize>,
    cursor: usize,
    top: usize,
}

#[derive(Default)]
struct State {
    place: Place,
    history: Vec<Place>,
    rows: Vec<Row>,
    /// The page, link and width that `rows` are of.
    shown: Option<(usize, Option<usize>, u16)>,
    height: usize,
    sought: String,
    is_typing: bool,
    /// The terminal is being left only to debug this.
    to_debug: Option<Selection>,
    complaint: Option<String>,
    /// Where the title of each page ends.
    title_ends: Vec<u16>,
}

impl State {
    fn load(&mut self, pages: &Pages, width: u16) {
        let wanted = Some((self.place.page, self.place.chosen, width));
        if std::mem::replace(&mut self.shown, wanted) != wanted {
            self.rows = (pages.rows)(self.place.page, self.place.chosen, width.into());
        }
        self.place.cursor = self.place.cursor.min(self.rows.len().saturating_sub(1));
    }

    fn draw(&mut self, pages: &Pages, buffer: &mut Buffer) {
        let Rect { width, height, .. } = buffer.area;
        self.load(pages, width);
        if height < 3 {
            return;
        }
        self.height = usize::from(height - 2);
        let (plain, place) = (Style::new(), &mut self.place);
        place.top = place
            .top
            .clamp((place.cursor + 1).saturating_sub(self.height), place.cursor);
        let mut x = 0;
        self.title_ends.clear();
        for (page, title) in pages.titles.iter().enumerate() {
            let style = if page == place.page {
                plain.reversed()
            } else {
                plain.bold()
            };
            x = buffer
                .set_stringn(x, 0, format!(" {} {title} ", page + 1), width.into(), style)
                .0;
            self.title_ends.push(x);
        }
        for (y, (index, (text, _))) in
            (1..height - 1).zip(self.rows.iter().enumerate().skip(place.top))
        {
            buffer.set_string(0, y, text, plain);
            if index == place.cursor {
                buffer.set_style(Rect::new(0, y, width, 1), plain.reversed());
            }
        }
        let footer = if self.is_typing {
            &format!("/{}", self.sought)
        } else {
            self.complaint.as_deref().unwrap_or(KEYS)
        };
        let style = if self.complaint.is_some() {
            plain.bold()
        } else {
            plain.dim()
        };
        Pen::new(buffer, Rect::new(0, height - 1, width, 1)).write(footer, style);
    }

    fn go(&mut self, page: usize, chosen: Option<usize>) {
        let next = Place {
            page,
            chosen,
            ..Place::default()
        };
        self.history.push(std::mem::replace(&mut self.place, next));
    }

    fn find_next(&mut self) {
        let mut after = (self.place.cursor + 1..self.rows.len()).chain(0..self.rows.len());
        let found = after.find(|&index| self.rows[index].0.contains(&self.sought));
        self.place.cursor = found.unwrap_or(self.place.cursor);
    }

    fn point(
        &mut self,
        MouseEvent {
            kind, column, row, ..
        }: MouseEvent,
    ) {
        let Place {
            chosen,
            cursor,
            top,
            ..
        } = self.place;
        match (kind, usize::from(row).checked_sub(1)) {
            (MouseEventKind::ScrollDown, _) => self.place.cursor += ROWS_PER_NOTCH,
            (MouseEventKind::ScrollUp, _) => {
                self.place.cursor = cursor.saturating_sub(ROWS_PER_NOTCH)
            }
            (MouseEventKind::Down(_), Some(row)) if row < self.height => {
                self.place.cursor = top + row
            }
            (MouseEventKind::Down(_), None) => {
                if let Some(page) = self.title_ends.iter().position(|&end| column < end) {
                    self.go(page, chosen);
                }
            }
            _ => {}
        }
    }

    /// Returns whether to go on.
    fn press(
        &mut self,
        pages: &Pages,
        KeyEvent {
            code, modifiers, ..
        }: KeyEvent,
    ) -> bool {
        let Place {
            page,
            chosen,
            cursor,
            ..
        } = self.place;
        let (count, link) = (
            pages.titles.len(),
            self.rows.get(cursor).and_then(|row| row.1),
        );
        self.complaint = None;
        match code {
            KeyCode::Char('c' | 'd') if modifiers.contains(KeyModifiers::CONTROL) => return false,
            KeyCode::Char(c) if self.is_typing => self.sought.push(c),
            KeyCode::Backspace if self.is_typing => _ = self.sought.pop(),
            _ if self.is_typing => {
                self.is_typing = false;
                if code == KeyCode::Enter {
                    self.find_next();
                }
            }
            KeyCode::Char('q') => return false,
            KeyCode::Char('/') => (self.is_typing, self.sought) = (true, String::new()),
            KeyCode::Char('d') => {
                let selection = |(.., width): (_, _, u16)| Selection {
                    page,
                    chosen,
                    columns: width.into(),
                    row: cursor,
                };
                self.to_debug = self.shown.map(selection);
                return false;
            }
            KeyCode::Char('n') => self.find_next(),
            KeyCode::Char(digit @ '1'..='9') if usize::from(digit as u8 - b'1') < count => {
                self.go(usize::from(digit as u8 - b'1'), chosen)
            }
            KeyCode::Tab | KeyCode::Right => self.go((page + 1) % count, chosen),
            KeyCode::BackTab | KeyCode::Left => self.go((page + count - 1) % count, chosen),
            KeyCode::Enter if link.is_some() => self.go(pages.opened, link),
            KeyCode::Char('z') => self.go(page, link.filter(|_| link != chosen)),
            KeyCode::Backspace | KeyCode::Esc => {
                self.place = self.history.pop().unwrap_or(self.place)
            }
            KeyCode::Down | KeyCode::Char('j') => self.place.cursor += 1,
            KeyCode::Up | KeyCode::Char('k') => self.place.cursor = cursor.saturating_sub(1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.place.cursor += self.height,
            KeyCode::PageUp => self.place.cursor = cursor.saturating_sub(self.height),
            KeyCode::Home | KeyCode::Char('g') => self.place.cursor = 0,
            KeyCode::End | KeyCode::Char('G') => self.place.cursor = self.rows.len(),
            _ => {}
        }
        true
    }
}

/// Takes the terminal until the user quits.
pub fn browse(pages: &Pages) -> io::Result<()> {
    let mut state = State::default();
    loop {
        with_terminal(|terminal| page_through(terminal, pages, &mut state))?;
        match state.to_debug.take() {
            Some(selection) => state.complaint = (pages.debug)(selection).err(),
            None => return Ok(()),
        }
    }
}

fn page_through(terminal: &mut Terminal, pages: &Pages, state: &mut State) -> io::Result<()> {
    while io::stdin().is_terminal() {
        terminal.draw(|frame| state.draw(pages, frame.buffer_mut()))?;
        match event::poll(IDLE)?.then(event::read).transpose()? {
            Some(Event::Key(key)) if !state.press(pages, key) => break,
            Some(Event::Mouse(mouse)) => state.point(mouse),
            Some(Event::Paste(text)) if state.is_typing => state.sought += &text,
            _ => {}
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows that are shown after the keys.
    fn after(keys: &str) -> Vec<String> {
        let rows = |page, chosen, _| {
            (0..9)
                .map(|row| (format!("{page} {chosen:?} row{row}"), Some(row)))
                .collect()
        };
        let pages = Pages {
            titles: &["A", "B"],
            opened: 1,
            rows: &rows,
            debug: &|_| Ok(()),
        };
        let (mut state, mut buffer) = (State::default(), Buffer::empty(Rect::new(0, 0, 16, 4)));
        state.draw(&pages, &mut buffer);
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\x08' => KeyCode::Backspace,
                _ => KeyCode::Char(key),
            };
            assert!(state.press(&pages, code.into()));
            buffer.reset();
            state.draw(&pages, &mut buffer);
        }
        let line = |y| (0..16).map(|x| buffer[(x, y)].symbol()).collect::<String>();
        (1..3).map(|y| line(y).trim().to_owned()).collect()
    }

    #[test]
    fn keys_scroll_find_open_and_go_back() {
        assert_eq!(after("Gj"), ["0 None row7", "0 None row8"]);
        assert_eq!(after("/q\x08row5\n"), ["0 None row4", "0 None row5"]);
        assert_eq!(after("jjj\n")[0], "1 Some(3) row0");
        assert_eq!(after("jjj\n\x08"), ["0 None row2", "0 None row3"]);
        assert_eq!(after("jz29")[0], "1 Some(1) row0");
    }
}
