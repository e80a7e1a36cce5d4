//! Debugging sessions, the line-mode front end, and the adapters for editors and gdb.
//!
//! The script runs in another process (`script`), which answers the typed commands of [`hotstep_messages`], and of which
//! a director (`time`) keeps copies to go back to. This process owns the terminal. Its `client` is the one session that
//! every front end talks to.

#![deny(unsafe_code)]

mod check;
mod client;
mod dap;
mod edited;
mod line;
#[allow(unsafe_code)]
mod process;
mod script;
mod startup;
mod time;
mod wire;

use std::io::{self, ErrorKind, IsTerminal};

use hotstep_messages::Screen;

pub use crate::check::{Extent, Verdict, check};
use crate::client::Client;
pub use crate::dap::serve_dap;
pub use crate::edited::play_edited;
use crate::line::LineMode;
pub use crate::process::gdb::GdbAnnouncer;
use crate::process::signals;
pub use crate::script::Launch;
pub use crate::startup::Startup;

pub struct Settings {
    pub startup: Vec<Startup>,
    /// Quit after the last of those commands.
    pub batch: bool,
    pub json: bool,
    /// The front end for a terminal, unless line mode is wanted there too.
    pub screen: Option<Screen>,
}

/// A session for a front end of the caller's own. Its first messages end with the stop at the script's entry.
///
/// The process must have no other thread, since it forks. The session takes over its signals.
pub fn start(launch: Launch) -> io::Result<impl hotstep_messages::Session> {
    Client::start(launch, true)
}

/// For a screen that is no session's: a signal that ends the process first restores the terminal, and writes `reset`.
pub fn guard_terminal(reset: &'static str) {
    signals::install();
    signals::die_of_control_c();
    signals::guard_terminal(reset);
}

/// Debugs a program or a recording, and returns the exit status. The process must have no other thread, since it forks.
///
/// A batch's status says whether a command failed. Otherwise, and if it never began, it is the script's.
pub fn debug(mut launch: Launch, settings: Settings) -> io::Result<i32> {
    let Settings {
        startup,
        batch,
        json,
        screen,
    } = settings;
    let commands = startup::command_lines(startup)?;
    let is_interactive = !batch && !json && io::stdin().is_terminal() && io::stdout().is_terminal();
    let can_draw = is_interactive && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    let screen = screen.filter(|_| can_draw);

    launch.sends_jit_events = screen.is_some();
    let mut client = Client::start(launch, batch)?;
    let has_begun = client.has_begun();
    let script_status = |client: &Client| client.exit().map_or(0, |exit| exit.code);
    if let Some(screen) = screen.filter(|_| has_begun) {
        signals::guard_terminal(screen.reset);
        (screen.run)(&mut client, commands)?;
        return Ok(script_status(&client));
    }

    // A script with no statement has not failed, and each command still gets its answer.
    let was_refused = !has_begun && script_status(&client) != 0;
    let outcome = LineMode::begin(&mut client, json).and_then(|mut mode| {
        if was_refused {
            return Ok(true);
        }
        mode.run(commands.into_iter().map(Ok))?;
        if is_interactive && has_begun {
            signals::guard_terminal(line::EDITOR_RESET);
            mode.run(line::edited_lines()?)?;
        } else if !batch && !is_interactive {
            mode.run(line::plain_lines())?;
        }
        Ok(mode.has_failed)
    });
    match outcome {
        Ok(has_failed) if batch && !was_refused => Ok(has_failed.into()),
        // A reader that has seen enough, such as `head`, is no error.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
        _ => Ok(script_status(&client)),
    }
}
