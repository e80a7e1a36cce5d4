//! The skeleton of the low-level IR: blocks, instructions, operands and frame states.
//!
//! What an instruction does is the client's business, kept in a table of its own by [`Inst`].

use crate::{Class, PReg};
use std::fmt;
use std::ops::Range;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, concat!($prefix, "{}"), self.0)
            }
        }
    };
}

id!(
    /// A virtual register: defined once, by an instruction or as a block parameter, in a place that
    /// dominates all its uses. Numbered from 0 in the order of creation.
    VReg, "v"
);
id!(
    /// A basic block, numbered from 0 in the order of creation, which need not be that of emission.
    Block, "b"
);
id!(
    /// An instruction, numbered from 0 in emission order.
    Inst, "i"
);
id!(
    /// A frame state, or a part that several of them share. Numbered from 0 in the order of creation.
    State, "s"
);
id!(
    /// The client's name for a constant.
    ConstantId, "c"
);
id!(
    /// An 8-byte stack slot, numbered from 0. It may hold either class at different times.
    SpillSlot, "slot"
);

/// Where an operand has to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Wherever the value is: a register, a spill slot or (for a use) a constant. Causes no reload.
    Any,
    /// Some register of the value's class.
    Register,
    /// This register, which must be allocatable.
    Fixed(PReg),
    /// For a definition: some register, if possible that of the at-start use with this operand
    /// index. Only a hint: the client emits a move when the two differ. The register may then be
    /// that of another at-start use, so the instruction's other uses should be [`Timing::Through`].
    SameAsInput(u8),
}

/// For how long an instruction needs an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// Read before any definition is written, so a definition may share its place.
    AtStart,
    /// Intact until the instruction ends. On a call this is possible only with [`Policy::Any`].
    Through,
}

/// An input, scratch register or output of an instruction.
///
/// An instruction must not write to the place of a use, unless a definition or temporary has it
/// too. A temporary shares its register with nothing, except where both are fixed to it: with an
/// at-start use, which is how an instruction destroys an input, or with a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Use(VReg, Policy, Timing),
    Temp(Class),
    FixedTemp(PReg),
    Def(VReg, Policy),
}

impl Operand {
    /// A use in a register that stays intact through the instruction.
    pub const fn register(value: VReg) -> Operand {
        Operand::Use(value, Policy::Register, Timing::Through)
    }

    /// A use in a register that a definition may share.
    pub const fn register_at_start(value: VReg) -> Operand {
        Operand::Use(value, Policy::Register, Timing::AtStart)
    }

    /// A use in any place, intact through the instruction.
    pub const fn any(value: VReg) -> Operand {
        Operand::Use(value, Policy::Any, Timing::Through)
    }

    /// A use in a given register that stays intact through the instruction.
    pub const fn fixed(value: VReg, register: PReg) -> Operand {
        Operand::Use(value, Policy::Fixed(register), Timing::Through)
    }

    /// A use in a given register, such as the argument of a call.
    pub const fn fixed_at_start(value: VReg, register: PReg) -> Operand {
        Operand::Use(value, Policy::Fixed(register), Timing::AtStart)
    }

    /// A definition in some register.
    pub const fn def(value: VReg) -> Operand {
        Operand::Def(value, Policy::Register)
    }

    /// A definition in a given register, such as the result of a call.
    pub const fn fixed_def(value: VReg, register: PReg) -> Operand {
        Operand::Def(value, Policy::Fixed(register))
    }

    /// The register that the operand insists on, if any.
    pub const fn fixed_register(self) -> Option<PReg> {
        match self {
            Operand::Use(_, Policy::Fixed(register), _)
            | Operand::Def(_, Policy::Fixed(register))
            | Operand::FixedTemp(register) => Some(register),
            _ => None,
        }
    }
}

/// What an instruction does to the registers, and whether the collector can run during it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Writes only its definitions and temporaries.
    Plain,
    /// As `Plain`, but it has a slow path that saves the live registers itself, and so gets a
    /// [`Safepoint`](crate::Safepoint).
    Safepoint,
    /// Clobbers every register, and gets a [`Safepoint`](crate::Safepoint).
    Call,
}

#[derive(Clone, Copy)]
pub(crate) struct ValueData {
    pub class: Class,
    pub pointer: bool,
    pub constant: Option<ConstantId>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub insts: Range<u32>,
    pub cold: bool,
    pub parameters: Vec<VReg>,
    pub successors: Vec<Block>,
    pub arguments: Vec<VReg>,
}

#[derive(Clone)]
struct InstData {
    kind: Kind,
    operands: Range<u32>,
    states: Range<u32>,
}

#[derive(Clone)]
struct StateData {
    values: Range<u32>,
    links: Range<u32>,
}

/// The allocator's input, built block by block in emission order.
///
/// - The first block started is the entry. It has no predecessor and no parameters: incoming values
///   are definitions of its first instruction. Every started block is reachable from it.
/// - A block's last instruction is its terminator, so a block has at least one.
/// - No edge is critical: a block with several successors is the only predecessor of each.
/// - For good code, the graph is reducible, a block follows its forward predecessors, and a loop is
///   contiguous; cold blocks are exempt and best placed last. Loops and frequencies are derived.
#[derive(Clone, Default)]
pub struct Function {
    pub(crate) values: Vec<ValueData>,
    pub(crate) blocks: Vec<BlockData>,
    order: Vec<Block>,
    open: Option<Block>,
    insts: Vec<InstData>,
    states: Vec<StateData>,
    operands: Vec<Operand>,
    state_values: Vec<VReg>,
    state_lists: Vec<State>,
}

fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Range<u32> {
    let start = pool.len() as u32;
    pool.extend_from_slice(items);
    start..pool.len() as u32
}

pub(crate) fn slice<'a, T>(pool: &'a [T], range: &Range<u32>) -> &'a [T] {
    &pool[range.start as usize..range.end as usize]
}

impl Function {
    pub fn new() -> Function {
        Function::default()
    }

    /// A new virtual register. `pointer` says that it may hold a heap pointer.
    pub fn new_value(&mut self, class: Class, pointer: bool) -> VReg {
        self.values.push(ValueData {
            class,
            pointer,
            constant: None,
        });
        VReg(self.values.len() as u32 - 1)
    }

    /// A virtual register that has no definition and can be used anywhere. It is loaded where a
    /// register is needed (before a loop if there is room), never spilled, and in no pointer map.
    pub fn new_constant(&mut self, class: Class, id: ConstantId) -> VReg {
        self.values.push(ValueData {
            class,
            pointer: false,
            constant: Some(id),
        });
        VReg(self.values.len() as u32 - 1)
    }

    /// A new block, to be started later. One that is never started or jumped to is ignored.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    /// A state that holds `values` and all that the states in `links` hold.
    ///
    /// An instruction that names it keeps those values intact until it ends, apart from its
    /// definitions and temporaries, and on the stack if it is a call. That costs no register and
    /// no reload. A state cannot hold a definition of the instruction that names it.
    pub fn new_state(&mut self, values: &[VReg], links: &[State]) -> State {
        let state = State(self.states.len() as u32);
        assert!(
            links.iter().all(|&link| link < state),
            "a state links to earlier states"
        );
        self.states.push(StateData {
            values: append(&mut self.state_values, values),
            links: append(&mut self.state_lists, links),
        });
        state
    }

    /// Starts the next block in emission order. `parameters` are its phis. Spills and reloads that
    /// a `cold` block causes stay in cold blocks.
    pub fn start_block(&mut self, block: Block, parameters: &[VReg], cold: bool) {
        assert!(self.open.is_none(), "{block:?} starts inside another block");
        let data = &mut self.blocks[block.index()];
        assert!(data.insts.is_empty(), "{block:?} starts twice");
        data.insts.start = self.insts.len() as u32;
        data.parameters = parameters.to_vec();
        data.cold = cold;
        self.order.push(block);
        self.open = Some(block);
    }

    /// Appends an instruction to the current block.
    pub fn push(&mut self, kind: Kind, operands: &[Operand], states: &[State]) -> Inst {
        assert!(self.open.is_some(), "an instruction outside any block");
        self.insts.push(InstData {
            kind,
            operands: append(&mut self.operands, operands),
            states: append(&mut self.state_lists, states),
        });
        Inst(self.insts.len() as u32 - 1)
    }

    /// Ends the current block, whose last instruction jumps to `target` and passes `arguments` for
    /// its parameters. See [`Allocation::moves_on_jump`](crate::Allocation::moves_on_jump).
    pub fn end_with_jump(&mut self, target: Block, arguments: &[VReg]) {
        self.end_block(&[target], arguments);
    }

    /// Ends the current block, whose last instruction goes to one of `successors`: none for a
    /// return, or several distinct ones without parameters. No move comes between the two.
    ///
    /// The instruction may be a call, with a normal and an exceptional successor. Only the normal
    /// one may use its result. The other starts with every value on the stack, so its first
    /// instruction can define the exception in a fixed register: without uses, it gets no moves.
    pub fn end_with_branch(&mut self, successors: &[Block]) {
        assert!(
            successors.len() != 1,
            "a block with one successor ends with a jump"
        );
        self.end_block(successors, &[]);
    }

    fn end_block(&mut self, successors: &[Block], arguments: &[VReg]) {
        let block = self.open.take().expect("a block to end");
        let data = &mut self.blocks[block.index()];
        data.insts.end = self.insts.len() as u32;
        assert!(!data.insts.is_empty(), "{block:?} has no terminator");
        data.successors = successors.to_vec();
        data.arguments = arguments.to_vec();
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    pub fn class(&self, value: VReg) -> Class {
        self.values[value.index()].class
    }

    pub fn is_pointer(&self, value: VReg) -> bool {
        self.values[value.index()].pointer
    }

    pub fn constant(&self, value: VReg) -> Option<ConstantId> {
        self.values[value.index()].constant
    }

    /// The started blocks, in emission order.
    pub fn blocks(&self) -> &[Block] {
        &self.order
    }

    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + use<> {
        self.blocks[block.index()].insts.clone().map(Inst)
    }

    pub fn first_inst(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].insts.start)
    }

    pub fn terminator(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].insts.end - 1)
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }

    pub fn parameters(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].parameters
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    /// What the block's jump passes to its target.
    pub fn arguments(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    pub fn kind(&self, inst: Inst) -> Kind {
        self.insts[inst.index()].kind
    }

    pub fn operands(&self, inst: Inst) -> &[Operand] {
        slice(&self.operands, &self.insts[inst.index()].operands)
    }

    pub fn states(&self, inst: Inst) -> &[State] {
        slice(&self.state_lists, &self.insts[inst.index()].states)
    }

    /// The values that the state holds itself, without those of its links.
    pub fn state_values(&self, state: State) -> &[VReg] {
        slice(&self.state_values, &self.states[state.index()].values)
    }

    pub fn state_links(&self, state: State) -> &[State] {
        slice(&self.state_lists, &self.states[state.index()].links)
    }
}
