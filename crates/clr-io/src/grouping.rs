//! Gathers the rows of each problem, in the layouts where they may be anywhere in any file.

use clr_record::{Advice, Error, ErrorKind, Location, Problem, Setting};
use indexmap::IndexMap;

/// What the rows of one problem have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// An id, or the question itself.
    Name(String),
    /// The same line of each seed's file.
    Place(usize),
    /// An lm-eval document. Its number alone means nothing across tasks.
    Document { number: String, hash: String },
}

/// What the texts of a problem say, beside a column that may or may not hold their answers.
#[derive(Default)]
enum TextsSay {
    #[default]
    Nothing,
    Only(String),
    Several,
}

#[derive(Default)]
pub(crate) struct Group {
    problem: Problem,
    /// A hash of the question, where rows are matched by their place alone.
    pub(crate) question: Option<u64>,
    texts_say: TextsSay,
}

impl Group {
    /// Records the answer found in a row's text.
    pub(crate) fn hear(&mut self, answer: String) {
        match &self.texts_say {
            TextsSay::Nothing => self.texts_say = TextsSay::Only(answer),
            TextsSay::Only(first) if *first != answer => self.texts_say = TextsSay::Several,
            _ => {}
        }
    }

    fn is_unanimous(&self) -> bool {
        self.problem
            .samples
            .windows(2)
            .all(|pair| pair[0].answer == pair[1].answer)
    }
}

/// In order of first appearance.
#[derive(Default)]
pub(crate) struct Groups(IndexMap<Key, Group>);

impl Groups {
    pub(crate) fn get(&self, key: &Key) -> Option<&Group> {
        self.0.get(key)
    }

    /// Adds the samples of `part`. The first part names the problem, and the first gold answer
    /// counts.
    pub(crate) fn add(&mut self, key: Key, part: Problem, location: &Location) -> &mut Group {
        let group = self.0.entry(key).or_insert_with(|| {
            let mut group = Group::default();
            group.problem.id = part.id;
            group.problem.location = location.clone();
            group
        });
        if group.problem.gold.is_none() {
            group.problem.gold = part.gold;
            group.problem.gold_items = part.gold_items;
        }
        group.problem.samples.extend(part.samples);
        group
    }

    pub(crate) fn into_problems(self) -> Result<impl Iterator<Item = Problem>, Error> {
        self.check_answers_are_not_gold()?;
        Ok(self.0.into_values().map(|group| group.problem))
    }

    /// Voting on a column of gold answers would give a perfect and meaningless result.
    fn check_answers_are_not_gold(&self) -> Result<(), Error> {
        let disputed = self
            .0
            .values()
            .find(|group| matches!(group.texts_say, TextsSay::Several));
        let Some(disputed) = disputed.filter(|_| self.0.values().all(Group::is_unanimous)) else {
            return Ok(());
        };
        let cause = "column `answer` never varies within a problem although the texts do, so it may be the right answer";
        let advice = Advice::new(
            "Pass {} if so, and {} if it is each sample's own",
            ["gold=answer", "answer=answer"].map(|value| Setting::with_value("column", value)),
        );
        Err(Error::new(ErrorKind::Ambiguous, cause)
            .with_advice(advice)
            .at(&disputed.problem.location))
    }
}
