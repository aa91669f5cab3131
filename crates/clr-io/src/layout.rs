//! Which layouts there are, and which roles a column can have.

use std::{fmt, str::FromStr};

use strum::{Display, VariantArray};

use crate::{
    path::{KEY, VALUE},
    row::field_name,
};

/// How a file arranges its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Layout {
    /// The problems file: a row for each problem, with `trajectories`.
    Problems,
    /// A row for each sample.
    Flat,
    /// A row for each problem, with a list of completions, as search-and-learn writes.
    SearchAndLearn,
    /// Chat completions, each with its choices.
    Chat,
    /// OpenAI or vLLM batch output.
    Batch,
    /// NeMo-Skills output, a file for each seed.
    NemoSkills,
    /// lm-eval sample logs.
    LmEval,
    /// Inspect's logs.
    Inspect,
    /// lighteval's details.
    Lighteval,
    /// OpenCompass's predictions.
    Opencompass,
    /// evalscope's reviews.
    Evalscope,
    /// SWE-bench's predictions.
    SweBench,
    /// BIRD's predictions.
    Bird,
    /// LiveCodeBench's generations, graded or not.
    Livecodebench,
    /// HELM's scenario state.
    Helm,
    /// promptfoo's results.
    Promptfoo,
}

impl FromStr for Layout {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        variant_named(name)
    }
}

/// What a column can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Column {
    /// Names the problem.
    Id,
    /// The question. It names the problem where there is no id.
    Problem,
    /// The completion, in which the answer is found.
    Text,
    /// The sample's own answer. It wins over the text.
    Answer,
    /// One verdict, or a list of them.
    Score,
    /// The sample's length.
    Tokens,
    /// The log-probability of each token.
    LogProbs,
    /// Why the sample ended.
    FinishReason,
    /// The right answer.
    Gold,
    /// The sample's grade.
    Correct,
    /// The model or prompt that the sample came from.
    Generator,
    /// What the sample cost.
    Cost,
    /// An object of named signals. Columns named `signals.NAME` hold one each.
    Signals,
    /// A list with what the sample's program gave on each of some inputs.
    Outputs,
}

impl FromStr for Column {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        variant_named(name)
    }
}

impl Column {
    /// In order of preference.
    pub(crate) fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &[
                "problem_id",
                "question_id",
                "task_id",
                "prompt_id",
                "qid",
                "unique_id",
                "doc_id",
                "_ng_task_index",
                KEY,
                "uid",
                "id",
            ],
            Self::Problem => &["problem", "question", "prompt", "input", "query"],
            Self::Text => &[
                "response",
                "completion",
                "generation",
                "output",
                "text",
                "model_output",
                "model_response",
                "solution",
                VALUE,
            ],
            Self::Answer => &[
                "predicted_answer",
                "extracted_answer",
                "model_answer",
                "final_answer",
                "prediction",
                "pred",
                "answer",
            ],
            Self::Score => &[
                "verdicts",
                "verdict",
                "scores",
                "step_scores",
                "score",
                "reward_model_score",
                "reward",
            ],
            Self::Tokens => &[
                "tokens",
                "num_generated_tokens",
                "completion_tokens",
                "num_tokens",
                "n_tokens",
                "length",
            ],
            Self::LogProbs => &["log_probs", "logprobs", "token_logprobs"],
            Self::FinishReason => &["finish_reason", "stop_reason"],
            Self::Gold => &[
                "gold",
                "gold_answer",
                "expected_answer",
                "ground_truth",
                "correct_answer",
                "gts",
                "gt",
                "target",
                "reference",
            ],
            Self::Generator => &["generator", "model", "model_name", "model_id"],
            Self::Cost => &["cost", "cost_usd"],
            Self::Signals => &["signals"],
            Self::Outputs => &["outputs"],
            Self::Correct => &["correct", "is_correct", "symbolic_correct", "acc"],
        }
    }
}

/// Letter case, spaces and hyphens do not matter, as in the names of columns.
fn variant_named<T: VariantArray + fmt::Display + Copy>(name: &str) -> Result<T, String> {
    let names: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
    match names
        .iter()
        .position(|known| field_name(known) == field_name(name))
    {
        Some(place) => Ok(T::VARIANTS[place]),
        None => Err(format!("expected one of {}", names.join(", "))),
    }
}
