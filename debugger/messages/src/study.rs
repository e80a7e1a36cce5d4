//! What the JIT knows of a function and has made of it, as data and in words.

use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use crate::text::arrow;
use crate::{Content, Frame, Position, SlotKind, Tier, file_name};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionSummary {
    pub function: String,
    #[serde(flatten)]
    pub position: Position,
    /// That of its next call. None before the first.
    pub tier: Option<Tier>,
    /// Oldest first.
    pub history: Vec<TierChange>,
    /// Of each operation that has seen something, in the order of the bytecode.
    pub caches: Vec<InlineCache>,
    /// The calls in its latest optimized code, and the calls of it in others'.
    pub calls: Vec<Inlining>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TierChange {
    /// `baseline`, `optimized`, `inlined`, `deopt`, `invalidated` or `declined`.
    pub kind: String,
    /// Of a deopt's expression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlineCache {
    #[serde(flatten)]
    pub position: Position,
    pub expression: String,
    /// `monomorphic`, `polymorphic`, `megamorphic`, `generic`, or `types` for an operator.
    pub state: String,
    /// What was seen, and what is done for it.
    pub cases: Vec<String>,
}

/// What the optimizer did with one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inlining {
    #[serde(flatten)]
    pub position: Position,
    pub caller: String,
    pub callee: String,
    pub inlined: bool,
    /// Why not; or into which function's code.
    pub why: String,
}

/// Bytecode or the optimizer's graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub function: String,
    /// For a graph: the pass that it is after, and all of them in their order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passes: Vec<String>,
    pub lines: Vec<ListedLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedLine {
    pub text: String,
    /// Where its expression starts. A block's label has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// The start of that expression's text.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub expression: String,
    /// Of the first instruction that was made of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The selected frame is at it.
    pub current: bool,
}

/// One virtual frame of an optimized frame that is being left, beside the baseline frame that it becomes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RebuiltFrame {
    pub optimized: Frame,
    /// Where the baseline goes on: at or before the guard's expression.
    pub resumes: Position,
    pub slots: Vec<MovedSlot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MovedSlot {
    pub name: String,
    pub kind: SlotKind,
    #[serde(flatten)]
    pub content: Content,
    /// Its places in the optimized frame, and in the baseline's.
    pub from: String,
    pub to: String,
}

fn section(title: &str, lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.map(|line| format!("    {line}")).collect();
    match lines.is_empty() {
        true => lines.push(format!("{title}: none")),
        false => lines.insert(0, format!("{title}:")),
    }
    lines
}

impl FunctionSummary {
    pub(crate) fn lines(&self) -> Vec<String> {
        let tier = self
            .tier
            .map_or("not called yet".to_owned(), |tier| tier.to_string());
        let history = self.history.iter().map(|it| {
            let place = it.position.as_ref().map(|at| format!("at {at}: "));
            let line = format!("{:<12}{}{}", it.kind, place.unwrap_or_default(), it.detail);
            line.trim_end().to_owned()
        });
        let caches = self.caches.iter().flat_map(|it| {
            let title = format!("{} `{}`: {}", it.position, it.expression, it.state);
            let cases = it.cases.iter().map(|case| format!("    {case}"));
            [title].into_iter().chain(cases)
        });
        let calls = self.calls.iter().map(|it| {
            let verdict = if it.inlined {
                "inlined"
            } else {
                "not inlined,"
            };
            format!(
                "{} {} calls {}: {verdict} {}",
                it.position, it.caller, it.callee, it.why
            )
        });
        [
            vec![format!("{} at {} [{tier}]", self.function, self.position)],
            section("Tier history", history),
            section("Inline caches", caches),
            section("Inlining", calls),
        ]
        .concat()
    }
}

impl Listing {
    pub(crate) fn text_lines(&self) -> Vec<String> {
        let title = match &self.pass {
            Some(pass) => format!(
                "{}, after {pass} (of {}):",
                self.function,
                self.passes.join(", ")
            ),
            None => format!("{}, bytecode:", self.function),
        };
        let lines = self.lines.iter().map(|it| {
            let Some(at) = &it.position else {
                return format!("{} {}", arrow(it.current), it.text);
            };
            let line = format!(
                "{} {:<44} {:<14}  ; {}:{}:{} {}",
                arrow(it.current),
                it.text,
                it.address.as_deref().unwrap_or_default(),
                file_name(&at.file),
                at.line,
                at.column,
                it.expression
            );
            line.trim_end().to_owned()
        });
        [title].into_iter().chain(lines).collect()
    }
}

impl RebuiltFrame {
    pub(crate) fn lines(&self) -> Vec<String> {
        let title = format!("{} -> at {} [baseline]", self.optimized, self.resumes);
        let widest = |place: fn(&MovedSlot) -> &String| {
            let widths = self.slots.iter().map(|it| place(it).width());
            widths.max().unwrap_or(0)
        };
        let (from, to) = (widest(|it| &it.from), widest(|it| &it.to));
        let slots = self.slots.iter().map(|it| {
            format!(
                "    {:<9}  {:<from$} -> {:<to$}  {} = {}",
                it.kind, it.from, it.to, it.name, it.content
            )
        });
        [title].into_iter().chain(slots).collect()
    }
}
