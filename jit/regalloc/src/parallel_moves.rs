//! Orders moves that are meant to happen at once, so that none overwrites what another still needs.

use smallvec::{SmallVec, smallvec};

type List<T> = SmallVec<[T; 16]>;

/// Calls `emit(index, from, to)` with moves that, run one after the other, have the effect of all
/// the `(from, to)` pairs in `moves` at once. `index` is the pair that a move serves.
///
/// Destinations must be distinct. A move to its own source is dropped. A cycle costs one more move,
/// through `spare(index)`: a location outside `moves` that can hold the source of that pair. Only
/// one spare is in use at a time. Takes O(n log n).
///
/// ```
/// let mut steps = Vec::new();
/// let swap = [('a', 'b'), ('b', 'a')];
/// hotstep_regalloc::order_moves(&swap, |_| 't', |_, from, to| steps.push((from, to)));
/// assert_eq!(steps, [('a', 't'), ('b', 'a'), ('t', 'b')]);
/// ```
pub fn order_moves<L: Copy + Ord>(
    moves: &[(L, L)],
    mut spare: impl FnMut(usize) -> L,
    mut emit: impl FnMut(usize, L, L),
) {
    let mut by_destination: List<usize> = (0..moves.len()).collect();
    by_destination.sort_unstable_by_key(|&index| moves[index].1);
    assert!(
        by_destination
            .windows(2)
            .all(|pair| moves[pair[0]].1 != moves[pair[1]].1),
        "two parallel moves have the same destination"
    );
    let mut done: List<bool> = moves.iter().map(|(from, to)| from == to).collect();

    // A move holds up at most one other: the one that overwrites its source.
    let holds_up: List<Option<usize>> = moves
        .iter()
        .map(|(from, _)| {
            let found = by_destination.binary_search_by_key(from, |&index| moves[index].1);
            found
                .ok()
                .map(|at| by_destination[at])
                .filter(|&writer| !done[writer])
        })
        .collect();
    let mut readers: List<u32> = smallvec![0; moves.len()];
    for &writer in holds_up.iter().flatten() {
        readers[writer] += 1;
    }

    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(index) = next.filter(|&index| !done[index] && readers[index] == 0) {
            emit(index, moves[index].0, moves[index].1);
            done[index] = true;
            next = holds_up[index];
            if let Some(writer) = next {
                readers[writer] -= 1;
            }
        }
    }

    // What is left is disjoint cycles.
    for first in 0..moves.len() {
        if done[first] {
            continue;
        }
        let saved = spare(first);
        emit(first, moves[first].0, saved);
        done[first] = true;
        let mut next = holds_up[first];
        while let Some(index) = next.filter(|&index| index != first) {
            emit(index, moves[index].0, moves[index].1);
            done[index] = true;
            next = holds_up[index];
        }
        emit(first, saved, moves[first].1);
    }
}
