//! `--trace-calls`: a line for each entry of a script function and each return from one, indented by depth.

use hotstep_builtins::inspect_briefly;
use hotstep_layout::Value;
use hotstep_runtime::{Args, Vm};

use crate::Jit;

/// Deeper calls are indented no further, so that a line costs the same at any depth.
const MAX_INDENT: usize = 40;

pub(crate) fn entry(vm: &mut Vm, args: Args) {
    let function = Jit::of(vm)
        .function_of(args.callee)
        .expect("only script functions are traced");
    let values: Vec<_> = args
        .values
        .iter()
        .map(|&value| inspect_briefly(vm, value))
        .collect();
    trace(
        vm,
        &format!(
            "> {}({})",
            function.header().display_name,
            values.join(", ")
        ),
    );
}

pub(crate) fn exit(vm: &mut Vm, result: Value) -> Value {
    let frame = Jit::of(vm)
        .frames(vm)
        .next()
        .expect("a script function is returning");
    let line = format!(
        "< {} = {}",
        frame.code.functions[0].header().display_name,
        inspect_briefly(vm, result)
    );
    trace(vm, &line);
    result
}

fn trace(vm: &mut Vm, line: &str) {
    let depth = Jit::of(vm).frames(vm).skip(1).take(MAX_INDENT).count();
    print(vm, &format!("[call] {:1$}{line}", "", 2 * depth));
}

/// Writes a line of the engine's own. Names and values come from the script, so control characters are escaped.
pub(crate) fn print(vm: &mut Vm, line: &str) {
    let mut text = String::with_capacity(line.len() + 1);
    for character in line.chars() {
        if character.is_control() {
            text.extend(character.escape_default())
        } else {
            text.push(character)
        }
    }
    text.push('\n');
    vm.host().remark(&text);
}
