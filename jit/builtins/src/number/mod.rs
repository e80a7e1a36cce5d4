//! `Number`, its prototype, and the global functions on numbers.

mod digits;
mod parse;

use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, MAX_SAFE_INTEGER, Method, Value, ValueExt, Vm,
};

pub use digits::{Decimal, group_digits};
pub use parse::{parse_float, parse_int};

/// Tests that are JavaScript get inlined, and then mostly fold away.
const STATICS: &[Method] = &[
    Method::script(
        "isFinite",
        1,
        "function (x) { return typeof x === 'number' && x - x === 0; }",
    ),
    Method::new("isInteger", 1, |_, args| {
        Ok(args
            .get(0)
            .as_number()
            .is_some_and(|n| n.fract() == 0.0)
            .into())
    })
    .intrinsic(hotstep_layout::Intrinsic::NumberIsInteger),
    Method::script(
        "isNaN",
        1,
        "function (x) { return typeof x === 'number' && x !== x; }",
    ),
    Method::script(
        "isSafeInteger",
        1,
        "function (x) { return typeof x === 'number' && x < 2 ** 53 && x > -(2 ** 53) && x % 1 === 0; }",
    ),
];

const METHODS: &[Method] = &[
    Method::new("toExponential", 1, to_exponential),
    Method::new("toFixed", 1, to_fixed),
    Method::new("toPrecision", 1, to_precision),
    Method::new("toString", 1, to_string),
    Method::new("valueOf", 0, |vm, args| {
        this_number(vm, args, "valueOf").map(Value::number)
    }),
    Method::new("toLocaleString", 0, to_locale_string),
];

const CONSTANTS: &[(&str, f64)] = &[
    ("MAX_VALUE", f64::MAX),
    ("MIN_VALUE", f64::from_bits(1)),
    ("NaN", f64::NAN),
    ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
    ("POSITIVE_INFINITY", f64::INFINITY),
    ("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER as f64),
    ("MIN_SAFE_INTEGER", -(MAX_SAFE_INTEGER as f64)),
    ("EPSILON", f64::EPSILON),
];

const GLOBALS: &[Method] = &[
    Method::script(
        "isFinite",
        1,
        "function (x) { x = +x; return x - x === 0; }",
    ),
    Method::script("isNaN", 1, "function (x) { x = +x; return x !== x; }"),
];

/// Each is one function, both a global and a property of `Number`.
const PARSERS: &[Method] = &[
    Method::new("parseFloat", 1, |vm, args| {
        Ok(Value::number(parse_float(
            vm.to_string(args.get(0))?.units(vm),
        )))
    }),
    Method::new("parseInt", 2, |vm, args| {
        let (text, radix) = (vm.to_string(args.get(0))?, vm.to_int32(args.get(1))?);
        Ok(Value::number(parse_int(text.units(vm), radix)))
    }),
];

pub fn install(vm: &mut Vm) {
    let constructor =
        Method::new("Number", 1, construct).intrinsic(hotstep_layout::Intrinsic::NumberConstructor);
    let number = vm.define_class(Class::Number, constructor, STATICS, METHODS);
    for parser in PARSERS {
        let function = vm.new_function(parser).value();
        vm.define_value(number, parser.name(), function, Attributes::HIDDEN);
        vm.define_global(parser.name(), function);
    }
    vm.define_constants(number, CONSTANTS);
    vm.define_global_functions(GLOBALS);
}

fn construct(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let number = match args.values.first() {
        Some(&value) => {
            let numeric = vm.to_numeric(value)?;
            numeric.as_bigint().map_or(numeric, |n| n.to_f64().into())
        }
        None => Value::int32(0),
    };
    if !args.is_construct() {
        return Ok(number);
    }
    let prototype = vm.prototype_for_new(args.new_target, Class::Number)?;
    Ok(vm.new_wrapper(number, prototype).value())
}

fn this_number(vm: &mut Vm, args: Args, method: &str) -> JsResult<f64> {
    let wrapped = args.this.as_object().and_then(JsObject::wrapped);
    wrapped.unwrap_or(args.this).as_number().ok_or_else(|| {
        vm.type_error(format!(
            "Number.prototype.{method} requires that 'this' be a Number"
        ))
    })
}

fn signed(vm: &mut Vm, n: f64, mut magnitude: String) -> JsResult<Value> {
    if n < 0.0 {
        magnitude.insert(0, '-');
    }
    Ok(vm.string(&magnitude).value())
}

fn digit_count(vm: &mut Vm, count: f64, least: i32, what: &str) -> JsResult<i32> {
    if !(least.into()..=100.0).contains(&count) {
        return Err(vm.range_error(format!("{what} argument must be between {least} and 100")));
    }
    Ok(count as i32)
}

fn to_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_number(vm, args, "toString")?;
    let radix = match args.get(0) {
        Value::UNDEFINED => 10.0,
        radix => vm.to_integer(radix)?,
    };
    if !(2.0..=36.0).contains(&radix) {
        return Err(vm.range_error("toString() radix argument must be between 2 and 36"));
    }
    if radix == 10.0 || !n.is_finite() {
        return Ok(vm.number_to_string(n).value());
    }
    signed(vm, n, digits::in_radix(n.abs(), radix as u32))
}

fn to_fixed(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_number(vm, args, "toFixed")?;
    let places = vm.to_integer(args.get(0))?;
    let places = digit_count(vm, places, 0, "toFixed() digits")?;
    if n.is_nan() || n.abs() >= 1e21 {
        return Ok(vm.number_to_string(n).value());
    }
    signed(
        vm,
        n,
        Decimal::for_rounding(n, |exponent| exponent + 1 + places).fixed(places),
    )
}

fn to_exponential(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_number(vm, args, "toExponential")?;
    let places = vm.to_integer(args.get(0))?;
    if !n.is_finite() {
        return Ok(vm.number_to_string(n).value());
    }
    let places = digit_count(vm, places, 0, "toExponential()")?;
    let decimal = match args.get(0) {
        Value::UNDEFINED => Decimal::shortest(n),
        _ => Decimal::for_rounding(n, |_| places + 1).rounded(places + 1),
    };
    signed(vm, n, decimal.exponential())
}

fn to_precision(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_number(vm, args, "toPrecision")?;
    let precision = vm.to_integer(args.get(0))?;
    if args.get(0).is_undefined() || !n.is_finite() {
        return Ok(vm.number_to_string(n).value());
    }
    let precision = digit_count(vm, precision, 1, "toPrecision()")?;
    let decimal = Decimal::for_rounding(n, |_| precision).rounded(precision);
    let exponent = decimal.exponent();
    if (-6..precision).contains(&exponent) {
        return signed(vm, n, decimal.fixed(precision - 1 - exponent));
    }
    signed(vm, n, decimal.exponential())
}

fn to_locale_string(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let n = this_number(vm, args, "toLocaleString")?;
    crate::locale::number::format(vm, Value::number(n), args.get(1))
}
