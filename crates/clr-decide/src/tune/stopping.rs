//! Learns when to stop on a course, by backward induction: from the last step to the first, what
//! going on is worth is regressed on the vote's doubts.

use std::{hint::select_unpredictable, sync::Arc};

use clr_methods::{
    cholesky::{Curvature, Factors},
    numbers::{add_scaled, dot, mean, spread},
};

use super::simulator::State;
use crate::buying::plan::{DOUBTS, GoOn};

/// Each trial's state after one move.
pub(super) type Column = Arc<[State]>;

/// In choosing among ladders, a state is worth its grade and its confidence in this mix. Grades
/// alone are so noisy that ladders would be chosen by luck, and the confidence alone would believe
/// the model's errors.
const GRADE_WEIGHT: f64 = 0.5;

/// The penalty on a rule's weights, for each trial. Few answers change in a step, so without it
/// a rule would follow their noise.
const RIDGE: f64 = 0.01;

/// What each further step must add to the accuracy, since any step gains a little in training.
const STEP_TOLL: f64 = 0.0003;

/// Prices, in accuracy for one budget's worth, between which the one that meets it is sought.
const PRICE_RANGE: [f64; 2] = [1e-4, 100.0];
const HALVINGS: usize = 12;

/// The cost on training problems is kept this many standard errors under the budget, but at most
/// this share of it.
const COST_MARGIN: f64 = 0.25;
const MOST_MARGIN: f64 = 0.04;

fn worth(state: &State) -> f64 {
    GRADE_WEIGHT * f64::from(state.is_right) + (1.0 - GRADE_WEIGHT) * f64::from(state.confidence)
}

/// The states of all trials along one course.
pub(super) struct Path {
    columns: Vec<Column>,
    /// The factorised regression of the rule before each move but the first.
    factors: Vec<Factors>,
}

/// Rules for a path, and what they come to in training.
#[derive(Clone, Debug)]
pub(super) struct Stopping {
    /// The weights of the rule before each move but the first.
    weights: Vec<[f64; DOUBTS]>,
    /// For each trial, the last move that it makes.
    pub(super) ends: Vec<usize>,
    pub(super) worth: f64,
    pub(super) cost: f64,
}

impl Path {
    pub(super) fn new(columns: Vec<Column>) -> Self {
        let factors = |pair: &[Column]| {
            let ridge = RIDGE * pair[0].len() as f64;
            let mut curvature = Curvature::diagonal(DOUBTS, ridge);
            // The constant goes nearly free.
            curvature.add(-0.99 * ridge, &[1.0]);
            for (state, _) in pair[0]
                .iter()
                .zip(&*pair[1])
                .filter(|(state, next)| state.may_stop_before(next))
            {
                curvature.add(1.0, &state.doubts());
            }
            curvature.factorise()
        };
        Self {
            factors: columns.windows(2).map(factors).collect(),
            columns,
        }
    }

    /// The best rules where one unit of cost is worth `price` in accuracy.
    pub(super) fn at_price(&self, price: f64) -> Stopping {
        let net = |state: &State| f64::from(state.is_right) - price * f64::from(state.cost);
        let last = self.columns.len() - 1;
        let mut values: Vec<f64> = self.columns[last].iter().map(net).collect();
        let mut ends = vec![last; values.len()];
        let mut weights = vec![[0.0; DOUBTS]; last];
        for (step, weights) in weights.iter_mut().enumerate().rev() {
            let pairs = self.columns[step].iter().zip(&*self.columns[step + 1]);
            // Which trials stop is as good as random, so neither loop branches on it.
            let mut sums = [0.0; DOUBTS];
            for ((state, next), value) in pairs.clone().zip(&values) {
                let gain = f64::from(state.may_stop_before(next)) * (value - net(state));
                add_scaled(&mut sums, gain, &state.doubts());
            }
            self.factors[step].solve(&mut sums);
            for (((state, next), value), end) in pairs.zip(&mut values).zip(&mut ends) {
                let stops = state.may_stop_before(next) & (dot(&sums, &state.doubts()) <= 0.0);
                *value += f64::from(stops) * (net(state) - *value);
                *end = select_unpredictable(stops, step, *end);
            }
            *weights = sums;
        }
        let reached = || {
            ends.iter()
                .enumerate()
                .map(|(trial, &end)| &self.columns[end][trial])
        };
        let steps = ends.iter().copied().max().unwrap_or(0);
        Stopping {
            worth: mean(reached().map(worth)) - STEP_TOLL * steps as f64,
            cost: mean(reached().map(|state| state.cost.into())),
            weights,
            ends,
        }
    }

    /// The best rules within `budget`, where trials come in runs of `orders` for each problem.
    pub(super) fn within(&self, budget: f64, orders: usize) -> Option<Stopping> {
        let fits = |stopping: &Stopping| {
            let costs: Vec<f64> = stopping
                .ends
                .iter()
                .enumerate()
                .map(|(trial, &end)| self.columns[end][trial].cost.into())
                .collect();
            let problems = costs
                .chunks(orders)
                .map(|costs| mean(costs.iter().copied()));
            let error = spread(problems.clone()).deviation / (problems.len() as f64).sqrt();
            stopping.cost + f64::min(COST_MARGIN * error, MOST_MARGIN * budget)
                <= budget * (1.0 + 1e-6)
        };
        let [mut low, mut high] = PRICE_RANGE.map(|price| price / budget);
        let mut best = Some(self.at_price(high)).filter(fits)?;
        for _ in 0..HALVINGS {
            let price = (low * high).sqrt();
            let stopping = self.at_price(price);
            if fits(&stopping) {
                high = price;
                best = stopping;
            } else {
                low = price;
            }
        }
        Some(best)
    }

    /// The rule before each move that some trial makes.
    pub(super) fn rules(&self, stopping: &Stopping) -> Vec<GoOn> {
        let is_chosen = |step: usize, trial: usize| {
            stopping.ends[trial] > step
                && self.columns[step][trial].may_stop_before(&self.columns[step + 1][trial])
        };
        let trials = 0..stopping.ends.len();
        let is_wanted = |&step: &usize| trials.clone().any(|trial| is_chosen(step, trial));
        let steps = (0..stopping.weights.len())
            .rfind(is_wanted)
            .map_or(0, |step| step + 1);
        let rule = |step: usize| {
            if stopping.ends.contains(&step) {
                GoOn::If(stopping.weights[step])
            } else {
                GoOn::Always
            }
        };
        [GoOn::Always]
            .into_iter()
            .chain((0..steps).map(rule))
            .collect()
    }
}
