//! JavaScript source to bytecode.
//!
//! [`Unit::parse`] finds every error and gives every variable its home. [`Unit::compile`] then turns one function
//! into bytecode, and cannot fail. Both recurse over the syntax tree, which at its deepest needs 64 MiB of stack.

#![forbid(unsafe_code)]

mod analysis;
mod generate;
mod nesting;
mod parse;
mod pattern;
mod resolve;
mod syntax;
mod typescript;

use std::fmt;
use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, FunctionHeader, FunctionIndex, ModuleInterface, Scope, Source, Span,
};
use oxc_allocator::Allocator;

use analysis::Analysis;
pub use typescript::{is_typescript, strip_types};

/// What a text is read as.
#[derive(Clone, Debug)]
pub enum Goal<'a> {
    Script,
    /// CommonJS: the text is the body of a function with these parameters. A `let` or `const` may shadow one.
    Module {
        parameters: &'a [&'a str],
    },
    /// See [`Unit::module_interface`].
    EsModule,
    /// Function 0 is to be called as a closure over the context of `scope`, which is `None` for an indirect `eval`.
    ///
    /// To use a variable of `scope` that lives in a frame throws a `ReferenceError`. Sloppy `var`s stay local if the
    /// nearest function has no `EvalVariables`.
    Eval {
        scope: Option<Rc<Scope>>,
        strict: bool,
    },
    /// The text that the `Function` constructor puts together: `(function anonymous(a,b\n) {\nbody\n})`, with the
    /// byte offset of the `)` that it put after the parameters. Function 0 returns the closure.
    Function {
        parameters_end: u32,
    },
    /// One strict function expression, function 1, which has no stop points and needs no context.
    ///
    /// Its only free names are `undefined` and those that start with `$`. `$call(f, receiver, …)` is a plain call.
    Builtin,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
    /// The text failed as CommonJS because it has `import`, `export`, `import.meta` or a top-level `await`.
    pub has_module_syntax: bool,
    /// The `code` that node gives the error.
    pub code: Option<&'static str>,
}

impl SyntaxError {
    fn new(message: impl Into<String>, span: oxc_span::Span) -> SyntaxError {
        SyntaxError {
            message: message.into(),
            span: syntax::convert_span(span),
            has_module_syntax: false,
            code: None,
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}

struct Storage {
    source: Rc<Source>,
    /// For TypeScript: the same source, with spaces for its types.
    stripped: Option<Source>,
    arena: Allocator,
}

impl Storage {
    fn javascript(&self) -> &Source {
        self.stripped.as_ref().unwrap_or(&self.source)
    }
}

self_cell::self_cell!(
    struct Tree {
        owner: Storage,
        #[not_covariant]
        dependent: Analysis,
    }
);

/// A source that is known to be valid, with its syntax tree.
pub struct Unit {
    tree: Tree,
    headers: Vec<FunctionHeader>,
}

impl Unit {
    /// A module is TypeScript if its name says so.
    pub fn parse(source: Rc<Source>, goal: Goal) -> Result<Unit, SyntaxError> {
        let is_module = matches!(goal, Goal::Module { .. } | Goal::EsModule);
        let stripped = match is_module && is_typescript(&source.name) {
            true => Some(strip_types(&source.text)?),
            false => None,
        };
        let stripped =
            stripped.map(|text| Source::new(source.id, source.kind, String::new(), text));
        let arena = Allocator::default();
        let mut headers = Vec::new();
        let tree = Tree::try_new(
            Storage {
                source,
                stripped,
                arena,
            },
            |storage| {
                let (source, arena) = (storage.javascript(), &storage.arena);
                let root = parse::parse(arena, &source.text, &goal)?;
                resolve::resolve(arena, source, root, &goal, &mut headers)
            },
        )?;
        Ok(Unit { tree, headers })
    }

    pub fn source(&self) -> &Rc<Source> {
        &self.tree.borrow_owner().source
    }

    /// The source without TypeScript's types, at the same offsets.
    pub fn javascript(&self) -> &Source {
        self.tree.borrow_owner().javascript()
    }

    /// By [`FunctionIndex`].
    pub fn functions(&self) -> &[FunctionHeader] {
        &self.headers
    }

    /// That of a [`Goal::EsModule`].
    pub fn module_interface(&self) -> Option<&ModuleInterface> {
        self.tree
            .with_dependent(|_, analysis| Some(&analysis.module.as_ref()?.interface))
    }

    pub fn compile(&self, index: FunctionIndex) -> Bytecode {
        let header = &self.headers[index.0 as usize];
        self.tree
            .with_dependent(|_, analysis| generate::generate(analysis, index, header))
    }
}
