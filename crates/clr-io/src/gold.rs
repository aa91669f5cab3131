//! Gold answers from a file of their own, joined to problems by id.

use std::{
    collections::{HashMap, hash_map::Entry},
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use clr_record::{Error, Location, Problem};
use serde_json::Value;

use crate::{
    layout::Column, options::ReadOptions, questions::records_of, record::text, source::Source,
};

#[derive(Debug)]
struct Row {
    gold: Value,
    question: Option<String>,
    is_matched: AtomicBool,
}

/// The rows of a table with the columns `id` and `gold`, or their other usual names.
#[derive(Debug)]
pub struct GoldAnswers {
    by_id: HashMap<String, Row>,
    /// For messages.
    first_id: String,
    location: Location,
}

impl GoldAnswers {
    /// An id may come again only with the same gold answer. A row without one is passed over.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::read_from(Source::Path(path.into()))
    }

    /// [`read`](Self::read), for a table that may be in memory.
    pub fn read_from(source: Source) -> Result<Self, Error> {
        let (options, location) = (ReadOptions::default(), source.location());
        let (mut by_id, mut first_id) = (HashMap::new(), None);
        for record in records_of(source, &|name| options.is_column(name))? {
            let record = record?;
            let named = record.entry("custom_id").or(record.find(Column::Id));
            let (_, id) = named.ok_or_else(|| record.lacks("id"))?;
            let (_, gold) = record
                .find(Column::Gold)
                .or(record.entry("answer"))
                .ok_or_else(|| record.lacks("gold"))?;
            let Some(id) = text(id).filter(|_| text(gold).is_some()) else {
                continue;
            };
            first_id.get_or_insert_with(|| id.clone());
            match by_id.entry(id) {
                Entry::Vacant(new) => {
                    let question = record.text_of(Column::Problem);
                    new.insert(Row {
                        gold: gold.clone(),
                        question,
                        is_matched: false.into(),
                    });
                }
                Entry::Occupied(known) if known.get().gold == *gold => {}
                Entry::Occupied(known) => {
                    let cause =
                        format_args!("the id {:?} had another gold answer before", known.key());
                    return Err(record.location.error(cause));
                }
            }
        }
        let first_id = first_id.ok_or_else(|| location.error("there are no gold answers"))?;
        Ok(Self {
            by_id,
            first_id,
            location,
        })
    }

    /// Gives `problem` the gold answer of its id, in place of any that it has, and the question if it
    /// has none.
    pub fn join(&self, problem: &mut Problem) {
        let Some(row) = self.by_id.get(problem.id.trim()) else {
            return;
        };
        row.is_matched.store(true, Relaxed);
        problem.set_gold(&row.gold);
        if let (Some(question), None) = (&row.question, problem.question_end()) {
            problem.note_question(question);
        }
    }

    /// What to say of the ids that no problem has had so far, if there are any.
    ///
    /// # Errors
    ///
    /// If none has matched.
    pub fn unmatched(&self) -> Result<Option<String>, Error> {
        let all = self.by_id.len();
        match self
            .by_id
            .values()
            .filter(|row| !row.is_matched.load(Relaxed))
            .count()
        {
            0 => Ok(None),
            count if count < all => Ok(Some(format!(
                "{count} of the {all} ids with a gold answer match no problem"
            ))),
            _ => Err(self.location.error(format_args!(
                "none of its {all} ids matches a problem's; the first is {:?}",
                self.first_id
            ))),
        }
    }
}
