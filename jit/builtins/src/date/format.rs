//! Valid dates as text.

use hotstep_runtime::Vm;

use super::Zone;
use super::calendar::{decompose, weekday};

const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
pub const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

fn fields(time: f64) -> [i32; 7] {
    decompose(time).map(|field| field as i32)
}

/// The weekday, the month, the day and the year.
fn date_words(time: f64) -> (&'static str, &'static str, i32, String) {
    let [year, month, day, ..] = fields(time);
    let year = format!("{}{:04}", if year < 0 { "-" } else { "" }, year.abs());
    (
        WEEKDAYS[weekday(time) as usize],
        MONTHS[month as usize],
        day,
        year,
    )
}

fn clock(time: f64) -> String {
    let [.., hours, minutes, seconds, _] = fields(time);
    format!("{hours:02}:{minutes:02}:{seconds:02}")
}

pub fn iso(utc: f64) -> String {
    let [year, month, day, .., milliseconds] = fields(utc);
    let year = match year {
        0..=9999 => format!("{year:04}"),
        _ => format!("{year:+07}"),
    };
    format!(
        "{year}-{:02}-{day:02}T{}.{milliseconds:03}Z",
        month + 1,
        clock(utc)
    )
}

pub fn utc(_: &mut Vm, utc: f64) -> String {
    let (weekday, month, day, year) = date_words(utc);
    format!("{weekday}, {day:02} {month} {year} {} GMT", clock(utc))
}

pub fn date(vm: &mut Vm, utc: f64) -> String {
    let (weekday, month, day, year) = date_words(utc + vm.host().time_zone_offset(utc));
    format!("{weekday} {month} {day:02} {year}")
}

pub fn time(vm: &mut Vm, utc: f64) -> String {
    let zone = Zone::local(vm, utc);
    let ((sign, hours, minutes), name) = (zone.offset_parts(), zone.long_name());
    format!(
        "{} GMT{sign}{hours:02}{minutes:02} ({name})",
        clock(utc + zone.offset)
    )
}

pub fn date_and_time(vm: &mut Vm, utc: f64) -> String {
    format!("{} {}", date(vm, utc), time(vm, utc))
}
