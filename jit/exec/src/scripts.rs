//! Turning text into closures: files, `eval`, the `Function` constructor and builtins.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt::Write;
use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, Coroutine, FunctionHeader, FunctionId, FunctionIndex, FunctionKind, ModuleInterface,
    Source, SourceId, SourceKind,
};
use hotstep_frontend::{Goal, SyntaxError, Unit};
use hotstep_layout::Value;
use hotstep_records::Event;
use hotstep_runtime::{Activity, Class, Flavor, FunctionTemplate, JsResult, JsString, Vm};
use rustc_hash::FxHashMap;

use crate::Jit;
use crate::function::Function;

pub(crate) struct Script {
    pub source: Rc<Source>,
    pub headers: Box<[FunctionHeader]>,
    /// Of an ES module.
    pub interface: Option<ModuleInterface>,
    /// A syntax tree is some six times the size of its text. That of old `eval` code is dropped, and parsed again.
    unit: RefCell<Option<Rc<Unit>>>,
    /// How to do that; none for a file or a builtin, which keep theirs.
    goal: Option<Goal<'static>>,
    /// By `FunctionIndex`, the `Function::owner` of those that have been needed.
    owners: Box<[Cell<Option<u32>>]>,
}

/// How much `eval` text keeps its syntax trees.
const PARSED_EVAL_BYTES: usize = 2 << 20;
/// What a tree costs however short its text, in bytes of text.
const TREE_OVERHEAD: usize = 1024;

/// What besides its text decides how `eval` code is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum EvalPlace {
    Global,
    /// The `Function` constructor, with the place at which the parameters end.
    Constructor(u32),
    /// Direct `eval`, by the address of its site.
    Site(usize),
}

#[derive(Default)]
pub(crate) struct Scripts {
    /// By `SourceId`.
    pub all: RefCell<Vec<Rc<Script>>>,
    /// A loop that evaluates one text compiles it once.
    evaluated: RefCell<FxHashMap<(EvalPlace, u64), Rc<Script>>>,
    /// The `eval` code that has its tree, oldest first, and its size.
    parsed: RefCell<(VecDeque<Rc<Script>>, usize)>,
}

impl Scripts {
    pub fn bytecode(&self, script: &Rc<Script>, index: FunctionIndex) -> Bytecode {
        let unit = script.unit.borrow().clone();
        let unit = unit.unwrap_or_else(|| {
            let goal = script
                .goal
                .clone()
                .expect("only `eval` code loses its tree");
            let unit = Rc::new(Unit::parse(script.source.clone(), goal).expect("it parsed before"));
            script.unit.replace(Some(unit.clone()));
            self.note_parsed(script);
            unit
        });
        unit.compile(index)
    }

    fn note_parsed(&self, script: &Rc<Script>) {
        let cost = |script: &Script| script.source.text.len() + TREE_OVERHEAD;
        let (scripts, bytes) = &mut *self.parsed.borrow_mut();
        // Texts over the limit are kept two at a time, so that calls between two of them do not parse each time.
        while *bytes > PARSED_EVAL_BYTES && scripts.len() > 1 {
            let oldest = scripts.pop_front().expect("there are some");
            *bytes -= cost(&oldest);
            oldest.unit.take();
        }
        *bytes += cost(script);
        scripts.push_back(script.clone());
    }
}

impl Jit {
    pub(crate) fn parse(
        &self,
        kind: SourceKind,
        name: &str,
        text: String,
        goal: Goal,
    ) -> Result<Rc<Script>, (Rc<Source>, SyntaxError)> {
        let id = SourceId(self.scripts.all.borrow().len() as u32);
        let source = Rc::new(Source::new(id, kind, name.to_owned(), text));
        let lasting_goal = match goal {
            Goal::Eval { ref scope, strict } => Some(Goal::Eval {
                scope: scope.clone(),
                strict,
            }),
            Goal::Function { parameters_end } => Some(Goal::Function { parameters_end }),
            _ => None,
        };
        let unit = Unit::parse(source.clone(), goal).map_err(|error| (source.clone(), error))?;
        let owners = unit.functions().iter().map(|_| Cell::new(None)).collect();
        let script = Rc::new(Script {
            source,
            headers: unit.functions().into(),
            interface: unit.module_interface().cloned(),
            unit: RefCell::new(Some(Rc::new(unit))),
            goal: lasting_goal,
            owners,
        });
        if script.goal.is_some() {
            self.scripts.note_parsed(&script);
        }
        self.scripts.all.borrow_mut().push(script.clone());
        self.emit(|| Event::SourceLoaded(script.source.clone()));
        Ok(script)
    }

    /// Throws a `SyntaxError` if the text has one.
    pub(crate) fn load(
        &self,
        vm: &mut Vm,
        kind: SourceKind,
        name: &str,
        text: String,
        goal: Goal,
    ) -> JsResult<Rc<Script>> {
        let parsed = vm.during(Activity::COMPILER, |_| self.parse(kind, name, text, goal));
        self.announce(vm, parsed)
    }

    /// Throws the error, or tells observers that the source is ready.
    pub(crate) fn announce(
        &self,
        vm: &mut Vm,
        parsed: Result<Rc<Script>, (Rc<Source>, SyntaxError)>,
    ) -> JsResult<Rc<Script>> {
        let script = parsed.map_err(|(source, error)| {
            let throw = vm.throw_error(Class::SyntaxError, &error.message);
            self.thrown_at
                .replace(Some((vm.exception(), source, error.span)));
            throw
        })?;
        self.notify(vm, |observer, inspector| {
            observer.source_ready(inspector, script.source.id)
        });
        Ok(script)
    }

    pub(crate) fn load_builtin(&self, function: &Function) -> Rc<Script> {
        let text = function
            .builtin_text
            .expect("only a builtin starts without a script");
        let script = self.parse(
            SourceKind::Builtin,
            "<builtin>",
            text.to_owned(),
            Goal::Builtin,
        );
        let script =
            script.unwrap_or_else(|(_, error)| panic!("{} in the builtin {text}", error.message));
        script.owners[function.index.0 as usize].set(Some(function.owner));
        script
    }

    /// A closure that runs `text` as `eval` code.
    pub(crate) fn load_eval(
        &self,
        vm: &mut Vm,
        text: String,
        place: EvalPlace,
        goal: Goal,
        context: Value,
    ) -> JsResult<Value> {
        let key = (
            place,
            std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &text),
        );
        let known = self
            .scripts
            .evaluated
            .borrow()
            .get(&key)
            .filter(|script| script.source.text == text)
            .cloned();
        let script = match known {
            Some(script) => script,
            None => self.load(vm, SourceKind::Eval, "<eval>", text, goal)?,
        };
        // Each evaluation of a tagged template's text has a strings object of its own.
        if !script.source.text.contains('`') {
            self.scripts
                .evaluated
                .borrow_mut()
                .insert(key, script.clone());
        }
        Ok(self.top_level(vm, &script, context))
    }

    pub(crate) fn top_level(&self, vm: &mut Vm, script: &Rc<Script>, context: Value) -> Value {
        let function = self.function_in(vm, script, FunctionIndex(0));
        self.new_closure(vm, &function, context)
    }

    pub(crate) fn script(&self, id: SourceId) -> Rc<Script> {
        self.scripts.all.borrow()[id.0 as usize].clone()
    }

    /// Of a function that has had a closure.
    pub(crate) fn function_by_id(&self, id: FunctionId) -> Rc<Function> {
        let owner = self.script(id.source).owners[id.index.0 as usize].get();
        self.function(owner.expect("the function has had a closure"))
    }

    pub(crate) fn function_in(
        &self,
        vm: &mut Vm,
        script: &Rc<Script>,
        index: FunctionIndex,
    ) -> Rc<Function> {
        let owner = &script.owners[index.0 as usize];
        if let Some(owner) = owner.get() {
            return self.function(owner);
        }
        let header = &script.headers[index.0 as usize];
        let function = self.add_function(vm, index, None, |entry, body| FunctionTemplate {
            entry,
            name: header.name.to_string().into(),
            length: header.length,
            is_constructor: header.coroutine.is_none()
                && matches!(
                    header.kind,
                    FunctionKind::Ordinary
                        | FunctionKind::BaseConstructor
                        | FunctionKind::DerivedConstructor
                ),
            flavor: match (header.kind, header.coroutine) {
                (FunctionKind::BaseConstructor, _) => Flavor::Class,
                (FunctionKind::DerivedConstructor, _) => Flavor::DerivedClass,
                (_, Some(Coroutine::Generator)) => Flavor::Generator,
                (_, Some(Coroutine::Async)) => Flavor::Async,
                (_, Some(Coroutine::AsyncGenerator)) => Flavor::AsyncGenerator,
                (_, None) => Flavor::Plain,
            },
            is_strict: header.strict,
            intrinsic: None,
            body,
        });
        function.script.get_or_init(|| script.clone());
        owner.set(Some(function.owner));
        function
    }

    /// A string as source text. UTF-8 cannot hold a lone surrogate, so one becomes the escape that means the same in a
    /// string, a template or a pattern.
    pub(crate) fn source_text(vm: &mut Vm, string: JsString) -> String {
        let units = string.units(vm);
        if !units.is_wide() {
            return units.to_string_lossy();
        }
        let mut text = String::with_capacity(units.len());
        for decoded in char::decode_utf16(units.iter()) {
            match decoded {
                Ok(character) => text.push(character),
                Err(lone) => write!(text, "\\u{:04X}", lone.unpaired_surrogate())
                    .expect("a string takes any text"),
            }
        }
        text
    }
}
