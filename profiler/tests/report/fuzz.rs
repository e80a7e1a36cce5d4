//! Records that are well framed, and say anything at all: each gives an error or every view, and none a panic.

use super::*;

/// Changes a few bytes, with a liking for the smallest and the largest numbers.
fn mutate(record: &Record, random: &mut fastrand::Rng) -> Option<Record> {
    let mut bytes = postcard::to_stdvec(record).unwrap();
    for _ in 0..random.usize(1..3) {
        let at = random.usize(..bytes.len());
        match random.u8(..5) {
            0 => drop(bytes.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
            1 => drop(bytes.splice(at..=at, [0xff; 9].into_iter().chain([1]))),
            2 => bytes[at] = random.u8(..3),
            _ => bytes[at] = random.u8(..128),
        }
    }
    postcard::from_bytes(&bytes).ok()
}

fn originals() -> Vec<Vec<Record>> {
    let more = vec![
        Record::SlowSite {
            function: FunctionIndex(1),
            span: at("a + b"),
            cause: SlowCause::Megamorphic(vec![("{x}".into(), CALL + 4)]),
        },
        Record::Foreign(Foreign {
            address: 0xa00,
            size: 8,
            name: "other".into(),
            generated: true,
            home: Some(("/b.js".into(), 1)),
            lines: vec![(0, ("/b.js".into(), 2))],
        }),
        deopt("hole"),
        Record::Invalidated {
            code: CodeIndex(1),
            cause: "why".into(),
        },
        Record::Collected {
            full: true,
            live_bytes: 1,
        },
        batch(
            [INLINED, 0xa00]
                .repeat(5)
                .into_iter()
                .map(|pc| sample(Activity::Script, 0, &[], pc))
                .collect(),
        ),
    ];
    let plain = [program("/a.js", "outer"), run()].concat();
    let mut all = vec![
        plain,
        source_maps::mapped(Some(TEXT)),
        source_maps::mapped(None),
    ];
    for records in &mut all {
        records.splice(records.len() - 1..records.len() - 1, more.clone());
    }
    all
}

#[test]
fn no_record_makes_a_view_panic() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(300, |it| it.parse().unwrap());
    let (originals, mut shown) = (originals(), 0);
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut records = originals[random.usize(..originals.len())].clone();
        for _ in 0..random.usize(1..8) {
            let at = random.usize(..records.len());
            match mutate(&records[at], &mut random) {
                Some(record) => records[at] = record,
                None if random.u8(..4) == 0 => {
                    records.insert(random.usize(1..records.len()), records[at].clone())
                }
                None => {}
            }
        }
        let mut bytes = Vec::new();
        let mut writer =
            Writer::new(&mut bytes, [Isa::Aarch64, Isa::X86_64][seed as usize % 2]).unwrap();
        for record in &records {
            writer
                .write(Micros(u64::MAX >> random.u32(..64)), record)
                .unwrap();
        }
        writer.flush().unwrap();
        if let Ok(profile) = Profile::read(&bytes[..]) {
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| show(profile)));
            assert!(outcome.is_ok(), "seed {seed}");
            shown += 1;
        }
    }
    assert!(shown > rounds / 4);
}

fn show(profile: Profile) {
    let report = &profile.report;
    let mut text =
        report.to_text(80) + &to_json(report) + &Diff::new(report, report).unwrap().to_text(80);
    text.extend(
        profile
            .focus(|_| true)
            .iter()
            .map(|focus| report.focus_text(focus, 80)),
    );
    for format in EXPORTS {
        export(&profile, format);
    }
    let browser = Browser::new(profile);
    text.extend(
        (0..Browser::PAGES.len())
            .flat_map(|page| browser.page(page, None, 80))
            .map(|row| row.0),
    );
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
}
