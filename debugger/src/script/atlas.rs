//! Which code has been made of which lines, for a screen's margin and its machine code.
//!
//! A function's operations are placed when a line of it is first asked about, so a run pays nothing for this.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Span};
use hotstep_messages::{JitEventKind, LineCode, SourceKey, Tier};
use hotstep_records::{CodeId, CodeRecord, Event, Freed, FunctionRecord};
use rustc_hash::{FxHashMap, FxHashSet};

use super::describe;
use super::history::History;
use super::sources::{self, Place};

/// More than a pane shows at once, and few enough to send after each step back.
const KEPT_EVENTS: usize = 200;

/// An event that people follow: its function, its span if that is not the function's, and its detail.
pub type Told = (JitEventKind, FunctionId, Option<Span>, String);

#[derive(Default)]
pub struct Atlas {
    /// Optimized code that is entered no more.
    retired: FxHashSet<CodeId>,
    /// Oldest first.
    pub events: VecDeque<Told>,
    lines: RefCell<FxHashMap<(FunctionId, SourceKey), Rc<Lines>>>,
}

/// The line of each of a function's operations in one text, and last that of its prologue. It is 0 in another text.
pub struct Lines(Vec<u32>);

type Placed<'a> = FxHashMap<FunctionId, (&'a FunctionRecord, Rc<Lines>)>;

impl Lines {
    pub fn of(&self, offset: Option<BytecodeOffset>) -> u32 {
        self.0[offset.map_or(self.0.len() - 1, |it| it.0 as usize)]
    }
}

impl Atlas {
    pub fn forget(&mut self, freed: &Freed) {
        self.retired.retain(|&id| !freed.has_code(id));
        self.events.retain(|told| !freed.has_source(told.1.source));
        (self.lines.get_mut()).retain(|(id, _), _| !freed.has_source(id.source));
    }

    pub fn note(&mut self, event: &Event, told: Told) {
        self.retired.extend(match event {
            Event::Deopt(deopt) => Some(deopt.code),
            Event::CodeInvalidated { code, .. } => Some(*code),
            _ => None,
        });
        self.events.push_back(told);
        self.events
            .drain(..self.events.len().saturating_sub(KEPT_EVENTS));
    }
}

impl History {
    /// Where a span of the script that `key` belongs to lies: in the script itself if that is meant, or else in an original.
    pub fn place_for(&self, key: SourceKey, span: Span) -> Place {
        match sources::script_of(key) {
            script if script.0 == key.0 => self.sources.generated(script, span),
            script => self.sources.place(script, span),
        }
    }

    pub fn lines(&self, function: &FunctionRecord, key: SourceKey) -> Rc<Lines> {
        let mut known = self.atlas.lines.borrow_mut();
        let place = || {
            let mut last = (None, 0);
            let lines = function.spans.iter().chain([&function.span]).map(|span| {
                // A file's first line is not where its prologue comes from.
                if function.id.index.0 == 0 && (*span == function.span || span.end == 0) {
                    return 0;
                }
                if last.0 != Some(span.start) {
                    let place = self.place_for(key, *span);
                    last = (
                        Some(span.start),
                        if place.key == key { place.line() } else { 0 },
                    );
                }
                last.1
            });
            Rc::new(Lines(lines.collect()))
        };
        known
            .entry((function.id, key))
            .or_insert_with(place)
            .clone()
    }

    /// The functions that have been compiled and have an operation on these lines.
    fn functions_on(&self, key: SourceKey, lines: &Range<u32>) -> Placed<'_> {
        let script = sources::script_of(key);
        // An original's lines may be anywhere in its script.
        let text = self.catalog.source(script).filter(|_| script.0 == key.0);
        let start_of = |line| Some(text?.line_span(line)?.start);
        let (start, end) = (
            start_of(lines.start).unwrap_or(0),
            start_of(lines.end).unwrap_or(u32::MAX),
        );
        let near = self
            .catalog
            .functions()
            .filter(|it| it.id.source == script && it.span.start < end && it.span.end >= start);
        let placed = near.map(|it| (it.id, (it, self.lines(it, key))));
        placed
            .filter(|(_, (_, placed))| placed.0.iter().any(|it| lines.contains(it)))
            .collect()
    }

    /// The code that is still entered, or that `running` is; oldest first.
    fn live_codes(&self, running: Option<CodeId>) -> impl Iterator<Item = &CodeRecord> {
        let is_live = move |code: &&CodeRecord| {
            Some(code.id) == running || !self.atlas.retired.contains(&code.id)
        };
        self.catalog.codes().filter(is_live)
    }

    pub fn margin(
        &self,
        key: SourceKey,
        lines: Range<u32>,
        running: Option<CodeId>,
    ) -> Vec<LineCode> {
        let mut margin = vec![LineCode::default(); lines.len()];
        let functions = self.functions_on(key, &lines);
        for code in self.live_codes(running) {
            stretches(code, &functions, &lines, |_, line, _| {
                let tier = &mut margin[(line - lines.start) as usize].tier;
                if *tier != Some(Tier::Optimized) {
                    *tier = Some(describe::tier(code));
                }
            });
        }
        for at in self.deopts().iter().map(|it| &it.position) {
            if at.source == key && lines.contains(&at.line) {
                margin[(at.line - lines.start) as usize].has_deopt = true;
            }
        }
        margin
    }

    /// See [`hotstep_messages::Survey::Instructions`]. `offset` is the column's, in the text.
    pub fn instructions(
        &self,
        key: SourceKey,
        line: u32,
        offset: Option<u32>,
        running: Option<CodeId>,
    ) -> Vec<Range<u64>> {
        let mut best = (None, Vec::new());
        let lines = line..line.saturating_add(1);
        let functions = self.functions_on(key, &lines);
        for code in self.live_codes(running) {
            stretches(code, &functions, &lines, |addresses, _, span| {
                let span = self.place_for(key, span).span;
                let holds = offset.is_some_and(|it| (span.start..span.end).contains(&it));
                // The shortest span that holds the column wins. Without one, all of the line is as good.
                let fit = holds.then(|| std::cmp::Reverse(span.end - span.start));
                let rank = Some((fit, Some(code.id) == running, code.id.0));
                if rank > best.0 {
                    best = (rank, Vec::new());
                }
                match best.1.last_mut() {
                    _ if rank < best.0 => {}
                    Some(Range { end, .. }) if *end == addresses.start => *end = addresses.end,
                    _ => best.1.push(addresses),
                }
            });
        }
        best.1
    }
}

/// Calls `visit` for each stretch of the code that was made of these lines, with its line and its operation's span.
fn stretches(
    code: &CodeRecord,
    functions: &Placed,
    lines: &Range<u32>,
    mut visit: impl FnMut(Range<u64>, u32, Span),
) {
    if !code
        .frames
        .iter()
        .any(|it| functions.contains_key(&it.function))
    {
        return;
    }
    let ends = code
        .positions
        .iter()
        .skip(1)
        .map(|(at, _)| at.0)
        .chain([code.size]);
    let frames: Vec<_> = code
        .frames
        .iter()
        .map(|it| functions.get(&it.function))
        .collect();
    for (&(start, origin), end) in code.positions.iter().zip(ends) {
        if let Some((function, placed)) = frames[origin.frame.0 as usize]
            && lines.contains(&placed.of(origin.offset))
            && start.0 < end
        {
            let addresses = code.address + u64::from(start.0)..code.address + u64::from(end);
            visit(
                addresses,
                placed.of(origin.offset),
                function.span_at(origin.offset),
            );
        }
    }
}
