//! A backtracking matcher in machine code, from a plan.
//!
//! A step's code falls through when it has matched, and jumps to the path's `fail` when it has not. A step that could
//! match in another way keeps what it needs for that in slots of the frame, and makes `fail` its own label for the
//! steps after it. So backtracking is a direct jump, and nothing is pushed outside loops (`loops`), whose rounds save
//! the slots of their bodies.
//!
//! Nothing undoes a capture. Whatever may pass over a group unsets it on the way in.

mod assertions;
mod choice;
mod frame;
mod loops;
mod runs;
mod search;
mod sets;
mod text;

use hotstep_masm::Width::W64;
use hotstep_masm::{Assembled, Gpr, Isa, Label, Masm, assemble};

use crate::first::First;
use crate::frame::Slot;
use crate::plan::{self, Kind, Step};
use crate::requests::Request;
use crate::syntax::Group;
use crate::{Encoding, Pattern};

/// What code needs besides its instructions.
pub struct Needs {
    pub tables: Vec<u8>,
    pub requests: Vec<Request>,
    pub slot_count: usize,
    /// The most words that it pushes at once.
    pub largest_record: usize,
}

/// The first five are the arguments. None is callee-saved.
#[derive(Clone, Copy)]
struct Registers {
    frame: Gpr,
    /// The address after the subject.
    end: Gpr,
    position: Gpr,
    tables: Gpr,
    /// The address of the backtrack stack's first free word.
    stack: Gpr,
    character: Gpr,
    temp: Gpr,
    spare: Gpr,
}

/// What is known where the next instruction goes.
#[derive(Clone, Copy)]
struct Path {
    /// The true position is so far from the register's.
    offset: i32,
    /// So many units are known to be left.
    checked: u32,
    backward: bool,
    fail: Label,
    /// What `fail` becomes once the position's register or a group has changed.
    fail_disturbed: Label,
}

/// What is known of all that runs after a step.
#[derive(Clone, Copy)]
struct Follow {
    /// It fails unless this comes next.
    next: First,
    /// It never backtracks into the step.
    is_final: bool,
}

impl Follow {
    const FINAL: Follow = Follow {
        next: First::ANYTHING,
        is_final: true,
    };
}

/// Where a failure goes on, as it has changed nothing or as it may have.
#[derive(Clone, Copy)]
struct Fork {
    intact: Label,
    disturbed: Label,
}

type Cold<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    masm: &'a mut Masm,
    r: Registers,
    encoding: Encoding,
    has_pairs: bool,
    path: Path,
    needs: Needs,
    tables: sets::Tables,
    /// The slots below it hold something that backtracking may need.
    next_slot: Slot,
    /// For each group, whether the code that ends it has been emitted. If not, it is unset at this point.
    is_closed: Vec<bool>,
    has_references: bool,
    cold: Vec<(Label, Path, Cold<'a>)>,
    /// The routine that makes a request.
    ask_rust: Label,
    overflow: Label,
}

pub fn emit(isa: Isa, pattern: &Pattern, root: &Step, encoding: Encoding) -> (Assembled, Needs) {
    assemble(isa, |masm| {
        let all = masm.registers();
        let mut free = all
            .gprs
            .iter()
            .filter(|gpr| !all.c_callee_saved.contains(gpr) && !all.c_arguments[..5].contains(gpr));
        let [frame, end, position, tables, stack] =
            std::array::from_fn(|index| all.c_arguments[index]);
        let [character, temp, spare] =
            std::array::from_fn(|_| *free.next().expect("both ISAs have eight"));
        let [no_match, ask_rust, overflow] = std::array::from_fn(|_| masm.new_label());
        let next_slot = Slot::group_start(pattern.group_count() as Group);
        let mut emitter = Emitter {
            masm,
            r: Registers {
                frame,
                end,
                position,
                tables,
                stack,
                character,
                temp,
                spare,
            },
            encoding,
            has_pairs: plan::has_pairs(pattern, encoding),
            path: Path {
                offset: 0,
                checked: 0,
                backward: false,
                fail: no_match,
                fail_disturbed: no_match,
            },
            needs: Needs {
                tables: Vec::new(),
                requests: vec![Request::Attend],
                slot_count: next_slot.0,
                largest_record: 0,
            },
            tables: sets::Tables::default(),
            next_slot,
            is_closed: vec![false; pattern.group_count()],
            has_references: false,
            cold: Vec::new(),
            ask_rust,
            overflow,
        };
        emitter.matcher(root, pattern.flags);
        emitter.needs
    })
}

impl<'a> Emitter<'a> {
    fn step(&mut self, step: &'a Step, follow: Follow) {
        let (first_slot, fail) = (self.next_slot, self.path.fail_disturbed);
        match &step.kind {
            Kind::Unit(set) => self.text(&[set]),
            Kind::CodePoint(set) => self.code_point(set),
            Kind::Sequence(steps) => self.sequence(steps, follow),
            Kind::Choice(steps) if step.is_rigid() => self.choice(step, steps, Follow::FINAL),
            Kind::Choice(steps) => self.choice(step, steps, follow),
            Kind::Capture(group, body) => self.capture(*group, body, follow),
            Kind::Repeat(quantifier, body) if runs::is_run(*quantifier, body) => {
                self.run(*quantifier, body, follow)
            }
            Kind::Repeat(quantifier, body) => self.repeat(*quantifier, body, follow),
            Kind::Look(look, body) => self.look(*look, body),
            Kind::Assertion(assertion) => self.assertion(*assertion, follow),
            Kind::Reference(group, folding) => self.reference(*group, *folding),
        }
        if self.path.fail_disturbed == fail {
            self.next_slot = first_slot;
        }
    }

    /// What may come first if `step` runs, and then what `follow` describes.
    fn first(&self, step: &Step, follow: Follow) -> First {
        if self.path.backward {
            First::ANYTHING
        } else {
            step.first(follow.next)
        }
    }

    fn sequence(&mut self, steps: &'a [Step], mut follow: Follow) {
        let (mut later, mut least) = (Vec::with_capacity(steps.len()), 0);
        for step in steps.iter().rev() {
            least += step.min;
            later.push((follow, least));
            follow = Follow {
                next: self.first(step, follow),
                is_final: follow.is_final && step.cannot_fail,
            };
        }
        let is_unit = |step: &Step| matches!(step.kind, Kind::Unit(_));
        for part in steps.chunk_by(|a, b| is_unit(a) && is_unit(b)) {
            let (follow, least) = later[later.len() - 1];
            later.truncate(later.len() - part.len());
            // One test serves all that the rest must take.
            if self.path.checked < part[0].min * part.len() as u32 {
                self.require(least);
            }
            match part {
                [step] => self.step(step, follow),
                _ => self.text(
                    &part
                        .iter()
                        .filter_map(Step::leading_unit)
                        .collect::<Vec<_>>(),
                ),
            }
        }
    }

    fn capture(&mut self, group: Group, body: &'a Step, follow: Follow) {
        let (start, end) = (Slot::group_start(group), Slot::group_end(group));
        let (first, last) = if self.path.backward {
            (end, start)
        } else {
            (start, end)
        };
        if self.path.backward {
            self.disturb();
        }
        self.store_position(first, 0);
        self.step(body, follow);
        self.store_position(last, 0);
        self.disturb();
        self.is_closed[group as usize] = true;
    }

    /// So many units in the direction of matching, as a difference of positions.
    fn ahead(&self, units: u32) -> i32 {
        if self.path.backward {
            -(units as i32)
        } else {
            units as i32
        }
    }

    fn disturb(&mut self) {
        self.path.fail = self.path.fail_disturbed;
    }

    /// Makes the register hold the true position, which the caller may then change.
    fn settle(&mut self) {
        if self.path.offset != 0 {
            self.masm
                .add(W64, self.r.position, self.r.position, self.path.offset);
        }
        self.path.offset = 0;
        self.disturb();
    }

    /// From here on the register holds the true position, nothing is known, and a failure goes to `fail`.
    fn start_afresh(&mut self, fail: Label) {
        self.path = Path {
            offset: 0,
            checked: 0,
            fail,
            fail_disturbed: fail,
            ..self.path
        };
    }

    fn fork(&mut self) -> Fork {
        let (intact, disturbed) = (self.masm.new_label(), self.masm.new_label());
        (self.path.fail, self.path.fail_disturbed) = (intact, disturbed);
        Fork { intact, disturbed }
    }

    /// The label of code that is emitted after all else, with the path as it is now.
    fn out_of_line(&mut self, emit: impl FnOnce(&mut Emitter<'a>) + 'a) -> Label {
        let label = self.masm.new_label();
        self.cold.push((label, self.path, Box::new(emit)));
        label
    }
}
