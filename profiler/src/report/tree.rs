//! The call tree. It is a flat list, and nothing here recurses, because stacks have any depth.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// A function, and the line in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    /// An index into [`Profile::functions`](super::Profile::functions).
    pub function: usize,
    /// Zero if it has none, or if the tree does not tell lines apart.
    pub line: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    pub frame: Frame,
    /// The root's is itself.
    pub parent: usize,
    pub depth: usize,
    pub own: u64,
    pub total: u64,
}

/// The root comes first. Each node is followed by its subtrees, the heaviest first.
#[derive(Clone, Debug)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

/// A node's parent, function and line. It is small, as building a large tree mostly waits for memory.
type Key = (u32, u32, u32);

pub(super) struct TreeBuilder {
    keys: Vec<Key>,
    own: Vec<u64>,
    children: FxHashMap<Key, u32>,
}

impl TreeBuilder {
    pub const ROOT: usize = 0;

    pub fn new(root: Frame) -> TreeBuilder {
        TreeBuilder {
            keys: vec![(Self::ROOT as u32, root.function as u32, root.line)],
            own: vec![0],
            children: FxHashMap::default(),
        }
    }

    #[inline]
    pub fn child(&mut self, parent: usize, frame: Frame) -> usize {
        // Most nodes were made right after their parent. Those are found without the table, which misses the cache.
        let (new, key) = (
            self.keys.len(),
            (parent as u32, frame.function as u32, frame.line),
        );
        let child = match self.keys.get(parent + 1) {
            None => new,
            Some(&next) if next == key => return parent + 1,
            Some(_) => *self.children.entry(key).or_insert(new as u32) as usize,
        };
        if child == new {
            self.keys.push(key);
            self.own.push(0);
        }
        child
    }

    pub fn count(&mut self, node: usize, samples: u64) {
        self.own[node] += samples;
    }

    /// The tree, and where each node has gone in it.
    pub fn finish(self) -> (Tree, Vec<usize>) {
        drop(self.children);
        let mut nodes = Vec::<Node>::with_capacity(self.keys.len());
        for ((parent, function, line), own) in self.keys.into_iter().zip(self.own) {
            let (parent, function) = (parent as usize, function as usize);
            nodes.push(Node {
                frame: Frame { function, line },
                parent,
                depth: nodes.get(parent).map_or(0, |it| it.depth + 1),
                own,
                total: 0,
            });
        }
        let mut sizes = vec![1; nodes.len()];
        for index in (1..nodes.len()).rev() {
            nodes[index].total += nodes[index].own;
            let Node { parent, total, .. } = nodes[index];
            nodes[parent].total += total;
            sizes[parent] += sizes[index];
        }
        nodes[Self::ROOT].total += nodes[Self::ROOT].own;

        // A parent is older than its children, so in this order it has its place before they need it.
        let mut order: Vec<_> = (1..nodes.len()).collect();
        order.sort_by_key(|&index| (nodes[index].parent, Reverse(nodes[index].total)));
        let (mut places, mut free) = (vec![0; nodes.len()], vec![1; nodes.len()]);
        let mut sorted = nodes.clone();
        for index in order {
            let parent = nodes[index].parent;
            places[index] = free[parent];
            free[parent] += sizes[index];
            free[index] = places[index] + 1;
            sorted[places[index]] = Node {
                parent: places[parent],
                ..nodes[index]
            };
        }
        (Tree { nodes: sorted }, places)
    }
}

impl Tree {
    /// The tree in which the lines of a function are one node, and where each node has gone in it.
    pub fn without_lines(&self) -> (Tree, Vec<usize>) {
        let mut builder = TreeBuilder::new(self.nodes[0].frame);
        let mut merged = vec![TreeBuilder::ROOT];
        for node in &self.nodes[1..] {
            let child = builder.child(
                merged[node.parent],
                Frame {
                    line: 0,
                    ..node.frame
                },
            );
            builder.count(child, node.own);
            merged.push(child);
        }
        let (tree, places) = builder.finish();
        (tree, merged.into_iter().map(|node| places[node]).collect())
    }

    /// A node and its callers, innermost first, without the root.
    pub fn stack(&self, node: usize) -> impl Iterator<Item = &Node> {
        let parent = |node: &&Node| Some(&self.nodes[node.parent]);
        std::iter::successors(Some(&self.nodes[node]), parent).take_while(|node| node.depth > 0)
    }

    /// For each node, how many samples lie to its left in a flame graph.
    pub fn starts(&self) -> Vec<u64> {
        let mut before = 0;
        let starts = self
            .nodes
            .iter()
            .scan(Vec::new(), |free: &mut Vec<u64>, node| {
                free.truncate(node.depth);
                if let Some(next) = free.last_mut() {
                    before = std::mem::replace(next, *next + node.total);
                }
                free.push(before);
                Some(before)
            });
        starts.collect()
    }

    /// Each function with its own samples and its total, the largest first.
    pub fn hot_list(&self) -> Vec<(usize, u64, u64)> {
        let mut own = FxHashMap::<usize, u64>::default();
        self.nodes
            .iter()
            .for_each(|node| *own.entry(node.frame.function).or_default() += node.own);
        let totals = self.totals(|node| node.frame.function).into_iter();
        let mut rows: Vec<_> = totals
            .map(|(function, total)| (function, own[&function], total))
            .collect();
        rows.sort_by_key(|&(function, own, total)| (Reverse((own, total)), function));
        rows
    }

    /// For each key, the samples whose stack has a node with it: once each, however often it recurs.
    pub fn totals<K: Copy + Eq + Hash>(&self, key: impl Fn(&Node) -> K) -> FxHashMap<K, u64> {
        let (mut totals, mut open) = (FxHashMap::default(), FxHashMap::<K, usize>::default());
        let mut stack = Vec::new();
        for node in &self.nodes[1..] {
            for left in stack.drain(node.depth - 1..) {
                open.entry(left).and_modify(|count| *count -= 1);
            }
            let key = key(node);
            let count = open.entry(key).or_default();
            if *count == 0 {
                *totals.entry(key).or_default() += node.total;
            }
            *count += 1;
            stack.push(key);
        }
        totals
    }
}
