//! Random programs with few registers, verified by the checker; and random parallel moves.

mod program;

use hotstep_regalloc::*;
use program::{Random, generate};

#[test]
fn random_programs_pass_the_checker() {
    let count = std::env::var("REGALLOC_SEEDS").map_or(1500, |count| count.parse().unwrap());
    for seed in 0..count {
        let (function, registers) = generate(seed);
        let allocation = allocate(&function, &registers);
        if let Err(error) = check(&function, &registers, &allocation) {
            panic!("seed {seed}: {error}\n{:?}", function.operands(error.inst));
        }
    }
}

/// Ranges agree with `place_of`, cover every state, and never put two values in one place.
#[test]
fn ranges_are_consistent() {
    for seed in 0..200 {
        let (function, registers) = generate(seed);
        let allocation = allocate(&function, &registers);
        let mut live = vec![std::collections::BTreeMap::new(); function.inst_count()];
        for value in (0..function.value_count() as u32).map(VReg) {
            for (range, place) in allocation.places(value) {
                for inst in (range.start.0..range.end.0).map(Inst) {
                    assert_eq!(allocation.place_of(value, inst), place, "seed {seed}");
                    assert_eq!(live[inst.index()].insert(place, value), None, "seed {seed}");
                }
            }
        }
        for (inst, live) in (0..).map(Inst).zip(&live) {
            for &value in function
                .states(inst)
                .iter()
                .flat_map(|&s| function.state_values(s))
            {
                assert_eq!(
                    live.get(&allocation.place_of(value, inst)),
                    Some(&value),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn ordered_moves_have_the_effect_of_parallel_ones() {
    const SPARE: usize = 8;
    let mut random = Random(1);
    for _ in 0..5000 {
        let mut destinations: Vec<usize> = (0..SPARE).collect();
        random.shuffle(&mut destinations);
        destinations.truncate(random.below(SPARE + 1));
        let moves: Vec<_> = destinations
            .iter()
            .map(|&to| (random.below(SPARE), to))
            .collect();
        let mut expected: Vec<usize> = (0..=SPARE).collect();
        let mut actual = expected.clone();
        moves.iter().for_each(|&(from, to)| expected[to] = from);
        let (mut cycles, mut steps) = (0, 0);
        let spare = |_| {
            cycles += 1;
            SPARE
        };
        order_moves(&moves, spare, |_, from, to| {
            actual[to] = actual[from];
            steps += 1;
        });
        assert_eq!(actual[..SPARE], expected[..SPARE], "{moves:?}");
        assert_eq!(
            steps,
            moves.iter().filter(|(from, to)| from != to).count() + cycles
        );
    }
}
