//! The user's choices on how answers are found and compared, in one value that every front end
//! shares.

use std::{fmt, str::FromStr, sync::Arc};

use foldhash::HashMap;
use regex::Regex;

use crate::{
    answer::{Answer, cluster_with},
    extract::{Reasoning, Visible, last_number, may_be_cut_short},
    found::{Found, NoAnswer, Rule},
    kinds::{AnswerKind, Key, calls, structured},
    languages::{
        Role::{AnyOrder, SomeOrder},
        expressions,
    },
    split::Split,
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

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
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

expressions! {
    ANY_ORDER = "{AnyOrder}";
    SOME_ORDER = "{SomeOrder}";
}

/// Whether a question asks for values in any order, as "find all roots" does.
///
/// ```
/// assert!(clr_answers::asks_for_any_order("Find all roots of x^2 = 4."));
/// assert!(!clr_answers::asks_for_any_order("List all roots in increasing order."));
/// ```
pub fn asks_for_any_order(question: &str) -> bool {
    ANY_ORDER.is_match(question) && !SOME_ORDER.is_match(question)
}

/// One answer of a pool. Start from `new` and set fields.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Said<'a> {
    /// As it is written.
    pub text: &'a str,
    /// It is a whole reply that marked nothing, so under `auto` the rules of maths do not apply.
    pub is_unmarked: bool,
    /// Its server said that it is a refusal, whatever its words.
    pub is_refusal: bool,
}

impl<'a> Said<'a> {
    /// An answer that was marked or given as one.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            is_unmarked: false,
            is_refusal: false,
        }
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
    /// The order of a bare list such as `1, 2` does not count. See [`asks_for_any_order`].
    pub any_order: bool,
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
        self.find_with_calls(text, None, cut_off)
    }

    /// [`find`](Self::find), for a message that may have `tool_calls`, as JSON.
    pub fn find_with_calls(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Option<String> {
        Some(self.search(text, tool_calls, cut_off).ok()?.answer)
    }

    pub(crate) fn search(
        &self,
        text: &str,
        tool_calls: Option<&str>,
        cut_off: bool,
    ) -> Result<Found, NoAnswer> {
        let takes_calls = matches!(
            self.effective_kind(),
            AnswerKind::ToolCall | AnswerKind::Auto
        );
        if let Some(start) = takes_calls
            .then(|| text.rfind(calls::ON_A_CHANNEL))
            .flatten()
            && let Ok(found) = structured::find_calls(&text[start..])
        {
            return Ok(found);
        }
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
            Rule::WholeReply | Rule::OnlyChoice | Rule::Unfenced | Rule::Lines => true,
            _ => may_be_cut_short(text, &found.answer) && !found.answer.ends_with("```"),
        };
        match found {
            Ok(found) if cut_off && is_cut_short(&found) => Err(NoAnswer::CutShort),
            Ok(found) => Ok(Found {
                flaw: (cut_off && visible.reasoning == Reasoning::NoSign)
                    .then_some(NoAnswer::Tentative)
                    .or(found.flaw),
                ..found
            }),
            // A guess must not overrule a reply that hedges, denies or gives up.
            Err(reason @ (NoAnswer::Hedged | NoAnswer::Denied | NoAnswer::GivenUp)) => Err(reason),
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
            .filter(|found| match found.rule {
                Rule::WholeReply => self.effective_kind() != AnswerKind::Math,
                rule => rule != Rule::LastNumber,
            });
        let whole = || Some(field.trim().to_string()).filter(|text| !text.is_empty());
        marked.map(|found| found.answer).or_else(whole)
    }

    /// Whether two answers have the same canonical form.
    pub fn are_same(&self, a: &str, b: &str) -> bool {
        match (self.key(a), self.key(b)) {
            (Key::Math(a), Key::Math(b)) => self.parse(a).is_same(&self.parse(b)),
            (a, b) => a == b,
        }
    }

    /// A cluster number for each answer, from 0 in order of appearance.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        if self.is_plain_maths() {
            return self.cluster_maths(answers);
        }
        let keys: Vec<Key<'a>> = answers.into_iter().map(|answer| self.key(answer)).collect();
        self.clusters_of(&keys)
    }

    /// The [`cluster`](Self::cluster) numbers of the `answers` of one pool, and their parts. There are
    /// none if all are numbers, options or short labels, which are the same or not. It takes time linear
    /// in their length.
    pub fn cluster_and_split(&self, answers: &[Said<'_>]) -> (Vec<u32>, Option<Split>) {
        if self.is_plain_maths() {
            return (
                self.cluster_maths(answers.iter().map(|said| said.text)),
                None,
            );
        }
        let mut keys: Vec<Key<'_>> = answers.iter().map(|said| self.key(said.text)).collect();
        let kind = self.effective_kind();
        if kind == AnswerKind::Auto {
            self.keep_maths_for_marked(answers, &mut keys);
        }
        let may_have_parts = !self.exact && kind != AnswerKind::Choice;
        (
            self.clusters_of(&keys),
            may_have_parts.then(|| Split::of(answers, &keys)).flatten(),
        )
    }

    pub(crate) fn parse(&self, answer: &str) -> Answer {
        match Answer::parse(answer) {
            parsed if self.any_order => parsed.in_any_order(),
            parsed => parsed,
        }
    }

    fn cluster_maths<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        cluster_with(answers, |answer| self.parse(answer))
    }

    fn is_plain_maths(&self) -> bool {
        self.effective_kind() == AnswerKind::Math && !self.exact
    }

    /// An answer that was not marked joins one that was and is spelt as it is. Otherwise it goes by
    /// its spelling alone.
    fn keep_maths_for_marked<'a>(&self, answers: &[Said<'a>], keys: &mut [Key<'a>]) {
        let is_maths = |key: &Key<'_>| matches!(key, Key::Math(_));
        let mut marked = HashMap::default();
        for (said, key) in answers
            .iter()
            .zip(&*keys)
            .filter(|(said, key)| !said.is_unmarked && is_maths(key))
        {
            marked
                .entry(self.literal_key(said.text))
                .or_insert_with(|| key.clone());
        }
        for (said, key) in answers
            .iter()
            .zip(keys)
            .filter(|(said, key)| said.is_unmarked && is_maths(key))
        {
            let literal = self.literal_key(said.text);
            *key = marked.get(&literal).cloned().unwrap_or(literal);
        }
    }

    /// The [`ignored_fields`](Self::ignored_fields) that none of `answers` has.
    pub fn unmatched_fields<'a>(
        &self,
        answers: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<String> {
        let with = |ignored: &[String]| Self {
            ignored_fields: ignored.to_vec(),
            kind: self.effective_kind(),
            exact: false,
            ..self.clone()
        };
        let whole = with(&[]);
        let is_unmatched = |path: &&String| {
            let without = with(std::slice::from_ref(path));
            answers
                .clone()
                .all(|answer| whole.key(answer) == without.key(answer))
        };
        self.ignored_fields
            .iter()
            .filter(is_unmatched)
            .cloned()
            .collect()
    }

    fn clusters_of<'a>(&self, keys: &[Key<'a>]) -> Vec<u32> {
        let math = |key: &Key<'a>| match key {
            Key::Math(answer) => Some(*answer),
            _ => None,
        };
        let mut math_clusters = self.cluster_maths(keys.iter().filter_map(math)).into_iter();
        let mut numbers = HashMap::default();
        let number_of = |key| {
            let identity = math(key).and_then(|_| math_clusters.next()).ok_or(key);
            let next = numbers.len() as u32;
            *numbers.entry(identity).or_insert(next)
        };
        keys.iter().map(number_of).collect()
    }
}
