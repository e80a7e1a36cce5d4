//! Values between two processes: one JSON text a line.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn send(mut to: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Collects bytes, and gives out the values that have come whole. A line cut short by a crash is never given out.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    taken: usize,
    /// No line ends between `taken` and here.
    searched: usize,
}

impl Inbox {
    /// Reads once. Returns false if the sender has gone.
    pub fn fill(&mut self, mut from: impl Read) -> bool {
        self.bytes.drain(..self.taken);
        self.searched -= std::mem::take(&mut self.taken);
        let mut chunk = [0; 1 << 15];
        match from.read(&mut chunk) {
            Ok(length) => {
                self.bytes.extend_from_slice(&chunk[..length]);
                length > 0
            }
            Err(error) => error.kind() == io::ErrorKind::Interrupted,
        }
    }

    pub fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        let unsearched = &self.bytes[self.searched..];
        let Some(end) = unsearched.iter().position(|&byte| byte == b'\n') else {
            self.searched = self.bytes.len();
            return None;
        };
        self.searched += end + 1;
        let line = &self.bytes[std::mem::replace(&mut self.taken, self.searched)..self.searched];
        Some(serde_json::from_slice(line).expect("both ends are the same program"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_any_split_of_their_bytes() {
        let mut bytes = Vec::new();
        let sent = ["a\nb", "", "é"];
        sent.iter().for_each(|text| send(&mut bytes, text).unwrap());
        for size in 1..bytes.len() {
            let (mut inbox, mut received) = (Inbox::default(), Vec::<String>::new());
            for chunk in bytes.chunks(size) {
                assert!(inbox.fill(chunk));
                received.extend(std::iter::from_fn(|| inbox.take::<String>()));
            }
            assert_eq!(received, sent);
        }
    }
}
