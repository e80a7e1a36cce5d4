//! Where each variable is, over which ranges of code. Where the records do not say, it has no location.
//!
//! In baseline code a variable is in its slot while it is in scope. In optimized code it is known wherever a frame
//! state describes the operation that is running: during calls, at stop sites, and in operations with a guard.

use std::collections::HashMap;
use std::ops::Range;

use hotstep_bytecode::{BytecodeOffset, Slot};
use hotstep_records::{
    CodeKind, CodeOffset, CodeRecord, Exit, FunctionRecord, InlineId, OptimizedTables, Origin,
    Place, Point, Representation, StateValue, UnwindRule, ValueId,
};

use crate::states::lazy_exits;
use crate::{Catalog, ranges};

pub(super) const RECEIVER: &str = "this";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Location {
    Constant(u64),
    At(Place, Representation),
}

type Entries = Vec<(Range<CodeOffset>, Location)>;

/// By frame and name. Variables that share a name count as one, which is the innermost in scope.
#[derive(Default)]
pub(super) struct Locations<'a>(HashMap<(InlineId, &'a str), Entries>);

impl<'a> Locations<'a> {
    pub fn of(catalog: &'a Catalog, code: &CodeRecord) -> Locations<'a> {
        let mut locations = Locations::default();
        match &code.kind {
            CodeKind::Stubs(_) => {}
            CodeKind::Baseline(_) => locations.add_baseline(catalog, code),
            CodeKind::Optimized(tables) => {
                for (exit, lazy) in tables.exits.iter().zip(lazy_exits(tables)) {
                    locations.add_exit(catalog, code, tables, exit, lazy);
                }
            }
        }
        locations
    }

    /// Sorted, and without overlaps.
    pub fn take(&mut self, frame: InlineId, name: &'a str) -> Entries {
        let mut entries = self.0.remove(&(frame, name)).unwrap_or_default();
        entries.sort_by_key(|(range, _)| range.start);
        let mut merged = Entries::new();
        for (mut range, location) in entries {
            if let Some((previous, _)) = merged.last() {
                range.start = range.start.max(previous.end);
            }
            extend(&mut merged, range, location);
        }
        merged
    }

    fn add(
        &mut self,
        frame: InlineId,
        name: &'a str,
        range: Range<CodeOffset>,
        location: Location,
    ) {
        extend(self.0.entry((frame, name)).or_default(), range, location);
    }

    fn add_baseline(&mut self, catalog: &'a Catalog, code: &CodeRecord) {
        let Some(function) = code.function().and_then(|id| catalog.function(id)) else {
            return;
        };
        let framed: Vec<_> = ranges(&code.unwind, code.size)
            .filter(|(_, rule)| **rule == UnwindRule::Framed)
            .collect();
        // Scopes begin and end at few offsets, and between those the same variables are visible.
        let mut bounds: Vec<_> = function
            .variables
            .iter()
            .flat_map(|variable| [variable.scope.start, variable.scope.end])
            .collect();
        bounds.sort();
        bounds.dedup();
        let mut stretches = Vec::new();
        for (range, origin) in ranges(&code.positions, code.size) {
            let Some(offset) = origin.offset else {
                continue;
            };
            let bound = bounds[..bounds.partition_point(|&bound| bound <= offset)]
                .last()
                .copied()
                .unwrap_or_default();
            let first = framed.partition_point(|(framed, _)| framed.end <= range.start);
            for (framed, _) in framed[first..]
                .iter()
                .take_while(|(framed, _)| framed.start < range.end)
            {
                extend(
                    &mut stretches,
                    range.start.max(framed.start)..range.end.min(framed.end),
                    bound,
                );
            }
        }
        for (range, offset) in stretches {
            for (name, slot) in visible(function, offset) {
                let location = Location::At(Place::Stack(8 * slot.0), Representation::Tagged);
                self.add(InlineId::ROOT, name, range.clone(), location);
            }
        }
    }

    fn add_exit(
        &mut self,
        catalog: &'a Catalog,
        code: &CodeRecord,
        tables: &OptimizedTables,
        exit: &Exit,
        lazy: bool,
    ) {
        // Debuggers look a caller up by the byte before its return address.
        let at = CodeOffset(exit.at.0.saturating_sub(lazy.into()));
        let innermost = tables.state(exit.state);
        let described = Origin {
            frame: innermost.frame,
            offset: Some(innermost.offset),
        };
        // A guard may go back to an earlier operation, whose variables are out of date here.
        let operation =
            operation_at(code, at).filter(|&(_, origin)| origin == described && !exit.hoisted);
        if operation.is_none() && !lazy {
            return;
        }
        let points = operation.map_or(0..0, |(range, _)| points_within(tables, &range, exit.point));
        for state in tables.state_chain(exit.state) {
            let Some(function) = catalog.function(code.frames[state.frame.0 as usize].function)
            else {
                continue;
            };
            let values: Vec<_> = tables.slots(state).collect();
            for (name, slot) in visible(function, state.offset) {
                let Some(&value) = values.get(slot.0 as usize) else {
                    continue;
                };
                for point in points.clone() {
                    let Some(location) = locate(tables, value, Point(point as u32)) else {
                        continue;
                    };
                    // An instruction may overwrite what the next one does not have in the same place.
                    let start = tables.points[point];
                    let stays = locate(tables, value, Point(point as u32 + 1)) == Some(location);
                    let end = if stays {
                        tables.points[point + 1]
                    } else {
                        next(start).min(tables.points[point + 1])
                    };
                    self.add(state.frame, name, start..end, location);
                }
                if let Some(location) = locate(tables, value, exit.point) {
                    self.add(state.frame, name, at..next(at), location);
                }
            }
        }
    }
}

fn next(at: CodeOffset) -> CodeOffset {
    CodeOffset(at.0 + 1)
}

/// Appends a range unless it is empty, joined to the last if that ends there and says the same.
pub(super) fn extend<T: PartialEq>(
    entries: &mut Vec<(Range<CodeOffset>, T)>,
    range: Range<CodeOffset>,
    value: T,
) {
    match entries.last_mut() {
        _ if range.is_empty() => {}
        Some((last, same)) if last.end == range.start && *same == value => last.end = range.end,
        _ => entries.push((range, value)),
    }
}

/// The receiver, and each name's innermost variable.
fn visible(
    function: &FunctionRecord,
    offset: BytecodeOffset,
) -> impl Iterator<Item = (&str, Slot)> {
    let mut variables: Vec<_> = function
        .variables
        .iter()
        .filter(|variable| variable.scope.contains(&offset))
        .collect();
    variables.sort_by_key(|variable| {
        (
            &variable.name,
            variable.scope.end.0 - variable.scope.start.0,
        )
    });
    variables.dedup_by_key(|variable| &variable.name);
    let variables = variables
        .into_iter()
        .map(|variable| (variable.name.as_str(), variable.slot));
    std::iter::once((RECEIVER, Slot::RECEIVER)).chain(variables)
}

/// The unbroken stretch of code around `at` that has one origin.
fn operation_at(code: &CodeRecord, at: CodeOffset) -> Option<(Range<CodeOffset>, Origin)> {
    let after = code.positions.partition_point(|&(start, _)| start <= at);
    let &(start, origin) = code.positions[..after].last()?;
    let end = code
        .positions
        .get(after)
        .map_or(CodeOffset(code.size), |&(end, _)| end);
    Some((start..end, origin))
}

/// The points that lie wholly in `range`. None unless `own` starts there, as it does not for a slow path.
fn points_within(tables: &OptimizedTables, range: &Range<CodeOffset>, own: Point) -> Range<usize> {
    if !tables
        .points
        .get(own.0 as usize)
        .is_some_and(|start| range.contains(start))
    {
        return 0..0;
    }
    tables.points.partition_point(|&start| start < range.start)
        ..tables.points.partition_point(|&start| start <= range.end) - 1
}

fn locate(tables: &OptimizedTables, value: ValueId, point: Point) -> Option<Location> {
    match *tables.value(value) {
        StateValue::Constant(bits) => Some(Location::Constant(bits)),
        StateValue::Live { representation, .. } if representation != Representation::Word => {
            Some(Location::At(tables.place(value, point)?, representation))
        }
        _ => None,
    }
}
