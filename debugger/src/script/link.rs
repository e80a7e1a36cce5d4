//! The script's end of the connection to the front end.

use std::cell::{Cell, RefCell};

use hotstep_messages::{Command, Event, Message};

use super::foresight::{Fate, Trial};
use super::travel::log::Log;
use crate::process::{family, signals};
use crate::wire::{self, Inbox};

pub struct Link {
    pub log: Log,
    is_muted: Cell<bool>,
    /// What logpoints have said meanwhile.
    muted_logs: RefCell<Vec<String>>,
    inbox: RefCell<Inbox>,
    is_cut: Cell<bool>,
    /// In a copy that goes on to see what becomes of an exception.
    pub trial: RefCell<Option<Trial>>,
}

/// Without a front end there is nothing left to do, so each method ends the process if it has gone.
impl Link {
    pub fn new(log: Log) -> Link {
        Link {
            log,
            is_muted: Cell::new(false),
            muted_logs: RefCell::default(),
            inbox: RefCell::default(),
            is_cut: Cell::new(false),
            trial: RefCell::default(),
        }
    }

    /// For a throwaway copy of the process, which must say nothing and stop nowhere.
    pub fn cut(&self) {
        self.is_cut.set(true);
        self.log.detach();
    }

    /// For a process that is on an errand, while another is the one that the user sees.
    pub fn mute(&self, is_muted: bool) {
        self.is_muted.set(is_muted);
    }

    pub fn is_muted(&self) -> bool {
        self.is_muted.get()
    }

    pub fn take_muted_logs(&self) -> Vec<String> {
        self.muted_logs.take()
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
        if !self.is_cut() && wire::send(&self.log.shared.socket, message).is_err() {
            family::leave();
        }
    }

    pub fn announce(&self, event: Event) {
        match event {
            Event::Log { text, .. } if self.is_muted() => self.muted_logs.borrow_mut().push(text),
            _ if self.is_muted() => {}
            event => self.send(&Message::Event(event)),
        }
    }

    pub fn next_command(&self) -> Command {
        let mut inbox = self.inbox.borrow_mut();
        loop {
            if let Some(command) = inbox.take() {
                signals::begin_command();
                return command;
            }
            if !inbox.fill(&self.log.shared.socket) {
                family::leave();
            }
        }
    }
}
