//! Moves and integer arithmetic on x86-64: three addresses made from two, and fixed registers hidden.

use dynasmrt::{DynasmApi, dynasm};
use hotstep_records::Gpr;

use super::control::Flag;
use super::encode::{Group1, Rm};
use super::{Assembler, RAX, RCX, RDX, RSP, SCRATCH};
use crate::Width::{W32, W64};
use crate::backend::{Direction, IntegerOps, Restore};
use crate::{Access, AluOp, CheckedOp, DivOp, Label, Mem, Operand, Width};

/// An operand that one instruction can take.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Rm(Rm),
    Imm(i32),
}

impl Assembler {
    /// A wide immediate goes through the scratch register.
    pub(super) fn source(&mut self, width: Width, operand: Operand) -> Source {
        if let Operand::Imm(value) = operand
            && let Ok(value) = i32::try_from(width.signed(value))
        {
            return Source::Imm(value);
        }
        Source::Rm(self.rm(width, operand))
    }

    /// Any immediate goes through the scratch register. Keeps the flags.
    pub(super) fn rm(&mut self, width: Width, operand: Operand) -> Rm {
        match operand {
            Operand::Mem(mem) => mem.into(),
            _ => self.register(width, operand).into(),
        }
    }

    /// Anything but a register goes through the scratch register. Keeps the flags.
    pub(super) fn register(&mut self, width: Width, operand: Operand) -> Gpr {
        if let Operand::Reg(register) = operand {
            return register;
        }
        self.mov_keeping_flags(width, SCRATCH, operand);
        SCRATCH
    }

    pub(super) fn mov_keeping_flags(&mut self, width: Width, dst: Gpr, src: Operand) {
        match src {
            Operand::Reg(src) if src == dst && width == W64 => {}
            Operand::Reg(src) => self.op(width, 0x8b, dst.0, src),
            Operand::Mem(mem) => self.op(width, 0x8b, dst.0, mem),
            Operand::Imm(value) => self.load_constant(dst, width.unsigned(value)),
        }
    }

    /// Readies `dst` for a two-address instruction, which will itself zero an upper half.
    fn copy(&mut self, width: Width, dst: Gpr, src: Gpr) {
        if dst != src {
            self.mov(width, dst, src.into());
        }
    }

    pub(super) fn group1(&mut self, op: Group1, width: Width, dst: Gpr, b: Operand) {
        match self.source(width, b) {
            Source::Imm(value) => self.op_immediate(width, 0x81, op as u8, dst.into(), value),
            Source::Rm(rm) => self.op(width, (op as u32) << 3 | 3, dst.0, rm),
        }
    }

    pub(super) fn group1_on_memory(&mut self, op: Group1, width: Width, mem: Mem, b: Operand) {
        let b = match self.source(width, b) {
            Source::Imm(value) => {
                return self.op_immediate(width, 0x81, op as u8, mem.into(), value);
            }
            Source::Rm(Rm::Reg(number)) => Gpr(number),
            Source::Rm(Rm::Mem(other)) => self.register(width, other.into()),
        };
        self.op(width, (op as u32) << 3 | 1, b.0, mem);
    }

    /// `dst = a op b`, setting the flags. `b` uses `dst` only if `a` is `dst`.
    fn two_address(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        let op = match op {
            AluOp::Add => Group1::Add,
            AluOp::Sub => Group1::Sub,
            AluOp::And => Group1::And,
            AluOp::Or => Group1::Or,
            AluOp::Xor => Group1::Xor,
            _ => return self.multiply(width, dst, a, b),
        };
        self.copy(width, dst, a);
        self.group1(op, width, dst, b);
    }

    fn multiply(&mut self, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        match self.source(width, b) {
            Source::Imm(value) => self.op_immediate(width, 0x69, dst.0, a.into(), value),
            Source::Rm(rm) => {
                self.copy(width, dst, a);
                self.op(width, 0x0faf, dst.0, rm);
            }
        }
    }

    fn shift(&mut self, extension: u8, width: Width, dst: Gpr, a: Gpr, count: Operand) {
        if let Operand::Imm(count) = count {
            self.copy(width, dst, a);
            self.op(width, 0xc1, extension, dst);
            self.buffer.push(count as u8);
        } else if dst == RCX {
            self.copy(width, SCRATCH, a);
            self.mov(width, RCX, count);
            self.op(width, 0xd3, extension, SCRATCH);
            self.copy(width, RCX, SCRATCH);
        } else if count == Operand::Reg(RCX) {
            self.copy(width, dst, a);
            self.op(width, 0xd3, extension, dst);
        } else {
            self.copy(W64, SCRATCH, RCX);
            self.mov(W32, RCX, count);
            self.copy(width, dst, if a == RCX { SCRATCH } else { a });
            self.op(width, 0xd3, extension, dst);
            self.copy(W64, RCX, SCRATCH);
        }
    }
}

/// Exchanges the sources if that makes the first one `dst`.
fn commute(op: AluOp, dst: Gpr, a: Gpr, b: Operand) -> (Gpr, Operand) {
    if op != AluOp::Sub && b == Operand::Reg(dst) {
        (dst, a.into())
    } else {
        (a, b)
    }
}

/// `a + b` as an address, if it is one.
fn sum(a: Gpr, b: Operand) -> Option<Mem> {
    match b {
        Operand::Reg(b) if b != RSP => Some(Mem::indexed(a, b, 0, 0)),
        Operand::Imm(value) => Some(Mem::at(a, value.try_into().ok()?)),
        _ => None,
    }
}

impl IntegerOps for Assembler {
    fn mov(&mut self, width: Width, dst: Gpr, src: Operand) {
        if src == Operand::Imm(0) {
            self.group1(Group1::Xor, W32, dst, dst.into());
        } else {
            self.mov_keeping_flags(width, dst, src);
        }
    }

    fn load(&mut self, access: Access, dst: Gpr, mem: Mem) {
        let (width, opcode) = match access {
            Access::U8 => (W32, 0x0fb6),
            Access::I8 => (W32, 0x0fbe),
            Access::U16 => (W32, 0x0fb7),
            Access::I16 => (W32, 0x0fbf),
            Access::U32 => (W32, 0x8b),
            Access::U64 => (W64, 0x8b),
        };
        self.op(width, opcode, dst.0, mem);
    }

    fn store(&mut self, access: Access, mem: Mem, src: Operand) {
        let size = 1 << access.size_log2();
        let width = if size == 8 { W64 } else { W32 };
        let src = match self.source(width, src) {
            Source::Rm(Rm::Reg(number)) => Gpr(number),
            Source::Rm(Rm::Mem(from)) => {
                self.load(access, SCRATCH, from);
                SCRATCH
            }
            Source::Imm(value) => {
                match size {
                    1 => self.op(W32, 0xc6, 0, mem),
                    2 => self.prefixed(0x66, W32, 0xc7, 0, mem),
                    _ => self.op(width, 0xc7, 0, mem),
                }
                return self.buffer.extend(&value.to_le_bytes()[..size.min(4)]);
            }
        };
        match size {
            1 => self.byte_op(src, 0x88, src.0, mem),
            2 => self.prefixed(0x66, W32, 0x89, src.0, mem),
            _ => self.op(width, 0x89, src.0, mem),
        }
    }

    fn lea(&mut self, dst: Gpr, mem: Mem) {
        self.op(W64, 0x8d, dst.0, mem);
    }

    fn sign_extend(&mut self, dst: Gpr, src: Gpr) {
        self.op(W64, 0x63, dst.0, src);
    }

    fn pair(&mut self, direction: Direction, first: Gpr, second: Gpr, mem: Mem) {
        if direction == Direction::Store {
            self.store(Access::U64, mem, first.into());
            self.store(Access::U64, mem.offset(8), second.into());
        } else {
            let held = if mem.uses(first) { SCRATCH } else { first };
            self.load(Access::U64, held, mem);
            self.load(Access::U64, second, mem.offset(8));
            self.copy(W64, first, held);
        }
    }

    fn alu(&mut self, op: AluOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        match op {
            AluOp::Ror => return self.shift(1, width, dst, a, b),
            AluOp::Shl => return self.shift(4, width, dst, a, b),
            AluOp::Shr => return self.shift(5, width, dst, a, b),
            AluOp::Sar => return self.shift(7, width, dst, a, b),
            _ => {}
        }
        let (a, b) = commute(op, dst, a, b);
        if dst == a {
            self.two_address(op, width, dst, a, b);
        } else if let (AluOp::Add, Some(address)) = (op, sum(a, b)) {
            self.op(width, 0x8d, dst.0, address);
        } else if b.uses(dst) || dst == RSP {
            // `sp` changes in one step, because a signal may arrive between any two.
            self.alu(op, width, SCRATCH, a, b);
            self.copy(width, dst, SCRATCH);
        } else if matches!(b, Operand::Imm(value) if i32::try_from(value).is_err()) {
            self.mov(width, dst, b);
            self.two_address(op, width, dst, dst, a.into());
        } else {
            self.two_address(op, width, dst, a, b);
        }
    }

    fn neg(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.copy(width, dst, src);
        self.op(width, 0xf7, 3, dst);
    }

    fn not(&mut self, width: Width, dst: Gpr, src: Gpr) {
        self.copy(width, dst, src);
        self.op(width, 0xf7, 2, dst);
    }

    fn clz(&mut self, width: Width, dst: Gpr, src: Gpr) {
        // bsr gives the highest set bit. For zero, take the number that the xor turns into the width.
        self.op(width, 0x0fbd, SCRATCH.0, src);
        self.load_constant(dst, u64::from(2 * width.bits() - 1));
        self.move_if(Flag::NOT_ZERO, dst, SCRATCH.into());
        self.group1(Group1::Xor, W32, dst, (width.bits() - 1).into());
    }

    fn divide(&mut self, op: DivOp, width: Width, dst: Gpr, a: Gpr, b: Operand) {
        // The divisor takes the only scratch register, so rax and rdx wait in the halves of xmm15.
        self.mov(width, SCRATCH, b);
        dynasm!(self.buffer; .arch x64; movq xmm15, rax; pinsrq xmm15, rdx, 1);
        self.copy(width, RAX, a);
        match (op.is_signed(), width) {
            (true, W32) => dynasm!(self.buffer; .arch x64; cdq; idiv r11d),
            (true, W64) => dynasm!(self.buffer; .arch x64; cqo; idiv r11),
            (false, W32) => dynasm!(self.buffer; .arch x64; xor edx, edx; div r11d),
            (false, W64) => dynasm!(self.buffer; .arch x64; xor edx, edx; div r11),
        }
        self.copy(width, dst, if op.is_remainder() { RDX } else { RAX });
        if dst != RAX {
            dynasm!(self.buffer; .arch x64; movq rax, xmm15);
        }
        if dst != RDX {
            dynasm!(self.buffer; .arch x64; pextrq rdx, xmm15, 1);
        }
    }

    fn add_to_memory(&mut self, width: Width, mem: Mem, amount: i64, if_negative: Option<Label>) {
        self.group1_on_memory(Group1::Add, width, mem, amount.into());
        if let Some(target) = if_negative {
            self.jump_if(Flag::SIGN, target);
        }
    }

    fn checked(
        &mut self,
        op: CheckedOp,
        dst: Gpr,
        a: Gpr,
        b: Operand,
        overflow: Label,
    ) -> Option<Restore> {
        let op = match op {
            CheckedOp::Add => AluOp::Add,
            CheckedOp::Sub => AluOp::Sub,
            CheckedOp::Mul => AluOp::Mul,
        };
        let (a, b) = commute(op, dst, a, b);
        if dst == a {
            // Undoing the arithmetic would lose the upper half. The copy is off the dependency chain.
            let entry = Label(self.buffer.new_dynamic_label());
            self.copy(W64, SCRATCH, dst);
            self.two_address(op, W32, dst, a, b);
            self.jump_if(Flag::OVERFLOW, entry);
            return Some(Restore {
                entry,
                register: dst,
                saved: SCRATCH,
                target: overflow,
            });
        }
        let result = if b.uses(dst) { SCRATCH } else { dst };
        self.two_address(op, W32, result, a, b);
        self.jump_if(Flag::OVERFLOW, overflow);
        self.copy(W32, dst, result);
        None
    }
}
