//! The source pane: coloured text, the selected frame's span, and a margin of marks.

use std::ops::Range;

use hotstep_messages::{Frame, Position};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::highlight::Class;
use crate::model::{Model, State};
use crate::text::{Pen, byte_of_column, width};
use crate::theme;
use crate::view::{Pane, View};

/// Lines kept in sight above and below the cursor.
const CONTEXT: usize = 2;
/// Cells of the margin beside the line number: two marks before it, and the arrow between spaces after it.
const MARKS: usize = 4;

pub fn draw(buffer: &mut Buffer, area: Rect, model: &mut Model, view: &mut View) {
    let Some(frame) = model.selection.as_ref().map(|it| &it.frame) else {
        return;
    };
    let source = frame.start.source;
    let Some(document) = model.documents.get_mut(&source) else {
        return;
    };
    let count = document.line_count();
    let digits = count.max(10).ilog10() as usize + 1;
    let frame_index = frame.start.line as usize - 1;
    if std::mem::take(&mut view.must_follow) {
        let line = document.line(frame_index);
        let columns = usize::from(area.width).saturating_sub(digits + MARKS);
        view.scroll(Pane::Source).right =
            scroll_to(line, span_in(frame, frame.start.line, line), columns);
    }
    let scroll = view.scroll(Pane::Source);
    let (cursor, right) = (scroll.row(frame_index, count), scroll.right);
    view.source_top = top_for(cursor, view.source_top, area.height.into(), count);

    let stop = match &model.state {
        State::Stopped(stop) if stop.frame.is_some() => Some(stop),
        _ => None,
    };
    let span_style = match stop.is_some_and(|stop| stop.deopt.is_some()) {
        true => theme::SPAN.patch(theme::DEOPT),
        false => theme::SPAN,
    };
    for (row, index) in area.rows().zip(view.source_top..count) {
        let number = index as u32 + 1;
        let is_here = |at: &Position| (at.source, at.line) == (source, number);
        let has_breakpoint = model
            .breakpoints
            .iter()
            .any(|it| it.positions.iter().any(is_here));
        let mark = |holds: bool, mark: &'static str| if holds { mark } else { " " };
        let number_style = if index == cursor {
            theme::BADGE
        } else {
            theme::FAINT
        };
        let mut pen = Pen::new(buffer, row);
        pen.write(mark(has_breakpoint, "●"), theme::BREAKPOINT)
            .write(
                mark(model.deopt_lines.contains(&(source, number)), "!"),
                theme::DEOPT,
            )
            .write(&format!("{number:>digits$}"), number_style)
            .write(
                mark(stop.is_some() && index == frame_index, "▶"),
                theme::tier(frame.tier),
            )
            .write(" ", theme::PLAIN);
        let (line, runs) = document.coloured(index);
        let span = stop.map_or(0..0, |_| span_in(frame, number, line));
        // A statement that holds many lines would otherwise fill the pane with one colour.
        let style = (index == frame_index).then_some(span_style);
        write_line(pen.rest(right), line, runs, span, style);
    }
}

/// The bytes of a line that lie in the frame's span.
fn span_in(frame: &Frame, number: u32, line: &str) -> Range<usize> {
    if !(frame.start.line..=frame.end_line).contains(&number) {
        return 0..0;
    }
    let start = match number == frame.start.line {
        true => byte_of_column(line, frame.start.column),
        false => 0,
    };
    match number == frame.end_line {
        true => start..byte_of_column(line, frame.end_column).max(start),
        false => start..line.len(),
    }
}

/// The least scrolling that shows a span, or else its start.
fn scroll_to(line: &str, span: Range<usize>, columns: usize) -> usize {
    let (start, end) = (width(&line[..span.start]), width(&line[..span.end]));
    let keeps_start = start.saturating_sub(columns / 4);
    match start < columns / 2 {
        true => 0,
        false => (end + 2).saturating_sub(columns).min(keeps_start),
    }
}

/// The first line to show: `top`, moved as little as keeps the cursor in sight; but a far cursor is centred.
fn top_for(cursor: usize, top: usize, height: usize, count: usize) -> usize {
    let context = CONTEXT.min(height.saturating_sub(1) / 2);
    let highest = cursor.saturating_sub(context);
    let lowest = (cursor + context + 1).saturating_sub(height).min(highest);
    let near = top.clamp(lowest, highest);
    let top = match near.abs_diff(top) > height {
        true => cursor.saturating_sub(height / 2),
        false => near,
    };
    top.min(count.saturating_sub(height))
}

/// Within `span`, the text has `span_style`, or else its own colours in bold.
fn write_line(
    mut pen: Pen<'_>,
    line: &str,
    runs: &[(usize, Class)],
    span: Range<usize>,
    span_style: Option<Style>,
) {
    let mut start = 0;
    for &(end, class) in runs {
        if pen.is_full() {
            break;
        }
        let style = theme::token(class);
        let (from, to) = (span.start.clamp(start, end), span.end.clamp(start, end));
        pen.write(&line[start..from], style)
            .write(&line[from..to], span_style.unwrap_or(style.bold()))
            .write(&line[to..end], style);
        start = end;
    }
}
