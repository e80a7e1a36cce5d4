//! From a pattern's text to a tree in which flags, classes and names have been resolved.
//!
//! Every limit is checked here, by counts that no ISA and no encoding changes, so what parses can be compiled.

mod class;
mod properties;
mod reasons;
mod respell;
mod tree;

use std::fmt;

use oxc_allocator::Allocator;
use oxc_regular_expression::{LiteralParser, Options};

use crate::Flags;
use crate::case::Folding;
use crate::set::CharSet;

/// Of groups and classes. Each level takes a few kilobytes of the native stack while the pattern is compiled.
const MAX_DEPTH: usize = 1000;
/// The same limit as V8's.
const MAX_GROUPS: usize = 32_767;
/// A unit of weight is about one character, and becomes at most 64 bytes of code and tables.
const MAX_WEIGHT: usize = 1 << 20;
const TOO_LARGE: SyntaxError = SyntaxError("Regular expression too large");

/// Why a pattern is invalid, in V8's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError(pub &'static str);

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for SyntaxError {}

/// The whole match is group 0.
pub(crate) type Group = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assertion {
    Start,
    End,
    LineStart,
    LineEnd,
    WordBoundary {
        negated: bool,
        folding: Option<Folding>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Quantifier {
    pub min: u32,
    pub max: Option<u32>,
    pub greedy: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Look {
    pub behind: bool,
    pub negated: bool,
}

#[derive(Debug)]
pub(crate) enum Node {
    Character(CharSet),
    Sequence(Vec<Node>),
    Choice(Vec<Node>),
    Capture(Group, Box<Node>),
    Repeat(Quantifier, Box<Node>),
    Look(Look, Box<Node>),
    Assertion(Assertion),
    Reference(Group, Option<Folding>),
}

/// A valid pattern.
#[derive(Debug)]
pub struct Pattern {
    pub(crate) root: Node,
    pub(crate) flags: Flags,
    source: Box<[u16]>,
    group_count: usize,
    names: Vec<(String, Vec<usize>)>,
    weight: usize,
}

/// Gives `finish` the syntax tree, if there is one.
fn read<T>(
    source: &[u16],
    flags: Flags,
    finish: impl FnOnce(
        &oxc_regular_expression::ast::Pattern,
        respell::Groups,
    ) -> Result<T, SyntaxError>,
) -> Result<T, SyntaxError> {
    if source.len() > MAX_WEIGHT {
        return Err(TOO_LARGE);
    }
    let (text, groups) = respell::respell(source, flags)?;
    let mode = [(Flags::UNICODE, "u"), (Flags::UNICODE_SETS, "v")]
        .into_iter()
        .find_map(|(flag, letter)| flags.has(flag).then_some(letter));
    let arena = Allocator::default();
    let parsed = LiteralParser::new(&arena, &text, mode, Options::default())
        .parse()
        .map_err(|error| reasons::reason(&error.message))?;
    finish(&parsed, groups)
}

impl Pattern {
    /// Finds a literal's early errors, without the cost of building its sets.
    pub fn check(source: &[u16], flags: Flags) -> Result<(), SyntaxError> {
        read(source, flags, |parsed, groups| {
            match groups.names.is_empty() {
                true => Ok(()),
                // Only the tree tells whether two groups of one name can both take part.
                false => tree::build(parsed, flags, &groups).map(drop),
            }
        })
    }

    pub fn parse(source: &[u16], flags: Flags) -> Result<Pattern, SyntaxError> {
        let ((root, weight), groups) = read(source, flags, |parsed, groups| {
            Ok((tree::build(parsed, flags, &groups)?, groups))
        })?;
        Ok(Pattern {
            root,
            flags,
            source: source.into(),
            group_count: groups.count + 1,
            names: groups.names,
            weight,
        })
    }

    /// With the whole match.
    #[inline]
    pub fn group_count(&self) -> usize {
        self.group_count
    }

    /// Each name, in the order of their first groups, and its groups. At most one of those takes part in a match.
    #[inline]
    pub fn names(&self) -> &[(String, Vec<usize>)] {
        &self.names
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Pattern>() + size_of::<Node>() * self.weight
    }
}

/// As a literal, for a profile: on one line, and cut short if it is long.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 120;
        f.write_str("/")?;
        for character in
            String::from_utf16_lossy(&self.source[..self.source.len().min(SHOWN)]).chars()
        {
            match character.is_control() {
                true => write!(f, "{}", character.escape_default())?,
                false => write!(f, "{character}")?,
            }
        }
        let cut = if self.source.len() > SHOWN { "…" } else { "" };
        write!(f, "{cut}/{}", self.flags.letters())
    }
}
