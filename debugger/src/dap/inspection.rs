//! What an editor shows of a stop: the stack, variables, sources and machine code.

use hotstep_messages::{
    CodeLineKind, Command, Content, FrameChoice, Member, Openable, Position, Reply, SlotKind,
    SourceKey, address, file_name,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer};

/// The most instructions of one answer.
const LONGEST_LISTING: i64 = 10_000;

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
        let is_word = name.starts_with(|c: char| !c.is_numeric())
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_$".contains(c));
        match self {
            Contents::Slots(_) if is_word => Some(name.to_owned()),
            Contents::Object(_, Some(path)) if is_property && is_word => {
                Some(format!("{path}.{name}"))
            }
            Contents::Object(_, Some(path)) if is_property => {
                Some(format!("{path}[{}]", json!(name)))
            }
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
pub struct Evaluate {
    expression: String,
    frame_id: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Disassemble {
    memory_reference: String,
    #[serde(default)]
    offset: i64,
    #[serde(default)]
    instruction_offset: i32,
    instruction_count: i64,
}

/// A frame's id is its index and one, since editors take 0 for none.
fn frame_index(id: usize) -> usize {
    id.saturating_sub(1)
}

/// The fields of the reply that a command gets if it gets no error.
macro_rules! expect {
    ($pattern:pat = $reply:expr) => {
        let $pattern = $reply else {
            unreachable!("each command has its reply");
        };
    };
}

impl Adapter {
    /// `fields`, with a source, a line and a column added.
    pub(super) fn placed(&self, mut fields: Value, at: &Position) -> Value {
        fields["source"] = match at.file.starts_with('/') {
            true => json!({"name": file_name(&at.file), "path": at.file}),
            false => json!({"name": at.file, "sourceReference": at.source.0 + 1}),
        };
        fields["line"] = (at.line - 1 + self.origin.0).into();
        fields["column"] = (at.column - 1 + self.origin.1).into();
        fields
    }

    pub(super) fn select(&mut self, frame: usize) -> Answer<Reply> {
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
        expect!(Reply::Frame { slots, .. } = self.select(frame)?);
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
                expect!(Reply::Frame { slots, .. } = self.select(frame)?);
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
    fn peek(&mut self, frame: usize, expression: String, field: &str) -> Answer {
        expect!(Reply::Peek(member) = self.ask(Command::Peek(expression.clone()))?);
        // Nothing can be opened in the result of a throwaway evaluation, so it is shown whole.
        let whole = match (&member.content, member.object) {
            (Content::Value(value), None) => value.clone(),
            (content, _) => content.to_string(),
        };
        let variable = self.variable(frame, member, Some(format!("({expression})")));
        Ok(
            json!({field: whole, "variablesReference": variable["variablesReference"], "indexedVariables": variable["indexedVariables"]}),
        )
    }

    pub(super) fn evaluate(
        &mut self,
        Evaluate {
            expression,
            frame_id,
        }: Evaluate,
    ) -> Answer {
        let frame = frame_id.map_or(0, frame_index);
        // While the event loop waits there is no frame, but there are globals.
        if let Err(why) = self.select(frame)
            && frame_id.is_some()
        {
            return Err(why);
        }
        self.peek(frame, expression, "result")
    }

    pub(super) fn set_variable(
        &mut self,
        SetVariable {
            variables_reference,
            name,
            value,
        }: SetVariable,
    ) -> Answer {
        let Container { frame, contents } = self.container(variables_reference)?;
        let is_property = !["[[", "#", "Symbol("]
            .iter()
            .any(|start| name.starts_with(start));
        let target = contents
            .path(&name, is_property)
            .ok_or_else(|| format!("`{name}` cannot be set"))?;
        self.select(frame)?;
        let reply = self.ask(Command::Set {
            target: target.clone(),
            expression: value,
        })?;
        if matches!(&reply, Reply::Set { deoptimized, .. } if !deoptimized.is_empty()) {
            self.relay(hotstep_messages::Message::Reply(reply));
        }
        self.peek(frame, target, "value")
    }

    pub(super) fn source(&mut self, reference: u32) -> Answer {
        expect!(
            Reply::Source { lines, .. } =
                self.ask(Command::Source(SourceKey(reference.wrapping_sub(1))))?
        );
        Ok(json!({"content": lines.join("\n"), "mimeType": "text/javascript"}))
    }

    /// The protocol wants exactly as many instructions as were asked for, so those beyond the code are placeholders.
    pub(super) fn disassemble(&mut self, request: Disassemble) -> Answer {
        let pc = address(&request.memory_reference)?.wrapping_add_signed(request.offset);
        expect!(
            Reply::Disasm {
                function,
                tier,
                lines,
                ..
            } = self.ask(Command::DisasmAt(pc))?
        );
        let (mut listed, mut label) = (Vec::new(), Some(format!("{function} [{tier}]")));
        for line in lines {
            match (line.address, line.kind) {
                (Some(at), _) => listed.push((address(&at)?, line.text, label.take())),
                (None, CodeLineKind::Source | CodeLineKind::Guard) => {
                    label = label.or(Some(line.text))
                }
                (None, _) => {}
            }
        }
        let first = listed.partition_point(|&(at, ..)| at <= pc) as i64 - 1
            + i64::from(request.instruction_offset);
        let instructions = (first..first + request.instruction_count.clamp(0, LONGEST_LISTING))
            .map(|index| {
                let nearest = index.clamp(0, listed.len() as i64 - 1);
                let (at, text, label) = &listed[nearest as usize];
                let at = format!("{:#x}", at.wrapping_add_signed(index - nearest));
                match index == nearest {
                    true => json!({"address": at, "instruction": text, "symbol": label}),
                    false => {
                        json!({"address": at, "instruction": "??", "presentationHint": "invalid"})
                    }
                }
            });
        Ok(json!({"instructions": instructions.collect::<Vec<_>>()}))
    }
}
