//! Patterns run as machine code, in both encodings. `cargo xtask regexps` compares many more with node.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hotstep_masm::Isa;
use hotstep_regex::{
    Compiler, Encoding, Flags, Pattern, Scratch, StackOverflow, Subject, Unwatched, Watcher,
};

fn units(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn parse(source: &str, flags: &str) -> Result<Pattern, &'static str> {
    let flags = Flags::parse(flags.encode_utf16()).unwrap();
    Pattern::parse(&units(source), flags).map_err(|error| error.0)
}

/// The groups' texts joined by `|`, with `-` for one that is unset; `none` without a match.
fn run(pattern: &Pattern, text: &str, watcher: &mut dyn Watcher) -> Result<String, StackOverflow> {
    let wide = units(text);
    let narrow: Option<Vec<u8>> = wide.iter().map(|&unit| unit.try_into().ok()).collect();
    let (mut compiler, mut scratch, mut answers) =
        (Compiler::default(), Scratch::default(), Vec::new());
    // Whichever ISA runs the test, the other's code must assemble.
    compiler.listen(|installed| {
        assert!(
            [Isa::Aarch64, Isa::X86_64]
                .iter()
                .all(|&isa| !installed.code_for(isa).is_empty())
        )
    });
    for subject in narrow
        .as_deref()
        .map(Subject::Latin1)
        .into_iter()
        .chain([Subject::Utf16(&wide)])
    {
        let matcher = compiler.compile(pattern, subject.encoding()).unwrap();
        let found = matcher.find(subject, 0, &mut scratch, watcher)?;
        answers.push(found.map_or("none".to_owned(), |groups| {
            let texts = groups.map(|group| {
                group.map_or("-".into(), |range| String::from_utf16_lossy(&wide[range]))
            });
            texts.collect::<Vec<_>>().join("|")
        }));
    }
    assert_eq!(
        answers.first(),
        answers.last(),
        "{pattern} differs by encoding"
    );
    Ok(answers.remove(0))
}

#[track_caller]
fn check(cases: &[(&str, &str, &str, &str)]) {
    for &(source, flags, text, expected) in cases {
        let found = run(&parse(source, flags).unwrap(), text, &mut Unwatched).unwrap();
        assert_eq!(found, expected, "/{source}/{flags} on {text:?}");
    }
}

#[test]
fn choices_and_loops_backtrack_in_the_specified_order() {
    check(&[
        ("((a|ab))c|(x)", "", "abc", "abc|ab|ab|-"),
        ("((a|ab))d|a(b)c", "", "abc", "abc|-|-|b"),
        (
            "(z)((a+)?(b+)?(c))*",
            "",
            "zaacbbbcac",
            "zaacbbbcac|z|ac|a|-|c",
        ),
        ("(aa|aabaac|ba|b|c)*", "", "aabaac", "aaba|ba"),
        ("(a*)*", "", "b", "|-"),
        ("(a*){2,}b", "", "b", "b|"),
        ("(?:a|ab)*?c", "", "aababc", "aababc"),
        ("a[a-z]{2,4}?", "", "abcdefghi", "abc"),
        ("(?:ab){2,3}ab", "", "abababababab", "abababab"),
        (r#""(?:[^"\\]|\\.)*""#, "", r#"x "a\"b" y"#, r#""a\"b""#),
        (
            "if|in|int|do|else|for|new|(try)|var|i",
            "",
            "- into",
            "in|-",
        ),
        ("if|in|do|else|for|new|(try)|var|$", "", "€ try", "try|try"),
        (r"\s+$", "", "a  b  ", "  "),
        (r"(a+)b\1$", "", "aaaba", "aba|a"),
        ("(€){0}(€)?a", "", "a", "a|-|-"),
        ("b", "y", "ab", "none"),
    ]);
}

#[test]
fn assertions_and_references_see_both_sides() {
    check(&[
        (r"(?=(a+))a*b\1", "", "baaabac", "aba|a"),
        (
            r"(.*?)a(?!(a+)b\2c)\2(.*)",
            "",
            "baaabaac",
            "baaabaac|ba|-|abaac",
        ),
        (r"(?<=(\d+)(\d+))$", "", "1053", "|1|053"),
        (r"(?<=\1(a))b", "", "ab aab", "b|a"),
        (r"(?<!^|,)\b\w+", "", "a,b c", "c"),
        (r"^b$", "m", "a\u{2028}b\nc", "b"),
        (r"(?:(?<x>a)|(?<x>b))\k<x>", "", "abb", "bb|-|b"),
        (r"(é)\1", "i", "éÉ", "éÉ|é"),
        ("a(?i:b(?-i:c))(?s:.)", "", "aBC\naBc\n", "aBc\n"),
    ]);
}

#[test]
fn a_search_finds_what_lies_far_ahead() {
    let far = format!("{}needle 7€x", "need ".repeat(200));
    check(&[
        ("needle", "", &far, "needle"),
        (r"\w 7", "", &far, "e 7"),
        (r"[78]\W", "", &far, "7€"),
    ]);
    let far = far.replace('€', "");
    check(&[
        ("NEEDLE", "i", &far, "needle"),
        ("needles", "", &far, "none"),
        (r"\w\w?$", "", &far, "7x"),
    ]);
}

#[test]
fn case_folds_exactly() {
    check(&[
        ("s|k", "i", "ſ\u{212A}", "none"),
        ("ſ|\u{212A}", "i", "sSkK", "none"),
        ("[a-z]", "i", "ſ\u{212A}", "none"),
        ("sk", "iu", "ſ\u{212A}", "ſ\u{212A}"),
        (r"\W", "iu", "ſ\u{212A}sk", "none"),
        (r"ſ\b", "iu", "ſ", "ſ"),
        (r"[^\P{Lu}]", "iv", "1a", "a"),
        (r"[^\P{Lu}]", "iu", "1aA", "none"),
        (r"\P{Lu}", "iv", "aA1", "1"),
        ("ÿµσ", "i", "ŸΜς", "ŸΜς"),
        ("𐐀", "iu", "𐐨", "𐐨"),
        ("𐐀", "i", "𐐨", "none"),
    ]);
}

#[test]
fn unicode_flags_take_pairs_and_strings_whole() {
    check(&[
        ("^.$", "u", "😀", "😀"),
        ("^.$", "", "😀", "none"),
        (r"\ude00", "u", "😀", "none"),
        ("(.*)(.)", "u", "a😀😁", "a😀😁|a😀|😁"),
        ("(?<=(.)(.+))$", "u", "😀😁", "|😀|😁"),
        (r"\p{L}+", "u", "1é漢𐐀😀", "é漢𐐀"),
        (r"[\p{L}--\p{ASCII}]\p{WSpace}", "v", "a é ", "é "),
        (r"[\q{ab|abc|}&&\q{abc|x}]", "v", "ab abc", "abc"),
        (r"\p{RGI_Emoji}", "v", "a👩🏽‍🚒b", "👩🏽‍🚒"),
    ]);
}

#[test]
fn what_oxc_misreads_is_read_right() {
    check(&[
        (r"[\ca-\cz\c1]+", "", "c\\\x01\x11", "\x01\x11"),
        (r"[\cJ]", "u", "c\n", "\n"),
        (r"\c1", "", "\\c1", "\\c1"),
        (r"\400\8", "", " 08", " 08"),
        (r"(?i:a)\1", "", "a\x01", "a\x01"),
        (r"(?<\u{61}>.)\k<a>", "", "abb", "bb|b"),
    ]);
}

#[test]
fn mistakes_have_v8s_words() {
    for (source, flags, reason) in [
        ("(a", "", "Unterminated group"),
        ("a)", "", "Unmatched ')'"),
        ("[a", "", "Unterminated character class"),
        ("a\\", "u", "\\ at end of pattern"),
        ("a**", "", "Nothing to repeat"),
        ("[b-a]", "", "Range out of order in character class"),
        (r"(?i:a)\1", "u", "Invalid escape"),
        (
            "(?:(?<a>x)|y)(?:z|(?<a>w))",
            "",
            "Duplicate capture group name",
        ),
        (r"\p{sc=Hrkt}", "u", "Invalid property name"),
        (&"(".repeat(100_000), "", "Regular expression too large"),
        (&"[".repeat(100_000), "v", "Regular expression too large"),
        (&"a".repeat(2 << 20), "", "Regular expression too large"),
        (&"()".repeat(40_000), "", "Too many captures"),
    ] {
        assert_eq!(parse(source, flags).unwrap_err(), reason);
    }
}

#[test]
fn many_groups_and_long_subjects_take_no_native_stack() {
    let (groups, long) = (
        format!("(?:{}|b)+$", "(a)".repeat(300)),
        "ab".repeat(50_000),
    );
    let found = run(
        &parse(&groups, "").unwrap(),
        &format!("{}b", "a".repeat(600)),
        &mut Unwatched,
    )
    .unwrap();
    assert_eq!(found.matches("|-").count(), 300);
    check(&[("^(?=(a|b|ab)*$)a", "", &long, "a|b")]);
}

#[test]
fn the_backtrack_stack_has_a_limit() {
    let pattern = parse(&format!("(?:{}|a?){{100000000}}b", "(x)".repeat(500)), "").unwrap();
    assert_eq!(run(&pattern, "b", &mut Unwatched), Err(StackOverflow));
}

/// Never clears its alarm, so every poll counts.
struct Insistent(AtomicUsize, usize);

impl Watcher for Insistent {
    fn alarm(&self) -> &AtomicUsize {
        &self.0
    }

    fn interrupted(&mut self) {
        self.1 += 1;
    }
}

#[test]
fn every_way_of_running_long_lets_interrupts_in() {
    let text = "a".repeat(10);
    let choices = format!("^{}$b", "(a|(a))".repeat(6));
    for source in [
        "^(a+)+$b",
        "^a*a*a*$b",
        "^a*?a*?$b",
        &choices,
        "(?=a*$b)",
        "^(?:(?=a*).)*b",
    ] {
        let mut watcher = Insistent(AtomicUsize::new(0), 0);
        let pattern = parse(source, "").unwrap();
        assert_eq!(
            (
                run(&pattern, &text, &mut watcher).unwrap().as_str(),
                watcher.1
            ),
            ("none", 0)
        );
        watcher.0.store(usize::MAX, Relaxed);
        assert_eq!(run(&pattern, &text, &mut watcher).unwrap(), "none");
        assert!(
            watcher.1 >= text.len(),
            "/{source}/ polled {} times",
            watcher.1
        );
    }
}

#[test]
fn dropping_a_matcher_frees_its_code() {
    let mut compiler = Compiler::default();
    let matcher = compiler
        .compile(&parse("a+b", "").unwrap(), Encoding::Latin1)
        .unwrap();
    assert!(compiler.bytes_in_use() > 0);
    drop(matcher);
    assert_eq!(compiler.bytes_in_use(), 0);
}
