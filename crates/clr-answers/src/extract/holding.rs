//! What a mark holds: a value, options, a name, or only words.

use super::{
    candidate::{Admits, Holding, Look, Mark, Sought, Stance},
    clause::without_softeners,
    clean::clean,
    declining::declines,
    options,
    sentence::{self, is_a_value},
};
use crate::{
    Answer,
    found::{NoAnswer, Rule},
    languages::{Role::*, expressions, group_of},
    normalise::{undelimit, unwrap},
};

/// In a script without capitals, a name is at most so many characters.
const LONGEST_CASELESS_NAME: usize = 6;
/// A rounded form of a value lies within this share of it.
const ROUNDING: f64 = 0.02;

/// Markdown's two tildes.
const STRUCK: &str = r"\x7e\x7e";

expressions! {
    REMARK = "^{Remark}";
    OPENER = "^{Opener}";
    QUALIFIER = "{Qualifier}";
    /// The denied thing, and perhaps what is meant instead.
    DENIAL = r"^\(? ?(?:{Denial}|{STRUCK}) ?(.+?)(?:[,;，]? ?(?:{Contrast}|{STRUCK}) ?(.+))?$";
    /// A second guess inside a box or tags.
    SECOND_GUESS = r"\S.*?(?:\(~{Or}|{Tentative})[ ,}}]*(?:{Softener} )*(?:[-0-9$\\(]|(?-i:[A-J])\b)";
    /// A judge's verdict in double brackets, or its score on a scale.
    JUDGED = r"^\[\[?([^\[\],]+)\]\]?$|^([0-9.]+)(?: ?/ ?|{OutOf})[0-9]+(?: [a-z]+)?$";
    /// A number between signs that say nothing. Dots after a decimal mean that it goes on.
    DRESSED = r"^[*_=#]*(?:(-?[0-9]+(?:,[0-9]{{3}})*)(?:[*_=#|.… ]|:\))*|(-?[0-9]+\.[0-9]+)[*_=#]*)$";
    IN_BRACKETS = r"^(.+?) \((?:{Or} |= ?)?(.+)\)$";
}

fn are_the_same(a: &str, b: &str) -> bool {
    a == b || Answer::parse(a).matches_gold(&Answer::parse(b))
}

pub(super) fn say_the_same(a: &Holding, b: &Holding) -> bool {
    let forms = |holding: &'_ Holding| {
        [holding.answer(), holding.restated.as_deref()].map(|form| form.map(String::from))
    };
    let [own, others] = [forms(a), forms(b)];
    own.iter().flatten().any(|own| {
        others
            .iter()
            .flatten()
            .any(|other| are_the_same(own, other))
    })
}

/// Whether `other` is a second value of the same sort, and not `answer` in another form or
/// with fewer digits.
pub(super) fn is_an_alternative(answer: &str, other: &str) -> bool {
    match (options::letter(answer), options::letter(other)) {
        (Some(own), Some(other)) => return !are_the_same(own, other),
        (None, None) => {}
        _ => return false,
    }
    let [own, parsed] = [answer, other].map(Answer::parse);
    let is_rounded = [answer, other]
        .iter()
        .any(|text| undelimit(text).contains('.'))
        && own.is_within(ROUNDING, &parsed);
    let is_of_its_sort =
        is_a_value(other) || own.is_text() && other.starts_with(char::is_uppercase);
    is_of_its_sort && !own.matches_gold(&parsed) && !is_rounded
}

impl Holding {
    fn of(answer: &str, look: Look) -> Self {
        Self {
            answer: clean(answer).map(String::from),
            restated: None,
            look,
            stance: None,
        }
    }

    pub(super) fn is_an_option(&self) -> bool {
        self.answer().and_then(options::letter).is_some()
    }

    fn taking(self, stance: Stance) -> Self {
        Self {
            stance: Some(stance),
            ..self
        }
    }

    fn restated_as(self, words: &str) -> Self {
        Self {
            restated: Some(words.into()).filter(|words: &String| !words.is_empty()),
            ..self
        }
    }
}

/// Whether `text` has letters other than variables and commands.
fn has_words(text: &str) -> bool {
    let is_a_word = |run: &str| run.len() > 1 && !run.starts_with('\\');
    !text.is_ascii()
        || text
            .split(|c: char| !c.is_ascii_alphabetic() && c != '\\')
            .any(is_a_word)
}

fn as_options(text: &str) -> Option<Holding> {
    if let Some(letters) = options::several(text) {
        // Mathematics reads a list only with commas or English words.
        let written = if text.is_ascii() {
            text.into()
        } else {
            letters.join(", ")
        };
        return Some(Holding::of(&written, Look::Value));
    }
    let (letter, rest) = options::labelled(text)?;
    Some(match rest {
        // A letter alone stays as it was written, with its style.
        "" if unwrap(text).len() <= "(A)".len() => Holding::of(text, Look::Value),
        _ if options::name_another(letter, rest) => {
            Holding::of(text, Look::Value).taking(Stance::Hedged)
        }
        _ => Holding::of(letter, Look::Value).restated_as(options::text_of(rest)),
    })
}

/// A value, without a qualifier or a second form of it in brackets.
fn as_a_value(text: &str, is_in_prose: bool) -> Option<Holding> {
    if let Some(groups) = text
        .ends_with(')')
        .then(|| IN_BRACKETS.captures(text))
        .flatten()
    {
        let [first, second] = [1, 2].map(|group| undelimit(&groups[group]));
        if is_a_value(first) && is_a_value(second) && !is_an_alternative(first, second) {
            return Some(Holding::of(first, Look::Value).restated_as(second));
        }
        if Answer::parse(first).has_another_unit_than(&Answer::parse(second)) {
            return Some(Holding::of(first, Look::Value));
        }
    }
    let qualifier = is_in_prose.then(|| QUALIFIER.find(text)).flatten();
    let shorter = qualifier.map(|word| undelimit(&text[..word.start()]));
    let undressed = std::iter::once_with(|| group_of(&DRESSED, text));
    let mut readings = shorter.into_iter().chain([text]).chain(undressed.flatten());
    let value = readings.find(|text| is_a_value(text))?;
    Some(Holding::of(value, Look::Value))
}

/// "Not 5" denies a value, and "not guilty" is an answer.
fn as_a_denial(text: &str) -> Option<Holding> {
    let groups = DENIAL.captures(text)?;
    let plainly = |group| {
        let text = undelimit(groups.get(group)?.as_str());
        as_options(text).or_else(|| as_a_value(text, true))
    };
    let denied = plainly(1).or_else(|| {
        groups[1]
            .contains(char::is_numeric)
            .then(|| Holding::of(&groups[1], Look::Prose))
    })?;
    Some(plainly(2).unwrap_or(denied.taking(Stance::Denied)))
}

fn as_words(mark: &Mark<'_>, text: &str, sought: Sought) -> Holding {
    let is_a_phrase = mark.rule.is_a_phrase();
    if is_a_phrase && REMARK.is_match(text) {
        // "Verdict: correct" may be a judge's answer, but it replaces no value.
        return match Holding::of(text, Look::Prose) {
            verdict if mark.rule == Rule::Label => verdict,
            remark => remark.taking(Stance::Mentioned),
        };
    }
    // What is in a box is mathematics, even if the grammar does not know it.
    let is_a_sentence =
        sought == Sought::Values && !matches!(mark.rule, Rule::Box | Rule::Boxes | Rule::Bold);
    if let Some(value) = is_a_sentence
        .then(|| sentence::value(mark.sentence.unwrap_or(text)))
        .flatten()
    {
        return Holding::of(value, Look::Name).restated_as(text);
    }
    let is_a_formula =
        text.is_ascii() && !text.starts_with(char::is_alphabetic) && !has_words(text);
    let is_caseless_name =
        !text.starts_with(char::is_lowercase) && text.chars().count() <= LONGEST_CASELESS_NAME;
    let look = match mark.admits {
        _ if is_a_formula => Look::Value,
        Admits::Anything => Look::Name,
        _ if text.starts_with(char::is_uppercase) || is_caseless_name => Look::Name,
        _ => Look::Prose,
    };
    // A name may start with "The", and where words are sought so may any answer.
    let starts_a_sentence = OPENER.find(text).is_some_and(|word| {
        sought == Sought::Values
            && !text[word.end()..]
                .trim_start()
                .starts_with(char::is_uppercase)
    });
    match Holding::of(text, look) {
        holding if is_a_phrase && starts_a_sentence => holding.taking(Stance::Mentioned),
        holding => holding,
    }
}

fn read_text(mark: &Mark<'_>, text: &str, sought: Sought) -> Holding {
    let is_in_prose = mark.rule.is_a_phrase();
    if let Some(options) = (sought == Sought::Values)
        .then(|| as_options(text))
        .flatten()
    {
        return options;
    }
    if !is_in_prose && mark.rule != Rule::Hashes && !has_words(text) && !text.ends_with(')') {
        return Holding::of(text, Look::Value);
    }
    let words = unwrap(text);
    if declines(words) {
        return Holding::of(text, Look::Prose).taking(Stance::GivenUp);
    }
    if let Some(holding) = as_a_denial(words).or_else(|| as_a_value(text, is_in_prose)) {
        return holding;
    }
    if !is_in_prose && sought == Sought::Values && SECOND_GUESS.is_match(words) {
        return Holding::of(text, Look::Prose).taking(Stance::Hedged);
    }
    let plainer = undelimit(without_softeners(words));
    let plainly = || {
        as_options(plainer)
            .or_else(|| as_a_denial(plainer))
            .or_else(|| as_a_value(plainer, is_in_prose))
    };
    (plainer.len() < words.len() && sought == Sought::Values)
        .then(plainly)
        .flatten()
        .unwrap_or_else(|| as_words(mark, text, sought))
}

pub(super) fn read(mark: &Mark<'_>, sought: Sought) -> Holding {
    let nothing = |why: NoAnswer| Holding {
        answer: Err(why),
        restated: None,
        look: Look::Value,
        stance: None,
    };
    let holding = match mark.content.as_deref().map_err(|&why| why).and_then(clean) {
        Ok(text) if mark.rule == Rule::Label => match group_of(&JUDGED, text) {
            Some(verdict) => read_text(mark, group_of(&JUDGED, verdict).unwrap_or(verdict), sought)
                .restated_as(text),
            None => read_text(mark, text, sought),
        },
        // After any other marker it may be a list.
        Ok(text)
            if let Some(Some(verdict)) = text.starts_with('[').then(|| group_of(&JUDGED, text)) =>
        {
            read_text(mark, text, sought).restated_as(verdict)
        }
        Ok(text) => read_text(mark, text, sought),
        Err(why) => nothing(why),
    };
    let is_admitted = match (mark.admits, holding.answer()) {
        (_, None) => !mark.rule.is_a_phrase() && mark.rule != Rule::Hashes,
        (Admits::OnlyOptions, Some(answer)) => {
            holding.stance.is_some() && holding.look == Look::Value
                || options::letter(answer).is_some()
                || options::several(answer).is_some()
                || options::run_together(answer).is_some()
        }
        (Admits::OnlyValues, _) => holding.look == Look::Value,
        (Admits::OnlyAmendments, _) => holding.look == Look::Value && holding.stance.is_none(),
        (_, Some(answer)) => !answer.ends_with(['?', '？']),
    };
    if is_admitted {
        holding
    } else {
        holding.taking(Stance::Mentioned)
    }
}
