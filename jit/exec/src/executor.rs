//! What the runtime asks of the executor.

use hotstep_bytecode::{FunctionIndex, SourceId, SourceKind};
use hotstep_frontend::Goal;
use hotstep_layout::Value;
use hotstep_records::Event;
use hotstep_runtime::{
    Args, Assumption, Collection, CollectionKind, Executor, Flavor, FunctionTemplate, JsObject,
    JsResult, JsString, Tracer, Vm,
};

use crate::Jit;
use crate::scripts::EvalPlace;

impl Executor for Jit {
    fn call(&self, vm: &mut Vm, args: Args) -> JsResult<Value> {
        self.call_script(vm, args)
    }

    fn evaluate(&self, vm: &mut Vm, source: JsString, name: &str) -> JsResult<Value> {
        let text = Jit::source_text(vm, source);
        let script = self.load(vm, SourceKind::Script, name, text, Goal::Script)?;
        self.count_transient(vm, &script);
        let closure = self.top_level(vm, &script, Value::UNDEFINED);
        vm.call(closure, vm.global_object().value(), &[])
    }

    fn evaluate_indirectly(&self, vm: &mut Vm, source: JsString) -> JsResult<Value> {
        let (text, goal) = (
            Jit::source_text(vm, source),
            Goal::Eval {
                scope: None,
                strict: false,
            },
        );
        let closure = self.load_eval(vm, text, EvalPlace::Global, goal, Value::UNDEFINED)?;
        vm.call(closure, vm.global_object().value(), &[])
    }

    fn create_function(
        &self,
        vm: &mut Vm,
        keyword: &str,
        parameters: JsString,
        body: JsString,
    ) -> JsResult<Value> {
        let head = format!("({keyword} anonymous({}", Jit::source_text(vm, parameters));
        let parameters_end = head.len() as u32 + 1;
        let text = format!("{head}\n) {{\n{}\n}})", Jit::source_text(vm, body));
        let (place, goal) = (
            EvalPlace::Constructor(parameters_end),
            Goal::Function { parameters_end },
        );
        let closure = self.load_eval(vm, text, place, goal, Value::UNDEFINED)?;
        vm.call(closure, Value::UNDEFINED, &[])
    }

    fn builtin_template(
        &self,
        vm: &mut Vm,
        name: &'static str,
        length: u32,
        source: &'static str,
    ) -> &'static FunctionTemplate {
        let describe = |entry, body| FunctionTemplate {
            entry,
            script: 0,
            name: name.into(),
            length,
            is_constructor: false,
            is_strict: true,
            flavor: Flavor::Plain,
            intrinsic: None,
            body,
        };
        self.add_function(vm, FunctionIndex(1), Some(source), describe)
            .template
    }

    fn function_source(&self, id: u32) -> Option<String> {
        let function = self.function(id);
        function
            .builtin_text
            .is_none()
            .then(|| function.script().javascript(function.header().span))
    }

    fn capture_stack(&self, vm: &mut Vm, limit: usize, below: Option<JsObject>) -> Vec<String> {
        self.stack_lines(vm, limit, below)
    }

    /// The return address in the innermost frame, which the code's positions can place.
    fn origin(&self, vm: &Vm) -> u64 {
        self.links(vm).next().map_or(0, |link| link.pc as u64)
    }

    fn assumption_broken(&self, vm: &mut Vm, assumption: Assumption) {
        self.break_dependents(vm, assumption);
    }

    fn trace_roots(&self, vm: &Vm, tracer: &mut Tracer, stack_pointer: usize) {
        self.trace_stack(vm, tracer, stack_pointer);
        self.trace_feedback_and_code(tracer);
    }

    fn trace_script(&self, tracer: &mut Tracer, number: u32) {
        self.trace_functions(tracer, &self.script(SourceId(number)));
    }

    fn sweep_scripts(&self, tracer: &Tracer) -> Vec<std::ops::Range<usize>> {
        self.free_unmarked_scripts(tracer)
    }

    fn collected(&self, _: &Vm, collection: Collection) {
        let (full, live_bytes) = (
            collection.kind == CollectionKind::Full,
            collection.live_bytes as u64,
        );
        self.quiet.forget_hints();
        self.doubt_vigils();
        self.emit(|| Event::Collected { full, live_bytes });
    }

    fn interrupted(&self, vm: &mut Vm) {
        self.serve_interrupt(vm);
    }

    fn outlook_changed(&self, vm: &mut Vm, outlook: hotstep_runtime::Outlook) {
        self.follow_outlook(vm, outlook);
    }

    fn out_of_memory(&self, vm: &mut Vm) -> ! {
        let limit = self.options.heap.limit() >> 20;
        self.abort(
            vm,
            &format!(
                "out of memory: the heap cannot grow (its limit is {limit} MiB; see --max-heap)"
            ),
        )
    }
}
