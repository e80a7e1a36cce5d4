//! A bounded list of lines that grows at its end: the script's output, among commands and their answers.

use std::collections::VecDeque;

use ratatui::style::Style;

const KEPT_LINES: usize = 5000;
/// A longer line is broken, so that the cost of a redraw does not depend on what a script prints.
const LONGEST_LINE: usize = 2000;

#[derive(Default)]
pub struct Log {
    lines: VecDeque<(String, Style)>,
    /// The last line has not had its line feed.
    is_open: bool,
}

impl Log {
    /// Adds a piece of a stream, which may begin or end within a line.
    pub fn append(&mut self, text: &str, style: Style) {
        for piece in text.split_inclusive('\n') {
            let mut rest = piece.strip_suffix('\n').unwrap_or(piece);
            loop {
                let goes_on =
                    |(line, last): &(String, Style)| *last == style && line.len() < LONGEST_LINE;
                if !(self.is_open && self.lines.back().is_some_and(goes_on)) {
                    self.lines.push_back((String::new(), style));
                }
                let (line, _) = self.lines.back_mut().expect("a line is open");
                let (now, later) =
                    rest.split_at(rest.ceil_char_boundary(LONGEST_LINE - line.len()));
                line.push_str(now);
                (rest, self.is_open) = (later, true);
                if rest.is_empty() {
                    break;
                }
            }
            self.is_open = !piece.ends_with('\n');
        }
        self.lines
            .drain(..self.lines.len().saturating_sub(KEPT_LINES));
    }

    /// Adds whole lines.
    pub fn push(&mut self, text: &str, style: Style) {
        self.is_open = false;
        self.append(text, style);
        self.is_open = false;
    }

    pub fn newest_first(&self) -> impl Iterator<Item = (&str, Style)> {
        self.lines
            .iter()
            .rev()
            .map(|(line, style)| (line.as_str(), *style))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_join_into_lines_of_bounded_length_and_number() {
        let mut log = Log::default();
        log.append(&"\n".repeat(KEPT_LINES), Style::new());
        log.append("a", Style::new());
        log.append(
            &format!("b\n{}", "é".repeat(LONGEST_LINE / 2 + 1)),
            Style::new(),
        );
        let lengths: Vec<_> = log.newest_first().map(|(line, _)| line.len()).collect();
        assert_eq!(lengths[..4], [2, LONGEST_LINE, 2, 0]);
        assert_eq!(lengths.len(), KEPT_LINES);
    }
}
