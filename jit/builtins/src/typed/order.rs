//! Searching and sorting typed arrays, on the bits of their elements.

use hotstep_layout::TypedArrayKind as Kind;
use hotstep_runtime::{
    Args, JsResult, TypedArray, Value, ValueExt, Vm, decode_element, encode_element,
};

use super::{elements, expect};

/// The first of `positions` whose element is strictly equal to `wanted`.
pub fn find(
    vm: &mut Vm,
    array: TypedArray,
    mut positions: impl Iterator<Item = u64>,
    wanted: Value,
) -> Option<u64> {
    let kind = array.kind();
    let bits = if kind.holds_bigints() {
        wanted.as_bigint()?.low_bits()
    } else {
        encode_element(kind, wanted.as_number()?)
    };
    let nearest = vm.element_value(kind, bits);
    if !vm.strict_equals(nearest, wanted) {
        return None;
    }
    // The two zeros are the only equal elements with different bits.
    let ignores_sign = kind.holds_floats() && !wanted.to_boolean();
    let mask = mask(kind) >> u32::from(ignores_sign);
    positions.find(|&position| {
        array
            .bits(position as usize)
            .is_some_and(|found| (found ^ bits) & mask == 0)
    })
}

/// All the bits of an element.
fn mask(kind: Kind) -> u64 {
    u64::MAX >> (64 - (8 << kind.size_log2()))
}

/// The default order of a typed array's `sort`: -0 before 0, and NaN last.
pub fn sort_numbers(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = expect(vm, args.get(0))?;
    let (kind, mask) = (array.kind(), mask(array.kind()));
    let sign = mask ^ mask >> 1;
    // Flipping these gives keys that sort as unsigned integers: for elements without the top bit, and with it.
    let flips = match kind {
        _ if kind.holds_floats() => [sign, mask],
        Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::BigInt64 => [sign, sign],
        _ => [0, 0],
    };
    let keys = elements(array).map(|mut bits| {
        if kind.holds_floats() && decode_element(kind, bits).is_nan() {
            bits = encode_element(kind, f64::NAN);
        }
        bits ^ flips[usize::from(bits & sign != 0)]
    });
    let mut keys: Vec<u64> = keys.collect();
    keys.sort_unstable();
    for (index, key) in keys.into_iter().enumerate() {
        array.set_bits(index, key ^ flips[usize::from(key & sign == 0)]);
    }
    Ok(args.get(0))
}
