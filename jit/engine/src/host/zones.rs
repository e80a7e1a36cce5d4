//! Time zones, from the system's database.

use hotstep_runtime::{HostError, Reply};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

#[derive(Default)]
pub struct Zones {
    local: Option<TimeZone>,
}

/// The calendar repeats every 400 years, and jiff's ends in 9999.
fn instant(utc: f64) -> Timestamp {
    const CYCLE: i64 = 146_097 * 86_400;
    let (seconds, last) = ((utc / 1000.0).floor() as i64, Timestamp::MAX.as_second());
    let seconds = if seconds > last {
        last - (last - seconds).rem_euclid(CYCLE)
    } else {
        seconds
    };
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MIN)
}

fn milliseconds(offset: Offset) -> f64 {
    f64::from(offset.seconds()) * 1000.0
}

impl Zones {
    fn local(&mut self) -> &TimeZone {
        self.local.get_or_insert_with(TimeZone::system)
    }

    pub fn local_offset(&mut self, utc: f64) -> f64 {
        milliseconds(self.local().to_offset(instant(utc)))
    }

    pub fn describe(&mut self, name: Option<&str>, utc: f64) -> Result<Reply, HostError> {
        let zone = match name {
            None if self.local().is_unknown() => TimeZone::UTC,
            None => self.local().clone(),
            Some(name) => TimeZone::get(name).map_err(|error| HostError {
                code: "ENOENT".to_owned(),
                message: error.to_string(),
            })?,
        };
        let info = zone.to_offset_info(instant(utc));
        Ok(Reply::TimeZone {
            offset: milliseconds(info.offset()),
            abbreviation: info.abbreviation().to_owned(),
        })
    }
}
