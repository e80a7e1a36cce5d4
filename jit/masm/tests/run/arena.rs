//! Allocation and protection of code memory.

use hotstep_masm::*;

#[test]
fn freed_neighbours_merge_and_a_full_arena_says_so() {
    let mut arena = CodeArena::new().unwrap();
    let [a, b, c] = [(); 3].map(|()| arena.allocate(ARENA_SIZE / 4).unwrap());
    let error = arena.allocate(ARENA_SIZE / 2).unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("out of memory for machine code")
    );
    assert!(arena.allocate(usize::MAX).is_err());
    for block in [a, c, b] {
        assert_eq!(block.address() % CODE_ALIGNMENT, 0);
        arena.free(block);
    }
    assert_eq!(arena.bytes_in_use(), 0);
    assert_eq!(
        arena.allocate(ARENA_SIZE - 1).unwrap().address(),
        arena.range().start
    );
}

#[test]
fn patches_cross_pages_and_leave_nothing_writable() {
    let mut arena = CodeArena::new().unwrap();
    let start = arena.allocate(200_000).unwrap().address();
    let patches = [(start + 131_070, [5, 6, 7, 8]), (start, [1, 2, 3, 4])];
    arena.write_all(&patches);
    for (address, bytes) in patches {
        assert_eq!(arena.read(address..address + 4), bytes);
    }
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let overlaps = |line: &&str| {
        let mut bounds = line
            .split(['-', ' '])
            .map(|hex| usize::from_str_radix(hex, 16).unwrap());
        bounds.next().unwrap() < arena.range().end && bounds.next().unwrap() > arena.range().start
    };
    let writable: Vec<bool> = maps
        .lines()
        .filter(overlaps)
        .map(|line| line.contains(" rw"))
        .collect();
    assert!(!writable.is_empty() && !writable.contains(&true), "{maps}");
}

#[test]
#[should_panic(expected = "outside the code arena")]
fn writing_past_the_end_panics() {
    let mut arena = CodeArena::new().unwrap();
    arena.write(arena.range().end - 2, &[0; 4]);
}
