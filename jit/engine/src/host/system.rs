//! What the real system says of itself and of this process.

use std::fs::File;
use std::io;

use hotstep_runtime::{Fact, Reply};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::Mode;
use rustix::process;

use super::files::retried;

/// The unit of the times in `/proc`, which Linux fixes at a hundredth of a second.
const MICROSECONDS_A_TICK: f64 = 1e4;

fn numbers(numbers: impl IntoIterator<Item = f64>) -> Reply {
    Reply::List(numbers.into_iter().map(Reply::Number).collect())
}

pub fn tell(fact: Fact) -> Reply {
    match fact {
        Fact::Architecture => Reply::Text(
            if cfg!(target_arch = "aarch64") {
                "arm64"
            } else {
                "x64"
            }
            .to_owned(),
        ),
        Fact::Ids => {
            let parent = process::Pid::as_raw(process::getppid()) as u32;
            let (user, group) = (process::getuid().as_raw(), process::getgid().as_raw());
            let effective = (process::geteuid().as_raw(), process::getegid().as_raw());
            numbers(
                [
                    std::process::id(),
                    parent,
                    user,
                    group,
                    effective.0,
                    effective.1,
                ]
                .map(f64::from),
            )
        }
        Fact::SystemNames => {
            let names = rustix::system::uname();
            let names = [
                names.sysname(),
                names.nodename(),
                names.release(),
                names.version(),
                names.machine(),
            ];
            Reply::List(
                names
                    .map(|name| Reply::Text(name.to_string_lossy().into_owned()))
                    .into(),
            )
        }
        Fact::Parallelism => {
            Reply::Number(std::thread::available_parallelism().map_or(1, usize::from) as f64)
        }
        Fact::CpuTime => {
            let total = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
            let total = total.tv_sec as f64 * 1e6 + (total.tv_nsec / 1000) as f64;
            let system = (process_figure("stat", 12) * MICROSECONDS_A_TICK).min(total);
            numbers([total - system, system])
        }
        Fact::VariableNames => {
            let names = std::env::vars_os()
                .map(|(name, _)| Reply::Text(name.to_string_lossy().into_owned()));
            Reply::List(names.collect())
        }
    }
}

/// A field of a file in `/proc/self`, counted from the end of the program's name if it has one. Zero without `/proc`.
fn process_figure(file: &str, index: usize) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/self/{file}")).unwrap_or_default();
    let fields = text.rsplit(')').next().unwrap_or_default();
    fields
        .split_whitespace()
        .nth(index)
        .and_then(|field| field.parse().ok())
        .unwrap_or(0.0)
}

pub fn memory(heap_bytes: u64) -> Reply {
    numbers([
        process_figure("statm", 1) * rustix::param::page_size() as f64,
        heap_bytes as f64,
    ])
}

pub fn variable(name: &str) -> Reply {
    std::env::var_os(name).map_or(Reply::Done, |value| {
        Reply::Text(value.to_string_lossy().into_owned())
    })
}

pub fn creation_mask(new: Option<u32>) -> Reply {
    let old = process::umask(Mode::from_raw_mode(new.unwrap_or(0)));
    if new.is_none() {
        process::umask(old);
    }
    Reply::Number(old.as_raw_mode().into())
}

pub fn random_bytes(count: u32) -> io::Result<Reply> {
    let (mut bytes, mut filled) = (vec![0; count as usize], 0);
    while filled < bytes.len() {
        filled += retried(|| {
            Ok(rustix::rand::getrandom(
                &mut bytes[filled..],
                rustix::rand::GetRandomFlags::empty(),
            )?)
        })?;
    }
    Ok(Reply::Bytes(bytes))
}

pub fn terminal_size(file: &File) -> Reply {
    rustix::termios::tcgetwinsize(file).map_or(Reply::Done, |size| {
        numbers([size.ws_col, size.ws_row].map(f64::from))
    })
}

pub fn await_input(file: &File, milliseconds: u64) -> Reply {
    let limit = Timespec {
        tv_sec: (milliseconds / 1000) as i64,
        tv_nsec: (milliseconds % 1000 * 1_000_000) as i64,
    };
    let ready = rustix::event::poll(&mut [PollFd::new(file, PollFlags::IN)], Some(&limit));
    Reply::Number(ready.unwrap_or(0) as f64)
}
