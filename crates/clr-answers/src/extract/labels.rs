//! A judge's label, such as `Rating: [[7]]`, on the last line of a reply or else on the first.

use std::ops::Range;

use super::{
    candidate::{Admits, Mark, Strength},
    clause, options,
    sentence::is_a_value,
};
use crate::{
    found::Rule,
    kinds::words::is_short,
    languages::{Role::*, expressions},
    markdown::Markdown,
};

/// So many bytes are searched at the end of a reply, and half as many at its start.
const REACH: usize = 160;
/// The start of a sentence, and as many words as may say what a label is of.
const LEAD: &str = r"(?:(?m:^)|(?<stop>[.!?,;。，] ?))[-#*_> ]*(?:[^\s.,:;!?。，]+ ?){0,2}?";

expressions! {
    /// Without it, neither of the next two can match.
    ANY_LABEL = r"{Label}|{Awarding}|\[\[";
    LABEL = r"(?:{LEAD}|{Finality} ?){Label}(?: \([^)]*\))?~(?:[:：→]|[-–—] |(?<copula>=|{Copula}))|(?<awarding>{Awarding})|[\[【]{Label}[\]】]|^[#*_][#*_ ]*(?:{Finality} |{Overall} )?{Label}~$";
    ENCLOSED = r"(?:^|[^a-z0-9_\]])(\[\[[a-z0-9 ./<>=_+-]+\]\])[^\n]*$|<{Label}>([^<>]+)</[a-z]+>\s*$";
    FINAL = "{Finality}|{Overall}";
    OF_ITSELF = "{SelfRating}";
}

fn on_a_line<'a>(reply: &Markdown<'a>, line: Range<usize>) -> Option<Mark<'a>> {
    let words = LABEL.captures_iter(&reply.prose()[line.clone()]).last()?;
    let label = words.get_match();
    let is_a_sentence = words.name("copula").or(words.name("awarding")).is_some();
    let clause = clause::after(reply, line.start + label.end())?;
    let is_plain = is_short(&clause.text) && !clause.text.contains(['(', '[', '=', '.'])
        || is_a_value(&clause.text)
        || options::letter(&clause.text).is_some();
    let rest = reply.prose()[clause.end..].trim_end();
    let ends_the_reply = !rest.contains('\n') && !rest.contains(". ");
    let (strength, admits) = match (ends_the_reply, is_a_sentence) {
        (true, false) => (Strength::Final, Admits::Anything),
        (false, false) => (Strength::Passing, Admits::Anything),
        (true, true) if FINAL.is_match(label.as_str()) => (Strength::Weak, Admits::Anything),
        // "Her score is 85" may be working.
        (_, true) => (Strength::Passing, Admits::OnlyValues),
    };
    // The stop is left outside, so that "I doubt it. Score: 2" casts no doubt on the 2.
    let start = words.name("stop").map_or(label.start(), |stop| stop.end());
    let span = line.start + start..clause.end;
    (is_plain && !OF_ITSELF.is_match(label.as_str())).then(|| Mark {
        admits,
        ..Mark::new(span, Rule::Label, strength, clause.text)
    })
}

/// Whether it is plainly a judge's, and no sentence of some working.
fn is_a_judgement(label: &Mark<'_>) -> bool {
    label.admits == Admits::Anything
}

/// The label of `reply`, if that is at or after `start`.
pub(super) fn from<'a>(reply: &Markdown<'a>, start: usize) -> Option<Mark<'a>> {
    let prose = reply.prose().trim_end();
    let from = prose.ceil_char_boundary(prose.len().saturating_sub(REACH).max(start));
    let line_before = |end: usize| {
        let lines = prose[from..end].trim_end();
        from + lines.rfind('\n').map_or(0, |at| at + 1)..from + lines.len()
    };
    let labelled = |line: Range<usize>| {
        (ANY_LABEL.is_match(&prose[line.clone()])).then(|| on_a_line(reply, line))?
    };
    if ANY_LABEL.is_match(&prose[from..]) {
        if let Some(groups) = ENCLOSED.captures(&prose[from..]) {
            let value = groups.get(1).or(groups.get(2))?;
            let span = from + value.start()..from + value.end();
            let content = &reply.text[span.clone()];
            return Some(Mark::new(span, Rule::Label, Strength::Final, content));
        }
        // Its value may have a line of its own.
        let last = line_before(prose.len());
        let before = labelled(line_before(last.start));
        let has_another = before.as_ref().is_some_and(is_a_judgement);
        match (labelled(last.clone()), before) {
            // One score among several is not the verdict.
            (Some(own), _) if has_another && !FINAL.is_match(&reply.text[own.span.clone()]) => {
                return None;
            }
            (Some(own), _) => return Some(own),
            (None, Some(own)) if own.span.end > last.start => return Some(own),
            (None, _) => {}
        }
    }
    let first = prose.len() - prose.trim_start().len();
    let line = prose[first..prose.floor_char_boundary(first + REACH / 2)]
        .lines()
        .next()?;
    let own = (start == 0 && line.contains([':', '：']))
        .then(|| labelled(first..first + line.len()))??;
    (own.span.start == first && is_a_judgement(&own)).then_some(own)
}
