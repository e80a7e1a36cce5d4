//! The disassembly.

use hotstep_bytecode::{Source, Span};
use hotstep_listing::{Catalog, Detail, LineKind, Listing, lines};
use hotstep_records::{CodeRecord, Isa};

use crate::fixture::{ISAS, Run};

fn listing(run: &Run, code: &CodeRecord) -> String {
    Listing {
        catalog: &run.catalog(),
        code,
    }
    .to_string()
}

#[test]
fn optimized_aarch64() {
    let run = Run::new(Isa::Aarch64);
    assert_eq!(
        listing(&run, &run.optimized),
        include_str!("optimized-aarch64.txt")
    );
}

#[test]
fn baseline_x86_64() {
    let run = Run::new(Isa::X86_64);
    assert_eq!(
        listing(&run, &run.baseline),
        include_str!("baseline-x86-64.txt")
    );
}

#[test]
fn brief_lines_keep_guards_and_drop_states() {
    for isa in ISAS {
        let run = Run::new(isa);
        let lines = lines(&run.catalog(), &run.optimized, Detail::Brief);
        assert!(lines.is_sorted_by_key(|line| line.at));
        let count = |kind| lines.iter().filter(|line| line.kind == kind).count();
        assert_eq!(
            [LineKind::Guard, LineKind::StopSite, LineKind::FrameState].map(count),
            [1, 1, 0]
        );
        assert!(
            lines
                .iter()
                .any(|line| line.kind == LineKind::Instruction && line.text.ends_with(" exit1"))
        );
    }
}

#[test]
fn a_minified_line_shows_only_short_escaped_excerpts() {
    let mut run = Run::new(Isa::X86_64);
    let text = format!(
        "{}f('\x1b[2J\u{202e}'){}",
        "é;".repeat(200_000),
        "x;".repeat(200_000)
    );
    let span = Span {
        start: 600_000,
        end: text.len() as u32,
    };
    run.source = Source::new(run.source.id, run.source.kind, "a\n.js".into(), text);
    run.functions[0].spans = [span; 2].into();
    run.functions[0].name = "\x07".repeat(10_000);
    let text = listing(&run, &run.optimized);
    assert!(
        text.contains(r"a\n.js:1:400001  f('\u{1b}[2J\u{202e}')x;x;"),
        "{text}"
    );
    assert!(text.len() < 5000 && !text.replace('\n', "").contains(char::is_control));
}

#[test]
fn unknown_bytes_and_missing_records_still_list() {
    for isa in ISAS {
        let mut code = Run::new(isa).optimized;
        code.bytes = vec![0xff; 6];
        let text = Listing {
            catalog: &Catalog::default(),
            code: &code,
        }
        .to_string();
        assert!(
            text.contains("(unknown instruction)") && text.contains("guard: overflow"),
            "{text}"
        );
    }
}

#[test]
fn a_pattern_is_forgotten_once_another_has_its_place() {
    let mut catalog = Run::new(Isa::X86_64).catalog();
    let stubs = catalog.codes().find(|it| it.function().is_none());
    let (stubs, before) = (stubs.unwrap().clone(), catalog.codes().count());
    for (distance, count) in [(stubs.size, before), (stubs.size - 1, before - 1)] {
        let address = stubs.address + u64::from(distance);
        catalog.forget_displaced(&CodeRecord {
            address,
            size: 1,
            ..stubs.clone()
        });
        assert_eq!(catalog.codes().count(), count);
    }
}
