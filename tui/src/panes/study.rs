//! What the JIT has made of one function: its bytecode or graph, and its tiers, inline caches and inlining.

use hotstep_messages::{
    Aspect, Command, FunctionSummary, Listing, Location, Position, Reply, Tier, address,
};
use ratatui::layout::Size;

use super::{WIDE, hanging, page_of};
use crate::list::{Page, Row, Subject};
use crate::model::Model;
use crate::place::Point;
use crate::theme;
use crate::view::{Anchor, View};

/// The function that the panes are about, and what the IR pane lists of it.
pub fn choice(model: &Model, view: &View) -> (Location, Aspect) {
    let is_optimized = model.frame().is_some_and(|it| it.tier == Tier::Optimized);
    let usual = if is_optimized {
        Aspect::Ir(None)
    } else {
        Aspect::Bytecode
    };
    (
        view.studied.clone().unwrap_or(Location::Here),
        view.stage.clone().unwrap_or(usual),
    )
}

pub fn listing(size: Size, model: &Model, view: &View) -> Page {
    if model.is_running() {
        return Page::default();
    }
    let (location, aspect) = choice(model, view);
    // The last graph names the passes, which the keys need in any case.
    let graph = model.answer(Command::Study(location.clone(), Aspect::Ir(None)));
    let aspect = if matches!(graph, Some(Err(_))) {
        Aspect::Bytecode
    } else {
        aspect
    };
    page_of(
        model.answer(Command::Study(location, aspect)),
        size,
        |reply| match reply {
            Reply::Bytecode(listing) | Reply::Ir(listing) => {
                Some(listed(listing, size, model, view))
            }
            _ => None,
        },
    )
}

fn listed(
    Listing {
        function,
        pass,
        passes,
        lines,
    }: &Listing,
    size: Size,
    model: &Model,
    view: &View,
) -> Page {
    let is_related = |at: &Position| view.anchor == Anchor::Cursor && view.source.is_on_line_of(at);
    let rows = lines.iter().map(|line| {
        let (mark, style) = match &line.position {
            _ if line.current => ("▶", theme::CURRENT),
            Some(at) if is_related(at) => ("┃", theme::FOCUS),
            Some(_) => (" ", theme::PLAIN),
            None => (" ", theme::STRONG),
        };
        let note = line.position.as_ref().map(Point::of).map(
            |Point {
                 line: number,
                 column,
             }| match size.width >= WIDE {
                true => format!(
                    "{:<24}",
                    hotstep_messages::shortened(
                        &format!("{number}:{column} {}", line.expression),
                        23
                    )
                ),
                false => format!("{number}:{column}"),
            },
        );
        let instruction = line.address.as_ref().and_then(|it| address(it).ok());
        Row::new(mark, style)
            .and(&line.text, style)
            .note(note.unwrap_or_default(), theme::FAINT)
            .at(line.position.as_ref())
            .about(instruction.map_or(Subject::Nothing, Subject::Instruction))
    });
    let related = lines
        .iter()
        .position(|it| it.position.as_ref().is_some_and(is_related));
    // Parts of the frame's operation may have been moved far from where it is.
    let pc = model
        .frame()
        .and_then(|it| address(&it.pc).ok())
        .unwrap_or(0);
    let distance = |&index: &usize| {
        address(lines[index].address.as_ref()?)
            .ok()
            .map(|it| std::cmp::Reverse(it.abs_diff(pc)))
    };
    let current = (0..lines.len())
        .rev()
        .filter(|&it| lines[it].current)
        .max_by_key(distance);
    let subject = match pass {
        Some(pass) => {
            let number = passes
                .iter()
                .position(|it| it == pass)
                .map_or(0, |it| it + 1);
            format!("{pass} {number}/{}, {function}", passes.len())
        }
        None => format!("bytecode, {function}"),
    };
    Page {
        subject,
        rows: rows.collect(),
        rest: related.or(current).unwrap_or(0),
        arrow: None,
    }
}

pub fn summary(size: Size, model: &Model, view: &View) -> Page {
    if model.is_running() {
        return Page::default();
    }
    let question = Command::Study(choice(model, view).0, Aspect::Summary);
    page_of(model.answer(question), size, |reply| match reply {
        Reply::Function(summary) => Some(summarized(summary, size)),
        _ => None,
    })
}

fn summarized(summary: &FunctionSummary, size: Size) -> Page {
    let item = |at: Option<&Position>, text: &str, indent, style| {
        let rows = hanging(text, indent, size, style).into_iter();
        rows.map(|row| row.at(at)).collect::<Vec<_>>()
    };
    let history = summary.history.iter().flat_map(|it| {
        let style = match &*it.kind {
            "baseline" => theme::tier(Tier::Baseline),
            "optimized" | "inlined" => theme::tier(Tier::Optimized),
            "deopt" => theme::DEOPT,
            _ => theme::PLAIN,
        };
        let line = it
            .position
            .as_ref()
            .map_or(String::new(), |at| format!(" at line {}:", at.line));
        item(
            it.position.as_ref(),
            &format!("{}{line} {}", it.kind, it.detail),
            1,
            style,
        )
    });
    let calls = summary.calls.iter().flat_map(|it| {
        let (verdict, style) = match it.inlined {
            true => ("inlined", theme::tier(Tier::Optimized)),
            false => ("not inlined,", theme::PLAIN),
        };
        let text = format!(
            "{}:{} calls {}: {verdict} {}",
            it.caller, it.position.line, it.callee, it.why
        );
        item(Some(&it.position), &text, 1, style)
    });
    let caches = summary.caches.iter().flat_map(|it| {
        let style = match &*it.state {
            "megamorphic" | "generic" => theme::DEOPT,
            "polymorphic" => theme::CHANGED,
            _ => theme::NOTICE,
        };
        let title = Row::new(
            format!(" {}:{} ", it.position.line, it.position.column),
            theme::FAINT,
        )
        .and(&it.expression, theme::PLAIN)
        .note(&it.state, style)
        .at(Some(&it.position));
        let cases = it
            .cases
            .iter()
            .flat_map(|case| item(Some(&it.position), case, 3, theme::FAINT));
        [title].into_iter().chain(cases)
    });
    let section = |title: &str, rows: Vec<Row>| {
        let none = if rows.is_empty() { ": none" } else { "" };
        [Row::new(title, theme::STRONG).and(none, theme::FAINT)]
            .into_iter()
            .chain(rows)
    };
    let rows = section("Tier history", history.collect())
        .chain(section("Inlining", calls.collect()))
        .chain(section("Inline caches", caches.collect()));
    let tier = summary
        .tier
        .map_or("not called yet".to_owned(), |it| it.to_string());
    Page {
        subject: format!("{}, {tier}", summary.function),
        ..Page::of(rows.collect())
    }
}
