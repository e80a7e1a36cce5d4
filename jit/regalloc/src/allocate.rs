//! Runs the allocator's phases, and turns their decisions into places, ordered moves and maps.

use crate::allocation::Span;
use crate::bundles::Bundles;
use crate::cfg::Cfg;
use crate::edges::Edges;
use crate::liveness::Liveness;
use crate::scan::{Analysis, Decisions, Location, Transfer, scan};
use crate::spills::Spills;
use crate::table::Table;
use crate::uses::Uses;
use crate::{
    Allocation, Block, Function, Inst, Move, Place, Registers, SpillSlot, VReg, order_moves, slots,
};
use smallvec::SmallVec;

/// Gives every operand of `function` a place.
///
/// # Panics
///
/// If `function` breaks a rule of [`Function`] or [`Operand`](crate::Operand), or an instruction
/// has more operands that need a register than `registers` has of their class.
pub fn allocate(function: &Function, registers: &Registers) -> Allocation {
    assert!(
        (registers.allocatable & registers.spare).is_empty(),
        "a spare register is allocatable"
    );
    let cfg = &Cfg::new(function);
    let uses = &Uses::new(function, cfg);
    let liveness = &Liveness::new(function, cfg);
    let bundles = &Bundles::new(function, cfg, liveness);
    let analysis = Analysis {
        function,
        cfg,
        liveness,
        uses,
        bundles,
    };
    let decisions = scan(&analysis, registers.allocatable);
    let edges = Edges::new(&analysis, &decisions);
    let spills = Spills::new(&analysis, &decisions, &edges);
    let (slots, slot_count) = slots::assign(&spills.spilled, liveness, bundles);

    let home = |value: VReg| {
        function
            .constant(value)
            .map(Place::Constant)
            .or(slots[value.index()].map(Place::Slot))
    };
    let homes: Vec<_> = (0..function.value_count() as u32)
        .map(VReg)
        .map(home)
        .collect();
    let mut resolver = Resolver {
        function,
        registers,
        homes: &homes,
        spills: &spills,
        spare_slot: SpillSlot(slot_count),
        slot_count,
    };
    let (mut operands, mut moves_before, mut moves_on_jump) =
        (Table::new(), Table::new(), Table::new());
    for &block in function.blocks() {
        resolver.resolve(&edges.on_entry[block.index()], &mut moves_before);
        for inst in function.insts(block).map(Inst::index) {
            for store in &spills.stores[inst] {
                moves_before.push(resolver.as_move(store));
            }
            resolver.resolve(&decisions.transfers[inst], &mut moves_before);
            moves_before.end_row();
            decisions.operands[inst]
                .iter()
                .for_each(|&at| operands.push(resolver.place(at)));
            operands.end_row();
        }
    }
    for block in (0..function.blocks.len() as u32).map(Block) {
        resolver.resolve(&edges.on_jump[block.index()], &mut moves_on_jump);
        moves_on_jump.end_row();
    }

    let live = live_through(function, liveness);
    Allocation {
        operands,
        moves_before,
        moves_on_jump,
        slot_count: resolver.slot_count,
        pointer_slots: pointer_maps(function, &decisions, &spills, &live, &slots, slot_count),
        in_register: Table::grouped(function.value_count(), &decisions.in_register),
        safepoints: decisions.safepoints,
        homes,
        live,
    }
}

struct Resolver<'a> {
    function: &'a Function,
    registers: &'a Registers,
    homes: &'a [Option<Place>],
    spills: &'a Spills,
    /// Breaks cycles where there is no spare register. It is counted once it is used.
    spare_slot: SpillSlot,
    slot_count: u32,
}

impl Resolver<'_> {
    fn place(&self, location: Location) -> Place {
        match location {
            Location::Register(register) => Place::Register(register),
            Location::Home(value) => self.homes[value.index()].expect("a spilled value has a slot"),
        }
    }

    fn as_move(&self, transfer: &Transfer) -> Move {
        let class = self.function.class(transfer.value);
        Move {
            from: self.place(transfer.from),
            to: self.place(transfer.to),
            class,
        }
    }

    /// Appends the transfers in a safe order, without stores of what is in its slot already.
    fn resolve(&mut self, transfers: &[Transfer], out: &mut Table<Move>) {
        if transfers.is_empty() {
            return;
        }
        let is_stored = |transfer: &Transfer| {
            let value = transfer.value.index();
            self.spills.at_definition[value] && self.homes[value] == Some(self.place(transfer.to))
        };
        let moves: SmallVec<[Move; 16]> = transfers
            .iter()
            .filter(|t| !is_stored(t))
            .map(|t| self.as_move(t))
            .collect();
        let pairs: SmallVec<[_; 16]> = moves.iter().map(|step| (step.from, step.to)).collect();
        let spare = |index: usize| match self.registers.spare.of_class(moves[index].class).first() {
            Some(register) => Place::Register(register),
            None => {
                self.slot_count = self.spare_slot.0 + 1;
                Place::Slot(self.spare_slot)
            }
        };
        order_moves(&pairs, spare, |index, from, to| {
            out.push(Move {
                from,
                to,
                ..moves[index]
            })
        });
    }
}

/// By value: the instructions whose two positions it is live at.
fn live_through(function: &Function, liveness: &Liveness) -> Table<Span> {
    let mut live = Table::new();
    for value in (0..function.value_count() as u32).map(VReg) {
        if function.constant(value).is_some() {
            live.push(Span {
                start: 0,
                end: function.inst_count() as u32,
            });
        }
        for range in liveness.ranges(value) {
            let span = Span {
                start: range.start.0.div_ceil(2),
                end: range.end.0 / 2,
            };
            if span.start < span.end {
                live.push(span);
            }
        }
        live.end_row();
    }
    live
}

/// By instruction: a safepoint's pointer slots. One sweep keeps the set of slots whose owner is a
/// live pointer; a safepoint copies it, less the slots that their owners have not been stored to.
fn pointer_maps(
    function: &Function,
    decisions: &Decisions,
    spills: &Spills,
    live: &Table<Span>,
    slots: &[Option<SpillSlot>],
    slot_count: u32,
) -> Table<u64> {
    let mut toggles = Vec::new();
    for (value, slot) in (0..).map(VReg).zip(slots) {
        if let Some(slot) = slot.filter(|_| function.is_pointer(value)) {
            let spans = live[value.index()].iter();
            toggles.extend(spans.flat_map(|span| [(span.start, slot), (span.end, slot)]));
        }
    }
    let toggles = Table::grouped(function.inst_count() + 1, &toggles);
    let toggle =
        |words: &mut [u64], slot: SpillSlot| words[slot.index() / 64] ^= 1 << (slot.0 % 64);

    let mut maps = Table::new();
    let mut owned = vec![0; slot_count.div_ceil(64) as usize];
    let mut written = owned.clone();
    for inst in 0..function.inst_count() {
        toggles[inst]
            .iter()
            .for_each(|&slot| toggle(&mut owned, slot));
        if decisions.safepoints[inst].is_some() {
            written.copy_from_slice(&owned);
            for value in &decisions.unsaved_pointers[inst] {
                if let Some(slot) = slots[value.index()]
                    && !spills.at_definition[value.index()]
                {
                    toggle(&mut written, slot);
                }
            }
            let length = written
                .iter()
                .rposition(|&word| word != 0)
                .map_or(0, |last| last + 1);
            written[..length].iter().for_each(|&word| maps.push(word));
        }
        maps.end_row();
    }
    maps
}
