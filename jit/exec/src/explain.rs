//! A failed guard in the user's names: the expression, what it assumed, what came, and where shapes were made.
//!
//! The words hold no address, so they are the same in every run.

use std::cell::Cell;

use hotstep_builtins::inspect_briefly;
use hotstep_bytecode::{BytecodeOffset, Op, Slot, Span};
use hotstep_codegen::FAILED_ARRAY;
use hotstep_layout::{CellKind, DenseKind, ShapeId, Value};
use hotstep_records::{DeoptReason, Exit};
use hotstep_runtime::{TypedArray, ValueExt, Vm};

use crate::Jit;
use crate::code::Code;
use crate::function::Function;
use crate::reader::VirtualFrame;

/// Of an expression or a value, in characters.
const LONGEST: usize = 60;
const LISTED_KEYS: usize = 8;

struct Operand {
    /// Its expression, or else its role.
    name: String,
    value: Value,
}

fn brief(text: &str) -> String {
    let text = text
        .split_whitespace()
        .take(LONGEST)
        .collect::<Vec<_>>()
        .join(" ");
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn quoted(frame: &VirtualFrame, span: Span) -> String {
    let (source, span) = frame.function.shown_place(span);
    format!("`{}`", brief(source.slice(span)))
}

/// The span of the expression that gave an entry of the stack, unless several could have.
fn producer(frame: &VirtualFrame, mut at: BytecodeOffset, mut entry: u32) -> Option<Span> {
    let prepared = frame.function.prepared();
    while !prepared.flow.starts_block(at) {
        at = BytecodeOffset(at.0 - 1);
        let (op, depth) = (prepared.bytecode.op(at), prepared.flow.depth(at)?);
        match op {
            Op::Put(_) => return None,
            _ if depth - op.stack_effect().0 > entry => {}
            Op::Pick(above) => entry = depth - 1 - above,
            _ => return Some(prepared.bytecode.span(at)),
        }
    }
    None
}

impl Jit {
    /// `None` where the reason's own message says all that is known. `frame` is the innermost one at the exit.
    pub(crate) fn explain(&self, vm: &mut Vm, frame: &VirtualFrame, exit: &Exit) -> Option<String> {
        use DeoptReason::*;
        // Only the state of the operation itself holds its operands.
        let offset = exit
            .origin
            .offset
            .filter(|&it| frame.offset == Some(it) && !exit.hoisted)?;
        frame
            .state()
            .filter(|state| state.frame == exit.origin.frame)?;
        let (op, site) = (frame.op()?, frame.function.prepared().feedback.site(offset));
        let operands = self.operands(frame, offset)?;
        let arguments = if op.is_call() {
            &operands[2..]
        } else {
            &operands[..]
        };
        let plainly = |vm: &mut Vm, operands: &[Operand]| {
            let worded = operands.iter().filter_map(|it| {
                let value = self.word_value(vm, it.value);
                // A literal says what it is.
                (it.name.trim_matches('`') != value).then(|| format!("{} is {value}", it.name))
            });
            worded.collect::<Vec<_>>().join(", ")
        };
        let (expected, came) = match exit.reason {
            Overflow => (
                "a result that fits in an int32".into(),
                plainly(vm, arguments),
            ),
            MinusZero => ("a result other than -0".into(), plainly(vm, arguments)),
            DivisionByZero => ("a divisor other than 0".into(), plainly(vm, arguments)),
            LostPrecision => (
                "a whole number as its result".into(),
                plainly(vm, arguments),
            ),
            NaN => ("a result other than NaN".into(), plainly(vm, arguments)),
            Negative => ("no negative number".into(), plainly(vm, arguments)),
            TooLarge => ("a smaller number".into(), plainly(vm, arguments)),
            NotAnInt32 => ("an int32".into(), plainly(vm, arguments)),
            NotANumber => ("a number".into(), plainly(vm, arguments)),
            NotAString => ("a string".into(), plainly(vm, &operands)),
            WrongType => ("the types that it had seen".into(), plainly(vm, arguments)),
            OutOfBounds if !op.is_call() => (
                "an index within bounds".into(),
                plainly(vm, operands.get(..2)?),
            ),
            Hole if !op.is_call() => (
                "an element, not a hole".into(),
                plainly(vm, operands.get(..2)?),
            ),
            WrongShape => {
                let object = operands.get(usize::from(op == Op::In))?;
                let shapes = site?.cases().into_iter().map(|case| case.shape);
                let mut shapes: Vec<_> = shapes
                    .filter(|&it| it != object.value.shape() && it >= ShapeId::FIRST_OBJECT)
                    .collect();
                shapes.dedup();
                let expected: Vec<_> = shapes
                    .iter()
                    .map(|&shape| self.word_shape(vm, shape))
                    .collect();
                let came = match object.value.as_object() {
                    Some(it) => self.word_shape(vm, it.shape()),
                    None => self.word_value(vm, object.value),
                };
                let twist = if expected.contains(&came) {
                    ", with another prototype or layout"
                } else {
                    ""
                };
                let expected = if expected.is_empty() {
                    "a shape that it had seen".into()
                } else {
                    expected.join(", or ")
                };
                (expected, format!("{} is {came}{twist}", object.name))
            }
            WrongCallee if op.is_call() => {
                let (expected, callee) = (site?.target.get().as_function()?.value(), &operands[1]);
                let expected = self.word_value(vm, expected);
                let came = match self.word_value(vm, callee.value) {
                    same if same == expected => "another closure of it".into(),
                    other => other,
                };
                (expected, format!("{} is {came}", callee.name))
            }
            _ => return None,
        };
        let separator = if came.is_empty() { "" } else { "; " };
        Some(format!(
            "{} expected {expected}{separator}{came}",
            quoted(frame, frame.span())
        ))
    }

    /// For a failed check of an array's kind, hoisted or not: its first element that does not fit.
    pub(crate) fn explain_kind(&self, vm: &mut Vm, code: &Code, exit: &Exit) -> Option<String> {
        let (expected, allowed) = match exit.reason {
            DeoptReason::HoleyArray => ("an array without holes", DenseKind::VALUE),
            DeoptReason::NoInt32Array => ("an array of int32s", DenseKind::HOLEY),
            DeoptReason::NoNumberArray => {
                ("an array of numbers", DenseKind::NUMBER | DenseKind::HOLEY)
            }
            _ => return None,
        };
        let array = Value::from_bits(vm.state.transfer[FAILED_ARRAY].get()).as_object()?;
        let mut items = array.dense_elements(vm)?.iter().map(Cell::get).enumerate();
        let is_odd =
            |it: Value| !DenseKind::of(it).is_within(allowed) && it.as_exact_int32().is_none();
        let came = match items.find(|&(_, it)| is_odd(it)) {
            Some((index, Value::EMPTY)) => format!("element {index} is a hole"),
            Some((index, value)) => format!("element {index} is {}", self.word_value(vm, value)),
            None if allowed.has_holes() => {
                "this one, or another from its literal, has held other values".into()
            }
            None => "this one, or another from its literal, has had holes".into(),
        };
        let function = &code.functions[exit.origin.frame.0 as usize];
        let span = function.bytecode().span(exit.origin.offset?);
        let expression = brief(function.script().source.slice(span));
        let when = if exit.hoisted {
            " (checked before the loop)"
        } else {
            ""
        };
        Some(format!("`{expression}` expected {expected}; {came}{when}"))
    }

    fn operands(&self, frame: &VirtualFrame, offset: BytecodeOffset) -> Option<Vec<Operand>> {
        let bytecode = frame.function.bytecode();
        let slots = frame.len - bytecode.op(offset).stack_effect().0..frame.len;
        let operand = |slot| {
            let span = producer(frame, offset, slot - bytecode.slot_count)
                .filter(|&span| span != frame.span());
            Some(Operand {
                name: span.map_or("an operand".to_owned(), |span| quoted(frame, span)),
                value: self
                    .read_plain(frame, Slot(slot))
                    .filter(|value| !value.is_empty())?,
            })
        };
        slots.map(operand).collect()
    }

    pub(crate) fn word_value(&self, vm: &mut Vm, value: Value) -> String {
        let script_function = value.as_function().and_then(|it| self.function_of(it));
        if let Some(function) = script_function.filter(|it| it.builtin_text.is_none()) {
            let place = file_and_line(&function, function.header().span);
            return format!("the function {} at {place}", function.shown_name());
        }
        match (
            value.as_kind(CellKind::Array),
            TypedArray::from_value(vm, value),
        ) {
            (Some(array), _) => format!("an array of length {}", array.array_length(vm)),
            (_, Some(array)) => format!("a typed array of length {}", array.len()),
            _ => brief(&inspect_briefly(vm, value)),
        }
    }

    pub(crate) fn word_shape(&self, vm: &Vm, shape: ShapeId) -> String {
        let properties = vm.shape_properties(shape);
        let mut keys: Vec<_> = properties
            .iter()
            .take(LISTED_KEYS)
            .map(|(key, _)| brief(&key.to_string()))
            .collect();
        keys.extend((properties.len() > LISTED_KEYS).then(|| "…".to_owned()));
        let keys = format!("{{{}}}", keys.join(", "));
        let layout = match vm.shape_cell_kind(shape) {
            _ if vm.shape_is_dictionary(shape) => "a dictionary".to_owned(),
            CellKind::Object => keys,
            kind if properties.is_empty() => {
                return format!("{kind:?} ({:?} elements)", vm.shape_elements_kind(shape));
            }
            kind => format!("{kind:?} {keys}"),
        };
        let frames = self.frames_returned_to(vm.shape_origin(shape) as usize);
        match frames.iter().find(|frame| !frame.is_builtin()) {
            Some(maker) => format!(
                "{layout}, made at {}",
                file_and_line(&maker.function, maker.span())
            ),
            None => layout,
        }
    }
}

fn file_and_line(function: &Function, span: Span) -> String {
    let (source, span) = function.shown_place(span);
    let file = source.name.rsplit('/').next().unwrap_or_default();
    format!("{file}:{}", source.line_of(span.start))
}
