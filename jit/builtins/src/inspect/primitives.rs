//! How primitives and keys are shown.

use hotstep_runtime::{PropertyKey, Units, Value, ValueExt, format_number};

use super::{Inspector, count};

/// A string no longer than this is never split into its lines.
const MIN_SPLIT_LENGTH: usize = 16;

pub fn number(n: f64) -> String {
    if n == 0.0 && n.is_sign_negative() {
        "-0".to_owned()
    } else {
        format_number(n)
    }
}

/// In the first kind of quotes that the text does not hold.
pub fn quote(units: Units) -> String {
    let plain = units.to_string_lossy();
    let is_free = |&quote: &char| !plain.contains(quote) && (quote != '`' || !plain.contains("${"));
    let quote = ['\'', '"', '`'].into_iter().find(is_free).unwrap_or('\'');
    let mut text = String::from(quote);
    for character in char::decode_utf16(units.iter()) {
        match character {
            Ok('\u{8}') => text += "\\b",
            Ok('\t') => text += "\\t",
            Ok('\n') => text += "\\n",
            Ok('\u{C}') => text += "\\f",
            Ok('\r') => text += "\\r",
            Ok(special) if special == quote || special == '\\' => text.extend(['\\', special]),
            Ok(control) if control.is_control() => {
                text += &format!("\\x{:02X}", u32::from(control))
            }
            Ok(other) => text.push(other),
            Err(lone) => text += &format!("\\u{:x}", lone.unpaired_surrogate()),
        }
    }
    text.push(quote);
    text
}

impl Inspector<'_> {
    pub(super) fn primitive(&mut self, value: Value) -> String {
        if let Some(string) = value.as_string() {
            let units = string.units(self.vm);
            return self.string(units);
        }
        value
            .as_number()
            .map_or_else(|| self.vm.describe(value), number)
    }

    fn string(&self, units: Units) -> String {
        let shown = units.len().min(self.options.max_string_length);
        let is_too_wide =
            |width| shown > MIN_SPLIT_LENGTH && shown + self.indentation() + 4 > width;
        let is_split = self.options.line_width.is_some_and(is_too_wide);
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in (1..shown).filter(|&end| is_split && units.at(end - 1) == u16::from(b'\n')) {
            lines.push(quote(units.slice(start..end)));
            start = end;
        }
        lines.push(quote(units.slice(start..shown)));
        let text = lines.join(&format!(" +\n{}", " ".repeat(self.indentation() + 2)));
        match units.len() - shown {
            0 => text,
            rest => format!("{text}... {}", count(rest, "more character")),
        }
    }

    pub(super) fn key(&mut self, key: PropertyKey, is_enumerable: bool) -> String {
        let name = key.to_string();
        let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match name.as_str() {
            "__proto__" => "['__proto__']".to_owned(),
            _ if !is_enumerable => format!("[{name}]"),
            _ if is_word => name,
            _ => quote(key.to_js_string(self.vm).units(self.vm)),
        }
    }
}
