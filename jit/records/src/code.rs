//! The record of one piece of machine code. Every table is sorted by code offset.

use std::borrow::Cow;

use hotstep_bytecode::{BytecodeOffset, FunctionId};
use serde::{Deserialize, Serialize};

use crate::{CodeOffset, Isa, OptimizedTables, UnwindRule};

/// Counts pieces of code in the order in which a run installs them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct CodeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Baseline,
    Optimized,
}

/// An index into [`CodeRecord::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InlineId(pub u32);

impl InlineId {
    /// The function that was compiled.
    pub const ROOT: InlineId = InlineId(0);
}

/// An operation in one of the functions that a piece of code holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub frame: InlineId,
    /// `None` in a prologue.
    pub offset: Option<BytecodeOffset>,
}

/// The compiled function, or one inlined copy of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineFrame {
    pub function: FunctionId,
    /// The call that was inlined, in an earlier frame.
    pub call: Option<Origin>,
}

/// A patchable spot at a stop point. Armed, it is a call, and the safepoint at its end describes the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StopSite {
    pub at: CodeOffset,
    pub frame: InlineId,
    pub offset: BytecodeOffset,
}

/// Where a call from baseline code returns to. Slot `n` of a baseline frame is `8 * n` bytes above its stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BaselineSafepoint {
    pub at: CodeOffset,
    /// `None` in the prologue.
    pub offset: Option<BytecodeOffset>,
    /// So many slots, from the first, hold values.
    pub live_slots: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CodeKind {
    /// Shared routines, each with the offset at which it starts.
    Stubs(Vec<(CodeOffset, String)>),
    Baseline(Vec<BaselineSafepoint>),
    Optimized(Box<OptimizedTables>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CodeRecord {
    /// The compilers leave this and the address zero; installing the code sets them.
    pub id: CodeId,
    pub address: u64,
    pub isa: Isa,
    pub size: u32,
    /// The instructions, with no stop site armed. Empty unless a tool asked for details.
    pub bytes: Vec<u8>,
    /// From the stack pointer to the frame pointer, in bytes.
    pub frame_size: u32,
    pub kind: CodeKind,
    /// Empty for stubs, as are the positions.
    pub frames: Vec<InlineFrame>,
    /// Each holds up to the next. The first is at offset 0, so every pc has one. Empty unless a tool asked for details.
    pub positions: Vec<(CodeOffset, Origin)>,
    /// Empty unless a tool asked for comments.
    pub comments: Vec<(CodeOffset, Cow<'static, str>)>,
    /// Each holds up to the next.
    pub unwind: Vec<(CodeOffset, UnwindRule)>,
    pub stop_sites: Vec<StopSite>,
}

/// The entry of a table that holds at `at`: the last that starts at or before it.
pub fn entry_at<K: Ord + Copy, V>(table: &[(K, V)], at: K) -> Option<&V> {
    let after = table.partition_point(|(start, _)| *start <= at);
    table[..after].last().map(|(_, value)| value)
}

impl CodeRecord {
    /// `None` for stubs.
    pub fn tier(&self) -> Option<Tier> {
        match self.kind {
            CodeKind::Stubs(_) => None,
            CodeKind::Baseline(_) => Some(Tier::Baseline),
            CodeKind::Optimized(_) => Some(Tier::Optimized),
        }
    }

    /// The function that was compiled; `None` for stubs.
    pub fn function(&self) -> Option<FunctionId> {
        self.frames.first().map(|frame| frame.function)
    }

    pub fn offset_of(&self, pc: u64) -> Option<CodeOffset> {
        let offset = pc.checked_sub(self.address)?;
        (offset < u64::from(self.size)).then_some(CodeOffset(offset as u32))
    }

    pub fn stub_at(&self, at: CodeOffset) -> Option<&str> {
        match &self.kind {
            CodeKind::Stubs(names) => entry_at(names, at).map(String::as_str),
            _ => None,
        }
    }

    /// The source of the instruction at `at`. For a return address, ask for the byte before it.
    pub fn origin_at(&self, at: CodeOffset) -> Option<Origin> {
        entry_at(&self.positions, at).copied()
    }

    /// An operation, then the inlined calls that lead to it, outwards.
    pub fn inline_stack(
        &self,
        origin: Origin,
    ) -> impl Iterator<Item = (FunctionId, Option<BytecodeOffset>)> {
        let frame = |origin: &Origin| self.frames.get(origin.frame.0 as usize);
        // A call is always in an earlier frame. Checking that keeps a damaged trace from looping.
        let caller =
            move |inner: &Origin| frame(inner)?.call.filter(|call| call.frame < inner.frame);
        std::iter::successors(Some(origin), caller)
            .map_while(move |at| Some((frame(&at)?.function, at.offset)))
    }
}
