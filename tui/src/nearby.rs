//! The scripts on the disk around the one that runs, so that a breakpoint can be set in a file before it is loaded.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 7] = ["js", "cjs", "mjs", "ts", "cts", "mts", "tsx"];
/// The working folder may be a home, or the root.
const MOST_ENTRIES: usize = 5000;

/// The working folder if the script is beneath it, and otherwise the script's.
pub fn root(script: &str) -> PathBuf {
    let script = Path::new(script);
    let working = std::env::current_dir().ok();
    let working = working.filter(|it| script.starts_with(it) && it.parent().is_some());
    working.unwrap_or_else(|| script.parent().unwrap_or(script).to_owned())
}

/// Nearest to `root` first. Hidden folders, `node_modules` and links are left out.
pub fn scripts(root: PathBuf) -> Vec<String> {
    let (mut folders, mut found, mut room) = (VecDeque::from([root]), Vec::new(), MOST_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| room > 0) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.take(room).collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        room -= entries.len();
        for entry in entries {
            let (name, path) = (entry.file_name(), entry.path());
            let is_script = path
                .extension()
                .is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known));
            match entry.file_type() {
                _ if name == "node_modules" || name.as_encoded_bytes().starts_with(b".") => {}
                Ok(kind) if kind.is_dir() => folders.push_back(path),
                Ok(kind) if kind.is_file() && is_script => {
                    found.extend(path.into_os_string().into_string())
                }
                _ => {}
            }
        }
    }
    found
}
