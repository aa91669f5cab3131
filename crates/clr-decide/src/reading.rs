//! From a reply to its answer, and which answers of a problem may vote.

use clr_answers::{AnswerRules, Basis, Form, NoAnswer, Said};
use clr_record::{Ending, Sample};

/// Gives `sample` the answer in its transcript, if it is [unread](Sample::unread).
pub fn read_answer(sample: &mut Sample, rules: &AnswerRules) {
    let (Basis::Unread, Some(words)) = (sample.reading.basis, &sample.transcript) else {
        return;
    };
    let cut_off = sample.ending != Ending::Finished;
    (sample.answer, sample.reading) = match &words.refusal {
        Some(refusal) => rules.read_refusal(refusal, cut_off),
        None if words.text.is_empty() && words.tool_calls.is_none() => Default::default(),
        None => rules.read(&words.text, words.tool_calls.as_deref(), cut_off),
    };
    sample.answer.take_if(|answer| answer.trim().is_empty());
}

/// Its answer, as clustering and splitting take it.
pub(crate) fn said(sample: &Sample) -> Option<Said<'_>> {
    let mut said = Said::new(sample.answer.as_deref()?);
    said.is_unmarked = sample.reading.form == Form::Unmarked;
    said.is_refusal = sample.reading.form == Form::Refusal;
    Some(said)
}

/// Whether at least two of `replies`, and most of them, have no answer or one of these `forms`.
pub(crate) fn are_mostly<'a>(replies: impl Iterator<Item = &'a Sample>, forms: &[Form]) -> bool {
    let fits = |sample: &Sample| sample.answer.is_none() || forms.contains(&sample.reading.form);
    let all: Vec<bool> = replies.map(fits).collect();
    let count = all.iter().filter(|&&fits| fits).count();
    count > 1 && 2 * count > all.len()
}

/// Why a sample should not vote while a sound one is there.
fn flaw(sample: &Sample, rules: &AnswerRules) -> Option<NoAnswer> {
    let has_parts =
        || said(sample).is_some_and(|said| rules.cluster_and_split(&[said]).1.is_some());
    let is_unfinished = || sample.ending == Ending::CutOff && has_parts();
    (sample.reading.flaw).or_else(|| is_unfinished().then_some(NoAnswer::Unfinished))
}

/// Takes the answers from samples that are unfinished or broken, if a sound one has an answer.
pub(crate) fn withdraw_unsound_answers(samples: &mut [Sample], rules: &AnswerRules) {
    let is_sound = |sample: &Sample| {
        sample.answer.is_some()
            && sample.ending == Ending::Finished
            && sample.reading.flaw.is_none()
            && sample.reading.form != Form::Refusal
    };
    if !samples.iter().any(is_sound) {
        return;
    }
    for sample in samples {
        if let Some(flaw) = sample.answer.as_ref().and_then(|_| flaw(sample, rules)) {
            sample.answer = None;
            sample.reading.basis = Basis::Lacking(flaw);
        }
    }
}
