//! Decodes a section's mappings into positions that count from 1 and name the whole map's originals.

use crate::{Position, Section};
use hotstep_bytecode::LineColumn;
use oxc_sourcemap::JSONSourceMap;

pub(crate) struct Segment {
    pub generated: LineColumn,
    /// Nothing for code that a tool added.
    pub original: Option<Position>,
    /// An index into the section's names.
    pub name: Option<u32>,
}

fn from_one(line: u32, column: u32) -> LineColumn {
    LineColumn {
        line: line.saturating_add(1),
        column: column.saturating_add(1),
    }
}

pub(crate) fn decode(section: &Section, mut each: impl FnMut(Segment)) -> Result<(), String> {
    // The decoder needs only the lengths of the tables.
    let map = oxc_sourcemap::SourceMap::from_json(JSONSourceMap {
        version: 3,
        file: None,
        mappings: section.mappings.clone(),
        source_root: None,
        sources: vec![String::new(); section.sources.len()],
        sources_content: None,
        names: vec![String::new(); section.names.len()],
        debug_id: None,
        x_google_ignore_list: None,
    });
    for token in map.map_err(|error| error.to_string())?.get_tokens() {
        let line = token.get_dst_line();
        let shift = if line == 0 { section.column } else { 0 };
        each(Segment {
            generated: from_one(
                line.saturating_add(section.line),
                token.get_dst_col().saturating_add(shift),
            ),
            original: token.get_source_id().map(|source| Position {
                original: section.sources[source as usize],
                at: from_one(token.get_src_line(), token.get_src_col()),
            }),
            name: token.get_name_id(),
        });
    }
    Ok(())
}
