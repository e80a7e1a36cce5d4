//! DWARF 5 from code records: one compilation unit for each piece of code.

mod frames;
mod locations;
mod unit;
mod values;

use gimli::write::{Dwarf, EndianVec, Result, Sections};
use gimli::{Encoding, Format, LittleEndian, Register};
use hotstep_records::{CodeRecord, Fpr, Gpr, Isa};

use crate::Catalog;

const ENCODING: Encoding = Encoding {
    format: Format::Dwarf32,
    version: 5,
    address_size: 8,
};

/// The size of the frame record, and so the distance from the frame pointer up to the canonical frame address.
const RECORD_SIZE: i32 = 16;

/// The name and contents of each section that is not empty.
pub(crate) fn sections(
    catalog: &Catalog,
    isa: Isa,
    codes: &[&CodeRecord],
) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut dwarf = Dwarf::new();
    for code in codes {
        let unit = unit::build(catalog, code, &mut dwarf.strings);
        dwarf.units.add(unit);
    }
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections)?;
    frames::table(catalog, isa, codes).write_debug_frame(&mut sections.debug_frame)?;
    let mut written = Vec::new();
    sections.for_each_mut(|id, bytes| -> Result<()> {
        if !bytes.slice().is_empty() {
            written.push((id.name(), bytes.take()));
        }
        Ok(())
    })?;
    Ok(written)
}

fn gpr(isa: Isa, Gpr(number): Gpr) -> Register {
    // DWARF has its own order for the first eight of x86-64.
    const LEGACY: [u16; 8] = [0, 2, 1, 3, 7, 6, 4, 5];
    match (isa, number) {
        (Isa::X86_64, 0..8) => Register(LEGACY[usize::from(number)]),
        _ => Register(number.into()),
    }
}

fn fpr(isa: Isa, Fpr(number): Fpr) -> Register {
    let first = match isa {
        Isa::Aarch64 => gimli::AArch64::V0,
        Isa::X86_64 => gimli::X86_64::XMM0,
    };
    Register(first.0 + u16::from(number))
}
