//! Splits JavaScript into tokens to colour, a line at a time. It never fails: a wrong guess costs only a colour.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Keyword,
    /// A number, or a word such as `null`.
    Constant,
    /// A string, a template or a regular expression.
    Text,
    Comment,
    /// A name before a parenthesis.
    Callee,
}

/// What is open at the start of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Open {
    #[default]
    Nothing,
    Comment,
    Template,
}

/// Calls `token` with the end and class of each token, and returns what is still open after them.
pub fn scan(line: &str, mut open: Open, mut token: impl FnMut(usize, Class)) -> Open {
    let bytes = line.as_bytes();
    let (mut at, mut after_operand) = (0, false);
    while at < bytes.len() {
        let first = bytes[at];
        let from = at;
        match (open, first, bytes.get(at + 1)) {
            (Open::Nothing, b'/', Some(b'*')) => (open, at) = (Open::Comment, at + 2),
            (Open::Nothing, b'`', _) => (open, at) = (Open::Template, at + 1),
            _ => {}
        }
        let (end, class) = match (open, first) {
            (Open::Comment, _) => (line[at..].find("*/").map(|n| at + n + 2), Class::Comment),
            (Open::Template, _) => (closing(bytes, at, b'`'), Class::Text),
            (_, b'/') if bytes.get(at + 1) == Some(&b'/') => (None, Class::Comment),
            (_, b'/') if !after_operand => (closing(bytes, at + 1, first), Class::Text),
            (_, b'"' | b'\'') => (closing(bytes, at + 1, first), Class::Text),
            (_, b'0'..=b'9') => (run(bytes, at, |b| in_word(b) || b == b'.'), Class::Constant),
            _ if in_word(first) => {
                let end = run(bytes, at, in_word).unwrap_or(bytes.len());
                (Some(end), word(&line[at..end], bytes.get(end)))
            }
            _ => (Some(at + 1), Class::Plain),
        };
        if end.is_some() {
            open = Open::Nothing;
        }
        at = end.unwrap_or(bytes.len());
        after_operand = match class {
            Class::Comment => after_operand,
            Class::Plain if first.is_ascii_whitespace() => after_operand,
            Class::Plain => in_word(bytes[from]) || matches!(first, b')' | b']'),
            _ => class != Class::Keyword,
        };
        token(at, class);
    }
    open
}

/// All bytes of other scripts count, so that no token ends inside a character.
fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn run(bytes: &[u8], from: usize, goes_on: fn(u8) -> bool) -> Option<usize> {
    (from..bytes.len()).find(|&at| !goes_on(bytes[at]))
}

/// Just past the first `quote` that is neither escaped nor in a regular expression's class.
fn closing(bytes: &[u8], mut at: usize, quote: u8) -> Option<usize> {
    let mut in_class = false;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 1,
            byte @ (b'[' | b']') if quote == b'/' => in_class = byte == b'[',
            byte if byte == quote && !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

fn word(word: &str, next: Option<&u8>) -> Class {
    match word {
        "async" | "await" | "break" | "case" | "catch" | "class" | "const" | "continue"
        | "debugger" | "default" | "delete" | "do" | "else" | "export" | "extends" | "finally"
        | "for" | "function" | "if" | "import" | "in" | "instanceof" | "let" | "new" | "of"
        | "return" | "static" | "super" | "switch" | "throw" | "try" | "typeof" | "var"
        | "void" | "while" | "with" | "yield" => Class::Keyword,
        "this" | "true" | "false" | "null" | "undefined" | "NaN" | "Infinity" => Class::Constant,
        _ if next == Some(&b'(') => Class::Callee,
        _ => Class::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured(line: &str, open: Open) -> (Vec<(&str, Class)>, Open) {
        let (mut tokens, mut start) = (Vec::new(), 0);
        let open = scan(line, open, |end, class| {
            tokens.extend((class != Class::Plain).then(|| (&line[start..end], class)));
            start = end;
        });
        (tokens, open)
    }

    #[test]
    fn a_slash_divides_after_an_operand_and_quotes_elsewhere() {
        let (tokens, _) = coloured(r"return é / 2 + f(/[/]\//) // x", Open::Nothing);
        let expected = [
            ("return", Class::Keyword),
            ("2", Class::Constant),
            ("f", Class::Callee),
            (r"/[/]\//", Class::Text),
            ("// x", Class::Comment),
        ];
        assert_eq!(tokens, expected);
    }

    #[test]
    fn comments_and_templates_span_lines() {
        assert_eq!(coloured("a /*/", Open::Nothing).1, Open::Comment);
        let expected = vec![("if */", Class::Comment), ("`", Class::Text)];
        assert_eq!(
            coloured("if */ `", Open::Comment),
            (expected, Open::Template)
        );
    }
}
