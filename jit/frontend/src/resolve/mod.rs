//! The resolver: one walk that binds every name, finds what closures capture, and refuses what oxc should have.
//!
//! A scope's declarations are collected as it is entered, so each use is one lookup in a table of visible names.

mod classes;
mod declarations;
mod expressions;
mod functions;
mod modules;
mod patterns;
mod receivers;
mod statements;

use std::cell::OnceCell;
use std::rc::Rc;

use hotstep_bytecode::{
    FunctionHeader, FunctionIndex, FunctionKind, Home, Scope, ScopeKind, Slot, Source, VariableKind,
};
use oxc_allocator::Allocator;
use oxc_span::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Role, ScopeId, ScopeInfo, VarHome, VariableId, VariableInfo};
use crate::parse::Root;
use crate::syntax::convert_span;
use crate::{Goal, SyntaxError};
use functions::{Code, Parameters};

type Resolved<T = ()> = Result<T, SyntaxError>;

/// For the TypeScript, the decorators and the proposals that oxc lets through.
fn unexpected<T>(span: Span) -> Resolved<T> {
    Err(SyntaxError::new("Unexpected token", span))
}

/// Where the `var`s of function 0 go.
#[derive(Clone, Copy, PartialEq)]
enum OuterVars {
    Local,
    Global,
    /// To the function with this scope, which called `eval`.
    Caller(ScopeId),
}

/// The resolver's place in the current function.
#[derive(Clone, Copy)]
struct Position {
    function: FunctionIndex,
    /// The nearest function that has its own `this` and `arguments`.
    receiver_function: Option<FunctionIndex>,
    /// Where its `var`s go.
    var_scope: ScopeId,
    loop_depth: u32,
    in_parameters: bool,
    /// All of a class is strict, even in a sloppy function.
    strict: bool,
}

struct Resolver<'a, 'h> {
    arena: &'a Allocator,
    analysis: Analysis<'a>,
    headers: &'h mut Vec<FunctionHeader>,
    visible: FxHashMap<&'a str, VariableId>,
    scope: Option<ScopeId>,
    position: Position,
    outer_vars: OuterVars,
    /// The names of a script's `let`s and `const`s.
    global_lexicals: FxHashSet<&'a str>,
    /// The `var`s that functions in blocks also set, by where each function starts.
    promotions: FxHashMap<u32, VarHome>,
    no_name: Rc<str>,
    anonymous: Rc<str>,
}

pub fn resolve<'a>(
    arena: &'a Allocator,
    source: &'a Source,
    root: Root<'a>,
    goal: &Goal,
    headers: &mut Vec<FunctionHeader>,
) -> Resolved<Analysis<'a>> {
    let mut resolver = Resolver {
        arena,
        analysis: Analysis::new(source),
        headers,
        visible: FxHashMap::default(),
        scope: None,
        position: Position {
            function: FunctionIndex(0),
            receiver_function: None,
            var_scope: ScopeId(0),
            loop_depth: 0,
            in_parameters: false,
            strict: root.strict,
        },
        outer_vars: OuterVars::Local,
        global_lexicals: FxHashSet::default(),
        promotions: FxHashMap::default(),
        no_name: "".into(),
        anonymous: "<anonymous>".into(),
    };
    resolver.root(&root, goal)?;
    let mut analysis = resolver.analysis;
    analysis.lay_out();
    let mut scopes = analysis.scopes.iter();
    if scopes.any(|scope| scope.context_depth > u16::MAX.into()) {
        return Err(SyntaxError::new("Scopes are nested too deeply", root.span));
    }
    Ok(analysis)
}

impl<'a> Resolver<'a, '_> {
    fn root(&mut self, root: &Root<'a>, goal: &Goal) -> Resolved {
        let (mut kind, mut parameters) = (FunctionKind::Script, Vec::new());
        let mut role = Role::TopLevel;
        match goal {
            Goal::Script => self.outer_vars = OuterVars::Global,
            Goal::Module { parameters: names } => {
                (kind, role) = (FunctionKind::Module, Role::Function);
                parameters.extend(names.iter().map(|name| self.arena.alloc_str(name)));
            }
            Goal::EsModule => {
                kind = FunctionKind::EsModule;
                self.begin_module();
            }
            Goal::Eval { scope, .. } => {
                kind = FunctionKind::Eval;
                self.import_scopes(scope.as_ref());
                self.import_receiver();
                if !root.strict {
                    self.find_outer_vars();
                }
            }
            Goal::Function { .. } => {}
            Goal::Builtin => self.analysis.is_builtin = true,
        }
        let header = FunctionHeader {
            kind,
            coroutine: None,
            name: self.no_name.clone(),
            display_name: self.anonymous.clone(),
            length: parameters.len() as u32,
            strict: root.strict,
            span: convert_span(root.span),
        };
        let code = Code {
            parameters: Parameters::Names(&parameters),
            body: root.body,
            own_name: None,
            role,
            span: root.span,
        };
        self.function_code(header, code)?;
        self.finish_module();
        Ok(())
    }

    /// Enters the scopes around a direct `eval`, whose variables already have their homes.
    fn import_scopes(&mut self, innermost: Option<&Rc<Scope>>) {
        let chain: Vec<_> = std::iter::successors(innermost, |s| s.parent.as_ref()).collect();
        let mut context_depth = 0;
        for scope in chain.into_iter().rev() {
            let id = self.enter_scope(scope.kind, 0);
            context_depth += u32::from(scope.has_context);
            let info = &mut self.analysis[id];
            (info.function, info.context_depth) = (None, context_depth);
            info.exported = OnceCell::from(scope.clone());
            for variable in &scope.variables {
                let id = self.declare(self.arena.alloc_str(&variable.name), variable.kind);
                let info = &mut self.analysis[id];
                (info.home, info.assigned_once) = (variable.home, variable.assigned_once);
                if matches!(
                    variable.kind,
                    VariableKind::Let | VariableKind::Const | VariableKind::LateParameter
                ) {
                    info.initialized_at = u32::MAX;
                }
            }
        }
    }

    fn find_outer_vars(&mut self) {
        let analysis = &mut self.analysis;
        // The body of a function may have a scope of its own.
        let takes_vars = |scope: &ScopeInfo| {
            let object = scope.object.map(|object| analysis[object].kind);
            scope.kind == ScopeKind::Function || object == Some(VariableKind::EvalVariables)
        };
        self.outer_vars = match analysis.scopes.iter().rposition(takes_vars) {
            None => OuterVars::Global,
            Some(index) => {
                analysis.outer_object = analysis.scopes[index].object;
                match analysis.outer_object {
                    Some(_) => OuterVars::Caller(ScopeId(index as u32)),
                    None => OuterVars::Local,
                }
            }
        };
    }

    fn header(&self) -> &FunctionHeader {
        &self.headers[self.position.function.0 as usize]
    }

    fn current_scope(&self) -> ScopeId {
        self.scope.expect("all code is in a scope")
    }

    fn enter_scope(&mut self, kind: ScopeKind, start: u32) -> ScopeId {
        let id = ScopeId(self.analysis.scopes.len() as u32);
        self.analysis.scopes.push(ScopeInfo {
            kind,
            parent: self.scope.replace(id),
            function: Some(self.position.function),
            variables: Vec::new(),
            object: None,
            start,
            loop_depth: self.position.loop_depth,
            seen_by_eval: false,
            is_dynamic: false,
            context_size: 0,
            context_depth: 0,
            exported: OnceCell::new(),
        });
        id
    }

    fn leave_scope(&mut self) {
        let scope = &self.analysis[self.current_scope()];
        for &variable in &scope.variables {
            let VariableInfo { name, shadows, .. } = self.analysis[variable];
            match shadows {
                Some(outer) => self.visible.insert(name, outer),
                None => self.visible.remove(name),
            };
        }
        self.scope = scope.parent;
    }

    fn declare(&mut self, name: &'a str, kind: VariableKind) -> VariableId {
        self.declare_in(self.current_scope(), name, kind)
    }

    /// No scope inside `scope` may have declared the name. A variable of `scope` itself with the name is replaced.
    fn declare_in(&mut self, scope: ScopeId, name: &'a str, kind: VariableKind) -> VariableId {
        let analysis = &mut self.analysis;
        let id = VariableId(analysis.variables.len() as u32);
        let mut shadows = None;
        if matches!(kind, VariableKind::WithObject | VariableKind::EvalVariables) {
            analysis[scope].object = Some(id);
        } else if !name.starts_with('<') {
            shadows = self.visible.insert(name, id);
        }
        if let Some(replaced) = shadows.filter(|&other| analysis[other].scope == scope) {
            analysis[scope].variables.retain(|&other| other != replaced);
            shadows = analysis[replaced].shadows;
        }
        let preset = !matches!(
            kind,
            VariableKind::Var | VariableKind::Let | VariableKind::Const
        );
        analysis[scope].variables.push(id);
        analysis.variables.push(VariableInfo {
            name,
            kind,
            scope,
            initialized_at: 0,
            captured: false,
            writes: preset.into(),
            preset,
            shadows,
            home: Home::Frame(Slot::CALLEE),
            assigned_once: false,
        });
        id
    }

    fn declare_hidden(&mut self, name: &'a str) -> VariableId {
        self.declare(name, VariableKind::Internal)
    }

    /// The visible variable of this name, if `scope` or one inside it declares it.
    fn declared_since(&self, scope: ScopeId, name: &str) -> Option<VariableId> {
        let variable = *self.visible.get(name)?;
        let info = &self.analysis[variable];
        (info.scope >= scope && info.kind != VariableKind::OwnName).then_some(variable)
    }

    fn use_name(&mut self, name: &'a str, span: Span) -> Resolved<Option<VariableId>> {
        let Some(&variable) = self.visible.get(name) else {
            if self.analysis.is_builtin && !name.starts_with('$') && name != "undefined" {
                let message = format!("A builtin cannot use the global `{name}`");
                return Err(SyntaxError::new(message, span));
            }
            return Ok(None);
        };
        self.use_variable(variable);
        Ok(Some(variable))
    }

    fn use_variable(&mut self, variable: VariableId) {
        if self.analysis.owner(variable) != Some(self.position.function) {
            self.analysis[variable].captured = true;
        }
    }

    /// Counts an assignment at the current position.
    fn note_write(&mut self, variable: VariableId) {
        let scope = &self.analysis[self.analysis[variable].scope];
        let runs_once = scope.function == Some(self.position.function)
            && scope.loop_depth == self.position.loop_depth;
        let info = &mut self.analysis[variable];
        if !matches!(info.kind, VariableKind::Const | VariableKind::OwnName) {
            info.writes = info.writes.saturating_add(if runs_once { 1 } else { 2 });
        }
    }
}
