//! How a reply stands to something that it marks, by the words around that.

use super::{
    candidate::{Admits, Holding, Look, Mark, Sought, Stance, Strength},
    clause,
    holding::{is_an_alternative, say_the_same},
    options,
};
use crate::{
    languages::{Role::*, expressions},
    markdown::Markdown,
};

/// How far from a mark the words that bear on it are sought, in bytes.
const REACH: usize = 96;
const CORRECTION_REACH: usize = 400;

/// Delimiters of mathematics, emphasis and spaces.
const DRESSING: &str = r"(?:[ $*}]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";
/// Latin, Greek or Cyrillic, or of a script without case. A class of exactly all letters is slow to compile.
const LETTER: &str = r"(?-i:[a-zA-Z\u{c0}-\u{1fff}\u{3040}-\u{d7ff}])";
const PUNCTUATION: &str = r"(?:[\s$*}).,;:!(—–。，；（-]|\\[()\[\] ,;]|\\q?quad|\\text\{)*";

expressions! {
    /// Without it, nothing before a mark bears on that.
    ANY_DOUBT = r"{Denial}|{Doubting}|{Tentative}|{Or}|{Exemplifying}|{BothCases}|≠|\\ne";
    DENIED = r"(?:{Denial}(?: {Softener})*|≠|\\neq?)\s*{DRESSING}$";
    END_OF_A_SENTENCE = r"[.!?]\s|[\n。]";
    DOUBTED = "{Doubting}";
    END_OF_A_CLAUSE = r"[,;.!?]\s|[\n—，。；]|\b{Aside}";
    EXAMPLE = r#"{Exemplifying}[,:：]?[ "']*(?:the )?{DRESSING}$"#;
    CASE = r"{Case}";
    CONCLUDING = r"^[\s*#]*{Concluding}|{Overall}|{Finality}";
    BOTH_CASES = "{BothCases}";
    /// "Or maybe", or "Or" at the start of a sentence.
    ANOTHER_GUESS = r"(?:{Or},? ?{Tentative},?(?: ?{Softener})*|[.?!\n] *{Or}(?: {Softener})*){DRESSING}$";
    GUESSED = r"{Tentative}[^.\n]*$";
    SUPPOSED = r"{Supposing}(?: [^ .,:\n]+){{0,3}} ?$";
    CORRECTION = "{Correction}";
    ASKED = r"^{DRESSING}[?？]";
    /// Words that say nothing of their own may stand between a mark and its rejection.
    RETRACTED = r"^{PUNCTUATION}(?:(?:(?:{Filler}|{Softener}|{Conceding})[,.!]* ?)+{Faulty}(?: (?:{Filler}|{Softener}))*(?:[.,;:!)\n]|$| (?:{Aside}|{And}))|(?:(?:{Filler}|{Softener}|{Conceding})[,.!]* ?)*{Retraction})";
    /// Up to where another guess would start. A unit and "but it" may come first.
    ALTERNATIVE = r"^{PUNCTUATION}(?:(?:{LETTER}+{PUNCTUATION}){{0,4}}?{Tentative}|{Or})";
    /// The rest of a sentence that has second thoughts. A unit may come first.
    RESERVATION = r"^(?:{DRESSING}{LETTER}+){{0,2}}?{PUNCTUATION}(?:{Conceding}|[0-9][^ )]* {Filler})(?:[^.\n]|\.[0-9])*";
    POSSIBLE = "{Possible}";
    FAULTY = r"{Faulty}(?:\)|$)";
    BETWEEN_RIVALS = "[;；]|{Or}";
    /// It has no word, but for one before a marker, as "The" is.
    IDLE_GAP = r"^(?:[^\pL=\\]|\\[()\[\] ,;\\]|\\q?quad)*(?:\pL{{1,4}} )?$";
}

/// A mark, and what it holds.
pub(super) type Read<'a, 'b> = (&'b Mark<'a>, &'b Holding);

/// The sentence in which `mark` stands, as far as it is within reach.
fn sentence_of<'a>(prose: &'a str, mark: &Mark<'_>) -> &'a str {
    let (lead, tail) = around(prose, mark);
    let start = END_OF_A_SENTENCE.find_iter(lead).last();
    let end = END_OF_A_SENTENCE.find(tail);
    let before = lead.len() - start.map_or(0, |start| start.end());
    &prose[mark.span.start - before..mark.span.end + end.map_or(tail.len(), |end| end.start())]
}

/// What is within reach before `mark`, and after it.
fn around<'a>(prose: &'a str, mark: &Mark<'_>) -> (&'a str, &'a str) {
    let start = prose.floor_char_boundary(mark.span.start.saturating_sub(REACH));
    let end = prose.floor_char_boundary(mark.span.end + REACH);
    (&prose[start..mark.span.start], &prose[mark.span.end..end])
}

/// The last paragraph of `lead`, with the line end before it.
fn paragraph(lead: &str) -> &str {
    let mut ends = memchr::memrchr_iter(b'\n', lead.as_bytes());
    &lead[ends.find(|&end| lead[..end].ends_with('\n')).unwrap_or(0)..]
}

/// Whether the clause that leads up to a mark rejects it.
fn rejects(lead: &str, mark: &Mark<'_>) -> bool {
    let start = END_OF_A_CLAUSE.find_iter(lead).last();
    // "If not, the answer is" denies no answer.
    !mark.rule.is_a_phrase() && DENIED.is_match(lead)
        || DOUBTED.is_match(&lead[start.map_or(0, |start| start.end())..])
}

/// The numbers and the options among some `words`.
fn values_in(words: &str) -> impl Iterator<Item = &str> {
    let words = words
        .split([' ', '(', ')'])
        .map(|word| word.trim_matches([',', ';', '*', '.']));
    words.filter(|word| word.contains(char::is_numeric) || matches!(word.as_bytes(), [b'A'..=b'H']))
}

/// Whether what follows a mark finds fault with it, and with no other value.
fn withdraws(tail: &str) -> bool {
    let is_of_it = |words: &str| FAULTY.is_match(words) && values_in(words).next().is_none();
    RETRACTED.is_match(tail)
        || RESERVATION
            .find(tail)
            .is_some_and(|words| is_of_it(words.as_str()))
}

/// Whether `mark` only stands beside `earlier`, which holds another answer, and does not replace it.
fn stands_beside(
    prose: &str,
    (mark, holding): Read<'_, '_>,
    (earlier, other): Read<'_, '_>,
) -> bool {
    let (lead, _) = around(prose, mark);
    if GUESSED.is_match(lead) {
        return earlier.strength > Strength::Passing;
    }
    // A value and then its option are one answer, and so is a marker inside another's clause.
    if holding.is_an_option() && !other.is_an_option() || earlier.span.end > mark.span.start {
        return false;
    }
    let gap = &prose[earlier.span.end..mark.span.start];
    let [first, second] = [earlier, mark].map(|mark| sentence_of(prose, mark));
    let are_cases = earlier.strength > Strength::Passing
        && (CASE.is_match(first) && CASE.is_match(second) && !CONCLUDING.is_match(second)
            || !END_OF_A_SENTENCE.is_match(gap) && BETWEEN_RIVALS.is_match(gap))
        && !corrects(gap);
    let nothing_tells_them_apart = earlier.rule == mark.rule
        && holding.look > Look::Prose
        && holding.look == other.look
        && mark.admits != Admits::OnlyAmendments
        && IDLE_GAP.is_match(gap);
    are_cases || nothing_tells_them_apart || ANOTHER_GUESS.is_match(lead)
}

fn corrects(gap: &str) -> bool {
    CORRECTION.is_match(&gap[gap.floor_char_boundary(gap.len().saturating_sub(CORRECTION_REACH))..])
}

/// `before` is the candidate that comes before it.
pub(super) fn stance(
    reply: &Markdown<'_>,
    (mark, holding): Read<'_, '_>,
    before: Option<Read<'_, '_>>,
    sought: Sought,
) -> Stance {
    let Some(answer) = holding.answer() else {
        return holding.stance.unwrap_or(Stance::Stated);
    };
    let prose = reply.prose();
    let (lead, tail) = around(prose, mark);
    let is_a_phrase = mark.rule.is_a_phrase();
    let is_an_amendment = mark.admits == Admits::OnlyAmendments;
    let has_doubt = ANY_DOUBT.is_match(paragraph(lead));
    let has_a_tail = tail
        .bytes()
        .any(|byte| byte.is_ascii_alphabetic() || byte == b'?' || !byte.is_ascii());
    if is_a_phrase && SUPPOSED.is_match(lead)
        || is_an_amendment && before.is_none()
        || has_doubt && EXAMPLE.is_match(lead)
    {
        return Stance::Mentioned;
    }
    if let Some(own) = holding.stance {
        return own;
    }
    let rival = before.filter(|(_, other)| {
        other.answer.is_ok() && other.stance.is_none() && !say_the_same(holding, other)
    });
    let is_one_of_several = || {
        rival.is_some_and(|rival| stands_beside(prose, (mark, holding), rival))
            || has_doubt && before.is_none() && ANOTHER_GUESS.is_match(lead)
            || (has_doubt || has_a_tail)
                && BOTH_CASES
                    .is_match(&prose[mark.span.start - lead.len()..mark.span.end + tail.len()])
                && BOTH_CASES.is_match(sentence_of(prose, mark))
            || has_a_tail && goes_on_to_another_guess(reply, mark, answer, sought)
    };
    let is_corrected = |(earlier, _): Read<'_, '_>| {
        corrects(&prose[earlier.span.end.min(mark.span.start)..mark.span.start])
    };
    if has_a_tail && ASKED.is_match(tail) {
        Stance::Mentioned
    } else if has_doubt && rejects(lead, mark) || has_a_tail && withdraws(tail) {
        Stance::Denied
    } else if is_one_of_several() {
        Stance::Hedged
    } else if is_an_amendment || is_a_phrase && before.is_some_and(is_corrected) {
        Stance::Corrected
    } else {
        Stance::Stated
    }
}

fn goes_on_to_another_guess(
    reply: &Markdown<'_>,
    mark: &Mark<'_>,
    answer: &str,
    sought: Sought,
) -> bool {
    let (_, tail) = around(reply.prose(), mark);
    let after_a_word = ALTERNATIVE
        .find(tail)
        .and_then(|words| clause::after(reply, mark.span.end + words.end()));
    let reservation = RESERVATION.find(tail).map_or("", |words| words.as_str());
    let is_open = || POSSIBLE.is_match(reservation) && !FAULTY.is_match(reservation);
    after_a_word.is_some_and(|other| is_an_alternative(answer, before_a_bracket(&other.text)))
        || values_in(reservation).any(|other| is_open() && is_an_alternative(answer, other))
        || sought == Sought::Values && options::go_on_after(answer, &reply.prose()[mark.span.end..])
}

/// The `15` of `15)`, where the bracket opened before it.
fn before_a_bracket(text: &str) -> &str {
    let closes_one_more = text.matches(')').count() > text.matches('(').count();
    text.rsplit_once(')')
        .filter(|_| closes_one_more)
        .map_or(text, |(inside, _)| inside)
}
