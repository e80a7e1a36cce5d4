//! Turning text into closures: files, `eval`, the `Function` constructor and builtins.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, BytecodeOffset, Coroutine, FunctionHeader, FunctionId, FunctionIndex, FunctionKind,
    ModuleInterface, Source, SourceId, SourceKind, Span,
};
use hotstep_frontend::{Goal, SyntaxError, Unit};
use hotstep_layout::Value;
use hotstep_records::Event;
use hotstep_runtime::{
    Activity, Attributes, Class, Flavor, FunctionTemplate, JsResult, JsString, ValueExt, Vm,
};
use rustc_hash::{FxHashMap, FxHashSet};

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
    /// For so many epochs after its last use it is kept, dead or not. See [`crate::reclaim`].
    grace: u64,
    /// The last epoch in which it was evaluated, or found on the stack.
    pub used_in: Cell<u64>,
    /// What the collector marks it by, which is its id; zero if it is never freed.
    pub mark: u32,
    /// It has no closure yet that would keep it.
    is_new: Cell<bool>,
    /// It is in `Scripts::evaluated`.
    is_cached: Cell<bool>,
    reparses: Cell<u8>,
    /// How many direct `eval`s its text is inside of.
    eval_depth: Cell<u32>,
}

impl Script {
    pub fn owners(&self) -> impl Iterator<Item = u32> {
        self.owners.iter().filter_map(Cell::get)
    }

    pub fn is_held(&self, epoch: u64) -> bool {
        self.is_new.get() || self.is_cached.get() || epoch - self.used_in.get() < self.grace
    }

    /// What it costs, in bytes of text.
    pub fn weight(&self) -> usize {
        self.source.text.len() + OVERHEAD
    }

    /// For one that was parsed only to be checked.
    pub fn release(&self) {
        self.unit.take();
        self.is_new.set(false);
    }

    /// A part of its text, without TypeScript's types.
    pub fn javascript(&self, span: Span) -> String {
        let unit = self.unit.borrow();
        let source = unit
            .as_ref()
            .map_or(&*self.source, |unit| unit.javascript());
        source.slice(span).to_owned()
    }
}

/// How much `eval` text keeps its syntax trees.
const PARSED_EVAL_BYTES: usize = 512 << 10;
/// Code that has been parsed again so often is in use, and keeps its tree.
const MAX_REPARSES: u8 = 2;
/// Each direct `eval` takes in the scopes of all those around it. node's stack ends at about this depth.
const MAX_EVAL_DEPTH: u32 = 2000;
/// What a script costs however short its text, in bytes of text.
const OVERHEAD: usize = 1024;
/// A debugger may be asked for a text by its name before it runs again, or after it has. The answer must not depend on
/// when a collection ran, so for so many epochs there is one.
const NAMED_GRACE: u64 = 4;

/// What besides its text decides how `eval` code is compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum EvalPlace {
    Global,
    /// The `Function` constructor, with the place at which the parameters end.
    Constructor(u32),
    /// Direct `eval`.
    Site(FunctionId, BytecodeOffset),
}

#[derive(Default)]
pub(crate) struct Scripts {
    pub all: RefCell<BTreeMap<SourceId, Rc<Script>>>,
    next_id: Cell<u32>,
    /// The paths of the CommonJS files so far.
    required: RefCell<FxHashSet<String>>,
    /// A loop that evaluates one text compiles it once.
    evaluated: RefCell<FxHashMap<(EvalPlace, u64), Rc<Script>>>,
    /// The `eval` code that has its tree, oldest first, and its size.
    parsed: RefCell<(VecDeque<Rc<Script>>, usize)>,
}

impl Scripts {
    pub fn bytecode(&self, script: &Rc<Script>, index: FunctionIndex) -> Bytecode {
        let unit = script.unit.borrow().clone();
        let unit = unit.unwrap_or_else(|| {
            let goal = script.goal.clone().expect("a file keeps its tree");
            let unit = Rc::new(Unit::parse(script.source.clone(), goal).expect("it parsed before"));
            script.unit.replace(Some(unit.clone()));
            script.reparses.set(script.reparses.get() + 1);
            if script.reparses.get() < MAX_REPARSES {
                self.note_parsed(script);
            }
            unit
        });
        unit.compile(index)
    }

    pub fn uncache(&self, is_stale: impl Fn(&Script) -> bool) {
        let mut evaluated = self.evaluated.borrow_mut();
        for (_, script) in evaluated.extract_if(|_, script| is_stale(script)) {
            script.is_cached.set(false);
        }
    }

    /// Gives them in the order of their ids.
    pub fn remove(&self, is_dead: impl Fn(&Script) -> bool) -> Vec<Rc<Script>> {
        let (scripts, bytes) = &mut *self.parsed.borrow_mut();
        scripts.retain(|script| !is_dead(script));
        *bytes = scripts.iter().map(|script| script.weight()).sum();
        let mut all = self.all.borrow_mut();
        let dead = all.extract_if(.., |_, script| is_dead(script));
        dead.map(|(_, script)| script).collect()
    }

    fn note_parsed(&self, script: &Rc<Script>) {
        let (scripts, bytes) = &mut *self.parsed.borrow_mut();
        // Texts over the limit are kept two at a time, so that calls between two of them do not parse each time.
        while *bytes > PARSED_EVAL_BYTES && scripts.len() > 1 {
            let oldest = scripts.pop_front().expect("there are some");
            *bytes -= oldest.weight();
            oldest.unit.take();
        }
        *bytes += script.weight();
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
        let id = SourceId(self.scripts.next_id.get());
        let lasting_goal = match goal {
            Goal::Eval { ref scope, strict } => Some(Goal::Eval {
                scope: scope.clone(),
                strict,
            }),
            Goal::Function { parameters_end } => Some(Goal::Function { parameters_end }),
            Goal::Script => Some(Goal::Script),
            _ => None,
        };
        let is_reloaded = matches!(goal, Goal::Module { .. })
            && !self.scripts.required.borrow_mut().insert(name.to_owned());
        let mut source = Source::new(id, kind, name.to_owned(), text);
        source.is_transient = lasting_goal.is_some() || is_reloaded;
        let source = Rc::new(source);
        let is_named = kind == SourceKind::Script && !name.ends_with("<anonymous>");
        let can_be_asked_for = is_named && self.options.observable && !self.options.omits_stops;
        let unit = Unit::parse(source.clone(), goal).map_err(|error| (source.clone(), error))?;
        let owners = unit.functions().iter().map(|_| Cell::new(None)).collect();
        let script = Rc::new(Script {
            mark: if source.is_transient { id.0 } else { 0 },
            source,
            headers: unit.functions().into(),
            interface: unit.module_interface().cloned(),
            unit: RefCell::new(Some(Rc::new(unit))),
            goal: lasting_goal,
            owners,
            grace: if can_be_asked_for { NAMED_GRACE } else { 0 },
            used_in: Cell::new(self.ageing.borrow().epoch),
            is_new: Cell::new(true),
            is_cached: Cell::new(false),
            reparses: Cell::new(0),
            eval_depth: Cell::new(0),
        });
        if kind == SourceKind::Eval {
            self.scripts.note_parsed(&script);
        }
        self.scripts.next_id.set(id.0 + 1);
        self.scripts.all.borrow_mut().insert(id, script.clone());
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
            if let Some((code, object)) = error.code.zip(vm.exception().as_object()) {
                let code = vm.string(code).value();
                vm.define_value(object, "code", code, Attributes::DEFAULT);
            }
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
        if let Some(script) = known {
            script.used_in.set(self.ageing.borrow().epoch);
            return Ok(self.top_level(vm, &script, context));
        }
        let depth = match place {
            EvalPlace::Site(function, _) => self.script(function.source).eval_depth.get() + 1,
            EvalPlace::Global | EvalPlace::Constructor(_) => 0,
        };
        if depth > MAX_EVAL_DEPTH {
            return Err(vm.stack_overflow());
        }
        let script = self.load(vm, SourceKind::Eval, "<eval>", text, goal)?;
        script.eval_depth.set(depth);
        self.count_transient(vm, &script);
        // Each evaluation of a tagged template's text has a strings object of its own.
        if !script.source.text.contains('`') {
            script.is_cached.set(true);
            if let Some(other) = self
                .scripts
                .evaluated
                .borrow_mut()
                .insert(key, script.clone())
            {
                other.is_cached.set(false);
            }
        }
        Ok(self.top_level(vm, &script, context))
    }

    pub(crate) fn top_level(&self, vm: &mut Vm, script: &Rc<Script>, context: Value) -> Value {
        let function = self.function_in(vm, script, FunctionIndex(0));
        let closure = self.new_closure(vm, &function, context);
        script.is_new.set(false);
        closure
    }

    pub(crate) fn script(&self, id: SourceId) -> Rc<Script> {
        self.scripts.all.borrow()[&id].clone()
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
            script: script.mark,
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
