//! The URLs that lead to a map and to its originals. Nothing is ever fetched from a network.

use percent_encoding::percent_decode_str;
use std::path::{Component, Path, PathBuf};

/// The value of the last `//# KEY=value` among the comments that end a script.
pub(crate) fn directive<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut rest = text.trim_end();
    while !rest.is_empty() {
        let start = memchr::memrchr2(b'\n', b'\r', rest.as_bytes()).map_or(0, |end| end + 1);
        let line = rest[start..].trim_start_matches([' ', '\t', '\u{feff}']);
        if let Some(value) = directive_in_line(line, key) {
            return Some(value).filter(|value| !value.is_empty());
        } else if !(line.starts_with("//") || line.starts_with("/*") && line.ends_with("*/")) {
            return None;
        }
        rest = rest[..start].trim_end();
    }
    None
}

fn directive_in_line<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let at = memchr::memmem::find_iter(line.as_bytes(), key).last()?;
    let value = line[at + key.len()..].strip_prefix('=')?;
    let opening = line[..at].trim_end().strip_suffix(['#', '@'])?;
    let (code, value) = match opening.strip_suffix("//") {
        Some(code) => (code, value),
        None => (opening.strip_suffix("/*")?, value.strip_suffix("*/")?),
    };
    // After code, it may be the text of a string, which has then yet to end.
    (code.is_empty() || !value.contains(['"', '\'', '`'])).then(|| value.trim())
}

/// The contents of a `data:` URL, if it is one.
pub(crate) fn inline(url: &str) -> Option<Result<Vec<u8>, &'static str>> {
    let Some((kind, data)) = url.strip_prefix("data:")?.split_once(',') else {
        return Some(Err("its URL has no data"));
    };
    let data = std::borrow::Cow::from(percent_decode_str(data));
    Some(match kind.ends_with(";base64") {
        true => base64_simd::forgiving_decode_to_vec(&data).map_err(|_| "it is not base64"),
        false => Ok(data.into_owned()),
    })
}

/// The paths that a URL may mean, the likeliest first; none if it is not of a local file.
///
/// Some tools write a file's name as it is, so that `%`, `?` and `#` may be part of it.
pub(crate) fn paths(folder: &Path, url: &str) -> Vec<PathBuf> {
    let path = match url.strip_prefix("file://") {
        Some(rest) => rest.strip_prefix("localhost").unwrap_or(rest),
        None if is_absolute(url) && !url.starts_with("file:") => return Vec::new(),
        None => url.strip_prefix("file:").unwrap_or(url),
    };
    let bare = path.split(['?', '#']).next().unwrap_or(path);
    let decoded = |path| percent_decode_str(path).decode_utf8_lossy();
    let spellings = [&*decoded(path), path, &*decoded(bare)];
    let mut paths = spellings.map(|path| normal(&folder.join(path))).to_vec();
    paths.dedup();
    paths
}

/// Whether it starts with a scheme.
pub(crate) fn is_absolute(url: &str) -> bool {
    url.split_once(":/").is_some_and(|(scheme, _)| {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
        scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && scheme.chars().all(is_allowed)
    })
}

/// Without `.` and `..`, which a URL resolves by their spelling alone.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}
