//! What a tool can see of a script that waits for it. Nothing in this file runs script code, or
//! changes feedback, a tier or the clock.

use std::rc::Rc;

use hotstep_bytecode::{
    FunctionHeader, FunctionId, FunctionKind, Home, Scope, ScopeKind, Slot, Source, SourceId, Span,
    Variable, VariableKind,
};
use hotstep_layout::Value;
use hotstep_records::{CodeId, CodeRecord, Isa, Place};
use hotstep_runtime::{Context, Rooted, Vm};

use crate::function::Function;
use crate::jit::ABI;
use crate::{Jit, Location, StopFilter, StopPoint, VirtualFrame};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Receiver,
    Parameter,
    Local,
    /// A variable of an enclosing function or script.
    Context,
    /// An entry of the expression stack.
    Stack,
}

/// A variable, or an entry of the expression stack. Its value stays alive as long as the inspector.
#[derive(Clone, Debug)]
pub struct FrameSlot {
    pub name: Rc<str>,
    pub kind: SlotKind,
    /// Or why there is none.
    pub value: Result<Value, &'static str>,
    pub location: Option<Location>,
    /// Which of the virtual frame's it is, unless it lives in a context.
    pub slot: Option<Slot>,
}

const UNINITIALIZED: &str = "not initialized yet";

pub(crate) const UNCAPTURED: &str = "no closure captured it";

/// A machine register at a stop.
pub struct Register {
    pub name: String,
    pub bits: u64,
    /// `Err` is the job of one that never holds a variable.
    pub place: Result<Place, &'static str>,
}

pub struct Inspector<'vm> {
    pub(crate) vm: &'vm mut Vm,
    pub(crate) jit: &'static Jit,
    pub(crate) handed_out: Rooted,
}

/// A variable that a name means at some point, with the number of contexts that lie before its own.
pub(crate) struct Visible<'s> {
    pub variable: &'s Variable,
    pub depth: u32,
    /// And the number of scopes.
    pub scopes_out: u32,
    pub is_own: bool,
    pub is_outermost: bool,
}

impl Visible<'_> {
    /// Where it is, if it lives in `frame`, in whose scope it is, or in the frame of that one's file.
    pub fn frame_slot<'f>(
        &self,
        frame: &'f VirtualFrame,
        module: Option<&'f VirtualFrame>,
    ) -> Option<(&'f VirtualFrame, Slot)> {
        match self.variable.home {
            Home::Frame(slot) if self.is_own => Some((frame, slot)),
            Home::Frame(slot) if self.is_outermost => Some((module?, slot)),
            _ => None,
        }
    }
}

/// Innermost first, without those that are hidden by others.
pub(crate) fn visible_variables(frame: &VirtualFrame) -> Vec<Visible<'_>> {
    let mut all = variables_in(frame.scope());
    all.retain(|it| !it.variable.kind.is_hidden());
    all
}

/// Likewise, and the private names too.
pub(crate) fn variables_in(scope: Option<&Rc<Scope>>) -> Vec<Visible<'_>> {
    variables_among(scope, |_| true)
}

/// Likewise, with only those of outer functions whose names are `wanted`.
pub(crate) fn variables_among(
    scope: Option<&Rc<Scope>>,
    wanted: impl Fn(&str) -> bool,
) -> Vec<Visible<'_>> {
    let (mut visible, mut names) = (Vec::new(), rustc_hash::FxHashSet::default());
    let (mut depth, mut is_own, wanted) = (0, true, &wanted);
    for (scopes_out, scope) in (0..).zip(scope.iter().flat_map(|scope| scope.chain())) {
        let fresh = scope
            .variables
            .iter()
            .filter(|variable| !variable.kind.is_hidden() || variable.name.starts_with('#'))
            .filter(move |variable| is_own || wanted(&variable.name))
            .filter(|variable| names.insert(&*variable.name));
        visible.extend(fresh.map(|variable| Visible {
            variable,
            depth,
            scopes_out,
            is_own,
            is_outermost: is_top_level(scope),
        }));
        depth += u32::from(scope.has_context);
        is_own &= scope.kind == ScopeKind::Block;
    }
    visible
}

impl<'vm> Inspector<'vm> {
    pub(crate) fn new(vm: &'vm mut Vm) -> Inspector<'vm> {
        Inspector {
            jit: Jit::of(vm),
            handed_out: vm.list(),
            vm,
        }
    }

    /// For looking into values.
    pub fn vm(&mut self) -> &mut Vm {
        self.vm
    }

    /// Keeps a value alive as long as the inspector.
    pub fn keep(&mut self, value: Value) {
        self.handed_out.push(value);
    }

    /// Whether no function is running or being entered: the event loop waits.
    pub fn is_idle(&self) -> bool {
        self.jit.links(self.vm).next().is_none()
    }

    /// Has [`crate::Observer::interrupted`] called when the clock gets there.
    pub fn interrupt_at(&mut self, clock: u64) {
        self.jit.set_alarm(self.vm, clock);
    }

    /// No register survives a call, so only the pointers are known, unless the frame is at a stop site, a guard or a
    /// loop's poll, whose stubs have `saved` them all.
    pub fn registers(&self, frame: &VirtualFrame, saved: bool) -> Vec<Register> {
        let (isa, machine) = (Isa::HOST, &frame.machine);
        // At a trap, the frame may be half built.
        let pointer = |gpr, usual: usize| match frame.is_at_instruction() {
            true => self.jit.read_place(machine, Place::Gpr(gpr)),
            false => usual as u64,
        };
        let fixed = [
            ("pc".to_owned(), frame.pc(), "program counter"),
            (
                isa.gpr_name(ABI.sp),
                pointer(ABI.sp, machine.sp()),
                "stack pointer",
            ),
            (
                isa.gpr_name(ABI.fp),
                pointer(ABI.fp, machine.fp),
                "frame pointer",
            ),
            (
                isa.gpr_name(ABI.vm),
                std::ptr::from_ref::<hotstep_layout::VmState>(&self.vm.state) as u64,
                "the engine's state",
            ),
            (
                isa.gpr_name(ABI.number_tag),
                Value::NUMBER_TAG,
                "the tag of numbers",
            ),
            (isa.gpr_name(ABI.clock), self.clock(), "the clock"),
        ];
        let mut gprs: Vec<_> = ABI.allocatable(true).collect();
        gprs.sort_by_key(|gpr| gpr.0);
        let gprs = gprs
            .into_iter()
            .map(|gpr| (isa.gpr_name(gpr), Place::Gpr(gpr)));
        let fprs = hotstep_masm::Registers::of(isa)
            .fprs
            .iter()
            .map(|&fpr| (isa.fpr_name(fpr), Place::Fpr(fpr)));
        let free = gprs.chain(fprs).filter(|_| saved);
        let free = free.map(|(name, place)| Register {
            name,
            bits: self.jit.read_place(machine, place),
            place: Ok(place),
        });
        let fixed = fixed.map(|(name, bits, job)| Register {
            name,
            bits,
            place: Err(job),
        });
        fixed.into_iter().chain(free).collect()
    }

    /// The number of function entries, caught exceptions and backward jumps so far, in observable code.
    pub fn clock(&self) -> u64 {
        self.vm.state.clock.get()
    }

    /// Innermost first. Walking costs only what is taken.
    pub fn frames(&self) -> impl Iterator<Item = VirtualFrame> + use<> {
        self.jit.virtual_frames(self.vm)
    }

    pub fn sources(&self) -> Vec<Rc<Source>> {
        self.jit
            .scripts
            .all
            .borrow()
            .values()
            .map(|script| script.source.clone())
            .collect()
    }

    /// Not so once it has been freed.
    pub fn has_source(&self, id: SourceId) -> bool {
        self.jit.scripts.all.borrow().contains_key(&id)
    }

    pub fn source(&self, id: SourceId) -> Rc<Source> {
        self.jit.script(id).source.clone()
    }

    /// By `FunctionIndex`: all of a source's functions, whether they have run or not.
    pub fn functions(&self, id: SourceId) -> Vec<FunctionHeader> {
        self.jit.script(id).headers.to_vec()
    }

    pub fn header(&self, id: FunctionId) -> FunctionHeader {
        self.jit.script(id.source).headers[id.index.0 as usize].clone()
    }

    /// Those of one function, without the functions inside it, in the order of its bytecode.
    pub fn stop_points(&self, function: FunctionId) -> Vec<(StopPoint, Span)> {
        let bytecode = self
            .jit
            .scripts
            .bytecode(&self.jit.script(function.source), function.index);
        let offsets = bytecode
            .iter()
            .filter(|(_, op)| op.is_stop_point())
            .map(|(offset, _)| offset);
        offsets
            .map(|offset| (StopPoint { function, offset }, bytecode.span(offset)))
            .collect()
    }

    pub fn code(&self, id: CodeId) -> Rc<CodeRecord> {
        self.jit.code_by_id(id).record.clone()
    }

    pub fn set_stop_filter(&mut self, filter: StopFilter) {
        self.jit.set_stop_filter(filter);
        self.jit.set_traps(self.vm);
    }

    /// The receiver, the parameters, the locals from the outermost, the variables of enclosing functions that a closure
    /// captured, and the expression stack from its bottom.
    pub fn slots(&mut self, frame: &VirtualFrame) -> Vec<FrameSlot> {
        let (this, mut visible): (Vec<_>, Vec<_>) = visible_variables(frame)
            .into_iter()
            .partition(|it| it.variable.kind == VariableKind::This);
        visible.retain(|it| it.is_own || !matches!(it.variable.home, Home::Frame(_)));
        let kind = |it: &Visible| match it.variable.kind {
            _ if !it.is_own => SlotKind::Context,
            kind if kind.is_parameter() => SlotKind::Parameter,
            _ => SlotKind::Local,
        };
        visible.sort_by_key(|it| {
            (
                kind(it) as u8,
                if let Home::Frame(slot) = it.variable.home {
                    slot.0
                } else {
                    u32::MAX
                },
            )
        });

        let own_slot = |it: &Visible| Some(it.frame_slot(frame, None)?.1);
        let receiver = match (has_own_receiver(&frame.function), this.first()) {
            (true, _) => self
                .jit
                .read(self.vm, frame, Slot::RECEIVER)
                .ok_or(frame.why_unknown()),
            (false, Some(this)) => self.read(frame, this),
            (false, None) => Err(UNCAPTURED),
        };
        let mut slots = vec![self.slot("this".into(), SlotKind::Receiver, receiver)];
        slots[0].slot = match this.first() {
            Some(it) if !has_own_receiver(&frame.function) => own_slot(it),
            _ => Some(Slot::RECEIVER),
        };
        for it in &visible {
            let found = self.read(frame, it);
            slots.push(FrameSlot {
                slot: own_slot(it),
                ..self.slot(it.variable.name.clone(), kind(it), found)
            });
        }
        let first = frame.function.bytecode().slot_count;
        for slot in first..frame.len {
            let found = self
                .jit
                .read(self.vm, frame, Slot(slot))
                .ok_or("already used");
            let name = format!("[{}]", slot - first).into();
            slots.push(FrameSlot {
                slot: Some(Slot(slot)),
                ..self.slot(name, SlotKind::Stack, found)
            });
        }
        slots
    }

    /// `this`, as the function sees it, unless that is in a variable.
    pub(crate) fn receiver(&mut self, frame: &VirtualFrame) -> Option<Value> {
        let this = self.jit.read(self.vm, frame, Slot::RECEIVER);
        let (this, _) = this.filter(|_| has_own_receiver(&frame.function))?;
        let is_strict = frame.function.header().strict;
        Some(if is_strict {
            this
        } else {
            self.vm.to_sloppy_this(this).value()
        })
    }

    /// A file's own code runs once, so while it does, its frame has the variables that no closure captured.
    pub(crate) fn module_frame(&self, frame: &VirtualFrame) -> Option<VirtualFrame> {
        self.frames()
            .find(|it| it.is_module() && it.function().source == frame.function().source)
    }

    /// The context that lies so many out from the frame's own, if that is known.
    pub(crate) fn context(&mut self, frame: &VirtualFrame, depth: u32) -> Option<Context> {
        let (own, _) = self.jit.read(self.vm, frame, Slot::CONTEXT)?;
        let outwards = |context: &Context| Context::from_value(context.parent());
        std::iter::successors(Context::from_value(own), outwards).nth(depth as usize)
    }

    /// The context or cell that holds a variable, and the index there; nothing if it lives in a frame.
    pub(crate) fn field(&mut self, frame: &VirtualFrame, it: &Visible) -> Option<(Context, u32)> {
        let (Home::Context(index) | Home::Cell(index)) = it.variable.home else {
            return None;
        };
        let context = self.context(frame, it.depth)?;
        let cell = Context::from_value(context.get(index))
            .filter(|_| it.variable.home == Home::Cell(index));
        Some(cell.map_or((context, index), |cell| (cell, 0)))
    }

    fn slot(
        &mut self,
        name: Rc<str>,
        kind: SlotKind,
        found: Result<(Value, Location), &'static str>,
    ) -> FrameSlot {
        let value = found.and_then(|(value, _)| {
            if value.is_empty() {
                Err(UNINITIALIZED)
            } else {
                Ok(value)
            }
        });
        self.handed_out.extend(value.ok());
        FrameSlot {
            name,
            kind,
            value,
            location: found.ok().map(|(_, location)| location),
            slot: None,
        }
    }

    fn read(
        &mut self,
        frame: &VirtualFrame,
        it: &Visible,
    ) -> Result<(Value, Location), &'static str> {
        match it.variable.home {
            Home::Frame(slot) if it.is_own => self
                .jit
                .read(self.vm, frame, slot)
                .ok_or(frame.why_unknown()),
            Home::Frame(_) => Err(UNCAPTURED),
            Home::Context(index) | Home::Cell(index) => {
                let (holder, field) = self.field(frame, it).ok_or(frame.why_unknown())?;
                if self.jit.removed.contains(holder.value()) {
                    return Ok((holder.get(field), Location::Removed));
                }
                Ok((
                    holder.get(field),
                    Location::Context {
                        depth: it.depth,
                        index,
                    },
                ))
            }
        }
    }
}

/// Whether it is that of a file's own code. Around an ES module's lies one more, for its cells.
fn is_top_level(scope: &Scope) -> bool {
    let is_cells = |it: &Scope| {
        it.parent.is_none()
            && it
                .variables
                .iter()
                .all(|it| matches!(it.home, Home::Cell(_)) || it.kind.is_hidden())
    };
    scope.parent.as_deref().is_none_or(is_cells)
}

/// A derived constructor has its `this` in a variable, which an arrow function may be the one to set.
pub(crate) fn has_own_receiver(function: &Function) -> bool {
    !matches!(
        function.header().kind,
        FunctionKind::Arrow | FunctionKind::Eval | FunctionKind::DerivedConstructor
    )
}
