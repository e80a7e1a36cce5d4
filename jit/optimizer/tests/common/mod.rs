//! A program that has never run, with made-up feedback.
//!
//! Every block has run, and each loop's a hundred times. Operators have seen int32s. Objects have one shape, with a slot
//! for each letter and dense elements. The script's functions are constant globals, and the other globals are mutable.
//! In a function named `ints`, arrays and fields have held only int32s.

use std::cell::Cell;
use std::rc::Rc;

use hotstep_bytecode::{
    Bytecode, BytecodeOffset, Constant, ConstantIndex, Flow, FunctionId, FunctionIndex, Op, Source,
    SourceId, SourceKind,
};
use hotstep_codegen::{CodeOptions, Generic, Stubs};
use hotstep_feedback::{
    Action, Blueprint, Callee, Case, Feedback, Global, Prepared, Seen, Site, Snapshot,
    TypedArrayView,
};
use hotstep_frontend::{Goal, Unit};
use hotstep_layout::cell::{array, header, object};
use hotstep_layout::{CellKind, DenseKind, ElementsKind, FieldKind, PropertySlot, ShapeId, Value};
use hotstep_optimizer::Request;
use hotstep_records::Isa;

const SHAPE: ShapeId = ShapeId::FIRST_OBJECT;
const FUNCTIONS: u64 = 0x1000;
const STRINGS: u64 = 0x10_0000;

pub struct Program {
    functions: Vec<Rc<Prepared>>,
}

pub const LEAN: CodeOptions = CodeOptions {
    late_comments: false,
    isa: Isa::HOST,
    observable: false,
    positions: true,
    comments: true,
    trace_calls: false,
    count_guards: false,
    omits_stops: false,
};

fn has_ints(function: &Bytecode) -> bool {
    &*function.header.display_name == "ints"
}

fn prepare(unit: &Unit, index: FunctionIndex) -> Rc<Prepared> {
    let bytecode = unit.compile(index);
    let flow = Flow::of(&bytecode);
    let site = |(offset, op)| {
        let site = Site::new(index.0, offset, op, Value::EMPTY);
        site.note(if matches!(op, Op::Call(_) | Op::New(_)) {
            Seen::MEGAMORPHIC
        } else {
            Seen::NONE
        });
        if &*bytecode.header.name == "onBigInts" {
            let largest = Some(u64::MAX.into());
            (0..2).for_each(|operand| site.note_type(operand, hotstep_feedback::Types::BIGINT));
            let operator = match op {
                Op::Binary(operator) => Some(operator),
                _ => None,
            };
            site.bigints
                .set(hotstep_feedback::BigInts::of(operator, largest, largest));
        }
        site.elements.set(if has_ints(&bytecode) {
            DenseKind::INT32
        } else {
            DenseKind::ANY
        });
        site
    };
    let is_in_loop = |at| {
        bytecode
            .iter()
            .any(|(end, op)| matches!(op, Op::JumpLoop(header) if (header..=end).contains(&at)))
    };
    let value = |(constant, number): (&Constant, u64)| match constant {
        Constant::Number(n) => Value::number(*n),
        _ => Value::from_bits(STRINGS + 16 * number),
    };
    Rc::new(Prepared {
        id: FunctionId {
            source: SourceId(0),
            index,
        },
        constants: bytecode.constants.iter().zip(0..).map(value).collect(),
        feedback: Feedback {
            budget: Cell::new(0),
            truths: vec![Cell::default(); flow.block_starts.len()].into(),
            block_counts: flow
                .block_starts
                .iter()
                .map(|&start| Cell::new(if is_in_loop(start) { 100 } else { 1 }))
                .collect(),
            sites: bytecode
                .iter()
                .filter(|&(_, op)| Generic::has_site(op))
                .map(site)
                .collect(),
        },
        template: 16 * index.0 as usize,
        is_builtin: false,
        bytecode,
        flow,
    })
}

fn name(function: &Prepared, index: ConstantIndex) -> String {
    match function.bytecode.constant(index) {
        Constant::String(text) => String::from_utf16_lossy(text),
        other => panic!("{other} is no name"),
    }
}

fn slot_of(name: &str) -> u32 {
    object::FIELDS as u32 + 8 * u32::from(name.as_bytes()[0] % 8)
}

fn blueprint(kind: CellKind, bytes: u32, slots: Vec<PropertySlot>) -> Blueprint {
    Blueprint {
        shape: SHAPE,
        header: header::word(SHAPE, kind, 0),
        bytes,
        slots,
    }
}

impl Program {
    pub fn new(text: &str) -> Program {
        let source = Source::new(
            SourceId(0),
            SourceKind::Script,
            "test.js".to_owned(),
            text.to_owned(),
        );
        let unit = Unit::parse(Rc::new(source), Goal::Script).expect("a valid script");
        Program {
            functions: (0..unit.functions().len() as u32)
                .map(|index| prepare(&unit, FunctionIndex(index)))
                .collect(),
        }
    }

    /// For the script's first function.
    pub fn request<'a>(&self, options: CodeOptions, stubs: &'a Stubs) -> Request<'a> {
        Request {
            function: self.functions[1].clone(),
            osr: None,
            speculate: true,
            cautious: false,
            options,
            tuning: Default::default(),
            stubs,
        }
    }
}

impl Snapshot for Program {
    fn cases(&mut self, function: &Prepared, offset: BytecodeOffset) -> Vec<Case> {
        let action = match function.bytecode.op(offset) {
            Op::GetNamed(index) if name(function, index) == "length" => Action::ArrayLength,
            Op::GetNamed(index) | Op::SetNamed(index) => Action::Inline {
                offset: slot_of(&name(function, index)),
            },
            _ => Action::DenseElement,
        };
        vec![Case {
            shape: SHAPE,
            field: hotstep_layout::FieldId::UNTRACKED,
            key: Value::EMPTY,
            action,
        }]
    }

    fn loaded_kind(&mut self, _: ShapeId, _: Value) -> FieldKind {
        if has_ints(&self.functions[1].bytecode) {
            FieldKind::Int32
        } else {
            FieldKind::Any
        }
    }

    fn storable_kind(&mut self, shape: ShapeId, _: PropertySlot) -> FieldKind {
        self.loaded_kind(shape, Value::EMPTY)
    }

    fn load_action(&mut self, _: ShapeId, _: Value) -> Option<Action> {
        None
    }

    fn store_action(&mut self, _: ShapeId, _: Value) -> Option<Action> {
        None
    }

    fn global(&mut self, function: &Prepared, index: ConstantIndex) -> Global {
        let name = name(function, index);
        match self
            .functions
            .iter()
            .position(|function| *function.bytecode.header.name == name)
        {
            Some(number) => Global::Constant(Value::from_bits(FUNCTIONS + 16 * number as u64)),
            None => Global::Mutable(16 * slot_of(&name) as usize),
        }
    }

    fn global_object(&mut self) -> Value {
        Value::from_bits(16)
    }

    fn keep(&mut self, _: Value) {}

    fn cell_kind(&mut self, value: Value) -> Option<CellKind> {
        Some(match value.bits() {
            ..FUNCTIONS => CellKind::Object,
            FUNCTIONS..STRINGS => CellKind::Function,
            _ => CellKind::String,
        })
    }

    fn shape_kinds(&mut self, _: ShapeId) -> Option<(CellKind, ElementsKind)> {
        Some((CellKind::Array, ElementsKind::Dense))
    }

    fn current_shape(&mut self, _: Value) -> Option<ShapeId> {
        Some(SHAPE)
    }

    fn callee(&mut self, function: Value) -> Option<Callee> {
        let script = self
            .functions
            .get(function.bits().checked_sub(FUNCTIONS)? as usize / 16)?
            .clone();
        Some(Callee {
            template: script.template,
            script: Some(script),
            intrinsic: None,
            is_constructor: true,
        })
    }

    fn bound(&mut self, _: Value) -> Option<Vec<Value>> {
        None
    }

    fn closure_context(&mut self, _: Value) -> Value {
        Value::UNDEFINED
    }

    fn sole_closure(&mut self, function: &Prepared) -> Option<Value> {
        Some(Value::from_bits(
            FUNCTIONS + 16 * u64::from(function.id.index.0),
        ))
    }

    fn context_parent(&mut self, _: Value) -> Value {
        Value::UNDEFINED
    }

    fn context_constant(&mut self, _: Value, _: u32) -> Option<Value> {
        None
    }

    fn typed_array(&mut self, _: Value) -> Option<TypedArrayView> {
        None
    }

    fn instance(&mut self, _: Value) -> Option<Blueprint> {
        Some(blueprint(CellKind::Object, 96, Vec::new()))
    }

    fn object_literal(&mut self, function: &Prepared, offset: BytecodeOffset) -> Option<Blueprint> {
        let Op::ObjectLiteral { keys, .. } = function.bytecode.op(offset) else {
            return None;
        };
        let Constant::Keys(keys) = function.bytecode.constant(keys) else {
            return None;
        };
        let slots = keys
            .iter()
            .map(|key| PropertySlot::Inline(slot_of(&String::from_utf16_lossy(key))));
        Some(blueprint(CellKind::Object, 96, slots.collect()))
    }

    fn array(&mut self) -> (Blueprint, usize) {
        (blueprint(CellKind::Array, array::SIZE, Vec::new()), 32)
    }

    fn counting_method(&mut self) -> Option<Value> {
        None
    }

    fn parent(&mut self, _: Value) -> Option<Value> {
        None
    }

    fn inherited(&mut self, _: Value, _: Value) -> Option<Action> {
        None
    }

    fn array_iterator(&mut self) -> Option<Blueprint> {
        None
    }

    fn closure(&mut self, _: &Prepared, _: FunctionIndex) -> Option<(Blueprint, Callee)> {
        None
    }

    fn instance_prototype(&mut self, _: Value) -> Option<Value> {
        Some(Value::from_bits(48))
    }

    fn proof_of_no_proxy(&mut self) -> Option<Value> {
        None
    }

    fn prototype_table(&mut self) -> usize {
        64
    }

    fn prototypes_have_no_elements(&mut self) -> bool {
        true
    }
}
