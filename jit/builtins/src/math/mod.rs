//! `Math`. All that is not exact comes from `libm`, so that both ISAs and both tiers give the same bits.

mod power;
mod sum;

use std::cell::Cell;
use std::f64::consts;

use hotstep_layout::Intrinsic;
use hotstep_layout::TypedArrayKind::Float16;
use hotstep_runtime::{Args, JsResult, Method, Value, Vm, decode_element, encode_element};

pub use libm::{cos, exp, log, sin};
pub use power::pow;

macro_rules! unary {
    ($name:literal, $function:expr) => {
        Method::new($name, 1, |vm, args| apply(vm, args, $function))
    };
}

const METHODS: &[Method] = &[
    unary!("abs", f64::abs).intrinsic(Intrinsic::MathAbs),
    unary!("acos", libm::acos),
    unary!("acosh", libm::acosh),
    unary!("asin", libm::asin),
    unary!("asinh", libm::asinh),
    unary!("atan", libm::atan),
    unary!("atanh", libm::atanh),
    Method::new("atan2", 2, |vm, args| apply2(vm, args, libm::atan2)),
    unary!("ceil", f64::ceil).intrinsic(Intrinsic::MathCeil),
    unary!("cbrt", libm::cbrt),
    unary!("expm1", libm::expm1),
    Method::new("clz32", 1, |vm, args| {
        Ok(vm.to_uint32(args.get(0))?.leading_zeros().into())
    })
    .intrinsic(Intrinsic::MathClz32),
    unary!("cos", cos).intrinsic(Intrinsic::MathCos),
    unary!("cosh", libm::cosh),
    unary!("exp", exp).intrinsic(Intrinsic::MathExp),
    unary!("floor", f64::floor).intrinsic(Intrinsic::MathFloor),
    unary!("fround", |x| f64::from(x as f32)).intrinsic(Intrinsic::MathFround),
    unary!("f16round", |x| decode_element(
        Float16,
        encode_element(Float16, x)
    )),
    Method::new("hypot", 2, hypot),
    Method::new("imul", 2, imul).intrinsic(Intrinsic::MathImul),
    unary!("log", log).intrinsic(Intrinsic::MathLog),
    unary!("log1p", libm::log1p),
    unary!("log2", libm::log2),
    unary!("log10", libm::log10),
    Method::new("max", 2, |vm, args| extreme(vm, args, 1.0)).intrinsic(Intrinsic::MathMax),
    Method::new("min", 2, |vm, args| extreme(vm, args, -1.0)).intrinsic(Intrinsic::MathMin),
    Method::new("pow", 2, |vm, args| apply2(vm, args, pow)).intrinsic(Intrinsic::MathPow),
    Method::new("random", 0, random),
    unary!("round", round).intrinsic(Intrinsic::MathRound),
    Method::script(
        "sign",
        1,
        "function (x) { x = +x; return x > 0 ? 1 : x < 0 ? -1 : x; }",
    ),
    unary!("sin", sin).intrinsic(Intrinsic::MathSin),
    unary!("sinh", libm::sinh),
    unary!("sqrt", f64::sqrt).intrinsic(Intrinsic::MathSqrt),
    Method::new("sumPrecise", 1, sum::sum_precise),
    unary!("tan", libm::tan),
    unary!("tanh", libm::tanh),
    unary!("trunc", f64::trunc).intrinsic(Intrinsic::MathTrunc),
];

const CONSTANTS: &[(&str, f64)] = &[
    ("E", consts::E),
    ("LN10", consts::LN_10),
    ("LN2", consts::LN_2),
    ("LOG10E", consts::LOG10_E),
    ("LOG2E", consts::LOG2_E),
    ("PI", consts::PI),
    ("SQRT1_2", consts::FRAC_1_SQRT_2),
    ("SQRT2", consts::SQRT_2),
];

pub(crate) fn install(vm: &mut Vm) {
    let math = vm.define_namespace("Math", METHODS);
    vm.define_constants(math, CONSTANTS);
}

#[inline(always)]
fn apply(vm: &mut Vm, args: Args, function: impl Fn(f64) -> f64) -> JsResult<Value> {
    Ok(Value::number(function(vm.to_number(args.get(0))?)))
}

#[inline(always)]
fn apply2(vm: &mut Vm, args: Args, function: fn(f64, f64) -> f64) -> JsResult<Value> {
    let (x, y) = (vm.to_number(args.get(0))?, vm.to_number(args.get(1))?);
    Ok(Value::number(function(x, y)))
}

/// Halves go up, and what rounds to zero keeps its sign.
pub fn round(x: f64) -> f64 {
    let up = x.ceil();
    if up - 0.5 > x { up - 1.0 } else { up }
}

fn imul(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (x, y) = (vm.to_int32(args.get(0))?, vm.to_int32(args.get(1))?);
    Ok(x.wrapping_mul(y).into())
}

/// The maximum for a `sign` of 1, and the minimum for -1.
fn extreme(vm: &mut Vm, args: Args, sign: f64) -> JsResult<Value> {
    let mut most = f64::NEG_INFINITY;
    for &value in args.values {
        let x = sign * vm.to_number(value)?;
        if x > most || x.is_nan() || (x == most && most.is_sign_negative()) {
            most = x;
        }
    }
    Ok(Value::number(sign * most))
}

/// Scales by the largest term, and compensates the sum, which gives V8's results.
fn hypot(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let mut terms = smallvec::SmallVec::<[f64; 4]>::new();
    for &value in args.values {
        terms.push(vm.to_number(value)?);
    }
    let largest = terms.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest.is_finite() && terms.iter().any(|x| x.is_nan()) {
        return Ok(Value::NAN);
    }
    if largest.is_infinite() || largest == 0.0 {
        return Ok(Value::number(largest));
    }
    let (mut sum, mut compensation) = (0.0_f64, 0.0);
    for &x in &terms {
        let term = (x / largest) * (x / largest) - compensation;
        compensation = ((sum + term) - sum) - term;
        sum += term;
    }
    Ok(Value::number(sum.sqrt() * largest))
}

/// The state of SplitMix64, seeded at the first use, so that a run that never asks has no seed in its log.
#[derive(Default)]
struct Random(Cell<Option<u64>>);

fn random(vm: &mut Vm, _: Args) -> JsResult<Value> {
    let random = vm.extension::<Random>();
    let state = random.0.get().unwrap_or_else(|| vm.host().random_seed());
    let mut bits = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    random.0.set(Some(bits));
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^= bits >> 31;
    Ok(Value::double((bits >> 11) as f64 / (1_u64 << 53) as f64))
}
