//! Whether an answer is right.

use strum::{Display, IntoStaticStr};

use crate::{
    answer::Answer,
    extract::{conclusion, without_reasoning},
    found::{NoAnswer, Rule},
    fraction::Fraction,
    json::{Json, each_holds},
    kind::{AnswerKind, Key},
    kinds::words::has_a_string,
    languages::{Role::Quantifier, expressions},
    normalise::unwrap,
    rules::AnswerRules,
};

/// A gold answer in more words than this, with nothing marked, is a solution that cannot be graded
/// against.
const MOST_GOLD_WORDS: usize = 25;

/// Under these names, datasets and trainers keep the accepted answers in an object.
const HOLDERS: [&str; 5] = ["target", "targets", "ground_truth", "answers", "aliases"];
/// A few units in the last place, which a short calculation may be off by.
const ROUNDING_OF_A_DOUBLE: f64 = 4.0 * f64::EPSILON;
/// A double prints with at least so many digits, unless fewer are exact.
const DIGITS_OF_A_DOUBLE: usize = 15;

expressions! {
    /// Words after a formula that restrict none of its variables.
    QUANTIFIED = r"^(.+?)(?:[\s,;$]|\\[ ,;]|\\q?quad|\\text\{{)+{Quantifier}$";
}

/// What grading says of a completion. Of several accepted answers, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Grade {
    /// It gives no answer.
    NoAnswer,
    /// The two differ as text, but one of them is not understood, so they might still mean the
    /// same.
    CouldNotCompare,
    /// It gives another answer.
    Wrong,
    /// It gives an accepted answer.
    Right,
}

impl AnswerRules {
    /// Whether `answer` is right, given the `gold` one, which may be a worked solution that marks
    /// its answer.
    pub fn is_right(&self, answer: &str, gold: &str) -> bool {
        self.grade_answer(answer, gold) == Grade::Right
    }

    /// [`is_right`](Self::is_right), where the gold answer may be a list of `items`. Each of those
    /// is accepted too, unless answers are JSON values, of which a list is just one.
    pub fn is_right_among(&self, answer: &str, gold: &str, items: &[String]) -> bool {
        let is_listed = || {
            !self.answers_are_structured() && items.iter().any(|item| self.is_right(answer, item))
        };
        self.is_right(answer, gold) || is_listed()
    }

    /// Grades a whole completion against the `accepted` answers. One that is nothing but a value
    /// needs no marker.
    ///
    /// ```
    /// use clr_answers::{AnswerRules, Grade};
    ///
    /// let rules = AnswerRules::default();
    /// assert_eq!(rules.grade(r"So it is \boxed{90}.", &[r"90^\circ"]), Grade::Right);
    /// assert_eq!(rules.grade("I give up.", &["90"]), Grade::NoAnswer);
    /// ```
    pub fn grade(&self, completion: &str, accepted: &[impl AsRef<str>]) -> Grade {
        self.grade_with_calls(completion, None, accepted)
    }

    /// [`grade`](Self::grade), for a message that may have `tool_calls`, as JSON.
    pub fn grade_with_calls(
        &self,
        completion: &str,
        tool_calls: Option<&str>,
        accepted: &[impl AsRef<str>],
    ) -> Grade {
        let best = |answer: &str| {
            accepted
                .iter()
                .map(|gold| self.grade_answer(answer, gold.as_ref()))
                .max()
        };
        match self.search(completion, tool_calls, false) {
            Ok(found) => match best(&found.answer) {
                Some(Grade::Right) => Grade::Right,
                _ if found.restated.as_deref().and_then(best) == Some(Grade::Right) => Grade::Right,
                grade => grade.unwrap_or(Grade::CouldNotCompare),
            },
            // Some questions are meant to get "I don't know".
            Err(NoAnswer::GivenUp)
                if self.effective_kind() == AnswerKind::Text
                    && best(completion) == Some(Grade::Right) =>
            {
                Grade::Right
            }
            Err(NoAnswer::Unmarked) => {
                let whole = without_reasoning(completion).unwrap_or_default();
                let is_an_answer =
                    |grade: &Grade| *grade == Grade::Right || !Answer::parse(&whole).is_text();
                let is_short = !whole.trim().is_empty()
                    && whole.split_whitespace().nth(MOST_GOLD_WORDS).is_none();
                let as_a_whole = is_short.then(|| best(&whole)).flatten();
                let takes_values =
                    matches!(self.effective_kind(), AnswerKind::Math | AnswerKind::Auto)
                        && !self.exact;
                // Its value may be beside the point, and so is never called wrong.
                let concluded = || best(&conclusion(&whole)?).filter(|own| *own == Grade::Right);
                (as_a_whole.filter(is_an_answer))
                    .or_else(|| takes_values.then(concluded)?)
                    .unwrap_or(Grade::NoAnswer)
            }
            Err(_) => Grade::NoAnswer,
        }
    }

    fn grade_answer(&self, answer: &str, gold: &str) -> Grade {
        let as_given = self.compare_forms(answer, gold);
        let may_be_a_solution = !self.exact
            && (gold.contains([' ', '\n', '#', '`', '<', ':']) || gold.contains("\\boxed"));
        if let Some(items) = (as_given != Grade::Right)
            .then(|| self.printed_items(gold))
            .flatten()
        {
            return items
                .iter()
                .map(|item| self.compare_forms(answer, item))
                .fold(as_given, Grade::max);
        }
        if as_given == Grade::Right || !may_be_a_solution {
            return as_given;
        }
        match self.search(gold, None, false) {
            Ok(found) if ![Rule::WholeReply, Rule::LastNumber].contains(&found.rule) => {
                match found.restated {
                    Some(gold) if self.compare_forms(answer, &gold) == Grade::Right => Grade::Right,
                    _ => self.compare_forms(answer, &found.answer),
                }
            }
            _ if gold.split_whitespace().nth(MOST_GOLD_WORDS).is_some() => Grade::CouldNotCompare,
            _ => as_given,
        }
    }

    /// The accepted answers in a gold answer that is a list of strings, or an object that holds them.
    fn printed_items(&self, gold: &str) -> Option<Vec<String>> {
        let may_hold_some =
            gold.starts_with(['[', '{']) && !self.exact && !self.answers_are_structured();
        let whole = Json::parse(may_hold_some.then_some(gold)?).ok()?;
        let held = HOLDERS.iter().find_map(|name| whole.field(name));
        let text = |item: &Json| match item {
            Json::Text(text) => Some(text.clone()),
            // A bare list of numbers is an interval or a tuple.
            Json::Plain(text) => held.map(|_| text.clone()),
            _ => None,
        };
        match held.unwrap_or(&whole) {
            Json::List(items) => items.iter().map(text).collect(),
            only => Some(vec![text(only)?]),
        }
    }

    fn compare_forms(&self, answer: &str, gold: &str) -> Grade {
        let is_auto = self.effective_kind() == AnswerKind::Auto && !self.exact;
        match self.keys_of_two([answer, gold]) {
            _ if gold.trim().is_empty() => Grade::CouldNotCompare,
            [answer, gold] if answer == gold => Grade::Right,
            [answer, gold] if self.partial_gold && answer.holds(&gold) => Grade::Right,
            [Key::Math(answer), Key::Math(gold)] => self.compare_math(answer, gold),
            [own, Key::Math(_) | Key::Words(_) | Key::Foreign(_)]
                if let Some(value) = self.sole_field(&own) =>
            {
                self.compare_math(&value, gold)
            }
            [_, Key::Foreign(_)] => Grade::CouldNotCompare,
            [Key::Words(_), Key::Math(gold)]
                if is_auto
                    && let Some(value) = conclusion(answer)
                    && self.compare_math(&value, gold) == Grade::Right =>
            {
                Grade::Right
            }
            // What an answer looks like is a guess, and must not cost it its grade.
            [Key::Math(_) | Key::Words(_), _] | [_, Key::Math(_) | Key::Words(_)]
                if is_auto && !(has_a_string(answer) && has_a_string(gold)) =>
            {
                self.compare_math(answer, gold)
            }
            _ => Grade::Wrong,
        }
    }

    /// Where only one field counts, the gold answer may be just its value.
    fn sole_field(&self, key: &Key<'_>) -> Option<String> {
        let mut value = match (key, self.fields.len()) {
            (Key::Json(value) | Key::Lines(value), 1) => value,
            (Key::Calls(calls), 1) if calls.len() == 1 => calls[0].field("arguments")?,
            _ => return None,
        };
        while let Json::Object(fields) = value {
            value = fields.values().next().filter(|_| fields.len() == 1)?;
        }
        Some(match value {
            Json::Text(text) => text.clone(),
            other => other.to_string(),
        })
    }

    fn compare_math(&self, answer: &str, gold: &str) -> Grade {
        // Most answers are plain numbers, which need no algebra.
        if let ([Some(own), Some(right)], None) =
            ([answer, gold].map(Fraction::parse), self.tolerance)
            && own != right
            && !is_a_printed_double(gold)
        {
            return Grade::Wrong;
        }
        let [parsed, parsed_gold] = [answer, gold].map(|text| self.parse(text));
        let is_close = |tolerance| parsed.is_within(tolerance, &parsed_gold);
        let names_it = || {
            parsed_gold.is_known()
                && !gold.contains('=')
                && named_value(answer).is_some_and(|value| value.matches_gold(&parsed_gold))
        };
        let is_quantified = |text: &str, bare: &Answer| {
            let formula = text
                .contains(' ')
                .then(|| QUANTIFIED.captures(text))
                .flatten();
            formula.is_some_and(|formula| self.parse(&formula[1]).matches_gold(bare))
        };
        if parsed.matches_gold(&parsed_gold)
            || self.tolerance.is_some_and(is_close)
            || is_a_printed_double(gold) && is_close(ROUNDING_OF_A_DOUBLE)
            || names_it()
            || is_quantified(answer, &parsed_gold)
            || is_quantified(gold, &parsed)
        {
            return Grade::Right;
        }
        if parsed.is_understood() && parsed_gold.is_understood() {
            Grade::Wrong
        } else {
            Grade::CouldNotCompare
        }
    }
}

impl Key<'_> {
    /// Whether it has all the fields of `gold`. Those of a sole call are its arguments.
    fn holds(&self, gold: &Self) -> bool {
        match (self, gold) {
            (Self::Json(own) | Self::Lines(own), Self::Json(gold) | Self::Lines(gold)) => {
                own.holds(gold)
            }
            (Self::Calls(own), Self::Calls(gold)) => each_holds(own, gold),
            (Self::Calls(own), Self::Json(gold)) if let [call] = &own[..] => {
                call.field("arguments").is_some_and(|own| own.holds(gold))
            }
            _ => false,
        }
    }
}

fn is_a_printed_double(gold: &str) -> bool {
    let mantissa = gold.trim().split(['e', 'E']).next().unwrap_or_default();
    let digits = || {
        mantissa
            .trim_start_matches(['-', '0', '.'])
            .bytes()
            .filter(u8::is_ascii_digit)
            .count()
    };
    mantissa.contains('.')
        && !mantissa.ends_with('0')
        && digits() >= DIGITS_OF_A_DOUBLE
        && gold.trim().parse::<f64>().is_ok()
}

/// The last side of `p + q = 140 + 23 = 163`. An equation that is still to be solved, such as
/// `2x = 6` or `x + y - 1 = 0`, gives none, and neither does working that is wrong.
fn named_value(answer: &str) -> Option<Answer> {
    let answer = unwrap(answer);
    let is_several = |side: &str| {
        let mut depth = 0;
        let has_a_comma = side.chars().any(|c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            depth <= 0 && ",;".contains(c)
        });
        has_a_comma
            || side
                .split(|c: char| !c.is_alphabetic())
                .any(|word| ["or", "and", "not", "ne", "neq"].contains(&word))
    };
    let (before, last) = answer.rsplit_once('=')?;
    let value = Answer::parse(last);
    let is_zero = value == Answer::parse("0");
    let fits = |side: &str| {
        let own = Answer::parse(side);
        let is_an_equation = own.has_one_unknown() && !side.contains('(')
            || side.trim().starts_with('|')
            || is_zero && !own.is_known() && !own.is_text();
        !is_several(side)
            && !side.trim_end().ends_with(['<', '>', '!'])
            && !is_an_equation
            && (!own.is_a_number() || own.matches_gold(&value))
    };
    let mut sides = before.split('=');
    // A lone variable may start a chain.
    let is_a_variable =
        |side: &&str| side.trim().len() == 1 && side.trim().starts_with(char::is_alphabetic);
    let first = sides.next().filter(|first| !is_a_variable(first));
    (value.is_known() && first.into_iter().chain(sides).all(fits)).then_some(value)
}
