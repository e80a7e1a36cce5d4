//! A profile in the formats of other tools. Each streams, and none recurses on a stack's depth.
//!
//! Names and source text come from scripts, so each format escapes them in its own way.

mod cpuprofile;
mod firefox;
mod folded;
mod html;
mod perfetto;
mod pprof;
mod svg;

use crate::Profile;
use serde::Serialize;
use std::io::{self, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    Html,
    Svg,
    Folded,
    Pprof,
    Firefox,
    CpuProfile,
    Perfetto,
}

impl Export {
    pub fn write(self, profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Export::Html => html::write(profile, out),
            Export::Svg => svg::write(profile, out),
            Export::Folded => folded::write(profile, out),
            Export::Pprof => pprof::write(profile, out),
            Export::Firefox => firefox::write(profile, out),
            Export::CpuProfile => cpuprofile::write(profile, out),
            Export::Perfetto => perfetto::write(profile, out),
        }
    }
}

/// A JSON array whose items are made as they are written.
struct Lazy<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Lazy<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// The time that a sample stands for. One of another event is drawn as a millisecond.
fn interval_micros(profile: &Profile) -> f64 {
    match profile.report.rate {
        0 => 1000.0,
        rate => 1e6 / f64::from(rate),
    }
}
