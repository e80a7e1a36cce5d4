//! Entering and leaving generated code: the C functions that stubs call, and the raw reads of the stack.
//!
//! All of this crate's `unsafe` is here, but for the handlers of traps and of exhaustion. It rests on the stubs passing what `hotstep_codegen` says they do.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use hotstep_builtins::math;
use hotstep_codegen::{Helper, Linkage, MathFunction, Preserving, Service, SlowPath, Stub};
use hotstep_feedback::Site;
use hotstep_layout::{Value, VmState, to_int32};
use hotstep_records::WideOp;
use hotstep_runtime::{Activity, Args, Body, Invocation, JsResult, Throw, Tracer, ValueExt, Vm};

use crate::slow::{access, calls, literals, operators, scopes};
use crate::statistics::count_slow_path;
use crate::{Jit, trace_calls};

/// Asks running code to call [`crate::Observer::interrupted`] soon. It may be used in a signal handler.
#[derive(Clone, Copy, Debug)]
pub struct Interrupt(*const VmState);

// SAFETY: it touches only atomic fields.
unsafe impl Send for Interrupt {}
// SAFETY: likewise.
unsafe impl Sync for Interrupt {}

impl Interrupt {
    pub(crate) fn new(state: &VmState) -> Interrupt {
        Interrupt(state)
    }

    /// # Safety
    /// The machine that gave it is still alive.
    pub unsafe fn request(self) {
        // SAFETY: the caller's promise.
        let state = unsafe { &*self.0 };
        state.stack_limit.store(usize::MAX, Relaxed);
        state.tick_limit.store(0, Relaxed);
    }
}

/// The clock of the `Vm` that an executor belongs to, for the places that are not given that.
pub(crate) struct Clock(*const Cell<u64>);

impl Clock {
    pub fn of(vm: &Vm) -> Clock {
        Clock(&vm.state.clock)
    }

    pub fn read(&self) -> u64 {
        // SAFETY: a `Vm` is boxed, and its executor runs only on its behalf.
        unsafe { (*self.0).get() }
    }
}

#[inline]
pub(crate) fn jit_of(vm: &Vm) -> &'static Jit {
    assert!(!vm.executor_data.is_null());
    // SAFETY: `Machine::new` stored the address of the `Jit` that the `Vm` keeps alive as its executor. Like the
    // runtime's handles, the reference is not used after the `Vm` is gone.
    unsafe { &*vm.executor_data.cast() }
}

/// Pages that are never written cost nothing.
pub(crate) fn zeroed_words(count: usize) -> Box<[Cell<u64>]> {
    // SAFETY: zero is a `u64`.
    unsafe { Box::new_zeroed_slice(count).assume_init() }
}

/// The words of the script's stack, at addresses that come from the chain of frames and the code records.
impl Jit {
    #[inline]
    pub(crate) fn stack_word(&self, address: usize) -> u64 {
        assert!(
            self.stack.contains(&address),
            "{address:#x} is not in the stack"
        );
        // SAFETY: the stack is mapped.
        unsafe { (address as *const u64).read_volatile() }
    }

    /// `frame` is the record of a live frame, and `pc` can stand in for the return address that it has.
    pub(crate) fn set_return_address(&self, frame: usize, pc: usize) {
        self.set_stack_word(frame + 8, pc as u64);
    }

    /// `address` is that of a return address, or of a slot of a live baseline frame.
    pub(crate) fn set_stack_word(&self, address: usize, word: u64) {
        assert!(self.stack.contains(&address));
        // SAFETY: the stack is mapped, and frames of generated code are no Rust objects.
        unsafe { (address as *mut u64).write_volatile(word) }
    }

    pub(crate) fn scan_stack(&self, tracer: &mut Tracer, words: Range<usize>) {
        assert!(
            self.stack.start < words.start && words.end <= self.stack.end,
            "the `Vm` is used outside its stack"
        );
        // SAFETY: the stack is mapped.
        unsafe { tracer.conservative_range(words) }
    }

    pub(crate) fn call_script(&self, vm: &mut Vm, args: Args) -> JsResult<Value> {
        // A builtin may have caught the exception that ends the script.
        vm.check_running()?;
        if self.quiet.refuses_call() {
            return Err(vm.throw(Value::UNDEFINED));
        }
        type Enter = extern "C" fn(*mut Vm, Value, Value, *const Value, usize, Value) -> Value;
        // SAFETY: that is the stub's signature, and the callee is a function.
        let enter: Enter = unsafe { std::mem::transmute(self.stubs().address(Stub::Enter)) };
        let result = enter(
            vm,
            args.callee.value(),
            args.this,
            args.values.as_ptr(),
            args.len(),
            args.new_target,
        );
        if result == Value::EXCEPTION {
            Err(Throw::PENDING)
        } else {
            Ok(result)
        }
    }
}

/// The values that generated code passed by address. They stay in its frame for the whole call.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Values(*const Value);

impl Values {
    /// `address` and `count` are what a frame state recorded of a call that is still running.
    pub fn of_running_call(address: usize, count: u32) -> &'static [Value] {
        Values(address as *const Value).take(count)
    }

    /// `count` is what the call or the operation says.
    pub fn take(self, count: u32) -> &'static [Value] {
        // SAFETY: generated code passes the address of that many values.
        unsafe { std::slice::from_raw_parts(self.0, count as usize) }
    }
}

/// What goes back in the result register.
trait Returned {
    fn word(self) -> Value;
}

impl Returned for Value {
    #[inline]
    fn word(self) -> Value {
        self
    }
}

impl Returned for () {
    #[inline]
    fn word(self) -> Value {
        Value::UNDEFINED
    }
}

impl Returned for bool {
    #[inline]
    fn word(self) -> Value {
        self.into()
    }
}

impl Returned for usize {
    #[inline]
    fn word(self) -> Value {
        Value::from_bits(self as u64)
    }
}

impl<T: Returned> Returned for JsResult<T> {
    #[inline]
    fn word(self) -> Value {
        self.map_or(Value::EXCEPTION, T::word)
    }
}

/// The address of a C function with these parameters and this body.
macro_rules! entry {
    (|$vm:ident $(, $name:ident: $kind:ty)*| $body:expr) => {{
        extern "C" fn entry($vm: &mut Vm $(, $name: $kind)*) -> Value {
            Returned::word($body)
        }
        entry as *const () as usize
    }};
}

/// The entry of a slow path that takes the site and these operands.
macro_rules! path {
    ($function:path $(, $operand:ident)*) => {
        entry!(|vm, site: &Site $(, $operand: Value)*| $function(vm, count_slow_path(vm, site) $(, $operand)*))
    };
}

macro_rules! pure {
    ($function:expr $(, $x:ident)*) => {{
        extern "C" fn entry($($x: f64),*) -> f64 {
            $function($($x),*)
        }
        entry as *const () as usize
    }};
}

fn compiling<T>(vm: &mut Vm, work: impl FnOnce(&Jit, &mut Vm) -> T) -> T {
    vm.during(Activity::COMPILER, |vm| work(Jit::of(vm), vm))
}

fn transferred(vm: &Vm) -> Value {
    Value::from_bits(vm.state.transfer[0].get())
}

fn transfer_back(vm: &mut Vm, work: impl FnOnce(&mut Vm, Value) -> u64) {
    let result = work(vm, transferred(vm));
    vm.state.transfer[0].set(result);
}

#[inline]
fn args(
    callee: Value,
    this: Value,
    values: Values,
    count: u32,
    new_target: Value,
) -> Invocation<'static> {
    let callee = callee.as_object().expect("only functions are entered");
    Invocation {
        callee,
        this,
        new_target,
        values: values.take(count),
    }
}

impl Linkage for Jit {
    fn slow_path(&self, path: SlowPath) -> usize {
        match path {
            SlowPath::CheckInitialized => path!(scopes::check_initialized, value),
            SlowPath::PushContext => path!(scopes::push_context, context),
            SlowPath::CoerceReceiver => path!(scopes::coerce_receiver, receiver),
            SlowPath::MapArguments => path!(scopes::map_arguments, arguments, context),
            SlowPath::DeclareGlobals => path!(scopes::declare_globals),
            SlowPath::DeclareGlobalFunction => path!(scopes::declare_global_function, closure),
            SlowPath::InitializeGlobal => path!(scopes::initialize_global, value),
            SlowPath::GetGlobal => path!(scopes::get_global),
            SlowPath::SetGlobal => path!(scopes::set_global, value),
            SlowPath::DeleteGlobal => path!(scopes::delete_global),
            SlowPath::ToObject => path!(scopes::to_object, value),
            SlowPath::NewEvalVariables => path!(scopes::new_eval_variables),
            SlowPath::DeclareEvalVariable => path!(scopes::declare_eval_variable, object),
            SlowPath::HasBinding => path!(scopes::has_binding, object),
            SlowPath::ResolveEval => path!(scopes::resolve_eval, callee, text, context),
            SlowPath::GetNamed => path!(access::get_named, object),
            SlowPath::SetNamed => path!(access::set_named, object, value),
            SlowPath::GetKeyed => path!(access::get_keyed, object, key),
            SlowPath::SetKeyed => path!(access::set_keyed, object, key, value),
            SlowPath::PrepareKey => path!(access::prepare_key, object, key),
            SlowPath::Delete => path!(access::delete, object, key),
            SlowPath::In => path!(access::has, key, object),
            SlowPath::ForInStart => path!(access::for_in_start, value),
            SlowPath::ForInNext => path!(access::for_in_next, enumerator),
            SlowPath::Closure => path!(literals::closure, context),
            SlowPath::ObjectLiteral => {
                entry!(|vm, site: &Site, values: Values| literals::object(
                    vm,
                    count_slow_path(vm, site),
                    values
                ))
            }
            SlowPath::Define => path!(literals::define, object, key, value),
            SlowPath::SetLiteralPrototype => path!(literals::set_prototype, object, prototype),
            SlowPath::ArrayLiteral => {
                entry!(|vm, site: &Site, values: Values| literals::array(
                    vm,
                    count_slow_path(vm, site),
                    values
                ))
            }
            SlowPath::AppendElements => {
                entry!(|vm, site: &Site, values: Values| literals::append(
                    vm,
                    count_slow_path(vm, site),
                    values
                ))
            }
            SlowPath::ConstantArray => path!(literals::constant_array),
            SlowPath::RegExp => path!(literals::regexp),
            SlowPath::Binary => path!(operators::binary, left, right),
            SlowPath::Unary => path!(operators::unary, value),
            SlowPath::Compare => path!(operators::compare, left, right),
            SlowPath::InstanceOf => path!(operators::instance_of, value, constructor),
            SlowPath::ToString => path!(operators::to_string, value),
            SlowPath::TypeOf => path!(operators::type_of, value),
            SlowPath::Throw => path!(calls::throw, exception),
            SlowPath::ThrowError => path!(calls::throw_error),
            SlowPath::CreateReceiver => path!(calls::create_receiver, callee, new_target),
        }
    }

    fn helper(&self, helper: Helper) -> usize {
        match helper {
            Helper::CreateArguments => entry!(
                |vm, callee: Value, _this: Value, values: Values, count: u32| {
                    calls::create_arguments(vm, callee, values.take(count))
                }
            ),
            Helper::CreateRest => {
                entry!(
                    |vm, _callee: Value, skipped: u32, values: Values, count: u32| {
                        vm.new_array(
                            values
                                .take(count)
                                .get(skipped as usize..)
                                .unwrap_or_default(),
                        )
                        .value()
                    }
                )
            }
            Helper::NewArray => entry!(|vm, length: u32| vm.new_array_with_length(length).value()),
            Helper::TableGet => entry!(|vm, table: Value, key: Value| access::table(table)
                .get(vm, key)
                .unwrap_or(Value::UNDEFINED)),
            Helper::TableHas => {
                entry!(|vm, table: Value, key: Value| access::table(table).contains(vm, key))
            }
            Helper::Concatenate => entry!(|vm, left: Value, right: Value| vm.add(left, right)),
            Helper::StrictEquals => {
                entry!(|vm, left: Value, right: Value| vm.strict_equals(left, right))
            }
            Helper::Character => entry!(|vm, code: u32| vm.string_from_unit(code as u16).value()),
            Helper::WideBigInt => entry!(|vm, left: Value, right: Value, op: u32| {
                operators::wide_bigint(vm, WideOp::ALL[op as usize], left, right)
            }),
            Helper::TierUp => {
                entry!(|vm, owner: u32| compiling(vm, |jit, vm| jit.tier_up(vm, owner)))
            }
            Helper::TierUpLoop => entry!(|vm, owner: u32, header: u32| {
                compiling(vm, |jit, vm| jit.tier_up_loop(vm, owner, header))
            }),
            Helper::TraceEntry => {
                entry!(
                    |vm, callee: Value, this: Value, values: Values, count: u32| {
                        trace_calls::entry(vm, &args(callee, this, values, count, Value::UNDEFINED))
                    }
                )
            }
            Helper::TraceReturn => entry!(|vm, value: Value| trace_calls::exit(vm, value)),
        }
    }

    fn preserving(&self, routine: Preserving) -> usize {
        fn object(vm: &Vm) -> hotstep_runtime::JsObject {
            transferred(vm).as_object().expect("only objects grow")
        }
        match routine {
            Preserving::Allocate => entry!(|vm| transfer_back(vm, |vm, bytes| vm
                .allocate_raw(bytes.bits() as usize)
                as u64)),
            Preserving::Remember => entry!(|vm| vm.write_barrier(transferred(vm))),
            Preserving::Flatten => entry!(|vm| {
                transferred(vm)
                    .as_string()
                    .expect("only strings are ropes")
                    .units(vm);
            }),
            Preserving::GrowOverflow => entry!(|vm| object(vm).grow_overflow(vm)),
            Preserving::GrowElements => {
                entry!(|vm| transfer_back(vm, |vm, _| object(vm).grow_dense(vm).into()))
            }
            Preserving::ToInt32 => entry!(|vm| transfer_back(vm, |_, n| to_int32(f64::from_bits(
                n.bits()
            )) as u32
                as u64)),
            Preserving::Poll => entry!(|vm| Jit::of(vm).serve_interrupt(vm)),
            Preserving::Stop => {
                entry!(|vm| Jit::of(vm)
                    .notify(vm, |observer, inspector| observer.stop_site(inspector)))
            }
        }
    }

    fn math(&self, function: MathFunction) -> usize {
        match function {
            MathFunction::Remainder => pure!(operators::remainder, x, y),
            MathFunction::Pow => pure!(math::pow, x, y),
            MathFunction::Sin => pure!(math::sin, x),
            MathFunction::Cos => pure!(math::cos, x),
            MathFunction::Exp => pure!(math::exp, x),
            MathFunction::Log => pure!(math::log, x),
        }
    }

    fn service(&self, service: Service) -> usize {
        match service {
            Service::CallNative => {
                entry!(|vm,
                        callee: Value,
                        this: Value,
                        values: Values,
                        count: u32,
                        target: Value| {
                    let args = &args(callee, this, values, count, target);
                    match args.callee.template().body {
                        Body::Native(native) => vm.call_native(native, args),
                        Body::Script(_) => unreachable!("a script function has code of its own"),
                    }
                })
            }
            Service::Compile => {
                entry!(|vm, callee: Value| compiling(vm, |jit, vm| jit.first_call(vm, callee)))
            }
            Service::EntryGuard => entry!(|vm, callee: Value| Jit::of(vm).guard_entry(vm, callee)),
            Service::CallMiss => entry!(|vm,
                                         callee: Value,
                                         _this: Value,
                                         values: Values,
                                         count: u32,
                                         site: &Site| {
                calls::call_miss(vm, count_slow_path(vm, site), callee, values.take(count))
            }),
            Service::Deopt => entry!(|vm| Jit::of(vm).deoptimize(vm)),
            Service::Unwind => entry!(|vm| Jit::of(vm).unwind(vm)),
            Service::Landed => entry!(|vm| Jit::of(vm).landed(vm)),
        }
    }

    fn padded_arguments(&self) -> usize {
        self.padded_arguments.as_ptr() as usize
    }

    fn shared_cases(&self, stores: bool) -> usize {
        self.caches.shared_table(stores)
    }
}

/// A table of cases that all match nothing.
pub(crate) fn empty_cases(count: usize) -> Box<[Cell<hotstep_feedback::Case>]> {
    // SAFETY: zero bytes are `ShapeId::NONE`, `FieldId::UNTRACKED`, `Value::EMPTY` and an `Action::Inline`.
    unsafe { Box::new_zeroed_slice(count).assume_init() }
}
