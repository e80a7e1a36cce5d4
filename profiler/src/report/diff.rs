//! What changed between two profiles.
//!
//! Functions are matched by name and file name, and lines by their text, so that an edit or another
//! folder does not part them. Time is compared, not shares, so that the rates may differ.

use super::page::{Column, Page};
use super::{Report, last_part};
use serde::Serialize;
use std::collections::BTreeMap;

const ROWS: usize = 15;

#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// `ms`, or the event that was sampled.
    pub unit: String,
    pub old: f64,
    pub new: f64,
    /// Each has the largest change first, and counts self time.
    pub functions: Vec<Change>,
    pub lines: Vec<Change>,
    pub areas: Vec<Change>,
    /// These count deopts, by function and reason.
    pub deopts: Vec<Change>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub name: String,
    pub file: String,
    pub old: f64,
    pub new: f64,
}

type Rows<'a> = Vec<(String, &'a str, f64)>;

fn changes<'a>(reports: [&'a Report; 2], rows: impl Fn(&'a Report) -> Rows<'a>) -> Vec<Change> {
    let mut sums = BTreeMap::<_, [f64; 2]>::new();
    for (side, report) in reports.into_iter().enumerate() {
        for (name, file, amount) in rows(report) {
            sums.entry((name, last_part(file))).or_default()[side] += amount;
        }
    }
    let mut changes: Vec<_> = sums
        .into_iter()
        .filter(|(_, [old, new])| old + new > 0.0)
        .map(|((name, file), [old, new])| Change {
            name,
            file: file.to_owned(),
            old,
            new,
        })
        .collect();
    changes.sort_by(|a, b| (b.new - b.old).abs().total_cmp(&(a.new - a.old).abs()));
    changes
}

impl Diff {
    /// Fails if the two did not sample the same thing.
    pub fn new(old: &Report, new: &Report) -> Result<Diff, String> {
        if old.unit() != new.unit() {
            return Err(format!(
                "one trace sampled {}, and the other {}",
                old.source, new.source
            ));
        }
        let both = [old, new];
        Ok(Diff {
            unit: new.unit().to_owned(),
            old: old.amount(old.samples),
            new: new.amount(new.samples),
            functions: changes(both, |it| {
                let rows = it.functions.iter();
                rows.map(|row| (row.name.clone(), &*row.file, it.amount(row.own)))
                    .collect()
            }),
            lines: changes(both, |it| {
                let name = |row: &super::LineRow| match row.text.as_str() {
                    "" => format!("line {}", row.line),
                    text => text.to_owned(),
                };
                it.lines
                    .iter()
                    .map(|row| (name(row), &*row.file, it.amount(row.own)))
                    .collect()
            }),
            areas: changes(both, |it| {
                let rows = it.areas.iter();
                rows.map(|row| (row.name.name().to_owned(), "", it.amount(row.own)))
                    .collect()
            }),
            deopts: changes(both, |it| {
                let name = |row: &super::DeoptRow| format!("{}: {}", row.function, row.reason);
                it.deopts
                    .iter()
                    .map(|row| (name(row), &*row.file, row.count as f64))
                    .collect()
            }),
        })
    }

    pub fn to_text(&self, columns: usize) -> String {
        use Column::{Number, Path, Text};
        let (mut page, Diff { unit, old, new, .. }) = (Page::new(columns), self);
        let ratio = match *old > 0.0 {
            true => format!(" ({:+.1}%)", 100.0 * (new - old) / old),
            false => String::new(),
        };
        page.paragraph(&format!(
            "From {old:.0} to {new:.0} {unit}{ratio}, estimated from samples."
        ));
        for (title, what, changes) in [
            (
                format!("Functions, self {unit}"),
                "function",
                &self.functions,
            ),
            (format!("Lines, self {unit}"), "source", &self.lines),
            (format!("Areas, {unit}"), "area", &self.areas),
            ("Deopts".to_owned(), "function and reason", &self.deopts),
        ] {
            let rows = changes.iter().map(
                |Change {
                     name,
                     file,
                     old,
                     new,
                 }| {
                    [
                        format!("{:+.0}", new - old),
                        format!("{old:.0}"),
                        format!("{new:.0}"),
                        name.clone(),
                        file.clone(),
                    ]
                },
            );
            let place = if what == "area" { "" } else { "where" };
            let columns = [
                ("change", Number),
                ("old", Number),
                ("new", Number),
                (what, Text),
                (place, Path),
            ];
            page.table(&title, columns, rows, ROWS);
        }
        page.text
    }
}
