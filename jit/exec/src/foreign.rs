//! Showing the code of an ISA that cannot run here. Each compilation is made a second time, for that ISA, and observers
//! get its record in place of the real one. No decision depends on the ISA, so it is the code that such a machine runs.

use std::cell::Cell;

use hotstep_codegen::{CodeOptions, Compiled, Stubs};
use hotstep_masm::CODE_ALIGNMENT;
use hotstep_records::{CodeId, CodeRecord, Isa};

use crate::Jit;

/// Where the code claims to be.
const BASE: usize = 0x1000_0000;

pub(crate) struct Foreign {
    pub options: CodeOptions,
    pub stubs: Stubs,
    next_address: Cell<usize>,
}

impl Foreign {
    /// With its stubs, which must be the first code to be placed.
    pub fn new(jit: &Jit, isa: Isa) -> (Foreign, Compiled) {
        let options = CodeOptions {
            isa,
            ..jit.code_options
        };
        let (compiled, mut stubs) = Stubs::generate(options, jit);
        stubs.place(BASE);
        (
            Foreign {
                options,
                stubs,
                next_address: Cell::new(BASE),
            },
            compiled,
        )
    }

    pub fn place(&self, Compiled { code, record }: Compiled, id: CodeId) -> CodeRecord {
        let address = self.next_address.get();
        self.next_address
            .set((address + code.len()).next_multiple_of(CODE_ALIGNMENT));
        CodeRecord {
            id,
            address: address as u64,
            bytes: code.link(address),
            ..record
        }
    }
}
