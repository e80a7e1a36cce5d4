//! `hotstep debug`

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches};
use hotstep_debugger::{Launch, Settings, Startup};

use crate::Outcome;
use crate::script::ScriptArgs;

#[derive(Args)]
pub struct Debug {
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    script: ScriptArgs,
}

impl Debug {
    pub fn execute(self) -> Outcome {
        let (program, options) = (self.script.program()?, self.script.options());
        self.session
            .debug(Launch::of_program(program, options, crate::BUILD))
    }
}

/// What `replay` takes too.
#[derive(Args)]
pub struct SessionArgs {
    #[command(flatten)]
    startup: InOrder,
    /// Quit after the last of those commands; the status is 1 if any failed
    #[arg(long)]
    batch: bool,
    /// Answer in JSON, one object a line
    #[arg(long)]
    json: bool,
    /// Use line mode on a terminal too
    #[arg(long)]
    no_tui: bool,
    /// The memory for the copies of the script that going back starts from
    #[arg(long, value_name = "MIB", default_value_t = (Launch::CHECKPOINT_BYTES >> 20) as u32)]
    checkpoint_memory: u32,
}

impl SessionArgs {
    pub fn debug(self, mut launch: Launch) -> Outcome {
        launch.checkpoint_bytes = u64::from(self.checkpoint_memory) << 20;
        let settings = Settings {
            startup: self.startup.0,
            batch: self.batch,
            json: self.json,
            screen: (!self.no_tui).then_some(hotstep_tui::DEBUGGER),
        };
        Ok(hotstep_debugger::debug(launch, settings)?)
    }
}

#[derive(Args)]
struct StartupArgs {
    /// Run a debugger command at the start; may be repeated
    #[arg(short = 'e', long = "execute", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Run the commands in a file at the start; may be repeated
    #[arg(short = 'x', long = "commands", value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// `-e` and `-x` in the order in which they were given, which a derived parser forgets.
struct InOrder(Vec<Startup>);

impl FromArgMatches for InOrder {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let StartupArgs { commands, files } = StartupArgs::from_arg_matches(matches)?;
        let indices = |id| matches.indices_of(id).into_iter().flatten();
        let commands = indices("commands").zip(commands.into_iter().map(Startup::Command));
        let mut all: Vec<_> = commands
            .chain(indices("files").zip(files.into_iter().map(Startup::File)))
            .collect();
        all.sort_by_key(|&(index, _)| index);
        Ok(InOrder(all.into_iter().map(|(_, item)| item).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = InOrder::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for InOrder {
    fn augment_args(command: clap::Command) -> clap::Command {
        StartupArgs::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        StartupArgs::augment_args_for_update(command)
    }
}
