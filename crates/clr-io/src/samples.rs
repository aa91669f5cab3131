//! The samples that a row holds, packed.

use clr_record::{Brief, Error, Packed, Reply, Sample, Signals, finish_reason_of};
use serde_json::Value;

use crate::{
    cell::Cell,
    fields::Fields,
    inspect,
    layout::Column,
    plan::Purpose,
    replies::{self, read_log_probs, replies_in, reply_in},
    row::Row,
    tools::Holds,
    unknown::{listing, unknown_row},
};

/// Gives a sample the answer in its transcript, if it is [unread](Sample::unread).
pub type ReadAnswer<'a> = &'a (dyn Fn(&mut Sample) + Sync);

const NO_TEXT: &str =
    "the row holds no generated text, and only that can be voted on; likelihoods cannot";

/// A number or a list as the readers of signals take it, without a copy of its text.
fn measured(cell: &Cell<'_>) -> Value {
    match cell {
        Cell::Digits(_) | Cell::Text(_)
            if let Some(number) = cell.number().filter(|own| own.is_finite()) =>
        {
            number.into()
        }
        other => other.value(),
    }
}

impl<'a> Fields<'a> {
    /// Adds the samples of `row` to `packed`, and counts them. After an error, some may have been added.
    #[inline]
    pub(crate) fn pack(
        &self,
        row: Row<'_>,
        read_answer: ReadAnswer<'_>,
        packed: &mut Packed,
    ) -> Result<usize, Error> {
        if self.plan.is_brief {
            return self.pack_brief(packed).map(|()| 1);
        }
        let mut count = 0;
        self.each_sample(row, &mut |mut sample| {
            read_answer(&mut sample);
            packed.push(&sample);
            count += 1;
        })?;
        Ok(count)
    }

    /// Adds the one sample of a row whose plan is brief. After an error, nothing was added.
    pub(crate) fn pack_brief(&self, packed: &mut Packed) -> Result<(), Error> {
        let answer = self.get(Column::Answer).and_then(|own| self.answer_in(own));
        let only = self.only_verdict();
        let several = if only.is_some() {
            None
        } else {
            self.verdicts()?
        };
        packed.push_brief(Brief {
            answer: answer.as_deref(),
            length: self.tokens()?.unwrap_or(0),
            verdicts: (only.as_ref().map(std::slice::from_ref)).or(several.as_deref()),
            correct: self.grade()?,
        });
        Ok(())
    }

    fn each_sample(&self, row: Row<'_>, add: &mut dyn FnMut(Sample)) -> Result<(), Error> {
        let tool = self.plan.tool;
        let text = self.get(Column::Text).unwrap_or(&Cell::Null);
        let answer = self.get(Column::Answer);
        let mut replies = match tool.holds {
            Holds::Samples | Holds::Texts if let Some(list) = self.list_of_samples() => {
                return self.each_listed(list, text.is_list(), add);
            }
            Holds::Completion => replies::of_completion(text).unwrap_or_default(),
            Holds::Epoch => {
                let mut sample = self.sample(inspect::reply(row), None)?;
                sample.correct = sample.correct.or_else(|| inspect::grade(row));
                add(sample);
                return Ok(());
            }
            Holds::Sample if self.plan.has(Column::Text) || answer.is_some() => {
                match text.is_null() && answer.is_none() && tool.records_failures {
                    true => Vec::new(),
                    false => replies_in(text),
                }
            }
            _ => Vec::new(),
        };
        if replies.len() > 1 && answer.is_none() {
            return self.spread(replies.into_iter().map(|reply| (reply, None)), add);
        }
        let reply = match replies.drain(..).next() {
            Some(reply) => reply,
            None if tool.records_failures
                || tool.holds == Holds::Completion && row.at("error").is_some() =>
            {
                Reply::failed()
            }
            None => return Err(self.lacks_samples(row)),
        };
        self.sample(reply, answer).map(add)
    }

    fn lacks_samples(&self, row: Row<'_>) -> Error {
        let list = match self.plan.tool.holds {
            Holds::Sample => return unknown_row(row),
            Holds::Texts => return Error::invalid(NO_TEXT),
            Holds::Completion => "choices",
            _ => Some(self.name(Column::Text))
                .filter(|name| !name.is_empty())
                .unwrap_or("completions"),
        };
        let found = listing(row);
        Error::invalid(format_args!("there is no list `{list}`; found {found}"))
    }

    /// The texts, or else the answers.
    fn list_of_samples(&self) -> Option<Vec<Cell<'a>>> {
        let lists = [Column::Text, Column::Answer].map(|role| self.get(role));
        let items = lists
            .into_iter()
            .flatten()
            .find(|own| own.is_list())?
            .items();
        let is_usable = match self.plan.tool.holds {
            Holds::Texts => !items.is_empty() && items.iter().all(Cell::is_string),
            _ => !(items.is_empty() && self.plan.tool.records_failures),
        };
        is_usable.then_some(items)
    }

    fn each_listed(
        &self,
        list: Vec<Cell<'a>>,
        are_texts: bool,
        add: &mut dyn FnMut(Sample),
    ) -> Result<(), Error> {
        let said = |cell: Cell<'a>| match are_texts {
            true => (reply_in(&cell), None),
            false => (Reply::default(), Some(cell)),
        };
        self.spread(list.into_iter().map(said), add)
    }

    /// Gives each reply, or each stated answer, its own entry of the lists that stand beside them.
    fn spread(
        &self,
        said: impl ExactSizeIterator<Item = (Reply, Option<Cell<'a>>)>,
        add: &mut dyn FnMut(Sample),
    ) -> Result<(), Error> {
        use Column::*;
        let len = said.len();
        let mut own = self.listed();
        let mut lists = Vec::new();
        let mut signals = Value::Null;
        for (place, (purpose, cell)) in self.all().enumerate() {
            let entries = || cell.is_list().then(|| cell.items());
            let entries = match purpose {
                Purpose::Role(role @ (Score | Tokens | Correct | FinishReason)) => {
                    match entries() {
                        Some(entries) if entries.len() != len => {
                            return Err(Error::invalid(format_args!(
                                "`{}` has {} entries for {len} completions",
                                self.name(*role),
                                entries.len()
                            )));
                        }
                        // One value cannot be of them all.
                        entries => entries.unwrap_or_default(),
                    }
                }
                Purpose::Role(LogProbs) => entries().unwrap_or_default(),
                // The same column may be the list of replies.
                Purpose::Role(Outputs) => {
                    let entries = entries().into_iter().flatten();
                    entries
                        .map(|own| Some(own).filter(Cell::is_list).unwrap_or_default())
                        .collect()
                }
                Purpose::Role(Signals) if cell.is_object() => {
                    signals = cell.value();
                    Vec::new()
                }
                Purpose::Role(Generator | Cost | Signals) | Purpose::Signal(_) => {
                    match entries().filter(|entries| entries.len() == len) {
                        Some(entries) => entries,
                        None => continue,
                    }
                }
                _ => continue,
            };
            lists.push((place, entries.into_iter()));
        }
        let has_predictions =
            !self.plan.score_was_named && self.get(Answer).is_some_and(Cell::is_list);
        for (index, (reply, answer)) in said.enumerate() {
            for (place, entries) in &mut lists {
                own.replace(*place, entries.next().unwrap_or_default());
            }
            let mut sample = own.sample(reply, answer.as_ref())?;
            // Qwen2.5-Math's evaluation calls the grades of its predictions `score`.
            if has_predictions && let Some(&Cell::Bool(grade)) = own.get(Score) {
                (sample.correct, sample.verdicts) = (Some(grade), None);
            }
            add_entries_of(&signals, index, len, &mut sample);
            add(sample);
        }
        Ok(())
    }

    /// The sample that `reply` is. A `stated` answer, even a blank one, keeps its text from being searched.
    fn sample(&self, mut reply: Reply, stated: Option<&Cell<'_>>) -> Result<Sample, Error> {
        if let Some(reason) = self.get(Column::FinishReason).and_then(Cell::string) {
            reply.finish_reason = Some(match self.name(Column::FinishReason) {
                "stop_reason" => finish_reason_of(&reason).into(),
                _ => reason.into_owned(),
            });
        }
        let tokens = self.tokens()?.map(|tokens| tokens as u64);
        reply.completion_tokens = tokens.or(reply.completion_tokens);
        if let Some(log_probs) = self.given(Column::LogProbs) {
            read_log_probs(log_probs, &mut reply);
        }
        let answer = |stated| self.answer_in(stated).map(String::from);
        let mut sample = match stated {
            Some(stated) if self.plan.keeps_openings => Sample::from_reply(reply, answer(stated)),
            Some(stated) => Sample::measuring(&reply, answer(stated)),
            None => Sample::unread(reply),
        };
        if self.plan.keeps_openings {
            sample.keep_opening();
        }
        sample.verdicts = self.verdicts()?;
        sample.correct = self.grade()?;
        for (purpose, cell) in self.all().filter(|(_, cell)| !cell.is_null()) {
            match purpose {
                Purpose::Role(Column::Outputs) => sample.read_outputs(&cell.value()),
                Purpose::Role(Column::Generator) => sample.read_generator(&cell.value()),
                Purpose::Role(Column::Cost) => sample.read_cost(&cell.value()),
                Purpose::Role(Column::Signals) => sample.read_signals(&cell.value()),
                Purpose::Signal(name) => sample.read_signal(name, &measured(cell)),
                _ => {}
            }
        }
        Ok(sample)
    }
}

/// Adds an object of `signals` to the sample at `index`. A list among them has an entry for each sample.
fn add_entries_of(signals: &Value, index: usize, len: usize, sample: &mut Sample) {
    let Some(named) = signals
        .as_object()
        .filter(|named| named.len() <= Signals::MOST)
    else {
        return sample.read_signals(signals);
    };
    for (name, value) in named {
        let entries = value.as_array().filter(|entries| entries.len() == len);
        sample.read_signal(name, entries.map_or(value, |entries| &entries[index]));
    }
}
