//! The debugger's screen: source, machine code, virtual frame, stack, JIT events and output.
//!
//! It is a client of a [`Session`] like any other, and knows nothing of the engine.

#![forbid(unsafe_code)]

mod browse;
mod document;
mod draw;
mod highlight;
mod keys;
mod log;
mod model;
mod prompt;
mod terminal;
mod text;
mod theme;
mod view;

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use hotstep_messages::{Screen, Session};

pub use crate::browse::{Pages, browse};
use crate::model::{Change, Model};
use crate::view::View;

pub const DEBUGGER: Screen = Screen {
    run,
    reset: terminal::RESET,
};

/// How long the screen may lag while commands run. A step is over sooner, and so is drawn once, whole.
const LAG: Duration = Duration::from_millis(40);
/// A resize that comes just before a wait does not end it, and is noticed this much later.
const IDLE: Duration = Duration::from_millis(500);

fn run(session: &mut dyn Session, commands: Vec<String>) -> io::Result<()> {
    let (mut model, mut view) = (Model::new(), View::default());
    commands.iter().for_each(|line| model.enter(line));
    let (input, colour) = (io::stdin(), theme::wants_colour());
    terminal::with_terminal(|terminal| {
        let mut changed_at = Some(Instant::now());
        // A terminal that has hung up is no terminal any more.
        while input.is_terminal() {
            while !model.has_quit && event::poll(Duration::ZERO)? {
                match event::read()? {
                    Event::Key(key) if key == REDRAW => terminal.resize(terminal.size()?.into())?,
                    Event::Key(key) => keys::press(key, &mut model, &mut view, session),
                    _ => {}
                }
                changed_at.get_or_insert_with(Instant::now);
            }
            model.advance(session);
            if model.has_quit {
                break;
            }
            if changed_at
                .take_if(|at| model.is_settled() || at.elapsed() >= LAG)
                .is_some()
            {
                terminal.draw(|frame| {
                    if let Some(cursor) = draw::screen(frame.buffer_mut(), &mut model, &mut view) {
                        frame.set_cursor_position(cursor);
                    }
                    if !colour {
                        theme::remove_colour(frame.buffer_mut());
                    }
                })?;
            }
            let timeout = changed_at.map_or(IDLE, |at| LAG.saturating_sub(at.elapsed()));
            if let Some(message) = session.poll(input.as_fd(), timeout) {
                match model.receive(message) {
                    Some(Change::Moved) => view.follow(),
                    Some(Change::Answered(text)) => view.show_answer(&text),
                    None => {}
                }
                changed_at.get_or_insert_with(Instant::now);
            }
        }
        Ok(())
    })
}

const REDRAW: KeyEvent = KeyEvent::new(KeyCode::Char('l'), KeyModifiers::CONTROL);
