//! Reads dates: the specification's ISO format, and failing that, the loose forms that V8 accepts.

use super::calendar::{DATE, Fields, HOURS, MILLISECONDS, MINUTES, MONTH, SECONDS, YEAR};
use super::format::MONTHS;

/// Hours ahead of UTC.
const ZONES: [(&str, f64); 12] = [
    ("z", 0.0),
    ("ut", 0.0),
    ("utc", 0.0),
    ("gmt", 0.0),
    ("edt", -4.0),
    ("est", -5.0),
    ("cdt", -5.0),
    ("cst", -6.0),
    ("mdt", -6.0),
    ("mst", -7.0),
    ("pdt", -7.0),
    ("pst", -8.0),
];

pub struct Parsed {
    pub fields: Fields,
    /// Minutes ahead of UTC; none for local time.
    pub offset: Option<f64>,
}

pub fn parse(text: &str) -> Option<Parsed> {
    let text = text.to_ascii_lowercase();
    let parsed = Cursor(text.as_bytes())
        .iso()
        .or_else(|| Legacy::default().parse(Cursor(text.as_bytes())))?;
    let [_, month, date, hours, minutes, seconds, milliseconds] = parsed.fields;
    let is_valid = (0.0..12.0).contains(&month)
        && (1.0..=31.0).contains(&date)
        && minutes.max(seconds) < 60.0
        && (hours < 24.0 || (hours == 24.0 && minutes + seconds + milliseconds == 0.0));
    is_valid.then_some(parsed)
}

struct Cursor<'a>(&'a [u8]);

fn value(digits: &[u8]) -> f64 {
    digits
        .iter()
        .fold(0.0, |n, digit| 10.0 * n + f64::from(digit - b'0'))
}

impl<'a> Cursor<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        self.0
            .strip_prefix(&[byte])
            .map(|rest| self.0 = rest)
            .is_some()
    }

    fn take(&mut self, wanted: fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self
            .0
            .split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        taken
    }

    fn sign(&mut self) -> Option<f64> {
        self.eat(b'+')
            .then_some(1.0)
            .or_else(|| self.eat(b'-').then_some(-1.0))
    }

    fn fixed(&mut self, length: usize) -> Option<f64> {
        let (digits, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        digits.iter().all(u8::is_ascii_digit).then(|| value(digits))
    }

    /// The digits after a decimal point, in thousandths.
    fn milliseconds(&mut self) -> Option<f64> {
        let digits = self.take(u8::is_ascii_digit);
        (!digits.is_empty()).then(|| value(&[digits, b"00"].concat()[..3]))
    }

    fn iso(mut self) -> Option<Parsed> {
        let mut fields = [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
        fields[YEAR] = match self.sign() {
            Some(sign) => sign * self.fixed(6).filter(|&year| year != 0.0 || sign > 0.0)?,
            None => self.fixed(4)?,
        };
        if self.eat(b'-') {
            fields[MONTH] = self.fixed(2)? - 1.0;
            if self.eat(b'-') {
                fields[DATE] = self.fixed(2)?;
            }
        }
        let mut offset = Some(0.0);
        if self.eat(b't') {
            fields[HOURS] = self.fixed(2)?;
            fields[MINUTES] = self.eat(b':').then(|| self.fixed(2))??;
            if self.eat(b':') {
                fields[SECONDS] = self.fixed(2)?;
                if self.eat(b'.') {
                    fields[MILLISECONDS] = self.milliseconds()?;
                }
            }
            if let Some(sign) = self.sign() {
                let hours = self.fixed(2).filter(|&hours| hours < 24.0)?;
                self.eat(b':');
                offset =
                    Some(sign * (60.0 * hours + self.fixed(2).filter(|&minutes| minutes < 60.0)?));
            } else if !self.eat(b'z') {
                offset = None;
            }
        }
        self.0.is_empty().then_some(Parsed { fields, offset })
    }

    fn skip_comment(&mut self) {
        let mut depth = 1;
        while depth > 0
            && let Some(&byte) = self.0.split_off_first()
        {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
        }
    }
}

/// What has been read of a date in no fixed format.
#[derive(Default)]
struct Legacy {
    day: Vec<f64>,
    named_month: Option<f64>,
    /// Hours, minutes, seconds and milliseconds, as far as they are given.
    time: Vec<f64>,
    /// The hours that "am" or "pm" add.
    half_day: Option<f64>,
    offset: Option<f64>,
}

impl Legacy {
    fn parse(mut self, mut text: Cursor) -> Option<Parsed> {
        while let Some(&next) = text.0.first() {
            let has_number = !self.day.is_empty() || !self.time.is_empty();
            if next.is_ascii_digit() {
                self.number(&mut text)?;
            } else if next.is_ascii_alphabetic() {
                // Unknown words, such as weekdays, may only come before the numbers.
                let is_known = self.word(text.take(u8::is_ascii_alphabetic));
                if !is_known && (has_number || text.0.first().is_some_and(u8::is_ascii_digit)) {
                    return None;
                }
            } else if (self.offset == Some(0.0) || !self.time.is_empty())
                && let Some(sign) = text.sign()
            {
                self.offset = Some(sign * Legacy::zone_offset(&mut text)?);
            } else if text.eat(b'(') {
                text.skip_comment();
            } else if has_number && matches!(next, b'+' | b'-' | b')') {
                return None;
            } else {
                text.eat(next);
            }
        }
        self.finish()
    }

    fn number(&mut self, text: &mut Cursor) -> Option<()> {
        let number = value(text.take(u8::is_ascii_digit));
        if !text.eat(b':') {
            self.day.push(number);
            text.eat(b'-');
            return (self.day.len() <= 3).then_some(());
        }
        if !self.time.is_empty() {
            return None;
        }
        self.time = vec![number, value(text.take(u8::is_ascii_digit))];
        if text.eat(b':') {
            self.time.push(value(text.take(u8::is_ascii_digit)));
            if text.eat(b'.') {
                self.time.push(text.milliseconds()?);
            }
        }
        Some(())
    }

    fn word(&mut self, word: &[u8]) -> bool {
        let is_month = |month: &&str| {
            word.get(..3)
                .is_some_and(|start| start.eq_ignore_ascii_case(month.as_bytes()))
        };
        if let Some(month) = MONTHS.iter().position(is_month) {
            self.named_month = Some(month as f64 + 1.0);
        } else if let Some((_, hours)) = ZONES.iter().find(|zone| zone.0.as_bytes() == word) {
            self.offset = Some(60.0 * hours);
        } else if matches!(word, b"am" | b"pm") && !self.time.is_empty() {
            self.half_day = Some(if word == b"pm" { 12.0 } else { 0.0 });
        } else {
            return false;
        }
        true
    }

    /// `h`, `hh`, `hmm`, `hhmm` or `h:mm`, in minutes.
    fn zone_offset(text: &mut Cursor) -> Option<f64> {
        let digits = text.take(u8::is_ascii_digit);
        let (hours, minutes) = match digits.len() {
            _ if text.eat(b':') => (digits, text.take(u8::is_ascii_digit)),
            1 | 2 => (digits, &[][..]),
            length @ (3 | 4) => digits.split_at(length - 2),
            _ => return None,
        };
        Some(60.0 * value(hours) + value(minutes))
    }

    fn finish(mut self) -> Option<Parsed> {
        let starts_with_year = !(1.0..=31.0).contains(self.day.first()?);
        self.day.resize(3, 1.0);
        let [first, second, third] = self.day[..] else {
            return None;
        };
        let (year, month, date) = match (self.named_month, starts_with_year) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let century = match year {
            ..50.0 => 2000.0,
            50.0..100.0 => 1900.0,
            _ => 0.0,
        };
        let mut fields = [year + century, month - 1.0, date, 0.0, 0.0, 0.0, 0.0];
        fields[HOURS..][..self.time.len()].copy_from_slice(&self.time);
        if let Some(half_day) = self.half_day {
            fields[HOURS] = Some(fields[HOURS]).filter(|&hours| hours <= 12.0)? % 12.0 + half_day;
        }
        Some(Parsed {
            fields,
            offset: self.offset,
        })
    }
}
