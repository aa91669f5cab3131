//! Times of day and dates with a month's name, in one spelling.

use crate::languages::expressions;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const LONGEST: usize = 48;
/// What may stand between their parts.
const GAP: &str = r"(?:[ ,.{}\x7e]|\\(?:text|mathrm)?|\b(?:of|the)\b)*";
const DAY: &str = "0?([12][0-9]|3[01]|[1-9])(?:st|nd|rd|th)?";

expressions! {
    TIME = r"^{GAP}0?(1[0-2]|[1-9])(?::([0-5][0-9]))?{GAP}([ap])(?:\. ?)?m{GAP}$";
    DATE = r"^{GAP}(?:{DAY}{GAP}([a-z]{{3,9}})|([a-z]{{3,9}}){GAP}{DAY})(?:\b{GAP}([1-9][0-9]{{3}}))?{GAP}$";
}

fn time(text: &str) -> Option<String> {
    let parts = TIME.is_match(text).then(|| TIME.captures(text))??;
    let minute = parts.get(2).map_or("00", |minute| minute.as_str());
    Some(format!("{}:{minute} {}m", &parts[1], &parts[3]))
}

fn date(text: &str) -> Option<String> {
    let parts = DATE.is_match(text).then(|| DATE.captures(text))??;
    let [day, month] = [(1, 4), (2, 3)].map(|(a, b)| parts.get(a).or(parts.get(b)));
    let (day, written) = (day?.as_str(), month?.as_str());
    let (month, name) =
        ((1..).zip(MONTHS.split(' '))).find(|(_, name)| name.starts_with(written))?;
    Some(match parts.get(5) {
        // As an ISO date is kept.
        Some(year) => format!("{}-{month:02}-{day:0>2}", year.as_str()),
        None => format!("{name} {day}"),
    })
}

pub(crate) fn one_spelling(text: &str) -> Option<String> {
    let may_be_one = text.len() <= LONGEST
        && text.contains(char::is_alphabetic)
        && text.contains(char::is_numeric);
    let text = may_be_one.then(|| text.to_ascii_lowercase())?;
    time(&text).or_else(|| date(&text))
}
