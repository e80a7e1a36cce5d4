//! The panes that are lists: machine code, the virtual frame, the stack and the logs.

use hotstep_messages::{CodeLineKind, Content, SlotKind, Tier};
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use crate::log::Log;
use crate::model::Model;
use crate::text::{Pen, wrap};
use crate::theme;
use crate::view::Scroll;

/// From this width on, a pane spells out what it otherwise shortens.
const WIDE: u16 = 56;
/// The digits of an address that a narrow pane shows.
const ADDRESS_DIGITS: usize = 5;

pub fn code(buffer: &mut Buffer, area: Rect, model: &Model, scroll: &mut Scroll) {
    if model.live_selection().is_none() {
        return;
    }
    let lines = &model.code.lines;
    let pc = lines.iter().position(|line| line.current).unwrap_or(0);
    let top = scroll.top(pc.saturating_sub(usize::from(area.height) / 3), lines.len());
    for (row, line) in area.rows().zip(&lines[top..]) {
        let mut pen = Pen::new(buffer, row);
        pen.write(if line.current { "▶" } else { " " }, theme::CURRENT);
        let mut pen = pen.rest(scroll.right);
        match line.kind {
            CodeLineKind::Instruction => {
                let address = line.address.as_deref().unwrap_or_default();
                let hidden = if area.width < WIDE {
                    address.len().saturating_sub(ADDRESS_DIGITS)
                } else {
                    0
                };
                let style = if line.current {
                    theme::CURRENT
                } else {
                    theme::PLAIN
                };
                pen.write(&address[hidden..], theme::FAINT)
                    .write(" ", style)
                    .write(&line.text, style)
            }
            CodeLineKind::Source => pen.write(&line.text, theme::NOTICE),
            CodeLineKind::Label => pen
                .write(&line.text, theme::STRONG)
                .write(":", theme::STRONG),
            CodeLineKind::Guard => pen
                .write("; ", theme::DEOPT)
                .write(&line.text, theme::DEOPT),
            CodeLineKind::Comment => pen
                .write("; ", theme::FAINT)
                .write(&line.text, theme::FAINT),
        };
    }
}

pub fn frame(buffer: &mut Buffer, area: Rect, model: &Model, scroll: &mut Scroll) {
    let Some(slots) = model.live_selection().map(|it| &it.slots) else {
        return;
    };
    let top = scroll.top(0, slots.len());
    for (row, slot) in area.rows().zip(&slots[top..]) {
        let place = Length(slot.location.len() as u16 + 1);
        let [left, right] = Layout::horizontal([Fill(1), place]).areas(row);
        let kind = match slot.kind {
            _ if area.width >= WIDE => format!(" {:<10}", slot.kind),
            SlotKind::Receiver => "    ".to_owned(),
            SlotKind::Parameter => "arg ".to_owned(),
            SlotKind::Local => "var ".to_owned(),
            SlotKind::Context => "ctx ".to_owned(),
            SlotKind::Stack => "stk ".to_owned(),
        };
        let mut pen = Pen::new(buffer, left).rest(scroll.right);
        pen.write(&kind, theme::FAINT)
            .write(&slot.name, theme::STRONG)
            .write(" = ", theme::FAINT);
        let style = match slot.content {
            Content::Value(_) => theme::PLAIN,
            Content::Unavailable(_) => theme::FAINT,
        };
        pen.write(&slot.content.to_string(), style);
        Pen::new(buffer, right)
            .pad_to(1)
            .write(&slot.location, theme::NOTICE);
    }
}

pub fn stack(buffer: &mut Buffer, area: Rect, model: &Model, scroll: &mut Scroll) {
    let Some(selected) = model.live_selection().map(|it| it.index) else {
        return;
    };
    let top = scroll.top(
        selected.saturating_sub(usize::from(area.height) / 2),
        model.frames.len(),
    );
    let is_wide = area.width >= WIDE;
    for (row, (index, frame)) in area.rows().zip(model.frames.iter().enumerate().skip(top)) {
        let marks = match (frame.tier, frame.inlined) {
            _ if is_wide => frame.marks(),
            (Tier::Optimized, true) => "opt inlined".to_owned(),
            (Tier::Optimized, false) => "opt".to_owned(),
            (Tier::Baseline, _) => "base".to_owned(),
        };
        let [left, right] =
            Layout::horizontal([Fill(1), Length(marks.len() as u16 + 1)]).areas(row);
        let place = match is_wide {
            true => format!(" {}", frame.start),
            false => format!(":{}", frame.start.line),
        };
        let (arrow, style) = if index == selected {
            ("▶", theme::CURRENT)
        } else {
            (" ", theme::PLAIN)
        };
        Pen::new(buffer, left)
            .rest(scroll.right)
            .write(arrow, style)
            .write(&format!("{index} "), theme::FAINT)
            .write(&frame.function, style)
            .write(&place, theme::FAINT);
        Pen::new(buffer, right)
            .pad_to(1)
            .write(&marks, theme::tier(frame.tier));
    }
}

/// Long lines are wrapped, and only as many as the scrolling reaches.
pub fn log(buffer: &mut Buffer, area: Rect, log: &Log, scroll: &mut Scroll) {
    let needed = scroll
        .down
        .min(0)
        .unsigned_abs()
        .saturating_add(area.height.into());
    let pieces = log.newest_first().flat_map(|(line, style)| {
        wrap(line, area.width.into())
            .into_iter()
            .rev()
            .map(move |piece| (piece, style))
    });
    let pieces: Vec<_> = pieces.take(needed).collect();
    let top = scroll.top(usize::MAX, pieces.len());
    for (row, (piece, style)) in area.rows().zip(pieces.iter().rev().skip(top)) {
        Pen::new(buffer, row).write(piece, *style);
    }
}
