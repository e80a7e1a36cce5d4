//! Where each variable lives. The debugger reads variables by these, and direct `eval` is compiled against them.
//!
//! No variable is ever looked up by name in a context. The object of a `with` statement, and the one that holds the
//! `var`s of sloppy `eval`, are hidden variables, and the front end emits the tests on them.

use std::rc::Rc;

use crate::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// The outermost scope of a function. `Home::Frame` in the scopes beyond it means another function's frame.
    Function,
    /// The outermost scope of a script or of `eval` code, which have frames of their own too.
    Program,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Parameter,
    /// A parameter in a list that has defaults or computed keys: like a `let`, it cannot be used before its turn.
    LateParameter,
    /// A `var`, a function declared at the top of a function, or `arguments`.
    Var,
    /// A `let`, or a function declared in a block.
    Let,
    Const,
    CatchParameter,
    /// The name of a function expression, inside it.
    OwnName,
    /// `this`, under that name, where an arrow function or `eval` can see it.
    This,
    /// Hidden: names that the scope does not declare are looked for in this object next.
    WithObject,
    /// Hidden: likewise, but it is never a receiver.
    EvalVariables,
    /// Hidden: a private name, `new.target`, what `super` needs, and the like.
    Internal,
}

impl VariableKind {
    /// Whether it is the front end's own, which no tool shows.
    pub fn is_hidden(self) -> bool {
        use VariableKind::*;
        matches!(self, WithObject | EvalVariables | Internal)
    }

    pub fn is_parameter(self) -> bool {
        matches!(self, VariableKind::Parameter | VariableKind::LateParameter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Frame(Slot),
    /// An index into the context of the scope that declares it.
    Context(u32),
    /// Likewise, but that slot holds a module's cell, which holds the value.
    Cell(u32),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Rc<str>,
    pub kind: VariableKind,
    /// It holds `Value::EMPTY` from the scope's start until a `let` or `const` is initialized.
    pub home: Home,
    /// See [`crate::ContextSlot::assigned_once`].
    pub assigned_once: bool,
    /// Where its name stands in the source, if it does.
    pub declared_at: Option<u32>,
}

/// Global variables are in no scope.
#[derive(Clone, Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<Rc<Scope>>,
    /// Whether entering it pushes a context.
    pub has_context: bool,
    pub variables: Vec<Variable>,
}

impl Scope {
    /// This scope, then those around it.
    pub fn chain(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }
}
