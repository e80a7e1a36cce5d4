//! Closures, and literals. A literal's site keeps its boilerplate: a shape, or an object to copy.

use std::hash::BuildHasher;

use hotstep_bytecode::{Constant, Definition, Literal, Op};
use hotstep_feedback::Site;
use hotstep_layout::Value;
use hotstep_runtime::{
    ArraySite, Attributes, Descriptor, JsObject, JsResult, Tuple, Units, ValueExt, Vm,
};
use rustc_hash::FxBuildHasher;

use super::{operands, owner};
use crate::Jit;
use crate::boundary::Values;

pub fn closure(vm: &mut Vm, site: &Site, context: Value) -> Value {
    operands!(site, Op::Closure(index));
    let jit = Jit::of(vm);
    let function = jit.function_in(vm, jit.function(site.owner).script(), index);
    jit.new_closure(vm, &function, context)
}

pub fn object(vm: &mut Vm, site: &Site, values: Values) -> Value {
    operands!(site, Op::ObjectLiteral { keys, count });
    let shape = site.literal_shape().unwrap_or_else(|| {
        let function = owner(vm, site);
        let Constant::Keys(names) = function.bytecode.constant(keys) else {
            unreachable!("a literal names its keys")
        };
        let mut keys = vm.list();
        names
            .iter()
            .for_each(|name| keys.push(vm.key_from_units(Units::Wide(name))));
        site.set_literal_shape(
            vm.literal_shape(&keys)
                .expect("the front end picks keys that make a shape"),
        )
    });
    vm.new_object_with(shape, values.take(count.into())).value()
}

fn literal_object(object: Value) -> JsObject {
    object.as_object().expect("the literal made an object")
}

pub fn define(
    vm: &mut Vm,
    site: &Site,
    object: Value,
    key: Value,
    value: Value,
) -> JsResult<Value> {
    operands!(site, Op::Define(definition));
    let (key, attributes) = (vm.to_property_key(key)?, Attributes::DEFAULT);
    let descriptor = match definition {
        Definition::Getter => Descriptor::accessor(Some(value), None, attributes),
        Definition::Setter => Descriptor::accessor(None, Some(value), attributes),
    };
    literal_object(object).define_or_throw(vm, key, descriptor)?;
    Ok(object)
}

pub fn set_prototype(vm: &mut Vm, _: &Site, object: Value, prototype: Value) -> JsResult<Value> {
    if prototype.is_null() || prototype.is_object() {
        literal_object(object).set_prototype_of(vm, prototype.as_object())?;
    }
    Ok(object)
}

pub fn array(vm: &mut Vm, site: &Site, values: Values) -> Value {
    let values = values.take(site.op.stack_effect().0);
    vm.new_array_at(array_site(vm, site), values).value()
}

/// It is the same in every run, as a site's address and its owner's place are not.
pub(crate) fn array_site(vm: &Vm, site: &Site) -> ArraySite {
    let id = Jit::of(vm).function(site.owner).id();
    ArraySite::numbered(FxBuildHasher.hash_one((id, site.offset.0)))
}

pub fn append(vm: &mut Vm, site: &Site, values: Values) -> Value {
    let (&array, values) = values
        .take(site.op.stack_effect().0)
        .split_first()
        .expect("the array comes first");
    let end = literal_object(array).array_length(vm) as usize;
    literal_object(array).dense_splice(vm, end..end, values);
    array
}

/// The site's boilerplate, which `make` makes of its constant when it is first needed.
fn boilerplate(vm: &mut Vm, site: &Site, make: impl FnOnce(&mut Vm, &Constant) -> Value) -> Value {
    if site.target.get().is_empty() {
        operands!(site, (Op::ConstantArray(index) | Op::RegExp(index)));
        let made = make(vm, owner(vm, site).bytecode.constant(index));
        site.target.set(Jit::of(vm).root(made));
    }
    site.target.get()
}

pub fn constant_array(vm: &mut Vm, site: &Site) -> Value {
    let model = boilerplate(vm, site, |vm, constant| {
        let Constant::Elements(literals) = constant else {
            unreachable!("an array literal lists its elements")
        };
        let mut elements = vm.list();
        for literal in literals {
            elements.push(match literal {
                Literal::Hole => Value::EMPTY,
                Literal::Null => Value::NULL,
                Literal::Boolean(b) => Value::boolean(*b),
                Literal::Number(n) => Value::number(*n),
                Literal::String(text) => vm.atom_from_units(Units::Wide(text)).value(),
            });
        }
        vm.new_array_model(&elements).value()
    });
    vm.new_array_like(array_site(vm, site), literal_object(model))
        .value()
}

pub fn regexp(vm: &mut Vm, site: &Site) -> Value {
    let parts = boilerplate(vm, site, |vm, constant| {
        let Constant::RegExp { pattern, flags } = constant else {
            unreachable!("a pattern is a constant")
        };
        let parts = [vm.atom_from_units(Units::Wide(pattern)), vm.atom(flags)];
        Tuple::new(vm, &parts.map(|it| it.value())).value()
    });
    let parts = Tuple::from_value(parts).expect("it was made so").items();
    let [pattern, flags] = [0, 1].map(|index| parts[index].as_string().expect("both are atoms"));
    hotstep_builtins::regexp_literal(vm, pattern, flags).value()
}
