//! Refuses text whose syntax tree would be too deep, before oxc, which has no limit, recurses into it.
//!
//! One pass over the bytes counts open brackets, and bounds the tree's height by counting *links*: the operators of
//! an expression, and the keywords that nest statements without braces.

use hotstep_bytecode::ends_line;
use oxc_span::Span;

use crate::SyntaxError;

const MAX_BRACKETS: usize = 2_000;
/// In TypeScript, oxc tries the rest of an expression as type arguments at each `<`.
const MAX_ANGLES: usize = 250;
const MAX_LINKS: u32 = 50_000;
/// oxc reads what may be an arrow function's parameters twice, at each level of nesting, and keeps both trees. This is
/// how many bytes it may read again, beyond some multiples of the text: about a second's worth.
const MAX_REREAD: usize = 8 << 20;
const REREADINGS: usize = 8;
/// A level of arrow functions takes several times the stack of any other link.
const ARROW_LINKS: u32 = 8;
/// Each name is looked for in every `with` around it, so these nest no deeper than brackets.
const WITH_LINKS: u32 = MAX_LINKS / MAX_BRACKETS as u32;

pub const TOO_MANY_PARAMETERS: &str = "Too many parameters (only 65535 allowed)";

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    JavaScript,
    /// `<` may be a bracket, and some more words are operators.
    TypeScript,
}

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
    /// A `(` at this offset that starts like a list of parameters.
    Ambiguous(usize),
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
    /// How many `<` are open in the current statement, in TypeScript.
    angles: usize,
    commas: usize,
}

struct Scanner<'a> {
    source: &'a str,
    text: &'a [u8],
    dialect: Dialect,
    at: usize,
    level: Level,
    outer: Vec<Level>,
    reread: usize,
}

pub fn check(text: &str, dialect: Dialect) -> Result<(), SyntaxError> {
    if text.len() <= MAX_BRACKETS {
        return Ok(());
    }
    let mut scanner = Scanner {
        source: text,
        text: text.as_bytes(),
        dialect,
        at: 0,
        level: Level::default(),
        outer: Vec::new(),
        reread: 0,
    };
    scanner.scan().map_err(|excess| {
        let message = match excess { Excess::Parameters => TOO_MANY_PARAMETERS.to_owned(), Excess::Depth => format!(
            "Code is nested too deeply: the limits are {MAX_BRACKETS} brackets, fewer if they start like parameters, and {MAX_LINKS} chained operators"
        ), };
        let at = text.floor_char_boundary(scanner.at.saturating_sub(1));
        SyntaxError::new(message, Span::empty(at as u32))
    })
}

enum Excess {
    Depth,
    Parameters,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\')
}

pub fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{FEFF}'
}

impl Scanner<'_> {
    fn scan(&mut self) -> Result<(), Excess> {
        let mut after = After::Statement;
        while let Some(byte) = self.next() {
            after = match byte {
                ..=b' ' => continue,
                0x80.. if self.skip_wide_space() => continue,
                _ if is_word_byte(byte) || !byte.is_ascii() => self.word(after)?,
                b'#' if self.at == 1 && self.eat(b'!') => {
                    self.skip_line();
                    continue;
                }
                b'<' if self.text[self.at..].starts_with(b"!--") => {
                    self.skip_line();
                    continue;
                }
                b'"' | b'\'' => self.string(byte),
                b'`' => {
                    self.level.expression_links += 1;
                    self.template()?
                }
                b'/' if self.eat(b'/') => {
                    self.skip_line();
                    continue;
                }
                b'/' if self.eat(b'*') => {
                    while self.next().is_some_and(|b| b != b'*' || !self.eat(b'/')) {}
                    continue;
                }
                b'/' if after != After::Operand && self.regexp()? => After::Operand,
                b'(' if after == After::Keyword => self.open(Opener::Head)?,
                b'(' if after != After::Operand && self.may_be_parameters() => {
                    self.level.expression_links += 1;
                    self.open(Opener::Ambiguous(self.at))?
                }
                b'(' | b'[' | b'{' => {
                    self.level.expression_links += u32::from(byte != b'{');
                    self.open(Opener::Bracket)?
                }
                b')' if self.ends_too_many_parameters() => return Err(Excess::Parameters),
                b')' | b']' | b'}' => match self.close()? {
                    Opener::Substitution => self.template()?,
                    Opener::Head => After::Operator,
                    Opener::Bracket if byte == b'}' => After::Statement,
                    Opener::Bracket | Opener::Ambiguous(_) => After::Operand,
                },
                b',' => {
                    self.level.commas += 1;
                    self.end_expression().map(|()| After::Operator)?
                }
                b';' => {
                    self.level.angles = 0;
                    self.end_expression().map(|()| After::Statement)?
                }
                b'<' | b'>' if self.dialect == Dialect::TypeScript => self.angle(byte)?,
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

    /// Skips what is left of a word, whose first byte may have been a character's first.
    fn skip_word(&mut self) {
        self.at = self.source.ceil_char_boundary(self.at);
        loop {
            self.skip_while(is_word_byte);
            match self.source[self.at..].chars().next() {
                Some(wide) if !wide.is_ascii() && !is_space(wide) => self.at += wide.len_utf8(),
                _ => return,
            }
        }
    }

    /// Skips the character whose first byte has been read, if it is a space.
    fn skip_wide_space(&mut self) -> bool {
        let rest = self.source.get(self.at - 1..).unwrap_or_default();
        let space = rest.chars().next().filter(|&it| is_space(it));
        self.at += space.map_or(0, |it| it.len_utf8() - 1);
        space.is_some()
    }

    fn skip_line(&mut self) {
        let rest = &self.source[self.at..];
        self.at += rest.find(ends_line).unwrap_or(rest.len());
    }

    /// After a `)`. oxc's checks are quadratic in their number, so the resolver would find this too late.
    fn ends_too_many_parameters(&self) -> bool {
        self.level.commas > usize::from(u16::MAX)
            && self.level.opener != Opener::Head
            && matches!(
                self.text[self.at..].trim_ascii_start(),
                [b'{', ..] | [b'=', b'>', ..]
            )
    }

    /// After a `(`.
    fn may_be_parameters(&self) -> bool {
        let rest = self.text[self.at..].trim_ascii_start();
        let name = rest.iter().take_while(|&&it| is_word_byte(it)).count();
        match rest[name..].trim_ascii_start() {
            [b'[' | b'{', ..] => name == 0,
            [b'=', b'=' | b'>', ..] => false,
            [b'=' | b',', ..] => name > 0,
            _ => false,
        }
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

    fn angle(&mut self, byte: u8) -> Result<After, Excess> {
        let level = &mut self.level;
        level.expression_links += 1;
        level.angles = match byte {
            b'<' => level.angles + 1,
            _ => level.angles.saturating_sub(1),
        };
        match level.angles > MAX_ANGLES {
            true => Err(Excess::Depth),
            false => Ok(After::Operator),
        }
    }

    fn word(&mut self, after: After) -> Result<After, Excess> {
        let start = self.at - 1;
        self.skip_word();
        let word = &self.text[start..self.at];
        if after == After::Dot {
            return Ok(After::Operand);
        }
        if self.dialect == Dialect::TypeScript
            && let b"as" | b"satisfies" | b"extends" | b"is" | b"keyof" | b"readonly" | b"unique"
            | b"infer" | b"asserts" | b"abstract" | b"declare" = word
        {
            self.level.expression_links += ARROW_LINKS;
            return Ok(After::Operator);
        }
        if matches!(after, After::Operand | After::Statement) || word == b"case" {
            match word {
                b"in" | b"instanceof" | b"extends" => {}
                b"of" if self.level.opener == Opener::Head => return Ok(After::Operator),
                b"else" | b"catch" | b"finally" | b"while" => self.end_expression()?,
                _ => {
                    self.end_expression()?;
                    (self.level.statement_links, self.level.angles) = (0, 0);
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
    fn template(&mut self) -> Result<After, Excess> {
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
    fn regexp(&mut self) -> Result<bool, Excess> {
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
                return Err(Excess::Depth);
            }
        }
        self.at = start;
        Ok(false)
    }

    fn open(&mut self, opener: Opener) -> Result<After, Excess> {
        if self.outer.len() == MAX_BRACKETS {
            return Err(Excess::Depth);
        }
        self.outer.push(std::mem::take(&mut self.level));
        self.level.opener = opener;
        Ok(After::Operator)
    }

    fn close(&mut self) -> Result<Opener, Excess> {
        self.end_expression()?;
        let outer = self.outer.pop().unwrap_or_default();
        let closed = std::mem::replace(&mut self.level, outer);
        self.level.inner = self.level.inner.max(closed.height);
        if let Opener::Ambiguous(start) = closed.opener {
            self.reread += self.at - start;
        }
        match self.reread > MAX_REREAD + REREADINGS * self.text.len() {
            true => Err(Excess::Depth),
            false => Ok(closed.opener),
        }
    }

    fn end_expression(&mut self) -> Result<(), Excess> {
        let level = &mut self.level;
        let height = level.statement_links + level.expression_links + level.inner;
        level.height = level.height.max(height);
        (level.expression_links, level.inner) = (0, 0);
        if height > MAX_LINKS {
            return Err(Excess::Depth);
        }
        Ok(())
    }
}
