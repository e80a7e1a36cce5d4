//! Installed code: finding it by address, and taking it out of use.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use hotstep_codegen::Compiled;
use hotstep_layout::{ShapeId, Value};
use hotstep_masm::{ArenaError, CodeArena, CodeBlock, call_size};
use hotstep_records::{CodeId, CodeKind, CodeOffset, CodeRecord, Event, Isa, OptimizedTables};
use hotstep_runtime::Vm;

use crate::Jit;
use crate::function::Function;
use crate::stack::Spot;

pub(crate) struct Code {
    pub record: Rc<CodeRecord>,
    /// The function of each of the record's frames. None for the stubs.
    pub functions: Vec<Rc<Function>>,
    /// What optimized code holds in its instructions.
    pub values: Vec<Value>,
    pub shapes: Vec<ShapeId>,
    /// No call or loop enters it any more.
    pub is_retired: Cell<bool>,
    /// Why frames that are in it must leave it too.
    pub broken: RefCell<Option<Rc<str>>>,
    /// What each stop site calls; zero for nothing.
    pub armed: RefCell<Vec<usize>>,
}

/// What optimized code keeps alive.
#[derive(Default)]
pub(crate) struct Embedded {
    pub values: Vec<Value>,
    pub shapes: Vec<ShapeId>,
}

impl Code {
    pub fn address(&self) -> usize {
        self.record.address as usize
    }

    pub fn pc(&self, offset: CodeOffset) -> usize {
        self.address() + offset.0 as usize
    }

    pub fn is_optimized(&self) -> bool {
        matches!(self.record.kind, CodeKind::Optimized(_))
    }

    pub fn optimized(&self) -> &OptimizedTables {
        match &self.record.kind {
            CodeKind::Optimized(tables) => tables,
            _ => panic!("the code is not optimized"),
        }
    }

    /// The address of an exit's entry in the jump table.
    pub fn exit_entry(&self, exit: u32) -> usize {
        self.pc(self.optimized().jump_table) + (exit * call_size(Isa::HOST)) as usize
    }

    /// The exit whose entry starts at `pc`, if that is in the jump table or just past it.
    pub fn exit_at(&self, pc: usize) -> Option<u32> {
        let tables = self.optimized();
        let index = pc.checked_sub(self.pc(tables.jump_table))? / call_size(Isa::HOST) as usize;
        (index <= tables.exits.len()).then_some(index as u32)
    }
}

pub(crate) struct CodeSpace {
    pub arena: CodeArena,
    /// In the order of their ids. The stubs are first.
    pub all: Vec<Rc<Code>>,
    by_address: Vec<(CodeBlock, Rc<Code>)>,
    next_id: CodeId,
}

impl CodeSpace {
    pub fn new() -> Result<CodeSpace, ArenaError> {
        Ok(CodeSpace {
            arena: CodeArena::new()?,
            all: Vec::new(),
            by_address: Vec::new(),
            next_id: CodeId(0),
        })
    }

    pub fn range(&self) -> Range<usize> {
        self.arena.range()
    }

    /// The code that a return address is in.
    pub fn returning_to(&self, pc: usize) -> Option<&Rc<Code>> {
        let (block, code) = self.by_address[..self.count_below(pc)].last()?;
        (pc <= block.range().end).then_some(code)
    }

    fn count_below(&self, address: usize) -> usize {
        self.by_address
            .partition_point(|(block, _)| block.address() < address)
    }

    /// None if it has been freed.
    pub fn find(&self, id: CodeId) -> Option<&Rc<Code>> {
        let index = self.all.binary_search_by_key(&id, |code| code.record.id);
        Some(&self.all[index.ok()?])
    }

    /// Frees code, and gives it in the order of its ids.
    pub fn remove(&mut self, is_dead: impl Fn(&Code) -> bool) -> Vec<Rc<Code>> {
        for (block, _) in self.by_address.extract_if(.., |(_, code)| is_dead(code)) {
            self.arena.free(block);
        }
        self.all.extract_if(.., |code| is_dead(code)).collect()
    }
}

impl Jit {
    /// `foreign` is the same compilation for [`Jit::foreign`].
    pub(crate) fn install(
        &self,
        compiled: Compiled,
        foreign: Option<Compiled>,
        embedded: Embedded,
    ) -> Result<Rc<Code>, ArenaError> {
        let Compiled {
            code: assembled,
            mut record,
        } = compiled;
        let Embedded { values, shapes } = embedded;
        let mut space = self.code.borrow_mut();
        let block = space.arena.install(&assembled)?;
        (record.id, record.address) = (space.next_id, block.address() as u64);
        space.next_id.0 += 1;
        if self.options.details {
            record.bytes = space
                .arena
                .read(block.address()..block.address() + assembled.len())
                .to_vec();
        }
        let code = Rc::new(Code {
            functions: record
                .frames
                .iter()
                .map(|frame| self.function_by_id(frame.function))
                .collect(),
            armed: RefCell::new(vec![0; record.stop_sites.len()]),
            record: Rc::new(record),
            values: values.into_iter().map(|value| self.root(value)).collect(),
            shapes,
            is_retired: Cell::new(false),
            broken: RefCell::default(),
        });
        let place = space.count_below(block.address());
        space.by_address.insert(place, (block, code.clone()));
        space.all.push(code.clone());
        drop(space);
        self.arm(std::slice::from_ref(&code));
        self.extend_step(None);
        self.emit(|| {
            Event::CodeInstalled(match self.foreign.get().zip(foreign) {
                Some((target, compiled)) => Rc::new(target.place(compiled, code.record.id)),
                None => code.record.clone(),
            })
        });
        Ok(code)
    }

    pub(crate) fn code_by_id(&self, id: CodeId) -> Rc<Code> {
        self.code
            .borrow()
            .find(id)
            .expect("the code is installed")
            .clone()
    }

    /// Stops entering optimized code. It is still right, so frames that are in it go on.
    pub(crate) fn retire(&self, code: &Code, cause: &str) {
        if !code.is_retired.replace(true) {
            self.forget_optimized(code);
            self.ageing.borrow_mut().retirements += 1;
            self.emit(|| Event::CodeInvalidated {
                code: code.record.id,
                cause: cause.to_owned(),
            });
        }
    }

    /// Retires optimized code that is no longer right, and has each frame that is in it return to a lazy exit.
    pub(crate) fn invalidate(&self, vm: &Vm, code: &Code, cause: &Rc<str>) {
        if code.broken.borrow().is_some() {
            return;
        }
        code.broken.replace(Some(cause.clone()));
        self.retire(code, cause);
        for frame in self
            .frames(vm)
            .filter(|frame| frame.code.record.id == code.record.id)
        {
            if let Spot::Safepoint(index) = frame.spot {
                let exit = code.optimized().safepoints[index].exit;
                let exit = exit.expect("a call that can break an assumption has a lazy exit");
                self.set_return_address(frame.callee_fp, code.exit_entry(exit));
            }
        }
    }
}
