//! JSON that is safe in a terminal and in a page: what either would act on is written as an escape.

use super::terminal::is_unsafe;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::io::{self, Write};

struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|&(_, c)| c == '<' || is_unsafe(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

pub(crate) fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Escaping))?)
}

/// A report, or a part of one, as one line.
pub fn to_json(value: &impl Serialize) -> String {
    let mut json = Vec::new();
    write_json(&mut json, value).expect("a report has only strings and numbers");
    String::from_utf8(json).expect("JSON is UTF-8") + "\n"
}
