//! Running a tool's expression as `eval` code. It runs like any other script code, so to leave no trace, do it in a fork.
//!
//! `eval` code can reach only contexts, so it gets a new one with copies of the variables that live in frames.

use std::rc::Rc;

use hotstep_bytecode::{Home, Scope, ScopeKind, Slot, SourceKind, Variable, VariableKind};
use hotstep_frontend::Goal;
use hotstep_layout::Value;
use hotstep_runtime::{Class, Context, JsObject, Rooted, ValueExt, Vm};

use crate::inspector::visible_variables;
use crate::{Binding, Inspector, VirtualFrame};

/// A value, or what was thrown. Either stays alive as long as the inspector.
pub type Completion = Result<Value, Value>;

pub(crate) struct Copies {
    pub variables: Vec<Variable>,
    pub values: Rooted,
    /// Those of `with` statements that live in the frame, innermost first.
    pub objects: Rooted,
    /// For those that can be assigned: the index of the copy, and where the original is.
    pub originals: Vec<(u32, VirtualFrame, Slot)>,
}

impl Copies {
    pub fn add(&mut self, name: Rc<str>, kind: VariableKind, value: Value) -> u32 {
        let index = self.variables.len() as u32;
        self.variables.push(Variable {
            name,
            kind,
            home: Home::Context(index),
            assigned_once: false,
            declared_at: None,
        });
        self.values.push(value);
        index
    }
}

/// The frame or one of its contexts keeps it alive.
struct WithObject {
    object: JsObject,
    /// How many scopes lie inside its own.
    depth: u32,
    is_in_frame: bool,
}

/// The same scopes without the objects of `with` statements that `eval` code cannot reach.
fn without_frame_objects(scope: &Scope) -> Rc<Scope> {
    let mut variables = scope.variables.clone();
    variables.retain(|it| {
        !matches!(
            (it.kind, it.home),
            (VariableKind::WithObject, Home::Frame(_))
        )
    });
    Rc::new(Scope {
        parent: scope.parent.as_deref().map(without_frame_objects),
        variables,
        ..*scope
    })
}

fn scope_of_object(parent: Option<Rc<Scope>>) -> Rc<Scope> {
    Rc::new(Scope {
        kind: ScopeKind::Block,
        parent,
        has_context: true,
        variables: vec![Variable {
            name: "<with>".into(),
            kind: VariableKind::WithObject,
            home: Home::Context(0),
            assigned_once: false,
            declared_at: None,
        }],
    })
}

impl Inspector<'_> {
    /// Runs `text` in a frame's scope, or else in the global one.
    pub fn evaluate(&mut self, frame: Option<&VirtualFrame>, text: &str) -> Completion {
        if frame.is_some_and(|it| it.is_at_instruction() && !self.has_context(it)) {
            let why = "the frame's context is not known at this instruction";
            let _ = self.vm.throw_error(Class::ReferenceError, why);
            return Err(self.vm.take_exception());
        }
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
            objects: self.vm.list(),
            originals: Vec::new(),
        };
        let Some(frame) = frame else { return copies };
        if let Some(this) = self.receiver(frame) {
            copies.add("this".into(), VariableKind::This, this);
        }
        let module = self.module_frame(frame);
        let objects = self.with_objects(frame);
        let in_frame = objects.iter().filter(|it| it.is_in_frame);
        copies.objects.extend(in_frame.map(|it| it.object.value()));
        for it in visible_variables(frame) {
            // A copy comes before every object, so one that an object hides must be left out.
            let mut before = objects.iter().take_while(|with| with.depth < it.scopes_out);
            if !before.any(|with| self.binds(with.object, &it.variable.name))
                && let Some((owner, slot)) = it.frame_slot(frame, module.as_ref())
                && let Some((value, _)) = self.jit.read(self.vm, owner, slot)
            {
                let index = copies.add(it.variable.name.clone(), it.variable.kind, value);
                copies.originals.push((index, owner.clone(), slot));
            }
        }
        copies
    }

    fn has_context(&mut self, frame: &VirtualFrame) -> bool {
        self.jit.read(self.vm, frame, Slot::CONTEXT).is_some()
    }

    /// Innermost first. Those of other functions lie outside all of the frame's variables.
    fn with_objects(&mut self, frame: &VirtualFrame) -> Vec<WithObject> {
        let (mut objects, mut contexts) = (Vec::new(), 0);
        for (depth, scope) in (0..).zip(frame.scope().into_iter().flat_map(|it| it.chain())) {
            for variable in scope
                .variables
                .iter()
                .filter(|it| it.kind == VariableKind::WithObject)
            {
                let value = match variable.home {
                    Home::Frame(slot) => self.jit.read(self.vm, frame, slot).map(|it| it.0),
                    Home::Context(index) | Home::Cell(index) => {
                        self.context(frame, contexts).map(|it| it.get(index))
                    }
                };
                objects.extend(value.and_then(Value::as_object).map(|object| WithObject {
                    object,
                    depth,
                    is_in_frame: matches!(variable.home, Home::Frame(_)),
                }));
            }
            contexts += u32::from(scope.has_context);
        }
        objects
    }

    /// Whether a `with` statement's object has the name. A proxy is not asked.
    fn binds(&mut self, object: JsObject, name: &str) -> bool {
        let key = self.vm.key(name);
        let value_of = |vm: &mut Vm, it: JsObject, key| it.lookup(vm, key)?.value();
        let unscopables = self.vm.symbols.unscopables;
        let hidden = value_of(self.vm, object, unscopables).and_then(Value::as_object);
        object.lookup(self.vm, key).is_some()
            && !hidden
                .and_then(|it| value_of(self.vm, it, key))
                .is_some_and(Value::to_boolean)
    }

    /// Also gives the context that holds the copies.
    pub(crate) fn run_with(
        &mut self,
        copies: &Copies,
        frame: Option<&VirtualFrame>,
        text: &str,
    ) -> (Completion, Context) {
        let outer = frame.and_then(|frame| Some(self.jit.read(self.vm, frame, Slot::CONTEXT)?.0));
        let (mut outer, mut parent) = (
            outer.unwrap_or(Value::UNDEFINED),
            frame.and_then(|it| it.scope()).cloned(),
        );
        if !copies.objects.is_empty() {
            parent = parent.as_deref().map(without_frame_objects);
        }
        for &object in copies.objects.iter().rev() {
            let holder = Context::new(self.vm, outer, 1);
            holder.set(self.vm, 0, object);
            (outer, parent) = (holder.value(), Some(scope_of_object(parent)));
        }
        let context = Context::new(self.vm, outer, copies.values.len() as u32);
        self.keep(context.value());
        for (index, &value) in (0..).zip(copies.values.iter()) {
            context.set(self.vm, index, value);
        }
        let scope = Some(Rc::new(Scope {
            kind: ScopeKind::Block,
            parent,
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
