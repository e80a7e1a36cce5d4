//! Exact live intervals, with holes.
//!
//! Sets of values are sparse bit sets, a state is expanded at most once in a block, and an interval
//! is touched only where it starts or ends. So a value that is merely live across a block, or held
//! by a shared state, costs a bit in a word and nothing per instruction. Constants are never live.

use crate::allocation::ones;
use crate::cfg::Cfg;
use crate::table::Table;
use crate::{Block, Function, Inst, Operand, State, Timing, VReg};

/// A point in emission order. Each instruction has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position(pub u32);

impl Position {
    /// Where the instruction's moves run and its at-start uses are read.
    pub fn early(inst: Inst) -> Position {
        Position(inst.0 * 2)
    }

    /// Where its definitions are written, while its other uses are still needed.
    pub fn late(inst: Inst) -> Position {
        Position(inst.0 * 2 + 1)
    }

    pub fn after(inst: Inst) -> Position {
        Position(inst.0 * 2 + 2)
    }
}

/// The positions `start..end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LiveRange {
    pub start: Position,
    pub end: Position,
}

/// The non-zero words of a bit set, with their indices, in rising order.
type Words = Vec<(u32, u64)>;

/// A bit set that can be read out and emptied in time proportional to its contents.
struct Scratch {
    words: Vec<u64>,
    touched: Vec<u32>,
}

fn bit(value: VReg) -> (u32, u64) {
    (value.0 / 64, 1 << (value.0 % 64))
}

impl Scratch {
    fn new(function: &Function) -> Scratch {
        Scratch {
            words: vec![0; function.value_count().div_ceil(64)],
            touched: Vec::new(),
        }
    }

    /// Returns the bits that are new.
    fn add(&mut self, (index, bits): (u32, u64)) -> u64 {
        let old = self.words[index as usize];
        if old == 0 {
            self.touched.push(index);
        }
        self.words[index as usize] |= bits;
        bits & !old
    }

    fn remove(&mut self, value: VReg) -> bool {
        let (index, bit) = bit(value);
        let old = self.words[index as usize];
        self.words[index as usize] &= !bit;
        old & bit != 0
    }

    fn take(&mut self) -> Words {
        self.touched.sort_unstable();
        let words = self.touched.drain(..);
        let words = words.map(|index| (index, std::mem::take(&mut self.words[index as usize])));
        words.filter(|&(_, bits)| bits != 0).collect()
    }
}

/// Walks blocks backwards, keeping the set of live values.
struct Walker<'a> {
    function: &'a Function,
    state_words: Table<(u32, u64)>,
    /// By state: the walk that last expanded it.
    expanded: Vec<u32>,
    walk: u32,
    pending: Vec<State>,
    live: Scratch,
    live_in: Vec<Words>,
}

enum Change {
    /// The value is live up to here and no further.
    Ends(VReg, Position),
    /// The value is defined here. The flag says whether it is used.
    Starts(VReg, Position, bool),
}

impl Walker<'_> {
    fn add_live_out(&mut self, block: Block) {
        for to in self.function.successors(block) {
            for &word in &self.live_in[to.index()] {
                self.live.add(word);
            }
        }
        for &value in self.function.arguments(block) {
            if self.function.constant(value).is_none() {
                self.live.add(bit(value));
            }
        }
    }

    /// Turns the block's live-out set into its live-in set, without the parameters.
    fn walk(&mut self, block: Block, mut report: impl FnMut(Change)) -> Words {
        let function = self.function;
        self.walk += 1;
        for inst in function.insts(block).rev() {
            let operands = function.operands(inst);
            for &operand in operands {
                if let Operand::Def(value, _) = operand {
                    report(Change::Starts(
                        value,
                        Position::late(inst),
                        self.live.remove(value),
                    ));
                }
            }
            self.pending.extend(function.states(inst));
            while let Some(state) = self.pending.pop() {
                if std::mem::replace(&mut self.expanded[state.index()], self.walk) != self.walk {
                    self.pending.extend(function.state_links(state));
                    for &word in &self.state_words[state.index()] {
                        for value in ones(word.0, self.live.add(word)) {
                            report(Change::Ends(VReg(value), Position::after(inst)));
                        }
                    }
                }
            }
            let ends = [
                (Timing::Through, Position::after(inst)),
                (Timing::AtStart, Position::late(inst)),
            ];
            for (wanted, end) in ends {
                for &operand in operands {
                    if let Operand::Use(value, _, timing) = operand
                        && timing == wanted
                        && function.constant(value).is_none()
                        && self.live.add(bit(value)) != 0
                    {
                        report(Change::Ends(value, end));
                    }
                }
            }
        }
        let start = Position::early(function.first_inst(block));
        for &value in function.parameters(block) {
            if self.live.remove(value) {
                report(Change::Starts(value, start, true));
            }
        }
        self.live.take()
    }

    fn solve(&mut self, cfg: &Cfg) {
        let mut stale = vec![true; self.live_in.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.postorder {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                self.add_live_out(block);
                let live_in = self.walk(block, |_| {});
                if live_in != self.live_in[block.index()] {
                    self.live_in[block.index()] = live_in;
                    for &from in cfg.predecessors(block) {
                        stale[from.index()] = true;
                        changed |= cfg.is_back_edge(from, block);
                    }
                }
            }
        }
        if let Some(&(index, bits)) = self.live_in[self.function.blocks()[0].index()].first() {
            let value = VReg(index * 64 + bits.trailing_zeros());
            panic!("{value:?} is used where its definition does not dominate");
        }
    }
}

pub(crate) struct Liveness {
    ranges: Table<LiveRange>,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Liveness {
        let mut live = Scratch::new(function);
        let mut state_words = Table::new();
        for state in (0..function.state_count() as u32).map(State) {
            for &value in function.state_values(state) {
                if function.constant(value).is_none() {
                    live.add(bit(value));
                }
            }
            live.take()
                .into_iter()
                .for_each(|word| state_words.push(word));
            state_words.end_row();
        }
        let mut walker = Walker {
            function,
            state_words,
            expanded: vec![0; function.state_count()],
            walk: 0,
            pending: Vec::new(),
            live,
            live_in: vec![Words::new(); function.blocks.len()],
        };
        walker.solve(cfg);

        // Backwards through the emission order, `below` is the live-in set of the block just seen.
        let mut ends = vec![Position(0); function.value_count()];
        let mut ranges = Vec::new();
        let mut below = Words::new();
        let mut still_live = Scratch::new(function);
        for &block in function.blocks().iter().rev() {
            let boundary = Position::after(function.terminator(block));
            walker.add_live_out(block);
            for &(index, bits) in &below {
                still_live.add((index, bits));
                for value in ones(index, bits & !walker.live.words[index as usize]) {
                    ranges.push((
                        value,
                        LiveRange {
                            start: boundary,
                            end: ends[value as usize],
                        },
                    ));
                }
            }
            for &index in &walker.live.touched {
                let new = walker.live.words[index as usize] & !still_live.words[index as usize];
                ones(index, new).for_each(|value| ends[value as usize] = boundary);
            }
            still_live.take();
            below = walker.walk(block, |change| match change {
                Change::Ends(value, end) => ends[value.index()] = end,
                Change::Starts(value, start, used) => {
                    let end = if used {
                        ends[value.index()]
                    } else {
                        Position(start.0 + 1)
                    };
                    ranges.push((value.0, LiveRange { start, end }));
                }
            });
        }
        ranges.reverse();
        Liveness {
            ranges: Table::grouped(function.value_count(), &ranges),
        }
    }

    /// The value's interval, as disjoint rising ranges. Empty for an unused parameter.
    pub fn ranges(&self, value: VReg) -> &[LiveRange] {
        &self.ranges[value.index()]
    }

    /// The end of the value's range around `position`, if it is live there.
    pub fn live_until(&self, value: VReg, position: Position) -> Option<Position> {
        let ranges = self.ranges(value);
        let range = ranges.get(ranges.partition_point(|range| range.end <= position))?;
        (range.start <= position).then_some(range.end)
    }

    pub fn is_live(&self, value: VReg, position: Position) -> bool {
        self.live_until(value, position).is_some()
    }
}
