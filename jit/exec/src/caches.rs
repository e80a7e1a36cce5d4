//! Filling inline caches, and emptying them, and invalidating code, when what they assumed changes.
//!
//! What to do for one shape and key is worked out once, as a *plan*. Sites and the shared tables hold copies of its
//! action, and the plan knows where they are.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hotstep_bytecode::{BytecodeOffset, Op};
use hotstep_codegen::{SHARED_CASES, shared_case_index};
use hotstep_feedback::{Action, Case, Seen, Site};
use hotstep_layout::{FieldId, ShapeId, Value};
use hotstep_records::CodeId;
use hotstep_runtime::{Assumption, Tracer, Vm};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Jit;
use crate::boundary::empty_cases;
use crate::function::{Function, Functions};

/// Plans keep shapes and prototypes alive. After this many new ones, those that no site holds are dropped.
const PLANS_BETWEEN_PRUNINGS: usize = 1 << 16;

pub(crate) type Assumptions = SmallVec<[Assumption; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct PlanKey {
    pub shape: ShapeId,
    /// An atom, or `Value::EMPTY` for an index.
    pub key: Value,
    pub stores: bool,
}

struct Plan {
    action: Action,
    field: FieldId,
    assumptions: Box<[Assumption]>,
    sites: SmallVec<[(u32, BytecodeOffset); 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dependent {
    Plan(PlanKey),
    Code(CodeId),
}

pub(crate) struct Caches {
    plans: RefCell<FxHashMap<PlanKey, Plan>>,
    new_plans: Cell<usize>,
    dependents: RefCell<FxHashMap<Assumption, SmallVec<[Dependent; 1]>>>,
    /// For megamorphic loads, and stores.
    shared: [Box<[Cell<Case>]>; 2],
}

impl Default for Caches {
    fn default() -> Caches {
        let (plans, new_plans, dependents) = Default::default();
        Caches {
            plans,
            new_plans,
            dependents,
            shared: [empty_cases(SHARED_CASES), empty_cases(SHARED_CASES)],
        }
    }
}

impl Caches {
    pub fn shared_table(&self, stores: bool) -> usize {
        self.shared[usize::from(stores)].as_ptr() as usize
    }

    fn shared_entry(&self, key: PlanKey) -> &Cell<Case> {
        &self.shared[usize::from(key.stores)][shared_case_index(key.shape, key.key)]
    }

    fn unshare(&self, key: PlanKey) {
        let entry = self.shared_entry(key);
        entry.set(Case {
            shape: ShapeId::NONE,
            ..entry.get()
        });
    }

    pub fn plan(&self, key: PlanKey) -> Option<(Action, Assumptions)> {
        self.plans
            .borrow()
            .get(&key)
            .map(|plan| (plan.action, Assumptions::from_slice(&plan.assumptions)))
    }

    /// Has a site run the plan from now on, if there is one.
    pub fn attach(&self, site: &Site, key: PlanKey) -> bool {
        if site.with_cases(|mut cases| {
            Iterator::any(&mut cases, |case| {
                (case.shape, case.key) == (key.shape, key.key)
            })
        }) {
            return true;
        }
        let mut plans = self.plans.borrow_mut();
        let Some(plan) = plans.get_mut(&key) else {
            return false;
        };
        let case = Case {
            shape: key.shape,
            field: plan.field,
            key: key.key,
            action: plan.action,
        };
        if site.has_seen(Seen::MEGAMORPHIC) || !site.add_case(case) {
            site.note(Seen::MEGAMORPHIC);
            let mark = u64::from(site.has_seen(Seen::DEFINITION));
            let marked = Value::from_bits(key.key.bits() | mark);
            self.shared_entry(key).set(Case {
                key: marked,
                ..case
            });
        } else {
            plan.sites.push((site.owner, site.offset));
        }
        true
    }

    pub fn add_code(&self, vm: &mut Vm, assumption: Assumption, code: CodeId) {
        self.add_dependent(vm.watch(assumption), Dependent::Code(code));
    }

    fn add_dependent(&self, assumption: Assumption, dependent: Dependent) {
        let mut dependents = self.dependents.borrow_mut();
        let list = dependents.entry(assumption).or_default();
        if list.last() != Some(&dependent) {
            list.push(dependent);
        }
    }

    fn prune(&self, vm: &mut Vm) {
        let mut plans = self.plans.borrow_mut();
        plans.retain(|&key, plan| {
            self.unshare(key);
            !plan.sites.is_empty()
        });
        self.drop_dependents(
            vm,
            |it| matches!(it, Dependent::Plan(key) if !plans.contains_key(key)),
        );
    }

    pub fn retain_code(&self, vm: &mut Vm, is_kept: impl Fn(&CodeId) -> bool) {
        self.drop_dependents(vm, |it| matches!(it, Dependent::Code(id) if !is_kept(id)));
    }

    fn drop_dependents(&self, vm: &mut Vm, is_gone: impl Fn(&Dependent) -> bool) {
        self.dependents.borrow_mut().retain(|&assumption, list| {
            list.retain(|dependent| !is_gone(dependent));
            if list.is_empty() {
                vm.unwatch(assumption);
            }
            !list.is_empty()
        });
    }

    /// In a full collection.
    pub fn trace(&self, tracer: &mut Tracer, functions: &Functions) {
        for (key, plan) in self.plans.borrow().iter() {
            for &(owner, _) in &plan.sites {
                tracer.script(functions[owner as usize].template.script);
            }
            [key.shape]
                .into_iter()
                .chain(plan.action.new_shape())
                .for_each(|shape| tracer.shape(shape));
            [key.key]
                .into_iter()
                .chain(plan.action.value())
                .for_each(|value| tracer.value(value));
        }
    }
}

impl Jit {
    /// The assumptions are being watched.
    pub(crate) fn add_plan(
        &self,
        vm: &mut Vm,
        site: &Site,
        key: PlanKey,
        action: Action,
        assumptions: &[Assumption],
    ) {
        let caches = &self.caches;
        if !caches.attach(site, key) {
            [key.key]
                .into_iter()
                .chain(action.value())
                .for_each(|value| _ = self.root(value));
            assumptions
                .iter()
                .for_each(|&assumption| caches.add_dependent(assumption, Dependent::Plan(key)));
            let shape = action.new_shape().unwrap_or(key.shape);
            let plan = Plan {
                action,
                field: (action.slot())
                    .map_or(FieldId::UNTRACKED, |slot| vm.slot_field(shape, slot)),
                assumptions: assumptions.into(),
                sites: SmallVec::new(),
            };
            caches.plans.borrow_mut().insert(key, plan);
            caches.attach(site, key);
            caches
                .new_plans
                .set((caches.new_plans.get() + 1) % PLANS_BETWEEN_PRUNINGS);
            if caches.new_plans.get() == 0 {
                caches.prune(vm);
            }
        }
    }

    pub(crate) fn break_dependents(&self, vm: &mut Vm, assumption: Assumption) {
        if assumption == Assumption::NoIndexedPrototypes {
            self.distrust_holes();
        }
        let dependents = self
            .caches
            .dependents
            .borrow_mut()
            .remove(&assumption)
            .unwrap_or_default();
        let mut cause = None;
        for dependent in dependents {
            match dependent {
                Dependent::Plan(key) => self.remove_plan(key),
                Dependent::Code(code) => {
                    let cause = cause.get_or_insert_with(|| self.describe_breach(vm, assumption));
                    self.invalidate(vm, &self.code_by_id(code), cause);
                }
            }
        }
    }

    fn describe_breach(&self, vm: &Vm, assumption: Assumption) -> Rc<str> {
        let culprit = self.virtual_frames(vm).find(|frame| !frame.is_builtin());
        let culprit = culprit
            .map(|frame| format!("; changed by {}", frame.describe()))
            .unwrap_or_default();
        format!("the code assumed that {assumption}{culprit}").into()
    }

    /// Takes all cases from the sites of some functions, and drops the plans that no site holds.
    pub(crate) fn empty_sites(&self, vm: &mut Vm, is_emptied: impl Fn(&Function) -> bool) {
        let functions = self.functions.borrow();
        for plan in self.caches.plans.borrow_mut().values_mut() {
            plan.sites.retain(|&mut (owner, offset)| {
                let function = &functions[owner as usize];
                let site = function.prepared().feedback.site(offset);
                let emptied = site.filter(|_| is_emptied(function));
                emptied.inspect(|site| site.set_cases(&[])).is_none()
            });
        }
        self.caches.prune(vm);
    }

    fn remove_plan(&self, key: PlanKey) {
        let Some(plan) = self.caches.plans.borrow_mut().remove(&key) else {
            return;
        };
        self.caches.unshare(key);
        for (owner, offset) in plan.sites {
            let function = self.function(owner);
            let site = function
                .prepared()
                .feedback
                .site(offset)
                .expect("a plan names sites");
            let mut cases = site.cases();
            cases.retain(|case| (case.shape, case.key) != (key.shape, key.key));
            site.set_cases(&cases);
        }
    }

    /// A prototype has an element now, so a hole no longer reads as `undefined`.
    fn distrust_holes(&self) {
        let (functions, flags) = (self.functions.borrow(), Seen::HOLE | Seen::OUT_OF_BOUNDS);
        let sites = functions
            .iter()
            .filter_map(|function| function.prepared.get())
            .flat_map(|it| &it.feedback.sites);
        for site in sites
            .filter(|site| matches!(site.op, Op::GetKeyed | Op::SetKeyed) && site.has_seen(flags))
        {
            site.seen
                .set(Seen(site.seen.get().0 & !flags.0) | Seen::GENERIC);
        }
    }
}
