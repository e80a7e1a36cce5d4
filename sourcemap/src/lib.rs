//! Source maps, for the debugger and the profiler alike.
//!
//! [`find`] turns a script's `sourceMappingURL` comment into [`MapData`], which needs no file, or into the
//! [`Problem`] that makes the tools show the generated code. A [`SourceMap`] over that data is pure: it maps
//! positions both ways, and decodes nothing until it is asked.

#![forbid(unsafe_code)]

mod find;
mod fit;
mod map;
mod names;
mod segments;
mod text;
mod url;

pub use find::{find, read_file};
pub use map::{Generated, Position, Range, SourceMap};
pub use text::TextIndex;

use std::fmt;

/// A source map with everything that it refers to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MapData {
    /// Each name stands once.
    pub originals: Vec<Original>,
    /// One, unless it is an index map.
    pub sections: Vec<Section>,
}

/// A file that the script was generated from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Original {
    /// A path, absolute if the script's is, or a URL such as `webpack://app/a.ts`.
    pub name: String,
    /// Without a BOM. It is missing if neither the map nor a file has it.
    pub text: Option<String>,
}

/// An index into [`MapData::originals`] and [`SourceMap::originals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OriginalIndex(pub u32);

impl OriginalIndex {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The map of the script from some position on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Section {
    /// Where it starts, counted from 0 as in the map.
    pub line: u32,
    pub column: u32,
    /// The map's field of that name, still encoded.
    pub mappings: String,
    pub names: Vec<String>,
    /// What each of the map's `sources` is.
    pub sources: Vec<OriginalIndex>,
}

/// Why a script's map is not used. Each text is a whole clause, such as `a.js.map is stale: …`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// It cannot be read.
    Missing(String),
    /// It is no source map.
    Malformed(String),
    /// It is of another version of the script or of an original.
    Stale(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Problem::Missing(text) | Problem::Malformed(text) | Problem::Stale(text)) = self;
        f.write_str(text)
    }
}

impl std::error::Error for Problem {}
