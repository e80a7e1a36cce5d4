//! Dominators and loops. The graph is reducible and [`Graph::order`] follows its forward edges, so one pass finds each.

use super::{BlockId, Graph, ids};

ids! {
    LoopId "loop",
}

pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
}

pub struct Cfg {
    /// Each block's place in [`Graph::order`].
    position: Vec<u32>,
    /// The blocks in preorder of the dominator tree, each after all its forward predecessors.
    pub preorder: Vec<BlockId>,
    /// The part of `preorder` that each block dominates.
    dominated: Vec<(u32, u32)>,
    /// Inner loops come before those around them.
    pub loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Cfg {
    pub fn of(graph: &Graph) -> Cfg {
        let count = graph.block_count();
        let mut cfg = Cfg {
            position: vec![u32::MAX; count],
            preorder: vec![BlockId::ENTRY; graph.order.len()],
            dominated: vec![(0, 0); count],
            loops: Vec::new(),
            innermost: vec![None; count],
        };
        for (position, block) in (0..).zip(&graph.order) {
            cfg.position[block.index()] = position;
        }
        cfg.find_dominators(graph);
        cfg.find_loops(graph);
        cfg
    }

    fn find_dominators(&mut self, graph: &Graph) {
        let mut parents = vec![BlockId::ENTRY; graph.block_count()];
        for &block in &graph.order[1..] {
            let forward = graph[block]
                .predecessors
                .iter()
                .copied()
                .filter(|&from| self.precedes(from, block));
            // Latest first: the common dominator then only climbs, so a wide merge costs one path.
            let parent = forward.rev().reduce(|mut a, mut b| {
                while a != b {
                    if self.precedes(a, b) {
                        b = parents[b.index()];
                    } else {
                        a = parents[a.index()];
                    }
                }
                a
            });
            parents[block.index()] = parent.expect("a reachable block");
        }
        let mut sizes = vec![1; graph.block_count()];
        for &block in graph.order[1..].iter().rev() {
            sizes[parents[block.index()].index()] += sizes[block.index()];
        }
        // While the tree is laid out, the end of a block's range is where its next child starts.
        self.dominated[0] = (0, 1);
        for &block in &graph.order[1..] {
            let next = &mut self.dominated[parents[block.index()].index()].1;
            let start = std::mem::replace(next, *next + sizes[block.index()]);
            self.dominated[block.index()] = (start, start + 1);
            self.preorder[start as usize] = block;
        }
    }

    fn find_loops(&mut self, graph: &Graph) {
        let mut work = Vec::new();
        for &header in graph.order.iter().rev() {
            let Some(back_edge) = self.back_edge(graph, header) else {
                continue;
            };
            let id = LoopId(self.loops.len() as u32);
            self.loops.push(Loop {
                header,
                parent: None,
            });
            self.innermost[header.index()] = Some(id);
            work.push(back_edge);
            while let Some(block) = work.pop() {
                match self.loops_around(block).last() {
                    Some(outermost) if outermost == id => {}
                    Some(inner) => {
                        let inner = &mut self.loops[inner.index()];
                        inner.parent = Some(id);
                        work.push(graph[inner.header].predecessors[0]);
                    }
                    None => {
                        self.innermost[block.index()] = Some(id);
                        work.extend(&graph[block].predecessors);
                    }
                }
            }
        }
    }

    fn precedes(&self, a: BlockId, b: BlockId) -> bool {
        self.position[a.index()] < self.position[b.index()]
    }

    fn back_edge(&self, graph: &Graph, header: BlockId) -> Option<BlockId> {
        graph[header]
            .predecessors
            .get(1)
            .copied()
            .filter(|&from| !self.precedes(from, header))
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        let (start, end) = self.dominated[a.index()];
        (start..end).contains(&self.dominated[b.index()].0)
    }

    pub fn innermost_loop(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block.index()]
    }

    /// The loop that this block is the header of.
    pub fn loop_at(&self, block: BlockId) -> Option<LoopId> {
        self.innermost_loop(block)
            .filter(|id| self.loops[id.index()].header == block)
    }

    /// From the innermost outwards.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost_loop(block), |id| {
            self.loops[id.index()].parent
        })
    }

    pub fn is_in_loop(&self, block: BlockId, id: LoopId) -> bool {
        self.loops_around(block).any(|around| around == id)
    }
}

impl Graph {
    /// Drops the blocks that nothing reaches any more, and the edges and phi inputs that come from them.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut reached = vec![false; self.block_count()];
        reached[BlockId::ENTRY.index()] = true;
        let mut order = std::mem::take(&mut self.order);
        order.retain(|&block| {
            if reached[block.index()] {
                self[block]
                    .successors
                    .iter()
                    .for_each(|next| reached[next.index()] = true);
            }
            reached[block.index()]
        });
        for &block in &order {
            for index in (0..self[block].predecessors.len()).rev() {
                let from = self[block].predecessors[index];
                if !reached[from.index()] || self[from].successors.is_empty() {
                    self[block].predecessors.remove(index);
                    for at in 0..self[block].phis.len() {
                        let phi = self[block].phis[at];
                        self[phi].inputs.remove(index);
                    }
                }
            }
        }
        self.order = order;
    }
}
