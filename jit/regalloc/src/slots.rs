//! Gives spill slots to bundles. Two share a slot if one fits in the holes of the other's interval.

use crate::bundles::{Bundles, Occupancy};
use crate::liveness::{LiveRange, Liveness, Position};
use crate::table::Table;
use crate::{SpillSlot, VReg};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// How many idle slots a bundle tries before it takes a new one. This bounds the time.
const PROBES: usize = 24;

/// Returns the slot of each `spilled` value, and the number of slots.
pub(crate) fn assign(
    spilled: &[bool],
    liveness: &Liveness,
    bundles: &Bundles,
) -> (Vec<Option<SpillSlot>>, u32) {
    let values = || (0..spilled.len() as u32).map(VReg);
    let mut ranges = Vec::new();
    for value in values().filter(|value| spilled[value.index()]) {
        let leader = bundles.leader(value).0;
        ranges.extend(liveness.ranges(value).iter().map(|&range| (leader, range)));
    }
    let ranges = Table::grouped(spilled.len(), &ranges);
    let mut queue: Vec<(Position, VReg)> = values()
        .filter_map(|leader| {
            Some((
                ranges[leader.index()].iter().map(|r| r.start).min()?,
                leader,
            ))
        })
        .collect();
    queue.sort_unstable();

    let mut assigned = vec![None; spilled.len()];
    let mut slots: Vec<Occupancy> = Vec::new();
    let mut busy_until = BinaryHeap::new();
    let mut idle = VecDeque::new();
    for (start, leader) in queue {
        while let Some(&Reverse((end, slot))) = busy_until.peek()
            && end <= start
        {
            busy_until.pop();
            idle.push_front(slot);
        }
        let wanted = &ranges[leader.index()];
        let here = LiveRange {
            start,
            end: Position(start.0 + 1),
        };
        let mut found = None;
        let mut probes = PROBES.min(idle.len());
        while probes > 0
            && let Some(slot) = idle.pop_front()
        {
            let taken: &Occupancy = &slots[slot];
            if let Some(end) = taken.overlap(here) {
                busy_until.push(Reverse((end, slot)));
            } else if wanted.iter().all(|&range| taken.overlap(range).is_none()) {
                found = Some(slot);
                break;
            } else {
                idle.push_back(slot);
                probes -= 1;
            }
        }
        let slot = found.unwrap_or_else(|| {
            slots.push(Occupancy::default());
            slots.len() - 1
        });
        slots[slot].add(wanted.iter().copied());
        busy_until.push(Reverse((slots[slot].overlap(here).unwrap_or(start), slot)));
        assigned[leader.index()] = Some(SpillSlot(slot as u32));
    }
    let of_value = |v: VReg| assigned[bundles.leader(v).index()].filter(|_| spilled[v.index()]);
    (values().map(of_value).collect(), slots.len() as u32)
}
