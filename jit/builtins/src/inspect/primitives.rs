//! How primitives and keys are shown, and the colours of all that is.

use hotstep_runtime::{JsBigInt, JsString, PropertyKey, Units, Value, ValueExt, format_number};

use super::{Compact, Inspector, count};
use crate::number::group_digits;

/// A string no longer than this is never split into its lines.
const MIN_SPLIT_LENGTH: usize = 16;
/// The tools do not work out the digits of a larger BigInt.
const MAX_LIMBS: usize = 1000;

/// The terminal's codes that begin and end it.
#[derive(Clone, Copy)]
pub struct Style(u8, u8);

impl Style {
    pub const SPECIAL: Style = Style(36, 39);
    pub const NUMBER: Style = Style(33, 39);
    pub const UNDEFINED: Style = Style(90, 39);
    pub const NULL: Style = Style(1, 22);
    pub const STRING: Style = Style(32, 39);
    pub const DATE: Style = Style(35, 39);
    pub const REGEXP: Style = Style(31, 39);
    pub const INHERITED: Style = Style(2, 22);

    pub fn named(name: &str) -> Option<Style> {
        Some(match name {
            "special" => Style::SPECIAL,
            "number" | "bigint" | "boolean" => Style::NUMBER,
            "undefined" => Style::UNDEFINED,
            "null" => Style::NULL,
            "string" | "symbol" => Style::STRING,
            "date" => Style::DATE,
            "regexp" => Style::REGEXP,
            "module" => Style(4, 24),
            _ => return None,
        })
    }

    pub fn paint(self, text: &str) -> String {
        format!("\x1B[{}m{text}\x1B[{}m", self.0, self.1)
    }
}

fn with_separators(number: &str) -> String {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut text = group_digits(whole, '_');
    for (index, digit) in fraction.char_indices() {
        if index % 3 == 0 {
            text.push(if index == 0 { '.' } else { '_' });
        }
        text.push(digit);
    }
    text
}

pub fn number(n: f64, has_separators: bool) -> String {
    let text = format_number(n);
    match n {
        0.0 if n.is_sign_negative() => "-0".to_owned(),
        _ if has_separators && n.is_finite() && !text.contains('e') => with_separators(&text),
        _ => text,
    }
}

pub fn bigint(n: JsBigInt, has_separators: bool) -> String {
    match has_separators {
        true => with_separators(&n.to_string()) + "n",
        false => format!("{n}n"),
    }
}

fn escape(units: Units, quote: char, text: &mut String) {
    for character in char::decode_utf16(units.iter()) {
        match character {
            Ok('\u{8}') => *text += "\\b",
            Ok('\t') => *text += "\\t",
            Ok('\n') => *text += "\\n",
            Ok('\u{C}') => *text += "\\f",
            Ok('\r') => *text += "\\r",
            Ok(special) if special == quote || special == '\\' => text.extend(['\\', special]),
            Ok(control) if control.is_control() => {
                *text += &format!("\\x{:02X}", u32::from(control))
            }
            Ok(other) => text.push(other),
            Err(lone) => *text += &format!("\\u{:x}", lone.unpaired_surrogate()),
        }
    }
}

/// In the first kind of quotes that the text does not hold.
fn quote(units: Units) -> String {
    let plain = units.to_string_lossy();
    let is_free = |&quote: &char| !plain.contains(quote) && (quote != '`' || !plain.contains("${"));
    let quote = ['\'', '"', '`'].into_iter().find(is_free).unwrap_or('\'');
    let mut text = String::from(quote);
    escape(units, quote, &mut text);
    text.push(quote);
    text
}

impl Inspector<'_> {
    pub(super) fn paint(&self, style: Style, text: impl Into<String>) -> String {
        match self.options.colors {
            true => style.paint(&text.into()),
            false => text.into(),
        }
    }

    /// The text of a name or of a stack. The tools take only its start.
    pub(super) fn text(&self, string: JsString) -> String {
        match self.mode.runs_scripts {
            true => string.to_string(),
            false => String::from_utf16_lossy(&string.first_units(10_000)),
        }
    }

    pub(super) fn primitive(&mut self, value: Value) -> String {
        let has_separators = self.options.numeric_separator;
        let text = if let Some(string) = value.as_string() {
            self.string(string)
        } else if let Some(n) = value.as_number() {
            self.paint(Style::NUMBER, number(n, has_separators))
        } else if let Some(n) = value.as_bigint() {
            match n.limbs().len() {
                limbs if limbs > MAX_LIMBS && !self.mode.runs_scripts => {
                    format!("<BigInt of {} bytes>", size_of_val(n.limbs()))
                }
                _ => self.paint(Style::NUMBER, bigint(n, has_separators)),
            }
        } else if let Some(symbol) = value.as_symbol() {
            let description = symbol.description().map(|text| self.text(text));
            self.paint(
                Style::STRING,
                format!("Symbol({})", description.unwrap_or_default()),
            )
        } else {
            let style = match value {
                Value::UNDEFINED => Style::UNDEFINED,
                Value::NULL => Style::NULL,
                _ => Style::NUMBER,
            };
            let word = self.vm.describe(value);
            self.paint(style, word)
        };
        self.spend(&text);
        text
    }

    pub(super) fn spend(&mut self, text: &str) {
        self.mode.budget = self.mode.budget.saturating_sub(text.len());
    }

    fn string(&self, string: JsString) -> String {
        let units = string.first_units(self.options.max_string_length);
        let is_split = self.options.compact != Compact::Dense
            && units.len() > MIN_SPLIT_LENGTH
            && units.len() + self.indentation + 4 > self.options.break_length;
        let quoted = |units| self.paint(Style::STRING, quote(Units::Wide(units)));
        let text = if is_split {
            let lines = units.split_inclusive(|&unit| unit == u16::from(b'\n'));
            let lines: Vec<_> = lines.map(quoted).collect();
            lines.join(&format!(" +{}  ", self.new_line()))
        } else {
            quoted(&units)
        };
        match string.len() - units.len() {
            0 => text,
            rest => format!("{text}... {}", count(rest, "more character")),
        }
    }

    pub(super) fn key(&mut self, key: PropertyKey, is_enumerable: bool) -> String {
        let limit = if self.mode.runs_scripts {
            usize::MAX
        } else {
            self.options.max_string_length
        };
        let name = if let Some(symbol) = key.as_symbol() {
            let description = symbol.description().map(|text| text.first_units(limit));
            let mut text = "Symbol(".to_owned();
            escape(
                Units::Wide(&description.unwrap_or_default()),
                '\'',
                &mut text,
            );
            self.paint(Style::STRING, text + ")")
        } else {
            let units = key.to_js_string(self.vm).units(self.vm);
            let units = units.slice(0..units.len().min(limit));
            let name = units.to_string_lossy();
            let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match name.as_str() {
                "__proto__" => "['__proto__']".to_owned(),
                _ if is_word => name,
                _ => self.paint(Style::STRING, quote(units)),
            }
        };
        self.spend(&name);
        if is_enumerable {
            name
        } else {
            format!("[{name}]")
        }
    }
}
