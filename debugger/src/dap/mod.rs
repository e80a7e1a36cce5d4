//! The Debug Adapter Protocol, for editors: each request becomes a few commands of the one session.
//!
//! A session takes commands only while the script stands still. So a request that comes while it runs interrupts it, and
//! the script then proceeds, with no word to the editor.

mod breakpoints;
mod inspection;
mod transport;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use hotstep_engine::{Options, Program, Tiering};
use hotstep_messages::{Command, Event, Message, Motion, Reply, Session, Stop, StopReason, Stream};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::breakpoints::Wanted;
use self::inspection::Container;
use self::transport::{Request, Transport};
use crate::client::Client;
use crate::script::Launch;

const THREAD: u32 = 1;

/// Breakpoints are best set once the script is loaded, and editors launch at once. A client that waits for `initialized`
/// first gets it after this long.
const PATIENCE: Duration = Duration::from_millis(100);

type Answer<T = Value> = Result<T, String>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LaunchArguments {
    program: PathBuf,
    #[serde(default)]
    args: Vec<String>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
    #[serde(default)]
    no_debug: bool,
    tier: Option<String>,
}

struct Adapter {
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
    is_running: bool,
    wants_pause: bool,
    stop: Option<Box<Stop>>,
    /// What the editor calls the first line, and the first column.
    origin: (u32, u32),
    wanted: Vec<Wanted>,
    made_breakpoints: u32,
    /// By `variablesReference`, less one. They last until the script goes on.
    containers: Vec<Container>,
}

/// Serves one editor on the standard streams, until it disconnects. The process must have no other thread.
pub fn serve_dap() -> io::Result<()> {
    let mut adapter = Adapter {
        transport: Transport::new()?,
        client: None,
        backlog: VecDeque::new(),
        events: Vec::new(),
        owes_initialized: false,
        is_configured: false,
        has_begun: false,
        stop_on_entry: false,
        no_debug: false,
        is_running: false,
        wants_pause: false,
        stop: None,
        origin: (1, 1),
        wanted: Vec::new(),
        made_breakpoints: 0,
        containers: Vec::new(),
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
            "setBreakpoints" | "setFunctionBreakpoints" | "setExceptionBreakpoints" => {
                self.while_stopped(|adapter| adapter.set_breakpoints(command, arguments))
            }
            "continue" => self
                .resume(Motion::Continue)
                .map(|_| json!({"allThreadsContinued": true})),
            "next" => self.resume(Motion::Next),
            "stepIn" => self.resume(Motion::Step),
            "stepOut" => self.resume(Motion::Finish),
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
            "source" => self.source(parse(&arguments["sourceReference"])?),
            "disassemble" => self.disassemble(parse(arguments)?),
            "exceptionInfo" => {
                let exception = self
                    .stop
                    .as_ref()
                    .and_then(|stop| stop.exception.as_deref());
                let exception = exception.ok_or("no exception is being thrown")?;
                let name = exception.split(": ").next();
                Ok(json!({"exceptionId": name, "description": exception, "breakMode": "always"}))
            }
            "disconnect" => {
                self.client = None;
                Ok(Value::Null)
            }
            _ => Err(format!("`{command}` is not supported")),
        }
    }

    fn initialize(&mut self, arguments: &Value) -> Value {
        let first = |name: &str| u32::from(arguments[name] != false);
        (self.origin, self.owes_initialized) =
            ((first("linesStartAt1"), first("columnsStartAt1")), true);
        json!({
            "supportsConfigurationDoneRequest": true,
            "supportsFunctionBreakpoints": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsLogPoints": true,
            "supportsEvaluateForHovers": true,
            "supportsSetVariable": true,
            "supportsDelayedStackTraceLoading": true,
            "supportsDisassembleRequest": true,
            "supportsExceptionInfoRequest": true,
            "exceptionBreakpointFilters": breakpoints::FILTERS.map(|(filter, label, _)| json!({"filter": filter, "label": label})),
        })
    }

    fn launch(&mut self, arguments: LaunchArguments) -> Answer {
        if self.client.is_some() {
            return Err("a script has been launched already".to_owned());
        }
        let tiering = match arguments.tier.as_deref() {
            None | Some("auto") => Tiering::Auto,
            Some("baseline") => Tiering::Baseline,
            Some("eager") => Tiering::Eager,
            Some(other) => return Err(format!("`tier` is baseline, auto or eager, not `{other}`")),
        };
        if let Some(folder) = &arguments.cwd {
            std::env::set_current_dir(folder)
                .map_err(|error| format!("cannot enter {}: {error}", folder.display()))?;
        }
        let launch = Launch {
            program: Program::new(&arguments.program, &arguments.args)
                .map_err(|error| error.to_string())?,
            options: Options {
                tiering,
                ..Options::default()
            },
            sends_jit_events: false,
            breakpoints: Vec::new(),
        };
        self.client = Some(
            Client::start(launch, false)
                .map_err(|error| format!("cannot start the script: {error}"))?,
        );
        (self.stop_on_entry, self.no_debug) = (arguments.stop_on_entry, arguments.no_debug);
        self.announce_initialized();
        match self.finish_command()? {
            Message::Event(Event::Stopped(stop)) => self.stop = Some(stop),
            ended => self.relay(ended),
        }
        self.catch_up_breakpoints();
        self.begin()
    }

    /// Leaves the entry, once the script is both launched and configured.
    fn begin(&mut self) -> Answer {
        if let Some(entry) = self.stop.take_if(|_| self.is_configured && !self.has_begun) {
            self.has_begun = true;
            match self.stop_on_entry && !self.no_debug {
                true => self.report_stop(entry),
                false => self.send_motion(Motion::Continue),
            }
        }
        Ok(Value::Null)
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
        loop {
            match self.poll() {
                Some(message) if message.ends_command() => return Ok(message),
                Some(message) => self.relay(message),
                None => match self.transport.request(Some(Duration::ZERO)) {
                    Ok(Some(request)) => {
                        if matches!(&*request.command, "pause" | "disconnect") {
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

    fn resume(&mut self, motion: Motion) -> Answer {
        self.stop.as_ref().ok_or("the script is not stopped")?;
        // `stepOut` is the innermost frame's, whichever was last looked at.
        let _ = self.select(0);
        self.send_motion(motion);
        Ok(Value::Null)
    }

    fn send_motion(&mut self, motion: Motion) {
        (self.stop, self.containers) = (None, Vec::new());
        self.is_running = self.send(Command::Resume(motion)).is_ok();
    }

    fn while_stopped(&mut self, work: impl FnOnce(&mut Adapter) -> Answer) -> Answer {
        if !self.is_running {
            return work(self);
        }
        self.session()?.interrupt();
        let end = self.finish_command();
        self.is_running = false;
        let (end, answer) = (end?, work(self));
        match end {
            Message::Event(Event::Stopped(stop))
                if stop.reason == StopReason::Interrupt && !self.wants_pause =>
            {
                self.send_motion(Motion::Proceed);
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
            Message::Event(Event::Stopped(_)) if self.no_debug => {
                self.send_motion(Motion::Continue)
            }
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
            other => self.output("console", other.text() + "\n"),
        }
    }

    fn report_stop(&mut self, stop: Box<Stop>) {
        self.wants_pause = false;
        self.catch_up_breakpoints();
        let reason = match stop.reason {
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
            "hitBreakpointIds": stop.breakpoint.and_then(|id| self.editors_id(id)).map(|id| [id]),
        });
        self.events.push(("stopped", body));
        self.stop = Some(stop);
    }
}
