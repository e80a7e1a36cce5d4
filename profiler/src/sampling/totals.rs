//! Counts every event that the machine has, over the whole run.

use super::SampleEvent;
use super::source::build;
use hotstep_trace::Record;
use perf_event::{Counter, ReadFormat};
use std::io;

pub(crate) fn open(event: SampleEvent) -> io::Result<Vec<Counter>> {
    let times = ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING;
    let builders = event.builders().into_iter();
    builders
        .map(|mut builder| build(builder.read_format(times).enabled(true)))
        .collect()
}

#[derive(Default)]
pub(crate) struct Totals(Vec<(SampleEvent, Vec<Counter>)>);

impl Totals {
    pub fn start() -> Totals {
        Totals(
            SampleEvent::ALL
                .into_iter()
                .filter_map(|event| Some((event, open(event).ok()?)))
                .collect(),
        )
    }

    /// Where events had to take turns on too few counters, a total is scaled up to the whole run.
    pub fn finish(self) -> impl Iterator<Item = Record> {
        self.0.into_iter().filter_map(|(event, counters)| {
            let (mut count, mut enabled, mut running) = (0, 0, 0);
            for mut counter in counters {
                let read = counter.read_full().ok()?;
                count += u128::from(read.count());
                enabled = enabled.max(read.time_enabled()?.as_nanos());
                running += read.time_running()?.as_nanos();
            }
            let total = (count * enabled.max(running)).checked_div(running)? as u64;
            Some(Record::Counted {
                event: event.name().to_owned(),
                total,
            })
        })
    }
}
