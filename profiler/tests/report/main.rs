//! Reports on traces whose every sample is known.

mod fuzz;
mod source_maps;

use hotstep_profiler::{Browser, Diff, Export, FindingKind, Profile, Report, to_json};
use hotstep_trace::*;
use serde_json::{Value, json};
use std::io::Read;

const TEXT: &str = "function outer() {\n  inner();\n}\nfunction inner() {\n  é = a + b;\n}\n";
const EXPORTS: [Export; 7] = {
    use Export::*;
    [Html, Svg, Folded, Pprof, Firefox, CpuProfile, Perfetto]
};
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
    let (stubs, frames) = Default::default();
    Code {
        kind,
        address,
        size: 32,
        stubs,
        frames,
    }
}

fn excerpt(code: u32, positions: Vec<(u32, Position)>) -> Record {
    Record::Excerpt(Excerpt {
        code: CodeIndex(code),
        offset: 0,
        // AArch64's `nop`.
        bytes: [0x1f, 0x20, 0x03, 0xd5].repeat(8),
        positions,
        exits: Vec::new(),
    })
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
            period: None,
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
            ..code(CodeKind::Optimized, CALL)
        }),
        excerpt(1, vec![(0, call), (16, sum)]),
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

fn trace(records: &[Record]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Isa::Aarch64).unwrap();
    records
        .iter()
        .for_each(|record| writer.write(Micros(0), record).unwrap());
    writer.flush().unwrap();
    bytes
}

fn report(records: &[Record]) -> Report {
    Report::read(&trace(records)[..]).unwrap()
}

fn profile(records: &[Record]) -> Profile {
    Profile::read(&trace(records)[..]).unwrap()
}

fn known() -> Profile {
    profile(&[program("/a.js", "outer"), run()].concat())
}

fn export(profile: &Profile, format: Export) -> Vec<u8> {
    let mut bytes = Vec::new();
    format.write(profile, &mut bytes).unwrap();
    bytes
}

fn export_text(profile: &Profile, format: Export) -> String {
    String::from_utf8(export(profile, format)).unwrap()
}

fn export_json(profile: &Profile, format: Export) -> Value {
    serde_json::from_slice(&export(profile, format)).unwrap()
}

fn batch(samples: Vec<Sample>) -> Record {
    Record::Samples(Samples { lost: 0, samples })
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

Hot expressions
   self  where     expression
  50.0%  a.js:5:7  a + b
  37.5%  a.js:2:3  inner()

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
    let json = to_json(&report(&[program("/a.js", "outer"), run()].concat()));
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
        ..code(CodeKind::Baseline, CALL + 8)
    };
    let call = Position {
        frame: FrameIndex(0),
        span: at("inner()"),
    };
    let run = vec![
        batch.clone(),
        Record::Code(later),
        excerpt(2, vec![(0, call)]),
        batch.clone(),
        batch,
    ];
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
            .chain([to_json(&report).trim_end()])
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
    let json: serde_json::Value = serde_json::from_str(&to_json(&report)).unwrap();
    assert_eq!(json["functions"][1]["name"], name);
}

#[test]
fn a_function_has_its_callers_callees_lines_and_instructions() {
    let profile = known();
    let found = profile.focus(|function| profile.functions[function].name == "outer");
    let calls = |rows: &[hotstep_profiler::CallRow]| {
        rows.iter()
            .map(|row| format!("{} {}", row.definition.name, row.total))
            .collect::<Vec<_>>()
    };
    assert_eq!((found.len(), found[0].own, found[0].total), (1, 1, 7));
    assert_eq!(calls(&found[0].callers), ["(root) 7", "outer 4"]);
    assert_eq!(
        calls(&found[0].callees),
        ["outer 4", "inner 4", "(garbage collector) 1", "join 1"]
    );
    let samples: Vec<_> = found[0].code[0]
        .instructions
        .iter()
        .map(|row| row.own)
        .collect();
    assert_eq!(samples, [1, 0, 0, 2, 4, 0, 0, 0]);
    let text = profile.report.focus_text(&found[0], 80);
    assert!(
        text.contains("50.0%      10  nop          5: a + b"),
        "{text}"
    );
}

#[test]
fn folded_stacks_are_those_of_the_samples() {
    let expected = "\
outer (a.js:1);outer (a.js:1);inner (a.js:4) 2
outer (a.js:1);outer (a.js:1);outer (a.js:1) 1
outer (a.js:1);outer (a.js:1);outer (a.js:1);inner (a.js:4) 1
outer (a.js:1);inner (a.js:4) 1
outer (a.js:1);join 1
outer (a.js:1);(garbage collector) 1
(runtime) 1";
    let sorted = |text: &str| {
        text.lines()
            .map(String::from)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(
        sorted(&export_text(&known(), Export::Folded)),
        sorted(expected)
    );
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn index(number: &Value) -> usize {
    number.as_u64().unwrap() as usize
}

const LEAVES: [&str; 8] = [
    "inner",
    "inner",
    "outer",
    "inner",
    "inner",
    "join",
    "(garbage collector)",
    "(runtime)",
];

#[test]
fn the_samples_of_a_cpuprofile_and_of_a_firefox_profile_lead_to_their_functions() {
    let chrome = export_json(&known(), Export::CpuProfile);
    let name = |id| &chrome["nodes"][index(id) - 1]["callFrame"]["functionName"];
    assert_eq!(
        items(&chrome["samples"]).map(name).collect::<Vec<_>>(),
        LEAVES
    );
    assert_eq!(
        items(&chrome["nodes"])
            .map(|node| index(&node["hitCount"]))
            .sum::<usize>(),
        8
    );
    assert_eq!(chrome["timeDeltas"], json!(vec![1000; 8]));

    let thread = &export_json(&known(), Export::Firefox)["threads"][0];
    let location = |sample: &Value| {
        let frame = &thread["stackTable"]["data"][index(&sample[0])][1];
        let location =
            &thread["stringTable"][index(&thread["frameTable"]["data"][index(frame)][0])];
        location.as_str().unwrap().split(" (/a.js").next().unwrap()
    };
    assert_eq!(
        items(&thread["samples"]["data"])
            .map(location)
            .collect::<Vec<_>>(),
        LEAVES
    );
    assert_eq!(items(&thread["markers"]["data"]).count(), 4);
}

#[test]
fn slices_last_while_their_frames_are_sampled_and_end_when_the_script_waits() {
    let samples = [
        (1000, CALL),
        (2000, INLINED),
        (3000, INLINED),
        (4000, CALL),
        (90_000, CALL),
    ];
    let samples = samples.map(|(time, pc)| Sample {
        time: Micros(time),
        ..sample(Activity::Script, 0, &[], pc)
    });
    let profile = profile(&[program("/a.js", "outer"), vec![batch(samples.to_vec())]].concat());
    let trace = export_json(&profile, Export::Perfetto);
    let slices = items(&trace["traceEvents"]).filter(|event| event["ph"] == "X");
    let slices: Value = slices
        .map(|it| json!([it["name"], it["ts"], it["dur"]]))
        .collect();
    assert_eq!(
        slices,
        json!([
            ["outer", 1000, 4000],
            ["inner", 2000, 2000],
            ["outer", 90_000, 1000]
        ])
    );
}

fn varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    let digits = bytes.split_off(..length).unwrap().iter().rev();
    digits.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f))
}

/// Each field of a protocol buffer with this number: its bytes, or those of its varint.
fn fields(mut message: &[u8], number: u64) -> Vec<&[u8]> {
    let mut found = Vec::new();
    while !message.is_empty() {
        let (tag, start) = (varint(&mut message), message);
        let value = varint(&mut message) as usize;
        let bytes = if tag & 7 == 2 {
            message.split_off(..value).unwrap()
        } else {
            start
        };
        found.extend((tag >> 3 == number).then_some(bytes));
    }
    found
}

#[test]
fn the_samples_of_a_pprof_lead_to_their_functions() {
    let mut message = Vec::new();
    flate2::read::GzDecoder::new(&export(&known(), Export::Pprof)[..])
        .read_to_end(&mut message)
        .unwrap();
    let first = |message, number| varint(&mut fields(message, number)[0]) as usize;
    let mut leaves = Vec::new();
    for sample in fields(&message, 2) {
        let line = fields(fields(&message, 4)[first(sample, 1) - 1], 4)[0];
        let name = fields(&message, 6)[first(fields(&message, 5)[first(line, 1) - 1], 2)];
        leaves.extend(vec![str::from_utf8(name).unwrap(); first(sample, 2)]);
    }
    let mut expected = LEAVES;
    leaves.sort();
    expected.sort();
    assert_eq!(leaves, expected);
}

#[test]
fn names_stay_text_in_every_export() {
    let name = "</script><!--<img src=x>&;\"\n\x1b\u{ffff}";
    let profile = profile(&[program(name, name), run()].concat());
    let svg = export_text(&profile, Export::Svg);
    assert!(svg.contains("&lt;/script&gt;&lt;!--&lt;img src=x&gt;&amp;;"));
    assert!(!svg.contains("<img") && !svg.contains(['\x1b', '\u{ffff}']));
    let html = export_text(&profile, Export::Html);
    assert_eq!(html.matches("</script>").count(), 2);
    assert!(!html.contains("<img") && !html.contains("<!--") && !html.contains("innerHTML"));
    let folded = export_text(&profile, Export::Folded);
    assert_eq!(
        (folded.lines().count(), folded.matches(';').count()),
        (7, 10)
    );
    for format in [Export::CpuProfile, Export::Firefox, Export::Perfetto] {
        let quoted = json!(name).to_string();
        assert!(
            export_json(&profile, format)
                .to_string()
                .contains(quoted.trim_matches('"'))
        );
    }
}

#[test]
fn every_view_takes_an_empty_trace_and_a_very_deep_stack() {
    use Export::*;
    let deep = batch(vec![sample(
        Activity::Script,
        0,
        &[INLINED; 20_000],
        INLINED,
    )]);
    for (samples, records) in [(0, vec![]), (1, vec![deep])] {
        let profile = profile(&[program("/a.js", "outer"), records].concat());
        for format in [Html, Svg, Pprof, Firefox, CpuProfile, Perfetto] {
            assert!(!export(&profile, format).is_empty());
        }
        assert_eq!(
            export_text(&profile, Folded).matches(';').count(),
            samples * 20_001
        );
        let browser = Browser::new(profile);
        for (page, columns) in (0..Browser::PAGES.len()).flat_map(|page| [(page, 1), (page, 80)]) {
            assert!(
                browser
                    .page(page, None, columns)
                    .iter()
                    .all(|row| row.0.chars().count() <= columns)
            );
        }
    }
}

#[test]
fn the_flame_graph_of_the_terminal_zooms() {
    let browser = Browser::new(known());
    let whole = browser.page(3, None, 48);
    let texts: Vec<_> = whole.iter().map(|row| row.0.as_str()).take(3).collect();
    assert_eq!(
        texts,
        [
            "├(root) 100.0%──────────────────────────────────",
            "├outer 87.5%──────────────────────────────├(run…",
            "├outer 50.0%────────────├inne…├join…├(gar…",
        ]
    );
    assert_eq!(browser.page(3, whole[1].1, 14)[0].0, "├outer 87.5%──");
}

#[test]
fn findings_are_ranked_by_cost_and_cheap_ones_are_left_out() {
    let slow = |function, text, cause| Record::SlowSite {
        function: FunctionIndex(function),
        span: at(text),
        cause,
    };
    let many =
        |count, activity, callers: &[u64], pc| batch(vec![sample(activity, 0, callers, pc); count]);
    let run = vec![
        slow(
            1,
            "a + b",
            SlowCause::Megamorphic(vec![("{x}".into(), CALL + 4)]),
        ),
        slow(0, "inner()", SlowCause::Holes),
        many(30, Activity::Script, &[INLINED + 4], STUB),
        many(4, Activity::Script, &[CALL + 4], NATIVE),
        many(66, Activity::Collector, &[CALL + 4], NATIVE),
    ];
    let report = report(&[program("/a.js", "outer"), run].concat());
    let found: Vec<_> = report
        .findings
        .iter()
        .map(|it| (it.kind, it.cost, it.line))
        .collect();
    assert_eq!(
        found,
        [
            (FindingKind::Collector, 66, 2),
            (FindingKind::Megamorphic, 30, 5)
        ]
    );
    assert_eq!(report.findings[1].details, ["{x} made at a.js:2:3"]);
    assert!(
        report
            .to_text(80)
            .contains("2. about 30.0%: megamorphic access at a.js:5:7\n     | é = a + b;")
    );
}

#[test]
fn a_diff_compares_time_across_folders_and_rates() {
    let old = report(&[program("/old/a.js", "outer"), run()].concat());
    let mut new = Report {
        rate: 250,
        ..report(&[program("/new/a.js", "outer"), run()].concat())
    };
    let diff = Diff::new(&old, &new).unwrap();
    let first = &diff.functions[0];
    assert_eq!(
        (&*first.name, first.old, first.new, diff.functions.len()),
        ("inner", 4.0, 16.0, 5)
    );
    assert!(diff.to_text(80).starts_with("From 8 to 32 ms (+300.0%)"));
    (new.source, new.period) = ("page-faults".into(), Some(13));
    assert!(
        Diff::new(&old, &new)
            .unwrap_err()
            .contains("the other page-faults")
    );
}
