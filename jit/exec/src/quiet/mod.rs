//! Evaluating a tool's expression *quietly*: no tick, no feedback, no event, no input or output, and no write to what
//! already existed. What would need one of those is refused, and can then be run in a copy of the process.
//!
//! The front end compiles the expression, and each function that it calls, to bytecode that only this module sees.

mod interpreter;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use hotstep_bytecode::{
    Bytecode, Flow, FunctionId, FunctionIndex, Home, Scope, ScopeKind, Slot, Source, SourceId,
    SourceKind, Variable, VariableKind,
};
use hotstep_frontend::{Goal, Unit};
use hotstep_layout::Value;
use hotstep_runtime::Context;
use rustc_hash::FxHashMap;

pub(crate) use self::values::how;
use crate::function::Function;
use crate::inspector::{has_own_receiver, variables_in};
use crate::scripts::Script;
use crate::{Binding, Inspector, Jit, VirtualFrame};

/// Why there is no value.
#[derive(Debug, PartialEq, Eq)]
pub enum Halt {
    /// It would throw an error with this name and message.
    Throws(String),
    /// It cannot run quietly.
    Loud,
}

/// An expression, with its bytecode for each scope in which it has been needed.
pub struct Formula {
    text: String,
    programs: RefCell<Vec<InScope>>,
}

/// There is no program if the expression is wrong there, or cannot run quietly.
type InScope = (Option<Rc<Scope>>, Option<Rc<Program>>);

/// It runs as `eval` code, in a context of its inputs.
pub(crate) struct Program {
    pub routine: Rc<Routine>,
    pub inputs: Vec<Input>,
}

#[derive(Clone, Copy)]
pub(crate) enum Input {
    Receiver,
    Own(Slot),
    /// In the frame of the file's own code.
    OfModule(Slot),
    /// An index into bindings.
    Bound(usize),
}

/// What the interpreter has learnt at one operation, for the thunks that do the same without it. Zero is nothing.
pub(crate) type Hint = [Cell<u64>; 4];

#[derive(Clone)]
enum Origin {
    Unit(Rc<Unit>),
    Script(Rc<Script>),
}

pub(crate) struct Routine {
    pub bytecode: Bytecode,
    pub flow: Flow,
    /// By operation.
    pub hints: Box<[Hint]>,
    origin: Origin,
    is_builtin: bool,
    /// For each function inside it that has been needed, its place in `Quiet::inner`.
    inner: RefCell<FxHashMap<FunctionIndex, u32>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Callee {
    Script(FunctionId),
    /// By the address of its text, since it has no source before its first call.
    Builtin(*const u8),
}

#[derive(Default)]
pub(crate) struct Quiet {
    /// While this is set, a builtin that calls a script function gets an exception instead.
    is_running: Cell<bool>,
    has_refused: Cell<bool>,
    callees: RefCell<FxHashMap<Callee, Rc<Routine>>>,
    inner: RefCell<Vec<Rc<Routine>>>,
    all: RefCell<Vec<Weak<Routine>>>,
}

impl Quiet {
    #[inline]
    pub fn refuses_call(&self) -> bool {
        self.is_running.get() && {
            self.has_refused.set(true);
            true
        }
    }

    /// Hints keep nothing alive, so none may outlast a collection.
    pub fn forget_hints(&self) {
        self.all.borrow_mut().retain(|routine| {
            let forget = |it: Rc<Routine>| it.hints.iter().flatten().for_each(|word| word.set(0));
            routine.upgrade().map(forget).is_some()
        });
    }
}

fn parse(kind: SourceKind, text: String, goal: Goal) -> Result<Unit, String> {
    // It is no source of the run, so it uses up no number.
    let source = Source::new(SourceId(u32::MAX), kind, "<expression>".to_owned(), text);
    Unit::parse(Rc::new(source), goal).map_err(|error| error.message)
}

impl Formula {
    pub fn new(text: &str) -> Rc<Formula> {
        Rc::new(Formula {
            text: text.to_owned(),
            programs: RefCell::default(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why the text is no expression, wherever it stands.
    pub fn syntax_error(&self) -> Option<String> {
        let in_method = format!("(class extends Object {{ m() {{ ({}\n) }} }})", self.text);
        let error = self.parse(None, false).err()?;
        // Private names and `super` mean something only where the expression is used.
        let goal = Goal::Eval {
            scope: None,
            strict: false,
        };
        match parse(SourceKind::Eval, in_method, goal) {
            Err(other) if !other.to_lowercase().contains("private field") => Some(error),
            _ => None,
        }
    }

    fn parse(&self, scope: Option<Rc<Scope>>, strict: bool) -> Result<Unit, String> {
        let text = format!("({}\n)", self.text);
        parse(SourceKind::Eval, text, Goal::Eval { scope, strict })
    }

    /// `inputs` lists what the expression may name beside the contexts of `scope`.
    fn program(
        &self,
        jit: &Jit,
        scope: Option<&Rc<Scope>>,
        strict: bool,
        inputs: impl FnOnce() -> Vec<(Rc<str>, VariableKind, Input)>,
    ) -> Option<Rc<Program>> {
        let mut programs = self.programs.borrow_mut();
        let is_for_scope = |it: &Option<_>| it.as_ref().map(Rc::as_ptr) == scope.map(Rc::as_ptr);
        if let Some((_, program)) = programs.iter().find(|(it, _)| is_for_scope(it)) {
            return program.clone();
        }
        let mut inputs = inputs();
        inputs.retain(|(name, ..)| self.text.contains(&**name));
        let variables = (0..).zip(&inputs).map(|(index, (name, kind, _))| Variable {
            name: name.clone(),
            kind: *kind,
            home: Home::Context(index),
            assigned_once: false,
            declared_at: None,
        });
        let innermost = Scope {
            kind: ScopeKind::Block,
            parent: scope.cloned(),
            has_context: true,
            variables: variables.collect(),
        };
        // The object of a `with` would have to be asked before an input.
        let is_in_with = (innermost.chain().flat_map(|it| &it.variables))
            .any(|it| it.kind == VariableKind::WithObject);
        let unit = self.parse(Some(Rc::new(innermost)), strict);
        let program = unit.ok().filter(|_| !is_in_with).map(|unit| {
            Rc::new(Program {
                routine: jit.routine(Origin::Unit(Rc::new(unit)), FunctionIndex(0), false),
                inputs: inputs.iter().map(|&(.., input)| input).collect(),
            })
        });
        programs.push((scope.cloned(), program.clone()));
        program
    }

    /// For one scope of a function.
    pub(crate) fn program_in(
        &self,
        jit: &Jit,
        function: &Function,
        scope: &Rc<Scope>,
    ) -> Option<Rc<Program>> {
        self.program(jit, Some(scope), function.header().strict, || {
            let this = has_own_receiver(function)
                .then(|| ("this".into(), VariableKind::This, Input::Receiver));
            let variables = variables_in(Some(scope)).into_iter().filter_map(|it| {
                let input = match it.variable.home {
                    Home::Frame(slot) if it.is_own => Input::Own(slot),
                    Home::Frame(slot) if it.is_outermost => Input::OfModule(slot),
                    _ => return None,
                };
                Some((it.variable.name.clone(), it.variable.kind, input))
            });
            this.into_iter().chain(variables).collect()
        })
    }

    /// For the global scope with these names added, which are the same each time.
    pub(crate) fn program_with(&self, jit: &Jit, bindings: &[Binding]) -> Option<Rc<Program>> {
        self.program(jit, None, false, || {
            let numbered = bindings.iter().enumerate();
            numbered
                .map(|(index, it)| (it.name.clone(), it.kind, Input::Bound(index)))
                .collect()
        })
    }
}

impl Jit {
    fn routine(&self, origin: Origin, index: FunctionIndex, is_builtin: bool) -> Rc<Routine> {
        let bytecode = match &origin {
            Origin::Unit(unit) => unit.compile(index),
            Origin::Script(script) => self.scripts.bytecode(script, index),
        };
        let routine = Rc::new(Routine {
            flow: Flow::of(&bytecode),
            hints: bytecode.ops.iter().map(|_| Hint::default()).collect(),
            bytecode,
            origin,
            is_builtin,
            inner: RefCell::default(),
        });
        self.quiet.all.borrow_mut().push(Rc::downgrade(&routine));
        routine
    }

    fn callee_routine(&self, function: &Function) -> Rc<Routine> {
        let mut callees = self.quiet.callees.borrow_mut();
        let compile = || {
            let origin = match function.builtin_text {
                Some(text) => Origin::Unit(Rc::new(
                    parse(SourceKind::Builtin, text.to_owned(), Goal::Builtin)
                        .expect("a builtin parses"),
                )),
                None => Origin::Script(function.script().clone()),
            };
            self.routine(origin, function.index, function.builtin_text.is_some())
        };
        let key = match function.builtin_text {
            Some(text) => Callee::Builtin(text.as_ptr()),
            None => Callee::Script(function.id()),
        };
        callees.entry(key).or_insert_with(compile).clone()
    }

    /// Its place in `Quiet::inner`.
    fn inner_routine(&self, outer: &Routine, index: FunctionIndex) -> u32 {
        *outer.inner.borrow_mut().entry(index).or_insert_with(|| {
            let routine = self.routine(outer.origin.clone(), index, outer.is_builtin);
            let mut all = self.quiet.inner.borrow_mut();
            all.push(routine);
            all.len() as u32 - 1
        })
    }
}

impl Inspector<'_> {
    /// In a frame's scope, or else in the global one. The value stays alive as long as the inspector.
    pub fn quietly(
        &mut self,
        formula: &Formula,
        frame: Option<&VirtualFrame>,
    ) -> Result<Value, Halt> {
        let Some(frame) = frame else {
            return self.quietly_with(formula, &[]);
        };
        let scope = frame.scope().ok_or(Halt::Loud)?;
        let program = formula.program_in(self.jit, &frame.function, scope);
        let outer = self.jit.read(self.vm, frame, Slot::CONTEXT).map(|it| it.0);
        self.run_quietly(program, outer, |this, input| {
            let found = match input {
                Input::Receiver => return this.receiver(frame),
                Input::Own(slot) => this.jit.read(this.vm, frame, slot),
                Input::OfModule(slot) => {
                    let module = this.module_frame(frame)?;
                    this.jit.read(this.vm, &module, slot)
                }
                Input::Bound(_) => unreachable!("a frame's program has no bindings"),
            };
            Some(found?.0)
        })
    }

    /// In the global scope, with these names added. A formula is used with only one list of them.
    pub fn quietly_with(&mut self, formula: &Formula, bindings: &[Binding]) -> Result<Value, Halt> {
        let program = formula.program_with(self.jit, bindings);
        self.run_quietly(program, Some(Value::UNDEFINED), |_, input| match input {
            Input::Bound(index) => Some(bindings[index].value()),
            _ => unreachable!("it has only bindings"),
        })
    }

    fn run_quietly(
        &mut self,
        program: Option<Rc<Program>>,
        outer: Option<Value>,
        mut read: impl FnMut(&mut Self, Input) -> Option<Value>,
    ) -> Result<Value, Halt> {
        let (program, outer) = program.zip(outer).ok_or(Halt::Loud)?;
        let context = Context::new(self.vm, outer, program.inputs.len() as u32);
        for (index, &input) in (0..).zip(&program.inputs) {
            let value = read(self, input).ok_or(Halt::Loud)?;
            context.set(self.vm, index, value);
        }
        let value = interpreter::run(self.jit, self.vm, &program.routine, context)?;
        self.keep(value);
        Ok(value)
    }
}
