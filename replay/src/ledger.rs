//! What a script has open after the inputs on a tape, and what it has read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hotstep_trace::{Answer, Question};

use crate::Tape;
use crate::questions::{
    CHANGE_FOLDER, CLOSE, NONE, OPEN, READ, READ_FILE, READ_REST, UMASK, WRITE,
};
use crate::tape::Entry;

pub struct OpenFile {
    /// Relative to the folder in which the run began.
    pub path: PathBuf,
    pub flags: u32,
    /// How far reads and writes have moved it.
    pub offset: u64,
}

#[derive(Default)]
pub struct Ledger {
    /// Relative to the folder in which the run began.
    pub folder: PathBuf,
    pub creation_mask: Option<u32>,
    /// By descriptor.
    pub open: BTreeMap<u32, OpenFile>,
    /// The bytes that were read from standard input, and from each file.
    pub input_read: u64,
    pub files_read: BTreeMap<PathBuf, u64>,
}

impl Ledger {
    pub fn of(tape: &Tape) -> Ledger {
        let mut ledger = Ledger::default();
        tape.entries().for_each(|entry| ledger.follow(&entry));
        ledger
    }

    /// All that the script has read of it.
    pub fn standard_input(tape: &Tape) -> Vec<u8> {
        let reads = tape
            .entries()
            .filter_map(|entry| match (entry.question, entry.answer) {
                (Question::System { verb, numbers, .. }, Answer::Bytes(bytes))
                    if (verb == READ || verb == READ_REST) && numbers.first() == Some(&0) =>
                {
                    Some(bytes.repeat(entry.count as usize))
                }
                _ => None,
            });
        reads.flatten().collect()
    }

    pub(crate) fn follow(&mut self, entry: &Entry) {
        let Question::System {
            verb,
            names,
            numbers,
        } = &entry.question
        else {
            return;
        };
        let path = self
            .folder
            .join(names.first().map_or(Path::new(""), Path::new));
        let total = |length: u64| length.saturating_mul(entry.count);
        match (verb.as_str(), &numbers[..], &entry.answer) {
            (CHANGE_FOLDER, _, Answer::Done) => self.folder = path,
            (UMASK, &[mask], Answer::Number(_)) if mask != NONE => {
                self.creation_mask = Some(mask as u32);
            }
            (OPEN, &[flags, _], &Answer::Number(fd)) => {
                let (flags, offset) = (flags as u32, 0);
                self.open.insert(
                    fd as u32,
                    OpenFile {
                        path,
                        flags,
                        offset,
                    },
                );
            }
            (CLOSE, &[fd], Answer::Done) => drop(self.open.remove(&(fd as u32))),
            (READ_FILE, _, Answer::Bytes(bytes)) => self.count(path, total(bytes.len() as u64)),
            (READ | READ_REST, &[fd, ref rest @ ..], Answer::Bytes(bytes)) => {
                let length = total(bytes.len() as u64);
                self.advance(fd, rest.first().copied().unwrap_or(NONE), length);
                match self.open.get(&(fd as u32)) {
                    Some(file) => self.count(file.path.clone(), length),
                    None if fd == 0 => self.input_read = self.input_read.saturating_add(length),
                    None => {}
                }
            }
            (WRITE, &[fd, position, length, _], Answer::Done) => {
                self.advance(fd, position, total(length));
            }
            _ => {}
        }
    }

    fn count(&mut self, path: PathBuf, bytes: u64) {
        let read = self.files_read.entry(path).or_default();
        *read = read.saturating_add(bytes);
    }

    fn advance(&mut self, fd: u64, position: u64, bytes: u64) {
        if let Some(file) = self.open.get_mut(&(fd as u32)).filter(|_| position == NONE) {
            file.offset = file.offset.saturating_add(bytes);
        }
    }
}
