//! The file format: what was released still reads, and no cut or damage gets past the reader.

use hotstep_trace::*;

/// Written by the first release from [`records`]. It is never to be regenerated.
const VERSION_1: &[u8] = include_bytes!("version-1.hst");

/// Every kind of record and every variant within them, with no two neighbouring fields alike.
fn records() -> Vec<Record> {
    let span = |start| Span {
        start,
        end: start + 5,
    };
    let position = |frame, start| Position {
        frame: FrameIndex(frame),
        span: span(start),
    };
    let source = |kind, name: &str| {
        Record::Source(Source {
            kind,
            name: name.into(),
            text: "function f() {\n  é + 1\n}".into(),
        })
    };
    let function = |name: &str, source| {
        Record::Function(Function {
            name: name.into(),
            source: SourceIndex(source),
            span: span(0),
        })
    };
    let code = |kind, address| Code {
        kind,
        address,
        size: 12,
        stubs: Vec::new(),
        frames: Vec::new(),
    };
    let activities = [
        Activity::Script,
        Activity::Builtin(BuiltinIndex(0)),
        Activity::Compiler,
        Activity::Collector,
        Activity::Profiler,
    ];
    let samples = (0..).zip(activities).map(|(n, activity)| Sample {
        time: Micros(1000 + u64::from(n)),
        activity,
        pc: 0x3000,
        shared: n,
        callers: vec![0x2004],
    });
    let slow = |cause| Record::SlowSite {
        function: FunctionIndex(1),
        span: span(3),
        cause,
    };
    vec![
        Record::Start(Start {
            writer: "hotstep 0.1.0".into(),
            command: vec!["/a.js".into(), "7".into()],
            sample_source: "cycles".into(),
            rate: 1000,
            period: Some(97),
            notes: vec!["a note".into()],
        }),
        source(SourceKind::Script, "/a.js"),
        source(SourceKind::Eval, "<eval>"),
        source(SourceKind::Builtin, "<builtin>"),
        function("f", 0),
        function("g", 2),
        Record::Code(Code {
            stubs: vec![(0, "Enter".into())],
            ..code(CodeKind::Stubs, 0x1000)
        }),
        Record::Code(code(CodeKind::Baseline, 0x2000)),
        Record::Code(Code {
            frames: vec![
                Frame {
                    function: FunctionIndex(0),
                    call: None,
                },
                Frame {
                    function: FunctionIndex(1),
                    call: Some(position(0, 17)),
                },
            ],
            ..code(CodeKind::Optimized, 0x3000)
        }),
        Record::Symbol(Symbol {
            address: 0x4000,
            size: 16,
            name: "memcpy".into(),
        }),
        Record::Builtin {
            name: "sort".into(),
        },
        Record::Samples(Samples {
            lost: 3,
            samples: samples.collect(),
        }),
        Record::Deopt(Deopt {
            code: CodeIndex(2),
            exit: 0,
            lazy: true,
            reason: "overflow".into(),
            function: FunctionIndex(1),
            span: span(17),
            detail: "a detail".into(),
        }),
        Record::Invalidated {
            code: CodeIndex(2),
            cause: "a cause".into(),
        },
        Record::Declined {
            function: FunctionIndex(1),
            why: "too large".into(),
        },
        Record::Collected {
            full: true,
            live_bytes: 1 << 33,
        },
        slow(SlowCause::Megamorphic(vec![("{x}".into(), 0x2004)])),
        slow(SlowCause::Dictionary),
        slow(SlowCause::Holes),
        slow(SlowCause::SparseArray),
        slow(SlowCause::ManyCallees(["f".into(), "g".into()])),
        slow(SlowCause::NotInlined {
            callee: "f".into(),
            why: "it is recursive".into(),
        }),
        Record::Counted {
            event: "instructions".into(),
            total: 1 << 40,
        },
        Record::Foreign(Foreign {
            address: 0x5000,
            size: 64,
            name: "JS:*h".into(),
            generated: true,
            home: Some(("/b.js".into(), 8)),
            lines: vec![(4, ("/b.js".into(), 9))],
        }),
        Record::Excerpt(Excerpt {
            code: CodeIndex(2),
            offset: 4,
            bytes: vec![0xc0, 0x03, 0x5f, 0xd6],
            positions: vec![(4, position(0, 2)), (6, position(1, 3))],
            exits: vec![Exit {
                offset: 6,
                reason: "overflow".into(),
                position: position(1, 4),
            }],
        }),
        Record::SourceMap(SourceMap {
            source: SourceIndex(0),
            map: Ok(MapData {
                originals: vec![("/a.ts".into(), Some("f".into())), ("/b.ts".into(), None)],
                sections: vec![MapSection {
                    line: 1,
                    column: 2,
                    mappings: "AAAAA".into(),
                    names: vec!["f".into()],
                    sources: vec![1, 0],
                }],
            }),
        }),
        Record::SourceMap(SourceMap {
            source: SourceIndex(1),
            map: Err("it is stale".into()),
        }),
        Record::Recording(Recording {
            build: "0.1.0+f".into(),
            path: "/a.js".into(),
            argv: vec!["hotstep".into(), "a.js".into()],
            tiering: Tiering::Eager,
            deopt_every: 7,
            gc_stress: true,
            max_heap_bytes: 1 << 20,
            trace_deopt: false,
            trace_calls: true,
        }),
        Record::Inputs(INPUTS.into()),
        Record::Progress(Progress {
            tick: Tick(300),
            function: Some("f".into()),
        }),
        Record::Decision(Decision {
            tick: Tick(200),
            kind: DecisionKind::Deopt,
            function: "f".into(),
            file: "/a.js".into(),
            line: 2,
            column: 3,
            detail: "overflow".into(),
        }),
        Record::Edit(Edit {
            moment: "5.1.2.4".into(),
            frame: 1,
            target: "x".into(),
            expression: "7".into(),
        }),
        Record::End(Ending::Signalled { signal: 2 }),
    ]
}

/// Version 1's encoding of [`runs`], a line for each.
const INPUTS: &[u8] = b"\
    \x01\x00\x00\x02\x03\
    \x01\x01\x01\0\0\0\0\0\0\xf0\x3f\x02\x03\
    \x01\x02\x09\x02\x01\x08\x02\x03\
    \x01\x03\x03\x01t\x02\x03\
    \x01\x04\x01\x05\x06\x04\x01b\x02\x03\
    \x01\x05\x05\x02\x00\0\0\0\0\0\0\0\x40\x01\x01i\x02\x03\
    \x01\x06\x01\x04\x06\x01p\x01f\x02\x03\
    \x01\x07\x01g\x07\0\0\0\0\0\0\0\0\x01z\x02\x03\
    \x01\x08\x01v\x01\x01n\x01\x07\x08\x01c\x01m\x02\x03";

/// Every kind of question and of answer.
fn runs() -> impl Iterator<Item = Run> {
    let questions = [
        Question::Now,
        Question::Elapsed,
        Question::ZoneOffset(9),
        Question::Seed,
        Question::Output {
            is_error: true,
            length: 5,
            checksum: 6,
        },
        Question::Losses,
        Question::Shortage { check: Some(4) },
        Question::GaveUp("g".into()),
        Question::System {
            verb: "v".into(),
            names: vec!["n".into()],
            numbers: vec![7],
        },
    ];
    let answers = [
        Answer::Done,
        Answer::Number(1.0),
        Answer::Integers(vec![8]),
        Answer::Text("t".into()),
        Answer::Bytes(b"b".into()),
        Answer::List(vec![Item::Number(2.0), Item::Text("i".into())]),
        Answer::Module {
            path: "p".into(),
            format: "f".into(),
        },
        Answer::TimeZone {
            offset: 0.0,
            abbreviation: "z".into(),
        },
        Answer::Failed {
            code: "c".into(),
            message: "m".into(),
        },
    ];
    let run = |(question, answer)| Run {
        wait: 1,
        question,
        answer,
        repeats: 2,
        length: 3,
    };
    questions.into_iter().zip(answers).map(run)
}

#[test]
fn inputs_are_encoded_as_in_version_1() {
    let bytes = runs().flat_map(|run| postcard::to_stdvec(&run).unwrap());
    assert_eq!(Vec::from_iter(bytes), INPUTS);
}

/// With a flush after every fourth record, so that there are several chunks.
fn write(records: &[Record]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Isa::Aarch64).unwrap();
    for (time, record) in (0..).zip(records) {
        writer.write(Micros(time), record).unwrap();
        if time % 4 == 0 {
            writer.flush().unwrap();
        }
    }
    writer.flush().unwrap();
    bytes
}

fn read(bytes: &[u8]) -> Result<Vec<Record>, ReadError> {
    let mut reader = Reader::open(bytes)?;
    assert_eq!(reader.isa, Isa::Aarch64);
    let mut records = vec![Record::Start(reader.start.clone())];
    while let Some((time, record)) = reader.next_record()? {
        assert_eq!(time, Micros(records.len() as u64));
        records.push(record);
    }
    Ok(records)
}

fn problem(bytes: &[u8]) -> String {
    read(bytes).unwrap_err().to_string()
}

#[test]
fn a_version_1_trace_reads_as_it_was_written() {
    assert_eq!(read(VERSION_1).unwrap(), records());
}

#[test]
fn records_larger_than_a_chunk_come_back() {
    let mut records = records();
    let text = (0..200_000).map(|n| format!("{n};")).collect();
    records.insert(
        2,
        Record::Source(Source {
            kind: SourceKind::Script,
            name: "big".into(),
            text,
        }),
    );
    *records.last_mut().unwrap() = Record::End(Ending::Exited { status: -1 });
    assert!(read(&write(&records)).unwrap() == records);
}

#[test]
fn a_trace_cut_at_any_byte_gives_a_prefix_without_an_end() {
    let (records, bytes) = (records(), write(&records()));
    let mut longest = 0;
    for cut in 1..bytes.len() {
        match read(&bytes[..cut]) {
            Ok(prefix) => {
                assert!(records.starts_with(&prefix) && prefix.len() >= longest);
                longest = prefix.len();
            }
            Err(error) => assert!(
                matches!(error, ReadError::TooShort) && longest == 0,
                "{error}"
            ),
        }
    }
    assert_eq!(longest, (records.len() - 2) / 4 * 4 + 1);
}

#[test]
fn every_flipped_bit_is_an_error() {
    let mut bytes = write(&records());
    for bit in 0..bytes.len() * 8 {
        bytes[bit / 8] ^= 1 << (bit % 8);
        let expected = match bit / 8 {
            0..8 => "not a hotstep trace",
            8..12 if bit != 64 => "use a newer hotstep",
            _ => "damaged at byte",
        };
        assert!(
            problem(&bytes).contains(expected),
            "bit {bit}: {}",
            problem(&bytes)
        );
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn other_files_are_refused_by_name() {
    assert!(problem(b"").contains("empty"));
    assert!(problem(b"{}").contains("not a hotstep trace"));
    assert!(problem(&write(&records()[1..])).contains("the first record"));
}

#[test]
fn a_record_that_names_what_does_not_exist_is_damage() {
    for missing in [3, 5, 8, 10] {
        let mut records = records();
        records.remove(missing);
        assert!(
            problem(&write(&records)).contains("does not fit"),
            "without record {missing}"
        );
    }
    let damages: [fn(&mut Record); 3] = [
        |record| {
            if let Record::Samples(batch) = record {
                batch.samples[1].shared = 2
            }
        },
        |record| {
            if let Record::Code(code) = record {
                code.frames.reverse()
            }
        },
        |record| {
            if let Record::Code(code) = record {
                code.frames.truncate(1)
            }
        },
    ];
    for damage in damages {
        let mut records = records();
        records.iter_mut().for_each(damage);
        assert!(problem(&write(&records)).contains("does not fit"));
    }
}

#[test]
fn a_huge_length_with_a_good_checksum_allocates_nothing() {
    let with_chunk = |length: u32, stored: &[u8]| {
        let fields = [stored.len() as u32, length, crc32fast::hash(stored)];
        let header: Vec<u8> = fields
            .iter()
            .flat_map(|field| field.to_le_bytes())
            .collect();
        let checksum = crc32fast::hash(&header).to_le_bytes();
        [&write(&records()[..1]), &header, &checksum[..], stored].concat()
    };
    assert!(problem(&with_chunk(u32::MAX, &[0])).contains("too long"));
    assert!(problem(&with_chunk(9, &[0])).contains("does not decompress"));
    let endless_record = lz4_flex::block::compress(&[0xff; 8]);
    assert_eq!(read(&with_chunk(8, &endless_record)).unwrap().len(), 1);
    // A `Start` whose command claims 2^35 words.
    let endless_list =
        lz4_flex::block::compress(&[9, 0, 0, 0, 1, 0, 0, 128, 128, 128, 128, 128, 1]);
    assert!(problem(&with_chunk(13, &endless_list)).contains("malformed"));
}
