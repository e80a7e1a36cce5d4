//! Puts another JIT's functions and lines in the terms of their source maps. The scripts are read as they are now.

use super::jit_symbols::JitCode;
use hotstep_bytecode::{LineColumn, Source, SourceId, SourceKind, Span};
use hotstep_sourcemap::{SourceMap, TextIndex, find, read_file};
use hotstep_trace::Foreign;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::rc::Rc;

struct Script {
    map: SourceMap,
    index: TextIndex,
}

impl Script {
    fn read(path: &str) -> Option<Script> {
        // A relative name is from a folder that is not known.
        let path = Some(Path::new(path)).filter(|it| it.is_absolute())?;
        let text = String::from_utf8(read_file(path).ok()?).ok()?;
        let name = path.to_str()?.to_owned();
        let source = Source::new(SourceId(0), SourceKind::Script, name, text);
        let data = find(&source, read_file)?.ok()?;
        Some(Script {
            index: TextIndex::new(&source.text),
            map: SourceMap::new(Rc::new(source), data),
        })
    }

    /// The original file and line. Without a column, the whole line must be of one.
    fn place(&self, line: u32, column: u32) -> Option<(String, u32)> {
        let whole = self.index.line(line)?;
        let start = match column {
            0 => whole.start,
            _ => self.index.offset(LineColumn { line, column })?,
        };
        let range = self.map.original_range(Span { start, ..whole })?;
        let name = &self.map.originals()[range.original.index()].name;
        let ends_alike = || {
            let length = self.map.script().slice(whole).trim_end().len() as u32;
            let last = self.map.original(whole.start + length.saturating_sub(1));
            last.is_some_and(|it| (it.original, it.at.line) == (range.original, range.start.line))
        };
        (column > 0 || ends_alike()).then(|| (name.clone(), range.start.line))
    }

    fn function_name(&self, line: u32, column: u32, name: &str) -> Option<String> {
        let start = self.index.offset(LineColumn { line, column })?;
        self.map.function_name(Span { start, end: start }, name)
    }
}

/// By path; `None` for a script that has no usable map.
#[derive(Default)]
pub(super) struct Originals(FxHashMap<String, Option<Script>>);

impl Originals {
    fn script(&mut self, path: &str) -> Option<&Script> {
        let entry = self.0.entry(path.to_owned());
        entry.or_insert_with(|| Script::read(path)).as_ref()
    }

    pub fn of(&mut self, jit: &JitCode) -> Foreign {
        let (mut code, home_column) = (jit.code.clone(), jit.columns.home);
        if let Some(home) = &mut code.home
            && let Some(script) = self.script(&home.0)
            // A bundle as a whole is no part of any of its originals.
            && ((home.1, home_column) > (1, 1) || script.map.originals().len() == 1)
            && let Some(place) = script.place(home.1, home_column)
        {
            let name = script.function_name(home.1, home_column.max(1), &code.name);
            (*home, code.name) = (place, name.unwrap_or(code.name));
        }
        for ((_, at), &column) in code.lines.iter_mut().zip(&jit.columns.lines) {
            if let Some(place) = self.script(&at.0).and_then(|it| it.place(at.1, column)) {
                *at = place;
            }
        }
        code
    }
}

#[cfg(test)]
mod tests {
    use super::super::jit_symbols::JitSymbols;
    use super::*;

    #[test]
    fn a_minified_function_gets_its_name_and_line_back() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/mapped/cart.min.js");
        let column = std::fs::read_to_string(path)
            .unwrap()
            .find("(e,r)")
            .unwrap()
            + 1;
        let map = format!("10 8 JS:*i {path}:1:{column}\n20 8 JS:*i {path}:1\n");
        let mut symbols = JitSymbols::from_map(std::io::Cursor::new(map));
        let mut at = |address| {
            let code = Originals::default().of(symbols.find(address, 0).unwrap().0);
            let (file, line) = code.home.unwrap();
            format!("{} {}:{line}", code.name, crate::report::last_part(&file))
        };
        assert_eq!([at(0x10), at(0x20)], ["cost cart.ts:3", "i cart.min.js:1"]);
    }
}
