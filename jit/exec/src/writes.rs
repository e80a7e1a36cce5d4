//! A debugger's writes to a script that waits for it.
//!
//! An optimized frame cannot be written: a variable may share its register with others, or be a constant. So the new
//! value waits here, where the frame reader finds it, until the lazy deopt that the write causes has rebuilt the frame.

use std::cell::RefCell;
use std::rc::Rc;

use hotstep_bytecode::{Home, Slot, SourceKind, VariableKind};
use hotstep_layout::Value;
use hotstep_records::{CodeId, InlineId, Tier};
use hotstep_runtime::{Context, Rooted, Vm};

use crate::code::Code;
use crate::evaluate::Copies;
use crate::inspector::visible_variables;
use crate::{Completion, Inspector, Jit, VirtualFrame};

struct Write {
    fp: usize,
    frame: InlineId,
    slot: Slot,
    /// A list of one.
    value: Rooted,
}

#[derive(Default)]
pub(crate) struct Writes {
    pending: RefCell<Vec<Write>>,
    /// The code that was given up for a write.
    broken: RefCell<Vec<CodeId>>,
}

impl Writes {
    pub fn find(&self, frame: &VirtualFrame, slot: Slot) -> Option<Value> {
        let place = (frame.machine.fp, frame.state()?.frame, slot);
        let pending = self.pending.borrow();
        let write = pending
            .iter()
            .rfind(|it| (it.fp, it.frame, it.slot) == place)?;
        Some(write.value[0])
    }

    /// The frame at `fp` has been rebuilt or is to go on, and those that it called are gone.
    pub fn settle(&self, fp: usize) {
        self.pending.borrow_mut().retain(|write| write.fp > fp);
    }

    pub fn broke(&self, code: CodeId) -> bool {
        self.broken.borrow().contains(&code)
    }
}

impl Jit {
    fn write(&self, vm: &mut Vm, frame: &VirtualFrame, slot: Slot, value: Value) {
        let Some(state) = frame.state() else {
            return self.set_stack_word(frame.machine.word(slot.0), value.bits());
        };
        let mut write = Write {
            fp: frame.machine.fp,
            frame: state.frame,
            slot,
            value: vm.list(),
        };
        write.value.push(value);
        self.writes.pending.borrow_mut().push(write);
    }
}

impl Inspector<'_> {
    /// Assigns to a variable, be it a `const`, or to a property. What `expression` assigns is kept too. All optimized code
    /// that could miss a write is given up.
    pub fn assign(
        &mut self,
        frame: Option<&VirtualFrame>,
        target: &str,
        expression: &str,
    ) -> Completion {
        // In sloppy code, a misspelt name would make a global, and a read-only property would pass in silence.
        let text = format!("'use strict'; {target} = ({expression}\n)");
        let cause: Rc<str> = format!("the debugger set `{target}`").into();
        // A caller expects its callee to change the heap, but a stop site keeps what it has loaded.
        if let Some(innermost) = self.jit.frames(self.vm).next() {
            self.give_up(&innermost.code, &cause);
        }
        let (mut copies, constants) = (self.copy_variables(frame), self.assigned_once(frame));
        let unlocked = frame.and_then(|frame| self.unlock(&mut copies, frame, target));
        let (completion, context) = self.run_with(&copies, frame, &text);
        if let Some((copy, holder, index)) = unlocked.filter(|_| completion.is_ok()) {
            holder.set(self.vm, index, context.get(copy));
        }
        // An object that the optimizer removed may have been changed too.
        for code in self.jit.removed.settle() {
            self.give_up(&code, &cause);
        }
        for (index, owner, slot) in &copies.originals {
            let value = context.get(*index);
            if value != copies.values[*index as usize] {
                self.jit.write(self.vm, owner, *slot, value);
                self.give_up(&owner.machine.code, &cause);
            }
        }
        if let Some(frame) = frame.filter(|_| *self.assigned_once(frame) != *constants) {
            // Only the same file, and `eval` code, can name those variables.
            let is_near = |code: &Rc<Code>| {
                let mut sources = code.functions.iter().map(|it| &it.script().source);
                frame.source().kind == SourceKind::Eval
                    || sources.any(|it| it.id == frame.source().id || it.kind == SourceKind::Eval)
            };
            let all = self.jit.code.borrow().all.clone();
            all.into_iter()
                .filter(is_near)
                .for_each(|code| self.give_up(&code, &cause));
        }
        completion
    }

    /// If `name` is a `const`, gives it a copy that is a `let`. For one in a context, says which copy goes back where.
    /// A module's cell stays locked, since the name may be an import.
    fn unlock(
        &mut self,
        copies: &mut Copies,
        frame: &VirtualFrame,
        name: &str,
    ) -> Option<(u32, Context, u32)> {
        let it = visible_variables(frame)
            .into_iter()
            .find(|it| &*it.variable.name == name && it.variable.kind == VariableKind::Const)?;
        if let Some(copy) = copies.variables.iter_mut().find(|copy| &*copy.name == name) {
            copy.kind = VariableKind::Let;
        }
        let (holder, index) = self
            .field(frame, &it)
            .filter(|_| matches!(it.variable.home, Home::Context(_)))?;
        Some((
            copies.add(name.into(), VariableKind::Let, holder.get(index)),
            holder,
            index,
        ))
    }

    /// The values of the context slots in scope that the optimizer may take for constants.
    fn assigned_once(&mut self, frame: Option<&VirtualFrame>) -> Rooted {
        let mut values = self.vm.list();
        if let Some(frame) = frame {
            let variables = visible_variables(frame)
                .into_iter()
                .filter(|it| it.variable.assigned_once);
            let fields = variables.filter_map(|it| self.field(frame, &it));
            values.extend(fields.map(|(context, index)| context.get(index)));
        }
        values
    }

    /// The innermost frames go on in the baseline, where no call is inlined.
    pub fn leave_optimized_code(&mut self, cause: &str) {
        const MACHINE_FRAMES: usize = 16;
        let frames: Vec<_> = self.jit.frames(self.vm).take(MACHINE_FRAMES).collect();
        let cause = cause.into();
        (frames.iter()).for_each(|frame| self.give_up(&frame.code, &cause));
    }

    fn give_up(&mut self, code: &Code, cause: &Rc<str>) {
        if code.record.tier() == Some(Tier::Optimized) && code.broken.borrow().is_none() {
            self.jit.writes.broken.borrow_mut().push(code.record.id);
            self.jit.invalidate(self.vm, code, cause);
        }
    }
}
