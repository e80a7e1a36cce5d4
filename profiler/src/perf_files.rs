//! The files from which Linux `perf` learns of generated code: a perf map, and a jitdump.
//!
//! Each record is written as its code is installed, so both are whole however the run ends.

use crate::printable;
use crate::sampling::signals::wall_time;
use hotstep_bytecode::SourceKind;
use hotstep_engine::Observer;
use hotstep_listing::Catalog;
use hotstep_records::{CodeKind, CodeRecord, Event, Isa};
use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;

/// From the specification, `tools/perf/Documentation/jitdump-specification.txt` in Linux.
pub(crate) mod jitdump {
    pub const MAGIC: u32 = 0x4a69_5444;
    pub const HEADER_SIZE: u32 = 40;
    pub const RECORD_HEADER_SIZE: u32 = 16;
    pub const LOAD: u32 = 0;
    pub const MOVE: u32 = 1;
    pub const DEBUG_INFO: u32 = 2;
}

pub(crate) fn perf_map_path(pid: u32) -> String {
    format!("/tmp/perf-{pid}.map")
}

/// It needs code records with details.
pub struct PerfFiles(RefCell<State>);

struct State {
    catalog: Catalog,
    map: Option<File>,
    dump: Option<File>,
    loads: u64,
}

/// A file that is left from an earlier process of this id is replaced, and a link is not followed.
fn create(path: &str) -> io::Result<File> {
    let _ = fs::remove_file(path);
    let file = File::options()
        .read(true)
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path);
    file.map_err(|error| io::Error::new(error.kind(), format!("cannot create {path}: {error}")))
}

fn create_dump() -> io::Result<File> {
    let pid = std::process::id();
    let mut file = create(&format!("jit-{pid}.dump"))?;
    let machine = match Isa::HOST {
        Isa::Aarch64 => libc::EM_AARCH64,
        Isa::X86_64 => libc::EM_X86_64,
    };
    let words = [
        jitdump::MAGIC,
        1,
        jitdump::HEADER_SIZE,
        machine.into(),
        0,
        pid,
    ];
    let longs = [wall_time(), 0];
    file.write_all(
        &[
            words.map(u32::to_ne_bytes).concat(),
            longs.map(u64::to_ne_bytes).concat(),
        ]
        .concat(),
    )?;
    let access = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: it is a new mapping, which nothing reads. `perf record` sees it, and so finds the file.
    match unsafe {
        libc::mmap(
            std::ptr::null_mut(),
            1,
            access,
            libc::MAP_PRIVATE,
            file.as_raw_fd(),
            0,
        )
    } {
        libc::MAP_FAILED => {
            let error = io::Error::last_os_error();
            Err(io::Error::other(format!(
                "cannot map jit-{pid}.dump, as perf needs: {error}"
            )))
        }
        _ => Ok(file),
    }
}

fn record(kind: u32, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    let size = jitdump::RECORD_HEADER_SIZE + body.len() as u32;
    [
        &kind.to_ne_bytes()[..],
        &size.to_ne_bytes(),
        &wall_time().to_ne_bytes(),
        &body,
    ]
    .concat()
}

/// A file that cannot be written is given up, and the script goes on.
fn append(file: &mut Option<File>, what: &str, bytes: &[u8]) {
    if let Some(Err(error)) = file.as_mut().map(|file| file.write_all(bytes)) {
        *file = None;
        let _ = writeln!(
            io::stderr(),
            "hotstep: cannot write all of the {what}: {error}"
        );
    }
}

impl PerfFiles {
    /// Creates `/tmp/perf-PID.map`, and `jit-PID.dump` in the current folder, as asked.
    pub fn create(map: bool, dump: bool) -> io::Result<PerfFiles> {
        Ok(PerfFiles(RefCell::new(State {
            catalog: Catalog::default(),
            map: map
                .then(|| create(&perf_map_path(std::process::id())))
                .transpose()?,
            dump: dump.then(create_dump).transpose()?,
            loads: 0,
        })))
    }
}

impl Observer for PerfFiles {
    fn event(&self, event: &Event) {
        let state = &mut *self.0.borrow_mut();
        let Event::CodeInstalled(code) = event else {
            return state.catalog.observe(event);
        };
        if let CodeKind::Stubs(stubs) = &code.kind {
            let ends = stubs.iter().skip(1).map(|(at, _)| at.0).chain([code.size]);
            for ((at, name), end) in stubs.iter().zip(ends).filter(|((at, _), end)| at.0 < *end) {
                let bytes = &code.bytes[at.0 as usize..end as usize];
                state.load(
                    &format!("stub {name}"),
                    code.address + u64::from(at.0),
                    bytes,
                );
            }
        } else {
            if state.dump.is_some() {
                let lines = state.lines(code);
                append(&mut state.dump, "jitdump", &lines);
            }
            state.load(&state.name(code), code.address, &code.bytes);
        }
    }
}

impl State {
    /// Such as `mix [optimized] /src/a.js:1`.
    fn name(&self, code: &CodeRecord) -> String {
        let place = code.function().and_then(|id| {
            let source = self
                .catalog
                .source(id.source)
                .filter(|it| it.kind != SourceKind::Builtin)?;
            let line = source.line_of(self.catalog.function(id)?.span.start);
            Some(format!(" {}:{line}", printable(&source.name)))
        });
        self.catalog.code_name(code) + &place.unwrap_or_default()
    }

    /// The format has no inlined frames, so an instruction gets the innermost line of a script.
    fn lines(&self, code: &CodeRecord) -> Vec<u8> {
        let lines = code.positions.iter().filter_map(|&(at, origin)| {
            code.inline_stack(origin).find_map(|(id, offset)| {
                let source = self
                    .catalog
                    .source(id.source)
                    .filter(|it| it.kind != SourceKind::Builtin)?;
                let line = source.line_of(self.catalog.function(id)?.span_at(offset).start);
                Some((at.0, &source.name, line))
            })
        });
        let mut lines: Vec<_> = lines.collect();
        lines.dedup_by_key(|&mut (_, file, line)| (file, line));
        // The last entry only ends the one before.
        let Some(&(_, file, line)) = lines.last() else {
            return Vec::new();
        };
        lines.push((code.size, file, line));
        let mut entries = Vec::new();
        for (at, file, line) in &lines {
            entries.extend((code.address + u64::from(*at)).to_ne_bytes());
            entries.extend([*line, 0].map(u32::to_ne_bytes).concat());
            entries.extend(printable(file).bytes().chain([0]));
        }
        let count = lines.len() as u64;
        record(
            jitdump::DEBUG_INFO,
            &[&code.address.to_ne_bytes(), &count.to_ne_bytes(), &entries],
        )
    }

    fn load(&mut self, name: &str, address: u64, bytes: &[u8]) {
        append(
            &mut self.map,
            "perf map",
            format!("{address:x} {:x} {name}\n", bytes.len()).as_bytes(),
        );
        self.loads += 1;
        let ids = [std::process::id(); 2].map(u32::to_ne_bytes).concat();
        let numbers = [address, address, bytes.len() as u64, self.loads]
            .map(u64::to_ne_bytes)
            .concat();
        let load = record(
            jitdump::LOAD,
            &[&ids, &numbers, name.as_bytes(), &[0], bytes],
        );
        append(&mut self.dump, "jitdump", &load);
    }
}
