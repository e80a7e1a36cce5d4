//! A seeded generator of programs that use every feature of the IR.

use hotstep_regalloc::*;

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) % limit as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

#[derive(Default)]
struct Draft {
    cold: bool,
    parameters: Vec<VReg>,
    insts: Vec<(Kind, Vec<Operand>, Vec<State>)>,
    successors: Vec<Block>,
    arguments: Vec<VReg>,
}

/// A point in the program, with the values and states that dominate it.
#[derive(Clone)]
struct Point {
    block: Block,
    values: Vec<VReg>,
    states: Vec<State>,
}

struct Generator {
    random: Random,
    function: Function,
    drafts: Vec<Draft>,
    order: Vec<Block>,
    /// How many registers each class has.
    registers: usize,
    call_odds: usize,
}

pub fn generate(seed: u64) -> (Function, Registers) {
    let mut random = Random(seed);
    let registers = random.pick(&[2, 3, 3, 4, 5, 8]);
    let call_odds = random.pick(&[4, 12, 1000]);
    let function = Function::new();
    let mut generator = Generator {
        random,
        function,
        drafts: Vec::new(),
        order: Vec::new(),
        registers,
        call_odds,
    };
    let mut values = Vec::new();
    for id in 0..4 {
        values.push(
            generator
                .function
                .new_constant(Class::ALL[id % 2], ConstantId(id as u32)),
        );
    }
    let entry = generator.block(false);
    let start = generator.start(
        &Point {
            block: entry,
            values,
            states: Vec::new(),
        },
        entry,
    );
    let end = generator.statements(start, 3);
    generator.instruction(&mut end.clone(), false);
    generator.finish()
}

impl Generator {
    fn finish(mut self) -> (Function, Registers) {
        match self.random.below(8) {
            0 => self.random.shuffle(&mut self.order[1..]),
            1 => {}
            _ => self
                .order
                .sort_by_key(|block| self.drafts[block.index()].cold),
        }
        for &block in &self.order {
            let draft = &self.drafts[block.index()];
            self.function
                .start_block(block, &draft.parameters, draft.cold);
            for (kind, operands, states) in &draft.insts {
                self.function.push(*kind, operands, states);
            }
            match draft.successors[..] {
                [target] => self.function.end_with_jump(target, &draft.arguments),
                _ => self.function.end_with_branch(&draft.successors),
            }
        }
        let both = |number: u8| [PReg::general(number), PReg::float(number)];
        let allocatable = (0..self.registers as u8).flat_map(both).collect();
        let spare = both(31)
            .into_iter()
            .filter(|_| self.random.one_in(2))
            .collect();
        (self.function, Registers { allocatable, spare })
    }

    fn block(&mut self, cold: bool) -> Block {
        self.drafts.push(Draft {
            cold,
            ..Draft::default()
        });
        self.function.new_block()
    }

    fn is_cold(&self, at: &Point) -> bool {
        self.drafts[at.block.index()].cold
    }

    fn value(&mut self) -> VReg {
        let class = if self.random.one_in(4) {
            Class::Float
        } else {
            Class::General
        };
        self.function
            .new_value(class, class == Class::General && self.random.one_in(2))
    }

    fn merge_block(&mut self, cold: bool) -> Block {
        let block = self.block(cold);
        self.drafts[block.index()].parameters =
            (0..self.random.below(6)).map(|_| self.value()).collect();
        block
    }

    fn start(&mut self, dominator: &Point, block: Block) -> Point {
        self.order.push(block);
        let mut point = Point {
            block,
            ..dominator.clone()
        };
        point.values.extend(&self.drafts[block.index()].parameters);
        point
    }

    /// Mostly a recent value, so that lifetimes are both short and long.
    fn input(&mut self, values: &[VReg]) -> VReg {
        let recent = if self.random.one_in(3) {
            0
        } else {
            values.len().saturating_sub(5)
        };
        self.random.pick(&values[recent..])
    }

    fn jump(&mut self, mut at: Point, target: Block) {
        match self.random.one_in(4) {
            true => self.instruction(&mut at, false),
            false => self.drafts[at.block.index()]
                .insts
                .push((Kind::Plain, vec![], vec![])),
        }
        for parameter in self.drafts[target.index()].parameters.clone() {
            let mut values = at.values.clone();
            values.retain(|&value| self.function.class(value) == self.function.class(parameter));
            let argument = self.input(&values);
            self.drafts[at.block.index()].arguments.push(argument);
        }
        self.drafts[at.block.index()].successors = vec![target];
    }

    fn branch(&mut self, at: &mut Point, count: usize, is_call: bool) -> Vec<Block> {
        self.instruction(at, is_call);
        let cold = self.is_cold(at);
        let colds: Vec<bool> = (0..count)
            .map(|n| cold || (n > 0 && self.random.one_in(3)))
            .collect();
        let targets: Vec<Block> = colds.into_iter().map(|cold| self.block(cold)).collect();
        self.drafts[at.block.index()].successors = targets.clone();
        targets
    }

    fn statements(&mut self, mut at: Point, depth: usize) -> Point {
        for _ in 0..self.random.below(5 + depth * 2) {
            match self.random.below(10) {
                0 | 1 if depth > 0 => at = self.choice(at, depth - 1),
                2 if depth > 0 => at = self.repeat(at, depth - 1),
                _ => self.instruction(&mut at, false),
            }
        }
        at
    }

    /// A branch, a switch or a call that may throw. Some arms return.
    fn choice(&mut self, mut at: Point, depth: usize) -> Point {
        let before = at.clone();
        let throws = self.random.one_in(4);
        let count = if throws { 2 } else { 2 + self.random.below(2) };
        let arms = self.branch(&mut at, count, throws);
        let join = self.merge_block(self.is_cold(&at));
        for (index, arm) in arms.into_iter().enumerate() {
            let start = self.start(if throws && index == 1 { &before } else { &at }, arm);
            let mut end = self.statements(start, depth);
            match index > 0 && self.random.one_in(5) {
                true => self.instruction(&mut end, false),
                false => self.jump(end, join),
            }
        }
        self.start(&before, join)
    }

    /// A loop with an exit in the middle, and at times a second back edge or a second entry.
    fn repeat(&mut self, mut at: Point, depth: usize) -> Point {
        let cold = self.is_cold(&at);
        let (header, latch) = (self.merge_block(cold), self.merge_block(cold));
        let mut latch_dominator = None;
        if self.random.one_in(12) {
            let arms = self.branch(&mut at, 2, false);
            let side_entry = self.start(&at, arms[1]);
            self.jump(side_entry, latch);
            latch_dominator = Some(at.clone());
            let main_entry = self.start(&at, arms[0]);
            self.jump(main_entry, header);
        } else {
            self.jump(at.clone(), header);
        }
        let top = self.start(&at, header);
        let mut test = self.statements(top, depth);
        let count = 2 + self.random.below(2);
        let arms = self.branch(&mut test, count, false);
        for &arm in &arms[1..] {
            let start = self.start(&test, arm);
            let end = self.statements(start, depth);
            self.jump(end, if arm == arms[1] { latch } else { header });
        }
        let bottom = self.start(latch_dominator.as_ref().unwrap_or(&test), latch);
        self.jump(bottom, header);
        self.start(&test, arms[0])
    }

    fn state(&mut self, at: &mut Point) -> State {
        if at.states.is_empty() || self.random.one_in(2) {
            let values: Vec<_> = (0..self.random.below(5))
                .map(|_| self.input(&at.values))
                .collect();
            let links = if at.states.is_empty() {
                0
            } else {
                self.random.below(3)
            };
            let links: Vec<_> = (0..links).map(|_| self.random.pick(&at.states)).collect();
            at.states.push(self.function.new_state(&values, &links));
        }
        self.random.pick(&at.states)
    }

    fn instruction(&mut self, at: &mut Point, is_call: bool) {
        let kind = match is_call || self.random.one_in(self.call_odds) {
            true => Kind::Call,
            false => self
                .random
                .pick(&[Kind::Plain, Kind::Plain, Kind::Safepoint]),
        };
        let states = (0..self.random.below(3)).map(|_| self.state(at)).collect();
        // Each operand that needs a register draws one, so the instruction is always possible.
        let mut unused = Class::ALL.map(|class| {
            let mut all: Vec<_> = (0..self.registers as u8)
                .map(|n| PReg::new(class, n))
                .collect();
            self.random.shuffle(&mut all);
            all
        });
        let mut destroyable = Vec::new();
        let mut operands = Vec::new();
        for _ in 0..self.random.below(4) {
            let value = self.input(&at.values);
            let policy = self.policy(&mut unused[self.function.class(value) as usize]);
            let through = self.random.one_in(2) && (kind != Kind::Call || policy == Policy::Any);
            if let (Policy::Fixed(register), false) = (policy, through) {
                destroyable.push(register);
            }
            let timing = if through {
                Timing::Through
            } else {
                Timing::AtStart
            };
            operands.push(Operand::Use(value, policy, timing));
        }
        let use_count = operands.len();
        if self.random.one_in(3) {
            let class = self.random.pick(&Class::ALL);
            match self.policy(&mut unused[class as usize]) {
                Policy::Register => operands.push(Operand::Temp(class)),
                Policy::Fixed(register) => operands.push(Operand::FixedTemp(register)),
                _ => operands.extend(destroyable.pop().map(Operand::FixedTemp)),
            }
        }
        for _ in 0..self.random.pick(&[0, 1, 1, 1, 2]) {
            let value = self.value();
            let class = self.function.class(value);
            let policy = match destroyable
                .pop()
                .filter(|register| register.class() == class)
            {
                Some(register) => Policy::Fixed(register),
                None => match self.policy(&mut unused[class as usize]) {
                    Policy::Register if use_count > 0 && self.random.one_in(2) => {
                        Policy::SameAsInput(0)
                    }
                    policy => policy,
                },
            };
            operands.push(Operand::Def(value, policy));
            at.values.push(value);
        }
        self.drafts[at.block.index()]
            .insts
            .push((kind, operands, states));
    }

    fn policy(&mut self, unused: &mut Vec<PReg>) -> Policy {
        let choice = self.random.below(5);
        match if choice == 0 { None } else { unused.pop() } {
            None => Policy::Any,
            Some(register) if choice == 1 => Policy::Fixed(register),
            Some(_) => Policy::Register,
        }
    }
}
