//! Makes text from a script safe for a terminal: one short line, with no control characters.

use std::fmt::Write;

/// The most characters that are shown of a name or a piece of source.
pub(crate) const WIDTH: usize = 100;

/// Control characters, and those that end a line or reorder it.
fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(characters: impl Iterator<Item = char>) -> String {
    let mut escaped = String::new();
    for c in characters {
        match c {
            '\t' => escaped.push(' '),
            _ if needs_escape(c) => {
                write!(escaped, "{}", c.escape_default()).expect("strings grow")
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// All of `text`, escaped.
pub(crate) fn escaped(text: &str) -> String {
    escape(text.chars())
}

/// The start of `text`, escaped.
pub(crate) fn printable(text: &str) -> String {
    let mut rest = text.chars();
    let start = escape(rest.by_ref().take(WIDTH));
    if rest.next().is_some() {
        start + "…"
    } else {
        start
    }
}

/// The start of the first line of some source.
pub(crate) fn excerpt(source: &str) -> String {
    let mut start = source.char_indices().take(WIDTH);
    match start.find(|&(_, c)| c == '\n' || c == '\r') {
        Some((end, _)) => printable(source[..end].trim_end()) + " …",
        None => printable(source),
    }
}
