//! The assembler as the tiers use it: it knows the pinned registers, keeps positions, comments and safepoints, and
//! holds slow paths back until the main line is done.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use hotstep_masm::{Assembled, Label, Masm, Mem, assemble};
use hotstep_records::{
    CodeId, CodeKind, CodeOffset, CodeRecord, InlineFrame, InlineId, Origin, StopSite, entry_at,
};

use crate::{Abi, CodeOptions, Stubs};

/// Code that is ready to be installed.
pub struct Compiled {
    pub code: Assembled,
    pub record: CodeRecord,
}

/// The parts of a code record that only a tier can give.
pub struct Tables {
    pub frame_size: u32,
    pub frames: Vec<InlineFrame>,
    pub kind: CodeKind,
}

/// What a tier wants to remember about a safepoint, in a numbering of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SafepointTag(pub u32);

#[derive(Clone, Copy, Debug)]
pub struct EmittedSafepoint {
    /// The return address.
    pub at: CodeOffset,
    pub origin: Origin,
    pub tag: SafepointTag,
}

type OutOfLine<'a> = Box<dyn FnOnce(&mut Emitter<'_, 'a>) + 'a>;

/// All of [`Masm`]'s methods work on it too. No method changes a register that it was not given.
pub struct Emitter<'m, 'a> {
    masm: &'m mut Masm,
    pub abi: &'static Abi,
    pub options: CodeOptions,
    pub stubs: &'a Stubs,
    origin: Origin,
    positions: Vec<(CodeOffset, Origin)>,
    comments: Vec<(CodeOffset, Cow<'static, str>)>,
    pub(crate) stop_sites: Vec<StopSite>,
    safepoints: Vec<EmittedSafepoint>,
    out_of_line: Vec<(Label, Origin, &'static str, OutOfLine<'a>)>,
}

const PROLOGUE: Origin = Origin {
    frame: InlineId::ROOT,
    offset: None,
};

/// Emits one piece of code. `emit` may run more than once (see [`assemble`]), and must end with
/// [`Emitter::emit_out_of_line`] before it builds its tables.
pub fn emit_code<'a, T>(
    options: CodeOptions,
    stubs: &'a Stubs,
    mut emit: impl FnMut(&mut Emitter<'_, 'a>) -> (Tables, T),
) -> (Compiled, T) {
    let (code, (tables, extra, mut positions, comments, stop_sites)) =
        assemble(options.isa, |masm| {
            let mut emitter = Emitter {
                masm,
                abi: Abi::of(options.isa),
                options,
                stubs,
                origin: PROLOGUE,
                positions: Vec::from_iter(options.positions.then_some((CodeOffset(0), PROLOGUE))),
                comments: Vec::new(),
                stop_sites: Vec::new(),
                safepoints: Vec::new(),
                out_of_line: Vec::new(),
            };
            let (tables, extra) = emit(&mut emitter);
            assert!(
                emitter.out_of_line.is_empty(),
                "a slow path was never emitted"
            );
            (
                tables,
                extra,
                emitter.positions,
                emitter.comments,
                emitter.stop_sites,
            )
        });
    if tables.frames.is_empty() {
        positions.clear();
    }
    for trampoline in code.trampolines() {
        let origin = entry_at(&positions, trampoline.origin).copied();
        positions.pop_if(|(start, _)| *start == trampoline.start);
        positions.extend(origin.map(|origin| (trampoline.start, origin)));
    }
    let record = CodeRecord {
        id: CodeId::default(),
        address: 0,
        isa: options.isa,
        size: code.len() as u32,
        bytes: Vec::new(),
        frame_size: tables.frame_size,
        kind: tables.kind,
        frames: tables.frames,
        positions,
        comments,
        unwind: code.unwind_rules().to_vec(),
        stop_sites,
    };
    (Compiled { code, record }, extra)
}

impl<'a> Emitter<'_, 'a> {
    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Says what the code from here on belongs to.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
        if self.options.positions {
            let at = self.offset();
            self.positions.pop_if(|(start, _)| *start == at);
            if self.positions.last().map(|&(_, last)| last) != Some(origin) {
                self.positions.push((at, origin));
            }
        }
    }

    pub fn comment(&mut self, text: &'static str) {
        self.comment_with(|| text);
    }

    /// `text` runs only if comments are kept.
    pub fn comment_with<T: Into<Cow<'static, str>>>(&mut self, text: impl FnOnce() -> T) {
        if self.options.comments {
            self.comments.push((self.masm.offset(), text().into()));
        }
    }

    /// Marks the call that was just emitted.
    pub fn safepoint(&mut self, tag: SafepointTag) {
        self.safepoints.push(EmittedSafepoint {
            at: self.masm.offset(),
            origin: self.origin,
            tag,
        });
    }

    /// The label of a slow path, which `emit` writes later, under the current origin. It must not fall off its end.
    pub fn out_of_line(
        &mut self,
        comment: &'static str,
        emit: impl FnOnce(&mut Emitter<'_, 'a>) + 'a,
    ) -> Label {
        let label = self.new_label();
        self.out_of_line
            .push((label, self.origin, comment, Box::new(emit)));
        label
    }

    /// Emits the slow paths, and gives every safepoint so far, in order.
    pub fn emit_out_of_line(&mut self) -> Vec<EmittedSafepoint> {
        // A slow path may have one of its own.
        while !self.out_of_line.is_empty() {
            for (label, origin, comment, emit) in std::mem::take(&mut self.out_of_line) {
                self.set_origin(origin);
                self.comment(comment);
                self.bind(label);
                emit(self);
            }
        }
        std::mem::take(&mut self.safepoints)
    }

    /// A field of the `VmState`, by its `offset_of!`.
    pub fn state(&self, offset: usize) -> Mem {
        Mem::at(self.abi.vm, offset as i32)
    }
}

impl Deref for Emitter<'_, '_> {
    type Target = Masm;

    fn deref(&self) -> &Masm {
        self.masm
    }
}

impl DerefMut for Emitter<'_, '_> {
    fn deref_mut(&mut self) -> &mut Masm {
        self.masm
    }
}
