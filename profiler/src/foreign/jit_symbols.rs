//! What another JIT says of its code, in a jitdump or a perf map.
//!
//! Neither file is trusted: a line that makes no sense is skipped, and a jitdump is read up to its
//! first broken record. A jitdump has times, so code may move and addresses be used again. A perf
//! map has none, so an address means the last code that was put there.

use super::capture::Bytes;
use crate::address_map::AddressMap;
use crate::perf_files::jitdump;
use hotstep_trace::Foreign;
use std::cell::Cell;
use std::io::{BufRead, Read};
use std::iter::Peekable;
use std::rc::Rc;

/// V8 starts the name of a script's function with one of these, and then marks its tier.
const V8_KINDS: [&str; 5] = ["JS:", "LazyCompile:", "Function:", "Script:", "Eval:"];
/// V8 adds the size of an ELF header to the address of each line.
const V8_LINE_SHIFT: u64 = 64;
/// A flag of a jitdump: its times are not `CLOCK_MONOTONIC`'s.
const OTHER_CLOCK: u64 = 1;

/// Those of a function's home and of its lines. Zero is not known.
#[derive(Default)]
pub(super) struct Columns {
    pub home: u32,
    pub lines: Vec<u32>,
}

pub(super) struct JitCode {
    pub code: Foreign,
    pub columns: Columns,
    /// Its address in the trace, once it is there.
    pub traced_at: Cell<Option<u64>>,
}

enum Change {
    Load((Foreign, Columns)),
    Move { from: u64, to: u64 },
}

fn without_v8_prefix(name: &str) -> Option<&str> {
    const TIERS: [char; 5] = ['*', '~', '^', '+', '\''];
    let name = V8_KINDS.iter().find_map(|kind| name.strip_prefix(kind))?;
    let of_a_loop = name
        .strip_prefix('o')
        .filter(|rest| rest.starts_with(TIERS));
    Some(of_a_loop.unwrap_or(name).trim_start_matches(TIERS))
}

/// Splits such as `JS:*mix /src/a.js:1:13` into a name, and a file and line.
fn split_name(full: &str) -> (String, Option<(String, u32)>) {
    let text = without_v8_prefix(full).unwrap_or(full);
    let number = |text| {
        let (rest, digits) = str::rsplit_once(text, ':')?;
        Some((rest, digits.parse::<u32>().ok()?))
    };
    let place = number(text).and_then(|(rest, last)| {
        let (rest, line) = number(rest).unwrap_or((rest, last));
        let space = [" /", " file:", " node:"]
            .iter()
            .find_map(|start| rest.find(start))
            .or(rest.rfind(' '))?;
        let file = &rest[space + 1..];
        Some((
            &rest[..space],
            (
                file.strip_prefix("file://").unwrap_or(file).to_owned(),
                line,
            ),
        ))
    });
    let (name, home) = place.map_or((text, None), |(name, home)| (name, Some(home)));
    (
        if name.is_empty() { "<anonymous>" } else { name }.to_owned(),
        home,
    )
}

fn generated(address: u64, size: u64, full_name: &str) -> (Foreign, Columns) {
    let (name, home) = split_name(full_name);
    let mut numbers = full_name.rsplit(':').map(|it| it.parse::<u32>().ok());
    let column = numbers.next().flatten().zip(numbers.next().flatten());
    let columns = Columns {
        home: column.map_or(0, |(column, _line)| column),
        lines: Vec::new(),
    };
    let code = Foreign {
        address,
        size: size.min(u32::MAX.into()),
        name,
        generated: true,
        home,
        lines: Vec::new(),
    };
    (code, columns)
}

fn read_map(input: impl BufRead) -> impl Iterator<Item = (u64, Change)> {
    input.split(b'\n').map_while(Result::ok).filter_map(|line| {
        let line = String::from_utf8_lossy(&line);
        let mut fields = line.splitn(3, ' ');
        let mut hex = || u64::from_str_radix(fields.next()?.trim_start_matches("0x"), 16).ok();
        Some((0, Change::Load(generated(hex()?, hex()?, fields.next()?))))
    })
}

/// So many bytes, unless the input ends first. Memory grows only as they really come.
fn take(input: &mut impl Read, count: u32) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(count.into()).read_to_end(&mut bytes).ok()?;
    (bytes.len() == count as usize).then_some(bytes)
}

/// An address, its file and line, and what V8 puts in the discriminator: the column.
type Line = (u64, (String, u32), u32);

fn read_lines(mut body: Bytes) -> Option<Vec<Line>> {
    let (_, count) = (body.u64()?, body.u64()?);
    let mut lines: Vec<Line> = Vec::new();
    for _ in 0..count {
        let (address, line, column, mut file) =
            (body.u64()?, body.u32()?, body.u32()?, body.c_string()?);
        // The byte 0xff stands for the file of the entry before.
        if let Some((_, (before, _), _)) = lines.last().filter(|_| file == "\u{fffd}") {
            file = before.clone();
        }
        lines.push((
            address,
            (
                file.strip_prefix("file://").unwrap_or(&file).to_owned(),
                line,
            ),
            column,
        ));
    }
    Some(lines)
}

fn read_dump(mut input: impl Read) -> Option<impl Iterator<Item = (u64, Change)>> {
    let header = take(&mut input, jitdump::HEADER_SIZE)?;
    let mut fields = Bytes(&header);
    let (magic, _, size) = (fields.u32()?, fields.u32()?, fields.u32()?);
    let has_times = Bytes(&header[32..]).u64()? & OTHER_CLOCK == 0;
    take(
        &mut input,
        size.checked_sub(jitdump::HEADER_SIZE)
            .filter(|_| magic == jitdump::MAGIC)?,
    )?;
    // They come before the code that they describe.
    let mut lines = Vec::new();
    Some(std::iter::from_fn(move || {
        loop {
            let header = take(&mut input, jitdump::RECORD_HEADER_SIZE)?;
            let mut header = Bytes(&header);
            let (kind, size, time) = (header.u32()?, header.u32()?, header.u64()?);
            let body = take(&mut input, size.checked_sub(jitdump::RECORD_HEADER_SIZE)?)?;
            let (mut body, time) = (Bytes(&body), if has_times { time } else { 0 });
            match kind {
                jitdump::DEBUG_INFO => lines = read_lines(body).unwrap_or_default(),
                jitdump::LOAD => {
                    let [_ids, _, address, size, _index] = [(); 5].map(|()| body.u64());
                    let name = body.c_string()?;
                    let (mut code, mut columns) = generated(address?, size?, &name);
                    let shift = without_v8_prefix(&name).map_or(0, |_| V8_LINE_SHIFT);
                    let offset = |at: u64| {
                        at.checked_sub(code.address)?
                            .checked_sub(shift)
                            .filter(|&offset| offset < code.size)
                    };
                    lines.sort_by_key(|it| it.0);
                    (code.lines, columns.lines) = lines
                        .drain(..)
                        .filter_map(|(at, line, column)| Some(((offset(at)? as u32, line), column)))
                        .unzip();
                    return Some((time, Change::Load((code, columns))));
                }
                jitdump::MOVE => {
                    let [_ids, _, from, to] = [(); 4].map(|()| body.u64());
                    return Some((
                        time,
                        Change::Move {
                            from: from?,
                            to: to?,
                        },
                    ));
                }
                _ => {}
            }
        }
    }))
}

pub(super) struct JitSymbols {
    changes: Peekable<Box<dyn Iterator<Item = (u64, Change)>>>,
    code: AddressMap<Rc<JitCode>>,
}

impl JitSymbols {
    fn new(changes: Box<dyn Iterator<Item = (u64, Change)>>) -> JitSymbols {
        JitSymbols {
            changes: changes.peekable(),
            code: AddressMap::default(),
        }
    }

    pub fn from_map(input: impl BufRead + 'static) -> JitSymbols {
        JitSymbols::new(Box::new(read_map(input)))
    }

    /// `None` if it is no jitdump.
    pub fn from_dump(input: impl Read + 'static) -> Option<JitSymbols> {
        Some(JitSymbols::new(Box::new(read_dump(input)?)))
    }

    /// The code at `address` at that time, and the offset into it. Times must not go back.
    pub fn find(&mut self, address: u64, time: u64) -> Option<(&Rc<JitCode>, u64)> {
        while let Some((_, change)) = self.changes.next_if(|(at, _)| *at <= time) {
            let placed = match change {
                Change::Load((code, columns)) => Some((
                    code.address,
                    Rc::new(JitCode {
                        code,
                        columns,
                        traced_at: Cell::new(None),
                    }),
                )),
                Change::Move { from, to } => self.code.remove(from).map(|code| (to, code)),
            };
            if let Some((address, code)) = placed {
                self.code.insert(address, code.code.size, code);
            }
        }
        self.code.get(address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Cursor;

    fn name_at(symbols: &mut JitSymbols, address: u64, time: u64) -> Option<String> {
        symbols
            .find(address, time)
            .map(|(it, _)| it.code.name.clone())
    }

    fn dump() -> Vec<u8> {
        let record = |kind: u32, time: u64, numbers: [u64; 5], name: &str| {
            let body = [
                &numbers.map(u64::to_ne_bytes).concat(),
                name.as_bytes(),
                &[0],
            ]
            .concat();
            let head = [kind, jitdump::RECORD_HEADER_SIZE + body.len() as u32]
                .map(u32::to_ne_bytes)
                .concat();
            [&head[..], &time.to_ne_bytes(), &body].concat()
        };
        [
            [jitdump::MAGIC, 1, jitdump::HEADER_SIZE, 0, 0, 0, 0, 0, 0, 0]
                .map(u32::to_ne_bytes)
                .concat(),
            record(jitdump::LOAD, 10, [0, 0, 0x100, 16, 1], "first"),
            record(jitdump::MOVE, 20, [0, 0, 0x100, 0x200, 16], ""),
            record(jitdump::LOAD, 30, [0, 0, 0x100, 16, 2], "second"),
        ]
        .concat()
    }

    #[test]
    fn code_moves_and_its_address_is_used_again() {
        let mut symbols = JitSymbols::from_dump(Cursor::new(dump())).unwrap();
        let mut names =
            |time| [0x108, 0x208].map(|at| name_at(&mut symbols, at, time).unwrap_or_default());
        assert_eq!(
            [5, 15, 25, 35].map(&mut names),
            [["", ""], ["first", ""], ["", "first"], ["second", "first"]]
        );
    }

    #[test]
    fn a_cut_dump_gives_what_it_holds() {
        let whole = dump();
        for cut in 0..whole.len() {
            let symbols = JitSymbols::from_dump(Cursor::new(whole[..cut].to_vec()));
            assert_eq!(symbols.is_some(), cut >= jitdump::HEADER_SIZE as usize);
            assert_ne!(
                symbols
                    .and_then(|mut it| name_at(&mut it, 0x100, 99))
                    .as_deref(),
                Some("second")
            );
        }
    }

    #[test]
    fn no_dump_and_no_map_makes_it_panic() {
        let lines = [
            &[jitdump::DEBUG_INFO, 53].map(u32::to_ne_bytes).concat()[..],
            &[0, 0x100, 1, 0x148, 7].map(u64::to_ne_bytes).concat(),
            b"a.js\0",
        ]
        .concat();
        let mut dump = dump();
        let header = jitdump::HEADER_SIZE as usize;
        dump.splice(header..header, lines);
        let map = "100 10 JS:*é file:///a b.js:3:9\nffffffffffffffff ffffffffffffffff x:1\n0x200 8 Script:~ :1:1\n";
        for seed in 0..std::env::var("FUZZ_ROUNDS").map_or(500, |it| it.parse().unwrap()) {
            let mut random = fastrand::Rng::with_seed(seed);
            let [dump, map] = [&dump[..], map.as_bytes()].map(|bytes| {
                let mut bytes = bytes.to_vec();
                for _ in 0..random.usize(1..4) {
                    let start = random.usize(..bytes.len());
                    let end = bytes.len().min(start + [1, 1, 4, 8][random.usize(..4)]);
                    bytes[start..end].fill([0, 0xff, b' ', b':', random.u8(..)][random.usize(..5)]);
                }
                Cursor::new(bytes)
            });
            for mut symbols in JitSymbols::from_dump(dump)
                .into_iter()
                .chain([JitSymbols::from_map(map)])
            {
                for address in [0, 0x108, 0x204, u64::MAX - 1] {
                    if let Some((JitCode { code, .. }, offset)) =
                        symbols.find(address, u64::MAX).map(|(it, at)| (&**it, at))
                    {
                        assert!(offset < code.size && !code.name.is_empty(), "seed {seed}");
                        assert!(
                            code.lines.iter().all(|line| u64::from(line.0) < code.size),
                            "seed {seed}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_map_is_read_around_its_broken_lines() {
        let mut symbols = JitSymbols::from_map(
            &b"zz\n100 10 old\n\xff\n0x100 8 JS:o*new /my app/a.js:3:9\n1"[..],
        );
        let code = &symbols.find(0x107, 0).unwrap().0.code;
        assert_eq!(
            (&*code.name, &code.home),
            ("new", &Some(("/my app/a.js".to_owned(), 3)))
        );
        assert_eq!(
            split_name("Builtin:ArrayMap"),
            ("Builtin:ArrayMap".to_owned(), None)
        );
    }
}
