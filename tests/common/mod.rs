//! Running the `hotstep` binary from a test, natively or through the runner of a cross build.

// Each test binary uses only a part of this.
#![allow(dead_code)]

pub mod deopts;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// The words that start the binary. An emulated test cannot start an emulated program without the emulator.
pub fn command_line() -> Vec<OsString> {
    let runner = std::env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER");
    let runner = runner
        .ok()
        .filter(|_| cfg!(target_arch = "aarch64"))
        .unwrap_or_default();
    runner
        .split_whitespace()
        .chain([env!("CARGO_BIN_EXE_hotstep")])
        .map(OsString::from)
        .collect()
}

pub fn hotstep() -> Command {
    let words = command_line();
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .stdin(Stdio::null())
        .env("TZ", "UTC");
    command
}

/// A path from the project's root.
pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[derive(Debug)]
pub struct Finished {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Finished {
        let output = command.output().expect("the binary starts");
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Finished {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn succeeded(self) -> Finished {
        assert_eq!(
            self.status,
            Some(0),
            "stdout:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

/// A script named `a.js`, in a folder of its own that goes when this does.
pub struct Script {
    folder: TempDir,
}

impl Script {
    pub fn new(text: impl AsRef<[u8]>) -> Script {
        let script = Script {
            folder: TempDir::new().expect("there is a temporary folder"),
        };
        std::fs::write(script.path(), text).expect("the script can be written");
        script
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self) -> PathBuf {
        self.folder().join("a.js")
    }

    /// `hotstep WORDS… a.js`, in its folder.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = hotstep();
        command
            .current_dir(self.folder())
            .args(words)
            .arg(self.path());
        command
    }

    pub fn finish(&self, words: &[&str]) -> Finished {
        Finished::of(&mut self.command(words))
    }
}

/// Sends a signal, such as `TERM`, to a process that the test started.
pub fn send_signal(name: &str, pid: u32) {
    let kill = format!("kill -{name} {pid}");
    Finished::of(Command::new("sh").args(["-c", &kill])).succeeded();
}

/// The id of a process's child, once it has one.
pub fn wait_for_child(parent: u32) -> u32 {
    let is_child = |pid: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status"));
        status.is_ok_and(|status| status.contains(&format!("\nPPid:\t{parent}\n")))
    };
    loop {
        let entries = std::fs::read_dir("/proc").expect("this is Linux").flatten();
        let mut pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        if let Some(child) = pids.find(is_child) {
            return child;
        }
        assert!(
            Path::new(&format!("/proc/{parent}")).exists(),
            "process {parent} has ended"
        );
        std::thread::yield_now();
    }
}
