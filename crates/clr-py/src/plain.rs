//! Samples straight from plain lists of strings and numbers, which is how most votes are asked for.
//!
//! Anything else gives `None` here. It goes through Python's own reading, which also words the errors.

use clr_answers::AnswerRules;
use clr_record::Sample;
use pyo3::{
    prelude::*,
    types::{PyFloat, PyInt, PyList, PyString, PyTuple},
};

use crate::samples::GivenSample;

/// Among more different answers, looking for a known one could cost more than reading it again.
const MOST_KNOWN: usize = 32;

/// A tuple lends its items, where a list takes three calls into Python for each.
fn list<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyTuple>> {
    match object.cast_exact::<PyList>() {
        Ok(list) => Some(list.to_tuple()),
        Err(_) => object.cast_exact::<PyTuple>().ok().cloned(),
    }
}

/// A list with an entry for each of so many `samples`, which may be an array.
fn column<'py>(object: &Bound<'py, PyAny>, samples: usize) -> Option<Bound<'py, PyTuple>> {
    let listed = list(object).or_else(|| list(&object.call_method0("tolist").ok()?));
    listed.filter(|entries| entries.len() == samples)
}

#[inline]
fn verdict(object: &Bound<'_, PyAny>) -> Option<f32> {
    let verdict = match object.cast::<PyFloat>() {
        Ok(number) => number.value(),
        Err(_) => object.cast::<PyInt>().ok()?.extract().ok()?,
    };
    Some(verdict as f32)
}

fn verdicts_in(row: &Bound<'_, PyAny>) -> Option<Vec<f32>> {
    let Some(row) = list(row) else {
        return Some(vec![verdict(row)?]);
    };
    let mut verdicts = Vec::with_capacity(row.len());
    for own in row.iter_borrowed() {
        verdicts.push(verdict(&own)?);
    }
    Some(verdicts)
}

/// The samples that these arguments of `vote` make, with their answers read by `rules`.
pub(crate) fn samples(
    answers: &Bound<'_, PyAny>,
    verdicts: Option<&Bound<'_, PyAny>>,
    tokens: Option<&Bound<'_, PyAny>>,
    rules: &AnswerRules,
) -> Option<Vec<Sample>> {
    let answers = list(answers)?;
    let answers: Vec<_> = answers.iter_borrowed().collect();
    let mut samples = Vec::new();
    samples.resize_with(answers.len(), Sample::default);
    let mut known: Vec<(&str, Sample)> = Vec::with_capacity(MOST_KNOWN / 4);
    for (answer, sample) in answers.iter().zip(&mut samples) {
        let Ok(text) = (**answer).cast::<PyString>() else {
            let is_plain = answer.is_none() || answer.is_exact_instance_of::<PyInt>();
            sample.answer = is_plain.then(|| (!answer.is_none()).then(|| answer.to_string()))?;
            continue;
        };
        let text = text.to_str().ok()?;
        let place = known
            .iter()
            .position(|(own, _)| *own == text)
            .unwrap_or_else(|| {
                known.truncate(MOST_KNOWN);
                known.push((text, GivenSample::of_text(text.into()).read(rules)));
                known.len() - 1
            });
        // A string gives its sample nothing else.
        let (_, read) = &known[place];
        sample.answer.clone_from(&read.answer);
        sample.reading.clone_from(&read.reading);
        sample.length = read.length;
    }
    if let Some(rows) = verdicts {
        for (row, sample) in column(rows, samples.len())?
            .iter_borrowed()
            .zip(&mut samples)
        {
            if !row.is_none() {
                sample.verdicts = Some(verdicts_in(&row)?);
            }
        }
    }
    if let Some(lengths) = tokens {
        for (length, sample) in column(lengths, samples.len())?
            .iter_borrowed()
            .zip(&mut samples)
        {
            sample.length =
                usize::try_from(length.cast::<PyInt>().ok()?.extract::<i64>().ok()?).ok()?;
        }
    }
    Some(samples)
}
