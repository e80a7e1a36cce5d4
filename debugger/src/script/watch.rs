//! A watched expression: its names are bound once, and it is evaluated at every stop point while those variables live.
//!
//! Most of those evaluations are a thunk's, which leaves to [`Watch::check`] only the sites where it may have changed.

use std::rc::Rc;

use hotstep_engine::{
    Binding, Formula, Halt, Inspector, Rooted, Value, ValueExt, Vigil, VirtualFrame, inspect,
};
use hotstep_messages::Change;

use super::evaluate::{Evaluator, Names};
use super::link::Link;
use super::stepping::{Frames, visible_frames};
use crate::process::signals;

pub struct Watch {
    /// As the user gave it.
    text: String,
    formula: Rc<Formula>,
    bindings: Vec<Binding>,
    /// For each binding that lives in a frame, its index, and that frame with its callers.
    owners: Vec<(usize, Frames)>,
    /// The clock when it was bound. A new call would have advanced it.
    since: u64,
    vigil: Rc<Vigil>,
    /// The last value, unless it took a copy of the process to find it.
    value: Rooted,
    /// One error after another is no change.
    throws: bool,
    shown: String,
}

/// Every word in an expression that could be a variable or a private name.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let paths = text.split(|c: char| !c.is_alphanumeric() && !"_$#.".contains(c));
    let words = paths
        .flat_map(|path| path.split("..."))
        .flat_map(|path| path.split('.').enumerate());
    words.filter_map(|(index, word)| {
        (!word.is_empty() && (index == 0 || word.starts_with('#'))).then_some(word)
    })
}

/// Whether a variable of the expression has only now got its first value.
pub fn is_initialization(change: &Change) -> bool {
    change.old.ends_with(" before initialization>")
}

impl Watch {
    /// `stack` starts with the frame in which the names are bound.
    pub fn new(
        link: &Link,
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        text: &str,
    ) -> Result<Watch, String> {
        let (mut bindings, mut owners) = (Vec::<Binding>::new(), Vec::new());
        for name in names(text) {
            let Some(frame) = stack
                .first()
                .filter(|_| bindings.iter().all(|it| &*it.name != name))
            else {
                continue;
            };
            let bound = inspector
                .bind(frame, name)
                .map_err(|why| format!("`{name}` is unavailable: {why}"))?;
            let owner = bound.as_ref().and_then(Binding::owner);
            if let Some(depth) = stack.iter().position(|it| Some(it.function()) == owner) {
                owners.push((bindings.len(), Frames::of(inspector, &stack[depth..])));
            }
            bindings.extend(bound);
        }
        let mut watch = Watch {
            owners,
            ..Watch::of_cells(inspector, text, text, bindings)
        };
        watch.evaluate(link, inspector);
        // A variable that is not initialized yet, or a property of `null`, may well be worth waiting for.
        match watch
            .shown
            .strip_prefix("<uncaught ")
            .and_then(|why| why.strip_suffix(" is not defined>"))
        {
            Some(start) => Err(format!("{start} is not defined")),
            None => Ok(watch),
        }
    }

    /// `formula` stands for `text`, and names nothing that lives in a frame. It has not been evaluated yet.
    pub fn of_cells(
        inspector: &mut Inspector,
        text: &str,
        formula: &str,
        bindings: Vec<Binding>,
    ) -> Watch {
        let formula = Formula::new(formula);
        Watch {
            text: text.to_owned(),
            since: inspector.clock(),
            vigil: inspector.vigil(&formula, &bindings),
            formula,
            bindings,
            owners: Vec::new(),
            value: inspector.vm().list::<Value>(),
            throws: false,
            shown: "<not made yet>".to_owned(),
        }
    }

    pub fn shown(&self) -> &str {
        &self.shown
    }

    pub fn vigil(&self) -> &Rc<Vigil> {
        &self.vigil
    }

    /// For a stop site. The error is the name of a variable that no longer exists.
    pub fn check(
        &mut self,
        link: &Link,
        inspector: &mut Inspector,
    ) -> Result<Option<Change>, String> {
        if !self.owners.is_empty() {
            self.refresh(inspector)?;
        }
        Ok(self.evaluate(link, inspector).map(|old| Change {
            expression: self.text.clone(),
            old,
            new: self.shown.clone(),
        }))
    }

    fn refresh(&mut self, inspector: &mut Inspector) -> Result<(), String> {
        let stack: Vec<_> = visible_frames(inspector).collect();
        for (index, owner) in &self.owners {
            let binding = &mut self.bindings[*index];
            let is_owner = |&depth: &usize| {
                Some(stack[depth].function()) == binding.owner()
                    && owner.index_of(inspector, &stack[depth..]) == Some(0)
            };
            let is_alive = match (0..stack.len()).find(is_owner) {
                // The same call has been made again, as `forEach` does.
                Some(0) if stack[0].is_at_first_statement() && inspector.clock() != self.since => {
                    false
                }
                Some(depth) => inspector.refresh(binding, &stack[depth]),
                None => {
                    binding.note_absence();
                    owner.has_suspended(1)
                }
            };
            if !is_alive {
                return Err(binding.name.to_string());
            }
        }
        Ok(())
    }

    /// Gives the old value if the new one differs.
    pub fn evaluate(&mut self, link: &Link, inspector: &mut Inspector) -> Option<String> {
        let outcome = inspector.quietly_with(&self.formula, &self.bindings);
        let (old, new) = (self.value.first().copied(), outcome.as_ref().ok().copied());
        let throws = matches!(outcome, Err(Halt::Throws(_)));
        let is_same = (old.zip(new)).is_some_and(|(old, new)| inspector.vm().same_value(old, new));
        // An expression that makes an object gives another each time.
        let is_another_object = !is_same
            && old.is_some()
            && new.is_some_and(Value::is_object)
            && inspector.quietly_with(&self.formula, &self.bindings) == outcome;
        inspector.expect(&self.vigil, &outcome, &self.bindings);
        if std::mem::replace(&mut self.throws, throws) && throws {
            return None;
        }
        // Also an equal string replaces the old one, since the vigil holds it and does not keep it alive.
        self.value.truncate(0);
        self.value.extend(new);
        if is_same {
            return None;
        }
        let mut evaluator = Evaluator {
            link,
            inspector,
            names: Names::Bound(&self.bindings),
        };
        let shown = evaluator.show_outcome(&self.formula, outcome, inspect);
        if new.is_none() && signals::is_interrupted() {
            return None;
        }
        (shown != self.shown || is_another_object)
            .then(|| std::mem::replace(&mut self.shown, shown))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_leave_out_properties() {
        let names: Vec<_> = super::names("f(p.x, ...rest).y[this.#i]").collect();
        assert_eq!(names, ["f", "p", "rest", "this", "#i"]);
    }
}
