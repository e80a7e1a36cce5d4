//! Runs `hotstep debug --batch`, and puts its messages in a few words each.

#![allow(dead_code)]

use serde_json::Value;

use crate::common::{Finished, Script};
use crate::session::{place, text};

pub fn arguments<'a>(options: &[&'a str], commands: &[&'a str]) -> Vec<&'a str> {
    let commands = commands.iter().flat_map(|&command| ["-e", command]);
    ["debug", "--batch"]
        .into_iter()
        .chain(options.iter().copied())
        .chain(commands)
        .collect()
}

pub fn messages(finished: &Finished) -> Vec<Value> {
    finished
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What a stop says of exceptions, watchpoints and displays.
fn findings(stop: &Value) -> String {
    let all = |field: &str| stop[field].as_array().into_iter().flatten();
    let exception = stop["exception"].as_str().map(|it| format!(" {it}"));
    let changes = all("changes").map(|it| format!(" {} -> {}", text(&it["old"]), text(&it["new"])));
    let displays =
        all("displays").map(|it| format!(" {}={}", text(&it["expression"]), text(&it["value"])));
    exception
        .into_iter()
        .chain(changes)
        .chain(displays)
        .collect()
}

/// A message in a few words.
pub fn gist(message: &Value) -> String {
    match (message["event"].as_str(), message["reply"].as_str()) {
        (Some("stopped"), _) => format!(
            "{} {}{}",
            text(&message["reason"]),
            place(&message["frame"]),
            findings(message)
        ),
        (Some(event @ ("log" | "notice")), _) => format!("{event}: {}", text(&message["text"])),
        (Some("output"), _) => format!(
            "{} {}",
            text(&message["stream"]),
            text(&message["text"]).trim_end()
        ),
        (Some(event), _) => format!("{event} {}", message["code"]),
        (_, Some("print")) => format!("= {}", text(&message["value"])),
        (_, Some(reply)) => reply.to_owned(),
        _ => format!("error: {}", text(&message["error"])),
    }
}

/// What follows the entry of a batch. It must be the same with and without the optimizer.
#[track_caller]
pub fn check(source: &str, commands: &[&str], expected: &[&str]) {
    let script = Script::new(source);
    for tier in ["baseline", "auto"] {
        let finished = script.finish(&arguments(&["--json", "--tier", tier], commands));
        let gists: Vec<_> = messages(&finished).iter().skip(1).map(gist).collect();
        assert_eq!(gists, expected, "in tier {tier}; {}", finished.stderr);
        let has_failed = expected.iter().any(|gist| gist.starts_with("error"));
        assert_eq!(finished.status, Some(has_failed.into()));
    }
}
