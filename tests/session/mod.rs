//! Drives `hotstep debug --json` through its standard streams, a command at a time.

// Each test binary uses only a part of this.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::Value;

use crate::common::hotstep;

pub struct Session {
    pub process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    /// The script's output so far, of both streams.
    pub output: String,
}

impl Session {
    /// Returns at the stop at `entry`.
    pub fn start(options: &[&str], script: &Path) -> Session {
        Session::open(
            hotstep()
                .args(["debug", "--json"])
                .args(options)
                .arg(script),
            "entry",
        )
    }

    /// Returns at the stop at `start`.
    pub fn replay(trace: &Path) -> Session {
        Session::open(hotstep().args(["replay", "--json"]).arg(trace), "start")
    }

    fn open(command: &mut std::process::Command, reason: &str) -> Session {
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut session = Session {
            process,
            lines,
            output: String::new(),
        };
        let entry = session.answer();
        assert_eq!(entry["reason"], reason, "{entry} after {}", session.output);
        session
    }

    pub fn send(&mut self, command: &str) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{command}").unwrap();
    }

    pub fn message(&mut self) -> Value {
        let line = self.lines.next().expect("the debugger has ended").unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The message that ends the command in progress.
    pub fn answer(&mut self) -> Value {
        loop {
            let message = self.message();
            if message["event"] == "log" {
                continue;
            }
            match message["event"] == "output" {
                true => self.output += text(&message["text"]),
                false => return message,
            }
        }
    }

    pub fn ask(&mut self, command: &str) -> Value {
        self.send(command);
        self.answer()
    }

    /// Each slot of a frame as `kind name = value`.
    pub fn variables(&mut self, frame: usize) -> Vec<String> {
        let reply = self.ask(&format!("frame {frame}"));
        let slots = list(&reply["slots"]).iter();
        let describe = |slot: &Value| {
            let absent = || format!("<{}>", text(&slot["unavailable"]));
            let value = slot["value"].as_str().map_or_else(absent, str::to_owned);
            format!("{} {} = {value}", text(&slot["kind"]), text(&slot["name"]))
        };
        slots.map(describe).collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // After a failed assertion, the script may never stop.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
}

pub fn list(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("{value} is no array"))
}

/// Such as `add:2:3`.
pub fn place(frame: &Value) -> String {
    format!(
        "{}:{}:{}",
        text(&frame["function"]),
        frame["line"],
        frame["column"]
    )
}
