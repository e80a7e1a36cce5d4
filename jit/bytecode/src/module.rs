//! What the linker needs to know of an ES module.
//!
//! Each name that a module imports or exports lives in a *cell*, a context of one slot, which importer and exporter
//! share. The linker makes the context over which the module's function 0 closes, and fills it with those cells. The
//! cells of a module's own variables start empty.
//!
//! `import(specifier, options)` calls the private `$import(source, specifier, options)`, and `import.meta` calls
//! `$importMeta(source)`, where `source` is the `SourceId` as an int32.

use crate::{Span, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleRequest {
    pub specifier: Text,
    /// Those of a `with` clause, as keys and values.
    pub attributes: Vec<(Text, Text)>,
    pub span: Span,
}

/// Something of another module.
#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// An index into [`ModuleInterface::requests`].
    pub request: u32,
    /// `None` for its namespace.
    pub name: Option<Text>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Export {
    /// The cell in this slot, which is not an import's.
    Local(u32),
    /// Also what is imported and then exported.
    Indirect(Import),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModuleInterface {
    /// In the order of the source.
    pub requests: Vec<ModuleRequest>,
    /// For each slot of the context, what it imports; `None` for a variable of the module's own.
    pub cells: Vec<Option<Import>>,
    pub exports: Vec<(Text, Export)>,
    /// The requests of `export *`.
    pub star_exports: Vec<u32>,
    pub has_top_level_await: bool,
}
