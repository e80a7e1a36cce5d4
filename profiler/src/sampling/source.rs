//! What makes the sampling signal arrive: hardware cycles, else the kernel's cpu-clock, else a timer.
//!
//! A counter needs no ring buffer to raise a signal, so none is mapped and no locked-memory limit
//! applies.

use super::signals::{self, SAMPLE_SIGNAL};
use perf_event::events::{Dynamic, Event, Hardware, Software};
use perf_event::{Builder, Counter};
use std::ffi::c_int;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::{fmt, fs, io};

/// Above this the signals alone take a tenth of the time, and timers no longer keep up.
const RATE_LIMIT: u32 = 10_000;
/// A counter that has raised no signal in this much CPU time, in nanoseconds, never will. It starts
/// with a period of a few cycles whatever the rate, so one that works takes microseconds.
const PROBE_TIME: u64 = 20_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SampleSource {
    Cycles,
    CpuClock,
    Timer,
}

impl SampleSource {
    /// The best first.
    pub const ALL: [SampleSource; 3] = [Self::Cycles, Self::CpuClock, Self::Timer];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::CpuClock => "cpu-clock",
            Self::Timer => "timer",
        }
    }
}

impl fmt::Display for SampleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Raises the signal on the thread that made it, until it is dropped.
pub(crate) struct Trigger {
    pub source: SampleSource,
    pub rate: u32,
    /// Why no better source or higher rate is used.
    pub notes: Vec<String>,
    _counters: Vec<Counter>,
    _timer: Option<Timer>,
}

impl Trigger {
    /// Tries `best`, then each source after it. The signal's handler must be in place.
    pub(super) fn start(best: SampleSource, wanted_rate: u32) -> io::Result<Trigger> {
        let mut notes = Vec::new();
        for source in SampleSource::ALL
            .into_iter()
            .filter(|&source| source >= best)
        {
            let limit = match source {
                SampleSource::Timer => None,
                _ => kernel_setting("perf_event_max_sample_rate"),
            };
            let limit = limit
                .and_then(|limit| u32::try_from(limit).ok())
                .unwrap_or(RATE_LIMIT);
            let rate = wanted_rate.min(limit).clamp(1, RATE_LIMIT);
            let started = match source {
                SampleSource::Cycles => cycle_counters(rate).map(|counters| (counters, None)),
                SampleSource::CpuClock => {
                    counter(Software::CPU_CLOCK, rate).map(|c| (vec![c], None))
                }
                SampleSource::Timer => Ok((Vec::new(), Some(Timer::start(rate)?))),
            };
            match started {
                Ok((_counters, _timer)) => {
                    if rate < wanted_rate {
                        notes.push(format!("{wanted_rate} Hz is above the limit of {rate} Hz"));
                    }
                    return Ok(Trigger {
                        source,
                        rate,
                        notes,
                        _counters,
                        _timer,
                    });
                }
                Err(error) => notes.push(format!("no {source}: {}", explain(&error))),
            }
        }
        unreachable!("the timer is tried last, and its failure is returned")
    }
}

fn kernel_setting(name: &str) -> Option<i64> {
    fs::read_to_string(Path::new("/proc/sys/kernel").join(name))
        .ok()?
        .trim()
        .parse()
        .ok()
}

fn explain(error: &io::Error) -> String {
    match (error.raw_os_error(), kernel_setting("perf_event_paranoid")) {
        (Some(libc::ENOENT | libc::ENODEV), _) => "this machine has no such counter".into(),
        (Some(libc::EOPNOTSUPP), _) => "the counter cannot interrupt".into(),
        (Some(libc::ENOSYS), _) => "this kernel or emulator lacks perf_event".into(),
        (Some(libc::EACCES | libc::EPERM), Some(level @ 3..)) => {
            format!("kernel.perf_event_paranoid is {level}, and must be at most 2")
        }
        (Some(libc::EACCES | libc::EPERM), _) => "perf_event is blocked, as in a container".into(),
        _ => error.to_string(),
    }
}

/// One counter for each kind of core, since each counts only while the thread is on its own kind.
fn cycle_counters(rate: u32) -> io::Result<Vec<Counter>> {
    let devices = fs::read_dir("/sys/bus/event_source/devices")
        .into_iter()
        .flatten()
        .flatten();
    let cycles_of = |pmu: &Path| {
        let mut builder = Dynamic::builder(pmu).ok()?;
        ["cpu_cycles", "cpu-cycles"]
            .iter()
            .find(|name| builder.event(name).is_ok())?;
        builder.build().ok()
    };
    let cores = devices
        .map(|device| device.path())
        .filter(|pmu| pmu.join("cpus").exists());
    let clusters: Vec<Dynamic> = cores.filter_map(|pmu| cycles_of(&pmu)).collect();

    let signals_before = signals::received();
    let counters = match clusters.len() {
        0 | 1 => vec![counter(Hardware::CPU_CYCLES, rate)?],
        _ => clusters
            .into_iter()
            .map(|event| counter(event, rate))
            .collect::<io::Result<_>>()?,
    };
    let deadline = signals::cpu_time() + PROBE_TIME;
    while signals::received() == signals_before {
        if signals::cpu_time() > deadline {
            return Err(io::Error::other("the counter never interrupts"));
        }
        (0..10_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
    Ok(counters)
}

fn counter(event: impl Event, rate: u32) -> io::Result<Counter> {
    // From the kernel's <asm-generic/fcntl.h>; the libc crate lacks them.
    const F_SETSIG: c_int = 10;
    const F_SETOWN_EX: c_int = 15;
    const F_OWNER_TID: c_int = 0;

    // Where it is allowed, time in the kernel counts too, for the instruction that caused it.
    let mut builder = Builder::new(event);
    builder.sample_frequency(rate.into()).exclude_kernel(false);
    let mut counter = builder
        .build()
        .or_else(|_| builder.exclude_kernel(true).build())?;
    let fd = counter.as_raw_fd();
    // SAFETY: `fd` is open, and `owner` has the layout of the `f_owner_ex` that is expected.
    let failed = unsafe {
        let owner: [c_int; 2] = [F_OWNER_TID, libc::gettid()];
        libc::fcntl(fd, F_SETOWN_EX, &raw const owner) < 0
            || libc::fcntl(fd, F_SETSIG, SAMPLE_SIGNAL) < 0
            || libc::fcntl(fd, libc::F_SETFL, libc::O_ASYNC) < 0
    };
    if failed {
        return Err(io::Error::last_os_error());
    }
    counter.enable()?;
    Ok(counter)
}

/// It runs on wall time, because a timer on CPU time fires only at the scheduler's ticks. The
/// handler drops the signals that come while the thread is not running.
struct Timer(libc::timer_t);

impl Timer {
    fn start(rate: u32) -> io::Result<Timer> {
        let period = 1_000_000_000 / i64::from(rate);
        let every = libc::timespec {
            tv_sec: period / 1_000_000_000,
            tv_nsec: period % 1_000_000_000,
        };
        let schedule = libc::itimerspec {
            it_interval: every,
            it_value: every,
        };
        // SAFETY: all zeros is a valid `sigevent`, and each pointer is to a local of the right type.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = SAMPLE_SIGNAL;
            event.sigev_notify_thread_id = libc::gettid();
            let mut id = std::ptr::null_mut();
            if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut id) < 0 {
                return Err(io::Error::last_os_error());
            }
            let timer = Timer(id);
            signals::require_cpu_time(period as u64);
            match libc::timer_settime(id, 0, &schedule, std::ptr::null_mut()) {
                0 => Ok(timer),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer was created above, and is deleted only here.
        unsafe { libc::timer_delete(self.0) };
        signals::require_cpu_time(0);
    }
}
