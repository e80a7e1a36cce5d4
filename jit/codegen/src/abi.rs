//! Which register holds what.
//!
//! A call of JavaScript passes a callee, a receiver, the address and number of its arguments, and `new.target`, all in
//! registers. The arguments stay in the caller's frame, which keeps them alive, and the callee copies its parameters on
//! entry. So frames have a fixed size however many arguments there are, and a native function gets a slice as it is.
//!
//! A call preserves no register but the pinned ones. An exception never returns through generated code: the stub that
//! called Rust unwinds to the handler.

use hotstep_records::{Gpr, Isa};

/// What a run compiles. It never changes during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeOptions {
    pub isa: Isa,
    /// Stop sites, the clock, and frame states that hold every variable.
    pub observable: bool,
    /// Observable code is compiled as ever, but for the instructions of its stop sites.
    pub omits_stops: bool,
    /// Keep positions in code records.
    pub positions: bool,
    pub comments: bool,
    /// Most comments are left out after all, and made when a listing needs them.
    pub late_comments: bool,
    /// Each function reports its entry and its return, and none is inlined.
    pub trace_calls: bool,
    /// Each guard counts down `VmState::guard_countdown` and fails when it reaches zero.
    pub count_guards: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Abi {
    pub sp: Gpr,
    pub fp: Gpr,
    /// Pinned: the address of the `VmState`.
    pub vm: Gpr,
    /// Pinned: `Value::NUMBER_TAG`.
    pub number_tag: Gpr,
    /// Pinned, where there is one to spare: `Value::NOT_CELL_MASK`.
    pub not_cell_mask: Option<Gpr>,
    /// Pinned in observable code; otherwise an ordinary register.
    pub clock: Gpr,
    /// Of JavaScript, slow paths and C alike. A handler finds its exception here.
    pub result: Gpr,
    /// Those of the C convention. A stub puts the VM in the first.
    pub arguments: [Gpr; 6],
    /// Four registers that are not in `arguments[1..]`, the first being `result`.
    pub spare: [Gpr; 4],
    /// Every register that is not pinned, the cheapest to encode first. The clock's comes last.
    general: &'static [u8],
}

const X86_64: Abi = Abi {
    sp: Gpr(4),
    fp: Gpr(5),
    vm: Gpr(13),
    number_tag: Gpr(14),
    not_cell_mask: None,
    clock: Gpr(15),
    result: Gpr(0),
    arguments: [Gpr(7), Gpr(6), Gpr(2), Gpr(1), Gpr(8), Gpr(9)],
    spare: [Gpr(0), Gpr(3), Gpr(10), Gpr(12)],
    general: &[0, 3, 7, 6, 2, 1, 8, 9, 10, 12, 15],
};

const AARCH64: Abi = Abi {
    sp: Gpr(31),
    fp: Gpr(29),
    vm: Gpr(28),
    number_tag: Gpr(27),
    not_cell_mask: Some(Gpr(26)),
    clock: Gpr(25),
    result: Gpr(0),
    arguments: [Gpr(0), Gpr(1), Gpr(2), Gpr(3), Gpr(4), Gpr(5)],
    spare: [Gpr(0), Gpr(9), Gpr(10), Gpr(11)],
    general: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25,
    ],
};

impl Abi {
    pub const fn of(isa: Isa) -> &'static Abi {
        match isa {
            Isa::Aarch64 => &AARCH64,
            Isa::X86_64 => &X86_64,
        }
    }

    /// The registers that a compiler may allocate.
    pub fn allocatable(&self, observable: bool) -> impl Iterator<Item = Gpr> + Clone + use<> {
        self.general[..self.general.len() - usize::from(observable)]
            .iter()
            .copied()
            .map(Gpr)
    }

    pub fn callee(&self) -> Gpr {
        self.arguments[1]
    }

    pub fn receiver(&self) -> Gpr {
        self.arguments[2]
    }

    /// The address of the first argument. On-stack replacement passes that of a copy of the baseline frame's slots.
    pub fn argument_address(&self) -> Gpr {
        self.arguments[3]
    }

    /// In 32 bits, zero-extended.
    pub fn argument_count(&self) -> Gpr {
        self.arguments[4]
    }

    /// `undefined` in a plain call.
    pub fn new_target(&self) -> Gpr {
        self.arguments[5]
    }

    /// The site's address, for [`crate::Stub::Call`].
    pub fn call_site(&self) -> Gpr {
        self.spare[1]
    }

    /// The site's address, for a slow path.
    pub fn site(&self) -> Gpr {
        self.arguments[1]
    }

    /// A slow path's operands, in the order in which they were pushed.
    pub fn operand(&self, index: usize) -> Gpr {
        self.arguments[2 + index]
    }
}
