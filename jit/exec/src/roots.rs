//! The collector's roots in the stack, in feedback and in code.

use hotstep_layout::Value;
use hotstep_runtime::{Tracer, Vm};

use crate::Jit;
use crate::function::Closures;
use crate::scripts::Script;
use crate::stack::Spot;

impl Jit {
    /// JavaScript frames are scanned exactly. What lies between them, Rust's frames and saved registers, is not.
    pub(crate) fn trace_stack(&self, vm: &Vm, tracer: &mut Tracer, stack_pointer: usize) {
        let mut scanned_to = stack_pointer;
        for frame in self.frames(vm) {
            tracer.script(frame.code.functions[0].template.script);
            let mut trace =
                |word: u32| tracer.value(Value::from_bits(self.stack_word(frame.word(word))));
            match frame.spot {
                Spot::Baseline { live_slots, .. } => (0..live_slots).for_each(trace),
                Spot::Safepoint(index) => {
                    frame.code.optimized().safepoints[index]
                        .pointers
                        .iter()
                        .for_each(|&word| trace(word));
                }
                // A guard has no pointer map.
                Spot::Exit(_) | Spot::Instruction(_) => continue,
            }
            self.scan_stack(tracer, scanned_to..frame.sp());
            scanned_to = frame.fp + 16;
        }
        self.scan_stack(tracer, scanned_to..self.stack.end);
    }

    pub(crate) fn trace_feedback_and_code(&self, tracer: &mut Tracer) {
        let young = self.young_roots.take();
        if !tracer.is_full() {
            return young.into_iter().for_each(|value| tracer.value(value));
        }
        let epoch = self.ageing.borrow().epoch;
        for script in self.scripts.all.borrow().values() {
            match script.mark {
                0 => self.trace_functions(tracer, script),
                mark if script.is_held(epoch) => tracer.script(mark),
                _ => {}
            }
        }
        for code in self
            .code
            .borrow()
            .all
            .iter()
            .filter(|code| code.is_optimized())
        {
            code.values.iter().for_each(|&value| tracer.value(value));
            code.shapes.iter().for_each(|&shape| tracer.shape(shape));
            code.functions
                .iter()
                .for_each(|it| tracer.script(it.template.script));
        }
        self.caches.trace(tracer, &self.functions.borrow());
    }

    pub(crate) fn trace_functions(&self, tracer: &mut Tracer, script: &Script) {
        let functions = self.functions.borrow();
        for function in script.owners().map(|owner| &functions[owner as usize]) {
            if let Closures::One(closure) = function.closures.get() {
                tracer.value(closure);
            }
            let Some(prepared) = function.prepared.get() else {
                continue;
            };
            prepared
                .constants
                .iter()
                .for_each(|&value| tracer.value(value));
            for site in &prepared.feedback.sites {
                match site.literal_shape() {
                    Some(shape) => tracer.shape(shape),
                    None => tracer.value(site.target.get()),
                }
            }
        }
    }
}
