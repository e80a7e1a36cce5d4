//! Running a graph of modules in order, with cycles and top-level `await`:
//! <https://tc39.es/ecma262/#sec-moduleevaluation>.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use hotstep_builtins::coroutine::resume;
use hotstep_builtins::promise::Promise;
use hotstep_bytecode::coroutine::Resumption;
use hotstep_runtime::{Args, JsResult, Method, Value, Vm};

use super::{Body, Module, ModuleId, Registry, module, namespace, pinned};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    #[default]
    Linked,
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

#[derive(Default)]
pub struct Evaluation {
    status: Cell<Status>,
    error: Cell<Option<Value>>,
    /// The least position in the stack of a module that this one can reach.
    ancestor: Cell<usize>,
    cycle_root: Cell<Option<ModuleId>>,
    /// While it waits or awaits: its place in the order in which modules came to.
    async_order: Cell<Option<u32>>,
    pending_dependencies: Cell<u32>,
    async_parents: RefCell<Vec<ModuleId>>,
    promise: Cell<Option<Promise>>,
}

impl Evaluation {
    pub fn is_in_progress(&self) -> bool {
        self.status.get() == Status::Evaluating
    }
}

impl Module {
    fn awaits(&self) -> bool {
        matches!(&self.body, Body::Source { loaded, .. } if loaded.interface().has_top_level_await)
    }

    fn cycle_root(self: &Rc<Module>, vm: &mut Vm) -> Rc<Module> {
        self.evaluation
            .cycle_root
            .get()
            .map_or_else(|| self.clone(), |root| module(vm, root))
    }

    /// Gives a promise if it awaits.
    fn execute(self: &Rc<Module>, vm: &mut Vm) -> JsResult<Value> {
        let Body::Source { frame, .. } = &self.body else {
            return self.run_foreign(vm).map(|()| Value::UNDEFINED);
        };
        namespace::fill_cells(vm, std::slice::from_ref(self));
        namespace::copy_values(vm);
        Ok(resume(
            vm,
            *frame.get().expect("it is linked"),
            Resumption::Next,
            Value::UNDEFINED,
        )?
        .0)
    }

    fn execute_async(self: &Rc<Module>, vm: &mut Vm) -> JsResult<()> {
        static HANDLERS: [Method; 2] = [
            Method::new("", 0, |vm, args| {
                handled_module(vm, args).fulfilled(vm);
                Ok(Value::UNDEFINED)
            }),
            Method::new("", 1, |vm, args| {
                handled_module(vm, args).rejected(vm, args.get(0));
                Ok(Value::UNDEFINED)
            }),
        ];
        let promise = Promise::from_value(self.execute(vm)?)
            .expect("a module that awaits is an async function");
        promise.then_natively(vm, &HANDLERS, Value::int32(self.id.0 as i32), None);
        Ok(())
    }

    fn finish(&self, vm: &mut Vm, error: Option<Value>) {
        let own = &self.evaluation;
        own.status.set(Status::Evaluated);
        own.async_order.set(None);
        own.error.set(error.map(|error| pinned(vm, error)));
        if let Some(promise) = own
            .promise
            .get()
            .filter(|promise| promise.settlement().is_none())
        {
            promise.complete(vm, error.map_or(Ok(Value::UNDEFINED), Err));
        }
    }

    /// <https://tc39.es/ecma262/#sec-async-module-execution-fulfilled>
    fn fulfilled(self: &Rc<Module>, vm: &mut Vm) {
        if self.evaluation.status.get() == Status::Evaluated {
            return;
        }
        self.finish(vm, None);
        namespace::copy_values(vm);
        let (mut ready, mut released) = (Vec::new(), vec![self.clone()]);
        while let Some(child) = released.pop() {
            for parent in child
                .evaluation
                .async_parents
                .borrow()
                .iter()
                .map(|&id| module(vm, id))
                .collect::<Vec<_>>()
            {
                let waiting = &parent.evaluation.pending_dependencies;
                if waiting.get() > 0
                    && parent.cycle_root(vm).evaluation.error.get().is_none()
                    && waiting.replace(waiting.get() - 1) == 1
                {
                    released.extend((!parent.awaits()).then(|| parent.clone()));
                    ready.push(parent);
                }
            }
        }
        ready.sort_by_key(|parent| parent.evaluation.async_order.get());
        for parent in ready {
            let outcome = match parent.evaluation.status.get() {
                Status::Evaluated => Ok(()),
                _ if parent.awaits() => parent.execute_async(vm),
                _ => parent.execute(vm).map(|_| parent.finish(vm, None)),
            };
            if outcome.is_err() {
                let error = vm.take_exception();
                parent.rejected(vm, error);
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-async-module-execution-rejected>
    fn rejected(&self, vm: &mut Vm, error: Value) {
        if self.evaluation.status.get() != Status::Evaluated {
            self.finish(vm, Some(error));
            for parent in self.evaluation.async_parents.take() {
                module(vm, parent).rejected(vm, error);
            }
        }
    }

    /// <https://tc39.es/ecma262/#sec-innermoduleevaluation>
    fn visit(self: &Rc<Module>, vm: &mut Vm, stack: &mut Vec<Rc<Module>>) -> JsResult<()> {
        let own = &self.evaluation;
        if own.status.get() != Status::Linked {
            return own.error.get().map_or(Ok(()), |error| Err(vm.throw(error)));
        }
        vm.check_stack()?;
        let position = stack.len();
        own.status.set(Status::Evaluating);
        own.ancestor.set(position);
        stack.push(self.clone());
        for &id in self.requested() {
            let mut required = module(vm, id);
            required.visit(vm, stack)?;
            if required.evaluation.is_in_progress() {
                // One that a `require` further out is running is on another stack.
                if stack.iter().rev().any(|on| on.id == id) {
                    own.ancestor
                        .set(own.ancestor.get().min(required.evaluation.ancestor.get()));
                }
            } else {
                required = required.cycle_root(vm);
                required.visit(vm, stack)?;
            }
            if required.evaluation.async_order.get().is_some() {
                own.pending_dependencies
                    .set(own.pending_dependencies.get() + 1);
                required.evaluation.async_parents.borrow_mut().push(self.id);
            }
        }
        if own.pending_dependencies.get() > 0 || self.awaits() {
            let order = &vm.extension::<Registry>().async_order;
            own.async_order.set(Some(order.replace(order.get() + 1)));
            if own.pending_dependencies.get() == 0 {
                self.execute_async(vm)?;
            }
        } else {
            self.execute(vm)?;
        }
        if own.ancestor.get() == position {
            for member in stack.drain(position..) {
                let is_async = member.evaluation.async_order.get().is_some();
                member.evaluation.status.set(if is_async {
                    Status::EvaluatingAsync
                } else {
                    Status::Evaluated
                });
                member.evaluation.cycle_root.set(Some(self.id));
            }
        }
        Ok(())
    }
}

fn handled_module(vm: &mut Vm, args: Args) -> Rc<Module> {
    module(
        vm,
        ModuleId(args.callee.context().as_int32().expect("it is an id") as usize),
    )
}

/// Runs a linked module, unless it has been, and all that it imports.
pub fn evaluate(vm: &mut Vm, id: ModuleId) -> Promise {
    let root = module(vm, id).cycle_root(vm);
    if let Some(promise) = root.evaluation.promise.get() {
        return promise;
    }
    let (promise, mut stack) = (Promise::new(vm), Vec::new());
    vm.pin(promise.value());
    root.evaluation.promise.set(Some(promise));
    if root.visit(vm, &mut stack).is_err() {
        let error = vm.take_exception();
        stack
            .iter()
            .chain([&root])
            .for_each(|member| member.finish(vm, Some(error)));
    } else if root.evaluation.status.get() == Status::Evaluated {
        root.finish(vm, None);
    }
    namespace::copy_values(vm);
    promise
}

/// Whether a module, or one that it imports, has a top-level `await`.
pub fn will_await(vm: &mut Vm, id: ModuleId) -> bool {
    let (mut seen, mut pending) = (HashSet::from([id]), vec![id]);
    while let Some(next) = pending.pop().map(|id| module(vm, id)) {
        if next.awaits() {
            return true;
        }
        pending.extend(next.requested().iter().filter(|&&id| seen.insert(id)));
    }
    false
}
