//! A promise's state, and how it comes to be settled: <https://tc39.es/ecma262/#sec-promise-abstract-operations>.

use std::cell::RefCell;

use hotstep_bytecode::coroutine::Resumption;
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Class, Context, JsObject, JsResult, Method, Original, Rooted, Tuple, Value, ValueExt, Vm,
};

use super::jobs::{Job, enqueue};
use crate::coroutine;

/// The fields of a promise. While it is pending, `RESULT` is its latest reaction, if it has one.
const FLAGS: u32 = 0;
const RESULT: u32 = 1;

const FULFILLED: i32 = 1;
const REJECTED: i32 = 2;
const HANDLED: i32 = 4;

/// The slots of a reaction, a context whose parent is the one before it.
const ON_FULFILLED: u32 = 0;
const ON_REJECTED: u32 = 1;
const TARGET: u32 = 2;

/// A value, or the reason for a rejection.
pub type Settlement = Result<Value, Value>;

/// Turns what was thrown into a reason.
pub fn caught(vm: &mut Vm, outcome: JsResult<Value>) -> Settlement {
    outcome.map_err(|_| vm.take_exception())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Promise(JsObject);

/// The promises that were rejected with no handler, since the host last looked.
#[derive(Default)]
struct Rejections(RefCell<Option<Rooted<JsObject>>>);

/// Those that still have no handler, oldest first.
pub fn take_unhandled_rejections(vm: &mut Vm) -> Option<Rooted<JsObject>> {
    let rejected = vm.extension::<Rejections>().0.take()?;
    let mut unhandled = vm.list();
    unhandled.extend(
        rejected
            .iter()
            .copied()
            .filter(|&promise| Promise(promise).flags() & HANDLED == 0),
    );
    Some(unhandled)
}

impl Promise {
    pub fn new(vm: &mut Vm) -> Promise {
        vm.class_prototype(Class::Promise);
        Promise(vm.new_object_with(vm.original(Original::PromiseModel).shape(), &[]))
    }

    pub(super) fn with_prototype(vm: &mut Vm, prototype: JsObject) -> Promise {
        Promise(vm.new_object_of(CellKind::Promise, Some(prototype)))
    }

    /// A new promise that is resolved with a value, or rejected.
    pub fn settled(vm: &mut Vm, settlement: Settlement) -> Promise {
        let promise = Promise::new(vm);
        promise.complete(vm, settlement);
        promise
    }

    pub fn from_value(value: Value) -> Option<Promise> {
        value.as_kind(CellKind::Promise).map(Promise)
    }

    pub fn value(self) -> Value {
        self.0.value()
    }

    pub(super) fn object(self) -> JsObject {
        self.0
    }

    fn flags(self) -> i32 {
        self.0.field(FLAGS).as_int32().unwrap_or(0)
    }

    fn add_flags(self, vm: &mut Vm, flags: i32) {
        self.0
            .set_field(vm, FLAGS, Value::int32(self.flags() | flags));
    }

    /// `None` while it is pending.
    pub fn settlement(self) -> Option<Settlement> {
        match self.flags() & (FULFILLED | REJECTED) {
            FULFILLED => Some(Ok(self.0.field(RESULT))),
            REJECTED => Some(Err(self.0.field(RESULT))),
            _ => None,
        }
    }

    /// The saved frame of the coroutine that was the last to await it, while it is pending.
    pub fn awaiter(self) -> Option<Context> {
        let latest = Context::from_value(self.0.field(RESULT));
        std::iter::successors(latest, |reaction| Context::from_value(reaction.parent()))
            .find_map(|reaction| Context::from_value(reaction.get(ON_FULFILLED)))
    }

    /// Its rejection will not be reported.
    pub fn mark_handled(self, vm: &mut Vm) {
        self.add_flags(vm, HANDLED);
    }

    /// Resolves or rejects a promise that has been neither. It may run a script's `then` getter.
    pub fn complete(self, vm: &mut Vm, settlement: Settlement) {
        let Some(thenable) = settlement.ok().and_then(Value::as_object) else {
            return self.settle(vm, settlement);
        };
        let then = match thenable == self.0 {
            true => Err(vm.type_error("Chaining cycle detected for promise #<Promise>")),
            false => thenable.get(vm, vm.names.then),
        };
        match caught(vm, then) {
            Ok(then) if then.is_callable() => {
                let both = Tuple::new(vm, &[thenable.value(), then]);
                enqueue(vm, Job::Thenable, self.value(), both.value());
            }
            Ok(_) => self.settle(vm, settlement),
            Err(reason) => self.settle(vm, Err(reason)),
        }
    }

    fn settle(self, vm: &mut Vm, settlement: Settlement) {
        let latest = Context::from_value(self.0.field(RESULT));
        self.0
            .set_field(vm, RESULT, settlement.unwrap_or_else(|reason| reason));
        self.add_flags(
            vm,
            if settlement.is_ok() {
                FULFILLED
            } else {
                REJECTED
            },
        );
        if settlement.is_err() && self.flags() & HANDLED == 0 {
            vm.extension::<Rejections>()
                .0
                .borrow_mut()
                .get_or_insert_with(|| vm.list())
                .push(self.0);
        }
        let Some(latest) = latest else { return };
        if Context::from_value(latest.parent()).is_none() {
            return schedule(vm, latest, settlement);
        }
        // Nothing allocates in the heap until all are in the queue.
        let reactions: smallvec::SmallVec<[Context; 4]> =
            std::iter::successors(Some(latest), |reaction| {
                Context::from_value(reaction.parent())
            })
            .collect();
        reactions
            .into_iter()
            .rev()
            .for_each(|reaction| schedule(vm, reaction, settlement));
    }

    /// <https://tc39.es/ecma262/#sec-performpromisethen>. A handler that is no function passes the settlement on.
    pub fn subscribe(
        self,
        vm: &mut Vm,
        on_fulfilled: Value,
        on_rejected: Value,
        target: Option<Capability>,
    ) {
        let settlement = self.settlement();
        let reaction = Context::new(
            vm,
            if settlement.is_none() {
                self.0.field(RESULT)
            } else {
                Value::UNDEFINED
            },
            3,
        );
        let target = target.map_or(Value::UNDEFINED, |target| target.0);
        for (slot, value) in [
            (ON_FULFILLED, on_fulfilled),
            (ON_REJECTED, on_rejected),
            (TARGET, target),
        ] {
            reaction.set(vm, slot, value);
        }
        match settlement {
            Some(settlement) => schedule(vm, reaction, settlement),
            None => self.0.set_field(vm, RESULT, reaction.value()),
        }
        self.mark_handled(vm);
    }

    /// Has a coroutine resumed with the settlement of `value`. Most are known already, and need no reaction.
    #[inline]
    pub(crate) fn wake_later(vm: &mut Vm, frame: Context, mut value: Value) -> JsResult<()> {
        if value.is_object() {
            let promise = Promise::awaiting(vm, value)?;
            let Some(Ok(result)) = promise.settlement() else {
                promise.subscribe(vm, frame.value(), Value::UNDEFINED, None);
                return Ok(());
            };
            value = result;
        }
        enqueue(vm, Job::Wake, frame.value(), value);
        Ok(())
    }

    /// Has `handlers`, which are closures over `context`, called with the value or with the reason.
    pub fn then_natively(
        self,
        vm: &mut Vm,
        handlers: &'static [Method; 2],
        context: Value,
        target: Option<Capability>,
    ) {
        let on_fulfilled = vm.native_closure(&handlers[0], context).value();
        let on_rejected = vm.native_closure(&handlers[1], context).value();
        self.subscribe(vm, on_fulfilled, on_rejected, target);
    }

    /// <https://tc39.es/ecma262/#sec-createresolvingfunctions>
    pub(super) fn resolving_functions(self, vm: &mut Vm) -> [Value; 2] {
        static FUNCTIONS: [Method; 2] = [
            Method::new("", 1, |vm, args| complete_once(vm, args, Ok(args.get(0)))),
            Method::new("", 1, |vm, args| complete_once(vm, args, Err(args.get(0)))),
        ];
        let shared = Context::new(vm, Value::UNDEFINED, 1);
        shared.set(vm, 0, self.value());
        [0, 1].map(|index| vm.native_closure(&FUNCTIONS[index], shared.value()).value())
    }
}

fn complete_once(vm: &mut Vm, args: Args, settlement: Settlement) -> JsResult<Value> {
    let shared =
        Context::from_value(args.callee.context()).expect("the two functions share a cell");
    if let Some(promise) = Promise::from_value(shared.get(0)) {
        shared.set(vm, 0, Value::UNDEFINED);
        promise.complete(vm, settlement);
    }
    Ok(Value::UNDEFINED)
}

fn schedule(vm: &mut Vm, reaction: Context, settlement: Settlement) {
    match settlement {
        Ok(value) => enqueue(vm, Job::Fulfilled, reaction.value(), value),
        Err(reason) => enqueue(vm, Job::Rejected, reaction.value(), reason),
    }
}

#[inline]
pub(super) fn wake(vm: &mut Vm, frame: Value, settlement: Settlement) -> JsResult<()> {
    let frame = Context::from_value(frame).expect("a saved frame is a context");
    match settlement {
        Ok(value) => coroutine::wake(vm, frame, Resumption::Next, value),
        Err(reason) => coroutine::wake(vm, frame, Resumption::Throw, reason),
    }
}

/// <https://tc39.es/ecma262/#sec-newpromisereactionjob>
pub(super) fn react(vm: &mut Vm, reaction: Value, settlement: Settlement) -> JsResult<()> {
    let reaction = Context::from_value(reaction).expect("the job is a reaction");
    if Context::from_value(reaction.get(ON_FULFILLED)).is_some() {
        return wake(vm, reaction.get(ON_FULFILLED), settlement);
    }
    let handler = reaction.get(if settlement.is_ok() {
        ON_FULFILLED
    } else {
        ON_REJECTED
    });
    let mut settlement = settlement;
    if handler.is_callable() {
        let outcome = vm.call(
            handler,
            Value::UNDEFINED,
            &[settlement.unwrap_or_else(|reason| reason)],
        );
        settlement = caught(vm, outcome);
    }
    match reaction.get(TARGET) {
        Value::UNDEFINED => Ok(()),
        target => Capability(target).complete(vm, settlement),
    }
}

/// <https://tc39.es/ecma262/#sec-newpromiseresolvethenablejob>
pub(super) fn follow(vm: &mut Vm, promise: Value, thenable_and_then: Value) {
    let promise = Promise::from_value(promise).expect("the job is about a promise");
    let parts = Tuple::from_value(thenable_and_then)
        .expect("the job has a tuple")
        .items();
    if let Some(source) = Promise::if_usual(vm, parts[0], parts[1]) {
        return source.subscribe(vm, Value::UNDEFINED, Value::UNDEFINED, Some(promise.into()));
    }
    let functions = promise.resolving_functions(vm);
    let outcome = vm.call(parts[1], parts[0], &functions);
    if let Err(reason) = caught(vm, outcome) {
        vm.call(functions[1], Value::UNDEFINED, &[reason]).ok();
    }
}

/// A promise and the means to settle it: a plain promise that no script can settle, or a tuple of any promise with its
/// `resolve` and `reject`.
#[derive(Clone, Copy)]
pub struct Capability(pub(super) Value);

impl From<Promise> for Capability {
    fn from(promise: Promise) -> Capability {
        Capability(promise.value())
    }
}

impl Capability {
    /// <https://tc39.es/ecma262/#sec-newpromisecapability>. It is to be completed at most once.
    pub fn new(vm: &mut Vm, constructor: Value) -> JsResult<Capability> {
        if constructor == vm.class_constructor(Class::Promise).value() {
            return Ok(Promise::new(vm).into());
        }
        let parts = Capability::with_functions(vm, constructor)?;
        Ok(Capability(Tuple::new(vm, &parts).value()))
    }

    /// The promise, `resolve` and `reject`.
    pub fn with_functions(vm: &mut Vm, constructor: Value) -> JsResult<[Value; 3]> {
        static EXECUTOR: Method = Method::new("", 2, |vm, args| {
            let kept = Context::from_value(args.callee.context()).expect("the executor has a cell");
            if !(0..2).all(|slot| kept.get(slot).is_undefined()) {
                return Err(vm.type_error(
                    "Promise executor has already been invoked with non-undefined arguments",
                ));
            }
            (0..2).for_each(|slot| kept.set(vm, slot, args.get(slot as usize)));
            Ok(Value::UNDEFINED)
        });
        if constructor == vm.class_constructor(Class::Promise).value() {
            let promise = Promise::new(vm);
            let [resolve, reject] = promise.resolving_functions(vm);
            return Ok([promise.value(), resolve, reject]);
        }
        let kept = Context::new(vm, Value::UNDEFINED, 2);
        (0..2).for_each(|slot| kept.set(vm, slot, Value::UNDEFINED));
        let executor = vm.native_closure(&EXECUTOR, kept.value()).value();
        let promise = vm.construct(constructor, &[executor], constructor)?;
        if !(0..2).all(|slot| kept.get(slot).is_callable()) {
            return Err(vm.type_error("Promise resolve or reject function is not callable"));
        }
        Ok([promise, kept.get(0), kept.get(1)])
    }

    pub fn promise(self) -> Value {
        Tuple::from_value(self.0).map_or(self.0, |parts| parts.items()[0])
    }

    pub fn complete(self, vm: &mut Vm, settlement: Settlement) -> JsResult<()> {
        let Some(parts) = Tuple::from_value(self.0) else {
            Promise::from_value(self.0)
                .expect("it is one or the other")
                .complete(vm, settlement);
            return Ok(());
        };
        let function = parts.items()[if settlement.is_ok() { 1 } else { 2 }];
        vm.call(
            function,
            Value::UNDEFINED,
            &[settlement.unwrap_or_else(|reason| reason)],
        )
        .map(drop)
    }
}
