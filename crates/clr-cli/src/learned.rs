//! `--model`, `--strategy` and `--min-confidence`, which `vote` and `eval` share.

use std::path::{Path, PathBuf};

use clr_decide::Learned;
use clr_pipeline::Judge;

use crate::{answers::probability, status::Failure};

#[derive(clap::Args)]
pub(crate) struct LearnedArgs {
    /// Pick answers with a model from `clr fit`, which also gives a confidence
    #[arg(long, value_name = "FILE", group = "learned")]
    model: Option<PathBuf>,
    /// Replay a strategy from `clr tune`, drawing each generator's samples in file order
    #[arg(long, value_name = "FILE", group = "learned")]
    strategy: Option<PathBuf>,
    /// Abstain when the model's confidence is below this
    #[arg(long, value_name = "P", requires = "learned", value_parser = probability)]
    min_confidence: Option<f64>,
}

impl LearnedArgs {
    pub(crate) fn file(&self) -> Option<&Path> {
        self.model.as_deref().or(self.strategy.as_deref())
    }

    pub(crate) fn judge(&self) -> Result<Judge, Failure> {
        let mut judge = Judge::default();
        judge.learned = match (&self.model, &self.strategy) {
            (Some(path), _) => Some(Learned::Model(clr_io::read_json(path)?)),
            (_, path) => path.as_deref().map(clr_io::read_json).transpose()?,
        };
        judge.min_confidence = self.min_confidence.unwrap_or(0.0);
        Ok(judge)
    }
}
