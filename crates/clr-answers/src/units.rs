//! Units, in one spelling each. They are compared and never converted.

use crate::{
    lexer::{Token, Word},
    parse_expr::Parser,
};

/// Each row is a unit's spellings, without a plural `s`.
#[rustfmt::skip]
const UNITS: [&[&str]; 37] = [
    &["th", "st", "nd", "rd"],
    &["m", "meter", "metre"], &["cm", "centimeter", "centimetre"], &["mm", "millimeter", "millimetre"],
    &["km", "kilometer", "kilometre"], &["nm", "nanometer", "nanometre"], &["in", "inch", "inche"],
    &["ft", "foot", "feet"], &["yd", "yard"], &["mi", "mile"], &["g", "gram"], &["kg", "kilogram"],
    &["mg", "milligram"], &["lb", "pound"], &["oz", "ounce"], &["L", "l", "liter", "litre"],
    &["mL", "ml", "milliliter", "millilitre"], &["gal", "gallon"], &["s", "sec", "second"], &["ms", "millisecond"],
    &["min", "minute"], &["h", "hr", "hour"], &["yr", "year"], &["dollar", "usd"], &["euro", "eur"], &["degree", "deg"],
    &["rad", "radian"], &["C", "celsius", "celsiu"], &["F", "fahrenheit"], &["N", "newton"], &["J", "joule"],
    &["W", "watt"], &["V", "volt"], &["K", "kelvin"], &["Hz", "hertz"], &["mi/h", "mph"], &["km/h", "kph", "kmh"],
];

/// Words that would change or qualify the number, so that it is not simply so many of something.
const NOT_UNITS: &str = "not no less more least most fewer than over under above below about approximately roughly \
    almost nearly plus minus time times half halve halves third quarter fourth fifth sixth seventh eighth ninth tenth \
    hundredth thousandth squared cubed factorial root negative mod modulo choose base am pm bc bce ad ce \
    hundred thousand million billion trillion dozen lakh crore k of if when for but is to the with either except \
    otherwise only maybe from by at since because e i x y z";

pub(crate) fn scale(word: &str) -> Option<u64> {
    let scales = [
        ("dozen", 12),
        ("hundred", 100),
        ("thousand", 1000),
        ("million", 10u64.pow(6)),
        ("billion", 10u64.pow(9)),
        ("trillion", 10u64.pow(12)),
    ];
    scales
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(word))
        .map(|&(_, scale)| scale)
}

fn known(letters: &str) -> Option<&'static str> {
    // Case tells mW from MW, and an s after one letter is no plural.
    let matches = |spelling: &&str| match letters.len() {
        ..=2 => *spelling == letters,
        _ => [letters, letters.strip_suffix('s').unwrap_or(letters)]
            .iter()
            .any(|form| form.eq_ignore_ascii_case(spelling)),
    };
    UNITS
        .iter()
        .find(|spellings| spellings.iter().any(matches))
        .map(|spellings| spellings[0])
}

/// Whether letters side by side read as a product of variables, like `ab` or `xyz`, rather than as
/// a word.
pub(crate) fn is_product(letters: &str) -> bool {
    let bytes = letters.as_bytes();
    let is_word = [
        "an", "as", "at", "be", "by", "do", "if", "in", "is", "it", "no", "of", "on", "so", "to",
        "up", "am", "pm",
    ];
    match bytes.len() {
        ..=2 => !is_word.contains(&letters),
        3 | 4 => {
            bytes.windows(2).all(|pair| pair[0] + 1 == pair[1])
                || !bytes.iter().any(|byte| b"aeiouyAEIOUY".contains(byte))
        }
        _ => false,
    }
}

/// Whether `word`, after a number, starts its unit. `5m` is a product and `5 m` a length.
pub(crate) fn starts_unit(word: Word<'_>) -> bool {
    match word.letters.len() {
        _ if word.in_text => true,
        1 => word.after_space && known(word.letters).is_some(),
        _ => {
            known(word.letters).is_some()
                || word.after_space && (word.letters == "sq" || !is_product(word.letters))
        }
    }
}

impl Parser<'_> {
    /// The unit at the cursor, which may be empty.
    pub(crate) fn unit(&mut self) -> Option<String> {
        let mut unit = String::new();
        let mut pending_power = "";
        loop {
            match self.peek() {
                Some(&Token::Word(Word { letters, .. })) => match letters {
                    "per" => unit.push('/'),
                    "square" | "sq" => pending_power = "^2",
                    "cubic" | "cu" => pending_power = "^3",
                    "squared" if !unit.is_empty() => unit.push_str("^2"),
                    "cubed" if !unit.is_empty() => unit.push_str("^3"),
                    _ => {
                        if !unit.is_empty() && !unit.ends_with('/') {
                            unit.push(' ');
                        }
                        unit += &spelling(letters)?;
                        unit += std::mem::take(&mut pending_power);
                    }
                },
                Some(Token::Command(name @ ("dollar" | "euro" | "pounds" | "yen"))) => unit += name,
                Some(Token::Mark(b'/')) if !unit.is_empty() => unit.push('/'),
                Some(Token::Mark(b'.' | b'*')) if !unit.is_empty() || !pending_power.is_empty() => {
                }
                Some(Token::Mark(b'^')) if !unit.is_empty() => {
                    self.at += 1;
                    unit += &format!("^{}", self.exponent()?.as_number()?);
                    continue;
                }
                _ => return (pending_power.is_empty() && !unit.ends_with('/')).then_some(unit),
            }
            self.at += 1;
        }
    }
}

fn spelling(letters: &str) -> Option<String> {
    if let Some(unit) = known(letters) {
        return Some(unit.into());
    }
    let lower = letters.to_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    let changes_value = letters == "M"
        || letters == "B"
        || NOT_UNITS
            .split(' ')
            .any(|word| word == lower || word == singular);
    (!changes_value).then(|| {
        if letters.len() <= 3 {
            letters
        } else {
            singular
        }
        .into()
    })
}
