//! Whether an answer is right.

use strum::{Display, IntoStaticStr};

use crate::{
    answer::Answer,
    extract::without_reasoning,
    found::{NoAnswer, Rule},
    kinds::Key,
    rules::AnswerRules,
};

/// A gold answer in more words than this, with nothing marked, is a solution that cannot be graded
/// against.
const MOST_GOLD_WORDS: usize = 25;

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
        self.compare(answer, gold) == Grade::Right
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
                .map(|gold| self.compare(answer, gold.as_ref()))
                .max()
        };
        match self.search(completion, tool_calls, false) {
            Ok(found) => best(&found.answer).unwrap_or(Grade::CouldNotCompare),
            Err(NoAnswer::Unmarked) => {
                let whole = without_reasoning(completion).unwrap_or_default();
                let is_an_answer =
                    |grade: &Grade| *grade == Grade::Right || !Answer::parse(&whole).is_text();
                let is_short = !whole.trim().is_empty()
                    && whole.split_whitespace().nth(MOST_GOLD_WORDS).is_none();
                is_short
                    .then(|| best(&whole))
                    .flatten()
                    .filter(is_an_answer)
                    .unwrap_or(Grade::NoAnswer)
            }
            Err(_) => Grade::NoAnswer,
        }
    }

    fn compare(&self, answer: &str, gold: &str) -> Grade {
        let as_given = self.compare_forms(answer, gold);
        let may_be_a_solution = !self.exact && gold.contains([' ', '\n', '#', '`', '<', ':']);
        if as_given == Grade::Right || !may_be_a_solution {
            return as_given;
        }
        match self.search(gold, None, false) {
            Ok(found) if ![Rule::WholeReply, Rule::LastNumber].contains(&found.rule) => {
                self.compare_forms(answer, &found.answer)
            }
            _ if gold.split_whitespace().nth(MOST_GOLD_WORDS).is_some() => Grade::CouldNotCompare,
            _ => as_given,
        }
    }

    fn compare_forms(&self, answer: &str, gold: &str) -> Grade {
        match (self.key(answer), self.key(gold)) {
            _ if gold.trim().is_empty() => Grade::CouldNotCompare,
            (answer, gold) if answer == gold => Grade::Right,
            (Key::Math(answer), Key::Math(gold)) => self.compare_math(answer, gold),
            (_, Key::Foreign(_)) => Grade::CouldNotCompare,
            _ => Grade::Wrong,
        }
    }

    fn compare_math(&self, answer: &str, gold: &str) -> Grade {
        let [parsed, parsed_gold] = [answer, gold].map(Answer::parse);
        let is_close = |tolerance| parsed.is_within(tolerance, &parsed_gold);
        if parsed.matches_gold(&parsed_gold) || self.tolerance.is_some_and(is_close) {
            return Grade::Right;
        }
        if parsed.is_understood() && parsed_gold.is_understood() {
            Grade::Wrong
        } else {
            Grade::CouldNotCompare
        }
    }
}
