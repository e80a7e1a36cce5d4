//! Freeing dead code: optimized code that was retired, and *transient* scripts, which are those of `eval`, `Function`
//! and `vm`, and files that are required anew.
//!
//! Nothing may depend on when a collection ran. So a collection frees only scripts that the shared tables do not
//! name: a plan keeps the scripts of its sites, optimized code those of its functions, and the cache of `eval` its
//! entries. It is counts that loosen those ties. Each megabyte of transient text starts an *epoch*, and a script that
//! has been unused for 2, 4, 8… epochs loses them all, whether it is dead or not. A live one learns them again.

use std::ops::Range;
use std::rc::Rc;

use hotstep_bytecode::SourceId;
use hotstep_masm::ARENA_SIZE;
use hotstep_records::{CodeId, Event, Freed};
use hotstep_runtime::{CollectionKind, Tracer, Vm};
use rustc_hash::FxHashSet;

use crate::Jit;
use crate::code::Code;
use crate::scripts::Script;

/// In the units of [`Script::weight`].
const EPOCH: usize = 1 << 20;
/// About what each of those units comes to in memory, as tree, bytecode, feedback and code.
const BYTES_PER_WEIGHT: usize = 8;
/// Freeing retired code walks the stack and all assumptions, which costs less than so many compilations.
const RETIRED_BATCH: u32 = 64;

#[derive(Default)]
pub(crate) struct Ageing {
    pub epoch: u64,
    /// Of the scripts that were loaded in this epoch.
    weight: usize,
    /// Since retired code was last freed.
    pub retirements: u32,
    /// The bytes of code that the last full collection left.
    live_code: usize,
}

impl Jit {
    /// A transient script has been loaded. May collect.
    pub(crate) fn count_transient(&self, vm: &mut Vm, script: &Script) {
        vm.add_external_bytes(BYTES_PER_WEIGHT * script.weight());
        let mut ageing = self.ageing.borrow_mut();
        ageing.weight += script.weight();
        if ageing.weight < EPOCH {
            return;
        }
        (ageing.epoch, ageing.weight) = (ageing.epoch + 1, 0);
        let (epoch, live_code) = (ageing.epoch, ageing.live_code);
        drop(ageing);
        self.loosen_unused(vm, epoch);
        // Beside a large heap, full collections are too rare for the arena.
        if self.code.borrow().arena.bytes_in_use() > live_code + (ARENA_SIZE - live_code) / 4 {
            vm.collect(CollectionKind::Full);
        }
    }

    fn loosen_unused(&self, vm: &mut Vm, epoch: u64) {
        for frame in self.frames(vm) {
            let functions = frame.code.functions.iter();
            functions.for_each(|function| function.script().used_in.set(epoch));
        }
        let is_due = |script: &Script| {
            let age = epoch - script.used_in.get();
            script.source.is_transient && age > 1 && age.is_power_of_two()
        };
        self.scripts.uncache(is_due);
        let all = self.code.borrow().all.clone();
        for code in all.iter().filter(|code| code.is_optimized()) {
            let function = &code.functions[0];
            if is_due(function.script()) {
                // It is no sign of bad speculation.
                let retirements = function.retirements.get();
                self.retire(
                    code,
                    "it may be dead, and much other code has been evaluated",
                );
                function.retirements.set(retirements);
            }
        }
        self.free_retired(vm);
        self.empty_sites(vm, |function| is_due(function.script()));
    }

    /// For a moment when nothing is about to jump to code that it has looked up.
    pub(crate) fn free_retired_if_due(&self, vm: &mut Vm) {
        if self.ageing.borrow().retirements >= RETIRED_BATCH {
            self.free_retired(vm);
        }
    }

    fn free_retired(&self, vm: &mut Vm) {
        self.ageing.borrow_mut().retirements = 0;
        let in_use = |pc| Some(self.code.borrow().returning_to(pc)?.record.id);
        let running: FxHashSet<_> = self.links(vm).filter_map(|it| in_use(it.pc)).collect();
        let is_dead = |code: &Code| code.is_retired.get() && !running.contains(&code.record.id);
        let addresses = self.free(is_dead, Vec::new());
        if !addresses.is_empty() {
            vm.forget_origins(&addresses);
            let is_installed = |id: &CodeId| self.code.borrow().find(*id).is_some();
            self.caches.retain_code(vm, is_installed);
            for function in self.functions.borrow().iter() {
                function.specialized.borrow_mut().retain(is_installed);
            }
        }
    }

    /// Ends a full collection. Gives the addresses of the code that went with the scripts, in order.
    pub(crate) fn free_unmarked_scripts(&self, tracer: &Tracer) -> Vec<Range<usize>> {
        let is_dead = |script: &Script| !tracer.is_script_marked(script.mark);
        let dead = self.scripts.remove(is_dead);
        let mut functions = self.functions.borrow_mut();
        for owner in dead.iter().flat_map(|script| script.owners()) {
            functions.remove(owner);
        }
        drop(functions);
        let addresses = self.free(
            |code| {
                code.functions
                    .first()
                    .is_some_and(|it| is_dead(it.script()))
            },
            dead.iter().map(|script| script.source.id).collect(),
        );
        self.ageing.borrow_mut().live_code = self.code.borrow().arena.bytes_in_use();
        addresses
    }

    fn free(&self, is_dead: impl Fn(&Code) -> bool, sources: Vec<SourceId>) -> Vec<Range<usize>> {
        let codes = self.code.borrow_mut().remove(is_dead);
        let extent =
            |code: &Rc<Code>| code.address()..code.address() + code.record.size as usize + 1;
        let mut addresses: Vec<_> = codes.iter().map(extent).collect();
        addresses.sort_unstable_by_key(|range| range.start);
        self.forget_traps(&addresses);
        if !(codes.is_empty() && sources.is_empty()) {
            self.emit(|| {
                let codes = codes.iter().map(|code| code.record.clone()).collect();
                Event::Freed(Freed { codes, sources })
            });
        }
        addresses
    }
}
