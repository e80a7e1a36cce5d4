//! Contexts, globals, `with` and direct `eval`.

use hotstep_bytecode::{Constant, ConstantIndex, FunctionKind, Op, Text};
use hotstep_feedback::Site;
use hotstep_frontend::Goal;
use hotstep_layout::{CellKind, Value};
use hotstep_runtime::{
    Attributes, Context, Declaration, Global, JsObject, JsResult, PropertyKey, Units, ValueExt, Vm,
};

use super::operators::type_of_value;
use super::{is_strict, operands, owner};
use crate::Jit;
use crate::function::name_key;
use crate::scripts::EvalPlace;

pub fn check_initialized(vm: &mut Vm, site: &Site, value: Value) -> JsResult<Value> {
    operands!(site, Op::CheckInitialized(name));
    if !value.is_empty() {
        return Ok(value);
    }
    let name = name_key(&owner(vm, site).constants, name).to_string();
    if name != "this" {
        return Err(vm.not_initialized(name));
    }
    let message = "Must call super constructor in derived class before accessing 'this' or returning from derived constructor";
    Err(vm.throw_error(hotstep_runtime::Class::ReferenceError, message))
}

pub fn push_context(vm: &mut Vm, site: &Site, parent: Value) -> Value {
    operands!(site, Op::PushContext(slots));
    Context::new(vm, parent, slots).value()
}

pub fn coerce_receiver(vm: &mut Vm, site: &Site, receiver: Value) -> Value {
    site.note_type(0, type_of_value(receiver));
    vm.to_sloppy_this(receiver).value()
}

pub fn map_arguments(vm: &mut Vm, site: &Site, arguments: Value, context: Value) {
    operands!(site, Op::MapArguments(aliases));
    let function = owner(vm, site);
    let Constant::Aliases { depth, slots } = function.bytecode.constant(aliases) else {
        unreachable!("it names its aliases")
    };
    let mut contexts = std::iter::successors(Context::from_value(context), |context| {
        Context::from_value(context.parent())
    });
    let context = (contexts.nth(*depth as usize)).expect("mapped parameters live in a context");
    vm.map_arguments(
        arguments.as_object().expect("the prologue made it"),
        context,
        slots,
    );
}

fn global(vm: &mut Vm, site: &Site, name: ConstantIndex) -> Global {
    vm.global(name_key(&owner(vm, site).constants, name))
}

/// What `eval` declares can be deleted.
fn is_in_eval(vm: &Vm, site: &Site) -> bool {
    owner(vm, site).bytecode.header.kind == FunctionKind::Eval
}

/// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>
pub fn declare_globals(vm: &mut Vm, site: &Site) -> JsResult<()> {
    operands!(site, Op::DeclareGlobals(index));
    let (function, deletable) = (owner(vm, site), is_in_eval(vm, site));
    let Constant::Declarations(names) = function.bytecode.constant(index) else {
        unreachable!("it lists its names")
    };
    let named = |vm: &mut Vm, name: &Text| {
        let key = vm.key_from_units(Units::Wide(name));
        vm.global(key)
    };
    let lists = [
        (&names.lets, Declaration::Let),
        (&names.consts, Declaration::Const),
        (&names.functions, Declaration::Function),
        (&names.vars, Declaration::Var),
    ];
    let declarations = lists
        .into_iter()
        .flat_map(|(names, kind)| names.iter().map(move |name| (name, kind)));
    for (name, kind) in declarations.clone() {
        let global = named(vm, name);
        vm.check_global_declaration(global, kind)?;
    }
    for name in &names.block_functions {
        let global = named(vm, name);
        if !global.is_lexical() && vm.global_object().is_extensible(vm)? {
            vm.declare_global_var(global, deletable)?;
        }
    }
    for (name, kind) in declarations {
        let global = named(vm, name);
        match kind {
            Declaration::Let | Declaration::Const => {
                vm.declare_global_lexical(global, kind == Declaration::Const)?
            }
            Declaration::Var => vm.declare_global_var(global, deletable)?,
            Declaration::Function => {}
        }
    }
    Ok(())
}

pub fn declare_global_function(vm: &mut Vm, site: &Site, closure: Value) -> JsResult<()> {
    operands!(site, Op::DeclareGlobalFunction(name));
    let global = global(vm, site, name);
    vm.declare_global_function(global, closure, is_in_eval(vm, site))
}

pub fn initialize_global(vm: &mut Vm, site: &Site, value: Value) {
    operands!(site, Op::InitializeGlobal(name));
    let global = global(vm, site, name);
    vm.initialize_global(global, value);
}

pub fn get_global(vm: &mut Vm, site: &Site) -> JsResult<Value> {
    operands!(site, (Op::GetGlobal(name) | Op::GetGlobalOrUndefined(name)));
    let global = global(vm, site, name);
    if matches!(site.op, Op::GetGlobal(_)) {
        vm.get_global(global)
    } else {
        vm.get_global_for_typeof(global)
    }
}

pub fn set_global(vm: &mut Vm, site: &Site, value: Value) -> JsResult<()> {
    operands!(site, Op::SetGlobal(name));
    let global = global(vm, site, name);
    vm.set_global(global, value, is_strict(vm, site))
}

pub fn delete_global(vm: &mut Vm, site: &Site) -> JsResult<bool> {
    operands!(site, Op::DeleteGlobal(name));
    let global = global(vm, site, name);
    vm.delete_global(global)
}

pub fn to_object(vm: &mut Vm, _: &Site, value: Value) -> JsResult<Value> {
    Ok(vm.to_object(value)?.value())
}

pub fn new_eval_variables(vm: &mut Vm, _: &Site) -> Value {
    vm.new_object_of(CellKind::Object, None).value()
}

fn binding(site: &Site, object: Value) -> (JsObject, PropertyKey) {
    (
        object.as_object().expect("a scope's object is one"),
        PropertyKey::from_word(site.target.get()),
    )
}

pub fn declare_eval_variable(vm: &mut Vm, site: &Site, object: Value) {
    let (object, name) = binding(site, object);
    if object.own(vm, name).is_none() {
        object.define(vm, name, Value::UNDEFINED, Attributes::DEFAULT);
    }
}

pub fn has_binding(vm: &mut Vm, site: &Site, object: Value) -> JsResult<bool> {
    let (object, name) = binding(site, object);
    if !object.has_property(vm, name)? {
        return Ok(false);
    }
    // The variables of an `eval` have no prototype and no symbol, so they hide nothing.
    match object.get(vm, vm.symbols.unscopables)?.as_object() {
        Some(hidden) => Ok(!hidden.get(vm, name)?.to_boolean()),
        None => Ok(true),
    }
}

pub fn resolve_eval(
    vm: &mut Vm,
    site: &Site,
    callee: Value,
    text: Value,
    context: Value,
) -> JsResult<Value> {
    let Some(text) = text
        .as_string()
        .filter(|_| callee == hotstep_builtins::original_eval(vm))
    else {
        return Ok(callee);
    };
    let (function, text) = (owner(vm, site), Jit::source_text(vm, text));
    let goal = Goal::Eval {
        scope: function.bytecode.scope_at(site.offset).cloned(),
        strict: is_strict(vm, site),
    };
    let place = EvalPlace::Site(function.id, site.offset);
    Jit::of(vm).load_eval(vm, text, place, goal, context)
}
