//! Hit conditions. A session only lets a number of hits pass, so that number is worked out again at each stop.

use std::str::FromStr;

/// The hits that stop: those from `first` to `last` that are a multiple of `every`.
#[derive(Clone, Copy, PartialEq)]
pub struct HitCondition {
    first: u64,
    last: u64,
    every: u64,
}

impl HitCondition {
    pub const ANY: HitCondition = HitCondition {
        first: 1,
        last: u64::MAX,
        every: 1,
    };

    /// Whether it holds for every hit after the first for which it does.
    pub fn is_lasting(self) -> bool {
        (self.last, self.every) == (u64::MAX, 1)
    }

    /// How many hits to let pass after so many.
    pub fn to_ignore(self, hits: u64) -> u64 {
        let next = self
            .first
            .max(hits + 1)
            .checked_next_multiple_of(self.every);
        next.filter(|&next| next <= self.last)
            .map_or(u64::MAX, |next| next - hits - 1)
    }
}

impl FromStr for HitCondition {
    type Err = String;

    fn from_str(text: &str) -> Result<HitCondition, String> {
        let wrong =
            || format!("the hit condition `{text}` is not a number after ==, >=, >, <=, < or %");
        let (operator, number) =
            text.split_at(text.find(|c: char| c.is_ascii_digit()).ok_or_else(wrong)?);
        let number: u64 = number.trim().parse().map_err(|_| wrong())?;
        let (first, last, every) = match operator.trim() {
            "" | "=" | "==" | "===" => (number, number, 1),
            ">=" => (number, u64::MAX, 1),
            ">" => (number.saturating_add(1), u64::MAX, 1),
            "<=" => (1, number, 1),
            "<" => (1, number.saturating_sub(1), 1),
            "%" if number > 0 => (1, u64::MAX, number),
            _ => return Err(wrong()),
        };
        Ok(HitCondition { first, last, every })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stops(text: &str) -> Vec<u64> {
        let condition: HitCondition = text.parse().unwrap();
        let next = |&hits: &u64| condition.to_ignore(hits).checked_add(hits + 1);
        let all = std::iter::successors(Some(0), next).skip(1);
        all.take_while(|&hit| hit <= 6).collect()
    }

    #[test]
    fn each_operator_picks_its_hits() {
        assert_eq!(stops("3"), [3]);
        assert_eq!(stops(">= 5"), [5, 6]);
        assert_eq!(stops(">5"), [6]);
        assert_eq!(stops("< 3"), [1, 2]);
        assert_eq!(stops("% 2"), [2, 4, 6]);
        assert!("% 0".parse::<HitCondition>().is_err());
    }
}
