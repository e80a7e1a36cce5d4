//! A logpoint's text, in which each `{EXPR}` stands for a value.

/// Some words, and the expression that follows them.
#[derive(Debug, PartialEq, Eq)]
pub struct Piece<'t> {
    pub words: &'t str,
    pub expression: Option<&'t str>,
}

/// Braces inside an expression must pair up, unless they are in quotes.
pub fn pieces(mut text: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((words, rest)) = text.split_once('{') {
        let end = closing_brace(rest).ok_or_else(|| format!("`{{{rest}` has no closing brace"))?;
        pieces.push(Piece {
            words,
            expression: Some(rest[..end].trim()),
        });
        text = &rest[end + 1..];
    }
    pieces.push(Piece {
        words: text,
        expression: None,
    });
    Ok(pieces)
}

fn closing_brace(text: &str) -> Option<usize> {
    let (mut characters, mut depth, mut quote) = (text.char_indices(), 0, None);
    while let Some((at, c)) = characters.next() {
        match (c, quote) {
            ('\\', _) => _ = characters.next(),
            (_, Some(_)) => quote = quote.filter(|&it| it != c),
            ('\'' | '"' | '`', _) => quote = Some(c),
            ('{', _) => depth += 1,
            ('}', _) if depth == 0 => return Some(at),
            ('}', _) => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_nest_and_hide_in_quotes() {
        let found = pieces("it's { {a: '}'}.a }!").unwrap();
        let expected = [
            Piece {
                words: "it's ",
                expression: Some("{a: '}'}.a"),
            },
            Piece {
                words: "!",
                expression: None,
            },
        ];
        assert_eq!(found, expected);
        assert_eq!(pieces("a {b"), Err("`{b` has no closing brace".to_owned()));
    }
}
