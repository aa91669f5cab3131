//! Gathers the rows of each problem, in the layouts where they may be anywhere in any file.

use std::collections::HashSet;

use clr_record::{Advice, Error, ErrorKind, Location, Problem, Setting, numbers::parse_number};
use indexmap::{IndexMap, map::Entry};

/// What the rows of one problem have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    /// An id, or the question itself.
    Name(String),
    /// A checkpoint of a training run is another model, so its samples are another problem.
    AtStep { step: String, name: String },
    /// The same line of each seed's file.
    Place(usize),
    /// An lm-eval document. Its number alone means nothing across tasks.
    Document { number: String, hash: String },
}

impl Key {
    fn step(&self) -> Option<&String> {
        match self {
            Self::AtStep { step, .. } => Some(step),
            _ => None,
        }
    }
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
    /// A hash of the question.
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
pub(crate) struct Groups {
    all: IndexMap<Key, Group>,
    samples: usize,
    /// The unique ids that samples have had.
    seen: HashSet<String>,
    /// The first sign that the rows were not read as they were meant. Then no problem is given.
    refusal: Option<Error>,
}

impl Groups {
    pub(crate) fn get(&self, key: &Key) -> Option<&Group> {
        self.all.get(key)
    }

    /// Adds the samples of `part`. The first part names the problem, and the first gold answer
    /// counts.
    pub(crate) fn add(&mut self, key: Key, part: Problem, location: &Location) -> &mut Group {
        self.samples += part.samples.len();
        let group = match self.all.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let group = new.insert(Group {
                    problem: part,
                    ..Group::default()
                });
                group.problem.location = location.clone();
                return group;
            }
        };
        if group.problem.gold.is_none() {
            group.problem.gold = part.gold;
            group.problem.gold_items = part.gold_items;
        }
        if group.problem.fields.is_empty() {
            group.problem.fields = part.fields;
        }
        group.problem.has_ignored_score |= part.has_ignored_score;
        group.problem.samples.extend(part.samples);
        group
    }

    /// Whether no sample has had this `unique_id` before.
    pub(crate) fn is_new(&mut self, unique_id: String) -> bool {
        self.seen.insert(unique_id)
    }

    /// How many samples all problems have so far.
    pub(crate) fn samples(&self) -> usize {
        self.samples
    }

    pub(crate) fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    /// Equal ids are different problems if their gold answers differ. Without those, it takes
    /// different questions in different files: one file may well try several prompts.
    pub(crate) fn check_is_one_problem(
        &mut self,
        key: &Key,
        part: &Problem,
        question: Option<u64>,
        location: &Location,
    ) {
        let Some(group) = self.all.get(key) else {
            return;
        };
        let first = &group.problem;
        let what_differs = match (&first.gold, &part.gold, group.question.zip(question)) {
            (Some(a), Some(b), _) if may_be_one_answer(a, b) => return,
            (Some(_), Some(_), _) => "gold answer",
            (.., Some((a, b))) if a != b && first.location.file() != location.file() => "question",
            _ => return,
        };
        let advice = Advice::new(
            "Run them apart, or name a column that tells them apart with {}",
            [Setting::with_value("column", "id=NAME")],
        );
        let cause = format!(
            "problem {} has another {what_differs} than in {}",
            first.id, first.location
        );
        self.refuse(
            Error::new(ErrorKind::Ambiguous, cause)
                .with_advice(advice)
                .at(location),
        );
    }

    pub(crate) fn into_problems(self) -> Result<impl Iterator<Item = Problem>, Error> {
        self.check_answers_are_not_gold()?;
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        let steps: HashSet<&String> = self.all.keys().filter_map(Key::step).collect();
        let names_steps = steps.len() > 1;
        Ok(self
            .all
            .into_iter()
            .map(move |(key, Group { mut problem, .. })| {
                if let Some(step) = key.step().filter(|_| names_steps) {
                    problem.id = format!("step {step}: {}", problem.id);
                }
                problem
            }))
    }

    /// Voting on a column of gold answers would give a perfect and meaningless result.
    fn check_answers_are_not_gold(&self) -> Result<(), Error> {
        let disputed = self
            .all
            .values()
            .find(|group| matches!(group.texts_say, TextsSay::Several));
        let Some(disputed) = disputed.filter(|_| self.all.values().all(Group::is_unanimous)) else {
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

/// Only spellings are known here, so a value counts as another only if it is plainly so.
fn may_be_one_answer(a: &str, b: &str) -> bool {
    let value = |text: &str| match text.split_once('/') {
        Some((above, below)) => Some(parse_number(above)? / parse_number(below)?),
        None => parse_number(text),
    };
    // Long whole numbers that differ can round to one float.
    if let (Ok(a), Ok(b)) = (a.parse::<i128>(), b.parse::<i128>()) {
        return a == b;
    }
    a.eq_ignore_ascii_case(b) || value(a).is_some_and(|a| value(b) == Some(a))
}

#[test]
fn gold_answers_are_one_when_their_values_are() {
    assert!(may_be_one_answer("1/2", "0.5") && may_be_one_answer("1,5", "1.50"));
    assert!(!may_be_one_answer("9007199254740993", "9007199254740992"));
}
