//! Reads dates: the specification's ISO format, and from where a text leaves that, the loose forms that V8 accepts.

use super::calendar::{Fields, HOURS};
use super::format::MONTHS;

/// Hours ahead of UTC.
const ZONES: [(&str, i64); 12] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];
/// Those of a number that count.
const DIGITS: usize = 9;
/// In minutes. V8 keeps an offset's seconds in 31 bits.
const MAX_OFFSET: i64 = i32::MAX as i64 / 60;

pub struct Parsed {
    pub fields: Fields,
    /// Minutes ahead of UTC; none for local time.
    pub offset: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'t> {
    /// With its number of digits.
    Number(i64, usize),
    Word(&'t str),
    Space,
    /// Any other character. A comment is its `(`.
    Mark(char),
    End,
}

fn is_space(character: char) -> bool {
    character.is_whitespace() && character != '\u{85}' || character == '\u{FEFF}'
}

/// The first token, and the rest.
fn split(text: &str) -> (Token<'_>, &str) {
    let until = |ends: fn(char) -> bool| text.split_at(text.find(ends).unwrap_or(text.len()));
    let mut characters = text.chars();
    match characters.next() {
        None | Some('\0') => (Token::End, ""),
        Some('0'..='9') => {
            let (digits, rest) = until(|it| !it.is_ascii_digit());
            let significant = digits.trim_start_matches('0').bytes().take(DIGITS);
            let value = significant.fold(0, |n, digit| 10 * n + i64::from(digit - b'0'));
            (Token::Number(value, digits.len()), rest)
        }
        Some(space) if is_space(space) => (Token::Space, characters.as_str()),
        Some('A'..) => {
            let (word, rest) = until(|it| it < 'A' || is_space(it));
            (Token::Word(word), rest)
        }
        Some(mark) => {
            let mut depth = i32::from(mark == '(');
            while depth > 0
                && let Some(inner) = characters.next().filter(|&it| it != '\0')
            {
                depth += i32::from(inner == '(') - i32::from(inner == ')');
            }
            (
                Token::Mark(mark),
                if depth > 0 { "" } else { characters.as_str() },
            )
        }
    }
}

#[derive(Default)]
struct Reader<'t> {
    rest: &'t str,
    is_iso: bool,
    has_number: bool,
    day: Vec<i64>,
    named_month: Option<i64>,
    /// Hours, minutes, seconds and milliseconds, as far as they are given.
    time: Vec<i64>,
    /// The hours that "am" or "pm" add.
    half_day: Option<i64>,
    /// The zone's sign, hours and minutes. Those may be yet to come.
    zone: Option<(i64, i64, Option<i64>)>,
}

pub fn parse(text: &str) -> Option<Parsed> {
    let text = text.to_ascii_lowercase();
    let mut reader = Reader {
        rest: &text,
        ..Reader::default()
    };
    if reader.iso_day().is_some() {
        reader.is_iso = match reader.peek() {
            Token::Word("t") => reader.iso_time().map(|()| true)?,
            Token::End => reader.zone.replace((1, 0, Some(0))).is_none(),
            _ => false,
        };
    }
    reader.has_number = !reader.day.is_empty();
    reader.loose()?;
    reader.finish()
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

impl<'t> Reader<'t> {
    fn peek(&self) -> Token<'t> {
        split(self.rest).0
    }

    fn next(&mut self) -> Token<'t> {
        let token;
        (token, self.rest) = split(self.rest);
        token
    }

    fn eat(&mut self, mark: char) -> bool {
        self.peek() == Token::Mark(mark) && self.next() != Token::End
    }

    fn sign(&mut self) -> Option<i64> {
        (self.eat('+').then_some(1)).or_else(|| self.eat('-').then_some(-1))
    }

    /// Takes a number, if it has so many digits and lies in the range.
    fn fixed(&mut self, digits: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        match split(self.rest) {
            (Token::Number(value, count), rest) if count == digits && range.contains(&value) => {
                self.rest = rest;
                Some(value)
            }
            _ => None,
        }
    }

    /// The digits after a decimal point, in thousandths.
    fn milliseconds(&mut self) -> Option<i64> {
        match self.next() {
            Token::Number(value, digits) => {
                Some(value * 1000 / 10_i64.pow(digits.min(DIGITS) as u32))
            }
            _ => None,
        }
    }

    /// What it has read stays read, even if the rest does not fit.
    fn iso_day(&mut self) -> Option<()> {
        let year = match self.sign() {
            Some(sign) => {
                sign * self
                    .fixed(6, 0..=999_999)
                    .filter(|&year| year != 0 || sign > 0)?
            }
            None => self.fixed(4, 0..=9999)?,
        };
        self.day.push(year);
        for most in [12, 31] {
            if self.eat('-') {
                let part = self.fixed(2, 1..=most)?;
                self.day.push(part);
            }
        }
        Some(())
    }

    fn iso_time(&mut self) -> Option<()> {
        self.next();
        let hours = self.fixed(2, 0..=24)?;
        require(self.eat(':'))?;
        self.time = vec![hours, self.fixed(2, 0..=59)?];
        if self.eat(':') {
            let seconds = self.fixed(2, 0..=59)?;
            self.time.push(seconds);
            if self.eat('.') {
                require(hours < 24 || matches!(self.peek(), Token::Number(0, _)))?;
                let milliseconds = self.milliseconds()?;
                self.time.push(milliseconds);
            }
        }
        if self.peek() == Token::Word("z") {
            self.next();
            self.zone = Some((1, 0, Some(0)));
        } else if let Some(sign) = self.sign() {
            let (hours, minutes) = match self.fixed(4, 0..=2359) {
                Some(both) => (both / 100, both % 100),
                None => {
                    let hours = self.fixed(2, 0..=23)?;
                    require(self.eat(':'))?;
                    (hours, self.fixed(2, 0..=59)?)
                }
            };
            self.zone = Some((sign, hours, Some(require(minutes < 60).and(Some(minutes))?)));
        }
        require(self.peek() == Token::End)
    }

    fn loose(&mut self) -> Option<()> {
        loop {
            let takes_offset = matches!(self.zone, Some((_, 0, Some(0)))) || !self.time.is_empty();
            match self.next() {
                Token::End => return Some(()),
                Token::Number(value, _) => self.number(value)?,
                Token::Word(word) => self.word(word)?,
                Token::Mark('+') if takes_offset => self.offset(1)?,
                Token::Mark('-') if takes_offset => self.offset(-1)?,
                Token::Mark('+' | '-' | ')') => require(!self.has_number)?,
                Token::Mark(_) | Token::Space => {}
            }
        }
    }

    fn number(&mut self, value: i64) -> Option<()> {
        self.has_number = true;
        let continues_time = matches!((self.time.len(), value), (1 | 2, ..60) | (3, ..1000));
        if self.eat(':') {
            self.time.push(value);
            if self.eat(':') {
                require(self.time.len() == 1)?;
                self.time.push(0);
            } else {
                self.eat('.');
            }
            return require(self.time.len() <= 4);
        }
        if self.eat('.') && continues_time {
            let milliseconds = self.milliseconds()?;
            self.time.extend([value, milliseconds]);
            self.time.resize(4, 0);
        } else if let (Some((_, _, minutes @ None)), ..60) = (&mut self.zone, value) {
            *minutes = Some(value);
        } else if continues_time {
            self.time.push(value);
            self.time.resize(4, 0);
            use Token::{End, Mark, Space, Word};
            require(matches!(
                self.peek(),
                End | Space | Word("z") | Mark('+' | '-')
            ))?;
        } else {
            self.day.push(value);
            self.eat('-');
        }
        require(self.day.len() <= 3)
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let is_month = |month: &&str| {
            word.get(..3)
                .is_some_and(|it| it.eq_ignore_ascii_case(month))
        };
        let zone = ZONES.iter().find(|zone| zone.0 == word);
        if let Some(month) = MONTHS.iter().position(is_month) {
            self.named_month = Some(month as i64 + 1);
            self.eat('-');
        } else if let Some(&(_, hours)) = zone.filter(|_| self.has_number) {
            self.zone = Some((-1, -hours, Some(0)));
        } else if matches!(word, "am" | "pm") && !self.time.is_empty() {
            self.half_day = Some(if word == "pm" { 12 } else { 0 });
        } else {
            // Unknown words, such as weekdays, may only come before the numbers.
            require(!self.has_number && !matches!(self.peek(), Token::Number(..)))?;
        }
        Some(())
    }

    /// `h`, `hh`, `hmm`, `hhmm` or `h:`.
    fn offset(&mut self, sign: i64) -> Option<()> {
        let (mut value, mut digits) = (0, 0);
        if let (Token::Number(number, count), rest) = split(self.rest) {
            (value, digits, self.rest) = (number, count, rest);
        }
        self.has_number = true;
        self.zone = Some(match digits {
            _ if self.peek() == Token::Mark(':') => (sign, value, None),
            1 | 2 => (sign, value, Some(0)),
            3 | 4 => (sign, value / 100, Some(value % 100)),
            _ => return None,
        });
        Some(())
    }

    fn finish(mut self) -> Option<Parsed> {
        let starts_with_year = self.is_iso || !(1..=31).contains(self.day.first()?);
        let [first, second, third] = [0, 1, 2].map(|index| *self.day.get(index).unwrap_or(&1));
        let (year, month, date) = match (self.named_month, starts_with_year) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let century = match year {
            0..50 if !self.is_iso => 2000,
            50..100 if !self.is_iso => 1900,
            _ => 0,
        };
        self.time.resize(4, 0);
        if let Some(half_day) = self.half_day {
            self.time[0] = require(self.time[0] <= 12).and(Some(self.time[0] % 12 + half_day))?;
        }
        require(matches!((month, date), (1..=12, 1..=31)))?;
        require(matches!(
            self.time[..],
            [0..24, 0..60, 0..60, 0..1000] | [24, 0, 0, 0]
        ))?;
        let mut fields = [year + century, month - 1, date, 0, 0, 0, 0];
        fields[HOURS..].copy_from_slice(&self.time);
        let offset =
            (self.zone).map(|(sign, hours, minutes)| sign * (60 * hours + minutes.unwrap_or(0)));
        require(offset.is_none_or(|it| it.abs() <= MAX_OFFSET))?;
        Some(Parsed {
            fields: fields.map(|it| it as f64),
            offset: offset.map(|it| it as f64),
        })
    }
}
