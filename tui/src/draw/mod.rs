//! Lays out the screen. Any size can be drawn; at 80x24, panes that are needed less often share a place.

mod bars;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};

use crate::model::{Model, State};
use crate::panes::{self, overlays, timeline};
use crate::prompt::Purpose;
use crate::text::{Pen, width};
use crate::theme;
use crate::view::{Pane, Target, View};

/// Below this, only the focused pane is shown.
const SMALLEST: (u16, u16) = (50, 12);
/// From this width on, the code stands beside the source.
const THREE_COLUMNS: u16 = 160;
/// From this height on, the registers have a place of their own, and the timeline all its lanes.
const TALL: u16 = 40;

/// Panes that share a place, and its part of the column's height.
type Slot = (&'static [Pane], u16);

const SOURCE: &[Pane] = &[Pane::Source];
const CODE: &[Pane] = &[Pane::Code, Pane::Ir, Pane::Function, Pane::Hits];
const OUTPUT: &[Pane] = &[Pane::Output];
const STACK: &[Pane] = &[Pane::Stack, Pane::Breakpoints];
const EVENTS: &[Pane] = &[Pane::Events];

/// Each with its part of the width.
fn columns(area: Rect, has_ended: bool) -> Vec<(&'static [Slot], u16)> {
    let right: &[Slot] = match area.height >= TALL {
        true => &[
            (&[Pane::Variables], 7),
            (&[Pane::Registers], 6),
            (STACK, 4),
            (EVENTS, 5),
        ],
        false => &[
            (&[Pane::Variables, Pane::Registers], 11),
            (STACK, 7),
            (EVENTS, 4),
        ],
    };
    // At the end, what the script has said matters more than its code.
    let (beside, above): (&[Slot], &[Slot]) = match has_ended {
        true => (
            &[(SOURCE, 12), (OUTPUT, 10)],
            &[(SOURCE, 8), (CODE, 4), (OUTPUT, 10)],
        ),
        false => (
            &[(SOURCE, 18), (OUTPUT, 4)],
            &[(SOURCE, 11), (CODE, 7), (OUTPUT, 4)],
        ),
    };
    match area.width >= THREE_COLUMNS {
        true => vec![(beside, 5), (&[(CODE, 1)], 4), (right, 3)],
        false => vec![(above, 3), (right, 2)],
    }
}

/// Returns where the terminal's cursor belongs, if anywhere.
pub fn screen(buffer: &mut Buffer, model: &Model, view: &mut View) -> Option<Position> {
    model.forget_wants();
    view.targets.clear();
    bars::prepare(model, view);
    let area = buffer.area;
    let top = bars::status_height(model, area);
    let [status, body, last] = Layout::vertical([Length(top), Fill(1), Length(1)]).areas(area);
    bars::status(buffer, status, model);
    let [title, inside] = split_heading(body);
    if let Some((name, page)) = overlays::page(inside.as_size(), model, view) {
        let mut pen = rule(buffer, title, true);
        pen.write(&format!(" {name} "), theme::FOCUS)
            .write("Esc closes ", theme::FAINT);
        view.overlay.page = page;
        match view
            .prompt
            .input
            .as_ref()
            .filter(|_| view.prompt.is_picking())
        {
            Some(typed) => view.overlay.draw(buffer, inside, Some(typed.value())),
            None => view.overlay.draw_from_cursor(buffer, inside, &view.sought),
        }
        view.targets.push((body, Target::Overlay));
    } else if view.zoomed || area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        draw_slots(buffer, vec![(&[view.focus], body)], model, view);
    } else {
        let lanes = if view.focus == Pane::Timeline || area.height >= TALL {
            timeline::height(model)
        } else {
            0
        };
        let [body, band] = Layout::vertical([Fill(1), Length(1 + lanes)]).areas(body);
        let columns = columns(area, matches!(model.state, State::Ended(_)));
        let areas = Layout::horizontal(columns.iter().map(|&(_, part)| Fill(part)))
            .spacing(1)
            .split(body);
        let mut slots = Vec::new();
        for (&(column, _), &area) in columns.iter().zip(areas.iter()) {
            let rows = Layout::vertical(column.iter().map(|&(_, part)| Fill(part))).split(area);
            slots.extend(
                column
                    .iter()
                    .zip(rows.iter())
                    .map(|(&(panes, _), &area)| (panes, area)),
            );
        }
        areas
            .iter()
            .skip(1)
            .for_each(|area| divide(buffer, area.x - 1, body, &slots));
        slots.push((&[Pane::Timeline], band));
        draw_slots(buffer, slots, model, view);
    }
    bars::last_row(buffer, last, model, view)
}

/// Draws the line between two columns.
fn divide(buffer: &mut Buffer, x: u16, body: Rect, slots: &[(&[Pane], Rect)]) {
    for y in body.top()..body.bottom() {
        let headings = || {
            slots
                .iter()
                .map(|(_, area)| area)
                .filter(|area| area.y == y)
        };
        let joint = match (
            headings().any(|it| it.right() == x),
            headings().any(|it| it.x == x + 1),
        ) {
            _ if y == body.y => "┬",
            (true, true) => "┼",
            (true, false) => "┤",
            (false, true) => "├",
            (false, false) => "│",
        };
        Pen::new(buffer, Rect::new(x, y, 1, 1)).write(joint, theme::FAINT);
    }
}

fn draw_slots(
    buffer: &mut Buffer,
    mut slots: Vec<(&[Pane], Rect)>,
    model: &Model,
    view: &mut View,
) {
    // The source follows the focused pane, and the other panes follow the source.
    slots.sort_by_key(|(panes, _)| (!panes.contains(&view.focus), *panes != SOURCE));
    let sought = view
        .prompt
        .text_for(Purpose::Search)
        .unwrap_or(&view.sought)
        .to_owned();
    for (panes, area) in slots {
        let pane = *view
            .raised
            .iter()
            .rfind(|it| panes.contains(it))
            .unwrap_or(&panes[0]);
        let [title, inside] = split_heading(area);
        let sought = Some(&*sought).filter(|_| view.focus == pane);
        let subject = if pane == Pane::Source {
            let pointed = panes::pointed(model, view);
            let subject = view.source.settle(model, pointed);
            view.source
                .draw(buffer, inside, model, sought.unwrap_or_default());
            subject
        } else if pane == Pane::Timeline && inside.is_empty() {
            heading(buffer, title, &[], pane, "", view);
            view.timeline.draw_in_rule(buffer, title, model);
            view.targets.push((title, Target::Body(pane)));
            continue;
        } else if pane == Pane::Timeline {
            if view.focus == pane {
                model.want_timeline();
            }
            view.timeline
                .draw(buffer, inside, model, view.focus == pane);
            view.timeline.subject(model)
        } else {
            panes::fill(pane, inside.as_size(), model, view);
            view.list_mut(pane).draw(buffer, inside, sought);
            view.list(pane).page.subject.clone()
        };
        view.targets
            .extend([(inside, Target::Body(pane)), (title, Target::Tab(pane))]);
        let has_use = |&it: &Pane| it != Pane::Hits || !model.hits.is_empty();
        let tabs: Vec<_> = panes.iter().copied().filter(has_use).collect();
        heading(buffer, title, &tabs, pane, &subject, view);
    }
}

fn split_heading(area: Rect) -> [Rect; 2] {
    Layout::vertical([Length(1), Fill(1)]).areas(area)
}

/// Returns a pen for the words on it.
fn rule(buffer: &mut Buffer, row: Rect, is_focused: bool) -> Pen<'_> {
    let (rule, style) = if is_focused {
        ("━", theme::FOCUS)
    } else {
        ("─", theme::FAINT)
    };
    Pen::new(buffer, row).write(&rule.repeat(row.width.into()), style);
    let mut pen = Pen::new(buffer, row);
    pen.pad_to(1);
    pen
}

/// The shown pane's name and subject on the left, and those behind it on the right, each after its key.
fn heading(
    buffer: &mut Buffer,
    row: Rect,
    panes: &[Pane],
    shown: Pane,
    subject: &str,
    view: &mut View,
) {
    let is_focused = view.focus == shown;
    let mut pen = rule(buffer, row, is_focused);
    pen.write(&format!(" {} ", shown.key()), theme::FAINT)
        .write(
            &format!("{} ", shown.name()),
            if is_focused {
                theme::FOCUS
            } else {
                theme::STRONG
            },
        );
    let others = panes.iter().filter(|&&it| it != shown);
    let tabs: Vec<_> = others
        .map(|&it| (it, format!(" {} {} ", it.key(), it.tab())))
        .collect();
    let needed = tabs.iter().map(|(_, text)| width(text) as u16).sum();
    let [left, right] = Layout::horizontal([Fill(1), Length(needed)]).areas(pen.room());
    if !subject.is_empty() {
        Pen::new(buffer, left).write(subject, theme::PLAIN).space();
    }
    let mut pen = Pen::new(buffer, right);
    for (pane, text) in tabs {
        view.targets
            .push((pen.button(&text, theme::FAINT), Target::Tab(pane)));
    }
}
