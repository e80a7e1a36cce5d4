//! The Debug Adapter Protocol, for editors: each request becomes a few commands of the one session.
//!
//! A session takes commands only while the script stands still. So a request that comes while it runs interrupts it, and
//! the script then proceeds, with no word to the editor.

mod breakpoints;
mod code;
mod console;
mod hits;
mod inspection;
mod launch;
mod transport;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Duration;

use hotstep_messages::{
    Command, Event, Found, Message, Motion, Reply, Session, SourceKey, Stop, StopReason, Stream,
    Survey, TimeCommand,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::breakpoints::Wanted;
use self::inspection::Container;
use self::transport::{Request, Transport};
use crate::client::Client;

const THREAD: u32 = 1;

/// Breakpoints are best set once the script is loaded, and editors launch at once. A client that waits for `initialized`
/// first gets it after this long.
const PATIENCE: Duration = Duration::from_millis(100);

type Answer<T = Value> = Result<T, String>;

/// Takes apart the reply that a command gets if it gets no error.
macro_rules! expect_reply {
    ($pattern:pat = $reply:expr) => {
        let $pattern = $reply else {
            unreachable!("each command has its reply");
        };
    };
}
use expect_reply as expect;

struct Adapter {
    /// See [`crate::Launch::of_program`].
    build: &'static str,
    transport: Transport,
    /// `None` before `launch`.
    client: Option<Client>,
    /// Requests that came during an evaluation.
    backlog: VecDeque<Request>,
    /// To be sent after the response to the request in progress.
    events: Vec<(&'static str, Value)>,
    owes_initialized: bool,
    is_configured: bool,
    /// The editor has been told of the entry, or the script sent on from there.
    has_begun: bool,
    stop_on_entry: bool,
    no_debug: bool,
    is_replay: bool,
    is_running: bool,
    /// The stop that a move in time began at, and which holds if the move fails.
    departure: Option<Box<Stop>>,
    wants_pause: bool,
    stop: Option<Box<Stop>>,
    /// What the editor calls the first line, and the first column.
    origin: (u32, u32),
    wanted: Vec<Wanted>,
    made_breakpoints: u32,
    /// By `variablesReference`, less one. They last until the script goes on.
    containers: Vec<Container>,
    /// By `sourceReference`, less one.
    referenced: RefCell<Vec<SourceKey>>,
}

/// Serves one editor on the standard streams, until it disconnects. The process must have no other thread.
pub fn serve_dap(build: &'static str) -> io::Result<()> {
    let mut adapter = Adapter {
        build,
        transport: Transport::new()?,
        client: None,
        backlog: VecDeque::new(),
        events: Vec::new(),
        owes_initialized: false,
        is_configured: false,
        has_begun: false,
        stop_on_entry: false,
        no_debug: false,
        is_replay: false,
        is_running: false,
        departure: None,
        wants_pause: false,
        stop: None,
        origin: (1, 1),
        wanted: Vec::new(),
        made_breakpoints: 0,
        containers: Vec::new(),
        referenced: RefCell::default(),
    };
    match adapter.run() {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

fn parse<T: DeserializeOwned>(arguments: &Value) -> Answer<T> {
    T::deserialize(arguments).map_err(|error| format!("wrong arguments: {error}"))
}

impl Adapter {
    fn run(&mut self) -> io::Result<()> {
        loop {
            for (name, body) in self.events.drain(..) {
                self.transport.event(name, body)?;
            }
            let timeout = match self.is_running {
                true => Some(Duration::ZERO),
                false => self.owes_initialized.then_some(PATIENCE),
            };
            let request = match self.backlog.pop_front() {
                None => self.transport.request(timeout)?,
                waiting => waiting,
            };
            match request {
                Some(request) => {
                    let answer = self.answer(&request.command, &request.arguments);
                    self.transport.respond(&request, answer)?;
                    if request.command == "disconnect" {
                        return Ok(());
                    }
                }
                None if self.is_running => {
                    if let Some(message) = self.poll() {
                        self.relay(message);
                    }
                }
                None => self.announce_initialized(),
            }
        }
    }

    /// Returns early if the editor has something to say.
    fn poll(&mut self) -> Option<Message> {
        self.client
            .as_mut()?
            .poll(self.transport.input(), Duration::from_secs(1))
    }

    fn announce_initialized(&mut self) {
        if std::mem::take(&mut self.owes_initialized) {
            self.events.push(("initialized", Value::Null));
        }
    }

    fn answer(&mut self, command: &str, arguments: &Value) -> Answer {
        match command {
            "initialize" => Ok(self.initialize(arguments)),
            "launch" => self.launch(parse(arguments)?),
            "configurationDone" => {
                self.is_configured = true;
                self.begin()
            }
            "threads" => Ok(json!({"threads": [{"id": THREAD, "name": "main"}]})),
            "setBreakpoints"
            | "setFunctionBreakpoints"
            | "setExceptionBreakpoints"
            | "setInstructionBreakpoints"
            | "setDataBreakpoints" => {
                self.while_stopped(|adapter| adapter.set_breakpoints(command, arguments))
            }
            "breakpointLocations" => {
                self.while_stopped(|adapter| adapter.breakpoint_locations(parse(arguments)?))
            }
            "dataBreakpointInfo" => self.data_breakpoint_info(parse(arguments)?),
            "continue" => self
                .resume(Command::Resume(Motion::Continue))
                .map(|_| json!({"allThreadsContinued": true})),
            "next" | "stepIn" if arguments["granularity"] == "instruction" => {
                self.step(Command::Resume(Motion::Instruction))
            }
            "next" => self.step(Command::Resume(Motion::Next)),
            "stepIn" => self.step(Command::Resume(Motion::Step)),
            "stepOut" => self.step(Command::Resume(Motion::Finish)),
            "stepBack" => self.step(Command::Time(TimeCommand::Reverse(Motion::Next))),
            "reverseContinue" => self.step(Command::Time(TimeCommand::Reverse(Motion::Continue))),
            "pause" => {
                self.wants_pause = self.is_running;
                self.session()?.interrupt();
                Ok(Value::Null)
            }
            "stackTrace" => self.stack_trace(parse(arguments)?),
            "scopes" => self.scopes(parse(&arguments["frameId"])?),
            "variables" => self.variables(parse(arguments)?),
            "setVariable" => self.set_variable(parse(arguments)?),
            "evaluate" => self.while_stopped(|adapter| adapter.evaluate(parse(arguments)?)),
            "setExpression" => self.set_expression(parse(arguments)?),
            "completions" => self.while_stopped(|adapter| adapter.completions(parse(arguments)?)),
            "source" => {
                let source = arguments
                    .get("source")
                    .filter(|_| arguments["sourceReference"].as_u64().unwrap_or(0) == 0);
                self.while_stopped(|adapter| adapter.source(parse(source.unwrap_or(arguments))?))
            }
            "loadedSources" => self.while_stopped(Adapter::loaded_sources),
            "disassemble" => self.disassemble(parse(arguments)?),
            "exceptionInfo" => self.exception_info(),
            "disconnect" => {
                self.client = None;
                Ok(Value::Null)
            }
            _ => Err(format!("`{command}` is not supported")),
        }
    }

    fn session(&mut self) -> Answer<&mut Client> {
        self.client
            .as_mut()
            .ok_or_else(|| "no script has been launched".to_owned())
    }

    fn send(&mut self, command: Command) -> Answer<()> {
        if self.is_running {
            return Err("the script is running".to_owned());
        }
        self.session().map(|session| session.send(command))
    }

    fn ask(&mut self, command: Command) -> Answer<Reply> {
        self.send(command)?;
        match self.finish_command()? {
            Message::Reply(reply) => Ok(reply),
            Message::Error { error } => Err(error),
            died => {
                let why = died.text();
                self.relay(died);
                Err(why)
            }
        }
    }

    /// Relays all before the message that ends the command. `pause` and `disconnect` end one that never would.
    fn finish_command(&mut self) -> Answer<Message> {
        let is_urgent = |request: &Request| matches!(&*request.command, "pause" | "disconnect");
        // One request may take several commands, and it may have come during an earlier one.
        if self.backlog.iter().any(is_urgent) {
            self.session()?.interrupt();
        }
        loop {
            match self.poll() {
                Some(message) if message.ends_command() => return Ok(message),
                Some(message) => self.relay(message),
                None => match self.transport.request(Some(Duration::ZERO)) {
                    Ok(Some(request)) => {
                        if is_urgent(&request) {
                            self.session()?.interrupt();
                        }
                        self.backlog.push_back(request);
                    }
                    Ok(None) => {}
                    // The main loop meets the same error.
                    Err(error) => {
                        self.client = None;
                        return Err(error.to_string());
                    }
                },
            }
        }
    }

    fn survey(&mut self, question: Survey) -> Answer<Found> {
        expect!(Reply::Survey { found } = self.ask(Command::Survey(question))?);
        Ok(found)
    }

    /// An editor's steps are the innermost frame's, whichever was last looked at.
    fn step(&mut self, motion: Command) -> Answer {
        let _ = self.select(0);
        self.resume(motion)
    }

    fn resume(&mut self, motion: Command) -> Answer {
        self.stop.as_ref().ok_or("the script is not stopped")?;
        self.set_off(motion);
        Ok(Value::Null)
    }

    fn set_off(&mut self, motion: Command) {
        self.departure = self
            .stop
            .take()
            .filter(|_| matches!(motion, Command::Time(_)));
        self.containers.clear();
        self.is_running = self.send(motion).is_ok();
    }

    fn while_stopped(&mut self, work: impl FnOnce(&mut Adapter) -> Answer) -> Answer {
        if !self.is_running {
            return work(self);
        }
        // A move in time cannot go on after an interrupt, and ends by itself.
        let interrupts = self.departure.is_none();
        if interrupts {
            self.session()?.interrupt();
        }
        let end = self.finish_command();
        self.is_running = false;
        let (end, answer) = (end?, work(self));
        match end {
            Message::Event(Event::Stopped(stop))
                if interrupts && stop.reason == StopReason::Interrupt && !self.wants_pause =>
            {
                self.set_off(Command::Resume(Motion::Proceed));
            }
            end => self.relay(end),
        }
        answer
    }

    fn output(&mut self, category: &str, text: String) {
        self.events
            .push(("output", json!({"category": category, "output": text})));
    }

    fn relay(&mut self, message: Message) {
        self.is_running &= !message.ends_command();
        match message {
            Message::Event(Event::Output {
                stream: Stream::Stdout,
                text,
            }) => self.output("stdout", text),
            Message::Event(Event::Output {
                stream: Stream::Stderr,
                text,
            }) => self.output("stderr", text),
            Message::Event(Event::Stopped(stop)) if self.no_debug => match stop.reason {
                StopReason::End => self.events.push(("terminated", Value::Null)),
                _ => self.set_off(Command::Resume(Motion::Continue)),
            },
            Message::Event(Event::Stopped(stop)) => self.report_stop(stop),
            Message::Event(Event::Exited(exit)) => {
                if exit.signal.is_some() {
                    self.output("console", format!("{exit}\n"));
                }
                self.stop = None;
                self.events.extend([
                    ("exited", json!({"exitCode": exit.code})),
                    ("terminated", Value::Null),
                ]);
            }
            // The editor waits for a stop, though nothing has moved.
            Message::Error { error } if self.departure.is_some() => {
                self.output("important", format!("{error}\n"));
                self.departure
                    .take()
                    .into_iter()
                    .for_each(|stop| self.report_stop(stop));
            }
            other => self.output("console", other.text() + "\n"),
        }
    }

    fn report_stop(&mut self, stop: Box<Stop>) {
        (self.wants_pause, self.departure) = (false, None);
        self.catch_up_breakpoints();
        let wanted = stop.breakpoint.and_then(|id| self.wanted_as(id));
        let (id, own_reason) = (wanted.map(|it| it.id), wanted.and_then(Wanted::reason));
        let reason = match stop.reason {
            StopReason::Breakpoint => own_reason.unwrap_or("breakpoint").to_owned(),
            StopReason::Watchpoint => "data breakpoint".to_owned(),
            StopReason::Start => "entry".to_owned(),
            StopReason::Debugger => "debugger statement".to_owned(),
            StopReason::Interrupt => "pause".to_owned(),
            reason => reason.to_string(),
        };
        let explanation = Some(stop.explanation().join("\n")).filter(|text| !text.is_empty());
        if let Some(text) = explanation.as_ref().filter(|_| stop.exception.is_none()) {
            self.output("console", format!("{}: {text}\n", stop.cause()));
        }
        let body = json!({
            "reason": reason,
            "description": format!("Paused ({})", stop.cause()),
            "text": explanation,
            "threadId": THREAD,
            "allThreadsStopped": true,
            "hitBreakpointIds": id.map(|id| [id]),
        });
        self.events.push(("stopped", body));
        self.stop = Some(stop);
    }
}
