//! Thunks: what an armed stop site calls if it has only conditions to test and values to watch.
//!
//! A thunk reads the variables that those name from their places, and returns if it can tell that there is nothing to
//! do. Otherwise it goes on to the stub that calls the observer, as if the site had called that. So giving up is always
//! right. It keeps every register, calls nothing and writes only the words of its gates and vigils.

mod expression;
mod loads;
mod operators;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotstep_bytecode::Slot;
use hotstep_codegen::{CodeOptions, Emitter, Preserving, Tables, emit_code};
use hotstep_layout::Value;
use hotstep_masm::Width::W64;
use hotstep_masm::{Access, Cond, Fpr, Gpr, Label, Mem, Test};
use hotstep_records::{CodeId, CodeKind, CodeOffset, StopSite};
use rustc_hash::FxHashMap;

use crate::bindings::{Held, Place, Prospect, activation_tag};
use crate::code::Code;
use crate::function::Function;
use crate::jit::ABI;
use crate::quiet::Program;
use crate::{Formula, Jit, Vigil};

/// The registers that a thunk saves and uses.
const A: Gpr = ABI.spare[0];
const B: Gpr = ABI.spare[1];
const C: Gpr = ABI.spare[2];
const D: Gpr = ABI.spare[3];
const X: Fpr = Fpr(0);
const Y: Fpr = Fpr(1);

/// The words of a thunk's frame: those registers, a word of scratch, then the slots of an expression.
const SAVED_FPRS: u32 = 4;
const SCRATCH: u32 = 6;
const FIRST_SLOT: u32 = 7;
const MOST_SLOTS: u32 = 41;

/// What decides whether the observer hears of a pass over a stop point.
pub struct Gate {
    /// It does not where a thunk finds this false.
    pub condition: Option<Rc<Formula>>,
    /// Nor where a thunk can take one from this.
    pub passes: Cell<u64>,
}

/// One stop site.
#[derive(Clone, Copy)]
pub(crate) struct Site<'c> {
    pub code: &'c Code,
    pub site: StopSite,
}

impl Site<'_> {
    fn function(&self) -> &Function {
        &self.code.functions[self.site.frame.0 as usize]
    }
}

/// The site, unless any will do, and the addresses of the gates and vigils.
type Key = (Option<(CodeId, CodeOffset)>, Vec<usize>);

/// Thunks are never freed, and so neither is what they point to.
#[derive(Default)]
pub(crate) struct Thunks {
    made: RefCell<FxHashMap<Key, usize>>,
    kept: RefCell<Vec<Rc<dyn std::any::Any>>>,
}

struct Writer<'w, 'm, 'a> {
    e: &'w mut Emitter<'m, 'a>,
    site: Site<'w>,
    give_up: Label,
}

fn word(index: u32) -> Mem {
    Mem::at(ABI.sp, 8 * index as i32)
}

fn address_of<T>(it: &T) -> usize {
    std::ptr::from_ref(it) as usize
}

impl Jit {
    /// The address that the site is to call.
    pub(crate) fn thunk(&self, site: Site, gates: &[Rc<Gate>], vigils: &[Rc<Vigil>]) -> usize {
        let stop = self.stubs().address(Preserving::Stop);
        let function = site.function();
        let is_shared = gates.is_empty() && !vigils.iter().any(|it| it.lives_in(function.id()));
        let parts = gates.iter().map(|it| address_of(&**it));
        let key = (
            (!is_shared).then_some((site.code.record.id, site.site.at)),
            parts
                .chain(vigils.iter().map(|it| address_of(&**it)))
                .collect(),
        );
        let mut made = self.thunks.made.borrow_mut();
        *made.entry(key).or_insert_with(|| {
            let kept: Rc<dyn std::any::Any> = Rc::new((gates.to_vec(), vigils.to_vec()));
            self.thunks.kept.borrow_mut().push(kept);
            let options = CodeOptions {
                positions: false,
                comments: false,
                ..self.code_options
            };
            let (compiled, ()) = emit_code(options, self.stubs(), |e| {
                let give_up = e.new_label();
                Writer { e, site, give_up }.thunk(self, gates, vigils, stop);
                let tables = Tables {
                    frame_size: 0,
                    frames: Vec::new(),
                    kind: CodeKind::Stubs(Vec::new()),
                };
                (tables, ())
            });
            let block = self.code.borrow_mut().arena.install(&compiled.code);
            block.map_or(stop, |block| block.address())
        })
    }
}

impl Writer<'_, '_, '_> {
    fn thunk(mut self, jit: &Jit, gates: &[Rc<Gate>], vigils: &[Rc<Vigil>], stop: usize) {
        self.e.enter_frame(8 * (FIRST_SLOT + MOST_SLOTS));
        self.e.store_pair(word(0), A, B);
        self.e.store_pair(word(2), C, D);
        self.e.store_pair_f64(word(SAVED_FPRS), X, Y);
        vigils.iter().for_each(|vigil| self.vigil(vigil));
        // A pass that is counted must not reach the observer too, so only the last test may count.
        for (index, gate) in gates.iter().enumerate() {
            self.gate(jit, gate, index + 1 == gates.len());
        }
        self.leave();
        self.e.ret();
        self.e.bind(self.give_up);
        self.leave();
        self.e.jump_address(stop);
        self.e.emit_out_of_line();
    }

    fn leave(&mut self) {
        self.e.load_pair(A, B, word(0));
        self.e.load_pair(C, D, word(2));
        self.e.load_pair_f64(X, Y, word(SAVED_FPRS));
        self.e.leave_frame();
    }

    fn give_up(&mut self) {
        self.e.jump(self.give_up);
    }

    fn give_up_if(&mut self, test: Test) {
        self.e.branch(test, self.give_up);
    }

    /// The word at a fixed address, by way of `register`.
    fn fixed(&mut self, register: Gpr, cell: &Cell<u64>) -> Mem {
        self.e.mov(W64, register, address_of(cell));
        Mem::at(register, 0)
    }

    fn load_fixed(&mut self, register: Gpr, cell: &Cell<u64>) {
        let place = self.fixed(register, cell);
        self.e.mov(W64, register, place);
    }

    fn gate(&mut self, jit: &Jit, gate: &Gate, may_count: bool) {
        let (closed, function) = (self.e.new_label(), self.site.function());
        if let Some(condition) = &gate.condition {
            let scope = function.shown_scope(self.site.site.offset);
            let program = scope.and_then(|scope| condition.program_in(jit, function, scope));
            self.program(program.as_deref(), &[], self.give_up);
            self.e.branch_on_truth(A, B, false, closed);
        }
        let passes = self.fixed(A, &gate.passes);
        match may_count {
            true => self.give_up_if(Test::zero(W64, passes)),
            false => self.give_up(),
        }
        self.e.add_to_memory(W64, passes, -1);
        self.e.bind(closed);
    }

    fn vigil(&mut self, vigil: &Vigil) {
        let (throws, same) = (self.e.new_label(), self.e.new_label());
        // First, since what is held may have been collected.
        let expected = self.fixed(A, &vigil.expected[0]);
        self.give_up_if(Test::zero(W64, expected));
        for (place, held) in &vigil.variables {
            if let Place::Frame(owner, slot) = *place {
                self.follow(held, (owner == self.site.function().id()).then_some(slot));
            }
        }
        self.program(vigil.program.as_deref(), &vigil.variables, throws);
        let compare = self.e.here();
        let expected = self.fixed(B, &vigil.expected[0]);
        self.e.branch(Test::eq(W64, A, expected), same);
        self.e.branch(Test::eq(W64, A, expected.offset(8)), same);
        self.give_up();
        self.e.bind(throws);
        self.e.mov(W64, A, Value::EXCEPTION.bits());
        self.e.jump(compare);
        self.e.bind(same);
    }

    /// Keeps what is held of a variable in a frame up to date. `slot` is its own, if this is its function.
    fn follow(&mut self, held: &Held, slot: Option<Slot>) {
        self.e.mov(W64, A, Mem::at(ABI.fp, 0));
        let ceiling = self.fixed(B, &held.ceiling);
        self.give_up_if(Test::cmp(Cond::Above, W64, A, ceiling));
        let Some(slot) = slot else { return };
        let (done, fp) = (self.e.new_label(), self.fixed(B, &held.fp));
        self.e.branch(Test::cmp(Cond::Below, W64, A, fp), done);
        self.give_up_if(Test::ne(W64, A, fp));
        let Site { code, site } = self.site;
        let tag = self.fixed(B, &held.tag);
        self.give_up_if(Test::ne(W64, tag, activation_tag(code, site.frame)));
        let function = self.site.function();
        if Prospect::of(function, site.frame, site.offset, slot) == Prospect::default()
            && function.has_in_scope(site.offset, slot, &held.name)
            && !function.is_first_statement(site.offset)
        {
            self.frame_slot(slot);
            let value = self.fixed(B, &held.value);
            self.e.store(Access::U64, value, A);
        } else {
            self.give_up();
        }
        self.e.bind(done);
    }

    /// Leaves its value in `A`.
    fn program(&mut self, program: Option<&Program>, bound: &[(Place, Rc<Held>)], throws: Label) {
        match program {
            Some(program) => self.expression(program, bound, throws),
            None => self.give_up(),
        }
    }
}
