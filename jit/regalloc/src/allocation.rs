//! The allocator's output: where every value is at every instruction, and the moves that keep it so.

use crate::table::Table;
use crate::{Block, Class, ConstantId, Inst, PReg, RegSet, SpillSlot, VReg};
use std::ops::Range;

/// Where a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Register(PReg),
    Slot(SpillSlot),
    Constant(ConstantId),
}

impl Place {
    /// The register of an operand whose policy promises one.
    #[track_caller]
    pub fn register(self) -> PReg {
        match self {
            Place::Register(register) => register,
            other => panic!("{other:?} is not a register"),
        }
    }
}

/// A copy of all 64 bits. `from` is any place, `to` a register or a slot; both may be slots.
///
/// A move can come between any two instructions, so one that leaves its result in the processor's
/// flags must be the same instruction as the one that reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: Place,
    pub to: Place,
    pub class: Class,
}

/// What is live through a call or an instruction with a slow path: the values that it needs until
/// it ends (by a state or a through use) or that are needed later. Its own definitions and
/// temporaries are not included, nor the at-start uses that die in it.
#[derive(Clone, Copy, Debug)]
pub struct Safepoint<'a> {
    /// The registers that a slow path must preserve. Empty for a call.
    pub live_registers: RegSet,
    /// Those of `live_registers` that may hold a heap pointer.
    pub pointer_registers: RegSet,
    /// Bit `n % 64` of word `n / 64` is set if slot `n` may hold a heap pointer that can be read
    /// later. Each such slot has been written. Trailing zero words are left out.
    pub pointer_slot_bits: &'a [u64],
}

impl<'a> Safepoint<'a> {
    /// The slots of `pointer_slot_bits`, in rising order.
    pub fn pointer_slots(&self) -> impl Iterator<Item = SpillSlot> + use<'a> {
        (0..)
            .zip(self.pointer_slot_bits)
            .flat_map(|(word, &bits)| ones(word, bits))
            .map(SpillSlot)
    }
}

/// The numbers of the set bits in word `word` of a bit set.
pub(crate) fn ones(word: u32, mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(word * 64 + bit)
    })
}

/// The instructions `start..end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

/// The result of `allocate`. The client emits, for each instruction in order, its
/// [`moves_before`](Self::moves_before) and then the instruction; a jump includes its block's
/// [`moves_on_jump`](Self::moves_on_jump).
#[derive(Clone)]
pub struct Allocation {
    pub(crate) operands: Table<Place>,
    pub(crate) moves_before: Table<Move>,
    pub(crate) moves_on_jump: Table<Move>,
    pub(crate) slot_count: u32,
    /// By value: where it is while it is in no register.
    pub(crate) homes: Vec<Option<Place>>,
    /// By value: the instructions that it is live through.
    pub(crate) live: Table<Span>,
    /// By value: the instructions that it stays in a register through.
    pub(crate) in_register: Table<(Span, PReg)>,
    /// By instruction: the live registers and the pointers among them.
    pub(crate) safepoints: Vec<Option<(RegSet, RegSet)>>,
    pub(crate) pointer_slots: Table<u64>,
}

impl Allocation {
    /// The place of each operand, in the order in which they were given.
    pub fn operands(&self, inst: Inst) -> &[Place] {
        &self.operands[inst.index()]
    }

    /// The moves to emit, one after the other, before the instruction (and after its block's
    /// label). They include those of an edge that comes from a branch.
    pub fn moves_before(&self, inst: Inst) -> &[Move] {
        &self.moves_before[inst.index()]
    }

    /// The moves to emit, one after the other, just before control leaves a block that ends with a
    /// jump: after whatever else its terminator does. Empty for other blocks.
    pub fn moves_on_jump(&self, block: Block) -> &[Move] {
        &self.moves_on_jump[block.index()]
    }

    /// How many 8-byte spill slots the frame needs.
    pub fn slot_count(&self) -> u32 {
        self.slot_count
    }

    /// Where `value` is from the start of `inst` (after its moves) to its end. The value must be
    /// live through it, as those in its states are. Takes a binary search of the value's own ranges.
    pub fn place_of(&self, value: VReg, inst: Inst) -> Place {
        let spans = &self.in_register[value.index()];
        let next = spans.partition_point(|(span, _)| span.end <= inst.0);
        match spans.get(next) {
            Some(&(span, register)) if span.start <= inst.0 => Place::Register(register),
            _ => self.homes[value.index()]
                .unwrap_or_else(|| panic!("{value:?} is not live through {inst:?}")),
        }
    }

    /// [`place_of`](Self::place_of) for all the instructions that `value` is live through, as
    /// disjoint rising ranges. A constant has one range, the whole function.
    pub fn places(&self, value: VReg) -> Vec<(Range<Inst>, Place)> {
        let mut places = Vec::new();
        let mut spans = self.in_register[value.index()].iter().peekable();
        for live in &self.live[value.index()] {
            let mut at = live.start;
            while at < live.end {
                spans.next_if(|(span, _)| span.end <= at);
                let end = match spans.peek() {
                    Some((span, _)) if span.start <= at => span.end.min(live.end),
                    Some((span, _)) => span.start.min(live.end),
                    None => live.end,
                };
                places.push((Inst(at)..Inst(end), self.place_of(value, Inst(at))));
                at = end;
            }
        }
        places
    }

    /// What is live through `inst`, unless it is [`Kind::Plain`](crate::Kind::Plain).
    pub fn safepoint(&self, inst: Inst) -> Option<Safepoint<'_>> {
        let (live_registers, pointer_registers) = self.safepoints[inst.index()]?;
        let pointer_slot_bits = &self.pointer_slots[inst.index()];
        Some(Safepoint {
            live_registers,
            pointer_registers,
            pointer_slot_bits,
        })
    }
}
