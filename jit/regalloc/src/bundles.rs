//! Bundles: block parameters joined with those of their arguments that are never live at the same
//! time. The members of a bundle share a spill slot, and are steered towards one register.

use crate::cfg::Cfg;
use crate::liveness::{LiveRange, Liveness, Position};
use crate::{Function, VReg};
use std::collections::BTreeMap;

/// A union of disjoint ranges.
#[derive(Clone, Default)]
pub(crate) struct Occupancy(BTreeMap<Position, Position>);

impl Occupancy {
    /// The end of the last range that overlaps `range`.
    pub fn overlap(&self, range: LiveRange) -> Option<Position> {
        let (_, &end) = self.0.range(..range.end).next_back()?;
        (end > range.start).then_some(end)
    }

    pub fn add(&mut self, ranges: impl IntoIterator<Item = LiveRange>) {
        self.0
            .extend(ranges.into_iter().map(|range| (range.start, range.end)));
    }

    fn ranges(&self) -> impl Iterator<Item = LiveRange> {
        self.0.iter().map(|(&start, &end)| LiveRange { start, end })
    }
}

pub(crate) struct Bundles {
    leaders: Vec<VReg>,
}

impl Bundles {
    /// Joins along the most frequent edges first.
    pub fn new(function: &Function, cfg: &Cfg, liveness: &Liveness) -> Bundles {
        let mut bundles = Bundles {
            leaders: (0..function.value_count() as u32).map(VReg).collect(),
        };
        let mut jumps = function.blocks().to_vec();
        jumps.retain(|&block| !function.arguments(block).is_empty());
        jumps.sort_by(|&a, &b| cfg.frequency(b).total_cmp(&cfg.frequency(a)));

        let mut occupancies = vec![Occupancy::default(); function.value_count()];
        for block in jumps {
            let parameters = function.parameters(function.successors(block)[0]);
            for (&argument, &parameter) in function.arguments(block).iter().zip(parameters) {
                let mut pair = [bundles.leader(argument), bundles.leader(parameter)];
                if pair[0] == pair[1] || pair.iter().any(|&v| liveness.ranges(v).is_empty()) {
                    continue;
                }
                for leader in pair {
                    if occupancies[leader.index()].0.is_empty() {
                        occupancies[leader.index()].add(liveness.ranges(leader).iter().copied());
                    }
                }
                // Small into large keeps both the merging and the chains of leaders logarithmic.
                pair.sort_by_key(|leader| occupancies[leader.index()].0.len());
                let [small, large] = pair.map(VReg::index);
                if occupancies[small]
                    .ranges()
                    .all(|r| occupancies[large].overlap(r).is_none())
                {
                    let ranges = std::mem::take(&mut occupancies[small]);
                    occupancies[large].add(ranges.ranges());
                    bundles.leaders[small] = pair[1];
                }
            }
        }
        for value in 0..bundles.leaders.len() {
            bundles.leaders[value] = bundles.leader(VReg(value as u32));
        }
        bundles
    }

    /// The member that stands for the value's bundle.
    pub fn leader(&self, mut value: VReg) -> VReg {
        while self.leaders[value.index()] != value {
            value = self.leaders[value.index()];
        }
        value
    }
}
