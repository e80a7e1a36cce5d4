//! Counts a stream of records into a [`Report`], from a running script or from a trace alike.
//!
//! A sample costs only the frames in which it differs from the one before, whatever its depth.

use super::files::FileId;
use super::findings::Evidence;
use super::profile::{Details, TimedSample};
use super::program::{ExpressionId, FunctionId, Instruction, LineId, Place, Program, Step};
use super::tree::Frame;
use super::{
    Area, AreaRow, CounterRow, Definition, DeoptRow, ExpressionRow, FunctionRow, LineRow,
    NativeRow, Report, UNNAMED_CODE, excerpt,
};
use crate::sampling::ALLOCATED_BYTES;
use hotstep_trace::{
    Activity, DecisionKind, Ending, Isa, Micros, Record, SHORT_LIVED_CODE, Sample, Start,
};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

const NO_SYMBOLS: &str = "generated code has no names: run node with --perf-prof or --perf-basic-prof, \
    jsc with --useJITDump=1, java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, \
    python with -X perf, or hotstep with --jitdump";
const LATE_SYMBOLS: &str = "some generated code has no names: a JIT may hold back the end of its jitdump \
    until it exits, so give a running node --perf-basic-prof instead";
const SHORT_LIVED_NOTE: &str = "stands for evaluated texts and patterns with few samples each: \
    so many came and went that only the hotter ones are named, with their deopts";

#[derive(Clone, Default)]
struct Counts {
    own: u64,
    total: u64,
    /// How many frames it has on the current stack, and the sample from which it has had any.
    depth: usize,
    since: u64,
}

impl Counts {
    fn enter(&mut self, now: u64) {
        if self.depth == 0 {
            self.since = now;
        }
        self.depth += 1;
    }

    fn leave(&mut self, now: u64) {
        self.total = if self.depth == 1 {
            self.total_at(now)
        } else {
            self.total
        };
        self.depth -= 1;
    }

    fn total_at(&self, now: u64) -> u64 {
        self.total + if self.depth > 0 { now - self.since } else { 0 }
    }
}

/// By the ids of each.
#[derive(Default)]
struct Tables {
    functions: Vec<Counts>,
    lines: Vec<Counts>,
    expressions: Vec<Counts>,
}

impl Tables {
    fn update(&mut self, step: &Step, change: impl Fn(&mut Counts)) {
        change(entry(&mut self.functions, step.function.0));
        if let Some(line) = step.line {
            change(entry(&mut self.lines, line.0));
        }
        if let Some(expression) = step.expression {
            change(entry(&mut self.expressions, expression.0));
        }
    }
}

/// What answers for a sample: the innermost of each, from its place outwards.
#[derive(Clone, Copy, Default)]
pub(super) struct Blame {
    function: Option<FunctionId>,
    line: Option<LineId>,
    instruction: Option<Instruction>,
    pub expression: Option<ExpressionId>,
    /// The function, if it is running in the baseline.
    pub in_baseline: Option<FunctionId>,
    /// In a prologue, the call from optimized code that led there.
    pub entered_from: Option<ExpressionId>,
    /// In the call tree, if there is one.
    node: usize,
}

pub struct Tally {
    isa: Isa,
    start: Start,
    ending: Option<Ending>,
    foreign: bool,
    program: Program,
    builtins: Vec<FunctionId>,
    /// What stands for the collector, the compiler, the profiler, and the runtime with no script.
    workers: [FunctionId; 4],
    stack: Vec<(Rc<Place>, Blame)>,
    samples: u64,
    lost: u64,
    tables: Tables,
    natives: Vec<u64>,
    areas: BTreeMap<Area, u64>,
    /// By function, file, byte and reason.
    deopts: BTreeMap<(FunctionId, FileId, u32, String), u64>,
    /// A recording that a debugger saved has no code, and tells of deopts only this way.
    decided_deopts: BTreeMap<(String, String, u32, u32, String), u64>,
    counters: Vec<CounterRow>,
    evidence: Evidence,
    details: Option<Details>,
}

/// The entry at `index`, which the table grows to have.
pub(super) fn entry<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}

fn largest_first<T, K: Ord>(rows: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(key(row)));
    rows
}

impl Tally {
    pub fn new(isa: Isa, start: Start) -> Tally {
        let mut program = Program::default();
        let workers = [
            "(garbage collector)",
            "(compiler)",
            "(profiler)",
            "(runtime)",
        ];
        Tally {
            isa,
            start,
            ending: None,
            foreign: false,
            workers: workers.map(|name| program.named(name)),
            program,
            builtins: Vec::new(),
            stack: Vec::new(),
            samples: 0,
            lost: 0,
            tables: Tables::default(),
            natives: Vec::new(),
            areas: BTreeMap::new(),
            deopts: BTreeMap::new(),
            decided_deopts: BTreeMap::new(),
            counters: Vec::new(),
            evidence: Evidence::default(),
            details: None,
        }
    }

    /// It must come before any record.
    pub(super) fn keep_details(&mut self) {
        let function = self.program.named("(root)").0;
        self.details = Some(Details::new(Frame { function, line: 0 }));
    }

    pub(super) fn into_details(self) -> (Program, Details) {
        (self.program, self.details.expect("details were kept"))
    }

    /// Records must fit together as those from a [`hotstep_trace::Reader`] do.
    pub fn add(&mut self, time: Micros, record: Record) {
        let (program, evidence) = (&mut self.program, &mut self.evidence);
        if let Some(details) = &mut self.details {
            details.observe(program, time, &record);
        }
        match record {
            Record::Source(source) => program.add_source(source),
            Record::SourceMap(map) => program.add_source_map(map),
            Record::Function(function) => program.add_function(function),
            Record::Code(code) => {
                evidence.code(program, &code);
                program.add_code(code);
            }
            Record::Excerpt(excerpt) => program.add_excerpt(excerpt),
            Record::Symbol(symbol) => program.add_symbol(symbol),
            Record::Foreign(code) => {
                self.foreign = !program.has_code();
                program.add_foreign(code);
            }
            Record::Builtin { name } => self.builtins.push(program.named(&name)),
            Record::Samples(batch) => {
                self.lost = self.lost.saturating_add(batch.lost);
                // Most lookups miss the cache. In a loop of their own, they wait side by side.
                let mut places = Vec::new();
                for sample in &batch.samples {
                    // The byte before a return address is in the call.
                    let calls = sample.callers.iter().map(|it| it.wrapping_sub(1));
                    places.extend(calls.chain([sample.pc]).map(|it| program.place(it)));
                }
                let mut places = places.into_iter();
                for sample in &batch.samples {
                    self.count(sample, &mut places);
                }
            }
            Record::Decision(it) if it.kind == DecisionKind::Deopt && !program.has_code() => {
                let site = (it.function, it.file, it.line, it.column, it.detail);
                *self.decided_deopts.entry(site).or_default() += 1;
            }
            Record::Deopt(deopt) => {
                evidence.deopt(program, &deopt);
                let function = program.function(deopt.function).0;
                let (file, span) = program.origin(deopt.function, deopt.span);
                *self
                    .deopts
                    .entry((function, file, span.start, deopt.reason))
                    .or_default() += 1;
            }
            Record::SlowSite {
                function,
                span,
                cause,
            } => {
                let expression = program.expression(function, span);
                evidence.slow_site(program, expression, cause);
            }
            Record::Declined { function, why } => {
                evidence.declined(program.function(function).0, why)
            }
            Record::Collected { .. } => evidence.collected(),
            Record::Counted { event, total } => self.counters.push(CounterRow { event, total }),
            Record::End(ending) => self.ending = Some(ending),
            // The rest is for the timeline, or for a replay.
            _ => {}
        }
    }

    fn push(&mut self, place: Rc<Place>) {
        let caller = self.stack.last();
        let mut blame = caller.map_or(Blame::default(), |&(_, blame)| blame);
        let is_from_optimized = caller.is_some_and(|(caller, _)| caller.area == Area::Optimized);
        blame.entered_from = blame
            .expression
            .filter(|_| place.is_prologue && is_from_optimized);
        blame.line = place.line.or(blame.line);
        blame.expression = place.expression.or(blame.expression);
        blame.instruction = place.instruction.or(blame.instruction);
        for step in place.steps.iter().rev() {
            self.tables
                .update(step, |counts| counts.enter(self.samples));
            blame.function = Some(step.function);
            blame.in_baseline = blame.function.filter(|_| place.area == Area::Baseline);
        }
        if let Some(details) = &mut self.details {
            let from = blame.node;
            let descend = |node, step: &Step| {
                let (function, line) = (step.function.0, self.program.line_within(step));
                details.tree.child(node, Frame { function, line })
            };
            blame.node = match place.last_nodes.get() {
                Some((caller, node)) if caller == from => node,
                _ => place.steps.iter().rev().fold(from, descend),
            };
            place.last_nodes.set(Some((from, blame.node)));
        }
        self.stack.push((place, blame));
    }

    fn pop_to(&mut self, depth: usize) {
        for (place, _) in self.stack.drain(depth..) {
            for step in place.steps.iter() {
                self.tables
                    .update(step, |counts| counts.leave(self.samples));
            }
        }
    }

    fn count(&mut self, sample: &Sample, places: &mut impl Iterator<Item = Rc<Place>>) {
        self.pop_to(sample.shared as usize);
        (places.take(sample.callers.len() + 1)).for_each(|place| self.push(place));
        self.samples += 1;

        let (place, blame) = self.stack.last().expect("the pc was pushed");
        let [collector, compiler, profiler, runtime] = self.workers;
        let (area, function) = match sample.activity {
            Activity::Script => (place.area, blame.function.unwrap_or(runtime)),
            Activity::Builtin(index) => (Area::Builtins, self.builtins[index.index()]),
            Activity::Collector => (Area::Collector, collector),
            Activity::Compiler => (Area::Compiler, compiler),
            Activity::Profiler => (Area::Profiler, profiler),
        };
        *self.areas.entry(area).or_default() += 1;
        self.evidence.count(area, blame);
        // A pattern is a callee of the builtin that matches it.
        for function in [function].into_iter().chain(place.pattern) {
            let counts = entry(&mut self.tables.functions, function.0);
            counts.total += u64::from(counts.depth == 0);
        }
        self.tables.functions[place.pattern.unwrap_or(function).0].own += 1;
        // Which line happens to trigger a compilation says nothing about that line.
        let has_place = !matches!(area, Area::Compiler | Area::Profiler);
        if let Some(line) = blame.line.filter(|_| has_place) {
            self.tables.lines[line.0].own += 1;
        }
        if let Some(expression) = blame.expression.filter(|_| has_place) {
            self.tables.expressions[expression.0].own += 1;
        }
        if let Some(native) = place.native {
            *entry(&mut self.natives, native.0) += 1;
        }
        if let Some(Details {
            tree,
            samples,
            instructions,
            ..
        }) = &mut self.details
        {
            let below = Some(function).filter(|_| blame.function != Some(function));
            let node = below
                .into_iter()
                .chain(place.pattern)
                .fold(blame.node, |node, function| {
                    let function = function.0;
                    tree.child(node, Frame { function, line: 0 })
                });
            samples.push(TimedSample {
                time: sample.time,
                node,
                area,
            });
            if let Some(instruction) = blame.instruction.filter(|_| has_place) {
                *instructions.entry(instruction).or_default() += 1;
            }
        }
        self.pop_to(self.stack.len() - 1);
    }

    pub fn report(&self) -> Report {
        let areas = self.areas.iter().map(|(&name, &own)| AreaRow { name, own });
        let natives = self.program.natives.keys.iter().zip(&self.natives);
        // An allocation is sampled in the code that raises the signal.
        let has_real_pcs = self.start.sample_source != ALLOCATED_BYTES;
        let natives = natives.filter(|row| *row.1 > 0 && has_real_pcs);
        let natives = natives.map(|(name, &own)| NativeRow {
            name: name.clone(),
            own,
        });
        let mut report = Report {
            source: self.start.sample_source.clone(),
            samples: self.samples,
            lost: self.lost,
            functions: largest_first(self.function_rows(), |row| (row.own, row.total)),
            lines: largest_first(self.line_rows(), |row| row.own),
            deopts: largest_first(self.deopt_rows(), |row| row.count),
            findings: match self.start.period {
                None => self.evidence.findings(&self.program, self.samples),
                Some(_) => Vec::new(),
            },
            expressions: largest_first(self.expression_rows(), |row| row.own),
            areas: largest_first(areas, |row| row.own),
            natives: largest_first(natives, |row| row.own),
            command: self.start.command.clone(),
            isa: self.isa.name(),
            rate: self.start.rate,
            period: self.start.period,
            counters: self.counters.clone(),
            foreign: self.foreign,
            notes: self.start.notes.clone(),
            complete: self.ending.is_some(),
            signal: match self.ending {
                Some(Ending::Signalled { signal }) => Some(signal),
                _ => None,
            },
        };
        let is_listed = |name: &str| report.functions.iter().any(|row| row.file == name);
        let notes = self.program.files.notes(is_listed);
        report.notes.extend(notes);
        if report
            .functions
            .iter()
            .any(|row| row.name == SHORT_LIVED_CODE)
        {
            report
                .notes
                .push(format!("{SHORT_LIVED_CODE} {SHORT_LIVED_NOTE}"));
        }
        report
            .notes
            .extend(self.missing_symbols(&report).map(String::from));
        report
    }

    /// How to get the names of another JIT's code, if none or too few are known.
    fn missing_symbols(&self, report: &Report) -> Option<&'static str> {
        let mut rows = report.functions.iter();
        let unnamed = rows.find(|row| self.foreign && row.name == UNNAMED_CODE)?;
        match self.areas.get(&Area::Generated) {
            Some(&generated) if generated > unnamed.own => {
                (unnamed.own * 50 > self.samples).then_some(LATE_SYMBOLS)
            }
            _ => Some(NO_SYMBOLS),
        }
    }

    fn function_rows(&self) -> impl Iterator<Item = FunctionRow> {
        let functions = self.program.function_ids().zip(&self.tables.functions);
        functions.filter_map(|(function, counts)| {
            let total = Some(counts.total_at(self.samples)).filter(|&total| total > 0)?;
            let Definition {
                name, file, line, ..
            } = self.program.definition(function);
            Some(FunctionRow {
                name,
                file,
                line,
                own: counts.own,
                total,
            })
        })
    }

    fn line_rows(&self) -> impl Iterator<Item = LineRow> {
        let lines = self.program.lines.keys.iter().zip(&self.tables.lines);
        lines
            .filter(|(_, counts)| counts.own > 0)
            .map(|(&(file, line), counts)| {
                let file = &self.program.files[file];
                LineRow {
                    file: file.name().to_owned(),
                    line,
                    own: counts.own,
                    total: counts.total_at(self.samples),
                    text: excerpt(file.line(line).unwrap_or("")),
                }
            })
    }

    fn expression_rows(&self) -> impl Iterator<Item = ExpressionRow> {
        let expressions = self
            .program
            .expressions
            .keys
            .iter()
            .zip(&self.tables.expressions);
        expressions
            .filter(|(_, counts)| counts.own > 0)
            .map(|(&(id, span), counts)| {
                let file = &self.program.files[id];
                let (start, end) = (file.position(span.start), file.position(span.end));
                ExpressionRow {
                    file: file.name().to_owned(),
                    line: start.line,
                    column: start.column,
                    end_line: end.line,
                    end_column: end.column,
                    own: counts.own,
                    total: counts.total_at(self.samples),
                    text: excerpt(file.text(span)),
                }
            })
    }

    fn deopt_rows(&self) -> impl Iterator<Item = DeoptRow> {
        // A thousand texts of `eval` that look alike are one row.
        let mut alike = self.decided_deopts.clone();
        for (&(function, file, at, ref reason), &count) in &self.deopts {
            let (name, file) = (self.program.name(function), &self.program.files[file]);
            let at = file.position(at);
            let site = (
                name.into(),
                file.name().into(),
                at.line,
                at.column,
                reason.clone(),
            );
            *alike.entry(site).or_default() += count;
        }
        alike
            .into_iter()
            .map(|((function, file, line, column, reason), count)| DeoptRow {
                function,
                file,
                line,
                column,
                reason,
                count,
            })
    }
}
