//! Lays out the screen. Any size can be drawn; 80x24 shows every pane.

mod bars;
mod lists;
mod source;

use hotstep_messages::file_name;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use crate::model::Model;
use crate::text::Pen;
use crate::theme;
use crate::view::{Pane, View};

/// Below this, only the focused pane is shown.
const SMALLEST: (u16, u16) = (50, 12);

/// Returns where the terminal's cursor belongs, if anywhere.
pub fn screen(buffer: &mut Buffer, model: &mut Model, view: &mut View) -> Option<Position> {
    let area = buffer.area;
    let top = bars::status_height(model, area);
    let [status, body, last] = Layout::vertical([Length(top), Fill(1), Length(1)]).areas(area);
    bars::status(buffer, status, model);
    if let Some(overlay) = &mut view.overlay {
        let inside = heading(
            buffer,
            body,
            overlay.title,
            "Esc closes, arrows scroll",
            true,
        );
        overlay.scroll.size = inside.as_size();
        lists::log(buffer, inside, &overlay.text, &mut overlay.scroll);
    } else if view.zoomed || area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        pane(buffer, body, view.focus, model, view);
    } else {
        let [left, rule, right] = Layout::horizontal([Fill(3), Length(1), Fill(2)]).areas(body);
        let rows = Layout::vertical([Fill(10), Fill(7), Fill(5)]);
        let (left, right) = (rows.areas::<3>(left), rows.areas::<3>(right));
        for (which, area) in Pane::ALL.into_iter().zip(left.into_iter().chain(right)) {
            pane(buffer, area, which, model, view);
        }
        for row in rule.rows() {
            let joint = match left.iter().position(|pane| pane.y == row.y) {
                Some(0) => "┬",
                Some(_) => "┼",
                None => "│",
            };
            Pen::new(buffer, row).write(joint, theme::FAINT);
        }
    }
    bars::last_row(buffer, last, model, view)
}

fn pane(buffer: &mut Buffer, area: Rect, pane: Pane, model: &mut Model, view: &mut View) {
    let selection = model.selection.as_ref();
    let (name, subject) = match pane {
        Pane::Source => (
            "Source",
            selection.map(|it| file_name(&it.frame.start.file).to_owned()),
        ),
        Pane::Code => ("Machine code", Some(model.code.title.clone())),
        Pane::Console => ("Output", None),
        Pane::Frame => {
            let subject = model
                .live_selection()
                .map(|it| format!("#{} {}", it.index, it.frame.function));
            ("Frame", subject)
        }
        Pane::Stack => (
            "Stack",
            (model.depth > 1).then(|| format!("{} frames", model.depth)),
        ),
        Pane::Events => ("JIT events", None),
    };
    let inside = heading(
        buffer,
        area,
        name,
        &subject.unwrap_or_default(),
        view.focus == pane,
    );
    let scroll = view.scroll(pane);
    let was_resized = std::mem::replace(&mut scroll.size, inside.as_size()) != inside.as_size();
    match pane {
        Pane::Source => {
            view.must_follow |= was_resized;
            source::draw(buffer, inside, model, view);
        }
        Pane::Code => lists::code(buffer, inside, model, scroll),
        Pane::Console => lists::log(buffer, inside, &model.console, scroll),
        Pane::Frame => lists::frame(buffer, inside, model, scroll),
        Pane::Stack => lists::stack(buffer, inside, model, scroll),
        Pane::Events => lists::log(buffer, inside, &model.events, scroll),
    }
}

/// Draws a rule with a title in the first row, and returns the rest.
fn heading(buffer: &mut Buffer, area: Rect, name: &str, subject: &str, focused: bool) -> Rect {
    let [row, inside] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    let (rule, style) = if focused {
        ("━", theme::FOCUS)
    } else {
        ("─", theme::FAINT)
    };
    Pen::new(buffer, row).write(&rule.repeat(row.width.into()), style);
    let mut pen = Pen::new(buffer, row);
    pen.pad_to(1).write(
        &format!(" {name} "),
        if focused { style } else { theme::STRONG },
    );
    if !subject.is_empty() {
        pen.write(&format!("{subject} "), theme::PLAIN);
    }
    inside
}
