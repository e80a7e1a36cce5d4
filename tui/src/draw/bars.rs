//! The first rows, which say what the script is doing, and the last, which is the command line or a list of keys.

use hotstep_messages::StopReason;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::keys::HINTS;
use crate::model::{Model, State};
use crate::text::{Pen, width, wrap};
use crate::theme;
use crate::view::View;

const EXPLANATION_ROWS: usize = 3;

fn explanation(model: &Model, area: Rect) -> Vec<String> {
    let State::Stopped(stop) = &model.state else {
        return Vec::new();
    };
    let text = stop.explanation().join("\n");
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
        State::Running => {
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
                None => pen.write(" the event loop is waiting", theme::PLAIN),
            };
        }
    }
    for (row, text) in rows.zip(explanation(model, area)) {
        Pen::new(buffer, row).write(&text, theme::DEOPT);
    }
}

/// Returns the place of the command line's cursor.
pub fn last_row(buffer: &mut Buffer, row: Rect, model: &Model, view: &View) -> Option<Position> {
    let mut pen = Pen::new(buffer, row);
    let columns = usize::from(row.width);
    if let Some(input) = &view.prompt.input {
        let before: String = input.value().chars().take(input.cursor()).collect();
        let cursor = width(&before);
        // The colon takes a cell, and so does the cursor.
        let scroll = cursor.saturating_sub(columns.saturating_sub(2));
        pen.write(":", theme::FOCUS);
        pen.rest(scroll).write(input.value(), theme::PLAIN);
        return Some(Position::new(row.x + 1 + (cursor - scroll) as u16, row.y));
    }
    let hints = if model.is_busy() {
        &[("Ctrl-C", "interrupt"), ("q", "quit")]
    } else {
        HINTS
    };
    let mut used = 0;
    for (key, action) in hints {
        if used + key.len() + 1 + action.len() > columns {
            break;
        }
        pen.pad_to(used)
            .write(key, theme::FOCUS)
            .write(&format!(" {action}"), theme::FAINT);
        used += key.len() + action.len() + 3;
    }
    None
}
