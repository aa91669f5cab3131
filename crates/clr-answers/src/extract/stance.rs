//! How a reply stands to something that it marks, by the words around that.

use regex::Regex;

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
    EXAMPLE = r#"{Exemplifying}[,:：]?[ "']*(?:[a-z]+ )?{DRESSING}$"#;
    CASE = r"{Case}";
    CONCLUDING = r"^[\s*#]*{Concluding}|{Overall}|{Finality}";
    BOTH_CASES = "{BothCases}";
    /// "Or maybe", or "Or" at the start of a sentence.
    ANOTHER_GUESS = r"(?:{Or},? ?{Tentative},?(?: ?{Softener})*|[.?!\n] *{Or}(?: {Softener})*){DRESSING}$";
    GUESSED = r"{Tentative}[^.\n]*$";
    SUPPOSED = r"{Supposing}(?: [^ .,:\n]+){{0,3}} ?$";
    CORRECTION = "{Correction}";
    PREDICATED = "^{DRESSING}{Predicating}";
    AFFIRMING = "{Affirming}";
    NEGATED = "{Denial}";
    ASKED = r"^{DRESSING}[?？]";
    /// Words that say nothing of their own may stand between a mark and its rejection.
    RETRACTED = r"^{PUNCTUATION}(?:(?:{Filler}|{Softener}|{Conceding})[,.!]* ?)*(?:{Retraction}|{Faulty}(?: {Filler})*(?:[.,;:!)\n]|$| (?:{Aside}|{And})))";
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

/// The prose within reach of a mark.
struct Around<'a> {
    lead: &'a str,
    tail: &'a str,
    /// Those two, with the mark between them.
    all: &'a str,
}

impl<'a> Around<'a> {
    fn of(prose: &'a str, mark: &Mark<'_>) -> Self {
        let start = prose.floor_char_boundary(mark.span.start.saturating_sub(REACH));
        let end = prose.floor_char_boundary(mark.span.end + REACH);
        Self {
            lead: &prose[start..mark.span.start],
            tail: &prose[mark.span.end..end],
            all: &prose[start..end],
        }
    }

    fn sentence(&self) -> &'a str {
        let end = END_OF_A_SENTENCE.find(self.tail);
        let after = end.map_or(0, |end| self.tail.len() - end.start());
        &self.all[after_the_last(&END_OF_A_SENTENCE, self.lead)..self.all.len() - after]
    }

    /// The rest of the mark's sentence, if that has second thoughts.
    fn reservation(&self) -> &'a str {
        (RESERVATION.find(self.tail)).map_or("", |words| words.as_str())
    }

    /// Whether the clause that leads up to `mark` rejects it. "If not, the answer is" does not.
    fn rejects(&self, mark: &Mark<'_>) -> bool {
        !mark.rule.is_a_phrase() && DENIED.is_match(self.lead)
            || DOUBTED.is_match(&self.lead[after_the_last(&END_OF_A_CLAUSE, self.lead)..])
    }

    /// Whether what follows the mark finds fault with it, and not with another value.
    fn withdraws(&self) -> bool {
        let words = self.reservation();
        RETRACTED.is_match(self.tail) || FAULTY.is_match(words) && values_in(words).next().is_none()
    }

    /// Whether the mark starts a sentence that says something of it, and not that it is the answer.
    fn only_remarks(&self) -> bool {
        let starts_it = || {
            !self.lead[after_the_last(&END_OF_A_SENTENCE, self.lead)..]
                .contains(char::is_alphabetic)
        };
        let mut said = END_OF_A_SENTENCE.split(self.tail).take(1);
        PREDICATED.is_match(self.tail)
            && starts_it()
            && !said.any(|said| AFFIRMING.is_match(said) && !NEGATED.is_match(said))
    }

    /// Whether its reservation holds another value than `answer` to be possible.
    fn admits_another(&self, answer: &str) -> bool {
        let words = self.reservation();
        values_in(words).any(|other| is_an_alternative(answer, other))
            && POSSIBLE.is_match(words)
            && !FAULTY.is_match(words)
    }
}

fn after_the_last(expression: &Regex, text: &str) -> usize {
    (expression.find_iter(text).last()).map_or(0, |found| found.end())
}

/// The numbers and the options among some `words`.
fn values_in(words: &str) -> impl Iterator<Item = &str> {
    let words = words.split([' ', '(', ')']);
    (words.map(|word| word.trim_matches([',', ';', '*', '.'])))
        .filter(|word| word.contains(char::is_numeric) || matches!(word.as_bytes(), [b'A'..=b'H']))
}

fn corrects(gap: &str) -> bool {
    CORRECTION.is_match(&gap[gap.floor_char_boundary(gap.len().saturating_sub(CORRECTION_REACH))..])
}

/// Whether `later` only stands beside `earlier`, which holds another answer, and does not replace it.
fn stands_beside(prose: &str, later: Read<'_, '_>, earlier: Read<'_, '_>) -> bool {
    let ((mark, holding), (earlier, other)) = (later, earlier);
    let around = Around::of(prose, mark);
    if GUESSED.is_match(around.lead) {
        return earlier.strength > Strength::Passing;
    }
    // A value and then its option are one answer, and so is a marker inside another's clause.
    if holding.is_an_option() && !other.is_an_option() || earlier.span.end > mark.span.start {
        return false;
    }
    let gap = &prose[earlier.span.end..mark.span.start];
    let sentences = [Around::of(prose, earlier).sentence(), around.sentence()];
    let are_cases = sentences.iter().all(|own| CASE.is_match(own))
        && !CONCLUDING.is_match(sentences[1])
        || !END_OF_A_SENTENCE.is_match(gap) && BETWEEN_RIVALS.is_match(gap);
    let nothing_tells_them_apart = (earlier.rule, other.look) == (mark.rule, holding.look)
        && holding.look > Look::Prose
        && mark.admits != Admits::OnlyAmendments
        && IDLE_GAP.is_match(gap);
    are_cases && earlier.strength > Strength::Passing && !corrects(gap)
        || nothing_tells_them_apart
        || ANOTHER_GUESS.is_match(around.lead)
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
    let around @ Around { lead, tail, .. } = Around::of(prose, mark);
    let is_a_phrase = mark.rule.is_a_phrase();
    let is_an_amendment = mark.admits == Admits::OnlyAmendments;
    let mut line_ends = memchr::memrchr_iter(b'\n', lead.as_bytes());
    let paragraph = line_ends.find(|&end| lead[..end].ends_with('\n'));
    let has_doubt = ANY_DOUBT.is_match(&lead[paragraph.unwrap_or(0)..]);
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
    let goes_on_to_another_guess = || {
        let words = ALTERNATIVE.find(tail);
        let other = words.and_then(|words| clause::after(reply, mark.span.end + words.end()));
        other.is_some_and(|other| is_an_alternative(answer, before_a_bracket(&other.text)))
            || around.admits_another(answer)
            || sought == Sought::Values && options::go_on_after(answer, &prose[mark.span.end..])
    };
    let has_both_cases =
        || BOTH_CASES.is_match(around.all) && BOTH_CASES.is_match(around.sentence());
    let is_corrected = |(earlier, _): Read<'_, '_>| {
        corrects(&prose[earlier.span.end.min(mark.span.start)..mark.span.start])
    };
    if has_a_tail && ASKED.is_match(tail) {
        Stance::Mentioned
    } else if has_doubt && around.rejects(mark) || has_a_tail && around.withdraws() {
        Stance::Denied
    } else if rival.is_some_and(|rival| stands_beside(prose, (mark, holding), rival))
        || has_doubt && before.is_none() && ANOTHER_GUESS.is_match(lead)
        || (has_doubt || has_a_tail) && has_both_cases()
        || has_a_tail && goes_on_to_another_guess()
    {
        Stance::Hedged
    } else if has_a_tail && around.only_remarks() {
        Stance::Mentioned
    } else if is_an_amendment || is_a_phrase && before.is_some_and(is_corrected) {
        Stance::Corrected
    } else {
        Stance::Stated
    }
}

/// The `15` of `15)`, where the bracket opened before it.
fn before_a_bracket(text: &str) -> &str {
    let closes_one_more = text.matches(')').count() > text.matches('(').count();
    text.rsplit_once(')')
        .filter(|_| closes_one_more)
        .map_or(text, |(inside, _)| inside)
}
