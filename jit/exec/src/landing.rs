//! Going on somewhere else than where a stub would return to: in rebuilt baseline frames, or at a handler.
//!
//! Rust cannot write over the stack that it runs on, so it builds an image, which the stub moves into place.

use hotstep_bytecode::{BytecodeOffset, Slot};
use hotstep_codegen::SavedRegisters;
use hotstep_layout::Value;
use hotstep_records::{Deopt, Resume};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::jit::ABI;
use crate::reader::VirtualFrame;
use crate::stack::Spot;

#[derive(Default)]
pub(crate) struct Landing {
    /// From the highest address down, while it is being built.
    image: Vec<u64>,
    /// The deopt to report once the image is in place, and where its innermost frame then stands.
    report: Option<(Deopt, usize, Spot)>,
}

/// Where the innermost of the rebuilt frames goes on.
#[derive(Clone, Copy)]
pub(crate) struct Continuation {
    pub offset: BytecodeOffset,
    pub resume: Resume,
    /// How many of its slots matter.
    pub len: u32,
    /// For the result register.
    pub result: Value,
}

impl Jit {
    /// Goes on at `pc` in an existing frame, whose stack pointer is just above the record at `callee_fp`.
    pub(crate) fn land_in(&self, vm: &Vm, fp: usize, callee_fp: usize, pc: usize, result: Value) {
        let mut registers = SavedRegisters::default();
        registers.gprs[usize::from(ABI.result.0)] = result.bits();
        self.landing.borrow_mut().image.clear();
        self.writes.settle(fp);
        self.removed.forget(callee_fp);
        self.finish_image(vm, callee_fp + 16, fp, pc, &registers);
    }

    /// Replaces an optimized frame by a baseline frame for each of `frames`, which are innermost first.
    /// `next.result` must be reachable from the stack or a root.
    pub(crate) fn land_in_baseline(
        &self,
        vm: &mut Vm,
        frames: &[VirtualFrame],
        next: Continuation,
        report: Option<Deopt>,
    ) {
        // All that can collect comes first: the image is no root.
        let mut values = vm.list::<Value>();
        let lens = || {
            frames
                .iter()
                .enumerate()
                .rev()
                .map(|(depth, frame)| if depth == 0 { next.len } else { frame.len })
        };
        self.reading_frames(vm, |vm| {
            for (frame, len) in frames.iter().rev().zip(lens()) {
                for slot in (0..len).map(Slot) {
                    let value = self.read(vm, frame, slot);
                    values.push(value.map_or(Value::UNDEFINED, |(value, _)| value));
                }
            }
        });

        let top = frames[0].machine.fp;
        self.writes.settle(top);
        self.removed.forget(top);
        let mut image = std::mem::take(&mut self.landing.borrow_mut().image);
        image.clear();
        let (mut fp, mut pc, mut values) = (top, 0, &values[..]);
        let mut registers = SavedRegisters::default();
        registers.gprs[usize::from(ABI.result.0)] = next.result.bits();
        for ((depth, frame), len) in frames.iter().enumerate().rev().zip(lens()) {
            if depth + 1 < frames.len() {
                image.extend([pc as u64, fp as u64]);
                fp = top - 8 * image.len();
            }
            let (code, entries) = self.baseline(vm, &frame.function);
            let slots = values
                .split_off(..len as usize)
                .expect("every frame was read");
            let unused = code.record.frame_size as usize / 8 - slots.len();
            image.extend(
                std::iter::repeat_n(0, unused).chain(slots.iter().rev().map(|value| value.bits())),
            );

            let state = frame.state().expect("an exit has frame states");
            let (offset, resume) = if depth == 0 {
                (next.offset, next.resume)
            } else {
                (state.offset, Resume::After)
            };
            // The baseline enters in the middle of the block, past its counter.
            let prepared = frame.function.prepared();
            let count = &prepared.feedback.block_counts[prepared.flow.block_of(offset)];
            count.set(count.get().max(1));
            pc = code.pc(match resume {
                Resume::After => entries.after(offset),
                Resume::At => {
                    let (at, contents) = entries.at(offset);
                    for (register, from_top) in
                        ABI.spare.into_iter().zip(contents).filter(|&(_, n)| n != 0)
                    {
                        registers.gprs[usize::from(register.0)] =
                            slots[slots.len() - usize::from(from_top)].bits();
                    }
                    at
                }
            });
        }
        let sp = top - 8 * image.len();
        let spot = Spot::Baseline {
            offset: Some(next.offset),
            live_slots: next.len,
        };
        self.landing.replace(Landing {
            image,
            report: report.map(|deopt| (deopt, fp, spot)),
        });
        self.finish_image(vm, sp, fp, pc, &registers);
    }

    /// Adds, below the stack pointer `sp`, the frame of a stub that returns to `pc`, and hands the image over.
    fn finish_image(&self, vm: &Vm, sp: usize, fp: usize, pc: usize, registers: &SavedRegisters) {
        let image = &mut self.landing.borrow_mut().image;
        image.extend([pc as u64, fp as u64]);
        image.extend(registers.gprs.iter().chain(&registers.fprs).rev());
        image.reverse();
        let destination = sp - 16 - SavedRegisters::SIZE;
        for (word, value) in
            vm.state
                .transfer
                .iter()
                .zip([image.as_ptr() as usize, image.len(), destination])
        {
            word.set(value as u64);
        }
    }

    pub(crate) fn landed(&self, vm: &mut Vm) {
        self.doubt_vigils();
        let report = self.landing.borrow_mut().report.take();
        if let Some((deopt, fp, spot)) = report {
            self.while_paused(fp, spot, || {
                self.notify(vm, |observer, inspector| {
                    observer.deopted(inspector, &deopt)
                })
            });
        }
        self.extend_step(Some(vm));
    }
}
