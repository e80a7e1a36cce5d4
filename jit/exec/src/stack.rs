//! Walking the chain of frame pointers, from the stub that last called Rust.

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use hotstep_bytecode::BytecodeOffset;
use hotstep_records::{CodeKind, CodeOffset};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::code::Code;
use crate::instruction::Progress;

/// A frame of any kind, and the record through which it is returned to.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub fp: usize,
    pub pc: usize,
    /// That record: the frame pointer of what this frame called.
    pub callee_fp: usize,
}

/// Where a JavaScript frame stands, in terms of its code's tables.
#[derive(Clone, Copy)]
pub(crate) enum Spot {
    Baseline {
        offset: Option<BytecodeOffset>,
        live_slots: u32,
    },
    /// An index into the safepoints of optimized code.
    Safepoint(usize),
    /// It is leaving by this exit.
    Exit(u32),
    /// It has met a trap, at the byte before its pc.
    Instruction(Progress),
}

/// A frame of baseline or optimized code.
#[derive(Clone)]
pub(crate) struct Frame {
    pub code: Rc<Code>,
    pub spot: Spot,
    pub fp: usize,
    pub pc: usize,
    pub callee_fp: usize,
}

impl Frame {
    pub fn sp(&self) -> usize {
        self.fp - self.code.record.frame_size as usize
    }

    /// The address of a word, counted from the stack pointer.
    pub fn word(&self, index: u32) -> usize {
        self.sp() + 8 * index as usize
    }

    /// For a frame that has an exit.
    pub fn exit_record(&self) -> &hotstep_records::Exit {
        &self.code.optimized().exits[self.exit().expect("a frame with a state") as usize]
    }

    /// The exit that describes an optimized frame; none at a call that can only collect.
    pub fn exit(&self) -> Option<u32> {
        match self.spot {
            Spot::Baseline { .. } => None,
            Spot::Safepoint(index) => self.code.optimized().safepoints[index].exit,
            Spot::Exit(exit) | Spot::Instruction(Progress::AtExit(exit)) => Some(exit),
            Spot::Instruction(_) => None,
        }
    }
}

impl Jit {
    /// Innermost first.
    pub(crate) fn links(&self, vm: &Vm) -> impl Iterator<Item = Link> + use<'_> {
        let link = |record: usize| {
            let word = |offset| self.stack_word(record + offset) as usize;
            (record != 0).then(|| Link {
                fp: word(0),
                pc: word(8),
                callee_fp: record,
            })
        };
        std::iter::successors(link(vm.state.exit_frame.load(Relaxed)), move |inner| {
            link(inner.fp)
        })
    }

    /// Innermost first.
    pub(crate) fn frames(&self, vm: &Vm) -> impl Iterator<Item = Frame> + use<'_> {
        self.links(vm).filter_map(|link| self.frame(link))
    }

    /// `None` unless it is a JavaScript frame.
    pub(crate) fn frame(&self, link: Link) -> Option<Frame> {
        let code = self.code.borrow().returning_to(link.pc)?.clone();
        let paused = self
            .paused
            .borrow()
            .iter()
            .find(|&&(fp, _)| fp == link.fp)
            .map(|&(_, spot)| spot);
        let spot = match paused {
            Some(spot) => spot,
            None if code.record.tier().is_none() => return None,
            None => spot_at(&code, link.pc).unwrap_or_else(|| {
                panic!(
                    "{:?} has no safepoint at {:#x}",
                    code.record.id,
                    link.pc - code.address()
                )
            }),
        };
        Some(Frame {
            code,
            spot,
            fp: link.fp,
            pc: link.pc,
            callee_fp: link.callee_fp,
        })
    }

    /// The frames that a return address stands for, innermost first. They have places, but no slots to read.
    pub(crate) fn frames_returned_to(&self, pc: usize) -> Vec<crate::VirtualFrame> {
        let code = self.code.borrow().returning_to(pc).cloned();
        let frame = code.and_then(|code| {
            Some(Frame {
                spot: spot_at(&code, pc)?,
                code,
                fp: 0,
                pc,
                callee_fp: 0,
            })
        });
        frame.map_or(Vec::new(), |frame| frame.virtual_frames().into_vec())
    }

    /// Runs `work` while the frame at `fp` counts as standing at `spot`.
    pub(crate) fn while_paused<T>(&self, fp: usize, spot: Spot, work: impl FnOnce() -> T) -> T {
        self.paused.borrow_mut().push((fp, spot));
        let result = work();
        self.paused.borrow_mut().pop();
        result
    }
}

fn spot_at(code: &Code, pc: usize) -> Option<Spot> {
    let at = CodeOffset((pc - code.address()) as u32);
    let spot = match &code.record.kind {
        CodeKind::Stubs(_) => return None,
        CodeKind::Baseline(safepoints) => safepoints
            .binary_search_by_key(&at, |safepoint| safepoint.at)
            .map(|index| Spot::Baseline {
                offset: safepoints[index].offset,
                live_slots: safepoints[index].live_slots,
            }),
        CodeKind::Optimized(tables) => {
            let find = |at| {
                tables
                    .safepoints
                    .binary_search_by_key(&at, |safepoint| safepoint.at)
            };
            // A return address in the jump table was put there by a lazy deopt.
            let patched = |missing| {
                code.exit_at(pc)
                    .and_then(|exit| tables.exits.get(exit as usize))
                    .ok_or(missing)
            };
            find(at)
                .or_else(|missing| find(patched(missing)?.at))
                .map(Spot::Safepoint)
        }
    };
    spot.ok()
}
