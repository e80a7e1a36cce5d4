//! What the resolver learns and the generator reads: functions, scopes, variables and their homes.
//!
//! The tree's nodes point into these tables through the cells in which oxc's checker kept its own numbers.

use std::cell::{Cell, OnceCell};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use hotstep_bytecode::{FunctionIndex, Home, Scope, ScopeKind, Slot, Variable, VariableKind};
use oxc_ast::ast::{BindingIdentifier, Expression, IdentifierReference, Statement, StringLiteral};
use oxc_syntax::{reference::ReferenceId, scope::ScopeId as NodeScope, symbol::SymbolId};

/// A scope comes after those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScopeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableId(pub u32);

type ScopeCell = Cell<Option<NodeScope>>;

impl ScopeId {
    /// A block that declares nothing has no scope.
    pub fn of(cell: &ScopeCell) -> Option<ScopeId> {
        cell.get().map(|id| ScopeId(id.index() as u32))
    }

    pub fn record(scope: Option<ScopeId>, cell: &ScopeCell) {
        cell.set(scope.map(|id| NodeScope::from_usize(id.0 as usize)));
    }
}

pub fn function_of(cell: &ScopeCell) -> FunctionIndex {
    FunctionIndex(ScopeId::of(cell).expect("a function is resolved").0)
}

pub fn record_function(index: FunctionIndex, cell: &ScopeCell) {
    ScopeId::record(Some(ScopeId(index.0)), cell);
}

/// A name in the source and what it statically refers to: a variable, or else a global.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub variable: Option<VariableId>,
    pub span: oxc_span::Span,
}

impl<'a> Name<'a> {
    pub fn used(node: &IdentifierReference<'a>) -> Name<'a> {
        let id = node.reference_id.get();
        Name {
            text: node.name.as_str(),
            variable: id.map(|id| VariableId(id.index() as u32)),
            span: node.span,
        }
    }

    pub fn bound(node: &BindingIdentifier<'a>) -> Name<'a> {
        Name {
            text: node.name.as_str(),
            variable: node.symbol_id.get().map(|id| VariableId(id.index() as u32)),
            span: node.span,
        }
    }
}

pub fn record_use(variable: Option<VariableId>, node: &IdentifierReference) {
    let id = variable.map(|id| ReferenceId::from_usize(id.0 as usize));
    node.reference_id.set(id);
}

pub fn record_binding(variable: Option<VariableId>, node: &BindingIdentifier) {
    let id = variable.map(|id| SymbolId::from_usize(id.0 as usize));
    node.symbol_id.set(id);
}

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Statements {
        statements: &'a [Statement<'a>],
        /// The first completion value of a script.
        last_directive: Option<&'a StringLiteral<'a>>,
    },
    /// Its value is returned.
    Expression(&'a Expression<'a>),
}

/// Where a function declaration puts its closure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VarHome {
    Variable(VariableId),
    /// A property of the object in this `EvalVariables`.
    EvalObject(VariableId),
    Global,
}

pub struct FunctionInfo<'a> {
    pub body: Body<'a>,
    pub parent: Option<FunctionIndex>,
    pub scope: ScopeId,
    /// No closure of it is made before its parent has run up to this place in the text.
    pub created_at: u32,
    /// One that a later declaration shadows is in no scope.
    pub parameters: Vec<VariableId>,
    /// Declared only if an arrow function or `eval` can see it.
    pub this: Option<VariableId>,
    pub uses_this: bool,
    pub arguments: Option<VariableId>,
    /// Whether `arguments` is used in a way that could write to it.
    pub arguments_escape: bool,
    pub maps_arguments: bool,
    /// For a declaration in a block of sloppy code, the `var` that it also sets (Annex B.3.2).
    pub promoted_to: Option<VarHome>,
    /// The slots that its variables need.
    pub slot_count: u32,
    pub has_block_contexts: bool,
}

pub struct ScopeInfo {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// `None` for the scopes around `eval` code.
    pub function: Option<FunctionIndex>,
    pub variables: Vec<VariableId>,
    /// Its `WithObject` or `EvalVariables`.
    pub object: Option<VariableId>,
    pub start: u32,
    /// How many loops of its function are around it.
    pub loop_depth: u32,
    pub seen_by_eval: bool,
    /// Whether it or a scope around it has an object.
    pub is_dynamic: bool,
    pub context_size: u32,
    /// The number of contexts in the chain while it is current.
    pub context_depth: u32,
    pub exported: OnceCell<Rc<Scope>>,
}

pub struct VariableInfo<'a> {
    pub name: &'a str,
    pub kind: VariableKind,
    pub scope: ScopeId,
    /// A use before this place in the text may find it uninitialized.
    pub initialized_at: u32,
    pub captured: bool,
    /// A bound on how often one instance gets a value other than its first `undefined`. It saturates.
    pub writes: u8,
    /// Whether it gets a value as its scope is entered.
    pub preset: bool,
    /// What its name means outside its scope.
    pub shadows: Option<VariableId>,
    pub home: Home,
    pub assigned_once: bool,
}

/// The names that a script or sloppy `eval` code declares outside its own scopes.
#[derive(Default)]
pub struct OuterNames<'a> {
    pub vars: Vec<&'a str>,
    pub functions: Vec<&'a str>,
    pub block_functions: Vec<&'a str>,
    pub lets: Vec<&'a str>,
    pub consts: Vec<&'a str>,
}

#[derive(Default)]
pub struct Analysis<'a> {
    pub functions: Vec<FunctionInfo<'a>>,
    pub scopes: Vec<ScopeInfo>,
    pub variables: Vec<VariableInfo<'a>>,
    pub outer_names: OuterNames<'a>,
    /// The `EvalVariables` that gets the outer names, which otherwise are globals.
    pub outer_object: Option<VariableId>,
    pub is_builtin: bool,
}

macro_rules! index_by {
    ($id:ty, $table:ident, $info:ty) => {
        impl<'a> Index<$id> for Analysis<'a> {
            type Output = $info;

            fn index(&self, id: $id) -> &$info {
                &self.$table[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for Analysis<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $info {
                &mut self.$table[id.0 as usize]
            }
        }
    };
}

index_by!(FunctionIndex, functions, FunctionInfo<'a>);
index_by!(ScopeId, scopes, ScopeInfo);
index_by!(VariableId, variables, VariableInfo<'a>);

impl Analysis<'_> {
    /// A scope, then those around it.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn owner(&self, variable: VariableId) -> Option<FunctionIndex> {
        self[self[variable].scope].function
    }

    /// Where a `var` or function of function 0 goes that has no variable.
    pub fn outer_home(&self) -> VarHome {
        self.outer_object
            .map_or(VarHome::Global, VarHome::EvalObject)
    }

    /// Whether code at this place in `function` can run before the variable is initialized.
    pub fn may_be_uninitialized(
        &self,
        variable: VariableId,
        mut function: FunctionIndex,
        mut at: u32,
    ) -> bool {
        let initialized_at = self[variable].initialized_at;
        if initialized_at == 0 {
            return false;
        }
        while self.owner(variable) != Some(function)
            && let Some(parent) = self[function].parent
        {
            (at, function) = (self[function].created_at, parent);
        }
        at < initialized_at
    }

    /// Gives each variable its home. A block's frame slots follow those of the scope around it, so siblings share.
    pub fn lay_out(&mut self) {
        let mut frame_ends = vec![0; self.scopes.len()];
        for id in (0..self.scopes.len() as u32).map(ScopeId) {
            let parent = self[id].parent;
            self[id].is_dynamic =
                self[id].object.is_some() || parent.is_some_and(|parent| self[parent].is_dynamic);
            let Some(function) = self[id].function else {
                continue;
            };
            let is_block = self[id].kind == ScopeKind::Block;
            let first_slot = match parent {
                Some(parent) if is_block => frame_ends[parent.0 as usize],
                _ => Slot::parameter(self[function].parameters.len() as u32).0,
            };
            let frame_end = self.lay_out_scope(id, first_slot);
            frame_ends[id.0 as usize] = frame_end;
            let has_context = self[id].context_size > 0;
            self[id].context_depth =
                parent.map_or(0, |parent| self[parent].context_depth) + u32::from(has_context);
            let function = &mut self[function];
            function.slot_count = function.slot_count.max(frame_end);
            function.has_block_contexts |= is_block && has_context;
        }
    }

    fn lay_out_scope(&mut self, id: ScopeId, mut next_slot: u32) -> u32 {
        let scope = &mut self.scopes[id.0 as usize];
        for variable in &scope.variables {
            let variable = &mut self.variables[variable.0 as usize];
            variable.assigned_once = variable.writes <= 1 && !scope.seen_by_eval;
            if variable.captured || scope.seen_by_eval {
                variable.home = Home::Context(scope.context_size);
                scope.context_size += 1;
                continue;
            }
            variable.home = match variable.kind {
                VariableKind::Parameter => variable.home,
                VariableKind::OwnName => Home::Frame(Slot::CALLEE),
                VariableKind::This => Home::Frame(Slot::RECEIVER),
                _ => {
                    next_slot += 1;
                    Home::Frame(Slot(next_slot - 1))
                }
            };
        }
        next_slot
    }

    /// A scope as bytecode describes it. Made on demand, because most functions of a large source never run.
    pub fn export(&self, id: ScopeId) -> Rc<Scope> {
        let scope = &self[id];
        let export_variable = |&id: &VariableId| Variable {
            name: self[id].name.into(),
            kind: self[id].kind,
            home: self[id].home,
            assigned_once: self[id].assigned_once,
        };
        let exported = scope.exported.get_or_init(|| {
            Rc::new(Scope {
                kind: scope.kind,
                parent: scope.parent.map(|parent| self.export(parent)),
                has_context: scope.context_size > 0,
                variables: scope.variables.iter().map(export_variable).collect(),
            })
        });
        exported.clone()
    }
}
