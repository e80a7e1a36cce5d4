//! The [`Host`] that is the real system.

mod errors;
mod files;
mod resolver;
mod system;
mod zones;

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use hotstep_runtime::{Fd, Host, HostError, Reply, Request, Stream};
use jiff::Timestamp;

pub(crate) use self::errors::{ERRORS, describe};
use self::files::Files;
pub(crate) use self::resolver::Resolvers;
use self::zones::Zones;
use crate::Program;

/// Output is not buffered, so a script that is killed has lost none.
pub struct SystemHost {
    argv: Vec<String>,
    zones: Zones,
    started: Instant,
    resolvers: Resolvers,
    files: Files,
}

impl SystemHost {
    pub fn new(program: &Program) -> SystemHost {
        SystemHost {
            argv: program.argv().to_vec(),
            zones: Zones::default(),
            started: Instant::now(),
            resolvers: Resolvers::default(),
            files: Files::default(),
        }
    }
}

impl SystemHost {
    /// Gives up the script's open files, so that another process can go on with them.
    pub fn take_files(&mut self) -> Vec<(Fd, File)> {
        self.files.take_all()
    }

    pub fn put_file(&mut self, fd: Fd, file: File) {
        self.files.put(fd, file);
    }
}

impl Host for SystemHost {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError> {
        match request {
            Request::TimeZone { name, utc } => self.zones.describe(name.as_deref(), utc),
            Request::Elapsed => Ok(Reply::Number(self.started.elapsed().as_secs_f64() * 1000.0)),
            Request::Sleep { milliseconds } => {
                std::thread::sleep(Duration::from_millis(milliseconds));
                Ok(Reply::Done)
            }
            Request::Resolve {
                folder,
                specifier,
                imports,
            } => self.resolvers.resolve(&folder, &specifier, imports),
            Request::File(request) => self.files.serve(request).map_err(|error| describe(&error)),
            Request::Tell(fact) => Ok(system::tell(fact)),
            Request::Variable { name } => Ok(system::variable(&name)),
            Request::Memory { heap_bytes } => Ok(system::memory(heap_bytes)),
            Request::CreationMask { new } => Ok(system::creation_mask(new)),
            Request::RandomBytes { count } => {
                system::random_bytes(count).map_err(|error| describe(&error))
            }
            Request::TerminalSize { fd } => Ok(self
                .files
                .file(fd)
                .map_or(Reply::Done, system::terminal_size)),
            // The read that follows reports a bad descriptor.
            Request::AwaitInput { fd, milliseconds } => {
                Ok(self.files.file(fd).map_or(Reply::Number(1.0), |file| {
                    system::await_input(file, milliseconds)
                }))
            }
        }
    }

    fn now(&mut self) -> f64 {
        Timestamp::now().as_millisecond() as f64
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        self.zones.local_offset(utc)
    }

    fn random_seed(&mut self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        std::fs::read(self.files.locate(path)).map_err(|error| describe(&error))
    }

    fn argv(&mut self) -> Vec<String> {
        self.argv.clone()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        let written = match stream {
            Stream::Stdout => io::stdout()
                .write_all(bytes)
                .and_then(|()| io::stdout().flush()),
            Stream::Stderr => io::stderr().write_all(bytes),
        };
        written.map_err(|error| describe(&error))
    }
}
