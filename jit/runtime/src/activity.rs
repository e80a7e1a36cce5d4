//! What Rust is doing for the script, kept where a sampler's signal handler can read it.
//!
//! Rust frames cannot be walked, so without this a sample in `memcpy` could be anyone's.

use std::sync::atomic::Ordering::Relaxed;

use hotstep_layout::Value;

use crate::{Args, FunctionTemplate, JsResult, NativeFn, Vm};

/// The contents of `VmState::activity`: one of the constants, or the address of a builtin's template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Activity(pub usize);

impl Activity {
    /// Generated code, or the runtime on its behalf.
    pub const SCRIPT: Activity = Activity(0);
    pub const COMPILER: Activity = Activity(1);
    pub const COLLECTOR: Activity = Activity(2);
}

impl Vm {
    /// Runs `work`, whose time belongs to `activity`.
    #[inline]
    pub fn during<T>(&mut self, activity: Activity, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer = self.state.activity.load(Relaxed);
        self.state.activity.store(activity.0, Relaxed);
        let result = work(self);
        self.state.activity.store(outer, Relaxed);
        result
    }

    /// Calls `native`, which is the body of `args.callee`.
    #[inline]
    pub fn call_native(&mut self, native: NativeFn, args: Args) -> JsResult<Value> {
        let template: *const FunctionTemplate = args.callee.template();
        let result = self.during(Activity(template.expose_provenance()), |vm| {
            native(vm, args)
        });
        // It may have caught the exception that ends the script.
        self.check_running().and(result)
    }
}
