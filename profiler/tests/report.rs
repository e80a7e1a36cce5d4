//! Reports on traces whose every sample is known.

use hotstep_profiler::Report;
use hotstep_trace::*;

const TEXT: &str = "function outer() {\n  inner();\n}\nfunction inner() {\n  é = a + b;\n}\n";
const STUB: u64 = 0x100;
/// In `outer`, at its call.
const CALL: u64 = 0x200;
/// In `inner`, inlined there.
const INLINED: u64 = 0x210;
const NATIVE: u64 = 0x900;

fn at(needle: &str) -> Span {
    let start = TEXT.find(needle).unwrap() as u32;
    Span {
        start,
        end: start + needle.len() as u32,
    }
}

fn function(name: &str, span: Span) -> Record {
    Record::Function(Function {
        name: name.into(),
        source: SourceIndex(0),
        span,
    })
}

fn code(kind: CodeKind, address: u64) -> Code {
    let (stubs, frames, positions, exits) = Default::default();
    Code {
        kind,
        address,
        bytes: vec![0; 32],
        stubs,
        frames,
        positions,
        exits,
    }
}

fn program(file: &str, outer: &str) -> Vec<Record> {
    let call = Position {
        frame: FrameIndex(0),
        span: at("inner()"),
    };
    let sum = Position {
        frame: FrameIndex(1),
        span: at("a + b"),
    };
    vec![
        Record::Start(Start {
            writer: String::new(),
            command: vec![file.into()],
            sample_source: "cycles".into(),
            rate: 1000,
            notes: Vec::new(),
        }),
        Record::Source(Source {
            kind: SourceKind::Script,
            name: file.into(),
            text: TEXT.into(),
        }),
        function(outer, at("function outer")),
        function("inner", at("function inner")),
        Record::Code(Code {
            stubs: vec![(0, "GetNamed".into())],
            ..code(CodeKind::Stubs, STUB)
        }),
        Record::Code(Code {
            frames: vec![
                Frame {
                    function: FunctionIndex(0),
                    call: None,
                },
                Frame {
                    function: FunctionIndex(1),
                    call: Some(call),
                },
            ],
            positions: vec![(0, call), (16, sum)],
            ..code(CodeKind::Optimized, CALL)
        }),
        Record::Symbol(Symbol {
            address: NATIVE,
            size: 8,
            name: "memcpy".into(),
        }),
        Record::Builtin {
            name: "join".into(),
        },
    ]
}

fn sample(activity: Activity, shared: u32, callers: &[u64], pc: u64) -> Sample {
    Sample {
        time: Micros(0),
        activity,
        pc,
        shared,
        callers: callers.to_vec(),
    }
}

fn deopt(reason: &str) -> Record {
    Record::Deopt(Deopt {
        code: CodeIndex(1),
        exit: 0,
        lazy: false,
        reason: reason.into(),
        function: FunctionIndex(1),
        span: at("a + b"),
        detail: String::new(),
    })
}

fn run() -> Vec<Record> {
    // A return address belongs to the instruction before it, so `INLINED` returns from `CALL`.
    let samples = vec![
        sample(Activity::Script, 0, &[], INLINED),
        sample(Activity::Script, 0, &[INLINED, INLINED], INLINED),
        sample(Activity::Script, 2, &[], CALL),
        sample(Activity::Script, 1, &[INLINED + 4], STUB),
        sample(Activity::Script, 2, &[], NATIVE),
        sample(Activity::Builtin(BuiltinIndex(0)), 1, &[], NATIVE),
        sample(Activity::Collector, 1, &[], NATIVE),
        sample(Activity::Script, 0, &[], NATIVE),
    ];
    vec![
        Record::Samples(Samples { lost: 2, samples }),
        deopt("hole"),
        deopt("overflow"),
        deopt("overflow"),
        Record::End(Ending::Exited { status: 0 }),
    ]
}

fn report(records: &[Record]) -> Report {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Isa::Aarch64).unwrap();
    records
        .iter()
        .for_each(|record| writer.write(Micros(0), record).unwrap());
    writer.flush().unwrap();
    Report::read(&bytes[..]).unwrap()
}

#[test]
fn inlining_recursion_stubs_and_builtins_are_charged_as_documented() {
    let expected = "\
Profile of /src/a.js
8 samples from cycles at 1000 Hz on aarch64, 2 lost
Time: optimized 37.5%, runtime 25.0%, stubs 12.5%, builtins 12.5%,
  collector 12.5%

Hot functions
   self  total  function             where
  50.0%  50.0%  inner                a.js:4
  12.5%  87.5%  outer                a.js:1
  12.5%  12.5%  (garbage collector)
  12.5%  12.5%  (runtime)
  12.5%  12.5%  join                 (builtin)

Hot lines
   self  where   source
  50.0%  a.js:5  é = a + b;
  37.5%  a.js:2  inner();

Stubs and native code
   self  name
  50.0%  memcpy
  12.5%  stub GetNamed

Deopts
  count  reason    function  where
      2  overflow  inner     a.js:5:7
      1  hole      inner     a.js:5:7
";
    assert_eq!(
        report(&[program("/src/a.js", "outer"), run()].concat()).to_text(80),
        expected
    );
}

#[test]
fn json_has_the_promised_fields() {
    let json = report(&[program("/a.js", "outer"), run()].concat()).to_json();
    for part in [
        r#"{"source":"cycles","samples":8,"lost":2,"#,
        r#""functions":[{"name":"inner","file":"/a.js","line":4,"self":4,"total":4},"#,
        r#""lines":[{"file":"/a.js","line":5,"self":4,"#,
        r#""deopts":[{"function":"inner","file":"/a.js","line":5,"column":7,"reason":"overflow","count":2},"#,
    ] {
        assert!(json.contains(part), "{part} is not in {json}");
    }
}

#[test]
fn an_address_means_the_code_that_was_there_at_the_time() {
    let samples = vec![sample(Activity::Script, 0, &[], INLINED)];
    let batch = Record::Samples(Samples { lost: 0, samples });
    let later = Code {
        frames: vec![Frame {
            function: FunctionIndex(0),
            call: None,
        }],
        positions: vec![(
            0,
            Position {
                frame: FrameIndex(0),
                span: at("inner()"),
            },
        )],
        ..code(CodeKind::Baseline, CALL + 8)
    };
    let run = vec![batch.clone(), Record::Code(later), batch.clone(), batch];
    let report = report(&[program("/a.js", "outer"), run].concat());
    let own: Vec<_> = report
        .functions
        .iter()
        .map(|row| (row.name.as_str(), row.own))
        .collect();
    assert_eq!(own, [("outer", 2), ("inner", 1)]);
    assert!(!report.complete && report.to_text(80).contains("cut short"));
}

#[test]
fn hostile_names_are_harmless_and_fit() {
    let name = format!("\x1b]0;x\x07\u{9b}2J\r\n\u{202e}{}", "界".repeat(300));
    let report = report(&[program(&name, &name), run()].concat());
    for columns in [40, 61, 80, 200] {
        for line in report
            .to_text(columns)
            .split('\n')
            .chain([report.to_json().trim_end()])
        {
            assert!(
                !line.contains(|c: char| c.is_control() || c == '\u{202e}'),
                "{line:?}"
            );
        }
        for line in report.to_text(columns).lines() {
            assert!(
                line.chars().count() + line.matches('界').count() <= columns,
                "{line}"
            );
        }
    }
    let json: serde_json::Value = serde_json::from_str(&report.to_json()).unwrap();
    assert_eq!(json["functions"][1]["name"], name);
}
