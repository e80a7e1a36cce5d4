//! Answers about one function: its tiers, caches and inlining, its bytecode and its graph.

use hotstep_bytecode::{FunctionId, Span};
use hotstep_engine::{Inspector, VirtualFrame};
use hotstep_messages::{
    FunctionSummary, InlineCache, Inlining, ListedLine, Listing, TierChange, shortened,
};
use hotstep_records::{CodeOffset, CodeRecord, Origin, Tier};
use rustc_hash::FxHashMap;

use super::describe;
use super::history::History;
use super::sources::{Place, Sources};

/// Of an expression beside a line, in characters.
const LONGEST_EXPRESSION: usize = 48;

/// On one line.
fn expression(place: &Place) -> String {
    let start = shortened(place.source.slice(place.span), 4 * LONGEST_EXPRESSION);
    let words: Vec<_> = start.split_whitespace().collect();
    shortened(&words.join(" "), LONGEST_EXPRESSION)
}

fn name(sources: &Sources, inspector: &Inspector, id: FunctionId) -> String {
    let header = inspector.header(id);
    sources.function_name(id.source, header.span, &header.display_name)
}

/// The function's latest code of a tier, or of either. If none is optimized, it may be code that has inlined it.
pub fn latest_code(history: &History, id: FunctionId, tier: Option<Tier>) -> Option<&CodeRecord> {
    let codes = || {
        let all = history.catalog.codes();
        all.filter(move |code| tier.is_none() || code.tier() == tier)
    };
    let own = codes().filter(|code| code.function() == Some(id)).last();
    own.or_else(|| {
        let has_it = |code: &&CodeRecord| code.frames.iter().any(|it| it.function == id);
        codes().filter(has_it).last()
    })
}

/// The feedback is read first, as that may cause an event.
pub fn summary(
    sources: &Sources,
    history: &std::cell::RefCell<History>,
    inspector: &mut Inspector,
    id: FunctionId,
) -> FunctionSummary {
    let caches = inspector.feedback(id).into_iter().map(|site| {
        let place = sources.place(id.source, site.span);
        InlineCache {
            position: place.position(),
            expression: expression(&place),
            state: site.state.to_owned(),
            cases: site.cases,
        }
    });
    let (caches, history) = (caches.collect(), history.borrow());
    let changes = history.changes(id).iter().map(|it| TierChange {
        kind: it.kind.to_owned(),
        position: (it.at).map(|(source, span)| sources.place(source, span).position()),
        detail: it.detail.clone(),
    });
    FunctionSummary {
        function: name(sources, inspector, id),
        position: (sources.place(id.source, inspector.header(id).span)).position(),
        tier: inspector.tier(id).map(describe::tier_of),
        history: changes.collect(),
        caches,
        calls: calls(sources, &history, inspector, id),
    }
}

/// What became of the calls in the function and of it, each as the latest code to hold the call has it.
fn calls(
    sources: &Sources,
    history: &History,
    inspector: &Inspector,
    id: FunctionId,
) -> Vec<Inlining> {
    let own_name = inspector.header(id).display_name;
    let mut calls = std::collections::BTreeMap::new();
    let mut note = |caller: FunctionId, span: Span, callee: String, inlined, why| {
        let call = Inlining {
            position: sources.place(caller.source, span).position(),
            caller: name(sources, inspector, caller),
            callee: callee.clone(),
            inlined,
            why,
        };
        calls.insert((caller != id, caller, span.start, span.end, callee), call);
    };
    for code in history.catalog.codes() {
        for it in history.refusals(code.id) {
            if it.caller == id || it.callee == *own_name {
                note(it.caller, it.span, it.callee.clone(), false, it.why.clone());
            }
        }
        for frame in &code.frames {
            let Some(call) = frame.call else { continue };
            let caller = code.frames[call.frame.0 as usize].function;
            if caller == id || frame.function == id {
                let span = history.span_of(caller, call.offset);
                let callee = history.catalog.function_name(frame.function);
                let into = format!("into {}", history.catalog.code_name(code));
                note(caller, span, callee, true, into);
            }
        }
    }
    calls.into_values().collect()
}

/// The address of the first instruction of each operation.
fn starts(code: &CodeRecord) -> FxHashMap<Origin, u64> {
    let backwards = code.positions.iter().rev();
    backwards
        .map(|&(at, origin)| (origin, address(code, at)))
        .collect()
}

fn address(code: &CodeRecord, at: CodeOffset) -> u64 {
    code.address + u64::from(at.0)
}

fn listed(text: String, place: Option<Place>, address: Option<&u64>, current: bool) -> ListedLine {
    ListedLine {
        text,
        position: place.as_ref().map(Place::position),
        expression: place.as_ref().map(expression).unwrap_or_default(),
        address: address.map(|it| format!("{it:#x}")),
        current,
    }
}

/// `frame` is the selected one, if it is the function's. Addresses are in its code, or else in the latest.
pub fn bytecode(
    sources: &Sources,
    history: &History,
    inspector: &Inspector,
    (id, frame): (FunctionId, Option<&VirtualFrame>),
) -> Listing {
    let bytecode = inspector.bytecode(id);
    let code = frame.map_or_else(|| latest_code(history, id, None), |it| Some(it.code()));
    let mut addresses = FxHashMap::default();
    for (code, &(at, origin)) in code
        .iter()
        .flat_map(|it| it.positions.iter().map(move |at| (it, at)))
    {
        if code.frames[origin.frame.0 as usize].function == id {
            addresses.entry(origin.offset).or_insert(address(code, at));
        }
    }
    let lines = bytecode.iter().map(|(offset, op)| {
        listed(
            format!("{:>4} {}", offset.0, bytecode.describe(op)),
            Some(sources.place(id.source, bytecode.span(offset))),
            addresses.get(&Some(offset)),
            frame.is_some_and(|it| it.offset() == Some(offset)),
        )
    });
    Listing {
        function: name(sources, inspector, id),
        pass: None,
        passes: Vec::new(),
        lines: lines.collect(),
    }
}

/// The graph from which the frame's code was made, or else the function's latest.
pub fn graph(
    sources: &Sources,
    history: &History,
    inspector: &Inspector,
    (id, frame): (FunctionId, Option<&VirtualFrame>),
    pass: Option<&str>,
) -> Result<Listing, String> {
    let passes = inspector.passes();
    let count = match pass {
        None => passes.len() - 1,
        Some(pass) => (passes.iter())
            .position(|it| it.starts_with(&pass.to_lowercase()))
            .ok_or_else(|| format!("there is no pass `{pass}`, only {}", passes.join(", ")))?,
    };
    let (own_name, frame) = (
        name(sources, inspector, id),
        frame.filter(|it| it.tier() == Tier::Optimized),
    );
    let code = frame
        .map(|it| &**it.code())
        .or_else(|| latest_code(history, id, Some(Tier::Optimized)))
        .ok_or_else(|| format!("{own_name} has not been optimized; `--tier eager` would"))?;
    let lines = inspector.graph(code.id, count + 1);
    let lines = lines.ok_or_else(|| format!("the graph of {own_name} is too old to be kept"))?;

    let by_origin = starts(code);
    let lines = lines.into_iter().map(|line| {
        let at = line
            .origin
            .map(|it| (code.frames[it.frame.0 as usize].function, it.offset));
        let own = line.start.map(|at| address(code, at));
        let address = own.as_ref().or_else(|| {
            let origin = line.origin.filter(|_| count + 1 < passes.len())?;
            by_origin.get(&origin)
        });
        listed(
            line.text,
            at.map(|(id, offset)| sources.place(id.source, history.span_of(id, offset))),
            address,
            frame.is_some_and(|it| at == Some((id, it.offset()))),
        )
    });
    Ok(Listing {
        function: history.catalog.code_name(code),
        lines: lines.collect(),
        pass: Some(passes[count].clone()),
        passes,
    })
}
