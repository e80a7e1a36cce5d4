//! The code that the allocator promises for the shapes that matter: loops, cold calls, wide states.

use hotstep_regalloc::*;

/// A function with one loop: `entry`, then `header` (with a counter) to `latch`, then `exit`.
struct Loop {
    f: Function,
    header: Block,
    exit: Block,
    counter: VReg,
    /// Defined before the loop, and used after it.
    outer: Vec<VReg>,
    hot: Vec<Block>,
    /// Cold blocks to emit last: each makes a call with a state and jumps to its join.
    slow_paths: Vec<(Block, State, Block)>,
}

impl Loop {
    fn open(outer_count: usize) -> Loop {
        let mut f = Function::new();
        let [entry, header, exit] = [(); 3].map(|()| f.new_block());
        let outer: Vec<_> = (0..outer_count)
            .map(|_| f.new_value(Class::General, true))
            .collect();
        let zero = f.new_constant(Class::General, ConstantId(0));
        let counter = f.new_value(Class::General, false);
        f.start_block(entry, &[], false);
        for &value in &outer {
            f.push(Kind::Plain, &[Operand::def(value)], &[]);
        }
        f.push(Kind::Plain, &[], &[]);
        f.end_with_jump(header, &[zero]);
        f.start_block(header, &[counter], false);
        Loop {
            f,
            header,
            exit,
            counter,
            outer,
            hot: vec![header],
            slow_paths: Vec::new(),
        }
    }

    fn compute(&mut self, inputs: &[VReg], states: &[State]) -> VReg {
        let result = self.f.new_value(Class::General, false);
        let mut operands: Vec<_> = inputs
            .iter()
            .map(|&v| Operand::register_at_start(v))
            .collect();
        operands.push(Operand::Def(result, Policy::SameAsInput(0)));
        self.f.push(Kind::Plain, &operands, states);
        result
    }

    /// Branches to `other` or to a new block of the loop, which it starts.
    fn branch(&mut self, other: Block) {
        let next = self.f.new_block();
        self.f
            .push(Kind::Plain, &[Operand::register(self.counter)], &[]);
        self.f.end_with_branch(&[next, other]);
        self.f.start_block(next, &[], false);
        self.hot.push(next);
    }

    fn rare_call(&mut self, state: State) {
        let [slow, join] = [(); 2].map(|()| self.f.new_block());
        self.branch(slow);
        self.f.push(Kind::Plain, &[], &[]);
        self.f.end_with_jump(join, &[]);
        self.f.start_block(join, &[], false);
        self.hot.push(join);
        self.slow_paths.push((slow, state, join));
    }

    fn close(&mut self) {
        self.branch(self.exit);
        let next = self.compute(&[self.counter], &[]);
        let f = &mut self.f;
        f.push(Kind::Plain, &[], &[]);
        f.end_with_jump(self.header, &[next]);
        f.start_block(self.exit, &[], false);
        for &value in self.outer.iter().chain([&self.counter]) {
            f.push(Kind::Plain, &[Operand::register(value)], &[]);
        }
        f.end_with_branch(&[]);
        for &(slow, state, join) in &self.slow_paths {
            f.start_block(slow, &[], true);
            f.push(Kind::Call, &[], &[state]);
            f.push(Kind::Plain, &[], &[]);
            f.end_with_jump(join, &[]);
        }
    }

    /// Closes the loop. Returns the allocation and the moves on the loop's hot path.
    fn allocate(&mut self, register_count: u8) -> (Allocation, Vec<Move>) {
        self.close();
        let registers = registers(register_count);
        let allocation = allocate(&self.f, &registers);
        assert_eq!(check(&self.f, &registers, &allocation), Ok(()));
        let moves = moves_in(&self.f, &allocation, &self.hot);
        (allocation, moves)
    }
}

fn registers(count: u8) -> Registers {
    Registers {
        allocatable: (0..count).map(PReg::general).collect(),
        spare: RegSet::EMPTY,
    }
}

fn moves_in(f: &Function, allocation: &Allocation, blocks: &[Block]) -> Vec<Move> {
    let mut moves = Vec::new();
    for &block in blocks {
        f.insts(block)
            .for_each(|inst| moves.extend(allocation.moves_before(inst)));
        moves.extend(allocation.moves_on_jump(block));
    }
    moves
}

fn stores(moves: &[Move]) -> usize {
    moves
        .iter()
        .filter(|step| matches!(step.to, Place::Slot(_)))
        .count()
}

#[test]
fn invariants_and_constants_are_loaded_before_the_loop_and_idle_values_evicted() {
    let mut it = Loop::open(20);
    let constant = it.f.new_constant(Class::General, ConstantId(1));
    let sum = it.compute(&[it.outer[19], it.outer[18]], &[]);
    let product = it.compute(&[sum, constant], &[]);
    it.compute(&[product, it.outer[10]], &[]);
    assert_eq!(it.allocate(6).1, []);
}

#[test]
fn uses_by_states_cost_no_register_and_no_reload() {
    let mut it = Loop::open(30);
    let state = it.f.new_state(&it.outer, &[]);
    for _ in 0..2000 {
        it.compute(&[it.outer[0], it.counter], &[state]);
    }
    let (allocation, moves) = it.allocate(6);
    assert_eq!(moves, []);
    assert!(allocation.slot_count() <= 30);
}

#[test]
fn a_cold_call_leaves_the_hot_path_alone() {
    let mut it = Loop::open(3);
    let sum = it.compute(&[it.outer[0], it.outer[1]], &[]);
    let state = it.f.new_state(&[sum, it.counter], &[]);
    it.rare_call(state);
    it.compute(&[sum, it.outer[2]], &[]);
    let (allocation, moves) = it.allocate(6);
    assert_eq!(moves, []);
    assert_eq!(
        stores(&moves_in(&it.f, &allocation, &it.f.blocks()[..1])),
        0
    );
}

#[test]
fn hot_calls_store_each_value_once_and_invariants_before_the_loop() {
    let mut it = Loop::open(3);
    for _ in 0..3 {
        it.compute(&[it.outer[0], it.counter], &[]);
        it.f.push(Kind::Call, &[], &[]);
    }
    let (allocation, moves) = it.allocate(6);
    assert_eq!(stores(&moves), 1, "only the counter: {moves:?}");
    assert_eq!(stores(&moves_in(&it.f, &allocation, it.f.blocks())), 4);
}

#[test]
fn a_parameter_on_the_stack_shares_its_slot_with_its_argument() {
    let mut f = Function::new();
    let [entry, join] = [(); 2].map(|()| f.new_block());
    let [value, parameter] = [(); 2].map(|()| f.new_value(Class::General, true));
    f.start_block(entry, &[], false);
    f.push(Kind::Plain, &[Operand::def(value)], &[]);
    f.push(Kind::Call, &[], &[]);
    f.end_with_jump(join, &[value]);
    f.start_block(join, &[parameter], false);
    f.push(Kind::Call, &[Operand::any(parameter)], &[]);
    f.end_with_branch(&[]);
    let allocation = allocate(&f, &registers(4));
    assert_eq!(
        (allocation.moves_on_jump(entry), allocation.slot_count()),
        (&[][..], 1)
    );
}

#[test]
fn loop_values_stay_out_of_the_fixed_registers() {
    let mut it = Loop::open(2);
    let quotient = it.f.new_value(Class::General, false);
    let operands = [
        Operand::register(it.outer[0]),
        Operand::FixedTemp(PReg::general(1)),
        Operand::fixed_def(quotient, PReg::general(0)),
    ];
    it.f.push(Kind::Plain, &operands, &[]);
    it.compute(&[quotient, it.outer[1]], &[]);
    assert_eq!(it.allocate(6).1, []);
}

#[test]
fn slots_are_reused() {
    let mut it = Loop::open(0);
    for _ in 0..100 {
        let value = it.compute(&[it.counter], &[]);
        let state = it.f.new_state(&[value], &[]);
        it.rare_call(state);
    }
    assert_eq!(it.allocate(4).0.slot_count(), 2);
}

/// 100,000 instructions in 30,000 blocks, under states 4,000 values wide that change one chunk at
/// a time. Work in proportion to instructions times width would not finish in a test's time.
#[test]
fn a_huge_function_with_wide_shared_states() {
    const CHUNK: usize = 32;
    let mut it = Loop::open(4000);
    let mut slots = it.outer.clone();
    let mut chunks: Vec<_> = slots
        .chunks(CHUNK)
        .map(|chunk| it.f.new_state(chunk, &[]))
        .collect();
    let mut last = (it.f.new_state(&[], &chunks), Inst(0));
    for round in 0..10_000 {
        let index = round * 37 % 256;
        for _ in 0..6 {
            slots[index] = it.compute(&[slots[index], it.counter], &[last.0]);
        }
        chunks[index / CHUNK] =
            it.f.new_state(&slots[index / CHUNK * CHUNK..][..CHUNK], &[]);
        let state = it.f.new_state(&[], &chunks);
        it.rare_call(state);
        last = (state, it.f.push(Kind::Safepoint, &[], &[state]));
    }
    it.close();
    let allocation = allocate(&it.f, &registers(10));
    let places: std::collections::BTreeSet<_> = slots
        .iter()
        .map(|&value| allocation.place_of(value, last.1))
        .collect();
    assert_eq!(places.len(), slots.len());
    assert!(
        allocation.slot_count() < 4400,
        "{}",
        allocation.slot_count()
    );
}
