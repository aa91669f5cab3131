//! What a user must be told, because the answer is not simply what most samples said.

use std::{collections::HashMap, fmt};

use clr_answers::Form;
use clr_record::{Ending, Sample};
use serde::{Serialize, Serializer};

use crate::{pick::Pick, prepare::Prepared, reading::is_broken};

/// Why an answer is not simply what most samples said. It displays as a sentence, and serde gives that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// What happened to `count` of the samples.
    pub kind: NoteKind,
    count: usize,
    samples: usize,
}

/// What happened to most samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoteKind {
    /// They were blocked, and so is the winner.
    Blocked,
    /// They were cut off inside their JSON, and so is the winner.
    Unfinished,
    /// They were cut off, and the winner was not.
    CutOff,
    /// They break the request's format or a tool's schema, and the winner does not.
    Broken,
    /// They agree on another answer.
    Overruled,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what_happened = match self.kind {
            NoteKind::Blocked => "were blocked, so this is a blocked one",
            NoteKind::Unfinished => "were cut off inside their JSON, so this is a cut-off one",
            NoteKind::CutOff => "were cut off or blocked, and the rest decided",
            NoteKind::Broken => "break the request's format or a tool's schema, and were overruled",
            NoteKind::Overruled => {
                "agree on another answer, and were overruled by verdicts, signals or outputs"
            }
        };
        write!(
            f,
            "{} of {} samples {what_happened}",
            self.count, self.samples
        )
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The size of the cluster that has most of the `samples`, unless that is the winner's.
fn overruled(prepared: &Prepared, winner: usize, samples: usize) -> usize {
    let ballots = prepared.pool.samples();
    let rivals = ballots
        .iter()
        .filter_map(|ballot| ballot.cluster)
        .filter(|&own| Some(own) != ballots[winner].cluster);
    if 2 * rivals.clone().count() <= samples {
        return 0;
    }
    let mut sizes = HashMap::new();
    rivals.for_each(|cluster| *sizes.entry(cluster).or_insert(0) += 1);
    sizes
        .into_values()
        .find(|size| 2 * size > samples)
        .unwrap_or(0)
}

/// The note on `pick`, if it needs one.
pub(crate) fn note_on(prepared: &Prepared, pick: &Pick) -> Option<Note> {
    let (all, winner) = (&prepared.problem.samples, pick.index);
    let count = |is_one: &dyn Fn(&Sample) -> bool| {
        all.iter()
            .filter(|own| !own.has_failed() && is_one(own))
            .count()
    };
    let samples = count(&|_| true);
    let form = all[winner].reading.form;
    let most = |kind, count: usize| (2 * count >= samples && count > 0).then_some((kind, count));
    let (kind, count) = match form {
        Form::Blocked => (NoteKind::Blocked, count(&|own| own.reading.form == form)),
        Form::Unfinished => (NoteKind::Unfinished, count(&|own| own.reading.form == form)),
        _ if 2 * pick.votes > samples => return None,
        _ => most(
            NoteKind::CutOff,
            count(&|own| own.ending != Ending::Finished && own.answer.is_none()),
        )
        .or_else(|| {
            most(
                NoteKind::Broken,
                count(&|own| is_broken(own) && !is_broken(&all[winner])),
            )
        })
        .or_else(|| most(NoteKind::Overruled, overruled(prepared, winner, samples)))?,
    };
    Some(Note {
        kind,
        count,
        samples,
    })
}
