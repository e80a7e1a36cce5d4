//! What makes the sampling signal arrive: hardware cycles, else the kernel's cpu-clock, else a timer.
//!
//! A counter needs no ring buffer to raise a signal, so none is mapped and no locked-memory limit
//! applies.

use super::SampleEvent;
use super::signals::{self, SAMPLE_SIGNAL};
use perf_event::events::Software;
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
    /// What is sampled instead of time, and how many of it a sample stands for.
    pub event: Option<(&'static str, u64)>,
    /// Why no better source or higher rate is used.
    pub notes: Vec<String>,
    _counters: Vec<Counter>,
    _timer: Option<Timer>,
}

impl Trigger {
    /// Tries `event`, `best`, then each source after it. The signal's handler must be in place.
    pub(super) fn start(
        best: SampleSource,
        event: Option<SampleEvent>,
        rate: u32,
    ) -> io::Result<Trigger> {
        let mut notes = Vec::new();
        if let Some((event, period)) = event.and_then(|event| Some((event, event.period()?))) {
            let builders = event.builders().into_iter();
            match builders
                .map(|mut it| signalling(it.sample_period(period)))
                .collect()
            {
                Ok(_counters) => {
                    let event = Some((event.name(), period));
                    return Ok(Trigger {
                        source: best,
                        rate: 0,
                        event,
                        notes,
                        _counters,
                        _timer: None,
                    });
                }
                Err(error) => notes.push(format!(
                    "no {}, so time is sampled: {}",
                    event.name(),
                    explain(&error)
                )),
            }
        }
        for source in SampleSource::ALL
            .into_iter()
            .filter(|&source| source >= best)
        {
            match Trigger::exactly(source, rate) {
                Ok(trigger) => {
                    if trigger.rate < rate {
                        notes.push(format!(
                            "{rate} Hz is above the limit of {} Hz",
                            trigger.rate
                        ));
                    }
                    return Ok(Trigger { notes, ..trigger });
                }
                Err(error) if source == SampleSource::Timer => return Err(error),
                Err(error) => notes.push(format!("no {source}: {}", explain(&error))),
            }
        }
        unreachable!("the timer is tried last, and its failure is returned")
    }

    /// It raises nothing itself: the engine must be given [`signals::on_allocation`].
    pub(super) fn of_allocations() -> Trigger {
        let event = Some((super::ALLOCATED_BYTES, signals::ALLOCATION_PERIOD));
        Trigger {
            source: SampleSource::Timer,
            rate: 0,
            event,
            notes: Vec::new(),
            _counters: Vec::new(),
            _timer: None,
        }
    }

    /// With no fallback, at as much of `rate` as is allowed.
    pub fn exactly(source: SampleSource, rate: u32) -> io::Result<Trigger> {
        let limit =
            kernel_setting("perf_event_max_sample_rate").filter(|_| source != SampleSource::Timer);
        let limit = limit
            .and_then(|limit| u32::try_from(limit).ok())
            .unwrap_or(RATE_LIMIT);
        let rate = rate.min(limit).clamp(1, RATE_LIMIT);
        let (_counters, _timer) = match source {
            SampleSource::Cycles => (cycle_counters(rate)?, None),
            SampleSource::CpuClock => (
                vec![signalling(
                    Builder::new(Software::CPU_CLOCK).sample_frequency(rate.into()),
                )?],
                None,
            ),
            SampleSource::Timer => (Vec::new(), Some(Timer::start(rate)?)),
        };
        Ok(Trigger {
            source,
            rate,
            event: None,
            notes: Vec::new(),
            _counters,
            _timer,
        })
    }
}

pub(crate) fn kernel_setting(name: &str) -> Option<i64> {
    fs::read_to_string(Path::new("/proc/sys/kernel").join(name))
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// Why a counter could not be opened.
pub(crate) fn explain(error: &io::Error) -> String {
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

fn cycle_counters(rate: u32) -> io::Result<Vec<Counter>> {
    let signals_before = signals::taken();
    let builders = SampleEvent::Cycles.builders().into_iter();
    let counters = builders
        .map(|mut it| signalling(it.sample_frequency(rate.into())))
        .collect::<io::Result<_>>()?;
    let deadline = signals::cpu_time() + PROBE_TIME;
    while signals::taken() == signals_before {
        if signals::cpu_time() > deadline {
            return Err(io::Error::other("the counter never interrupts"));
        }
        (0..10_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
    Ok(counters)
}

/// Where it is allowed, time in the kernel counts too, for the instruction that caused it.
pub(crate) fn build(builder: &mut Builder) -> io::Result<Counter> {
    builder
        .exclude_kernel(false)
        .build()
        .or_else(|_| builder.exclude_kernel(true).build())
}

/// Whether a counter had better raise `SIGTRAP` itself.
///
/// From Linux 6.11 on that needs no second interrupt, which is two fifths of a sample's cost in a virtual machine. But a
/// debugger would stop at each.
fn prefers_trap() -> bool {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let version = release.split(['.', '-']).map(|it| it.parse().unwrap_or(0));
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    version.ge([6_u32, 11]) && status.contains("\nTracerPid:\t0\n")
}

/// A running counter that raises a signal.
fn signalling(builder: &mut Builder) -> io::Result<Counter> {
    let mut counter = match prefers_trap() {
        true => build(builder.sigtrap(true).remove_on_exec(true))?,
        false => with_signal(build(builder)?)?,
    };
    counter.enable()?;
    Ok(counter)
}

fn with_signal(counter: Counter) -> io::Result<Counter> {
    // From the kernel's <asm-generic/fcntl.h>; the libc crate lacks them.
    const F_SETSIG: c_int = 10;
    const F_SETOWN_EX: c_int = 15;
    const F_OWNER_TID: c_int = 0;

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
