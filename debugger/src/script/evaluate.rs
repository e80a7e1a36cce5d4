//! Runs the user's expressions so that nothing they do is seen again: no write, no output, no feedback and no tick.
//! That is quietly where the engine can, and else in a throwaway copy of the process. Only `set` runs one for real.

use std::io;

use hotstep_engine::{
    Binding, Completion, Formula, Halt, Inspector, Value, ValueExt, VirtualFrame, inspect,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::copy;
use super::describe::ShowValue;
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
    fn evaluate(self, inspector: &mut Inspector, text: &str) -> Completion {
        match self {
            Names::Frame(frame) => inspector.evaluate(frame, text),
            Names::Bound(bindings) => inspector.evaluate_bound(bindings, text),
        }
    }
}

impl Evaluator<'_, '_> {
    pub fn quietly(&mut self, formula: &Formula) -> Result<Value, Halt> {
        match self.names {
            Names::Frame(frame) => self.inspector.quietly(formula, frame),
            Names::Bound(bindings) => self.inspector.quietly_with(formula, bindings),
        }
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
    pub fn show(&mut self, formula: &Formula, show: ShowValue) -> String {
        let outcome = self.quietly(formula);
        self.show_outcome(formula, outcome, show)
    }

    /// Likewise, after it has been tried quietly.
    pub fn show_outcome(
        &mut self,
        formula: &Formula,
        outcome: Result<Value, Halt>,
        show: ShowValue,
    ) -> String {
        let shown = self.complete(formula, outcome, |inspector, value| {
            show(inspector.vm(), value)
        });
        shown.unwrap_or_else(|why| format!("<{why}>"))
    }

    pub fn test(&mut self, condition: &Formula) -> Result<bool, String> {
        let outcome = self.quietly(condition);
        self.complete(condition, outcome, |_, value| value.to_boolean())
    }

    fn complete<T: Serialize + DeserializeOwned>(
        &mut self,
        formula: &Formula,
        outcome: Result<Value, Halt>,
        finish: impl FnOnce(&mut Inspector, Value) -> T,
    ) -> Result<T, String> {
        match outcome {
            Ok(value) => Ok(finish(self.inspector, value)),
            Err(Halt::Throws(error)) => Err(format!("uncaught {error}")),
            Err(Halt::Loud) => self.run(&format!("({}\n)", formula.text()), finish),
        }
    }

    /// Gives the new value. It is tried in a copy first, so that one that throws or never ends changes nothing.
    /// `commit` is then given the assignment to make.
    pub fn set(
        &mut self,
        target: &str,
        expression: &str,
        commit: impl FnOnce(
            &mut Inspector,
            &dyn Fn(&mut Inspector) -> Result<String, String>,
        ) -> Result<String, String>,
    ) -> Result<String, String> {
        let Names::Frame(frame) = self.names else {
            unreachable!("only a frame's variables are set");
        };
        if self
            .inspector
            .frames()
            .next()
            .is_some_and(|it| it.is_at_instruction())
        {
            return Err(
                "nothing can be set between instructions: `step` to a statement first".to_owned(),
            );
        }
        let assign = |inspector: &mut Inspector| {
            let value = inspector.assign(frame, target, expression);
            value
                .map_err(|thrown| uncaught(inspector, thrown))
                .map(|value| inspect(inspector.vm(), value))
        };
        self.in_copy(assign)?;
        commit(self.inspector, &assign)
    }

    pub fn run<T: Serialize + DeserializeOwned>(
        &mut self,
        text: &str,
        finish: impl FnOnce(&mut Inspector, Value) -> T,
    ) -> Result<T, String> {
        let names = self.names;
        self.in_copy(|inspector| match names.evaluate(inspector, text) {
            Ok(value) => Ok(finish(inspector, value)),
            Err(thrown) => Err(uncaught(inspector, thrown)),
        })
        .map_err(|why| match names {
            // The frame's own variables are missing from the copy for another reason.
            Names::Frame(Some(frame)) if frame.is_at_instruction() => {
                why.replace(": no closure captured it", " at this instruction")
            }
            _ => why,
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

/// `what` names it in the error.
pub fn check_syntax(what: &str, text: &str) -> Result<(), String> {
    let error = Formula::new(text).syntax_error();
    error.map_or(Ok(()), |why| {
        Err(format!("{what} is no expression: SyntaxError: {why}"))
    })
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
