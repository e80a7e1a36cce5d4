//! Reads a trace one record at a time, up to its end or to where it was cut.
//!
//! Every index in a record that is handed out is in range, and inlined frames form no cycle, so a
//! consumer needs no checks of its own. Spans and addresses are not checked.

use crate::container::ChunkReader;
use crate::{Activity, Code, Excerpt, FunctionIndex, Micros, ReadError, Record, Samples, Start};
use hotstep_records::Isa;
use std::io::Read;

pub struct Reader<R> {
    pub isa: Isa,
    pub start: Start,
    stream: Stream<R>,
    sources: usize,
    functions: usize,
    /// How many frames each piece of code has.
    codes: Vec<usize>,
    builtins: usize,
    /// How many callers the last sample had.
    depth: usize,
    ended: bool,
}

struct Stream<R> {
    chunks: ChunkReader<R>,
    bytes: Vec<u8>,
    consumed: usize,
}

impl<R: Read> Stream<R> {
    /// The next `count` bytes, unless the file ends first. Memory grows only as they really come.
    fn take(&mut self, count: usize) -> Result<Option<&[u8]>, ReadError> {
        while self.bytes.len() - self.consumed < count {
            self.bytes.drain(..std::mem::take(&mut self.consumed));
            if !self.chunks.append_chunk(&mut self.bytes)? {
                return Ok(None);
            }
        }
        self.consumed += count;
        Ok(Some(&self.bytes[self.consumed - count..self.consumed]))
    }

    fn record(&mut self) -> Result<Option<(Micros, Record)>, ReadError> {
        let Some(&[a, b, c, d]) = self.take(4)? else {
            return Ok(None);
        };
        let Some(bytes) = self.take(u32::from_le_bytes([a, b, c, d]) as usize)? else {
            return Ok(None);
        };
        match postcard::take_from_bytes(bytes) {
            Ok((entry, [])) => Ok(Some(entry)),
            _ => Err(self.chunks.damaged("a record is malformed")),
        }
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header and the first record.
    pub fn open(input: R) -> Result<Reader<R>, ReadError> {
        let (chunks, isa) = ChunkReader::open(input)?;
        let mut stream = Stream {
            chunks,
            bytes: Vec::new(),
            consumed: 0,
        };
        match stream.record()? {
            Some((_, Record::Start(start))) => Ok(Reader {
                isa,
                start,
                stream,
                sources: 0,
                functions: 0,
                codes: Vec::new(),
                builtins: 0,
                depth: 0,
                ended: false,
            }),
            Some(_) => Err(stream
                .chunks
                .damaged("the first record is not the run's start")),
            None => Err(ReadError::TooShort),
        }
    }

    /// The next record. The trace was cut if there is none before a [`Record::End`] has come.
    pub fn next_record(&mut self) -> Result<Option<(Micros, Record)>, ReadError> {
        if self.ended {
            return Ok(None);
        }
        let Some((time, record)) = self.stream.record()? else {
            self.ended = true;
            return Ok(None);
        };
        if !self.is_consistent(&record) {
            return Err(self
                .stream
                .chunks
                .damaged("a record does not fit those before it"));
        }
        match record {
            Record::Source(_) => self.sources += 1,
            Record::Function(_) => self.functions += 1,
            Record::Code(ref code) => self.codes.push(code.frames.len()),
            Record::Builtin { .. } => self.builtins += 1,
            Record::Samples(ref batch) => self.depth = depth_after(self.depth, batch).unwrap_or(0),
            Record::End(_) => self.ended = true,
            _ => {}
        }
        Ok(Some((time, record)))
    }

    fn knows(&self, function: FunctionIndex) -> bool {
        function.index() < self.functions
    }

    fn is_consistent(&self, record: &Record) -> bool {
        match record {
            Record::Start(_) => false,
            Record::Function(function) => function.source.index() < self.sources,
            Record::SourceMap(map) => map.source.index() < self.sources,
            Record::Code(code) => {
                code.frames.iter().all(|frame| self.knows(frame.function)) && frames_fit(code)
            }
            Record::Excerpt(excerpt) => {
                let frames = self.codes.get(excerpt.code.index());
                frames.is_some_and(|&frames| positions_fit(excerpt, frames))
            }
            Record::Samples(batch) => {
                let known = |activity| !matches!(activity, Activity::Builtin(b) if b.index() >= self.builtins);
                batch.samples.iter().all(|sample| known(sample.activity))
                    && depth_after(self.depth, batch).is_some()
            }
            Record::Deopt(deopt) => {
                deopt.code.index() < self.codes.len() && self.knows(deopt.function)
            }
            Record::Invalidated { code, .. } => code.index() < self.codes.len(),
            Record::Declined { function, .. } | Record::SlowSite { function, .. } => {
                self.knows(*function)
            }
            Record::Source(_)
            | Record::Symbol(_)
            | Record::Builtin { .. }
            | Record::Collected { .. }
            | Record::Counted { .. }
            | Record::Foreign(_)
            | Record::Recording(_)
            | Record::Inputs(_)
            | Record::Progress(_)
            | Record::Decision(_)
            | Record::Edit(_)
            | Record::End(_) => true,
        }
    }
}

fn frames_fit(code: &Code) -> bool {
    let mut calls = code.frames.iter().map(|frame| frame.call).enumerate();
    calls.all(|(index, call)| call.is_none_or(|call| call.frame.index() < index))
}

fn positions_fit(excerpt: &Excerpt, frames: usize) -> bool {
    let positions = excerpt.positions.iter().map(|(_, position)| position);
    let mut positions = positions.chain(excerpt.exits.iter().map(|exit| &exit.position));
    positions.all(|position| position.frame.index() < frames)
}

/// How many callers the batch's last sample has, unless some sample shares more than there are.
fn depth_after(depth: usize, batch: &Samples) -> Option<usize> {
    batch.samples.iter().try_fold(depth, |depth, sample| {
        let shared = sample.shared as usize;
        (shared <= depth).then_some(shared + sample.callers.len())
    })
}
