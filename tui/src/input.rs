//! Gives each key, click and paste to whatever has it: the last row, an overlay or a pane.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use hotstep_messages::is_blank;
use ratatui::layout::Position;

use crate::list::{Move, Subject};
use crate::model::Model;
use crate::place::Place;
use crate::prompt::Purpose;
use crate::view::{Pane, Target, View};
use crate::{keys, panes};

const ROWS_PER_NOTCH: isize = 3;

pub fn handle(event: Event, model: &mut Model, view: &mut View) {
    view.complaint = None;
    match event {
        Event::Key(key) => press(key, model, view),
        Event::Mouse(mouse) => point(mouse, model, view),
        // Pasted text is never taken for keys.
        Event::Paste(text) => {
            if view.prompt.input.is_none() {
                view.prompt.open(Purpose::Command, "");
            }
            view.prompt.paste(&text);
        }
        _ => {}
    }
}

/// `is_typing` leaves out the keys that edit a line.
fn movement(key: KeyCode, is_typing: bool) -> Option<Move> {
    Some(match key {
        KeyCode::Up => Move::Rows(-1),
        KeyCode::Down => Move::Rows(1),
        KeyCode::PageUp => Move::Pages(-1),
        KeyCode::PageDown => Move::Pages(1),
        _ if is_typing => return None,
        KeyCode::Char('k') => Move::Rows(-1),
        KeyCode::Char('j') => Move::Rows(1),
        KeyCode::Home | KeyCode::Char('g') => Move::First,
        KeyCode::End | KeyCode::Char('G') => Move::Last,
        KeyCode::Left | KeyCode::Char('h') => Move::Columns(-1),
        KeyCode::Right | KeyCode::Char('l') => Move::Columns(1),
        _ => return None,
    })
}

fn press(key: KeyEvent, model: &mut Model, view: &mut View) {
    if view.prompt.input.is_some() {
        return type_in(key, model, view);
    }
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        model.has_quit |= key.code == KeyCode::Char('d');
        return;
    }
    let by = movement(key.code, false);
    if view.cover.is_some() {
        match (by, key.code) {
            (Some(by), _) => return view.overlay.go(by),
            (_, KeyCode::Char(' ')) => return view.overlay.go(Move::Pages(1)),
            (_, KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q' | '?' | 'v')) => {
                return view.dismiss();
            }
            (_, KeyCode::Char('/' | '[' | ']')) => {}
            _ => view.dismiss(),
        }
    }
    match (by, key.code) {
        (Some(by), _) => panes::go(by, model, view),
        (_, KeyCode::Enter | KeyCode::Char(' ')) => panes::activate(model, view),
        (_, KeyCode::Char(key)) => keys::press(key, model, view),
        (_, KeyCode::Delete) if view.focus == Pane::Breakpoints => {
            keys::toggle_breakpoint(model, view)
        }
        (_, KeyCode::Esc) => (view.zoomed, view.sought) = (false, String::new()),
        (_, KeyCode::Tab) => view.cycle_focus(1),
        (_, KeyCode::BackTab) => view.cycle_focus(-1),
        _ => {}
    }
}

fn type_in(key: KeyEvent, model: &mut Model, view: &mut View) {
    if view.prompt.is_picking() {
        match movement(key.code, true) {
            Some(by) => return view.overlay.go(by),
            None if key.code != KeyCode::Enter => view.overlay.rewind(),
            None => {}
        }
    }
    let Some(line) = view.prompt.press(key) else {
        return;
    };
    match (view.prompt.purpose, line.trim().parse()) {
        (Purpose::Command, Ok(line)) => {
            view.source.go_to_line(line);
            view.focus_on(Pane::Source);
            view.follow_cursor();
        }
        (Purpose::Command, _) if is_blank(&line) => {}
        (Purpose::Command, _) => {
            view.list_mut(Pane::Output).rewind();
            model.enter(line.trim());
        }
        (Purpose::Search, _) => {
            if !line.is_empty() {
                view.sought = line;
            }
            panes::find(model, view, true);
        }
        (Purpose::File | Purpose::Function, _) => open_picked(model, view),
    }
}

fn open_picked(model: &mut Model, view: &mut View) {
    view.prompt.close();
    let place = view.overlay.row().and_then(|row| match &row.subject {
        Subject::File(file) => Some(Place::top_of(file.clone())),
        _ => row.place.clone(),
    });
    if let Some(place) = place {
        match model.open(&place.file) {
            Ok(()) => view.go_to(&place),
            Err(why) => view.complaint = Some(why),
        }
    }
}

fn point(mouse: MouseEvent, model: &mut Model, view: &mut View) {
    let at = Position::new(mouse.column, mouse.row);
    let Some(&(_, target)) = view.targets.iter().rfind(|(area, _)| area.contains(at)) else {
        return;
    };
    let by = match mouse.kind {
        MouseEventKind::ScrollUp => Move::Rows(-ROWS_PER_NOTCH),
        MouseEventKind::ScrollDown => Move::Rows(ROWS_PER_NOTCH),
        MouseEventKind::ScrollLeft => Move::Columns(-1),
        MouseEventKind::ScrollRight => Move::Columns(1),
        MouseEventKind::Down(MouseButton::Left) => return click(target, at, model, view),
        _ => return,
    };
    match target {
        Target::Overlay => view.overlay.go(by),
        Target::Body(pane) => {
            view.focus_on(pane);
            panes::scroll(by, model, view);
        }
        Target::Tab(_) | Target::Key(_) => {}
    }
}

fn click(target: Target, at: Position, model: &mut Model, view: &mut View) {
    match target {
        Target::Overlay if view.prompt.is_picking() => {
            if view.overlay.click(at.y) {
                open_picked(model, view);
            }
        }
        Target::Overlay => view.dismiss(),
        Target::Key(key) => keys::press(key, model, view),
        Target::Tab(pane) => view.focus_on(pane),
        Target::Body(pane) => {
            view.focus_on(pane);
            panes::click(at, model, view);
        }
    }
}
