//! Which answers of a pool are the same, and what the others have in common.

use std::sync::Arc;

use foldhash::HashMap;

use crate::{
    clusters::cluster_with,
    found::{Form, Said},
    json::Json,
    kind::{AnswerKind, Key},
    kinds::{any::literal_key, words},
    numbering::Numbering,
    rules::AnswerRules,
    selection::{Selection, by_selection},
    split::{self, Names, Parts, Shape},
};

/// What an answer is worth in a tie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standing {
    /// It is a number, an option or a label that was marked or given. A short way to one is a good sign.
    #[default]
    Marked,
    /// Nothing speaks for or against it.
    Other,
    /// It is reasoning that never came to an answer.
    Reasoning,
}

/// One answer, beside the others of its pool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compared {
    /// Equal answers share this number. They count from 0 in order of appearance.
    pub cluster: u32,
    /// A checksum of it as written, the same on every machine.
    pub spelling: u32,
    /// What it is worth in a tie.
    pub standing: Standing,
    /// `None` in a pool of labels, which are the same or not.
    pub parts: Option<Arc<Parts>>,
}

/// The answers of one pool, compared.
///
/// ```
/// use clr_answers::{AnswerKind, AnswerRules, Said};
///
/// let mut rules = AnswerRules::default();
/// rules.kind = AnswerKind::Auto;
/// let answers = [r#"{"team": "billing", "id": 1}"#, r#"{"team": "billing", "id": 2}"#];
/// let comparison = rules.compare(&answers.map(Said::new), false);
/// let team = |answer: usize| comparison.answers[answer].parts.as_ref().unwrap().fields[1];
/// assert_eq!((team(0), &*comparison.names.path(team(0).path)), (team(1), "team"));
/// assert!(rules.compare(&[Said::new("42")], false).answers[0].parts.is_none());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// Each answer, in the order in which they were given.
    pub answers: Vec<Compared>,
    /// What the numbers in their parts stand for.
    pub names: Names,
    /// The fields to count or to ignore that no answer has.
    pub unmatched_fields: Vec<String>,
}

impl AnswerRules {
    /// Whether two answers have the same canonical form.
    pub fn are_same(&self, a: &str, b: &str) -> bool {
        match self.keys_of_two([a, b]) {
            [Key::Math(a), Key::Math(b)] => self.parse(a).is_same(&self.parse(b)),
            [a, b] => a == b,
        }
    }

    pub(crate) fn keys_of_two<'a>(&self, answers: [&'a str; 2]) -> [Key<'a>; 2] {
        let (keys, _) = by_selection(&self.fields, &self.ignored_fields, |selection| {
            answers.map(|own| self.key(own, selection))
        });
        keys
    }

    /// A cluster number for each answer, from 0 in order of appearance.
    pub fn cluster<'a>(&self, answers: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        let mut distinct = Numbering::default();
        let places: Vec<u32> = (answers.into_iter())
            .map(|answer| distinct.number(Said::new(answer)))
            .collect();
        let distinct = distinct.into_keys();
        let (keys, _) = by_selection(&self.fields, &self.ignored_fields, |selection| {
            self.keys(&distinct, selection)
        });
        let clusters = self.clusters_of(&keys);
        places
            .iter()
            .map(|&place| clusters[place as usize])
            .collect()
    }

    /// Clusters the `answers` of one pool and splits them into parts, in time linear in their length.
    /// If they are known to be programs, they are split as those whatever they look like.
    pub fn compare(&self, answers: &[Said<'_>], are_programs: bool) -> Comparison {
        let (mut comparison, unmatched) =
            by_selection(&self.fields, &self.ignored_fields, |selection| {
                self.compare_by(selection, answers, are_programs)
            });
        if !self.exact {
            comparison.unmatched_fields = unmatched;
        }
        comparison
    }

    fn compare_by<'a>(
        &self,
        selection: &Selection<'_>,
        answers: &[Said<'a>],
        are_programs: bool,
    ) -> Comparison {
        // Answers of one length mostly differ at the end, which is seen without a call to compare them.
        let mut distinct = Numbering::default();
        let number = |&said: &Said<'a>| distinct.number((said.text.bytes().next_back(), said));
        let places: Vec<u32> = answers.iter().map(number).collect();
        let distinct: Vec<_> = distinct
            .into_keys()
            .into_iter()
            .map(|(_, said)| said)
            .collect();
        let keys = self.keys(&distinct, selection);
        let clusters = self.clusters_of(&keys);

        let are_values = matches!(self.effective_kind(), AnswerKind::Math | AnswerKind::Choice);
        let may_have_parts = !self.exact && !are_values;
        let shape = |(said, key)| match may_have_parts {
            true => Shape::of(said, key, selection),
            false => Shape::Label,
        };
        let shapes: Vec<Shape<'_>> = distinct.iter().zip(&keys).map(shape).collect();
        let standing = |(said, shape): (&Said<'_>, &Shape<'_>)| match (said.form, shape) {
            (Form::Marked | Form::Quoted, Shape::Label) => Standing::Marked,
            (Form::Reasoning, _) => Standing::Reasoning,
            _ => Standing::Other,
        };
        let standings: Vec<Standing> = distinct.iter().zip(&shapes).map(standing).collect();
        let (parts, names) =
            split::split(&distinct, shapes, &places, are_programs && may_have_parts);

        let mut parts = parts.into_iter();
        let compared = |((said, cluster), standing): ((&Said<'_>, u32), Standing)| Compared {
            cluster,
            spelling: crc32fast::hash(said.text.as_bytes()),
            standing,
            parts: parts.next(),
        };
        let compared: Vec<_> = distinct
            .iter()
            .zip(clusters)
            .zip(standings)
            .map(compared)
            .collect();
        Comparison {
            answers: places
                .iter()
                .map(|&place| compared[place as usize].clone())
                .collect(),
            names,
            unmatched_fields: Vec::new(),
        }
    }

    fn keys<'a>(&self, answers: &[Said<'a>], selection: &Selection<'_>) -> Vec<Key<'a>> {
        let key = |said: &Said<'a>| match said.form {
            Form::Blocked | Form::Unfinished => Key::Stopped(said.form),
            // Reading has found that such a reply is nothing but words.
            Form::Loose | Form::Prose | Form::Reasoning
                if self.effective_kind() == AnswerKind::Auto && words::is_long(said.text) =>
            {
                Key::Words(words::literal(said.text))
            }
            _ => self.key(said.text, selection),
        };
        let mut keys: Vec<Key<'a>> = answers.iter().map(key).collect();
        if self.effective_kind() == AnswerKind::Auto && !self.exact {
            keep_maths_for_marked(answers, &mut keys, selection);
            join_quoted_words(answers, &mut keys);
        }
        keys
    }

    fn clusters_of<'a>(&self, keys: &[Key<'a>]) -> Vec<u32> {
        let math = |key: &Key<'a>| match key {
            Key::Math(answer) => Some(*answer),
            _ => None,
        };
        let mut maths = Vec::with_capacity(keys.len());
        maths.extend(keys.iter().filter_map(math));
        let mut math_clusters = cluster_with(&maths, self.any_order).into_iter();
        if math_clusters.len() == keys.len() {
            return math_clusters.collect();
        }
        let mut numbers = Numbering::default();
        let number_of =
            |key| numbers.number(math(key).and_then(|_| math_clusters.next()).ok_or(key));
        keys.iter().map(number_of).collect()
    }
}

/// An answer that was not marked joins one that was and is spelt as it is. Otherwise it goes by its
/// spelling alone.
fn keep_maths_for_marked<'a>(
    answers: &[Said<'a>],
    keys: &mut [Key<'a>],
    selection: &Selection<'_>,
) {
    let is_maths = |key: &Key<'_>| matches!(key, Key::Math(_));
    let is_unmarked = |said: &Said<'_>, key: &Key<'_>| said.form != Form::Marked && is_maths(key);
    if !answers
        .iter()
        .zip(&*keys)
        .any(|(said, key)| is_unmarked(said, key))
    {
        return;
    }
    let mut marked = HashMap::default();
    for (said, key) in answers.iter().zip(&*keys) {
        if said.form == Form::Marked && is_maths(key) {
            marked
                .entry(literal_key(said.text, selection))
                .or_insert_with(|| key.clone());
        }
    }
    for (said, key) in answers.iter().zip(keys) {
        if is_unmarked(said, key) {
            let literal = literal_key(said.text, selection);
            *key = marked.get(&literal).cloned().unwrap_or(literal);
        }
    }
}

/// A string is the same only as that string. But words may be quoted for emphasis, so they join the very
/// same words without quotes.
fn join_quoted_words<'a>(answers: &[Said<'a>], keys: &mut [Key<'a>]) {
    let string = |said: &Said<'_>| match said.form {
        Form::Quoted => Some(said.text.to_string()),
        _ => words::unquoted(said.text),
    };
    let strings: Vec<_> = answers
        .iter()
        .map(string)
        .enumerate()
        .filter_map(|(place, string)| Some((place, string?)))
        .collect();
    if strings.is_empty() {
        return;
    }
    let is_words = |text: &str| text.chars().all(|c| c.is_alphabetic() || c == ' ');
    let bare: HashMap<&str, Key<'a>> = (answers.iter().zip(&*keys))
        .filter(|(said, _)| said.form != Form::Quoted && is_words(said.text))
        .map(|(said, key)| (said.text, key.clone()))
        .collect();
    for (place, string) in strings {
        let joined = bare.get(&*string).cloned();
        keys[place] = joined.unwrap_or_else(|| Key::Words(Json::Text(string).to_string()));
    }
}
