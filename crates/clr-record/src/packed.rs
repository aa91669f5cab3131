//! Samples end to end in a few bytes each, for the millions that wait for the rest of their problem.

use std::borrow::Cow;

use clr_answers::Reading;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    ending::Ending,
    outputs::Outputs,
    sample::{Extra, Sample},
    signals::Signal,
};

/// What most rows of a table say of their sample, before it takes the room of a [`Sample`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Brief<'a> {
    /// The answer, as it was given.
    #[serde(borrow)]
    pub answer: Option<&'a str>,
    /// As in [`Sample::length`].
    pub length: usize,
    /// The verdicts on its claims, if it has any.
    pub verdicts: Option<SmallVec<[f32; 8]>>,
    /// Its grade, if it has one.
    pub correct: Option<bool>,
}

/// All else that a vote reads of a sample.
#[derive(Serialize, Deserialize)]
struct Rest<'a> {
    reading: Cow<'a, Reading>,
    ending: Ending,
    unchecked: Cow<'a, [usize]>,
    embeddings: Cow<'a, [Vec<f32>]>,
    mean_log_prob: Option<f32>,
    /// Each one's name, whether it is a list of steps, and its values.
    #[serde(borrow)]
    signals: Vec<(&'a str, bool, SmallVec<[f64; 1]>)>,
    outputs: Option<Cow<'a, [String]>>,
    generator: Option<&'a str>,
    cost: Option<f64>,
    misshapen: Option<Extra>,
}

/// Samples without their transcripts. The bytes are this build's own, and are never stored.
///
/// ```
/// use clr_record::{Packed, Reply, Sample};
///
/// let sample = Sample::measuring(&Reply::new("It is 42"), Some("42".into()));
/// let mut packed = Packed::default();
/// packed.push(&sample);
/// assert_eq!(packed.unpack(0..packed.size(), 1), [sample]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Packed(Vec<u8>);

impl Packed {
    /// In bytes. Its values between two samples mark where those start.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn write(&mut self, brief: &Brief<'_>, rest: Option<&Rest<'_>>) {
        // Only a full buffer or a list of unknown length could make it fail, and there is neither.
        let _ = postcard::to_io(&(brief, rest), &mut self.0);
    }

    /// Adds a sample of which nothing more is known.
    #[inline]
    pub fn push_brief(&mut self, brief: &Brief<'_>) {
        self.write(brief, None);
    }

    /// Adds `sample`, less its transcript.
    pub fn push(&mut self, sample: &Sample) {
        let Sample {
            answer,
            reading,
            length,
            verdicts,
            unchecked,
            embeddings,
            mean_log_prob,
            signals,
            outputs,
            generator,
            cost,
            misshapen,
            correct,
            ending,
            transcript: _,
        } = sample;
        let brief = Brief {
            answer: answer.as_deref(),
            length: *length,
            verdicts: verdicts.as_deref().map(SmallVec::from_slice),
            correct: *correct,
        };
        let signals = signals.iter().map(|(name, signal)| {
            let is_steps = matches!(signal, Signal::Steps(_));
            (name, is_steps, SmallVec::from_slice(signal.values()))
        });
        let rest = Rest {
            reading: Cow::Borrowed(reading),
            ending: *ending,
            unchecked: unchecked.into(),
            embeddings: embeddings.into(),
            mean_log_prob: *mean_log_prob,
            signals: signals.collect(),
            outputs: outputs.as_ref().map(|own| Cow::Borrowed(&*own.0)),
            generator: generator.as_deref(),
            cost: *cost,
            misshapen: *misshapen,
        };
        self.write(&brief, Some(&rest));
    }

    /// Adds the samples in these `bytes` of `others`.
    #[inline]
    pub fn append(&mut self, others: &Self, bytes: std::ops::Range<usize>) {
        self.0
            .extend_from_slice(others.0.get(bytes).unwrap_or_default());
    }

    /// The `count` samples in these `bytes`.
    pub fn unpack(&self, bytes: std::ops::Range<usize>, count: usize) -> Vec<Sample> {
        let bytes = self.0.get(bytes).unwrap_or_default();
        let mut reader = postcard::Deserializer::from_bytes(bytes);
        let mut samples = Vec::with_capacity(count.min(bytes.len()));
        while samples.len() < count
            && let Ok(brief) = Brief::deserialize(&mut reader)
        {
            let sample = samples.push_mut(Sample::default());
            brief.write_into(sample);
            if let Ok(Some(rest)) = Option::<Rest<'_>>::deserialize(&mut reader) {
                rest.write_into(sample);
            }
        }
        samples
    }
}

impl Brief<'_> {
    #[inline]
    fn write_into(self, sample: &mut Sample) {
        sample.answer = self.answer.map(String::from);
        sample.length = self.length;
        sample.verdicts = self.verdicts.map(|verdicts| verdicts.to_vec());
        sample.correct = self.correct;
    }
}

impl Rest<'_> {
    fn write_into(self, sample: &mut Sample) {
        sample.reading = self.reading.into_owned();
        sample.ending = self.ending;
        sample.unchecked = self.unchecked.into_owned();
        sample.embeddings = self.embeddings.into_owned();
        sample.mean_log_prob = self.mean_log_prob;
        for (name, is_steps, values) in self.signals {
            match values[..] {
                [number] if !is_steps => sample.signals.set(name, number),
                _ => sample.signals.set(name, values.into_vec()),
            }
        }
        sample.outputs = self.outputs.map(|own| Outputs(own.into()));
        sample.generator = self.generator.map(String::from);
        sample.cost = self.cost;
        sample.misshapen = self.misshapen;
    }
}
