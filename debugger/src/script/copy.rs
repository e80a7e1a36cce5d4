//! Waiting for the one answer of a throwaway copy of the process.

use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::process::{self, Child, signals};
use crate::wire::Inbox;

/// An interrupt ends a wait at once, unless it came just before the wait began.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub fn cannot_fork(error: io::Error) -> String {
    format!("cannot copy the script's process: {error}")
}

pub fn answer<T: DeserializeOwned>(child: Child, answers: PipeReader) -> Result<T, String> {
    let mut inbox = Inbox::default();
    while !signals::is_interrupted() {
        if process::readable([Some(answers.as_fd())], Some(LONGEST_WAIT)) == [true]
            && !inbox.fill(&answers)
        {
            let exit = child.wait();
            let cause = exit.signal.unwrap_or(format!("status {}", exit.code));
            return Err(format!(
                "the evaluation ended with {cause}; the script is unharmed"
            ));
        }
        if let Some(answer) = inbox.take() {
            return Ok(answer);
        }
    }
    Err("the evaluation was interrupted".to_owned())
}
