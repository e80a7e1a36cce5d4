//! Counts a stream of records into a [`Report`], from a running script or from a trace alike.
//!
//! A sample costs only the frames in which it differs from the one before, whatever its depth.

use super::program::{FileId, FunctionId, LineId, Place, Program};
use super::{Area, AreaRow, DeoptRow, FunctionRow, LineRow, NativeRow, Report};
use hotstep_trace::{Activity, Ending, Isa, Record, Sample, Start};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The most characters of a line that a report holds: minified code has megabytes in one.
const LINE_LIMIT: usize = 200;

#[derive(Clone, Default)]
struct Counts {
    own: u64,
    total: u64,
    /// How many frames it has on the current stack, and the sample from which it has had any.
    depth: usize,
    since: u64,
}

struct StackEntry {
    place: Place,
    /// The innermost of each, from this entry outwards.
    function: Option<FunctionId>,
    line: Option<LineId>,
}

pub struct Tally {
    isa: Isa,
    start: Start,
    ending: Option<Ending>,
    program: Program,
    builtins: Vec<FunctionId>,
    /// What stands for the collector, the compiler, the profiler, and the runtime with no script.
    workers: [FunctionId; 4],
    stack: Vec<StackEntry>,
    samples: u64,
    lost: u64,
    functions: Vec<Counts>,
    lines: Vec<u64>,
    natives: Vec<u64>,
    areas: BTreeMap<Area, u64>,
    /// By function, file, byte and reason.
    deopts: BTreeMap<(FunctionId, FileId, u32, String), u64>,
}

/// The entry at `index`, which the table grows to have.
fn entry<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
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
            workers: workers.map(|name| program.named(name)),
            program,
            builtins: Vec::new(),
            stack: Vec::new(),
            samples: 0,
            lost: 0,
            functions: Vec::new(),
            lines: Vec::new(),
            natives: Vec::new(),
            areas: BTreeMap::new(),
            deopts: BTreeMap::new(),
        }
    }

    /// Records must fit together as those from a [`hotstep_trace::Reader`] do.
    pub fn add(&mut self, record: Record) {
        match record {
            Record::Source(source) => self.program.add_source(source),
            Record::Function(function) => self.program.add_function(function),
            Record::Code(code) => self.program.add_code(code),
            Record::Symbol(symbol) => self.program.add_symbol(symbol),
            Record::Builtin { name } => self.builtins.push(self.program.named(&name)),
            Record::Samples(batch) => {
                self.lost = self.lost.saturating_add(batch.lost);
                batch.samples.iter().for_each(|sample| self.count(sample));
            }
            Record::Deopt(deopt) => {
                let (function, file) = self.program.function(deopt.function);
                *self
                    .deopts
                    .entry((function, file, deopt.span.start, deopt.reason))
                    .or_default() += 1;
            }
            Record::End(ending) => self.ending = Some(ending),
            Record::Start(_)
            | Record::Invalidated { .. }
            | Record::Declined { .. }
            | Record::Collected { .. } => {}
        }
    }

    fn push(&mut self, address: u64) {
        let place = self.program.place(address);
        let functions = self.program.inline_stack(&place);
        for function in functions {
            let counts = entry(&mut self.functions, function.0);
            if counts.depth == 0 {
                counts.since = self.samples;
            }
            counts.depth += 1;
        }
        let outer = self.stack.last();
        self.stack.push(StackEntry {
            function: functions
                .first()
                .copied()
                .or(outer.and_then(|outer| outer.function)),
            line: place.line.or(outer.and_then(|outer| outer.line)),
            place,
        });
    }

    fn pop_to(&mut self, depth: usize) {
        for popped in self.stack.drain(depth..) {
            for function in self.program.inline_stack(&popped.place) {
                let counts = &mut self.functions[function.0];
                counts.depth -= 1;
                if counts.depth == 0 {
                    counts.total += self.samples - counts.since;
                }
            }
        }
    }

    fn count(&mut self, sample: &Sample) {
        self.pop_to(sample.shared as usize);
        // The byte before a return address is in the call.
        sample
            .callers
            .iter()
            .for_each(|caller| self.push(caller.wrapping_sub(1)));
        self.push(sample.pc);
        self.samples += 1;

        let leaf = self.stack.last().expect("the pc was pushed");
        let [collector, compiler, profiler, runtime] = self.workers;
        let (area, function) = match sample.activity {
            Activity::Script => (leaf.place.area, leaf.function.unwrap_or(runtime)),
            Activity::Builtin(index) => (Area::Builtins, self.builtins[index.index()]),
            Activity::Collector => (Area::Collector, collector),
            Activity::Compiler => (Area::Compiler, compiler),
            Activity::Profiler => (Area::Profiler, profiler),
        };
        *self.areas.entry(area).or_default() += 1;
        let counts = entry(&mut self.functions, function.0);
        counts.own += 1;
        counts.total += u64::from(counts.depth == 0);
        // Which line happens to trigger a compilation says nothing about that line.
        if let Some(line) = leaf.line
            && !matches!(area, Area::Compiler | Area::Profiler)
        {
            *entry(&mut self.lines, line.0) += 1;
        }
        if let Some(native) = leaf.place.native {
            *entry(&mut self.natives, native.0) += 1;
        }
        self.pop_to(self.stack.len() - 1);
    }

    pub fn report(&self) -> Report {
        let mut areas: Vec<_> = self
            .areas
            .iter()
            .map(|(&name, &own)| AreaRow { name, own })
            .collect();
        areas.sort_by_key(|row| Reverse(row.own));
        let natives = self
            .program
            .natives
            .keys
            .iter()
            .zip(&self.natives)
            .filter(|row| *row.1 > 0);
        let mut natives: Vec<_> = natives
            .map(|(name, &own)| NativeRow {
                name: name.clone(),
                own,
            })
            .collect();
        natives.sort_by_key(|row| Reverse(row.own));
        Report {
            source: self.start.sample_source.clone(),
            samples: self.samples,
            lost: self.lost,
            functions: self.function_rows(),
            lines: self.line_rows(),
            deopts: self.deopt_rows(),
            areas,
            natives,
            command: self.start.command.clone(),
            isa: self.isa.name(),
            rate: self.start.rate,
            notes: self.start.notes.clone(),
            complete: self.ending.is_some(),
            signal: match self.ending {
                Some(Ending::Signalled { signal }) => Some(signal),
                _ => None,
            },
        }
    }

    fn function_rows(&self) -> Vec<FunctionRow> {
        let program = &self.program;
        let mut rows = Vec::new();
        for (function, counts) in program.functions.keys.iter().zip(&self.functions) {
            let still_open = if counts.depth > 0 {
                self.samples - counts.since
            } else {
                0
            };
            let (own, total) = (counts.own, counts.total + still_open);
            if total == 0 {
                continue;
            }
            let (file, line) = match function
                .start
                .filter(|&(file, _)| !program.is_builtin(file))
            {
                Some((file, at)) => (
                    program.file(file).name.clone(),
                    program.file(file).line_of(at),
                ),
                None => (String::new(), 0),
            };
            rows.push(FunctionRow {
                name: function.name.clone(),
                file,
                line,
                own,
                total,
            });
        }
        rows.sort_by_key(|row| Reverse((row.own, row.total)));
        rows
    }

    fn line_rows(&self) -> Vec<LineRow> {
        let mut rows = Vec::new();
        for (&(file, line), &own) in self.program.lines.keys.iter().zip(&self.lines) {
            let file = self.program.file(file);
            if own > 0 {
                let text = file.line_span(line).map_or("", |span| file.slice(span));
                let text = text.trim().chars().take(LINE_LIMIT).collect();
                rows.push(LineRow {
                    file: file.name.clone(),
                    line,
                    own,
                    text,
                });
            }
        }
        rows.sort_by_key(|row| Reverse(row.own));
        rows
    }

    fn deopt_rows(&self) -> Vec<DeoptRow> {
        let mut rows = Vec::new();
        for (&(function, file, at, ref reason), &count) in &self.deopts {
            let file = self.program.file(file);
            let at = file.line_column(at);
            rows.push(DeoptRow {
                function: self.program.functions.keys[function.0].name.clone(),
                file: file.name.clone(),
                line: at.line,
                column: at.column,
                reason: reason.clone(),
                count,
            });
        }
        rows.sort_by_key(|row| Reverse(row.count));
        rows
    }
}
