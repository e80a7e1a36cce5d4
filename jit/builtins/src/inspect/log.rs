//! The line that `console.log` prints for its arguments, with the `%` specifiers of `util.format`.

use hotstep_runtime::{Body, JsObject, JsResult, Units, Value, ValueExt, Vm};

use super::{Compact, InspectOptions, inspect_with, primitives};
use crate::json::{CIRCULAR, stringify_value};
use crate::number::{parse_float, parse_int};

/// `util.format`: without the final newline.
pub fn format_log(vm: &mut Vm, values: &[Value]) -> JsResult<String> {
    let options = InspectOptions::current(vm)?;
    format_with_options(vm, options, values)
}

/// `util.formatWithOptions`
pub fn format_with_options(
    vm: &mut Vm,
    options: InspectOptions,
    values: &[Value],
) -> JsResult<String> {
    let mut words = Vec::new();
    let mut rest = values;
    if let [first, others @ ..] = values
        && !others.is_empty()
        && let Some(format) = first.as_string()
    {
        rest = others;
        words.push(substitute(vm, &format.to_string(), options, &mut rest)?);
    }
    for &value in rest {
        words.push(match value.as_string() {
            Some(text) => text.to_string(),
            None => inspect_with(vm, value, options)?,
        });
    }
    Ok(words.join(" "))
}

/// Takes the values that it uses.
fn substitute(
    vm: &mut Vm,
    format: &str,
    options: InspectOptions,
    values: &mut &[Value],
) -> JsResult<String> {
    let (mut text, mut characters) = (String::new(), format.chars().peekable());
    while let Some(character) = characters.next() {
        if character == '%'
            && characters.next_if_eq(&'%').is_none()
            && let Some(specifier) =
                characters.next_if(|&next| !values.is_empty() && "sdifjoOc".contains(next))
            && let Some(&value) = values.split_off_first()
        {
            text += &specified(vm, specifier, value, options)?;
        } else {
            text.push(character);
        }
    }
    Ok(text)
}

/// Whether a script has said how the object converts to a string.
fn has_own_conversion(vm: &mut Vm, mut object: JsObject) -> bool {
    while let Some(target) = object.as_proxy().and_then(|proxy| proxy.target()) {
        object = target;
    }
    let keys = [vm.names.to_string, vm.symbols.to_primitive];
    let mut holder = Some(object);
    while let Some(next) = holder {
        if keys.iter().any(|&key| next.own(vm, key).is_some()) {
            let constructor = next
                .own(vm, vm.names.constructor)
                .and_then(|own| own.value()?.as_function());
            return !constructor.is_some_and(|constructor| {
                let template = constructor.template();
                matches!(template.body, Body::Native(_)) && template.name != "Buffer"
            });
        }
        holder = next.prototype(vm);
    }
    false
}

fn json(vm: &mut Vm, value: Value) -> JsResult<String> {
    if let Ok(text) = stringify_value(vm, value) {
        return Ok(vm.describe(text));
    }
    let error = vm.take_exception();
    match vm.describe(error).contains(CIRCULAR) {
        true => Ok("[Circular]".to_owned()),
        false => Err(vm.throw(error)),
    }
}

fn specified(
    vm: &mut Vm,
    specifier: char,
    value: Value,
    options: InspectOptions,
) -> JsResult<String> {
    let number = |n| primitives::number(n, options.numeric_separator);
    let parsed =
        |vm: &mut Vm, parse: fn(Units) -> f64| Ok(number(parse(vm.to_string(value)?.units(vm))));
    if let Some(n) = value.as_bigint().filter(|_| "sdi".contains(specifier)) {
        return Ok(primitives::bigint(n, options.numeric_separator));
    }
    match specifier {
        's' => match value.as_object() {
            Some(object) if !value.is_callable() && !has_own_conversion(vm, object) => {
                let shallow = InspectOptions {
                    depth: 0,
                    colors: false,
                    compact: Compact::Levels(3),
                    ..options
                };
                inspect_with(vm, value, shallow)
            }
            Some(_) => Ok(vm.to_string(value)?.to_string()),
            None => Ok(value.as_number().map_or_else(|| vm.describe(value), number)),
        },
        'd' | 'i' | 'f' if value.is_symbol() => Ok(number(f64::NAN)),
        'd' => vm.to_number(value).map(number),
        'i' => parsed(vm, |text| parse_int(text, 0)),
        'f' => parsed(vm, parse_float),
        'j' => json(vm, value),
        'o' => {
            let thorough = InspectOptions {
                depth: 4,
                show_hidden: true,
                show_proxy: true,
                ..options
            };
            inspect_with(vm, value, thorough)
        }
        'O' => inspect_with(vm, value, options),
        _ => Ok(String::new()),
    }
}
