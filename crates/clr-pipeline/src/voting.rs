//! Holds back the first outcomes of `clr vote`, until it is clear that the files suit the vote.

use clr_decide::{Familiarity, FittedModel, Outcome};
use clr_vote::Result;

use crate::summary::Summary;

/// The most outcomes that a [`Voting`] holds back.
const MOST_HELD: usize = 1000;

/// The outcomes of many problems, as they are read.
///
/// Under a model, or while a chosen signal has not been seen, it holds the first outcomes back, so
/// that the wrong file is refused before it gives any.
pub struct Voting {
    familiarity: Option<Familiarity>,
    held: Vec<Outcome>,
    is_holding: bool,
}

impl Voting {
    /// Begins on problems that `model` votes on, or else a fixed method.
    pub fn new(model: Option<&FittedModel>) -> Self {
        Self {
            familiarity: model.map(Familiarity::of),
            held: Vec::new(),
            is_holding: true,
        }
    }

    /// Takes the outcome of one more problem, and the summary of all `so_far`.
    pub fn add(&mut self, outcome: Outcome, so_far: &Summary) {
        if let (Some(familiarity), Some(observation)) =
            (&mut self.familiarity, &outcome.observation)
        {
            familiarity.add(observation);
        }
        self.held.push(outcome);
        if self.is_holding {
            let is_in_doubt = self.familiarity.is_some() || so_far.check_signals().is_err();
            self.is_holding = is_in_doubt && self.held.len() < MOST_HELD;
        }
    }

    /// The outcomes that can be given now. It fails if the problems do not suit the model.
    pub fn take_ready(&mut self) -> Result<Vec<Outcome>> {
        if self.is_holding {
            return Ok(Vec::new());
        }
        self.familiarity
            .iter()
            .try_for_each(Familiarity::check_so_far)?;
        Ok(std::mem::take(&mut self.held))
    }

    /// The outcomes that were still held, and the model's warnings about the whole input. It fails
    /// as [`take_ready`](Self::take_ready) does.
    pub fn finish(self) -> Result<(Vec<Outcome>, Vec<String>)> {
        self.familiarity.iter().try_for_each(Familiarity::check)?;
        let warnings = self.familiarity.iter().flat_map(Familiarity::warnings);
        Ok((self.held, warnings.collect()))
    }
}
