//! Moving about in a run: its commands, their replies, and those in words.

use serde::{Deserialize, Serialize};

use crate::syntax::{Parsed, number, split_word};
use crate::{BreakpointId, Moment, Motion};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeCommand {
    /// `Continue`, `Step`, `Next` or `Finish`.
    Reverse(Motion),
    Goto(Destination),
    /// Names the present moment. Without a name it gets the next free one.
    Bookmark(Option<String>),
    Bookmarks,
    /// Logs each hit that this breakpoint or logpoint, or else the latest, has in all of the run that is known.
    Hits(Option<BreakpointId>),
    Timeline,
    /// Writes the run so far as a recording: to this path, or to a new file.
    Save(Option<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    Start,
    /// Of a live run that has not ended, the furthest moment that it has reached.
    End,
    /// The first that is not earlier.
    Moment(Moment),
    /// These two count from 1: deopts in time order, and hits as they were last listed.
    Deopt(u64),
    Hit(u64),
    Bookmark(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    pub name: String,
    pub moment: Moment,
    /// The function and its place, in words.
    pub place: String,
}

/// The run so far, or all of a recording. Times are in microseconds: a recording's wall time, or a live run's CPU time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeline {
    pub now: u64,
    pub length: u64,
    /// In order and without gaps; a thousand at most.
    pub stretches: Vec<Stretch>,
    /// In order.
    pub marks: Vec<Mark>,
    /// How many marks were left out, since there were over ten thousand.
    pub omitted: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    pub start: u64,
    pub end: u64,
    /// That of its start.
    pub moment: Moment,
    pub samples: u64,
    pub collections: u64,
    /// The function that was running at its end.
    pub function: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    pub time: u64,
    pub kind: MarkKind,
    pub label: String,
    pub destination: Destination,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MarkKind {
    Compile,
    Deopt,
    Bookmark,
    /// A `set`.
    Write,
}

/// What tells a hit that [`TimeCommand::Hits`] found from a logpoint's usual text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    /// For [`Destination::Hit`].
    pub hit: u64,
    pub moment: Moment,
}

const KEYWORDS: [&str; 4] = ["start", "end", "deopt", "hit"];

pub(crate) fn destination(text: &str) -> Parsed<Destination> {
    let ordinal = |text| match number(text)? {
        0 => Err("they count from 1".to_owned()),
        ordinal => Ok(ordinal),
    };
    match split_word(text.trim_matches('"')) {
        ("", _) => Err("say where to go".to_owned()),
        ("start", "") => Ok(Destination::Start),
        ("end", "") => Ok(Destination::End),
        ("deopt" | "hit", "") => Err("a number is missing".to_owned()),
        ("deopt", rest) => ordinal(rest).map(Destination::Deopt),
        ("hit", rest) => ordinal(rest).map(Destination::Hit),
        (word, "") if word.starts_with(char::is_numeric) => word.parse().map(Destination::Moment),
        _ => Ok(Destination::Bookmark(text.to_owned())),
    }
}

pub(crate) fn bookmark_name(name: &str) -> Parsed<String> {
    match name.starts_with(char::is_numeric) || KEYWORDS.contains(&split_word(name).0) {
        true => Err(format!("`goto {name}` means something else")),
        false => Ok(name.to_owned()),
    }
}

impl Bookmark {
    pub(crate) fn line(&self) -> String {
        format!("Bookmark {} at {}, {}", self.name, self.moment, self.place)
    }
}

impl Timeline {
    pub(crate) fn lines(&self) -> Vec<String> {
        let line = |time: u64, text: &str| format!("{:>10.1} ms  {text}", time as f64 / 1000.0);
        let marks = self.marks.iter().map(|mark| {
            let goto = match &mark.destination {
                Destination::Deopt(number) => format!("deopt {number}"),
                Destination::Hit(number) => format!("hit {number}"),
                Destination::Moment(moment) => moment.to_string(),
                Destination::Bookmark(name) => name.clone(),
                Destination::Start => "start".to_owned(),
                Destination::End => "end".to_owned(),
            };
            line(mark.time, &format!("{}  [goto {goto}]", mark.label))
        });
        let mut lines: Vec<_> = marks.collect();
        let before = self.marks.partition_point(|mark| mark.time < self.now);
        lines.insert(before, line(self.now, "=> now"));
        lines.extend((self.omitted > 0).then(|| format!("… and {} more", self.omitted)));
        let collections: u64 = self.stretches.iter().map(|it| it.collections).sum();
        let end = format!("end; collections: {collections}  [goto end]");
        lines.push(line(self.length, &end));
        lines
    }
}
