//! What a source map tells the engine: where code came from, and what its variables were called.

use std::rc::Rc;

use hotstep_bytecode::{Source, SourceId, Span, Variable};
use hotstep_engine::Original;
use rustc_hash::FxHashMap;

use super::sources::Sources;

pub struct Mapped {
    pub sources: Rc<Sources>,
    pub script: SourceId,
}

impl Original for Mapped {
    fn place(&self, span: Span) -> Option<(Rc<Source>, Span)> {
        let place = self.sources.place(self.script, span);
        place.is_original().then_some((place.source, place.span))
    }

    fn function_name(&self, span: Span, name: &str) -> Option<String> {
        Some(self.sources.function_name(self.script, span, name))
    }

    /// A bundle has several files' variables in one scope. Of those that had one name, that of the function's own file
    /// gets it, and the others get a `$` and their place in the scope after it.
    fn rename(&self, span: Span, variables: &mut [Variable]) {
        let Some(map) = self.sources.map(self.script) else {
            return;
        };
        let own_file = map.original_range(span).map(|it| it.original);
        let mut holders = FxHashMap::<Rc<str>, (u8, usize)>::default();
        for (index, variable) in variables.iter_mut().enumerate() {
            if variable.kind.is_hidden() {
                continue;
            }
            let at = variable.declared_at;
            let file = at.and_then(|at| map.original(at)).map(|it| it.original);
            if let Some(name) = at.and_then(|at| map.variable_name(at, &variable.name)) {
                variable.name = name.into();
            }
            let claim = (u8::from(file.is_some()) + u8::from(file == own_file), index);
            let best = holders.entry(variable.name.clone()).or_insert(claim);
            *best = claim.max(*best);
        }
        for (index, variable) in variables.iter_mut().enumerate() {
            if holders.get(&variable.name).is_some_and(|it| it.1 != index) {
                variable.name = format!("{}${index}", variable.name).into();
            }
        }
    }
}
