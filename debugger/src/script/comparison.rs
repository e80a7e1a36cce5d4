//! Decides the commonest conditions, such as `i === 5000 && n % 2 > 0`, by reading the frame.
//!
//! That takes less than a microsecond, and the evaluator's `fork` about a millisecond. It knows only comparisons of
//! numbers, which can run no code. For all else it has no answer, and the evaluator is asked.

/// Whether it holds, given a way to read a variable that is a number.
pub fn decide(condition: &str, mut read: impl FnMut(&str) -> Option<f64>) -> Option<bool> {
    // No short cut: a later part may hold an operator that binds less tightly.
    let mut parts = condition.split("&&");
    parts.try_fold(true, |holds, part| Some(holds & compare(part, &mut read)?))
}

fn compare(text: &str, read: &mut impl FnMut(&str) -> Option<f64>) -> Option<bool> {
    let in_operator = |c: char| matches!(c, '=' | '!' | '<' | '>');
    let (left, rest) = text.split_at(text.find(in_operator)?);
    let (operator, right) = rest.split_at(rest.find(|c| !in_operator(c))?);
    let (left, right) = (remainder(left, read)?, remainder(right, read)?);
    match operator {
        "==" | "===" => Some(left == right),
        "!=" | "!==" => Some(left != right),
        "<" => Some(left < right),
        "<=" => Some(left <= right),
        ">" => Some(left > right),
        ">=" => Some(left >= right),
        _ => None,
    }
}

fn remainder(text: &str, read: &mut impl FnMut(&str) -> Option<f64>) -> Option<f64> {
    match text.split_once('%') {
        Some((left, right)) => Some(operand(left, read)? % operand(right, read)?),
        None => operand(text, read),
    }
}

fn operand(text: &str, read: &mut impl FnMut(&str) -> Option<f64>) -> Option<f64> {
    let text = text.trim();
    match text.strip_prefix('-').unwrap_or(text).as_bytes() {
        // Octal, in sloppy code.
        [b'0', b'0'..=b'9', ..] => None,
        [b'0'..=b'9', ..] => text.parse().ok(),
        _ => read(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_seven(condition: &str) -> Option<bool> {
        decide(condition, |name| (name == "i").then_some(7.0))
    }

    #[test]
    fn comparisons_of_numbers_are_decided() {
        assert_eq!(with_seven("i===7 && i % 4 >= 3 && -1e3 < i"), Some(true));
        assert_eq!(with_seven("i != 7 && i > 0"), Some(false));
        assert_eq!(with_seven("i % 0 == i % 0"), Some(false));
    }

    #[test]
    fn all_else_is_left_to_the_evaluator() {
        let others = [
            "i",
            "i = 7",
            "i >> 1",
            "i == 010",
            "i == 0x7",
            "j > 1",
            "-i < 0",
            "i < 0 && i < 0 || i",
        ];
        assert_eq!(others.map(with_seven), [None; 8]);
    }
}
