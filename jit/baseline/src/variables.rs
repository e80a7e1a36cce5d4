//! Locals, contexts and globals.

use std::mem::offset_of;

use hotstep_bytecode::{ContextSlot, Op, Slot};
use hotstep_codegen::is_value;
use hotstep_layout::cell::context;
use hotstep_layout::{GlobalCell, GlobalState, Value};
use hotstep_masm::Width::W64;
use hotstep_masm::{Access, Gpr, Mem, Test};

use crate::compiler::Compiler;
use crate::frame::Entry;

const GLOBAL_VALUE: i32 = offset_of!(GlobalCell, value) as i32;
const GLOBAL_STATE: i32 = offset_of!(GlobalCell, state) as i32;

impl Compiler<'_, '_, '_> {
    pub fn context(&self) -> Mem {
        self.frame.slot(Slot::CONTEXT)
    }

    pub fn set_local(&mut self, slot: Slot) {
        let value = self.frame.pop();
        self.e.store(Access::U64, self.frame.slot(slot), value);
    }

    /// Loads the slot's context into `register`, and gives the slot's address.
    fn context_slot(&mut self, register: Gpr, slot: ContextSlot) -> Mem {
        let current = self.context();
        self.e.mov(W64, register, current);
        for _ in 0..slot.depth {
            self.e
                .mov(W64, register, Mem::at(register, context::PARENT));
        }
        Mem::at(register, context::slot(slot.index))
    }

    pub fn get_context(&mut self, slot: ContextSlot) {
        let source = self.context_slot(self.abi.operand(0), slot);
        self.frame.push_copy(self.e, Entry::Stored(source));
    }

    pub fn set_context(&mut self, slot: ContextSlot) {
        let (value, owner) = (self.frame.pop(), self.abi.operand(0));
        let target = self.context_slot(owner, slot);
        self.store_in_cell(owner, target, value);
    }

    pub fn get_field(&mut self, index: u32) {
        let cell = self.frame.pop().in_register(self.e, self.abi.operand(0));
        self.frame
            .push_copy(self.e, Entry::Stored(Mem::at(cell, context::slot(index))));
    }

    pub fn set_field(&mut self, index: u32) {
        let value = self.frame.pop();
        let cell = self.frame.pop().in_register(self.e, self.abi.operand(0));
        self.store_in_cell(cell, Mem::at(cell, context::slot(index)), value);
    }

    fn store_in_cell(&mut self, owner: Gpr, target: Mem, value: Entry) {
        match value {
            Entry::Constant(constant) if !constant.is_cell() => {
                self.e.store(Access::U64, target, value)
            }
            _ => {
                let value = value.in_register(self.e, self.abi.operand(1));
                self.e.store(Access::U64, target, value);
                self.e.write_barrier(owner, Some(value));
            }
        }
    }

    pub fn push_context(&mut self, slots: u32) {
        let (new, temp, current) = (self.abi.operand(0), self.abi.operand(1), self.context());
        self.frame.flush(self.e);
        self.e
            .allocate_context(new, temp, slots, current.into(), self.frame.safepoint_tag());
        self.e.store(Access::U64, current, new);
    }

    pub fn pop_context(&mut self) {
        let (inner, current) = (self.abi.operand(0), self.context());
        self.e.mov(W64, inner, current);
        self.e
            .store(Access::U64, current, Mem::at(inner, context::PARENT));
    }

    pub fn get_global(&mut self) {
        let (cell, result) = (self.site().global_cell(), self.frame.free_register(self.e));
        self.with_slow_path([], Some(result), |e, slow| {
            e.mov(W64, result, cell);
            e.mov(W64, result, Mem::at(result, GLOBAL_VALUE));
            e.branch(is_value(result, Value::EMPTY), slow);
        });
    }

    pub fn set_global(&mut self) {
        let (cell, temp) = (self.site().global_cell(), self.abi.operand(1));
        let value = self.frame.pop().in_register(self.e, self.abi.operand(0));
        self.with_slow_path([value.into()], None, |e, slow| {
            e.mov(W64, temp, cell);
            e.branch(
                Test::byte_ne(Mem::at(temp, GLOBAL_STATE), GlobalState::Mutable as u8),
                slow,
            );
            e.store(Access::U64, Mem::at(temp, GLOBAL_VALUE), value);
        });
    }

    /// An operation whose result is usually its last operand.
    pub fn check_or_convert(&mut self, op: Op) {
        let count = op.stack_effect().0 as usize;
        let value = self
            .frame
            .pop()
            .in_register(self.e, self.abi.operand(count - 1));
        let object = (count == 2).then(|| self.frame.pop());
        let result = self.frame.free_register(self.e);
        let fast = |e: &mut hotstep_codegen::Emitter, slow| {
            let is_int32 = e.is_int32(value);
            match op {
                Op::CoerceReceiver => e.branch_unless_object(value, slow),
                Op::PrepareKey => e.branch(is_int32.negated(), slow),
                _ => e.branch(is_value(value, Value::EMPTY), slow),
            }
            e.mov(W64, result, value);
        };
        match object {
            Some(object) => self.with_slow_path([object.into(), value.into()], Some(result), fast),
            None => self.with_slow_path([value.into()], Some(result), fast),
        }
    }
}
