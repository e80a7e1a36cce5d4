//! Opens counters on another process, and moves what the kernel records into a nameless file.

use super::Target;
use crate::sampling::{SampleSource, build, explain};
use crate::session::context;
use perf_event::events::{Hardware, Software};
use perf_event::{Builder, Clock, Counter, SampleFlag, Sampler};
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;

/// From the kernel's <linux/perf_event.h>.
const RECORD_MMAP: u32 = 1;
const RECORD_LOST: u32 = 2;
const RECORD_FORK: u32 = 7;
const RECORD_SAMPLE: u32 = 9;
const IOC_SET_OUTPUT: libc::Ioctl = 0x2405;
/// Entries of a call chain from this value on only say whose addresses follow.
const CONTEXT_MAX: u64 = -4095_i64 as u64;

/// The sizes of buffer to try, since a plain user may lock only so much memory.
const BUFFER_SIZES: [usize; 3] = [512 << 10, 64 << 10, 8 << 10];

pub(super) enum Entry {
    /// Innermost first: the pc, then return addresses.
    Sample {
        pid: u32,
        time: u64,
        stack: Vec<u64>,
    },
    Mapped {
        pid: u32,
        address: u64,
        size: u64,
        offset: u64,
        path: String,
    },
    Forked {
        pid: u32,
        parent: u32,
    },
    Lost(u64),
}

/// Reads numbers from the front of some bytes.
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl Bytes<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*first)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_ne_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.take().map(u64::from_ne_bytes)
    }

    pub fn c_string(&mut self) -> Option<String> {
        let (text, rest) = self.0.split_at(self.0.iter().position(|&byte| byte == 0)?);
        self.0 = &rest[1..];
        Some(String::from_utf8_lossy(text).into())
    }
}

fn parse(kind: u32, mut bytes: Bytes) -> Option<Entry> {
    let (pid, second) = (bytes.u32()?, bytes.u32()?);
    match kind {
        RECORD_SAMPLE => {
            let (time, count) = (bytes.u64()?, bytes.u64()?);
            let chain = (0..count).map_while(|_| bytes.u64());
            Some(Entry::Sample {
                pid,
                time,
                stack: chain.filter(|&it| it < CONTEXT_MAX).collect(),
            })
        }
        RECORD_MMAP => {
            let (address, size, offset) = (bytes.u64()?, bytes.u64()?, bytes.u64()?);
            Some(Entry::Mapped {
                pid,
                address,
                size,
                offset,
                path: bytes.c_string()?,
            })
        }
        RECORD_FORK if pid != second => Some(Entry::Forked {
            pid,
            parent: second,
        }),
        RECORD_LOST => bytes.u64().map(Entry::Lost),
        _ => None,
    }
}

/// A sample's time follows its ids. That of any other record comes last.
fn time_of(kind: u32, bytes: &[u8]) -> Option<u64> {
    let at = if kind == RECORD_SAMPLE {
        8
    } else {
        bytes.len().checked_sub(8)?
    };
    Bytes(bytes.get(at..)?).u64()
}

/// Records in time order, each as its kind, its length and its bytes.
pub(super) struct Spool {
    file: File,
    /// The first error ends the writing.
    pub error: Option<io::Error>,
}

impl Spool {
    fn write(&mut self, records: impl Iterator<Item = (u32, Vec<u8>)>) {
        let mut batch = Vec::new();
        for (kind, bytes) in records {
            batch.extend([kind, bytes.len() as u32].map(u32::to_ne_bytes).concat());
            batch.extend(bytes);
        }
        if self.error.is_none() {
            self.error = self.file.write_all(&batch).err();
        }
    }

    /// From the start, up to the last whole record.
    pub fn read(&self) -> io::Result<impl Iterator<Item = Entry>> {
        let mut input = BufReader::new(&self.file);
        input.rewind()?;
        let records = std::iter::from_fn(move || {
            let mut header = [0; 8];
            input.read_exact(&mut header).ok()?;
            let mut header = Bytes(&header);
            let (kind, mut bytes) = (header.u32()?, vec![0; header.u32()? as usize]);
            input.read_exact(&mut bytes).ok()?;
            Some(parse(kind, Bytes(&bytes)))
        });
        Ok(records.flatten())
    }
}

/// What a running process has mapped already, as the records that the kernel would have given.
fn mappings(pid: u32) -> io::Result<Vec<(u32, Vec<u8>)>> {
    let maps = fs::read(format!("/proc/{pid}/maps"))?;
    let record = |line: &str| {
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let [range, access, offset, _, _, path] = line.splitn(6, ' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let (start, end) = range.split_once('-').filter(|_| access.contains('x'))?;
        let numbers = [hex(start)?, hex(end)? - hex(start)?, hex(offset)?]
            .map(u64::to_ne_bytes)
            .concat();
        let ids = [pid; 2].map(u32::to_ne_bytes).concat();
        Some((
            RECORD_MMAP,
            [&ids, &numbers, path.trim().as_bytes(), &[0]].concat(),
        ))
    };
    Ok(String::from_utf8_lossy(&maps)
        .lines()
        .filter_map(record)
        .collect())
}

fn threads(pid: u32) -> io::Result<Vec<libc::pid_t>> {
    let entries = fs::read_dir(format!("/proc/{pid}/task"))?.flatten();
    Ok(entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect())
}

pub(super) struct Capture {
    /// One for each CPU, since a counter that new threads inherit must be bound to one.
    buffers: Vec<Sampler>,
    /// Those of further threads, which write to the same buffers.
    others: Vec<Counter>,
    spool: Spool,
}

impl Capture {
    /// A command inherits its counters from this process, and they start when it is executed.
    pub fn open(target: &Target, source: SampleSource, rate: u32) -> io::Result<Capture> {
        let folder = std::env::temp_dir();
        let file = File::options()
            .read(true)
            .write(true)
            .mode(0o600)
            .custom_flags(libc::O_TMPFILE)
            .open(&folder);
        let file = file.map_err(|error| {
            context(
                &format!("cannot create a file in {}", folder.display()),
                error,
            )
        })?;
        let mut capture = Capture {
            buffers: Vec::new(),
            others: Vec::new(),
            spool: Spool { file, error: None },
        };

        let mut builder = match source {
            SampleSource::Cycles => Builder::new(Hardware::CPU_CYCLES),
            _ => Builder::new(Software::CPU_CLOCK),
        };
        builder
            .sample_frequency(rate.into())
            .sample(SampleFlag::TID | SampleFlag::TIME | SampleFlag::CALLCHAIN);
        builder
            .exclude_callchain_kernel(true)
            .clockid(Clock::new(libc::CLOCK_MONOTONIC))
            .sample_id_all(true);
        builder.inherit(true).mmap(true).task(true);
        match *target {
            Target::Command(_) => {
                let opened = capture.open_counters(builder.enable_on_exec(true), &[0]);
                opened.map_err(|error| {
                    io::Error::other(format!("cannot sample: {}", explain(&error)))
                })?;
            }
            Target::Process(pid) => {
                let opened = threads(pid)
                    .and_then(|threads| capture.open_counters(builder.enabled(true), &threads));
                let mapped = opened.and_then(|()| mappings(pid)).map_err(|error| {
                    let hint = match error.raw_os_error() {
                        Some(libc::EACCES | libc::EPERM) => "; it takes the same user, or root",
                        Some(libc::EMFILE) => "; raise `ulimit -n`",
                        _ => "",
                    };
                    io::Error::other(format!("cannot sample process {pid}: {error}{hint}"))
                })?;
                capture.spool.write(mapped.into_iter());
            }
        }
        Ok(capture)
    }

    fn open_counters(&mut self, builder: &mut Builder, threads: &[libc::pid_t]) -> io::Result<()> {
        // SAFETY: it has no preconditions.
        let cpus = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_CONF) }.max(1) as usize;
        for cpu in 0..cpus {
            let mut buffer = None::<Sampler>;
            for &thread in threads {
                builder.one_cpu(cpu).observe_pid(thread);
                let opened = match &buffer {
                    Some(buffer) => {
                        build(builder).and_then(|counter| self.redirect(counter, buffer))
                    }
                    None => {
                        let mut attempt = |size| build(builder)?.sampled(size);
                        let [first, smaller @ ..] = BUFFER_SIZES;
                        let best = smaller
                            .into_iter()
                            .fold(attempt(first), |best, size| best.or_else(|_| attempt(size)));
                        best.map(|sampler| buffer = Some(sampler))
                    }
                };
                // The thread has ended meanwhile, or the CPU is offline.
                let is_gone = |error: &io::Error| {
                    matches!(error.raw_os_error(), Some(libc::ESRCH | libc::ENODEV))
                };
                opened.or_else(|error| if is_gone(&error) { Ok(()) } else { Err(error) })?;
            }
            self.buffers.extend(buffer);
        }
        Ok(())
    }

    fn redirect(&mut self, counter: Counter, buffer: &Sampler) -> io::Result<()> {
        // SAFETY: both descriptors are open, and the request takes one as its argument.
        if unsafe { libc::ioctl(counter.as_raw_fd(), IOC_SET_OUTPUT, buffer.as_raw_fd()) } < 0 {
            return Err(io::Error::last_os_error());
        }
        self.others.push(counter);
        Ok(())
    }

    pub fn drain(&mut self) {
        let mut records = Vec::new();
        for buffer in &mut self.buffers {
            while let Some(record) = buffer.next_record() {
                records.push((record.ty(), record.to_vec()));
            }
        }
        records.sort_by_key(|(kind, bytes)| time_of(*kind, bytes));
        self.spool.write(records.into_iter());
    }

    pub fn finish(mut self) -> Spool {
        self.drain();
        self.spool
    }
}
