//! Runs a few instructions from a random machine state, and checks all of the state that they leave.

use std::fmt::Debug;

use hotstep_masm::Width::{W32, W64};
use hotstep_masm::*;

pub const REGISTERS: &Registers = Registers::of(Isa::HOST);

const MEMORY_SIZE: usize = 64;

#[rustfmt::skip]
const INTEGERS: &[i64] = &[
    0, 1, -1, 2, 3, 31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 4095, 4096, 4097, -4096, 0xffff, 0x1_0000,
    46_341, 0xff_f000, 0xff_ffff, 0x100_0000, 0x7fff_ffff, 0x8000_0000, -0x8000_0000, -0x8000_0001, 0xffff_ffff,
    1 << 32, 0x00ff_00ff_00ff_00ff, 0x1234_0000_5678, -1 << 49, i64::MAX, i64::MIN,
];

#[rustfmt::skip]
const DOUBLES: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 31.0, 254.5, 16_777_217.0, 2_147_483_647.0, 2_147_483_648.0,
    -2_147_483_648.0, -2_147_483_649.0, i64::MAX as f64, i64::MIN as f64, 9_223_372_036_854_774_784.0, 5e-324, 1e300,
    f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
];

#[rustfmt::skip]
const DISPLACEMENTS: &[i32] = &[
    0, 0, 0, 0, 1, 8, -8, 120, 127, 128, -128, -129, 255, 256, -256, -257, 504, 512, -512, -520, 4095, 4096, 32_760,
    32_768, 0x12_3456, -0x12_3456, i32::MAX - 8, i32::MIN,
];

#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub struct State {
    gprs: [i64; 32],
    fprs: [u64; 32],
    memory: [u8; MEMORY_SIZE],
    branched: u64,
}

/// One trial. Pick every operand first, since picking an address sets registers. Then call
/// [`Case::model`], read the inputs, and say what changes.
pub struct Case {
    seed: u64,
    /// A few registers, so that operands often alias.
    pool: [usize; 3],
    /// Registers that an address relies on.
    pinned: Vec<Gpr>,
    actual: Box<State>,
    expected: Option<State>,
    unspecified: Option<Gpr>,
    pub masm: Masm,
    pub target: Label,
    description: String,
}

/// Runs `count` trials, the same each time.
pub fn trials(count: u64, trial: impl Fn(&mut Case)) {
    let mut arena = CodeArena::new().unwrap();
    for seed in 0..count {
        let mut case = Case::new(seed);
        trial(&mut case);
        case.check(&mut arena);
    }
}

/// Calls code that follows the C convention.
pub fn call(address: usize, argument: usize) -> usize {
    // SAFETY: each test passes code that it assembled for this machine, with this signature.
    let function: extern "C" fn(usize) -> usize = unsafe { std::mem::transmute(address) };
    function(argument)
}

fn gpr_slot(base: Gpr, register: Gpr) -> Mem {
    Mem::at(base, 8 * i32::from(register.0))
}

fn fpr_slot(base: Gpr, register: Fpr) -> Mem {
    Mem::at(base, 256 + 8 * i32::from(register.0))
}

/// Saves or restores what the caller of the trial relies on.
fn callee_saved(masm: &mut Masm, save: bool) {
    let sp = REGISTERS.sp;
    for &register in REGISTERS.c_callee_saved {
        match save {
            true => masm.store(Access::U64, gpr_slot(sp, register), register),
            false => masm.load(Access::U64, register, gpr_slot(sp, register)),
        }
    }
    for &register in REGISTERS.c_callee_saved_fprs {
        match save {
            true => masm.store_f64(fpr_slot(sp, register), register),
            false => masm.load_f64(register, fpr_slot(sp, register)),
        }
    }
}

impl Case {
    fn new(seed: u64) -> Case {
        let mut masm = Masm::new(Isa::HOST);
        let mut case = Case {
            seed,
            pool: [0; 3],
            pinned: Vec::new(),
            actual: Box::new(State {
                gprs: [0; 32],
                fprs: [0; 32],
                memory: [0; MEMORY_SIZE],
                branched: 0,
            }),
            expected: None,
            unspecified: None,
            target: masm.new_label(),
            masm,
            description: format!("trial {seed}"),
        };
        // The first three are the ones that x86-64's shifts and divisions are tied to.
        case.pool = [case.random() % 3, case.random(), case.random()].map(|index| index as usize);
        case.actual.gprs = std::array::from_fn(|_| case.integer());
        case.actual.fprs = std::array::from_fn(|_| case.double().to_bits());
        for start in (0..MEMORY_SIZE).step_by(8) {
            let word = case.integer().to_le_bytes();
            case.actual.memory[start..start + 8].copy_from_slice(&word);
        }
        case
    }

    /// SplitMix64.
    fn random(&mut self) -> u64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.seed ^ self.seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random() as usize % choices.len()]
    }

    pub fn integer(&mut self) -> i64 {
        match self.random() % 6 {
            0 => self.random() as i64 >> (self.random() % 64),
            1 => 1 << (self.random() % 64),
            _ => self.pick(INTEGERS),
        }
    }

    pub fn double(&mut self) -> f64 {
        match self.random() % 4 {
            0 => self.integer() as f64 / 4.0,
            _ => self.pick(DOUBLES),
        }
    }

    pub fn width(&mut self) -> Width {
        self.pick(&[W32, W64])
    }

    pub fn gpr(&mut self) -> Gpr {
        let pool = self.pool;
        REGISTERS.gprs[self.pick(&pool) % REGISTERS.gprs.len()]
    }

    pub fn fpr(&mut self) -> Fpr {
        let pool = self.pool;
        REGISTERS.fprs[self.pick(&pool) % REGISTERS.fprs.len()]
    }

    /// An address with at least 16 bytes of the state's memory after it.
    pub fn mem(&mut self) -> Mem {
        let mut base = self.gpr();
        while self.pinned.contains(&base) {
            base = self.pick(REGISTERS.gprs);
        }
        let (index, scale, disp) = (
            self.gpr(),
            self.pick(&[0, 1, 2, 3]),
            self.pick(DISPLACEMENTS),
        );
        let indexed = self.pick(&[false, true]);
        let wanted =
            self.actual.memory.as_ptr() as i64 + self.pick(&[16, 24, 27, 32]) - i64::from(disp);
        let gprs = &mut self.actual.gprs;
        gprs[usize::from(base.0)] = match indexed {
            false => wanted,
            true if index == base => wanted / (1 + (1 << scale)),
            true => wanted.wrapping_sub(gprs[usize::from(index.0)] << scale),
        };
        self.pinned.extend([base, index]);
        if indexed {
            Mem::indexed(base, index, scale, disp)
        } else {
            Mem::at(base, disp)
        }
    }

    pub fn operand(&mut self) -> Operand {
        match self.random() % 5 {
            0 | 1 => self.gpr().into(),
            2 | 3 => self.integer().into(),
            _ => self.mem().into(),
        }
    }

    /// Ends the picking, and emits the code that sets up the state.
    pub fn model(&mut self, description: impl Debug) {
        self.description += &format!(": {description:x?}");
        self.expected = Some((*self.actual).clone());
        let masm = &mut self.masm;
        masm.enter_frame(528);
        callee_saved(masm, true);
        for &register in REGISTERS.gprs {
            let value = self.actual.gprs[usize::from(register.0)];
            masm.mov(W64, register, value);
        }
        for &register in REGISTERS.fprs {
            masm.fconst(
                register,
                f64::from_bits(self.actual.fprs[usize::from(register.0)]),
            );
        }
    }

    pub fn address(&self, mem: Mem) -> i64 {
        let index = mem
            .index
            .map_or(0, |index| self.value(W64, index) << mem.scale_log2);
        self.value(W64, mem.base)
            .wrapping_add(index)
            .wrapping_add(mem.disp.into())
    }

    fn place(&self, mem: Mem) -> usize {
        (self.address(mem) - self.actual.memory.as_ptr() as i64) as usize
    }

    /// The value before the trial, sign-extended from `width`.
    pub fn value(&self, width: Width, operand: impl Into<Operand>) -> i64 {
        let value = match operand.into() {
            Operand::Reg(register) => self.actual.gprs[usize::from(register.0)],
            Operand::Imm(value) => value,
            Operand::Mem(mem) => {
                i64::from_le_bytes(*self.actual.memory[self.place(mem)..].first_chunk().unwrap())
            }
        };
        if width == W32 {
            i64::from(value as i32)
        } else {
            value
        }
    }

    pub fn float(&self, register: Fpr) -> f64 {
        f64::from_bits(self.actual.fprs[usize::from(register.0)])
    }

    fn expected(&mut self) -> &mut State {
        self.expected.as_mut().expect("`model` comes first")
    }

    pub fn expect(&mut self, width: Width, register: Gpr, value: i64) {
        self.expected().gprs[usize::from(register.0)] = if width == W32 {
            value & 0xffff_ffff
        } else {
            value
        };
    }

    pub fn expect_float(&mut self, register: Fpr, value: f64) {
        self.expected().fprs[usize::from(register.0)] = value.to_bits();
    }

    pub fn expect_memory(&mut self, mem: Mem, bytes: &[u8]) {
        let start = self.place(mem);
        self.expected().memory[start..start + bytes.len()].copy_from_slice(bytes);
    }

    pub fn expect_branch(&mut self, taken: bool) {
        self.expected().branched = taken.into();
    }

    pub fn allow_anything_in(&mut self, register: Gpr) {
        self.unspecified = Some(register);
    }

    fn emit_epilogue(&mut self) {
        let masm = &mut self.masm;
        let (first, second) = (Mem::at(REGISTERS.fp, -8), Mem::at(REGISTERS.fp, -16));
        let join = masm.new_label();
        masm.store(Access::U64, second, 0);
        masm.jump(join);
        masm.bind(self.target);
        masm.store(Access::U64, second, 1);
        masm.bind(join);
        let state = REGISTERS.gprs[0];
        masm.store(Access::U64, first, state);
        masm.mov(W64, state, &raw mut *self.actual as usize);
        for &register in REGISTERS.gprs {
            let value = if register == state {
                Operand::Mem(first)
            } else {
                register.into()
            };
            masm.store(Access::U64, gpr_slot(state, register), value);
        }
        for &register in REGISTERS.fprs {
            masm.store_f64(fpr_slot(state, register), register);
        }
        masm.store(
            Access::U64,
            Mem::at(state, std::mem::offset_of!(State, branched) as i32),
            second,
        );
        callee_saved(masm, false);
        masm.leave_frame();
        masm.ret();
    }

    fn check(mut self, arena: &mut CodeArena) {
        // A trial whose operands the operation rules out never calls `model`.
        let Some(mut expected) = self.expected.take() else {
            return;
        };
        self.emit_epilogue();
        let block = arena.install(&self.masm.finish()).unwrap();
        call(block.address(), &raw mut *self.actual as usize);
        arena.free(block);
        if let Some(Gpr(number)) = self.unspecified {
            expected.gprs[usize::from(number)] = self.actual.gprs[usize::from(number)];
        }
        for bits in expected.fprs.iter_mut().chain(&mut self.actual.fprs) {
            if f64::from_bits(*bits).is_nan() {
                *bits = f64::NAN.to_bits();
            }
        }
        assert_eq!(*self.actual, expected, "{}", self.description);
    }
}
