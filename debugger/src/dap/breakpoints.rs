//! The editor's breakpoints. It always sends a whole group, and may do so before the launch, so they are kept here too.

use hotstep_messages::{
    Breakpoint, BreakpointId, BreakpointKind, Command, FileChoice, Location, Reply, SourceKey,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, parse};

/// The names of exception breakpoints, their labels and their kinds.
pub const FILTERS: [(&str, &str, BreakpointKind); 3] = [
    ("all", "All exceptions", BreakpointKind::Throw),
    ("uncaught", "Uncaught exceptions", BreakpointKind::Uncaught),
    ("deopt", "Deoptimizations", BreakpointKind::Deopt),
];

/// Of a source's breakpoint or a function's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    name: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

pub struct Wanted {
    /// The editor's number for it.
    id: u32,
    group: String,
    /// The command that sets it, and how many hits to let pass.
    plan: Answer<(Command, u64)>,
    /// `None` before the launch.
    outcome: Option<Answer<Breakpoint>>,
}

impl Wanted {
    fn breakpoint(&self) -> Option<&Breakpoint> {
        self.outcome.as_ref()?.as_ref().ok()
    }
}

fn ignored_hits(condition: &str) -> Answer<u64> {
    let (number, before) = match condition
        .strip_prefix('>')
        .filter(|rest| !rest.starts_with('='))
    {
        Some(number) => (number, 0),
        None => (condition.trim_start_matches(">="), 1),
    };
    let number = number.trim().parse::<u64>();
    let number =
        number.map_err(|_| format!("the hit condition `{condition}` is not N, >= N or > N"))?;
    Ok(number.saturating_sub(before))
}

impl Adapter {
    pub(super) fn set_breakpoints(&mut self, request: &str, arguments: &Value) -> Answer {
        let source = &arguments["source"];
        let file = match (source["sourceReference"].as_u64(), source["path"].as_str()) {
            (Some(reference @ 1..), _) => FileChoice::Loaded(SourceKey(reference as u32 - 1)),
            (_, Some(path)) => FileChoice::Named(path.to_owned()),
            _ if request == "setBreakpoints" => return Err("the source has no path".to_owned()),
            _ => FileChoice::Current,
        };
        let plans: Vec<_> = if request == "setExceptionBreakpoints" {
            let catch = |name: String| {
                let known = FILTERS.iter().find(|(filter, ..)| *filter == name);
                known
                    .map(|&(.., kind)| (Command::Catch(kind), 0))
                    .ok_or(format!("`{name}` is no filter"))
            };
            parse::<Vec<String>>(&arguments["filters"])?
                .into_iter()
                .map(catch)
                .collect()
        } else {
            let described = parse::<Option<Vec<Described>>>(&arguments["breakpoints"])?;
            described
                .into_iter()
                .flatten()
                .map(|it| self.plan(it, &file))
                .collect()
        };

        let group = format!("{request} {file:?}");
        let mut old: Vec<_> = self.wanted.extract_if(.., |it| it.group == group).collect();
        let first = self.wanted.len();
        for plan in plans {
            // One that is unchanged keeps its hits.
            let kept = old
                .iter()
                .position(|it| it.plan == plan)
                .map(|index| old.remove(index));
            self.made_breakpoints += u32::from(kept.is_none());
            self.wanted.push(kept.unwrap_or(Wanted {
                id: self.made_breakpoints,
                group: group.clone(),
                plan,
                outcome: None,
            }));
        }
        let gone: Vec<_> = old
            .iter()
            .filter_map(|it| Some(it.breakpoint()?.id))
            .collect();
        if !gone.is_empty() {
            self.ask(Command::Delete(gone))?;
        }
        let all = (first..self.wanted.len()).map(|index| {
            self.apply(index);
            self.describe(&self.wanted[index])
        });
        Ok(json!({"breakpoints": all.collect::<Vec<_>>()}))
    }

    fn plan(&self, described: Described, file: &FileChoice) -> Answer<(Command, u64)> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let from_one = |number: u32, origin: u32| number.saturating_add(1 - origin).max(1);
        let location = match (described.name, described.line) {
            (Some(name), _) => Location::Function(name),
            (None, line) => Location::Line {
                file: file.clone(),
                line: from_one(line.ok_or("it has no line")?, self.origin.0),
                column: described
                    .column
                    .map(|column| from_one(column, self.origin.1)),
            },
        };
        let command = Command::Break {
            location,
            condition: given(described.condition),
            log: given(described.log_message),
        };
        Ok((
            command,
            given(described.hit_condition).map_or(Ok(0), |it| ignored_hits(it.trim()))?,
        ))
    }

    /// Sets it in the session, if there is one and that has not been tried.
    fn apply(&mut self, index: usize) {
        if self.client.is_none() || self.wanted[index].outcome.is_some() {
            return;
        }
        let outcome = self.wanted[index]
            .plan
            .clone()
            .and_then(|(command, ignored)| {
                let (Reply::Break(set) | Reply::Log(set) | Reply::Catch(set)) =
                    self.ask(command)?
                else {
                    unreachable!("the command sets a breakpoint");
                };
                self.ask(Command::Ignore(set.id, ignored)).map(|_| set)
            });
        self.wanted[index].outcome = Some(outcome);
    }

    /// Sets those that came before the launch, and tells the editor of those whose files have been loaded since.
    pub(super) fn catch_up_breakpoints(&mut self) {
        let Ok(Reply::Breakpoints { breakpoints }) = self.ask(Command::Breakpoints) else {
            return;
        };
        for index in 0..self.wanted.len() {
            let before = self.describe(&self.wanted[index]);
            let id = self.wanted[index].breakpoint().map(|it| it.id);
            match breakpoints.iter().find(|it| Some(it.id) == id) {
                Some(now) => self.wanted[index].outcome = Some(Ok(now.clone())),
                None => self.apply(index),
            }
            let after = self.describe(&self.wanted[index]);
            if after != before {
                self.events.push((
                    "breakpoint",
                    json!({"reason": "changed", "breakpoint": after}),
                ));
            }
        }
    }

    pub(super) fn editors_id(&self, id: BreakpointId) -> Option<u32> {
        Some(
            self.wanted
                .iter()
                .find(|it| it.breakpoint().is_some_and(|it| it.id == id))?
                .id,
        )
    }

    fn describe(&self, wanted: &Wanted) -> Value {
        let (verified, message) = match &wanted.outcome {
            None => (false, Some("pending: the script is not launched yet")),
            Some(Err(why)) => (false, Some(why.as_str())),
            Some(Ok(it)) => (
                it.location.is_none() || !it.positions.is_empty(),
                it.note.as_deref(),
            ),
        };
        let fields = json!({"id": wanted.id, "verified": verified, "message": message});
        match wanted.breakpoint().and_then(|it| it.positions.first()) {
            Some(position) => self.placed(fields, position),
            None => fields,
        }
    }
}
