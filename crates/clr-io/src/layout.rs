//! Which layouts and columns there are, and how they are recognised.

use std::{fmt, str::FromStr};

use serde_json::Value;

use crate::{Fault, Record, record::field_name};

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|own| field_name(&own.to_string()) == field_name(text));
                found.copied().ok_or_else(|| format!("expected one of {}", [$($text),*].join(", ")))
            }
        }
    };
}

named! {
    /// How a file arranges its samples.
    Layout {
        /// The problems file: a row for each problem, with `trajectories`.
        Problems = "problems",
        /// A row for each sample.
        Flat = "flat",
        /// A row for each problem, with a list of completions, as search-and-learn writes.
        SearchAndLearn = "search-and-learn",
        /// Chat completions, each with its choices.
        Chat = "chat",
        /// OpenAI or vLLM batch output.
        Batch = "batch",
        /// NeMo-Skills output, a file for each seed.
        NemoSkills = "nemo-skills",
        /// lm-eval sample logs.
        LmEval = "lm-eval",
    }
}

named! {
    /// What a column can mean.
    Column {
        /// Names the problem.
        Id = "id",
        /// The question. It names the problem where there is no id.
        Problem = "problem",
        /// The completion, in which the answer is found.
        Text = "text",
        /// The sample's own answer. It wins over the text.
        Answer = "answer",
        /// One verdict, or a list of them.
        Score = "score",
        /// The sample's length.
        Tokens = "tokens",
        /// The log-probability of each token.
        LogProbs = "log_probs",
        /// Why the sample ended.
        FinishReason = "finish_reason",
        /// The right answer.
        Gold = "gold",
        /// The sample's grade.
        Correct = "correct",
    }
}

impl Column {
    /// In order of preference.
    fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &[
                "problem_id",
                "question_id",
                "task_id",
                "prompt_id",
                "qid",
                "unique_id",
                "doc_id",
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
            Self::Correct => &["correct", "is_correct", "symbolic_correct", "acc"],
        }
    }
}

/// Overrules what would be recognised.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The layout of every file.
    pub layout: Option<Layout>,
    /// The name that a column has in the file. An empty name says that it has none.
    pub columns: Vec<(Column, String)>,
}

impl ReadOptions {
    pub(crate) fn is_column(&self, name: &str) -> bool {
        Column::ALL
            .iter()
            .any(|column| column.usual_names().contains(&name))
            || self.columns.iter().any(|(_, own)| field_name(own) == name)
    }

    pub(crate) fn mapped(&self, column: Column) -> Option<String> {
        self.columns
            .iter()
            .rfind(|(own, _)| *own == column)
            .map(|(_, name)| field_name(name))
    }

    /// The name and value of `column` in `record`.
    pub(crate) fn find<'r>(
        &self,
        column: Column,
        record: &'r Record,
    ) -> Option<(&'r str, &'r Value)> {
        let entry = |name: &str| {
            record
                .fields
                .get_key_value(name)
                .map(|(name, value)| (name.as_str(), value))
        };
        let is_free = |name: &&&str| {
            !self
                .columns
                .iter()
                .any(|(_, own)| field_name(own) == **name)
        };
        match self.mapped(column) {
            Some(name) => entry(&name),
            None => column
                .usual_names()
                .iter()
                .filter(is_free)
                .find_map(|name| entry(name)),
        }
    }

    pub(crate) fn check_columns(&self, record: &Record) -> Result<(), Fault> {
        match self
            .columns
            .iter()
            .find(|(_, name)| !name.is_empty() && !record.has(&field_name(name)))
        {
            Some((_, name)) => Err(format!(
                "there is no column `{name}`; found {}",
                record.listing()
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn recognise(&self, record: &Record) -> Result<Layout, Fault> {
        let has = |column| self.find(column, record).is_some();
        Ok(match self.layout {
            Some(layout) => layout,
            _ if record.has("trajectories") => Layout::Problems,
            _ if record.has("custom_id") && record.has("url") => {
                return Err("this file holds a batch's requests; give its output file".into());
            }
            _ if record.has("custom_id")
                && (record.get("response").is_object() || record.has("error")) =>
            {
                Layout::Batch
            }
            _ if record.get("choices")[0].is_object() => Layout::Chat,
            _ if record.has("resps") && record.has("doc_id") => Layout::LmEval,
            _ if self.completions(record).is_some() => Layout::SearchAndLearn,
            _ if record.has("generation")
                && [
                    "num_generated_tokens",
                    "generation_time",
                    "symbolic_correct",
                    "expected_answer",
                ]
                .iter()
                .any(|name| record.has(name))
                && !record.has("problem_id")
                && self.mapped(Column::Id).is_none() =>
            {
                Layout::NemoSkills
            }
            _ if (has(Column::Id) || has(Column::Problem))
                && (has(Column::Text) || has(Column::Answer)) =>
            {
                Layout::Flat
            }
            _ => return Err(unknown_layout(record)),
        })
    }

    pub(crate) fn completions<'r>(&self, record: &'r Record) -> Option<&'r Vec<Value>> {
        match self.mapped(Column::Text) {
            Some(name) => record.get(&name).as_array(),
            None => ["completions", "responses", "generations", "outputs"]
                .iter()
                .find_map(|name| record.get(name).as_array()),
        }
    }
}

pub(crate) fn unknown_layout(record: &Record) -> Fault {
    format!(
        "the layout is not known; found the fields {}. Say which is which with --column id=NAME and --column text=NAME \
         or --column answer=NAME, or choose a layout with --format",
        record.listing()
    )
}
