//! How a reply stands to something that it marks, by the words around that.

use super::{
    candidate::{Admits, Holding, Look, Mark, Sought, Stance, Strength},
    clause,
    holding::{is_an_alternative, say_the_same},
    options,
};
use crate::{
    found::Rule,
    languages::{Role::*, expressions},
};

/// How far from a mark the words that bear on it are sought, in bytes.
const REACH: usize = 64;
const CORRECTION_REACH: usize = 400;

/// Delimiters of mathematics, emphasis and spaces.
const DRESSING: &str = r"(?:[ $*}]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";
/// Latin, Greek or Cyrillic, or of a script without case. A class of exactly all letters is slow to compile.
const LETTER: &str = r"(?-i:[a-zA-Z\u{c0}-\u{1fff}\u{3040}-\u{d7ff}])";
const PUNCTUATION: &str = r"(?:[\s$*}).,;:!(—–。，；（-]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";

expressions! {
    /// Without it, none of the next three can match.
    ANY_DOUBT = r"{Denial}|{Tentative}|{Or}|≠|\\ne";
    DENIED = r"(?:{Denial}|≠|\\neq?)\s*{DRESSING}$";
    /// "Or maybe", or "Or" at the start of a sentence.
    ANOTHER_GUESS = r"(?:{Or},? ?{Tentative},?(?: ?{Softener})*|[.?!\n] *{Or}(?: {Softener})*){DRESSING}$";
    GUESSED = r"{Tentative}[^.\n]*$";
    SUPPOSED = r"{Supposing}(?: [^ .,:\n]+){{0,3}} ?$";
    CORRECTION = "{Correction}";
    ASKED = r"^{DRESSING}[?？]";
    RETRACTED = r"^{PUNCTUATION}{Retraction}";
    /// Up to where another guess would start. A unit and "but it" may come first.
    ALTERNATIVE = r"^{PUNCTUATION}(?:(?:{LETTER}+{PUNCTUATION}){{0,4}}?{Tentative}|{Or})";
    /// It has no word, but for one before a marker, as "The" is.
    IDLE_GAP = r"^(?:[^\pL=\\]|\\[()\[\] ,;\\]|\\q?quad)*(?:\pL{{1,4}} )?$";
}

/// A mark, and what it holds.
pub(super) type Read<'a, 'b> = (&'b Mark<'a>, &'b Holding);

/// `before` is the candidate that comes before it.
pub(super) fn stance(
    text: &str,
    (mark, holding): Read<'_, '_>,
    before: Option<Read<'_, '_>>,
    sought: Sought,
) -> Stance {
    let Some(answer) = holding.answer() else {
        return holding.stance.unwrap_or(Stance::Stated);
    };
    let lead =
        &text[text.floor_char_boundary(mark.span.start.saturating_sub(REACH))..mark.span.start];
    let tail = &text[mark.span.end..];
    let is_a_phrase = matches!(mark.rule, Rule::Phrase | Rule::FinalAnswer);
    let is_an_amendment = mark.admits == Admits::OnlyAmendments;
    if is_a_phrase && SUPPOSED.is_match(lead) || is_an_amendment && before.is_none() {
        return Stance::Mentioned;
    }
    if let Some(own) = holding.stance {
        return own;
    }
    let rival = before.filter(|(_, other)| {
        other.answer.is_ok() && other.stance.is_none() && !say_the_same(holding, other)
    });
    let gap = |earlier: &Mark<'_>| &text[earlier.span.end.min(mark.span.start)..mark.span.start];
    let has_doubt = ANY_DOUBT.is_match(lead);
    let has_a_tail = tail
        .bytes()
        .any(|byte| byte.is_ascii_alphabetic() || byte == b'?' || !byte.is_ascii());

    let is_one_of_several = || match rival {
        Some((earlier, _)) if has_doubt && GUESSED.is_match(lead) => {
            earlier.strength > Strength::Passing
        }
        // A value and then its option are one answer, and so is a marker inside another's clause.
        Some((earlier, other))
            if holding.is_an_option() && !other.is_an_option()
                || earlier.span.end > mark.span.start =>
        {
            false
        }
        // Nothing tells the two apart.
        Some((earlier, _))
            if earlier.rule == mark.rule
                && holding.look > Look::Prose
                && IDLE_GAP.is_match(gap(earlier)) =>
        {
            !is_an_amendment
        }
        _ => has_doubt && (rival.is_some() || before.is_none()) && ANOTHER_GUESS.is_match(lead),
    };
    let corrects = |(earlier, _): Read<'_, '_>| {
        let gap = gap(earlier);
        CORRECTION
            .is_match(&gap[gap.floor_char_boundary(gap.len().saturating_sub(CORRECTION_REACH))..])
    };
    if has_a_tail && ASKED.is_match(tail) {
        Stance::Mentioned
    } else if has_doubt && !is_a_phrase && DENIED.is_match(lead)
        || has_a_tail && RETRACTED.is_match(tail)
    {
        Stance::Denied
    } else if is_one_of_several() || has_a_tail && goes_on_to_another_guess(answer, tail, sought) {
        Stance::Hedged
    } else if is_an_amendment || is_a_phrase && before.is_some_and(corrects) {
        Stance::Corrected
    } else {
        Stance::Stated
    }
}

fn goes_on_to_another_guess(answer: &str, tail: &str, sought: Sought) -> bool {
    let window = &tail[..tail.floor_char_boundary(REACH)];
    let other = ALTERNATIVE
        .find(window)
        .and_then(|words| clause::after(&tail[words.end()..]));
    other.is_some_and(|other| is_an_alternative(answer, before_a_bracket(&other.text)))
        || sought == Sought::Values && options::go_on_after(answer, tail)
}

/// The `15` of `15)`, where the bracket opened before it.
fn before_a_bracket(text: &str) -> &str {
    let closes_one_more = text.matches(')').count() > text.matches('(').count();
    text.rsplit_once(')')
        .filter(|_| closes_one_more)
        .map_or(text, |(inside, _)| inside)
}
