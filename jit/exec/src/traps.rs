//! Stopping at any instruction of a function, by putting a trap in its place. It needs no `ptrace`.
//!
//! To run one instruction, traps go wherever control can be next. Stubs, Rust and builtins get none: for an instruction
//! that may lead there, they go wherever control can come back to a function.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use hotstep_listing::{Decoded, Passage, disassemble};
use hotstep_masm::{Masm, PatchBytes};
use hotstep_records::{CodeId, CodeOffset, Isa};
use hotstep_runtime::Vm;

use crate::code::Code;
use crate::stack::Spot;
use crate::{Inspector, Jit, trap_handler};

#[derive(Default)]
pub(crate) struct Traps {
    /// What each took the place of.
    planted: RefCell<BTreeMap<usize, Vec<u8>>>,
    /// Where control can be after the instruction that is being run alone.
    next: RefCell<BTreeSet<usize>>,
    /// That instruction, which has no trap for now.
    running: Cell<Option<usize>>,
    /// It may leave its code, so each function's entry has a trap.
    may_leave: Cell<bool>,
    is_wanted_next: Cell<bool>,
    /// The code that was decoded last.
    decoded: RefCell<Option<(CodeId, Rc<[Decoded]>)>>,
}

fn trap_bytes() -> Vec<u8> {
    let mut masm = Masm::new(Isa::HOST);
    masm.trap();
    masm.finish().link(0)
}

impl Code {
    fn is_steppable(&self) -> bool {
        let root = self.functions.first();
        root.is_some_and(|it| !it.prepared().is_builtin)
    }
}

impl Jit {
    pub(crate) fn instructions(&self, code: &Code) -> Rc<[Decoded]> {
        let (record, mut last) = (&code.record, self.traps.decoded.borrow_mut());
        last.take_if(|(id, _)| *id != record.id);
        let decode = || disassemble(record.isa, &record.bytes, record.address).into();
        last.get_or_insert_with(|| (record.id, decode())).1.clone()
    }

    /// The code that holds an instruction.
    pub(crate) fn code_at(&self, pc: usize) -> Option<Rc<Code>> {
        self.code.borrow().returning_to(pc.checked_add(1)?).cloned()
    }

    pub(crate) fn has_trap(&self, pc: usize) -> bool {
        self.traps.planted.borrow().contains_key(&pc)
    }

    /// For code that has been freed.
    pub(crate) fn forget_traps(&self, freed: &[Range<usize>]) {
        let stays = |pc: &usize| !freed.iter().any(|range| range.contains(pc));
        self.traps.planted.borrow_mut().retain(|pc, _| stays(pc));
        self.traps.next.borrow_mut().retain(stays);
        (self.stop_filter.borrow_mut().pcs).retain(|&pc| stays(&(pc as usize)));
    }

    /// Writes stop sites. One that is under a trap stays so.
    pub(crate) fn patch_under_traps(&self, patches: &[(usize, PatchBytes)]) {
        let (mut planted, mut space) = (self.traps.planted.borrow_mut(), self.code.borrow_mut());
        space.arena.write_all(patches);
        for (at, bytes) in patches {
            if let Some(hidden) = planted.get_mut(at) {
                *hidden = bytes[..hidden.len()].to_vec();
                space.arena.write(*at, &trap_bytes());
            }
        }
    }

    /// Makes the code agree with the stop filter and with the step in progress.
    fn plant_traps(&self) {
        let (traps, filter) = (&self.traps, self.stop_filter.borrow());
        let (mut planted, mut space) = (traps.planted.borrow_mut(), self.code.borrow_mut());
        let mut wanted = traps.next.borrow().clone();
        wanted.extend(filter.pcs.iter().map(|&pc| pc as usize));
        if traps.may_leave.get() {
            let steppable = space.all.iter().filter(|it| it.is_steppable());
            wanted.extend(steppable.map(|it| it.address()));
        }
        wanted.retain(|&pc| Some(pc) != traps.running.get());
        let mut patches: Vec<_> = planted
            .extract_if(.., |pc, _| !wanted.contains(pc))
            .collect();
        let trap = (!wanted.is_empty()).then(trap_bytes).unwrap_or_default();
        for pc in wanted {
            planted.entry(pc).or_insert_with(|| {
                patches.push((pc, trap.clone()));
                space.arena.read(pc..pc + trap.len()).to_vec()
            });
        }
        space.arena.write_all(&patches);
    }

    /// Adds where the innermost of the steppable frames, but for the first `skipped`, is returned to.
    fn await_return(&self, vm: &Vm, skipped: usize) {
        let space = self.code.borrow();
        let is_steppable = |&pc: &usize| space.returning_to(pc).is_some_and(|it| it.is_steppable());
        let mut pcs = self.links(vm).skip(skipped).map(|link| link.pc);
        self.traps.next.borrow_mut().extend(pcs.find(is_steppable));
        self.traps.may_leave.set(true);
    }

    /// For new code, and for frames that have been rebuilt or unwound.
    pub(crate) fn extend_step(&self, landed: Option<&Vm>) {
        if self.traps.may_leave.get() {
            landed.inspect(|vm| self.await_return(vm, 0));
            self.plant_traps();
        }
    }

    pub(crate) fn set_traps(&self, vm: &mut Vm) {
        let filter = self.stop_filter.borrow();
        self.traps.is_wanted_next.set(filter.instruction);
        if filter.instruction || !filter.pcs.is_empty() {
            trap_handler::install(vm);
        }
        // At a trap, the next instructions are known better.
        let is_trapped = |it: crate::stack::Frame| matches!(it.spot, Spot::Instruction(_));
        if filter.instruction && !self.frames(vm).next().is_some_and(is_trapped) {
            self.await_return(vm, 0);
        }
        self.plant_traps();
    }

    /// The innermost frame is at the trap. When this returns, its instruction can run.
    pub(crate) fn trapped(&self, vm: &mut Vm, code: &Code, pc: usize) {
        let traps = &self.traps;
        let is_breakpoint = || self.stop_filter.borrow().pcs.contains(&(pc as u64));
        let end_step = || {
            traps.next.take();
            traps.may_leave.set(false);
            traps.running.set(None);
        };
        end_step();
        if traps.is_wanted_next.take() || is_breakpoint() {
            self.plant_traps();
            self.notify(vm, |observer, inspector| observer.instruction(inspector));
            end_step();
        }
        if traps.is_wanted_next.get() || is_breakpoint() {
            traps.running.set(Some(pc));
            self.await_successors(vm, code, pc);
        }
        self.plant_traps();
    }

    fn await_successors(&self, vm: &Vm, code: &Code, pc: usize) {
        let all = self.instructions(code);
        let index = all.partition_point(|it| code.pc(it.at) < pc);
        let (passage, target) = (all[index].passage(), all[index].target);
        let inside = target.and_then(|it| code.record.offset_of(it));
        let following = match (passage, target) {
            // It may be through a table.
            (Passage::Jump, None) => &all[..],
            _ => &all[index + 1..all.len().min(index + 2)],
        };
        let next = following.iter().map(|it| it.at).chain(inside);
        (self.traps.next.borrow_mut()).extend(next.map(|at| code.pc(at)));
        if passage != Passage::Onward && inside.is_none() {
            self.await_return(vm, 1);
        }
    }
}

impl Inspector<'_> {
    /// False once it has been freed.
    pub fn has_code(&self, id: CodeId) -> bool {
        self.jit.code.borrow().find(id).is_some()
    }

    /// Whether [`crate::StopFilter::pcs`] may hold the address. If not, it says why.
    pub fn check_pc(&self, pc: u64) -> Result<(), String> {
        let code = self.jit.code_at(pc as usize);
        let code = code.ok_or_else(|| format!("{pc:#x} is in no code that the JIT has made"))?;
        if !code.is_steppable() {
            return Err(format!("{pc:#x} is in a stub or a builtin"));
        }
        let (all, at) = (
            self.jit.instructions(&code),
            CodeOffset((pc as usize - code.address()) as u32),
        );
        let start = all[all.partition_point(|it| it.at <= at) - 1].at;
        match start == at {
            true => Ok(()),
            false => Err(format!(
                "{pc:#x} is inside the instruction at {:#x}",
                code.pc(start)
            )),
        }
    }
}
