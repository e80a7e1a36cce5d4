//! Plays a recording through, in this process, and prints the script's output.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Write};
use std::rc::Rc;

use hotstep_engine::{Engine, Host, HostError, Inspector, Observer, Reply, Request, Stream};
use hotstep_records::Event;
use hotstep_trace::{Decision, Tick};

use crate::{
    Chronicler, Finish, Halt, Journal, Journaled, Position, Recording, Umpire, Verdict, World,
};

/// How a replay ended.
pub struct Played {
    /// The script's. It is 1 after a divergence, and 0 at a cut.
    pub status: i32,
    /// What to tell the user.
    pub note: Option<String>,
}

impl Played {
    pub fn halted(recording: &Recording, tick: Tick, halt: Halt) -> Played {
        let (status, note) = match (&halt, recording.finish) {
            (Halt::Spent, Finish::Cut) => (0, recording.explain_end()),
            (Halt::Spent, Finish::Signalled(signal)) => (128 + signal, recording.explain_end()),
            (Halt::Spent, Finish::Exited(_)) => {
                let how = "the script goes on, but the recorded one ended".to_owned();
                (1, Halt::Diverged { tick, how }.to_string())
            }
            (Halt::GaveUp(_) | Halt::Diverged { .. }, _) => (1, halt.to_string()),
        };
        let note = Some(note);
        Played { status, note }
    }

    /// For a script that has run to its end, with every input used.
    pub fn ended(recording: &Recording, tick: Tick, status: i32) -> Played {
        let how = match recording.finish {
            Finish::Exited(recorded) if (recorded, recording.end) != (status, tick) => format!(
                "the script ends with status {status}, but the recorded one with {recorded}, at tick {}",
                recording.end.0
            ),
            _ => return Played { status, note: None },
        };
        Played::halted(recording, tick, Halt::Diverged { tick, how })
    }
}

/// Only output reaches it, since nothing here looks at the script.
struct Terminal {
    argv: Vec<String>,
    finish: fn(Played) -> !,
}

const UNASKED: &str = "a replay answers from its tape";

impl World for Terminal {
    fn host(&mut self) -> &mut dyn Host {
        self
    }
}

impl Host for Terminal {
    fn ask(&mut self, _: Request) -> Result<Reply, HostError> {
        unreachable!("{UNASKED}")
    }

    fn now(&mut self) -> f64 {
        unreachable!("{UNASKED}")
    }

    fn time_zone_offset(&mut self, _: f64) -> f64 {
        unreachable!("{UNASKED}")
    }

    fn random_seed(&mut self) -> u64 {
        unreachable!("{UNASKED}")
    }

    fn read_file(&mut self, _: &str) -> Result<Vec<u8>, HostError> {
        unreachable!("{UNASKED}")
    }

    fn argv(&mut self) -> Vec<String> {
        self.argv.clone()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        let written = match stream {
            Stream::Stdout => (io::stdout().write_all(bytes)).and_then(|()| io::stdout().flush()),
            Stream::Stderr => io::stderr().write_all(bytes),
        };
        let Err(error) = written else { return Ok(()) };
        // A reader that has seen enough, such as `head`, is no error.
        let note = Some(format!("cannot write the script's output: {error}"));
        let note = note.filter(|_| error.kind() != ErrorKind::BrokenPipe);
        let status = note.is_some().into();
        (self.finish)(Played { status, note })
    }
}

struct Player {
    recording: Rc<Recording>,
    journal: Rc<Journal>,
    chronicler: RefCell<Chronicler>,
    umpire: RefCell<Umpire>,
    finish: fn(Played) -> !,
}

impl Player {
    fn halt(&self, tick: Tick, halt: Halt) -> ! {
        (self.finish)(Played::halted(&self.recording, tick, halt))
    }

    fn judge(&self, tick: Tick, decision: Option<&Decision>) {
        match self.umpire.borrow_mut().judge(tick, decision) {
            Some(Verdict::Diverged(tick, how)) => self.halt(tick, Halt::Diverged { tick, how }),
            Some(Verdict::Differs(note)) => drop(writeln!(io::stderr(), "hotstep: {note}")),
            None => {}
        }
    }
}

impl Observer for Player {
    fn event_at(&self, clock: u64, event: &Event) {
        let decision = self.chronicler.borrow_mut().observe(Tick(clock), event);
        if decision.is_some() {
            self.judge(Tick(clock), decision.as_ref());
        }
    }

    fn halted(&self, inspector: &mut Inspector) {
        let tick = Tick(inspector.clock());
        self.halt(tick, self.journal.why_halted(tick));
    }

    fn ended(&self, inspector: &mut Inspector, status: i32) {
        let tick = Tick(inspector.clock());
        if let Some(halt) = self.journal.check_end(tick) {
            self.halt(tick, halt);
        }
        self.judge(tick, None);
        (self.finish)(Played::ended(&self.recording, tick, status));
    }
}

/// Ends in `finish`, which may be called from deep inside the script, unless the engine cannot start.
///
/// It does not repeat [`Recording::edits`]: those take a debugger.
pub fn play(recording: Recording, finish: fn(Played) -> !) -> io::Error {
    let (recording, journal) = (Rc::new(recording), Journal::new(drop));
    journal.follow(&recording.tape, Position::default(), Some(recording.end));
    let argv = recording.header.argv.clone();
    let host = Box::new(Journaled::new(journal.clone(), Terminal { argv, finish }));
    let player = Rc::new(Player {
        recording: recording.clone(),
        journal,
        chronicler: RefCell::default(),
        umpire: RefCell::new(Umpire::new(recording.clone())),
        finish,
    });
    match Engine::new(recording.options, host, Some(player)) {
        Ok(mut engine) => unreachable!("{} went unreported", engine.run(&recording.program())),
        Err(error) => error,
    }
}
