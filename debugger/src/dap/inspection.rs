//! What an editor shows of a stop: the stack, variables and the exception.

use hotstep_messages::{
    BreakpointKind, Command, Content, Found, FrameChoice, Member, Message, Openable, Reply,
    SlotKind, Survey, is_name, property_path,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, expect};

const FRAMES_OF_EXCEPTION: usize = 20;

const SCOPES: [(&str, &[SlotKind]); 3] = [
    (
        "Locals",
        &[SlotKind::Receiver, SlotKind::Parameter, SlotKind::Local],
    ),
    ("Closure", &[SlotKind::Context]),
    ("Expression stack", &[SlotKind::Stack]),
];

/// What a `variablesReference` stands for.
#[derive(Clone)]
pub struct Container {
    frame: usize,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Slots(&'static [SlotKind]),
    Registers,
    /// With an expression that gives it in that frame, if there is one.
    Object(Openable, Option<String>),
}

impl Contents {
    /// The expression for what it has under a name.
    fn path(&self, name: &str, is_property: bool) -> Option<String> {
        match self {
            Contents::Slots(_) if is_name(name) => Some(name.to_owned()),
            Contents::Object(_, Some(path)) if is_property => Some(property_path(path, name)),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    #[serde(default)]
    start_frame: usize,
    #[serde(default)]
    levels: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    variables_reference: usize,
    filter: Option<String>,
    #[serde(default)]
    start: u32,
    #[serde(default)]
    count: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetVariable {
    variables_reference: usize,
    name: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetExpression {
    expression: String,
    value: String,
    frame_id: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataBreakpointInfo {
    variables_reference: Option<usize>,
    name: String,
    frame_id: Option<usize>,
}

/// A frame's id is its index and one, since editors take 0 for none.
pub fn frame_index(id: usize) -> usize {
    id.saturating_sub(1)
}

impl Adapter {
    pub(super) fn select(&mut self, frame: usize) -> Answer<Found> {
        self.survey(Survey::Select(FrameChoice::Index(frame)))
    }

    fn glance(&mut self, frame: usize) -> Answer<Reply> {
        self.ask(Command::Glance(FrameChoice::Index(frame)))
    }

    pub(super) fn stack_trace(
        &mut self,
        StackTrace {
            start_frame,
            levels,
        }: StackTrace,
    ) -> Answer {
        let limit = (levels > 0).then(|| start_frame.saturating_add(levels));
        expect!(
            Reply::Backtrace {
                frames,
                depth,
                awaiters
            } = self.ask(Command::Backtrace(limit))?
        );
        let frames = frames.iter().zip(1..).map(|(frame, id)| {
            let fields = json!({
                "id": id,
                "name": frame.function,
                "endLine": frame.end_line - 1 + self.origin.0,
                "endColumn": frame.end_column - 1 + self.origin.1,
                "moduleId": frame.marks(),
                "instructionPointerReference": frame.pc,
            });
            self.placed(fields, &frame.start)
        });
        let waiting = awaiters.iter().zip(depth + 1..).map(|(it, id)| {
            let fields = json!({"id": id, "name": format!("async {}", it.function), "presentationHint": "subtle"});
            self.placed(fields, &it.position)
        });
        let all: Vec<_> = frames.chain(waiting).skip(start_frame).collect();
        Ok(json!({"stackFrames": all, "totalFrames": depth + awaiters.len()}))
    }

    fn reference(&mut self, frame: usize, contents: Contents) -> usize {
        self.containers.push(Container { frame, contents });
        self.containers.len()
    }

    fn container(&self, reference: usize) -> Answer<Container> {
        let found = reference
            .checked_sub(1)
            .and_then(|index| self.containers.get(index));
        found
            .cloned()
            .ok_or_else(|| format!("nothing has the reference {reference} at this stop"))
    }

    pub(super) fn scopes(&mut self, id: usize) -> Answer {
        let frame = frame_index(id);
        expect!(Reply::Frame { slots, .. } = self.glance(frame)?);
        let mut scopes = Vec::new();
        for (index, (name, kinds)) in SCOPES.into_iter().enumerate() {
            if index == 0 || slots.iter().any(|slot| kinds.contains(&slot.kind)) {
                let reference = self.reference(frame, Contents::Slots(kinds));
                scopes.push(
                    json!({"name": name, "variablesReference": reference, "expensive": false}),
                );
            }
        }
        let reference = self.reference(frame, Contents::Registers);
        scopes.push(json!({"name": "Registers", "presentationHint": "registers", "variablesReference": reference, "expensive": true}));
        Ok(json!({"scopes": scopes}))
    }

    fn variable(&mut self, frame: usize, member: Member, path: Option<String>) -> Value {
        let contents = member
            .object
            .map(|object| Contents::Object(object, path.clone()));
        json!({
            "name": member.name,
            "value": member.content.to_string(),
            "evaluateName": path,
            "variablesReference": contents.map_or(0, |contents| self.reference(frame, contents)),
            "indexedVariables": member.object.and_then(|object| object.items),
        })
    }

    pub(super) fn variables(&mut self, request: Variables) -> Answer {
        let Container { frame, contents } = self.container(request.variables_reference)?;
        let mut members = Vec::new();
        match contents {
            Contents::Slots(kinds) => {
                expect!(Reply::Frame { slots, .. } = self.glance(frame)?);
                let slots = slots.into_iter().filter(|slot| kinds.contains(&slot.kind));
                members.extend(slots.map(|it| Member {
                    name: it.name,
                    is_property: false,
                    content: it.content,
                    object: it.object,
                }));
            }
            Contents::Registers => {
                self.select(frame)?;
                expect!(Reply::Registers { registers } = self.ask(Command::Registers)?);
                members.extend(registers.into_iter().map(|it| {
                    let content = Content::Value(
                        format!("{} {}", it.value, it.holds.join(", "))
                            .trim_end()
                            .to_owned(),
                    );
                    Member {
                        name: it.name,
                        is_property: false,
                        content,
                        object: None,
                    }
                }));
            }
            Contents::Object(object, _) => {
                let end = if request.count == 0 {
                    u32::MAX
                } else {
                    request.start.saturating_add(request.count)
                };
                for (kind, items) in [("indexed", Some(request.start..end)), ("named", None)] {
                    if request
                        .filter
                        .as_deref()
                        .is_none_or(|filter| filter == kind)
                    {
                        expect!(
                            Reply::Open { members: found } = self.ask(Command::Open {
                                object: object.key,
                                items
                            })?
                        );
                        members.extend(found);
                    }
                }
            }
        }
        let variables = members.into_iter().map(|member| {
            let path = contents.path(&member.name, member.is_property);
            self.variable(frame, member, path)
        });
        Ok(json!({"variables": variables.collect::<Vec<_>>()}))
    }

    /// As a variable, whose `value` is also under the name `field`.
    pub(super) fn peek(&mut self, frame: usize, expression: String, field: &str) -> Answer {
        expect!(Reply::Peek(member) = self.ask(Command::Peek(expression.clone()))?);
        // Nothing can be opened in the result of a throwaway evaluation, so it is shown whole.
        let whole = match (&member.content, member.object) {
            (Content::Value(value), None) => value.clone(),
            (content, _) => content.to_string(),
        };
        let is_path = expression.split('.').all(is_name);
        let variable = self.variable(
            frame,
            member,
            Some(if is_path {
                expression
            } else {
                format!("({expression})")
            }),
        );
        Ok(
            json!({field: whole, "variablesReference": variable["variablesReference"], "indexedVariables": variable["indexedVariables"]}),
        )
    }

    /// The frame of a container, and the expression for what it has under a name.
    fn target(&self, reference: usize, name: &str) -> Answer<(usize, Option<String>)> {
        let Container { frame, contents } = self.container(reference)?;
        let is_property = !["[[", "#", "Symbol("]
            .iter()
            .any(|start| name.starts_with(start));
        Ok((frame, contents.path(name, is_property)))
    }

    pub(super) fn set_variable(
        &mut self,
        SetVariable {
            variables_reference,
            name,
            value,
        }: SetVariable,
    ) -> Answer {
        let (frame, target) = self.target(variables_reference, &name)?;
        self.set_expression(SetExpression {
            expression: target.ok_or_else(|| format!("`{name}` cannot be set"))?,
            value,
            frame_id: Some(frame + 1),
        })
    }

    pub(super) fn set_expression(&mut self, request: SetExpression) -> Answer {
        let frame = self.select_if_given(request.frame_id)?;
        let reply = self.ask(Command::Set {
            target: request.expression.clone(),
            expression: request.value,
        })?;
        if matches!(&reply, Reply::Set { deoptimized, .. } if !deoptimized.is_empty()) {
            self.relay(Message::Reply(reply));
        }
        self.peek(frame, request.expression, "value")
    }

    /// The id that it gives is the frame's index and the expression, which a watchpoint binds there.
    pub(super) fn data_breakpoint_info(&mut self, request: DataBreakpointInfo) -> Answer {
        let (frame, target) = match request.variables_reference {
            Some(reference @ 1..) => self.target(reference, &request.name)?,
            _ => (
                request.frame_id.map_or(0, frame_index),
                Some(request.name.clone()),
            ),
        };
        Ok(match target {
            Some(target) => {
                json!({"dataId": format!("{frame} {target}"), "description": target, "accessTypes": ["write"]})
            }
            None => {
                json!({"dataId": null, "description": format!("no expression gives `{}`", request.name)})
            }
        })
    }

    pub(super) fn exception_info(&mut self) -> Answer {
        let thrown = self
            .stop
            .as_ref()
            .and_then(|stop| Some((stop.exception.clone()?, stop.breakpoint)));
        let (description, catchpoint) = thrown.ok_or("no exception is being thrown")?;
        let is_uncaught = catchpoint
            .and_then(|id| self.wanted_as(id))
            .is_some_and(|it| it.is(BreakpointKind::Uncaught));
        let error = description
            .split_once(": ")
            .filter(|(name, _)| is_name(name));
        let (name, message) = error.unwrap_or(("exception", &description));
        let stack = Message::Reply(self.ask(Command::Backtrace(Some(FRAMES_OF_EXCEPTION)))?).text();
        Ok(json!({
            "exceptionId": name,
            "description": description,
            "breakMode": if is_uncaught { "unhandled" } else { "always" },
            "details": {"typeName": name, "message": message, "stackTrace": stack},
        }))
    }
}
