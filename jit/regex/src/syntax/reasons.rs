//! oxc's complaints, as V8 words them.

use super::SyntaxError;

/// A part of oxc's message, and V8's for the same mistake. The first that fits counts.
const REASONS: &[(&str, &str)] = &[
    ("Duplicated capturing", "Duplicate capture group name"),
    ("Lone quantifier", "Nothing to repeat"),
    ("Invalid braced quantifier", "Nothing to repeat"),
    (
        "Numbers out of order",
        "numbers out of order in {} quantifier",
    ),
    ("Number is too large in hex", "Invalid Unicode escape"),
    ("Number is too large", "Regular expression too large"),
    ("group name", "Invalid capture group name"),
    ("surrogate pair", "Invalid capture group name"),
    ("Unterminated class string", "Invalid escape"),
    (
        "with strings",
        "Negated character class may contain strings",
    ),
    (
        "class operands",
        "Negated character class may contain strings",
    ),
    ("roperty", "Invalid property name"),
    (
        "range out of order",
        "Range out of order in character class",
    ),
    ("range with invalid atom", "Invalid character class"),
    (
        "Unexpected character inside",
        "Invalid set operation in character class",
    ),
    ("class atom", "Invalid escape"),
    ("class", "Invalid character in character class"),
    ("Group specifier", "Invalid named reference"),
    ("named reference", "Invalid named capture referenced"),
    ("unicode escape", "Invalid Unicode escape"),
    ("Duplicated modifier", "Repeated flag in flag group"),
    ("Invalid modifiers", "Repeated flag in flag group"),
    ("Empty modifiers", "Invalid flag group"),
    ("modifiers", "Invalid group"),
];

pub fn reason(message: &str) -> SyntaxError {
    let known = REASONS.iter().find(|(part, _)| message.contains(part));
    // Brackets were balanced beforehand, so where else oxc stops short, it is at an escape.
    SyntaxError(known.map_or("Invalid escape", |(_, reason)| reason))
}
