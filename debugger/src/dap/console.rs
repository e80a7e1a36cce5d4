//! The editor's debug console: expressions, the debugger's own commands after a dot, and completion.

use hotstep_messages::{Command, Found, Message, Reply, Survey, TimeCommand, complete, last_name};
use serde::Deserialize;
use serde_json::{Value, json};

use super::inspection::frame_index;
use super::{Adapter, Answer, expect};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate {
    expression: String,
    frame_id: Option<usize>,
    context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Completions {
    text: String,
    column: usize,
    frame_id: Option<usize>,
}

/// No expression starts with a dot and a letter.
fn command_in(text: &str) -> Option<&str> {
    let line = text.trim_start().strip_prefix('.');
    line.filter(|it| !it.starts_with(|c: char| c.is_ascii_digit()))
}

impl Adapter {
    /// Without a frame, as while the event loop waits, there are still the globals.
    pub(super) fn select_if_given(&mut self, frame_id: Option<usize>) -> Answer<usize> {
        let frame = frame_id.map_or(0, frame_index);
        match self.select(frame) {
            Err(why) if frame_id.is_some() => Err(why),
            _ => Ok(frame),
        }
    }

    pub(super) fn evaluate(&mut self, request: Evaluate) -> Answer {
        let frame = self.select_if_given(request.frame_id)?;
        match (command_in(&request.expression), request.context.as_deref()) {
            (Some(line), Some("repl")) => {
                Ok(json!({"result": self.obey(line.parse()?)?, "variablesReference": 0}))
            }
            (_, Some("clipboard")) => {
                expect!(Reply::Print { value } = self.ask(Command::Print(request.expression))?);
                Ok(json!({"result": value, "variablesReference": 0}))
            }
            _ => self.peek(frame, request.expression, "result"),
        }
    }

    fn obey(&mut self, command: Command) -> Answer<String> {
        match command {
            Command::Restart | Command::Quit => Err("use the editor's button for that".to_owned()),
            Command::Resume(_) | Command::Time(TimeCommand::Reverse(_) | TimeCommand::Goto(_)) => {
                self.resume(command)?;
                self.events
                    .push(("continued", json!({"threadId": super::THREAD})));
                Ok(String::new())
            }
            _ => {
                let reply = self.ask(command)?;
                if matches!(reply, Reply::Set { .. }) {
                    self.events
                        .push(("invalidated", json!({"areas": ["variables"]})));
                }
                Ok(Message::Reply(reply).text())
            }
        }
    }

    pub(super) fn completions(&mut self, request: Completions) -> Answer {
        let units = request.column.saturating_sub(self.origin.1 as usize);
        let before: Vec<_> = request.text.encode_utf16().take(units).collect();
        let before = String::from_utf16_lossy(&before);
        let (typed, kind, names) = match command_in(&before).filter(|it| !it.contains(' ')) {
            Some(typed) => (
                typed,
                "keyword",
                complete(typed).into_iter().map(str::to_owned).collect(),
            ),
            None => {
                self.select_if_given(request.frame_id)?;
                expect!(Found::Names(names) = self.survey(Survey::Names(before.clone()))?);
                let typed = last_name(&before);
                let is_member = before[..before.len() - typed.len()].ends_with('.');
                (
                    typed,
                    if is_member { "property" } else { "variable" },
                    names,
                )
            }
        };
        let length = typed.encode_utf16().count();
        let targets = names
            .iter()
            .map(|name| json!({"label": name, "type": kind, "length": length}));
        Ok(json!({"targets": targets.collect::<Vec<Value>>()}))
    }
}
