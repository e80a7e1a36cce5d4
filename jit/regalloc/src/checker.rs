//! Verifies an allocation by running it on symbols.
//!
//! Each place holds the set of values that it equals on every path. A safepoint acts as a hostile
//! collector: it wipes the registers not listed as live and the pointers not listed as pointers.
//! Every use, and every value of every state, must then be found where the allocation says.
//! Of the allocator's own analyses only liveness is used, and only to forget.

use crate::cfg::Cfg;
use crate::liveness::{Liveness, Position};
use crate::{
    Allocation, Block, Class, ConstantId, Function, Inst, Kind, Move, Operand, Place, Policy,
    Registers, Timing, VReg,
};
use smallvec::{SmallVec, smallvec};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The first thing found wrong with an allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckError {
    pub inst: Inst,
    pub problem: String,
}

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "bad register allocation at {:?}: {}",
            self.inst, self.problem
        )
    }
}

impl std::error::Error for CheckError {}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Symbol {
    Value(VReg),
    Constant(ConstantId),
}

type Symbols = SmallVec<[Symbol; 2]>;
type Contents = BTreeMap<Place, Symbols>;

/// Checks that `allocation` obeys every policy and delivers every value to its uses, states and
/// pointer maps. Its time grows with instructions times live values: it is for tests and debugging.
pub fn check(
    function: &Function,
    registers: &Registers,
    allocation: &Allocation,
) -> Result<(), CheckError> {
    let cfg = Cfg::new(function);
    let liveness = Liveness::new(function, &cfg);
    let mut checker = Checker {
        function,
        registers,
        allocation,
        liveness,
        contents: Contents::new(),
    };
    let mut entries: Vec<Option<Contents>> = vec![None; function.blocks.len()];
    let mut stale = vec![false; function.blocks.len()];
    entries[function.blocks()[0].index()] = Some(Contents::new());
    stale[function.blocks()[0].index()] = true;

    // Contents only shrink from one visit to the next, so what fails early would fail at the end.
    while stale.contains(&true) {
        for &block in cfg.postorder.iter().rev() {
            if !std::mem::take(&mut stale[block.index()]) {
                continue;
            }
            checker.contents = entries[block.index()].clone().expect("a reached block");
            checker.block(block)?;
            for &to in function.successors(block) {
                let arriving = checker.across_edge(block, to);
                stale[to.index()] |= meet(&mut entries[to.index()], arriving);
            }
        }
    }
    Ok(())
}

/// Returns whether `entry` changed.
fn meet(entry: &mut Option<Contents>, arriving: Contents) -> bool {
    let Some(contents) = entry else {
        *entry = Some(arriving);
        return true;
    };
    let mut changed = false;
    for (place, symbols) in contents {
        let count = symbols.len();
        symbols.retain(|symbol| {
            arriving
                .get(place)
                .is_some_and(|other| other.contains(symbol))
        });
        changed |= symbols.len() != count;
    }
    changed
}

macro_rules! require {
    ($condition:expr, $($problem:tt)*) => {
        if !$condition {
            return Err(format!($($problem)*));
        }
    };
}

struct Checker<'a> {
    function: &'a Function,
    registers: &'a Registers,
    allocation: &'a Allocation,
    liveness: Liveness,
    contents: Contents,
}

impl Checker<'_> {
    fn symbol(&self, value: VReg) -> Symbol {
        self.function
            .constant(value)
            .map_or(Symbol::Value(value), Symbol::Constant)
    }

    fn read(&self, place: Place) -> Symbols {
        match place {
            Place::Constant(id) => smallvec![Symbol::Constant(id)],
            _ => self.contents.get(&place).cloned().unwrap_or_default(),
        }
    }

    fn expect(&self, value: VReg, place: Place, when: &str) -> Result<(), String> {
        require!(
            self.read(place).contains(&self.symbol(value)),
            "{value:?} is not in {place:?} {when}"
        );
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result<(), CheckError> {
        for inst in self.function.insts(block) {
            self.instruction(inst)
                .map_err(|problem| CheckError { inst, problem })?;
        }
        let (inst, moves) = (
            self.function.terminator(block),
            self.allocation.moves_on_jump(block),
        );
        let result = match moves.is_empty() || self.function.successors(block).len() == 1 {
            true => self.moves(moves),
            false => Err("moves follow a branch".to_owned()),
        };
        result.map_err(|problem| CheckError { inst, problem })
    }

    /// The contents as `to` sees them: arguments are also parameters, and dead values are gone.
    fn across_edge(&self, from: Block, to: Block) -> Contents {
        let start = Position::early(self.function.first_inst(to));
        let parameters = self.function.parameters(to);
        let redefined: BTreeSet<VReg> = parameters.iter().copied().collect();
        let mut contents = Contents::new();
        for (&place, symbols) in &self.contents {
            let mut renamed = symbols.clone();
            renamed.retain(|symbol| match *symbol {
                Symbol::Value(v) => self.liveness.is_live(v, start) && !redefined.contains(&v),
                Symbol::Constant(_) => true,
            });
            for (&argument, &parameter) in self.function.arguments(from).iter().zip(parameters) {
                if symbols.contains(&self.symbol(argument)) {
                    renamed.push(Symbol::Value(parameter));
                }
            }
            if !renamed.is_empty() {
                contents.insert(place, renamed);
            }
        }
        contents
    }

    fn exists(&self, place: Place, class: Class, spare_allowed: bool) -> Result<(), String> {
        let exists = match place {
            Place::Register(register) => {
                register.class() == class
                    && (self.registers.allocatable.contains(register)
                        || (spare_allowed && self.registers.spare.contains(register)))
            }
            Place::Slot(slot) => slot.0 < self.allocation.slot_count(),
            Place::Constant(_) => true,
        };
        require!(exists, "{place:?} is not available for a {class:?} value");
        Ok(())
    }

    fn moves(&mut self, moves: &[Move]) -> Result<(), String> {
        for &Move { from, to, class } in moves {
            self.exists(from, class, true)?;
            self.exists(to, class, true)?;
            require!(!matches!(to, Place::Constant(_)), "a move writes to {to:?}");
            self.contents.insert(to, self.read(from));
        }
        for spare in self.registers.spare.iter() {
            self.contents.remove(&Place::Register(spare));
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<(), String> {
        self.moves(self.allocation.moves_before(inst))?;
        let places = self.allocation.operands(inst);
        require!(
            places.len() == self.function.operands(inst).len(),
            "an operand has no place"
        );
        let operands: Vec<_> = self
            .function
            .operands(inst)
            .iter()
            .copied()
            .zip(places.iter().copied())
            .collect();
        for (index, &(operand, place)) in operands.iter().enumerate() {
            self.policy(operand, place)?;
            for &(other, _) in operands[..index].iter().filter(|other| other.1 == place) {
                let shared =
                    may_share(operand, other, &operands) || may_share(other, operand, &operands);
                require!(shared, "{operand:?} and {other:?} share {place:?}");
            }
            if let Operand::Use(value, ..) = operand {
                self.expect(value, place, "at the start")?;
            }
        }

        self.collect_garbage(inst)?;
        for &(operand, place) in &operands {
            if !matches!(operand, Operand::Use(..)) {
                self.contents.remove(&place);
            }
        }
        for &(operand, place) in &operands {
            if let Operand::Use(value, _, Timing::Through) = operand {
                self.expect(value, place, "at the end")?;
            }
        }
        let mut seen = BTreeSet::new();
        let mut states = self.function.states(inst).to_vec();
        while let Some(state) = states.pop() {
            if seen.insert(state) {
                states.extend(self.function.state_links(state));
                for &value in self.function.state_values(state) {
                    self.expect(value, self.allocation.place_of(value, inst), "for a state")?;
                }
            }
        }
        for &(operand, place) in &operands {
            if let Operand::Def(value, _) = operand {
                self.contents.insert(place, smallvec![Symbol::Value(value)]);
            }
        }
        Ok(())
    }

    fn policy(&self, operand: Operand, place: Place) -> Result<(), String> {
        let (class, policy) = match operand {
            Operand::Use(value, policy, _) | Operand::Def(value, policy) => {
                (self.function.class(value), policy)
            }
            Operand::Temp(class) => (class, Policy::Register),
            Operand::FixedTemp(register) => (register.class(), Policy::Fixed(register)),
        };
        let obeyed = match (policy, place) {
            (Policy::Fixed(register), _) => place == Place::Register(register),
            (Policy::Any, Place::Constant(_)) => matches!(operand, Operand::Use(..)),
            (Policy::Any, _) | (_, Place::Register(_)) => true,
            _ => false,
        };
        require!(obeyed, "{operand:?} is in {place:?}");
        self.exists(place, class, false)
    }

    fn collect_garbage(&mut self, inst: Inst) -> Result<(), String> {
        let kind = self.function.kind(inst);
        let Some(safepoint) = self.allocation.safepoint(inst) else {
            require!(kind == Kind::Plain, "the safepoint is missing");
            return Ok(());
        };
        require!(
            kind != Kind::Call || safepoint.live_registers.is_empty(),
            "a register outlives a call"
        );
        let function = self.function;
        let is_pointer =
            |symbol: &Symbol| matches!(*symbol, Symbol::Value(v) if function.is_pointer(v));
        let registers = safepoint.pointer_registers.iter().map(Place::Register);
        let roots: BTreeSet<Place> = registers
            .chain(safepoint.pointer_slots().map(Place::Slot))
            .collect();
        for &root in &roots {
            require!(
                self.read(root).iter().any(is_pointer),
                "{root:?} is a root but holds no pointer"
            );
        }
        self.contents.retain(|place, symbols| {
            if !roots.contains(place) {
                symbols.retain(|symbol| !is_pointer(symbol));
            }
            !matches!(*place, Place::Register(r) if !safepoint.live_registers.contains(r))
        });
        Ok(())
    }
}

/// Whether the rules of [`Operand`] let the first share a place with the second.
fn may_share(first: Operand, second: Operand, operands: &[(Operand, Place)]) -> bool {
    match (first, second) {
        (Operand::Use(..), Operand::Use(..))
        | (Operand::Use(_, _, Timing::AtStart), Operand::Def(..))
        | (Operand::Def(_, Policy::Fixed(_)), Operand::FixedTemp(_)) => true,
        (Operand::Use(value, _, Timing::AtStart), Operand::FixedTemp(register)) => operands
            .iter()
            .any(|other| other.0 == Operand::fixed_at_start(value, register)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{PReg, RegSet, allocate};

    /// Two pointers held by a state across a call, then used in registers.
    fn checked_after(damage: impl FnOnce(&mut Allocation)) -> Result<(), String> {
        let mut function = Function::new();
        let [a, b] = [(); 2].map(|()| function.new_value(Class::General, true));
        let entry = function.new_block();
        let state = function.new_state(&[a, b], &[]);
        function.start_block(entry, &[], false);
        function.push(Kind::Plain, &[Operand::def(a), Operand::def(b)], &[]);
        function.push(Kind::Call, &[], &[state]);
        function.push(
            Kind::Plain,
            &[Operand::register(a), Operand::Temp(Class::General)],
            &[],
        );
        function.end_with_branch(&[]);
        let registers = Registers {
            allocatable: (0..3).map(PReg::general).collect(),
            spare: RegSet::EMPTY,
        };
        let mut allocation = allocate(&function, &registers);
        damage(&mut allocation);
        check(&function, &registers, &allocation).map_err(|error| error.problem)
    }

    #[track_caller]
    fn assert_caught(problem: &str, damage: impl FnOnce(&mut Allocation)) {
        let found = checked_after(damage).unwrap_err();
        assert!(found.contains(problem), "{found}");
    }

    #[test]
    fn each_kind_of_damage_is_caught() {
        assert_eq!(checked_after(|_| {}), Ok(()));
        assert_caught("for a state", |it| it.pointer_slots.items_mut()[0] = 0b01);
        assert_caught("holds no pointer", |it| {
            it.pointer_slots.items_mut()[0] = 0b111
        });
        assert_caught("for a state", |it| it.homes.swap(0, 1));
        assert_caught("at the start", |it| {
            it.moves_before.items_mut()[2].from = it.homes[1].unwrap()
        });
        assert_caught("share", |it| it.operands.items_mut()[3] = it.operands[2][0]);
        assert_caught("is in Slot", |it| {
            it.operands.items_mut()[2] = it.homes[0].unwrap()
        });
        assert_caught("not available", |it| it.slot_count = 1);
    }
}
