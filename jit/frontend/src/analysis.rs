//! What the resolver learns and the generator reads: functions, scopes, variables and their homes.
//!
//! The tree's nodes point into these tables through the cells in which oxc's checker kept its own numbers.

use std::cell::{Cell, OnceCell};
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use hotstep_bytecode::{
    FunctionIndex, Home, ModuleInterface, Scope, ScopeKind, Slot, Source, Variable, VariableKind,
};
use oxc_ast::ast::{
    BindingIdentifier, ClassElement, Expression, FormalParameters, IdentifierReference, Statement,
    StringLiteral,
};
use oxc_syntax::{reference::ReferenceId, scope::ScopeId as NodeScope, symbol::SymbolId};
use rustc_hash::FxHashMap;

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
    DefaultConstructor,
    /// It defines those of the elements that are fields, static or not as its role says.
    Fields(&'a [ClassElement<'a>]),
}

/// The names of hidden variables. None can be a script's.
pub mod hidden {
    /// In the scope of a class: the constructor, and the function that gives an instance its fields.
    pub const CLASS: &str = "<class>";
    pub const FIELDS: &str = "<fields>";
    /// There too: the private symbols that mark what has the private methods.
    pub const BRAND: &str = "<brand>";
    pub const STATIC_BRAND: &str = "<static brand>";
    /// There too: a field's computed key.
    pub const KEY: &str = "<key>";
    /// The prototype of a class, or an object literal: the object whose prototype `super` means.
    pub const HOME: &str = "<home>";
    pub const NEW_TARGET: &str = "<new.target>";
    /// `undefined` until `super(…)` has returned.
    pub const SUPER_CALLED: &str = "<super called>";
    /// What `export default` exports, if that has no name.
    pub const DEFAULT: &str = "<default>";
}

/// When the elements of `arguments` become aliases of the parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mapping {
    Never,
    AtEntry,
    /// Only `apply` gets the object, so nothing can write to it until that is not the builtin.
    BeforeForeignApply,
}

/// What a function with its own `this` is, which decides what `super`, `new.target` and `arguments` mean in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    /// A script or an ES module.
    #[default]
    TopLevel,
    Function,
    /// Also a base class's constructor.
    Method,
    /// Also a static block.
    StaticMethod,
    DerivedConstructor,
    Field,
    StaticField,
}

impl Role {
    /// For `eval` and the debugger, a function that may use `super` tells its role by a hidden variable with one of these names.
    pub const MARKERS: [(Role, &str); 6] = [
        (Role::Function, "<function>"),
        (Role::Method, "<method>"),
        (Role::StaticMethod, "<static method>"),
        (Role::DerivedConstructor, "<derived constructor>"),
        (Role::Field, "<field>"),
        (Role::StaticField, "<static field>"),
    ];

    /// The variable, of the scope around the function, that holds its home object.
    pub fn home(self) -> Option<&'static str> {
        match self {
            Role::TopLevel | Role::Function => None,
            Role::Method | Role::DerivedConstructor | Role::Field => Some(hidden::HOME),
            Role::StaticMethod | Role::StaticField => Some(hidden::CLASS),
        }
    }
}

/// What arrow functions and `eval` code share with the function around them. Variables are declared on demand.
#[derive(Clone, Copy, Default)]
pub struct Receiver {
    pub role: Role,
    /// The scope around the function: a method's is that of its class or object literal.
    pub surroundings: Option<ScopeId>,
    /// Declared only in a derived constructor, or if an arrow function or `eval` can see it.
    pub this: Option<VariableId>,
    pub new_target: Option<VariableId>,
    pub super_called: Option<VariableId>,
}

/// The variables behind a `#name`.
#[derive(Clone, Copy)]
pub struct PrivateName {
    /// The key of a field. For a method or an accessor it is the class's brand.
    pub symbol: VariableId,
    pub method: Option<VariableId>,
    pub getter: Option<VariableId>,
    pub setter: Option<VariableId>,
}

impl PrivateName {
    pub fn is_field(self) -> bool {
        self.method.or(self.getter).or(self.setter).is_none()
    }
}

pub struct ClassInfo {
    pub scope: ScopeId,
    /// Its name, inside it.
    pub own_name: Option<VariableId>,
    pub constructor: FunctionIndex,
    pub fields: Option<FunctionIndex>,
    /// What runs once it is defined: each static block, and each run of static fields.
    pub statics: Vec<FunctionIndex>,
}

pub struct ModuleInfo {
    pub interface: ModuleInterface,
    /// Around function 0. It has the variables that live in cells.
    pub scope: ScopeId,
    /// See [`hidden::DEFAULT`].
    pub default: Option<VariableId>,
    /// `export default function () {}`
    pub default_function: Option<FunctionIndex>,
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
    /// A constructor's is not its header's, which is the whole class.
    pub span: oxc_span::Span,
    pub parameter_count: u32,
    /// Those of a list of plain names. One that a later declaration shadows is in no scope.
    pub parameters: Vec<VariableId>,
    /// Any other list.
    pub patterns: Option<&'a FormalParameters<'a>>,
    /// If the parameters have expressions, what the body declares is out of their sight, in here.
    pub body_scope: Option<ScopeId>,
    /// The nearest function that has its own `this`; none if that is outside this source.
    pub receiver_function: Option<FunctionIndex>,
    /// Its own, if it is that function.
    pub receiver: Receiver,
    pub uses_this: bool,
    pub arguments: Option<VariableId>,
    /// Whether `arguments` is used in a way that could write to it.
    pub arguments_escape: bool,
    /// Whether its own code has an `f.apply(receiver, arguments)`.
    pub applies_arguments: bool,
    pub mapping: Mapping,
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

pub struct Analysis<'a> {
    pub source: &'a Source,
    pub functions: Vec<FunctionInfo<'a>>,
    pub scopes: Vec<ScopeInfo>,
    pub variables: Vec<VariableInfo<'a>>,
    pub outer_names: OuterNames<'a>,
    /// The `EvalVariables` that gets the outer names, which otherwise are globals.
    pub outer_object: Option<VariableId>,
    pub outer_receiver: Receiver,
    /// These three go by where a node starts: a class's body, a `#name`, and a field with a computed key.
    pub classes: FxHashMap<u32, ClassInfo>,
    pub private_names: FxHashMap<u32, PrivateName>,
    pub field_keys: FxHashMap<u32, VariableId>,
    pub module: Option<ModuleInfo>,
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

impl<'a> Analysis<'a> {
    pub fn new(source: &'a Source) -> Analysis<'a> {
        Analysis {
            source,
            functions: Vec::new(),
            scopes: Vec::new(),
            variables: Vec::new(),
            outer_names: OuterNames::default(),
            outer_object: None,
            outer_receiver: Receiver::default(),
            classes: FxHashMap::default(),
            private_names: FxHashMap::default(),
            field_keys: FxHashMap::default(),
            module: None,
            is_builtin: false,
        }
    }

    /// The receiver that a function's code sees.
    pub fn receiver(&self, function: FunctionIndex) -> Receiver {
        let owner = self[function].receiver_function;
        owner.map_or(self.outer_receiver, |owner| self[owner].receiver)
    }

    /// The scope's own variable with one of the [`hidden`] names.
    pub fn hidden(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        let mut variables = self[scope].variables.iter().copied();
        variables.find(|&variable| self[variable].name == name)
    }

    /// A scope, then those around it.
    pub fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn owner(&self, variable: VariableId) -> Option<FunctionIndex> {
        self[self[variable].scope].function
    }

    /// For a `var` in a function's `body_scope`, the parameter or `arguments` whose name and first value it has.
    pub fn first_value(&self, variable: VariableId) -> Option<VariableId> {
        let info = &self[variable];
        let function = &self[self.owner(variable)?];
        info.shadows.filter(|&outer| {
            info.kind == VariableKind::Var
                && self[outer].scope == function.scope
                && self[outer].kind != VariableKind::OwnName
        })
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
                _ => Slot::parameter(self[function].parameter_count).0,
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
                // A plain name stays where its argument arrives.
                kind if kind.is_parameter() && variable.home != Home::Frame(Slot::CALLEE) => {
                    variable.home
                }
                VariableKind::OwnName => Home::Frame(Slot::CALLEE),
                VariableKind::Internal
                    if Role::MARKERS.iter().any(|&(_, name)| name == variable.name) =>
                {
                    Home::Frame(Slot::CALLEE)
                }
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
        // The parser does not copy a name, unless it has escapes.
        let text = self.source.text.as_bytes().as_ptr_range();
        let offset_of = |name: &str| {
            let at = name.as_ptr();
            text.contains(&at)
                .then(|| (at.addr() - text.start.addr()) as u32)
        };
        let export_variable = |&id: &VariableId| Variable {
            name: self[id].name.into(),
            kind: self[id].kind,
            home: self[id].home,
            assigned_once: self[id].assigned_once,
            declared_at: offset_of(self[id].name),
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
