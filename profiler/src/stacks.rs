//! Turns the handler's raw samples into those of a trace: whole stacks, with every address named.

use crate::address_map::AddressMap;
use crate::excerpts::Excerpts;
use crate::sampling::{self, RawSample};
use crate::symbols::Symbols;
use hotstep_records::{CodeRecord, UnwindRule, entry_at};
use hotstep_runtime::Activity as EngineActivity;
use hotstep_trace::{Activity, BuiltinIndex, Micros, Record, Sample, Translator};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) struct Stacks {
    pub excerpts: Excerpts,
    symbols: Symbols,
    /// The symbols and builtins that the trace has.
    named: AddressMap<()>,
    builtins: FxHashMap<EngineActivity, BuiltinIndex>,
    /// The callers of the last sample, and room for the next one's. Outermost first.
    previous: Vec<u64>,
    current: Vec<u64>,
}

impl Stacks {
    pub fn new() -> Stacks {
        Stacks {
            excerpts: Excerpts::default(),
            symbols: Symbols::of_this_process(),
            named: AddressMap::default(),
            builtins: FxHashMap::default(),
            previous: Vec::new(),
            current: Vec::new(),
        }
    }

    pub fn add_code(&mut self, code: &Rc<CodeRecord>) {
        if self.excerpts.add_code(code) {
            // An equal return address may now mean another caller.
            self.previous.clear();
        }
    }

    pub fn remove_code(&mut self, code: &CodeRecord) {
        self.excerpts.remove_code(code);
        self.previous.clear();
    }

    /// Adds to `names`, and to the excerpts that are due, what must come before the sample.
    pub fn complete(
        &mut self,
        raw: &RawSample,
        chain: &[u64],
        time: Micros,
        translator: &mut Translator,
        names: &mut Vec<Record>,
    ) -> Sample {
        // Code that has no frame of its own yet, or no longer, has a caller that is not in the chain.
        let missing = match self.excerpts.code_at(raw.pc) {
            Some((code, offset)) => match entry_at(&code.unwind, offset) {
                Some(UnwindRule::NoFrame) => Some(raw.unpushed_return),
                Some(UnwindRule::RecordPushed) => Some(raw.pushed_return),
                Some(UnwindRule::Framed) | None => None,
            },
            None => {
                names.extend(self.name(raw.pc));
                None
            }
        };
        self.current.clear();
        self.current
            .extend(chain.iter().rev().copied().chain(missing));
        let shared = self
            .previous
            .iter()
            .zip(&self.current)
            .take_while(|(old, new)| old == new)
            .count();
        let callers = self.current[shared..].to_vec();
        let calls = callers.iter().map(|caller| caller.wrapping_sub(1));
        calls
            .chain([raw.pc])
            .for_each(|address| self.excerpts.cover(address, translator));
        std::mem::swap(&mut self.previous, &mut self.current);
        let activity = self.activity(raw.activity, names);
        Sample {
            time,
            activity,
            pc: raw.pc,
            shared: shared as u32,
            callers,
        }
    }

    fn name(&mut self, pc: u64) -> Option<Record> {
        if self.named.get(pc).is_some() {
            return None;
        }
        let symbol = self.symbols.find(pc)?;
        self.named.insert(symbol.address, symbol.size, ());
        Some(Record::Symbol(symbol))
    }

    fn activity(&mut self, raw: u64, names: &mut Vec<Record>) -> Activity {
        let next = BuiltinIndex(self.builtins.len() as u32);
        match EngineActivity(raw as usize) {
            _ if raw == RawSample::PROFILER => Activity::Profiler,
            EngineActivity::SCRIPT => Activity::Script,
            EngineActivity::COMPILER => Activity::Compiler,
            EngineActivity::COLLECTOR => Activity::Collector,
            builtin => Activity::Builtin(*self.builtins.entry(builtin).or_insert_with(|| {
                // SAFETY: it is no constant, and a profile's last drain comes before its engine goes.
                let name = unsafe { sampling::builtin_name(builtin) };
                names.push(Record::Builtin { name });
                next
            })),
        }
    }
}
