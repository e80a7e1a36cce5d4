//! Maps as tools write them: found, refused with a reason, and followed both ways.

use hotstep_bytecode::{LineColumn, Source, SourceId, SourceKind, Span};
use hotstep_sourcemap::*;
use serde_json::{Value, json};
use std::io;
use std::path::Path;
use std::rc::Rc;

const ORIGINAL: &str = include_str!("shapes.ts");
/// From `esbuild shapes.ts --minify --format=iife --charset=utf8 --sourcemap --outfile=shapes.min.js`.
const MINIFIED: &str = include_str!("shapes.min.js");
const MAP: &str = include_str!("shapes.min.js.map");

fn script(text: &str) -> Rc<Source> {
    let name = "/app/out/a.js".to_owned();
    Rc::new(Source::new(
        SourceId(0),
        SourceKind::Script,
        name,
        text.to_owned(),
    ))
}

fn find_among(text: &str, files: &[(&str, &str)]) -> Option<Result<MapData, Problem>> {
    find(&script(text), |path| {
        let file = files.iter().find(|file| Path::new(file.0) == path);
        Ok(file.ok_or(io::ErrorKind::NotFound)?.1.into())
    })
}

fn code() -> &'static str {
    MINIFIED.split("//#").next().unwrap()
}

fn with_url(url: &str) -> String {
    format!("{}//# sourceMappingURL={url}\n", code())
}

fn changed(change: impl FnOnce(&mut Value)) -> String {
    let mut map = serde_json::from_str(MAP).unwrap();
    change(&mut map);
    map.to_string()
}

fn found(text: &str, map: &str) -> Result<MapData, Problem> {
    find_among(text, &[("/app/out/shapes.min.js.map", map)]).unwrap()
}

fn mapped(text: &str, map: &str) -> SourceMap {
    SourceMap::new(script(text), found(text, map).unwrap())
}

fn span_of(map: &SourceMap, part: &str) -> Span {
    let start = map.script().text.find(part).expect(part) as u32;
    let end = start + part.len() as u32;
    Span { start, end }
}

fn original_of<'a>(map: &'a SourceMap, part: &str) -> &'a str {
    let range = map.original_range(span_of(map, part)).unwrap();
    map.originals()[range.original.index()].slice(map.span_of(range).unwrap())
}

#[test]
fn every_spelling_of_the_comment_and_the_url_finds_the_map() {
    let base64 = base64_simd::STANDARD.encode_to_string(MAP);
    let escaped = percent_encoding::utf8_percent_encode(MAP, percent_encoding::NON_ALPHANUMERIC);
    let scripts = [
        with_url("my%20maps/é.map"),
        with_url("my maps/%C3%A9.map?v=1"),
        with_url("../out/./my maps/é.map"),
        with_url("file:///app/out/my%20maps/é.map"),
        with_url(&format!(
            "data:application/json;charset=utf-8;base64,{base64}"
        )),
        with_url(&format!("data:application/json,{escaped}")),
        with_url("old.map") + "//@ sourceMappingURL=my maps/é.map\n\n// the end",
        format!("{}/*# sourceMappingURL=my maps/é.map */", code().trim_end()),
        format!(
            "\u{feff}{}",
            with_url("my maps/é.map").replace('\n', "\r\n")
        ),
    ];
    let map = format!("\u{feff})]}}'\r\n{}", MAP.replace('\n', "\r\n"));
    for text in scripts {
        let data = find_among(&text, &[("/app/out/my maps/é.map", &map)]);
        let map = SourceMap::new(script(&text), data.expect(&text).unwrap());
        assert_eq!(original_of(&map, "Math.PI"), "Math.PI");
    }
    let others = [
        "",
        "f()",
        "s = '//# sourceMappingURL=a'",
        "//# sourceMappingURL=a\nf()",
    ];
    for text in others {
        assert_eq!(find_among(text, &[]), None, "{text}");
    }
}

#[test]
fn originals_come_from_the_map_or_else_from_their_files() {
    let original = |root: &str, url: &str| {
        let map = changed(|map| {
            (map["sourceRoot"], map["sources"]) = (json!(root), json!([url]));
            map["sourcesContent"] = json!([null]);
        });
        let text = format!("\u{feff}{}", ORIGINAL.replace('\n', "\r\n"));
        let files = [
            ("/app/out/shapes.min.js.map", &*map),
            ("/app/my src/s.ts", &text),
        ];
        let Original { name, text } = find_among(MINIFIED, &files)
            .unwrap()
            .unwrap()
            .originals
            .remove(0);
        (name, text.is_some_and(|text| text.starts_with("interface")))
    };
    for (root, url) in [
        ("../my src", "s.ts"),
        ("", "../my%20src/s.ts"),
        ("x", "file:///app/my src/s.ts"),
    ] {
        assert_eq!(original(root, url), ("/app/my src/s.ts".into(), true));
    }
    assert_eq!(original("", "gone.ts"), ("/app/out/gone.ts".into(), false));
    assert_eq!(
        original("webpack://app/", "s.ts"),
        ("webpack://app/s.ts".into(), false)
    );
}

#[test]
fn a_map_that_cannot_be_used_says_why() {
    let why = |text: &str, map: &str| found(text, map).unwrap_err().to_string();
    assert!(why(&with_url("gone.map"), MAP).starts_with("cannot read the source map gone.map"));
    assert!(why(&with_url("https://example.invalid/a.map"), MAP).ends_with("not a local file"));
    assert!(why(&with_url("data:;base64,*"), MAP).ends_with("not base64"));
    assert!(why(MINIFIED, "<html>").contains("is malformed: expected value"));
    assert!(why(MINIFIED, &changed(|map| map["version"] = json!(2))).ends_with("not 3"));
    assert!(why(MINIFIED, &changed(|map| map["sources"] = json!([]))).contains("malformed"));
    for edited in [format!("f();{MINIFIED}"), format!("f();\n{MINIFIED}")] {
        assert!(why(&edited, MAP).contains("is stale"));
    }
    let edited = changed(|map| map["sourcesContent"][0] = json!(format!("f();\n{ORIGINAL}")));
    assert!(why(MINIFIED, &edited).contains("is stale"));
    let other = changed(|map| map["debugId"] = json!("1"));
    assert!(why(&format!("{MINIFIED}//# debugId=2"), &other).contains("debugId"));
    assert!(read_file("/dev/null".as_ref()).is_err());
}

#[test]
fn expressions_and_names_are_those_of_the_original() {
    let map = mapped(MINIFIED, MAP);
    assert_eq!(original_of(&map, "a.area()"), "shape.area()");
    assert_eq!(
        original_of(&map, "Math.PI*this.radius"),
        "Math.PI * this.radius"
    );
    let name = |part, name| map.function_name(span_of(&map, part), name);
    assert_eq!(name("function t(e)", "t").unwrap(), "totalArea");
    assert_eq!(name("e=>new n(e)", "s").unwrap(), "makeCircle");
    assert_eq!(name("constructor(r)", "n").unwrap(), "Circle");
    assert_eq!(name("area(){", "n.area").unwrap(), "Circle.area");
    assert_eq!(name("(){return Math", "area"), None);
    assert_eq!(name("()=>{class", "<anonymous>"), None);
}

#[test]
fn columns_are_utf16_units_both_ways() {
    let map = mapped(MINIFIED, MAP);
    let span = span_of(&map, "Math.round");
    let position = map.original(span.start).unwrap();
    assert_eq!(
        position.at,
        LineColumn {
            line: 19,
            column: 22
        }
    );
    let back = map.generated(position.original, 19);
    assert!(back.is_sorted_by_key(|part| part.column));
    assert!(
        back.iter()
            .any(|part| (part.column, part.span.start) == (22, span.start))
    );
    assert_eq!(map.generated(position.original, 2), []);
    assert_eq!(map.next_line(position.original, 2), Some(4));
    assert_eq!(map.next_line(position.original, 20), None);
    assert_eq!(map.original(MINIFIED.len() as u32 - 3), None);
}

#[test]
fn an_index_map_shifts_each_section() {
    let text = format!("one();\nb();{MINIFIED}");
    let first = json!({"version": 3, "sources": ["one.js"], "mappings": "AAEAA", "names": ["uno"]});
    let sections = json!({"version": 3, "sections": [
        {"offset": {"line": 0, "column": 0}, "map": first},
        {"offset": {"line": 1, "column": 4}, "map": serde_json::from_str::<Value>(MAP).unwrap()},
    ]});
    let map = mapped(&text, &sections.to_string());
    assert_eq!(
        map.original(2).unwrap().at,
        LineColumn { line: 3, column: 1 }
    );
    assert_eq!(map.name_at(0), Some("uno"));
    assert_eq!(map.original(8), None);
    assert_eq!(original_of(&map, "Math.PI"), "Math.PI");
    assert_eq!(map.name_at(span_of(&map, "a.area()").start), Some("shape"));
}

fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
    const PIECES: [&str; 12] = [
        "", ";", ",", "A", "D", "+/////H", "\n", "\r", "😀", "\u{2028}", "\u{feff}", "null",
    ];
    let mut text = text.to_owned();
    for _ in 0..random.usize(..3) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..3));
        text.replace_range(start..end, PIECES[random.usize(..PIECES.len())]);
    }
    text
}

/// Data from a trace has not been through `find`, so it is damaged after that too.
#[test]
fn no_map_and_no_question_makes_it_panic() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(300, |it| it.parse().unwrap());
    let whole = found(MINIFIED, MAP).unwrap();
    for seed in 0..rounds {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (text, json) = (mutated(MINIFIED, random), mutated(MAP, random));
        let data = find_among(&text, &[("/app/out/shapes.min.js.map", &json)]);
        let mut data = data.and_then(Result::ok).unwrap_or_else(|| whole.clone());
        data.sections[0].mappings = mutated(&data.sections[0].mappings, random);
        data.originals[0].text = Some(mutated(ORIGINAL, random)).filter(|_| seed % 8 > 0);
        let map = SourceMap::new(script(&text), data);
        for _ in 0..30 {
            let [start, end] = [(); 2].map(|()| {
                if random.u8(..20) == 0 {
                    u32::MAX
                } else {
                    random.u32(..300)
                }
            });
            let span = Span { start, end };
            map.function_name(span, ["t", "n.area", "", "é ."][random.usize(..4)]);
            if let Some(range) = map.original_range(span) {
                assert!(range.start <= range.end, "seed {seed}");
                assert!(
                    map.span_of(range).is_none_or(|it| it.start <= it.end),
                    "seed {seed}"
                );
                let back = map.generated(range.original, range.start.line);
                assert!(
                    back.iter().all(|it| it.span.start <= it.span.end),
                    "seed {seed}"
                );
            }
        }
    }
}
