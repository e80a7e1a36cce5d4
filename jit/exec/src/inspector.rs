//! What a tool can see of a script that waits for it. Nothing here but [`Inspector::evaluate`] runs script code, or
//! changes feedback, a tier or the clock.

use std::rc::Rc;

use hotstep_bytecode::{
    FunctionHeader, FunctionId, FunctionKind, Home, Scope, ScopeKind, Slot, Source, SourceId,
    SourceKind, Span, Variable, VariableKind,
};
use hotstep_frontend::Goal;
use hotstep_layout::Value;
use hotstep_records::{CodeId, CodeRecord};
use hotstep_runtime::{Context, Rooted, Vm};

use crate::reader::Rebuilt;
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
}

const UNINITIALIZED: &str = "not initialized yet";
const DEAD: &str = "optimized away";

pub struct Inspector<'vm> {
    vm: &'vm mut Vm,
    jit: &'static Jit,
    handed_out: Rooted,
}

/// A variable that a name means at some point, with the number of contexts that lie before its own.
struct Visible<'s> {
    variable: &'s Variable,
    depth: u32,
    is_own: bool,
    is_outermost: bool,
}

/// Innermost first, without those that are hidden by others.
fn visible_variables(frame: &VirtualFrame) -> Vec<Visible<'_>> {
    let scope = frame
        .offset
        .and_then(|offset| frame.function.bytecode().scope_at(offset));
    let (mut visible, mut names) = (Vec::new(), rustc_hash::FxHashSet::default());
    let (mut depth, mut is_own) = (0, true);
    for scope in scope.iter().flat_map(|scope| scope.chain()) {
        let fresh = scope
            .variables
            .iter()
            .filter(|variable| !variable.kind.is_hidden())
            .filter(|variable| names.insert(&*variable.name));
        visible.extend(fresh.map(|variable| Visible {
            variable,
            depth,
            is_own,
            is_outermost: scope.parent.is_none(),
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
            .iter()
            .map(|script| script.source.clone())
            .collect()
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
    }

    /// The receiver, the parameters, the locals from the outermost, the variables of enclosing functions that a closure
    /// captured, and the expression stack from its bottom.
    pub fn slots(&mut self, frame: &VirtualFrame) -> Vec<FrameSlot> {
        let mut rebuilt = Rebuilt::new(self.vm);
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

        let receiver = match (has_own_receiver(frame), this.first()) {
            (true, _) => self
                .jit
                .read(self.vm, frame, Slot::RECEIVER, &mut rebuilt)
                .ok_or(DEAD),
            (false, Some(this)) => self.read(frame, this, &mut rebuilt),
            (false, None) => Err("no closure captured it"),
        };
        let mut slots = vec![self.slot("this".into(), SlotKind::Receiver, receiver)];
        for it in &visible {
            let found = self.read(frame, it, &mut rebuilt);
            slots.push(self.slot(it.variable.name.clone(), kind(it), found));
        }
        let first = frame.function.bytecode().slot_count;
        for slot in first..frame.len {
            let found = self
                .jit
                .read(self.vm, frame, Slot(slot), &mut rebuilt)
                .ok_or("already used");
            slots.push(self.slot(format!("[{}]", slot - first).into(), SlotKind::Stack, found));
        }
        slots
    }

    /// The variable that a name means in a frame, unless it is a global, or a `with` or an `eval` could stand in the way.
    pub fn variable(&mut self, frame: &VirtualFrame, name: &str) -> Option<Value> {
        let (mut depth, mut is_own) = (0, true);
        for scope in frame.function.bytecode().scope_at(frame.offset?)?.chain() {
            if scope.variables.iter().any(is_object) {
                return None;
            }
            if let Some(variable) = scope.variables.iter().find(|it| &*it.name == name) {
                let it = Visible {
                    variable,
                    depth,
                    is_own,
                    is_outermost: scope.parent.is_none(),
                };
                let mut rebuilt = Rebuilt::new(self.vm);
                let (value, _) = self.read(frame, &it, &mut rebuilt).ok()?;
                self.handed_out.push(value);
                return Some(value).filter(|value| !value.is_empty());
            }
            depth += u32::from(scope.has_context);
            is_own &= scope.kind == ScopeKind::Block;
        }
        None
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
        }
    }

    fn read(
        &mut self,
        frame: &VirtualFrame,
        it: &Visible,
        rebuilt: &mut Rebuilt,
    ) -> Result<(Value, Location), &'static str> {
        match it.variable.home {
            Home::Frame(slot) if it.is_own => {
                self.jit.read(self.vm, frame, slot, rebuilt).ok_or(DEAD)
            }
            Home::Frame(_) => Err("no closure captured it"),
            home @ (Home::Context(index) | Home::Cell(index)) => {
                let current = self
                    .jit
                    .read_plain(frame, Slot::CONTEXT)
                    .and_then(Context::from_value);
                let mut chain =
                    std::iter::successors(current, |context| Context::from_value(context.parent()));
                let context = chain
                    .nth(it.depth as usize)
                    .expect("the scopes say which contexts there are");
                let cell =
                    Context::from_value(context.get(index)).filter(|_| home == Home::Cell(index));
                Ok((
                    cell.map_or(context.get(index), |cell| cell.get(0)),
                    Location::Context {
                        depth: it.depth,
                        index,
                    },
                ))
            }
        }
    }

    /// Runs `text` as `eval` code in a frame, and gives its value or what it threw. It sees copies of the variables that
    /// live in the frame. It runs like any other script code, so to leave no trace, do it in a fork.
    pub fn evaluate(&mut self, frame: &VirtualFrame, text: &str) -> Result<Value, Value> {
        let (mut variables, mut values, mut rebuilt) =
            (Vec::new(), self.vm.list(), Rebuilt::new(self.vm));
        let mut copy = |name: Rc<str>, kind, value| {
            variables.push(Variable {
                name,
                kind,
                home: Home::Context(variables.len() as u32),
                assigned_once: false,
            });
            values.push(value);
        };
        // A file's own code runs once, so while it does, its frame has the variables that no closure captured.
        let module = self
            .frames()
            .find(|it| it.is_module() && it.function().source == frame.function().source);
        let strict = frame.function.header().strict;
        if has_own_receiver(frame)
            && let Some((this, _)) = self.jit.read(self.vm, frame, Slot::RECEIVER, &mut rebuilt)
        {
            let this = if strict {
                this
            } else {
                self.vm.to_sloppy_this(this).value()
            };
            copy("this".into(), VariableKind::This, this);
        }
        for it in visible_variables(frame)
            .iter()
            .filter(|it| matches!(it.variable.home, Home::Frame(_)))
        {
            let found = match (it.variable.home, &module) {
                (Home::Frame(slot), Some(module)) if it.is_outermost && !it.is_own => {
                    let mut rebuilt = Rebuilt::new(self.vm);
                    self.jit.read(self.vm, module, slot, &mut rebuilt)
                }
                _ => self.read(frame, it, &mut rebuilt).ok(),
            };
            if let Some((value, _)) = found {
                copy(it.variable.name.clone(), it.variable.kind, value);
            }
        }
        let outer = self
            .jit
            .read_plain(frame, Slot::CONTEXT)
            .unwrap_or(Value::UNDEFINED);
        let context = Context::new(self.vm, outer, values.len() as u32);
        (0..)
            .zip(values.iter())
            .for_each(|(index, &value)| context.set(self.vm, index, value));
        let parent = frame
            .offset
            .and_then(|offset| frame.function.bytecode().scope_at(offset))
            .cloned();
        let scope = Some(Rc::new(Scope {
            kind: ScopeKind::Block,
            parent,
            has_context: true,
            variables,
        }));

        let script = self.jit.load(
            self.vm,
            SourceKind::Eval,
            "<expression>",
            text.to_owned(),
            Goal::Eval { scope, strict },
        );
        let result = script.and_then(|script| {
            let closure = self.jit.top_level(self.vm, &script, context.value());
            self.vm.call(closure, Value::UNDEFINED, &[])
        });
        let result = result.map_err(|_| self.vm.take_exception());
        self.handed_out.push(result.unwrap_or_else(|thrown| thrown));
        result
    }
}

fn is_object(variable: &Variable) -> bool {
    matches!(
        variable.kind,
        VariableKind::WithObject | VariableKind::EvalVariables
    )
}

/// A derived constructor has its `this` in a variable, which an arrow function may be the one to set.
fn has_own_receiver(frame: &VirtualFrame) -> bool {
    !matches!(
        frame.function.header().kind,
        FunctionKind::Arrow | FunctionKind::Eval | FunctionKind::DerivedConstructor
    )
}
