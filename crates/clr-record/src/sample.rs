//! One sample of a problem, and the verdicts on its claims.

use clr_answers::{Basis, Reading};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    ending::Ending,
    log_probs,
    numbers::number,
    outputs::Outputs,
    reply::Reply,
    signals::{Misshapen, Signal, Signals},
};

/// The words of a sample, which a vote needs only until its answer has been read from them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transcript {
    /// All that the model said.
    pub text: String,
    /// The JSON of the calls that came with that.
    pub tool_calls: Option<String>,
    /// What its server marks as a refusal.
    pub refusal: Option<String>,
    /// Why it ended, in the server's word.
    pub finish_reason: Option<String>,
    /// The claims on which its answer depends.
    pub claims: Vec<String>,
}

/// A field of a sample that users' files may use for something else. It displays as its name.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[strum(serialize_all = "snake_case")]
pub enum Extra {
    /// [`Sample::cost`].
    Cost,
    /// [`Sample::generator`].
    Generator,
    /// [`Sample::outputs`].
    Outputs,
    /// [`Sample::signals`].
    Signals,
}

/// One attempt at a problem.
///
/// ```
/// use clr_record::{Reply, Sample};
///
/// let mut sample = Sample::from_reply(Reply::new("It is 42"), Some("42".into()));
/// sample.set_verdicts([Some(1.0), None]);
/// assert_eq!((sample.length, sample.verdicts, sample.unchecked), (3, Some(vec![1.0]), vec![1]));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The answer as written; `None` if there is none.
    pub answer: Option<String>,
    /// How it came by that answer.
    pub reading: Reading,
    /// Tokens if given, else the number of log-probs, else of words, else 0.
    pub length: usize,
    /// The verdicts on its claims; `None` if it has none. A value that is no number is NaN, which a
    /// vote refuses.
    pub verdicts: Option<Vec<f32>>,
    /// The places of the claims whose check gave no verdict. `verdicts` holds only the others.
    pub unchecked: Vec<usize>,
    /// An embedding for each claim, or none.
    pub embeddings: Vec<Vec<f32>>,
    /// The mean of its log-probs, less those that are null, infinite, or a server's floor of -9999
    /// or below. `None` if most of them are.
    pub mean_log_prob: Option<f32>,
    /// What was measured of it besides its verdicts, and what its log-probs give.
    pub signals: Signals,
    /// What its program gave, if that was run.
    pub outputs: Option<Outputs>,
    /// The model or prompt that it came from.
    pub generator: Option<String>,
    /// What it cost, in any one unit. That is a price, and never evidence for a vote.
    pub cost: Option<f64>,
    /// The first field that had another shape than ours, and so was passed over.
    pub misshapen: Option<Extra>,
    /// Its grade, if it has one.
    pub correct: Option<bool>,
    /// How its reply came to its end.
    pub ending: Ending,
    /// Its words. They are dropped once they have been read, so that memory does not grow with them.
    pub transcript: Option<Box<Transcript>>,
    /// The start of its reply, where that was kept to be shown.
    pub opening: Option<Box<str>>,
}

/// In bytes.
const LONGEST_OPENING: usize = 300;

/// The start of `text`, with a mark if there is more.
pub fn opening_of(text: &str) -> Box<str> {
    match text.floor_char_boundary(LONGEST_OPENING) {
        end if end < text.len() => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

impl Sample {
    /// The sample that `reply` is, with its transcript. A blank `answer` is none.
    pub fn from_reply(reply: Reply, answer: Option<String>) -> Self {
        let measured = Self::measuring(&reply, answer);
        let transcript = Transcript {
            text: reply.content,
            tool_calls: reply.tool_calls,
            refusal: reply.refusal,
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
            generator: reply.model.clone(),
            cost: reply.cost,
            ending: reply.ending(),
            ..Self::default()
        }
    }

    /// The sample that `reply` is, whose answer has yet to be read from its transcript.
    pub fn unread(reply: Reply) -> Self {
        Self {
            reading: Reading::of(Basis::Unread),
            ..Self::from_reply(reply, None)
        }
    }

    /// Whether its request failed.
    pub fn has_failed(&self) -> bool {
        self.ending == Ending::Failed
    }

    /// A copy of all that a vote reads.
    #[must_use]
    pub fn without_transcript(&self) -> Self {
        Self {
            answer: self.answer.clone(),
            reading: self.reading.clone(),
            verdicts: self.verdicts.clone(),
            unchecked: self.unchecked.clone(),
            embeddings: self.embeddings.clone(),
            signals: self.signals.clone(),
            outputs: self.outputs.clone(),
            generator: self.generator.clone(),
            opening: self.opening.clone(),
            transcript: None,
            ..*self
        }
    }

    /// Sets its `opening` from its transcript, if that has any text.
    pub fn keep_opening(&mut self) {
        let text = self
            .transcript
            .as_ref()
            .map_or("", |words| words.text.trim());
        if !text.is_empty() {
            self.opening = Some(opening_of(text));
        }
    }

    /// The texts of its claims, if it has a transcript.
    pub fn claims(&self) -> &[String] {
        self.transcript
            .as_ref()
            .map_or(&[], |transcript| &transcript.claims)
    }

    /// Records a check of its claims, with `None` for each that got no verdict.
    pub fn set_verdicts(&mut self, verdicts: impl IntoIterator<Item = Option<f32>>) {
        self.verdicts = None;
        self.unchecked.clear();
        for (place, verdict) in verdicts.into_iter().enumerate() {
            match verdict {
                Some(verdict) => self.verdicts.get_or_insert_default().push(verdict),
                None => self.unchecked.push(place),
            }
        }
    }

    /// The verdict on each claim that was put to a check, as [`set_verdicts`](Self::set_verdicts)
    /// took them.
    pub fn verdicts_by_claim(&self) -> Vec<Option<f32>> {
        let given = self.verdicts.as_deref().unwrap_or_default();
        let mut by_claim: Vec<_> = given.iter().copied().map(Some).collect();
        for &place in &self.unchecked {
            by_claim.insert(place.min(by_claim.len()), None);
        }
        by_claim
    }
}

/// In an [`Extra`], a value of another shape is no error. It is ignored, and noted in [`misshapen`](Self::misshapen).
impl Sample {
    fn note(&mut self, field: Extra, read: Result<(), Misshapen>) {
        if read.is_err() {
            self.misshapen.get_or_insert(field);
        }
    }

    /// Adds the signals in an object of them.
    pub fn read_signals(&mut self, value: &Value) {
        let read = self.signals.read(value);
        self.note(Extra::Signals, read);
    }

    /// Adds one signal.
    pub fn read_signal(&mut self, name: &str, value: &Value) {
        let read = self.signals.read_one(name, value);
        self.note(Extra::Signals, read);
    }

    /// Sets the outputs from a list, or from a text that spells one.
    pub fn read_outputs(&mut self, value: &Value) {
        let read = Outputs::read(value).map(|outputs| self.outputs = outputs);
        self.note(Extra::Outputs, read);
    }

    /// Sets the generator from a name or a number.
    pub fn read_generator(&mut self, value: &Value) {
        match value {
            Value::Null => {}
            Value::String(name) if name.trim().is_empty() => {}
            Value::String(name) => self.generator = Some(name.trim().into()),
            Value::Number(name) => self.generator = Some(name.to_string()),
            _ => self.note(Extra::Generator, Err(Misshapen)),
        }
    }

    /// Sets the cost from a number from 0 up.
    pub fn read_cost(&mut self, value: &Value) {
        match number(value).filter(|cost| cost.is_finite() && *cost >= 0.0 && !value.is_boolean()) {
            Some(cost) => self.cost = Some(cost),
            None if Signal::read(value) == Ok(None) => {}
            None => self.note(Extra::Cost, Err(Misshapen)),
        }
    }
}
