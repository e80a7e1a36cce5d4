//! `setTimeout`, `setInterval` and `setImmediate`, and the objects that they return.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use hotstep_builtins::promise::enqueue_job;
use hotstep_layout::CellKind;
use hotstep_runtime::{
    Args, Attributes, JsObject, JsResult, JsSymbol, Lazy, Method, PropertyKey, Rooted, Tuple,
    Value, ValueExt, Vm,
};

use super::{event_loop, invalid_type};

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&[
        "setTimeout",
        "clearTimeout",
        "setInterval",
        "clearInterval",
        "setImmediate",
        "clearImmediate",
        "queueMicrotask",
    ])
    .privates(&[ORIGINALS]);

/// An object of the functions, whatever a script does to the globals.
const ORIGINALS: &str = "$timers";

const FUNCTIONS: &[Method] = &[
    Method::new("setTimeout", 5, |vm, args| start(vm, args, Kind::Timeout)),
    Method::new("clearTimeout", 1, |vm, args| clear(vm, args.get(0))),
    Method::new("setInterval", 5, |vm, args| start(vm, args, Kind::Interval)),
    Method::new("clearInterval", 1, |vm, args| clear(vm, args.get(0))),
    Method::new("setImmediate", 4, |vm, args| {
        start(vm, args, Kind::Immediate)
    }),
    Method::new("clearImmediate", 1, |vm, args| clear(vm, args.get(0))),
];

const QUEUE_MICROTASK: Method = Method::new("queueMicrotask", 1, |vm, args| {
    let callback = expect_callback(vm, args.get(0))?;
    enqueue_job(vm, callback, None);
    Ok(Value::UNDEFINED)
});

const METHODS: &[Method] = &[
    Method::new("ref", 0, |vm, args| keep_alive(vm, args.this, true)),
    Method::new("unref", 0, |vm, args| keep_alive(vm, args.this, false)),
    Method::new("hasRef", 0, |vm, args| {
        Ok(Timer::of(vm, args.this)
            .is_some_and(|timer| timer.keeps_alive)
            .into())
    }),
    Method::new("refresh", 0, |vm, args| {
        if let Some(timer) = Timer::of(vm, args.this).filter(|timer| !timer.is_cleared) {
            unschedule(vm, timer.id);
            schedule(vm, args.this, timer);
        }
        Ok(args.this)
    }),
    Method::new("close", 0, |vm, args| {
        clear(vm, args.this).map(|_| args.this)
    }),
    Method::new("[Symbol.dispose]", 0, |vm, args| clear(vm, args.this)),
    Method::new("[Symbol.toPrimitive]", 0, |vm, args| {
        Ok(Timer::of(vm, args.this).map_or(Value::NAN, |timer| Value::number(timer.id as f64)))
    }),
];

const PROTOTYPES: [(&str, Method); 2] = [
    (
        "$timeoutPrototype",
        Method::new("Timeout", 5, |_, _| Ok(Value::UNDEFINED)),
    ),
    (
        "$immediatePrototype",
        Method::new("Immediate", 2, |_, _| Ok(Value::UNDEFINED)),
    ),
];
const STATE_KEY: &str = "$timerState";

fn install(vm: &mut Vm) {
    let originals = vm.new_object();
    vm.define_private(ORIGINALS, originals.value());
    for method in FUNCTIONS.iter().chain([&QUEUE_MICROTASK]) {
        let function = vm.new_function(method).value();
        for owner in [vm.global_object(), originals] {
            vm.define_value(owner, method.name(), function, Attributes::DEFAULT);
        }
    }
    for (private, constructor) in PROTOTYPES {
        let (prototype, constructor) = (vm.new_object(), vm.new_function(&constructor).value());
        vm.define_value(prototype, "constructor", constructor, Attributes::HIDDEN);
        vm.define_methods(prototype, METHODS);
        vm.define_private(private, prototype.value());
    }
    let name = vm.string("timer");
    let key = JsSymbol::new_private(vm, name).value();
    vm.define_private(STATE_KEY, key);
}

pub fn expect_callback(vm: &mut Vm, callback: Value) -> JsResult<Value> {
    match callback.is_callable() {
        true => Ok(callback),
        false => Err(invalid_type(vm, "callback", "of type function", callback)),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Timeout,
    Interval,
    Immediate,
}

/// What a timer's object holds, as a tuple under a private key.
#[derive(Clone, Copy)]
struct Timer {
    id: u64,
    kind: Kind,
    delay: u64,
    keeps_alive: bool,
    is_cleared: bool,
    /// A tuple of the callback and its arguments.
    call: Value,
}

impl Timer {
    fn key(vm: &Vm) -> PropertyKey {
        PropertyKey::from_word(vm.built_private(STATE_KEY).expect("timers are installed"))
    }

    fn of(vm: &mut Vm, object: Value) -> Option<Timer> {
        let state =
            Tuple::from_value(object.as_object()?.own(vm, Timer::key(vm))?.value()?)?.items();
        let number = |index: usize| state[index].as_number().unwrap_or_default() as u64;
        let kind = [Kind::Timeout, Kind::Interval, Kind::Immediate][number(1) as usize];
        Some(Timer {
            id: number(0),
            kind,
            delay: number(2),
            keeps_alive: state[3].to_boolean(),
            is_cleared: state[4].to_boolean(),
            call: state[5],
        })
    }

    fn store(self, vm: &mut Vm, object: JsObject) {
        let [id, kind, delay] =
            [self.id, self.kind as u64, self.delay].map(|n| Value::number(n as f64));
        let state = Tuple::new(
            vm,
            &[
                id,
                kind,
                delay,
                self.keeps_alive.into(),
                self.is_cleared.into(),
                self.call,
            ],
        );
        object.define(vm, Timer::key(vm), state.value(), Attributes::WRITABLE);
    }
}

/// When a timer is due, in milliseconds, then the order of scheduling. An immediate is due at zero.
type Turn = (u64, u64);

#[derive(Default)]
pub struct Timers {
    counter: Cell<u64>,
    /// Each with its id.
    timeouts: RefCell<BTreeMap<Turn, u64>>,
    immediates: RefCell<BTreeMap<Turn, u64>>,
    /// By id, the turn and the object of each timer that is scheduled.
    scheduled: RefCell<BTreeMap<u64, (Turn, Rooted)>>,
    keeping_alive: RefCell<BTreeSet<u64>>,
}

fn start(vm: &mut Vm, args: Args, kind: Kind) -> JsResult<Value> {
    let mut call = vm.list();
    call.push(expect_callback(vm, args.get(0))?);
    call.extend(
        args.rest(if kind == Kind::Immediate { 1 } else { 2 })
            .iter()
            .copied(),
    );
    let delay = if kind == Kind::Immediate {
        0.0
    } else {
        vm.to_number(args.get(1))?
    };
    let delay = if (1.0..=f64::from(i32::MAX)).contains(&delay) {
        delay as u64
    } else {
        1
    };
    let prototype = vm
        .built_private(PROTOTYPES[usize::from(kind == Kind::Immediate)].0)
        .and_then(Value::as_object);
    let (object, id) = (
        vm.new_object_of(CellKind::Object, prototype),
        vm.extension::<Timers>().next_number(),
    );
    let timer = Timer {
        id,
        kind,
        delay,
        keeps_alive: true,
        is_cleared: false,
        call: Tuple::new(vm, &call).value(),
    };
    timer.store(vm, object);
    schedule(vm, object.value(), timer);
    Ok(object.value())
}

fn schedule(vm: &mut Vm, object: Value, timer: Timer) {
    let timers = vm.extension::<Timers>();
    let (queue, due) = match timer.kind {
        Kind::Immediate => (&timers.immediates, 0),
        _ => (&timers.timeouts, event_loop::now(vm) + timer.delay),
    };
    let (turn, mut kept) = ((due, timers.next_number()), vm.list());
    kept.push(object);
    queue.borrow_mut().insert(turn, timer.id);
    timers.scheduled.borrow_mut().insert(timer.id, (turn, kept));
    if timer.keeps_alive {
        timers.keeping_alive.borrow_mut().insert(timer.id);
    }
}

/// Gives the timer's object, if it was scheduled.
fn unschedule(vm: &mut Vm, id: u64) -> Option<Value> {
    let timers = vm.extension::<Timers>();
    let (turn, kept) = timers.scheduled.borrow_mut().remove(&id)?;
    timers.timeouts.borrow_mut().remove(&turn);
    timers.immediates.borrow_mut().remove(&turn);
    timers.keeping_alive.borrow_mut().remove(&id);
    Some(kept[0])
}

fn clear(vm: &mut Vm, timer: Value) -> JsResult<Value> {
    let by_id = if timer.is_number() || timer.is_string() {
        Some(vm.to_number(timer)? as u64)
    } else {
        None
    };
    let object = by_id.and_then(|id| unschedule(vm, id)).unwrap_or(timer);
    if let Some((timer, object)) = Timer::of(vm, object).zip(object.as_object()) {
        unschedule(vm, timer.id);
        Timer {
            is_cleared: true,
            ..timer
        }
        .store(vm, object);
    }
    Ok(Value::UNDEFINED)
}

fn keep_alive(vm: &mut Vm, object: Value, keeps_alive: bool) -> JsResult<Value> {
    if let Some((timer, object)) = Timer::of(vm, object).zip(object.as_object()) {
        Timer {
            keeps_alive,
            ..timer
        }
        .store(vm, object);
        let timers = vm.extension::<Timers>();
        timers.keeping_alive.borrow_mut().remove(&timer.id);
        if keeps_alive && timers.scheduled.borrow().contains_key(&timer.id) {
            timers.keeping_alive.borrow_mut().insert(timer.id);
        }
    }
    Ok(object)
}

impl Timers {
    pub fn of(vm: &mut Vm) -> Rc<Timers> {
        vm.extension()
    }

    fn next_number(&self) -> u64 {
        self.counter.set(self.counter.get() + 1);
        self.counter.get()
    }

    pub fn keep_loop_alive(&self) -> bool {
        !self.keeping_alive.borrow().is_empty()
    }

    pub fn have_immediates(&self) -> bool {
        !self.immediates.borrow().is_empty()
    }

    /// When the first timeout is due.
    pub fn next_due(&self) -> Option<u64> {
        self.timeouts
            .borrow()
            .first_key_value()
            .map(|(&(due, _), _)| due)
    }

    /// Marks the timers that are scheduled now, so that a phase can leave out those that it adds.
    pub fn mark(&self) -> u64 {
        self.counter.get()
    }

    /// Runs the first timeout that is due at `now`, or with `None` the first immediate, if it is not after `mark`.
    pub fn run_next(&self, vm: &mut Vm, now: Option<u64>, mark: u64) -> Option<JsResult<()>> {
        let queue = if now.is_some() {
            &self.timeouts
        } else {
            &self.immediates
        };
        let (&(due, order), &id) = queue.borrow().first_key_value()?;
        if due > now.unwrap_or(0) || order > mark {
            return None;
        }
        let object = unschedule(vm, id).expect("it is in a queue");
        let timer = Timer::of(vm, object).expect("no script can remove a private key");
        if timer.kind == Kind::Interval {
            schedule(vm, object, timer);
        }
        let call = Tuple::from_value(timer.call)
            .expect("it was stored as one")
            .items();
        Some(vm.call(call[0], object, &call[1..]).map(drop))
    }
}
