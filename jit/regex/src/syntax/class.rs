//! What a class or an escape matches. Under `i` every operand is closed over case first, so that complements,
//! intersections and differences are those that the specification takes of folded sets.

use std::collections::BTreeSet;

use oxc_regular_expression::ast::{
    CharacterClass, CharacterClassContents as Contents, CharacterClassContentsKind as Operation,
    CharacterClassEscapeKind as Escape, UnicodePropertyEscape,
};

use super::{Node, SyntaxError, properties};
use crate::Flags;
use crate::case::Folding;
use crate::set::CharSet;

#[derive(Default)]
pub struct Class {
    pub characters: CharSet,
    /// None is of one character. Under `i` they are canonical.
    pub strings: BTreeSet<Vec<u32>>,
}

impl From<CharSet> for Class {
    fn from(characters: CharSet) -> Class {
        Class {
            characters,
            strings: BTreeSet::new(),
        }
    }
}

/// The flags that hold at a place in the pattern.
#[derive(Clone, Copy)]
pub struct Mode(pub Flags);

impl Mode {
    pub fn folding(self) -> Option<Folding> {
        self.0
            .has(Flags::IGNORE_CASE)
            .then_some(match self.0.is_unicode() {
                true => Folding::Simple,
                false => Folding::UpperCase,
            })
    }

    fn close(self, set: CharSet) -> CharSet {
        match self.folding() {
            Some(folding) => folding.close(&set),
            None => set,
        }
    }

    fn canonical(self, string: impl Iterator<Item = u32>) -> Vec<u32> {
        string
            .map(|code| {
                self.folding()
                    .map_or(code, |folding| folding.canonical(code))
            })
            .collect()
    }

    pub fn character(self, code: u32) -> Node {
        Node::Character(self.close(CharSet::single(code)))
    }

    pub fn escape(self, escape: Escape) -> CharSet {
        match escape {
            Escape::D => CharSet::digits(),
            Escape::S => CharSet::white_space(),
            Escape::W => self.close(CharSet::word()),
            Escape::NegativeD => self.escape(Escape::D).complement(),
            Escape::NegativeS => self.escape(Escape::S).complement(),
            Escape::NegativeW => self.escape(Escape::W).complement(),
        }
    }

    pub fn property(self, property: &UnicodePropertyEscape) -> Result<Class, SyntaxError> {
        if property.strings {
            let Class {
                characters,
                strings,
            } = properties::strings(&property.name);
            return Ok(Class {
                characters: self.close(characters),
                strings: strings
                    .into_iter()
                    .map(|string| self.canonical(string.into_iter()))
                    .collect(),
            });
        }
        let set = properties::characters(&property.name, property.value.as_deref());
        let set = set.ok_or(SyntaxError("Invalid property name"))?;
        Ok(Class::from(
            match (property.negative, self.0.has(Flags::UNICODE_SETS)) {
                (false, _) => self.close(set),
                (true, true) => self.close(set).complement(),
                (true, false) => self.close(set.complement()),
            },
        ))
    }

    fn operand(self, operand: &Contents) -> Result<Class, SyntaxError> {
        Ok(match operand {
            Contents::Character(character) => self.close(CharSet::single(character.value)).into(),
            Contents::CharacterClassRange(range) => self
                .close(CharSet::range(range.min.value, range.max.value))
                .into(),
            Contents::CharacterClassEscape(escape) => self.escape(escape.kind).into(),
            Contents::UnicodePropertyEscape(property) => self.property(property)?,
            Contents::NestedCharacterClass(class) => self.class(class)?,
            Contents::ClassStringDisjunction(choice) => {
                let strings = choice.body.iter();
                let (single, strings): (BTreeSet<_>, _) = strings
                    .map(|string| {
                        self.canonical(string.body.iter().map(|character| character.value))
                    })
                    .partition(|string| string.len() == 1);
                let characters =
                    self.close(single.iter().map(|string| (string[0], string[0])).collect());
                Class {
                    characters,
                    strings,
                }
            }
        })
    }

    pub fn class(self, class: &CharacterClass) -> Result<Class, SyntaxError> {
        let (mut ranges, mut result) = (Vec::new(), Class::default());
        for (index, operand) in class.body.iter().enumerate() {
            let Class {
                characters,
                mut strings,
            } = self.operand(operand)?;
            match class.kind {
                Operation::Union => {
                    ranges.extend_from_slice(characters.ranges());
                    result.strings.append(&mut strings);
                }
                _ if index == 0 => {
                    result = Class {
                        characters,
                        strings,
                    }
                }
                Operation::Intersection => {
                    result.characters = result.characters.without(&characters.complement());
                    result.strings.retain(|string| strings.contains(string));
                }
                Operation::Subtraction => {
                    result.characters = result.characters.without(&characters);
                    result.strings.retain(|string| !strings.contains(string));
                }
            }
        }
        if class.kind == Operation::Union {
            result.characters = ranges.into_iter().collect();
        }
        if class.negative {
            result.characters = result.characters.complement();
        }
        Ok(result)
    }

    /// Longer strings are tried first.
    pub fn node(self, class: Class) -> Node {
        if class.strings.is_empty() {
            return Node::Character(class.characters);
        }
        let mut choices = vec![(1, Node::Character(class.characters))];
        for string in class.strings {
            let characters = string.iter().map(|&code| self.character(code));
            choices.push((string.len(), Node::Sequence(characters.collect())));
        }
        choices.sort_by_key(|&(length, _)| std::cmp::Reverse(length));
        Node::Choice(choices.into_iter().map(|(_, node)| node).collect())
    }
}
