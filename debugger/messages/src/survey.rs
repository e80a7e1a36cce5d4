//! Questions that only a screen or an editor asks. Each answer is bounded, however large the program is.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{CodeLine, Frame, FrameChoice, JitEvent, Position, Slot, SourceKey, Tier};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Survey {
    Files,
    /// The latest of the JIT's events, oldest first.
    Events,
    /// Those whose names contain this, in either case.
    Functions(String),
    /// Lines of a text, counted from 1.
    Text(SourceKey, Range<u32>),
    /// What the JIT has made of each of these lines.
    Margin(SourceKey, Range<u32>),
    /// Where the statements on these lines start.
    Statements(SourceKey, Range<u32>),
    /// Selects a frame, and reads none of its slots.
    Select(FrameChoice),
    /// So many of the selected frame's first slots.
    Slots(usize),
    /// Of the names on each line of the selected frame's source, those that stand for its variables.
    Values(Vec<(u32, Vec<String>)>),
    /// So many lines of code on each side of an instruction.
    Code {
        around: u64,
        lines: usize,
    },
    /// The instructions made of a line; with a column, of the innermost expression there. The selected frame's code is
    /// preferred, then the latest.
    Instructions {
        source: SourceKey,
        line: u32,
        column: Option<u32>,
    },
    /// The names that may end an expression which begins so.
    Names(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Found {
    /// The script itself is the first.
    Files(Vec<LoadedFile>),
    Events(Vec<JitEvent>),
    /// The shortest names first.
    Functions(Vec<(String, Position)>),
    Text {
        file: String,
        lines: Vec<String>,
        line_count: u32,
    },
    Margin(Vec<LineCode>),
    Statements(Vec<Position>),
    Select(usize, Frame),
    Slots {
        slots: Vec<Slot>,
        count: usize,
    },
    Values(Vec<LineValue>),
    Code {
        title: String,
        /// Of the whole code.
        addresses: Range<u64>,
        lines: Vec<CodeLine>,
    },
    /// In order of address, all in one piece of code.
    Instructions(Vec<Range<u64>>),
    Names(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadedFile {
    pub file: String,
    pub source: SourceKey,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineCode {
    /// The best that it has code in, of the code that is still entered.
    pub tier: Option<Tier>,
    pub has_deopt: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineValue {
    pub line: u32,
    pub name: String,
    pub value: String,
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_in_name)
}

/// The name that a text ends with, which may be empty.
pub fn last_name(text: &str) -> &str {
    &text[text.trim_end_matches(is_in_name).len()..]
}

/// The names and dots that a text ends with, such as `a.b.c`.
pub fn last_path(text: &str) -> &str {
    text[text.trim_end_matches(|c| is_in_name(c) || c == '.').len()..].trim_start_matches("...")
}

/// The expression for a property of what `object` gives.
pub fn property_path(object: &str, name: &str) -> String {
    if is_name(name) {
        return format!("{object}.{name}");
    }
    match name.parse::<u32>() {
        Ok(index) if index.to_string() == name => format!("{object}[{index}]"),
        _ => {
            let quoted = name.replace('\\', r"\\").replace('"', "\\\"");
            let quoted = crate::printable(&quoted).replace('\n', r"\n");
            format!("{object}[\"{quoted}\"]")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_spelt_and_found_as_javascript_has_them() {
        let paths = ["x", "7", "07", "a \"b\"\n"].map(|name| property_path("p", name));
        assert_eq!(paths, ["p.x", "p[7]", "p[\"07\"]", r#"p["a \"b\"\n"]"#]);
        assert_eq!(last_path("f(...a.é"), "a.é");
        assert_eq!((last_name("1 + a.bc"), last_name("a.")), ("bc", ""));
    }
}
