//! Gathers the rows of each problem, in the layouts where they may be anywhere in any file.

use std::{
    collections::HashSet,
    hash::BuildHasher,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use clr_record::{Advice, Error, ErrorKind, Location, Problem, Setting, numbers::parse_number};
use foldhash::fast::RandomState;
use indexmap::{IndexMap, map::RawEntryApiV1};
use smallvec::SmallVec;

use crate::{
    parts::{Key, Part, Parts, digest},
    shelf::{self, Shelf},
    tools::Repeats,
};

/// In a key, each of these is followed by a number. No text has them.
const AND: u8 = 0xff;
const VALUE: u8 = 0xfe;
const PLACE: u8 = 0xfd;

/// Most fit in the table itself, which spares each lookup a wait for memory.
type KeyBytes = SmallVec<[u8; 24]>;

/// What is known of a problem besides its samples, where that is more than its key.
#[derive(Default)]
struct Head {
    problem: Problem,
    /// The digest of the whole question.
    question: Option<u64>,
    step: Option<String>,
    /// Where the answers' column may be the gold one: the digests of the first that it and a text said.
    opinions: Option<(u64, Option<u64>)>,
}

struct Group {
    /// Where it starts: the place of its file, and its line.
    start: (u32, usize),
    /// The last file that had a row of it, where a file may repeat those.
    last_file: u32,
    head: Option<Box<Head>>,
}

/// In order of first appearance.
#[derive(Default)]
pub(crate) struct Groups {
    all: IndexMap<KeyBytes, Group, RandomState>,
    /// Their samples, in the same order.
    shelves: Vec<Shelf>,
    files: Vec<Location>,
    samples: usize,
    /// The unique ids that samples have had.
    seen: HashSet<String>,
    /// The first sign that the rows were not read as they were meant. Then no problem is given.
    refusal: Option<Error>,
    /// Where the first problem starts whose texts disagree, although its answers may not.
    disputed: Option<Location>,
    ignored_score: Option<&'static str>,
    unread_columns: Vec<String>,
}

/// The chunk that some parts came from.
pub(crate) struct Origin<'a> {
    /// How many rows of the file came before it.
    pub(crate) place: usize,
    pub(crate) repeats: Repeats,
    pub(crate) answers_vary: &'a AtomicBool,
}

impl Groups {
    /// The parts that are added next are from the file at `location`.
    pub(crate) fn begin_file(&mut self, location: &Location, unread_columns: &[String]) {
        self.files.push(location.clone());
        if self.unread_columns.is_empty() {
            self.unread_columns = unread_columns.into();
        }
    }

    /// Adds the samples of `parts`, and gives the faults of those that were left out. The first part of a
    /// problem names it, and the first gold answer counts.
    pub(crate) fn add(&mut self, parts: &Parts, origin: &Origin<'_>) -> Vec<Error> {
        self.ignored_score = self.ignored_score.or(parts.ignored_score);
        let known = self.look_up(parts);
        let mut key = Vec::new();
        let faults = (parts.all.iter().zip(known))
            .map(|(part, known)| self.add_part(parts, (part, known), origin, &mut key));
        faults.filter_map(Result::err).collect()
    }

    /// The place of each part's group, where that is quickly found.
    ///
    /// Each step has a short loop of its own, so that the lookups of shuffled rows wait for memory side by side.
    /// The hash alone gives a guess, which the name then confirms. A wrong guess costs `add_part` a full lookup.
    fn look_up(&self, parts: &Parts) -> Vec<Option<usize>> {
        let name = |part| parts.texts(part)[0].as_bytes();
        let hash = |part| self.all.hasher().hash_one(name(part));
        let hashes: Vec<u64> = parts.all.iter().map(hash).collect();
        let guess = |hash| self.all.raw_entry_v1().index_from_hash(hash, |_| true);
        let guesses: Vec<_> = hashes.into_iter().map(guess).collect();
        let key = |guess: Option<usize>| Some((guess?, &self.all.get_index(guess?)?.0[..]));
        let keys: Vec<_> = guesses.into_iter().map(key).collect();
        let confirm = |(part, key): (_, Option<(usize, &[u8])>)| {
            let (index, key) = key?;
            (key == name(part) && part.key == Key::Name).then_some(index)
        };
        parts.all.iter().zip(keys).map(confirm).collect()
    }

    fn location(&self, (file, line): (u32, usize)) -> Location {
        self.files[file as usize].at(line)
    }

    /// The place of the part's group may be `known`.
    #[inline]
    fn add_part(
        &mut self,
        parts: &Parts,
        (part, known): (&Part, Option<usize>),
        origin: &Origin<'_>,
        buffer: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let [name, gold, question] = parts.texts(part);
        let unique_id = part.details.as_ref().and_then(|own| own.unique_id.as_ref());
        if unique_id.is_some_and(|id| !self.seen.insert(id.clone())) {
            return Ok(());
        }
        let place = match part.key {
            Key::Place(Some(stated)) => stated,
            _ => origin.place + part.place,
        };
        let mut joined = |name: &str, mark: u8, number: u64| {
            buffer.clear();
            buffer.extend(name.bytes().chain([mark]).chain(number.to_le_bytes()));
        };
        match part.key {
            Key::Name => {}
            Key::NameAnd(value) => joined(name, AND, value),
            Key::Value(value) => joined("", VALUE, value),
            Key::Place(_) => joined("", PLACE, place as u64),
        }
        let is_its_name = part.key == Key::Name;
        let key = if is_its_name { name.as_bytes() } else { buffer };
        let here = (self.files.len() as u32 - 1, part.line);
        let index = match known.or_else(|| self.all.get_index_of(key)) {
            Some(known) if origin.repeats != Repeats::InAFile => known,
            Some(known) if std::mem::replace(&mut self.all[known].last_file, here.0) != here.0 => {
                known
            }
            Some(_) => return Ok(()),
            None => self.all.insert_full(key.into(), Group::new(here)).0,
        };
        if index / shelf::PROBLEMS == self.shelves.len() {
            // In a file that is in order, the last one is complete.
            self.shelves.last_mut().into_iter().for_each(Shelf::shrink);
            self.shelves.push(Shelf::default());
        }
        if !(is_its_name && gold.is_empty() && question.is_empty() && part.details.is_none()) {
            self.describe(index, parts, part, place, origin)?;
        }
        let (shelf, place) = (
            &mut self.shelves[index / shelf::PROBLEMS],
            index % shelf::PROBLEMS,
        );
        shelf.add(place, part.samples, &parts.packed, part.bytes.clone());
        self.samples += part.samples;
        Ok(())
    }

    /// Tells the group at `index` what `part` says of its problem, and checks that it is the same one.
    fn describe(
        &mut self,
        index: usize,
        parts: &Parts,
        part: &Part,
        place: usize,
        origin: &Origin<'_>,
    ) -> Result<(), Error> {
        let [name, gold, question] = parts.texts(part);
        let question = (!question.is_empty()).then(|| digest(question));
        let here = (self.files.len() as u32 - 1, part.line);
        let Group { head, start, .. } = &mut self.all[index];
        let (head, start) = (head.get_or_insert_default(), *start);
        if head.problem.id.is_empty() {
            head.problem.id = if name.is_empty() {
                place.to_string()
            } else {
                name.into()
            };
            head.step = part.details.as_ref().and_then(|own| own.step.clone());
        }
        let is_another_question = head.question.zip(question).is_some_and(|(a, b)| a != b);
        if is_another_question && matches!(part.key, Key::Place(_)) {
            let cause = "another seed file has a different problem on this line";
            return Err(self.location(here).error(cause));
        }
        // Equal ids are different problems if their gold answers differ. Without those, it takes
        // different questions in different files: one file may well try several prompts.
        let what_differs = match head.problem.gold.as_deref().filter(|_| !gold.is_empty()) {
            Some(first) => {
                (first != gold && !may_be_one_answer(first, gold)).then_some("gold answer")
            }
            None => (is_another_question && start.0 != here.0).then_some("question"),
        };
        head.question = head.question.or(question);
        parts.describe(part, &mut head.problem);
        let opinions = part.details.as_ref().and_then(|own| own.opinions);
        let is_disputed = opinions.is_some_and(|opinions| head.hear(opinions, origin.answers_vary));
        if let Some(what) = what_differs {
            let cause = format!("problem {} has another {what}", head.problem.id);
            let advice = Advice::new(
                "Run them apart, or name a column that tells them apart with {}",
                [Setting::with_value("column", "id=NAME")],
            );
            let cause = format!("{cause} than in {}", self.location(start));
            let error = Error::new(ErrorKind::Ambiguous, cause).with_advice(advice);
            self.refuse(error.at(&self.location(here)));
        }
        if is_disputed && self.disputed.is_none() {
            self.disputed = Some(self.location(start));
        }
        Ok(())
    }

    /// How many samples all problems have so far.
    pub(crate) fn samples(&self) -> usize {
        self.samples
    }

    pub(crate) fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    /// The problems in shares, each of which any thread can unpack.
    pub(crate) fn into_shares(
        self,
        answers_vary: bool,
    ) -> Result<impl Iterator<Item = impl Iterator<Item = Problem> + Send>, Error> {
        // Voting on a column of gold answers would give a perfect and meaningless result.
        if let Some(disputed) = self.disputed.filter(|_| !answers_vary) {
            let cause = "column `answer` never varies within a problem although the texts do, so it may be the right answer";
            let advice = Advice::new(
                "Pass {} if so, and {} if it is each sample's own",
                ["gold=answer", "answer=answer"].map(|value| Setting::with_value("column", value)),
            );
            return Err(Error::new(ErrorKind::Ambiguous, cause)
                .with_advice(advice)
                .at(&disputed));
        }
        if let Some(refusal) = self.refusal {
            return Err(refusal);
        }
        let mut steps = (self.all.values()).filter_map(|group| group.head.as_ref()?.step.as_ref());
        let names_steps = steps
            .next()
            .is_some_and(|first| steps.any(|step| step != first));
        let (mut groups, mut unread_columns) = (self.all.into_iter(), self.unread_columns);
        let (files, ignored_score) = (self.files, self.ignored_score);
        Ok(self.shelves.into_iter().map(move |shelf| {
            let located = |(key, group): (KeyBytes, Group)| {
                let location = files[group.start.0 as usize].at(group.start.1);
                (key, group, location)
            };
            let share: Vec<_> = groups.by_ref().take(shelf::PROBLEMS).map(located).collect();
            let mut unread_columns = std::mem::take(&mut unread_columns);
            let problem = move |((key, group, location), samples): ((KeyBytes, Group, _), _)| {
                let mut problem = group.into_problem(&key, names_steps);
                (problem.samples, problem.location) = (samples, location);
                problem.ignored_score = ignored_score;
                problem.unread_columns = std::mem::take(&mut unread_columns);
                problem
            };
            // The shelf is sorted by the thread that asks for its first problem.
            let samples = std::iter::once(shelf).flat_map(Shelf::into_samples);
            share.into_iter().zip(samples).map(problem)
        }))
    }
}

impl Head {
    /// Takes the digests of a row's stated answer and of that in its text. It gives whether the texts differ.
    fn hear(&mut self, (stated, in_text): (u64, Option<u64>), answers_vary: &AtomicBool) -> bool {
        let (first_stated, first_in_text) = self.opinions.get_or_insert((stated, in_text));
        if *first_stated != stated {
            answers_vary.store(true, Relaxed);
        }
        in_text.is_some_and(|own| *first_in_text.get_or_insert(own) != own)
    }
}

impl Group {
    fn new(start: (u32, usize)) -> Self {
        Self {
            start,
            last_file: start.0,
            head: None,
        }
    }

    fn into_problem(self, key: &[u8], names_steps: bool) -> Problem {
        let Head {
            mut problem, step, ..
        } = self.head.map_or_else(Head::default, |head| *head);
        if problem.id.is_empty() {
            problem.id = String::from_utf8_lossy(key).into();
        }
        if let Some(step) = step.filter(|_| names_steps) {
            problem.id = format!("step {step}: {}", problem.id);
        }
        problem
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
