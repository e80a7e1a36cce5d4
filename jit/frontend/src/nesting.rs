//! Refuses text whose syntax tree would be too deep, before oxc, which has no limit, recurses into it.
//!
//! One pass over the bytes counts open brackets, and bounds the tree's height by counting *links*: the operators of
//! an expression, and the keywords that nest statements without braces.

use oxc_span::Span;

use crate::SyntaxError;

/// oxc takes quadratic time in some nested parentheses: about a second at this depth.
const MAX_BRACKETS: usize = 2_000;
const MAX_LINKS: u32 = 50_000;
/// A level of arrow functions takes several times the stack of any other link.
const ARROW_LINKS: u32 = 8;
/// Each name is looked for in every `with` around it, so these nest no deeper than brackets.
const WITH_LINKS: u32 = MAX_LINKS / MAX_BRACKETS as u32;

/// What the last token says about the next.
#[derive(Clone, Copy, PartialEq)]
enum After {
    /// `/` divides, and a name starts a new statement.
    Operand,
    /// `;` or `}`: `/` starts a regular expression, and a name a new statement.
    Statement,
    Operator,
    Dot,
    /// `if`, `for`, `while` or `with`.
    Keyword,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Opener {
    #[default]
    Bracket,
    /// The `(` after [`After::Keyword`].
    Head,
    Substitution,
}

/// The text inside one pair of brackets.
#[derive(Default)]
struct Level {
    opener: Opener,
    statement_links: u32,
    expression_links: u32,
    /// The height of the tallest bracketed part of the current expression.
    inner: u32,
    height: u32,
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    level: Level,
    outer: Vec<Level>,
}

pub fn check(text: &str) -> Result<(), SyntaxError> {
    if text.len() <= MAX_BRACKETS {
        return Ok(());
    }
    let mut scanner = Scanner {
        text: text.as_bytes(),
        at: 0,
        level: Level::default(),
        outer: Vec::new(),
    };
    scanner.scan().map_err(|TooDeep| {
        let message = format!(
            "Code is nested too deeply: the limits are {MAX_BRACKETS} brackets and {MAX_LINKS} chained operators"
        );
        let at = text.floor_char_boundary(scanner.at.saturating_sub(1));
        SyntaxError::new(message, Span::empty(at as u32))
    })
}

struct TooDeep;

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

impl Scanner<'_> {
    fn scan(&mut self) -> Result<(), TooDeep> {
        let mut after = After::Statement;
        while let Some(byte) = self.next() {
            after = match byte {
                ..=b' ' => continue,
                _ if is_word_byte(byte) => self.word(after)?,
                b'"' | b'\'' => self.string(byte),
                b'`' => {
                    self.level.expression_links += 1;
                    self.template()?
                }
                b'/' if self.eat(b'/') => {
                    self.skip_while(|byte| !matches!(byte, b'\n' | b'\r'));
                    continue;
                }
                b'/' if self.eat(b'*') => {
                    while self.next().is_some_and(|b| b != b'*' || !self.eat(b'/')) {}
                    continue;
                }
                b'/' if after != After::Operand && self.regexp()? => After::Operand,
                b'(' if after == After::Keyword => self.open(Opener::Head)?,
                b'(' | b'[' | b'{' => {
                    self.level.expression_links += u32::from(byte != b'{');
                    self.open(Opener::Bracket)?
                }
                b')' | b']' | b'}' => match self.close()? {
                    Opener::Substitution => self.template()?,
                    Opener::Head => After::Operator,
                    Opener::Bracket if byte == b'}' => After::Statement,
                    Opener::Bracket => After::Operand,
                },
                b',' => self.end_expression().map(|()| After::Operator)?,
                b';' => self.end_expression().map(|()| After::Statement)?,
                _ => self.operator(byte, after),
            };
        }
        while !self.outer.is_empty() {
            self.close()?;
        }
        self.end_expression()
    }

    fn next(&mut self) -> Option<u8> {
        let byte = *self.text.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(found);
        found
    }

    fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        let rest = &self.text[self.at..];
        self.at += rest.iter().position(|&b| !skip(b)).unwrap_or(rest.len());
    }

    fn operator(&mut self, byte: u8, after: After) -> After {
        self.level.expression_links += 1;
        match byte {
            b'.' => return After::Dot,
            b'+' | b'-' if self.eat(byte) => return after,
            b'=' if self.eat(b'>') => self.level.expression_links += ARROW_LINKS,
            b'&' | b'|' | b'<' | b'>' | b'=' | b'?' => self.skip_while(|b| b == byte || b == b'='),
            _ => {}
        }
        After::Operator
    }

    fn word(&mut self, after: After) -> Result<After, TooDeep> {
        let start = self.at - 1;
        self.skip_while(is_word_byte);
        let word = &self.text[start..self.at];
        if after == After::Dot {
            return Ok(After::Operand);
        }
        if matches!(after, After::Operand | After::Statement) || word == b"case" {
            match word {
                b"in" | b"instanceof" => {}
                b"else" | b"catch" | b"finally" | b"while" => self.end_expression()?,
                _ => {
                    self.end_expression()?;
                    self.level.statement_links = 0;
                }
            }
        }
        Ok(match word {
            b"if" | b"for" | b"while" | b"with" => {
                self.level.statement_links += if word == b"with" { WITH_LINKS } else { 1 };
                After::Keyword
            }
            b"do" | b"in" | b"instanceof" | b"new" | b"typeof" | b"void" | b"delete" | b"yield"
            | b"await" | b"async" | b"class" | b"extends" => {
                self.level.expression_links += 1;
                After::Operator
            }
            b"else" | b"return" | b"throw" | b"case" | b"var" | b"function" | b"break"
            | b"continue" => After::Operator,
            _ => After::Operand,
        })
    }

    fn string(&mut self, quote: u8) -> After {
        loop {
            self.skip_while(|byte| byte != quote && byte != b'\\' && byte != b'\n');
            if self.next() != Some(b'\\') {
                return After::Operand;
            }
            if self.next() == Some(b'\r') {
                self.eat(b'\n');
            }
        }
    }

    /// Skips to the end of a template, or into its next substitution.
    fn template(&mut self) -> Result<After, TooDeep> {
        while let Some(byte) = self.next() {
            match byte {
                b'`' => break,
                b'\\' => _ = self.next(),
                b'$' if self.eat(b'{') => return self.open(Opener::Substitution),
                _ => {}
            }
        }
        Ok(After::Operand)
    }

    /// Skips a regular expression, if one ends on this line.
    fn regexp(&mut self) -> Result<bool, TooDeep> {
        let start = self.at;
        let (mut in_class, mut groups, mut classes) = (false, 0usize, 0usize);
        while let Some(byte) = self.next().filter(|&byte| byte != b'\n') {
            match byte {
                b'/' if !in_class => return Ok(true),
                b'\\' => _ = self.next(),
                // Classes nest under the `v` flag, though not for finding the literal's end.
                b'[' => (in_class, classes) = (true, classes + 1),
                b']' => (in_class, classes) = (false, classes.saturating_sub(1)),
                b'(' if !in_class => groups += 1,
                b')' if !in_class => groups = groups.saturating_sub(1),
                _ => {}
            }
            if groups + classes > MAX_BRACKETS {
                return Err(TooDeep);
            }
        }
        self.at = start;
        Ok(false)
    }

    fn open(&mut self, opener: Opener) -> Result<After, TooDeep> {
        if self.outer.len() == MAX_BRACKETS {
            return Err(TooDeep);
        }
        self.outer.push(std::mem::take(&mut self.level));
        self.level.opener = opener;
        Ok(After::Operator)
    }

    fn close(&mut self) -> Result<Opener, TooDeep> {
        self.end_expression()?;
        let outer = self.outer.pop().unwrap_or_default();
        let closed = std::mem::replace(&mut self.level, outer);
        self.level.inner = self.level.inner.max(closed.height);
        Ok(closed.opener)
    }

    fn end_expression(&mut self) -> Result<(), TooDeep> {
        let level = &mut self.level;
        let height = level.statement_links + level.expression_links + level.inner;
        level.height = level.height.max(height);
        (level.expression_links, level.inner) = (0, 0);
        if height > MAX_LINKS {
            return Err(TooDeep);
        }
        Ok(())
    }
}
