//! What this machine lets the profiler do, found by trying, and how to get the rest.

use crate::sampling::{self, SampleEvent, SampleSource, Trigger, kernel_setting, signals};
use hotstep_records::Isa;
use std::io;

const RATE: u32 = 1000;
/// The CPU time for which each source is tried, in nanoseconds.
const TRIAL: u64 = 100_000_000;

/// How many samples a second the trigger really gives.
fn measure(trigger: io::Result<Trigger>) -> io::Result<u64> {
    let _trigger = trigger?;
    let (before, start) = (signals::taken(), signals::cpu_time());
    while signals::cpu_time() < start + TRIAL {
        (0..10_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
    match (signals::taken() - before) * 1_000_000_000 / TRIAL {
        0 => Err(io::Error::other("it starts, but gives no sample")),
        rate => Ok(rate),
    }
}

fn remedy(source: SampleSource, error: &io::Error) -> &'static str {
    match (error.raw_os_error(), kernel_setting("perf_event_paranoid")) {
        (Some(libc::EACCES | libc::EPERM), Some(3..)) => "sudo sysctl kernel.perf_event_paranoid=2",
        (Some(libc::EACCES | libc::EPERM), _) => "start the container with --cap-add PERFMON",
        (Some(libc::ENOSYS), _) => "run natively, on a kernel built with CONFIG_PERF_EVENTS=y",
        _ if source != SampleSource::Cycles => "try again on an idle machine",
        (Some(libc::ENOENT | libc::ENODEV), _) => {
            "give a VM a PMU (qemu: -cpu host,pmu=on); on a board, check `dmesg | grep -i pmu`"
        }
        _ => "check the PMU's interrupt in the device tree: `grep -i pmu /proc/interrupts`",
    }
}

/// Samples a short loop with each source, and gives the findings as text.
///
/// Like [`profile`](crate::profile), it takes over the sampling signal of the process.
pub fn doctor() -> String {
    signals::install_sampling();
    let mut lines = vec![format!(
        "Sources of samples on this {} machine, asked for {RATE} Hz",
        Isa::HOST.name()
    )];
    let (mut best, mut remedies) = (None, Vec::new());
    for source in SampleSource::ALL {
        let verdict = match measure(Trigger::exactly(source, RATE)) {
            Ok(rate) => {
                best.get_or_insert(source);
                format!("works: {rate} samples a second")
            }
            Err(error) => {
                remedies.push((format!("For {source}"), remedy(source, &error).to_owned()));
                format!("no: {}", sampling::explain(&error))
            }
        };
        lines.push(format!("  {:14} {verdict}", source.name()));
    }

    lines.push("\nEvents, for --event".to_owned());
    for event in SampleEvent::ALL {
        let verdict = match sampling::totals::open(event) {
            Ok(_) => "counts".to_owned(),
            Err(error) => format!("no: {}", sampling::explain(&error)),
        };
        lines.push(format!("  {:14} {verdict}", event.name()));
    }

    lines.push("\nKernel settings".to_owned());
    for name in [
        "perf_event_paranoid",
        "perf_event_max_sample_rate",
        "perf_event_max_stack",
    ] {
        let value = kernel_setting(name).map_or("not there".to_owned(), |value| value.to_string());
        lines.push(format!("  {name:26} {value}"));
    }
    if kernel_setting("perf_event_max_sample_rate").is_some_and(|limit| limit < RATE.into()) {
        let command = "sudo sysctl kernel.perf_event_max_sample_rate=10000";
        remedies.push(("For the full rate".to_owned(), command.to_owned()));
    }

    lines.push(match best {
        Some(SampleSource::Timer) => {
            "\n`hotstep profile` will use the timer. --exec and --pid need one of the others."
                .to_owned()
        }
        Some(source) => format!("\n`hotstep profile` will use {source}."),
        None => "\nNo source of samples works.".to_owned(),
    });
    lines.extend(
        remedies
            .iter()
            .map(|(goal, step)| format!("{goal}:\n  {step}")),
    );
    lines.join("\n") + "\n"
}
