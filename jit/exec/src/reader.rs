//! The one reader of frames, for deopts, the debugger and `Error.stack` alike: from a machine frame to the virtual
//! frames that it stands for, and from a slot to its value.

use std::mem::offset_of;
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, FunctionId, FunctionKind, Op, Scope, Slot, Source, Span};
use hotstep_codegen::SavedRegisters;
use hotstep_layout::Value;
use hotstep_records::{
    CHUNK_SLOTS, CodeRecord, FrameState, InlineId, Place, Representation, StateId, StateValue,
    Tier, ValueId,
};
use hotstep_runtime::Vm;
use smallvec::SmallVec;

use crate::Jit;
use crate::function::Function;
use crate::stack::{Frame, Spot};

/// Where a value was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Machine(Place),
    /// The optimizer knew the value.
    Constant,
    /// The optimizer never made the object or computed the number, and the reader has.
    Removed,
    /// So many contexts out from the frame's own, at this index.
    Context {
        depth: u32,
        index: u32,
    },
    /// A global cell.
    Global,
    /// A debugger gave the value, which the frame gets when it is rebuilt.
    Written,
    /// It is nowhere that the records tell, but was seen at an earlier instruction.
    Recalled,
}

/// One activation of a function, be it inlined or not. It is good until the script goes on.
#[derive(Clone)]
pub struct VirtualFrame {
    pub(crate) machine: Frame,
    pub(crate) function: Rc<Function>,
    /// The operation that its slots belong to.
    pub(crate) offset: Option<BytecodeOffset>,
    /// The operation that it is at. A guard may use the state of an earlier one.
    pub(crate) shown: Option<BytecodeOffset>,
    pub(crate) inline: InlineId,
    pub(crate) state: Option<StateId>,
    pub(crate) len: u32,
}

// The name and the offset that tools get are the ones to show, not the fields that are called so.
#[allow(clippy::misnamed_getters)]
impl VirtualFrame {
    pub fn function(&self) -> FunctionId {
        self.function.id()
    }

    pub fn name(&self) -> &str {
        &self.function.header().display_name
    }

    pub fn source(&self) -> &Rc<Source> {
        &self.function.script().source
    }

    /// `None` in the prologue.
    pub fn offset(&self) -> Option<BytecodeOffset> {
        self.shown
    }

    /// The operation that its slots belong to, at which a deopt goes on.
    pub fn resume_offset(&self) -> Option<BytecodeOffset> {
        self.offset
    }

    pub fn op(&self) -> Option<Op> {
        self.shown.map(|offset| self.function.bytecode().op(offset))
    }

    /// The statement or expression that it is at.
    pub fn span(&self) -> Span {
        self.shown.map_or(self.function.header().span, |offset| {
            self.function.bytecode().span(offset)
        })
    }

    /// How many entries of the expression stack lie below the operands of its operation.
    pub fn waiting_entries(&self) -> u32 {
        self.offset.map_or(0, |offset| {
            let depth = self.function.prepared().flow.depth(offset).unwrap_or(0);
            depth - self.function.bytecode().op(offset).stack_effect().0
        })
    }

    pub fn function_span(&self) -> Span {
        self.function.header().span
    }

    /// Whether it is that of a whole file.
    pub fn is_module(&self) -> bool {
        matches!(
            self.function.header().kind,
            FunctionKind::Module | FunctionKind::EsModule
        )
    }

    /// Whether its function is a generator or async.
    pub fn is_coroutine(&self) -> bool {
        self.function.header().coroutine.is_some()
    }

    /// Whether it is at the statement that begins each activation, and that none comes back to.
    pub fn is_at_first_statement(&self) -> bool {
        self.shown
            .is_some_and(|at| self.function.is_first_statement(at))
    }

    /// Whether an exception here would reach a `catch` clause of this function.
    pub fn catches(&self) -> bool {
        let (bytecode, Some(offset)) = (self.function.bytecode(), self.offset) else {
            return false;
        };
        // An async function's outermost handler rejects its promise.
        let rejects = bytecode.header.coroutine == Some(hotstep_bytecode::Coroutine::Async);
        let mut handlers = bytecode.handlers.iter().rev().skip(rejects.into());
        handlers.any(|it| !it.is_finally && (it.start..it.end).contains(&offset))
    }

    /// Whether its code has been given up, so that it goes on in the baseline.
    pub fn awaits_deopt(&self) -> bool {
        self.machine.code.broken.borrow().is_some()
    }

    /// Whether both are in one machine frame.
    pub fn is_beside(&self, other: &VirtualFrame) -> bool {
        self.machine.fp == other.machine.fp
    }

    pub(crate) fn scope(&self) -> Option<&Rc<Scope>> {
        self.function.shown_scope(self.offset?)
    }

    /// Whether a name stands for the same variable at another operation of the function as it does here.
    pub fn shares_name(&self, name: &str, other: BytecodeOffset) -> bool {
        let [here, there] = [self.scope(), self.function.shown_scope(other)]
            .map(|scope| Vec::from_iter(scope.into_iter().flat_map(|it| it.chain())));
        let hides = |scopes: &[&Scope], others: &[&Scope]| {
            let is_apart = |it: &&&Scope| !others.iter().any(|other| std::ptr::eq(**it, *other));
            let mut variables = scopes.iter().filter(is_apart).flat_map(|it| &it.variables);
            variables.any(|it| &*it.name == name)
        };
        !hides(&here, &there) && !hides(&there, &here)
    }

    pub fn tier(&self) -> Tier {
        self.machine
            .code
            .record
            .tier()
            .expect("stubs have no frames of this kind")
    }

    /// Whether it shares its machine frame with its caller.
    pub fn is_inlined(&self) -> bool {
        self.inline != InlineId::ROOT
    }

    /// Whether it is a builtin that is written in JavaScript.
    pub fn is_builtin(&self) -> bool {
        self.function.prepared().is_builtin
    }

    pub fn code(&self) -> &Rc<CodeRecord> {
        &self.machine.code.record
    }

    /// The address of the stop site or guard that the machine frame is at; in a caller, the return address.
    pub fn pc(&self) -> u64 {
        if self.is_at_instruction() {
            return self.machine.pc as u64 - 1;
        }
        let code = &self.machine.code;
        let pc = self.machine.exit().map_or(self.machine.pc, |exit| {
            code.pc(code.optimized().exits[exit as usize].at)
        });
        let site_ending_here = |site: &&hotstep_records::StopSite| {
            code.pc(site.at) + hotstep_masm::call_size(code.record.isa) as usize == pc
        };
        let site = code
            .record
            .stop_sites
            .iter()
            .find(site_ending_here)
            .filter(|site| {
                matches!(self.machine.spot, Spot::Safepoint(_)) || Some(site.offset) == self.shown
            });
        site.map_or(pc, |site| code.pc(site.at)) as u64
    }

    /// Its name and place.
    pub fn describe(&self) -> String {
        if self.is_builtin() {
            return format!("{} (<anonymous>)", self.function.template.name);
        }
        let (source, span) = self.function.shown_place(self.span());
        let place = describe_place(&source, span);
        if self.name() == "<anonymous>" {
            place
        } else {
            format!("{} ({place})", self.function.shown_name())
        }
    }

    pub(crate) fn state(&self) -> Option<&FrameState> {
        self.state.map(|id| self.machine.code.optimized().state(id))
    }
}

/// `file:line:column`
pub(crate) fn describe_place(source: &Source, span: Span) -> String {
    let at = source.line_column(span.start);
    format!("{}:{}:{}", source.name, at.line, at.column)
}

impl Frame {
    /// Innermost first.
    pub fn virtual_frames(&self) -> SmallVec<[VirtualFrame; 2]> {
        let root = |offset, len| VirtualFrame {
            machine: self.clone(),
            function: self.code.functions[0].clone(),
            offset,
            shown: offset,
            inline: InlineId::ROOT,
            state: None,
            len,
        };
        let exit = match (self.spot, self.exit()) {
            (Spot::Instruction(progress), _) => return self.frames_at_instruction(progress),
            (Spot::Baseline { offset, live_slots }, _) => {
                return SmallVec::from_iter([root(offset, live_slots)]);
            }
            (_, None) => return SmallVec::from_iter([root(None, 0)]),
            (_, Some(exit)) => &self.code.optimized().exits[exit as usize],
        };
        let tables = self.code.optimized();
        let ids = std::iter::successors(Some(exit.state), |&id| tables.state(id).caller);
        ids.map(|id| {
            let state = tables.state(id);
            let at_guard = exit
                .origin
                .offset
                .filter(|_| id == exit.state && exit.origin.frame == state.frame);
            VirtualFrame {
                machine: self.clone(),
                function: self.code.functions[state.frame.0 as usize].clone(),
                offset: Some(state.offset),
                shown: at_guard
                    .filter(|_| matches!(self.spot, Spot::Exit(_)))
                    .or(Some(state.offset)),
                inline: state.frame,
                state: Some(id),
                len: state.len,
            }
        })
        .collect()
    }
}

impl Jit {
    /// Innermost first.
    pub(crate) fn virtual_frames(&self, vm: &Vm) -> impl Iterator<Item = VirtualFrame> + use<'_> {
        self.frames(vm).flat_map(|frame| frame.virtual_frames())
    }

    /// A slot's value, unless it is dead. It may allocate, and belongs in [`Jit::reading_frames`].
    pub(crate) fn read(
        &self,
        vm: &mut Vm,
        frame: &VirtualFrame,
        slot: Slot,
    ) -> Option<(Value, Location)> {
        if let Some(value) = self.writes.find(frame, slot) {
            return Some((value, Location::Written));
        }
        match value_in(frame, slot) {
            Some(Some(id)) => self.read_value(vm, &frame.machine, id),
            Some(None) => Some(self.read_baseline(frame, slot)),
            None => Some((self.recalled(frame, slot)?, Location::Recalled)),
        }
    }

    /// A slot's value, unless it is dead or would have to be made.
    pub(crate) fn read_plain(&self, frame: &VirtualFrame, slot: Slot) -> Option<Value> {
        if let Some(value) = self.writes.find(frame, slot) {
            return Some(value);
        }
        let found = match value_in(frame, slot)? {
            Some(id) => self.read_existing(&frame.machine, id)?,
            None => self.read_baseline(frame, slot),
        };
        Some(found.0)
    }

    fn read_baseline(&self, frame: &VirtualFrame, slot: Slot) -> (Value, Location) {
        let place = Place::Stack(8 * slot.0);
        (
            Value::from_bits(self.read_place(&frame.machine, place)),
            Location::Machine(place),
        )
    }

    pub(crate) fn read_value(
        &self,
        vm: &mut Vm,
        frame: &Frame,
        id: ValueId,
    ) -> Option<(Value, Location)> {
        let made = match *frame.code.optimized().value(id) {
            StateValue::BigInt { bits, is_signed } => {
                let bits = self.read_existing(frame, bits)?.0.bits();
                let n = match is_signed {
                    true => i128::from(bits.cast_signed()),
                    false => i128::from(bits),
                };
                hotstep_runtime::JsBigInt::from_i128(vm, n).value()
            }
            StateValue::WideBigInt { operator, operands } => {
                let [x, y] = operands.map(|id| self.read_value(vm, frame, id));
                crate::slow::operators::wide_bigint(vm, operator, x?.0, y?.0)
            }
            _ => match self.read_existing(frame, id) {
                Some(found) => return Some(found),
                None => self.removed_object(vm, frame, id)?,
            },
        };
        Some((made, Location::Removed))
    }

    pub(crate) fn read_existing(&self, frame: &Frame, id: ValueId) -> Option<(Value, Location)> {
        let tables = frame.code.optimized();
        let representation = match *tables.value(id) {
            StateValue::Computed { operator, operands } => {
                let [x, y] = operands.map(|id| {
                    self.read_existing(frame, id)
                        .and_then(|(value, _)| value.as_number())
                });
                return Some((Value::number(operator.apply(x?, y?)), Location::Removed));
            }
            StateValue::Constant(bits) => {
                return Some((Value::from_bits(bits), Location::Constant));
            }
            StateValue::Live { representation, .. } => representation,
            _ => return None,
        };
        let place = tables
            .place(id, frame.point())
            .expect("a frame state keeps its values somewhere");
        let bits = self.read_place(frame, place);
        let value = match representation {
            Representation::Tagged | Representation::Word => Value::from_bits(bits),
            Representation::Int32 => Value::int32(bits as i32),
            Representation::Uint32 => Value::from(bits as u32),
            Representation::Boolean => Value::boolean(bits as u32 != 0),
            Representation::Double => Value::number(f64::from_bits(bits)),
        };
        Some((value, Location::Machine(place)))
    }

    /// A value is in a register only where the frame has called a stub that saves them all.
    pub(crate) fn read_place(&self, frame: &Frame, place: Place) -> u64 {
        let saved = frame.callee_fp - SavedRegisters::SIZE;
        self.stack_word(match place {
            Place::Gpr(gpr) => saved + offset_of!(SavedRegisters, gprs) + 8 * usize::from(gpr.0),
            Place::Fpr(fpr) => saved + offset_of!(SavedRegisters, fprs) + 8 * usize::from(fpr.0),
            Place::Stack(offset) => frame.sp() + offset as usize,
        })
    }
}

/// `None` if the frame has no such slot; within that, `None` for a baseline frame.
fn value_in(frame: &VirtualFrame, Slot(slot): Slot) -> Option<Option<ValueId>> {
    (slot < frame.len && frame.can_tell(Slot(slot))).then(|| {
        let state = frame.state()?;
        let chunk = state.chunks[slot as usize / CHUNK_SLOTS];
        Some(frame.machine.code.optimized().chunks[chunk.0 as usize][slot as usize % CHUNK_SLOTS])
    })
}
