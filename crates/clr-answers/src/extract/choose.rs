//! Which of a reply's candidates is its answer.

use std::{borrow::Cow, cmp::Ordering};

use super::{
    candidate::{Candidate, Holding, Look, MOST_CANDIDATES, Mark, Sought, Stance, Strength},
    enclosed,
    holding::{read, say_the_same},
    phrases, run_on,
    stance::stance,
};
use crate::found::{Found, NoAnswer, Rule};

const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];
/// The last byte of each of those in UTF-8. Seeking them is far faster than replacing nothing.
const ENDS_OF_NO_BREAK_SPACES: [u8; 2] = [0xa0, 0xaf];

/// Whether `later` takes the place of `earlier`. If it is hedged, denied or given up, the reply then
/// has no answer.
fn prevails(later: &Candidate<'_>, earlier: &Candidate<'_>) -> bool {
    use {Ordering::*, Stance::*};
    let rank = |candidate: &Candidate<'_>| candidate.mark.strength.min(Strength::Final);
    let strength = rank(later).cmp(&rank(earlier));
    let look = later.holding.look;
    let is_as_plain = look >= earlier.holding.look;
    match (later.stance, strength) {
        (Mentioned, _) => false,
        (_, Less) if later.mark.strength == Strength::Passing => earlier.result().is_err(),
        (Hedged, _) => true,
        (Denied, _) => say_the_same(&later.holding, &earlier.holding),
        (GivenUp, _) => strength != Less,
        _ if earlier.result().is_err() => look == Look::Value || strength != Less,
        // After a value has been worked out, "the answer is (C)" names its option.
        _ if later.is_an_option() && !earlier.is_an_option() => true,
        (Corrected, Less) | (Stated, Equal) => is_as_plain,
        (Corrected, _) | (Stated, Greater) => is_as_plain || look == Look::Name,
        (Stated, Less) => false,
    }
}

impl Candidate<'_> {
    fn result(&self) -> Result<&str, NoAnswer> {
        match self.stance {
            Stance::Stated | Stance::Corrected => {
                self.holding.answer.as_deref().map_err(|&why| why)
            }
            Stance::Hedged => Err(NoAnswer::Hedged),
            Stance::Denied => Err(NoAnswer::Denied),
            Stance::GivenUp => Err(NoAnswer::GivenUp),
            Stance::Mentioned => Err(NoAnswer::Unmarked),
        }
    }

    fn is_an_option(&self) -> bool {
        self.result().is_ok() && self.holding.is_an_option()
    }

    fn into_search(self) -> Result<Found, NoAnswer> {
        self.result()?;
        Ok(Found {
            restated: self.holding.restated,
            ..Found::new(self.holding.answer?, self.mark.rule)
        })
    }
}

/// Tags and fields may hold a box or a marker of their own, which then says what they hold.
fn read_nested(mark: &Mark<'_>, sought: Sought, nesting: usize) -> Holding {
    let content = mark.content.as_deref().unwrap_or_default();
    let may_hold_a_marker = nesting == 0 && content.contains([' ', '\\']);
    match may_hold_a_marker
        .then(|| best(content, sought, nesting + 1))
        .flatten()
    {
        Some(inner) => Holding {
            stance: inner.result().is_err().then_some(inner.stance),
            ..inner.holding
        },
        None => read(mark, sought),
    }
}

/// In order, those that can matter: the last enclosed one that is meant, and all after it.
fn candidates(text: &str, sought: Sought, nesting: usize) -> Vec<Candidate<'_>> {
    let mut all = Vec::new();
    let mut start = 0;
    let with_holding = |mark| (read_nested(&mark, sought, nesting), mark);
    let mut marks = enclosed::from_the_last(text)
        .take(MOST_CANDIDATES)
        .map(with_holding)
        .peekable();
    while let Some((holding, mark)) = marks.next() {
        let before = marks.peek().map(|(holding, mark)| (mark, holding));
        let stance = stance(text, (&mark, &holding), before, sought);
        let is_meant = !matches!(stance, Stance::Mentioned | Stance::Denied);
        start = if is_meant { mark.span.end } else { 0 };
        all.insert(
            0,
            Candidate {
                mark,
                holding,
                stance,
            },
        );
        if is_meant {
            break;
        }
    }
    for mark in phrases::all_from(text, start) {
        let place = all.partition_point(|other| other.mark.span.start < mark.span.start);
        let before = all[..place]
            .iter()
            .rfind(|other| other.stance != Stance::Mentioned);
        let holding = read(&mark, sought);
        let stance = stance(
            text,
            (&mark, &holding),
            before.map(|other| (&other.mark, &other.holding)),
            sought,
        );
        all.insert(
            place,
            Candidate {
                mark,
                holding,
                stance,
            },
        );
    }
    all
}

fn best(text: &str, sought: Sought, nesting: usize) -> Option<Candidate<'_>> {
    let meant = candidates(text, sought, nesting)
        .into_iter()
        .filter(|candidate| candidate.stance != Stance::Mentioned);
    meant.reduce(|earlier, mut later| {
        if !prevails(&later, &earlier) {
            return earlier;
        }
        if later.is_an_option() && !earlier.is_an_option() && later.stance == Stance::Stated {
            later.holding.restated = later
                .holding
                .restated
                .or(earlier.result().ok().map(String::from));
        }
        later
    })
}

/// A question that comes after an answer is the model's own, and so is what follows it. Only a
/// reply that questioned itself from the start may go on after a weak marker.
fn best_before_a_run_on(text: &str, sought: Sought) -> Option<Candidate<'_>> {
    let mut start = 0;
    for question in run_on::questions(text).take(MOST_CANDIDATES) {
        let needed = if start == 0 {
            Strength::Weak
        } else {
            Strength::Final
        };
        let ends_the_reply = |found: &Candidate<'_>| {
            found.mark.strength >= needed
                && found.holding.answer.is_ok()
                && found.stance != Stance::Denied
        };
        if let Some(found) = best(&text[start..question], sought, 0).filter(ends_the_reply) {
            return Some(found);
        }
        start = question;
    }
    best(text, sought, 0)
}

/// The answer that the visible `text` marks.
pub(crate) fn marked(text: &str, sought: Sought) -> Result<Found, NoAnswer> {
    let [a, b] = ENDS_OF_NO_BREAK_SPACES;
    let text: Cow<'_, str> = match memchr::memchr2(a, b, text.as_bytes()) {
        None => text.into(),
        Some(_) => text.replace(NO_BREAK_SPACES, " ").into(),
    };
    if let Some(chosen) = best_before_a_run_on(&text, sought) {
        return chosen.into_search();
    }
    let mark = enclosed::last_json_field(&text)
        .or_else(|| phrases::last_bold(&text))
        .ok_or(NoAnswer::Unmarked)?;
    let holding = read_nested(&mark, sought, 0);
    let stance = stance(&text, (&mark, &holding), None, sought);
    let rule = mark.rule;
    match (Candidate {
        mark,
        holding,
        stance,
    })
    .into_search()
    {
        // Bold type has other uses, so it tells nothing of a reply in which it fails.
        Err(_) if rule == Rule::Bold => Err(NoAnswer::Unmarked),
        search => search,
    }
}
