//! hotstep and its peers as processes: building, running and measuring them.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use wait4::Wait4;

use crate::{Result, project};

const ARM_LINKER: &str = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER";
const ARM_RUNNER: &str = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER";
/// With QEMU's default CPU, signal handlers lose what they write to floating-point registers.
const QEMU: &str = "qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu";

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Host,
    Aarch64,
}

impl Target {
    pub fn is_foreign(self) -> bool {
        self == Target::Aarch64 && !cfg!(target_arch = "aarch64")
    }
}

#[derive(Clone)]
pub struct Engine {
    pub name: String,
    /// The command line up to the file to run.
    command: Vec<OsString>,
    /// It takes a file to be a CommonJS module, not a classic script.
    runs_modules: bool,
}

/// A process that has ended.
pub struct Finished {
    pub status: ExitStatus,
    /// Standard output and standard error, as they came.
    pub output: String,
    pub cpu: Duration,
    /// Linux starts this at the parent's peak, so this program keeps its own memory small.
    pub peak_bytes: u64,
}

/// A module that runs its argument as a classic script.
pub fn loader() -> Result<PathBuf> {
    project::generate_text("octane/load.cjs", include_str!("../js/load.cjs"))
}

impl Engine {
    /// Builds a release binary, unless one is given.
    pub fn hotstep(target: Target, binary: Option<PathBuf>) -> Result<Engine> {
        let binary = match binary {
            Some(binary) if binary.is_file() => std::path::absolute(binary)?,
            Some(binary) => {
                return Err(format!("there is no binary at {}", binary.display()).into());
            }
            None => build(target)?,
        };
        let mut command = Vec::new();
        if target.is_foreign() {
            let runner = env::var(ARM_RUNNER).unwrap_or_else(|_| QEMU.to_owned());
            command.extend(runner.split_whitespace().map(OsString::from));
        }
        command.extend([binary.into(), "run".into()]);
        Ok(Engine {
            name: "hotstep".to_owned(),
            command,
            runs_modules: true,
        })
    }

    /// With its version.
    pub fn node() -> Result<(Engine, String)> {
        let node = Engine::peer("node", true);
        let version = node.run(&["--version"])?.output.trim().to_owned();
        Ok((node, version))
    }

    /// With its version.
    pub fn jsc() -> Result<(Engine, String)> {
        let jsc = Engine::peer("jsc", false);
        jsc.run(&["-e", "0"])?;
        let version =
            debian_version(&jsc.command[0]).unwrap_or_else(|| "(unknown version)".to_owned());
        Ok((jsc, version))
    }

    fn peer(name: &str, runs_modules: bool) -> Engine {
        let program = env::var_os(name.to_uppercase()).unwrap_or_else(|| name.into());
        Engine {
            name: name.to_owned(),
            command: vec![program],
            runs_modules,
        }
    }

    /// hotstep with another command than `run`, and with none of its options.
    pub fn doing(&self, command: &str) -> Engine {
        let mut engine = self.clone();
        let run = engine.command.iter().position(|word| word == "run");
        engine
            .command
            .splice(run.expect("it is hotstep").., [command.into()]);
        engine
    }

    pub fn with_options(&self, options: &[impl AsRef<OsStr>]) -> Engine {
        let mut engine = self.clone();
        engine.command.extend(options.iter().map(OsString::from));
        engine
    }

    pub fn with_time_limit(&self, seconds: u32) -> Engine {
        let mut engine = self.clone();
        let timeout = [
            "timeout",
            "--foreground",
            "--kill-after=5",
            &seconds.to_string(),
        ]
        .map(OsString::from);
        engine.command.splice(..0, timeout);
        engine
    }

    pub fn in_folder(&self, folder: &Path) -> Engine {
        let mut engine = self.clone();
        let prefix = ["env".into(), "--chdir".into(), folder.into()];
        engine.command.splice(..0, prefix);
        engine
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command
    }

    /// Runs a classic script in the global scope.
    pub fn run_script(&self, script: &Path) -> Result<Finished> {
        if self.runs_modules {
            self.run(&[loader()?.as_path(), script])
        } else {
            self.run(&[script])
        }
    }

    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Result<Finished> {
        let (mut reader, writer) = io::pipe()?;
        let mut child = self
            .command()
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .map_err(|error| format!("cannot run {}: {error}", self.command[0].display()))?;
        let mut output = Vec::new();
        reader.read_to_end(&mut output)?;
        let usage = child.wait4()?;
        Ok(Finished {
            status: usage.status,
            output: String::from_utf8_lossy(&output).into_owned(),
            cpu: usage.rusage.utime + usage.rusage.stime,
            peak_bytes: usage.rusage.maxrss,
        })
    }
}

impl Finished {
    /// How it ended and the start of what it said, on one short line.
    pub fn summary(&self) -> String {
        const TIMED_OUT: i32 = 124;
        if self.status.code() == Some(TIMED_OUT) {
            return "timed out".to_owned();
        }
        let words: Vec<&str> = self.output.split_whitespace().collect();
        let said: String = words
            .join(" ")
            .chars()
            .filter(|c| !c.is_control())
            .take(300)
            .collect();
        format!("{said} ({})", self.status)
    }
}

/// jsc cannot tell its own version, but the package that installed it can.
fn debian_version(program: &OsStr) -> Option<String> {
    let search = env::var_os("PATH")?;
    let path =
        env::split_paths(&search).find_map(|folder| folder.join(program).canonicalize().ok())?;
    let query = |arguments: &[&str]| {
        let output = Command::new("dpkg-query").args(arguments).output().ok()?;
        output
            .status
            .success()
            .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let owner = query(&["--search", path.to_str()?])?;
    query(&[
        "--show",
        "--showformat=${Version}",
        owner.split_once(": ")?.0,
    ])
}

pub fn build(target: Target) -> Result<PathBuf> {
    let arm_cargo = env::var_os("ARM_CARGO").filter(|_| target.is_foreign());
    let mut cargo = Command::new(
        arm_cargo
            .or(env::var_os("CARGO"))
            .unwrap_or_else(|| "cargo".into()),
    );
    cargo.args([
        "build",
        "--release",
        "--bin",
        "hotstep",
        "--message-format=json-render-diagnostics",
    ]);
    if target.is_foreign() {
        cargo.args(["--target", "aarch64-unknown-linux-gnu"]);
        cargo.env(
            ARM_LINKER,
            env::var_os(ARM_LINKER).unwrap_or_else(|| "aarch64-linux-gnu-gcc".into()),
        );
    }
    let output = cargo
        .current_dir(project::root())
        .stderr(Stdio::inherit())
        .output();
    let output =
        output.map_err(|error| format!("cannot run {}: {error}", cargo.get_program().display()))?;
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    };
    let binary = String::from_utf8_lossy(&output.stdout)
        .lines()
        .find_map(executable);
    Ok(binary
        .filter(|_| output.status.success())
        .ok_or("hotstep did not build")?)
}
