//! What the allocator derives from the shape of the graph: predecessors, loops and frequencies.
//!
//! Loops and frequencies only steer heuristics. An irreducible graph gets worse code, not wrong code.

use crate::table::Table;
use crate::{Block, Function};

/// How often a loop is taken to repeat.
const ITERATIONS: f64 = 8.0;
/// The odds of a branch into cold code.
const COLD_ODDS: f64 = 1.0 / 4096.0;
/// Keeps frequencies finite and positive in absurdly deep or long functions.
const FREQUENCY_LIMIT: f64 = 1e200;

pub(crate) struct Loop {
    pub header: Block,
    pub parent: Option<usize>,
    /// The end of the last of its blocks that is as hot or cold as the header.
    pub end: u32,
}

pub(crate) struct Cfg {
    predecessors: Table<Block>,
    /// The reachable blocks, each after its successors, back edges aside.
    pub postorder: Vec<Block>,
    /// By block: its index in `postorder`.
    ranks: Vec<u32>,
    /// Inner loops come before outer ones.
    pub loops: Vec<Loop>,
    innermost: Vec<Option<usize>>,
    frequencies: Vec<f64>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let count = function.blocks.len();
        let mut edges = Vec::new();
        for &block in function.blocks() {
            edges.extend(function.successors(block).iter().map(|to| (to.0, block)));
        }
        let postorder = postorder(function);
        let mut ranks = vec![0; count];
        for (rank, block) in (0..).zip(&postorder) {
            ranks[block.index()] = rank;
        }
        let mut cfg = Cfg {
            predecessors: Table::grouped(count, &edges),
            postorder,
            ranks,
            loops: Vec::new(),
            innermost: vec![None; count],
            frequencies: vec![0.0; count],
        };
        cfg.validate(function);
        cfg.find_loops(function);
        cfg.estimate_frequencies(function);
        cfg
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.ranks[to.index()] >= self.ranks[from.index()]
    }

    /// The loops that contain the block, innermost first.
    pub fn loops_of(&self, block: Block) -> impl Iterator<Item = &Loop> {
        std::iter::successors(self.innermost[block.index()], |&inner| {
            self.loops[inner].parent
        })
        .map(|index| &self.loops[index])
    }

    pub fn leaves_loop(&self, from: Block, to: Block) -> bool {
        let inner = self.loops_of(from).next();
        inner.is_some_and(|inner| self.loops_of(to).all(|other| other.header != inner.header))
    }

    /// How often the block runs for each run of the function, by a static guess.
    pub fn frequency(&self, block: Block) -> f64 {
        self.frequencies[block.index()]
    }

    fn validate(&self, function: &Function) {
        let entry = function.blocks()[0];
        assert!(
            self.predecessors(entry).is_empty() && function.parameters(entry).is_empty(),
            "the entry block has predecessors or parameters"
        );
        for &block in function.blocks() {
            let reached = self.postorder[self.ranks[block.index()] as usize] == block;
            assert!(reached, "{block:?} is unreachable");
            let successors = function.successors(block);
            for &to in successors {
                assert!(
                    !function.blocks[to.index()].insts.is_empty(),
                    "{to:?} is never started"
                );
                assert!(
                    successors.len() == 1 || self.predecessors(to).len() == 1,
                    "the edge from {block:?} to {to:?} is critical"
                );
                let classes = |values: &'_ [_]| -> Vec<_> {
                    values.iter().map(|&value| function.class(value)).collect()
                };
                assert!(
                    classes(function.arguments(block)) == classes(function.parameters(to)),
                    "the arguments of {block:?} do not match the parameters of {to:?}"
                );
            }
        }
    }

    /// Walks back from each back edge. Headers are met inner first, and a walk skips a loop that
    /// is already known by going to its header.
    fn find_loops(&mut self, function: &Function) {
        let mut work = Vec::new();
        for &header in &self.postorder {
            let latches = self.predecessors(header).iter();
            work.extend(latches.filter(|&&from| self.is_back_edge(from, header)));
            if work.is_empty() {
                continue;
            }
            let this = self.loops.len();
            let mut end = function.terminator(header).0 + 1;
            self.loops.push(Loop {
                header,
                parent: None,
                end,
            });
            self.innermost[header.index()] = Some(this);
            while let Some(mut block) = work.pop() {
                // Only an irreducible graph leads to a block above the header.
                if self.is_back_edge(header, block) {
                    continue;
                }
                let mut block_end = function.terminator(block).0 + 1;
                if let Some(mut outermost) = self.innermost[block.index()] {
                    while let Some(parent) = self.loops[outermost].parent {
                        outermost = parent;
                    }
                    if outermost == this {
                        continue;
                    }
                    let inner = &mut self.loops[outermost];
                    inner.parent = Some(this);
                    (block, block_end) = (inner.header, inner.end);
                } else {
                    self.innermost[block.index()] = Some(this);
                }
                if function.is_cold(block) == function.is_cold(header) {
                    end = end.max(block_end);
                }
                work.extend(self.predecessors(block));
            }
            self.loops[this].end = end;
        }
    }

    fn estimate_frequencies(&mut self, function: &Function) {
        let mut frequencies = std::mem::take(&mut self.frequencies);
        frequencies[function.blocks()[0].index()] = 1.0;
        for &block in self.postorder.iter().rev() {
            let mut frequency = frequencies[block.index()];
            if self
                .loops_of(block)
                .next()
                .is_some_and(|inner| inner.header == block)
            {
                frequency *= ITERATIONS;
            }
            frequency = frequency.clamp(1.0 / FREQUENCY_LIMIT, FREQUENCY_LIMIT);
            frequencies[block.index()] = frequency;

            let odds = |to: Block| match function.is_cold(to) && !function.is_cold(block) {
                true => COLD_ODDS,
                false if self.leaves_loop(block, to) => 1.0 / (ITERATIONS - 1.0),
                false => 1.0,
            };
            let successors = function.successors(block);
            let total: f64 = successors.iter().map(|&to| odds(to)).sum();
            for &to in successors
                .iter()
                .filter(|&&to| !self.is_back_edge(block, to))
            {
                frequencies[to.index()] += frequency * odds(to) / total;
            }
        }
        self.frequencies = frequencies;
    }
}

fn postorder(function: &Function) -> Vec<Block> {
    let entry = *function.blocks().first().expect("a function has a block");
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![(entry, function.successors(entry).iter())];
    seen[entry.index()] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next() {
            Some(&next) if seen[next.index()] => {}
            Some(&next) => {
                seen[next.index()] = true;
                stack.push((next, function.successors(next).iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order
}
