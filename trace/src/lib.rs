//! The trace file: plain data, its writer and its reader.
//!
//! A trace is written as the run goes, can be read up to a cut, and needs nothing from the machine
//! that wrote it. Every later version reads it. `docs/traces.md` describes the format.

#![forbid(unsafe_code)]

mod admission;
mod container;
mod error;
mod file;
mod reader;
mod record;
mod recording;
mod source_map;
mod translate;
mod writer;

pub use admission::SHORT_LIVED_CODE;
pub use error::ReadError;
pub use file::{create, create_new};
pub use hotstep_records::Isa;
pub use reader::Reader;
pub use record::*;
pub use recording::*;
pub use source_map::{MapData, MapSection, SourceMap};
pub use translate::Translator;
pub use writer::Writer;

/// The version of the format that is written, and the latest that is read.
pub const VERSION: u32 = 1;
