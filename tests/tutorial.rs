//! The tutorial's commands work, and say what it shows, but for the figures.

mod common;

use std::fs;
use std::process::Command;

use common::{Finished, Script, project_file};

/// The words of a line that do not vary between runs: all but a report's figures.
fn steady(line: &str) -> String {
    let is_figure = |word: &&str| {
        let is_part = |c: char| c.is_ascii_digit() || "%.(),-:".contains(c);
        word.chars().all(is_part) && word.len() < 10
    };
    let words = line.split_whitespace().filter(|word| !is_figure(word));
    words.collect::<Vec<_>>().join(" ")
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "it is too long for an emulator")]
fn each_command_says_what_is_shown() {
    let tutorial = fs::read_to_string(project_file("docs/tutorial.md")).unwrap();
    let (place, mut said, mut checked) = (Script::new(""), String::new(), 0);
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                let script = format!("exec 2>&1; hotstep() {{ \"$0\" \"$@\"; }}\n{commands}");
                let mut shell = Command::new("sh");
                shell.args(["-ec", &script, env!("CARGO_BIN_EXE_hotstep")]);
                said = Finished::of(shell.current_dir(place.folder()))
                    .succeeded()
                    .stdout;
            }
            (_, shown) => {
                for line in shown.lines().filter(|line| line.trim() != "…") {
                    let is_said = said.lines().any(|it| steady(it).starts_with(&steady(line)));
                    assert!(is_said, "`{line}` is not in:\n{said}");
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 10 && place.folder().join("slow.html").is_file());
}
