//! Findings: what the engine said was slow, weighed by the samples that fell there.
//!
//! A cost is the samples that a cause can be blamed for. It is an estimate, since a cure takes
//! some time of its own. Causes that cost under a hundredth of the run are left out.

use super::files::FileId;
use super::program::{ExpressionId, FunctionId, Program};
use super::tally::{Blame, entry};
use super::{Area, FindingKind, FindingRow, excerpt};
use hotstep_trace::{Code, CodeKind, Deopt, SlowCause};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Fewer samples than this may be chance.
const LEAST_SAMPLES: u64 = 5;
/// A function that has lost its optimized code so often is in a deopt loop.
const LOOP_FROM: usize = 4;
/// A function that is optimized in good time spends less than this share of a run in the baseline.
const BASELINE_PERCENT: u64 = 5;
const COLLECTOR_PERCENT: u64 = 5;

#[derive(Clone, Default)]
struct ExpressionCosts {
    /// In its own code, and the stubs and runtime that this called.
    own: u64,
    /// Of those, in stubs and the runtime.
    slow: u64,
    /// In optimized code: its own, and the prologues of what it called.
    calling: u64,
    collector: u64,
}

#[derive(Clone, Default)]
struct FunctionHistory {
    baseline: u64,
    /// Since its first deopt: in the baseline, and being optimized again.
    recovering: u64,
    optimized: bool,
    declined: Option<String>,
    /// How many of its pieces of optimized code were left, and the last of them.
    lost_codes: (usize, Option<u32>),
    /// By place and reason.
    deopts: BTreeMap<(ExpressionId, String), DeoptSite>,
}

#[derive(Clone)]
struct DeoptSite {
    count: u64,
    detail: String,
    /// What the expression had cost before it first failed.
    own_before: u64,
}

#[derive(Default)]
pub(super) struct Evidence {
    expressions: Vec<ExpressionCosts>,
    functions: Vec<FunctionHistory>,
    /// The function that each piece of code was compiled for.
    roots: Vec<Option<FunctionId>>,
    sites: BTreeMap<(ExpressionId, FindingKind), Explanation>,
    /// Samples in the compiler since code was last installed.
    compiling: u64,
    collections: u64,
}

#[derive(Clone)]
struct Explanation {
    cause: String,
    advice: &'static str,
    details: Vec<String>,
}

fn explain(cause: impl Into<String>, advice: &'static str) -> Explanation {
    Explanation {
        cause: cause.into(),
        advice,
        details: Vec::new(),
    }
}

impl Evidence {
    pub fn count(&mut self, area: Area, blame: &Blame) {
        let is_script = matches!(
            area,
            Area::Optimized | Area::Baseline | Area::Stubs | Area::Runtime
        );
        self.compiling += u64::from(area == Area::Compiler);
        if let Some(expression) = blame.expression {
            let costs = entry(&mut self.expressions, expression.0);
            costs.own += u64::from(is_script);
            costs.slow += u64::from(matches!(area, Area::Stubs | Area::Runtime));
            costs.calling += u64::from(area == Area::Optimized);
            costs.collector += u64::from(area == Area::Collector);
        }
        if let Some(call) = blame.entered_from {
            entry(&mut self.expressions, call.0).calling += 1;
        }
        if let Some(function) = blame.in_baseline.filter(|_| is_script) {
            let history = entry(&mut self.functions, function.0);
            history.baseline += 1;
            history.recovering += u64::from(!history.deopts.is_empty());
        }
    }

    pub fn code(&mut self, program: &Program, code: &Code) {
        let compiling = std::mem::take(&mut self.compiling);
        let root = code
            .frames
            .first()
            .map(|root| program.function(root.function).0);
        self.roots.push(root);
        if let Some(root) = root.filter(|_| code.kind == CodeKind::Optimized) {
            let history = entry(&mut self.functions, root.0);
            history.optimized = true;
            history.recovering += if history.deopts.is_empty() {
                0
            } else {
                compiling
            };
        }
    }

    pub fn deopt(&mut self, program: &mut Program, deopt: &Deopt) {
        let expression = program.expression(deopt.function, deopt.span);
        let Some(root) = self.roots[deopt.code.index()] else {
            return;
        };
        let own_before = entry(&mut self.expressions, expression.0).own;
        let history = entry(&mut self.functions, root.0);
        let (count, last) = &mut history.lost_codes;
        *count += usize::from(last.replace(deopt.code.0) != Some(deopt.code.0));
        let site = history.deopts.entry((expression, deopt.reason.clone()));
        let first = || DeoptSite {
            count: 0,
            detail: program.retell(deopt),
            own_before,
        };
        site.or_insert_with(first).count += 1;
    }

    pub fn declined(&mut self, function: FunctionId, why: String) {
        entry(&mut self.functions, function.0).declined = Some(why);
    }

    pub fn collected(&mut self) {
        self.collections += 1;
    }

    /// The shapes' addresses are looked up now, while they mean the code that made them.
    pub fn slow_site(&mut self, program: &mut Program, expression: ExpressionId, cause: SlowCause) {
        const FILL_IN_ORDER: &str = "Fill the array in order from index 0, and never delete an element; \
            or use a typed array, or a Map for scattered indices.";
        let (kind, explanation) = match cause {
            SlowCause::Megamorphic(shapes) => {
                let cause = format!(
                    "Objects of at least {} shapes come here, too many for the inline cache.",
                    shapes.len()
                );
                let describe = |(shape, origin): (String, u64)| match program
                    .place(origin.wrapping_sub(1))
                    .expression
                {
                    Some(made) => format!("{shape} made at {}", program.locate(made)),
                    None => shape,
                };
                let advice = "Give these objects the same properties in the same order, from one \
                    literal or constructor.";
                let details = shapes.into_iter().map(describe).collect();
                (
                    FindingKind::Megamorphic,
                    Explanation {
                        cause,
                        advice,
                        details,
                    },
                )
            }
            SlowCause::Dictionary => (
                FindingKind::Dictionary,
                explain(
                    "The object has become a hash table, so no inline cache serves it.",
                    "Assign undefined instead of deleting properties, and keep keys that come and go in a Map.",
                ),
            ),
            SlowCause::Holes => (
                FindingKind::HoleyArray,
                explain(
                    "The array has holes, so this access takes the slow path.",
                    FILL_IN_ORDER,
                ),
            ),
            SlowCause::SparseArray => (
                FindingKind::HoleyArray,
                explain(
                    "The array keeps its elements in a table, as after a store far beyond its end.",
                    FILL_IN_ORDER,
                ),
            ),
            SlowCause::ManyCallees([first, second]) => {
                let name = |name: String| match program.original_name(&name) {
                    "" => "<anonymous>".to_owned(),
                    name => name.to_owned(),
                };
                (
                    FindingKind::NotInlined,
                    explain(
                        format!(
                            "The call goes to several functions, such as {} and {}.",
                            name(first),
                            name(second)
                        ),
                        "Give each hot callee a call of its own, as in its own copy of the loop.",
                    ),
                )
            }
            SlowCause::NotInlined { callee, why } => (
                FindingKind::NotInlined,
                explain(
                    format!("{} was not inlined: {why}.", program.original_name(&callee)),
                    "Make the callee's usual case a small function that does not recurse, or move the loop into it.",
                ),
            ),
        };
        self.sites.insert((expression, kind), explanation);
    }

    fn costs(&self, expression: ExpressionId) -> ExpressionCosts {
        self.expressions
            .get(expression.0)
            .cloned()
            .unwrap_or_default()
    }

    pub fn findings(&self, program: &Program, samples: u64) -> Vec<FindingRow> {
        let mut rows = Vec::new();
        let mut add = |kind, cost: u64, (file, at): (FileId, u32), explanation: Explanation| {
            if cost >= LEAST_SAMPLES && cost * 100 >= samples && !program.files[file].is_builtin() {
                let Explanation {
                    cause,
                    advice,
                    details,
                } = explanation;
                let (source, place) = (&program.files[file], program.files[file].position(at));
                rows.push(FindingRow {
                    kind,
                    cost,
                    file: source.name().to_owned(),
                    line: place.line,
                    column: place.column,
                    text: excerpt(source.line(place.line).unwrap_or("")),
                    cause,
                    advice,
                    details,
                });
            }
        };
        for (&(expression, kind), explanation) in &self.sites {
            let costs = self.costs(expression);
            let cost = match kind {
                FindingKind::Megamorphic => costs.own,
                FindingKind::NotInlined => costs.calling,
                _ => costs.slow,
            };
            add(kind, cost, program.start(expression), explanation.clone());
        }
        let any_optimized = self.functions.iter().any(|history| history.optimized);
        for (function, history) in program.function_ids().zip(&self.functions) {
            let name = program.name(function);
            if let Some((kind, cost, expression, why)) = self.deopt_finding(program, name, history)
            {
                add(kind, cost, program.start(expression), why);
            } else if let Some((file, span)) = program.extent(function)
                && !history.optimized
                && history.baseline * 100 >= samples * BASELINE_PERCENT
            {
                let why = explain_baseline(name, history, any_optimized);
                add(
                    FindingKind::Baseline,
                    history.baseline,
                    (file, span.start),
                    why,
                );
            }
        }
        if let Some((cost, expression, why)) = self.collector_finding(program, samples) {
            add(FindingKind::Collector, cost, program.start(expression), why);
        }
        rows.sort_by_key(|row| Reverse(row.cost));
        rows
    }

    /// One for each function, at its worst site.
    fn deopt_finding(
        &self,
        program: &Program,
        name: &str,
        history: &FunctionHistory,
    ) -> Option<(FindingKind, u64, ExpressionId, Explanation)> {
        // After a guard on types has failed, the expression is compiled in a more general way.
        let generalized = |expression: ExpressionId, reason: &str, site: &DeoptSite| {
            let has_own_finding = self.sites.range((expression, FindingKind::Deopt)..).next();
            let has_own_finding = has_own_finding.is_some_and(|(key, _)| key.0 == expression);
            match reason {
                "no feedback" | "assumption broken" | "forced" => 0,
                _ if has_own_finding => 0,
                _ => self.costs(expression).own - site.own_before,
            }
        };
        let sites = history.deopts.iter().map(|((expression, reason), site)| {
            (
                generalized(*expression, reason, site),
                *expression,
                reason,
                site,
            )
        });
        let mut sites: Vec<_> = sites.collect();
        sites.sort_by_key(|&(cost, _, _, site)| Reverse((cost, site.count)));
        let &(cost, expression, reason, site) = sites.first()?;
        let (kind, times) = match history.lost_codes.0 {
            1 => (FindingKind::Deopt, "once".to_owned()),
            count @ ..LOOP_FROM => (FindingKind::Deopt, format!("{count} times")),
            count => (FindingKind::DeoptLoop, format!("{count} times")),
        };
        let others = sites[1..].iter().take(LOOP_FROM);
        let explanation = Explanation {
            cause: format!(
                "{name} lost its optimized code {times}. Here, {reason}: {}.",
                site.detail
            ),
            advice: deopt_advice(reason),
            details: others
                .map(|(_, at, reason, _)| format!("also {reason} at {}", program.locate(*at)))
                .collect(),
        };
        Some((kind, history.recovering + cost, expression, explanation))
    }

    /// Allocation triggers collections, so their samples fall on lines as these allocate.
    fn collector_finding(
        &self,
        program: &Program,
        samples: u64,
    ) -> Option<(u64, ExpressionId, Explanation)> {
        let sites = self.expressions.iter().enumerate();
        let sites = sites.map(|(index, costs)| (costs.collector, ExpressionId(index)));
        let mut sites: Vec<_> = sites.filter(|&(cost, _)| cost > 0).collect();
        sites.sort_by_key(|&(cost, _)| Reverse(cost));
        let cost: u64 = sites.iter().map(|(cost, _)| cost).sum();
        let &(_, worst) = sites
            .first()
            .filter(|_| cost * 100 >= samples * COLLECTOR_PERCENT)?;
        let share = |&(own, at): &(u64, _)| {
            format!(
                "{}% of it set off at {}",
                own * 100 / cost,
                program.locate(at)
            )
        };
        let explanation = Explanation {
            cause: format!(
                "The collector ran {} times, set off most by what is allocated here.",
                self.collections
            ),
            advice: "Allocate less: reuse objects, keep numbers in typed arrays, and let go of what is not needed.",
            details: sites.iter().take(3).map(share).collect(),
        };
        Some((cost, worst, explanation))
    }
}

fn explain_baseline(name: &str, history: &FunctionHistory, any_optimized: bool) -> Explanation {
    match &history.declined {
        Some(why) => explain(
            format!("The optimizer declined {name}: {why}."),
            "Split it into smaller functions, or turn repeated code into a loop over data.",
        ),
        None if any_optimized => explain(
            format!("{name} was never optimized: it did not run often enough for its size."),
            "Move its hot part into a small function that is defined once.",
        ),
        None => explain(
            format!("{name} was never optimized, and nor was any other function."),
            "Run without --tier baseline, or else move its hot part into a small function.",
        ),
    }
}

fn deopt_advice(reason: &str) -> &'static str {
    match reason {
        "overflow" => {
            "Keep the result in 32 bits, with Math.imul for a product and `| 0` for a sum."
        }
        "minus zero" | "division by zero" | "lost precision" => {
            "If a whole number is meant, write `| 0` after the operation."
        }
        "not an int32" | "not a number" | "not a string" | "wrong type" => {
            "Let only one type reach this expression: convert values once, where they enter the program."
        }
        "wrong shape" => "Give these objects the same properties in the same order.",
        "wrong callee" | "wrong value" => {
            "Let this always be the same value, or give each a place of its own."
        }
        "out of bounds" | "hole" => "Check the index first, and fill arrays without gaps.",
        "no feedback" => "Move branches that first run late into functions of their own.",
        "assumption broken" => {
            "Set up prototypes and globals before the hot code runs, and then leave them."
        }
        "forced" => "Run without --deopt-every.",
        _ => "Look at it with `hotstep debug` and `catch deopt`.",
    }
}
