//! Call frame information, from the assembler's unwind rules.

use gimli::write::CallFrameInstruction::{self, Cfa, Offset, SameValue};
use gimli::write::{Address, CommonInformationEntry, FrameDescriptionEntry, FrameTable};
use gimli::{AArch64, Encoding, Register, X86_64};
use hotstep_records::{CodeRecord, Isa, UnwindRule, entry_at};

use super::{ENCODING, RECORD_SIZE};
use crate::{Catalog, routines};

/// The stack pointer, the frame pointer and the return address.
fn registers(isa: Isa) -> [Register; 3] {
    match isa {
        Isa::Aarch64 => [AArch64::SP, AArch64::X29, AArch64::X30],
        Isa::X86_64 => [X86_64::RSP, X86_64::RBP, X86_64::RA],
    }
}

/// Each rule is stated in full, so their order does not matter.
fn instructions(isa: Isa, rule: UnwindRule) -> [CallFrameInstruction; 3] {
    let [sp, fp, return_address] = registers(isa);
    let in_record = |base| {
        [
            Cfa(base, RECORD_SIZE),
            Offset(fp, -RECORD_SIZE),
            Offset(return_address, -8),
        ]
    };
    match (rule, isa) {
        (UnwindRule::NoFrame, Isa::Aarch64) => {
            [Cfa(sp, 0), SameValue(fp), SameValue(return_address)]
        }
        (UnwindRule::NoFrame, Isa::X86_64) => {
            [Cfa(sp, 8), SameValue(fp), Offset(return_address, -8)]
        }
        (UnwindRule::RecordPushed, _) => in_record(sp),
        (UnwindRule::Framed, _) => in_record(fp),
    }
}

pub(super) fn table(catalog: &Catalog, isa: Isa, codes: &[&CodeRecord]) -> FrameTable {
    let mut table = FrameTable::default();
    // This section counts its own versions; 4 goes with DWARF 5.
    let encoding = Encoding {
        version: 4,
        ..ENCODING
    };
    let [.., return_address] = registers(isa);
    let common = table.add_cie(CommonInformationEntry::new(encoding, 1, -8, return_address));
    for code in codes {
        for (range, _) in routines(catalog, code) {
            let address = Address::Constant(code.address + u64::from(range.start.0));
            let mut entry = FrameDescriptionEntry::new(address, range.end.0 - range.start.0);
            let first = entry_at(&code.unwind, range.start).map(|&rule| (range.start, rule));
            let later = code
                .unwind
                .iter()
                .copied()
                .filter(|&(at, _)| range.start < at && at < range.end);
            for (at, rule) in first.into_iter().chain(later) {
                for instruction in instructions(isa, rule) {
                    entry.add_instruction(at.0 - range.start.0, instruction);
                }
            }
            table.add_fde(common, entry);
        }
    }
    table
}
