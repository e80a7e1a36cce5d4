//! Arming stop sites. It patches a nop into a call, and recompiles nothing, so it changes no decision of the JIT's.

use std::collections::BTreeSet;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, Op};
use hotstep_codegen::Preserving;
use hotstep_masm::{call_bytes, nop_bytes};
use hotstep_records::Isa;

use crate::Jit;
use crate::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StopPoint {
    pub function: FunctionId,
    pub offset: BytecodeOffset,
}

/// Which stop sites are armed, in all tiers, in every inlined copy, and in code that is compiled later.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StopFilter {
    pub all: bool,
    pub debugger_statements: bool,
    /// All the sites of these.
    pub functions: BTreeSet<FunctionId>,
    pub points: BTreeSet<StopPoint>,
}

impl Jit {
    pub(crate) fn set_stop_filter(&self, filter: StopFilter) {
        if *self.stop_filter.borrow() != filter {
            self.stop_filter.replace(filter);
            let all = self.code.borrow().all.clone();
            self.arm(&all);
        }
    }

    /// Makes the code's sites agree with the filter.
    pub(crate) fn arm(&self, codes: &[Rc<Code>]) {
        let filter = self.stop_filter.borrow();
        let mut patches = Vec::new();
        for code in codes {
            for (site, armed) in code
                .record
                .stop_sites
                .iter()
                .zip(code.armed.borrow_mut().iter_mut())
            {
                let (frame, offset) = (site.frame.0 as usize, site.offset);
                let function = code.record.frames[frame].function;
                let wanted = filter.all
                    || filter.functions.contains(&function)
                    || filter.points.contains(&StopPoint { function, offset })
                    || filter.debugger_statements
                        && code.functions[frame].bytecode().op(offset) == Op::Debugger;
                if std::mem::replace(armed, wanted) != wanted {
                    let (at, stub) = (code.pc(site.at), self.stubs().address(Preserving::Stop));
                    patches.push((
                        at,
                        if wanted {
                            call_bytes(Isa::HOST, at, stub)
                        } else {
                            nop_bytes(Isa::HOST)
                        },
                    ));
                }
            }
        }
        if !patches.is_empty() {
            self.code.borrow_mut().arena.write_all(&patches);
        }
    }
}
