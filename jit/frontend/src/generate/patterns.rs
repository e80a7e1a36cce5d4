//! Destructuring, for declarations, parameters and assignments alike.
//!
//! An array whose iteration no script has touched is read by index. Anything else is stepped by privates, through a
//! record that knows whether the iterator is done.

use hotstep_bytecode::{CompareOp, Op, Slot, TypeName};
use oxc_ast::ast::VariableDeclaration;
use oxc_span::{GetSpan, Span};

use super::Generator;
use super::assignments::Place;
use super::control::THREW;
use crate::analysis::Name;
use crate::pattern::{Element, Pattern, Target};
use crate::syntax::Key;

/// What a pattern does to the names that it declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Initialize,
    Assign,
}

impl Mode {
    pub(super) fn of(declaration: &VariableDeclaration) -> Mode {
        if declaration.kind.is_var() {
            Mode::Assign
        } else {
            Mode::Initialize
        }
    }
}

/// What an array pattern reads: `record` is `undefined` if `array` is read by index.
#[derive(Clone, Copy)]
struct Sequence {
    array: Slot,
    record: Slot,
}

impl<'a> Generator<'a, '_> {
    /// Evaluates a target that is no pattern.
    fn target_place(&mut self, target: &Target<'a>, mode: Mode) -> Option<Place<'a>> {
        Some(match *target {
            Target::Binding(id) if mode == Mode::Initialize => Place::Declared(Name::bound(id)),
            Target::Binding(id) => self.name_place(Name::bound(id)),
            Target::Identifier(id) => self.name_place(Name::used(id)),
            Target::Member(member) => self.member_place(member.to_member_expression(), false),
            Target::Array(_) | Target::Object(_) => return None,
        })
    }

    /// `value →`. `source` is the expression that gave the value, for messages.
    pub(super) fn bind(
        &mut self,
        target: &Target<'a>,
        mode: Mode,
        source: Option<Span>,
        span: Span,
    ) {
        let temporaries = self.next_temporary;
        match target {
            Target::Array(pattern) => self.array_pattern(pattern, mode, source),
            Target::Object(pattern) => self.object_pattern(pattern, mode, source),
            _ => {
                let place = self.target_place(target, mode).expect("it is no pattern");
                self.store_from_below(place, span);
            }
        }
        self.next_temporary = temporaries;
    }

    /// As [`Self::bind`], for a value that `fetch` pushes once the target is evaluated.
    pub(super) fn assign(
        &mut self,
        target: &Target<'a>,
        mode: Mode,
        source: Option<Span>,
        span: Span,
        fetch: impl FnOnce(&mut Self),
    ) {
        let place = self.target_place(target, mode);
        fetch(self);
        match place {
            Some(place) => self.store(place, span),
            None => self.bind(target, mode, source, span),
        }
    }

    pub(super) fn element(
        &mut self,
        element: &Element<'a>,
        mode: Mode,
        fetch: impl FnOnce(&mut Self),
    ) {
        let span = element.span;
        self.assign(&element.target, mode, None, span, |this| {
            fetch(this);
            let Some(default) = element.default else {
                return;
            };
            let is_given = this.code.label();
            this.jump_if_type(Op::Pick(0), TypeName::Undefined, false, is_given, span);
            this.emit(Op::Pop, span);
            this.value(default);
            this.code.bind(is_given);
        });
    }

    fn object_pattern(
        &mut self,
        pattern: &Pattern<'a, (Key<'a>, Element<'a>)>,
        mode: Mode,
        source: Option<Span>,
    ) {
        let (is_present, span) = (self.code.label(), pattern.span);
        let object = Op::GetLocal(self.stash(span));
        self.jump_if_nullish(object, false, is_present, span);
        let property = match pattern.items.first() {
            Some((Key::Name(name), _)) => Op::Constant(self.code.string(name)),
            _ => Op::Undefined,
        };
        let quoted = source.map_or(Op::Undefined, |source| self.text(self.quote(source)));
        self.call_private("$notDestructurable", &[object, property, quoted], span);
        self.emit(Op::Throw, span);
        self.code.bind(is_present);

        let mut keys = Vec::new();
        for &(key, ref element) in &pattern.items {
            let span = element.span;
            match key {
                Key::Name(name) => {
                    keys.push(Op::Constant(self.code.string(name)));
                    self.element(element, mode, |this| {
                        this.emit(object, span);
                        this.emit_named(Op::GetNamed, name, span);
                    });
                }
                Key::Computed(expression) => {
                    self.key(key, object, expression.span());
                    let key = Op::GetLocal(self.stash(span));
                    keys.push(key);
                    self.element(element, mode, |this| {
                        this.emit_all([object, key, Op::GetKeyed], span)
                    });
                }
            }
        }
        if let Some(rest) = &pattern.rest {
            self.assign(rest, mode, None, span, |this| {
                this.begin_private("$restProperties", span);
                this.emit_all([object, Op::ArrayLiteral(0)], span);
                for batch in keys.chunks(super::literals::BATCH) {
                    batch.iter().for_each(|&key| this.emit(key, span));
                    this.emit(Op::AppendElements(batch.len() as u16), span);
                }
                this.emit(Op::Call(2), span);
            });
        }
    }

    fn array_pattern(
        &mut self,
        pattern: &Pattern<'a, Option<Element<'a>>>,
        mode: Mode,
        source: Option<Span>,
    ) {
        let (is_open, span) = (self.code.label(), pattern.span);
        let sequence = Sequence {
            array: self.stash(span),
            record: self.temporary(),
        };
        let (array, record) = (Op::GetLocal(sequence.array), Op::GetLocal(sequence.record));
        self.iterator_method(array, "$iterator", span);
        self.emit(Op::SetLocal(sequence.record), span);
        self.emit(Op::Undefined, span);
        self.call_private("$iteratesByIndex", &[record], span);
        self.code.jump_if(true, is_open, span);
        self.emit(Op::Pop, span);
        let quoted = source.map_or(Op::Undefined, |source| self.text(self.quote(source)));
        self.call_private("$openIterator", &[array, record, quoted], span);
        self.code.bind(is_open);
        self.emit(Op::SetLocal(sequence.record), span);

        let close = |this: &mut Self, threw: &[Op]| {
            let is_closed = this.code.label();
            this.jump_if_nullish(record, true, is_closed, span);
            this.begin_private("$finishIterator", span);
            this.emit(record, span);
            threw.iter().for_each(|&op| this.emit(op, span));
            this.emit_all([Op::Call(2), Op::Pop], span);
            this.code.bind(is_closed);
        };
        let is_quiet =
            |target: &Target| mode == Mode::Initialize && matches!(target, Target::Binding(_));
        let mut elements = pattern.items.iter().flatten();
        if elements.all(|element| element.default.is_none() && is_quiet(&element.target))
            && pattern.rest.as_deref().is_none_or(is_quiet)
        {
            // Only the iterator can throw, and then it is not to be closed.
            self.array_elements(pattern, sequence, mode);
            return close(self, &[Op::Boolean(false)]);
        }
        let spilled = self.spill(span);
        let context = self.save_context(span);
        self.protect(
            context,
            span,
            |this| this.array_elements(pattern, sequence, mode),
            |this, outcome| {
                close(
                    this,
                    &[
                        Op::GetLocal(outcome.token),
                        Op::Int32(THREW),
                        Op::Compare(CompareOp::StrictEqual),
                    ],
                );
            },
        );
        self.reload(spilled);
    }

    fn array_elements(
        &mut self,
        pattern: &Pattern<'a, Option<Element<'a>>>,
        sequence: Sequence,
        mode: Mode,
    ) {
        let (array, record, span) = (
            Op::GetLocal(sequence.array),
            Op::GetLocal(sequence.record),
            pattern.span,
        );
        let count = pattern.items.len() as i32;
        for (index, item) in (0..).zip(&pattern.items) {
            let is_last = index + 1 == count && pattern.rest.is_none();
            match item {
                Some(element) => self.element(element, mode, |this| {
                    this.step(sequence, index, true, is_last, element.span)
                }),
                None => {
                    self.step(sequence, index, false, is_last, span);
                    self.emit(Op::Pop, span);
                }
            }
        }
        if let Some(rest) = &pattern.rest {
            self.assign(rest, mode, None, span, |this| {
                this.call_private("$restElements", &[record, array, Op::Int32(count)], span)
            });
        }
    }

    /// `→ value`. A hole, which does not read, still has an array's iterator get the element.
    fn step(&mut self, sequence: Sequence, index: i32, reads: bool, is_last: bool, span: Span) {
        let [generic, exhausted, done] = [(); 3].map(|()| self.code.label());
        self.jump_if_nullish(Op::GetLocal(sequence.record), false, generic, span);
        self.emit(Op::Int32(index + 1), span);
        self.jump_unless_within(sequence.array, exhausted, span);
        self.emit_all(
            [Op::GetLocal(sequence.array), Op::Int32(index), Op::GetKeyed],
            span,
        );
        self.code.jump(done, span);
        self.code.bind(exhausted);
        if !is_last {
            // An iterator that is done stays so, even if its array grows.
            self.emit_named(Op::Constant, "", span);
            self.emit(Op::SetLocal(sequence.array), span);
        }
        self.emit(Op::Undefined, span);
        self.code.jump(done, span);
        self.code.bind(generic);
        self.call_private(
            "$stepIterator",
            &[Op::GetLocal(sequence.record), Op::Boolean(reads)],
            span,
        );
        self.code.bind(done);
    }
}
