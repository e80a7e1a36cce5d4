//! The program as a trace has told it so far, and what an address means in it.
//!
//! What looks the same is the same: a text that is loaded twice under one name is one file, and its
//! functions and lines are counted together.

use super::Area;
use crate::address_map::AddressMap;
use hotstep_bytecode::{Source, SourceId};
use hotstep_trace::{self as trace, Code, CodeKind, FunctionIndex, SourceKind, Symbol};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

/// Numbers distinct keys from 0.
pub(super) struct Interner<K> {
    pub keys: Vec<K>,
    numbers: FxHashMap<K, usize>,
}

impl<K> Default for Interner<K> {
    fn default() -> Interner<K> {
        Interner {
            keys: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<K: Clone + Eq + Hash> Interner<K> {
    fn number(&mut self, key: K) -> usize {
        *self.numbers.entry(key).or_insert_with_key(|key| {
            self.keys.push(key.clone());
            self.keys.len() - 1
        })
    }
}

/// An index into [`Program::files`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FileId(usize);
/// An index into [`Program::functions`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct FunctionId(pub usize);
/// An index into [`Program::lines`].
#[derive(Clone, Copy)]
pub(super) struct LineId(pub usize);
/// An index into [`Program::natives`].
#[derive(Clone, Copy)]
pub(super) struct NativeId(pub usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub name: String,
    /// Its file, and the byte at which it starts.
    pub start: Option<(FileId, u32)>,
}

/// What one address stands for.
#[derive(Clone)]
pub(super) struct Place {
    pub area: Area,
    /// For [`Program::inline_stack`]. Empty outside JavaScript.
    functions: Range<usize>,
    /// The innermost line that is not a builtin's.
    pub line: Option<LineId>,
    pub native: Option<NativeId>,
}

enum Region {
    Code(Box<Code>),
    Symbol(String),
}

#[derive(Default)]
pub(super) struct Program {
    files: Vec<Source>,
    files_by_hash: FxHashMap<u64, FileId>,
    pub functions: Interner<Function>,
    pub lines: Interner<(FileId, u32)>,
    pub natives: Interner<String>,
    /// By their indices in the trace.
    traced_sources: Vec<FileId>,
    traced_functions: Vec<(FunctionId, FileId)>,
    regions: AddressMap<Region>,
    places: FxHashMap<u64, Place>,
    inline_stacks: Vec<FunctionId>,
}

impl Program {
    pub fn file(&self, file: FileId) -> &Source {
        &self.files[file.0]
    }

    pub fn is_builtin(&self, file: FileId) -> bool {
        self.file(file).kind == hotstep_bytecode::SourceKind::Builtin
    }

    pub fn function(&self, index: FunctionIndex) -> (FunctionId, FileId) {
        self.traced_functions[index.index()]
    }

    /// A function that has no source.
    pub fn named(&mut self, name: &str) -> FunctionId {
        FunctionId(self.functions.number(Function {
            name: name.to_owned(),
            start: None,
        }))
    }

    /// The functions at a place, innermost first.
    pub fn inline_stack(&self, place: &Place) -> &[FunctionId] {
        &self.inline_stacks[place.functions.clone()]
    }

    pub fn add_source(&mut self, trace::Source { kind, name, text }: trace::Source) {
        let hash = rustc_hash::FxBuildHasher.hash_one((&name, &text));
        let same = |&file: &FileId| self.file(file).name == name && self.file(file).text == text;
        let known = self.files_by_hash.get(&hash).copied().filter(same);
        let file = known.unwrap_or_else(|| {
            let kind = match kind {
                SourceKind::Script => hotstep_bytecode::SourceKind::Script,
                SourceKind::Eval => hotstep_bytecode::SourceKind::Eval,
                SourceKind::Builtin => hotstep_bytecode::SourceKind::Builtin,
            };
            let file = FileId(self.files.len());
            self.files
                .push(Source::new(SourceId(file.0 as u32), kind, name, text));
            self.files_by_hash.insert(hash, file);
            file
        });
        self.traced_sources.push(file);
    }

    pub fn add_function(&mut self, function: trace::Function) {
        let file = self.traced_sources[function.source.index()];
        let start = Some((file, function.span.start));
        let id = FunctionId(self.functions.number(Function {
            name: function.name,
            start,
        }));
        self.traced_functions.push((id, file));
    }

    pub fn add_code(&mut self, code: Code) {
        let (address, size) = (code.address, code.bytes.len() as u64);
        let tables = Code {
            bytes: Vec::new(),
            exits: Vec::new(),
            ..code
        };
        self.add_region(address, size, Region::Code(Box::new(tables)));
    }

    pub fn add_symbol(&mut self, symbol: Symbol) {
        self.add_region(symbol.address, symbol.size, Region::Symbol(symbol.name));
    }

    fn add_region(&mut self, address: u64, size: u64, region: Region) {
        if self.regions.insert(address, size, region) {
            self.places = FxHashMap::default();
        }
    }

    pub fn place(&mut self, address: u64) -> Place {
        if let Some(place) = self.places.get(&address) {
            return place.clone();
        }
        let first = self.inline_stacks.len();
        let mut place = Place {
            area: Area::Runtime,
            functions: first..first,
            line: None,
            native: None,
        };
        let mut native = |name: String| Some(NativeId(self.natives.number(name)));
        let (code, offset) = match self.regions.get(address) {
            None => {
                return Place {
                    native: native("(unknown)".to_owned()),
                    ..place
                };
            }
            Some((Region::Symbol(name), _)) => {
                place.native = native(name.clone());
                self.places.insert(address, place.clone());
                return place;
            }
            Some((Region::Code(code), offset)) => (code, offset as u32),
        };
        place.area = match code.kind {
            CodeKind::Stubs => Area::Stubs,
            CodeKind::Baseline => Area::Baseline,
            CodeKind::Optimized => Area::Optimized,
        };
        place.native = hotstep_records::entry_at(&code.stubs, offset)
            .and_then(|name| native(format!("stub {name}")));
        let mut position = hotstep_records::entry_at(&code.positions, offset).copied();
        while let Some(at) = position {
            let frame = code.frames[at.frame.index()];
            let (function, file) = self.function(frame.function);
            self.inline_stacks.push(function);
            if place.line.is_none() && !self.is_builtin(file) {
                let line = self.file(file).line_of(at.span.start);
                place.line = Some(LineId(self.lines.number((file, line))));
            }
            position = frame.call;
        }
        place.functions.end = self.inline_stacks.len();
        self.places.insert(address, place.clone());
        place
    }
}
