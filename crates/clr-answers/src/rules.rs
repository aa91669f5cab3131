//! The user's choices on how answers are found and compared, in one value that every front end
//! shares.

use std::{collections::HashMap, fmt, str::FromStr, sync::Arc};

use regex::Regex;

use crate::{
    answer::{cluster_answers, same_answer},
    extract::{Reasoning, Visible, last_number, may_be_cut_short},
    found::{Found, NoAnswer, Rule},
    kinds::{AnswerKind, FieldAgreement, Key, agreement},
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

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    fn find(&self, visible: &str) -> Option<String> {
        let matches = self.0.captures_iter(visible);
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
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct AnswerRules {
    /// What sort of thing an answer is.
    pub kind: AnswerKind,
    /// The only answers that count. With any, the default kind is [`AnswerKind::Choice`].
    pub choices: Vec<String>,
    /// Fields of JSON answers, or of a tool's arguments, that do not count, such as `meta.id` or
    /// `items.*.id`. With any, the default kind is [`AnswerKind::Json`].
    pub ignored_fields: Vec<String>,
    /// In grading alone, a number within this share of the gold one is right, or within this much
    /// of a gold 0.
    pub tolerance: Option<f64>,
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
        self.search(text, None, cut_off)
            .ok()
            .map(|found| found.answer)
    }

    /// [`find`](Self::find), which also sees a message's `tool_calls`, as JSON, and says how it
    /// came to its result.
    pub fn search(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Result<Found, NoAnswer> {
        let visible = Visible::of(text).ok_or(NoAnswer::StillReasoning)?;
        let cut_off = cut_off && !visible.is_whole;
        let by_pattern = self
            .pattern
            .as_ref()
            .and_then(|pattern| pattern.find(&visible.text));
        let found = match by_pattern {
            Some(answer) => Ok(Found::new(answer, Rule::Pattern)),
            None => self.search_by_kind(&visible.text, tool_calls),
        };
        let is_cut_short = |found: &Found| match found.rule {
            Rule::WholeReply | Rule::OnlyChoice => true,
            _ => may_be_cut_short(text, &found.answer) && !found.answer.ends_with("```"),
        };
        match found {
            Ok(found) if cut_off && is_cut_short(&found) => Err(NoAnswer::CutShort),
            Ok(found) => Ok(Found {
                tentative: cut_off && visible.reasoning == Reasoning::NoSign,
                ..found
            }),
            Err(reason) if self.last_number && !cut_off => last_number(text)
                .map(|number| Found::new(number, Rule::LastNumber))
                .ok_or(reason),
            Err(reason) => Err(reason),
        }
    }

    /// The answer in a field that is meant to hold nothing else, though it may still be boxed or
    /// introduced.
    pub fn find_in_field(&self, field: &str) -> Option<String> {
        let marked = self
            .search(field, None, false)
            .ok()
            .filter(|found| found.rule != Rule::LastNumber);
        let whole = || Some(field.trim().to_string()).filter(|text| !text.is_empty());
        marked.map(|found| found.answer).or_else(whole)
    }

    /// Whether two answers have the same canonical form.
    pub fn are_same(&self, a: &str, b: &str) -> bool {
        match (self.key(a), self.key(b)) {
            (Key::Math(a), Key::Math(b)) => same_answer(a, b),
            (a, b) => a == b,
        }
    }

    /// A cluster number for each answer, from 0 in order of appearance.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        if self.effective_kind() == AnswerKind::Math && !self.exact {
            return cluster_answers(answers);
        }
        let keys: Vec<Key<'a>> = answers.into_iter().map(|answer| self.key(answer)).collect();
        let math = |key: &Key<'a>| match key {
            Key::Math(answer) => Some(*answer),
            _ => None,
        };
        let mut math_clusters = cluster_answers(keys.iter().filter_map(math)).into_iter();
        let mut numbers = HashMap::new();
        let number_of = |key: &Key<'a>| {
            let identity = math(key)
                .and_then(|_| math_clusters.next())
                .ok_or_else(|| key.clone());
            let next = numbers.len() as u32;
            *numbers.entry(identity).or_insert(next)
        };
        keys.iter().map(number_of).collect()
    }

    /// Whether answers may be JSON objects, so that [`agreement`](Self::agreement) has something to
    /// say.
    #[doc(hidden)]
    pub fn compares_fields(&self) -> bool {
        !self.exact && matches!(self.effective_kind(), AnswerKind::Json | AnswerKind::Auto)
    }

    /// How far those of `answers` that are JSON objects agree on each field, of the first 200.
    pub fn agreement<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<FieldAgreement> {
        agreement(answers.into_iter(), &self.ignored_fields)
    }
}
