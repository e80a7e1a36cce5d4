//! Files as modules, for a loader: it finds and links them, and this parses them.

use std::rc::Rc;

use hotstep_bytecode::{Export, ModuleInterface, SourceId, SourceKind, Span, Text};
use hotstep_frontend::Goal;
use hotstep_layout::Value;
use hotstep_runtime::{Activity, Class, JsResult, Throw, Vm};
use rustc_hash::FxHashMap;

use crate::Jit;
use crate::scripts::Script;

/// An ES module that has been parsed.
pub struct Loaded {
    script: Rc<Script>,
    /// Indices into the interface's exports.
    exports: FxHashMap<Text, usize>,
}

impl Loaded {
    fn new(script: Rc<Script>) -> Loaded {
        let loaded = Loaded {
            script,
            exports: FxHashMap::default(),
        };
        let exports = loaded
            .interface()
            .exports
            .iter()
            .zip(0..)
            .map(|((name, _), index)| (name.clone(), index))
            .collect();
        Loaded { exports, ..loaded }
    }

    pub fn source(&self) -> SourceId {
        self.script.source.id
    }

    pub fn interface(&self) -> &ModuleInterface {
        self.script
            .interface
            .as_ref()
            .expect("it was parsed as a module")
    }

    pub fn export(&self, name: &[u16]) -> Option<&Export> {
        self.exports
            .get(name)
            .map(|&index| &self.interface().exports[index].1)
    }

    /// Its code, over the context that holds its cells.
    pub fn closure(&self, vm: &mut Vm, context: Value) -> Value {
        Jit::of(vm).top_level(vm, &self.script, context)
    }
}

impl Jit {
    /// A function with these parameters, whose body is a whole file. If the file `may_be_es` and has syntax that only
    /// an ES module can, it is loaded as one instead.
    pub fn load_module(
        &self,
        vm: &mut Vm,
        name: &str,
        text: String,
        parameters: &[&str],
        may_be_es: bool,
    ) -> JsResult<Result<Value, Loaded>> {
        match vm.during(Activity::COMPILER, |_| {
            self.parse(SourceKind::Script, name, text, Goal::Module { parameters })
        }) {
            Err((source, error)) if may_be_es && error.has_module_syntax => {
                self.load_es_module(vm, name, source.text.clone()).map(Err)
            }
            parsed => {
                let script = self.announce(vm, parsed)?;
                if script.source.is_transient {
                    self.count_transient(vm, &script);
                }
                Ok(Ok(self.top_level(vm, &script, Value::UNDEFINED)))
            }
        }
    }

    pub fn load_es_module(&self, vm: &mut Vm, name: &str, text: String) -> JsResult<Loaded> {
        self.load(vm, SourceKind::Script, name, text, Goal::EsModule)
            .map(Loaded::new)
    }

    /// Throws a `SyntaxError` if the text, as a classic script, has one.
    pub fn check_script(&self, vm: &mut Vm, name: &str, text: String) -> JsResult<()> {
        let script = self.load(vm, SourceKind::Script, name, text, Goal::Script)?;
        self.count_transient(vm, &script);
        script.release();
        Ok(())
    }

    /// The text of the expression that the innermost frame of a script is in.
    pub fn running_expression(&self, vm: &Vm) -> Option<String> {
        let frame = self.virtual_frames(vm).find(|frame| !frame.is_builtin())?;
        Some(frame.source().slice(frame.span()).to_owned())
    }

    /// For what only the linker can find.
    pub fn syntax_error_at(
        &self,
        vm: &mut Vm,
        source: SourceId,
        span: Span,
        message: &str,
    ) -> Throw {
        let throw = vm.throw_error(Class::SyntaxError, message);
        self.thrown_at.replace(Some((
            vm.exception(),
            self.script(source).source.clone(),
            span,
        )));
        throw
    }

    /// The name of a source or, for `eval` code, of the nearest file that is running, else of the first.
    pub fn file_of(&self, vm: &Vm, source: SourceId) -> String {
        let running = self.virtual_frames(vm).map(|frame| frame.source().clone());
        let mut candidates = [self.script(source).source.clone()]
            .into_iter()
            .chain(running);
        let file = candidates.find(|source| source.kind == SourceKind::Script);
        file.unwrap_or_else(|| self.script(SourceId(0)).source.clone())
            .name
            .clone()
    }
}
