//! Runs the user's expressions in a throwaway copy of the process, so that nothing they do is seen again: no write, no
//! output, no feedback and no tick.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use hotstep_engine::inspect;
use hotstep_engine::{Inspector, Value, ValueExt, VirtualFrame};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::comparison;
use super::link::Link;
use crate::process::{self, signals};
use crate::wire::{self, Inbox};

/// An interrupt ends a wait at once, unless it came just before the wait began.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub struct Evaluator<'a, 'vm> {
    pub link: &'a Link,
    pub inspector: &'a mut Inspector<'vm>,
    pub frame: &'a VirtualFrame,
}

impl Evaluator<'_, '_> {
    pub fn print(self, expression: &str) -> Result<String, String> {
        // As a statement, it would be a block.
        let is_object = expression.starts_with('{') && expression.ends_with('}');
        let text = if is_object {
            format!("({expression})")
        } else {
            expression.to_owned()
        };
        self.run(&text, |inspector, value| inspect(inspector.vm(), value))
    }

    pub fn test(self, condition: &str) -> Result<bool, String> {
        let read = |name: &str| self.inspector.variable(self.frame, name)?.as_number();
        if let Some(holds) = comparison::decide(condition, read) {
            return Ok(holds);
        }
        self.run(&format!("({condition}\n)"), |_, value| value.to_boolean())
    }

    pub fn check_syntax(self, condition: &str) -> Result<(), String> {
        self.test(&format!("false && ({condition}\n)")).map(|_| ())
    }

    fn run<T: Serialize + DeserializeOwned>(
        self,
        text: &str,
        finish: impl FnOnce(&mut Inspector, Value) -> T,
    ) -> Result<T, String> {
        let Evaluator {
            link,
            inspector,
            frame,
        } = self;
        let cannot_fork = |error: io::Error| format!("cannot copy the script's process: {error}");
        let (answers, answer_pipe) = io::pipe().map_err(cannot_fork)?;
        let child = process::fork(|| {
            link.cut();
            let answer = match inspector.evaluate(frame, text) {
                Ok(value) => Ok(finish(inspector, value)),
                Err(thrown) => Err(describe_thrown(inspector, thrown)),
            };
            // If nobody reads it, nobody wants it.
            let _ = wire::send(answer_pipe, &answer);
        });
        let child = child.map_err(cannot_fork)?;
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
                return answer;
            }
        }
        Err("the evaluation was interrupted".to_owned())
    }
}

/// An error's name and message, without its stack.
fn describe_thrown(inspector: &mut Inspector, thrown: Value) -> String {
    let text = inspect(inspector.vm(), thrown);
    format!(
        "uncaught {}",
        text.split("\n    at ").next().unwrap_or_default()
    )
}
