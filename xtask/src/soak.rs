//! Runs a script that allocates, evaluates and waits for a long time, and checks that its memory stays flat.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Result, project};

/// How far the peak of the last three tenths may lie above that of the four before them. The first three warm up.
const TOLERANCE: f64 = 1.15;

/// They run side by side.
const COMMANDS: [&[&str]; 4] = [
    &["run"],
    &["profile"],
    &["record"],
    &["debug", "--batch", "-e", "c"],
];

pub fn run(hotstep: &Path, seconds: u32) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let mut grown = Vec::new();
    let start = |words: &[&str]| {
        Command::new(hotstep)
            .args(words)
            .arg(project::root().join("xtask/js/soak.js"))
            .arg(seconds.to_string())
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    for (name, child) in COMMANDS.map(|words| (words[0], start(words))) {
        let output = child?.wait_with_output()?;
        let text = String::from_utf8_lossy(&output.stdout);
        let line = text.lines().find_map(|line| line.strip_prefix("peaks "));
        let Some(line) = line.filter(|_| output.status.success()) else {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(format!("`{name}` failed ({}): {errors}", output.status).into());
        };
        println!("{name:8} MiB by tenths: {line}");
        let peaks = line.split(' ').map(str::parse);
        let peaks = peaks.collect::<std::result::Result<Vec<f64>, _>>()?;
        let highest = |part: &[f64]| part.iter().copied().fold(0.0, f64::max);
        if highest(&peaks[7..]) > TOLERANCE * highest(&peaks[3..7]) {
            grown.push(name);
        }
    }
    grown
        .iter()
        .for_each(|name| println!("memory keeps growing under `{name}`"));
    Ok(grown.is_empty())
}
