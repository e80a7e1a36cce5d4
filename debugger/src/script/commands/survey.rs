//! Answers the questions of screens and editors. None changes anything but the selected frame.

use std::collections::BTreeSet;
use std::ops::Range;

use hotstep_bytecode::{BytecodeOffset, FunctionId, FunctionIndex, SourceKind};
use hotstep_engine::{FrameSlot, Inspector, SlotKind, Value, ValueExt, inspect_briefly};
use hotstep_messages::{
    Content, Found, LineValue, LoadedFile, Position, Reply, SourceKey, Survey, is_name, last_name,
    last_path,
};
use hotstep_records::CodeId;

use super::super::history::History;
use super::super::{describe, machine, places, sources};
use super::{Answer, Dialogue};

const MOST_FUNCTIONS: usize = 200;
/// Of an object and of each of its prototypes, for completion.
const MOST_MEMBERS: usize = 2000;
const MOST_LINES: u32 = 10_000;

fn bounded(lines: Range<u32>) -> Range<u32> {
    let first = lines.start.max(1);
    first..lines.end.min(first.saturating_add(MOST_LINES))
}

impl Dialogue<'_, '_> {
    pub(super) fn survey(&mut self, question: Survey) -> Answer<Found> {
        Ok(match question {
            Survey::Files => Found::Files(self.files()),
            Survey::Events => Found::Events(self.history.borrow().recent_events()),
            Survey::Functions(part) => Found::Functions(self.functions(&part)?),
            Survey::Text(key, lines) => {
                let source = self.sources.text(key)?;
                let spans = lines.map_while(|line| places::line_span(&source, line).ok());
                Found::Text {
                    file: source.name.clone(),
                    lines: spans.map(|span| source.slice(span).to_owned()).collect(),
                    line_count: places::line_count(&source),
                }
            }
            Survey::Margin(key, lines) => Found::Margin(self.history.borrow().margin(
                key,
                bounded(lines),
                self.running(),
            )),
            Survey::Statements(key, lines) => {
                Found::Statements(self.statements(key, bounded(lines))?)
            }
            Survey::Select(choice) => {
                let (index, frame) = (self.choose(choice)?, self.frame()?);
                Found::Select(index, self.sources.frame(frame))
            }
            Survey::Slots(limit) => {
                let (frame, paused) = (self.frame()?, self.paused()?);
                let all = describe::shown_slots(
                    paused.inspector,
                    frame,
                    paused.selected == 0 && paused.is_at_guard,
                );
                let count = all.len();
                // The expression stack comes last, but is never left out.
                let kept = (0..)
                    .zip(all)
                    .filter(|(index, it)| *index < limit || it.kind == SlotKind::Stack);
                let slots = kept.map(|(_, it)| {
                    describe::slot(
                        paused.inspector,
                        frame,
                        it,
                        inspect_briefly,
                        Some(&mut paused.objects),
                    )
                });
                Found::Slots {
                    slots: slots.collect(),
                    count,
                }
            }
            Survey::Values(lines) => Found::Values(self.values(lines)?),
            Survey::Code { around, lines } => {
                let History {
                    catalog, listings, ..
                } = &mut *self.history.borrow_mut();
                let code = machine::code_at(catalog, around)?;
                code.tier()
                    .ok_or_else(|| format!("{around:#x} is in a stub"))?;
                let Reply::Disasm {
                    function,
                    tier,
                    isa,
                    lines,
                } = listings.disassemble(catalog, self.engine(), code, around, Some(lines))
                else {
                    unreachable!("that is a listing's reply");
                };
                Found::Code {
                    title: format!("{function}, {tier}, {isa}"),
                    addresses: code.address..code.address + u64::from(code.size),
                    lines,
                }
            }
            Survey::Instructions {
                source,
                line,
                column,
            } => {
                let text = self.sources.text(source)?;
                let span = places::line_span(&text, line)?;
                let offset = column.map(|column| places::offset_of_column(&text, span, column));
                Found::Instructions(self.history.borrow().instructions(
                    source,
                    line,
                    offset,
                    self.running(),
                ))
            }
            Survey::Names(text) => Found::Names(self.names(&text)?),
        })
    }

    fn running(&self) -> Option<CodeId> {
        self.selected().map(|frame| frame.code().id)
    }

    /// Each script is followed by its originals.
    fn files(&self) -> Vec<LoadedFile> {
        let mut files = Vec::new();
        for script in self.history.borrow().files() {
            let originals = self.sources.originals(script.id).into_iter();
            let originals = originals.map(|(_, key, text)| (key, text.name.clone()));
            let all = [(SourceKey(script.id.0), script.name.clone())]
                .into_iter()
                .chain(originals);
            files.extend(all.map(|(source, file)| LoadedFile { file, source }));
        }
        files
    }

    fn functions(&mut self, part: &str) -> Answer<Vec<(String, Position)>> {
        let (sources, part) = (self.sources.clone(), part.to_lowercase());
        let (inspector, mut found) = (self.inspector()?, Vec::new());
        for script in inspector
            .sources()
            .iter()
            .filter(|it| it.kind == SourceKind::Script)
        {
            for header in inspector.functions(script.id).iter().skip(1) {
                let name = sources.function_name(script.id, header.span, &header.display_name);
                if let Some(at) = name
                    .to_lowercase()
                    .find(&part)
                    .filter(|_| !name.starts_with('<'))
                {
                    let is_inside = at > 0 && !name.to_lowercase()[..at].ends_with('.');
                    let length = if part.is_empty() { 0 } else { name.len() };
                    found.push(((is_inside, length), name, script.id, header.span));
                }
            }
        }
        found.sort_by_key(|&(rank, ..)| rank);
        let best = found.into_iter().take(MOST_FUNCTIONS);
        Ok(best
            .map(|(_, name, script, span)| (name, sources.place(script, span).position()))
            .collect())
    }

    fn statements(&mut self, key: SourceKey, lines: Range<u32>) -> Answer<Vec<Position>> {
        self.sources.text(key)?;
        let (source, history) = (sources::script_of(key), self.history);
        let (inspector, mut starts) = (self.inspector()?, Vec::new());
        for (index, header) in (0..).map(FunctionIndex).zip(inspector.functions(source)) {
            let extent = history.borrow().place_for(key, header.span);
            let is_near = extent.key == key
                && extent.line() < lines.end
                && extent.source.line_of(extent.span.end) >= lines.start;
            if index.0 == 0 || is_near {
                let points = inspector
                    .stop_points(FunctionId { source, index })
                    .into_iter();
                let places = points.map(|(_, span)| history.borrow().place_for(key, span));
                starts.extend(
                    places
                        .filter(|it| it.key == key && lines.contains(&it.line()))
                        .map(|it| it.position()),
                );
            }
        }
        starts.sort_by_key(|it| (it.line, it.column));
        starts.dedup();
        Ok(starts)
    }

    /// A name gets a value only on a line of the frame's own function, and only where it is the variable that it is here.
    fn values(&mut self, lines: Vec<(u32, Vec<String>)>) -> Answer<Vec<LineValue>> {
        let (frame, key) = (self.frame()?, self.here()?.key);
        let (first, last) = (
            lines.first().map_or(0, |it| it.0),
            lines.last().map_or(0, |it| it.0),
        );
        let (placed, op_count) = {
            let history = self.history.borrow();
            let function = history
                .catalog
                .function(frame.function())
                .expect("it is running");
            (history.lines(function, key), function.spans.len() as u32)
        };
        let offsets = (0..op_count)
            .map(|it| Some(BytecodeOffset(it)))
            .chain([None]);
        let near: Vec<_> = offsets
            .filter(|&it| (first..=last).contains(&placed.of(it)))
            .collect();
        let (inspector, mut values) = (&mut self.paused()?.inspector, Vec::new());
        let slots = inspector.slots(frame);
        for (line, names) in lines {
            let own: Vec<_> = near
                .iter()
                .copied()
                .filter(|&it| placed.of(it) == line)
                .collect();
            for name in names {
                let is_meant = |slot: &&FrameSlot| {
                    let is_parameter = slot.kind == SlotKind::Parameter;
                    own.iter()
                        .any(|at| at.map_or(is_parameter, |at| frame.shares_name(&name, at)))
                };
                let slot = slots.iter().find(|it| *it.name == name).filter(is_meant);
                if let Some(value) = slot.and_then(|it| it.value.ok()) {
                    let value = Content::Value(inspect_briefly(inspector.vm(), value)).to_string();
                    // A function's name says as much as its value.
                    if !value.starts_with("[Function") && !value.starts_with("[class") {
                        values.push(LineValue { line, name, value });
                    }
                }
            }
        }
        Ok(values)
    }

    /// Members are listed in a throwaway process, since reading them may build what was left for later.
    fn names(&mut self, text: &str) -> Answer<Vec<String>> {
        let (start, mut names) = (last_name(text), Vec::new());
        let object = match last_path(text).rsplit_once('.') {
            Some((path, _)) if path.split('.').all(is_name) => format!("Object({path})"),
            Some(_) => return Ok(names),
            None => "globalThis".to_owned(),
        };
        if let Some(frame) = self.selected().filter(|_| !object.ends_with(')')) {
            let slots = self.paused()?.inspector.slots(frame).into_iter();
            names.extend(slots.map(|it| it.name.to_string()));
            names.sort();
        }
        names.extend(
            self.evaluator()?
                .run(&object, member_names)
                .unwrap_or_default(),
        );
        let mut seen = BTreeSet::new();
        names.retain(|it| it.starts_with(start) && is_name(it) && seen.insert(it.clone()));
        Ok(names)
    }
}

/// An object's own, in order, and then those of each prototype.
fn member_names(inspector: &mut Inspector, value: Value) -> Vec<String> {
    let (mut names, mut next) = (Vec::new(), value.as_object());
    while let Some(object) = next {
        let members = inspector.members(object, MOST_MEMBERS);
        let prototype = members
            .iter()
            .rfind(|it| !it.is_property && it.name == "[[Prototype]]");
        next = prototype.and_then(|it| it.value.ok()?.as_object());
        names.extend(BTreeSet::from_iter(
            members
                .into_iter()
                .filter(|it| it.is_property)
                .map(|it| it.name),
        ));
    }
    names
}
