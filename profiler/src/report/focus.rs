//! One function in depth: its callers and callees, and its source and machine code with their samples.

use super::profile::{Definition, Profile};
use super::program::FunctionId;
use super::tree::Frame;
use super::{LINE_LIMIT, excerpt};
use hotstep_listing::{Decoded, disassemble};
use hotstep_records::entry_at;
use hotstep_trace::{Code, CodeIndex, CodeKind, Position};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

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
                let code = &self.codes[index.index()];
                let decode = || disassemble(self.isa, &code.bytes, code.address);
                let instructions = decoded.entry(index).or_insert_with(decode);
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
        let file = self.program.file(file);
        let (first, last) = (
            file.line_of(span.start),
            file.line_of(span.end.saturating_sub(1)),
        );
        let near = |&line: &u32| {
            line.saturating_sub(LINES_AROUND).max(first)
                ..=line.saturating_add(LINES_AROUND).min(last)
        };
        let shown: BTreeSet<_> = lines.keys().flat_map(near).collect();
        let row = |line| {
            let (own, total) = lines.get(&line).copied().unwrap_or_default();
            let text = file.slice(file.line_span(line)?).trim_end();
            Some(SourceRow {
                line,
                own,
                total,
                text: text.chars().take(LINE_LIMIT).collect(),
            })
        };
        shown.into_iter().filter_map(row).collect()
    }

    /// `offsets` are where the function was sampled, and `samples` counts any in a range of offsets.
    fn listing(
        &self,
        code: &Code,
        instructions: &[Decoded],
        offsets: &BTreeSet<u32>,
        samples: impl Fn(u32, u32) -> u64,
    ) -> Listing {
        let near = |&offset: &u32| {
            let after = instructions.partition_point(|it| it.at.0 <= offset);
            after.saturating_sub(INSTRUCTIONS_AROUND + 1)
                ..instructions.len().min(after + INSTRUCTIONS_AROUND)
        };
        let shown: BTreeSet<_> = offsets.iter().flat_map(near).collect();
        let guards: FxHashMap<_, _> = code
            .exits
            .iter()
            .map(|exit| (exit.offset, &exit.reason))
            .collect();
        let (mut rows, mut last_position) = (Vec::new(), None);
        for &index in &shown {
            let Decoded { at, text, target } = &instructions[index];
            let end = instructions
                .get(index + 1)
                .map_or(u32::MAX, |next| next.at.0);
            let gap = index > 0 && !shown.contains(&(index - 1));
            let position = entry_at(&code.positions, at.0).copied();
            let is_new = std::mem::replace(&mut last_position, position) != position || gap;
            let source = position
                .filter(|_| is_new)
                .map(|at| self.describe(code, at));
            let guard = guards.get(&at.0).map(|reason| format!("[exit: {reason}]"));
            let target = target.map(|address| self.name_target(code, address));
            rows.push(InstructionRow {
                offset: at.0,
                own: samples(at.0, end),
                text: text.clone() + &target.unwrap_or_default(),
                comment: guard
                    .into_iter()
                    .chain(source)
                    .collect::<Vec<_>>()
                    .join(" "),
                gap,
            });
        }
        let root = code
            .frames
            .first()
            .map(|root| self.program.function(root.function).0);
        let tier = if code.kind == CodeKind::Optimized {
            "optimized"
        } else {
            "baseline"
        };
        Listing {
            name: format!(
                "{} [{tier}]",
                root.map_or("", |root| self.program.name(root))
            ),
            address: code.address,
            own: offsets
                .iter()
                .map(|&at| samples(at, at.saturating_add(1)))
                .sum(),
            instructions: rows,
        }
    }

    fn describe(&self, code: &Code, position: Position) -> String {
        let (_, file) = self
            .program
            .function(code.frames[position.frame.index()].function);
        let line = self.program.file(file).line_of(position.span.start);
        format!(
            "{line}: {}",
            excerpt(self.program.text(file, position.span))
        )
    }

    fn name_target(&self, from: &Code, address: u64) -> String {
        let offset_in = |code: &Code| {
            let offset = address.checked_sub(code.address)?;
            (offset < code.bytes.len() as u64).then_some(offset as u32)
        };
        // The stubs are the first code of a run.
        let stub = || entry_at(&self.codes[0].stubs, offset_in(&self.codes[0])?).cloned();
        let local = offset_in(from).map(|offset| format!("+{offset:x}"));
        local
            .or_else(stub)
            .unwrap_or_else(|| format!("{address:#x}"))
    }
}
