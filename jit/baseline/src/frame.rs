//! The virtual frame: where each slot's value is, at this point in the emitted code.
//!
//! Parameters and locals are always in memory, so handlers and the debugger find them there. The top few entries of the
//! expression stack may be constants or in registers. They are written back wherever the frame can be seen, and at each
//! join, so frames agree there by construction.

use hotstep_bytecode::Slot;
use hotstep_codegen::{Abi, Emitter, SafepointTag};
use hotstep_layout::Value;
use hotstep_masm::Width::W64;
use hotstep_masm::{Access, Gpr, Mem, Operand};
use smallvec::SmallVec;

use crate::RegisterContents;

/// Every slow path writes back what is not stored, so a longer tail would make code grow quadratically.
const WINDOW: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Stored(Mem),
    Constant(Value),
    /// No other entry is in this register.
    InRegister(Gpr),
}

impl From<Entry> for Operand {
    fn from(entry: Entry) -> Operand {
        match entry {
            Entry::Stored(mem) => mem.into(),
            Entry::Constant(value) => value.bits().into(),
            Entry::InRegister(register) => register.into(),
        }
    }
}

impl Entry {
    /// The register that holds it, which is `otherwise` if it has to be loaded.
    pub fn in_register(self, e: &mut Emitter, otherwise: Gpr) -> Gpr {
        if let Entry::InRegister(register) = self {
            return register;
        }
        e.mov(W64, otherwise, self);
        otherwise
    }
}

#[derive(Clone)]
pub struct VirtualFrame {
    abi: &'static Abi,
    /// The number of slots in use.
    len: u32,
    /// The last slots. Those before them are stored.
    window: SmallVec<[Entry; WINDOW]>,
}

impl VirtualFrame {
    /// A frame as it is at a join.
    pub fn stored(abi: &'static Abi, len: u32) -> VirtualFrame {
        VirtualFrame {
            abi,
            len,
            window: SmallVec::new(),
        }
    }

    /// The size of a frame that has room for so many slots.
    pub fn size(slots: u32) -> u32 {
        (8 * slots).next_multiple_of(16)
    }

    pub fn slot(&self, slot: Slot) -> Mem {
        Mem::at(self.abi.sp, 8 * slot.0 as i32)
    }

    /// The memory of the entry that has `above` entries above it; with -1, that of the next to be pushed.
    pub fn home(&self, above: i32) -> Mem {
        self.slot(Slot((self.len as i32 - 1 - above) as u32))
    }

    /// For a call at which the frame is written back.
    pub fn safepoint_tag(&self) -> SafepointTag {
        SafepointTag(self.len)
    }

    pub fn push(&mut self, e: &mut Emitter, entry: Entry) {
        if self.window.len() == WINDOW {
            self.store(e, WINDOW - 1);
            self.window.remove(0);
        }
        self.window.push(entry);
        self.len += 1;
    }

    pub fn push_constant(&mut self, e: &mut Emitter, value: Value) {
        self.push(e, Entry::Constant(value));
    }

    pub fn push_copy(&mut self, e: &mut Emitter, source: Entry) {
        if let Entry::Constant(_) = source {
            return self.push(e, source);
        }
        let register = self.free_register(e);
        e.mov(W64, register, source);
        self.push(e, Entry::InRegister(register));
    }

    /// A popped entry stays good until the frame next asks for a register or pushes.
    pub fn pop(&mut self) -> Entry {
        let entry = self.peek(0);
        self.discard(1);
        entry
    }

    pub fn discard(&mut self, count: u32) {
        self.window
            .truncate(self.window.len().saturating_sub(count as usize));
        self.len -= count;
    }

    pub fn peek(&self, above: u32) -> Entry {
        let in_window = self.window.iter().rev().nth(above as usize);
        in_window
            .copied()
            .unwrap_or(Entry::Stored(self.home(above as i32)))
    }

    pub fn overwrite(&mut self, e: &mut Emitter, above: u32, value: Entry) {
        let home = self.home(above as i32);
        e.store(Access::U64, home, value);
        if let Some(entry) = self.window.iter_mut().rev().nth(above as usize) {
            *entry = Entry::Stored(home);
        }
    }

    /// A register that no entry is in. It may still hold a popped one.
    pub fn free_register(&mut self, e: &mut Emitter) -> Gpr {
        let is_free = |register: &Gpr| !self.window.contains(&Entry::InRegister(*register));
        if let Some(register) = self.abi.spare.into_iter().find(is_free) {
            return register;
        }
        let (above, register) = self.registers().last().expect("all registers are in use");
        self.store(e, above);
        register
    }

    /// Writes every entry back.
    pub fn flush(&mut self, e: &mut Emitter) {
        self.write_back(e);
        self.window.clear();
    }

    /// Writes every entry back, on a path of its own, after which [`VirtualFrame::reload`] rejoins the main line.
    pub fn write_back(&self, e: &mut Emitter) {
        for (above, &entry) in self.window.iter().rev().enumerate() {
            self.write(e, above, entry);
        }
    }

    pub fn reload(&self, e: &mut Emitter) {
        for (above, register) in self.registers() {
            e.mov(W64, register, self.home(above as i32));
        }
    }

    pub fn register_contents(&self) -> RegisterContents {
        let holder = |spare| self.registers().find(|&(_, register)| register == spare);
        self.abi
            .spare
            .map(|spare| holder(spare).map_or(0, |(above, _)| above as u8 + 1))
    }

    /// The entries that are in registers, from the top, each with the number of entries above it.
    fn registers(&self) -> impl Iterator<Item = (usize, Gpr)> {
        self.window
            .iter()
            .rev()
            .enumerate()
            .filter_map(|(above, entry)| match *entry {
                Entry::InRegister(register) => Some((above, register)),
                _ => None,
            })
    }

    fn store(&mut self, e: &mut Emitter, above: usize) {
        let index = self.window.len() - 1 - above;
        self.write(e, above, self.window[index]);
        self.window[index] = Entry::Stored(self.home(above as i32));
    }

    fn write(&self, e: &mut Emitter, above: usize, entry: Entry) {
        if !matches!(entry, Entry::Stored(_)) {
            e.store(Access::U64, self.home(above as i32), entry);
        }
    }
}
