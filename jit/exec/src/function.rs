//! A script function's life: from a header, to bytecode with feedback, to code.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use hotstep_baseline::Entries;
use hotstep_bytecode::{
    Bytecode, BytecodeOffset, Constant, ConstantIndex, Flow, FunctionHeader, FunctionId,
    FunctionIndex, Op, SourceKind, Text,
};
use hotstep_codegen::{Generic, Stub};
use hotstep_feedback::{Feedback, Prepared, Site};
use hotstep_layout::Value;
use hotstep_records::{CodeId, Event, FunctionRecord};
use hotstep_runtime::{
    Attributes, Body, FunctionTemplate, Integrity, JsObject, PropertyKey, Units, Vm,
};

use crate::Jit;
use crate::code::{Code, Embedded};
use crate::originals::Renaming;
use crate::scripts::Script;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Closures {
    None,
    /// Optimized code may take it, and its context, for a constant.
    One(Value),
    Many,
}

pub(crate) struct Function {
    /// Its place in `Jit::functions`.
    pub owner: u32,
    pub template: &'static FunctionTemplate,
    /// A builtin has none until its first call.
    pub script: OnceCell<Rc<Script>>,
    pub builtin_text: Option<&'static str>,
    pub index: FunctionIndex,
    pub prepared: OnceCell<Rc<Prepared>>,
    pub baseline: OnceCell<(CodeId, Entries)>,
    pub closures: Cell<Closures>,
    /// The code that assumes `Closures::One`.
    pub specialized: RefCell<Vec<CodeId>>,
    /// The optimized code in use, each with the loop at which it is entered, or none.
    pub optimized: RefCell<Vec<(Option<BytecodeOffset>, CodeId)>>,
    /// How often optimized code for it was retired.
    pub retirements: Cell<u32>,
    /// How often a guard failed that has no site to remember it.
    pub siteless_failures: Cell<u32>,
    pub is_declined: Cell<bool>,
    pub renaming: Renaming,
}

/// By `Function::owner`. The numbers of freed functions are used again, so nothing that is seen may depend on them.
#[derive(Default)]
pub(crate) struct Functions {
    all: Vec<Option<Rc<Function>>>,
    vacant: Vec<u32>,
}

impl Functions {
    pub fn iter(&self) -> impl Iterator<Item = &Rc<Function>> {
        self.all.iter().flatten()
    }

    pub fn remove(&mut self, owner: u32) {
        self.all[owner as usize] = None;
        self.vacant.push(owner);
    }

    fn take_vacant(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() as u32 - 1
        })
    }
}

impl std::ops::Index<usize> for Functions {
    type Output = Rc<Function>;

    fn index(&self, owner: usize) -> &Rc<Function> {
        self.all[owner].as_ref().expect("the function is live")
    }
}

impl Function {
    pub fn script(&self) -> &Rc<Script> {
        self.script.get().expect("the function has been parsed")
    }

    pub fn id(&self) -> FunctionId {
        FunctionId {
            source: self.script().source.id,
            index: self.index,
        }
    }

    pub fn header(&self) -> &FunctionHeader {
        &self.script().headers[self.index.0 as usize]
    }

    pub fn prepared(&self) -> &Rc<Prepared> {
        self.prepared.get().expect("the function has been called")
    }

    pub fn bytecode(&self) -> &Bytecode {
        &self.prepared().bytecode
    }
}

impl Jit {
    pub(crate) fn function(&self, owner: u32) -> Rc<Function> {
        self.functions.borrow()[owner as usize].clone()
    }

    /// `None` for a native function.
    pub(crate) fn function_of(&self, closure: JsObject) -> Option<Rc<Function>> {
        match closure.template().body {
            Body::Script(owner) => Some(self.function(owner)),
            Body::Native(_) => None,
        }
    }

    /// `describe` completes a template, given its entry and body.
    pub(crate) fn add_function(
        &self,
        vm: &mut Vm,
        index: FunctionIndex,
        builtin_text: Option<&'static str>,
        describe: impl FnOnce(Cell<usize>, Body) -> FunctionTemplate,
    ) -> Rc<Function> {
        let owner = self.functions.borrow_mut().take_vacant();
        let template = describe(
            Cell::new(self.stubs().address(Stub::Compile)),
            Body::Script(owner),
        );
        let function = Rc::new(Function {
            owner,
            template: vm.keep_template(template),
            script: OnceCell::new(),
            builtin_text,
            index,
            prepared: OnceCell::new(),
            baseline: OnceCell::new(),
            closures: Cell::new(Closures::None),
            specialized: RefCell::default(),
            optimized: RefCell::default(),
            retirements: Cell::new(0),
            siteless_failures: Cell::new(0),
            is_declined: Cell::new(false),
            renaming: Renaming::new(self.observer.clone()),
        });
        self.functions.borrow_mut().all[owner as usize] = Some(function.clone());
        function
    }

    pub(crate) fn new_closure(&self, vm: &mut Vm, function: &Function, context: Value) -> Value {
        let closure = vm.new_closure(function.template, context).value();
        if function.closures.get() == Closures::None {
            function.closures.set(Closures::One(self.root(closure)));
        } else if function.closures.replace(Closures::Many) != Closures::Many {
            for code in function.specialized.take() {
                let cause = format!(
                    "the code assumed that {} has only one closure",
                    function.header().display_name
                );
                self.invalidate(vm, &self.code_by_id(code), &cause.into());
            }
        }
        closure
    }

    /// Gives a function its bytecode, constants and empty feedback.
    pub(crate) fn prepare(&self, vm: &mut Vm, function: &Function) {
        if function.prepared.get().is_some() {
            return;
        }
        let script = function.script.get_or_init(|| self.load_builtin(function));
        let is_builtin = script.source.kind == SourceKind::Builtin;
        let mut bytecode = self.scripts.bytecode(script, function.index);
        let mut constants = vm.list::<Value>();
        for constant in &bytecode.constants {
            let value = match constant {
                Constant::Number(n) => Value::number(*n),
                Constant::BigInt(digits) => vm.bigint_from_digits(digits),
                Constant::String(text) => vm.atom_from_units(Units::Wide(text)).value(),
                Constant::Private(name) => vm
                    .private(name)
                    .unwrap_or_else(|| panic!("no private is named {name}")),
                Constant::Template(parts) => template_object(vm, parts),
                _ => Value::EMPTY,
            };
            constants.push(value);
        }
        if is_builtin {
            bind_privates(vm, &mut bytecode, &mut constants);
        }
        let flow = Flow::of(&bytecode);
        let with_sites = bytecode
            .iter()
            .filter(|&(offset, op)| Generic::has_site(op) && flow.depth(offset).is_some());
        let sites = with_sites.map(|(offset, op)| {
            Site::new(function.owner, offset, op, first_target(vm, op, &constants))
        });
        let feedback = Feedback {
            sites: sites.collect(),
            budget: Cell::new(self.budget(bytecode.ops.len(), 0)),
            truths: vec![Cell::default(); flow.block_starts.len()].into(),
            block_counts: flow.block_starts.iter().map(|_| Cell::new(0)).collect(),
        };
        let prepared = function.prepared.get_or_init(|| {
            Rc::new(Prepared {
                id: function.id(),
                bytecode,
                flow,
                constants: constants.iter().map(|&value| self.root(value)).collect(),
                feedback,
                template: std::ptr::from_ref(function.template) as usize,
                is_builtin,
            })
        });
        self.emit(|| {
            let mut record = FunctionRecord::new(prepared.id, &prepared.bytecode);
            if function.builtin_text.is_some() {
                record.name = function.template.name.to_string();
            }
            Event::FunctionPrepared(Rc::new(record))
        });
    }

    /// The baseline code of a prepared function, compiled now if need be.
    pub(crate) fn baseline<'f>(
        &self,
        vm: &mut Vm,
        function: &'f Function,
    ) -> (Rc<Code>, &'f Entries) {
        let (id, entries) = function.baseline.get_or_init(|| {
            let compile = |options, stubs| {
                hotstep_baseline::compile(function.prepared(), function.owner, options, stubs)
            };
            let mut options = self.code_options;
            options.comments &= !options.late_comments;
            let (compiled, entries) = compile(options, self.stubs());
            let foreign = self
                .foreign
                .get()
                .map(|target| compile(target.options, &target.stubs).0);
            let code = self
                .install(compiled, foreign, Embedded::default())
                .unwrap_or_else(|full| self.abort(vm, &full.to_string()));
            (code.record.id, entries)
        });
        (self.code_by_id(*id), entries)
    }
}

/// The key that a name stands for.
pub(crate) fn name_key(constants: &[Value], name: ConstantIndex) -> PropertyKey {
    PropertyKey::from_word(constants[name.0 as usize])
}

fn first_target(vm: &mut Vm, op: Op, constants: &[Value]) -> Value {
    match op {
        Op::GetNamed(name)
        | Op::SetNamed(name)
        | Op::DefineNamed(name)
        | Op::HasBinding(name)
        | Op::DeclareEvalVariable(name) => name_key(constants, name).to_word(),
        Op::GetGlobal(name) | Op::GetGlobalOrUndefined(name) | Op::SetGlobal(name) => {
            Value::from_bits(std::ptr::from_ref(vm.global(name_key(constants, name)).cell()) as u64)
        }
        _ => Value::EMPTY,
    }
}

/// <https://tc39.es/ecma262/#sec-gettemplateobject>
fn template_object(vm: &mut Vm, parts: &[(Option<Text>, Text)]) -> Value {
    let (cooked, raw) = (vm.new_array(&[]), vm.new_array(&[]));
    for (cooked_part, raw_part) in parts {
        for (array, part) in [(cooked, cooked_part.as_ref()), (raw, Some(raw_part))] {
            let part = part.map_or(Value::UNDEFINED, |text| {
                vm.atom_from_units(Units::Wide(text)).value()
            });
            array.dense_push(vm, part);
        }
    }
    vm.define_value(cooked, "raw", raw.value(), Attributes::NONE);
    for array in [raw, cooked] {
        array
            .set_integrity(vm, Integrity::Frozen)
            .expect("an array can be frozen");
    }
    cooked.value()
}

/// Turns a builtin's free names into the constants that they stand for, out of any script's reach.
fn bind_privates(vm: &mut Vm, bytecode: &mut Bytecode, constants: &mut [Value]) {
    for op in &mut bytecode.ops {
        if let Op::GetGlobal(index) = *op
            && let Constant::String(name) = &bytecode.constants[index.0 as usize]
        {
            let name = String::from_utf16_lossy(name);
            constants[index.0 as usize] = vm
                .private(&name)
                .unwrap_or_else(|| panic!("no private is named {name}"));
            *op = Op::Constant(index);
        }
    }
}
