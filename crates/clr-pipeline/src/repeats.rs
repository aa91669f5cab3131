//! Finds the problems that ask the same question, and drops exact copies.
//!
//! Two problems with one gold answer ask the same question if they have the same text, or the same
//! id and no two texts, or samples that could not be equal by chance.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use clr_decide::{Ballot, Prepared};

/// Two problems do not share so many digits of lengths or scores by chance.
const TELLING_DIGITS: usize = 16;

/// A text that has more gold answers is the name of a template, and no question.
const MOST_GOLDS: usize = 2;

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The digits of `number` after its first, without zeros at the end. A round number has none.
fn telling_digits(number: f32) -> usize {
    let written = format!("{:e}", number.abs());
    written.find('e').unwrap_or(0).saturating_sub("0.".len())
}

fn scores(ballot: &Ballot) -> Vec<f32> {
    let mut signals: Vec<_> = ballot.signals.iter().collect();
    signals.sort_unstable_by_key(|(name, _)| *name);
    let signals = signals.into_iter().flat_map(|(_, signal)| signal.values());
    let verdicts = ballot.verdicts.iter().flatten().copied();
    verdicts.chain(signals.map(|&value| value as f32)).collect()
}

/// A digest of each sample's answer with some of its numbers, whatever the order of the samples.
struct Fingerprint {
    digest: u64,
    is_telling: bool,
}

impl Fingerprint {
    fn of(prepared: &Prepared, numbers: impl Fn(&Ballot) -> Vec<f32>) -> Self {
        let mut sum = 0_u64;
        let mut seen = BTreeSet::new();
        let mut digits = 0;
        for (index, ballot) in prepared.pool.samples().iter().enumerate() {
            let bits: Vec<u32> = numbers(ballot).into_iter().map(f32::to_bits).collect();
            for &number in &bits {
                if digits < TELLING_DIGITS && seen.insert(number) {
                    digits += telling_digits(f32::from_bits(number));
                }
            }
            let sample = (
                prepared.answer(index),
                &ballot.generator,
                ballot.correct,
                bits,
            );
            sum = sum.wrapping_add(digest(sample));
        }
        Self {
            digest: sum,
            is_telling: digits >= TELLING_DIGITS,
        }
    }
}

/// Something that two problems share only if they ask the same question.
#[derive(PartialEq, Eq, Hash)]
enum Mark<'a> {
    Text(u64),
    Id(&'a str),
    Samples(u64),
}

/// Sets of problems, each named by its first.
struct Sets(Vec<usize>);

impl Sets {
    fn first(&mut self, mut problem: usize) -> usize {
        while self.0[problem] != problem {
            self.0[problem] = self.0[self.0[problem]];
            problem = self.0[problem];
        }
        problem
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [self.first(a), self.first(b)];
        self.0[a.max(b)] = a.min(b);
    }
}

/// Whether no id has two gold answers or two texts. Else ids only number the lines of each file.
fn ids_name_questions(problems: &[Prepared]) -> bool {
    let mut firsts = HashMap::new();
    problems
        .iter()
        .map(|prepared| &prepared.problem)
        .all(|problem| {
            let first = *firsts.entry(&problem.id).or_insert(problem);
            let texts = first.question_digest().zip(problem.question_digest());
            problem.id.is_empty() || first.gold == problem.gold && texts.is_none_or(|(a, b)| a == b)
        })
}

fn golds_by_text(problems: &[Prepared]) -> HashMap<u64, HashSet<Option<&str>>> {
    let mut golds: HashMap<u64, HashSet<_>> = HashMap::new();
    for problem in problems.iter().map(|prepared| &prepared.problem) {
        if let Some(text) = problem.question_digest() {
            golds
                .entry(text)
                .or_default()
                .insert(problem.gold.as_deref());
        }
    }
    golds
}

/// How many problems repeated an earlier question.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Repeats {
    /// With the very same samples. They were dropped.
    pub(crate) copies: usize,
    /// With other samples. They were kept.
    pub(crate) others: usize,
}

/// Which question a problem asks.
pub(crate) struct Question {
    /// The place of the first problem that asks it.
    pub(crate) first: usize,
    /// Whether an earlier problem asks it with the very same samples.
    is_copy: bool,
}

pub(crate) fn questions(problems: &[Prepared]) -> Vec<Question> {
    let trusts_ids = ids_name_questions(problems);
    let golds_by_text = golds_by_text(problems);
    let mut sets = Sets((0..problems.len()).collect());
    let mut firsts = HashMap::new();
    let mut contents = Vec::new();
    for (place, prepared) in problems.iter().enumerate() {
        let problem = &prepared.problem;
        let text = problem
            .question_digest()
            .filter(|text| golds_by_text[text].len() <= MOST_GOLDS);
        let prints = [
            Fingerprint::of(prepared, |ballot| vec![ballot.length as f32]),
            Fingerprint::of(prepared, scores),
        ];
        let has_an_id = !problem.id.is_empty() && (trusts_ids || text.is_none());
        let telling = prints.iter().filter(|print| print.is_telling);
        let marks = telling
            .map(|print| Mark::Samples(print.digest))
            .chain(text.map(Mark::Text))
            .chain(has_an_id.then_some(Mark::Id(&problem.id)));
        for mark in marks {
            sets.join(*firsts.entry((mark, &problem.gold)).or_insert(place), place);
        }
        // Where only a doubtful id joins two problems, equal samples may be chance.
        let is_sure = trusts_ids || text.is_some() || prints.iter().any(|print| print.is_telling);
        // Two checkpoints of a training run may well give the same samples.
        let step = problem.field("step");
        contents.push(is_sure.then(|| digest((prints.map(|print| print.digest), step))));
    }

    let mut seen = HashSet::new();
    let question = |(place, content): (usize, Option<u64>)| {
        let first = sets.first(place);
        Question {
            first,
            is_copy: content.is_some_and(|content| !seen.insert((first, content))),
        }
    };
    contents.into_iter().enumerate().map(question).collect()
}

/// Numbers the pools' questions from 0, and drops the problems that are copies of an earlier one.
pub(crate) fn mark(problems: &mut Vec<Prepared>) -> Repeats {
    let questions = questions(problems);
    let mut numbers = HashMap::new();
    for (prepared, question) in problems.iter_mut().zip(&questions) {
        let next = numbers.len() as u64;
        prepared
            .pool
            .set_question(*numbers.entry(question.first).or_insert(next));
    }
    let mut are_copies = questions.iter().map(|question| question.is_copy);
    problems.retain(|_| are_copies.next() == Some(false));
    Repeats {
        copies: questions.len() - problems.len(),
        others: problems.len() - numbers.len(),
    }
}
