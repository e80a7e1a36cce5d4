//! What a debugger's front end and its session say to each other: typed commands in, plain data out.
//!
//! A [`Message`] serializes to exactly the line that `--json` prints. Nothing here knows the engine.

#![forbid(unsafe_code)]

mod command;
mod message;
mod moment;
mod printable;
mod session;
mod study;
mod survey;
mod syntax;
mod template;
mod text;
mod time;

pub use command::*;
pub use message::*;
pub use moment::{Moment, Phase};
pub use printable::*;
pub use session::*;
pub use study::*;
pub use survey::*;
pub use syntax::{address, command_lines, complete, help, is_blank};
pub use template::{Piece, pieces};
pub use text::file_name;
pub use time::*;
