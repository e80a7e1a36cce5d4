//! Emits tests, for branches, guards and booleans alike. What the input is known to be spares parts of them.

use hotstep_codegen::{has_kind, has_shape, is_object, is_value};
use hotstep_layout::cell::{function, header, string};
use hotstep_layout::{CellKind, ShapeId, Value};
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Cond, FloatCond, Gpr, Label, Mem, Test as Flags};

use super::emit::Generator;
use crate::graph::{Condition, Graph, Relation, Test, Type};

/// Whether a test takes a general temporary, after its inputs.
pub fn needs_temporary(graph: &Graph, test: Test, known: Type) -> bool {
    match test {
        Test::Shape(shapes) => graph[shapes].len() > 1,
        Test::Truthy => truthy_types(known).is_none(),
        Test::NeedsDeepEquality | Test::IsInt32 | Test::InheritsFrom(_) | Test::FitsWord { .. } => {
            true
        }
        _ => false,
    }
}

/// If the type of a value tells its truth, the types that are true.
fn truthy_types(known: Type) -> Option<Type> {
    (!known.intersects(Type::WITHOUT_IDENTITY | Type::BOOLEAN)).then_some(Type::CELL)
}

fn with_sense(flags: Flags, sense: bool) -> Flags {
    if sense { flags } else { flags.negated() }
}

/// The two ends of a test that takes several branches. The last of them falls through to one.
#[derive(Clone, Copy)]
struct Ends {
    yes: Label,
    no: Label,
    sense: bool,
    target: Label,
}

impl Generator<'_, '_, '_> {
    /// The test as one comparison, if it is one.
    fn comparison(&self, test: Test) -> Option<Flags> {
        let integers = |relation, [less, less_or_equal]: [Cond; 2], width| {
            let cond = match relation {
                Relation::Equal => Cond::Equal,
                Relation::Less => less,
                Relation::LessOrEqual => less_or_equal,
            };
            Flags::cmp(cond, width, self.operand(0), self.operand(1))
        };
        let (signed, unsigned) = (
            [Cond::Less, Cond::LessOrEqual],
            [Cond::Below, Cond::BelowOrEqual],
        );
        Some(match test {
            Test::Int32(relation) => integers(relation, signed, W32),
            Test::Uint32(relation) => integers(relation, unsigned, W32),
            Test::Int64(relation) => integers(relation, signed, W64),
            Test::Uint64(relation) => integers(relation, unsigned, W64),
            Test::SameBits => integers(Relation::Equal, unsigned, W64),
            Test::Double(relation) => {
                let cond = match relation {
                    Relation::Equal => FloatCond::Equal,
                    Relation::Less => FloatCond::Less,
                    Relation::LessOrEqual => FloatCond::LessOrEqual,
                };
                Flags::Float(cond, self.fpr(0), self.fpr(1))
            }
            Test::Truthy
                if self.graph[self.node]
                    .known
                    .is_within(Type::BOOLEAN | Type::NULLISH) =>
            {
                is_value(self.gpr(0), Value::TRUE)
            }
            Test::Template(template) => {
                Flags::eq(W64, Mem::at(self.gpr(0), function::TEMPLATE), template)
            }
            _ => return None,
        })
    }

    pub fn select(&mut self, Condition { test, sense }: Condition) {
        let flags = with_sense(self.comparison(test).expect("one comparison"), sense);
        let (result, yes, no) = (self.result(), self.operand(2), self.operand(3));
        self.e.select(flags, result, yes, no);
    }

    pub fn materialize(&mut self, Condition { test, sense }: Condition) {
        let result = self.result();
        if let Some(flags) = self.comparison(test) {
            return self.e.set(with_sense(flags, sense), result);
        }
        let (fails, done) = (self.e.new_label(), self.e.new_label());
        self.branch_if(test, !sense, fails);
        self.e.mov(W32, result, 1);
        self.e.jump(done);
        self.e.bind(fails);
        self.e.mov(W32, result, 0);
        self.e.bind(done);
    }

    /// Jumps to `target` if the current instruction's test gives `sense`.
    pub fn branch_if(&mut self, test: Test, sense: bool, target: Label) {
        if let Some(flags) = self.comparison(test) {
            return self.e.branch(with_sense(flags, sense), target);
        }
        let (value, known, next) = (self.gpr(0), self.graph[self.node].known, self.e.new_label());
        let (yes, no) = if sense {
            (target, next)
        } else {
            (next, target)
        };
        let ends = Ends {
            yes,
            no,
            sense,
            target,
        };
        match test {
            Test::Is(ty) => self.test_type(value, ty, known, ends),
            Test::Truthy => match truthy_types(known) {
                Some(ty) => self.test_type(value, ty, known, ends),
                None => {
                    let temp = self.gpr(1);
                    match self.graph.truths.get(&self.node) {
                        Some(&met) => self
                            .e
                            .branch_on_expected_truth(value, temp, met, sense, target),
                        None => self.e.branch_on_truth(value, temp, sense, target),
                    }
                }
            },
            Test::Shape(shapes) => self.test_shapes(value, &self.graph[shapes], known, ends),
            Test::Kind(kind) => {
                self.branch_unless_cell(value, known, no);
                self.conclude(has_kind(value, kind), ends);
            }
            Test::IsInt32 => {
                let (temp, double) = (self.gpr(1), self.fpr(2));
                self.e.unbox_int32(temp, value, double, no);
                self.conclude_with(true, ends);
            }
            Test::FitsWord { is_signed } => {
                self.branch_unless_word(is_signed, no);
                self.conclude_with(true, ends);
            }
            Test::NeedsDeepEquality => self.test_deep_equality(ends),
            Test::InheritsFrom(table) => self.test_inheritance(table, known, ends),
            _ => unreachable!("{test:?} is one comparison"),
        }
        self.e.bind(next);
    }

    fn conclude(&mut self, flags: Flags, ends: Ends) {
        self.e.branch(with_sense(flags, ends.sense), ends.target);
    }

    fn conclude_with(&mut self, answer: bool, ends: Ends) {
        if answer == ends.sense {
            self.e.jump(ends.target);
        }
    }

    fn branch_unless_cell(&mut self, value: Gpr, known: Type, target: Label) {
        if !known.is_within(Type::CELL | Type::EMPTY) {
            let is_cell = self.e.is_cell(value);
            self.e.branch(is_cell.negated(), target);
        }
    }

    /// Splits off one class of values after another, until what is left is all in `ty` or all outside it.
    fn test_type(&mut self, value: Gpr, ty: Type, known: Type, ends: Ends) {
        // Only a test for it can meet an empty value.
        let mut left = if ty.intersects(Type::EMPTY) {
            known
        } else {
            known - Type::EMPTY
        };
        let at_most = |last: Value| Flags::cmp(Cond::BelowOrEqual, W64, value, last.bits());
        // Each with what must have been ruled out before it is valid. The widest come first.
        let not_cell = Type::ANY - Type::CELL;
        let classes = [
            (Type::EMPTY, Type::NONE, is_value(value, Value::EMPTY)),
            (Type::NUMBER, Type::NONE, self.e.is_number(value)),
            (Type::ODDBALL, Type::EMPTY, at_most(Value::UNDEFINED)),
            (Type::CELL, Type::EMPTY, self.e.is_cell(value)),
            (
                Type::NUMBER | Type::ODDBALL,
                Type::EMPTY,
                self.e.is_cell(value).negated(),
            ),
            (Type::OBJECT, not_cell, is_object(value)),
            (Type::STRING, not_cell, has_kind(value, CellKind::String)),
            (
                Type::FUNCTION,
                not_cell,
                has_kind(value, CellKind::Function),
            ),
            (Type::SYMBOL, not_cell, has_kind(value, CellKind::Symbol)),
            (Type::BIGINT, not_cell, has_kind(value, CellKind::BigInt)),
            (Type::NULL, Type::NONE, is_value(value, Value::NULL)),
            (
                Type::UNDEFINED,
                Type::NONE,
                is_value(value, Value::UNDEFINED),
            ),
            (
                Type::BOOLEAN,
                Type::EMPTY | Type::NULL,
                at_most(Value::TRUE),
            ),
        ];
        let is_uniform = |part: Type| part.is_within(ty) || !part.intersects(ty);
        while !is_uniform(left) {
            let usable = classes.iter().filter(|&&(class, excluded, _)| {
                left.intersects(class) && !left.intersects(excluded) && is_uniform(left & class)
            });
            // Best is one that ends the test; then one that makes the cell's kind readable, or takes a wanted class away.
            let rank = |&&(class, ..): &&(Type, Type, Flags)| {
                let rest = left - class;
                let tells_cells_apart = !is_uniform(left & Type::CELL);
                let is_odd_one_out =
                    (left & class).is_within(ty) != (left & Type::CELL).is_within(ty);
                (
                    !is_uniform(rest),
                    !(tells_cells_apart && rest.is_within(Type::CELL)),
                    !is_odd_one_out,
                )
            };
            let &(class, _, flags) = usable.min_by_key(rank).expect("every type has a test");
            let answer = (left & class).is_within(ty);
            left = left - class;
            if is_uniform(left) {
                return self.conclude(with_sense(flags, answer), ends);
            }
            self.e
                .branch(flags, if answer { ends.yes } else { ends.no });
        }
        self.conclude_with(left.is_within(ty), ends);
    }

    fn test_shapes(&mut self, value: Gpr, shapes: &[ShapeId], known: Type, ends: Ends) {
        self.branch_unless_cell(value, known, ends.no);
        let (last, others) = shapes.split_last().expect("a shape");
        if others.is_empty() {
            return self.conclude(has_shape(value, *last), ends);
        }
        let shape = self.gpr(1);
        self.e.mov(W32, shape, Mem::at(value, header::SHAPE));
        others
            .iter()
            .for_each(|other| self.e.branch(Flags::eq(W32, shape, other.0), ends.yes));
        self.conclude(Flags::eq(W32, shape, last.0), ends);
    }

    /// Bits decide unless a double meets a number, two strings of one length are not both atoms, or one
    /// is a BigInt.
    fn test_deep_equality(&mut self, ends: Ends) {
        let node = &self.graph[self.node];
        let (a, b, temp) = (self.gpr(0), self.gpr(1), self.gpr(2));
        let types = [node.known, self.graph[node.inputs[1]].ty];
        let (shared, strings) = (types[0] & types[1], self.e.new_label());
        if shared.intersects(Type::NUMBER) {
            let (is_number, is_int32) = (
                [a, b].map(|value| self.e.is_number(value)),
                self.e.is_int32(temp),
            );
            self.e.branch(is_number[0].negated(), strings);
            self.e.branch(is_number[1].negated(), ends.no);
            self.e.and(W64, temp, a, b);
            self.e.branch(is_int32, ends.no);
            self.e.jump(ends.yes);
        }
        self.e.bind(strings);
        if !shared.intersects(Type::STRING | Type::BIGINT) {
            return self.conclude_with(false, ends);
        }
        self.e.branch(Flags::eq(W64, a, b), ends.no);
        for (value, ty) in [a, b]
            .into_iter()
            .zip(types)
            .filter(|&(_, ty)| ty != Type::STRING)
        {
            self.branch_unless_cell(value, ty, ends.no);
            if value == a && shared.intersects(Type::BIGINT) {
                self.e.branch(has_kind(a, CellKind::BigInt), ends.yes);
            }
            self.e
                .branch(has_kind(value, CellKind::String).negated(), ends.no);
        }
        self.e.mov(W32, temp, Mem::at(a, string::LENGTH));
        self.e
            .branch(Flags::ne(W32, temp, Mem::at(b, string::LENGTH)), ends.no);
        self.e.branch(
            Flags::byte_no_bits(Mem::at(a, header::FLAGS), string::ATOM),
            ends.yes,
        );
        self.conclude(
            Flags::byte_no_bits(Mem::at(b, header::FLAGS), string::ATOM),
            ends,
        );
    }

    fn test_inheritance(&mut self, table_address: usize, known: Type, ends: Ends) {
        let (value, prototype, table, link) = (self.gpr(0), self.gpr(1), self.gpr(2), self.gpr(3));
        self.branch_unless_cell(value, known, ends.no);
        if !known.is_within(Type::OBJECT) {
            self.e.branch(is_object(value).negated(), ends.no);
        }
        self.e.mov(W64, table, table_address);
        self.e.mov(W64, table, Mem::at(table, 0));
        self.e.mov(W64, link, value);
        let next = self.e.here();
        self.e.mov(W32, link, Mem::at(link, header::SHAPE));
        self.e.mov(W64, link, Mem::indexed(table, link, 3, 0));
        self.e.branch(Flags::eq(W64, link, prototype), ends.yes);
        self.e.branch(is_value(link, Value::NULL).negated(), next);
        self.conclude_with(false, ends);
    }
}
