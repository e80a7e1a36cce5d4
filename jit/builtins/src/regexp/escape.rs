//! Text made safe to stand in a pattern, and a pattern made safe to stand between slashes.

use std::fmt::Write;

use hotstep_runtime::{Args, JsResult, StringBuilder, Units, Value, ValueExt, Vm, is_white_space};

/// <https://tc39.es/ecma262/#sec-regexp.escape>
pub fn escape(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let Some(string) = args.get(0).as_string() else {
        return Err(vm.type_error("input argument must be a string"));
    };
    let mut text = StringBuilder::new();
    for decoded in char::decode_utf16(string.units(vm).iter()) {
        let code = decoded
            .clone()
            .map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from);
        let is_plain = decoded.is_ok_and(|character| {
            !(text.is_empty() && character.is_ascii_alphanumeric()
                || ",-=<>#&!%:;@~'`\"".contains(character)
                || u16::try_from(code).is_ok_and(is_white_space))
        });
        _ = match char::from_u32(code).unwrap_or_default() {
            syntax if "^$\\.*+?()[]{}|/".contains(syntax) => write!(text, "\\{syntax}"),
            '\t'..='\r' => write!(text, "\\{}", ['t', 'n', 'v', 'f', 'r'][code as usize - 9]),
            character if is_plain => text.write_char(character),
            _ if code <= 0xFF => write!(text, "\\x{code:02x}"),
            _ => write!(text, "\\u{code:04x}"),
        };
    }
    Ok(text.finish(vm)?.value())
}

/// The source as it can stand between slashes.
pub fn escape_source(source: Units) -> StringBuilder {
    let mut text = StringBuilder::new();
    let (mut is_escaped, mut in_class) = (false, false);
    for unit in source.iter() {
        let character = char::from_u32(unit.into()).unwrap_or_default();
        let spelling = match character {
            '\n' => "\\n",
            '\r' => "\\r",
            '\u{2028}' => "\\u2028",
            '\u{2029}' => "\\u2029",
            '/' if !in_class => "\\/",
            _ => "",
        };
        match spelling {
            "" => text.push_unit(unit),
            _ => text.push_str(&spelling[usize::from(is_escaped)..]),
        }
        if !is_escaped && matches!(character, '[' | ']') {
            in_class = character == '[';
        }
        is_escaped = !is_escaped && character == '\\';
    }
    if text.is_empty() {
        text.push_str("(?:)");
    }
    text
}
