//! Units, in one spelling each. They are compared and never converted.

use crate::lexer::Word;

/// The commands that are signs of money.
pub(crate) const CURRENCIES: [&str; 4] = ["dollar", "euro", "pounds", "yen"];

/// Each row is a unit's spellings, without a plural `s`.
#[rustfmt::skip]
const UNITS: [&[&str]; 37] = [
    &["th", "st", "nd", "rd"],
    &["m", "meter", "metre"], &["cm", "centimeter", "centimetre"],
    &["mm", "millimeter", "millimetre"], &["km", "kilometer", "kilometre"],
    &["nm", "nanometer", "nanometre"],
    &["in", "inch", "inche"], &["ft", "foot", "feet"], &["yd", "yard"], &["mi", "mile"],
    &["g", "gram"], &["kg", "kilogram"], &["mg", "milligram"], &["lb", "pound"], &["oz", "ounce"],
    &["L", "l", "liter", "litre"], &["mL", "ml", "milliliter", "millilitre"], &["gal", "gallon"],
    &["s", "sec", "second"], &["ms", "millisecond"], &["min", "minute"], &["h", "hr", "hour"],
    &["yr", "year"],
    &["dollar", "usd"], &["euro", "eur"],
    &["degree", "deg"], &["rad", "radian"],
    &["C", "celsius", "celsiu"], &["F", "fahrenheit"], &["K", "kelvin"],
    &["N", "newton"], &["J", "joule"], &["W", "watt"], &["V", "volt"], &["Hz", "hertz"],
    &["mi/h", "mph"], &["km/h", "kph", "kmh"],
];

/// Words that would change or qualify the number, so that it is not simply so many of something.
const NOT_UNITS: &str = "not no less more least most fewer than over under above below about \
    approximately roughly almost nearly plus minus time times half halve halves third quarter \
    fourth fifth sixth seventh eighth ninth tenth hundredth thousandth squared cubed factorial \
    root negative mod modulo choose base am pm bc bce ad ce hundred thousand million billion \
    trillion dozen lakh crore k of if when for but is to the with either except otherwise only \
    maybe from by at since because e i x y z eleventh twelfth score gross mil mille mila mio mrd \
    mn bn tausend hundert dutzend docena douzaine halb";
/// Parts of the words for large numbers and small fractions, in several languages.
const SCALE_STEMS: [&str; 7] = [
    "illion", "illon", "illiard", "ilion", "iliard", "teenth", "tieth",
];
/// Symbols whose prefix, such as milli or mega, shows only in its case.
const PREFIXED: [&str; 9] = [
    "bar", "mol", "ohm", "cal", "bit", "byte", "bps", "rad", "amp",
];

/// Up to this length a unit is a symbol, whose case tells `mW` from `MW` and whose last `s` is no
/// plural.
const LONGEST_SYMBOL: usize = 2;
/// The same for a word that is not in [`UNITS`], such as `kPa` or `mol`.
const LONGEST_UNKNOWN_SYMBOL: usize = 3;

/// What a word such as "million" multiplies by.
pub(crate) fn scale(word: &str) -> Option<u64> {
    let scales = [
        ("dozen", 12),
        ("hundred", 100),
        ("thousand", 1000),
        ("myriad", 10_000),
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
    let matches = |spelling: &&str| match letters.len() {
        ..=LONGEST_SYMBOL => *spelling == letters,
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
    let short_words = [
        "an", "as", "at", "be", "by", "do", "if", "in", "is", "it", "no", "of", "on", "so", "to",
        "up", "am", "pm",
    ];
    match bytes.len() {
        ..=2 => !short_words.contains(&letters),
        3 | 4 => {
            let follow_the_alphabet = bytes.windows(2).all(|pair| pair[0] + 1 == pair[1]);
            let has_a_vowel = bytes.iter().any(|byte| b"aeiouyAEIOUY".contains(byte));
            follow_the_alphabet || !has_a_vowel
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

/// The one spelling of a word in a unit; `None` if the word is no part of one.
pub(crate) fn spelling(letters: &str) -> Option<String> {
    if let Some(unit) = known(letters) {
        return Some(unit.into());
    }
    let lower = letters.to_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    if singular
        .strip_prefix(['m', 'p'])
        .is_some_and(|symbol| PREFIXED.contains(&symbol))
    {
        return Some(format!("{}{}", &letters[..1], &singular[1..]));
    }
    let changes_value = SCALE_STEMS.iter().any(|stem| lower.contains(stem))
        || letters == "M"
        || letters == "B"
        || NOT_UNITS
            .split(' ')
            .any(|word| word == lower || word == singular);
    (!changes_value).then(|| {
        if letters.len() <= LONGEST_UNKNOWN_SYMBOL {
            letters
        } else {
            singular
        }
        .into()
    })
}
