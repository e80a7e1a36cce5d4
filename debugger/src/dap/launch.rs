//! The start of a session: what the adapter can do, and the script or recording that it is to debug.

use std::path::PathBuf;

use hotstep_engine::{Options, Program, Tiering};
use hotstep_messages::{Command, Event, Message, Motion};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Answer, breakpoints};
use crate::client::Client;
use crate::script::Launch;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaunchArguments {
    program: Option<PathBuf>,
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
            program: Program::new(
                arguments.program.as_ref().ok_or("`program` is missing")?,
                &arguments.args,
            )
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
