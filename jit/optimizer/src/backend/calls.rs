//! Emits calls. The allocator has put their operands in the convention's registers.

use hotstep_layout::cell::function;
use hotstep_masm::Mem;
use hotstep_masm::Width::{W32, W64};

use super::emit::Generator;
use super::lower::outgoing_arguments;
use crate::graph::{Node, Op, Target};

impl Generator<'_, '_, '_> {
    pub fn call(&mut self, node: &Node) {
        let (abi, outgoing) = (self.e.abi, self.stack(0));
        match node.op {
            Op::Math(function) => return self.e.call_routine(function),
            Op::Helper(helper) => self.e.call_routine(helper),
            Op::Slow {
                path,
                site,
                in_memory,
                ..
            } => {
                if in_memory {
                    self.e.lea(abi.operand(0), outgoing);
                }
                self.e.mov(W64, abi.site(), site);
                self.e.call_routine(path);
            }
            Op::Call { target, forwards } => {
                if !forwards {
                    self.e.lea(abi.argument_address(), outgoing);
                    self.e
                        .mov(W32, abi.argument_count(), outgoing_arguments(node).len());
                }
                match target {
                    Target::Unknown(site) => self.e.call_any(site),
                    Target::Template(template) => self.e.call_template(template),
                    Target::Helper(helper) => self.e.call_routine(helper),
                    Target::Function => {
                        self.e
                            .mov(W64, abi.spare[1], Mem::at(abi.callee(), function::TEMPLATE));
                        self.e.call(Mem::at(abi.spare[1], function::ENTRY));
                    }
                }
            }
            op => unreachable!("{op:?} is no call"),
        }
        let tag = self.safepoint();
        self.e.safepoint(tag);
    }
}
