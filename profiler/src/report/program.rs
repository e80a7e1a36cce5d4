//! The program as a trace has told it so far, and what an address means in it.
//!
//! What looks the same is the same: a text that is loaded twice under one name is one file, and its
//! functions and lines are counted together. Every place that leaves here is an original one, where a map has it.

use super::files::{FileId, Files};
use super::{Area, Definition, excerpt};
use crate::address_map::AddressMap;
use hotstep_records::entry_at;
use hotstep_trace::{
    self as trace, Code, CodeIndex, CodeKind, Deopt, Excerpt, Foreign, FunctionIndex, SourceKind,
    Span, Symbol,
};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// What the engine puts between a shape and its file and line.
const MADE_AT: &str = "made at ";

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

/// A script's function as its author knows it.
struct Written {
    name: Option<String>,
    extent: (FileId, Span),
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
pub(super) struct Place {
    pub area: Area,
    /// The functions here, innermost first. Empty in stubs, patterns and the runtime.
    pub steps: Box<[Step]>,
    /// What stands for the regular expression whose code this is.
    pub pattern: Option<FunctionId>,
    /// The innermost of each that is not a builtin's.
    pub line: Option<LineId>,
    pub expression: Option<ExpressionId>,
    pub native: Option<NativeId>,
    pub instruction: Option<Instruction>,
    /// It is in the code that enters a function.
    pub is_prologue: bool,
    /// In the call tree: the node from which it was last reached, and the one that it then led to.
    pub last_nodes: Cell<Option<(usize, usize)>>,
}

enum Region {
    Code(CodeIndex),
    Symbol(String),
    Foreign(Area, FunctionId, Vec<(u32, LineId)>),
}

#[derive(Default)]
pub(super) struct Program {
    pub files: Files,
    functions: Interner<Function>,
    /// For the functions of scripts that have a map; and those functions by their generated names.
    written: FxHashMap<FunctionId, OnceCell<Written>>,
    namesakes: FxHashMap<String, Vec<FunctionId>>,
    pub lines: Interner<(FileId, u32)>,
    pub expressions: Interner<(FileId, Span)>,
    pub natives: Interner<String>,
    /// By their indices in the trace.
    traced_sources: Vec<FileId>,
    traced_functions: Vec<(FunctionId, FileId)>,
    codes: Vec<Code>,
    /// By their code and offset.
    excerpts: BTreeMap<(CodeIndex, u32), Excerpt>,
    regions: AddressMap<Region>,
    places: FxHashMap<u64, Rc<Place>>,
}

impl Program {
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

    /// Where the text of a script's function is, in the code that ran.
    fn generated_extent(&self, function: FunctionId) -> Option<(FileId, Span)> {
        match self.functions.keys[function.0].home {
            Home::Text(file, span) if !self.files[file].is_builtin() => Some((file, span)),
            _ => None,
        }
    }

    fn written(&self, function: FunctionId) -> Option<&Written> {
        let cell = self.written.get(&function)?;
        let (file, span) = self.generated_extent(function)?;
        Some(cell.get_or_init(|| Written {
            name: self.files[file].function_name(span, &self.functions.keys[function.0].name),
            extent: self.files.origin(file, span),
        }))
    }

    pub fn name(&self, function: FunctionId) -> &str {
        let written = self.written(function).and_then(|it| it.name.as_ref());
        written.unwrap_or(&self.functions.keys[function.0].name)
    }

    /// The original of a name that the engine gave without a place, unless it has several.
    pub fn original_name<'a>(&'a self, name: &'a str) -> &'a str {
        let namesakes = self.namesakes.get(name).into_iter().flatten();
        let mut names = namesakes.map(|&function| self.name(function));
        let first = names.next().unwrap_or(name);
        if names.all(|other| other == first) {
            first
        } else {
            name
        }
    }

    /// Where the text of a script's function is.
    pub fn extent(&self, function: FunctionId) -> Option<(FileId, Span)> {
        let written = self.written(function).map(|it| it.extent);
        written.or_else(|| self.generated_extent(function))
    }

    /// The number of a step's line; zero if it has none, or if a bundler brought it from another file.
    pub fn line_within(&self, step: &Step) -> u32 {
        let Some((file, line)) = step.line.map(|line| self.lines.keys[line.0]) else {
            return 0;
        };
        match self.written(step.function) {
            Some(written) if written.extent.0 != file => 0,
            _ => line,
        }
    }

    pub fn definition(&self, function: FunctionId) -> Definition {
        let (file, line, column) =
            match (self.extent(function), self.functions.keys[function.0].home) {
                (Some((file, span)), _) => {
                    let at = self.files[file].position(span.start);
                    (self.files[file].name(), at.line, at.column)
                }
                (None, Home::Line(file, line)) => (self.files[file].name(), line, 1),
                (None, _) => ("", 0, 0),
            };
        Definition {
            name: self.name(function).to_owned(),
            file: file.to_owned(),
            line,
            column,
        }
    }

    /// Where some code of a function was written.
    pub fn origin(&self, function: FunctionIndex, span: Span) -> (FileId, Span) {
        self.files.origin(self.function(function).1, span)
    }

    pub fn expression(&mut self, function: FunctionIndex, span: Span) -> ExpressionId {
        ExpressionId(self.expressions.number(self.origin(function, span)))
    }

    /// The engine's account of a deopt, with the expression and the places that it names made original.
    pub fn retell(&self, deopt: &Deopt) -> String {
        let script = self.function(deopt.function).1;
        let (file, span) = self.origin(deopt.function, deopt.span);
        let quote = |file: FileId, span| format!("`{}`", excerpt(self.files[file].text(span)));
        let detail = match self.files[file].text(span) {
            "" => deopt.detail.clone(),
            _ => deopt
                .detail
                .replace(&quote(script, deopt.span), &quote(file, span)),
        };
        let mut parts = detail.split(MADE_AT);
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            text + MADE_AT
                + self
                    .files
                    .map_leading_place(part)
                    .as_deref()
                    .unwrap_or(part)
        })
    }

    /// An expression's file and first byte.
    pub fn start(&self, expression: ExpressionId) -> (FileId, u32) {
        let (file, span) = self.expressions.keys[expression.0];
        (file, span.start)
    }

    pub fn locate(&self, expression: ExpressionId) -> String {
        let (file, byte) = self.start(expression);
        self.files[file].describe(byte)
    }

    pub fn add_source(&mut self, trace::Source { kind, name, text }: trace::Source) {
        let file = self.files.add(kind, name, text);
        self.traced_sources.push(file);
    }

    pub fn add_source_map(&mut self, trace::SourceMap { source, map }: trace::SourceMap) {
        self.files.add_map(self.traced_sources[source.index()], map);
    }

    pub fn add_function(&mut self, function: trace::Function) {
        let file = self.traced_sources[function.source.index()];
        let home = Home::Text(file, function.span);
        let id = FunctionId(self.functions.number(Function {
            name: function.name,
            home,
        }));
        self.traced_functions.push((id, file));
        if self.files[file].has_map() && !self.written.contains_key(&id) {
            self.written.insert(id, OnceCell::new());
            let name = self.functions.keys[id.0].name.clone();
            self.namesakes.entry(name).or_default().push(id);
        }
    }

    pub fn add_code(&mut self, code: Code) {
        let index = CodeIndex(self.codes.len() as u32);
        self.add_region(code.address, code.size.into(), Region::Code(index));
        self.codes.push(code);
    }

    /// Not so in a trace of another program, or in a recording that a debugger saved.
    pub fn has_code(&self) -> bool {
        !self.codes.is_empty()
    }

    pub fn code(&self, index: CodeIndex) -> &Code {
        &self.codes[index.index()]
    }

    /// The name of the function or pattern that some code was compiled for.
    pub fn root_name<'a>(&'a self, code: &'a Code) -> &'a str {
        match code.frames.first() {
            Some(root) => self.name(self.function(root.function).0),
            None => code.stubs.first().map_or("", |(_, name)| name),
        }
    }

    pub fn add_excerpt(&mut self, excerpt: Excerpt) {
        self.excerpts
            .insert((excerpt.code, excerpt.offset), excerpt);
    }

    /// What the trace has of a piece of code, in order.
    pub fn excerpts(&self, code: CodeIndex) -> impl Iterator<Item = &Excerpt> {
        let excerpts = self.excerpts.range((code, 0)..=(code, u32::MAX));
        excerpts.map(|(_, excerpt)| excerpt)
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
        let mut file = |name| self.files.add(SourceKind::Script, name, String::new());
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
        if let Some(displaced) = self.regions.insert(address, size, region) {
            self.places
                .retain(|address, _| !displaced.contains(address));
        }
    }

    #[inline]
    pub fn place(&mut self, address: u64) -> Rc<Place> {
        match self.places.get(&address) {
            Some(place) => place.clone(),
            None => self.new_place(address),
        }
    }

    #[cold]
    fn new_place(&mut self, address: u64) -> Rc<Place> {
        let mut steps = Vec::new();
        let mut place = Place {
            area: Area::Runtime,
            steps: Box::default(),
            pattern: None,
            line: None,
            expression: None,
            native: None,
            instruction: None,
            is_prologue: false,
            last_nodes: Cell::new(None),
        };
        let mut native = |name: String| Some(NativeId(self.natives.number(name)));
        match self.regions.get(address) {
            // It is not remembered, since a later record may name it.
            None => {
                return Rc::new(Place {
                    native: native("(unknown)".to_owned()),
                    ..place
                });
            }
            Some((Region::Symbol(name), _)) => place.native = native(name.clone()),
            Some((&Region::Foreign(area, function, ref lines), offset)) => {
                place.area = area;
                let line = entry_at(lines, offset as u32).copied();
                steps.push(Step {
                    function,
                    line,
                    expression: None,
                });
            }
            Some((&Region::Code(index), offset)) => {
                let (code, offset) = (&self.codes[index.index()], offset as u32);
                place.area = match code.kind {
                    CodeKind::Stubs => Area::Stubs,
                    CodeKind::Baseline => Area::Baseline,
                    CodeKind::Optimized => Area::Optimized,
                    CodeKind::Pattern => Area::Builtins,
                };
                match entry_at(&code.stubs, offset) {
                    Some(name) if code.kind == CodeKind::Pattern => {
                        let function = FunctionId(self.functions.number(Function {
                            name: name.clone(),
                            home: Home::None,
                        }));
                        place.pattern = Some(function);
                        place.instruction = Some(Instruction {
                            code: index,
                            offset,
                            function,
                        });
                        place.native = native(name.clone());
                    }
                    name => place.native = name.and_then(|name| native(format!("stub {name}"))),
                }
                let excerpt = self
                    .excerpts
                    .range((index, 0)..=(index, offset))
                    .next_back();
                let mut position = excerpt
                    .and_then(|(_, it)| entry_at(&it.positions, offset))
                    .copied();
                while let Some(at) = position {
                    let frame = code.frames[at.frame.index()];
                    let (function, file) = self.function(frame.function);
                    let mut step = Step {
                        function,
                        line: None,
                        expression: None,
                    };
                    if !self.files[file].is_builtin() {
                        let (file, span) = self.origin(frame.function, at.span);
                        let line = self.files[file].position(span.start).line;
                        step.line = Some(LineId(self.lines.number((file, line))));
                        step.expression = Some(ExpressionId(self.expressions.number((file, span))));
                    }
                    if steps.is_empty() {
                        place.instruction = Some(Instruction {
                            code: index,
                            offset,
                            function,
                        });
                        place.is_prologue = frame.call.is_none()
                            && self.generated_extent(function) == Some((file, at.span));
                    }
                    steps.push(step);
                    position = frame.call;
                }
            }
        }
        place.line = steps.iter().find_map(|step| step.line);
        place.expression = steps.iter().find_map(|step| step.expression);
        place.steps = steps.into();
        let place = Rc::new(place);
        self.places.insert(address, place.clone());
        place
    }
}
