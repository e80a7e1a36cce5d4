//! Draws the source: coloured text, the selected frame's span and values, and a margin of marks.

use std::ops::Range;

use hotstep_messages::{
    Breakpoint, BreakpointKind, Found, LineCode, LineValue, Survey, Tier, shortened,
};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{MINIFIED, SourceView};
use crate::document::Line;
use crate::list::top_for;
use crate::model::Model;
use crate::place::{File, Place, Point};
use crate::text::{Pen, matches, width};
use crate::theme;

/// Cells of the margin beside the line number: two marks before it, and two and a space after it.
const MARKS: u16 = 5;
/// Tiers are fetched for whole blocks of lines, so that they are at hand while the script runs.
const TIER_LINES: u32 = 64;
/// Of a value in line, in characters.
const LONGEST_VALUE: usize = 40;

type Marks = Vec<(Range<usize>, Style)>;

pub fn mark_of(breakpoint: &Breakpoint) -> (&'static str, Style) {
    let mark = match breakpoint.kind {
        _ if breakpoint.location.is_none() => "·",
        _ if breakpoint.positions.is_empty() => "○",
        BreakpointKind::Log => "◆",
        _ if breakpoint.condition.is_some() => "◉",
        _ => "●",
    };
    (mark, theme::BREAKPOINT)
}

impl SourceView {
    /// Decides what to show, and returns it in words. `pointed` is what another pane's cursor stands for.
    pub fn settle(&mut self, model: &Model, pointed: Option<Place>) -> String {
        if let Some(place) = pointed.as_ref().filter(|_| pointed != self.pointed) {
            self.show(place);
        }
        self.pointed = pointed;
        if let Some((path, start)) = self.sought.clone()
            && let Some(file) = model.loaded_files().into_iter().find(|it| it.path == path)
        {
            self.sought = None;
            self.show(&Place {
                file,
                start,
                end: None,
            });
        }
        let Some(file) = &self.file else {
            return String::new();
        };
        if let Some(document) = model.document(file) {
            self.line = self.line.min(document.line_count).max(1);
        }
        self.has_column |= model
            .line(file, self.line)
            .is_some_and(|it| it.text.len() > MINIFIED);
        let frame = model.frame().filter(|it| file.holds(&it.start));
        let remark = match frame.and_then(|it| it.generated.as_ref()) {
            Some(generated) => format!(", runs as {generated}"),
            None if file.source.is_none() => ", not loaded".to_owned(),
            None => String::new(),
        };
        format!("{}{remark}", file.name())
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, model: &Model, sought: &str) {
        let Some(file) = &self.file.clone() else {
            return;
        };
        let Some(count) = model.document(file).map(|it| it.line_count) else {
            return;
        };
        let digits = count.max(10).ilog10() as usize + 1;
        let margin = (digits as u16 + MARKS).min(area.width);
        let text_area = Rect {
            x: area.x + margin,
            width: area.width - margin,
            ..area
        };
        let frame = model.frame().map(Place::from).filter(|it| it.file == *file);
        if std::mem::replace(&mut self.text_area, text_area).width != text_area.width {
            self.reveal.get_or_insert(None);
        }
        if let Some(line) = self.cursor_line(model) {
            self.scroll_to_cursor(line);
        }
        self.top = top_for(
            self.line as usize - 1,
            self.top,
            area.height.into(),
            count as usize,
        );
        let numbers =
            self.top as u32 + 1..(self.top as u32 + u32::from(area.height)).min(count) + 1;
        let values = frame
            .as_ref()
            .map_or(&[][..], |it| values(model, it, numbers.clone()));
        let breakpoints: Vec<_> = model
            .breakpoints()
            .iter()
            .flat_map(|it| file.points_of(it).into_iter().map(move |at| (at, it)))
            .collect();
        let span_style = match model.stop().is_some_and(|stop| stop.deopt.is_some()) {
            true => theme::SPAN.patch(theme::DEOPT),
            false => theme::SPAN,
        };
        for (row, number) in area.rows().zip(numbers) {
            let here: Vec<_> = breakpoints
                .iter()
                .filter(|(at, _)| at.line == number)
                .collect();
            let mut pen = Pen::new(buffer, row);
            self.margin(&mut pen, model, number, digits, here.first().map(|it| it.1));
            let Some(line) = model.line(file, number) else {
                continue;
            };
            let mut marks = Marks::new();
            marks.extend(
                self.pointed
                    .iter()
                    .flat_map(|it| span(it, number, line, theme::POINTED)),
            );
            marks.extend(self.matches_in(line, sought));
            marks.extend(
                frame
                    .iter()
                    .flat_map(|it| span(it, number, line, span_style)),
            );
            let word_at = |column| line.token_at(line.byte_of_column(column));
            let indent = line.text.len() - line.text.trim_start().len();
            let words = here
                .iter()
                .map(|(at, _)| word_at(at.column))
                .filter(|it| it.start > indent);
            marks.extend(words.map(|word| (word, theme::BREAKPOINT.underlined())));
            let mut pen = pen.rest(self.right);
            write_line(&mut pen, line, self.right, &marks);
            if line.cell_of(line.text.len()) >= self.right {
                write_values(&mut pen, values.iter().filter(|it| it.line == number));
            }
            if self.right > 0 && !line.text.trim().is_empty() {
                let edge = Rect::new(text_area.x.saturating_sub(1), row.y, 1, 1);
                Pen::new(buffer, edge).write("…", theme::FAINT);
            }
            if self.has_column && number == self.line {
                let word = word_at(self.column);
                let [start, end] = [word.start, word.end].map(|byte| {
                    line.cell_of(byte)
                        .saturating_sub(self.right)
                        .min(text_area.width.into()) as u16
                });
                buffer.set_style(
                    Rect::new(text_area.x + start, row.y, end - start, 1),
                    Style::new().underlined().bold(),
                );
            }
        }
    }

    /// The least scrolling that shows what is to be revealed, or else its start.
    fn scroll_to_cursor(&mut self, line: &Line) {
        let Some(end) = self.reveal.take() else {
            return;
        };
        let start = line.byte_of_column(self.column);
        let end = match end {
            Some(end) if end.line == self.line => line.byte_of_column(end.column),
            Some(_) => line.text.len(),
            None => line.token_at(start).end,
        };
        let (start, end, columns) = (
            line.cell_of(start),
            line.cell_of(end),
            usize::from(self.text_area.width),
        );
        let is_in_sight = self.right <= start && end < self.right + columns;
        if start < columns / 2 || end < columns {
            self.right = 0;
        } else if !is_in_sight {
            let leaves_room = (end + columns / 4).saturating_sub(columns);
            self.right = leaves_room.min(start.saturating_sub(columns / 4));
        }
    }

    fn margin(
        &self,
        pen: &mut Pen,
        model: &Model,
        number: u32,
        digits: usize,
        breakpoint: Option<&Breakpoint>,
    ) {
        let source = self.file().and_then(|it| it.source);
        let LineCode { tier, has_deopt } = self
            .file()
            .and_then(|it| line_code(model, it, number))
            .unwrap_or_default();
        let frame = model
            .frame()
            .filter(|it| Some(it.start.source) == source && it.start.line == number);
        let (mark, style) = breakpoint.map_or((" ", theme::PLAIN), mark_of);
        let bar = match tier {
            Some(Tier::Optimized) => "┃ ",
            Some(Tier::Baseline) => "│ ",
            None => "  ",
        };
        pen.write(mark, style)
            .write(if has_deopt { "!" } else { " " }, theme::DEOPT)
            .write(
                &format!("{number:>digits$}"),
                if number == self.line {
                    theme::BADGE
                } else {
                    theme::FAINT
                },
            )
            .write(frame.map_or(" ", |_| "▶"), theme::CURRENT)
            .write(bar, tier.map_or(theme::PLAIN, theme::tier));
    }

    /// Those near the part of the line that is in sight.
    fn matches_in(&self, line: &Line, sought: &str) -> Marks {
        let first = line.byte_of_cell(self.right.saturating_sub(width(sought)));
        let last =
            line.byte_of_cell(self.right + usize::from(self.text_area.width) + width(sought));
        let found = matches(&line.text[first..last], sought).into_iter();
        found
            .map(|it| (first + it.start..first + it.end, theme::MATCH))
            .collect()
    }
}

fn line_code(model: &Model, file: &File, number: u32) -> Option<LineCode> {
    let first = number - (number - 1) % TIER_LINES;
    match model.survey(Survey::Margin(file.source?, first..first + TIER_LINES))? {
        Found::Margin(lines) => lines.get((number - first) as usize).copied(),
        _ => None,
    }
}

/// Of the names on the lines in sight, up to the frame's.
fn values<'a>(model: &'a Model, frame: &Place, numbers: Range<u32>) -> &'a [LineValue] {
    let lines = numbers
        .take_while(|&number| number <= frame.start.line)
        .filter_map(|number| {
            let line = model
                .line(&frame.file, number)
                .filter(|it| it.text.len() <= MINIFIED)?;
            Some((number, line.names()))
        });
    match model.survey(Survey::Values(lines.collect())) {
        Some(Found::Values(values)) => values,
        _ => &[],
    }
}

/// The bytes of a line that lie in a span. After its first line they are only bold, or a block would fill the pane.
fn span(place: &Place, number: u32, line: &Line, style: Style) -> Option<(Range<usize>, Style)> {
    let byte = |point: Point| (point.line == number).then(|| line.byte_of_column(point.column));
    let Some(end) = place.end else {
        return Some((line.token_at(byte(place.start)?), style));
    };
    let range = byte(place.start).unwrap_or(0)..byte(end).unwrap_or(line.text.len());
    let style = if place.start.line == number {
        style
    } else {
        theme::STRONG
    };
    (place.start.line..=end.line)
        .contains(&number)
        .then_some((range, style))
}

fn write_line(pen: &mut Pen, line: &Line, scroll: usize, marks: &Marks) {
    let runs = line.runs_from_cell(scroll);
    pen.pad_to(runs[0].cell);
    for run in runs {
        if pen.is_full() {
            break;
        }
        let within = |byte: usize| byte.saturating_sub(run.bytes.start);
        let marks: Marks = marks
            .iter()
            .map(|(it, style)| (within(it.start)..within(it.end), *style))
            .collect();
        pen.write_marked(
            &line.text[run.bytes.clone()],
            theme::token(run.class),
            &marks,
        );
    }
}

/// As many as fit whole: a part of a number would read as another.
fn write_values<'a>(pen: &mut Pen, values: impl Iterator<Item = &'a LineValue>) {
    for LineValue { name, value, .. } in values {
        let text = format!("  {name}: {}", shortened(value, LONGEST_VALUE));
        if width(&text) <= pen.room().width.into() {
            pen.write(&text, theme::IN_LINE);
        }
    }
}
