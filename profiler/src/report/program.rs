//! The program as a trace has told it so far, and what an address means in it.
//!
//! What looks the same is the same: a text that is loaded twice under one name is one file, and its
//! functions and lines are counted together.

use super::{Area, Definition, last_part};
use crate::address_map::AddressMap;
use hotstep_bytecode::{Source, SourceId};
use hotstep_records::entry_at;
use hotstep_trace::{
    self as trace, Code, CodeIndex, CodeKind, Foreign, FunctionIndex, SourceKind, Span, Symbol,
};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, Hash};
use std::ops::Range;

/// Numbers distinct keys from 0.
pub(crate) struct Interner<K> {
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
    pub fn number(&mut self, key: K) -> usize {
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
/// An index into [`Program::expressions`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ExpressionId(pub usize);
/// An index into [`Program::natives`].
#[derive(Clone, Copy)]
pub(super) struct NativeId(pub usize);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Function {
    name: String,
    home: Home,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home {
    None,
    Text(FileId, Span),
    /// Another program's function, whose text is not known: its file and first line.
    Line(FileId, u32),
}

/// Where one function, inlined or not, is at an address. Builtins have no line and no expression.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub function: FunctionId,
    pub line: Option<LineId>,
    pub expression: Option<ExpressionId>,
}

/// A byte of a function's machine code, and the innermost function that it is of.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Instruction {
    pub code: CodeIndex,
    pub offset: u32,
    pub function: FunctionId,
}

/// What one address stands for.
#[derive(Clone)]
pub(super) struct Place {
    pub area: Area,
    /// For [`Program::steps`]. Empty in stubs and the runtime.
    steps: Range<usize>,
    /// The innermost of each that is not a builtin's.
    pub line: Option<LineId>,
    pub expression: Option<ExpressionId>,
    pub native: Option<NativeId>,
    pub instruction: Option<Instruction>,
    /// It is in the code that enters a function.
    pub is_prologue: bool,
}

enum Region {
    Code(CodeIndex, Box<Code>),
    Symbol(String),
    Foreign(Area, FunctionId, Vec<(u32, LineId)>),
}

#[derive(Default)]
pub(super) struct Program {
    files: Vec<Source>,
    files_by_hash: FxHashMap<u64, FileId>,
    functions: Interner<Function>,
    pub lines: Interner<(FileId, u32)>,
    pub expressions: Interner<(FileId, Span)>,
    pub natives: Interner<String>,
    /// By their indices in the trace.
    traced_sources: Vec<FileId>,
    traced_functions: Vec<(FunctionId, FileId)>,
    code_count: u32,
    regions: AddressMap<Region>,
    places: FxHashMap<u64, Place>,
    steps: Vec<Step>,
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
            home: Home::None,
        }))
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.keys.len()).map(FunctionId)
    }

    pub fn name(&self, function: FunctionId) -> &str {
        &self.functions.keys[function.0].name
    }

    /// Where the text of a script's function is.
    pub fn extent(&self, function: FunctionId) -> Option<(FileId, Span)> {
        match self.functions.keys[function.0].home {
            Home::Text(file, span) if !self.is_builtin(file) => Some((file, span)),
            _ => None,
        }
    }

    pub fn definition(&self, function: FunctionId) -> Definition {
        let (file, line, column) =
            match (self.extent(function), self.functions.keys[function.0].home) {
                (Some((file, span)), _) => {
                    let at = self.file(file).line_column(span.start);
                    (self.file(file).name.clone(), at.line, at.column)
                }
                (None, Home::Line(file, line)) => (self.file(file).name.clone(), line, 1),
                (None, _) => (String::new(), 0, 0),
            };
        Definition {
            name: self.name(function).to_owned(),
            file,
            line,
            column,
        }
    }

    pub fn text(&self, file: FileId, Span { start, end }: Span) -> &str {
        self.file(file).slice(hotstep_bytecode::Span { start, end })
    }

    /// Such as `a.js:2:15`.
    pub fn describe(&self, file: FileId, byte: u32) -> String {
        let (file, at) = (self.file(file), self.file(file).line_column(byte));
        format!("{}:{}:{}", last_part(&file.name), at.line, at.column)
    }

    pub fn expression(&mut self, function: FunctionIndex, span: Span) -> ExpressionId {
        ExpressionId(self.expressions.number((self.function(function).1, span)))
    }

    /// An expression's file and first byte.
    pub fn start(&self, expression: ExpressionId) -> (FileId, u32) {
        let (file, span) = self.expressions.keys[expression.0];
        (file, span.start)
    }

    pub fn locate(&self, expression: ExpressionId) -> String {
        let (file, byte) = self.start(expression);
        self.describe(file, byte)
    }

    /// The functions at a place, innermost first.
    pub fn steps(&self, place: &Place) -> &[Step] {
        &self.steps[place.steps.clone()]
    }

    pub fn add_source(&mut self, trace::Source { kind, name, text }: trace::Source) {
        let file = self.add_file(kind, name, text);
        self.traced_sources.push(file);
    }

    fn add_file(&mut self, kind: SourceKind, name: String, text: String) -> FileId {
        let hash = rustc_hash::FxBuildHasher.hash_one((&name, &text));
        let same = |&file: &FileId| self.file(file).name == name && self.file(file).text == text;
        let known = self.files_by_hash.get(&hash).copied().filter(same);
        known.unwrap_or_else(|| {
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
        })
    }

    pub fn add_function(&mut self, function: trace::Function) {
        let file = self.traced_sources[function.source.index()];
        let home = Home::Text(file, function.span);
        let id = FunctionId(self.functions.number(Function {
            name: function.name,
            home,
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
        self.add_region(
            address,
            size,
            Region::Code(CodeIndex(self.code_count), Box::new(tables)),
        );
        self.code_count += 1;
    }

    pub fn add_symbol(&mut self, symbol: Symbol) {
        self.add_region(symbol.address, symbol.size, Region::Symbol(symbol.name));
    }

    pub fn add_foreign(
        &mut self,
        Foreign {
            address,
            size,
            name,
            generated,
            home,
            lines,
        }: Foreign,
    ) {
        let mut file = |name| self.add_file(SourceKind::Script, name, String::new());
        let home = home.map_or(Home::None, |(name, line)| Home::Line(file(name), line));
        let lines: Vec<_> = lines
            .into_iter()
            .map(|(at, (name, line))| (at, (file(name), line)))
            .collect();
        let lines = lines
            .into_iter()
            .map(|(at, line)| (at, LineId(self.lines.number(line))))
            .collect();
        let function = FunctionId(self.functions.number(Function { name, home }));
        let area = if generated {
            Area::Generated
        } else {
            Area::Native
        };
        self.add_region(address, size, Region::Foreign(area, function, lines));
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
        let first = self.steps.len();
        let mut place = Place {
            area: Area::Runtime,
            steps: first..first,
            line: None,
            expression: None,
            native: None,
            instruction: None,
            is_prologue: false,
        };
        let mut native = |name: String| Some(NativeId(self.natives.number(name)));
        match self.regions.get(address) {
            // It is not remembered, since a later record may name it.
            None => {
                return Place {
                    native: native("(unknown)".to_owned()),
                    ..place
                };
            }
            Some((Region::Symbol(name), _)) => place.native = native(name.clone()),
            Some((&Region::Foreign(area, function, ref lines), offset)) => {
                place.area = area;
                let line = entry_at(lines, offset as u32).copied();
                self.steps.push(Step {
                    function,
                    line,
                    expression: None,
                });
            }
            Some((Region::Code(index, code), offset)) => {
                let offset = offset as u32;
                place.area = match code.kind {
                    CodeKind::Stubs => Area::Stubs,
                    CodeKind::Baseline => Area::Baseline,
                    CodeKind::Optimized => Area::Optimized,
                };
                place.native =
                    entry_at(&code.stubs, offset).and_then(|name| native(format!("stub {name}")));
                let mut position = entry_at(&code.positions, offset).copied();
                while let Some(at) = position {
                    let frame = code.frames[at.frame.index()];
                    let (function, file) = self.function(frame.function);
                    let mut step = Step {
                        function,
                        line: None,
                        expression: None,
                    };
                    if !self.is_builtin(file) {
                        let line = self.file(file).line_of(at.span.start);
                        step.line = Some(LineId(self.lines.number((file, line))));
                        step.expression =
                            Some(ExpressionId(self.expressions.number((file, at.span))));
                    }
                    if self.steps.len() == first {
                        place.instruction = Some(Instruction {
                            code: *index,
                            offset,
                            function,
                        });
                        place.is_prologue =
                            frame.call.is_none() && self.extent(function) == Some((file, at.span));
                    }
                    self.steps.push(step);
                    position = frame.call;
                }
            }
        }
        place.steps.end = self.steps.len();
        place.line = self.steps[first..].iter().find_map(|step| step.line);
        place.expression = self.steps[first..].iter().find_map(|step| step.expression);
        self.places.insert(address, place.clone());
        place
    }
}
