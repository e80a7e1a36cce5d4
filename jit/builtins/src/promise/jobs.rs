//! The queue of microtasks. The host decides when to run them.

use std::cell::{Cell, RefCell};

use hotstep_runtime::{JsResult, Rooted, Value, Vm};

use super::settle;

/// What to do with a job's two values.
#[derive(Clone, Copy)]
pub(super) enum Job {
    /// A function, and its argument unless that is `Value::EMPTY`.
    Call,
    /// A reaction, and the value or the reason.
    Fulfilled,
    Rejected,
    /// A coroutine's saved frame, and the value that it has awaited.
    Wake,
    /// A promise, and a tuple of the thenable that it was resolved with and its `then`.
    Thenable,
}

#[derive(Default)]
struct Queue {
    /// Two for each job.
    values: RefCell<Option<Rooted>>,
    jobs: RefCell<Vec<Job>>,
    /// How many have been taken.
    taken: Cell<usize>,
}

pub(super) fn enqueue(vm: &mut Vm, job: Job, first: Value, second: Value) {
    let queue = vm.extension::<Queue>();
    let mut values = queue.values.borrow_mut();
    let values = values.get_or_insert_with(|| vm.list());
    values.push(first);
    values.push(second);
    queue.jobs.borrow_mut().push(job);
}

/// Has `function` called later, as `queueMicrotask` does.
pub fn enqueue_job(vm: &mut Vm, function: Value, argument: Option<Value>) {
    enqueue(vm, Job::Call, function, argument.unwrap_or(Value::EMPTY));
}

impl Queue {
    #[inline(always)]
    fn take(&self) -> Option<(Job, Value, Value)> {
        let (mut values, mut jobs, taken) = (
            self.values.borrow_mut(),
            self.jobs.borrow_mut(),
            self.taken.get(),
        );
        let (job, values) = (*jobs.get(taken)?, values.as_mut()?);
        let [first, second] =
            [0, 1].map(|part| std::mem::replace(&mut values[2 * taken + part], Value::EMPTY));
        self.taken.set(taken + 1);
        // Moving the rest down once half is gone takes constant time for each job.
        if taken + 1 == jobs.len() {
            jobs.clear();
            values.truncate(0);
            self.taken.set(0);
        } else if taken >= 64 && 2 * (taken + 1) >= jobs.len() {
            jobs.drain(..=taken);
            values.copy_within(2 * (taken + 1).., 0);
            values.truncate(2 * jobs.len());
            self.taken.set(0);
        }
        Some((job, first, second))
    }
}

/// Runs jobs until there are none, one throws, or `go_on` says no.
pub fn run_jobs(vm: &mut Vm, go_on: impl Fn(&Vm) -> bool) -> JsResult<()> {
    let queue = vm.extension::<Queue>();
    while go_on(vm)
        && let Some((job, first, second)) = queue.take()
    {
        match job {
            Job::Call => {
                _ = vm.call(
                    first,
                    Value::UNDEFINED,
                    &[second][..usize::from(!second.is_empty())],
                )?
            }
            Job::Fulfilled => settle::react(vm, first, Ok(second))?,
            Job::Rejected => settle::react(vm, first, Err(second))?,
            Job::Wake => settle::wake(vm, first, Ok(second))?,
            Job::Thenable => settle::follow(vm, first, second),
        }
    }
    Ok(())
}
