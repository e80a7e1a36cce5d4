//! Finds what a function was called before a tool renamed it.
//!
//! A map names identifiers, not functions. So this looks for the identifier that gave the function its name,
//! and asks the map about that.

use crate::SourceMap;
use crate::text::{first_word, is_word, tail};
use hotstep_bytecode::Span;

/// How far from a function's start its name may stand.
const NEAR: usize = 256;
/// How far before a method its class may start.
const CLASS_REACH: usize = 64 * 1024;

impl SourceMap {
    /// The original name of the script's function at `span`, which the engine calls `name`, if it differs.
    ///
    /// Each part of a name such as `a.b` or `get c` is looked up by itself.
    pub fn function_name(&self, span: Span, name: &str) -> Option<String> {
        let mut original = String::new();
        for piece in name.split_inclusive(['.', ' ']) {
            let word = piece.trim_end_matches(['.', ' ']);
            let at = identifier(&self.script().text, span.start as usize, word);
            // A tool that writes `A.prototype.b` for a method maps all of that to `b`, so `A` needs an entry in `names`.
            let is_qualifier = piece.ends_with('.');
            let found = at.and_then(|at| match is_qualifier {
                true => self.listed_name(at as u32),
                false => self.name_at(at as u32),
            });
            original += found.unwrap_or(word);
            original += &piece[word.len()..];
        }
        (original != name).then_some(original)
    }

    /// The original name of the identifier that starts at a byte offset of the script, if the map has that place.
    pub fn name_at(&self, offset: u32) -> Option<&str> {
        self.listed_name(offset).or_else(|| {
            let entry = self.entries_in(offset, offset.saturating_add(1)).last()?;
            let word = first_word(self.text_from(entry.original?));
            let generated = first_word(tail(&self.script().text, offset));
            Some(word)
                .filter(|_| !(word.is_empty() || generated.is_empty() || OPENERS.contains(&word)))
        })
    }

    /// The original name of the variable that is declared as `name` at a byte offset of the script, if it differs.
    ///
    /// A tool maps the variables that it makes up to some code nearby. So without an entry in `names`, the word there
    /// counts only if the tool has just added to it, as in `x_1`.
    pub fn variable_name(&self, offset: u32, name: &str) -> Option<&str> {
        let is_decorated = |word: &&str| {
            let is_filler = |c: char| c == '_' || c == '$' || c.is_ascii_digit();
            let rest = name.strip_prefix(word);
            rest.is_some_and(|it| it.chars().all(is_filler))
        };
        let original =
            (self.listed_name(offset)).or_else(|| self.name_at(offset).filter(is_decorated))?;
        let is_declared_there = first_word(tail(&self.script().text, offset)) == name;
        let is_name = !original.is_empty()
            && first_word(original) == original
            && ![name, "this", "arguments", "super"].contains(&original);
        (is_declared_there && is_name).then_some(original)
    }

    fn listed_name(&self, offset: u32) -> Option<&str> {
        let entries = self.entries_in(offset, offset.saturating_add(1));
        entries.iter().find_map(|entry| self.name(entry))
    }
}

/// What a declaration may start with. A name that a tool made up is mapped to one of these.
const OPENERS: [&str; 16] = [
    "abstract",
    "async",
    "class",
    "const",
    "constructor",
    "default",
    "export",
    "function",
    "get",
    "let",
    "private",
    "protected",
    "public",
    "set",
    "static",
    "var",
];

/// Where `word` stands as a whole word within `range`.
fn occurrences<'a>(
    text: &'a [u8],
    range: std::ops::Range<usize>,
    word: &'a str,
) -> impl Iterator<Item = usize> + 'a {
    let is_edge = |at: usize| text.get(at).is_none_or(|&byte| !is_word(byte));
    let start = range.start;
    memchr::memmem::rfind_iter(&text[range], word)
        .map(move |at| start + at)
        .filter(move |&at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.len()))
}

/// Where `word` names the function that starts at `start`: in its head, as the target that it is assigned to,
/// or as its class.
fn identifier(text: &str, start: usize, word: &str) -> Option<usize> {
    let text = text.as_bytes();
    let head = text.get(start..).filter(|_| !word.is_empty())?;
    let is_head = |&&byte: &&u8| is_word(byte) || b" \t*#".contains(&byte);
    let length = head.iter().take(NEAR).take_while(is_head).count();
    // In `a => …` the head is a parameter.
    let length = if head[length..].starts_with(b"=>") {
        0
    } else {
        length
    };
    let is_target =
        |&&byte: &&u8| is_word(byte) || byte.is_ascii_whitespace() || b".=:*#".contains(&byte);
    let before = text[..start]
        .iter()
        .rev()
        .take(NEAR)
        .take_while(is_target)
        .count();
    let is_class = |&at: &usize| {
        let assigned = text[at + word.len()..]
            .trim_ascii_start()
            .strip_prefix(b"=");
        text[..at].trim_ascii_end().ends_with(b"class")
            || assigned.is_some_and(|value| value.trim_ascii_start().starts_with(b"class"))
    };
    let mut near = occurrences(text, start - before..start + length, word);
    let mut far = occurrences(text, start.saturating_sub(CLASS_REACH)..start, word);
    near.next().or_else(|| far.find(is_class))
}
