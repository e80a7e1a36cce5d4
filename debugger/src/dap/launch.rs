//! The start of a session: what the adapter can do, and the script or recording that it is to debug.

use std::path::PathBuf;

use hotstep_engine::{Options, Program, Tiering};
use hotstep_messages::{Command, Event, Message, Motion};
use hotstep_replay::{Overrides, Recording};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, breakpoints};
use crate::client::Client;
use crate::script::Launch;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaunchArguments {
    program: Option<PathBuf>,
    trace: Option<PathBuf>,
    #[serde(default)]
    args: Vec<String>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
    #[serde(default)]
    no_debug: bool,
    tier: Option<String>,
    #[serde(default)]
    skip_files: Vec<String>,
}

impl LaunchArguments {
    fn subject(&self, build: &'static str) -> Answer<Launch> {
        let tiering = self.tier.as_deref().map(|tier| match tier {
            "auto" => Ok(Tiering::Auto),
            "baseline" => Ok(Tiering::Baseline),
            "eager" => Ok(Tiering::Eager),
            other => Err(format!("`tier` is baseline, auto or eager, not `{other}`")),
        });
        let tiering = tiering.transpose()?;
        match (&self.program, &self.trace) {
            (Some(program), None) => {
                let program = Program::new(program, &self.args).map_err(|it| it.to_string())?;
                let options = Options {
                    tiering: tiering.unwrap_or(Tiering::Auto),
                    ..Options::default()
                };
                Ok(Launch::of_program(program, options, build))
            }
            (None, Some(trace)) => {
                let overrides = Overrides {
                    tiering,
                    ..Overrides::default()
                };
                let launch =
                    Recording::open(trace, build, overrides).and_then(Launch::of_recording);
                launch.map_err(|error| error.to_string())
            }
            _ => Err("either `program` or `trace` is needed".to_owned()),
        }
    }
}

impl Adapter {
    pub(super) fn initialize(&mut self, arguments: &Value) -> Value {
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
            "supportsSetExpression": true,
            "supportsClipboardContext": true,
            "supportsCompletionsRequest": true,
            "completionTriggerCharacters": ["."],
            "supportsDataBreakpoints": true,
            "supportsInstructionBreakpoints": true,
            "supportsBreakpointLocationsRequest": true,
            "supportsLoadedSourcesRequest": true,
            "supportsSteppingGranularity": true,
            "supportsStepBack": true,
            "exceptionBreakpointFilters": breakpoints::FILTERS.map(|(filter, label, _)| json!({"filter": filter, "label": label})),
        })
    }

    pub(super) fn launch(&mut self, arguments: LaunchArguments) -> Answer {
        if self.client.is_some() {
            return Err("a script has been launched already".to_owned());
        }
        if let Some(folder) = &arguments.cwd {
            std::env::set_current_dir(folder)
                .map_err(|error| format!("cannot enter {}: {error}", folder.display()))?;
        }
        let launch = arguments.subject(self.build)?;
        self.is_replay = launch.recording.is_some();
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
        for pattern in arguments
            .skip_files
            .into_iter()
            .filter(|_| self.stop.is_some())
            .collect::<Vec<_>>()
        {
            self.ask(Command::Skip(pattern))?;
        }
        self.catch_up_breakpoints();
        self.begin()
    }

    /// Leaves the entry, once the script is both launched and configured.
    pub(super) fn begin(&mut self) -> Answer {
        if let Some(entry) = self.stop.take_if(|_| self.is_configured && !self.has_begun) {
            self.has_begun = true;
            match self.stop_on_entry && !self.no_debug {
                true => self.report_stop(entry),
                false => self.set_off(Command::Resume(Motion::Continue)),
            }
        }
        Ok(Value::Null)
    }
}
