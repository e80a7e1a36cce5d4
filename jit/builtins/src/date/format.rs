//! Valid dates as text. The locale is en-US.

use super::calendar::{MINUTE, decompose, weekday};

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

pub fn utc(utc: f64, _: f64) -> String {
    let (weekday, month, day, year) = date_words(utc);
    format!("{weekday}, {day:02} {month} {year} {} GMT", clock(utc))
}

pub fn date(utc: f64, offset: f64) -> String {
    let (weekday, month, day, year) = date_words(utc + offset);
    format!("{weekday} {month} {day:02} {year}")
}

/// The host gives only offsets, so a zone is named as ICU names one that it does not know.
pub fn time(utc: f64, offset: f64) -> String {
    let (sign, minutes) = (
        if offset < 0.0 { '-' } else { '+' },
        (offset.abs() / MINUTE) as u32,
    );
    let (hours, minutes) = (minutes / 60, minutes % 60);
    let zone = match offset {
        0.0 => "Coordinated Universal Time".to_owned(),
        _ => format!("GMT{sign}{hours:02}:{minutes:02}"),
    };
    format!(
        "{} GMT{sign}{hours:02}{minutes:02} ({zone})",
        clock(utc + offset)
    )
}

pub fn date_and_time(utc: f64, offset: f64) -> String {
    format!("{} {}", date(utc, offset), time(utc, offset))
}

pub fn locale_date(utc: f64, offset: f64) -> String {
    let [year, month, day, ..] = fields(utc + offset);
    format!(
        "{}/{day}/{}",
        month + 1,
        if year > 0 { year } else { 1 - year }
    )
}

pub fn locale_time(utc: f64, offset: f64) -> String {
    let [.., hours, minutes, seconds, _] = fields(utc + offset);
    let half = if hours < 12 { "AM" } else { "PM" };
    format!("{}:{minutes:02}:{seconds:02} {half}", (hours + 11) % 12 + 1)
}

pub fn locale_date_and_time(utc: f64, offset: f64) -> String {
    format!("{}, {}", locale_date(utc, offset), locale_time(utc, offset))
}
