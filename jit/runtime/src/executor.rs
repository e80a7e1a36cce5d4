//! What the runtime needs from whatever compiles and runs scripts. The runtime knows no compiler and no frame.

use std::ops::Range;

use hotstep_heap::{Collection, Tracer};
use hotstep_layout::Value;

use crate::{Args, Assumption, FunctionTemplate, JsObject, JsResult, JsString, Vm};

/// Its methods take `&self` because they are re-entered.
pub trait Executor {
    /// Runs the script function `args.callee`. In a construct, the runtime has made `this` and picks the result.
    fn call(&self, vm: &mut Vm, args: Args) -> JsResult<Value>;

    /// Runs `source` as global code, and returns its completion value.
    fn evaluate(&self, vm: &mut Vm, source: JsString, name: &str) -> JsResult<Value>;

    /// An indirect `eval`: as global code, but what `var` declares can be deleted, and `let` and `const` are local.
    fn evaluate_indirectly(&self, vm: &mut Vm, source: JsString) -> JsResult<Value>;

    /// The `Function` constructor and its kin, by their `keyword`, such as `function*`. `parameters` are already joined by commas.
    fn create_function(
        &self,
        vm: &mut Vm,
        keyword: &str,
        parameters: JsString,
        body: JsString,
    ) -> JsResult<Value>;

    /// A template for a builtin whose `source` is one function expression, which is parsed at its first call.
    ///
    /// It is strict and no constructor. Its free names that start with `$` are those of [`Vm::private`].
    fn builtin_template(
        &self,
        vm: &mut Vm,
        name: &'static str,
        length: u32,
        source: &'static str,
    ) -> &'static FunctionTemplate;

    /// The text of a script function; none for a builtin.
    fn function_source(&self, id: u32) -> Option<String>;

    /// At most `limit` frames, innermost first, each like `mix (/a.js:2:15)`.
    ///
    /// Given `below`, only the callers of the innermost call of that function.
    fn capture_stack(&self, vm: &mut Vm, limit: usize, below: Option<JsObject>) -> Vec<String>;

    /// Names the place in the script that is running, for a new shape to remember. It is not asked during `Vm::new`.
    fn origin(&self, vm: &Vm) -> u64;

    /// Something that was watched has just stopped being true, and is watched no longer. Must not run a script.
    fn assumption_broken(&self, vm: &mut Vm, assumption: Assumption);

    /// Traces the whole machine stack from `stack_pointer` up, where the callee-saved registers also are, and every
    /// value and shape that the executor keeps. See [`Tracer::is_full`].
    fn trace_roots(&self, vm: &Vm, tracer: &mut Tracer, stack_pointer: usize);

    /// Traces what a script keeps, once [`Tracer::script`] has marked it.
    fn trace_script(&self, _tracer: &mut Tracer, _number: u32) {}

    /// Frees the scripts that a full collection has not marked. Gives the origins that are void now, in order.
    fn sweep_scripts(&self, _tracer: &Tracer) -> Vec<Range<usize>> {
        Vec::new()
    }

    fn collected(&self, vm: &Vm, collection: Collection);

    /// Lets in a tool that has asked for an interrupt. See [`Vm::poll`].
    fn interrupted(&self, _vm: &mut Vm) {}

    /// It does not return from [`crate::Outlook::Halt`].
    fn outlook_changed(&self, _vm: &mut Vm, _outlook: crate::Outlook) {}

    /// The heap is at its limit even after a full collection. Reports that and ends the process.
    fn out_of_memory(&self, vm: &mut Vm) -> !;
}
