//! A function in the terms of the text that it was generated from, as far as the observer knows that.
//!
//! Tools see its variables through scopes that differ from the bytecode's only in their names. So whatever shows, binds
//! or evaluates a name takes the original one, and nothing that runs is affected.

use std::cell::OnceCell;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, Scope, Source, Span, Variable};
use rustc_hash::FxHashMap;

use crate::function::Function;
use crate::{Observer, VirtualFrame};

/// What an [`Observer`] knows of a script that has a source map.
pub trait Original {
    fn place(&self, span: Span) -> Option<(Rc<Source>, Span)>;

    /// For the function at `span`, which runs as `name`.
    fn function_name(&self, span: Span, name: &str) -> Option<String>;

    /// Those of one scope, as the function at `span` sees them.
    fn rename(&self, span: Span, variables: &mut [Variable]);
}

pub(crate) struct Renaming {
    observer: Option<Rc<dyn Observer>>,
    /// By the address of the bytecode's scope. It is empty if there is no map.
    scopes: OnceCell<FxHashMap<*const Scope, Rc<Scope>>>,
}

impl Renaming {
    pub fn new(observer: Option<Rc<dyn Observer>>) -> Renaming {
        let scopes = OnceCell::new();
        Renaming { observer, scopes }
    }
}

impl Function {
    fn original(&self) -> Option<Rc<dyn Original>> {
        let observer = self.renaming.observer.as_ref()?;
        observer.original(self.script().source.id)
    }

    /// A part of its script, in the text that the user reads.
    pub(crate) fn shown_place(&self, span: Span) -> (Rc<Source>, Span) {
        let place = self.original().and_then(|it| it.place(span));
        place.unwrap_or_else(|| (self.script().source.clone(), span))
    }

    pub(crate) fn shown_name(&self) -> String {
        let (span, name) = (self.header().span, &self.header().display_name);
        let original = self.original().and_then(|it| it.function_name(span, name));
        original.unwrap_or_else(|| name.to_string())
    }

    pub(crate) fn shown_scope(&self, at: BytecodeOffset) -> Option<&Rc<Scope>> {
        let scope = self.bytecode().scope_at(at)?;
        let renamed = self.renaming.scopes.get_or_init(|| self.rename_scopes());
        Some(renamed.get(&Rc::as_ptr(scope)).unwrap_or(scope))
    }

    fn rename_scopes(&self) -> FxHashMap<*const Scope, Rc<Scope>> {
        let mut renamed = FxHashMap::<*const Scope, Rc<Scope>>::default();
        let Some(original) = self.original() else {
            return renamed;
        };
        for innermost in self.bytecode().scopes.iter().flat_map(|it| &it.1) {
            let is_new = |it: &&Scope| !renamed.contains_key(&std::ptr::from_ref(*it));
            let new: Vec<_> = innermost.chain().take_while(is_new).collect();
            for scope in new.into_iter().rev() {
                let mut shown = scope.clone();
                shown.parent = shown.parent.map(|it| renamed[&Rc::as_ptr(&it)].clone());
                original.rename(self.header().span, &mut shown.variables);
                renamed.insert(scope, Rc::new(shown));
            }
        }
        renamed
    }
}

impl VirtualFrame {
    /// What the variable that tools know by `name` here is called in the text that runs.
    pub fn generated_name<'a>(&'a self, name: &'a str) -> &'a str {
        let running = self
            .offset
            .and_then(|at| self.function.bytecode().scope_at(at));
        let [shown, running] = [self.scope(), running].map(|scope| {
            let scopes = scope.into_iter().flat_map(|it| it.chain());
            scopes.flat_map(|it| &it.variables)
        });
        let found = shown.zip(running).find(|(it, _)| &*it.name == name);
        found.map_or(name, |(_, it)| &it.name)
    }
}
