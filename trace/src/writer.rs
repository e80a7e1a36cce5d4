//! Writes records as they come. The file is a readable trace after every write.

use crate::container::{CHUNK_LIMIT, write_chunk, write_header};
use crate::{Micros, Record};
use hotstep_records::Isa;
use std::io::{self, Write};

/// After an error the output is a cut trace, and the writer must not be used again.
pub struct Writer<W> {
    output: W,
    /// The part of the stream that is in no chunk yet.
    pending: Vec<u8>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut output: W, isa: Isa) -> io::Result<Writer<W>> {
        write_header(&mut output, isa)?;
        Ok(Writer {
            output,
            pending: Vec::new(),
        })
    }

    /// Adds a record, and writes out the chunks that it fills.
    pub fn write(&mut self, time: Micros, record: &Record) -> io::Result<()> {
        let start = self.pending.len();
        self.pending.extend([0; 4]);
        postcard::to_io(&(time, record), &mut self.pending).map_err(io::Error::other)?;
        let length = u32::try_from(self.pending.len() - start - 4)
            .map_err(|_| io::Error::other("a record is larger than 4 GiB"))?;
        self.pending[start..start + 4].copy_from_slice(&length.to_le_bytes());
        self.write_chunks(self.pending.len() - self.pending.len() % CHUNK_LIMIT)
    }

    /// Writes out every record so far, so that they survive the process.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_chunks(self.pending.len())?;
        self.output.flush()
    }

    fn write_chunks(&mut self, length: usize) -> io::Result<()> {
        if length > 0 {
            for chunk in self.pending[..length].chunks(CHUNK_LIMIT) {
                write_chunk(&mut self.output, chunk)?;
            }
            self.pending.drain(..length);
            self.pending.shrink_to(2 * CHUNK_LIMIT);
        }
        Ok(())
    }
}
