//! The lines of `Error.stack`, with V8's names and positions.

use hotstep_bytecode::{BytecodeOffset, FunctionKind, Op, Slot, Span};
use hotstep_feedback::Prepared;
use hotstep_runtime::{Flavor, JsObject, ValueExt, Vm};

use crate::reader::describe_place;
use crate::{Jit, VirtualFrame};

/// The expression that gives a call its callee: that of the last operation which left it on top of the stack.
pub(crate) fn callee_span(function: &Prepared, call: BytecodeOffset) -> Span {
    let (flow, bytecode) = (&function.flow, &function.bytecode);
    let depth = flow.depth(call).expect("the call ran") - bytecode.op(call).stack_effect().0 + 2;
    let leaves_callee = |&offset: &BytecodeOffset| {
        let (pops, pushes) = bytecode.op(offset).stack_effect();
        pushes > 0
            && flow
                .depth(offset)
                .is_some_and(|before| before - pops + pushes == depth)
    };
    bytecode.span(
        (0..call.0)
            .rev()
            .map(BytecodeOffset)
            .find(leaves_callee)
            .unwrap_or(call),
    )
}

/// V8 points at the name in `a.name` and `a.name()`, and at the parenthesis of a call whose callee ends in none.
fn position(frame: &VirtualFrame) -> u32 {
    let (source, span) = (frame.source(), frame.span());
    let last_name = |span: Span| {
        let name = source
            .slice(span)
            .chars()
            .rev()
            .take_while(|&c| c.is_alphanumeric() || matches!(c, '_' | '$' | '#'));
        span.end - name.map(char::len_utf8).sum::<usize>() as u32
    };
    match frame.offset().zip(frame.op()) {
        Some((_, Op::GetNamed(_))) if last_name(span) < span.end => last_name(span),
        Some((call, Op::Call(_))) => match callee_span(frame.function.prepared(), call) {
            callee if callee == span || !span.contains(callee) => span.start,
            callee if last_name(callee) < callee.end => last_name(callee),
            callee => {
                callee.end
                    + source
                        .slice(Span {
                            start: callee.end,
                            end: span.end,
                        })
                        .find('(')
                        .unwrap_or(0) as u32
            }
        },
        _ => span.start,
    }
}

impl Jit {
    pub(crate) fn stack_lines(
        &self,
        vm: &mut Vm,
        limit: usize,
        below: Option<JsObject>,
    ) -> Vec<String> {
        let mut frames = self.virtual_frames(vm).peekable();
        if let Some(callee) = below.filter(|&callee| self.function_of(callee).is_some()) {
            frames.find(|frame| self.read_plain(frame, Slot::CALLEE) == Some(callee.value()));
        }
        let mut lines = Vec::new();
        while lines.len() < limit
            && let Some(frame) = frames.next()
        {
            // The helpers of builtins are no more in a stack than Rust's are.
            if !(frame.is_builtin() && frame.function.template.name.starts_with('$')) {
                let is_constructed = frames.peek().is_some_and(|caller| {
                    matches!(caller.op(), Some(Op::New(_) | Op::Construct(_)))
                });
                lines.push(
                    self.reading_frames(vm, |vm| self.stack_line(vm, &frame, is_constructed)),
                );
            }
        }
        lines
    }

    fn stack_line(&self, vm: &mut Vm, frame: &VirtualFrame, is_constructed: bool) -> String {
        let (template, header, start) = (
            frame.function.template,
            frame.function.header(),
            position(frame),
        );
        let place = match frame.function.script().interface {
            _ if frame.is_builtin() => "<anonymous>".to_owned(),
            Some(_) => format!(
                "file://{}",
                describe_place(frame.source(), Span { start, end: start })
            ),
            None => describe_place(frame.source(), Span { start, end: start }),
        };
        let name = if template.name.is_empty() {
            &*header.display_name
        } else {
            &*template.name
        };
        let is_class = matches!(template.flavor, Flavor::Class | Flavor::DerivedClass);
        if is_class || is_constructed && template.is_constructor {
            return format!("new {name} ({place})");
        }
        let receiver = self.read(vm, frame, Slot::RECEIVER);
        let receiver = receiver.and_then(|(value, _)| value.as_object());
        let receiver = receiver
            .filter(|&object| object != vm.global_object() && header.kind != FunctionKind::Arrow);
        let owner = receiver.filter(|_| !name.contains('.')).map(|object| {
            let class = object
                .value()
                .as_function()
                .map(JsObject::template)
                .filter(|it| matches!(it.flavor, Flavor::Class | Flavor::DerivedClass));
            let name = class
                .map(|class| class.name.to_string())
                .or_else(|| vm.constructor_name(object).map(|name| name.to_string()));
            name.unwrap_or_else(|| "Object".to_owned())
        });
        match (owner, header.kind) {
            (_, FunctionKind::Eval) => format!("eval ({place})"),
            (Some(owner), _) => format!("{owner}.{name} ({place})"),
            (None, _) if name == "<anonymous>" => place,
            (None, _) => format!("{name} ({place})"),
        }
    }
}
