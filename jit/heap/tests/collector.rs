//! The collector on cells that are built by hand, with exactly the roots that each test gives.

use hotstep_heap::{CollectionKind, Heap, HeapOptions, Packed};
use hotstep_layout::cell::header;
use hotstep_layout::{CellKind, ShapeId, Value, VmState};

const MIB: usize = 1 << 20;

struct World {
    heap: Heap,
    state: VmState,
    roots: Vec<usize>,
    guesses: Vec<usize>,
}

fn read(cell: usize, word: usize) -> usize {
    // SAFETY: the tests read only cells that they keep alive.
    unsafe { *(cell as *const usize).add(word) }
}

impl World {
    fn new(stress: bool, max_bytes: usize) -> World {
        let heap = Heap::new(HeapOptions { stress, max_bytes }).unwrap();
        World {
            heap,
            state: VmState::default(),
            roots: Vec::new(),
            guesses: Vec::new(),
        }
    }

    fn allocate(&mut self, kind: CellKind, bytes: usize) -> Option<usize> {
        let cell = self.heap.allocate(&self.state.free_runs, bytes)?;
        assert!(
            (0..bytes / 8).all(|word| read(cell, word) == 0),
            "a new cell is zero"
        );
        self.write(cell, 0, header::word(ShapeId::NONE, kind, 0) as usize);
        Some(cell)
    }

    fn write(&mut self, cell: usize, word: usize, bits: usize) {
        // SAFETY: the tests write only within cells that they keep alive.
        unsafe {
            *(cell as *mut usize).add(word) = bits;
            if *(cell as *const u8).add(header::NEEDS_BARRIER as usize) != 0 {
                self.heap.remember(cell);
            }
        }
    }

    /// The bytes that are live afterwards.
    fn collect(&mut self, kind: CollectionKind) -> usize {
        // SAFETY: every cell was made and written by the methods above.
        let mut tracer = unsafe { self.heap.begin(&self.state.free_runs, kind) };
        self.roots
            .iter()
            .for_each(|&root| tracer.value(Value::from_bits(root as u64)));
        self.guesses
            .iter()
            .for_each(|&guess| tracer.conservative_word(guess));
        tracer.drain();
        let rescanned = tracer.into_rescanned_bytes();
        self.heap.finish(kind, rescanned).live_bytes
    }
}

#[test]
fn only_a_full_collection_frees_old_cells() {
    let mut world = World::new(false, 64 * MIB);
    let kept = world.allocate(CellKind::Values, 32).unwrap();
    world.allocate(CellKind::Values, 32);
    world.roots.push(kept);
    assert_eq!(world.collect(CollectionKind::Minor), 32);
    world.roots.clear();
    assert_eq!(world.collect(CollectionKind::Minor), 32);
    assert_eq!(world.collect(CollectionKind::Full), 0);
}

#[test]
fn interior_and_one_past_the_end_pointers_keep_a_cell() {
    for size in [48, 2048, 100_000] {
        for offset in [0, 17, size - 1, size] {
            let mut world = World::new(false, 64 * MIB);
            let cell = world.allocate(CellKind::Bytes, size).unwrap();
            world.guesses = vec![cell + offset, 8, usize::MAX];
            assert_eq!(
                world.collect(CollectionKind::Full),
                Heap::rounded_size(size)
            );
        }
    }
}

#[test]
fn a_stale_pointer_does_not_revive_a_dead_cell() {
    let mut world = World::new(false, 64 * MIB);
    let cells = [(); 3].map(|()| world.allocate(CellKind::Context, 32).unwrap());
    world.roots.push(cells[0]);
    world.collect(CollectionKind::Minor);
    world.guesses.push(cells[2]);
    assert_eq!(world.collect(CollectionKind::Minor), 32);
    assert_eq!(world.collect(CollectionKind::Full), 32);
}

#[test]
fn a_long_list_is_marked_without_recursion() {
    let mut world = World::new(false, 64 * MIB);
    let mut head = 0;
    for _ in 0..1_000_000 {
        let link = world.allocate(CellKind::Values, 16).unwrap();
        world.write(link, 1, head);
        head = link;
    }
    world.roots.push(head);
    assert_eq!(world.collect(CollectionKind::Full), 16_000_000);
}

#[test]
fn the_limit_refuses_until_something_is_freed() {
    let mut world = World::new(false, 8 * MIB);
    assert!(world.allocate(CellKind::Bytes, 5 * MIB).is_some());
    assert!(world.allocate(CellKind::Bytes, 5 * MIB).is_none());
    assert!(world.allocate(CellKind::Bytes, usize::MAX / 2).is_none());
    world.collect(CollectionKind::Full);
    assert!(world.allocate(CellKind::Bytes, 5 * MIB).is_some());
}

/// Each cell holds its number and one link; the model holds the same links by number.
#[test]
fn a_random_graph_stays_intact_under_stress() {
    let mut world = World::new(true, 256 * MIB);
    let mut seed = 1_u64;
    let mut random = |below: usize| {
        seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % below
    };
    let number = |cell| {
        Value::from_bits(read(cell, 1) as u64)
            .as_int32()
            .expect("the cell is intact") as usize
    };
    let mut links: Vec<Option<usize>> = Vec::new();
    let (mut since_collection, mut full_collections) = (0, 0);
    for id in 0..30_000 {
        if let Some(kind) = world.heap.due() {
            world.collect(kind);
            since_collection = 0;
            full_collections += usize::from(kind == CollectionKind::Full);
            for &root in &world.roots {
                let mut cell = root;
                while let Some(next) = links[number(cell)] {
                    cell = read(cell, 2);
                    assert_eq!(number(cell), next);
                }
            }
        }
        since_collection += 1;
        assert!(since_collection <= 1000);

        let size = if random(200) == 0 {
            24 + 8 * random(5000)
        } else {
            24 + 8 * random(12)
        };
        let cell = world.allocate(CellKind::Values, size).unwrap();
        world.write(cell, 1, Value::int32(id).bits() as usize);
        links.push(None);
        if world.roots.len() < 200 {
            world.roots.push(cell);
            continue;
        }
        let slot = random(200);
        let root = world.roots[slot];
        let (from, to) = if random(2) == 0 {
            (root, cell)
        } else {
            (cell, root)
        };
        world.write(from, 2, to);
        links[number(from)] = Some(number(to));
        world.roots[slot] = from;
    }
    assert!(full_collections > 0);
}

#[test]
fn a_packed_heap_comes_back_whole() {
    let mut world = World::new(false, 64 * MIB);
    for (number, size) in (0..3000).zip([32, 48, 2048, 40_000].into_iter().cycle()) {
        let cell = world.allocate(CellKind::Bytes, size).unwrap();
        world.write(cell, size / 8 - 1, number);
        world.roots.extend((number % 3 > 0).then_some(cell));
    }
    world.collect(CollectionKind::Minor);
    let young = world.allocate(CellKind::Bytes, 32).unwrap();
    world.roots.push(young);
    let contents = |world: &World| {
        let words = |&cell: &usize| [0, 3].map(|word| read(cell, word));
        Vec::from_iter(world.roots.iter().map(words))
    };
    let (before, mut packed) = (contents(&world), Packed::default());
    // SAFETY: no cell is read until the heap is unpacked.
    unsafe {
        world
            .heap
            .pack(&mut packed, |it| it.start % (3 * it.len()) == 0);
        world.heap.pack(&mut packed, |_| true);
        world.heap.unpack(&packed);
    }
    assert_eq!(contents(&world), before);
}

#[test]
fn a_cell_is_of_the_epoch_in_which_it_was_made() {
    let mut world = World::new(false, 64 * MIB);
    let mut made = Vec::new();
    for epoch in 0..6 {
        for size in [32, 2048, 100_000] {
            let [cell, _dead] = [(); 2].map(|()| world.allocate(CellKind::Bytes, size).unwrap());
            world.roots.push(cell);
            made.push((cell, epoch));
        }
        if epoch % 2 == 1 {
            world.collect(CollectionKind::Full);
        }
        world.heap.begin_epoch(&world.state.free_runs);
    }
    for (cell, epoch) in made {
        assert_eq!(world.heap.epoch_of(cell), epoch);
    }
}
