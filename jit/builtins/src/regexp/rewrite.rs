//! Spells a pattern so that regress reads it as the specification does, and regress's complaints as V8 words them.
//!
//! regress joins escaped surrogates and reads `\u{…}` without a Unicode flag, takes a reference to a name that several
//! groups have for one to any of them, and is wrong about a few escapes in classes. What is invalid stays invalid.

use std::ops::Range;

use hotstep_runtime::Units;

use super::Flags;

const LEADS: Range<u32> = 0xD800..0xDC00;
const TRAILS: Range<u32> = 0xDC00..0xE000;
/// `\W` where `ſ` and `K` count as letters.
const NOT_FOLDED_WORD: &str = r"\0-/:-@\[-\^`\{-\u017E\u0180-\u2129\u212B-\u{10FFFF}";

/// The start of a message of regress's or oxc's, and V8's for the same mistake.
const REASONS: &[(&str, &str)] = &[
    ("Unbalanced parenthesis", "Unterminated group"),
    ("Unbalanced", "Unterminated character class"),
    ("Invalid atom character", "Nothing to repeat"),
    ("Invalid braced quantifier", "Nothing to repeat"),
    ("Quantifier not allowed", "Nothing to repeat"),
    (
        "Invalid quantifier",
        "numbers out of order in {} quantifier",
    ),
    (
        "Range values reversed",
        "Range out of order in character class",
    ),
    ("Invalid character range", "Invalid character class"),
    ("Incomplete escape", "\\ at end of pattern"),
    ("Unterminated escape", "\\ at end of pattern"),
    ("Invalid character escape", "Invalid escape"),
    ("Invalid unicode escape", "Invalid Unicode escape"),
    ("Invalid class set", "Invalid character in character class"),
    ("Invalid group modifier", "Invalid group"),
    ("Invalid token at named", "Invalid capture group name"),
    ("Invalid named backreference", "Invalid named reference"),
    (
        "Backreference to invalid named",
        "Invalid named capture referenced",
    ),
];

/// Why regress refused a pattern.
pub fn reason(message: String) -> String {
    let known = REASONS.iter().find(|(start, _)| message.starts_with(start));
    known.map_or(message, |(_, reason)| (*reason).to_owned())
}

/// The mistake that oxc found, if it is one of those that regress lets pass.
pub fn overlooked(message: &str) -> Option<&'static str> {
    let reasons = [
        ("Duplicated capturing", "Duplicate capture group name"),
        (
            "with strings",
            "Negated character class may contain strings",
        ),
        (
            "Invalid class operands",
            "Negated character class may contain strings",
        ),
        ("Lone quantifier", "Nothing to repeat"),
    ];
    let known = reasons.into_iter().find(|(part, _)| message.contains(part));
    known.map(|(_, reason)| reason)
}

struct Rewriter<'a> {
    source: Units<'a>,
    flags: Flags,
    at: usize,
    pattern: Vec<u32>,
    /// The name of each capturing group so far, or nothing.
    groups: Vec<Vec<u32>>,
    /// Those of the whole pattern, once it has been read through.
    all_groups: &'a [Vec<u32>],
    open_classes: usize,
    open_groups: usize,
}

/// The pattern's characters. The error is the reason why it is invalid.
pub fn rewrite(source: Units, flags: Flags) -> Result<Vec<u32>, &'static str> {
    let read = |all_groups| {
        let mut rewriter = Rewriter {
            source,
            flags,
            at: 0,
            pattern: Vec::new(),
            groups: Vec::new(),
            all_groups,
            open_classes: 0,
            open_groups: 0,
        };
        rewriter.run().map(|()| (rewriter.pattern, rewriter.groups))
    };
    let (pattern, groups) = read(&[])?;
    if groups.iter().all(Vec::is_empty) {
        return Ok(pattern);
    }
    Ok(read(&groups)?.0)
}

fn join(lead: u32, trail: u32) -> u32 {
    0x1_0000 + ((lead - LEADS.start) << 10) + (trail - TRAILS.start)
}

impl Rewriter<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        u8::try_from(self.source.get(self.at + ahead)?).ok()
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = text
            .bytes()
            .enumerate()
            .all(|(ahead, byte)| self.peek(ahead) == Some(byte));
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn put(&mut self, text: &str) {
        self.pattern.extend(text.chars().map(u32::from));
    }

    fn character(&mut self, joins_pairs: bool) -> Option<u32> {
        let unit = u32::from(self.source.get(self.at)?);
        self.at += 1;
        match self.source.get(self.at).map(u32::from) {
            Some(next) if joins_pairs && LEADS.contains(&unit) && TRAILS.contains(&next) => {
                self.at += 1;
                Some(join(unit, next))
            }
            _ => Some(unit),
        }
    }

    /// Reads `\uXXXX`, if it is next and its unit is among `wanted`.
    fn escaped_unit(&mut self, wanted: Range<u32>) -> Option<u32> {
        let unit = u32::from(crate::uri::read_hex(self.source, self.at, b"\\u", 4)?);
        wanted.contains(&unit).then(|| {
            self.at += "\\u0000".len();
            unit
        })
    }

    fn run(&mut self) -> Result<(), &'static str> {
        while self.at < self.source.len() {
            let next = self.peek(0);
            if next == Some(b'\\') {
                self.escape()?;
                continue;
            }
            let character = self.character(self.flags.is_unicode());
            self.pattern.extend(character);
            match (next, self.open_classes) {
                (Some(b'['), 0) => self.open_classes = 1,
                (Some(b'['), _) if self.flags.has(Flags::UNICODE_SETS) => self.open_classes += 1,
                (Some(b']'), 1..) => self.open_classes -= 1,
                (Some(b'('), 0) => self.group(),
                (Some(b')'), 0) => {
                    self.open_groups = self.open_groups.checked_sub(1).ok_or("Unmatched ')'")?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn group(&mut self) {
        self.open_groups += 1;
        if self.peek(0) != Some(b'?') {
            self.groups.push(Vec::new());
        } else if !matches!(self.peek(2), Some(b'=' | b'!')) && self.eat("?<") {
            let name = self.name();
            self.put("?<");
            self.pattern.extend(&name);
            self.groups.push(name);
        }
    }

    /// Up to and with the `>`. In a name, a surrogate pair is always one character.
    fn name(&mut self) -> Vec<u32> {
        let mut name = Vec::new();
        while name.last() != Some(&'>'.into())
            && let Some(character) = self.character(true)
        {
            name.push(character);
        }
        name
    }

    fn escape(&mut self) -> Result<(), &'static str> {
        let (is_unicode, in_class) = (self.flags.is_unicode(), self.open_classes > 0);
        let ignores_case = self.flags.has(Flags::IGNORE_CASE);
        if let Some(lead) = self.escaped_unit(LEADS) {
            let trail = is_unicode.then(|| self.escaped_unit(TRAILS)).flatten();
            self.pattern
                .push(trail.map_or(lead, |trail| join(lead, trail)));
        } else if let Some(unit) = self.escaped_unit(0..0x1_0000) {
            self.put(&format!("\\u{unit:04X}"));
        } else if !is_unicode && self.eat("\\u") {
            self.put("\\x75");
        } else if self.eat("\\u{+") || self.eat("\\u+") {
            return Err("Invalid Unicode escape");
        } else if !self.all_groups.is_empty() && in_class && self.eat("\\k") {
            return Err("Invalid escape");
        } else if !self.all_groups.is_empty() && self.eat("\\k<") {
            self.reference();
        } else if in_class && self.eat("\\b") {
            self.put("\\x08");
        } else if in_class && ignores_case && self.flags.has(Flags::UNICODE) && self.eat("\\W") {
            self.put(NOT_FOLDED_WORD);
        } else if ignores_case && self.flags.has(Flags::UNICODE_SETS) && self.eat("\\P{") {
            self.put("[^\\p{");
            while let Some(character) = self.character(true).filter(|&next| next != '}'.into()) {
                self.pattern.push(character);
            }
            self.put("}]");
        } else if let Some(control @ (b'0'..=b'9' | b'_')) = self.peek(2)
            && in_class
            && !is_unicode
            && self.eat("\\c")
        {
            self.at += 1;
            self.put(&format!("\\x{:02X}", control % 32));
        } else {
            self.at += 1;
            let character = self.character(is_unicode);
            if is_unicode || character.is_none_or(|character| character < 0x80) {
                self.put("\\");
            }
            self.pattern.extend(character);
        }
        Ok(())
    }

    /// At most one of the groups of a name has taken part, and a reference to any other matches the empty string.
    fn reference(&mut self) {
        let name = self.name();
        let numbers = (1..)
            .zip(self.all_groups)
            .filter(|(_, group)| **group == name);
        let references: Vec<_> = numbers.map(|(number, _)| format!("\\{number}")).collect();
        if references.len() > 1 {
            self.put(&format!("(?:{})", references.concat()));
        } else {
            self.put("\\k<");
            self.pattern.extend(name);
        }
    }
}
