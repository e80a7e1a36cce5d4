//! Chooses the register file of a loop header.
//!
//! The values that the loop defines come first. The registers that they leave go to the invariants
//! that it uses most, loaded before the loop; all else is evicted before the loop unless there is
//! room to the end. So neither those loads nor those stores are repeated.

use super::{Analysis, RegisterFile, Scan};
use crate::cfg::Loop;
use crate::liveness::Position;
use crate::uses::{LOOP_EXIT, wants_register};
use crate::{Block, Class, Inst, Kind, Operand, RegSet, VReg};

/// Only this many instructions of a loop are surveyed, which bounds the time for deep nests. A
/// longer loop is taken to be short of registers.
const SURVEY_LIMIT: u32 = 2048;
/// The registers left for what a crowded loop must load as it goes.
const WORKING_REGISTERS: usize = 2;

/// What a loop's body asks of the registers.
#[derive(Default)]
struct Survey {
    /// The values from outside that it uses, the most used first.
    invariants: Vec<VReg>,
    /// By class: the most registers that its own values and temporaries need at once.
    pressure: [usize; 2],
    fixed: RegSet,
    /// Whether any value may be evicted in it, regardless of pressure.
    evicts: bool,
}

fn survey(analysis: &Analysis<'_>, body: &Loop) -> Survey {
    let Analysis {
        function,
        cfg,
        liveness,
        uses,
        ..
    } = analysis;
    let start = function.first_inst(body.header);
    let end = Inst(body.end.min(start.0 + SURVEY_LIMIT));
    let (from, to) = (Position::early(start), Position::early(end));
    let mut survey = Survey {
        evicts: end.0 < body.end,
        ..Survey::default()
    };
    let mut weights = Vec::new();
    let mut changes = vec![[0i32; 2]; (to.0 - from.0) as usize + 1];
    let mut occupy = |class: Class, start: Position, end: Position| {
        changes[(start.0 - from.0) as usize][class as usize] += 1;
        changes[(end.min(to).0 - from.0) as usize][class as usize] -= 1;
    };
    let mut own = Vec::new();

    let blocks = function.blocks();
    let blocks = &blocks[blocks.partition_point(|&block| function.first_inst(block) < start)..];
    for &block in blocks
        .iter()
        .take_while(|&&block| function.first_inst(block) < end)
    {
        if function.is_cold(block) != function.is_cold(body.header) {
            continue;
        }
        own.extend(function.parameters(block));
        for inst in function.insts(block).take_while(|&inst| inst < end) {
            survey.evicts |= function.kind(inst) == Kind::Call;
            survey.fixed |= uses.fixed[inst.index()];
            let (early, after) = (Position::early(inst), Position::after(inst));
            for &operand in function.operands(inst) {
                match operand {
                    Operand::Def(value, _) => own.push(value),
                    Operand::Temp(class) => occupy(class, early, after),
                    Operand::FixedTemp(register) => occupy(register.class(), early, after),
                    Operand::Use(value, policy, _) => {
                        let outside = function.constant(value).is_some()
                            || analysis.is_live_in(value, body.header);
                        if outside && wants_register(function, inst, value, policy) {
                            weights.push((value, cfg.frequency(block)));
                        }
                    }
                }
            }
        }
    }
    for value in own {
        let ranges = liveness
            .ranges(value)
            .iter()
            .skip_while(|range| range.start < from);
        for range in ranges.take_while(|range| range.start < to) {
            occupy(function.class(value), range.start, range.end);
        }
    }
    for class in Class::ALL.map(|class| class as usize) {
        let mut level = 0;
        for change in &changes {
            level += change[class];
            survey.pressure[class] = survey.pressure[class].max(level as usize);
        }
    }

    weights.sort_by_key(|&(value, _)| value);
    let mut totals: Vec<(VReg, f64)> = weights
        .chunk_by(|a, b| a.0 == b.0)
        .map(|uses| (uses[0].0, uses.iter().map(|&(_, weight)| weight).sum()))
        .collect();
    totals.retain(|&(value, _)| uses.is_used_soon(value, body.header));
    // A constant is loaded without touching memory.
    let worth = |&(value, total): &(VReg, f64)| match function.constant(value) {
        Some(_) => total / 2.0,
        None => total,
    };
    totals.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    survey.invariants = totals.into_iter().map(|(value, _)| value).collect();
    survey
}

impl Scan<'_> {
    /// Replaces the inherited file with the one that the loop starts with.
    pub(super) fn enter_loop(&mut self, body: &Loop, sources: &[Block]) {
        let survey = survey(self.analysis, body);
        let inherited = std::mem::replace(&mut self.file, RegisterFile::EMPTY);
        let parameters = self.parameters_by_urgency();
        for class in Class::ALL {
            self.fill_class(class, &survey, &inherited, &parameters, sources);
        }
    }

    fn fill_class(
        &mut self,
        class: Class,
        survey: &Survey,
        inherited: &RegisterFile,
        parameters: &[(usize, VReg)],
        sources: &[Block],
    ) {
        let Analysis { function, uses, .. } = self.analysis;
        let first = function.first_inst(self.block);
        let registers = self.allocatable.of_class(class);
        let of_class = |value: VReg| function.class(value) == class;
        let pressure = survey.pressure[class as usize];
        let room = registers.len().saturating_sub(pressure);

        let mut invariants: Vec<VReg> = survey
            .invariants
            .iter()
            .copied()
            .filter(|&value| of_class(value))
            .collect();
        let crowded = pressure + invariants.len() > registers.len();
        if crowded {
            invariants.truncate(room.saturating_sub(1));
        } else if !survey.evicts {
            let mut idle: Vec<VReg> = inherited.iter().map(|(_, value)| value).collect();
            idle.retain(|&value| of_class(value) && !invariants.contains(&value));
            idle.sort_by_key(|&value| self.cheapness(value, first, inherited.is_at_home(value)));
            invariants.extend(idle);
            invariants.truncate(room);
        }

        let mut parameters = parameters.to_vec();
        parameters.retain(|&(_, value)| {
            let used = uses.distance(value, self.block, first) < LOOP_EXIT;
            of_class(value)
                && match uses.is_call_free(self.block) {
                    true => used || pressure <= registers.len(),
                    false => uses.is_used_soon(value, self.block),
                }
        });
        if pressure > registers.len() {
            parameters.truncate(registers.len().saturating_sub(WORKING_REGISTERS));
        }

        // Each value with the register that it comes in, and whether it starts out clean. One that
        // may be evicted in the loop is stored before it.
        let invariants = invariants.into_iter().map(|value| {
            let clean = crowded || survey.evicts || inherited.is_at_home(value);
            (value, inherited.find(value), clean)
        });
        let parameters = parameters.into_iter().map(|(index, value)| {
            (
                value,
                sources
                    .iter()
                    .find_map(|&from| self.argument_register(from, index)),
                false,
            )
        });
        let mut waiting: Vec<_> = invariants.chain(parameters).collect();
        let safe = registers - survey.fixed;
        waiting.retain(|&(value, incoming, clean)| {
            let stays = incoming.filter(|&register| (safe - self.file.occupied).contains(register));
            stays
                .inspect(|&register| self.assign(register, value, clean))
                .is_none()
        });
        for (value, incoming, clean) in waiting {
            let choose =
                |among: RegSet| self.choose(value, first, among - self.file.occupied, incoming);
            if let Some(register) = choose(safe).or_else(|| choose(registers)) {
                self.assign(register, value, clean);
            }
        }
    }
}
