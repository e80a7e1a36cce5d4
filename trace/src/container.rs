//! The file's framing: a header, then one stream of bytes in compressed, checksummed chunks.
//!
//! A chunk's lengths have a checksum of their own, so a damaged length is never taken for a cut,
//! and no length in a file makes the reader allocate more than one chunk's limit.

use crate::{ReadError, VERSION};
use hotstep_records::Isa;
use std::io::{self, Read, Write};

/// The high bit and the line ending show a transfer that took the file for text.
pub(crate) const MAGIC: [u8; 8] = *b"\x89HSTR\r\n\x1a";
/// The most that one chunk holds, uncompressed.
pub(crate) const CHUNK_LIMIT: usize = 256 * 1024;
/// The numbers are those of ELF's `e_machine`.
const MACHINES: [(Isa, u32); 2] = [(Isa::X86_64, 62), (Isa::Aarch64, 183)];
/// Both kinds of header end in the checksum of their other bytes.
const FILE_HEADER: usize = 20;
const CHUNK_HEADER: usize = 16;

fn seal(header: &mut Vec<u8>, fields: &[u32]) {
    header.extend(fields.iter().flat_map(|field| field.to_le_bytes()));
    header.extend(crc32fast::hash(header).to_le_bytes());
}

fn field(header: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|byte| header[offset + byte]))
}

fn is_intact(header: &[u8]) -> bool {
    let end = header.len() - 4;
    crc32fast::hash(&header[..end]) == field(header, end)
}

pub(crate) fn write_header(output: &mut impl Write, isa: Isa) -> io::Result<()> {
    let (_, machine) = MACHINES
        .into_iter()
        .find(|known| known.0 == isa)
        .expect("a listed ISA");
    let mut header = MAGIC.to_vec();
    seal(&mut header, &[VERSION, machine]);
    output.write_all(&header)
}

pub(crate) fn write_chunk(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let stored = lz4_flex::block::compress(bytes);
    let mut chunk = Vec::with_capacity(CHUNK_HEADER + stored.len());
    seal(
        &mut chunk,
        &[
            stored.len() as u32,
            bytes.len() as u32,
            crc32fast::hash(&stored),
        ],
    );
    chunk.extend(stored);
    output.write_all(&chunk)
}

pub(crate) struct ChunkReader<R> {
    input: R,
    position: u64,
    /// Where the header or chunk that was read last starts.
    start: u64,
}

impl<R: Read> ChunkReader<R> {
    pub fn open(input: R) -> Result<(ChunkReader<R>, Isa), ReadError> {
        let mut reader = ChunkReader {
            input,
            position: 0,
            start: 0,
        };
        let header = reader.read(FILE_HEADER)?;
        if header.is_empty() {
            return Err(ReadError::Empty);
        } else if !header
            .iter()
            .zip(MAGIC)
            .all(|(&byte, expected)| byte == expected)
        {
            return Err(ReadError::Foreign);
        } else if header.len() < FILE_HEADER {
            return Err(ReadError::TooShort);
        }
        // Only the magic and the version are sure to be where they are in a later format.
        let version = field(&header, 8);
        if version > VERSION {
            return Err(ReadError::Newer { version });
        } else if version == 0 || !is_intact(&header) {
            return Err(reader.damaged("the header's checksum is wrong"));
        }
        match MACHINES
            .into_iter()
            .find(|known| known.1 == field(&header, 12))
        {
            Some((isa, _)) => Ok((reader, isa)),
            None => Err(reader.damaged("the instruction set is unknown")),
        }
    }

    pub fn damaged(&self, problem: &'static str) -> ReadError {
        ReadError::Damaged {
            offset: self.start,
            problem,
        }
    }

    /// Fewer bytes than `count` mean that the file has ended.
    fn read(&mut self, count: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(count);
        self.position += (&mut self.input)
            .take(count as u64)
            .read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }

    /// Appends the next chunk's contents. Returns false if no whole chunk is left.
    pub fn append_chunk(&mut self, stream: &mut Vec<u8>) -> Result<bool, ReadError> {
        self.start = self.position;
        let header = self.read(CHUNK_HEADER)?;
        if header.len() < CHUNK_HEADER {
            return Ok(false);
        } else if !is_intact(&header) {
            return Err(self.damaged("a chunk header's checksum is wrong"));
        }
        let (stored_length, length) = (field(&header, 0) as usize, field(&header, 4) as usize);
        if length > CHUNK_LIMIT || stored_length > 2 * CHUNK_LIMIT {
            return Err(self.damaged("a chunk is too long"));
        }
        let stored = self.read(stored_length)?;
        if stored.len() < stored_length {
            return Ok(false);
        } else if crc32fast::hash(&stored) != field(&header, 8) {
            return Err(self.damaged("a chunk's checksum is wrong"));
        }
        let start = stream.len();
        stream.resize(start + length, 0);
        match lz4_flex::block::decompress_into(&stored, &mut stream[start..]) {
            Ok(written) if written == length => Ok(true),
            _ => Err(self.damaged("a chunk does not decompress")),
        }
    }
}
