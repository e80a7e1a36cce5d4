//! Creates the file for a new trace, without destroying anything that the user did not name.

use crate::container::MAGIC;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// A trace holds source text and perhaps inputs, so it is its owner's alone.
const MODE: u32 = 0o600;

fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).mode(MODE);
    options
}

/// Opens `path` for writing. It may replace an older trace, but no other file with contents: a
/// slip such as `-o script.js` must not cost the script.
pub fn create(path: &Path) -> io::Result<File> {
    if path.is_file() {
        let mut start = Vec::new();
        File::open(path)?
            .take(MAGIC.len() as u64)
            .read_to_end(&mut start)?;
        if !MAGIC.starts_with(&start) {
            let problem = "the file exists and is not a trace, so it is left as it is";
            return Err(io::Error::new(ErrorKind::AlreadyExists, problem));
        }
    }
    let file = options().create(true).truncate(true).open(path)?;
    // One that existed has kept its mode. Some file systems have none, and a device's is not ours to change.
    if file.metadata()?.is_file() {
        let _ = file.set_permissions(Permissions::from_mode(MODE));
    }
    Ok(file)
}

/// Creates the first of `NAME.hst`, `NAME-2.hst`, `NAME-3.hst` and so on that does not exist in
/// `folder`, where NAME is the script's without its extension.
pub fn create_new(folder: &Path, script: &Path) -> io::Result<(File, PathBuf)> {
    let stem = script.file_stem().unwrap_or("trace".as_ref());
    let mut number = 1;
    loop {
        let mut name = stem.to_owned();
        name.push(if number == 1 {
            ".hst".to_owned()
        } else {
            format!("-{number}.hst")
        });
        let path = folder.join(name);
        match options().create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            result => return Ok((result?, path)),
        }
    }
}
