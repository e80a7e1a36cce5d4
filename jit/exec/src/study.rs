//! What the JIT knows of a function and has made of it, for a tool to show. The words hold no address.

use std::cell::RefCell;
use std::collections::VecDeque;

use hotstep_bytecode::{Bytecode, FunctionId, Op, Span};
use hotstep_feedback::{Action, Case, Seen, Site, Types};
use hotstep_layout::{ShapeId, Value};
use hotstep_optimizer::{Draft, GraphLine, Pass};
use hotstep_records::{CodeId, CodeRecord, Tier};
use hotstep_runtime::ValueExt;

use crate::function::Function;
use crate::{Inspector, VirtualFrame};

/// Of all the graphs that are kept, which is some 30 MB.
const KEPT_NODES: usize = 300_000;

/// Graphs as they were built, oldest first, and their size. The passes depend on nothing else, so they can run again.
#[derive(Default)]
pub(crate) struct Drafts(RefCell<(VecDeque<(CodeId, Draft)>, usize)>);

impl Drafts {
    pub fn keep(&self, code: CodeId, draft: Draft) {
        let (all, nodes) = &mut *self.0.borrow_mut();
        while *nodes > KEPT_NODES {
            *nodes -= all.pop_front().map_or(0, |(_, it)| it.node_count());
        }
        *nodes += draft.node_count();
        all.push_back((code, draft));
    }

    fn with<T>(&self, code: CodeId, read: impl FnOnce(&Draft) -> T) -> Option<T> {
        let (all, _) = &*self.0.borrow();
        (all.iter().find(|(id, _)| *id == code)).map(|(_, draft)| read(draft))
    }
}

/// The feedback of one operation.
pub struct SiteReport {
    pub span: Span,
    pub state: &'static str,
    pub cases: Vec<String>,
}

fn type_names(types: Types) -> String {
    let names = [
        "int32",
        "double",
        "string",
        "boolean",
        "undefined",
        "null",
        "object",
        "symbol",
    ];
    let has_bigints = Types::BIGINT.is_within(types);
    let types = types.0 & !if has_bigints { Types::BIGINT.0 } else { 0 };
    let seen = (0..).zip(names).filter(|(bit, _)| types & 1 << bit != 0);
    let seen = seen.map(|(_, name)| name);
    let seen: Vec<_> = seen.chain(has_bigints.then_some("bigint")).collect();
    match seen.is_empty() {
        true => "int32".to_owned(),
        false => seen.join(" or "),
    }
}

impl VirtualFrame {
    /// Where the baseline would go on in its place, which may be before the operation that it is at.
    pub fn resumption(&self) -> Span {
        let span = self.offset.map(|it| self.function.bytecode().span(it));
        span.unwrap_or(self.span())
    }
}

impl Inspector<'_> {
    /// What [`Inspector::graph`] can come after, in order.
    pub fn passes(&self) -> Vec<String> {
        Pass::ALL.iter().map(|it| it.name().to_owned()).collect()
    }

    /// The graph of optimized code after so many passes. Only those of recent code are kept.
    pub fn graph(&self, code: CodeId, passes: usize) -> Option<Vec<GraphLine>> {
        self.jit.drafts.with(code, |draft| draft.lines(passes))
    }

    /// The record of baseline code or of recent optimized code, with the comments that [`crate::Options::late_comments`] has left out.
    pub fn with_comments(&self, id: CodeId) -> Option<CodeRecord> {
        let code = self.jit.code.borrow().find(id)?.clone();
        if code.record.tier()? == Tier::Optimized {
            return self.jit.drafts.with(id, |draft| {
                let mut record = (*code.record).clone();
                draft.name_nodes(&mut record);
                record
            });
        }
        let function = code.functions.first()?;
        let (options, stubs) = (self.jit.code_options, self.jit.stubs());
        // Baseline code depends on no feedback, so it comes out the same.
        let (again, _) =
            hotstep_baseline::compile(function.prepared(), function.owner, options, stubs);
        Some(CodeRecord {
            comments: again.record.comments,
            ..(*code.record).clone()
        })
    }

    /// Whether the function has run or not.
    pub fn bytecode(&self, id: FunctionId) -> Bytecode {
        let script = self.jit.script(id.source);
        self.jit.scripts.bytecode(&script, id.index)
    }

    fn called(&self, id: FunctionId) -> Option<std::rc::Rc<Function>> {
        let functions = self.jit.functions.borrow();
        let is_it = |it: &Function| it.prepared.get().is_some_and(|it| it.id == id);
        functions.iter().find(|it| is_it(it)).cloned()
    }

    /// That of the function's next call; none before its first.
    pub fn tier(&self, id: FunctionId) -> Option<Tier> {
        let function = self.called(id)?;
        let is_optimized = function.optimized.borrow().iter().any(|it| it.0.is_none());
        Some(if is_optimized {
            Tier::Optimized
        } else {
            Tier::Baseline
        })
    }

    /// Of each operation that has run, and has an inline cache or notes types.
    pub fn feedback(&mut self, id: FunctionId) -> Vec<SiteReport> {
        let Some(function) = self.called(id) else {
            return Vec::new();
        };
        let prepared = function.prepared();
        let has_run = |it: &&Site| {
            prepared.feedback.block_counts[prepared.flow.block_of(it.offset)].get() > 0
        };
        let report = |site: &Site| {
            let (state, mut cases) = self.site_cases(site)?;
            let remarks = [
                (Seen::DOUBLE_RESULT, "a result was no int32"),
                (Seen::HOLE, "it met a hole"),
                (Seen::OUT_OF_BOUNDS, "an index was out of bounds"),
                (Seen::MANY_CLOSURES, "several closures of it were called"),
            ];
            let remarks = remarks.iter().filter(|(it, _)| site.has_seen(*it));
            cases.extend(remarks.map(|&(_, text)| text.to_owned()));
            let failures = site.failures.get();
            cases.extend((failures > 0).then(|| format!("failed guards: {failures}")));
            let state = match () {
                _ if site.has_seen(Seen::MEGAMORPHIC) => "megamorphic",
                _ if site.has_seen(Seen::GENERIC) => "generic",
                _ => state?,
            };
            let span = prepared.bytecode.span(site.offset);
            Some(SiteReport { span, state, cases })
        };
        let sites = prepared.feedback.sites.iter();
        sites.filter(has_run).filter_map(report).collect()
    }

    fn site_cases(&mut self, site: &Site) -> Option<(Option<&'static str>, Vec<String>)> {
        let [first, last] = [0, 1].map(|index| type_names(site.types[index].get()));
        Some(match site.op {
            Op::Unary(_) => (Some("types"), vec![first]),
            Op::Binary(_) | Op::Compare(_) => {
                (Some("types"), vec![format!("left: {first}; right: {last}")])
            }
            op if op.is_call() || op == Op::InstanceOf => {
                let target = site.target.get().as_function()?.value();
                let target = self.jit.word_value(self.vm, target);
                let verb = match site.has_seen(Seen::MEGAMORPHIC) {
                    true => "first saw",
                    false => "saw",
                };
                (Some("monomorphic"), vec![format!("{verb} {target}")])
            }
            _ => {
                let cases = site.cases().into_iter();
                let cases: Vec<_> = cases.map(|it| self.word_case(site, it)).collect();
                let state = match cases.len() {
                    0 => None,
                    1 => Some("monomorphic"),
                    _ => Some("polymorphic"),
                };
                (state, cases)
            }
        })
    }

    fn word_case(&mut self, site: &Site, case: Case) -> String {
        let receiver = match case.shape {
            ShapeId::STRING => "a string".to_owned(),
            ShapeId::NUMBER => "a number".to_owned(),
            shape if shape < ShapeId::FIRST_OBJECT => "a primitive".to_owned(),
            shape => self.jit.word_shape(self.vm, shape),
        };
        let mut value = |it: Value| self.jit.word_value(self.vm, it);
        let is_computed = matches!(site.op, Op::GetKeyed | Op::SetKeyed | Op::DefineKeyed);
        let key =
            (is_computed && !case.key.is_empty()).then(|| format!(", key {}", value(case.key)));
        let action = match case.action {
            Action::Inline { offset } => format!("its own slot at +{offset}"),
            Action::Overflow { offset } => format!("its overflow slot at +{offset}"),
            Action::Constant { value: it } => format!("the constant {}", value(it)),
            Action::HolderInline { .. } | Action::HolderOverflow { .. } => {
                "a slot of a prototype".to_owned()
            }
            Action::InlineGetter { .. } | Action::OverflowGetter { .. } => {
                "calls its own getter".to_owned()
            }
            Action::Accessor { function } => format!("calls {}", value(function)),
            Action::ArrayLength | Action::StringLength | Action::TypedArrayLength => {
                "its length".to_owned()
            }
            Action::DenseElement | Action::TypedElement { .. } => "an element".to_owned(),
            Action::StringCharacter => "a character".to_owned(),
            Action::AddInline { .. } | Action::AddOverflow { .. } | Action::GrowAndAdd { .. } => {
                "adds the property".to_owned()
            }
        };
        format!("{receiver}{}: {action}", key.unwrap_or_default())
    }
}
