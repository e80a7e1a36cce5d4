//! The run from start to end, across the screen, and the hits of a breakpoint along it. Both are places to jump to.

use hotstep_messages::{
    Command, Destination, Mark, MarkKind, Stretch, Tier, TimeCommand, Timeline,
};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use crate::list::{Move, Page, Row, Subject};
use crate::model::Model;
use crate::text::Pen;
use crate::theme;

const BARS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// Of a lane's name, or of the heading of a timeline that has only one row.
const LABEL: u16 = 14;
/// The columns that PgUp and PgDn move by.
const PAGE: i64 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Functions,
    Samples,
    Collections,
    Marks,
}

#[derive(Clone, Copy)]
enum Spot {
    Time(u64),
    Mark(usize),
}

#[derive(Default)]
pub struct TimelineView {
    /// None while it is at the present.
    cursor: Option<Spot>,
    /// As last drawn, without the labels. The marks are in the last row.
    area: Rect,
}

fn lanes(model: &Model) -> Vec<(&'static str, Lane)> {
    let mut stretches = model.timeline.iter().flat_map(|it| &it.stretches);
    let samples = stretches
        .any(|it| it.samples > 0)
        .then_some(("samples", Lane::Samples));
    let lanes = [
        Some(("function", Lane::Functions)),
        samples,
        Some(("collections", Lane::Collections)),
        Some(("JIT, marks", Lane::Marks)),
    ];
    lanes.into_iter().flatten().collect()
}

pub fn height(model: &Model) -> u16 {
    lanes(model).len() as u16
}

/// Of the marks in one column, that of the highest rank is shown.
fn look(kind: MarkKind) -> (u8, &'static str, Style) {
    match kind {
        MarkKind::Compile => (0, "▲", theme::tier(Tier::Optimized)),
        MarkKind::Deopt => (1, "!", theme::DEOPT),
        MarkKind::Write => (2, "=", theme::BREAKPOINT),
        MarkKind::Bookmark => (3, "◆", theme::FOCUS),
    }
}

fn millis(time: u64) -> String {
    format!("{:.1} ms", time as f64 / 1000.0)
}

fn stretch_at(timeline: &Timeline, time: u64) -> Option<&Stretch> {
    let after = timeline.stretches.partition_point(|it| it.start <= time);
    timeline.stretches.get(after.saturating_sub(1))
}

impl TimelineView {
    pub fn rewind(&mut self) {
        self.cursor = None;
    }

    fn column(&self, timeline: &Timeline, time: u64) -> u16 {
        let column =
            u128::from(time) * u128::from(self.area.width) / u128::from(timeline.length.max(1));
        column.min(self.area.width.saturating_sub(1).into()) as u16
    }

    /// The first that lies in a column.
    fn time(&self, timeline: &Timeline, column: u16) -> u64 {
        (u128::from(column) * u128::from(timeline.length)).div_ceil(self.area.width.max(1).into())
            as u64
    }

    fn mark<'a>(&self, timeline: &'a Timeline) -> Option<&'a Mark> {
        match self.cursor? {
            Spot::Mark(index) => timeline.marks.get(index),
            Spot::Time(_) => None,
        }
    }

    fn cursor_time(&self, timeline: &Timeline) -> u64 {
        match self.cursor {
            Some(Spot::Time(time)) => time,
            _ => self.mark(timeline).map_or(timeline.now, |it| it.time),
        }
    }

    /// For each column, the index of the mark that it shows.
    fn shown_marks(&self, timeline: &Timeline) -> Vec<Option<usize>> {
        let mut shown = vec![None::<usize>; usize::from(self.area.width).max(1)];
        let rank = |index: usize| look(timeline.marks[index].kind).0;
        for (index, mark) in timeline.marks.iter().enumerate() {
            let best = &mut shown[usize::from(self.column(timeline, mark.time))];
            *best = best
                .filter(|&best| rank(best) >= rank(index))
                .or(Some(index));
        }
        shown
    }

    /// Left and right go by columns, up and down by marks.
    pub fn go(&mut self, by: Move, model: &Model) {
        let Some(timeline) = &model.timeline else {
            return;
        };
        let time = self.cursor_time(timeline);
        let beside = |by: i64| {
            let column =
                (i64::from(self.column(timeline, time)) + by).clamp(0, self.area.width.into());
            Spot::Time(self.time(timeline, column as u16))
        };
        self.cursor = Some(match by {
            Move::Columns(by) => beside(by as i64),
            Move::Pages(by) => beside(by as i64 * PAGE),
            Move::First => Spot::Time(0),
            Move::Last => Spot::Time(timeline.length),
            Move::Rows(_) if timeline.marks.is_empty() => return,
            Move::Rows(by) => {
                let index = match self.cursor {
                    Some(Spot::Mark(index)) => index.saturating_add_signed(by.signum()),
                    _ => timeline
                        .marks
                        .partition_point(|it| it.time <= time)
                        .saturating_sub(usize::from(by < 0)),
                };
                Spot::Mark(index.min(timeline.marks.len() - 1))
            }
        });
    }

    /// Goes to the nearest mark whose label matches.
    pub fn find(&mut self, model: &Model, sought: &str, is_forward: bool) -> bool {
        let marks = model.timeline.as_ref().map_or(&[][..], |it| &it.marks);
        let from = match self.cursor {
            Some(Spot::Mark(index)) => index,
            _ => marks.len().saturating_sub(1),
        };
        let found = crate::list::around(from, marks.len(), is_forward)
            .find(|&index| !crate::text::matches(&marks[index].label, sought).is_empty());
        self.cursor = found.map(Spot::Mark).or(self.cursor);
        found.is_some()
    }

    /// Returns whether it was on a lane.
    pub fn click(&mut self, at: Position, model: &Model) -> bool {
        let Some(timeline) = model.timeline.as_ref().filter(|_| self.area.contains(at)) else {
            return false;
        };
        let column = at.x - self.area.x;
        let mark = self.shown_marks(timeline)[usize::from(column)]
            .filter(|_| at.y + 1 == self.area.bottom());
        self.cursor = Some(mark.map_or(Spot::Time(self.time(timeline, column)), Spot::Mark));
        true
    }

    pub fn jump(&self, model: &mut Model) {
        let destination = model
            .timeline
            .as_ref()
            .and_then(|timeline| match self.cursor? {
                Spot::Mark(_) => self.mark(timeline).map(|it| it.destination.clone()),
                Spot::Time(0) => Some(Destination::Start),
                Spot::Time(time) if time >= timeline.length => Some(Destination::End),
                Spot::Time(time) => {
                    stretch_at(timeline, time).map(|it| Destination::Moment(it.moment))
                }
            });
        if let Some(destination) = destination {
            model.run(Command::Time(TimeCommand::Goto(destination)));
        }
    }

    /// What the cursor is on, in words.
    pub fn subject(&self, model: &Model) -> String {
        let Some(timeline) = &model.timeline else {
            return String::new();
        };
        let time = self.cursor_time(timeline);
        let what = match (self.mark(timeline), self.cursor) {
            (Some(mark), _) => Some(mark.label.clone()),
            (None, Some(_)) => stretch_at(timeline, time).and_then(|it| it.function.clone()),
            (None, None) => model.stop().map(|stop| format!("moment {}", stop.moment)),
        };
        let what = what.map_or(String::new(), |it| format!(", {it}"));
        format!("{} of {}{what}", millis(time), millis(timeline.length))
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, model: &Model, is_focused: bool) {
        let lanes = lanes(model);
        self.place(Rect {
            height: area.height.min(lanes.len() as u16),
            ..area
        });
        let Some(timeline) = model.timeline.as_ref().filter(|_| !self.area.is_empty()) else {
            return;
        };
        for (row, (label, lane)) in area.rows().zip(lanes) {
            Pen::new(buffer, row).pad_to(1).write(label, theme::FAINT);
            self.lane(
                buffer,
                Rect {
                    y: row.y,
                    height: 1,
                    ..self.area
                },
                timeline,
                lane,
            );
        }
        if is_focused && self.cursor.is_some() {
            let x = self.area.x + self.column(timeline, self.cursor_time(timeline));
            buffer.set_style(
                Rect {
                    x,
                    width: 1,
                    ..self.area
                },
                theme::POINTED,
            );
        }
    }

    /// Draws only the marks and the present, over a heading.
    pub fn draw_in_rule(&mut self, buffer: &mut Buffer, row: Rect, model: &Model) {
        self.place(row);
        if let Some(timeline) = model.timeline.as_ref().filter(|_| !self.area.is_empty()) {
            self.lane(buffer, self.area, timeline, Lane::Marks);
        }
    }

    fn place(&mut self, area: Rect) {
        let label = LABEL.min(area.width);
        self.area = Rect {
            x: area.x + label,
            width: area.width - label,
            ..area
        };
    }

    fn lane(&self, buffer: &mut Buffer, row: Rect, timeline: &Timeline, lane: Lane) {
        let now = self.column(timeline, timeline.now);
        let mut put = |column: usize, width: usize, text: &str, style| {
            Pen::new(
                buffer,
                Rect {
                    x: row.x + column as u16,
                    width: width as u16,
                    ..row
                },
            )
            .write(text, style);
        };
        match lane {
            Lane::Functions => {
                let function = |column| {
                    stretch_at(timeline, self.time(timeline, column))?
                        .function
                        .as_deref()
                };
                let functions: Vec<_> = (0..row.width).map(function).collect();
                let mut column = 0;
                for run in functions.chunk_by(|a, b| a == b) {
                    if let Some(name) = run[0] {
                        put(column, 1, "├", theme::FAINT);
                        put(column + 1, run.len() - 1, name, theme::PLAIN);
                    }
                    column += run.len();
                }
            }
            Lane::Samples | Lane::Collections => {
                let (count, style): (fn(&Stretch) -> u64, _) = match lane {
                    Lane::Samples => (|it| it.samples, theme::tier(Tier::Baseline)),
                    _ => (|it| it.collections, theme::NOTICE),
                };
                let mut sums = vec![0.0; row.width.into()];
                for it in timeline.stretches.iter().filter(|it| count(it) > 0) {
                    // A stretch is shared out among the columns that it covers, by its time in each.
                    let end = it.end.max(it.start + 1);
                    for column in self.column(timeline, it.start)..=self.column(timeline, end - 1) {
                        let inside = end
                            .min(self.time(timeline, column + 1))
                            .saturating_sub(it.start.max(self.time(timeline, column)));
                        sums[usize::from(column)] +=
                            count(it) as f64 * inside as f64 / (end - it.start) as f64;
                    }
                }
                let tallest = sums.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
                for (column, sum) in sums.into_iter().enumerate() {
                    put(
                        column,
                        1,
                        BARS[(sum / tallest * 8.0).ceil() as usize],
                        style,
                    );
                }
            }
            Lane::Marks => {
                put(now.into(), 1, "▶", theme::CURRENT);
                for (column, index) in self.shown_marks(timeline).into_iter().enumerate() {
                    if let Some((_, mark, style)) = index.map(|it| look(timeline.marks[it].kind)) {
                        put(column, 1, mark, style);
                    }
                }
            }
        }
        buffer.set_style(
            Rect {
                x: row.x + now,
                width: 1,
                ..row
            },
            theme::SPAN,
        );
    }
}

/// `rows` are those that the hits so far have, since there may be very many.
pub fn hits(mut rows: Vec<Row>, model: &Model) -> Page {
    rows.truncate(model.hits.len());
    rows.extend(model.hits.iter().skip(rows.len()).map(|(hit, text)| {
        let goto = TimeCommand::Goto(Destination::Moment(hit.moment));
        Row::new(format!(" {:>4}  ", hit.hit), theme::FAINT)
            .and(text, theme::PLAIN)
            .about(Subject::Command(Command::Time(goto)))
    }));
    let now = model.stop().and_then(|stop| stop.moment.parse().ok());
    let here = now.map(|now| model.hits.binary_search_by_key(&now, |(hit, _)| hit.moment));
    let subject = match model.hit_count {
        count if count > rows.len() as u64 => format!("the first {} of {count}", rows.len()),
        count => format!("{count} in all"),
    };
    Page {
        subject,
        rows,
        rest: here.map_or(0, |it| it.unwrap_or_else(|after| after.saturating_sub(1))),
        arrow: here.and_then(Result::ok),
    }
}
