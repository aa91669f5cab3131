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
#[derive(Clone, Copy, Debug, Default)]
pub struct Brief<'a> {
    /// The answer, as it was given.
    pub answer: Option<&'a str>,
    /// As in [`Sample::length`].
    pub length: usize,
    /// The verdicts on its claims, if it has any.
    pub verdicts: Option<&'a [f32]>,
    /// Its grade, if it has one.
    pub correct: Option<bool>,
}

/// The bits of a sample's first byte. Its length follows, and then what these say that it has.
const ANSWER: u8 = 1;
const VERDICTS: u8 = 2;
const GRADED: u8 = 4;
const CORRECT: u8 = 8;
const REST: u8 = 16;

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
    opening: Option<&'a str>,
}

/// Samples without their transcripts. The bytes are this build's own, and are never stored.
///
/// ```
/// use clr_record::{Packed, Reply, Sample};
///
/// let sample = Sample::measuring(&Reply::new("It is 42"), Some("42".into()));
/// let mut packed = Packed::default();
/// packed.push(&sample);
/// let mut samples = Vec::new();
/// packed.unpack(0..packed.size(), &mut samples);
/// assert_eq!(samples, [sample]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Packed(Vec<u8>);

impl Packed {
    /// In bytes. Its values between two samples mark where those start.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Forgets its samples, and keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Seven bits a byte, the lowest first.
    #[inline]
    fn write_count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.0.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.0.push(count as u8);
    }

    /// By hand, since through serde this takes three times as long, and it is done for every row.
    #[inline]
    fn write(&mut self, brief: Brief<'_>, more: u8) {
        let bit = |bit: u8, is_set: bool| if is_set { bit } else { 0 };
        self.0.push(
            more | bit(ANSWER, brief.answer.is_some())
                | bit(VERDICTS, brief.verdicts.is_some())
                | bit(GRADED, brief.correct.is_some())
                | bit(CORRECT, brief.correct == Some(true)),
        );
        self.write_count(brief.length);
        if let Some(answer) = brief.answer {
            self.write_count(answer.len());
            self.0.extend_from_slice(answer.as_bytes());
        }
        if let Some(verdicts) = brief.verdicts {
            self.write_count(verdicts.len());
            for verdict in verdicts {
                self.0.extend_from_slice(&verdict.to_le_bytes());
            }
        }
    }

    /// Adds a sample of which nothing more is known.
    #[inline]
    pub fn push_brief(&mut self, brief: Brief<'_>) {
        self.write(brief, 0);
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
            opening,
            transcript: _,
        } = sample;
        let brief = Brief {
            answer: answer.as_deref(),
            length: *length,
            verdicts: verdicts.as_deref(),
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
            opening: opening.as_deref(),
        };
        self.write(brief, REST);
        // Only a full buffer or a list of unknown length could make it fail, and there is neither.
        let _ = postcard::to_io(&rest, &mut self.0);
    }

    /// Adds the samples in these `bytes` of `others`.
    #[inline]
    pub fn append(&mut self, others: &Self, bytes: std::ops::Range<usize>) {
        self.0
            .extend_from_slice(others.0.get(bytes).unwrap_or_default());
    }

    /// Adds those in these `bytes` to `samples`.
    #[inline]
    pub fn unpack(&self, bytes: std::ops::Range<usize>, samples: &mut Vec<Sample>) {
        let mut unread = Unread(self.0.get(bytes).unwrap_or_default());
        while unread.sample_into(samples).is_some() {}
    }
}

struct Unread<'a>(&'a [u8]);

impl Unread<'_> {
    #[inline(always)]
    fn count(&mut self) -> Option<usize> {
        let (mut count, mut shift) = (0, 0);
        loop {
            let byte = *self.0.split_off_first()?;
            count |= usize::from(byte & 0x7f).wrapping_shl(shift);
            if byte < 0x80 {
                return Some(count);
            }
            shift = shift.wrapping_add(7);
        }
    }

    /// A count, and then so many items of this `size`.
    #[inline]
    fn items(&mut self, size: usize) -> Option<&[u8]> {
        let len = self.count()?.checked_mul(size)?;
        self.0.split_off(..len)
    }

    /// The sample is filled where it lies, since it is too large to be moved cheaply.
    #[inline]
    fn sample_into(&mut self, samples: &mut Vec<Sample>) -> Option<()> {
        let bits = *self.0.split_off_first()?;
        samples.resize_with(samples.len() + 1, Sample::default);
        let sample = samples.last_mut()?;
        sample.length = self.count()?;
        sample.correct = (bits & GRADED != 0).then_some(bits & CORRECT != 0);
        if bits & ANSWER != 0 {
            sample.answer = Some(str::from_utf8(self.items(1)?).ok()?.into());
        }
        if bits & VERDICTS != 0 {
            let (verdicts, _) = self.items(size_of::<f32>())?.as_chunks();
            sample.verdicts = Some(verdicts.iter().copied().map(f32::from_le_bytes).collect());
        }
        if bits & REST != 0 {
            let rest: Rest<'_>;
            (rest, self.0) = postcard::take_from_bytes(self.0).ok()?;
            rest.write_into(sample);
        }
        Some(())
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
        sample.opening = self.opening.map(Box::from);
    }
}
