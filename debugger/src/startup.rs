//! The commands that run before the user's: given one by one, or in files.

use std::io;
use std::path::PathBuf;

pub enum Startup {
    Command(String),
    File(PathBuf),
}

/// Reads every file now, so that a missing one is reported before the script starts.
pub fn command_lines(startup: Vec<Startup>) -> io::Result<Vec<String>> {
    let mut lines = Vec::new();
    for item in startup {
        let text = match item {
            Startup::Command(text) => text,
            Startup::File(path) => std::fs::read_to_string(&path).map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("cannot read commands from {}: {error}", path.display()),
                )
            })?,
        };
        lines.extend(hotstep_messages::command_lines(&text).map(str::to_owned));
    }
    Ok(lines)
}
