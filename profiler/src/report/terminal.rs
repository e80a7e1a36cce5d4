//! Text from scripts and traces, made safe for a terminal and fitted to its width.

use unicode_width::UnicodeWidthChar;

/// Whether a terminal would act on the character, or reorder a line for it.
pub(super) fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The characters of `text`, with a tab as a space and each other unsafe one as an escape.
fn safe_chars(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(|c| {
        let c = if c == '\t' { ' ' } else { c };
        let escape = is_unsafe(c).then(|| c.escape_default());
        escape
            .into_iter()
            .flatten()
            .chain((!is_unsafe(c)).then_some(c))
    })
}

/// `text` with nothing that a terminal would act on.
pub fn printable(text: &str) -> String {
    safe_chars(text).collect()
}

pub(super) fn width(text: &str) -> usize {
    text.chars().map(|c| c.width().unwrap_or(0)).sum()
}

/// As many of `chars` as fit in `columns`, with an ellipsis in place of the rest.
fn fit(chars: impl Iterator<Item = char>, columns: usize) -> Vec<char> {
    let mut kept = Vec::new();
    let (mut used, mut before_ellipsis) = (0, 0);
    for c in chars {
        used += c.width().unwrap_or(0);
        if used > columns {
            kept.truncate(before_ellipsis);
            kept.extend((columns > 0).then_some('…'));
            break;
        }
        kept.push(c);
        if used < columns {
            before_ellipsis = kept.len();
        }
    }
    kept
}

/// The start of `text`, printable and at most `columns` wide.
pub(crate) fn head(text: &str, columns: usize) -> String {
    fit(safe_chars(text), columns).into_iter().collect()
}

/// The end of `text`, printable and at most `columns` wide.
pub(super) fn tail(text: &str, columns: usize) -> String {
    fit(printable(text).chars().rev(), columns)
        .into_iter()
        .rev()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_and_cut_by_columns() {
        assert_eq!(
            printable("a\x1b[2J\t\u{9b}\u{202e}\n"),
            r"a\u{1b}[2J \u{9b}\u{202e}\n"
        );
        assert_eq!(head("日本語", 6), "日本語");
        assert_eq!(head("日本語", 5), "日本…");
        assert_eq!(head("日本語", 4), "日…");
        assert_eq!(tail("src/main.js", 8), "…main.js");
    }
}
