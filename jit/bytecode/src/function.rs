//! One function's bytecode and its tables.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::{BytecodeOffset, ConstantIndex, FunctionIndex, Op, Scope, Slot, SourceId, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FunctionId {
    pub source: SourceId,
    pub index: FunctionIndex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// Global code. It returns its completion value, as does `Eval`.
    Script,
    Eval,
    /// A CommonJS module: a whole file as the body of a function.
    Module,
    /// An ES module. See [`crate::ModuleInterface`].
    EsModule,
    /// Made with `function`: a constructor, unless it is a coroutine.
    Ordinary,
    /// A class's constructor, which itself throws if it is called without `new`.
    BaseConstructor,
    /// It gets no receiver, and itself makes sure that it returns an object.
    DerivedConstructor,
    Arrow,
    /// A getter, a setter or a method.
    Method,
}

/// See [`crate::coroutine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coroutine {
    Generator,
    Async,
    AsyncGenerator,
}

/// What is known of a function before it has bytecode.
#[derive(Clone, Debug)]
pub struct FunctionHeader {
    pub kind: FunctionKind,
    pub coroutine: Option<Coroutine>,
    /// Its `name` property.
    pub name: Rc<str>,
    /// What stacks and profiles call it: its name, else what it is assigned to, else `<anonymous>`.
    pub display_name: Rc<str>,
    /// Its `length` property.
    pub length: u32,
    pub strict: bool,
    pub span: Span,
}

/// UTF-16 code units, which need not be well-formed.
pub type Text = Box<[u16]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Hole,
    Null,
    Boolean(bool),
    Number(f64),
    String(Text),
}

/// Functions are listed apart from other `var`s, because their check differs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declarations {
    pub vars: Vec<Text>,
    pub functions: Vec<Text>,
    /// Functions in blocks of sloppy code, which are `var`s unless a global `let` or `const` has the name.
    pub block_functions: Vec<Text>,
    pub lets: Vec<Text>,
    pub consts: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Number(f64),
    String(Text),
    /// In decimal digits.
    BigInt(Box<str>),
    /// A value that no script can reach or change, by a name that starts with `$`: a helper, or a well-known symbol.
    Private(&'static str),
    /// The frozen strings object of a tagged template: each part cooked, unless it has a bad escape, and raw.
    Template(Box<[(Option<Text>, Text)]>),
    /// The names of a literal's properties: all different, and none an array index.
    Keys(Box<[Text]>),
    Elements(Box<[Literal]>),
    RegExp {
        pattern: Text,
        flags: Box<str>,
    },
    /// For each parameter, its slot in the context that is `depth` steps out; none if a later parameter has its name.
    Aliases {
        depth: u32,
        slots: Box<[Option<u32>]>,
    },
    Declarations(Box<Declarations>),
}

/// A value that is strictly equal to `first + i` goes to `targets[i]`, any other to `default`.
#[derive(Clone, Debug)]
pub struct SwitchTable {
    pub first: i32,
    pub targets: Vec<BytecodeOffset>,
    pub default: BytecodeOffset,
}

/// An exception from `start..end` empties the expression stack and goes to `target`, which is not before `end`.
///
/// The handler itself restores [`Slot::CONTEXT`], from a local. `finally` is a handler too, and ordinary jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: BytecodeOffset,
    pub end: BytecodeOffset,
    pub target: BytecodeOffset,
    /// It runs a `finally` block and throws again.
    pub is_finally: bool,
}

/// All that an activation needs is in its slots, each a plain value, so a frame can be copied or rebuilt.
///
/// On entry, missing parameters and all locals are `undefined`. The expression stack is empty at each stop point and
/// `LoopHeader`, and equally deep on all paths to an operation.
#[derive(Clone, Debug)]
pub struct Bytecode {
    pub header: FunctionHeader,
    pub parameter_count: u32,
    /// The slots below the expression stack, from [`Slot::CALLEE`] on.
    pub slot_count: u32,
    /// The local that the prologue gives an unmapped `arguments` object.
    pub arguments: Option<Slot>,
    /// The local that it gives an array of the arguments after the parameters.
    pub rest: Option<Slot>,
    /// The local that it gives `new.target`.
    pub new_target: Option<Slot>,
    pub ops: Vec<Op>,
    /// For each operation, the statement or expression that it belongs to.
    pub spans: Rc<[Span]>,
    pub constants: Vec<Constant>,
    pub switches: Vec<SwitchTable>,
    /// The operations that define classes in a sloppy function. They are strict.
    pub strict_ranges: Vec<Range<BytecodeOffset>>,
    /// Inner handlers come before those around them.
    pub handlers: Vec<Handler>,
    /// Each is the innermost scope from its offset to the next one's; the first is at 0. The context slot always holds
    /// the context of the nearest scope in that chain that has one. `None` is the global scope.
    pub scopes: Vec<(BytecodeOffset, Option<Rc<Scope>>)>,
}

impl Bytecode {
    pub fn op(&self, offset: BytecodeOffset) -> Op {
        self.ops[offset.index()]
    }

    pub fn span(&self, offset: BytecodeOffset) -> Span {
        self.spans[offset.index()]
    }

    pub fn iter(&self) -> impl Iterator<Item = (BytecodeOffset, Op)> {
        (0..).map(BytecodeOffset).zip(self.ops.iter().copied())
    }

    pub fn constant(&self, index: ConstantIndex) -> &Constant {
        &self.constants[index.0 as usize]
    }

    pub fn is_strict_at(&self, offset: BytecodeOffset) -> bool {
        let mut ranges = self.strict_ranges.iter();
        self.header.strict || ranges.any(|range| range.contains(&offset))
    }

    pub fn handler_at(&self, offset: BytecodeOffset) -> Option<Handler> {
        self.handlers
            .iter()
            .copied()
            .find(|handler| (handler.start..handler.end).contains(&offset))
    }

    pub fn scope_at(&self, offset: BytecodeOffset) -> Option<&Rc<Scope>> {
        let after = self.scopes.partition_point(|&(start, _)| start <= offset);
        self.scopes[after - 1].1.as_ref()
    }

    /// Where an operation can jump to; not the next one, nor a handler.
    pub fn jump_targets(&self, op: Op) -> impl Iterator<Item = BytecodeOffset> {
        let (table, last): (&[BytecodeOffset], _) = match op {
            Op::Jump(to) | Op::JumpIfTrue(to) | Op::JumpIfFalse(to) | Op::JumpLoop(to) => {
                (&[], Some(to))
            }
            Op::Switch(index) => {
                let table = &self.switches[index as usize];
                (&table.targets, Some(table.default))
            }
            _ => (&[], None),
        };
        table.iter().copied().chain(last)
    }

    /// An operation as people read it, with its name or constant spelled out.
    pub fn describe(&self, op: Op) -> String {
        use Op::*;
        let debug = format!("{op:?}");
        let name = debug.split(['(', ' ']).next().unwrap_or_default();
        match op {
            Constant(index)
            | CheckInitialized(index)
            | DeclareGlobalFunction(index)
            | InitializeGlobal(index)
            | GetGlobal(index)
            | GetGlobalOrUndefined(index)
            | SetGlobal(index)
            | DeleteGlobal(index)
            | DeclareEvalVariable(index)
            | HasBinding(index)
            | GetNamed(index)
            | SetNamed(index)
            | DefineNamed(index)
            | ThrowError(_, index)
            | RegExp(index)
            | ObjectLiteral { keys: index, .. } => {
                format!("{name} {}", self.constant(index))
            }
            GetLocal(Slot(n)) | SetLocal(Slot(n)) | Closure(FunctionIndex(n)) => {
                format!("{name} {n}")
            }
            GetContext(slot) | SetContext(slot) => format!("{name} {}:{}", slot.depth, slot.index),
            Jump(to) | JumpIfTrue(to) | JumpIfFalse(to) | JumpLoop(to) => {
                format!("{name} @{}", to.0)
            }
            MapArguments(_) | DeclareGlobals(_) | ConstantArray(_) => name.to_owned(),
            _ => debug.replace('(', " ").replace(')', ""),
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 40;
        let short = |text: &Text| String::from_utf16_lossy(&text[..text.len().min(LONGEST)]);
        match self {
            Constant::Number(n) => write!(f, "{n:?}"),
            Constant::String(text) => write!(f, "{:?}", short(text)),
            Constant::Keys(keys) => write!(f, "{:?}", keys.iter().map(short).collect::<Vec<_>>()),
            Constant::RegExp { pattern, flags } => write!(f, "{:?} {flags}", short(pattern)),
            Constant::BigInt(digits) => write!(f, "{digits}n"),
            Constant::Private(name) => f.write_str(name),
            Constant::Template(_)
            | Constant::Elements(_)
            | Constant::Aliases { .. }
            | Constant::Declarations(_) => f.write_str("…"),
        }
    }
}

impl fmt::Display for Bytecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter()
            .try_for_each(|(offset, op)| writeln!(f, "{:>3} {}", offset.0, self.describe(op)))
    }
}
