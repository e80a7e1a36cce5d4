//! Generators, async functions and ES modules as tools see them: activations that leave the stack and come back.

use std::rc::Rc;

use hotstep_builtins::promise::Promise;
use hotstep_bytecode::coroutine::{Suspension, field};
use hotstep_bytecode::{FunctionId, FunctionKind, Op, Slot, Span};
use hotstep_layout::Value;
use hotstep_runtime::{Context, Rooted, ValueExt};

use crate::function::Function;
use crate::{Inspector, VirtualFrame};

/// One activation of a coroutine, which is known by its saved frame.
pub struct Suspendable {
    /// A list of one.
    saved: Rooted,
    function: Rc<Function>,
}

impl Function {
    pub(crate) fn can_suspend(&self) -> bool {
        self.header().coroutine.is_some() || self.header().kind == FunctionKind::EsModule
    }
}

/// The number of the `await` or `yield` that `ops` start with. It stores that in a local, which the way out copies to a field.
pub(crate) fn suspension_at(ops: &[Op]) -> Option<(i32, Slot)> {
    match *ops {
        [
            Op::SetField(field::SUSPENSION),
            Op::Int32(number),
            Op::SetLocal(local),
            ..,
        ] => Some((number, local)),
        _ => None,
    }
}

impl Suspendable {
    fn saved(&self) -> Context {
        Context::from_value(self.saved[0]).expect("a saved frame is a context")
    }

    /// A value that no other activation has while this one is kept alive.
    pub fn identity(&self) -> Value {
        self.saved[0]
    }

    pub fn function(&self) -> FunctionId {
        self.function.id()
    }

    /// Whether it is neither running nor finished.
    pub fn is_suspended(&self) -> bool {
        let why = self.saved().get(field::SUSPENSION).as_exact_int32();
        why.is_some_and(|why| why != Suspension::Finished as i32)
    }

    /// The `await` or `yield` at which it was last suspended.
    pub fn span(&self) -> Span {
        let bytecode = self.function.bytecode();
        let places = (0..bytecode.ops.len()).filter_map(|at| {
            let (number, local) = suspension_at(&bytecode.ops[at..])?;
            Some((at, number, local))
        });
        let mut places = places.peekable();
        let number = places.peek().and_then(|&(.., local)| {
            bytecode.ops.windows(2).find_map(|ops| match *ops {
                [Op::GetLocal(read), Op::SetField(field)] if read == local => {
                    self.saved().get(field).as_exact_int32()
                }
                _ => None,
            })
        });
        let place = places.find(|&(_, it, _)| Some(it) == number);
        place.map_or(bytecode.header.span, |(at, ..)| bytecode.spans[at])
    }
}

impl Inspector<'_> {
    /// `None` for a plain function.
    pub fn suspendable(&mut self, frame: &VirtualFrame) -> Option<Suspendable> {
        let saved = self.saved_frame(frame)?;
        self.suspendable_in(saved)
    }

    pub fn is_frame_of(&self, frame: &VirtualFrame, activation: &Suspendable) -> bool {
        self.saved_frame(frame)
            .is_some_and(|saved| saved.value() == activation.saved[0])
    }

    /// The async function that awaits this one, then the one that awaits that, and so on. Builtins are left out.
    pub fn awaiters(&mut self, activation: &Suspendable) -> Vec<Suspendable> {
        let (mut awaiters, mut saved) = (Vec::new(), activation.saved());
        // Async functions can await each other in a circle.
        let mut seen = rustc_hash::FxHashSet::from_iter([saved.value().bits()]);
        while let Some(awaiter) =
            Promise::from_value(saved.get(field::OWNER)).and_then(Promise::awaiter)
            && seen.insert(awaiter.value().bits())
        {
            awaiters.extend(
                self.suspendable_in(awaiter)
                    .filter(|it| !it.function.prepared().is_builtin),
            );
            saved = awaiter;
        }
        awaiters
    }

    fn saved_frame(&self, frame: &VirtualFrame) -> Option<Context> {
        let slot = frame
            .function
            .bytecode()
            .new_target
            .filter(|_| frame.function.can_suspend())?;
        self.jit
            .read_plain(frame, slot)
            .and_then(Context::from_value)
    }

    fn suspendable_in(&mut self, frame: Context) -> Option<Suspendable> {
        let function = self
            .jit
            .function_of(frame.get(field::CALLEE).as_function()?)?;
        let mut saved = self.vm.list::<Value>();
        saved.push(frame.value());
        Some(Suspendable { saved, function })
    }
}
