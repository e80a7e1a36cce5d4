//! Code records as an annotated disassembly, and as ELF with DWARF.
//!
//! This crate reads plain data and never the engine, so it serves a live run and a trace alike, for either ISA on any
//! host. Feed a run's events to a [`Catalog`]; then ask for the [`lines`] or the [`Listing`] of a piece of code, or
//! for an [`elf`] file.

#![forbid(unsafe_code)]

mod catalog;
mod decode;
mod dwarf;
mod elf;
mod lines;
mod states;
mod text;

use std::ops::Range;

use hotstep_records::{CodeKind, CodeOffset, CodeRecord};

pub use catalog::Catalog;
pub use decode::{Decoded, Passage, disassemble};
pub use elf::{ElfError, elf};
pub use lines::{Detail, Line, LineKind, Listing, lines};

/// The entries of a table in which each holds up to the next, with their ranges. Empty ones are left out.
fn ranges<T>(
    table: &[(CodeOffset, T)],
    size: u32,
) -> impl Iterator<Item = (Range<CodeOffset>, &T)> {
    let ends = table
        .iter()
        .skip(1)
        .map(|(start, _)| *start)
        .chain([CodeOffset(size)]);
    let entries = table
        .iter()
        .zip(ends)
        .map(|((start, value), end)| (*start..end, value));
    entries.filter(|(range, _)| !range.is_empty())
}

/// What gets a symbol: each stub, or the whole of a function's code.
fn routines(catalog: &Catalog, code: &CodeRecord) -> Vec<(Range<CodeOffset>, String)> {
    match &code.kind {
        CodeKind::Stubs(names) => ranges(names, code.size)
            .map(|(range, name)| (range, text::printable(name)))
            .collect(),
        _ => vec![(
            CodeOffset(0)..CodeOffset(code.size),
            catalog.code_name(code),
        )],
    }
}
