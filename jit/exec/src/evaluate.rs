//! Running a tool's expression as `eval` code. It runs like any other script code, so to leave no trace, do it in a fork.
//!
//! `eval` code can reach only contexts, so it gets a new one with copies of the variables that live in frames.

use std::rc::Rc;

use hotstep_bytecode::{Home, Scope, ScopeKind, Slot, SourceKind, Variable, VariableKind};
use hotstep_frontend::Goal;
use hotstep_layout::Value;
use hotstep_runtime::{Context, Rooted};

use crate::inspector::visible_variables;
use crate::reader::Rebuilt;
use crate::{Binding, Inspector, Location, VirtualFrame};

/// A value, or what was thrown. Either stays alive as long as the inspector.
pub type Completion = Result<Value, Value>;

pub(crate) struct Copies {
    pub variables: Vec<Variable>,
    pub values: Rooted,
    /// For those that can be assigned: the index of the copy, and where the original is.
    pub originals: Vec<(u32, VirtualFrame, Slot, Location)>,
}

impl Copies {
    pub fn add(&mut self, name: Rc<str>, kind: VariableKind, value: Value) -> u32 {
        let index = self.variables.len() as u32;
        self.variables.push(Variable {
            name,
            kind,
            home: Home::Context(index),
            assigned_once: false,
        });
        self.values.push(value);
        index
    }
}

impl Inspector<'_> {
    /// Runs `text` in a frame's scope, or else in the global one.
    pub fn evaluate(&mut self, frame: Option<&VirtualFrame>, text: &str) -> Completion {
        let copies = self.copy_variables(frame);
        self.run_with(&copies, frame, text).0
    }

    /// Runs `text` in the global scope, with these names added.
    pub fn evaluate_bound(&mut self, bindings: &[Binding], text: &str) -> Completion {
        let mut copies = self.copy_variables(None);
        for binding in bindings {
            copies.add(binding.name.clone(), binding.kind, binding.value());
        }
        self.run_with(&copies, None, text).0
    }

    pub(crate) fn copy_variables(&mut self, frame: Option<&VirtualFrame>) -> Copies {
        let mut copies = Copies {
            variables: Vec::new(),
            values: self.vm.list(),
            originals: Vec::new(),
        };
        let Some(frame) = frame else { return copies };
        if let Some(this) = self.receiver(frame) {
            copies.add("this".into(), VariableKind::This, this);
        }
        let module = self.module_frame(frame);
        let mut rebuilt = [Rebuilt::new(self.vm), Rebuilt::new(self.vm)];
        for it in visible_variables(frame) {
            if let Some((owner, slot)) = it.frame_slot(frame, module.as_ref())
                && let rebuilt = &mut rebuilt[usize::from(it.is_own)]
                && let Some((value, location)) = self.jit.read(self.vm, owner, slot, rebuilt)
            {
                let index = copies.add(it.variable.name.clone(), it.variable.kind, value);
                copies
                    .originals
                    .push((index, owner.clone(), slot, location));
            }
        }
        copies
    }

    /// Also gives the context that holds the copies.
    pub(crate) fn run_with(
        &mut self,
        copies: &Copies,
        frame: Option<&VirtualFrame>,
        text: &str,
    ) -> (Completion, Context) {
        let outer = frame.and_then(|frame| self.jit.read_plain(frame, Slot::CONTEXT));
        let context = Context::new(
            self.vm,
            outer.unwrap_or(Value::UNDEFINED),
            copies.values.len() as u32,
        );
        self.keep(context.value());
        for (index, &value) in (0..).zip(copies.values.iter()) {
            context.set(self.vm, index, value);
        }
        let scope = Some(Rc::new(Scope {
            kind: ScopeKind::Block,
            parent: frame.and_then(|frame| frame.scope()).cloned(),
            has_context: true,
            variables: copies.variables.clone(),
        }));
        let strict = frame.is_some_and(|frame| frame.function.header().strict);
        let goal = Goal::Eval { scope, strict };
        let jit = self.jit;
        let result = jit.with_spare_stack(self.vm, |vm| {
            let script = jit.load(vm, SourceKind::Eval, "<expression>", text.to_owned(), goal)?;
            let closure = jit.top_level(vm, &script, context.value());
            vm.call(closure, Value::UNDEFINED, &[])
        });
        let result = result.map_err(|_| self.vm.take_exception());
        self.keep(result.unwrap_or_else(|thrown| thrown));
        (result, context)
    }
}
