//! A script's text, made safe to show: nothing that comes out of here is a command to a terminal.

/// Whether a terminal would act on the character, or reorder a line for it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The character as a JavaScript string would spell it.
pub fn escape(c: char) -> String {
    match c {
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '\0'..='\u{ff}' => format!(r"\x{:02x}", u32::from(c)),
        _ => format!(r"\u{:04x}", u32::from(c)),
    }
}

/// `text` with each unprintable character escaped, but for line feeds and tabs.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) && !matches!(c, '\n' | '\t') {
            safe.push_str(&escape(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// At most `limit` characters, and an ellipsis if there are more.
pub fn shortened(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_of_both_ranges_and_reordering_marks_are_escaped() {
        assert_eq!(
            printable("é\x1b[2J\r\u{9b}\u{202e}\t\n"),
            "é\\x1b[2J\\r\\x9b\\u202e\t\n"
        );
    }
}
