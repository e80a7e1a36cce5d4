//! The machine code: a window around the pc, or around the instructions of what the source's cursor is on.

use std::ops::Range;

use hotstep_messages::{CodeLine, CodeLineKind, Found, Location, Survey, address};
use ratatui::layout::Size;

use super::WIDE;
use crate::list::{Move, Page, Row, Subject};
use crate::model::Model;
use crate::theme;
use crate::view::{Anchor, Pane, View};

/// The digits of an address that a narrow pane shows.
const ADDRESS_DIGITS: usize = 5;
/// A shorter pane leaves out the compiler's comments.
const COMMENTED: u16 = 14;

fn pc(model: &Model) -> Option<u64> {
    address(&model.frame()?.pc).ok()
}

/// A window reaches two screens or more each way, and is fetched again when the cursor has crossed one.
fn window(around: u64, size: Size, model: &Model) -> Option<(&String, &Range<u64>, &[CodeLine])> {
    let lines = 2 * usize::from(size.height.max(COMMENTED * 2));
    match model.survey(Survey::Code { around, lines })? {
        Found::Code {
            title,
            addresses,
            lines,
        } => Some((title, addresses, lines)),
        _ => None,
    }
}

/// The instructions of what the source's cursor is on.
fn related<'a>(model: &'a Model, view: &View) -> Option<&'a [Range<u64>]> {
    let Location::Line { line, column, .. } = view.source.location()? else {
        return None;
    };
    let Some(source) = view.source.file()?.source else {
        return Some(&[]);
    };
    match model.survey(Survey::Instructions {
        source,
        line,
        column,
    })? {
        Found::Instructions(ranges) => Some(ranges),
        _ => None,
    }
}

fn centre(model: &Model, view: &View) -> Option<u64> {
    match view.anchor {
        Anchor::Pc => pc(model),
        Anchor::Cursor => related(model, view)?.first().map(|it| it.start),
        Anchor::Address(address) => Some(address),
    }
}

pub fn fill(size: Size, model: &Model, view: &mut View) {
    // From here on the source follows the code, and so cannot be what the code follows.
    if view.focus == Pane::Code && view.anchor == Anchor::Cursor && related(model, view).is_some() {
        view.anchor = centre(model, view).map_or(Anchor::Pc, Anchor::Address);
    }
    let page = page(size, model, view).unwrap_or_default();
    let list = view.list_mut(Pane::Code);
    if page.rows.is_empty() && model.has_wants() && list.moved_to.is_some() {
        return;
    }
    // The rows stay where they are on the screen when the window moves.
    let index_in =
        |page: &Page, row: &Row| page.rows.iter().position(|it| it.subject == row.subject);
    let known = match list.moved_to {
        Some(_) => list.row().filter(|it| it.subject != Subject::Nothing),
        None => page.rows.get(page.rest),
    };
    match known.and_then(|row| index_in(&page, row).zip(index_in(&list.page, row))) {
        Some((new, old)) => list.shift(page, new as isize - old as isize),
        None => list.replace(page),
    }
}

fn page(size: Size, model: &Model, view: &View) -> Option<Page> {
    let related = match view.anchor {
        Anchor::Cursor => related(model, view)?,
        _ => &[],
    };
    if view.anchor == Anchor::Cursor && related.is_empty() {
        return Some(Page::of(vec![Row::remark(
            "No code has been made of this line.",
        )]));
    }
    let (title, _, lines) = window(centre(model, view)?, size, model)?;
    let is_shown =
        |line: &&CodeLine| line.kind != CodeLineKind::Comment || size.height >= COMMENTED;
    let lines: Vec<_> = lines.iter().filter(is_shown).collect();
    let (pc, breakpoints) = (pc(model), model.breakpoints());
    let rows = lines.iter().map(|line| {
        let text = &line.text;
        let Some((spelt, at)) = line
            .address
            .as_ref()
            .and_then(|it| Some((it, address(it).ok()?)))
        else {
            return match line.kind {
                CodeLineKind::Source => Row::new(format!(" {text}"), theme::NOTICE),
                CodeLineKind::Label => Row::new(format!(" {text}:"), theme::STRONG),
                CodeLineKind::Guard => Row::new(format!(" ; {text}"), theme::DEOPT),
                _ => Row::new(format!(" ; {text}"), theme::FAINT),
            };
        };
        let location = Some(Location::Pc(at).to_string());
        let is_related = related.iter().any(|it| it.contains(&at));
        let (mark, style) = match () {
            _ if pc == Some(at) => ("▶", theme::CURRENT),
            _ if breakpoints.iter().any(|it| it.location == location) => ("●", theme::BREAKPOINT),
            _ if is_related => ("┃", theme::FOCUS),
            _ => (" ", theme::PLAIN),
        };
        let hidden = if size.width < WIDE {
            spelt.len().saturating_sub(ADDRESS_DIGITS)
        } else {
            0
        };
        Row::new(mark, style)
            .and(format!("{} ", &spelt[hidden..]), theme::FAINT)
            .and(text, style)
            .about(Subject::Instruction(at))
    });
    Some(Page {
        subject: title.clone(),
        rows: rows.collect(),
        rest: lines.iter().position(|line| line.current).unwrap_or(0),
        arrow: None,
    })
}

/// The cursor goes from instruction to instruction, and the window with it.
pub fn go(by: Move, model: &Model, view: &mut View) {
    let size = view.list(Pane::Code).area.as_size();
    let whole = centre(model, view).and_then(|at| window(at, size, model));
    match (by, whole) {
        (Move::First, Some((_, addresses, _))) => return view.show_code_at(addresses.start),
        (Move::Last, Some((_, addresses, _))) => return view.show_code_at(addresses.end - 1),
        _ => {}
    }
    let list = view.list_mut(Pane::Code);
    let from = list.cursor();
    list.go(by);
    let (to, rows) = (list.cursor(), &list.page.rows);
    let instruction = |index: usize| match rows[index].subject {
        Subject::Instruction(address) => Some((index, address)),
        _ => None,
    };
    let below = (to..rows.len()).find_map(instruction);
    let above = (0..rows.len().min(to + 1)).rev().find_map(instruction);
    if let Some((index, address)) = if to < from {
        above.or(below)
    } else {
        below.or(above)
    } {
        list.moved_to = Some(index);
        if index.abs_diff(list.page.rest) > size.height.into() {
            view.anchor = Anchor::Address(address);
        }
    }
}
