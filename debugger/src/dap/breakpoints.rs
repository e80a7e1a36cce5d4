//! The editor's breakpoints. It always sends a whole group, and may do so before the launch, so they are kept here too.

use hotstep_messages::{
    Breakpoint, BreakpointId, BreakpointKind, Command, FileChoice, Location, Reply, address,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::code::Source;
use super::hits::HitCondition;
use super::{Adapter, Answer, parse};

/// The names of exception breakpoints, their labels and their kinds.
pub const FILTERS: [(&str, &str, BreakpointKind); 3] = [
    ("all", "All exceptions", BreakpointKind::Throw),
    ("uncaught", "Uncaught exceptions", BreakpointKind::Uncaught),
    ("deopt", "Deoptimizations", BreakpointKind::Deopt),
];

/// Of a breakpoint on a line, a function, an instruction or data.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Described {
    name: Option<String>,
    instruction_reference: Option<String>,
    offset: Option<i64>,
    data_id: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    condition: Option<String>,
    hit_condition: Option<String>,
    log_message: Option<String>,
}

#[derive(Clone, PartialEq)]
struct Plan {
    command: Command,
    /// The frame that the command needs selected.
    frame: Option<usize>,
    hits: HitCondition,
}

impl Plan {
    fn of(command: Command) -> Plan {
        Plan {
            command,
            frame: None,
            hits: HitCondition::ANY,
        }
    }
}

pub struct Wanted {
    /// The editor's number for it.
    pub id: u32,
    group: String,
    plan: Answer<Plan>,
    /// `None` before the launch.
    outcome: Option<Answer<Breakpoint>>,
}

impl Wanted {
    pub fn is(&self, kind: BreakpointKind) -> bool {
        self.breakpoint().is_some_and(|it| it.kind == kind)
    }

    /// What the editor calls a stop there.
    pub fn reason(&self) -> Option<&'static str> {
        match self.plan.as_ref().ok()?.command {
            Command::Break {
                location: Location::Function(_),
                ..
            } => Some("function breakpoint"),
            Command::Break {
                location: Location::Pc(_),
                ..
            } => Some("instruction breakpoint"),
            _ => None,
        }
    }

    fn breakpoint(&self) -> Option<&Breakpoint> {
        self.outcome.as_ref()?.as_ref().ok()
    }
}

impl Adapter {
    pub(super) fn set_breakpoints(&mut self, request: &str, arguments: &Value) -> Answer {
        let source = (request == "setBreakpoints").then(|| parse::<Source>(&arguments["source"]));
        let file = match source
            .transpose()?
            .map(|it| (self.referenced(&it), it.path))
        {
            Some((Some(key), _)) => FileChoice::Loaded(key),
            Some((None, path)) => FileChoice::Named(path.ok_or("the source has no path")?),
            None => FileChoice::Current,
        };
        let plans: Vec<_> = if request == "setExceptionBreakpoints" {
            let catch = |name: String| {
                let known = FILTERS.iter().find(|(filter, ..)| *filter == name);
                known
                    .map(|&(.., kind)| Plan::of(Command::Catch(kind)))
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
        for id in gone {
            // It fails for a watchpoint that has just ended by itself.
            let _ = self.ask(Command::Delete(vec![id]));
        }
        let all = (first..self.wanted.len()).map(|index| {
            self.apply(index);
            self.describe(&self.wanted[index])
        });
        Ok(json!({"breakpoints": all.collect::<Vec<_>>()}))
    }

    fn plan(&self, described: Described, file: &FileChoice) -> Answer<Plan> {
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let from_one = |number: u32, origin: u32| number.saturating_add(1 - origin).max(1);
        let (condition, log) = (given(described.condition), given(described.log_message));
        let hits = given(described.hit_condition).map_or(Ok(HitCondition::ANY), |it| it.parse())?;
        if log.is_some() && !hits.is_lasting() {
            return Err("a logpoint's hit condition must be >= or > a number".to_owned());
        }
        if let Some(id) = described.data_id {
            let (frame, expression) = id
                .split_once(' ')
                .ok_or("`dataId` is not from `dataBreakpointInfo`")?;
            return match condition {
                Some(_) => Err("a data breakpoint takes no condition".to_owned()),
                None => Ok(Plan {
                    command: Command::Watch(expression.to_owned()),
                    frame: frame.parse().ok(),
                    hits,
                }),
            };
        }
        let location = match (described.instruction_reference, described.name) {
            (Some(pc), _) => {
                Location::Pc(address(&pc)?.wrapping_add_signed(described.offset.unwrap_or(0)))
            }
            (None, Some(name)) => Location::Function(name),
            (None, None) => Location::Line {
                file: file.clone(),
                line: from_one(described.line.ok_or("it has no line")?, self.origin.0),
                column: described
                    .column
                    .map(|column| from_one(column, self.origin.1)),
            },
        };
        let command = Command::Break {
            location,
            condition,
            log,
        };
        Ok(Plan {
            hits,
            ..Plan::of(command)
        })
    }

    /// Sets it in the session, if there is one and that has not been tried.
    fn apply(&mut self, index: usize) {
        if self.client.is_none() || self.wanted[index].outcome.is_some() {
            return;
        }
        let outcome = self.wanted[index].plan.clone().and_then(|plan| {
            plan.frame.map(|frame| self.select(frame)).transpose()?;
            let (Reply::Break(set)
            | Reply::Log(set)
            | Reply::Catch(set)
            | Reply::Watch {
                breakpoint: set, ..
            }) = self.ask(plan.command)?
            else {
                unreachable!("the command sets a breakpoint");
            };
            self.count_hits(&set, plan.hits).map(|()| set)
        });
        self.wanted[index].outcome = Some(outcome);
    }

    fn count_hits(&mut self, breakpoint: &Breakpoint, condition: HitCondition) -> Answer<()> {
        let count = condition.to_ignore(breakpoint.hits);
        if count != breakpoint.ignore {
            self.ask(Command::Ignore(breakpoint.id, count))?;
        }
        Ok(())
    }

    /// Sets those that came before the launch, and tells the editor of those that have been bound, or have ended, since.
    pub(super) fn catch_up_breakpoints(&mut self) {
        let Ok(Reply::Breakpoints { breakpoints }) = self.ask(Command::Breakpoints) else {
            return;
        };
        for index in 0..self.wanted.len() {
            let wanted = &self.wanted[index];
            let (before, id) = (self.describe(wanted), wanted.breakpoint().map(|it| it.id));
            match (
                breakpoints.iter().find(|it| Some(it.id) == id),
                &wanted.plan,
            ) {
                (Some(now), &Ok(Plan { hits, .. })) => {
                    self.wanted[index].outcome =
                        Some(self.count_hits(now, hits).map(|()| now.clone()))
                }
                _ if id.is_some() => {
                    self.wanted[index].outcome = Some(Err("it has ended".to_owned()))
                }
                _ => self.apply(index),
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

    pub(super) fn wanted_as(&self, id: BreakpointId) -> Option<&Wanted> {
        self.wanted
            .iter()
            .find(|it| it.breakpoint().is_some_and(|it| it.id == id))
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
