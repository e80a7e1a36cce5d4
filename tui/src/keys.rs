//! What each key does.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use hotstep_messages::{
    Breakpoint, BreakpointKind, Command, FileChoice, FrameChoice, Location, Motion, Position,
    Session, is_blank,
};

use crate::model::{Asker, Model};
use crate::view::{Overlay, Pane, Scroll, View};

/// The keys that the last row names, as far as they fit.
pub const HINTS: &[(&str, &str)] = &[
    ("?", "help"),
    ("s", "step"),
    ("n", "next"),
    ("f", "finish"),
    ("c", "continue"),
    ("b", "break"),
    (":", "command"),
    ("q", "quit"),
    ("p", "print"),
    ("u/d", "frame"),
    ("Tab", "pane"),
    ("z", "zoom"),
];

const HELP: &str = "\
s  step into      n  step over      f  finish the frame     c  continue
b  set or remove a breakpoint at the cursor                 D  catch deopts
u  select the caller                d  select the callee    .  back to the pc
:  type a command                   p  print an expression  q  quit
Tab  next pane    z  zoom the pane  Ctrl-C  interrupt the script
Arrows, h j k l, PgUp, PgDn, Home and End move in the pane.
In the margin:  ▶ the frame is here   ● breakpoint   ! a deopt happened here

Commands, after `:`";

const COLUMNS_PER_MOVE: usize = 8;

pub fn press(key: KeyEvent, model: &mut Model, view: &mut View, session: &mut dyn Session) {
    let with_control = key.modifiers.contains(KeyModifiers::CONTROL);
    if with_control && key.code == KeyCode::Char('c') {
        (view.prompt.input, view.overlay) = (None, None);
        model.interrupt(session);
    } else if view.prompt.input.is_some() {
        if let Some(line) = view.prompt.press(key).filter(|line| !is_blank(line)) {
            view.scroll(Pane::Console).down = 0;
            model.enter(&line);
        }
    } else if with_control {
        model.has_quit |= key.code == KeyCode::Char('d');
    } else if let Some(overlay) = &mut view.overlay {
        if !scroll(key.code, &mut overlay.scroll) {
            view.overlay = None;
            if !matches!(key.code, KeyCode::Esc | KeyCode::Char('q' | '?')) {
                act(key.code, model, view);
            }
        }
    } else if !scroll(key.code, view.scroll(view.focus)) {
        act(key.code, model, view);
    }
}

/// Returns whether the key is one that moves.
fn scroll(key: KeyCode, scroll: &mut Scroll) -> bool {
    let page = scroll.size.height.max(1) as isize;
    match key {
        KeyCode::Up | KeyCode::Char('k') => scroll.down = scroll.down.saturating_sub(1),
        KeyCode::Down | KeyCode::Char('j') => scroll.down = scroll.down.saturating_add(1),
        KeyCode::PageUp => scroll.down = scroll.down.saturating_sub(page),
        KeyCode::PageDown => scroll.down = scroll.down.saturating_add(page),
        KeyCode::Home => (scroll.down, scroll.right) = (isize::MIN, 0),
        KeyCode::End => scroll.down = isize::MAX,
        KeyCode::Left | KeyCode::Char('h') => {
            scroll.right = scroll.right.saturating_sub(COLUMNS_PER_MOVE)
        }
        KeyCode::Right | KeyCode::Char('l') => scroll.right += COLUMNS_PER_MOVE,
        _ => return false,
    }
    true
}

fn act(key: KeyCode, model: &mut Model, view: &mut View) {
    match key {
        KeyCode::Char('s') => model.resume(Motion::Step),
        KeyCode::Char('n') => model.resume(Motion::Next),
        KeyCode::Char('f') => model.resume(Motion::Finish),
        KeyCode::Char('c') => model.resume(Motion::Continue),
        KeyCode::Char('u') => model.ask(Command::Frame(FrameChoice::Up(1)), Asker::Key),
        KeyCode::Char('d') => model.ask(Command::Frame(FrameChoice::Down(1)), Asker::Key),
        KeyCode::Char('b') => toggle_breakpoint(model, view),
        KeyCode::Char('D') => toggle(
            model,
            |it| it.kind == BreakpointKind::Deopt,
            Command::Catch(BreakpointKind::Deopt),
        ),
        KeyCode::Char(':') => view.prompt.open(""),
        KeyCode::Char('p') => view.prompt.open("print "),
        KeyCode::Char('.') => view.follow(),
        KeyCode::Char('z') => view.zoomed = !view.zoomed,
        KeyCode::Esc => view.zoomed = false,
        KeyCode::Tab => view.cycle_focus(1),
        KeyCode::BackTab => view.cycle_focus(-1),
        KeyCode::Char('?') => {
            let commands = hotstep_messages::help(None).expect("no topic is no wrong topic");
            view.overlay = Some(Overlay::new("Help", &format!("{HELP}\n{commands}")));
        }
        KeyCode::Char('q') => model.has_quit = true,
        _ => {}
    }
}

fn toggle_breakpoint(model: &mut Model, view: &mut View) {
    let Some(start) = model.selection.as_ref().map(|it| &it.frame.start) else {
        return;
    };
    let source = start.source;
    let count = model.documents.get(&source).map_or(0, |it| it.line_count());
    let line = view
        .scroll(Pane::Source)
        .row(start.line as usize - 1, count) as u32
        + 1;
    let is_here = |at: &Position| (at.source, at.line) == (source, line);
    let location = Location::Line {
        file: FileChoice::Loaded(source),
        line,
        column: None,
    };
    let set = Command::Break {
        location,
        condition: None,
        log: None,
    };
    toggle(model, |it| it.positions.iter().any(is_here), set);
}

/// Deletes the breakpoints that match, or sets one if none does.
fn toggle(model: &mut Model, matches: impl Fn(&Breakpoint) -> bool, set: Command) {
    let ids: Vec<_> = model
        .breakpoints
        .iter()
        .filter(|it| matches(it))
        .map(|it| it.id)
        .collect();
    model.ask(
        if ids.is_empty() {
            set
        } else {
            Command::Delete(ids)
        },
        Asker::Key,
    );
}
