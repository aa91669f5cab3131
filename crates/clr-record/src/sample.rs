//! One sample of a problem, and the verdicts on its claims.

use serde_json::Value;

use crate::{
    log_probs,
    numbers::number,
    reply::{Ending, Reply},
    search::Search,
    signals::{Misshapen, Signal, Signals},
};

/// How far a claim holds, from 0 to 1, and whether anyone checked.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// A verifier said so.
    Measured(f32),
    /// No verdict could be had, so [`Verdict::NEUTRAL`] stands in.
    Assumed,
}

impl Verdict {
    /// Neither trusts nor refutes. A sample with it weighs less than one whose claims mostly hold,
    /// and more than one whose claims mostly fail. If all samples have it, the majority wins.
    pub const NEUTRAL: f32 = 0.5;

    /// The number that a vote uses.
    pub fn value(self) -> f32 {
        match self {
            Self::Measured(value) => value,
            Self::Assumed => Self::NEUTRAL,
        }
    }
}

/// The words of a sample, which no vote reads.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// All that the model said.
    pub text: String,
    /// Why it ended, in the server's word.
    pub finish_reason: Option<String>,
    /// The claims on which its answer depends.
    pub claims: Vec<String>,
}

/// One attempt at a problem.
///
/// ```
/// use clr_record::{Reply, Sample, Verdict};
///
/// let mut sample = Sample::from_reply(Reply::new("It is 42"), Some("42".into()));
/// sample.set_verdicts([Verdict::Measured(1.0), Verdict::Assumed]);
/// assert_eq!((sample.length, sample.verdicts, sample.assumed), (3, Some(vec![1.0, 0.5]), vec![1]));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The answer as written; `None` if there is none.
    pub answer: Option<String>,
    /// If its reply was searched: the rule that found the answer, or why there is none.
    pub remark: Option<&'static str>,
    /// It was cut off with no sign that its reasoning had ended, so its answer may be a passing
    /// thought.
    pub tentative: bool,
    /// Tokens if given, else the number of log-probs, else of words, else 0.
    pub length: usize,
    /// `None` if it was not verified. A value that is no number is NaN, which a vote refuses.
    pub verdicts: Option<Vec<f32>>,
    /// The places in `verdicts` of those that were [assumed](Verdict::Assumed).
    pub assumed: Vec<usize>,
    /// An embedding for each claim, or none.
    pub embeddings: Vec<Vec<f32>>,
    /// The mean of its log-probs, less those that are null, infinite, or a server's floor of -9999
    /// or below.
    pub mean_log_prob: Option<f32>,
    /// What was measured of it besides its verdicts, and what its log-probs give.
    pub signals: Signals,
    /// The model or prompt that it came from.
    pub generator: Option<String>,
    /// What it cost, in any one unit. That is a price, and never evidence for a vote.
    pub cost: Option<f64>,
    /// The first field that had another shape than ours, and so was passed over.
    #[doc(hidden)]
    pub misshapen: Option<&'static str>,
    /// Its grade, if it has one.
    pub correct: Option<bool>,
    /// Whether it ran into the token limit.
    pub cut_off: bool,
    /// Whether its request failed.
    pub failed: bool,
    /// Its words. Readers of files drop them, so that memory does not grow with the texts.
    pub transcript: Option<Box<Transcript>>,
}

impl Sample {
    /// The sample that `reply` is, with its transcript. A blank `answer` is none.
    pub fn from_reply(reply: Reply, answer: Option<String>) -> Self {
        let measured = Self::measuring(&reply, answer);
        let transcript = Transcript {
            text: reply.content,
            finish_reason: reply.finish_reason,
            claims: Vec::new(),
        };
        Self {
            transcript: Some(Box::new(transcript)),
            ..measured
        }
    }

    /// [`from_reply`](Self::from_reply) without the transcript.
    #[inline]
    pub fn measuring(reply: &Reply, answer: Option<String>) -> Self {
        let ending = reply.ending();
        let mut signals = Signals::default();
        if !reply.log_probs.is_empty() || !reply.signals.is_empty() {
            signals.clone_from(&reply.signals);
            log_probs::summarise(&reply.log_probs, &mut signals);
        }
        Self {
            answer: answer.filter(|answer| !answer.trim().is_empty()),
            length: usize::try_from(reply.length()).unwrap_or(usize::MAX),
            mean_log_prob: signals
                .get(log_probs::MEAN)
                .map(|mean| mean.values()[0] as f32),
            signals,
            cost: reply.cost,
            cut_off: ending == Ending::CutOff,
            failed: ending == Ending::Failed,
            ..Self::default()
        }
    }

    /// [`measuring`](Self::measuring), with the answer that `search` finds.
    pub fn searching(reply: &Reply, search: Search<'_>) -> Self {
        let finding = search.run(reply);
        Self {
            remark: finding.remark,
            tentative: finding.tentative,
            ..Self::measuring(reply, finding.answer)
        }
    }

    /// A copy of all that a vote reads.
    #[doc(hidden)]
    #[must_use]
    pub fn without_transcript(&self) -> Self {
        Self {
            answer: self.answer.clone(),
            verdicts: self.verdicts.clone(),
            assumed: self.assumed.clone(),
            embeddings: self.embeddings.clone(),
            signals: self.signals.clone(),
            generator: self.generator.clone(),
            transcript: None,
            ..*self
        }
    }

    /// The texts of its claims, if it has a transcript.
    pub fn claims(&self) -> &[String] {
        self.transcript
            .as_ref()
            .map_or(&[], |transcript| &transcript.claims)
    }

    /// Sets `verdicts` and `assumed` together.
    pub fn set_verdicts(&mut self, verdicts: impl IntoIterator<Item = Verdict>) {
        let mut values = Vec::new();
        self.assumed.clear();
        for (place, verdict) in verdicts.into_iter().enumerate() {
            if verdict == Verdict::Assumed {
                self.assumed.push(place);
            }
            values.push(verdict.value());
        }
        self.verdicts = Some(values);
    }

    /// The verdict on the claim at `place`, if there is one.
    pub fn verdict(&self, place: usize) -> Option<Verdict> {
        let value = *self.verdicts.as_ref()?.get(place)?;
        Some(if self.assumed.contains(&place) {
            Verdict::Assumed
        } else {
            Verdict::Measured(value)
        })
    }
}

/// Fields that files once could use for anything, so that another shape is no error.
#[doc(hidden)]
impl Sample {
    fn note(&mut self, field: &'static str, read: Result<(), Misshapen>) {
        if read.is_err() {
            self.misshapen.get_or_insert(field);
        }
    }

    pub fn read_signals(&mut self, value: &Value) {
        let read = self.signals.read(value);
        self.note("signals", read);
    }

    pub fn read_signal(&mut self, name: &str, value: &Value) {
        let read = self.signals.read_one(name, value);
        self.note("signals", read);
    }

    pub fn read_generator(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::String(name) if name.trim().is_empty() => {}
            Value::String(name) => self.generator = Some(name.trim().into()),
            Value::Number(name) => self.generator = Some(name.to_string()),
            _ => self.note("generator", Err(Misshapen)),
        }
    }

    pub fn read_cost(&mut self, value: &Value) {
        match number(value).filter(|cost| cost.is_finite() && *cost >= 0.0 && !value.is_boolean()) {
            Some(cost) => self.cost = Some(cost),
            None if Signal::read(value) == Ok(None) => {}
            None => self.note("cost", Err(Misshapen)),
        }
    }
}
