//! The script's end of the connection to the front end.

use std::cell::{Cell, RefCell};
use std::os::unix::net::UnixStream;

use hotstep_messages::{Command, Event, Message};

use super::foresight::{Fate, Trial};
use crate::process::{self, signals};
use crate::wire::{self, Inbox};

pub struct Link {
    socket: UnixStream,
    inbox: RefCell<Inbox>,
    is_cut: Cell<bool>,
    /// In a copy that goes on to see what becomes of an exception.
    pub trial: RefCell<Option<Trial>>,
}

/// Without a front end there is nothing left to do, so each method ends the process if it has gone.
impl Link {
    pub fn new(socket: UnixStream) -> Link {
        Link {
            socket,
            inbox: RefCell::default(),
            is_cut: Cell::new(false),
            trial: RefCell::default(),
        }
    }

    /// For a throwaway copy of the process, which must say nothing and stop nowhere.
    pub fn cut(&self) {
        self.is_cut.set(true);
    }

    pub fn is_cut(&self) -> bool {
        self.is_cut.get()
    }

    /// Ends the process, if it is such a copy.
    pub fn end_trial(&self, fate: Fate) {
        if let Some(trial) = &*self.trial.borrow() {
            trial.end(fate);
        }
    }

    pub fn send(&self, message: &Message) {
        if !self.is_cut() && wire::send(&self.socket, message).is_err() {
            process::exit(0);
        }
    }

    pub fn announce(&self, event: Event) {
        self.send(&Message::Event(event));
    }

    pub fn next_command(&self) -> Command {
        let mut inbox = self.inbox.borrow_mut();
        loop {
            if let Some(command) = inbox.take() {
                signals::begin_command();
                return command;
            }
            if !inbox.fill(&self.socket) {
                process::exit(0);
            }
        }
    }
}
