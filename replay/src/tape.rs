//! A log of inputs, in memory that forked processes share: one appends while others have it open to read.
//!
//! It is a row of batches, each with its length in front. A batch is what a trace's `Inputs` record holds.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::rc::Rc;

use hotstep_trace::{Answer, Question, Run, Tick};

const LENGTH: u64 = 4;

#[derive(Clone)]
pub struct Tape(Rc<File>);

/// That of an input on a tape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    batch: u64,
    entry: usize,
    repeat: u64,
}

/// A [`Run`] with its ticks counted from the start.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub first: Tick,
    pub last: Tick,
    pub count: u64,
    pub question: Question,
    pub answer: Answer,
}

/// `None` if it is malformed.
pub(crate) fn decode(mut batch: &[u8]) -> Option<Vec<Entry>> {
    let (mut entries, mut clock) = (Vec::new(), 0_u64);
    while !batch.is_empty() {
        let (run, rest): (Run, _) = postcard::take_from_bytes(batch).ok()?;
        let first = clock.checked_add(run.wait)?;
        (clock, batch) = (first.checked_add(run.length)?, rest);
        entries.push(Entry {
            first: Tick(first),
            last: Tick(clock),
            count: run.repeats.checked_add(1)?,
            question: run.question,
            answer: run.answer,
        });
    }
    Some(entries)
}

/// Makes a batch. Equal inputs in a row, such as those of a loop that waits for `Date.now`, take the room of one.
#[derive(Default)]
pub(crate) struct Batch {
    bytes: Vec<u8>,
    clock: u64,
    open: Option<Entry>,
}

impl Batch {
    pub fn push(&mut self, entry: Entry) {
        match &mut self.open {
            // A shortage must come at its very tick.
            Some(open)
                if (&open.question, &open.answer) == (&entry.question, &entry.answer)
                    && !matches!(entry.question, Question::Shortage { .. }) =>
            {
                (open.last, open.count) = (entry.last, open.count + entry.count);
            }
            _ => {
                self.close_run();
                self.open = Some(entry);
            }
        }
    }

    fn close_run(&mut self) {
        let Some(entry) = self.open.take() else {
            return;
        };
        let run = Run {
            wait: entry.first.0 - self.clock,
            question: entry.question,
            answer: entry.answer,
            repeats: entry.count - 1,
            length: entry.last.0 - entry.first.0,
        };
        self.clock = entry.last.0;
        postcard::to_io(&run, &mut self.bytes).expect("a vector takes any bytes");
    }

    /// About how many bytes it has.
    pub fn size(&self) -> usize {
        match self.open.as_ref().map(|it| &it.answer) {
            Some(Answer::Bytes(bytes)) => self.bytes.len() + bytes.len(),
            _ => self.bytes.len(),
        }
    }

    /// Starts the next batch. This one is `None` if it is empty.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        self.close_run();
        Some(std::mem::take(self).bytes).filter(|bytes| !bytes.is_empty())
    }
}

impl Tape {
    pub fn new() -> io::Result<Tape> {
        let file = rustix::fs::memfd_create("hotstep inputs", rustix::fs::MemfdFlags::CLOEXEC)?;
        Ok(Tape(Rc::new(file.into())))
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |it| it.len())
    }

    /// Where the next input will go.
    pub fn end(&self) -> Position {
        Position {
            batch: self.size(),
            ..Position::default()
        }
    }

    /// After an error the tape is as it was.
    pub fn append(&self, batch: &[u8]) -> io::Result<()> {
        let (end, length) = (self.size(), u32::try_from(batch.len()));
        let length = length.map_err(|_| io::Error::other("an input is larger than 4 GiB"))?;
        (self.0.write_all_at(&length.to_le_bytes(), end))
            .and_then(|()| self.0.write_all_at(batch, end + LENGTH))
            .or_else(|error| self.0.set_len(end).and(Err(error)))
    }

    fn batch(&self, at: u64) -> Option<Vec<u8>> {
        let mut length = [0; LENGTH as usize];
        self.0.read_exact_at(&mut length, at).ok()?;
        let mut batch = vec![0; u32::from_le_bytes(length) as usize];
        self.0.read_exact_at(&mut batch, at + LENGTH).ok()?;
        Some(batch)
    }

    pub fn batches(&self) -> impl Iterator<Item = Vec<u8>> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let batch = self.batch(at)?;
            at += LENGTH + batch.len() as u64;
            Some(batch)
        })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry> {
        self.batches().flat_map(|batch| checked(&batch))
    }

    /// The tick at which the stack or the heap first ran short, other than at the entry of a script's function.
    pub fn first_counted_shortage(&self) -> Option<Tick> {
        let is_overflow = |it: &Entry| matches!(it.question, Question::Shortage { check: Some(_) });
        self.entries().find(is_overflow).map(|entry| entry.first)
    }

    pub fn duplicate(&self) -> io::Result<Tape> {
        let copy = Tape::new()?;
        self.batches().try_for_each(|batch| copy.append(&batch))?;
        Ok(copy)
    }

    /// Forgets the inputs from `position` on, which the run has reached by `now`. Earlier positions stay valid.
    pub fn cut(&self, position: Position, now: Tick) -> io::Result<()> {
        let Some(bytes) = self.batch(position.batch) else {
            return Ok(());
        };
        let mut kept = Batch::default();
        for (index, mut entry) in checked(&bytes).into_iter().enumerate() {
            if index == position.entry && position.repeat > 0 {
                (entry.count, entry.last) = (position.repeat, entry.last.min(now));
            } else if index >= position.entry {
                break;
            }
            kept.push(entry);
            kept.close_run();
        }
        self.0.set_len(position.batch)?;
        kept.take().map_or(Ok(()), |batch| self.append(&batch))
    }
}

fn checked(batch: &[u8]) -> Vec<Entry> {
    decode(batch).expect("a tape has only batches that we made or checked")
}

/// Reads a tape.
pub(crate) struct Cursor {
    tape: Tape,
    pub position: Position,
    /// Those of the position's batch, and its length. `None` at the end.
    batch: Option<(Vec<Entry>, u64)>,
}

impl Cursor {
    pub fn new(tape: Tape, position: Position) -> Cursor {
        let mut cursor = Cursor {
            tape,
            position,
            batch: None,
        };
        cursor.load();
        cursor.settle();
        cursor
    }

    fn load(&mut self) {
        let batch = self.tape.batch(self.position.batch);
        self.batch = batch.map(|bytes| (checked(&bytes), bytes.len() as u64));
    }

    /// Moves on from the end of a run or of a batch.
    fn settle(&mut self) {
        while let Some((entries, length)) = &self.batch {
            let position = &mut self.position;
            match entries.get(position.entry) {
                Some(entry) if position.repeat < entry.count => return,
                Some(_) => (position.entry, position.repeat) = (position.entry + 1, 0),
                None => {
                    *position = Position {
                        batch: position.batch + LENGTH + length,
                        ..Position::default()
                    };
                    self.load();
                }
            }
        }
    }

    pub fn peek(&self) -> Option<&Entry> {
        Some(&self.batch.as_ref()?.0[self.position.entry])
    }

    /// The ticks between which the next input came.
    pub fn window(&self) -> Option<(Tick, Tick)> {
        self.peek().map(|entry| match self.position.repeat {
            0 => (entry.first, entry.first),
            _ => (entry.first, entry.last),
        })
    }

    /// There must be a next input.
    pub fn advance(&mut self) -> Answer {
        let (entries, _) = self.batch.as_mut().expect("there is a next input");
        let entry = &mut entries[self.position.entry];
        self.position.repeat += 1;
        let answer = match self.position.repeat == entry.count {
            true => std::mem::replace(&mut entry.answer, Answer::Done),
            false => entry.answer.clone(),
        };
        self.settle();
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The times that were read at ticks 1, 2, 3 and so on, in batches of four.
    fn tape_of(times: &[f64]) -> Tape {
        let (tape, mut batch) = (Tape::new().unwrap(), Batch::default());
        for (tick, &time) in (1..).map(Tick).zip(times) {
            batch.push(Entry {
                first: tick,
                last: tick,
                count: 1,
                question: Question::Now,
                answer: Answer::Number(time),
            });
            if tick.0 % 4 == 0 || tick.0 == times.len() as u64 {
                tape.append(&batch.take().unwrap()).unwrap();
            }
        }
        tape
    }

    fn read(tape: &Tape, from: Position) -> Vec<(Position, Answer)> {
        let mut cursor = Cursor::new(tape.clone(), from);
        let next = || (cursor.peek().is_some()).then(|| (cursor.position, cursor.advance()));
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn a_cut_keeps_the_inputs_and_positions_before_it() {
        let times = [1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 3.0, 4.0];
        let whole = read(&tape_of(&times), Position::default());
        assert!(
            whole
                .iter()
                .map(|it| it.1.clone())
                .eq(times.map(Answer::Number))
        );
        for (cut, &(position, _)) in whole.iter().enumerate() {
            let tape = tape_of(&times);
            tape.cut(position, Tick(cut as u64)).unwrap();
            for from in 0..=cut {
                assert_eq!(read(&tape, whole[from].0), whole[from..cut]);
            }
        }
    }
}
