//! Which of a reply's candidates is its answer.

use std::{borrow::Cow, cmp::Ordering};

use super::{
    candidate::{Candidate, Holding, Look, MOST_CANDIDATES, Mark, Sought, Stance, Strength},
    enclosed,
    holding::{read, say_the_same},
    labels, phrases, run_on,
    stance::{Read, stance},
};
use crate::{
    found::{Found, NoAnswer, Rule},
    languages::{Role::Markup, expressions},
    markdown::Markdown,
    normalise::folded,
};

expressions! {
    /// Spaces that do not break, and full-width letters and digits.
    LOOKS_LIKE_ASCII = r"[\u{{a0}}\u{{202f}}０-９Ａ-Ｚ]+";
    MARKUP = "^{Markup}?$";
}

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

impl<'a> Candidate<'a> {
    fn new(
        reply: &Markdown<'_>,
        mark: Mark<'a>,
        holding: Holding,
        before: Option<Read<'_, '_>>,
        sought: Sought,
    ) -> Self {
        Self {
            stance: stance(reply, (&mark, &holding), before, sought),
            mark,
            holding,
        }
    }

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
        .then(|| best(&Markdown::new(content), sought, nesting + 1))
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
fn candidates<'a>(reply: &Markdown<'a>, sought: Sought, nesting: usize) -> Vec<Candidate<'a>> {
    let mut all = Vec::new();
    let mut start = 0;
    let with_holding = |mark| (read_nested(&mark, sought, nesting), mark);
    let mut marks = enclosed::from_the_last(reply)
        .take(MOST_CANDIDATES)
        .map(with_holding)
        .peekable();
    while start == 0
        && let Some((holding, mark)) = marks.next()
    {
        let before = marks.peek().map(|(holding, mark)| (mark, holding));
        let candidate = Candidate::new(reply, mark, holding, before, sought);
        if !matches!(candidate.stance, Stance::Mentioned | Stance::Denied) {
            start = candidate.mark.span.end;
        }
        all.insert(0, candidate);
    }
    // After most boxes there is nothing but the end of the sentence.
    if !reply.prose()[start..].contains(|c: char| c.is_alphabetic() || "#[".contains(c)) {
        return all;
    }
    let mut marks: Vec<_> = phrases::all_from(reply, start).collect();
    let is_apart = |label: &Mark<'_>| {
        !marks
            .iter()
            .any(|mark| mark.span.contains(&label.span.start))
    };
    marks.extend(labels::from(reply, start).filter(is_apart));
    for mark in marks {
        let place = all.partition_point(|other| other.mark.span.start < mark.span.start);
        let before = all[..place]
            .iter()
            .rfind(|other| other.stance != Stance::Mentioned)
            .map(|other| (&other.mark, &other.holding));
        let holding = read(&mark, sought);
        all.insert(place, Candidate::new(reply, mark, holding, before, sought));
    }
    all
}

fn best<'a>(reply: &Markdown<'a>, sought: Sought, nesting: usize) -> Option<Candidate<'a>> {
    let meant = candidates(reply, sought, nesting)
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
fn best_before_a_run_on<'a>(reply: &Markdown<'a>, sought: Sought) -> Option<Candidate<'a>> {
    let mut start = 0;
    for question in run_on::questions(reply.prose()).take(MOST_CANDIDATES) {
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
        let part = Markdown::new(&reply.text[start..question]);
        if let Some(found) = best(&part, sought, 0).filter(ends_the_reply) {
            return Some(found);
        }
        start = question;
    }
    best(reply, sought, 0)
}

/// A block that ends a reply may be no code, and only display the reply or its answer.
fn displayed<'a>(reply: &Markdown<'a>, sought: Sought) -> Option<Candidate<'a>> {
    let (block, others) = reply.blocks().split_last()?;
    let is_for_display =
        MARKUP.is_match(block.language) && reply.text[block.span.end..].trim().is_empty();
    let found = is_for_display.then(|| best(&Markdown::new(block.content), sought, 0))??;
    // After a program, words are its output. With no language, more than a line may be a program.
    let is_one_line = !block.content.trim().contains(['\n', '#', '"']);
    let is_enclosed = found.mark.strength == Strength::Enclosed;
    ((others.is_empty() || is_enclosed) && (is_one_line || !block.language.is_empty()))
        .then_some(found)
}

/// The answer that the visible `reply` marks.
pub(crate) fn marked(reply: &Markdown<'_>, sought: Sought) -> Result<Found, NoAnswer> {
    let fold = |run: &regex::Captures<'_>| folded(&run[0]).into_owned();
    if !reply.text.is_ascii()
        && let Cow::Owned(text) = LOOKS_LIKE_ASCII.replace_all(reply.text, fold)
    {
        return marked(&Markdown::new(&text), sought);
    }
    if let Some(chosen) = best_before_a_run_on(reply, sought).or_else(|| displayed(reply, sought)) {
        return chosen.into_search();
    }
    let mark = enclosed::last_json_field(reply)
        .or_else(|| phrases::last_bold(reply))
        .ok_or(NoAnswer::Unmarked)?;
    let (rule, holding) = (mark.rule, read_nested(&mark, sought, 0));
    match Candidate::new(reply, mark, holding, None, sought).into_search() {
        // Bold type has other uses, so it tells nothing of a reply in which it fails.
        Err(_) if rule == Rule::Bold => Err(NoAnswer::Unmarked),
        search => search,
    }
}
