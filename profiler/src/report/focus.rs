//! One function in depth: its callers and callees, and its source and machine code with their samples.

use super::profile::{Definition, Profile};
use super::program::FunctionId;
use super::tree::Frame;
use super::{LINE_LIMIT, excerpt};
use hotstep_listing::{Decoded, disassemble};
use hotstep_records::entry_at;
use hotstep_trace::{Code, CodeIndex, CodeKind, Excerpt, Position};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// How many lines, and how many instructions, are shown on each side of one with samples.
const LINES_AROUND: u32 = 4;
const INSTRUCTIONS_AROUND: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Focus {
    /// An index into [`Profile::functions`].
    #[serde(skip)]
    pub function: usize,
    #[serde(flatten)]
    pub definition: Definition,
    #[serde(rename = "self")]
    pub own: u64,
    pub total: u64,
    pub callers: Vec<CallRow>,
    pub callees: Vec<CallRow>,
    /// The lines near those with samples.
    pub source: Vec<SourceRow>,
    /// Each piece of code in which it was sampled, inlined or not. The hottest is first.
    pub code: Vec<Listing>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CallRow {
    #[serde(skip)]
    pub function: usize,
    #[serde(flatten)]
    pub definition: Definition,
    /// Samples with this call on the stack, each counted once.
    pub total: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct SourceRow {
    pub line: u32,
    #[serde(rename = "self")]
    pub own: u64,
    /// With what the line called.
    pub total: u64,
    pub text: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// Such as `work [optimized]`.
    pub name: String,
    pub address: u64,
    #[serde(rename = "self")]
    pub own: u64,
    /// The instructions near those with samples.
    pub instructions: Vec<InstructionRow>,
}

#[derive(Clone, Debug, Serialize)]
pub struct InstructionRow {
    pub offset: u32,
    /// For a call, with the stub, runtime or builtin that it ran.
    #[serde(rename = "self")]
    pub own: u64,
    pub text: String,
    /// The expression, where it differs from the row's before, and any guard that starts here.
    pub comment: String,
    /// Instructions before it are left out.
    pub gap: bool,
}

/// An instruction that the trace has.
struct Known<'a> {
    bytes: Range<u32>,
    decoded: Decoded,
    excerpt: &'a Excerpt,
}

impl Profile {
    /// Each function with samples for which `wanted` holds, largest `own` first.
    pub fn focus(&self, wanted: impl Fn(usize) -> bool) -> Vec<Focus> {
        let tree = &self.tree;
        let totals = tree.totals(|node| node.frame.function).into_iter();
        let mut found: BTreeMap<usize, Focus> = totals
            .filter(|&(function, total)| total > 0 && wanted(function))
            .map(|(function, total)| {
                let (callers, callees, source, code) = Default::default();
                let definition = self.functions[function].clone();
                let own = 0;
                (
                    function,
                    Focus {
                        function,
                        definition,
                        own,
                        total,
                        callers,
                        callees,
                        source,
                        code,
                    },
                )
            })
            .collect();

        let call =
            |node: &super::Node| (tree.nodes[node.parent].frame.function, node.frame.function);
        for ((caller, callee), total) in tree.totals(call) {
            let row = |function: usize| {
                let definition = self.functions[function].clone();
                CallRow {
                    function,
                    definition,
                    total,
                }
            };
            found
                .entry(caller)
                .and_modify(|it| it.callees.push(row(callee)));
            found
                .entry(callee)
                .and_modify(|it| it.callers.push(row(caller)));
        }

        let mut lines = BTreeMap::<usize, BTreeMap<u32, (u64, u64)>>::new();
        for (Frame { function, line }, total) in tree.totals(|node| node.frame) {
            lines.entry(function).or_default().insert(line, (0, total));
        }
        for node in &tree.nodes[1..] {
            let Frame { function, line } = node.frame;
            lines
                .entry(function)
                .or_default()
                .entry(line)
                .or_default()
                .0 += node.own;
        }

        let mut sampled = BTreeMap::<(usize, CodeIndex), BTreeSet<u32>>::new();
        for instruction in self.instructions.keys() {
            let key = (instruction.function.0, instruction.code);
            sampled.entry(key).or_default().insert(instruction.offset);
        }
        let by_offset = self
            .instructions
            .iter()
            .map(|(at, &own)| ((at.code, at.offset), own));
        let by_offset: BTreeMap<_, _> = by_offset.collect();
        let mut decoded = FxHashMap::default();
        for ((function, index), offsets) in sampled {
            if let Some(focus) = found.get_mut(&function) {
                let code = self.program.code(index);
                let instructions = decoded.entry(index).or_insert_with(|| self.decode(index));
                let samples = |start, end| {
                    by_offset
                        .range((index, start)..(index, end))
                        .map(|(_, own)| own)
                        .sum()
                };
                focus
                    .code
                    .push(self.listing(code, instructions, &offsets, samples));
            }
        }

        let mut found: Vec<_> = found.into_values().collect();
        for focus in &mut found {
            let lines = &lines[&focus.function];
            focus.own = lines.values().map(|(own, _)| own).sum();
            focus.source = self.source_rows(FunctionId(focus.function), lines);
            focus
                .callers
                .sort_by_key(|row| (Reverse(row.total), row.function));
            focus
                .callees
                .sort_by_key(|row| (Reverse(row.total), row.function));
            focus.code.sort_by_key(|listing| Reverse(listing.own));
        }
        found.sort_by_key(|focus| Reverse((focus.own, focus.total)));
        found
    }

    fn source_rows(
        &self,
        function: FunctionId,
        lines: &BTreeMap<u32, (u64, u64)>,
    ) -> Vec<SourceRow> {
        let Some((file, span)) = self.program.extent(function) else {
            return Vec::new();
        };
        let file = &self.program.files[file];
        let (first, last) = (file.position(span.start).line, file.position(span.end).line);
        // A source map only estimates where a function ends, so a line with samples may lie outside.
        let near = |&line: &u32| {
            line.saturating_sub(LINES_AROUND).max(first.min(line))
                ..=line.saturating_add(LINES_AROUND).min(last.max(line))
        };
        let shown: BTreeSet<_> = lines
            .keys()
            .filter(|&&line| line > 0)
            .flat_map(near)
            .collect();
        let row = |line| {
            let (own, total) = lines.get(&line).copied().unwrap_or_default();
            let text = file.line(line).or((total > 0).then_some(""))?.trim_end();
            Some(SourceRow {
                line,
                own,
                total,
                text: text.chars().take(LINE_LIMIT).collect(),
            })
        };
        shown.into_iter().filter_map(row).collect()
    }

    /// In order, and none overlaps another.
    fn decode(&self, index: CodeIndex) -> Vec<Known<'_>> {
        let mut known = Vec::<Known>::new();
        for excerpt in self.program.excerpts(index) {
            let Excerpt { offset, bytes, .. } = excerpt;
            let address = self
                .program
                .code(index)
                .address
                .wrapping_add((*offset).into());
            let mut instructions = disassemble(self.isa, bytes, address).into_iter().peekable();
            while let Some(decoded) = instructions.next() {
                let end = instructions
                    .peek()
                    .map_or(bytes.len() as u32, |next| next.at.0);
                let bytes = offset.saturating_add(decoded.at.0)..offset.saturating_add(end);
                if known
                    .last()
                    .is_none_or(|last| last.bytes.end <= bytes.start)
                {
                    known.push(Known {
                        bytes,
                        decoded,
                        excerpt,
                    });
                }
            }
        }
        known
    }

    /// `offsets` are where the function was sampled, and `samples` counts any in a range of offsets.
    fn listing(
        &self,
        code: &Code,
        instructions: &[Known],
        offsets: &BTreeSet<u32>,
        samples: impl Fn(u32, u32) -> u64,
    ) -> Listing {
        let near = |&offset: &u32| {
            let after = instructions.partition_point(|it| it.bytes.start <= offset);
            after.saturating_sub(INSTRUCTIONS_AROUND + 1)
                ..instructions.len().min(after + INSTRUCTIONS_AROUND)
        };
        let shown: BTreeSet<_> = offsets.iter().flat_map(near).collect();
        let (mut rows, mut last_position, mut last_end) = (Vec::new(), None, 0);
        for index in shown {
            let Known {
                bytes,
                decoded,
                excerpt,
            } = &instructions[index];
            let gap = std::mem::replace(&mut last_end, bytes.end) != bytes.start;
            let position = entry_at(&excerpt.positions, bytes.start).copied();
            let is_new = std::mem::replace(&mut last_position, position) != position || gap;
            let source = position
                .filter(|_| is_new)
                .map(|at| self.describe(code, at));
            let guard = excerpt
                .exits
                .iter()
                .rfind(|exit| exit.offset == bytes.start);
            let guard = guard.map(|exit| format!("[exit: {}]", exit.reason));
            let target = decoded
                .target
                .map(|address| self.name_target(code, address));
            rows.push(InstructionRow {
                offset: bytes.start,
                own: samples(bytes.start, bytes.end),
                text: decoded.text.clone() + &target.unwrap_or_default(),
                comment: guard
                    .into_iter()
                    .chain(source)
                    .collect::<Vec<_>>()
                    .join(" "),
                gap,
            });
        }
        let tier = match code.kind {
            CodeKind::Optimized => "optimized",
            CodeKind::Baseline => "baseline",
            CodeKind::Stubs | CodeKind::Pattern => "compiled",
        };
        Listing {
            name: format!("{} [{tier}]", self.program.root_name(code)),
            address: code.address,
            own: offsets
                .iter()
                .map(|&at| samples(at, at.saturating_add(1)))
                .sum(),
            instructions: rows,
        }
    }

    fn describe(&self, code: &Code, position: Position) -> String {
        let function = code.frames[position.frame.index()].function;
        let (file, span) = self.program.origin(function, position.span);
        let file = &self.program.files[file];
        format!(
            "{}: {}",
            file.position(span.start).line,
            excerpt(file.text(span))
        )
    }

    fn name_target(&self, from: &Code, address: u64) -> String {
        let offset_in = |code: &Code| {
            let offset = address.checked_sub(code.address)?;
            (offset < code.size.into()).then_some(offset as u32)
        };
        // The stubs are the first code of a run.
        let stubs = self.program.code(CodeIndex(0));
        let stub = || entry_at(&stubs.stubs, offset_in(stubs)?).cloned();
        let local = offset_in(from).map(|offset| format!("+{offset:x}"));
        local
            .or_else(stub)
            .unwrap_or_else(|| format!("{address:#x}"))
    }
}
