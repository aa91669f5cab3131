//! What the rows of one chunk say, on its way from the thread that read them to their problems.

use std::{
    borrow::Cow,
    hash::BuildHasher,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use clr_record::{Error, Packed, Problem, Reply, Sample};
use serde_json::Value;

use crate::{
    cell::Cell,
    fields::Fields,
    layout::Column,
    options::ReadOptions,
    plan::Purpose,
    row::Row,
    samples::ReadAnswer,
    tools::{Grouping, Holds},
    unknown::unknown_row,
};

/// Stands for a text that need only be compared, so that it is not kept.
pub(crate) fn digest(text: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

/// What the rows of one problem have in common.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Key {
    /// An id, or the question itself.
    Name,
    /// That, and the digest of another value.
    NameAnd(u64),
    Value(u64),
    /// The place that a row states, or else its own.
    Place(Option<usize>),
}

/// What few files say of a problem.
#[derive(Default, PartialEq)]
pub(crate) struct Details {
    pub(crate) fields: Vec<(String, String)>,
    /// The step of a training run.
    pub(crate) step: Option<String>,
    /// Rows that share this are one.
    pub(crate) unique_id: Option<String>,
    /// Where the answers' column may be the gold one: the digests of what it and the text say.
    pub(crate) opinions: Option<(u64, Option<u64>)>,
}

/// The samples of one problem that stand together.
pub(crate) struct Part {
    pub(crate) key: Key,
    /// Where its name, its gold answer and its question start in the text, and where that ends.
    texts: [usize; 4],
    gold_is_a_list: bool,
    pub(crate) bytes: Range<usize>,
    pub(crate) samples: usize,
    pub(crate) line: usize,
    /// Among the rows of its chunk.
    pub(crate) place: usize,
    pub(crate) details: Option<Box<Details>>,
}

/// What all files are read with.
pub(crate) struct Context<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) read_answer: ReadAnswer<'a>,
    /// Once a problem has had two answers, their column is not the gold one, and no text need be searched
    /// to find that out.
    pub(crate) answers_vary: AtomicBool,
}

#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) all: Vec<Part>,
    text: String,
    pub(crate) packed: Packed,
    pub(crate) ignored_score: Option<&'static str>,
}

impl Fields<'_> {
    /// The gold answer, and whether it is a list.
    #[inline]
    fn gold(&self) -> (Option<Cow<'_, str>>, bool) {
        if let Some(gold) = self.given(Column::Gold) {
            return (gold.text(), gold.is_list());
        }
        let indirect = self
            .plan
            .tool
            .indirect_gold
            .zip(self.detail(&Purpose::IndirectGold));
        let Some(((_, pick), cell)) = indirect else {
            return (None, false);
        };
        let accepted = pick(cell);
        let json = (!accepted.is_empty()).then(|| Value::from(accepted).to_string());
        (json.map(Cow::Owned), true)
    }

    /// What groups the row with others of its problem, which may have this `name`.
    #[inline]
    fn key(&self, name: Option<&str>) -> Option<Key> {
        let shared = self.detail(&Purpose::Grouping);
        let value = shared.and_then(Cell::text).map(|text| digest(&text));
        match (self.plan.grouping, value) {
            (Grouping::Place(_), _) => Some(Key::Place(shared.and_then(Cell::whole_number))),
            (Grouping::Value(_), Some(value)) => Some(Key::Value(value)),
            _ if name.is_some() => Some(value.map_or(Key::Name, Key::NameAnd)),
            // A row with several samples is a problem by itself.
            _ if matches!(self.plan.tool.holds, Holds::Sample | Holds::Epoch) => None,
            _ => Some(Key::Place(None)),
        }
    }

    /// The role of the column that names the problem.
    #[inline]
    fn naming(&self) -> Column {
        let by_question = self.plan.tool.holds == Holds::Sample
            && !matches!(self.plan.grouping, Grouping::Place(_));
        match by_question && !self.plan.has(Column::Id) {
            true => Column::Problem,
            false => Column::Id,
        }
    }

    #[cold]
    fn lacks_a_name(&self, row: Row<'_>) -> Error {
        match self.name(self.naming()) {
            "" => unknown_row(row),
            name => Error::invalid(format_args!(
                "column `{name}` is empty, so the row belongs to no problem"
            )),
        }
    }

    fn details(&self, context: &Context<'_>) -> Option<Box<Details>> {
        let mut kept = Problem::default();
        let mut details = Details::default();
        for (purpose, cell) in self.all() {
            let text = || cell.text().map(String::from);
            match purpose {
                Purpose::Field(name) => kept.keep_field(name, &text().unwrap_or_default()),
                Purpose::Grouping if self.plan.grouping == Grouping::IdAndStep => {
                    details.step = text()
                }
                Purpose::Repeats => details.unique_id = text(),
                _ => {}
            }
        }
        details.fields = kept.fields;
        if self.plan.answer_is_in_doubt && !context.answers_vary.load(Relaxed) {
            let answer = self.get(Column::Answer).and_then(|own| self.answer_in(own));
            let in_text = self.second_opinion(context.read_answer);
            details.opinions = Some((
                digest(&answer.unwrap_or_default()),
                in_text.as_deref().map(digest),
            ));
        }
        (details != Details::default()).then(|| details.into())
    }

    /// The answer in the row's text.
    fn second_opinion(&self, read_answer: ReadAnswer<'_>) -> Option<String> {
        let text = self.get(Column::Text)?.string()?;
        let mut sample = Sample::unread(Reply::new(&*text));
        read_answer(&mut sample);
        // Whole replies differ whatever their answers are.
        (sample.answer).filter(|answer| text.trim() != answer || !answer.contains(' '))
    }
}

impl Parts {
    /// Adds a row that is brief and says nothing new of the last part's problem, as most rows are. It gives
    /// `false` for any other, and for one that is faulty.
    #[inline]
    pub(crate) fn go_on(&mut self, fields: &Fields<'_>) -> bool {
        let Some(last) = self.all.last().filter(|_| fields.plan.has_plain_runs) else {
            return false;
        };
        let [name, gold, question] = self.texts(last);
        let says = |role, text: &str| {
            fields
                .get(role)
                .map_or(text.is_empty(), |cell| cell.says(text))
        };
        let goes_on = says(fields.naming(), name)
            && says(Column::Gold, gold)
            && says(Column::Problem, question)
            && last.bytes.end == self.packed.size()
            && fields.pack_brief(&mut self.packed).is_ok();
        if goes_on && let Some(last) = self.all.last_mut() {
            last.bytes.end = self.packed.size();
            last.samples += 1;
        }
        goes_on
    }

    /// Adds the samples of a row, to the last part if `may_join` and they are of its problem.
    pub(crate) fn add(
        &mut self,
        fields: &Fields<'_>,
        row: Row<'_>,
        (line, place): (usize, usize),
        may_join: bool,
        context: &Context<'_>,
    ) -> Result<(), Error> {
        let written = fields.text(fields.naming());
        let key = fields.key(written.as_deref());
        let key = key.ok_or_else(|| fields.lacks_a_name(row))?;
        let name = match written.as_deref() {
            Some(id)
                if matches!(key, Key::Name | Key::NameAnd(_))
                    && fields.plan.grouping != Grouping::None =>
            {
                context.options.problem_name(id)?
            }
            other => other.unwrap_or_default(),
        };
        let start = self.packed.size();
        let samples = fields.pack(row, context.read_answer, &mut self.packed)?;
        let (gold, gold_is_a_list) = fields.gold();
        let question = fields.text(Column::Problem);
        let texts =
            [Some(name), gold.as_deref(), question.as_deref()].map(Option::unwrap_or_default);
        let details = fields
            .plan
            .has_details
            .then(|| fields.details(context))
            .flatten();
        self.ignored_score = self.ignored_score.or(fields.plan.ignored_score);
        if let Some(last) = self.all.last_mut()
            && may_join
            && last.key == key
            && key != Key::Place(None)
            && last.bytes.end == start
            && last.details == details
            && last.has_texts(&self.text, texts)
        {
            last.bytes.end = self.packed.size();
            last.samples += samples;
            return Ok(());
        }
        let mut bounds = [self.text.len(); 4];
        for (text, end) in texts.into_iter().zip(&mut bounds[1..]) {
            self.text += text;
            *end = self.text.len();
        }
        self.all.push(Part {
            key,
            texts: bounds,
            gold_is_a_list,
            bytes: start..self.packed.size(),
            samples,
            line,
            place,
            details,
        });
        Ok(())
    }

    /// Adds a request that failed, of the problem at its place.
    pub(crate) fn add_failure(&mut self, (line, place): (usize, usize)) {
        let start = self.packed.size();
        self.packed.push(&Sample::measuring(&Reply::failed(), None));
        self.all.push(Part {
            key: Key::Place(None),
            texts: [0; 4],
            gold_is_a_list: false,
            bytes: start..self.packed.size(),
            samples: 1,
            line,
            place,
            details: None,
        });
    }

    /// The name, the gold answer and the question of `part`. One that it lacks is empty.
    #[inline(always)]
    pub(crate) fn texts(&self, part: &Part) -> [&str; 3] {
        let [name, gold, question, end] = part.texts;
        [
            &self.text[name..gold],
            &self.text[gold..question],
            &self.text[question..end],
        ]
    }

    /// Gives `problem` what it lacks of the gold answer, the question and the fields of `part`.
    pub(crate) fn describe(&self, part: &Part, problem: &mut Problem) {
        let [_, gold, question] = self.texts(part);
        if problem.gold.is_none() && !gold.is_empty() {
            let list = part.gold_is_a_list.then(|| serde_json::from_str(gold).ok());
            problem.set_gold(&list.flatten().unwrap_or_else(|| gold.into()));
        }
        if problem.question_end().is_none() && !question.is_empty() {
            problem.note_question(question);
        }
        let Some(details) = &part.details else {
            return;
        };
        for (name, text) in &details.fields {
            // A second value shows that the field is of samples, and a third would show no more.
            let mut known = problem.fields.iter().filter(|(own, _)| own == name);
            if known.next().is_none_or(|(_, first)| first != text) && known.next().is_none() {
                problem.keep_field(name, text);
            }
        }
        if let (Some(step), None) = (&details.step, problem.field("step")) {
            problem.keep_field("step", step);
        }
    }
}

impl Part {
    #[inline]
    fn has_texts(&self, all: &str, texts: [&str; 3]) -> bool {
        let is_same = |(text, bounds): (&str, &[usize])| {
            text.len() == bounds[1] - bounds[0]
                && (text.is_empty() || *text.as_bytes() == all.as_bytes()[bounds[0]..bounds[1]])
        };
        texts.into_iter().zip(self.texts.windows(2)).all(is_same)
    }
}
