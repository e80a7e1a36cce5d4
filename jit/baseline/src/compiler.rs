//! The pass over the bytecode, and the two ways in which an operation reaches its slow path.

use hotstep_bytecode::{Bytecode, BytecodeOffset, Op};
use hotstep_codegen::{Abi, Emitter, Generic, Tables};
use hotstep_feedback::{Prepared, Site};
use hotstep_layout::Value;
use hotstep_masm::Width::W64;
use hotstep_masm::{Gpr, Label, Operand};
use hotstep_records::{BaselineSafepoint, CodeKind, InlineFrame, InlineId, Origin};
use smallvec::SmallVec;

use crate::frame::{Entry, VirtualFrame};
use crate::{Entries, Entry as WayIn};

pub struct Compiler<'c, 'm, 'a> {
    pub e: &'c mut Emitter<'m, 'a>,
    pub abi: &'static Abi,
    pub function: &'a Prepared,
    pub bytecode: &'a Bytecode,
    pub owner: u32,
    pub frame: VirtualFrame,
    pub offset: BytecodeOffset,
    /// The sites of this operation and the later ones.
    sites: &'a [Site],
    blocks: Vec<Label>,
    entries: Vec<WayIn>,
    /// Where the slow paths that are out of line return to.
    returns: Vec<(BytecodeOffset, Label)>,
}

impl<'c, 'm, 'a> Compiler<'c, 'm, 'a> {
    pub fn new(e: &'c mut Emitter<'m, 'a>, function: &'a Prepared, owner: u32) -> Self {
        let bytecode = &function.bytecode;
        Compiler {
            abi: e.abi,
            function,
            bytecode,
            owner,
            frame: VirtualFrame::stored(e.abi, bytecode.slot_count),
            offset: BytecodeOffset(0),
            sites: &function.feedback.sites,
            blocks: function
                .flow
                .block_starts
                .iter()
                .map(|_| e.new_label())
                .collect(),
            entries: vec![WayIn::default(); bytecode.ops.len()],
            returns: Vec::new(),
            e,
        }
    }

    pub fn compile(mut self) -> (Tables, Entries) {
        let flow = &self.function.flow;
        let frame_size = self.prologue();
        let mut next_block = 0;
        let mut fused = false;
        for (offset, op) in self.bytecode.iter() {
            let Some(depth) = flow.depth(offset) else {
                continue;
            };
            if std::mem::take(&mut fused) {
                continue;
            }
            self.offset = offset;
            while self.sites.first().is_some_and(|site| site.offset < offset) {
                self.sites = &self.sites[1..];
            }
            let starts_block = flow.block_starts.get(next_block) == Some(&offset);
            if starts_block {
                self.frame.flush(self.e);
                self.frame = VirtualFrame::stored(self.abi, self.bytecode.slot_count + depth);
                self.e.bind(self.blocks[next_block]);
            }
            self.e.set_origin(Origin {
                frame: InlineId::ROOT,
                offset: Some(offset),
            });
            self.e
                .comment_with(|| format!("@{} {}", offset.0, self.bytecode.describe(op)));
            let entry = &mut self.entries[offset.index()];
            (entry.at, entry.registers) = (self.e.offset(), self.frame.register_contents());
            if starts_block {
                let count = self.function.feedback.block_counts[next_block].as_ptr();
                self.e.count_block(count as usize, self.abi.operand(0));
                next_block += 1;
            }
            fused = op.is_test() && flow.is_fused_jump(self.bytecode, offset.next());
            self.operation(op, fused);
            if !op.falls_through() {
                self.frame = VirtualFrame::stored(self.abi, self.bytecode.slot_count);
            }
        }
        self.finish(frame_size)
    }

    fn finish(mut self, frame_size: u32) -> (Tables, Entries) {
        let safepoints = self
            .e
            .emit_out_of_line()
            .into_iter()
            .map(|safepoint| BaselineSafepoint {
                at: safepoint.at,
                offset: safepoint.origin.offset,
                live_slots: safepoint.tag.0,
            });
        let kind = CodeKind::Baseline(safepoints.collect());
        for (offset, label) in self.returns {
            self.entries[offset.index()].after =
                self.e.label_offset(label).expect("slow paths are emitted");
        }
        // A return address must lie inside the code, even that of a last call that never returns.
        self.e.trap();
        let frames = vec![InlineFrame {
            function: self.function.id,
            call: None,
        }];
        (
            Tables {
                frame_size,
                frames,
                kind,
            },
            Entries(self.entries.into()),
        )
    }

    fn operation(&mut self, op: Op, fused: bool) {
        let e = &mut *self.e;
        match op {
            Op::Statement | Op::Debugger if e.options.observable && !e.options.omits_stops => {
                e.stop_site(InlineId::ROOT, self.offset, self.frame.safepoint_tag());
            }
            Op::Statement | Op::Debugger | Op::LoopHeader => {}

            Op::Undefined => self.frame.push_constant(e, Value::UNDEFINED),
            Op::Null => self.frame.push_constant(e, Value::NULL),
            Op::Boolean(b) => self.frame.push_constant(e, b.into()),
            Op::Empty => self.frame.push_constant(e, Value::EMPTY),
            Op::Int32(n) => self.frame.push_constant(e, n.into()),
            Op::Constant(index) => self
                .frame
                .push_constant(e, self.function.constants[index.0 as usize]),
            Op::Pop => self.frame.discard(1),
            Op::Pick(above) => self.frame.push_copy(e, self.frame.peek(above)),
            Op::Put(above) => {
                let value = self.frame.pop();
                self.frame.overwrite(e, above, value);
            }

            Op::GetLocal(slot) => self
                .frame
                .push_copy(e, Entry::Stored(self.frame.slot(slot))),
            Op::SetLocal(slot) => self.set_local(slot),
            Op::GetContext(slot) => self.get_context(slot),
            Op::SetContext(slot) => self.set_context(slot),
            Op::PushContext(slots) => self.push_context(slots),
            Op::PopContext => self.pop_context(),
            Op::GetField(index) => self.get_field(index),
            Op::SetField(index) => self.set_field(index),
            Op::GetGlobal(_) | Op::GetGlobalOrUndefined(_) => self.get_global(),
            Op::SetGlobal(_) => self.set_global(),
            Op::CheckInitialized(_) | Op::CoerceReceiver | Op::PrepareKey => {
                self.check_or_convert(op)
            }

            Op::Binary(op) => self.binary(op),
            Op::Unary(op) => self.unary(op),
            Op::Compare(_) | Op::TypeOfIs(_) | Op::IsNullish if fused => self.test_and_jump(op),
            Op::Compare(_) | Op::TypeOfIs(_) | Op::IsNullish | Op::Not => self.test_for_value(op),

            Op::Call(count) | Op::New(count) | Op::Construct(count) => self.call(op, count.into()),
            Op::Return => self.return_(),

            Op::Jump(target) => self.jump(target),
            Op::JumpIfTrue(target) => self.jump_on_truth(true, self.label(target)),
            Op::JumpIfFalse(target) => self.jump_on_truth(false, self.label(target)),
            Op::Switch(table) => self.switch(&self.bytecode.switches[table as usize]),
            Op::JumpLoop(header) => self.jump_loop(header),
            Op::Catch => self.catch(),

            _ => self.generic(),
        }
    }

    pub fn label(&self, block_start: BytecodeOffset) -> Label {
        self.blocks[self.function.flow.block_of(block_start)]
    }

    pub fn site(&self) -> &'a Site {
        let site = &self.sites[0];
        debug_assert_eq!(site.offset, self.offset);
        site
    }

    /// Marks the return address of the operation's call, which was just emitted.
    pub fn returned(&mut self) {
        self.e.safepoint(self.frame.safepoint_tag());
        self.entries[self.offset.index()].after = self.e.offset();
    }

    /// Runs the whole operation through its slow path, or the inline cache in front of that.
    pub fn generic(&mut self) {
        let site = self.site();
        let generic =
            Generic::of(site.op).expect("an operation without a fast path has a slow path");
        let (pops, pushes) = site.op.stack_effect();
        let mut operands = SmallVec::<[Entry; 3]>::new();
        if generic.in_memory {
            self.frame.flush(self.e);
            self.e
                .lea(self.abi.operand(0), self.frame.home(pops as i32 - 1));
        } else {
            operands.extend((0..pops).rev().map(|above| self.frame.peek(above)));
            self.frame.discard(pops);
            self.frame.flush(self.e);
        }
        if generic.takes_context {
            operands.push(Entry::Stored(self.context()));
        }
        call_slow_path(self.e, site, operands.into_iter().map(Operand::from));
        self.returned();
        if generic.in_memory {
            self.frame.discard(pops);
        }
        if pushes == 1 {
            self.frame.push(self.e, Entry::InRegister(self.abi.result));
        }
    }

    /// The label of the operation's slow path, out of line. Its operands have been popped, and are here when it is
    /// taken. `rejoin` starts with the result in its register, and every entry of the frame in memory alone.
    pub fn slow_path_with<const N: usize>(
        &mut self,
        operands: [Operand; N],
        rejoin: impl FnOnce(&mut Emitter, &VirtualFrame) + 'a,
    ) -> Label {
        let (site, frame, returned) = (self.site(), self.frame.clone(), self.e.new_label());
        self.returns.push((self.offset, returned));
        self.e.out_of_line("slow path", move |e| {
            frame.write_back(e);
            call_slow_path(e, site, operands);
            e.safepoint(frame.safepoint_tag());
            e.bind(returned);
            rejoin(e, &frame);
        })
    }

    /// Emits `fast`, which jumps to the label that it gets if it cannot cope, and else leaves the result in `result`.
    /// That is a free register, which may be an operand's, and is pushed.
    pub fn with_slow_path<const N: usize>(
        &mut self,
        operands: [Operand; N],
        result: Option<Gpr>,
        fast: impl FnOnce(&mut Emitter, Label),
    ) {
        let done = self.e.new_label();
        let slow = self.slow_path_with(operands, move |e, frame| {
            if let Some(result) = result {
                let returned = e.abi.result;
                e.mov(W64, result, returned);
            }
            frame.reload(e);
            e.jump(done);
        });
        fast(self.e, slow);
        self.e.bind(done);
        if let Some(result) = result {
            self.frame.push(self.e, Entry::InRegister(result));
        }
    }
}

/// No operand may be in the register of an earlier one.
fn call_slow_path(e: &mut Emitter, site: &Site, operands: impl IntoIterator<Item = Operand>) {
    let abi = e.abi;
    for (index, operand) in operands.into_iter().enumerate() {
        e.mov(W64, abi.operand(index), operand);
    }
    e.mov(W64, abi.site(), site.address());
    e.call_routine(
        Generic::of(site.op)
            .expect("the operation has a slow path")
            .path,
    );
}
