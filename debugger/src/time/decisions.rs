//! The JIT's decisions in a run, in order. A script that evaluates for ever makes thousands a second, and they are
//! much alike, so all but the latest are kept in compressed pages.

use std::cell::RefCell;

use hotstep_trace::{Decision, DecisionKind, Tick};

const PAGE: usize = 1024;

struct Page {
    bytes: Box<[u8]>,
    deopts: usize,
}

#[derive(Default)]
pub struct Decisions {
    pages: Vec<Page>,
    latest: Vec<Decision>,
    /// The page that was last read, by its number: a run that is repeated is compared with each decision in turn.
    open: RefCell<Option<(usize, Vec<Decision>)>>,
}

fn deopts(decisions: &[Decision]) -> impl Iterator<Item = &Decision> {
    decisions.iter().filter(|it| it.kind == DecisionKind::Deopt)
}

impl Page {
    fn of(decisions: &[Decision]) -> Page {
        let bytes = postcard::to_stdvec(decisions).expect("a vector takes any bytes");
        Page {
            // A copy, as shrinking the compressor's buffer in place would leave a hole after each page.
            bytes: lz4_flex::compress_prepend_size(&bytes)[..].into(),
            deopts: deopts(decisions).count(),
        }
    }

    fn read(&self) -> Vec<Decision> {
        let bytes =
            lz4_flex::decompress_size_prepended(&self.bytes).expect("it was compressed here");
        postcard::from_bytes(&bytes).expect("it was encoded here")
    }
}

impl Decisions {
    pub fn len(&self) -> usize {
        self.pages.len() * PAGE + self.latest.len()
    }

    pub fn push(&mut self, decision: Decision) {
        self.latest.push(decision);
        if self.latest.len() == PAGE {
            self.pages.push(Page::of(&self.latest));
            self.latest.clear();
        }
    }

    pub fn truncate(&mut self, length: usize) {
        if let Some(page) = self.pages.get(length / PAGE) {
            self.latest = page.read();
            self.pages.truncate(length / PAGE);
            self.open.take();
        }
        self.latest.truncate(length - self.pages.len() * PAGE);
    }

    pub fn has_at(&self, index: usize, decision: &Decision) -> bool {
        let number = index / PAGE;
        let Some(page) = self.pages.get(number) else {
            return self.latest.get(index - self.pages.len() * PAGE) == Some(decision);
        };
        let mut open = self.open.borrow_mut();
        open.take_if(|(it, _)| *it != number);
        open.get_or_insert_with(|| (number, page.read())).1[index % PAGE] == *decision
    }

    pub fn iter(&self) -> impl Iterator<Item = Decision> {
        self.pages
            .iter()
            .flat_map(Page::read)
            .chain(self.latest.iter().cloned())
    }

    pub fn deopt_count(&self) -> usize {
        self.pages.iter().map(|it| it.deopts).sum::<usize>() + deopts(&self.latest).count()
    }

    /// Of the deopt that has so many before it.
    pub fn tick_of_deopt(&self, mut before: usize) -> Option<Tick> {
        for page in &self.pages {
            match before.checked_sub(page.deopts) {
                Some(rest) => before = rest,
                None => return deopts(&page.read()).nth(before).map(|it| it.tick),
            }
        }
        deopts(&self.latest).nth(before).map(|it| it.tick)
    }
}

impl FromIterator<Decision> for Decisions {
    fn from_iter<I: IntoIterator<Item = Decision>>(all: I) -> Decisions {
        let mut decisions = Decisions::default();
        all.into_iter().for_each(|it| decisions.push(it));
        decisions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decision(number: usize) -> Decision {
        Decision {
            tick: Tick(5000 * number as u64),
            kind: [DecisionKind::Optimized, DecisionKind::Deopt][number % 2],
            function: "anonymous".to_owned(),
            file: format!("text{}.js", number / 8),
            line: 1,
            column: 20,
            detail: "not an int32".to_owned(),
        }
    }

    #[test]
    fn it_is_a_list_across_its_pages_and_a_small_one() {
        let mut all = Decisions::from_iter((0..3 * PAGE + 5).map(decision));
        assert!(all.pages.iter().all(|it| it.bytes.len() < 16 * PAGE));
        for length in [3 * PAGE + 5, 3 * PAGE, 2 * PAGE + 1, PAGE - 1, 0] {
            all.truncate(length);
            all.truncate(length + PAGE);
            assert!(all.iter().eq((0..length).map(decision)) && all.len() == length);
            assert!((0..=length).all(|it| all.has_at(it, &decision(it)) == (it < length)));
            assert_eq!(all.deopt_count(), length / 2);
            for before in [0, PAGE / 2 - 1, PAGE / 2, length / 2] {
                let expected = (before < length / 2).then(|| decision(2 * before + 1).tick);
                assert_eq!(all.tick_of_deopt(before), expected);
            }
        }
    }
}
