//! Safepoints, guards and frame states, in words.

use hotstep_bytecode::{BytecodeOffset, Slot};
use hotstep_layout::Value;
use hotstep_records::{
    CodeKind, CodeRecord, Exit, FrameState, FunctionRecord, OptimizedTables, Origin, Place, Point,
    Representation, StateValue, ValueId,
};

use crate::lines::{Notes, describe_origin};
use crate::text::printable;
use crate::{Catalog, Detail, LineKind};

pub(crate) fn add_notes(notes: &mut Notes, catalog: &Catalog, code: &CodeRecord, detail: Detail) {
    match &code.kind {
        CodeKind::Baseline(safepoints) if detail == Detail::Full => {
            for safepoint in safepoints {
                notes.add(
                    safepoint.at,
                    LineKind::Safepoint,
                    format!("safepoint: {} live slots", safepoint.live_slots),
                );
            }
        }
        CodeKind::Optimized(tables) => Optimized {
            catalog,
            code,
            tables,
        }
        .add_notes(notes, detail),
        _ => {}
    }
}

/// For each exit, whether it is a safepoint's and not a guard's.
pub(crate) fn lazy_exits(tables: &OptimizedTables) -> Vec<bool> {
    let mut lazy = vec![false; tables.exits.len()];
    for exit in tables
        .safepoints
        .iter()
        .filter_map(|safepoint| safepoint.exit)
    {
        lazy[exit as usize] = true;
    }
    lazy
}

struct Optimized<'a> {
    catalog: &'a Catalog,
    code: &'a CodeRecord,
    tables: &'a OptimizedTables,
}

impl Optimized<'_> {
    fn add_notes(&self, notes: &mut Notes, detail: Detail) {
        let exits = self
            .tables
            .exits
            .iter()
            .enumerate()
            .zip(lazy_exits(self.tables));
        for ((number, exit), _) in exits.filter(|(_, lazy)| !lazy) {
            let hoisted = if exit.hoisted { "hoisted from" } else { "at" };
            let origin = describe_origin(self.catalog, self.code, exit.origin);
            let text = format!(
                "guard: {}, {hoisted} {origin} (exit{number}, node {})",
                exit.reason.name(),
                exit.node
            );
            notes.add(exit.at, LineKind::Guard, text);
            if detail == Detail::Full {
                self.attach_states(notes, exit);
            }
        }
        if detail == Detail::Brief {
            return;
        }
        for safepoint in &self.tables.safepoints {
            let slots: Vec<_> = safepoint
                .pointers
                .iter()
                .map(|word| self.place(Place::Stack(8 * word)))
                .collect();
            let mut text = format!(
                "safepoint: roots {}",
                if slots.is_empty() {
                    "none".to_owned()
                } else {
                    slots.join(" ")
                }
            );
            if let Some(handler) = safepoint.handler {
                text += &format!(
                    ", throws to {:#x}",
                    self.code.address + u64::from(handler.0)
                );
            }
            match safepoint.exit {
                Some(number) => {
                    notes.add(
                        safepoint.at,
                        LineKind::Safepoint,
                        format!("{text} (lazy exit{number})"),
                    );
                    self.attach_states(notes, &self.tables.exits[number as usize]);
                }
                None => notes.add(safepoint.at, LineKind::Safepoint, text),
            }
        }
    }

    fn attach_states(&self, notes: &mut Notes, exit: &Exit) {
        for state in self.tables.state_chain(exit.state) {
            notes.attach(LineKind::FrameState, self.state(state, exit.point));
        }
    }

    /// Leaves out dead slots.
    fn state(&self, state: &FrameState, point: Point) -> String {
        let id = self.code.frames[state.frame.0 as usize].function;
        let function = self.catalog.function(id);
        let slots = (0..)
            .map(Slot)
            .zip(self.tables.slots(state))
            .filter_map(|(slot, value)| {
                let value = self.value(value, point)?;
                Some(format!(
                    "{}={value}",
                    slot_name(function, slot, state.offset)
                ))
            });
        let origin = describe_origin(
            self.catalog,
            self.code,
            Origin {
                frame: state.frame,
                offset: Some(state.offset),
            },
        );
        format!(
            "state of {} at {origin}: {}",
            self.catalog.function_name(id),
            slots.collect::<Vec<_>>().join(" ")
        )
    }

    fn value(&self, id: ValueId, point: Point) -> Option<String> {
        Some(match self.tables.value(id) {
            StateValue::Dead => return None,
            StateValue::Constant(bits) => format!("{:?}", Value::from_bits(*bits)),
            StateValue::Live { representation, .. } => {
                let place = self
                    .tables
                    .place(id, point)
                    .map_or_else(|| "<nowhere>".to_owned(), |place| self.place(place));
                place
                    + match representation {
                        Representation::Tagged => "",
                        Representation::Int32 => ":int32",
                        Representation::Uint32 => ":uint32",
                        Representation::Boolean => ":boolean",
                        Representation::Double => ":double",
                        Representation::Word => ":word",
                    }
            }
            StateValue::Computed { operator, .. } => format!("<{operator:?}, to compute again>"),
            StateValue::Arguments { .. } => "<arguments, not allocated>".to_owned(),
            StateValue::BigInt { .. } | StateValue::WideBigInt { .. } => {
                "<BigInt, not allocated>".to_owned()
            }
            StateValue::Rest(_) => "<rest array, not allocated>".to_owned(),
            StateValue::Removed { .. } | StateValue::Contents(_) => {
                "<object, not allocated>".to_owned()
            }
        })
    }

    fn place(&self, place: Place) -> String {
        match place {
            Place::Gpr(register) => self.code.isa.gpr_name(register),
            Place::Fpr(register) => self.code.isa.fpr_name(register),
            Place::Stack(offset) => format!("[sp+{offset:#x}]"),
        }
    }
}

/// What is no variable gets a name that no variable can have.
fn slot_name(function: Option<&FunctionRecord>, slot: Slot, offset: BytecodeOffset) -> String {
    let mut variables = function.iter().flat_map(|function| &function.variables);
    let variable =
        variables.find(|variable| variable.slot == slot && variable.scope.contains(&offset));
    let depth = function.and_then(|function| slot.0.checked_sub(function.slot_count));
    match (slot, variable, depth) {
        (Slot::CALLEE, ..) => "%callee".to_owned(),
        (Slot::RECEIVER, ..) => "this".to_owned(),
        (Slot::CONTEXT, ..) => "%context".to_owned(),
        (_, Some(variable), _) => printable(&variable.name),
        (_, _, Some(depth)) => format!("%stack{depth}"),
        _ => format!("%slot{}", slot.0),
    }
}
