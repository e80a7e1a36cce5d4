//! What runs after the main module, in node's order: timeouts, callbacks of file operations, then immediates; and after
//! each of those, ticks and microtasks.

use std::cell::RefCell;
use std::collections::VecDeque;

use hotstep_builtins::promise::{Promise, run_jobs, take_unhandled_rejections};
use hotstep_exec::Jit;
use hotstep_layout::CellKind;
use hotstep_runtime::{Args, Class, JsResult, Reply, Request, Rooted, Throw, Value, ValueExt, Vm};

use super::timers::{Timers, expect_callback};
use super::{coded_error, process};

/// A sleep is cut into pieces no longer than this, so that an interrupt does not wait long.
const LONGEST_NAP: u64 = 50;

/// Each entry is a function and its arguments.
#[derive(Default)]
struct Queues {
    ticks: RefCell<VecDeque<Rooted>>,
    completions: RefCell<VecDeque<Rooted>>,
}

fn call_list(vm: &mut Vm, function: Value, arguments: &[Value]) -> Rooted {
    let mut call = vm.list();
    call.extend([function].into_iter().chain(arguments.iter().copied()));
    call
}

/// As `process.nextTick` does.
pub fn queue_tick(vm: &mut Vm, function: Value, arguments: &[Value]) {
    let call = call_list(vm, function, arguments);
    vm.extension::<Queues>().ticks.borrow_mut().push_back(call);
}

pub fn next_tick(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let callback = expect_callback(vm, args.get(0))?;
    queue_tick(vm, callback, args.rest(1));
    Ok(Value::UNDEFINED)
}

/// Has a function called in the phase for input and output. The operation itself is already done.
pub fn queue_completion(vm: &mut Vm, function: Value, arguments: &[Value]) {
    let call = call_list(vm, function, arguments);
    vm.extension::<Queues>()
        .completions
        .borrow_mut()
        .push_back(call);
}

/// Whole milliseconds since the run started.
pub fn now(vm: &mut Vm) -> u64 {
    match vm.host().ask(Request::Elapsed) {
        Ok(Reply::Number(milliseconds)) => milliseconds as u64,
        other => unreachable!("{other:?} is no time"),
    }
}

fn is_running(vm: &Vm) -> bool {
    vm.exit_code().is_none()
}

/// Offers what a callback threw to `process.on('uncaughtException')`. An error ends the run.
pub fn survive(vm: &mut Vm, outcome: JsResult<()>, origin: &str) -> JsResult<()> {
    if !is_running(vm) {
        return Err(Throw::PENDING);
    }
    outcome.or_else(|_| {
        let (exception, origin) = (vm.take_exception(), vm.string(origin).value());
        if process::emit(vm, "uncaughtException", &[exception, origin])? {
            Ok(())
        } else {
            Err(vm.throw(exception))
        }
    })
}

/// Ends one callback's turn: deals with its exception, then runs all the ticks and microtasks.
pub fn settle(vm: &mut Vm, outcome: JsResult<()>) -> JsResult<()> {
    survive(vm, outcome, "uncaughtException")?;
    let queues = vm.extension::<Queues>();
    Jit::of(vm).report_idle(vm);
    let next_tick = || queues.ticks.borrow_mut().pop_front();
    loop {
        while let Some(call) = next_tick() {
            let outcome = vm.call(call[0], Value::UNDEFINED, &call[1..]).map(drop);
            survive(vm, outcome, "uncaughtException")?;
        }
        let outcome = run_jobs(vm, is_running);
        let threw = outcome.is_err();
        survive(vm, outcome, "uncaughtException")?;
        if !threw && queues.ticks.borrow().is_empty() && !report_rejections(vm)? {
            break;
        }
    }
    // Weak references are cleared between turns, and nowhere else.
    match hotstep_builtins::collections::end_job(vm) {
        Ok(()) => Ok(()),
        failed => settle(vm, failed),
    }
}

/// Whether there were any.
fn report_rejections(vm: &mut Vm) -> JsResult<bool> {
    let Some(promises) = take_unhandled_rejections(vm) else {
        return Ok(false);
    };
    for promise in promises.iter().map(|promise| promise.value()) {
        let Some(Err(reason)) = Promise::from_value(promise).and_then(Promise::settlement) else {
            continue;
        };
        let outcome =
            process::emit(vm, "unhandledRejection", &[reason, promise]).and_then(|was_heard| {
                match was_heard {
                    true => Ok(()),
                    false => Err(throw_rejection(vm, reason)),
                }
            });
        survive(vm, outcome, "unhandledRejection")?;
    }
    Ok(true)
}

fn throw_rejection(vm: &mut Vm, reason: Value) -> Throw {
    if reason.cell_kind() == Some(CellKind::Error) {
        return vm.throw(reason);
    }
    let message = format!(
        "A promise was rejected with the reason \"{}\", and nothing handled it.",
        vm.describe(reason)
    );
    coded_error(vm, Class::Error, "ERR_UNHANDLED_REJECTION", &message)
}

/// Runs until nothing is left to wait for.
pub fn run(vm: &mut Vm) -> JsResult<()> {
    let (timers, queues) = (Timers::of(vm), vm.extension::<Queues>());
    let is_alive = || timers.keep_loop_alive() || !queues.completions.borrow().is_empty();
    // Starting takes node more than a millisecond, and scripts count on a timeout of zero being due by then.
    if timers.next_due().is_some() && is_alive() {
        let soon = now(vm) + 1;
        sleep_until(vm, soon);
    }
    loop {
        while is_alive() {
            turn(vm, &timers, &queues)?;
        }
        let code = Value::int32(process::exit_code(vm));
        let outcome = process::emit(vm, "beforeExit", &[code]).map(drop);
        settle(vm, outcome)?;
        if !is_alive() {
            return Ok(());
        }
    }
}

fn turn(vm: &mut Vm, timers: &Timers, queues: &Queues) -> JsResult<()> {
    if let Some(due) = timers.next_due() {
        if !timers.have_immediates() && queues.completions.borrow().is_empty() {
            sleep_until(vm, due);
        }
        let (time, mark) = (now(vm), timers.mark());
        while let Some(outcome) = timers.run_next(vm, Some(time), mark) {
            settle(vm, outcome)?;
        }
    }
    // An operation takes node a turn of the loop, so the immediates that were set beside it come first.
    let completions = queues.completions.take();
    run_immediates(vm, timers)?;
    if completions.is_empty() {
        return Ok(());
    }
    for call in completions {
        let outcome = vm.call(call[0], Value::UNDEFINED, &call[1..]).map(drop);
        settle(vm, outcome)?;
    }
    run_immediates(vm, timers)
}

fn run_immediates(vm: &mut Vm, timers: &Timers) -> JsResult<()> {
    let mark = timers.mark();
    while let Some(outcome) = timers.run_next(vm, None, mark) {
        settle(vm, outcome)?;
    }
    Ok(())
}

/// The milliseconds for which a callback may wait without making another late.
pub fn idle_time(vm: &mut Vm) -> u64 {
    let (timers, queues) = (Timers::of(vm), vm.extension::<Queues>());
    if timers.have_immediates() || !queues.completions.borrow().is_empty() {
        return 0;
    }
    let left = timers.next_due().map(|due| due.saturating_sub(now(vm)));
    left.unwrap_or(LONGEST_NAP).min(LONGEST_NAP)
}

fn sleep_until(vm: &mut Vm, due: u64) {
    while let Some(left @ 1..) = due.checked_sub(now(vm)) {
        // A sleep that fails or is cut short is simply repeated.
        let _ = vm.host().ask(Request::Sleep {
            milliseconds: left.min(LONGEST_NAP),
        });
        Jit::of(vm).serve_interrupt(vm);
    }
}
