//! pprof's `profile.proto`, gzipped. Field numbers are those of that file.

use crate::report::Interner;
use crate::{Frame, Profile};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::{self, Write};

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(mut self, mut value: u64) -> Message {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        self
    }

    fn number(self, field: u64, value: u64) -> Message {
        self.varint(field << 3).varint(value)
    }

    fn bytes(self, field: u64, bytes: &[u8]) -> Message {
        let mut message = self.varint(field << 3 | 2).varint(bytes.len() as u64);
        message.0.extend_from_slice(bytes);
        message
    }

    fn packed(self, field: u64, values: impl IntoIterator<Item = u64>) -> Message {
        self.bytes(field, &values.into_iter().fold(new(), Message::varint).0)
    }
}

fn new() -> Message {
    Message::default()
}

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (report, tree) = (&profile.report, &profile.tree);
    let mut out = GzEncoder::new(out, Compression::fast());
    let mut emit = |field, bytes: &[u8]| out.write_all(&new().bytes(field, bytes).0);
    let mut strings = Interner::default();
    let mut string = |text: &str| strings.number(text.to_owned()) as u64;
    string("");

    let (period, kind, unit) = match report.period {
        Some(period) => (period, report.source.as_str(), "count"),
        None => (
            (super::interval_micros(profile) * 1000.0) as u64,
            "cpu",
            "nanoseconds",
        ),
    };
    let weight = new().number(1, string(kind)).number(2, string(unit));
    emit(
        1,
        &new()
            .number(1, string("samples"))
            .number(2, string("count"))
            .0,
    )?;
    emit(1, &weight.0)?;
    emit(11, &weight.0)?;

    // Ids start at 1.
    let (mut locations, mut functions) = (Interner::default(), Interner::default());
    for (index, node) in tree
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.own > 0)
    {
        let stack = tree
            .stack(index)
            .map(|node| locations.number(node.frame) as u64 + 1);
        emit(
            2,
            &new()
                .packed(1, stack)
                .packed(2, [node.own, node.own.saturating_mul(period)])
                .0,
        )?;
    }
    // It says that functions, files, lines and inlined frames are all there, so no binary is sought.
    let mapping = new()
        .number(1, 1)
        .number(5, string(report.command.first().map_or("", |it| it)));
    emit(
        3,
        &(7..=10)
            .fold(mapping, |mapping, field| mapping.number(field, 1))
            .0,
    )?;
    for (id, &Frame { function, line }) in (1..).zip(&locations.keys) {
        let line = new()
            .number(1, functions.number(function) as u64 + 1)
            .number(2, line.into());
        emit(4, &new().number(1, id).number(2, 1).bytes(4, &line.0).0)?;
    }
    // With no system name, pprof does not take `<anonymous>` for a template's arguments and drop it.
    for (id, &function) in (1..).zip(&functions.keys) {
        let function = &profile.functions[function];
        let (name, file) = (string(&function.name), string(&function.file));
        emit(
            5,
            &new()
                .number(1, id)
                .number(2, name)
                .number(4, file)
                .number(5, function.line.into())
                .0,
        )?;
    }
    strings
        .keys
        .iter()
        .try_for_each(|text| emit(6, text.as_bytes()))?;
    let duration = profile.duration().0.saturating_mul(1000);
    out.write_all(&new().number(10, duration).number(12, period).0)?;
    out.finish().map(drop)
}
