//! The stack, and the list of breakpoints.

use hotstep_messages::{Command, FrameChoice, Position, Reply, Survey, Tier};
use ratatui::layout::Size;

use super::WIDE;
use crate::list::{Page, Row, Subject};
use crate::model::Model;
use crate::theme;
use crate::view::{Pane, View};

/// Frames are fetched in multiples of this, up to a screen beyond the cursor.
const FRAMES_PER_PAGE: usize = 32;

pub fn stack(size: Size, model: &Model, view: &View) -> Page {
    let Some(&(selected, _)) = model.selection() else {
        return Page::default();
    };
    let cursor = view.list(Pane::Stack).moved_to.unwrap_or(selected);
    let limit = cursor.saturating_add(size.height.into());
    let limit = limit.checked_next_multiple_of(FRAMES_PER_PAGE);
    let Some(Reply::Backtrace {
        frames,
        depth,
        awaiters,
    }) = model.reply(Command::Backtrace(limit))
    else {
        return Page::default();
    };
    let is_wide = size.width >= WIDE;
    let place = |at: &Position| match is_wide {
        true => format!(" {at}"),
        false => format!(":{}", at.line),
    };
    let frames = frames.iter().enumerate().map(|(index, frame)| {
        let marks = match (frame.tier, frame.inlined) {
            _ if is_wide => frame.marks(),
            (Tier::Optimized, true) => "opt inlined".to_owned(),
            (Tier::Optimized, false) => "opt".to_owned(),
            (Tier::Baseline, _) => "base".to_owned(),
        };
        let style = if index == selected {
            theme::CURRENT
        } else {
            theme::PLAIN
        };
        let select = Command::Survey(Survey::Select(FrameChoice::Index(index)));
        Row::new(format!(" {index} "), theme::FAINT)
            .and(&frame.function, style)
            .and(place(&frame.start), theme::FAINT)
            .note(marks, theme::tier(frame.tier))
            .at(Some(frame))
            .about(Subject::Command(select))
    });
    let awaiters = awaiters.iter().map(|it| {
        Row::new(format!("   {}", it.function), theme::PLAIN)
            .and(place(&it.position), theme::FAINT)
            .note("awaits", theme::NOTICE)
            .at(Some(&it.position))
    });
    Page {
        subject: if *depth > 1 {
            format!("{depth} frames")
        } else {
            String::new()
        },
        rows: frames.chain(awaiters).collect(),
        rest: selected,
        arrow: Some(selected),
    }
}

pub fn breakpoints(model: &Model) -> Page {
    let rows = model.breakpoints().iter().map(|it| {
        let (mark, style) = super::source::mark_of(it);
        let text = it.to_string();
        // The mark says what the first word does, unless there is no place.
        let text = match it.location {
            Some(_) => text.split_once(' ').map_or(&*text, |(_, rest)| rest),
            None => &text,
        };
        let hits = if it.hits > 0 {
            format!("{}x", it.hits)
        } else {
            String::new()
        };
        Row::new(mark, style)
            .and(format!(" {text}"), theme::PLAIN)
            .note(hits, theme::NOTICE)
            .at(it.positions.first())
            .about(Subject::Breakpoint(it.id))
    });
    let mut page = Page::of(rows.collect());
    if page.rows.is_empty() {
        page.rows.push(Row::remark("None: b sets one."));
    }
    page
}
