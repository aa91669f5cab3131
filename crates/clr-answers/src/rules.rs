//! The user's choices on how answers are found and compared, in one value that every front end
//! shares.

use std::{collections::HashMap, fmt, str::FromStr, sync::Arc};

use regex::Regex;

use crate::{
    answer::{Answer, cluster_answers},
    extract::{extract_answer, last_number, may_be_cut_short, without_reasoning},
};

/// A regular expression that finds answers: its last match, or that match's first group.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Regex>);

/// Why a text is no [`Pattern`].
#[derive(Clone, Debug)]
pub struct PatternError(regex::Error);

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for PatternError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

impl FromStr for Pattern {
    type Err = PatternError;

    fn from_str(pattern: &str) -> Result<Self, PatternError> {
        let regex = Regex::new(pattern).map_err(PatternError)?;
        Ok(Self(Arc::new(regex)))
    }
}

impl Pattern {
    fn find(&self, text: &str) -> Option<String> {
        let visible = without_reasoning(text)?;
        let matches = self.0.captures_iter(&visible);
        let answers = matches.filter_map(|groups| groups.get(1).or(groups.get(0)));
        let last = answers.filter(|answer| !answer.is_empty()).last()?;
        Some(last.as_str().trim().into())
    }
}

/// How answers are found and compared. Start from `default()` and set fields.
///
/// ```
/// let mut rules = clr_answers::AnswerRules::default();
/// rules.exact = true;
/// rules.pattern = Some(r"move=(\w+)".parse()?);
/// assert_eq!(rules.find("I choose move=left.", false).as_deref(), Some("left"));
/// assert_eq!(rules.cluster(["0.5", "1/2", " 0.5"]), [0, 1, 0]);
/// # Ok::<(), clr_answers::PatternError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnswerRules {
    /// Compare answers as trimmed strings, for code, labels and actions.
    pub exact: bool,
    /// Take the last number of a finished sample that marks no answer.
    pub last_number: bool,
    /// Is tried before any marker.
    pub pattern: Option<Pattern>,
}

impl AnswerRules {
    /// The answer in `text`. If that was `cut_off`, an answer that runs to its very end may be
    /// incomplete, and is none.
    pub fn find(&self, text: &str, cut_off: bool) -> Option<String> {
        match self.find_marked(text) {
            Some(answer) if cut_off && may_be_cut_short(text, &answer) => None,
            None if self.last_number && !cut_off => last_number(text),
            marked => marked,
        }
    }

    /// The answer in a field that is meant to hold nothing else, though it may still be boxed or
    /// introduced.
    pub fn find_in_field(&self, field: &str) -> Option<String> {
        let whole = || Some(field.trim().to_string()).filter(|text| !text.is_empty());
        self.find_marked(field).or_else(whole)
    }

    fn find_marked(&self, text: &str) -> Option<String> {
        let by_pattern = self.pattern.as_ref().and_then(|pattern| pattern.find(text));
        by_pattern.or_else(|| extract_answer(text))
    }

    /// A cluster number for each answer, from 0 in order of appearance.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        if !self.exact {
            return cluster_answers(answers);
        }
        let mut numbers = HashMap::new();
        let number_of = |answer: &'a str| {
            let next = numbers.len() as u32;
            *numbers.entry(answer.trim()).or_insert(next)
        };
        answers.into_iter().map(number_of).collect()
    }

    /// Whether `answer` is right, given the `gold` one.
    pub fn is_right(&self, answer: &str, gold: &str) -> bool {
        if self.exact {
            answer.trim() == gold.trim()
        } else {
            Answer::parse(answer).matches_gold(&Answer::parse(gold))
        }
    }
}
