use crate::Location;

/// A problem and its samples, whichever layout they came from.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// Its name in the file, or else its place.
    pub id: String,
    /// The right answer, if the file has it.
    pub gold: Option<String>,
    /// The samples, in the file's order.
    pub samples: Vec<Sample>,
    /// The exponent that it was solved with, if the file says.
    pub m: Option<usize>,
    /// Where it starts.
    pub location: Location,
}

/// What a vote needs of one sample. Its text is not kept.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// The answer as written; `None` if there is none.
    pub answer: Option<String>,
    /// Tokens if given, else the number of log-probs, else of words, else 0.
    pub length: usize,
    /// `None` if it was not verified. A value that is no number is NaN, which a vote refuses.
    pub verdicts: Option<Vec<f32>>,
    /// An embedding for each claim, or none.
    pub embeddings: Vec<Vec<f32>>,
    /// The mean of its log-probs, less those that are null, infinite, or a server's floor of -9999 or below.
    pub mean_log_prob: Option<f32>,
    /// Its grade, if the file has one.
    pub correct: Option<bool>,
    /// Whether it ran into the token limit.
    pub cut_off: bool,
    /// Whether its request failed.
    pub failed: bool,
}

/// A problem that has not been sampled yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// Its name in the file, or else its place.
    pub id: String,
    /// What is asked.
    pub problem: String,
    /// The right answer, if the file has it.
    pub gold: Option<String>,
}

/// A sample as a file gives it.
#[derive(Default)]
pub(crate) struct Draft<'a> {
    /// The outer `None` says that the file has no such field, and only then is `text` searched.
    pub(crate) answer: Option<Option<String>>,
    pub(crate) text: Option<&'a str>,
    pub(crate) tokens: Option<usize>,
    pub(crate) log_probs: Vec<f32>,
    pub(crate) finish_reason: Option<&'a str>,
    pub(crate) verdicts: Option<Vec<f32>>,
    pub(crate) correct: Option<bool>,
}

impl Draft<'_> {
    pub(crate) fn finish(self, find_answer: crate::FindAnswer<'_>) -> Sample {
        let ended = |reasons: &[&str]| {
            self.finish_reason
                .is_some_and(|own| reasons.iter().any(|r| r.eq_ignore_ascii_case(own.trim())))
        };
        let cut_off = ended(&["length", "max_tokens", "content_filter"]);
        let failed = ended(&["error", "abort"]);
        let answer = self.answer.unwrap_or_else(|| {
            self.text
                .and_then(|text| find_answer(text, cut_off || failed))
        });
        let usable = self
            .log_probs
            .iter()
            .filter(|&&value| value > -9999.0 && value.is_finite());
        let (count, sum) = usable.fold((0usize, 0.0), |(count, sum), &value| {
            (count + 1, sum + f64::from(value))
        });
        let counted = || match self.log_probs.len() {
            0 => self.text.map_or(0, |text| text.split_whitespace().count()),
            len => len,
        };
        Sample {
            answer: answer.filter(|answer| !answer.trim().is_empty()),
            length: self.tokens.unwrap_or_else(counted),
            verdicts: self.verdicts,
            embeddings: Vec::new(),
            mean_log_prob: (count > 0).then(|| (sum / count as f64) as f32),
            correct: self.correct,
            cut_off,
            failed,
        }
    }
}

impl Sample {
    pub(crate) fn failed() -> Self {
        Self {
            failed: true,
            ..Self::default()
        }
    }
}
