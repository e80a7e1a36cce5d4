//! Puts an object's members on one line, one on each, or in columns, by node's rules and with its constants.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use super::{Compact, Inspector};

const MAX_UNGROUPED_ITEMS: usize = 6;
const MAX_COLUMNS: usize = 15;
/// `, `
const SEPARATOR: usize = 2;

/// An object's text, before it is laid out.
#[derive(Default)]
pub struct Outline {
    /// What stands for the object itself, such as a function's name or an error's stack.
    pub base: String,
    /// What comes right before the bracket, such as `Uint8Array(2) `.
    pub prefix: String,
    pub members: Vec<String>,
    /// Whether the brackets are square.
    pub is_list: bool,
    /// Whether columns are aligned on the right.
    pub is_numeric: bool,
}

fn without_colors(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once("\x1B[") else {
        return text.into();
    };
    let parts = rest.split("\x1B[");
    let parts = parts.map(|part| part.split_once('m').map_or(part, |(_, after)| after));
    [first].into_iter().chain(parts).collect()
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

/// In a terminal's cells.
pub fn width(text: &str) -> usize {
    without_colors(text)
        .lines()
        .map(UnicodeWidthStr::width)
        .sum()
}

impl Inspector<'_> {
    pub(super) fn new_line(&self) -> String {
        format!("\n{}", " ".repeat(self.indentation))
    }

    /// Whether the members fit on a line of which `taken` is not theirs.
    fn fits(&self, outline: &Outline, taken: usize) -> bool {
        let lengths = outline
            .members
            .iter()
            .map(|member| length(&without_colors(member)) + 1);
        taken + lengths.sum::<usize>() <= self.options.break_length && !outline.base.contains('\n')
    }

    /// `level` is that of the members.
    pub(super) fn lay_out(&self, outline: Outline, level: i64) -> String {
        let Outline {
            base,
            prefix,
            members,
            ..
        } = &outline;
        let (open, close) = if outline.is_list {
            ('[', ']')
        } else {
            ('{', '}')
        };
        let space = if base.is_empty() { "" } else { " " };
        let new_line = self.new_line();
        let separator = format!(",{new_line}  ");
        let Compact::Levels(levels) = self.options.compact else {
            let head = format!("{prefix}{open}{space}{base}");
            return if self.fits(&outline, 0) {
                format!("{head} {} {close}", members.join(", "))
            } else if head.len() == 1 {
                format!("{head} {} {close}", members.join(&separator))
            } else {
                format!("{head}{new_line}  {} {close}", members.join(&separator))
            };
        };
        let head = format!("{base}{space}{prefix}{open}");
        let may_group = outline.is_list && levels > 0 && !self.mode.is_one_line;
        let rows = may_group.then(|| self.group(&outline, levels)).flatten();
        let taken = members.len() + self.indentation + length(prefix) + length(base) + 11;
        let is_one_line = self.mode.is_one_line
            || rows.is_none()
                && levels > 0
                && (self.last_level - level).max(0).unsigned_abs() < levels as u64
                && self.fits(&outline, taken)
                && !members.iter().any(|member| member.contains('\n'));
        if is_one_line {
            return format!("{head} {} {close}", members.join(", "));
        }
        let body = rows.as_ref().unwrap_or(members).join(&separator);
        format!("{head}{new_line}  {body}{new_line}{close}")
    }

    /// Rows that make a roughly square block, if the members are many, short and alike.
    fn group(&self, outline: &Outline, levels: usize) -> Option<Vec<String>> {
        let (members, line_width) = (&outline.members, self.options.break_length);
        if members.len() <= MAX_UNGROUPED_ITEMS {
            return None;
        }
        let is_cut = members.len() > self.options.max_array_length;
        let (items, rest) = members.split_at(members.len() - usize::from(is_cut));
        let widths: Vec<usize> = items.iter().map(|item| width(item)).collect();
        let total = widths.iter().map(|width| width + SEPARATOR).sum::<usize>() as f64;
        let widest = widths.iter().max()? + SEPARATOR;
        let is_alike = total / widest as f64 > 5.0 || widest <= 6 + SEPARATOR;
        if 3 * widest + self.indentation >= line_width || !is_alike {
            return None;
        }
        let bias = (widest as f64 - total / members.len() as f64).sqrt();
        let cell = (widest as f64 - 3.0 - bias).max(1.0);
        // A character is about 2.5 times as high as it is wide.
        let square = ((2.5 * cell * items.len() as f64).sqrt() / cell).round() as usize;
        let columns = square
            .min((line_width - self.indentation) / widest)
            .min(levels.saturating_mul(4))
            .min(MAX_COLUMNS);
        if columns <= 1 {
            return None;
        }
        let column_width = |column| widths.iter().skip(column).step_by(columns).max().copied();
        let column_widths: Vec<usize> = (0..columns).filter_map(column_width).collect();
        let row = |(items, widths): (&[String], &[usize])| {
            let cells = items
                .iter()
                .zip(widths)
                .enumerate()
                .map(|(column, (item, &width))| {
                    let padding = " ".repeat(column_widths[column] - width);
                    match (outline.is_numeric, column + 1 == items.len()) {
                        (true, true) => format!("{padding}{item}"),
                        (true, false) => format!("{padding}{item}, "),
                        (false, true) => item.clone(),
                        (false, false) => format!("{item}, {padding}"),
                    }
                });
            cells.collect::<String>()
        };
        let rows = items.chunks(columns).zip(widths.chunks(columns)).map(row);
        Some(rows.chain(rest.iter().cloned()).collect())
    }
}
