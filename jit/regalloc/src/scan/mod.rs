//! The linear scan: one pass in emission order that decides which register holds which value.
//!
//! The scan carries a [`RegisterFile`]. A live value that is not in it is at home: in its spill
//! slot, or a constant. An interval is split wherever its value leaves or enters the file, and the
//! value evicted is the one whose next use is furthest. Each block picks the file that it starts
//! with (`entry`); any choice is correct, because every edge later gets the moves that lead from
//! one file to the other. So a cold block, met last, adapts to the hot path and never changes it.

mod entry;
mod instruction;
mod loop_header;

use crate::allocation::Span;
use crate::bundles::Bundles;
use crate::cfg::Cfg;
use crate::liveness::{Liveness, Position};
use crate::table::Table;
use crate::uses::Uses;
use crate::{Block, Function, Inst, PReg, RegSet, VReg};

/// How many instructions ahead a new value looks for fixed registers to stay out of.
const FIXED_LOOK_AHEAD: usize = 16;

/// The function with all that is known of it before the scan.
pub(crate) struct Analysis<'a> {
    pub function: &'a Function,
    pub cfg: &'a Cfg,
    pub liveness: &'a Liveness,
    pub uses: &'a Uses<'a>,
    pub bundles: &'a Bundles,
}

/// Which value each register holds. No value is in two.
#[derive(Clone)]
pub(crate) struct RegisterFile {
    values: [VReg; PReg::COUNT],
    pub occupied: RegSet,
    /// The registers whose value is also at home, so that evicting it takes no store.
    pub clean: RegSet,
}

impl RegisterFile {
    const EMPTY: RegisterFile = RegisterFile {
        values: [VReg(0); PReg::COUNT],
        occupied: RegSet::EMPTY,
        clean: RegSet::EMPTY,
    };

    pub fn value(&self, register: PReg) -> VReg {
        self.values[register.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (PReg, VReg)> {
        self.occupied
            .iter()
            .map(|register| (register, self.value(register)))
    }

    pub fn find(&self, value: VReg) -> Option<PReg> {
        self.occupied
            .iter()
            .find(|&register| self.value(register) == value)
    }

    pub fn is_at_home(&self, value: VReg) -> bool {
        self.find(value)
            .is_none_or(|register| self.clean.contains(register))
    }

    /// The best place to read the value from.
    pub fn source(&self, value: VReg) -> Location {
        self.find(value)
            .map_or(Location::Home(value), Location::Register)
    }

    fn put(&mut self, register: PReg, value: VReg, clean: bool) {
        self.values[register.index()] = value;
        self.occupied.insert(register);
        match clean {
            true => self.clean.insert(register),
            false => self.clean.remove(register),
        }
    }

    fn free(&mut self, register: PReg) {
        self.occupied.remove(register);
        self.clean.remove(register);
    }
}

/// A place, before slots have numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Location {
    Register(PReg),
    Home(VReg),
}

/// One of the parallel moves before an instruction or on an edge.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub value: VReg,
    pub from: Location,
    pub to: Location,
}

/// What the scan decided.
pub(crate) struct Decisions {
    /// By block: the files that it starts and ends with, once it has been scanned.
    entries: Vec<Option<RegisterFile>>,
    exits: Vec<Option<RegisterFile>>,
    /// By instruction.
    pub operands: Table<Location>,
    pub transfers: Table<Transfer>,
    /// By instruction: the live registers and the pointers among them.
    pub safepoints: Vec<Option<(RegSet, RegSet)>>,
    /// By instruction: the pointers that are live through a safepoint and not at home.
    pub unsaved_pointers: Table<VReg>,
    /// Each value, with instructions that it stays in a register through.
    pub in_register: Vec<(u32, (Span, PReg))>,
}

impl Decisions {
    pub fn entry(&self, block: Block) -> &RegisterFile {
        self.entries[block.index()]
            .as_ref()
            .expect("a scanned block")
    }

    pub fn exit(&self, block: Block) -> &RegisterFile {
        self.exits[block.index()].as_ref().expect("a scanned block")
    }
}

struct Scan<'a> {
    analysis: &'a Analysis<'a>,
    allocatable: RegSet,
    block: Block,
    file: RegisterFile,
    /// The file that the innermost loop around `block` starts with, and so should end with.
    loop_file: RegisterFile,
    /// By bundle leader: the register that a member had last.
    last_register: Vec<Option<PReg>>,
    /// The values that the last instruction kept in registers, and since when.
    resident: RegisterFile,
    resident_since: [u32; PReg::COUNT],
    out: Decisions,
}

pub(crate) fn scan(analysis: &Analysis<'_>, allocatable: RegSet) -> Decisions {
    let function = analysis.function;
    let mut scan = Scan {
        analysis,
        allocatable,
        block: function.blocks()[0],
        file: RegisterFile::EMPTY,
        loop_file: RegisterFile::EMPTY,
        last_register: vec![None; function.value_count()],
        resident: RegisterFile::EMPTY,
        resident_since: [0; PReg::COUNT],
        out: Decisions {
            entries: vec![None; function.blocks.len()],
            exits: vec![None; function.blocks.len()],
            operands: Table::new(),
            transfers: Table::new(),
            safepoints: Vec::with_capacity(function.inst_count()),
            unsaved_pointers: Table::new(),
            in_register: Vec::new(),
        },
    };
    for &block in function.blocks() {
        scan.enter(block);
        function
            .insts(block)
            .for_each(|inst| scan.instruction(inst));
        scan.out.exits[block.index()] = Some(scan.file.clone());
    }
    scan.record_residents(Inst(function.inst_count() as u32), RegSet::EMPTY);
    scan.out
}

impl Scan<'_> {
    fn is_constant(&self, value: VReg) -> bool {
        self.analysis.function.constant(value).is_some()
    }

    fn registers_for(&self, value: VReg) -> RegSet {
        self.allocatable
            .of_class(self.analysis.function.class(value))
    }

    /// The register in which the innermost loop expects the value, or its bundle, at the back edge.
    fn loop_register(&self, value: VReg) -> Option<PReg> {
        let bundles = self.analysis.bundles;
        let leader = bundles.leader(value);
        let mut expected = self.loop_file.iter();
        expected
            .find(|&(_, other)| bundles.leader(other) == leader)
            .map(|(register, _)| register)
    }

    /// The best of the `free` registers for a value that gets one at `inst`.
    fn choose(&self, value: VReg, inst: Inst, free: RegSet, hint: Option<PReg>) -> Option<PReg> {
        let Analysis {
            uses,
            bundles,
            liveness,
            ..
        } = self.analysis;
        let last = self.last_register[bundles.leader(value).index()];
        let wish = uses.wishes[value.index()];
        let unclaimed = free - self.loop_file.occupied;
        let hints = [
            (self.loop_register(value), free),
            (hint, free),
            (last, unclaimed),
            (wish, unclaimed),
        ];
        if let Some(found) = hints
            .iter()
            .find_map(|(r, among)| r.filter(|&r| among.contains(r)))
        {
            return Some(found);
        }
        let end = liveness
            .live_until(value, Position::late(inst))
            .map_or(0, |end| end.0 / 2);
        let ahead = uses
            .fixed
            .get(inst.index()..end as usize)
            .unwrap_or_default();
        let fixed = ahead
            .iter()
            .take(FIXED_LOOK_AHEAD)
            .fold(RegSet::EMPTY, |all, &set| all | set);
        [unclaimed - fixed, unclaimed, free - fixed, free]
            .iter()
            .find_map(|set| set.first())
    }

    /// How little is lost if the value has no register at `inst`. One that needs no store to
    /// leave is half as dear.
    fn cheapness(&self, value: VReg, inst: Inst, clean: bool) -> u64 {
        self.analysis.uses.distance(value, self.block, inst) << u32::from(clean)
    }

    /// The occupied register among `candidates` that is cheapest to take, and how cheap.
    fn victim(&self, candidates: RegSet, inst: Inst) -> Option<(u64, PReg)> {
        let cheapness = |r| self.cheapness(self.file.value(r), inst, self.file.clean.contains(r));
        (candidates & self.file.occupied)
            .iter()
            .map(|r| (cheapness(r), r))
            .max()
    }

    /// A register among `allowed` for a value that can do without one: a free one, or else one
    /// whose value is cheaper to lose.
    fn choose_if_worthwhile(
        &self,
        value: VReg,
        inst: Inst,
        allowed: RegSet,
        hint: Option<PReg>,
    ) -> Option<PReg> {
        self.choose(value, inst, allowed - self.file.occupied, hint)
            .or_else(|| {
                let (cheapness, register) = self.victim(allowed, inst)?;
                (cheapness > self.cheapness(value, inst, false)).then_some(register)
            })
    }

    fn assign(&mut self, register: PReg, value: VReg, clean: bool) {
        self.file.put(register, value, clean);
        self.last_register[self.analysis.bundles.leader(value).index()] = Some(register);
    }

    /// Notes that the values now in the `kept` registers stay there through `inst`.
    fn record_residents(&mut self, inst: Inst, kept: RegSet) {
        for register in (self.resident.occupied | kept).iter() {
            let old = self
                .resident
                .occupied
                .contains(register)
                .then(|| self.resident.value(register));
            let new = kept.contains(register).then(|| self.file.value(register));
            if old == new {
                continue;
            }
            let start = std::mem::replace(&mut self.resident_since[register.index()], inst.0);
            if let Some(old) = old.filter(|&old| !self.is_constant(old)) {
                self.out
                    .in_register
                    .push((old.0, (Span { start, end: inst.0 }, register)));
            }
            match new {
                Some(new) => self.resident.put(register, new, false),
                None => self.resident.free(register),
            }
        }
    }
}
