//! An executor that runs no script, and records what the runtime tells it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotstep_runtime::{
    Args, Assumption, Body, Collection, Executor, FunctionTemplate, HeapOptions, Host, HostError,
    JsObject, JsResult, JsString, Stream, Tracer, Value, Vm,
};

#[derive(Default)]
pub struct Recorder {
    stack_base: usize,
    broken: RefCell<Vec<Assumption>>,
    pub live_bytes: Cell<usize>,
}

impl Recorder {
    /// The assumptions that were broken since the last call.
    pub fn broken(&self) -> Vec<Assumption> {
        self.broken.take()
    }
}

impl Executor for Recorder {
    /// Every script function is empty.
    fn call(&self, _: &mut Vm, _: Args) -> JsResult<Value> {
        Ok(Value::UNDEFINED)
    }

    fn evaluate(&self, _: &mut Vm, _: JsString, _: &str) -> JsResult<Value> {
        unreachable!()
    }

    fn evaluate_indirectly(&self, _: &mut Vm, _: JsString) -> JsResult<Value> {
        unreachable!()
    }

    fn create_function(&self, _: &mut Vm, _: &str, _: JsString, _: JsString) -> JsResult<Value> {
        unreachable!()
    }

    fn builtin_template(
        &self,
        _: &mut Vm,
        _: &'static str,
        _: u32,
        _: &'static str,
    ) -> &'static FunctionTemplate {
        unreachable!()
    }

    fn function_source(&self, _: u32) -> Option<String> {
        None
    }

    fn capture_stack(&self, _: &mut Vm, _: usize, _: Option<JsObject>) -> Vec<String> {
        Vec::new()
    }

    fn origin(&self, _: &Vm) -> u64 {
        0
    }

    fn assumption_broken(&self, _: &mut Vm, assumption: Assumption) {
        self.broken.borrow_mut().push(assumption);
    }

    fn trace_roots(&self, _: &Vm, tracer: &mut Tracer, stack_pointer: usize) {
        // SAFETY: the range is the part of this thread's stack that the test uses.
        unsafe { tracer.conservative_range(stack_pointer..self.stack_base) }
    }

    fn collected(&self, _: &Vm, collection: Collection) {
        self.live_bytes.set(collection.live_bytes);
    }

    fn out_of_memory(&self, _: &mut Vm) -> ! {
        panic!("out of memory")
    }
}

struct NoHost;

impl Host for NoHost {
    fn ask(&mut self, _: hotstep_runtime::Request) -> Result<hotstep_runtime::Reply, HostError> {
        unreachable!("the runtime asks nothing")
    }

    fn now(&mut self) -> f64 {
        unreachable!()
    }

    fn time_zone_offset(&mut self, _: f64) -> f64 {
        unreachable!()
    }

    fn random_seed(&mut self) -> u64 {
        unreachable!()
    }

    fn read_file(&mut self, _: &str) -> Result<Vec<u8>, HostError> {
        unreachable!()
    }

    fn argv(&mut self) -> Vec<String> {
        unreachable!()
    }

    fn write(&mut self, _: Stream, _: &[u8]) -> Result<(), HostError> {
        unreachable!()
    }
}

pub fn run(test: fn(&mut Vm, &Recorder) -> JsResult<()>) {
    let marker = 0_u8;
    let recorder = Rc::new(Recorder {
        stack_base: &raw const marker as usize,
        ..Recorder::default()
    });
    let options = HeapOptions {
        stress: true,
        max_bytes: 256 << 20,
    };
    let mut vm = Vm::new(options, recorder.clone(), 0, Box::new(NoHost)).unwrap();
    // Not inlined, so that the test's frame lies below the marker.
    if std::hint::black_box(test)(&mut vm, &recorder).is_err() {
        panic!("uncaught {}", caught(&mut vm));
    }
}

/// Catches the pending exception. Without the builtins, every error is named `Error`.
pub fn caught(vm: &mut Vm) -> String {
    let exception = vm.take_exception();
    vm.describe(exception)
}

pub fn script_constructor(vm: &mut Vm) -> JsObject {
    let template = vm.keep_template(FunctionTemplate {
        script: 0,
        entry: 0.into(),
        name: "F".into(),
        length: 0,
        is_constructor: true,
        is_strict: false,
        flavor: hotstep_runtime::Flavor::Plain,
        intrinsic: None,
        body: Body::Script(0),
    });
    vm.new_closure(template, Value::UNDEFINED)
}

/// A seeded source of numbers below a bound.
pub fn random(mut seed: u64) -> impl FnMut(usize) -> usize {
    move |below| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below
    }
}
