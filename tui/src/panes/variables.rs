//! The selected frame: its slots as a tree that opens, and its registers.
//!
//! What is open is remembered by name, so it stays open from stop to stop.

use std::ops::Range;

use hotstep_messages::{
    Command, Content, Found, ObjectKey, Openable, Reply, SlotKind, Survey, is_name, property_path,
};
use ratatui::layout::Size;
use ratatui::style::Style;

use super::{WIDE, page_of};
use crate::list::{Move, Page, Row, Subject};
use crate::model::Model;
use crate::theme;
use crate::view::{Pane, SLOTS_PER_PAGE, View};

/// An array with more items opens into ranges, at most so many at each level.
const ITEMS_PER_PAGE: u32 = 100;

struct Tree<'a> {
    model: &'a Model,
    view: &'a View,
    /// The width of the column that gives a slot's kind.
    margin: usize,
    path: Vec<String>,
    rows: Vec<Row>,
}

fn style_of(content: &Content, has_changed: bool) -> Style {
    match content {
        Content::Unavailable(_) => theme::FAINT,
        Content::Value(_) if has_changed => theme::CHANGED,
        Content::Value(_) => theme::PLAIN,
    }
}

impl Tree<'_> {
    /// Adds a row, which `finish` completes; and if it is open, those that `inside` adds.
    fn node(
        &mut self,
        kind: &str,
        name: &str,
        expression: Option<String>,
        finish: impl FnOnce(Row) -> Row,
        inside: Option<impl FnOnce(&mut Self)>,
    ) {
        let margin = self.margin + self.path.len();
        self.path.push(name.to_owned());
        let is_open = self.view.opened.contains(&self.path);
        let handle = inside
            .as_ref()
            .map_or(" ", |_| if is_open { "▾" } else { "▸" });
        let row =
            Row::new(format!("{kind:margin$}{handle}"), theme::FAINT).and(name, theme::STRONG);
        self.rows.push(finish(row).about(Subject::Variable {
            path: self.path.clone(),
            expression,
            can_open: inside.is_some(),
        }));
        if let Some(inside) = inside.filter(|_| is_open) {
            inside(self);
        }
        self.path.pop();
    }

    fn object(&mut self, Openable { key, items }: Openable, expression: Option<&str>) {
        if let Some(count) = items {
            self.items(key, 0..count, expression);
        }
        self.members(key, None, expression);
    }

    fn items(&mut self, object: ObjectKey, range: Range<u32>, expression: Option<&str>) {
        let last = range.end.saturating_sub(range.start + 1);
        if last < ITEMS_PER_PAGE {
            return self.members(object, Some(range), expression);
        }
        let size = ITEMS_PER_PAGE.pow(last.ilog(ITEMS_PER_PAGE));
        for start in range.clone().step_by(size as usize) {
            let end = start.saturating_add(size).min(range.end);
            let inside = |tree: &mut Self| tree.items(object, start..end, expression);
            self.node(
                "",
                &format!("[{start} … {}]", end - 1),
                None,
                |row| row,
                Some(inside),
            );
        }
    }

    fn members(&mut self, object: ObjectKey, items: Option<Range<u32>>, parent: Option<&str>) {
        let Some(Reply::Open { members }) = self.model.reply(Command::Open { object, items })
        else {
            return;
        };
        for it in members {
            let expression = parent
                .filter(|_| it.is_property)
                .map(|parent| property_path(parent, &it.name));
            let finish = |row: Row| {
                row.and(": ", theme::FAINT)
                    .and(it.content.to_string(), style_of(&it.content, false))
            };
            let path = expression.as_deref();
            let inside = it
                .object
                .map(|object| move |tree: &mut Self| tree.object(object, path));
            self.node("", &it.name, expression.clone(), finish, inside);
        }
    }
}

pub fn page(size: Size, model: &Model, view: &View) -> Page {
    let Some((index, frame)) = model.selection() else {
        return Page::default();
    };
    let question = Survey::Slots(SLOTS_PER_PAGE + view.more_slots);
    let earlier = match model.earlier(&Command::Survey(question.clone())) {
        Some(Reply::Survey {
            found: Found::Slots { slots, .. },
        }) => &slots[..],
        _ => &[],
    };
    let Some(Found::Slots { slots, count }) = model.survey(question) else {
        return Page::default();
    };
    let is_wide = size.width >= WIDE;
    let mut tree = Tree {
        model,
        view,
        margin: if is_wide {
            "parameter ".len()
        } else {
            "arg".len()
        },
        path: Vec::new(),
        rows: Vec::new(),
    };
    for it in model.stop().iter().flat_map(|stop| &stop.displays) {
        let row = Row::new(format!("{:<1$} ", it.id.0, tree.margin), theme::FAINT)
            .and(&it.expression, theme::NOTICE)
            .and(" = ", theme::FAINT)
            .and(Content::Value(it.value.clone()).to_string(), theme::PLAIN);
        tree.rows.push(row.about(Subject::Breakpoint(it.id)));
    }
    for slot in slots {
        let kind = match slot.kind {
            kind if is_wide => &kind.to_string(),
            SlotKind::Receiver => "",
            SlotKind::Parameter => "arg",
            SlotKind::Local => "var",
            SlotKind::Context => "ctx",
            SlotKind::Stack => "stk",
        };
        let was = earlier.iter().find(|it| it.name == slot.name);
        let style = style_of(
            &slot.content,
            was.is_some_and(|it| it.content != slot.content),
        );
        // A narrow pane has better use for the room than to say `context` twice.
        let place = slot.location.strip_prefix("context ").filter(|_| !is_wide);
        let finish = |row: Row| {
            let row = row
                .and(" = ", theme::FAINT)
                .and(slot.content.to_string(), style);
            row.note(place.unwrap_or(&slot.location), theme::NOTICE)
        };
        let name = Some(slot.name.as_str()).filter(|it| is_name(it));
        let inside = slot
            .object
            .map(|object| move |tree: &mut Tree| tree.object(object, name));
        tree.node(kind, &slot.name, name.map(str::to_owned), finish, inside);
    }
    if *count > slots.len() {
        let row = Row::remark(&format!("… and {} more", count - slots.len()));
        tree.rows.push(row.about(Subject::MoreSlots));
    }
    Page {
        subject: format!("#{index} {}", frame.function),
        ..Page::of(tree.rows)
    }
}

/// Right opens what the cursor is on, and Left closes it or goes to its parent. Returns whether either did anything.
pub fn turn(by: Move, view: &mut View) -> bool {
    let (Move::Columns(by), Some(Subject::Variable { path, can_open, .. })) =
        (by, super::subject(view).cloned())
    else {
        return false;
    };
    if by > 0 {
        return can_open && view.opened.insert(path);
    }
    if view.opened.remove(&path) {
        return true;
    }
    let list = view.list_mut(Pane::Variables);
    let is_parent = |row: &Row| matches!(&row.subject, Subject::Variable { path: it, .. } if *it == path[..path.len() - 1]);
    let parent = list.page.rows.iter().position(is_parent);
    list.moved_to = parent.or(list.moved_to);
    parent.is_some()
}

pub fn registers(size: Size, model: &Model) -> Page {
    let earlier = match model.earlier(&Command::Registers) {
        Some(Reply::Registers { registers }) => &registers[..],
        _ => &[],
    };
    let answer = model.frame().and_then(|_| model.answer(Command::Registers));
    page_of(answer, size, |reply| {
        let Reply::Registers { registers } = reply else {
            return None;
        };
        let rows = registers.iter().map(|it| {
            let has_changed = earlier
                .iter()
                .any(|was| was.name == it.name && was.value != it.value);
            let bits = match hotstep_messages::address(&it.value)
                .ok()
                .filter(|_| size.width < WIDE)
            {
                Some(bits) => format!("{bits:#x}"),
                None => it.value.clone(),
            };
            Row::new(format!("{:<6}", it.name), theme::STRONG)
                .and(
                    bits,
                    if has_changed {
                        theme::CHANGED
                    } else {
                        theme::PLAIN
                    },
                )
                .and(format!(" {}", it.holds.join(", ")), theme::NOTICE)
        });
        Some(Page::of(rows.collect()))
    })
}
