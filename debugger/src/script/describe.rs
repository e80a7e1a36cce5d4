//! From the engine's terms to the messages': positions, frames and slots.

use hotstep_bytecode::{Source, SourceId, Span};
use hotstep_engine::{
    self as engine, FrameSlot, Inspector, Location, Suspendable, Value, VirtualFrame, Vm,
    inspect_briefly,
};
use hotstep_messages::{
    Awaiter, Content, Excerpt, Frame, MovedSlot, Position, RebuiltFrame, Slot, SlotKind, SourceKey,
    Tier, shortened,
};
use hotstep_records::{self as records, CodeRecord, Isa, Place};

use super::objects::Objects;
use super::sources::Sources;

/// The characters of an excerpt before its span, and from there on.
const EXCERPT: (usize, usize) = (60, 100);

pub type ShowValue = fn(&mut Vm, Value) -> String;

pub fn position(source: &Source, offset: u32) -> Position {
    let at = source.line_column(offset);
    Position {
        file: source.name.clone(),
        source: SourceKey(source.id.0),
        line: at.line,
        column: at.column,
    }
}

/// Of a function's code.
pub fn tier(code: &CodeRecord) -> Tier {
    tier_of(code.tier().expect("a stub has no frames"))
}

pub fn tier_of(tier: records::Tier) -> Tier {
    match tier {
        records::Tier::Baseline => Tier::Baseline,
        records::Tier::Optimized => Tier::Optimized,
    }
}

pub fn frame(frame: &VirtualFrame) -> Frame {
    frame_at(
        frame.name(),
        frame.source(),
        frame.span(),
        frame.code(),
        frame.is_inlined(),
        frame.pc(),
    )
}

pub fn frame_at(
    name: &str,
    source: &Source,
    span: Span,
    code: &CodeRecord,
    inlined: bool,
    pc: u64,
) -> Frame {
    let end = source.line_column(span.end);
    Frame {
        function: name.to_owned(),
        start: position(source, span.start),
        end_line: end.line,
        end_column: end.column,
        tier: tier(code),
        inlined,
        pc: format!("{pc:#x}"),
        generated: None,
    }
}

impl Sources {
    /// As [`frame`], in the original if there is one.
    pub fn frame(&self, it: &VirtualFrame) -> Frame {
        self.original_frame(frame(it), it.function_span(), it.span())
    }

    /// `generated` is at `span`, in the function at `function`.
    pub fn original_frame(&self, generated: Frame, function: Span, span: Span) -> Frame {
        let id = SourceId(generated.start.source.0);
        let place = self.place(id, span);
        if !place.is_original() {
            return generated;
        }
        let end = place.source.line_column(place.span.end);
        Frame {
            function: self.function_name(id, function, &generated.function),
            start: place.position(),
            end_line: end.line,
            end_column: end.column,
            generated: Some(generated.start),
            ..generated
        }
    }

    pub fn awaiter(&self, inspector: &Inspector, activation: &Suspendable) -> Awaiter {
        let id = activation.function();
        let header = inspector.header(id);
        Awaiter {
            function: self.function_name(id.source, header.span, &header.display_name),
            position: self.place(id.source, activation.span()).position(),
        }
    }

    /// An optimized frame that is being left, beside what the baseline gets of it.
    pub fn rebuilt(
        &self,
        inspector: &mut Inspector,
        frame: &VirtualFrame,
        before_operation: bool,
    ) -> RebuiltFrame {
        let moved = shown_slots(inspector, frame, before_operation)
            .into_iter()
            .map(|it| {
                let home = it
                    .slot
                    .map(|slot| Location::Machine(Place::Stack(8 * slot.0)));
                let shown = slot(inspector, frame, it, inspect_briefly, None);
                MovedSlot {
                    to: home.map_or(shown.location.clone(), |at| {
                        location_name(frame.code().isa, at)
                    }),
                    name: shown.name,
                    kind: shown.kind,
                    content: shown.content,
                    from: shown.location,
                }
            });
        RebuiltFrame {
            slots: moved.collect(),
            optimized: self.frame(frame),
            resumes: self.place(frame.source().id, frame.resumption()).position(),
        }
    }
}

pub fn excerpt(source: &Source, span: Span) -> Excerpt {
    let line = source.line_span(source.line_of(span.start)).unwrap_or(span);
    let end = span.end.min(line.end);
    let text = |start, end| source.slice(Span { start, end });
    let (before, within) = (text(line.start, span.start), text(span.start, end));
    let room_after = EXCERPT
        .1
        .checked_sub(within.chars().take(EXCERPT.1 + 1).count());
    Excerpt {
        before: match before.char_indices().nth_back(EXCERPT.0) {
            Some((start, c)) => format!("…{}", &before[start + c.len_utf8()..]),
            None => before.to_owned(),
        },
        span: shortened(within, EXCERPT.1),
        after: room_after.map_or(String::new(), |room| shortened(text(end, line.end), room)),
    }
}

pub fn slots(
    inspector: &mut Inspector,
    frame: &VirtualFrame,
    before_operation: bool,
    show: ShowValue,
    mut objects: Option<&mut Objects>,
) -> Vec<Slot> {
    let slots = shown_slots(inspector, frame, before_operation).into_iter();
    slots
        .map(|it| slot(inspector, frame, it, show, objects.as_deref_mut()))
        .collect()
}

/// Once an operation has begun, its operands are its own: optimized code does not keep them, nor can a deopt bring
/// them back. So they are shown only `before_operation`.
pub fn shown_slots(
    inspector: &mut Inspector,
    frame: &VirtualFrame,
    before_operation: bool,
) -> Vec<FrameSlot> {
    let mut slots = inspector.slots(frame);
    if !before_operation {
        let variables = slots.partition_point(|slot| slot.kind != engine::SlotKind::Stack);
        slots.truncate(variables + frame.waiting_entries() as usize);
    }
    // An arrow function that never mentions `this` has none.
    slots.retain(|slot| slot.kind != engine::SlotKind::Receiver || slot.location.is_some());
    if frame.is_module() {
        // The user's own variables matter more than those that node passes to every file.
        slots.sort_by_key(|slot| {
            matches!(
                slot.kind,
                engine::SlotKind::Receiver | engine::SlotKind::Parameter
            )
        });
    }
    slots
}

pub fn slot(
    inspector: &mut Inspector,
    frame: &VirtualFrame,
    it: FrameSlot,
    show: ShowValue,
    objects: Option<&mut Objects>,
) -> Slot {
    let FrameSlot {
        name,
        kind,
        value,
        location,
        ..
    } = it;
    Slot {
        name: name.to_string(),
        kind: match kind {
            engine::SlotKind::Receiver => SlotKind::Receiver,
            engine::SlotKind::Parameter => SlotKind::Parameter,
            engine::SlotKind::Local => SlotKind::Local,
            engine::SlotKind::Context => SlotKind::Context,
            engine::SlotKind::Stack => SlotKind::Stack,
        },
        object: objects
            .zip(value.ok())
            .and_then(|(objects, value)| objects.offer(inspector, value)),
        content: match value {
            Ok(value) => Content::Value(show(inspector.vm(), value)),
            Err(why) => Content::Unavailable(why.to_owned()),
        },
        location: location.map_or("none".to_owned(), |at| location_name(frame.code().isa, at)),
    }
}

fn location_name(isa: Isa, location: Location) -> String {
    match location {
        Location::Machine(Place::Gpr(gpr)) => isa.gpr_name(gpr),
        Location::Machine(Place::Fpr(fpr)) => isa.fpr_name(fpr),
        Location::Machine(Place::Stack(offset)) => format!("[sp+{offset}]"),
        Location::Constant => "constant".to_owned(),
        Location::Removed => "removed".to_owned(),
        Location::Context { depth, index } => format!("context {depth}:{index}"),
        Location::Global => "global".to_owned(),
        Location::Written => "written".to_owned(),
        Location::Recalled => "recalled".to_owned(),
    }
}
