//! The debugger's screen, and the pager of `report --tui`.
//!
//! The screen is a client of a [`Session`] like any other, and knows nothing of the engine. Drawing asks the model for
//! what each pane needs. What is missing is fetched and the screen drawn again, and only then does the terminal get it.

#![forbid(unsafe_code)]

mod browse;
mod complete;
mod document;
mod draw;
mod highlight;
mod input;
mod keys;
mod list;
mod log;
mod model;
mod nearby;
mod panes;
mod place;
mod prompt;
mod terminal;
mod text;
mod theme;
mod view;

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};
use hotstep_messages::{Screen, Session};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

pub use crate::browse::{Pages, Selection, browse};
use crate::model::{Change, Model};
use crate::terminal::Terminal;
use crate::view::View;

pub const DEBUGGER: Screen = Screen {
    run,
    reset: terminal::RESET,
};

/// How long the screen and the keys wait for a command. A step is over sooner, and so is drawn once, whole.
const LAG: Duration = Duration::from_millis(40);
/// After so long without a change, no key is being held down.
const REST: Duration = Duration::from_millis(80);
/// A resize that comes just before a wait does not end it, and is noticed this much later.
const IDLE: Duration = Duration::from_millis(500);

const INTERRUPT: KeyEvent = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
const REDRAW: KeyEvent = KeyEvent::new(KeyCode::Char('l'), KeyModifiers::CONTROL);

/// How far the latest change has come on its way to the user.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Changed,
    Drawn,
    Shown,
}

struct Debugger {
    model: Model,
    view: View,
    /// Keys that were typed ahead. Each acts on the screen that the one before it led to.
    typed: VecDeque<Event>,
    canvas: Buffer,
    cursor: Option<Position>,
    stage: Stage,
    shown_at: Instant,
}

fn run(session: &mut dyn Session, commands: Vec<String>) -> io::Result<()> {
    let mut debugger = Debugger {
        model: Model::default(),
        view: View::default(),
        typed: VecDeque::new(),
        canvas: Buffer::default(),
        cursor: None,
        stage: Stage::Changed,
        shown_at: Instant::now(),
    };
    commands.iter().for_each(|line| debugger.model.enter(line));
    terminal::with_terminal(|terminal| {
        // A terminal that has hung up is no terminal any more.
        while io::stdin().is_terminal() && !debugger.model.has_quit {
            debugger.read_input(terminal, session)?;
            debugger.turn(terminal, session)?;
        }
        Ok(())
    })
}

impl Debugger {
    fn read_input(&mut self, terminal: &mut Terminal, session: &mut dyn Session) -> io::Result<()> {
        while event::poll(Duration::ZERO)? {
            match event::read()? {
                Event::Key(key) if key == INTERRUPT => {
                    self.typed.clear();
                    self.view.dismiss();
                    self.model.interrupt(session);
                }
                Event::Key(key) if key == REDRAW => terminal.resize(terminal.size()?.into())?,
                Event::Resize(..) => {}
                Event::Mouse(mouse) if matches!(mouse.kind, MouseEventKind::Up(_)) => continue,
                event => {
                    self.typed.push_back(event);
                    continue;
                }
            }
            self.stage = Stage::Changed;
        }
        Ok(())
    }

    /// How much longer it is worth waiting for the command in progress.
    fn patience(&self) -> Duration {
        let waited = self.model.waited();
        waited.map_or(Duration::ZERO, |waited| LAG.saturating_sub(waited))
    }

    fn turn(&mut self, terminal: &mut Terminal, session: &mut dyn Session) -> io::Result<()> {
        self.model.advance(session);
        // A script that floods its output is drawn only now and then.
        let pause = match self.model.waited().is_some() && self.typed.is_empty() {
            true => LAG.saturating_sub(self.shown_at.elapsed()),
            false => Duration::ZERO,
        };
        if self.stage == Stage::Changed && self.patience().max(pause).is_zero() {
            self.canvas.resize(terminal.size()?.into());
            self.canvas.reset();
            self.cursor = draw::screen(&mut self.canvas, &self.model, &mut self.view);
            self.stage = Stage::Drawn;
            self.model.advance(session);
        }
        // A key may pass a script that runs, but not a question of the screen: it could act on half a list.
        let holds_keys = self.model.is_asking();
        if self.stage != Stage::Changed && self.patience().is_zero() {
            // A slow link gets only the last of the screens that keys held down lead to.
            if self.stage == Stage::Drawn
                && (self.typed.is_empty() || holds_keys || self.shown_at.elapsed() >= LAG)
            {
                terminal::show(terminal, &self.canvas, self.cursor)?;
                (self.stage, self.shown_at) = (Stage::Shown, Instant::now());
            }
            if let Some(event) = self.typed.pop_front_if(|_| !holds_keys) {
                input::handle(event, &mut self.model, &mut self.view);
                self.stage = Stage::Changed;
                return Ok(());
            }
            if self.model.owes_timeline() && self.shown_at.elapsed() >= REST {
                self.model.read_timeline(session);
            }
            self.model.read_ahead(session, self.view.source.file());
        }
        let timeout = match self.stage {
            Stage::Shown if self.model.owes_timeline() => REST,
            Stage::Shown => IDLE,
            Stage::Changed | Stage::Drawn => self.patience().max(pause),
        };
        if let Some(message) = session.poll(io::stdin().as_fd(), timeout) {
            let change = self.model.receive(message);
            if !matches!(change, Change::Unseen) || self.stage != Stage::Shown {
                self.stage = Stage::Changed;
            }
            self.view.react(change, &self.model);
        }
        Ok(())
    }
}
