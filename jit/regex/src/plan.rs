//! A pattern as steps over the code units of one encoding, each with what is known of it.
//!
//! Steps are in the order in which they run, so a lookbehind's are reversed. What cannot match is left out, and
//! alternatives that start alike share their start.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::case::Folding;
use crate::first::First;
use crate::set::{CharSet, LEADS, MAX_CODE_POINT, TRAILS};
use crate::syntax::{Assertion, Group, Look, Node, Quantifier};
use crate::{Encoding, LENGTH_LIMIT, Pattern};

/// A character that is required up to so many times is written out.
const MAX_UNROLLED: u32 = 4;
/// Alternatives share up to so many of their first units. It bounds the depth that sharing adds.
const MAX_SHARED: usize = 6;

#[derive(Clone, Debug)]
pub enum Kind {
    Unit(CharSet),
    /// One unit, or a surrogate pair.
    CodePoint(CharSet),
    Sequence(Vec<Step>),
    Choice(Vec<Step>),
    Capture(Group, Box<Step>),
    /// The body can match something that is not empty.
    Repeat(Quantifier, Box<Step>),
    Look(Look, Box<Step>),
    Assertion(Assertion),
    Reference(Group, Option<Folding>),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// How many units it takes. `LENGTH_LIMIT` stands for no bound.
    pub min: u32,
    pub max: u32,
    /// The first unit of a match that is not empty. This and `passes` mean nothing in a lookbehind.
    pub takes: First,
    /// What may follow an empty match.
    pub passes: First,
    /// The groups in it are among these.
    pub groups: Range<Group>,
    pub cannot_fail: bool,
    /// Whether its time depends on the subject's length.
    pub has_loop: bool,
}

fn hull(a: &Range<Group>, b: &Range<Group>) -> Range<Group> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

impl Step {
    /// What may come first, if `follow` may come after it.
    pub fn first(&self, follow: First) -> First {
        self.takes | self.passes & follow
    }

    /// Whether all ways of matching it end in the same state, so that only the first is worth trying.
    pub fn is_rigid(&self) -> bool {
        self.min == self.max && self.groups.is_empty()
    }

    /// The unit that it tests before it does anything else.
    pub fn leading_unit(&self) -> Option<&CharSet> {
        match &self.kind {
            Kind::Unit(set) => Some(set),
            Kind::Sequence(steps) => steps.first()?.leading_unit(),
            Kind::Capture(_, body) => body.leading_unit(),
            _ => None,
        }
    }

    fn empty() -> Step {
        Step {
            kind: Kind::Sequence(Vec::new()),
            min: 0,
            max: 0,
            takes: First::NOTHING,
            passes: First::ANYTHING,
            groups: 0..0,
            cannot_fail: true,
            has_loop: false,
        }
    }

    fn test(kind: Kind, passes: First) -> Step {
        Step {
            kind,
            passes,
            cannot_fail: false,
            ..Step::empty()
        }
    }

    fn unit(set: CharSet) -> Step {
        Step {
            min: 1,
            max: 1,
            takes: First::of(&set),
            ..Step::test(Kind::Unit(set), First::NOTHING)
        }
    }

    fn never() -> Step {
        Step::unit(CharSet::default())
    }

    fn is_never(&self) -> bool {
        matches!(&self.kind, Kind::Unit(set) if set.is_empty())
    }

    fn into_items(self) -> Vec<Step> {
        match self.kind {
            Kind::Sequence(items) => items,
            _ => vec![self],
        }
    }

    fn sequence(steps: impl IntoIterator<Item = Step>) -> Step {
        let (mut whole, mut items) = (Step::empty(), Vec::new());
        for step in steps {
            whole.min += step.min;
            if step.is_never() || whole.min >= LENGTH_LIMIT {
                return Step::never();
            }
            whole.max = (whole.max + step.max).min(LENGTH_LIMIT);
            whole.takes = whole.takes | whole.passes & step.takes;
            whole.passes = whole.passes & step.passes;
            whole.groups = hull(&whole.groups, &step.groups);
            whole.cannot_fail &= step.cannot_fail;
            whole.has_loop |= step.has_loop;
            match step.kind {
                Kind::Sequence(inner) => items.extend(inner),
                _ => items.push(step),
            }
        }
        match items.len() {
            1 => items.remove(0),
            _ => Step {
                kind: Kind::Sequence(items),
                ..whole
            },
        }
    }

    fn choice(steps: Vec<Step>) -> Step {
        let (mut whole, mut items) = (Step::never(), Vec::<Step>::new());
        (whole.min, whole.max) = (LENGTH_LIMIT, 0);
        for step in steps.into_iter().filter(|step| !step.is_never()) {
            (whole.min, whole.max) = (whole.min.min(step.min), whole.max.max(step.max));
            (whole.takes, whole.passes) = (whole.takes | step.takes, whole.passes | step.passes);
            whole.groups = hull(&whole.groups, &step.groups);
            whole.cannot_fail |= step.cannot_fail;
            whole.has_loop |= step.has_loop;
            match (items.last_mut(), &step.kind) {
                (
                    Some(
                        last @ Step {
                            kind: Kind::Unit(_),
                            ..
                        },
                    ),
                    Kind::Unit(set),
                ) => *last = Step::unit(set.union(last.leading_unit().expect("it is a unit"))),
                _ => items.push(step),
            }
        }
        match items.len() {
            0 => Step::never(),
            1 => items.remove(0),
            _ => Step {
                kind: Kind::Choice(items),
                ..whole
            },
        }
    }

    /// A choice in which alternatives that start with the same character are one. An alternative may move ahead of
    /// those that start with other characters, since it cannot match where they do.
    fn shared_choice(steps: Vec<Step>, depth: usize) -> Step {
        if depth == MAX_SHARED || steps.len() < 2 {
            return Step::choice(steps);
        }
        let mut families: Vec<(Option<Step>, Vec<Step>)> = Vec::new();
        // For each character, the last family that starts with it, since any that may start with anything.
        let mut latest = FxHashMap::<u32, usize>::default();
        for step in steps {
            let mut items = step.into_items();
            let Some(Step {
                kind: Kind::Unit(set),
                ..
            }) = items.first().filter(|head| {
                head.leading_unit()
                    .is_some_and(|set| set.as_masked().is_some())
            })
            else {
                latest.clear();
                families.push((None, vec![Step::sequence(items)]));
                continue;
            };
            let known = set
                .members()
                .map(|unit| latest.get(&unit).copied())
                .max()
                .flatten();
            let same = known.filter(|&family| {
                families[family].0.as_ref().and_then(Step::leading_unit) == Some(set)
            });
            let family = same.unwrap_or(families.len());
            latest.extend(set.members().map(|unit| (unit, family)));
            let head = items.remove(0);
            if same.is_none() {
                families.push((Some(head), Vec::new()));
            }
            families[family].1.push(Step::sequence(items));
        }
        let join = |(head, tails): (Option<Step>, _)| {
            Step::sequence(
                head.into_iter()
                    .chain([Step::shared_choice(tails, depth + 1)]),
            )
        };
        Step::choice(families.into_iter().map(join).collect())
    }

    /// A step that is known to be like its `body`.
    fn around(body: Step, kind: impl FnOnce(Box<Step>) -> Kind) -> Step {
        Step {
            min: body.min,
            max: body.max,
            takes: body.takes,
            passes: body.passes,
            groups: body.groups.clone(),
            cannot_fail: body.cannot_fail,
            has_loop: body.has_loop,
            kind: kind(body.into()),
        }
    }

    fn repeat(quantifier: Quantifier, body: Step) -> Step {
        let Quantifier { min, max, greedy } = quantifier;
        let is_character = matches!(body.kind, Kind::Unit(_) | Kind::CodePoint(_));
        let times = |count: u32, width: u32| count.saturating_mul(width).min(LENGTH_LIMIT);
        // A round that is not required must take something.
        if max == Some(0) || min == 0 && (body.max == 0 || body.is_never()) {
            return Step::empty();
        }
        if body.max == 0 || body.is_never() || (min, max) == (1, Some(1)) {
            return body;
        }
        if times(min, body.min) == LENGTH_LIMIT {
            return Step::never();
        }
        if is_character && min > 0 && (max != Some(min) || min <= MAX_UNROLLED) {
            let required = match min <= MAX_UNROLLED {
                true => Step::sequence(vec![body.clone(); min as usize]),
                false => Step::repeat(
                    Quantifier {
                        min,
                        max: Some(min),
                        greedy,
                    },
                    body.clone(),
                ),
            };
            let rest = Quantifier {
                min: 0,
                max: max.map(|max| max - min),
                greedy,
            };
            return Step::sequence([required, Step::repeat(rest, body)]);
        }
        if (min, max) == (0, Some(1)) && body.min > 0 {
            return Step::choice(match greedy {
                true => vec![body, Step::empty()],
                false => vec![Step::empty(), body],
            });
        }
        let quantifier = Quantifier {
            greedy: greedy || max == Some(min),
            ..quantifier
        };
        let step = Step::around(body, |body| Kind::Repeat(quantifier, body));
        Step {
            min: times(min, step.min),
            max: times(max.unwrap_or(LENGTH_LIMIT), step.max),
            passes: if min == 0 {
                First::ANYTHING
            } else {
                step.passes
            },
            cannot_fail: min == 0,
            has_loop: true,
            ..step
        }
    }

    fn look(look: Look, body: Step) -> Step {
        let passes = match (look.behind, look.negated, &body.kind) {
            (false, false, _) => body.first(First::ANYTHING),
            (false, true, Kind::Unit(set)) => First::of(&set.complement()) | First::END,
            _ => First::ANYTHING,
        };
        let (groups, has_loop) = (body.groups.clone(), body.has_loop);
        Step {
            groups,
            has_loop,
            ..Step::test(Kind::Look(look, body.into()), passes)
        }
    }
}

#[derive(Clone, Copy)]
struct Planner {
    encoding: Encoding,
    has_pairs: bool,
    backward: bool,
}

pub fn plan(pattern: &Pattern, encoding: Encoding) -> Step {
    let has_pairs = has_pairs(pattern, encoding);
    Planner {
        encoding,
        has_pairs,
        backward: false,
    }
    .step(&pattern.root)
}

/// Whether a character of the subject may be two units.
pub fn has_pairs(pattern: &Pattern, encoding: Encoding) -> bool {
    pattern.flags.is_unicode() && encoding == Encoding::Utf16
}

impl Planner {
    fn sequence(self, steps: impl DoubleEndedIterator<Item = Step>) -> Step {
        if self.backward {
            Step::sequence(steps.rev())
        } else {
            Step::sequence(steps)
        }
    }

    fn character(self, set: &CharSet) -> Step {
        let is_plain = || {
            set.within(*LEADS.start(), *TRAILS.end()).is_empty()
                && set.within(0x1_0000, MAX_CODE_POINT).is_empty()
        };
        if !self.has_pairs || is_plain() {
            return Step::unit(set.within(0, self.encoding.max_unit()));
        }
        if let Some(character) = set.as_single().and_then(char::from_u32) {
            let mut pair = [0; 2];
            character.encode_utf16(&mut pair);
            return self.sequence(
                pair.map(|unit| Step::unit(CharSet::single(unit.into())))
                    .into_iter(),
            );
        }
        Step {
            kind: Kind::CodePoint(set.clone()),
            max: 2,
            ..Step::unit(set.clone())
        }
    }

    fn step(self, node: &Node) -> Step {
        match node {
            Node::Character(set) => self.character(set),
            Node::Sequence(nodes) => self.sequence(nodes.iter().map(|node| self.step(node))),
            Node::Choice(nodes) => {
                Step::shared_choice(nodes.iter().map(|node| self.step(node)).collect(), 0)
            }
            Node::Capture(group, body) => match self.step(body) {
                never if never.is_never() => never,
                body => {
                    let step = Step::around(body, |body| Kind::Capture(*group, body));
                    Step {
                        groups: hull(&step.groups, &(*group..group + 1)),
                        ..step
                    }
                }
            },
            Node::Repeat(quantifier, body) => Step::repeat(*quantifier, self.step(body)),
            Node::Look(look, body) => Step::look(
                *look,
                Planner {
                    backward: look.behind,
                    ..self
                }
                .step(body),
            ),
            &Node::Assertion(assertion) => Step::test(
                Kind::Assertion(assertion),
                match assertion {
                    Assertion::End => First::END,
                    Assertion::LineEnd => First::END | First::of(&CharSet::line_terminators()),
                    _ => First::ANYTHING,
                },
            ),
            &Node::Reference(group, folding) => Step {
                max: LENGTH_LIMIT,
                takes: First {
                    end: false,
                    ..First::ANYTHING
                },
                has_loop: true,
                ..Step::test(Kind::Reference(group, folding), First::ANYTHING)
            },
        }
    }
}
