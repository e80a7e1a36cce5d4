//! The line that `console.log` prints for its arguments, with the `%` specifiers of `util.format`.

use hotstep_runtime::{JsObject, Units, Value, ValueExt, Vm};

use super::{Options, inspect, primitives};
use crate::date::Date;
use crate::json::stringify_quietly;
use crate::number::{parse_float, parse_int};

/// Without the final newline. Where node would call an object's own `toString`, `valueOf` or `toJSON`, this does not.
pub fn format_log(vm: &mut Vm, values: &[Value]) -> String {
    let mut words = Vec::new();
    let mut rest = values;
    if let [first, others @ ..] = values
        && !others.is_empty()
        && let Some(format) = first.as_string()
    {
        rest = others;
        words.push(substitute(vm, &format.to_string(), &mut rest));
    }
    words.extend(rest.iter().map(|&value| plain(vm, value, Options::NODE)));
    words.join(" ")
}

/// A string has no quotes.
fn plain(vm: &mut Vm, value: Value, options: Options) -> String {
    value
        .as_string()
        .map_or_else(|| options.inspect(vm, value), |string| string.to_string())
}

/// Takes the values that it uses.
fn substitute(vm: &mut Vm, format: &str, values: &mut &[Value]) -> String {
    let (mut text, mut characters) = (String::new(), format.chars().peekable());
    while let Some(character) = characters.next() {
        if character == '%'
            && characters.next_if_eq(&'%').is_none()
            && let Some(specifier) =
                characters.next_if(|&next| !values.is_empty() && "sdifjoOc".contains(next))
            && let Some(&value) = values.split_off_first()
        {
            text += &specified(vm, specifier, value);
        } else {
            text.push(character);
        }
    }
    text
}

fn specified(vm: &mut Vm, specifier: char, value: Value) -> String {
    let primitive = value
        .as_object()
        .and_then(JsObject::wrapped)
        .unwrap_or(value);
    let parsed = |vm: &mut Vm, parse: fn(Units) -> f64| {
        let text = vm.describe(primitive);
        primitives::number(parse(vm.string(&text).units(vm)))
    };
    match specifier {
        's' if value.is_callable() => vm.describe(value),
        's' => plain(
            vm,
            value,
            Options {
                depth: 0,
                ..Options::NODE
            },
        ),
        'd' if primitive.is_object() => primitives::number(
            Date::from_value(value)
                .and_then(Date::time)
                .unwrap_or(f64::NAN),
        ),
        'd' => primitives::number(vm.to_number(primitive).unwrap_or(f64::NAN)),
        'i' => parsed(vm, |text| parse_int(text, 0)),
        'f' => parsed(vm, parse_float),
        'j' => match stringify_quietly(vm, value) {
            Ok(text) => vm.describe(text),
            Err(_) => {
                vm.take_exception();
                "[Circular]".to_owned()
            }
        },
        'o' => Options {
            depth: 4,
            ..Options::NODE
        }
        .inspect(vm, value),
        'O' => inspect(vm, value),
        _ => String::new(),
    }
}
