//! A small run: stubs, `main` in both tiers, and `mix` inlined into the optimized one.

use std::rc::Rc;

use hotstep_bytecode::{
    BytecodeOffset, FunctionId, FunctionIndex, Slot, Source, SourceId, SourceKind, Span,
};
use hotstep_layout::Value;
use hotstep_listing::Catalog;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Masm, Test};
use hotstep_records::*;

pub const ISAS: [Isa; 2] = [Isa::Aarch64, Isa::X86_64];
pub const SOURCE: &str =
    "function mix(a, b) {\n  return a + b;\n}\nfunction main(n) {\n  let x = mix(n, 1);\n}\n";
const STUBS: u64 = 0x7000_0000_1000;

pub const fn function_id(index: u32) -> FunctionId {
    FunctionId {
        source: SourceId(0),
        index: FunctionIndex(index),
    }
}

pub fn origin(frame: u32, offset: Option<u32>) -> Origin {
    Origin {
        frame: InlineId(frame),
        offset: offset.map(BytecodeOffset),
    }
}

pub struct Run {
    pub source: Source,
    pub functions: Vec<FunctionRecord>,
    pub stubs: CodeRecord,
    pub baseline: CodeRecord,
    pub optimized: CodeRecord,
}

impl Run {
    pub fn new(isa: Isa) -> Run {
        Run {
            source: Source::new(
                SourceId(0),
                SourceKind::Script,
                "/app/a.js".into(),
                SOURCE.into(),
            ),
            functions: vec![
                function(
                    1,
                    "mix",
                    ["return a + b;", "a + b"],
                    [("a", true), ("b", true)],
                ),
                function(
                    2,
                    "main",
                    ["let x = mix(n, 1);", "mix(n, 1)"],
                    [("n", true), ("x", false)],
                ),
            ],
            stubs: stubs(isa),
            baseline: baseline(isa),
            optimized: optimized(isa),
        }
    }

    pub fn catalog(&self) -> Catalog {
        let mut events = vec![Event::SourceLoaded(Rc::new(self.source.clone()))];
        events.extend(
            self.functions
                .iter()
                .cloned()
                .map(Rc::new)
                .map(Event::FunctionPrepared),
        );
        events.extend(
            [&self.stubs, &self.baseline, &self.optimized]
                .map(|code| Event::CodeInstalled(Rc::new(code.clone()))),
        );
        events.iter().collect()
    }

    pub fn tables(&mut self) -> &mut OptimizedTables {
        let CodeKind::Optimized(tables) = &mut self.optimized.kind else {
            unreachable!()
        };
        tables
    }
}

fn span(text: &str) -> Span {
    let start = SOURCE.find(text).unwrap() as u32;
    Span {
        start,
        end: start + text.len() as u32,
    }
}

fn function(
    index: u32,
    name: &str,
    operations: [&str; 2],
    variables: [(&str, bool); 2],
) -> FunctionRecord {
    let variable = |((name, is_parameter), index): ((&str, bool), u32)| FrameVariable {
        name: name.into(),
        slot: Slot::parameter(index),
        is_parameter,
        scope: BytecodeOffset(0)..BytecodeOffset(2),
    };
    FunctionRecord {
        id: function_id(index),
        name: name.into(),
        span: span(&format!("function {name}")),
        spans: operations.map(span).into(),
        parameter_count: variables
            .iter()
            .filter(|(_, is_parameter)| *is_parameter)
            .count() as u32,
        slot_count: 5,
        variables: variables.into_iter().zip(0..).map(variable).collect(),
    }
}

fn record(masm: Masm, address: u64, kind: CodeKind) -> CodeRecord {
    let code = masm.finish();
    let is_stubs = matches!(kind, CodeKind::Stubs(_));
    CodeRecord {
        id: CodeId(0),
        address,
        isa: code.isa(),
        size: code.len() as u32,
        bytes: code.link(address as usize),
        frame_size: 48,
        kind,
        frames: if is_stubs {
            vec![]
        } else {
            vec![InlineFrame {
                function: function_id(2),
                call: None,
            }]
        },
        positions: Vec::new(),
        comments: Vec::new(),
        unwind: code.unwind_rules().to_vec(),
        stop_sites: Vec::new(),
    }
}

fn stubs(isa: Isa) -> CodeRecord {
    let mut masm = Masm::new(isa);
    masm.trap();
    masm.align(16);
    masm.ret();
    let names = [(0, "deoptimize"), (16, "empty"), (16, "call_function")];
    record(
        masm,
        STUBS,
        CodeKind::Stubs(
            names
                .map(|(at, name)| (CodeOffset(at), name.to_owned()))
                .into(),
        ),
    )
}

fn baseline(isa: Isa) -> CodeRecord {
    let mut masm = Masm::new(isa);
    masm.enter_frame(48);
    let (top, body) = (masm.here(), masm.offset());
    masm.label_address(Gpr(0), top);
    masm.call_address(STUBS as usize + 16);
    let safepoint = BaselineSafepoint {
        at: masm.offset(),
        offset: Some(BytecodeOffset(1)),
        live_slots: 5,
    };
    masm.branch(Test::zero(W64, Gpr(0)), top);
    masm.leave_frame();
    masm.ret();
    CodeRecord {
        // The middle one is empty.
        positions: vec![
            (CodeOffset(0), origin(0, None)),
            (body, origin(0, Some(0))),
            (body, origin(0, Some(1))),
        ],
        comments: vec![(body, "Call".into())],
        ..record(masm, STUBS + 0x100, CodeKind::Baseline(vec![safepoint]))
    }
}

fn optimized(isa: Isa) -> CodeRecord {
    let mut masm = Masm::new(isa);
    let overflow = masm.new_label();
    masm.enter_frame(48);
    let site = masm.patchable_site();
    let add = masm.offset();
    masm.checked_add(Gpr(0), Gpr(3), 1, overflow);
    let tail = masm.offset();
    masm.mov(W32, Gpr(1), Gpr(0));
    masm.leave_frame();
    masm.ret();
    let jump_table = masm.offset();
    masm.call_address(STUBS as usize);
    masm.bind(overflow);
    masm.call_address(STUBS as usize);

    let live = |representation, place| StateValue::Live {
        representation,
        places: vec![(Point(0), Some(place))],
    };
    let constant = |value: Value| StateValue::Constant(value.bits());
    let state = |frame, offset, resume, len, caller| FrameState {
        frame: InlineId(frame),
        offset: BytecodeOffset(offset),
        resume,
        len,
        chunks: vec![ChunkId(frame)],
        caller,
    };
    let exit = |at, reason, point, origin, state| Exit {
        at,
        reason,
        point: Point(point),
        node: 7 + point,
        origin,
        hoisted: false,
        state,
    };
    let tables = OptimizedTables {
        osr_entry: None,
        points: vec![site, add, tail],
        values: vec![
            StateValue::Dead,
            constant(Value::UNDEFINED),
            live(Representation::Int32, Place::Gpr(Gpr(3))),
            constant(Value::int32(1)),
            live(Representation::Tagged, Place::Stack(8)),
        ],
        chunks: vec![
            [0, 4, 0, 2, 1, 0, 0, 0].map(ValueId),
            [0, 1, 0, 2, 3, 2, 3, 0].map(ValueId),
        ],
        states: vec![
            state(0, 0, Resume::At, 5, None),
            state(0, 1, Resume::After, 5, None),
            state(1, 1, Resume::At, 7, Some(StateId(1))),
        ],
        safepoints: vec![Safepoint {
            at: add,
            pointers: vec![1],
            exit: Some(0),
            handler: None,
        }],
        exits: vec![
            exit(
                add,
                DeoptReason::AssumptionBroken,
                0,
                origin(0, Some(0)),
                StateId(0),
            ),
            exit(
                add,
                DeoptReason::Overflow,
                1,
                origin(1, Some(1)),
                StateId(2),
            ),
        ],
        jump_table,
    };
    let mut code = record(masm, STUBS + 0x200, CodeKind::Optimized(Box::new(tables)));
    // The second copy has no code left.
    code.frames.extend(
        [InlineFrame {
            function: function_id(1),
            call: Some(origin(0, Some(1))),
        }; 2],
    );
    code.positions = vec![
        (CodeOffset(0), origin(0, None)),
        (site, origin(0, Some(0))),
        (add, origin(1, Some(1))),
        (tail, origin(0, Some(0))),
    ];
    code.stop_sites = vec![StopSite {
        at: site,
        frame: InlineId::ROOT,
        offset: BytecodeOffset(0),
    }];
    code
}
