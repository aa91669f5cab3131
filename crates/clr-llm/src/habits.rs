//! What a run has learned of its models from the requests that they took and refused.

use std::collections::HashMap;

use crate::endpoint::Endpoint;

/// So many questions in a row that are refused alike cast doubt on the run.
const SEVERAL: usize = 3;

#[derive(Debug, Default)]
pub(crate) struct Habits(HashMap<(String, String), Habit>);

#[derive(Debug, Default)]
pub(crate) struct Habit {
    /// `None` until it has taken a request with a seed, or one only without.
    pub(crate) takes_seeds: Option<bool>,
    /// The status with which it last refused, and how many questions got that since it last replied.
    refusals: Option<(u16, usize)>,
    /// How often the doubt was unfounded.
    false_alarms: u32,
}

impl Habits {
    pub(crate) fn of(&mut self, endpoint: &Endpoint) -> &mut Habit {
        let model = (endpoint.base_url.clone(), endpoint.model.clone());
        self.0.entry(model).or_default()
    }
}

impl Habit {
    pub(crate) fn note_reply(&mut self) {
        self.refusals = None;
    }

    /// Counts one more question, and says whether that is the one that casts doubt on the run.
    pub(crate) fn note_refusal(&mut self, status: u16) -> bool {
        let earlier = self.refusals.filter(|&(last, _)| last == status);
        let count = earlier.map_or(0, |(_, count)| count) + 1;
        self.refusals = Some((status, count));
        count == SEVERAL << self.false_alarms
    }

    /// It takes twice as many refusals to cast doubt again.
    pub(crate) fn note_false_alarm(&mut self) {
        self.refusals = None;
        self.false_alarms += 1;
    }
}
