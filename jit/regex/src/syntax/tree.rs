//! From oxc's tree to ours.

use oxc_regular_expression::ast::{
    self, BoundaryAssertionKind as Boundary, Disjunction, LookAroundAssertionKind as LookKind,
    Modifier, Term,
};

use super::class::Mode;
use super::respell::Groups;
use super::{Assertion, Group, Look, MAX_WEIGHT, Node, Quantifier, SyntaxError, TOO_LARGE};
use crate::set::CharSet;
use crate::{Flags, LENGTH_LIMIT};

struct Builder<'a> {
    groups: &'a Groups,
    last_group: Group,
    /// The names, by their places, whose groups may take part together with the term at hand.
    rival_names: Vec<usize>,
    weight: usize,
}

/// The tree and its weight.
pub fn build(
    pattern: &ast::Pattern,
    flags: Flags,
    groups: &Groups,
) -> Result<(Node, usize), SyntaxError> {
    let mut builder = Builder {
        groups,
        last_group: 0,
        rival_names: Vec::new(),
        weight: 0,
    };
    Ok((builder.choice(&pattern.body, Mode(flags))?, builder.weight))
}

fn modified(Mode(flags): Mode, modifiers: &ast::Modifiers) -> Mode {
    let flags_of = |set: Modifier| {
        let all = [
            (Modifier::I, Flags::IGNORE_CASE),
            (Modifier::M, Flags::MULTILINE),
            (Modifier::S, Flags::DOT_ALL),
        ];
        all.iter()
            .filter(|(modifier, _)| set.contains(*modifier))
            .map(|(_, flag)| flag.0)
            .sum::<u8>()
    };
    Mode(Flags(
        flags.0 & !flags_of(modifiers.disabling) | flags_of(modifiers.enabling),
    ))
}

/// Of what one term adds.
fn weight(node: &Node) -> usize {
    match node {
        // Its members beyond Latin-1 may need a table with an entry for every 256 characters.
        Node::Character(set) if set.ranges().len() > 16 => 256 + set.ranges().len() / 2,
        Node::Character(set) => set.ranges().len().max(1),
        Node::Sequence(items) | Node::Choice(items) => 4 + items.iter().map(weight).sum::<usize>(),
        _ => 12,
    }
}

impl Builder<'_> {
    fn weigh(&mut self, weight: usize) -> Result<(), SyntaxError> {
        self.weight += weight;
        if self.weight > MAX_WEIGHT {
            Err(TOO_LARGE)
        } else {
            Ok(())
        }
    }

    fn choice(&mut self, choice: &Disjunction, mode: Mode) -> Result<Node, SyntaxError> {
        let (outer, mut names, mut alternatives) = (self.rival_names.len(), Vec::new(), Vec::new());
        for alternative in &choice.body {
            self.weigh(4)?;
            let terms = alternative.body.iter().map(|term| self.term(term, mode));
            alternatives.push(Node::Sequence(terms.collect::<Result<_, _>>()?));
            names.extend(self.rival_names.drain(outer..));
        }
        self.rival_names.append(&mut names);
        Ok(Node::Choice(alternatives))
    }

    fn capture(&mut self, group: &ast::CapturingGroup, mode: Mode) -> Result<Node, SyntaxError> {
        self.last_group += 1;
        if let Some(name) = &group.name {
            let place = self.groups.places[name.as_str()];
            if self.rival_names.contains(&place) {
                return Err(SyntaxError("Duplicate capture group name"));
            }
            self.rival_names.push(place);
        }
        Ok(Node::Capture(
            self.last_group,
            self.choice(&group.body, mode)?.into(),
        ))
    }

    fn term(&mut self, term: &Term, mode: Mode) -> Result<Node, SyntaxError> {
        let (is_multiline, folding) = (mode.0.has(Flags::MULTILINE), mode.folding());
        let node = match term {
            Term::Character(character) => mode.character(character.value),
            Term::Dot(_) if mode.0.has(Flags::DOT_ALL) => {
                Node::Character(CharSet::default().complement())
            }
            Term::Dot(_) => Node::Character(CharSet::line_terminators().complement()),
            Term::CharacterClassEscape(escape) => Node::Character(mode.escape(escape.kind)),
            Term::UnicodePropertyEscape(property) => mode.node(mode.property(property)?),
            Term::CharacterClass(class) => mode.node(mode.class(class)?),
            Term::BoundaryAssertion(assertion) => Node::Assertion(match assertion.kind {
                Boundary::Start if is_multiline => Assertion::LineStart,
                Boundary::End if is_multiline => Assertion::LineEnd,
                Boundary::Start => Assertion::Start,
                Boundary::End => Assertion::End,
                Boundary::Boundary => Assertion::WordBoundary {
                    negated: false,
                    folding,
                },
                Boundary::NegativeBoundary => Assertion::WordBoundary {
                    negated: true,
                    folding,
                },
            }),
            Term::LookAroundAssertion(look) => {
                let behind = matches!(
                    look.kind,
                    LookKind::Lookbehind | LookKind::NegativeLookbehind
                );
                let negated = matches!(
                    look.kind,
                    LookKind::NegativeLookahead | LookKind::NegativeLookbehind
                );
                Node::Look(
                    Look { behind, negated },
                    self.choice(&look.body, mode)?.into(),
                )
            }
            Term::Quantifier(repeat) => {
                // Beyond its minimum, each round takes a character.
                let min = repeat.min.min(LENGTH_LIMIT.into()) as u32;
                let more = repeat
                    .max
                    .map(|max| max - repeat.min)
                    .filter(|&more| more < LENGTH_LIMIT.into());
                let quantifier = Quantifier {
                    min,
                    max: more.map(|more| min + more as u32),
                    greedy: repeat.greedy,
                };
                Node::Repeat(quantifier, self.term(&repeat.body, mode)?.into())
            }
            Term::CapturingGroup(group) => self.capture(group, mode)?,
            Term::IgnoreGroup(group) => {
                let modifiers = group.modifiers.as_ref();
                return self.choice(
                    &group.body,
                    modifiers.map_or(mode, |modifiers| modified(mode, modifiers)),
                );
            }
            Term::IndexedReference(reference) => Node::Reference(reference.index, folding),
            // All of a name's groups but one are unset, and a reference to those matches the empty string.
            Term::NamedReference(reference) => {
                let (_, groups) = &self.groups.names[self.groups.places[reference.name.as_str()]];
                Node::Sequence(
                    groups
                        .iter()
                        .map(|&group| Node::Reference(group as Group, folding))
                        .collect(),
                )
            }
        };
        self.weigh(weight(&node))?;
        Ok(node)
    }
}
