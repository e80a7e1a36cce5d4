//! Puts an object's members on one line, one on each, or in columns, by node's rules and with its constants.

use unicode_width::UnicodeWidthStr;

use super::Inspector;

/// An object shares a line with its members only if fewer levels than this are open below it.
const MAX_INLINE_LEVELS: usize = 3;
const MAX_UNGROUPED_ITEMS: usize = 6;
const MAX_COLUMNS: usize = 12;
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
    pub list: Option<List>,
}

/// What is known of the members between square brackets.
#[derive(Clone, Copy, Default)]
pub struct List {
    pub is_numeric: bool,
    /// Whether there is a member that counts those left out.
    pub is_cut: bool,
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

impl Inspector<'_> {
    pub(super) fn lay_out(&self, outline: Outline) -> String {
        let Outline {
            base,
            prefix,
            members,
            list,
        } = outline;
        let (open, close) = if list.is_some() {
            ('[', ']')
        } else {
            ('{', '}')
        };
        let head = format!(
            "{base}{}{prefix}{open}",
            if base.is_empty() { "" } else { " " }
        );
        let one_line = format!("{head} {} {close}", members.join(", "));
        let Some(width) = self.options.line_width else {
            return one_line;
        };
        let rows = list.and_then(|list| self.group(&members, list, width));
        let needed = members
            .iter()
            .map(|member| length(member) + SEPARATOR)
            .sum::<usize>()
            + self.indentation()
            + length(&base)
            + length(&prefix)
            + 11;
        let is_shallow = self.last_level - self.open.len() < MAX_INLINE_LEVELS;
        if rows.is_none() && is_shallow && needed <= width && !one_line.contains('\n') {
            return one_line;
        }
        let new_line = format!("\n{}", " ".repeat(self.indentation()));
        let body = rows.unwrap_or(members).join(&format!(",{new_line}  "));
        format!("{head}{new_line}  {body}{new_line}{close}")
    }

    /// Rows that make a roughly square block, if the members are many, short and alike.
    fn group(&self, members: &[String], list: List, line_width: usize) -> Option<Vec<String>> {
        if members.len() <= MAX_UNGROUPED_ITEMS {
            return None;
        }
        let (items, rest) = members.split_at(members.len() - usize::from(list.is_cut));
        let widths: Vec<usize> = items.iter().map(|item| item.width()).collect();
        let total = widths.iter().map(|width| width + SEPARATOR).sum::<usize>() as f64;
        let widest = widths.iter().max()? + SEPARATOR;
        let is_alike = total / widest as f64 > 5.0 || widest <= 6 + SEPARATOR;
        if 3 * widest + self.indentation() >= line_width || !is_alike {
            return None;
        }
        let bias = (widest as f64 - total / members.len() as f64).sqrt();
        let cell = (widest as f64 - 3.0 - bias).max(1.0);
        // A character is about 2.5 times as high as it is wide.
        let square = ((2.5 * cell * items.len() as f64).sqrt() / cell).round() as usize;
        let columns = square
            .min((line_width - self.indentation()) / widest)
            .min(MAX_COLUMNS);
        if columns <= 1 {
            return None;
        }
        let column_width = |column| widths.iter().skip(column).step_by(columns).max().copied();
        let row = |(items, widths): (&[String], &[usize])| {
            let cells = items
                .iter()
                .zip(widths)
                .enumerate()
                .map(|(column, (item, &width))| {
                    let padding = " ".repeat(column_width(column).unwrap_or(width) - width);
                    match (list.is_numeric, column + 1 == items.len()) {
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
