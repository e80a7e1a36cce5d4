//! `toLocaleString` of numbers and BigInts: plain, as a percentage or as money, in full or compact.

use hotstep_runtime::{JsResult, Value, ValueExt, Vm};

use super::Options;
use crate::number::{Decimal, group_digits};

/// The currencies that have a symbol. The others go by their codes.
const SYMBOLS: &[(&str, &str)] = &[
    ("USD", "$"),
    ("EUR", "€"),
    ("GBP", "£"),
    ("JPY", "¥"),
    ("INR", "₹"),
    ("KRW", "₩"),
    ("ILS", "₪"),
    ("VND", "₫"),
    ("CNY", "CN¥"),
    ("CAD", "CA$"),
    ("AUD", "A$"),
    ("NZD", "NZ$"),
    ("MXN", "MX$"),
    ("HKD", "HK$"),
    ("BRL", "R$"),
];
const WITHOUT_CENTS: &[&str] = &["JPY", "KRW", "VND", "CLP", "ISK"];
/// For each power of a thousand, the short and the long word.
const MAGNITUDES: [[&str; 2]; 5] = [
    ["", ""],
    ["K", " thousand"],
    ["M", " million"],
    ["B", " billion"],
    ["T", " trillion"],
];

/// The least and the most digits.
#[derive(Clone, Copy)]
enum Precision {
    Fraction(i32, i32),
    Significant(i32, i32),
    /// A whole number, unless that has only one digit.
    Compact,
}

impl Precision {
    /// `usual` is for the digits after the point.
    fn read(
        vm: &mut Vm,
        options: Options,
        usual: (i32, i32),
        is_compact: bool,
    ) -> JsResult<Precision> {
        let mut bounds = |what: &str, range: std::ops::RangeInclusive<i32>| {
            let least = options.count(vm, &format!("minimum{what}Digits"), range.clone())?;
            let range = least.unwrap_or(*range.start())..=*range.end();
            Ok((
                least,
                options.count(vm, &format!("maximum{what}Digits"), range)?,
            ))
        };
        Ok(
            match (bounds("Fraction", 0..=100)?, bounds("Significant", 1..=21)?) {
                ((None, None), (None, None)) if is_compact => Precision::Compact,
                ((least, most), (None, None)) => {
                    let least = least.unwrap_or(usual.0.min(most.unwrap_or(usual.0)));
                    Precision::Fraction(least, most.unwrap_or(usual.1.max(least)))
                }
                (_, (least, most)) => {
                    Precision::Significant(least.unwrap_or(1), most.unwrap_or(21))
                }
            },
        )
    }

    fn write(self, decimal: Decimal) -> String {
        let (decimal, least, most) = match self {
            Precision::Fraction(least, most) => (decimal, least, most),
            Precision::Compact if decimal.exponent() > 0 => (decimal, 0, 0),
            Precision::Compact => return Precision::Significant(1, 2).write(decimal),
            Precision::Significant(least, most) => {
                let rounded = decimal.rounded(most);
                let whole = rounded.exponent() + 1;
                (rounded, (least - whole).max(0), (most - whole).max(0))
            }
        };
        let mut text = decimal.fixed(most);
        let zeros = text
            .bytes()
            .rev()
            .take((most - least) as usize)
            .take_while(|&digit| digit == b'0');
        text.truncate(text.len() - zeros.count());
        text.trim_end_matches('.').to_owned()
    }
}

/// What stands before an amount of the currency, and how many decimals that has.
fn currency(vm: &mut Vm, options: Options) -> JsResult<(String, i32)> {
    let Some(code) = options.text(vm, "currency")? else {
        return Err(vm.type_error("Currency code is required with currency style."));
    };
    if code.len() != 3 || !code.bytes().all(|letter| letter.is_ascii_alphabetic()) {
        return Err(vm.range_error(format!("Invalid currency code : {code}")));
    }
    let code = code.to_ascii_uppercase();
    let display = options.choice(vm, "currencyDisplay", &["symbol", "narrowSymbol", "code"])?;
    let symbol = match (SYMBOLS.iter().find(|(known, _)| *known == code), display) {
        (None, _) | (_, Some("code")) => format!("{code}\u{A0}"),
        (Some((_, symbol)), Some("narrowSymbol")) if code != "BRL" => {
            symbol.trim_start_matches(char::is_uppercase).to_owned()
        }
        (Some((_, symbol)), _) => (*symbol).to_owned(),
    };
    Ok((
        symbol,
        if WITHOUT_CENTS.contains(&code.as_str()) {
            0
        } else {
            2
        },
    ))
}

/// `number` is a number or a BigInt.
pub fn format(vm: &mut Vm, number: Value, options: Value) -> JsResult<Value> {
    let options = Options::new(vm, options)?;
    let style = options.choice(vm, "style", &["decimal", "percent", "currency"])?;
    let is_compact = options.choice(vm, "notation", &["standard", "compact"])? == Some("compact");
    let (before, after, usual) = match style {
        Some("currency") => {
            currency(vm, options).map(|(symbol, cents)| (symbol, "", (cents, cents)))?
        }
        Some("percent") => (String::new(), "%", (0, 0)),
        _ => (String::new(), "", (0, 3)),
    };
    let least_whole = options
        .count(vm, "minimumIntegerDigits", 1..=21)?
        .unwrap_or(1) as usize;
    let precision = Precision::read(
        vm,
        options,
        if is_compact { (0, 0) } else { usual },
        is_compact,
    )?;
    let is_long = options.choice(vm, "compactDisplay", &["short", "long"])? == Some("long");
    let is_grouped = options.flag(vm, "useGrouping")? != Some(false);
    let signs = options.choice(
        vm,
        "signDisplay",
        &["auto", "never", "always", "exceptZero", "negative"],
    )?;

    let (is_negative, decimal) = match (number.as_bigint(), number.as_number().unwrap_or(0.0)) {
        (Some(n), _) => (n.is_negative(), Ok(Decimal::whole(&n.to_string()))),
        (_, n) if n.is_nan() => (false, Err("NaN")),
        (_, n) => (
            n.is_sign_negative(),
            n.is_finite().then(|| Decimal::shortest(n)).ok_or("∞"),
        ),
    };
    let digits = decimal.map_or_else(str::to_owned, |decimal| {
        let decimal = decimal.scaled(if after == "%" { 2 } else { 0 });
        let last = if is_compact { MAGNITUDES.len() - 1 } else { 0 };
        let whole_length = |text: &str| text.find('.').unwrap_or(text.len());
        let in_thousands =
            |power: usize| precision.write(decimal.clone().scaled(-3 * power as i32));
        let power = (0..last)
            .find(|&power| whole_length(&in_thousands(power)) <= 3)
            .unwrap_or(last);
        let text = in_thousands(power);
        let (whole, fraction) = text.split_at(whole_length(&text));
        let whole = format!("{whole:0>least_whole$}");
        let is_grouped = is_grouped && !(is_compact && whole.len() <= 4);
        let whole = if is_grouped {
            group_digits(&whole, ',')
        } else {
            whole
        };
        whole + fraction + MAGNITUDES[power][usize::from(is_long)]
    });
    let before = if digits.starts_with(|first: char| first.is_ascii_digit()) {
        &before
    } else {
        before.trim_end()
    };
    let is_zero = !digits.contains(|digit| matches!(digit, '1'..='9' | '∞'));
    let sign = match signs {
        Some("never") => "",
        Some("exceptZero" | "negative") if is_zero => "",
        _ if is_negative => "-",
        Some("always" | "exceptZero") => "+",
        _ => "",
    };
    Ok(vm.string(&format!("{sign}{before}{digits}{after}")).value())
}
