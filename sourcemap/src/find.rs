//! Finds a script's map and its originals. Files are read only through the caller's function.

use crate::{MapData, Original, OriginalIndex, Problem, Section, fit, url};
use hotstep_bytecode::{Source, SourceKind};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::io;
use std::path::{Path, PathBuf};

/// The largest map or original that [`read_file`] takes.
const FILE_LIMIT: u64 = 512 << 20;

/// A map as ECMA-426 has it: either `mappings` and its tables, or `sections`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json {
    version: u32,
    mappings: Option<String>,
    source_root: Option<String>,
    sources: Option<Vec<Option<String>>>,
    sources_content: Option<Vec<Option<String>>>,
    names: Option<Vec<String>>,
    sections: Option<Vec<JsonSection>>,
    debug_id: Option<String>,
}

#[derive(Deserialize)]
struct JsonSection {
    offset: Offset,
    map: Json,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Offset {
    line: u32,
    column: u32,
}

/// A reader for [`find`]. It refuses what may never end, such as a device or a pipe.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::metadata(path)? {
        file if !file.is_file() => Err(io::Error::other("it is not a regular file")),
        file if file.len() > FILE_LIMIT => Err(io::Error::other("it is larger than 512 MiB")),
        _ => std::fs::read(path),
    }
}

/// The map that `script` names, or why it cannot be used; nothing if it names none, which only the script's
/// last lines are read to learn.
pub fn find(
    script: &Source,
    mut read: impl FnMut(&Path) -> io::Result<Vec<u8>>,
) -> Option<Result<MapData, Problem>> {
    let url = url::directive(&script.text, "sourceMappingURL")?;
    (script.kind != SourceKind::Builtin).then(|| load(script, url, &mut read))
}

type Read<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The first of `paths` that can be read, or else the first one's error.
fn read_any(paths: &[PathBuf], read: Read) -> io::Result<(PathBuf, Vec<u8>)> {
    let mut first_error = None;
    for path in paths {
        match read(path) {
            Ok(bytes) => return Ok((path.clone(), bytes)),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_else(|| io::Error::other("it is not a local file")))
}

fn load(script: &Source, url: &str, read: Read) -> Result<MapData, Problem> {
    let inline = url::inline(url);
    let label = match inline {
        Some(_) => "the inline source map".to_owned(),
        None => format!("the source map {url}"),
    };
    let malformed = |why: &str| Problem::Malformed(format!("{label} is malformed: {why}"));
    let stale = |why: &str| Problem::Stale(format!("{label} is stale: {why}"));
    let (path, bytes) = match inline {
        Some(bytes) => (script.name.clone().into(), bytes.map_err(malformed)?),
        None => read_any(&url::paths(folder_of(script.name.as_ref()), url), read)
            .map_err(|error| Problem::Missing(format!("cannot read {label}: {error}")))?,
    };
    let json = parse(&bytes).map_err(|error| malformed(&error.to_string()))?;
    drop(bytes);
    if let (Some(of_map), Some(of_script)) =
        (&json.debug_id, url::directive(&script.text, "debugId"))
        && of_map != of_script
    {
        return Err(stale("its debugId is not the script's"));
    }
    let mut gatherer = Gatherer {
        folder: folder_of(&path),
        read,
        data: MapData::default(),
        indices: FxHashMap::default(),
    };
    gatherer.add(json, Offset::default()).map_err(malformed)?;
    match fit::misfit(&script.text, &gatherer.data) {
        Ok(None) => Ok(gatherer.data),
        Ok(Some(why)) => Err(stale(&why)),
        Err(why) => Err(malformed(&why)),
    }
}

fn parse(bytes: &[u8]) -> serde_json::Result<Json> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // Servers put this line first, so that a map cannot be run as a script.
    serde_json::from_slice(bytes.strip_prefix(b")]}'").unwrap_or(bytes))
}

struct Gatherer<'a> {
    folder: &'a Path,
    read: Read<'a>,
    data: MapData,
    indices: FxHashMap<String, OriginalIndex>,
}

impl Gatherer<'_> {
    /// The parser bounds how deep sections nest.
    fn add(&mut self, json: Json, at: Offset) -> Result<(), &'static str> {
        if json.version != 3 {
            return Err("its version is not 3");
        }
        if let Some(sections) = json.sections {
            return sections.into_iter().try_for_each(|section| {
                let Offset { line, column } = section.offset;
                let offset = Offset {
                    line: line.saturating_add(at.line),
                    column: column.saturating_add(if line == 0 { at.column } else { 0 }),
                };
                self.add(section.map, offset)
            });
        }
        let mappings = json.mappings.ok_or("it has no mappings")?;
        let root = json.source_root.unwrap_or_default();
        let mut contents = json.sources_content.into_iter().flatten();
        let sources = json.sources.into_iter().flatten();
        let sources = sources.map(|url| self.original(&root, url, contents.next().flatten()));
        let section = Section {
            line: at.line,
            column: at.column,
            mappings,
            names: json.names.unwrap_or_default(),
            sources: sources.collect(),
        };
        self.data.sections.push(section);
        Ok(())
    }

    fn original(&mut self, root: &str, url: Option<String>, text: Option<String>) -> OriginalIndex {
        let (mut name, mut text) = match url {
            Some(url) => self.resolve(root, url, text),
            None => ("<unnamed>".to_owned(), text),
        };
        if let Some(text) = text.as_mut().filter(|text| text.starts_with('\u{feff}')) {
            text.remove(0);
        }
        let originals = &mut self.data.originals;
        if let Some(&known) = self.indices.get(&name) {
            if text.is_none() || originals[known.index()].text == text {
                return known;
            }
            name = format!("{name} ({})", originals.len() + 1);
        }
        let index = OriginalIndex(originals.len() as u32);
        self.indices.insert(name.clone(), index);
        originals.push(Original { name, text });
        index
    }

    /// An original's name, and its text from the map or else from its file.
    fn resolve(
        &mut self,
        root: &str,
        url: String,
        text: Option<String>,
    ) -> (String, Option<String>) {
        let url = match root {
            _ if root.is_empty() || url::is_absolute(&url) || url.starts_with('/') => url,
            _ if root.ends_with('/') => format!("{root}{url}"),
            _ => format!("{root}/{url}"),
        };
        let paths = url::paths(self.folder, &url);
        let name = |path: &PathBuf| path.to_string_lossy().into_owned();
        if text.is_none()
            && let Ok((path, bytes)) = read_any(&paths, self.read)
        {
            return (
                name(&path),
                Some(String::from_utf8_lossy(&bytes).into_owned()),
            );
        }
        (paths.first().map_or(url, name), text)
    }
}
