//! Plain numbers and fractions, which most answers are, read without the grammar.

/// With more, a product of two parts could overflow.
const MOST_DIGITS: usize = 18;

/// A fraction in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fraction {
    pub(crate) above: i64,
    pub(crate) below: u64,
}

/// The value of the digits with which `text` starts, and the rest. One that starts with a needless 0 may
/// be a code.
fn whole(text: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = text.split_at(text.iter().take_while(|own| own.is_ascii_digit()).count());
    let is_plain = (1..=MOST_DIGITS).contains(&digits.len()) && !matches!(digits, [b'0', _, ..]);
    is_plain.then(|| (appended(0, digits), rest))
}

fn appended(start: u64, digits: &[u8]) -> u64 {
    (digits.iter()).fold(start, |value, digit| 10 * value + u64::from(digit - b'0'))
}

fn unsigned(text: &[u8]) -> Option<(u64, u64)> {
    if let Some(rest) = (text.strip_prefix(br"\frac{")).or_else(|| text.strip_prefix(br"\dfrac{")) {
        let (above, rest) = whole(rest)?;
        let (below, rest) = whole(rest.strip_prefix(b"}{")?)?;
        return (rest == b"}").then_some((above, below));
    }
    match whole(text)? {
        (value, []) => Some((value, 1)),
        (above, [b'/', rest @ ..]) => {
            whole(rest).and_then(|(below, rest)| rest.is_empty().then_some((above, below)))
        }
        (value, [b'.', decimals @ ..]) => {
            let is_plain = text.len() <= MOST_DIGITS
                && !decimals.is_empty()
                && decimals.iter().all(u8::is_ascii_digit);
            is_plain.then(|| (appended(value, decimals), 10_u64.pow(decimals.len() as u32)))
        }
        _ => None,
    }
}

impl Fraction {
    /// Reads `-12`, `0.5`, `1/2` or `\frac{1}{2}`, and nothing more unusual.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('-');
        let (above, below) = unsigned(digits.unwrap_or(text).as_bytes()).filter(|own| own.1 > 0)?;
        let common = if below == 1 {
            1
        } else {
            dashu_int::ops::Gcd::gcd(above, below)
        };
        let (above, below) = if common == 1 {
            (above, below)
        } else {
            (above / common, below / common)
        };
        let sign = if digits.is_some() { -1 } else { 1 };
        Some(Self {
            above: sign * above as i64,
            below,
        })
    }
}
