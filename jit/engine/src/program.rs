//! The file that a run starts from, and its arguments.

use std::io;
use std::path::Path;

use crate::host::describe;

/// The name of a script that comes from standard input. It counts as a file of the current folder.
pub const STANDARD_INPUT: &str = "[stdin]";

#[derive(Clone, Debug)]
pub struct Program {
    /// With symbolic links resolved.
    path: String,
    argv: Vec<String>,
}

impl Program {
    /// Finds the file as node does, which also tries it with `.js`. `-` is standard input.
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
        let with_extension = file.with_added_extension("js");
        let found = if !file.is_file() && with_extension.is_file() {
            &with_extension
        } else {
            file
        };
        let is_input = file == Path::new("-");
        let path = match found.canonicalize() {
            _ if is_input || file == Path::new("/dev/stdin") => std::path::absolute(STANDARD_INPUT),
            // A pipe has a link, which leads to no path.
            Err(_) if found.exists() => std::path::absolute(found),
            resolved => resolved,
        };
        let path = path.map_err(refuse)?;
        if path.is_dir() {
            return Err(refuse(io::Error::from_raw_os_error(libc::EISDIR)));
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
