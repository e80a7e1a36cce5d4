//! Sends a run's events and samples, in time order, to the trace and to the report.
//!
//! The report is counted as the run goes and does not depend on the trace, so a full disk costs
//! only the trace's end. Nothing here grows with the length of the run.

use crate::report::{Report, Tally};
use crate::sampling::signals::{BUFFER, take_due_flush, wall_time};
use crate::sampling::totals::Totals;
use crate::stacks::Stacks;
use hotstep_records::{Event, SlowCause};
use hotstep_trace::{Ending, Isa, Micros, Record, Samples, Start, Translator, Writer};
use std::fs::File;
use std::io;

/// The trace and the report.
pub(crate) struct Sink {
    /// The first error ends the writing.
    writer: io::Result<Writer<File>>,
    tally: Tally,
}

impl Sink {
    pub fn new(file: File, start: Start) -> Sink {
        let mut sink = Sink {
            writer: Writer::new(file, Isa::HOST),
            tally: Tally::new(Isa::HOST, start.clone()),
        };
        sink.emit(Micros(0), Record::Start(start));
        sink.write(Writer::flush);
        sink
    }

    fn write(&mut self, action: impl FnOnce(&mut Writer<File>) -> io::Result<()>) {
        if let Ok(Err(error)) = self.writer.as_mut().map(action) {
            self.writer = Err(error);
        }
    }

    pub fn emit(&mut self, time: Micros, record: Record) {
        self.write(|writer| writer.write(time, &record));
        self.tally.add(time, record);
    }

    /// The report, and whether the whole trace was written.
    pub fn finish(&mut self, time: Micros, ending: Ending) -> (Report, io::Result<()>) {
        self.emit(time, Record::End(ending));
        self.write(Writer::flush);
        let closed = Err(io::Error::other("the trace is closed"));
        (
            self.tally.report(),
            std::mem::replace(&mut self.writer, closed).map(drop),
        )
    }
}

pub(crate) struct Recorder {
    sink: Sink,
    translator: Translator,
    stacks: Stacks,
    /// When the run began, by [`wall_time`].
    origin: u64,
}

pub(crate) fn since(origin: u64, time: u64) -> Micros {
    Micros(time.saturating_sub(origin) / 1000)
}

impl Recorder {
    pub fn new(file: File, start: Start) -> Recorder {
        Recorder {
            sink: Sink::new(file, start),
            translator: Translator::default(),
            stacks: Stacks::new(),
            origin: wall_time(),
        }
    }

    pub fn emit(&mut self, record: Record) {
        self.sink.emit(since(self.origin, wall_time()), record);
    }

    pub fn flush(&mut self) {
        self.sink.write(Writer::flush);
    }

    fn emit_excerpts(&mut self) {
        for (code, offset, bytes) in std::mem::take(&mut self.stacks.excerpts.due) {
            self.translator.excerpt(&code, offset, bytes);
        }
        self.emit_translated();
    }

    fn emit_translated(&mut self) {
        for record in self.translator.take() {
            self.emit(record);
        }
    }

    /// The samples so far go first: they were taken in the code that was there before.
    pub fn event(&mut self, event: &Event) {
        self.drain();
        match event {
            Event::CodeInstalled(code) => self.stacks.add_code(code),
            Event::Freed(freed) => (freed.codes.iter()).for_each(|it| self.stacks.remove_code(it)),
            Event::SlowSite(site) => {
                if let SlowCause::Megamorphic(shapes) = &site.cause {
                    let calls = shapes.iter().map(|(_, origin)| origin.wrapping_sub(1));
                    calls.for_each(|call| self.stacks.excerpts.cover(call, &mut self.translator));
                    self.emit_excerpts();
                }
            }
            _ => {}
        }
        self.translator
            .translate(event, hotstep_sourcemap::read_file);
        self.emit_translated();
    }

    /// Empties the handler's buffer, and flushes the trace if that is due.
    pub fn drain(&mut self) {
        let (mut records, mut samples) = (Vec::new(), Vec::new());
        let lost = BUFFER.drain(|raw, chain| {
            samples.push(self.stacks.complete(
                raw,
                chain,
                since(self.origin, raw.time),
                &mut self.translator,
                &mut records,
            ));
        });
        if lost > 0 || !samples.is_empty() {
            self.emit_excerpts();
            records.push(Record::Samples(Samples { lost, samples }));
            records.into_iter().for_each(|record| self.emit(record));
            if take_due_flush(wall_time()) {
                self.sink.write(Writer::flush);
            }
        }
    }

    /// As [`Sink::finish`], after the last samples and the `totals`.
    pub fn finish(&mut self, totals: Totals, ending: Ending) -> (Report, io::Result<()>) {
        self.drain();
        totals.finish().for_each(|record| self.emit(record));
        self.sink.finish(since(self.origin, wall_time()), ending)
    }
}
