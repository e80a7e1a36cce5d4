//! Runs a script that allocates, evaluates and waits for a long time, and checks that its memory stays flat.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Result, project};

/// How far the peak of the last three tenths may lie above that of the four before them. The first three warm up.
const TOLERANCE: f64 = 1.15;

pub fn run(hotstep: &Path, seconds: u32) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let mut grown = Vec::new();
    for words in [&["run"][..], &["profile"], &["debug", "--batch", "-e", "c"]] {
        let output = Command::new(hotstep)
            .args(words)
            .arg(project::root().join("xtask/js/soak.js"))
            .arg(seconds.to_string())
            // A profile must remember each piece of code, so there the script stops making new ones.
            .args((words[0] == "profile").then_some("100"))
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .output()?;
        let (name, text) = (words[0], String::from_utf8_lossy(&output.stdout));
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
