//! What lies behind the script's journal: the real system in a live session, and nothing in a replay.
//!
//! Output becomes messages, and so stays in order with the stops.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::rc::Rc;

use hotstep_engine::{
    self as engine, Asker, Fd, FileRequest, Host, HostError, Reply, Request, SystemHost,
};
use hotstep_messages::{Event, Stream};
use hotstep_replay::{Ledger, OpenFile, Sealed, World};

use super::confinement::Confinement;
use super::foresight::Fate;
use super::link::Link;
use crate::time::protocol::{Order, Report};

const STANDARD_INPUT: Fd = Fd(0);

pub struct Outside {
    link: Rc<Link>,
    confinement: Confinement,
    /// It is made when it is first needed, for the run as it then stands.
    sealed: Option<Sealed>,
    /// What an abandoned future has read of standard input beyond this one, last byte first.
    unread: Vec<u8>,
}

/// As it was, but never made or emptied again.
fn reopen(file: &OpenFile) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    let flags =
        OFlags::from_bits_retain(file.flags) - (OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC);
    let mut opened = File::from(rustix::fs::open(&file.path, flags, Mode::empty()).ok()?);
    // A pipe has no position.
    let _ = opened.seek(SeekFrom::Start(file.offset));
    Some(opened)
}

impl Outside {
    pub fn new(link: Rc<Link>) -> Outside {
        Outside {
            link,
            confinement: Confinement::default(),
            sealed: None,
            unread: Vec::new(),
        }
    }

    /// `None` in a live session.
    fn sealed(&mut self) -> Option<&mut Sealed> {
        let log = &self.link.log;
        let recording = log.shared.launch.recording.as_ref()?;
        let make = || Sealed::new(&recording.tape, &log.shared.tape, log.position());
        Some(self.sealed.get_or_insert_with(make))
    }

    fn system<T>(&self, work: impl FnOnce(&mut SystemHost) -> T) -> T {
        work(&mut self.link.log.shared.system.borrow_mut())
    }

    /// Puts the system in the state in which the inputs so far have left it.
    fn go_live(&mut self) {
        let (log, ledger) = (&self.link.log, Ledger::of(&self.link.log.shared.tape));
        let mut system = log.shared.system.borrow_mut();
        log.report(&Report::TakingOver, None);
        loop {
            match log.next_order() {
                (Order::File(fd), file) => file
                    .into_iter()
                    .for_each(|it| system.put_file(Fd(fd), it.into())),
                (Order::Reopen, _) => {
                    let files = ledger.open.iter();
                    let files = files.filter_map(|(&fd, file)| Some((Fd(fd), reopen(file)?)));
                    break files.for_each(|(fd, file)| system.put_file(fd, file));
                }
                _ => break,
            }
        }
        // If the folder has gone, the script finds that out when it uses it.
        if let Ok(folder) = std::path::absolute(&ledger.folder) {
            let path = folder.to_string_lossy().into_owned();
            let _ = system.ask(Request::File(FileRequest::ChangeFolder { path }));
        }
        let _ = system.ask(Request::CreationMask {
            new: ledger.creation_mask,
        });
        let typed = log.shared.typed.batches().flatten();
        self.unread = typed.skip(ledger.input_read as usize).collect();
        self.unread.reverse();
    }

    /// Standard input cannot be read twice, so a new future first gets what the old one took.
    fn read_again(&mut self, request: &Request) -> Option<Result<Reply, HostError>> {
        if self.unread.is_empty() || self.link.is_cut() {
            return None;
        }
        let (count, rest) = match *request {
            Request::AwaitInput {
                fd: STANDARD_INPUT, ..
            } => return Some(Ok(Reply::Number(1.0))),
            Request::File(FileRequest::Read {
                fd: STANDARD_INPUT,
                length,
                ..
            }) => (length as usize, None),
            Request::File(FileRequest::ReadRest { fd: STANDARD_INPUT }) => (
                usize::MAX,
                self.system(|system| system.ask(request.clone())).ok(),
            ),
            _ => return None,
        };
        let first = self.unread.len().saturating_sub(count);
        let mut bytes: Vec<_> = self.unread.drain(first..).rev().collect();
        if let Some(Reply::Bytes(rest)) = rest {
            bytes.extend(rest);
        }
        Some(Ok(Reply::Bytes(bytes)))
    }
}

impl World for Outside {
    fn host(&mut self) -> &mut dyn Host {
        self
    }

    fn takes_over(&mut self) -> bool {
        self.link.end_trial(Fate::Unknown);
        let log = &self.link.log;
        // An errand never has business beyond what has been run.
        if log.is_bound_to_recording() || self.link.is_muted() {
            return false;
        }
        match log.shared.launch.recording {
            Some(_) => self.sealed = None,
            None => self.go_live(),
        }
        true
    }

    fn is_aside(&self, asker: Asker) -> bool {
        asker.is_tool && !self.link.log.is_editing()
    }
}

impl Host for Outside {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError> {
        if let Some(trial) = &*self.link.trial.borrow() {
            trial.asking(&request);
        }
        if let Some(sealed) = self.sealed() {
            return sealed.ask(&request);
        }
        if let Some(reply) = self.read_again(&request) {
            return reply;
        }
        let mut system = self.link.log.shared.system.borrow_mut();
        match self.link.is_cut() {
            true => self.confinement.ask(request, |request| system.ask(request)),
            false => system.ask(request),
        }
    }

    fn now(&mut self) -> f64 {
        let recorded = self.sealed().map(Sealed::now);
        recorded.unwrap_or_else(|| self.system(Host::now))
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        let recorded = self.sealed().map(|it| it.time_zone_offset(utc));
        recorded.unwrap_or_else(|| self.system(|it| it.time_zone_offset(utc)))
    }

    fn random_seed(&mut self) -> u64 {
        let recorded = self.sealed().map(Sealed::random_seed);
        recorded.unwrap_or_else(|| self.system(Host::random_seed))
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        // Reading a pipe would take what the script is to get.
        self.link.end_trial(Fate::Unknown);
        let recorded = self.sealed().map(|it| it.read_file(path));
        recorded.unwrap_or_else(|| self.system(|it| it.read_file(path)))
    }

    fn argv(&mut self) -> Vec<String> {
        self.system(Host::argv)
    }

    fn write(&mut self, stream: engine::Stream, bytes: &[u8]) -> Result<(), HostError> {
        let stream = match stream {
            engine::Stream::Stdout => Stream::Stdout,
            engine::Stream::Stderr => Stream::Stderr,
        };
        self.link.announce(Event::Output {
            stream,
            text: String::from_utf8_lossy(bytes).into_owned(),
        });
        Ok(())
    }
}
