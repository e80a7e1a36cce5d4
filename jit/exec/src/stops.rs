//! Arming stop sites. It patches a nop into a call, and recompiles nothing, so it changes no decision of the JIT's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Op, SourceId};
use hotstep_codegen::Preserving;
use hotstep_masm::{call_bytes, nop_bytes};
use hotstep_records::Isa;

use crate::code::Code;
use crate::thunks::Site;
use crate::{Gate, Jit, Vigil};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StopPoint {
    pub function: FunctionId,
    pub offset: BytecodeOffset,
}

/// Which stop sites are armed, in all tiers, in every inlined copy, and in code that is compiled later.
#[derive(Clone, Default)]
pub struct StopFilter {
    /// All the sites of all sources but the `skipped`.
    pub all: bool,
    pub skipped: BTreeSet<SourceId>,
    pub debugger_statements: bool,
    /// All the sites of these.
    pub functions: BTreeSet<FunctionId>,
    /// These, unless all their gates are closed.
    pub points: BTreeMap<StopPoint, Vec<Rc<Gate>>>,
    /// All sites, unless each of these finds its expression unchanged.
    pub vigils: Vec<Rc<Vigil>>,
    /// Any instructions of functions.
    pub pcs: BTreeSet<u64>,
    /// The next instruction of a function that is no builtin.
    pub instruction: bool,
}

impl StopFilter {
    fn arms_as(&self, other: &StopFilter) -> bool {
        let gates = |it: &StopFilter| -> Vec<_> {
            let addresses = |gates: &[Rc<Gate>]| Vec::from_iter(gates.iter().map(Rc::as_ptr));
            let points = it.points.iter();
            points.map(|(&at, all)| (at, addresses(all))).collect()
        };
        (self.all, self.debugger_statements) == (other.all, other.debugger_statements)
            && (&self.skipped, &self.functions) == (&other.skipped, &other.functions)
            && (self.vigils.iter().map(Rc::as_ptr)).eq(other.vigils.iter().map(Rc::as_ptr))
            && gates(self) == gates(other)
    }
}

impl Jit {
    pub(crate) fn set_stop_filter(&self, filter: StopFilter) {
        let before = self.stop_filter.replace(filter);
        self.doubt_vigils();
        if !before.arms_as(&self.stop_filter.borrow()) {
            let all = self.code.borrow().all.clone();
            self.arm(&all);
        }
    }

    /// For whatever moves or ends a frame other than by a return, and for a collection.
    pub(crate) fn doubt_vigils(&self) {
        let filter = self.stop_filter.borrow();
        filter.vigils.iter().for_each(|vigil| vigil.doubt());
    }

    /// Makes the code's sites agree with the filter.
    pub(crate) fn arm(&self, codes: &[Rc<Code>]) {
        let (filter, mut patches) = (self.stop_filter.borrow(), Vec::new());
        for code in codes {
            let sites = code.record.stop_sites.iter();
            for (&site, armed) in sites.zip(code.armed.borrow_mut().iter_mut()) {
                let target = self.target(&filter, Site { code, site });
                if std::mem::replace(armed, target) != target {
                    let at = code.pc(site.at);
                    patches.push(match target {
                        0 => (at, nop_bytes(Isa::HOST)),
                        _ => (at, call_bytes(Isa::HOST, at, target)),
                    });
                }
            }
        }
        self.patch_under_traps(&patches);
    }

    /// What the site is to call; zero for nothing.
    fn target(&self, filter: &StopFilter, at: Site) -> usize {
        let (frame, offset) = (at.site.frame.0 as usize, at.site.offset);
        let function = at.code.record.frames[frame].function;
        let gates = filter.points.get(&StopPoint { function, offset });
        let is_stepped_in = !filter.skipped.contains(&function.source);
        if is_stepped_in && (filter.all || filter.functions.contains(&function))
            || filter.debugger_statements
                && at.code.functions[frame].bytecode().op(offset) == Op::Debugger
        {
            self.stubs().address(Preserving::Stop)
        } else if gates.is_some() || !filter.vigils.is_empty() {
            self.thunk(at, gates.map_or(&[], Vec::as_slice), &filter.vigils)
        } else {
            0
        }
    }
}
