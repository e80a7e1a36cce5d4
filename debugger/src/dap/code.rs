//! Sources and machine code, as an editor shows them.

use std::path::Path;

use hotstep_messages::{
    CodeLineKind, Command, Found, Position, Reply, SourceKey, Survey, address, file_name,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, expect};

/// The most instructions of one answer.
const LONGEST_LISTING: i64 = 10_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub path: Option<String>,
    #[serde(default)]
    source_reference: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BreakpointLocations {
    source: Source,
    line: u32,
    end_line: Option<u32>,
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

impl Adapter {
    /// The protocol's references are positive and under 2^31, as keys are not.
    fn source_reference(&self, key: SourceKey) -> usize {
        let mut known = self.referenced.borrow_mut();
        if !known.contains(&key) {
            known.push(key);
        }
        known.iter().take_while(|&&it| it != key).count() + 1
    }

    pub(super) fn referenced(&self, source: &Source) -> Option<SourceKey> {
        let index = source.source_reference.checked_sub(1)?;
        self.referenced.borrow().get(index).copied()
    }

    /// The editor opens a file itself, and asks for any other text. A recording's files may have changed since.
    fn source_named(&self, file: &str, key: SourceKey) -> Value {
        match !self.is_replay && file.starts_with('/') && Path::new(file).is_file() {
            true => json!({"name": file_name(file), "path": file}),
            false => {
                json!({"name": file_name(file), "path": file, "sourceReference": self.source_reference(key)})
            }
        }
    }

    /// `fields`, with a line and a column added.
    fn numbered(&self, mut fields: Value, at: &Position) -> Value {
        fields["line"] = (at.line - 1 + self.origin.0).into();
        fields["column"] = (at.column - 1 + self.origin.1).into();
        fields
    }

    /// `fields`, with a source, a line and a column added.
    pub(super) fn placed(&self, mut fields: Value, at: &Position) -> Value {
        fields["source"] = self.source_named(&at.file, at.source);
        self.numbered(fields, at)
    }

    pub(super) fn loaded_sources(&mut self) -> Answer {
        expect!(Found::Files(files) = self.survey(Survey::Files)?);
        let sources = files
            .iter()
            .map(|it| self.source_named(&it.file, it.source));
        Ok(json!({"sources": sources.collect::<Vec<_>>()}))
    }

    /// `None` for a file that is not loaded.
    fn key_of(&mut self, source: &Source) -> Answer<Option<SourceKey>> {
        expect!(Found::Files(files) = self.survey(Survey::Files)?);
        let real = source
            .path
            .as_ref()
            .map(|it| std::fs::canonicalize(it).unwrap_or(it.into()));
        let loaded = files
            .iter()
            .find(|it| Some(Path::new(&it.file)) == real.as_deref());
        Ok(self.referenced(source).or(loaded.map(|it| it.source)))
    }

    pub(super) fn source(&mut self, source: Source) -> Answer {
        let key = self.key_of(&source)?.ok_or("that source is not loaded")?;
        expect!(Reply::Source { lines, .. } = self.ask(Command::Source(key))?);
        Ok(json!({"content": lines.join("\n"), "mimeType": "text/javascript"}))
    }

    pub(super) fn breakpoint_locations(&mut self, request: BreakpointLocations) -> Answer {
        let key = self.client.is_some().then(|| self.key_of(&request.source));
        let Some(key) = key.transpose()?.flatten() else {
            return Ok(json!({"breakpoints": []}));
        };
        let [first, last] = [request.line, request.end_line.unwrap_or(request.line)]
            .map(|line| line.saturating_add(1 - self.origin.0));
        expect!(
            Found::Statements(starts) =
                self.survey(Survey::Statements(key, first..last.saturating_add(1)))?
        );
        let starts = starts.iter().map(|at| self.numbered(json!({}), at));
        Ok(json!({"breakpoints": starts.collect::<Vec<_>>()}))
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
        let mut guard = String::new();
        for line in lines {
            match (line.address, line.kind) {
                (Some(at), _) => listed.push((
                    address(&at)?,
                    line.text + &std::mem::take(&mut guard),
                    label.take(),
                )),
                (None, CodeLineKind::Label) => label = label.or(Some(line.text)),
                (None, CodeLineKind::Guard) => guard = format!("  ; {}", line.text),
                (None, _) => {}
            }
        }
        let first = listed.partition_point(|&(at, ..)| at <= pc) as i64 - 1
            + i64::from(request.instruction_offset);
        let mut instructions = Vec::new();
        for index in first..first + request.instruction_count.clamp(0, LONGEST_LISTING) {
            let nearest = index.clamp(0, listed.len() as i64 - 1);
            let (at, text, label) = &listed[nearest as usize];
            let spelt = format!("{:#x}", at.wrapping_add_signed(index - nearest));
            instructions.push(match index == nearest {
                true => self.located(
                    json!({"address": spelt, "instruction": text, "symbol": label}),
                    *at,
                )?,
                false => {
                    json!({"address": spelt, "instruction": "??", "presentationHint": "invalid"})
                }
            });
        }
        Ok(json!({"instructions": instructions}))
    }

    /// `fields`, with the start of an instruction's expression added.
    fn located(&mut self, mut fields: Value, pc: u64) -> Answer {
        expect!(Reply::Pc { frames, .. } = self.ask(Command::Pc(Some(pc)))?);
        let Some(at) = frames.first().map(|it| &it.start) else {
            return Ok(fields);
        };
        fields["location"] = self.source_named(&at.file, at.source);
        Ok(self.numbered(fields, at))
    }
}
