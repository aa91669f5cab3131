//! From samples to ballots, which have numbers in place of answers and outputs.

use std::collections::HashMap;

use clr_answers::{AnswerRules, Comparison, Said};
use clr_methods::Ballot;
use clr_record::Sample;

use crate::reading::said;

/// Moves the evidence out of `samples`. What is left of the comparison of their answers comes with the
/// ballots.
pub(crate) fn ballots_of(samples: &mut [Sample], rules: &AnswerRules) -> (Vec<Ballot>, Comparison) {
    let mut answers: Vec<Said<'_>> = Vec::with_capacity(samples.len());
    answers.extend(samples.iter().filter_map(said));
    let were_run = samples.iter().any(|sample| sample.outputs.is_some());
    let mut comparison = rules.compare(&answers, were_run);
    let mut answers = std::mem::take(&mut comparison.answers);
    let mut compared = answers.iter_mut();
    let mut outputs = HashMap::new();
    // Each is filled where it lies, since moving one costs more than making it.
    let blank = |sample: &Sample| Ballot::new(None, sample.length);
    let mut ballots: Vec<_> = samples.iter().map(blank).collect();
    for (sample, ballot) in samples.iter_mut().zip(&mut ballots) {
        std::mem::swap(&mut ballot.verdicts, &mut sample.verdicts);
        if let Some(answer) = said(sample).and_then(|_| compared.next()) {
            ballot.cluster = Some(answer.cluster);
            ballot.spelling = answer.spelling;
            ballot.standing = answer.standing;
            ballot.parts = answer.parts.take();
        }
        let number = |(input, output): (usize, Option<&str>)| {
            let next = outputs.len() as u32;
            Some(*outputs.entry((input, output?.to_string())).or_insert(next))
        };
        ballot.outputs =
            (sample.outputs.as_ref()).map(|own| own.iter().enumerate().map(number).collect());
        std::mem::swap(&mut ballot.signals, &mut sample.signals);
        std::mem::swap(&mut ballot.generator, &mut sample.generator);
        ballot.cost = sample.cost;
        ballot.failed = sample.has_failed();
    }
    (ballots, comparison)
}

/// A `sample` as it was drawn, with what [`ballots_of`] moved into its `ballot`, but for its verdicts and its text.
pub(crate) fn unverified_sample(sample: &Sample, ballot: &Ballot) -> Sample {
    let mut sample = sample.without_transcript();
    sample.generator.clone_from(&ballot.generator);
    sample.cost = ballot.cost;
    sample.signals.clone_from(&ballot.signals);
    sample.unchecked.clear();
    sample
}
