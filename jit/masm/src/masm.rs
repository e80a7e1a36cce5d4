//! The assembler that clients hold: its life cycle, labels, control flow and frames.

use dynasmrt::components::LabelRegistry;
use dynasmrt::{DynasmApi, DynasmError, DynasmLabelApi};
use hotstep_records::{CodeOffset, Gpr, Isa, UnwindRule};

use crate::backend::{Backend, Buffer, Reach, Restore, Transfer};
use crate::condition::Simplified;
use crate::link::{Assembled, Relocation, Trampoline, call_size, nop_bytes};
use crate::{CODE_ALIGNMENT, Label, Operand, Registers, Test, Width, aarch64, x86_64};

/// Emits machine code for one ISA, on any host.
///
/// Every method takes any immediate, any displacement and any aliasing of registers, and changes no
/// client register but its destination. `sp` may be a base, an operand of `mov`, `load`, `store`, `lea`,
/// `add`, `sub` and `and`, or a side of a comparison.
pub struct Masm {
    isa: Isa,
    pub(crate) backend: Box<dyn Backend>,
    relocations: Vec<Relocation>,
    unwind_rules: Vec<(CodeOffset, UnwindRule)>,
    /// Set from `leave_frame` to the jump or return that ends that path.
    leaving: bool,
    restores: Vec<(Restore, CodeOffset, UnwindRule)>,
}

/// Runs `emit` and finishes its code. If a short branch does not reach (on AArch64, in code over
/// 32 KiB), `emit` runs again with longer ones, so it must start afresh each time.
pub fn assemble<T>(isa: Isa, mut emit: impl FnMut(&mut Masm) -> T) -> (Assembled, T) {
    [Reach::Near, Reach::Medium, Reach::Far]
        .into_iter()
        .find_map(|reach| {
            let mut masm = Masm::with_reach(isa, reach);
            let result = emit(&mut masm);
            Some((masm.try_finish()?, result))
        })
        .expect("long branches span the whole code arena")
}

impl Masm {
    /// For code known to stay under 1 MiB, such as stubs. Use [`assemble`] for compiled functions.
    pub fn new(isa: Isa) -> Masm {
        Masm::with_reach(isa, Reach::Medium)
    }

    fn with_reach(isa: Isa, reach: Reach) -> Masm {
        let buffer = Buffer::new_with_capacity(0, 2048, 0, 0, 64, 0, 64);
        Masm {
            isa,
            backend: match isa {
                Isa::Aarch64 => Box::new(aarch64::Assembler::new(buffer, reach)),
                Isa::X86_64 => Box::new(x86_64::Assembler::new(buffer)),
            },
            relocations: Vec::new(),
            unwind_rules: vec![(CodeOffset(0), UnwindRule::NoFrame)],
            leaving: false,
            restores: Vec::new(),
        }
    }

    pub fn finish(self) -> Assembled {
        self.try_finish()
            .expect("code over 1 MiB must be emitted through `assemble`")
    }

    /// `None` if a branch does not reach.
    fn try_finish(mut self) -> Option<Assembled> {
        let trampolines = self.emit_trampolines();
        let end = self.offset();
        if self.unwind_rules.len() > 1 {
            self.unwind_rules.pop_if(|(start, _)| *start == end);
        }
        self.backend.resolve();
        let buffer = self.backend.buffer_mut();
        match buffer.commit() {
            Ok(()) => {}
            Err(DynasmError::ImpossibleRelocation(_)) => return None,
            Err(error) => panic!("every label in use is bound exactly once: {error}"),
        }
        Some(Assembled {
            isa: self.isa,
            labels: std::mem::replace(buffer.labels_mut(), LabelRegistry::new()),
            bytes: buffer.take().expect("the buffer was just committed"),
            relocations: self.relocations,
            unwind_rules: self.unwind_rules,
            trampolines,
        })
    }

    pub(crate) fn defer_restore(&mut self, restore: Restore, origin: CodeOffset) {
        self.restores.push((restore, origin, self.unwind_rule()));
    }

    fn emit_trampolines(&mut self) -> Vec<Trampoline> {
        let restores = std::mem::take(&mut self.restores);
        let emit = |(restore, origin, rule): (Restore, _, _)| {
            let start = self.offset();
            self.set_unwind_rule(rule);
            self.bind(restore.entry);
            self.mov(Width::W64, restore.register, restore.saved);
            self.jump(restore.target);
            Trampoline { start, origin }
        };
        restores.into_iter().map(emit).collect()
    }

    pub fn isa(&self) -> Isa {
        self.isa
    }

    pub fn registers(&self) -> &'static Registers {
        Registers::of(self.isa)
    }

    /// Where the next instruction goes. After a call, this is its return address.
    pub fn offset(&self) -> CodeOffset {
        CodeOffset(self.backend.buffer().offset().0 as u32)
    }

    pub fn new_label(&mut self) -> Label {
        Label(self.backend.buffer_mut().new_dynamic_label())
    }

    pub fn bind(&mut self, label: Label) {
        self.backend.buffer_mut().dynamic_label(label.0);
    }

    /// A new label, bound here.
    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// `None` until the label is bound. A bound label never moves.
    pub fn label_offset(&self, label: Label) -> Option<CodeOffset> {
        let offset = self.backend.buffer().labels().resolve_dynamic(label.0);
        offset.ok().map(|offset| CodeOffset(offset.0 as u32))
    }

    /// Puts the run-time address of `label` in `dst`.
    pub fn label_address(&mut self, dst: Gpr, label: Label) {
        self.backend.label_address(dst, label);
    }

    pub fn branch(&mut self, test: Test, target: Label) {
        match test.simplified() {
            Simplified::Known(true) => self.backend.transfer_to_label(Transfer::Jump, target),
            Simplified::Known(false) => {}
            Simplified::Open(test) => self.backend.branch(test, target),
        }
    }

    /// Makes `dst` 1 if the test holds, else 0.
    pub fn set(&mut self, test: Test, dst: Gpr) {
        match test.simplified() {
            Simplified::Known(answer) => self.mov(Width::W32, dst, u8::from(answer)),
            Simplified::Open(test) => self.backend.set(test, dst),
        }
    }

    /// Picks one of two 64-bit values without branching. Both may be read.
    pub fn select(
        &mut self,
        test: Test,
        dst: Gpr,
        if_true: impl Into<Operand>,
        if_false: impl Into<Operand>,
    ) {
        match test.simplified() {
            Simplified::Known(true) => self.mov(Width::W64, dst, if_true),
            Simplified::Known(false) => self.mov(Width::W64, dst, if_false),
            Simplified::Open(test) => {
                self.backend
                    .select(test, dst, if_true.into(), if_false.into())
            }
        }
    }

    pub fn jump(&mut self, target: Label) {
        self.backend.transfer_to_label(Transfer::Jump, target);
        self.end_path();
    }

    /// Jumps to the address in a register, in memory, or in an immediate of any size.
    pub fn jump_to(&mut self, target: impl Into<Operand>) {
        self.backend.transfer_to(Transfer::Jump, target.into());
        self.end_path();
    }

    /// Jumps straight to an address in the arena that this code will be placed in.
    pub fn jump_address(&mut self, address: usize) {
        self.relocated(Transfer::Jump, address);
        self.end_path();
    }

    /// Jumps to `targets[index]`. All 64 bits of `index` count, and the caller has checked its range.
    /// The table is made of jumps, so code never holds data.
    pub fn jump_table(&mut self, index: Gpr, targets: &[Label]) {
        self.backend.jump_table(index, targets);
    }

    /// Calls the address in a register, in memory, or in an immediate of any size (a Rust function).
    pub fn call(&mut self, target: impl Into<Operand>) {
        self.backend.transfer_to(Transfer::Call, target.into());
    }

    /// Takes exactly [`call_size`] bytes.
    pub fn call_label(&mut self, target: Label) {
        self.backend.transfer_to_label(Transfer::Call, target);
    }

    /// Calls an address in the arena that this code will be placed in. Takes exactly [`call_size`] bytes.
    pub fn call_address(&mut self, address: usize) {
        self.relocated(Transfer::Call, address);
    }

    fn relocated(&mut self, transfer: Transfer, target: usize) {
        let at = self.patchable_site();
        self.relocations.push(Relocation {
            at,
            transfer,
            target,
        });
    }

    /// Emits one nop that a call can later replace (see [`call_bytes`](crate::call_bytes)), and says where it starts.
    pub fn patchable_site(&mut self) -> CodeOffset {
        let start = self.offset();
        self.backend.buffer_mut().extend(nop_bytes(self.isa).iter());
        start
    }

    pub fn call_size(&self) -> u32 {
        call_size(self.isa)
    }

    /// Pads with nops to a power of two, at most [`CODE_ALIGNMENT`].
    pub fn align(&mut self, bytes: usize) {
        assert!(bytes.is_power_of_two() && bytes <= CODE_ALIGNMENT);
        let offset = self.offset().0 as usize;
        self.backend.nops(offset.next_multiple_of(bytes) - offset);
    }

    /// Raises SIGTRAP.
    pub fn trap(&mut self) {
        self.backend.trap();
    }

    /// Begins a function: pushes the frame record, points `fp` at it, and lowers `sp` by `bytes`, a
    /// multiple of 16. On both ISAs the caller's `fp` is then at `fp`, the return address at `fp + 8`,
    /// and what the caller had at its `sp` at `fp + 16`.
    pub fn enter_frame(&mut self, bytes: u32) {
        assert!(bytes.is_multiple_of(16), "frames keep `sp` 16-byte aligned");
        let &Registers { sp, fp, .. } = self.registers();
        self.set_unwind_rule(UnwindRule::NoFrame);
        self.backend.push_frame_record();
        self.set_unwind_rule(UnwindRule::RecordPushed);
        self.mov(Width::W64, fp, sp);
        self.set_unwind_rule(UnwindRule::Framed);
        self.sub(Width::W64, sp, sp, bytes);
    }

    /// Undoes `enter_frame`, wherever `sp` is. Code after the next `ret` or jump counts as framed again.
    pub fn leave_frame(&mut self) {
        self.backend.leave_frame();
        self.set_unwind_rule(UnwindRule::NoFrame);
        self.leaving = true;
    }

    pub fn ret(&mut self) {
        self.backend.ret();
        self.end_path();
    }

    /// Says how to unwind from here on. Code starts out as `NoFrame`.
    pub fn set_unwind_rule(&mut self, rule: UnwindRule) {
        let offset = self.offset();
        self.leaving = false;
        self.unwind_rules.pop_if(|(start, _)| *start == offset);
        if self.unwind_rules.last().map(|&(_, last)| last) != Some(rule) {
            self.unwind_rules.push((offset, rule));
        }
    }

    fn unwind_rule(&self) -> UnwindRule {
        self.unwind_rules.last().expect("some rule starts at 0").1
    }

    fn end_path(&mut self) {
        if self.leaving {
            self.set_unwind_rule(UnwindRule::Framed);
        }
    }
}
