//! A watched expression: its names are bound once, and it is evaluated at every stop point while those variables live.

use hotstep_engine::{Binding, Inspector, Rooted, Value, ValueExt, VirtualFrame, inspect};
use hotstep_messages::Change;

use super::evaluate::{Evaluator, Names};
use super::expression::Expression;
use super::link::Link;
use super::stepping::{Frames, visible_frames};
use crate::process::signals;

pub struct Watch {
    expression: Expression,
    bindings: Vec<Binding>,
    /// For each binding that lives in a frame, its index, and that frame with its callers.
    owners: Vec<(usize, Frames)>,
    /// The last value, unless it took a copy of the process to find it.
    value: Rooted,
    shown: String,
}

impl Watch {
    /// `stack` starts with the frame in which the names are bound.
    pub fn new(
        link: &Link,
        inspector: &mut Inspector,
        stack: &[VirtualFrame],
        text: &str,
    ) -> Result<Watch, String> {
        let expression = Expression::new(text);
        let (mut bindings, mut owners) = (Vec::<Binding>::new(), Vec::new());
        for name in expression.names() {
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
        let value = inspector.vm().list::<Value>();
        let mut watch = Watch {
            expression,
            bindings,
            owners,
            value,
            shown: String::new(),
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

    pub fn shown(&self) -> &str {
        &self.shown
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
            expression: self.expression.text.clone(),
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
                Some(0) if stack[0].is_at_first_statement() => false,
                Some(depth) => inspector.refresh(binding, &stack[depth]),
                None => owner.has_suspended(1),
            };
            if !is_alive {
                return Err(binding.name.to_string());
            }
        }
        Ok(())
    }

    /// Gives the old value if the new one differs.
    fn evaluate(&mut self, link: &Link, inspector: &mut Inspector) -> Option<String> {
        let mut evaluator = Evaluator {
            link,
            inspector,
            names: Names::Bound(&self.bindings),
        };
        let (old, new) = (
            self.value.first().copied(),
            evaluator.peek(&self.expression),
        );
        // Without this, a `let` that is watched before its turn would cost a copy of the process at each statement.
        let is_still_unset =
            |it: &Binding| it.value().is_empty() && self.shown.contains(&format!("'{}'", it.name));
        if new == old
            && (new.is_some()
                || self.expression.is_simple() && self.bindings.iter().any(is_still_unset))
        {
            return None;
        }
        let shown = evaluator.show(&self.expression, inspect);
        if new.is_none() && signals::is_interrupted() {
            return None;
        }
        self.value.truncate(0);
        self.value.extend(new);
        let is_another_object = old.and(new).is_some_and(Value::is_object);
        (shown != self.shown || is_another_object)
            .then(|| std::mem::replace(&mut self.shown, shown))
    }
}
