//! Sends a run's events and samples, in time order, to the trace and to the report.
//!
//! The report is counted as the run goes and does not depend on the trace, so a full disk costs
//! only the trace's end. Nothing here grows with the length of the run.

use crate::report::{Report, Tally};
use crate::sampling::signals::{BUFFER, take_due_flush, wall_time};
use crate::stacks::Stacks;
use hotstep_records::Event;
use hotstep_trace::{Ending, Isa, Micros, Record, Samples, Start, Translator, Writer};
use std::fs::File;
use std::io;

pub(crate) struct Recorder {
    /// The first error ends the writing.
    writer: io::Result<Writer<File>>,
    tally: Tally,
    translator: Translator,
    stacks: Stacks,
    /// When the run began, by [`wall_time`].
    origin: u64,
}

fn since(origin: u64, time: u64) -> Micros {
    Micros(time.saturating_sub(origin) / 1000)
}

impl Recorder {
    pub fn new(file: File, start: Start) -> Recorder {
        let mut recorder = Recorder {
            writer: Writer::new(file, Isa::HOST),
            tally: Tally::new(Isa::HOST, start.clone()),
            translator: Translator::default(),
            stacks: Stacks::new(),
            origin: wall_time(),
        };
        recorder.emit(Record::Start(start));
        recorder.write(Writer::flush);
        recorder
    }

    fn write(&mut self, action: impl FnOnce(&mut Writer<File>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.writer.as_mut().map(action) {
            self.writer = Err(error);
        }
    }

    fn emit(&mut self, record: Record) {
        let time = since(self.origin, wall_time());
        self.write(|writer| writer.write(time, &record));
        self.tally.add(record);
    }

    /// The samples so far go first: they were taken in the code that was there before.
    pub fn event(&mut self, event: &Event) {
        self.drain();
        if let Event::CodeInstalled(code) = event {
            self.stacks.add_code(code);
        }
        let record = self.translator.translate(event);
        self.emit(record);
    }

    /// Empties the handler's buffer, and flushes the trace if that is due.
    pub fn drain(&mut self) {
        let (mut records, mut samples) = (Vec::new(), Vec::new());
        let lost = BUFFER.drain(|raw, chain| {
            samples.push(self.stacks.complete(
                raw,
                chain,
                since(self.origin, raw.time),
                &mut records,
            ));
        });
        if lost > 0 || !samples.is_empty() {
            records.push(Record::Samples(Samples { lost, samples }));
            records.into_iter().for_each(|record| self.emit(record));
            if take_due_flush(wall_time()) {
                self.write(Writer::flush);
            }
        }
    }

    /// The report, and whether the whole trace was written.
    pub fn finish(&mut self, ending: Ending) -> (Report, io::Result<()>) {
        self.drain();
        self.emit(Record::End(ending));
        self.write(Writer::flush);
        let closed = Err(io::Error::other("the trace is closed"));
        (
            self.tally.report(),
            std::mem::replace(&mut self.writer, closed).map(drop),
        )
    }
}
