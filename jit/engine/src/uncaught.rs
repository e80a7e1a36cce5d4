//! Reporting an exception that nothing caught, or a syntax error, as node does: the line, a caret, then the error.

use std::fmt::Write;

use hotstep_builtins::{format_log, inspect};
use hotstep_bytecode::{Source, Span};
use hotstep_exec::Jit;
use hotstep_runtime::{ValueExt, Vm};

/// How many characters are shown on each side of the caret. A minified file is one line.
const MARGIN: usize = 100;

/// Takes the pending exception.
pub fn describe(vm: &mut Vm) -> String {
    let exception = vm.take_exception();
    let mut text = Jit::of(vm)
        .thrown_at()
        .map(|(source, span)| excerpt(&source, span))
        .unwrap_or_default();
    if !exception.is_object() {
        text.push_str("Uncaught ");
    }
    let described = format_log(vm, &[exception]).unwrap_or_else(|_| {
        vm.take_exception();
        inspect(vm, exception)
    });
    // An error that no frame made, such as the main file's syntax error, would stand in brackets.
    let stack = exception
        .as_object()
        .and_then(|error| vm.peek(error, vm.names.stack)?.as_string());
    text += &match stack {
        Some(stack) => described.replacen(&format!("[{stack}]"), &stack.to_string(), 1),
        None => described,
    };
    text + "\n"
}

fn excerpt(source: &Source, span: Span) -> String {
    let at = source.line_column(span.start);
    let line = source
        .line_span(at.line)
        .expect("the position is in the source");
    let start = span.start.min(line.end);
    let before = source.slice(Span {
        start: line.start,
        end: start,
    });
    let before = &before[before
        .char_indices()
        .rev()
        .nth(MARGIN)
        .map_or(0, |(index, _)| index)..];
    let marked = source
        .slice(Span {
            start,
            end: span.end.min(line.end),
        })
        .chars()
        .take(MARGIN)
        .count()
        .max(1);
    let after = source
        .slice(Span {
            start,
            end: line.end,
        })
        .chars()
        .take(MARGIN);

    let printable = |c: char| {
        if c.is_control() && c != '\t' {
            char::REPLACEMENT_CHARACTER
        } else {
            c
        }
    };
    let mut text = format!("{}:{}:{}\n", source.name, at.line, at.column);
    text.extend(before.chars().chain(after).map(printable));
    text.push('\n');
    for character in before.chars().map(printable) {
        let width = unicode_width::UnicodeWidthChar::width(character).unwrap_or(0);
        if character == '\t' {
            text.push('\t')
        } else {
            text.extend(std::iter::repeat_n(' ', width))
        }
    }
    writeln!(text, "{}\n", "^".repeat(marked)).expect("a string takes any text");
    text
}
