//! An expression's bytecode as part of a thunk. Each value lies boxed in its slot, and is worked on in `A` and `B`.

use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, Constant, ContextSlot, Op, Slot};
use hotstep_codegen::is_value;
use hotstep_layout::Value;
use hotstep_layout::cell::context;
use hotstep_masm::Width::{W32, W64};
use hotstep_masm::{Access, Label, Mem, Operand, Test, call_size};
use hotstep_records::{self as records, CodeKind, CodeOffset, Isa, Representation, StateValue};

use super::{A, B, FIRST_SLOT, MOST_SLOTS, SAVED_FPRS, Site, Writer, X, Y, word};
use crate::bindings::{Held, Place};
use crate::jit::ABI;
use crate::quiet::{Input, Program};

fn slot(index: u32) -> Mem {
    word(FIRST_SLOT + index)
}

impl Writer<'_, '_, '_> {
    /// Leaves its value in `A`. It goes to `throws` where it is sure to throw.
    pub(super) fn expression(
        &mut self,
        program: &Program,
        bound: &[(Place, Rc<Held>)],
        throws: Label,
    ) {
        let (bytecode, flow) = (&program.routine.bytecode, &program.routine.flow);
        let labels: Vec<_> = bytecode.ops.iter().map(|_| self.e.new_label()).collect();
        let done = self.e.new_label();
        for (at, op) in bytecode.iter() {
            self.e.bind(labels[at.index()]);
            let Some(depth) = flow.depth(at) else {
                continue;
            };
            let ((pops, pushes), top) = (op.stack_effect(), bytecode.slot_count + depth);
            if top >= MOST_SLOTS || pops > 2 {
                self.give_up();
                continue;
            }
            for (register, index) in [A, B].into_iter().zip(top - pops..top) {
                self.e.mov(W64, register, slot(index));
            }
            match op {
                Op::Statement | Op::Pop => {}
                Op::Pick(above) => self.e.mov(W64, A, slot(top - 1 - above)),
                Op::Put(above) => self.e.store(Access::U64, slot(top - 2 - above), A),
                Op::GetLocal(it) if it >= Slot::FIRST_PARAMETER => self.e.mov(W64, A, slot(it.0)),
                Op::SetLocal(it) => self.e.store(Access::U64, slot(it.0), A),
                Op::GetContext(it) => self.variable(it, program, bound),
                Op::CheckInitialized(_) => self.e.branch(Test::zero(W64, A), throws),
                Op::Jump(to) => self.e.jump(labels[to.index()]),
                Op::JumpIfTrue(to) => self.e.branch_on_truth(A, B, true, labels[to.index()]),
                Op::JumpIfFalse(to) => self.e.branch_on_truth(A, B, false, labels[to.index()]),
                Op::Return => self.e.jump(done),
                _ => self.compute(program, at, throws),
            }
            if pushes == 1 {
                self.e.store(Access::U64, slot(top - pops), A);
            }
        }
        self.e.bind(done);
    }

    fn compute(&mut self, program: &Program, at: BytecodeOffset, throws: Label) {
        let (bytecode, hint) = (
            &program.routine.bytecode,
            &program.routine.hints[at.index()],
        );
        match bytecode.op(at) {
            Op::Undefined => self.constant(Value::UNDEFINED),
            Op::Null => self.constant(Value::NULL),
            Op::Boolean(it) => self.constant(it.into()),
            Op::Int32(it) => self.constant(it.into()),
            Op::Constant(index) => match *bytecode.constant(index) {
                Constant::Number(n) => self.constant(Value::number(n)),
                _ => self.hinted(&hint[0]),
            },
            Op::GetGlobal(_) | Op::GetGlobalOrUndefined(_) => {
                self.hinted(&hint[0]);
                self.e.mov(W64, A, Mem::at(A, 0));
                self.give_up_if(Test::zero(W64, A));
            }
            Op::GetField(index) => self.e.mov(W64, A, Mem::at(A, context::slot(index))),
            Op::GetNamed(_) => self.get_named(hint, throws),
            Op::GetKeyed => self.get_keyed(hint, throws),
            Op::Binary(op) => self.binary(op),
            Op::Unary(op) => self.unary(op),
            Op::Compare(op) => self.boolean(|this, yes| this.compare(op, yes)),
            Op::Not => self.boolean(|this, yes| this.e.branch_on_truth(A, B, false, yes)),
            Op::TypeOfIs(name) => {
                self.boolean(|this, yes| this.e.branch_on_type(A, B, name, true, yes))
            }
            Op::IsNullish => self.boolean(|this, yes| {
                let is_nullish = this.e.is_nullish(A, B);
                this.e.branch(is_nullish, yes);
            }),
            _ => self.give_up(),
        }
    }

    pub(super) fn constant(&mut self, value: Value) {
        self.e.mov(W64, A, value.bits());
    }

    fn hinted(&mut self, word: &std::cell::Cell<u64>) {
        self.load_fixed(A, word);
        self.give_up_if(Test::zero(W64, A));
    }

    /// `test` jumps to its label for true.
    fn boolean(&mut self, test: impl FnOnce(&mut Self, Label)) {
        let (yes, done) = (self.e.new_label(), self.e.new_label());
        test(self, yes);
        self.constant(Value::FALSE);
        self.e.jump(done);
        self.e.bind(yes);
        self.constant(Value::TRUE);
        self.e.bind(done);
    }

    fn variable(&mut self, at: ContextSlot, program: &Program, bound: &[(Place, Rc<Held>)]) {
        if let Some(parents) = at.depth.checked_sub(1) {
            self.frame_slot(Slot::CONTEXT);
            for _ in 0..parents {
                self.e.mov(W64, A, Mem::at(A, context::PARENT));
            }
            return self.e.mov(W64, A, Mem::at(A, context::slot(at.index)));
        }
        match program.inputs[at.index as usize] {
            Input::Own(slot) => self.frame_slot(slot),
            Input::Receiver => {
                self.frame_slot(Slot::RECEIVER);
                if !self.site.function().header().strict {
                    self.give_up_if(is_value(A, Value::EMPTY));
                    self.e.branch_unless_object(A, self.give_up);
                }
            }
            Input::OfModule(_) => self.give_up(),
            Input::Bound(index) => {
                let (place, held) = &bound[index];
                self.load_fixed(A, &held.value);
                if let Place::Field(index) = *place {
                    self.e.mov(W64, A, Mem::at(A, context::slot(index)));
                }
            }
        }
    }

    /// Boxes a slot of the site's frame into `A`.
    pub(super) fn frame_slot(&mut self, slot: Slot) {
        let Site { code, site } = self.site;
        let CodeKind::Optimized(tables) = &code.record.kind else {
            return self.boxed(records::Place::Stack(8 * slot.0), Representation::Tagged);
        };
        let end = CodeOffset(site.at.0 + call_size(Isa::HOST));
        let safepoint = tables.safepoints.binary_search_by_key(&end, |it| it.at);
        let exit = safepoint.ok().and_then(|it| tables.safepoints[it].exit);
        let exit = &tables.exits[exit.expect("a stop site has a frame state") as usize];
        let id = tables.slots(tables.state(exit.state)).nth(slot.0 as usize);
        match id.map(|id| (tables.value(id), tables.place(id, exit.point))) {
            Some((&StateValue::Constant(bits), _)) => self.constant(Value::from_bits(bits)),
            Some((&StateValue::Live { representation, .. }, Some(place))) => {
                self.boxed(place, representation)
            }
            _ => self.give_up(),
        }
    }

    fn boxed(&mut self, place: records::Place, representation: Representation) {
        let bits: Operand = match place {
            // The site's stack pointer is just above the thunk's frame record.
            records::Place::Stack(offset) => Mem::at(ABI.fp, 16 + offset as i32).into(),
            records::Place::Gpr(gpr) => match ABI.spare.iter().position(|&it| it == gpr) {
                Some(index) => word(index as u32).into(),
                None => gpr.into(),
            },
            records::Place::Fpr(fpr) if [X, Y].contains(&fpr) => {
                word(SAVED_FPRS + u32::from(fpr.0)).into()
            }
            records::Place::Fpr(fpr) => {
                self.e.double_to_bits(A, fpr);
                A.into()
            }
        };
        match representation {
            Representation::Tagged | Representation::Word => self.e.mov(W64, A, bits),
            Representation::Double => {
                self.e.mov(W64, A, bits);
                self.e.bits_to_double(X, A);
                self.e.canonicalize_nan(X);
                self.e.box_double(A, X);
            }
            Representation::Int32 | Representation::Uint32 | Representation::Boolean => {
                self.e.mov(W32, A, bits);
                match representation {
                    Representation::Int32 => self.e.box_int32(A, A),
                    Representation::Uint32 => self.e.box_uint32(A, A, X),
                    _ => self.e.box_boolean(A, A),
                }
            }
        }
    }
}
