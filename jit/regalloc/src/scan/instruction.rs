//! Places one instruction's operands.
//!
//! The file is edited freely until it is the one that the instruction needs. The moves before the
//! instruction are then the difference from the file that it found, all in parallel, so no order
//! of decisions can overwrite a value.

use super::{Location, RegisterFile, Scan, Transfer};
use crate::liveness::Position;
use crate::{Inst, Kind, Operand, PReg, Policy, RegSet, Timing, VReg};
use smallvec::{SmallVec, smallvec};

/// The decisions made so far for one instruction.
struct Step<'a> {
    inst: Inst,
    operands: &'a [Operand],
    is_call: bool,
    /// The file before the instruction's moves.
    before: RegisterFile,
    /// By operand: its register, once it has one.
    registers: SmallVec<[Option<PReg>; 8]>,
    /// The registers of fixed uses, and of the other uses placed so far.
    read: RegSet,
    /// Those of `read` that must stay intact.
    through: RegSet,
    temps: RegSet,
    defs: RegSet,
    /// The occupied registers whose values are to stay in a register through the instruction.
    kept: RegSet,
}

impl Step<'_> {
    fn uses(&self, value: VReg) -> impl Iterator<Item = (Policy, Timing)> {
        self.operands
            .iter()
            .filter_map(move |&operand| match operand {
                Operand::Use(used, policy, timing) if used == value => Some((policy, timing)),
                _ => None,
            })
    }

    fn read_from(&mut self, index: usize, register: PReg, timing: Timing) {
        self.registers[index] = Some(register);
        self.read.insert(register);
        if timing == Timing::Through {
            assert!(
                !self.is_call,
                "{:?} is a call, so no register lasts through it",
                self.inst
            );
            self.through.insert(register);
        }
    }
}

impl<'a> Scan<'a> {
    pub(super) fn instruction(&mut self, inst: Inst) {
        let mut step = self.begin(inst);
        let displaced = self.clear_fixed_registers(&mut step);
        self.place_uses(&mut step);
        self.place_temps(&mut step);
        for value in displaced {
            self.find_refuge(&mut step, value);
        }
        self.place_defs(&mut step);
        self.record_transfers(&step);
        self.record_operands(&step);
        self.record_safepoint(&step);
        self.record_residents(inst, step.kept);

        (self.file.occupied - step.kept)
            .iter()
            .for_each(|register| self.file.free(register));
        for (&operand, &register) in step.operands.iter().zip(&step.registers) {
            if let (Operand::Def(value, _), Some(register)) = (operand, register) {
                self.assign(register, value, false);
            }
        }
    }

    /// Drops the dead values and reserves the fixed registers.
    fn begin(&mut self, inst: Inst) -> Step<'a> {
        let function = self.analysis.function;
        let operands = function.operands(inst);
        let mut step = Step {
            inst,
            operands,
            is_call: function.kind(inst) == Kind::Call,
            before: RegisterFile::EMPTY,
            registers: smallvec![None; operands.len()],
            read: RegSet::EMPTY,
            through: RegSet::EMPTY,
            temps: RegSet::EMPTY,
            defs: RegSet::EMPTY,
            kept: RegSet::EMPTY,
        };
        for register in self.file.occupied.iter() {
            let value = self.file.value(register);
            match self
                .analysis
                .liveness
                .live_until(value, Position::early(inst))
            {
                Some(end) if end > Position::late(inst) && !step.is_call => {
                    step.kept.insert(register)
                }
                Some(_) => {}
                None if !self.is_constant(value) => self.file.free(register),
                None if self.stays(&step, value) => step.kept.insert(register),
                None => {}
            }
        }
        step.before = self.file.clone();
        for (index, &operand) in operands.iter().enumerate() {
            let Some(register) = operand.fixed_register() else {
                continue;
            };
            assert!(
                self.allocatable.contains(register),
                "{inst:?}: {register:?} is not allocatable"
            );
            step.registers[index] = Some(register);
            match operand {
                Operand::Use(_, _, timing) => step.read_from(index, register, timing),
                Operand::Def(..) => step.defs.insert(register),
                Operand::Temp(_) | Operand::FixedTemp(_) => step.temps.insert(register),
            }
        }
        let clash = step.through & (step.temps | step.defs);
        assert!(
            clash.is_empty(),
            "{inst:?} both keeps and overwrites {clash:?}"
        );
        step
    }

    /// Whether the value, if it has a register, should keep it through the instruction. A constant
    /// is worth keeping for later in the block, or for the loop.
    fn stays(&self, step: &Step<'_>, value: VReg) -> bool {
        if step.is_call {
            return false;
        }
        if !self.is_constant(value) {
            return self
                .analysis
                .liveness
                .is_live(value, Position::late(step.inst));
        }
        self.loop_file.find(value).is_some()
            || self
                .analysis
                .uses
                .is_used_in_block(value, self.block, Inst(step.inst.0 + 1))
            || step
                .uses(value)
                .any(|(policy, when)| policy != Policy::Any && when == Timing::Through)
    }

    fn evict(&mut self, step: &mut Step<'_>, register: PReg) {
        self.file.free(register);
        step.kept.remove(register);
    }

    fn load(&mut self, step: &mut Step<'_>, register: PReg, value: VReg) {
        self.evict(step, register);
        self.assign(register, value, step.before.is_at_home(value));
        if self.stays(step, value) {
            step.kept.insert(register);
        }
    }

    /// Evicts what is in the way of fixed operands. Returns those values that could use another
    /// register.
    fn clear_fixed_registers(&mut self, step: &mut Step<'_>) -> SmallVec<[VReg; 4]> {
        let mut displaced = SmallVec::new();
        let overwritten = step.temps | step.defs;
        let in_question = if step.is_call {
            self.allocatable
        } else {
            step.read | overwritten
        };
        for register in (in_question & self.file.occupied).iter() {
            let value = self.file.value(register);
            let kept = step.kept.contains(register);
            let is_read = step.uses(value).next().is_some();
            let in_place = step
                .uses(value)
                .any(|(policy, _)| policy == Policy::Fixed(register));
            let in_the_way = (kept && overwritten.contains(register))
                || (!in_place && (step.read | step.temps).contains(register));
            if in_the_way || !(kept || is_read) {
                self.evict(step, register);
                if (kept || is_read) && !self.is_constant(value) {
                    displaced.push(value);
                }
            }
        }
        displaced
    }

    fn place_uses(&mut self, step: &mut Step<'_>) {
        // Those that have their register already go first, so that no other evicts them.
        for may_load in [false, true] {
            for (index, &operand) in step.operands.iter().enumerate() {
                let Operand::Use(value, policy, timing) = operand else {
                    continue;
                };
                let current = self.file.find(value);
                match (policy, current) {
                    (Policy::Fixed(register), None) => {
                        let survives = !(step.temps | step.defs).contains(register);
                        if survives || !self.stays(step, value) {
                            self.load(step, register, value);
                        }
                    }
                    (Policy::Register, Some(register)) => step.read_from(index, register, timing),
                    (Policy::Register, None) if may_load => {
                        let mut allowed = self.registers_for(value) - step.read - step.temps;
                        if self.stays(step, value) {
                            allowed = allowed - step.defs;
                        }
                        let free = allowed - self.file.occupied;
                        let chosen = self.choose(value, step.inst, free, None);
                        let register = chosen.unwrap_or_else(|| self.must_take(step, allowed));
                        self.load(step, register, value);
                        step.read_from(index, register, timing);
                    }
                    (Policy::SameAsInput(_), _) => panic!("{:?}: a use is no output", step.inst),
                    _ => {}
                }
            }
        }
    }

    /// The occupied register to give to an operand that finds no free one.
    fn must_take(&self, step: &Step<'_>, allowed: RegSet) -> PReg {
        match self.victim(allowed, step.inst) {
            Some((_, register)) => register,
            None => panic!("{:?} needs more registers than there are", step.inst),
        }
    }

    fn place_temps(&mut self, step: &mut Step<'_>) {
        for (index, &operand) in step.operands.iter().enumerate() {
            let Operand::Temp(class) = operand else {
                continue;
            };
            let allowed = self.allocatable.of_class(class) - step.read - step.temps - step.defs;
            let free = allowed - self.file.occupied;
            let chosen = (free - self.loop_file.occupied).first().or(free.first());
            let register = chosen.unwrap_or_else(|| self.must_take(step, allowed));
            self.evict(step, register);
            step.temps.insert(register);
            step.registers[index] = Some(register);
        }
    }

    fn find_refuge(&mut self, step: &mut Step<'_>, value: VReg) {
        let needed = self.stays(step, value) || step.uses(value).any(|(p, _)| p == Policy::Any);
        if needed && self.file.find(value).is_none() {
            let allowed = self.registers_for(value) - step.read - step.temps - step.defs;
            if let Some(register) = self.choose_if_worthwhile(value, step.inst, allowed, None) {
                self.load(step, register, value);
            }
        }
    }

    fn place_defs(&mut self, step: &mut Step<'_>) {
        // One that can do without a register must not take the last from one that cannot.
        for optional in [false, true] {
            for (index, &operand) in step.operands.iter().enumerate() {
                let Operand::Def(value, policy) = operand else {
                    continue;
                };
                if step.registers[index].is_some() || optional != (policy == Policy::Any) {
                    continue;
                }
                let hint = match policy {
                    Policy::SameAsInput(input) => match step.operands[usize::from(input)] {
                        Operand::Use(used, ..) => {
                            step.registers[usize::from(input)].or(self.file.find(used))
                        }
                        _ => panic!("{:?}: operand {input} is no input", step.inst),
                    },
                    _ => None,
                };
                let allowed = self.registers_for(value) - step.through - step.temps - step.defs;
                let mut chosen = self.choose(value, step.inst, allowed - step.kept, hint);
                if chosen.is_none() && !optional {
                    // An input that is evicted is still read from its register.
                    let register = self.must_take(step, allowed);
                    step.kept.remove(register);
                    if !step.read.contains(register) {
                        self.file.free(register);
                    }
                    chosen = Some(register);
                }
                step.registers[index] = chosen;
                step.defs |= chosen.into_iter().collect();
            }
        }
    }

    /// Where a use from any place finds its value.
    fn anywhere(&self, step: &Step<'_>, value: VReg, timing: Timing) -> Location {
        let lasts = |&register: &PReg| timing == Timing::AtStart || step.kept.contains(register);
        let register = self
            .file
            .find(value)
            .filter(|_| !self.is_constant(value))
            .filter(lasts);
        register.map_or(Location::Home(value), Location::Register)
    }

    fn record_transfers(&mut self, step: &Step<'_>) {
        let mut filled = RegSet::EMPTY;
        let fixed_uses = step.operands.iter().filter_map(|&operand| match operand {
            Operand::Use(value, Policy::Fixed(register), _) => Some((register, value)),
            _ => None,
        });
        for (register, value) in fixed_uses.chain(self.file.iter()) {
            let there =
                step.before.occupied.contains(register) && step.before.value(register) == value;
            if !there && !filled.contains(register) {
                let (from, to) = (step.before.source(value), Location::Register(register));
                self.out.transfers.push(Transfer { value, from, to });
            }
            filled.insert(register);
        }
        for register in (step.before.occupied - step.before.clean).iter() {
            let value = step.before.value(register);
            if step.kept.contains(register) && self.file.value(register) == value {
                continue;
            }
            let to = Location::Home(value);
            let timing = match self
                .analysis
                .liveness
                .is_live(value, Position::late(step.inst))
            {
                true => Some(Timing::Through),
                false => step
                    .uses(value)
                    .find(|used| used.0 == Policy::Any)
                    .map(|used| used.1),
            };
            if timing.is_some_and(|timing| self.anywhere(step, value, timing) == to) {
                self.out.transfers.push(Transfer {
                    value,
                    from: Location::Register(register),
                    to,
                });
            }
        }
        self.out.transfers.end_row();
    }

    fn record_operands(&mut self, step: &Step<'_>) {
        for (&operand, &register) in step.operands.iter().zip(&step.registers) {
            let location = match (register, operand) {
                (Some(register), _) => Location::Register(register),
                (None, Operand::Use(value, _, timing)) => self.anywhere(step, value, timing),
                (None, Operand::Def(value, _)) => Location::Home(value),
                (None, Operand::Temp(_) | Operand::FixedTemp(_)) => unreachable!("a placed temp"),
            };
            self.out.operands.push(location);
        }
        self.out.operands.end_row();
    }

    fn record_safepoint(&mut self, step: &Step<'_>) {
        let function = self.analysis.function;
        let safepoint = (function.kind(step.inst) != Kind::Plain).then(|| {
            let mut pointers = RegSet::EMPTY;
            for register in step.kept.iter() {
                let value = self.file.value(register);
                if function.is_pointer(value) {
                    pointers.insert(register);
                    if !self.file.clean.contains(register) {
                        self.out.unsaved_pointers.push(value);
                    }
                }
            }
            for &operand in step.operands {
                if let Operand::Use(value, Policy::Fixed(register), Timing::Through) = operand
                    && function.is_pointer(value)
                {
                    pointers.insert(register);
                }
            }
            (step.kept | step.through, pointers)
        });
        self.out.safepoints.push(safepoint);
        self.out.unsaved_pointers.end_row();
    }
}
