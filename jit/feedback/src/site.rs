//! The feedback of one function: a site for each operation that has a slow path, and counts.

use std::cell::Cell;

use hotstep_bytecode::{BinaryOp, BytecodeOffset, Op};
use hotstep_layout::{DenseKind, ShapeId, Value};

use crate::{Case, CaseLink};

macro_rules! bit_set {
    ($(#[$doc:meta])* $set:ident { $($(#[$member_doc:meta])* $member:ident = $bit:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $set(pub u8);

        impl $set {
            pub const NONE: $set = $set(0);
            $($(#[$member_doc])* pub const $member: $set = $set(1 << $bit);)*

            pub const fn intersects(self, other: $set) -> bool {
                self.0 & other.0 != 0
            }

            pub const fn is_within(self, other: $set) -> bool {
                self.0 & !other.0 == 0
            }
        }

        impl std::ops::BitOr for $set {
            type Output = $set;

            fn bitor(self, other: $set) -> $set {
                $set(self.0 | other.0)
            }
        }
    };
}

bit_set! {
    /// The types that an operand had in the slow path. The baseline's inline int32 path records nothing, so none at all
    /// means int32, and a deopt records the operands that it finds.
    Types {
        INT32 = 0,
        /// A number that no int32 can hold.
        DOUBLE = 1,
        STRING = 2,
        BOOLEAN = 3,
        UNDEFINED = 4,
        NULL = 5,
        OBJECT = 6,
        SYMBOL = 7,
    }
}

impl Types {
    /// It has no bit of its own: no operation is specialized for these three together.
    pub const BIGINT: Types = Types(Types::STRING.0 | Types::OBJECT.0 | Types::SYMBOL.0);
}

bit_set! {
    /// What else has happened at a site.
    Seen {
        /// Arithmetic gave a number that is no int32; also a load from a `Uint32Array`, and a call of an intrinsic.
        DOUBLE_RESULT = 0,
        /// A dense element that was loaded or stored was a hole. No prototype has elements, or this would be `GENERIC`.
        HOLE = 1,
        /// A load gave `undefined` for an index past the end; a store to a typed array was ignored; or a store
        /// lengthened dense elements. No prototype has elements, or this would be `GENERIC`.
        OUT_OF_BOUNDS = 2,
        /// An access that no case can describe, or a call of something that is no function. The cases still hold.
        GENERIC = 3,
        /// More cases or callees than a site keeps.
        MEGAMORPHIC = 4,
        /// Different closures of one function were called.
        MANY_CLOSURES = 5,
        /// It defines a field. An assignment's case will not do for that, so its keys in the shared table are odd.
        DEFINITION = 7,
    }
}

bit_set! {
    /// What a site has seen of an operator on two BigInts, or on one and a constant. A *word* is 64 bits.
    BigInts {
        SEEN = 0,
        /// An operand or the result did not fit a word of this kind.
        LEFT_NOT_SIGNED = 1,
        RIGHT_NOT_SIGNED = 2,
        RESULT_NOT_SIGNED = 3,
        LEFT_NOT_UNSIGNED = 4,
        RIGHT_NOT_UNSIGNED = 5,
        RESULT_NOT_UNSIGNED = 6,
    }
}

impl BigInts {
    pub const LEFT: usize = 0;
    pub const RIGHT: usize = 1;
    pub const RESULT: usize = 2;

    /// That one of those three did not fit.
    pub const fn misfit(part: usize, is_signed: bool) -> BigInts {
        BigInts(if is_signed { 2 } else { 16 } << part)
    }

    /// Each operand is `None` if its magnitude needs more than a word. A comparison has no `operator`.
    ///
    /// This says that something fits exactly where the optimizer's guards do, so that a failure changes it.
    #[inline]
    pub fn of(operator: Option<BinaryOp>, left: Option<i128>, right: Option<i128>) -> BigInts {
        use BinaryOp::*;
        let right = right.filter(|right| match operator {
            Some(ShiftLeft | ShiftRight) => (0..64).contains(right),
            Some(Divide | Remainder) => *right != 0,
            _ => true,
        });
        let fits = |n: Option<i128>| {
            n.map_or([false; 2], |n| {
                [i64::try_from(n).is_ok(), u64::try_from(n).is_ok()]
            })
        };
        let result = match (operator, left.zip(right)) {
            (Some(Add), Some((x, y))) => fits(Some(x + y)),
            (Some(Subtract), Some((x, y))) => fits(Some(x - y)),
            (Some(ShiftLeft), Some((x, y))) => fits(Some(x << y)),
            (Some(Multiply), Some((x, y))) => {
                let zeros = |n: i128| ((n ^ n >> 127) as u64).leading_zeros();
                [true, false].map(|is_signed| zeros(x) + zeros(y) >= Self::least_zeros(is_signed))
            }
            _ => [true; 2],
        };
        let mut seen = BigInts::SEEN;
        for (part, fits) in [fits(left), fits(right), result].into_iter().enumerate() {
            seen.0 |= (BigInts::misfit(part, true).0 * u8::from(!fits[0]))
                | (BigInts::misfit(part, false).0 * u8::from(!fits[1]));
        }
        seen
    }

    /// A product is sure to fit if its factors start with so many bits, together, that only repeat their sign.
    pub const fn least_zeros(is_signed: bool) -> u32 {
        if is_signed { 66 } else { 64 }
    }
}

/// The first argument of every slow path. It never moves, and code holds its address.
#[repr(C)]
pub struct Site {
    cases: Cell<Option<Box<CaseLink>>>,
    /// The name of a named access; the first callee of a call; the constructor of `instanceof`; what a literal is made
    /// from; see also [`Site::global_cell`]. `Value::EMPTY` if there is none yet.
    pub target: Cell<Value>,
    /// The function's place in the executor's table.
    pub owner: u32,
    pub offset: BytecodeOffset,
    pub op: Op,
    /// Of the first and the last operand of an operator, and of a store's value. For a call, of the first two arguments
    /// of an intrinsic's first calls.
    pub types: [Cell<Types>; 2],
    pub seen: Cell<Seen>,
    /// Of the dense elements that it has loaded from.
    pub elements: Cell<DenseKind>,
    /// How often a guard of this operation has failed.
    pub failures: Cell<u8>,
    pub bigints: Cell<BigInts>,
}

impl Site {
    pub const CASES: i32 = std::mem::offset_of!(Site, cases) as i32;
    pub const ELEMENTS: i32 = std::mem::offset_of!(Site, elements) as i32;
    /// A site with more shapes than this is megamorphic.
    pub const MAX_CASES: usize = 6;

    pub fn new(owner: u32, offset: BytecodeOffset, op: Op, target: Value) -> Site {
        let (types, seen, elements, failures, bigints) = Default::default();
        Site {
            cases: Cell::new(None),
            target: Cell::new(target),
            owner,
            offset,
            op,
            types,
            seen,
            elements,
            failures,
            bigints,
        }
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// The address of the `GlobalCell` that a global access names.
    pub fn global_cell(&self) -> usize {
        self.target.get().bits() as usize
    }

    /// The shape of an `ObjectLiteral` that has run.
    pub fn literal_shape(&self) -> Option<ShapeId> {
        let id = self.target.get().as_int32()?;
        Some(ShapeId(id as u32))
    }

    pub fn set_literal_shape(&self, shape: ShapeId) -> ShapeId {
        self.target.set(Value::int32(shape.0 as i32));
        shape
    }

    pub fn has_seen(&self, any_of: Seen) -> bool {
        self.seen.get().intersects(any_of)
    }

    pub fn note(&self, seen: Seen) {
        self.seen.set(self.seen.get() | seen);
    }

    pub fn note_type(&self, operand: usize, types: Types) {
        self.types[operand].set(self.types[operand].get() | types);
    }

    /// Runs `read` on the cases, oldest first.
    pub fn with_cases<T>(&self, read: impl FnOnce(&mut dyn Iterator<Item = Case>) -> T) -> T {
        let first = self.cases.take();
        let links = std::iter::successors(first.as_deref(), |link| link.next.as_deref());
        let result = read(&mut links.map(|link| link.case));
        self.cases.set(first);
        result
    }

    pub fn cases(&self) -> Vec<Case> {
        self.with_cases(|cases| cases.collect())
    }

    /// False if the site has no room for it.
    pub fn add_case(&self, case: Case) -> bool {
        let mut first = self.cases.take();
        let (mut end, mut count) = (&mut first, 0);
        while let Some(link) = end {
            (end, count) = (&mut link.next, count + 1);
        }
        if count < Site::MAX_CASES {
            *end = Some(Box::new(CaseLink { case, next: None }));
        }
        self.cases.set(first);
        count < Site::MAX_CASES
    }

    pub fn set_cases(&self, cases: &[Case]) {
        self.cases.set(
            cases
                .iter()
                .rev()
                .fold(None, |next, &case| Some(Box::new(CaseLink { case, next }))),
        );
    }
}

pub struct Feedback {
    /// Calls and loops use it up. When it turns negative, the function is hot.
    pub budget: Cell<i32>,
    /// How often each block of the function's `Flow` was entered, outside speculating code.
    pub block_counts: Box<[Cell<u32>]>,
    /// By block: the types, other than booleans, whose truth it has tested. `STRING` stands for any primitive cell.
    pub truths: Box<[Cell<Types>]>,
    /// In the order of their operations.
    pub sites: Box<[Site]>,
}

impl Feedback {
    pub fn site(&self, offset: BytecodeOffset) -> Option<&Site> {
        self.sites
            .binary_search_by_key(&offset, |site| site.offset)
            .ok()
            .map(|index| &self.sites[index])
    }

    /// What a call takes from the budget.
    pub fn call_cost(operations: usize) -> i32 {
        // The constant makes tiny functions hot in good time. The cap is because a call runs little of a long one.
        20 + operations.min(200) as i32
    }

    /// What one iteration takes from the budget.
    pub fn loop_cost(header: BytecodeOffset, jump: BytecodeOffset) -> i32 {
        (jump.0 - header.0).clamp(10, 200) as i32
    }
}
