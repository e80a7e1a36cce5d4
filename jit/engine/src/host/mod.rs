//! The [`Host`] that is the real system.

mod resolver;

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use hotstep_runtime::{Host, HostError, Reply, Request, Stream};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use self::resolver::Resolvers;
use crate::Program;

/// Output is not buffered, so a script that is killed has lost none.
pub struct SystemHost {
    argv: Vec<String>,
    zone: Option<TimeZone>,
    started: Instant,
    resolvers: Resolvers,
}

impl SystemHost {
    pub fn new(program: &Program) -> SystemHost {
        SystemHost {
            argv: program.argv().to_vec(),
            zone: None,
            started: Instant::now(),
            resolvers: Resolvers::default(),
        }
    }
}

impl Host for SystemHost {
    fn ask(&mut self, request: Request) -> Result<Reply, HostError> {
        match request {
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
        }
    }

    fn now(&mut self) -> f64 {
        Timestamp::now().as_millisecond() as f64
    }

    fn time_zone_offset(&mut self, utc: f64) -> f64 {
        // The calendar repeats every 400 years, and jiff's ends in 9999.
        const CYCLE: i64 = 146_097 * 86_400;
        let (seconds, last) = ((utc / 1000.0).floor() as i64, Timestamp::MAX.as_second());
        let seconds = if seconds > last {
            last - (last - seconds).rem_euclid(CYCLE)
        } else {
            seconds
        };
        let instant = Timestamp::from_second(seconds).unwrap_or(Timestamp::MIN);
        f64::from(
            self.zone
                .get_or_insert_with(TimeZone::system)
                .to_offset(instant)
                .seconds(),
        ) * 1000.0
    }

    fn random_seed(&mut self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn read_file(&mut self, path: &str) -> Result<Vec<u8>, HostError> {
        std::fs::read(path).map_err(|error| describe(&error))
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

/// The code and the words that node uses.
pub(crate) fn describe(error: &io::Error) -> HostError {
    let (code, message) = match error.raw_os_error() {
        Some(libc::ENOENT) => ("ENOENT", "no such file or directory"),
        Some(libc::EACCES) => ("EACCES", "permission denied"),
        Some(libc::EPERM) => ("EPERM", "operation not permitted"),
        Some(libc::EISDIR) => ("EISDIR", "illegal operation on a directory"),
        Some(libc::ENOTDIR) => ("ENOTDIR", "not a directory"),
        Some(libc::ELOOP) => ("ELOOP", "too many symbolic links encountered"),
        Some(libc::ENAMETOOLONG) => ("ENAMETOOLONG", "name too long"),
        Some(libc::EMFILE) => ("EMFILE", "too many open files"),
        Some(libc::ENOSPC) => ("ENOSPC", "no space left on device"),
        Some(libc::EPIPE) => ("EPIPE", "broken pipe"),
        Some(libc::EIO) => ("EIO", "i/o error"),
        _ => {
            return HostError {
                code: "UNKNOWN".to_owned(),
                message: error.to_string(),
            };
        }
    };
    HostError {
        code: code.to_owned(),
        message: message.to_owned(),
    }
}
