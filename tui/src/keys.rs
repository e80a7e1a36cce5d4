//! What each key does. One table gives the action, the line of help and the hint in the last row.

use hotstep_messages::{
    Aspect, Breakpoint, BreakpointKind, Command, FrameChoice, Motion, Reply, TimeCommand,
};

use crate::list::Subject;
use crate::model::Model;
use crate::panes::{self, study};
use crate::prompt::Purpose;
use crate::view::{Cover, Pane, View};

pub struct Key {
    pub key: char,
    /// For the last row, which has room for a few.
    pub hint: &'static str,
    pub help: &'static str,
    act: fn(&mut Model, &mut View),
}

const fn key(
    key: char,
    hint: &'static str,
    help: &'static str,
    act: fn(&mut Model, &mut View),
) -> Key {
    Key {
        key,
        hint,
        help,
        act,
    }
}

#[rustfmt::skip]
pub const GROUPS: &[(&str, &[Key])] = &[
    ("Run", &[
        key('s', "step", "step into", |model, _| model.run(Command::Resume(Motion::Step))),
        key('n', "next", "step over", |model, _| model.run(Command::Resume(Motion::Next))),
        key('f', "finish", "finish the frame", |model, _| model.run(Command::Resume(Motion::Finish))),
        key('c', "continue", "continue", |model, _| model.run(Command::Resume(Motion::Continue))),
        key('i', "stepi", "step one instruction", step_instruction),
        key('a', "advance", "advance to the cursor", advance),
        key('R', "restart", "restart", |model, _| model.run(Command::Restart)),
    ]),
    ("Go back", &[
        key('S', "back", "step back, into calls", |model, _| reverse(model, Motion::Step)),
        key('N', "back over", "step back, over calls", |model, _| reverse(model, Motion::Next)),
        key('F', "back out", "back to the frame's call", |model, _| reverse(model, Motion::Finish)),
        key('C', "reverse", "continue backwards", |model, _| reverse(model, Motion::Continue)),
        key('t', "timeline", "the timeline; ↑↓ go by marks", toggle_timeline),
        key('m', "mark", "bookmark this moment", |model, _| model.enter("bookmark")),
        key('H', "hits", "list a breakpoint's hits", list_hits),
    ]),
    ("Find", &[
        key('/', "find", "find in the pane", |_, view| view.prompt.open(Purpose::Search, "")),
        key(']', "next match", "next match", |model, view| panes::find(model, view, true)),
        key('[', "previous", "previous match", |model, view| panes::find(model, view, false)),
        key('o', "open", "open a file", |_, view| pick(view, Purpose::File)),
        key('@', "function", "go to a function", |_, view| pick(view, Purpose::Function)),
    ]),
    ("Stop", &[
        key('b', "break", "breakpoint at the cursor, or none", toggle_breakpoint),
        key('B', "break if", "breakpoint with a condition", |_, view| begin_at_cursor(view, "break", "if ")),
        key('L', "log", "logpoint", |_, view| begin_at_cursor(view, "log", "")),
        key('w', "watch", "watch the chosen variable", |model, view| begin_with_chosen(model, view, "watch", "")),
        key('D', "deopts", "stop at deopts, or not", |model, _| toggle_catch(model, BreakpointKind::Deopt)),
        key('E', "throws", "stop at exceptions, or not", |model, _| toggle_catch(model, BreakpointKind::Throw)),
        key('K', "skip", "skip this file when stepping", skip_file),
    ]),
    ("Look", &[
        key('u', "up", "select the caller", |model, _| model.select(FrameChoice::Up(1))),
        key('d', "down", "select the callee", |model, _| model.select(FrameChoice::Down(1))),
        key('.', "pc", "back to the selected frame", |model, view| view.follow(model)),
        key('p', "print", "print an expression", |_, view| view.prompt.open(Purpose::Command, "print ")),
        key('=', "set", "set the chosen variable", |model, view| begin_with_chosen(model, view, "set", " = ")),
        key('v', "frames", "a deopt's frames, side by side", |_, view| view.cover_with(Cover::Landing)),
        key('<', "earlier", "IR: earlier pass, or bytecode", |model, view| turn_pass(model, view, -1)),
        key('>', "later pass", "IR: later pass", |model, view| turn_pass(model, view, 1)),
    ]),
    ("Screen", &[
        key(':', "command", "a command, or a line's number", |_, view| view.prompt.open(Purpose::Command, "")),
        key('z', "zoom", "zoom the pane, or not", |_, view| view.zoomed = !view.zoomed),
        key('?', "help", "this help", |_, view| view.cover_with(Cover::Help)),
        key('q', "quit", "quit", |model, _| model.has_quit = true),
    ]),
];

pub fn find(key: char) -> Option<&'static Key> {
    let mut keys = GROUPS.iter().flat_map(|(_, keys)| *keys);
    keys.find(|it| it.key == key)
}

/// The keys that the last row names, as far as they fit.
pub fn hints(model: &Model, view: &View) -> &'static str {
    let is_at_deopt = model.stop().is_some_and(|stop| stop.deopt.is_some());
    match view.focus {
        _ if model.is_busy() => "?bq",
        _ if view.cover.is_some() => "/",
        Pane::Timeline | Pane::Hits => "?tmSNCc:q/z",
        _ if model.frame().is_none() => "?RSCt:qo/z",
        Pane::Code => "?isnba.:q/z",
        Pane::Ir => "?<>.sn:q/z",
        Pane::Variables => "?pw=sn:qud/z",
        _ if is_at_deopt => "?vsnc:qfbpudo/z",
        _ => "?snfcb:qSpudo/zit",
    }
}

pub fn press(key: char, model: &mut Model, view: &mut View) {
    if let Some(key) = find(key) {
        (key.act)(model, view);
    } else if let Some(pane) = Pane::ALL.into_iter().find(|it| it.key() == key) {
        view.focus_on(pane);
    }
}

fn reverse(model: &mut Model, motion: Motion) {
    model.run(Command::Time(TimeCommand::Reverse(motion)));
}

fn toggle_timeline(_: &mut Model, view: &mut View) {
    view.timeline.rewind();
    view.focus_on(if view.focus == Pane::Timeline {
        Pane::Source
    } else {
        Pane::Timeline
    });
}

/// Of the breakpoint at the cursor. Without one it shows the last list, or else makes that of the latest breakpoint.
fn list_hits(model: &mut Model, view: &mut View) {
    let chosen = match panes::subject(view) {
        Some(&Subject::Breakpoint(id)) => Some(id),
        _ => model
            .breakpoints()
            .iter()
            .rfind(|it| view.source.has_at_cursor(it))
            .map(|it| it.id),
    };
    match chosen {
        Some(id) => model.enter(&format!("hits {}", id.0)),
        None if model.hits.is_empty() => model.enter("hits"),
        None => view.focus_on(Pane::Hits),
    }
}

fn step_instruction(model: &mut Model, view: &mut View) {
    let focus = view.focus;
    if !matches!(focus, Pane::Ir | Pane::Function) {
        view.focus_on(Pane::Code);
        view.focus_on(focus);
    }
    model.run(Command::Resume(Motion::Instruction));
}

fn pick(view: &mut View, purpose: Purpose) {
    view.overlay = Default::default();
    view.prompt.open(purpose, "");
}

fn advance(model: &mut Model, view: &mut View) {
    if let Some(location) = panes::location(view) {
        model.run_to(location);
    }
}

fn begin_at_cursor(view: &mut View, command: &str, rest: &str) {
    if let Some(place) = view.source.place_in_words() {
        view.prompt
            .open(Purpose::Command, &format!("{command} {place} {rest}"));
    }
}

fn begin_with_chosen(model: &Model, view: &mut View, command: &str, rest: &str) {
    let chosen = panes::expression(model, view).map(|it| it + rest);
    let line = format!("{command} {}", chosen.unwrap_or_default());
    view.prompt.open(Purpose::Command, &line);
}

fn skip_file(_: &mut Model, view: &mut View) {
    let line = format!("skip {}", view.source.file().map_or("", |it| it.name()));
    view.prompt.open(Purpose::Command, &line);
}

fn turn_pass(model: &mut Model, view: &mut View, by: isize) {
    let (location, shown) = study::choice(model, view);
    let passes = match model.reply(Command::Study(location, Aspect::Ir(None))) {
        Some(Reply::Ir(listing)) => &listing.passes[..],
        _ => &[],
    };
    let graphs = passes.iter().map(|pass| Aspect::Ir(Some(pass.clone())));
    let stages: Vec<_> = [Aspect::Bytecode].into_iter().chain(graphs).collect();
    let last = stages.len() - 1;
    let index = stages.iter().position(|it| *it == shown).unwrap_or(last);
    if view.focus == Pane::Ir {
        view.stage = Some(stages[index.saturating_add_signed(by).min(last)].clone());
        view.list_mut(Pane::Ir).rewind();
    }
    view.focus_on(Pane::Ir);
}

pub fn toggle_breakpoint(model: &mut Model, view: &mut View) {
    if let Some(Subject::Breakpoint(id)) = panes::subject(view) {
        return model.run(Command::Delete(vec![*id]));
    }
    let Some(location) = panes::location(view) else {
        return;
    };
    let spelt = location.to_string();
    let is_here = |it: &Breakpoint| match panes::subject(view) {
        Some(Subject::Instruction(_)) => it.location.as_ref() == Some(&spelt),
        _ => view.source.has_at_cursor(it),
    };
    let set = Command::Break {
        location,
        condition: None,
        log: None,
    };
    toggle(model, is_here, set);
}

fn toggle_catch(model: &mut Model, kind: BreakpointKind) {
    toggle(model, |it| it.kind == kind, Command::Catch(kind));
}

/// Deletes the breakpoints that match, or sets one if none does.
fn toggle(model: &mut Model, matches: impl Fn(&Breakpoint) -> bool, set: Command) {
    let found = model.breakpoints().iter().filter(|it| matches(it));
    let ids: Vec<_> = found.map(|it| it.id).collect();
    model.run(if ids.is_empty() {
        set
    } else {
        Command::Delete(ids)
    });
}
