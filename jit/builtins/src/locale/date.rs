//! `toLocaleString`, `toLocaleDateString` and `toLocaleTimeString` of dates.

use hotstep_runtime::{JsResult, Value, Vm};

use super::Options;
use crate::date::{Zone, decompose, weekday};

const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const NUMBERS: &[&str] = &["numeric", "2-digit"];
const WORDS: &[&str] = &["long", "short", "narrow"];
const STYLES: &[&str] = &["full", "long", "medium", "short"];

/// What a method shows when the options name no part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shows {
    Date,
    Time,
    Both,
}

/// How each part is written, in the options' words; none if it is left out.
type Width = Option<&'static str>;

struct Parts {
    weekday: Width,
    year: Width,
    month: Width,
    day: Width,
    hour: Width,
    minute: Width,
    second: Width,
    fraction_digits: Option<i32>,
    zone: Width,
    /// The first and the last hour of the clock.
    cycle: &'static str,
}

fn number(n: i32, width: Width) -> Option<String> {
    width.map(|width| match width {
        "2-digit" => format!("{:02}", n % 100),
        _ => n.to_string(),
    })
}

fn word(word: &str, width: Width) -> Option<String> {
    width.map(|width| match width {
        "narrow" => word[..1].to_owned(),
        "short" => word[..3].to_owned(),
        _ => word.to_owned(),
    })
}

fn join<const N: usize>(parts: [Option<String>; N], separator: &str) -> Option<String> {
    parts
        .into_iter()
        .flatten()
        .reduce(|text, part| text + separator + &part)
}

impl Parts {
    fn read(vm: &mut Vm, options: Options, shows: Shows) -> JsResult<Parts> {
        let cycle = options.choice(vm, "hourCycle", &["h11", "h12", "h23", "h24"])?;
        let mut parts = Parts {
            cycle: match options.flag(vm, "hour12")? {
                Some(false) => "h23",
                Some(true) => "h12",
                None => cycle.unwrap_or("h12"),
            },
            weekday: options.choice(vm, "weekday", WORDS)?,
            year: options.choice(vm, "year", NUMBERS)?,
            month: options.choice(
                vm,
                "month",
                &["numeric", "2-digit", "long", "short", "narrow"],
            )?,
            day: options.choice(vm, "day", NUMBERS)?,
            hour: options.choice(vm, "hour", NUMBERS)?,
            minute: options.choice(vm, "minute", NUMBERS)?,
            second: options.choice(vm, "second", NUMBERS)?,
            fraction_digits: options.count(vm, "fractionalSecondDigits", 1..=3)?,
            zone: options.choice(
                vm,
                "timeZoneName",
                &["long", "short", "longOffset", "shortOffset"],
            )?,
        };
        let numeric = Some("numeric");
        let has_date = parts
            .weekday
            .or(parts.year)
            .or(parts.month)
            .or(parts.day)
            .is_some();
        let has_time = parts.hour.or(parts.minute).or(parts.second).is_some()
            || parts.fraction_digits.is_some();
        let styles = (
            options.choice(vm, "dateStyle", STYLES)?,
            options.choice(vm, "timeStyle", STYLES)?,
        );
        match (styles, shows) {
            ((None, None), _) => {
                if shows == Shows::Date && !has_date
                    || shows == Shows::Both && !has_date && !has_time
                {
                    (parts.year, parts.month, parts.day) = (numeric, numeric, numeric);
                }
                if shows == Shows::Time && !has_time
                    || shows == Shows::Both && !has_date && !has_time
                {
                    (parts.hour, parts.minute, parts.second) = (numeric, numeric, numeric);
                }
            }
            ((_, Some(_)), Shows::Date) => return Err(vm.type_error("Invalid option : timeStyle")),
            ((Some(_), _), Shows::Time) => return Err(vm.type_error("Invalid option : dateStyle")),
            _ if has_date || has_time => return Err(vm.type_error("Invalid option : option")),
            ((date, time), _) => parts.apply_styles(date, time),
        }
        Ok(parts)
    }

    fn apply_styles(&mut self, date: Width, time: Width) {
        let numeric = Some("numeric");
        if let Some(style) = date {
            self.weekday = (style == "full").then_some("long");
            self.day = numeric;
            (self.month, self.year) = match style {
                "short" => (numeric, Some("2-digit")),
                "medium" => (Some("short"), numeric),
                _ => (Some("long"), numeric),
            };
        }
        if let Some(style) = time {
            (self.hour, self.minute, self.second) =
                (numeric, numeric, numeric.filter(|_| style != "short"));
            self.zone = match style {
                "full" => Some("long"),
                "long" => Some("short"),
                _ => None,
            };
        }
    }

    fn date(&self, reading: f64) -> Option<String> {
        let [year, month, day, ..] = decompose(reading).map(|field| field as i32);
        let (year, day) = (
            number(if year > 0 { year } else { 1 - year }, self.year),
            number(day, self.day),
        );
        let weekday = word(WEEKDAYS[weekday(reading) as usize], self.weekday);
        let date = match self.month {
            None => return join([day, year, weekday], " "),
            Some("numeric" | "2-digit") => join([number(month + 1, self.month), day, year], "/"),
            _ => {
                let separator = if day.is_some() { ", " } else { " " };
                join(
                    [
                        join([word(MONTHS[month as usize], self.month), day], " "),
                        year,
                    ],
                    separator,
                )
            }
        };
        join([weekday, date], ", ")
    }

    fn time(&self, reading: f64) -> Option<String> {
        let [.., hour, minute, second, milliseconds] = decompose(reading).map(|field| field as i32);
        let (on_clock, has_halves) = match self.cycle {
            "h11" => (hour % 12, true),
            "h12" => ((hour + 11) % 12 + 1, true),
            "h23" => (hour, false),
            _ => ((hour + 23) % 24 + 1, false),
        };
        let padded_if =
            |width: Width, is_padded| width.map(|_| if is_padded { "2-digit" } else { "numeric" });
        let clock = [
            number(
                on_clock,
                padded_if(self.hour, !has_halves || self.hour == Some("2-digit")),
            ),
            number(
                minute,
                padded_if(self.minute, self.hour.or(self.second).is_some()),
            ),
            number(second, padded_if(self.second, self.minute.is_some())),
        ];
        let fraction = self
            .fraction_digits
            .map(|digits| format!("{milliseconds:03}")[..digits as usize].to_owned());
        let half = self
            .hour
            .filter(|_| has_halves)
            .map(|_| if hour < 12 { "AM" } else { "PM" }.to_owned());
        join([join([join(clock, ":"), fraction], "."), half], " ")
    }
}

/// `utc` is a valid time value.
pub fn format(vm: &mut Vm, utc: f64, options: Value, shows: Shows) -> JsResult<String> {
    let options = Options::new(vm, options)?;
    let zone = match options.text(vm, "timeZone")? {
        None => Zone::local(vm, utc),
        Some(name) => Zone::named(vm, &name, utc)
            .ok_or_else(|| vm.range_error(format!("Invalid time zone specified: {name}")))?,
    };
    let (parts, reading) = (Parts::read(vm, options, shows)?, utc + zone.offset);
    let zone = parts.zone.map(|width| match width {
        "long" => zone.long_name(),
        "short" => zone.short_name(),
        "longOffset" => zone.long_offset(),
        _ => zone.short_offset(),
    });
    let separator = if parts.month == Some("long") {
        " at "
    } else {
        ", "
    };
    let time = join([parts.time(reading), zone], " ");
    let is_weekday_alone = parts.year.or(parts.month).or(parts.day).is_none();
    Ok(join(
        [parts.date(reading), time],
        if is_weekday_alone { " " } else { separator },
    )
    .unwrap_or_default())
}
