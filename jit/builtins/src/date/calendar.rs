//! Time values, which are milliseconds since 1970, and the proleptic Gregorian calendar.

use hotstep_runtime::Vm;

pub const MINUTE: f64 = 60_000.0;
pub const HOUR: f64 = 60.0 * MINUTE;
pub const DAY: f64 = 24.0 * HOUR;
const MAX_TIME: f64 = 1e8 * DAY;
/// Beyond this no day of the month brings a date back into range, and integers cannot overflow.
const MAX_YEAR: f64 = 1e9;

/// The calendar repeats every 400 years. Counted from March, a year has its leap day last.
const DAYS_PER_ERA: i64 = 146_097;
const DAYS_FROM_MARCH_0000_TO_1970: i64 = 719_468;

/// A date's parts, in the order in which the constructor takes them. Months count from 0.
pub type Fields = [f64; 7];

pub const YEAR: usize = 0;
pub const MONTH: usize = 1;
pub const DATE: usize = 2;
pub const HOURS: usize = 3;
pub const MINUTES: usize = 4;
pub const SECONDS: usize = 5;
pub const MILLISECONDS: usize = 6;

fn days_before_year(year_of_era: i64) -> i64 {
    year_of_era * 365 + year_of_era / 4 - year_of_era / 100
}

fn days_before_month(month_from_march: i64) -> i64 {
    (153 * month_from_march + 2) / 5
}

/// The fields may be out of their ranges; the result is not clipped.
pub fn compose(fields: Fields) -> f64 {
    let [year, month, date, hours, minutes, seconds, milliseconds] = fields.map(f64::trunc);
    let year = year + ((month - 2.0) / 12.0).floor();
    if !fields.iter().all(|field| field.is_finite()) || year.abs() > MAX_YEAR {
        return f64::NAN;
    }
    let (year, month) = (year as i64, (month - 2.0).rem_euclid(12.0) as i64);
    let days = year.div_euclid(400) * DAYS_PER_ERA
        + days_before_year(year.rem_euclid(400))
        + days_before_month(month)
        - DAYS_FROM_MARCH_0000_TO_1970;
    let time = hours * HOUR + minutes * MINUTE + seconds * 1000.0 + milliseconds;
    (days as f64 + date - 1.0) * DAY + time
}

/// `time` is finite.
pub fn decompose(time: f64) -> Fields {
    let (time, day) = (time as i64, DAY as i64);
    let (days, rest) = (
        time.div_euclid(day) + DAYS_FROM_MARCH_0000_TO_1970,
        time.rem_euclid(day),
    );
    let day_of_era = days.rem_euclid(DAYS_PER_ERA);
    let leap_days = day_of_era / 1460 - day_of_era / 36_524 + day_of_era / (DAYS_PER_ERA - 1);
    let year_of_era = (day_of_era - leap_days) / 365;
    let day_of_year = day_of_era - days_before_year(year_of_era);
    let month = (5 * day_of_year + 2) / 153;
    [
        days.div_euclid(DAYS_PER_ERA) * 400 + year_of_era + (month + 2) / 12,
        (month + 2) % 12,
        day_of_year - days_before_month(month) + 1,
        rest / 3_600_000,
        rest / 60_000 % 60,
        rest / 1000 % 60,
        rest % 1000,
    ]
    .map(|field| field as f64)
}

/// Sunday is 0.
pub fn weekday(time: f64) -> f64 {
    ((time as i64).div_euclid(DAY as i64) + 4).rem_euclid(7) as f64
}

/// <https://tc39.es/ecma262/#sec-timeclip>
pub fn clip(time: f64) -> f64 {
    if time.abs() <= MAX_TIME {
        time.trunc() + 0.0
    } else {
        f64::NAN
    }
}

/// A local time that is skipped or repeated is read by the offset from before the change.
pub fn local_to_utc(vm: &mut Vm, local: f64) -> f64 {
    if local.is_nan() || local.abs() > MAX_TIME + DAY {
        return f64::NAN;
    }
    let before = vm.host().time_zone_offset(local - DAY);
    let after = vm.host().time_zone_offset(local - before);
    if before != after && vm.host().time_zone_offset(local - after) == after {
        return local - after;
    }
    local - before
}
