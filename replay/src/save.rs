//! Writes a recording of a run whose inputs were kept in memory. It has no samples.

use std::fs::File;
use std::io;

use hotstep_trace::{self as trace, Ending, Isa, Micros, Progress, Record, Start, Tick, Writer};

use crate::{Finish, Tape};

/// `records` are those of the run's events, decisions and edits, in the order of their times.
pub fn save(
    file: File,
    header: trace::Recording,
    tape: &Tape,
    records: impl IntoIterator<Item = (Micros, Record)>,
    (end, finish): (Tick, Finish),
) -> io::Result<()> {
    let start = Start {
        writer: concat!("hotstep ", env!("CARGO_PKG_VERSION")).to_owned(),
        command: header.argv.iter().skip(1).cloned().collect(),
        sample_source: "timer".to_owned(),
        rate: 1,
        period: None,
        notes: vec!["a debugger saved this recording, and took no samples".to_owned()],
    };
    let first = [Record::Start(start), Record::Recording(header)].into_iter();
    let first = first.chain(tape.batches().map(Record::Inputs));
    let (mut writer, mut latest) = (Writer::new(file, Isa::HOST)?, Micros(0));
    for (time, record) in first.map(|record| (Micros(0), record)).chain(records) {
        latest = latest.max(time);
        writer.write(latest, &record)?;
    }
    let end = Progress {
        tick: end,
        function: None,
    };
    writer.write(latest, &Record::Progress(end))?;
    match finish {
        Finish::Exited(status) => writer.write(latest, &Record::End(Ending::Exited { status }))?,
        Finish::Signalled(signal) => {
            writer.write(latest, &Record::End(Ending::Signalled { signal }))?;
        }
        Finish::Cut => {}
    }
    writer.flush()
}
