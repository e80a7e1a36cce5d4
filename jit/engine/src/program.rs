//! The file that a run starts from, and its arguments.

use std::io;
use std::path::{Path, PathBuf};

use hotstep_runtime::Reply;

use crate::host::{Resolvers, describe};

/// The name of a script that comes from standard input. It counts as a file of the current folder.
pub const STANDARD_INPUT: &str = "[stdin]";

#[derive(Clone, Debug)]
pub struct Program {
    /// With symbolic links resolved.
    path: String,
    argv: Vec<String>,
}

fn find_module(file: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(file).ok()?;
    match Resolvers::default().resolve("/", path.to_str()?, false) {
        Ok(Reply::Module { path, .. }) => Some(path.into()),
        _ => None,
    }
}

impl Program {
    /// Finds the file as node does, which also tries it with `.js`, and a folder as a package. `-` is standard input.
    ///
    /// The error names the file and the cause.
    pub fn new(file: &Path, arguments: &[String]) -> io::Result<Program> {
        let refuse = |error: io::Error| {
            io::Error::new(
                error.kind(),
                format!(
                    "cannot open {}: {}",
                    file.display(),
                    describe(&error).message
                ),
            )
        };
        let module = (file.is_dir() || !file.exists())
            .then(|| find_module(file))
            .flatten();
        let found = module.as_deref().unwrap_or(file);
        let is_input = file == Path::new("-");
        let path = match found.canonicalize() {
            _ if is_input || file == Path::new("/dev/stdin") => std::path::absolute(STANDARD_INPUT),
            // A pipe has a link, which leads to no path.
            Err(_) if found.exists() => std::path::absolute(found),
            resolved => resolved,
        };
        let path = path.map_err(refuse)?;
        if path.is_dir() {
            let why = "the folder has no index.js, and no package.json whose `main` is a file";
            let message = format!("cannot run {}: {why}", file.display());
            return Err(io::Error::new(io::ErrorKind::IsADirectory, message));
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let executable =
            std::env::current_exe().map_or_else(|_| "hotstep".to_owned(), |path| text(&path));
        let mut argv = vec![
            executable,
            match is_input {
                true => text(file),
                false => text(&std::path::absolute(file).map_err(refuse)?),
            },
        ];
        argv.extend_from_slice(arguments);
        Ok(Program {
            path: text(&path),
            argv,
        })
    }

    /// One whose files a log stands in for.
    pub fn recorded(path: String, argv: Vec<String>) -> Program {
        Program { path, argv }
    }

    /// Absolute: the name of its source.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What `process.argv` holds.
    pub fn argv(&self) -> &[String] {
        &self.argv
    }
}
