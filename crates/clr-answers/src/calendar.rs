//! Times of day and dates with a month's name, in one spelling.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const FILLERS: [&str; 8] = ["st", "nd", "rd", "th", "of", "the", "text", "mathrm"];
const LONGEST: usize = 48;

/// Runs of digits and runs of letters.
fn parts(text: &str) -> Vec<&str> {
    let runs = text.as_bytes().chunk_by(|a, b| {
        a.is_ascii_digit() == b.is_ascii_digit()
            && a.is_ascii_alphabetic() == b.is_ascii_alphabetic()
    });
    let runs = runs
        .filter(|run| run[0].is_ascii_alphanumeric())
        .filter_map(|run| str::from_utf8(run).ok());
    runs.filter(|run| !FILLERS.contains(run)).collect()
}

fn number(digits: &str, range: std::ops::RangeInclusive<u32>) -> Option<u32> {
    digits.parse().ok().filter(|value| range.contains(value))
}

fn month(word: &str) -> Option<usize> {
    let place = MONTHS
        .iter()
        .position(|month| word.len() >= 3 && month.starts_with(word))?;
    Some(place + 1)
}

fn time(text: &str, parts: &[&str]) -> Option<String> {
    let (clock, half) = match parts {
        [clock @ .., half @ ("am" | "pm")] => (clock, &half[..1]),
        [clock @ .., half @ ("a" | "p"), "m"] if text.contains(".m") || text.contains(". m") => {
            (clock, *half)
        }
        _ => return None,
    };
    let (hour, minute) = match *clock {
        [hour] => (hour, "00"),
        [hour, minute] if minute.len() == 2 && text.contains(':') => (hour, minute),
        _ => return None,
    };
    Some(format!(
        "{}:{:02} {half}m",
        number(hour, 1..=12)?,
        number(minute, 0..=59)?
    ))
}

fn date(parts: &[&str]) -> Option<String> {
    let [first, second, year @ ..] = parts else {
        return None;
    };
    let (month, day) = month(first)
        .zip(Some(second))
        .or(month(second).zip(Some(first)))?;
    let day = number(day, 1..=31)?;
    match year {
        [] => Some(format!("{} {day}", MONTHS[month - 1])),
        // As an ISO date is kept.
        [year] => Some(format!(
            "{}-{month:02}-{day:02}",
            number(year, 1000..=9999)?
        )),
        _ => None,
    }
}

pub(crate) fn one_spelling(text: &str) -> Option<String> {
    let is_plain = text.len() <= LONGEST
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b" ,.:\\{}~".contains(&byte));
    if !is_plain || !text.contains(char::is_alphabetic) {
        return None;
    }
    let text = text.to_ascii_lowercase();
    let parts = parts(&text);
    time(&text, &parts).or_else(|| date(&parts))
}
