//! The panes: each makes its rows from the model. What keys and clicks do in the focused one is here.

mod code;
mod frames;
pub mod overlays;
pub mod source;
pub mod study;
pub mod timeline;
mod variables;

use hotstep_messages::{Command, JitEventKind, Location, Reply, shortened};
use ratatui::layout::{Position, Size};

use crate::keys;
use crate::list::{Move, Page, Row, Subject};
use crate::model::Model;
use crate::place::Place;
use crate::text::wrap;
use crate::theme;
use crate::view::{Anchor, Pane, SLOTS_PER_PAGE, View};

/// From this width on, a pane spells out what it otherwise shortens.
const WIDE: u16 = 56;

/// Gives a list its rows for this drawing.
pub fn fill(pane: Pane, size: Size, model: &Model, view: &mut View) {
    // A log has all its rows only while it has the keys.
    let needed = if view.focus == pane {
        usize::MAX
    } else {
        size.height.into()
    };
    let page = match pane {
        Pane::Source | Pane::Timeline => unreachable!("it is no list"),
        Pane::Hits => timeline::hits(std::mem::take(&mut view.list_mut(pane).page.rows), model),
        Pane::Code => return code::fill(size, model, view),
        Pane::Ir => study::listing(size, model, view),
        Pane::Function => study::summary(size, model, view),
        Pane::Variables => variables::page(size, model, view),
        Pane::Registers => variables::registers(size, model),
        Pane::Stack => frames::stack(size, model, view),
        Pane::Breakpoints => frames::breakpoints(model),
        Pane::Output => log(output(size, model).take(needed)),
        Pane::Events => log(events(size, model).take(needed)),
    };
    let list = view.list_mut(pane);
    let was_cut = pane.is_log() && list.page.rows.len() <= list.area.height.into();
    let added = page.rows.len() as isize - list.page.rows.len() as isize;
    list.shift(page, if was_cut { added } else { 0 });
    if pane.is_log() && list.cursor() == list.page.rest {
        list.moved_to = None;
    }
}

fn log(newest_first: impl Iterator<Item = Row>) -> Page {
    let mut page = Page::of(newest_first.collect());
    page.rows.reverse();
    page.rest = page.rows.len().saturating_sub(1);
    page
}

fn output(size: Size, model: &Model) -> impl Iterator<Item = Row> {
    model.console.newest_first().flat_map(move |(line, style)| {
        let pieces = wrap(line, size.width.into()).into_iter().rev();
        pieces.map(move |piece| Row::new(piece, style))
    })
}

fn events(size: Size, model: &Model) -> impl Iterator<Item = Row> {
    model.events.iter().rev().flat_map(move |event| {
        let style = match event.kind {
            JitEventKind::Optimized => theme::tier(hotstep_messages::Tier::Optimized),
            JitEventKind::Declined | JitEventKind::Invalidated => theme::FAINT,
            JitEventKind::Deopt => theme::DEOPT,
        };
        // A list of inlined functions can be long, and the JIT pane has all of it.
        let text = shortened(&event.to_string(), usize::from(size.width) * 3 / 2);
        let rows = hanging(&text, 0, size, style).into_iter().rev();
        rows.map(|row| row.at(Some(&event.position)))
    })
}

/// Wraps a text, with the rows after the first further in.
fn hanging(text: &str, indent: usize, size: Size, style: ratatui::style::Style) -> Vec<Row> {
    const HANG: usize = 2;
    let columns = usize::from(size.width).saturating_sub(indent);
    let first = wrap(text, columns)[0];
    let rest = Some(&text[first.len()..]).filter(|it| !it.is_empty());
    let rest = rest
        .into_iter()
        .flat_map(|it| wrap(it, columns.saturating_sub(HANG)));
    let pieces = [(first, indent)]
        .into_iter()
        .chain(rest.map(|it| (it, indent + HANG)));
    let rows = pieces.map(|(piece, indent)| Row::new(format!("{:indent$}{piece}", ""), style));
    rows.collect()
}

/// The page for an answer; or for an error, its words.
fn page_of(
    answer: Option<&Result<Reply, String>>,
    size: Size,
    page: impl FnOnce(&Reply) -> Option<Page>,
) -> Page {
    match answer {
        Some(Err(why)) => Page::of(hanging(why, 1, size, theme::FAINT)),
        Some(Ok(reply)) => page(reply).unwrap_or_default(),
        None => Page::default(),
    }
}

fn row(view: &View) -> Option<&Row> {
    view.list(view.focus).row()
}

pub fn subject(view: &View) -> Option<&Subject> {
    row(view).map(|row| &row.subject)
}

/// The source of the row that the user has chosen in the focused list.
pub fn pointed(model: &Model, view: &View) -> Option<Place> {
    let has_moved = view.list(view.focus).moved_to.is_some();
    match row(view)?.subject {
        Subject::Instruction(_) if !has_moved && view.anchor == Anchor::Pc => None,
        Subject::Instruction(address) => match model.reply(Command::Pc(Some(address)))? {
            Reply::Pc { frames, .. } => frames.first().map(Place::from),
            _ => None,
        },
        _ => row(view)?.place.clone().filter(|_| has_moved),
    }
}

/// Where a breakpoint at the cursor goes.
pub fn location(view: &View) -> Option<Location> {
    match subject(view) {
        Some(&Subject::Instruction(address)) => Some(Location::Pc(address)),
        _ => view.source.location(),
    }
}

/// The variable or property that the cursor is on.
pub fn expression(model: &Model, view: &View) -> Option<String> {
    match subject(view) {
        Some(Subject::Variable { expression, .. }) => expression.clone(),
        _ => view.source.expression(model),
    }
}

pub fn go(by: Move, model: &Model, view: &mut View) {
    let focus = view.focus;
    match focus {
        Pane::Source => {
            view.source.go(by, model);
            view.follow_cursor();
        }
        Pane::Variables if variables::turn(by, view) => {}
        Pane::Code => code::go(by, model, view),
        Pane::Timeline => view.timeline.go(by, model),
        pane => view.list_mut(pane).go(by),
    }
}

/// For the mouse's wheel, which moves the source at once and not only its cursor.
pub fn scroll(by: Move, model: &Model, view: &mut View) {
    if view.focus == Pane::Source {
        view.source.scroll(by);
    }
    if view.focus != Pane::Source || !matches!(by, Move::Columns(_)) {
        go(by, model, view);
    }
}

pub fn find(model: &Model, view: &mut View, is_forward: bool) {
    let sought = view.sought.clone();
    let is_found = match view.focus {
        _ if sought.is_empty() => return view.prompt.open(crate::prompt::Purpose::Search, ""),
        _ if view.cover.is_some() => view.overlay.find(&sought, is_forward),
        Pane::Source => {
            let is_found = view.source.find(model, &sought, is_forward);
            view.follow_cursor();
            is_found
        }
        Pane::Timeline => view.timeline.find(model, &sought, is_forward),
        pane => view.list_mut(pane).find(&sought, is_forward),
    };
    if !is_found {
        view.complaint = Some(format!("`{sought}` is not in this pane"));
    }
}

/// What Enter does.
pub fn activate(model: &mut Model, view: &mut View) {
    match subject(view).cloned().unwrap_or_default() {
        Subject::Variable {
            path,
            can_open: true,
            ..
        } => {
            if !view.opened.remove(&path) {
                view.opened.insert(path);
            }
        }
        _ if view.focus == Pane::Timeline => view.timeline.jump(model),
        Subject::MoreSlots => view.more_slots = 2 * view.more_slots + SLOTS_PER_PAGE,
        Subject::Command(command) => model.run(command),
        Subject::Instruction(address) if view.focus != Pane::Code => view.show_code_at(address),
        _ if matches!(view.focus, Pane::Source | Pane::Variables) => {
            if let Some(expression) = expression(model, view) {
                model.enter(&format!("print {expression}"));
            }
        }
        _ => {
            let place = row(view).and_then(|row| row.place.clone());
            if let Some(place) = place.or_else(|| pointed(model, view)) {
                view.go_to(&place);
            }
        }
    }
}

pub fn click(at: Position, model: &mut Model, view: &mut View) {
    if view.focus == Pane::Source {
        let is_in_margin = view.source.click(at, model);
        view.follow_cursor();
        if is_in_margin {
            keys::toggle_breakpoint(model, view);
        }
    } else if view.focus == Pane::Timeline {
        if view.timeline.click(at, model) {
            view.timeline.jump(model);
        }
    } else if view.list_mut(view.focus).click(at.y)
        && let Some(
            Subject::Variable { can_open: true, .. } | Subject::MoreSlots | Subject::Command(_),
        ) = subject(view)
    {
        activate(model, view);
    }
}
