//! The first rows, which say what the script is doing, and the last, which is the command line or a list of keys.

use hotstep_messages::{Stop, StopReason};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::complete::complete;
use crate::keys;
use crate::model::{Model, State};
use crate::prompt::{Menu, Purpose};
use crate::text::{Pen, width, wrap};
use crate::theme;
use crate::view::{Pane, Target, View};

const EXPLANATION_ROWS: usize = 3;
const MENU_ROWS: usize = 6;

fn explanation(model: &Model, area: Rect) -> Vec<String> {
    let Some(stop) = model.stop() else {
        return Vec::new();
    };
    // Displays are among the variables.
    let displays = Vec::new();
    let text = Stop {
        displays,
        ..stop.clone()
    }
    .explanation()
    .join("\n");
    text.lines()
        .flat_map(|line| wrap(line, area.width.into()))
        .take(EXPLANATION_ROWS)
        .map(str::to_owned)
        .collect()
}

pub fn status_height(model: &Model, area: Rect) -> u16 {
    1 + explanation(model, area).len() as u16
}

pub fn status(buffer: &mut Buffer, area: Rect, model: &Model) {
    let mut rows = area.rows();
    let mut pen = Pen::new(buffer, rows.next().unwrap_or_default());
    match &model.state {
        State::Starting => {}
        _ if model.is_running() => {
            pen.write(" running ", theme::BADGE)
                .write(" Ctrl-C interrupts", theme::FAINT);
        }
        State::Ended(exit) => {
            let style = if exit.code == 0 {
                theme::PLAIN
            } else {
                theme::ERROR
            };
            pen.write(" ended ", style.patch(theme::BADGE))
                .write(&format!(" {exit}"), style);
        }
        State::Stopped(stop) => {
            let style = if matches!(stop.reason, StopReason::Deopt | StopReason::Exception) {
                theme::DEOPT
            } else {
                theme::CURRENT
            };
            pen.write(&format!(" {} ", stop.cause()), style.patch(theme::BADGE));
            match &stop.frame {
                Some(frame) => pen
                    .write(&format!(" {} ", frame.function), theme::STRONG)
                    .write(&format!("[{}]", frame.marks()), theme::tier(frame.tier))
                    .write(&format!(" {}", frame.start), theme::PLAIN),
                None if stop.reason == StopReason::End => {
                    pen.write(" the run ends here", theme::PLAIN)
                }
                None => pen.write(" the event loop is waiting", theme::PLAIN),
            };
        }
    }
    for (row, text) in rows.zip(explanation(model, area)) {
        Pen::new(buffer, row).write(&text, theme::DEOPT);
    }
}

/// Gets ready what the text in the last row needs.
pub fn prepare(model: &Model, view: &mut View) {
    if matches!(view.prompt.menu, Menu::Wanted) {
        let found = complete(&view.prompt.before_cursor(), model);
        if !model.has_wants() || model.is_busy() {
            view.prompt.offer(found);
        }
    }
    // A search must not miss what has not been read ahead yet.
    if let Some(file) = view.source.file()
        && view.focus == Pane::Source
        && (view.prompt.text_for(Purpose::Search).is_some() || !view.sought.is_empty())
        && let Some(missing) = model.document(file).and_then(|it| it.first_missing())
    {
        model.line(file, missing);
    }
}

/// Returns the place of the command line's cursor.
pub fn last_row(
    buffer: &mut Buffer,
    row: Rect,
    model: &Model,
    view: &mut View,
) -> Option<Position> {
    if let Menu::Open(found, chosen) = &view.prompt.menu {
        menu(buffer, row, &found.words, *chosen);
    }
    let mut pen = Pen::new(buffer, row);
    if let Some(input) = &view.prompt.input {
        let (room, cursor) = (
            pen.write(view.prompt.purpose.label(), theme::FOCUS).room(),
            width(&view.prompt.before_cursor()),
        );
        // The cursor takes a cell, and so may an ellipsis.
        let scroll = cursor.saturating_sub(room.width.saturating_sub(2).into());
        pen.rest(scroll).write(input.value(), theme::PLAIN);
        return Some(Position::new(room.x + (cursor - scroll) as u16, row.y));
    }
    if let Some(why) = &view.complaint {
        pen.write(&format!("error: {why}"), theme::ERROR);
        return None;
    }
    if model.is_busy() {
        pen.write("Ctrl-C", theme::FOCUS)
            .write(" interrupt  ", theme::FAINT);
    }
    if view.cover.is_some() {
        pen.write("↑↓ PgUp PgDn", theme::FOCUS)
            .write(" scroll  ", theme::FAINT);
    }
    for key in keys::hints(model, view).chars().filter_map(keys::find) {
        if key.hint.len() + 2 > pen.room().width.into() {
            break;
        }
        let letter = pen.button(&key.key.to_string(), theme::FOCUS);
        let area = letter.union(pen.button(&format!(" {}", key.hint), theme::FAINT));
        view.targets.push((area, Target::Key(key.key)));
        pen.space();
        pen.space();
    }
    None
}

/// The words that Tab goes through, in columns over the rows above `below`.
fn menu(buffer: &mut Buffer, below: Rect, words: &[String], chosen: Option<usize>) {
    let column = words.iter().map(|it| width(it) + 2).max().unwrap_or(1);
    let per_row = (usize::from(below.width) / column).max(1);
    let height = words
        .len()
        .div_ceil(per_row)
        .min(MENU_ROWS)
        .min(below.y.into());
    let first = (chosen.unwrap_or(0) / per_row + 1).saturating_sub(height) * per_row;
    let area = Rect {
        y: below.y - height as u16,
        height: height as u16,
        ..below
    };
    let mut words = words.iter().enumerate().skip(first);
    for row in area.rows() {
        Pen::new(buffer, row).write(&" ".repeat(row.width.into()), theme::CURSOR);
        let mut pen = Pen::new(buffer, row);
        for (place, (index, word)) in words.by_ref().take(per_row).enumerate() {
            let style = if Some(index) == chosen {
                theme::POINTED.bold()
            } else {
                theme::CURSOR
            };
            pen.pad_to(place * column + 1).write(word, style);
        }
    }
}
