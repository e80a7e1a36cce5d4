//! A matcher's code has no check but its own. Generated patterns run on subjects that touch an unreadable page.

use std::alloc::{Layout, alloc_zeroed};
use std::ffi::{c_int, c_void};

use hotstep_regex::{Compiler, Encoding, Flags, Pattern, Scratch, Subject, Unwatched};

/// The largest that a kernel uses.
const PAGE: usize = 64 << 10;

unsafe extern "C" {
    fn mprotect(address: *mut c_void, length: usize, protection: c_int) -> c_int;
}

/// A page between two that cannot be read.
fn fenced<T: From<u8>>() -> &'static mut [T] {
    // SAFETY: the three pages are never freed, the slice is the middle one, and `T` is an integer.
    unsafe {
        let pages = alloc_zeroed(Layout::from_size_align(3 * PAGE, PAGE).unwrap());
        assert!(!pages.is_null());
        for fence in [pages, pages.add(2 * PAGE)] {
            assert_eq!(mprotect(fence.cast(), PAGE, 0), 0);
        }
        std::slice::from_raw_parts_mut(pages.add(PAGE).cast(), PAGE / size_of::<T>())
    }
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 33) as usize % count
    }

    fn word<'a>(&mut self, words: &'a str) -> &'a str {
        let words: Vec<_> = words.split(' ').collect();
        words[self.below(words.len())]
    }

    fn pattern(&mut self, depth: usize) -> String {
        let term = |dice: &mut Dice| match dice.below(if depth == 0 { 5 } else { 9 }) {
            0 => dice.word(r"^ $ \b \B |").to_owned(),
            1..5 => {
                dice.word(r"a b ab aaaa abababab aaaaaaaaa . [^a] \w [^] 😀 \ud83d \1 \2")
                    .to_owned()
                    + dice.count()
            }
            5 | 6 => format!(
                "{}{}){}",
                dice.word("( ( (?:"),
                dice.pattern(depth - 1),
                dice.count()
            ),
            _ => format!(
                "{}{})",
                dice.word("(?= (?! (?<= (?<!"),
                dice.pattern(depth - 1)
            ),
        };
        (0..=self.below(3)).map(|_| term(self)).collect()
    }

    fn count(&mut self) -> &'static str {
        self.word("    * + ? *? +? {2} {2,5} {3,}?")
    }
}

/// At the page's start, and at its end.
fn place<'a, T: Copy>(page: &'a mut [T], units: &[T]) -> [&'a [T]; 2] {
    let last = page.len() - units.len();
    page[..units.len()].copy_from_slice(units);
    page[last..].copy_from_slice(units);
    [&page[..units.len()], &page[last..]]
}

#[test]
fn no_match_reads_outside_its_subject() {
    let (mut dice, mut compiler, mut scratch) = (Dice(1), Compiler::default(), Scratch::default());
    let (narrow_page, wide_page, mut matches) = (fenced::<u8>(), fenced::<u16>(), 0);
    for _ in 0..4000 {
        let source = format!("{}()()", dice.pattern(2));
        let flags = Flags::parse(dice.word(" i u iu m s y v").encode_utf16()).unwrap();
        let pattern = Pattern::parse(&Vec::from_iter(source.encode_utf16()), flags).expect(&source);
        let matchers =
            [Encoding::Latin1, Encoding::Utf16].map(|it| compiler.compile(&pattern, it).unwrap());
        for length in [0, 1, 2, 3, 5, 9] {
            let wide = Vec::from_iter(
                (0..length).map(|_| [97, 97, 97, 98, 10, 0xd83d, 0xde00][dice.below(7)]),
            );
            let narrow = Vec::from_iter(wide.iter().map(|&unit| unit as u8));
            let subjects = [
                place(narrow_page, &narrow).map(Subject::Latin1),
                place(wide_page, &wide).map(Subject::Utf16),
            ];
            for (matcher, subjects) in matchers.iter().zip(subjects) {
                let start = dice.below(length + 1);
                let [first, second] = subjects.map(|subject| {
                    let found = matcher.find(subject, start, &mut scratch, &mut Unwatched);
                    found.unwrap().map(Vec::from_iter)
                });
                assert_eq!(first, second, "{pattern} on {wide:?}");
                matches += usize::from(first.is_some());
                let mut groups = first.into_iter().flatten().flatten();
                assert!(
                    groups.all(|it| it.start <= it.end && it.end <= length),
                    "{pattern} on {wide:?}"
                );
            }
        }
    }
    assert!(matches > 5000, "{matches}");
}
