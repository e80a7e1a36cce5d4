//! Puts the blocks in their final order: each loop in one piece, and cold blocks last.

use crate::graph::{BlockId, Cfg, Graph, Op};

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::of(graph);
    spread_coldness(graph, &cfg);
    // What lies directly in each loop, and last, in none. A header stands for its whole loop among its parent's blocks.
    let mut members = vec![Vec::new(); cfg.loops.len() + 1];
    for &block in &graph.order {
        let around = cfg
            .loops_around(block)
            .nth(usize::from(cfg.loop_at(block).is_some()));
        members[around.map_or(cfg.loops.len(), |id| id.index())].push(block);
    }
    let mut order = Vec::with_capacity(graph.order.len());
    let mut open = vec![members[cfg.loops.len()].iter()];
    while let Some(blocks) = open.last_mut() {
        match blocks.next() {
            Some(&block) => {
                order.push(block);
                open.extend(cfg.loop_at(block).map(|id| members[id.index()].iter()));
            }
            None => drop(open.pop()),
        }
    }
    order.sort_by_key(|&block| graph[block].cold);
    graph.order = order;
}

/// A block is cold if it can only leave the code the hard way, or if only cold blocks lead to it.
fn spread_coldness(graph: &mut Graph, cfg: &Cfg) {
    for position in (0..graph.order.len()).rev() {
        let block = graph.order[position];
        let leads_to_cold = match graph[graph.terminator(block)].op {
            Op::Return => false,
            _ => graph[block].successors.iter().all(|&next| graph[next].cold),
        };
        graph[block].cold |= leads_to_cold;
    }
    graph[BlockId::ENTRY].cold = false;
    for position in 1..graph.order.len() {
        let block = graph.order[position];
        let from = &graph[block].predecessors;
        let forward = if cfg.loop_at(block).is_some() {
            &from[..1]
        } else {
            from
        };
        let follows_cold = forward.iter().all(|&from| graph[from].cold);
        graph[block].cold |= follows_cold;
    }
}
