//! The generator: one function's syntax tree to bytecode. This file has its state, and the tools that all parts use.
//!
//! What has no operation of its own is a call of a private: see `syntax` in the builtins, and the bytecode's `coroutine`.

mod assignments;
mod calls;
mod classes;
mod conditions;
mod control;
mod coroutines;
mod emitter;
mod expressions;
mod function;
mod iteration;
mod literals;
mod loops;
mod patterns;
mod receivers;
mod resources;
mod scopes;
mod statements;
mod variables;

use hotstep_bytecode::{
    Bytecode, Constant, ConstantIndex, ErrorClass, FunctionHeader, FunctionIndex, FunctionKind, Op,
    Slot, TypeName,
};
use oxc_span::Span;

use crate::analysis::{Analysis, FunctionInfo, Receiver, ScopeId};
use crate::syntax::{quote, utf16};
use control::Control;
use coroutines::{Plan, Suspensions};
use emitter::{Emitter, Frame, Label};
use resources::Resource;

struct Generator<'a, 'r> {
    analysis: &'r Analysis<'a>,
    index: FunctionIndex,
    function: &'r FunctionInfo<'a>,
    header: &'r FunctionHeader,
    receiver: Receiver,
    /// All of a class is, even in a sloppy function.
    is_strict: bool,
    code: Emitter<'a>,
    frame: Frame,
    scope: ScopeId,
    controls: Vec<Control<'a>>,
    /// The labels of the statement that is about to be generated.
    labels: Vec<&'a str>,
    /// Those of the scopes that the current statement is in.
    resources: Vec<Resource>,
    /// The completion value of a script or of `eval` code.
    completion: Option<Slot>,
    /// Where a derived constructor checks what it returns.
    epilogue: Option<Label>,
    suspensions: Option<Suspensions>,
    /// Temporaries are a stack above the variables.
    next_temporary: u32,
}

pub fn generate(analysis: &Analysis, index: FunctionIndex, header: &FunctionHeader) -> Bytecode {
    let function = &analysis[index];
    let run = |plan: Option<Plan>| {
        let mut generator = Generator {
            analysis,
            index,
            function,
            header,
            receiver: analysis.receiver(index),
            is_strict: header.strict,
            code: Emitter::default(),
            frame: Frame {
                parameter_count: function.parameter_count,
                slot_count: function.slot_count,
                ..Frame::default()
            },
            scope: function.scope,
            controls: Vec::new(),
            labels: Vec::new(),
            resources: Vec::new(),
            completion: None,
            epilogue: None,
            suspensions: None,
            next_temporary: function.slot_count,
        };
        generator.function(plan);
        generator
    };
    // The start of a coroutine depends on the rest of it, which a first run finds out.
    let is_coroutine = header.coroutine.is_some() || header.kind == FunctionKind::EsModule;
    let plan = is_coroutine.then(|| run(Some(Plan::default())).into_plan());
    let Generator { code, frame, .. } = run(plan);
    code.finish(header.clone(), frame)
}

/// The expression stack, while it waits in temporaries.
struct Spilled {
    first: u32,
    producers: Vec<Span>,
}

impl<'a> Generator<'a, '_> {
    fn emit(&mut self, op: Op, span: Span) {
        self.code.emit(op, span);
    }

    fn emit_all<const N: usize>(&mut self, ops: [Op; N], span: Span) {
        for op in ops {
            self.emit(op, span);
        }
    }

    fn emit_named(&mut self, op: fn(ConstantIndex) -> Op, name: &'a str, span: Span) {
        let name = self.code.string(name);
        self.emit(op(name), span);
    }

    fn pop(&mut self, count: u32, span: Span) {
        (0..count).for_each(|_| self.emit(Op::Pop, span));
    }

    /// Drops this many entries from under the top one.
    fn drop_below(&mut self, count: u32, span: Span) {
        if let Some(others) = count.checked_sub(1) {
            self.emit(Op::Put(others), span);
            self.pop(others, span);
        }
    }

    /// The operation that pushes a string that is not in the source.
    fn text(&mut self, text: &str) -> Op {
        Op::Constant(self.code.constant(Constant::String(utf16(text))))
    }

    fn quote(&self, span: Span) -> &'a str {
        quote(span, &self.analysis.source.text)
    }

    fn throw_error(&mut self, class: ErrorClass, message: &str, span: Span) {
        let message = self.code.constant(Constant::String(utf16(message)));
        self.emit(Op::ThrowError(class, message), span);
    }

    /// `→ undefined private`, for arguments and a `Call` to follow.
    fn begin_private(&mut self, name: &'static str, span: Span) {
        let callee = self.code.private(name);
        self.emit_all([Op::Undefined, Op::Constant(callee)], span);
    }

    /// `→ result`. Each argument is an operation that only pushes; a `Pick` counts from the stack as it is now.
    fn call_private(&mut self, name: &'static str, arguments: &[Op], span: Span) {
        self.begin_private(name, span);
        for (pushed, &argument) in (2..).zip(arguments) {
            match argument {
                Op::Pick(depth) => self.emit(Op::Pick(depth + pushed), span),
                _ => self.emit(argument, span),
            }
        }
        self.emit(Op::Call(arguments.len() as u16), span);
    }

    /// Likewise, but the result replaces all the entries down to the deepest that is picked.
    fn apply_private(&mut self, name: &'static str, arguments: &[Op], span: Span) {
        self.call_private(name, arguments, span);
        let picked = arguments.iter().filter_map(|op| match op {
            Op::Pick(depth) => Some(depth + 1),
            _ => None,
        });
        self.drop_below(picked.max().unwrap_or(0), span);
    }

    /// Likewise, but it leaves the stack as it is.
    fn run_private(&mut self, name: &'static str, arguments: &[Op], span: Span) {
        self.call_private(name, arguments, span);
        self.emit(Op::Pop, span);
    }

    /// Jumps if what `value` pushes is nullish, or if it is not.
    fn jump_if_nullish(&mut self, value: Op, when: bool, target: Label, span: Span) {
        self.emit_all([value, Op::IsNullish], span);
        self.code.jump_if(when, target, span);
    }

    fn jump_if_type(&mut self, value: Op, name: TypeName, when: bool, target: Label, span: Span) {
        self.emit_all([value, Op::TypeOfIs(name)], span);
        self.code.jump_if(when, target, span);
    }

    fn stop_point(&mut self, span: Span) {
        if !self.analysis.is_builtin {
            self.emit(Op::Statement, span);
        }
    }

    /// It is free again when the statement that asked for it ends.
    fn temporary(&mut self) -> Slot {
        self.next_temporary += 1;
        self.frame.slot_count = self.frame.slot_count.max(self.next_temporary);
        Slot(self.next_temporary - 1)
    }

    /// `value →`
    fn stash(&mut self, span: Span) -> Slot {
        let slot = self.temporary();
        self.emit(Op::SetLocal(slot), span);
        slot
    }

    /// Empties the expression stack, for a loop, a handler or a suspension inside an expression.
    fn spill(&mut self, span: Span) -> Spilled {
        let (first, producers) = (self.next_temporary, self.code.stack().to_vec());
        producers.iter().for_each(|_| _ = self.stash(span));
        Spilled { first, producers }
    }

    /// Also frees the temporaries since the spill. Each entry keeps its span, by which an error names a callee.
    fn reload(&mut self, Spilled { first, producers }: Spilled) {
        for (slot, span) in (first..first + producers.len() as u32).rev().zip(producers) {
            self.emit(Op::GetLocal(Slot(slot)), span);
        }
        self.next_temporary = first;
    }
}
