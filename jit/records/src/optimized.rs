//! The tables of optimized code: frame states, the places of their values, safepoints and exits.
//!
//! A frame state names values, not places, so one state serves many instructions, and states share the chunks that they
//! have in common. Where a value is depends on the [`Point`].

use hotstep_bytecode::{BinaryOp, BytecodeOffset};
use serde::{Deserialize, Serialize};

use crate::{CodeOffset, DeoptReason, Fpr, Gpr, InlineId, Origin, entry_at};

/// The index of an instruction in the low-level IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point(pub u32);

/// An index into [`OptimizedTables::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueId(pub u32);

/// An index into [`OptimizedTables::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StateId(pub u32);

/// An index into [`OptimizedTables::chunks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChunkId(pub u32);

pub const CHUNK_SLOTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    Gpr(Gpr),
    Fpr(Fpr),
    /// Eight bytes, so many bytes above the frame's stack pointer.
    Stack(u32),
}

/// How a value's bits are to be read. Those of 32 bits are in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Representation {
    Tagged,
    Int32,
    Uint32,
    /// 0 or 1, in 32 bits.
    Boolean,
    Double,
    /// An address that is no value, or the bits of a BigInt.
    Word,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StateValue {
    /// Nothing will read the slot again. In observable code, no variable in scope is ever dead.
    Dead,
    /// The bits of a value.
    Constant(u64),
    /// Each entry holds up to the next.
    Live {
        representation: Representation,
        places: Vec<(Point, Option<Place>)>,
    },
    /// A number of which the code computes only the low bits, or not the sign of a zero.
    Computed {
        operator: Arithmetic,
        operands: [ValueId; 2],
    },
    /// An unmapped `arguments` object that was never allocated. Slots that name it get one and the same object.
    Arguments {
        callee: ValueId,
        values: ArgumentValues,
    },
    /// Likewise, the array of a rest parameter.
    Rest(ArgumentValues),
    /// Likewise, any other cell, by its first word and its size. Each state that reaches it has its `Contents`.
    Removed { header: u64, bytes: u32 },
    /// In no slot: see [`OptimizedTables::removed_objects`].
    Contents(Box<Contents>),
    /// A BigInt that was never allocated, by its 64 bits.
    BigInt { bits: ValueId, is_signed: bool },
    /// A BigInt of which the code computes only the low 64 bits.
    WideBigInt {
        operator: WideOp,
        operands: [ValueId; 2],
    },
}

/// What a removed cell holds in one frame state. The rest of it is zero.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub object: ValueId,
    /// The low half of its first word, as an int32.
    pub shape: ValueId,
    /// Words, by their offset.
    pub fields: Vec<(i32, ValueId)>,
    /// Of an array.
    pub elements: Vec<ValueId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            Arithmetic::Add => x + y,
            Arithmetic::Subtract => x - y,
            Arithmetic::Multiply => x * y,
            Arithmetic::Divide => x / y,
            Arithmetic::Remainder => x % y,
        }
    }
}

/// The operators on BigInts whose low bits depend on no higher ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WideOp {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    /// By less than 64.
    ShiftLeft,
}

impl WideOp {
    /// In the order of their numbers.
    pub const ALL: [WideOp; 7] = [
        WideOp::Add,
        WideOp::Subtract,
        WideOp::Multiply,
        WideOp::And,
        WideOp::Or,
        WideOp::Xor,
        WideOp::ShiftLeft,
    ];

    pub fn binary(self) -> BinaryOp {
        match self {
            WideOp::Add => BinaryOp::Add,
            WideOp::Subtract => BinaryOp::Subtract,
            WideOp::Multiply => BinaryOp::Multiply,
            WideOp::And => BinaryOp::BitAnd,
            WideOp::Or => BinaryOp::BitOr,
            WideOp::Xor => BinaryOp::BitXor,
            WideOp::ShiftLeft => BinaryOp::ShiftLeft,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentValues {
    /// Of an inlined call.
    Listed(Vec<ValueId>),
    /// Still where the caller put them: their address, and their number as an int32.
    InCaller { address: ValueId, count: ValueId },
}

/// Where the baseline goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resume {
    /// It runs the operation.
    At,
    /// As if the operation's call or slow path had just returned, with its result, if it has one, in the result
    /// register. The operands may be dead, but for the receiver of `New`, which must be the new object.
    After,
}

/// One virtual frame, with the expression stack as it was before the operation, operands included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameState {
    pub frame: InlineId,
    pub offset: BytecodeOffset,
    pub resume: Resume,
    /// The number of slots. The callee and the context are never dead.
    pub len: u32,
    /// Those past the slots list the contents of removed objects.
    pub chunks: Vec<ChunkId>,
    /// Its `resume` is `After`.
    pub caller: Option<StateId>,
}

/// A way out of the code, into the baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exit {
    /// Where the guard starts; for a lazy exit, its safepoint.
    pub at: CodeOffset,
    /// [`DeoptReason::AssumptionBroken`] for a lazy exit.
    pub reason: DeoptReason,
    pub point: Point,
    /// The number of the guard or call in the SSA graph.
    pub node: u32,
    /// The operation that needed the guard.
    pub origin: Origin,
    /// The guard was moved out of a loop, so that its state is not that of its origin.
    pub hoisted: bool,
    pub state: StateId,
}

/// Where a call returns to. Calls that can neither collect, throw nor run a script's code have none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Safepoint {
    pub at: CodeOffset,
    /// The stack slots that hold values, outgoing arguments included, in words above the stack pointer.
    /// Registers survive only the stubs that save them all, and are then scanned conservatively.
    pub pointers: Vec<u32>,
    /// The index of its lazy exit, which gives the frame state. Only a call that can do no more than collect has none.
    pub exit: Option<u32>,
    /// Where an exception goes, in the result register. Without one, a frame that has a handler is deoptimized.
    pub handler: Option<CodeOffset>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OptimizedTables {
    /// The loop at which the code is entered, if it was compiled for on-stack replacement.
    pub osr_entry: Option<BytecodeOffset>,
    /// Where each [`Point`] starts, after the moves that precede it.
    pub points: Vec<CodeOffset>,
    pub values: Vec<StateValue>,
    pub chunks: Vec<[ValueId; CHUNK_SLOTS]>,
    pub states: Vec<FrameState>,
    pub safepoints: Vec<Safepoint>,
    pub exits: Vec<Exit>,
    /// One call of the deoptimizer for each exit, all of one size. A failed guard jumps to its entry, and a lazy deopt
    /// makes a call return to it.
    pub jump_table: CodeOffset,
}

impl OptimizedTables {
    pub fn state(&self, id: StateId) -> &FrameState {
        &self.states[id.0 as usize]
    }

    pub fn value(&self, id: ValueId) -> &StateValue {
        &self.values[id.0 as usize]
    }

    /// A state, then those of its inlined callers.
    pub fn state_chain(&self, id: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(self.state(id)), |state| {
            Some(self.state(state.caller?))
        })
    }

    /// The value in each of a state's slots.
    pub fn slots(&self, state: &FrameState) -> impl Iterator<Item = ValueId> {
        state
            .chunks
            .iter()
            .flat_map(|chunk| self.chunks[chunk.0 as usize])
            .take(state.len as usize)
    }

    /// For the state of an exit: the objects that it and its callers reach, and that were never allocated.
    pub fn removed_objects(&self, state: &FrameState) -> impl Iterator<Item = &Contents> {
        let chunks = state
            .chunks
            .iter()
            .skip((state.len as usize).div_ceil(CHUNK_SLOTS));
        let values = chunks.flat_map(|chunk| self.chunks[chunk.0 as usize]);
        values.filter_map(|id| match self.value(id) {
            StateValue::Contents(contents) => Some(&**contents),
            _ => None,
        })
    }

    pub fn place(&self, id: ValueId, point: Point) -> Option<Place> {
        match self.value(id) {
            StateValue::Live { places, .. } => *entry_at(places, point)?,
            _ => None,
        }
    }
}
