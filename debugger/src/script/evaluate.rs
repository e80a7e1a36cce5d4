//! Runs the user's expressions in a throwaway copy of the process, so that nothing they do is seen again: no write, no
//! output, no feedback and no tick. Only `set` runs one for real.

use std::io;

use hotstep_engine::{Binding, Completion, Inspector, Value, ValueExt, VirtualFrame, inspect};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::copy;
use super::describe::ShowValue;
use super::expression::Expression;
use super::link::Link;
use crate::{process, wire};

/// What the names in an expression mean, beside globals.
#[derive(Clone, Copy)]
pub enum Names<'a> {
    /// There is no frame while the event loop waits.
    Frame(Option<&'a VirtualFrame>),
    Bound(&'a [Binding]),
}

pub struct Evaluator<'a, 'vm> {
    pub link: &'a Link,
    pub inspector: &'a mut Inspector<'vm>,
    pub names: Names<'a>,
}

impl Names<'_> {
    fn read(self, inspector: &mut Inspector, name: &str) -> Option<Value> {
        match self {
            Names::Frame(Some(frame)) => inspector.variable(frame, name),
            Names::Frame(None) => inspector.global(name),
            Names::Bound(bindings) => match bindings.iter().find(|it| &*it.name == name) {
                Some(binding) => Some(binding.value()).filter(|value| !value.is_empty()),
                None => inspector.global(name),
            },
        }
    }

    fn evaluate(self, inspector: &mut Inspector, text: &str) -> Completion {
        match self {
            Names::Frame(frame) => inspector.evaluate(frame, text),
            Names::Bound(bindings) => inspector.evaluate_bound(bindings, text),
        }
    }
}

impl Evaluator<'_, '_> {
    /// Its value, if that can be known without running anything.
    pub fn peek(&mut self, expression: &Expression) -> Option<Value> {
        let names = self.names;
        expression.peek(self.inspector, &|inspector, name| {
            names.read(inspector, name)
        })
    }

    /// `text` may be statements too.
    pub fn print(&mut self, text: &str, show: ShowValue) -> Result<String, String> {
        // As a statement, it would be a block.
        let is_object = text.starts_with('{') && text.ends_with('}');
        let text = if is_object {
            format!("({text})")
        } else {
            text.to_owned()
        };
        self.run(&text, |inspector, value| show(inspector.vm(), value))
    }

    /// Its value, or why it has none.
    pub fn show(&mut self, expression: &Expression, show: ShowValue) -> String {
        match self.peek(expression) {
            Some(value) => show(self.inspector.vm(), value),
            None => self
                .print(&expression.text, show)
                .unwrap_or_else(|why| format!("<{why}>")),
        }
    }

    pub fn test(&mut self, condition: &Expression) -> Result<bool, String> {
        match self.peek(condition) {
            Some(value) => Ok(value.to_boolean()),
            None => self.run(&format!("({}\n)", condition.text), |_, value| {
                value.to_boolean()
            }),
        }
    }

    /// `what` names it in the error.
    pub fn check_syntax(&mut self, what: &str, text: &str) -> Result<(), String> {
        let checked = self.test(&Expression::new(&format!("false && ({text}\n)")));
        checked.map(drop).map_err(|why| {
            format!(
                "{what} is no expression: {}",
                why.trim_start_matches("uncaught ")
            )
        })
    }

    /// Gives the new value. It is tried in a copy first, so that one that throws or never ends changes nothing.
    pub fn set(&mut self, target: &str, expression: &str) -> Result<String, String> {
        let Names::Frame(frame) = self.names else {
            unreachable!("only a frame's variables are set");
        };
        let assign = |inspector: &mut Inspector| {
            let value = inspector.assign(frame, target, expression);
            value
                .map_err(|thrown| uncaught(inspector, thrown))
                .map(|value| inspect(inspector.vm(), value))
        };
        self.in_copy(assign)?;
        assign(self.inspector)
    }

    fn run<T: Serialize + DeserializeOwned>(
        &mut self,
        text: &str,
        finish: impl FnOnce(&mut Inspector, Value) -> T,
    ) -> Result<T, String> {
        let names = self.names;
        self.in_copy(|inspector| match names.evaluate(inspector, text) {
            Ok(value) => Ok(finish(inspector, value)),
            Err(thrown) => Err(uncaught(inspector, thrown)),
        })
    }

    fn in_copy<T: Serialize + DeserializeOwned>(
        &mut self,
        work: impl FnOnce(&mut Inspector) -> Result<T, String>,
    ) -> Result<T, String> {
        let (answers, answer_pipe) = io::pipe().map_err(copy::cannot_fork)?;
        let child = process::fork(|| {
            self.link.cut();
            let answer = work(self.inspector);
            // If nobody reads it, nobody wants it.
            let _ = wire::send(answer_pipe, &answer);
        });
        copy::answer(child.map_err(copy::cannot_fork)?, answers)?
    }
}

fn uncaught(inspector: &mut Inspector, thrown: Value) -> String {
    format!("uncaught {}", describe_thrown(inspector, thrown))
}

/// An error's name and message, without its stack.
pub fn describe_thrown(inspector: &mut Inspector, thrown: Value) -> String {
    let text = inspect(inspector.vm(), thrown);
    text.split("\n    at ")
        .next()
        .unwrap_or_default()
        .to_owned()
}
