//! A script's source map as a trace holds it, and the way to and from the types that the tools use.
//!
//! Like those of `record`, these types are the file format.

use crate::SourceIndex;
use hotstep_sourcemap as sourcemap;
use serde::{Deserialize, Serialize};

/// It follows the [`Source`](crate::Source) of a script that names a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceMap {
    pub source: SourceIndex,
    /// Or why it is not used, as in `the source map a.js.map is stale: …`.
    pub map: Result<MapData, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapData {
    /// Each one's name, and its text if that could be found.
    pub originals: Vec<(String, Option<String>)>,
    pub sections: Vec<MapSection>,
}

/// A whole map, or one section of an index map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapSection {
    /// Where it starts in the script, from 0.
    pub line: u32,
    pub column: u32,
    /// As ECMA-426 encodes them.
    pub mappings: String,
    pub names: Vec<String>,
    /// Indices into [`MapData::originals`].
    pub sources: Vec<u32>,
}

impl From<sourcemap::MapData> for MapData {
    fn from(data: sourcemap::MapData) -> MapData {
        let originals = data.originals.into_iter();
        let sections = data.sections.into_iter().map(|section| MapSection {
            line: section.line,
            column: section.column,
            mappings: section.mappings,
            names: section.names,
            sources: section.sources.iter().map(|source| source.0).collect(),
        });
        MapData {
            originals: originals.map(|it| (it.name, it.text)).collect(),
            sections: sections.collect(),
        }
    }
}

impl From<MapData> for sourcemap::MapData {
    fn from(data: MapData) -> sourcemap::MapData {
        let originals = data.originals.into_iter();
        let originals = originals.map(|(name, text)| sourcemap::Original { name, text });
        let sections = data.sections.into_iter().map(|section| sourcemap::Section {
            line: section.line,
            column: section.column,
            mappings: section.mappings,
            names: section.names,
            sources: section
                .sources
                .into_iter()
                .map(sourcemap::OriginalIndex)
                .collect(),
        });
        sourcemap::MapData {
            originals: originals.collect(),
            sections: sections.collect(),
        }
    }
}
