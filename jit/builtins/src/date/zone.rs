//! A time zone at one instant, and its names in English.

use hotstep_runtime::{Reply, Request, Vm};

use super::calendar::MINUTE;

/// The abbreviation in the zone database, the offset in minutes, and the name.
type Known = (&'static str, i32, &'static str);

/// Those whose abbreviations `en-US` uses too.
const AMERICAN: &[Known] = &[
    ("UTC", 0, "Coordinated Universal Time"),
    ("GMT", 0, "Greenwich Mean Time"),
    ("AST", -240, "Atlantic Standard Time"),
    ("ADT", -180, "Atlantic Daylight Time"),
    ("EST", -300, "Eastern Standard Time"),
    ("EDT", -240, "Eastern Daylight Time"),
    ("CST", -360, "Central Standard Time"),
    ("CDT", -300, "Central Daylight Time"),
    ("MST", -420, "Mountain Standard Time"),
    ("MDT", -360, "Mountain Daylight Time"),
    ("PST", -480, "Pacific Standard Time"),
    ("PDT", -420, "Pacific Daylight Time"),
    ("AKST", -540, "Alaska Standard Time"),
    ("AKDT", -480, "Alaska Daylight Time"),
    ("HST", -600, "Hawaii-Aleutian Standard Time"),
];

const OTHERS: &[Known] = &[
    ("BST", 60, "British Summer Time"),
    ("IST", 60, "Irish Standard Time"),
    ("WET", 0, "Western European Standard Time"),
    ("WEST", 60, "Western European Summer Time"),
    ("CET", 60, "Central European Standard Time"),
    ("CEST", 120, "Central European Summer Time"),
    ("EET", 120, "Eastern European Standard Time"),
    ("EEST", 180, "Eastern European Summer Time"),
    ("MSK", 180, "Moscow Standard Time"),
    ("WAT", 60, "West Africa Standard Time"),
    ("CAT", 120, "Central Africa Time"),
    ("SAST", 120, "South Africa Standard Time"),
    ("EAT", 180, "East Africa Time"),
    ("IST", 120, "Israel Standard Time"),
    ("IDT", 180, "Israel Daylight Time"),
    ("PKT", 300, "Pakistan Standard Time"),
    ("IST", 330, "India Standard Time"),
    ("WIB", 420, "Western Indonesia Time"),
    ("CST", 480, "China Standard Time"),
    ("HKT", 480, "Hong Kong Standard Time"),
    ("JST", 540, "Japan Standard Time"),
    ("KST", 540, "Korean Standard Time"),
    ("AWST", 480, "Australian Western Standard Time"),
    ("ACST", 570, "Australian Central Standard Time"),
    ("ACDT", 630, "Australian Central Daylight Time"),
    ("AEST", 600, "Australian Eastern Standard Time"),
    ("AEDT", 660, "Australian Eastern Daylight Time"),
    ("NZST", 720, "New Zealand Standard Time"),
    ("NZDT", 780, "New Zealand Daylight Time"),
    ("NST", -210, "Newfoundland Standard Time"),
    ("NDT", -150, "Newfoundland Daylight Time"),
];

pub struct Zone {
    /// The milliseconds by which it is ahead of UTC.
    pub offset: f64,
    abbreviation: String,
}

impl Zone {
    fn ask(vm: &mut Vm, name: Option<String>, utc: f64) -> Option<Zone> {
        match vm.host().ask(Request::TimeZone { name, utc }) {
            Ok(Reply::TimeZone {
                offset,
                abbreviation,
            }) => Some(Zone {
                offset,
                abbreviation,
            }),
            _ => None,
        }
    }

    pub fn local(vm: &mut Vm, utc: f64) -> Zone {
        Zone::ask(vm, None, utc).unwrap_or_else(|| Zone {
            offset: vm.host().time_zone_offset(utc),
            abbreviation: String::new(),
        })
    }

    /// By its name in the zone database.
    pub fn named(vm: &mut Vm, name: &str, utc: f64) -> Option<Zone> {
        Zone::ask(vm, Some(name.to_owned()), utc)
    }

    fn find(&self, table: &[Known]) -> Option<Known> {
        let is_this = |known: &Known| {
            known.0 == self.abbreviation && f64::from(known.1) * MINUTE == self.offset
        };
        table.iter().copied().find(is_this)
    }

    /// The sign, the hours and the minutes.
    pub fn offset_parts(&self) -> (char, u32, u32) {
        let minutes = (self.offset.abs() / MINUTE) as u32;
        (
            if self.offset < 0.0 { '-' } else { '+' },
            minutes / 60,
            minutes % 60,
        )
    }

    pub fn long_offset(&self) -> String {
        let (sign, hours, minutes) = self.offset_parts();
        format!("GMT{sign}{hours:02}:{minutes:02}")
    }

    pub fn short_offset(&self) -> String {
        match self.offset_parts() {
            (sign, hours, 0) => format!("GMT{sign}{hours}"),
            (sign, hours, minutes) => format!("GMT{sign}{hours}:{minutes:02}"),
        }
    }

    /// One that is not known is named by its offset, as ICU does.
    pub fn long_name(&self) -> String {
        let known = self.find(AMERICAN).or_else(|| self.find(OTHERS));
        known.map_or_else(|| self.long_offset(), |(.., name)| name.to_owned())
    }

    pub fn short_name(&self) -> String {
        self.find(AMERICAN).map_or_else(
            || self.short_offset(),
            |(abbreviation, ..)| abbreviation.to_owned(),
        )
    }
}
