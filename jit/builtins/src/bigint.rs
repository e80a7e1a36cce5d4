//! `BigInt` and its prototype.

use hotstep_layout::Intrinsic;
use hotstep_runtime::{
    Args, Class, Hint, JsBigInt, JsObject, JsResult, Lazy, Method, Value, ValueExt, Vm,
};

use crate::typed::to_index;

pub const LAZY: Lazy = Lazy::new(install)
    .globals(&["BigInt"])
    .classes(&[Class::BigInt]);

const STATICS: &[Method] = &[
    Method::new("asUintN", 2, |vm, args| wrap(vm, args, false)).intrinsic(Intrinsic::BigIntAsUintN),
    Method::new("asIntN", 2, |vm, args| wrap(vm, args, true)).intrinsic(Intrinsic::BigIntAsIntN),
];

const METHODS: &[Method] = &[
    Method::new("toLocaleString", 0, to_locale_string),
    Method::new("toString", 0, to_string),
    Method::new("valueOf", 0, |vm, args| Ok(this_bigint(vm, args)?.value())),
];

fn install(vm: &mut Vm) {
    vm.define_class(
        Class::BigInt,
        Method::new("BigInt", 1, convert).intrinsic(Intrinsic::BigIntConstructor),
        STATICS,
        METHODS,
    );
    vm.define_tag(vm.prototype(Class::BigInt), "BigInt");
}

fn convert(vm: &mut Vm, args: Args) -> JsResult<Value> {
    if args.is_construct() {
        return Err(vm.type_error("BigInt is not a constructor"));
    }
    if let Some(n) = args.get(0).as_int32() {
        return Ok(JsBigInt::from_i128(vm, n.into()).value());
    }
    let primitive = vm.to_primitive(args.get(0), Hint::Number)?;
    match primitive.as_number() {
        Some(n) => JsBigInt::from_number(vm, n),
        None => vm.to_bigint(primitive),
    }
    .map(JsBigInt::value)
}

#[inline(always)]
fn wrap(vm: &mut Vm, args: Args, is_signed: bool) -> JsResult<Value> {
    let bits = match args.get(0).as_int32() {
        Some(bits @ 0..) => bits as u64,
        _ => to_index(vm, args.get(0), |_| {
            "Invalid value: not (convertible to) a safe integer".to_owned()
        })? as u64,
    };
    Ok(vm
        .to_bigint(args.get(1))?
        .wrap(vm, bits, is_signed)?
        .value())
}

fn this_bigint(vm: &mut Vm, args: Args) -> JsResult<JsBigInt> {
    let primitive = args
        .this
        .as_object()
        .and_then(JsObject::wrapped)
        .unwrap_or(args.this);
    primitive.as_bigint().ok_or_else(|| {
        let method = &args.callee.template().name;
        vm.type_error(format!(
            "BigInt.prototype.{method} requires that 'this' be a BigInt"
        ))
    })
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_bigint(vm, args)?;
    let radix = match args.get(0) {
        Value::UNDEFINED => 10.0,
        radix => vm.to_integer(radix)?,
    };
    if !(2.0..=36.0).contains(&radix) {
        return Err(vm.range_error("toString() radix must be between 2 and 36"));
    }
    Ok(vm.string(&n.to_string_in(radix as u8)).value())
}

fn to_locale_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_bigint(vm, args)?;
    crate::locale::number::format(vm, n.value(), args.get(1))
}
