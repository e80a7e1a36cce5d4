//! Turns the kernel's records into a trace's.
//!
//! Several processes may use one address, and one process may use it again. So each function gets
//! a range of its own in the trace, when it is first sampled.

use super::capture::Entry;
use super::jit_symbols::JitSymbols;
use super::originals::Originals;
use crate::address_map::AddressMap;
use crate::perf_files::perf_map_path;
use crate::recorder::{Sink, since};
use crate::report::UNNAMED_CODE;
use crate::sampling::signals::wall_time;
use crate::symbols::Table;
use hotstep_trace::{Activity, Foreign, Micros, Record, Sample, Samples};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::rc::Rc;

const BATCH: usize = 1000;

#[derive(Clone)]
struct Mapping {
    /// `None` for memory that is no file's.
    path: Option<Rc<str>>,
    offset: u64,
}

fn is_anonymous(path: &str) -> bool {
    path.is_empty()
        || ["//anon", "[anon", "/memfd:"]
            .iter()
            .any(|start| path.starts_with(start))
}

/// Only a plain file is opened, since another process chose the name.
fn open(path: &str) -> Option<BufReader<File>> {
    Path::new(path)
        .is_file()
        .then(|| File::open(path).ok().map(BufReader::new))?
}

/// Gives out the trace's addresses.
#[derive(Default)]
struct Names {
    used: u64,
    by_name: FxHashMap<(String, bool), u64>,
    /// To be written before the samples that need them.
    records: Vec<Record>,
}

impl Names {
    fn place(&mut self, code: Foreign) -> u64 {
        let address = self.used;
        self.used += code.size;
        self.records
            .push(Record::Foreign(Foreign { address, ..code }));
        address
    }

    /// For a function of which only the name is known.
    fn named(&mut self, name: String, generated: bool) -> u64 {
        let key = (name, generated);
        self.by_name.get(&key).copied().unwrap_or_else(|| {
            let name = key.0.clone();
            let address = self.place(Foreign {
                address: 0,
                size: 1,
                name,
                generated,
                home: None,
                lines: Vec::new(),
            });
            *self.by_name.entry(key).or_insert(address)
        })
    }
}

#[derive(Default)]
pub(super) struct Resolver {
    origin: u64,
    /// By process.
    mappings: FxHashMap<u32, AddressMap<Mapping>>,
    jits: FxHashMap<u32, JitSymbols>,
    /// By file, and by file and offset.
    tables: FxHashMap<Rc<str>, Option<Table>>,
    natives: FxHashMap<(Rc<str>, u64), u64>,
    names: Names,
    originals: Originals,
}

impl Resolver {
    /// `origin` is when the run began, by [`wall_time`].
    pub fn new(origin: u64) -> Resolver {
        Resolver {
            origin,
            ..Resolver::default()
        }
    }

    pub fn now(&self) -> Micros {
        since(self.origin, wall_time())
    }

    /// Opens the jitdump or perf map of each process that made code.
    pub fn find_symbols(&mut self, entries: impl Iterator<Item = Entry>) {
        let mut generators = FxHashSet::default();
        for entry in entries {
            let Entry::Mapped { pid, path, .. } = entry else {
                continue;
            };
            if is_anonymous(&path) {
                generators.insert(pid);
            } else if crate::report::last_part(&path).starts_with("jit-") && path.ends_with(".dump")
            {
                self.jits.extend(
                    open(&path)
                        .and_then(JitSymbols::from_dump)
                        .map(|symbols| (pid, symbols)),
                );
            }
        }
        for &pid in &generators {
            if let Some(map) = open(&perf_map_path(pid)) {
                self.jits
                    .entry(pid)
                    .or_insert_with(|| JitSymbols::from_map(map));
            }
        }
    }

    pub fn run(&mut self, entries: impl Iterator<Item = Entry>, sink: &mut Sink) {
        let (mut batch, mut previous) = (Samples::default(), Vec::new());
        for entry in entries {
            match entry {
                Entry::Mapped {
                    pid,
                    address,
                    size,
                    offset,
                    path,
                } => {
                    let path = (!is_anonymous(&path)).then(|| path.into());
                    self.mappings.entry(pid).or_default().insert(
                        address,
                        size,
                        Mapping { path, offset },
                    );
                }
                Entry::Forked { pid, parent } => {
                    self.mappings
                        .insert(pid, self.mappings.get(&parent).cloned().unwrap_or_default());
                }
                Entry::Lost(count) => batch.lost += count,
                Entry::Sample { pid, time, stack } => {
                    let pc = stack.first().and_then(|&pc| self.address(pid, time, pc));
                    let pc = pc.unwrap_or_else(|| self.names.named("(unknown)".to_owned(), false));
                    // In code without frame pointers the chain goes astray, and is cut there.
                    let returns = stack.iter().skip(1);
                    let callers = returns
                        .map_while(|it| Some(self.address(pid, time, it.checked_sub(1)?)? + 1));
                    let mut callers: Vec<_> = callers.collect();
                    callers.reverse();
                    let shared = previous
                        .iter()
                        .zip(&callers)
                        .take_while(|(old, new)| old == new)
                        .count();
                    batch.samples.push(Sample {
                        time: since(self.origin, time),
                        activity: Activity::Script,
                        pc,
                        shared: shared as u32,
                        callers: callers[shared..].to_vec(),
                    });
                    previous = callers;
                }
            }
            if batch.samples.len() == BATCH {
                self.write(std::mem::take(&mut batch), sink);
            }
        }
        self.write(batch, sink);
    }

    fn write(&mut self, batch: Samples, sink: &mut Sink) {
        let time = batch
            .samples
            .last()
            .map_or(self.now(), |sample| sample.time);
        let records = self.names.records.drain(..).chain([Record::Samples(batch)]);
        records.for_each(|record| sink.emit(time, record));
    }

    /// What stands for `address` in the trace, if it is in code at all.
    fn address(&mut self, pid: u32, time: u64, address: u64) -> Option<u64> {
        if let Some((jit, offset)) = self
            .jits
            .get_mut(&pid)
            .and_then(|it| it.find(address, time))
        {
            let start = jit
                .traced_at
                .get()
                .unwrap_or_else(|| self.names.place(self.originals.of(jit)));
            jit.traced_at.set(Some(start));
            return Some(start + offset);
        }
        let (mapping, offset) = self.mappings.get(&pid)?.get(address)?;
        let Some(path) = &mapping.path else {
            return Some(self.names.named(UNNAMED_CODE.to_owned(), true));
        };
        let offset = mapping.offset.wrapping_add(offset);
        Some(
            *self
                .natives
                .entry((path.clone(), offset))
                .or_insert_with(|| {
                    let table = self
                        .tables
                        .entry(path.clone())
                        .or_insert_with(|| Table::read(Path::new(&**path)));
                    let symbol = table
                        .as_ref()
                        .and_then(|table| table.find_by_offset(offset));
                    let file = || {
                        format!(
                            "[{}]",
                            crate::report::last_part(path).trim_matches(['[', ']'])
                        )
                    };
                    self.names
                        .named(symbol.map_or_else(file, |symbol| symbol.name), false)
                }),
        )
    }
}
