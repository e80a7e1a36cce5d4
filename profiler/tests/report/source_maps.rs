//! Every view shows what a source map leads to.

use super::*;

const ORIGINAL: &str = "// A comment.\nfunction first() { second(); }\n\nfunction second() {\n  é = left + right;\n}\n";

/// The fixture's run, with its script mapped to `/src/a.ts`.
pub fn mapped(text: Option<&str>) -> Vec<Record> {
    with_map(Ok(MapData {
        originals: vec![("/src/a.ts".into(), text.map(Into::into))],
        sections: vec![MapSection {
            line: 0,
            column: 0,
            mappings: "AACA,SAASA;EAAUC,KAAM;AAAI;AAE7B,SAASA;EACP,IAAI,IAAO,CAAK;AAClB".into(),
            names: vec!["first".into(), "second".into()],
            sources: vec![0],
        }],
    }))
}

fn with_map(map: Result<MapData, String>) -> Vec<Record> {
    let mut records = [program("/out/a.js", "outer"), run()].concat();
    let source = SourceIndex(0);
    records.insert(2, Record::SourceMap(SourceMap { source, map }));
    records
}

#[test]
fn functions_lines_expressions_and_deopts_are_the_originals() {
    let profile = profile(&mapped(Some(ORIGINAL)));
    let focus = profile.focus(|function| profile.functions[function].name == "second");
    let text = profile.report.to_text(80) + &profile.report.focus_text(&focus[0], 80);
    for part in [
        "second               a.ts:4",
        "first                a.ts:2",
        "a.ts:5  é = left + right;",
        "a.ts:5:7   left + right\n",
        "a.ts:2:20  second()\n",
        "overflow  second    a.ts:5:7",
        "50.0%  50.0%     5    é = left + right;",
        "5: left + right",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(profile.report.notes.is_empty());
}

#[test]
fn every_export_names_the_originals() {
    let profile = profile(&mapped(Some(ORIGINAL)));
    for format in EXPORTS {
        let mut bytes = export(&profile, format);
        if format == Export::Pprof {
            let packed = std::mem::take(&mut bytes);
            flate2::read::GzDecoder::new(&packed[..])
                .read_to_end(&mut bytes)
                .unwrap();
        }
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            text.contains("second") && text.contains("a.ts") && !text.contains("outer"),
            "{format:?}"
        );
    }
}

#[test]
fn what_is_missing_is_said() {
    let text = report(&mapped(None)).to_text(200);
    assert!(
        text.contains("a.ts is shown without its text") && text.contains("second    a.ts:5:7"),
        "{text}"
    );
    let text = report(&with_map(Err("it is stale".into()))).to_text(200);
    assert!(
        text.contains("a.js is shown as generated code: it is stale.")
            && text.contains("inner     a.js:5:7")
    );
}
