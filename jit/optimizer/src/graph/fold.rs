//! Constant folding and local simplification, which the builder and value numbering share.

use hotstep_layout::{CellKind, Value, exact_int32, to_int32};
use hotstep_records::Representation;

use super::{
    Accept, Checks, Condition, DoubleOp, Graph, Inputs, Int32Op, NodeId, Op, Relation, Test, Type,
    WordOp,
};

impl Relation {
    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Relation::Equal => a == b,
            Relation::Less => a < b,
            Relation::LessOrEqual => a <= b,
        }
    }
}

impl Graph {
    /// The value before it was boxed, if it was.
    pub fn unboxed(&self, id: NodeId) -> NodeId {
        if self[id].op == Op::Box {
            self[id].inputs[0]
        } else {
            id
        }
    }

    /// Likewise, and for a constant, the same in the representation that suits it.
    pub fn unwrapped(&mut self, id: NodeId) -> NodeId {
        let value = self
            .value(id)
            .filter(|_| self[id].representation == Representation::Tagged);
        match (
            value.and_then(Value::as_number),
            value.and_then(Value::as_boolean),
        ) {
            (Some(number), _) => self.number(number),
            (_, Some(boolean)) => self.boolean(boolean),
            _ => self.unboxed(id),
        }
    }

    /// Whether an operation on these inputs is a guard, and so needs a frame state.
    pub fn can_fail(&self, op: Op, inputs: &[NodeId]) -> bool {
        let first = || &self[inputs[0]];
        match op {
            Op::ToInt32 { .. } => first().representation != Representation::Int32,
            Op::ToDouble(accept) | Op::Truncate(accept) => match first().representation {
                Representation::Tagged => true,
                Representation::Boolean => accept == Accept::Numbers,
                _ => false,
            },
            Op::Int32(_, checks) => checks != Checks::NONE,
            Op::Check(..)
            | Op::CheckBounds
            | Op::CheckElements(_)
            | Op::Lengthen { .. }
            | Op::Spend { .. }
            | Op::Exit(_) => true,
            _ => false,
        }
    }

    /// Gives a guard a weaker operation, and takes its state away if that cannot fail.
    pub fn set_op(&mut self, id: NodeId, op: Op) {
        self[id].op = op;
        if !self.can_fail(op, &self[id].inputs) {
            self[id].state = None;
        }
    }

    /// Rewrites an operation into a simpler form. If some node already has its value, returns that.
    pub fn simplify(&mut self, op: &mut Op, inputs: &mut Inputs) -> Option<NodeId> {
        if let Op::Int32(operator @ (Int32Op::Or | Int32Op::Xor), checks) = *op
            && let Some(rotation) = [(0, 1), (1, 0)]
                .into_iter()
                .find_map(|(left, right)| self.rotation(operator, inputs[left], inputs[right]))
        {
            (*op, *inputs) = (Op::Int32(Int32Op::RotateRight, checks), rotation);
        }
        match *op {
            Op::Box => self.simplify_box(inputs[0]),
            Op::ToInt32 { .. }
            | Op::ToDouble(_)
            | Op::Truncate(_)
            | Op::CaseIndex(_)
            | Op::Unbox => self.simplify_conversion(*op, &mut inputs[0]),
            Op::AdmitElement { ref mut is_number } => {
                let value = &self[self.unboxed(inputs[3])];
                *is_number |= value.ty.is_within(Type::NUMBER);
                let is_int32 = value.representation == Representation::Int32
                    || self
                        .value(inputs[3])
                        .is_some_and(|it| it.as_int32().is_some());
                is_int32.then_some(inputs[2])
            }
            Op::HoleToUndefined => {
                (!self[inputs[0]].ty.intersects(Type::EMPTY)).then_some(inputs[0])
            }
            Op::Int32(operator, ref mut checks) => self.simplify_int32(operator, checks, inputs),
            Op::Double(operator) => self.simplify_double(operator, inputs),
            Op::Word(operator) => self.simplify_word(operator, inputs),
            Op::BigIntBits => self.word_of(inputs[0]).map(|(bits, _)| bits),
            Op::CheckBounds => {
                let (index, length) = (self.bits32(inputs[0])?, self.bits32(inputs[1])?);
                (0..length).contains(&index).then_some(inputs[0])
            }
            Op::Flatten => {
                matches!(self[inputs[0]].op, Op::Flatten | Op::SingleCharacter).then_some(inputs[0])
            }
            Op::Test(condition) => {
                let condition = self.simplify_condition(condition, inputs);
                *op = Op::Test(condition);
                let answer = self.decide(condition, inputs, self[inputs[0]].ty)?;
                Some(self.boolean(answer))
            }
            Op::Check(condition, _) | Op::Branch(condition) => {
                *op = op.with_condition(self.simplify_condition(condition, inputs));
                None
            }
            _ => None,
        }
    }

    /// The value and the count, if `operator` joins its two shifts into a rotation to the right.
    fn rotation(&self, operator: Int32Op, left: NodeId, right: NodeId) -> Option<Inputs> {
        let (left, right) = match self[right].op {
            Op::Truncate(_) | Op::ToInt32 { .. } => (&self[left], &self[self[right].inputs[0]]),
            _ => (&self[left], &self[right]),
        };
        let (Op::Int32(Int32Op::ShiftLeft, _), Op::Int32(Int32Op::ShiftRightUnsigned, _)) =
            (left.op, right.op)
        else {
            return None;
        };
        let (up, down) = (left.inputs[1], right.inputs[1]);
        let is_rest_of = |rest: NodeId, count| {
            matches!(self[rest].op, Op::Int32(Int32Op::Subtract, _))
                && self.bits32(self[rest].inputs[0]) == Some(32)
                && self[rest].inputs[1] == count
        };
        let are_complements = match self.bits32(up).zip(self.bits32(down)) {
            Some((up, down)) => (up & 31) + (down & 31) == 32,
            // A count of zero gives the value twice, which only `|` makes the value of.
            None => operator == Int32Op::Or && (is_rest_of(up, down) || is_rest_of(down, up)),
        };
        (are_complements && left.inputs[0] == right.inputs[0]).then(|| right.inputs.clone())
    }

    fn simplify_box(&mut self, input: NodeId) -> Option<NodeId> {
        if self[input].representation == Representation::Tagged {
            return Some(input);
        }
        let value = self.value(input)?;
        Some(self.tagged(value, self[input].ty))
    }

    fn simplify_conversion(&mut self, op: Op, input: &mut NodeId) -> Option<NodeId> {
        // Look through what changes only the representation.
        loop {
            let node = &self[*input];
            let is_widened = matches!(node.op, Op::ToDouble(_))
                && matches!(
                    self[node.inputs[0]].representation,
                    Representation::Int32 | Representation::Uint32
                );
            if node.op != Op::Box && (!is_widened || matches!(op, Op::ToDouble(_))) {
                break;
            }
            *input = node.inputs[0];
        }
        if op.result().map(|(representation, _)| representation)
            == Some(self[*input].representation)
        {
            return Some(*input);
        }
        let number = match (self.value(*input)?, op) {
            (value, _) if value.is_number() => value.as_number()?,
            (value, Op::ToDouble(Accept::Oddballs) | Op::Truncate(Accept::Oddballs)) => match value
            {
                Value::UNDEFINED => f64::NAN,
                Value::NULL | Value::FALSE => 0.0,
                Value::TRUE => 1.0,
                _ => return None,
            },
            _ => return None,
        };
        Some(match op {
            Op::ToDouble(_) => self.double(number),
            Op::Truncate(_) => self.int32(to_int32(number)),
            _ => self.int32(exact_int32(number)?),
        })
    }

    fn simplify_int32(
        &mut self,
        operator: Int32Op,
        checks: &mut Checks,
        inputs: &mut Inputs,
    ) -> Option<NodeId> {
        use Int32Op::*;
        if matches!(operator, Add | Multiply | And | Or | Xor | Min | Max)
            && self.bits(inputs[0]).is_some()
        {
            inputs.swap(0, 1);
        }
        let right = self.bits32(*inputs.last()?)?;
        if let Some(left) = self.bits32(inputs[0]) {
            let (a, b) = (f64::from(left), f64::from(right));
            let exact = match operator {
                Add => a + b,
                Subtract => a - b,
                Multiply if *checks == Checks::NONE => f64::from(left.wrapping_mul(right)),
                Multiply => a * b,
                Divide => a / b,
                Remainder => a % b,
                DivideUnsigned => f64::from(left as u32) / f64::from(right as u32),
                RemainderUnsigned => f64::from(left as u32) % f64::from(right as u32),
                And => f64::from(left & right),
                Or => f64::from(left | right),
                Xor => f64::from(left ^ right),
                ShiftLeft => f64::from(left.wrapping_shl(right as u32)),
                ShiftRight => f64::from(left.wrapping_shr(right as u32)),
                ShiftRightUnsigned => {
                    return Some(self.uint32((left as u32).wrapping_shr(right as u32)));
                }
                RotateRight => f64::from(left.rotate_right(right as u32)),
                FloorDivide => (a / b).floor(),
                LeadingZeros => f64::from(left.leading_zeros()),
                Min => a.min(b),
                Max => a.max(b),
                Abs => a.abs(),
            };
            let result = if *checks == Checks::NONE {
                to_int32(exact)
            } else {
                exact_int32(exact)?
            };
            return Some(self.int32(result));
        }
        if matches!(operator, Multiply | Divide) && right > 0 {
            checks.minus_zero = false;
        }
        // `x | 0` is how a script says that it needs only the low bits, so it stays until that has been made use of.
        let may_relax = matches!(
            self[inputs[0]].op,
            Op::Int32(..)
                | Op::ToInt32 {
                    is_result: true,
                    ..
                }
        ) && self[inputs[0]].state.is_some();
        let is_identity = match operator {
            Or | ShiftRight if may_relax => false,
            Add | Subtract | Or | Xor => right == 0,
            ShiftLeft | ShiftRight => right & 31 == 0,
            Multiply | Divide => right == 1,
            And => right == -1,
            _ => false,
        };
        (is_identity && self[inputs[0]].representation == Representation::Int32)
            .then_some(inputs[0])
    }

    fn simplify_double(&mut self, operator: DoubleOp, inputs: &[NodeId]) -> Option<NodeId> {
        let a = f64::from_bits(self.bits(inputs[0])?);
        let b = f64::from_bits(self.bits(*inputs.last()?)?);
        let result = match operator {
            DoubleOp::Add => a + b,
            DoubleOp::Subtract => a - b,
            DoubleOp::Multiply => a * b,
            DoubleOp::Divide => a / b,
            DoubleOp::Negate => -a,
            DoubleOp::Abs => a.abs(),
            DoubleOp::Sqrt => a.sqrt(),
            DoubleOp::Floor => a.floor(),
            DoubleOp::Ceil => a.ceil(),
            DoubleOp::Trunc => a.trunc(),
            DoubleOp::Fround => f64::from(a as f32),
            DoubleOp::Min | DoubleOp::Max | DoubleOp::Round => return None,
        };
        Some(self.double(result))
    }

    /// The bits of a BigInt that this code makes from a word, and whether they are signed.
    pub fn word_of(&self, bigint: NodeId) -> Option<(NodeId, bool)> {
        match self[bigint].op {
            Op::NewBigInt { is_signed } => Some((self[bigint].inputs[0], is_signed)),
            _ => None,
        }
    }

    fn simplify_word(&mut self, operator: WordOp, inputs: &mut Inputs) -> Option<NodeId> {
        use WordOp::*;
        if matches!(operator, Add | Multiply | And | Or | Xor) && self.bits(inputs[0]).is_some() {
            inputs.swap(0, 1);
        }
        let (a, b) = (self.bits(inputs[0])?, self.bits(*inputs.last()?)?);
        let result = match operator {
            Add => a.wrapping_add(b),
            Subtract => a.wrapping_sub(b),
            Multiply => a.wrapping_mul(b),
            DivideUnsigned => a.checked_div(b)?,
            RemainderUnsigned => a.checked_rem(b)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft => a.wrapping_shl(b as u32),
            ShiftRight => a.cast_signed().wrapping_shr(b as u32).cast_unsigned(),
            ShiftRightUnsigned => a.wrapping_shr(b as u32),
            LeadingZeros => a.leading_zeros().into(),
        };
        Some(self.word(result as usize))
    }

    /// An equivalent condition that is cheaper to test, with its inputs.
    pub fn simplify_condition(&mut self, condition: Condition, inputs: &mut Inputs) -> Condition {
        let Condition { test, sense } = condition;
        match (test, self.word_of(inputs[0])) {
            (Test::FitsWord { is_signed }, Some((bits, made_signed)))
                if is_signed != made_signed =>
            {
                *inputs = Inputs::from_slice(&[bits, self.word(0)]);
                return Test::Int64(Relation::Less).is(!sense);
            }
            (Test::Truthy, Some((bits, _))) => {
                *inputs = Inputs::from_slice(&[bits, self.word(0)]);
                return Test::Int64(Relation::Equal).is(!sense);
            }
            _ => {}
        }
        let first = self.unboxed(inputs[0]);
        match (test, self[first].representation) {
            (
                Test::Truthy,
                Representation::Int32 | Representation::Uint32 | Representation::Boolean,
            ) => {
                *inputs = Inputs::from_slice(&[first, self.int32(0)]);
                self.simplify_condition(Test::Int32(Relation::Equal).is(!sense), inputs)
            }
            (Test::Int32(Relation::Equal), Representation::Boolean) => {
                match (self[first].op, self.bits32(inputs[1])) {
                    (Op::Test(inner), Some(expected @ 0..=1)) if !inner.test.reads_heap() => {
                        *inputs = self[first].inputs.clone();
                        inner.test.is(inner.sense == (sense == (expected == 1)))
                    }
                    _ => condition,
                }
            }
            (Test::SameBits, _) => {
                if self.bits(inputs[0]).is_some() {
                    inputs.swap(0, 1);
                }
                let left = self.unboxed(inputs[0]);
                match self.value(inputs[1]).and_then(Value::as_boolean) {
                    Some(expected) if self[left].representation == Representation::Boolean => {
                        *inputs = Inputs::from_slice(&[left, self.int32(expected.into())]);
                        self.simplify_condition(Test::Int32(Relation::Equal).is(sense), inputs)
                    }
                    _ => condition,
                }
            }
            (Test::Double(relation), _) => {
                for (representation, narrow) in [
                    (Representation::Int32, Test::Int32(relation)),
                    (Representation::Uint32, Test::Uint32(relation)),
                ] {
                    if let Some(left) = self.narrowed(inputs[0], representation)
                        && let Some(right) = self.narrowed(inputs[1], representation)
                    {
                        *inputs = Inputs::from_slice(&[left, right]);
                        return narrow.is(sense);
                    }
                }
                condition
            }
            _ => condition,
        }
    }

    /// The int32 or uint32 that a double was made from.
    pub fn narrowed(&mut self, double: NodeId, representation: Representation) -> Option<NodeId> {
        match self[double].op {
            Op::ToDouble(_) => Some(self[double].inputs[0])
                .filter(|&input| self[input].representation == representation),
            Op::Constant(bits) if representation == Representation::Int32 => {
                Some(self.int32(exact_int32(f64::from_bits(bits))?))
            }
            Op::Constant(bits) => {
                let whole = f64::from_bits(bits) as u32;
                (f64::from(whole).to_bits() == bits).then(|| self.uint32(whole))
            }
            _ => None,
        }
    }

    /// Whether a condition holds, if that is certain. `known` is what the first input may be.
    pub fn decide(&self, condition: Condition, inputs: &[NodeId], known: Type) -> Option<bool> {
        let both = |read: fn(&Graph, NodeId) -> Option<u64>| {
            Some((read(self, inputs[0])?, read(self, inputs[1])?))
        };
        let answer = match condition.test {
            Test::Int32(relation) => {
                both(Graph::bits).map(|(a, b)| relation.holds(a as i32, b as i32))?
            }
            Test::Uint32(relation) => {
                both(Graph::bits).map(|(a, b)| relation.holds(a as u32, b as u32))?
            }
            Test::Double(relation) => both(Graph::bits)
                .map(|(a, b)| relation.holds(f64::from_bits(a), f64::from_bits(b)))?,
            Test::Int64(relation) => {
                both(Graph::bits).map(|(a, b)| relation.holds(a as i64, b as i64))?
            }
            Test::Uint64(relation) => both(Graph::bits).map(|(a, b)| relation.holds(a, b))?,
            Test::FitsWord { is_signed } if self[inputs[0]].op == (Op::NewBigInt { is_signed }) => {
                true
            }
            Test::SameBits if inputs[0] == inputs[1] => true,
            Test::SameBits if !known.intersects(self[inputs[1]].ty) => false,
            Test::SameBits => self.value(inputs[0])? == self.value(inputs[1])?,
            Test::NeedsDeepEquality
                if !(known & self[inputs[1]].ty).intersects(Type::WITHOUT_IDENTITY) =>
            {
                false
            }
            Test::Is(ty) if known.is_within(ty) => true,
            Test::Is(ty) if !known.intersects(ty) => false,
            Test::IsInt32
                if self[self.unboxed(inputs[0])].representation == Representation::Int32 =>
            {
                true
            }
            Test::IsInt32 if !known.intersects(Type::NUMBER) => false,
            Test::IsInt32 => self.value(inputs[0])?.as_exact_int32().is_some(),
            Test::Truthy if known.is_within(Type::OBJECT | Type::SYMBOL) => true,
            Test::Truthy if known.is_within(Type::NULLISH) => false,
            Test::Truthy => {
                let value = self.value(inputs[0])?;
                value
                    .as_boolean()
                    .or(value.as_number().map(|n| n != 0.0 && !n.is_nan()))?
            }
            Test::Shape(_) | Test::Kind(_) | Test::InheritsFrom(_)
                if !known.intersects(Type::OBJECT) =>
            {
                false
            }
            Test::Kind(kind) => match self[inputs[0]].op {
                Op::Allocate { header, .. } => super::is_header_of(header, kind),
                Op::Arguments { is_rest, .. } if kind == CellKind::Array => is_rest,
                _ => return None,
            },
            _ => return None,
        };
        Some(answer == condition.sense)
    }
}
