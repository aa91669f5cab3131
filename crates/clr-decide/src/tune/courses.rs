//! Finds the courses worth trying when there are several generators.
//!
//! At each of a range of prices, a course is changed one move at a time for as long as that raises
//! its worth with the best rules for stopping. Every price's course is kept, since the best one for
//! a budget often turns up at another price.

use std::collections::HashMap;

use clr_methods::numbers::rising_sizes;

use super::{
    simulator::{Course, Move},
    stopping::{Column, Path},
    trials::Trials,
};

/// The generator of each step, which takes that generator to its next number of samples.
pub(super) type Turns = Vec<usize>;

/// The longest course that mixes generators. A course of one generator may be longer.
const MOST_TURNS: usize = 10;
const MOST_CHANGES: usize = 6;

/// From the price at which a sample of the cheapest generator must add this much accuracy, down to
/// that at which all the samples of the dearest must add this much.
const HIGHEST_PRICE: f64 = 0.05;
const LOWEST_PRICE: f64 = 0.003;
const PRICES: usize = 7;

/// So many states are kept for use in other courses.
const MOST_STATES: usize = 1_500_000;

pub(super) fn alone(trials: &Trials<'_>, generator: usize) -> Turns {
    vec![generator; rising_sizes(trials.generators[generator].depth).count()]
}

/// Turns past a generator's last sample are left out.
pub(super) fn course(trials: &Trials<'_>, turns: &[usize]) -> Course {
    let mut drawn = vec![0; trials.generators.len()];
    let draw = |&generator: &usize| {
        let before = drawn[generator];
        drawn[generator] =
            rising_sizes(trials.generators[generator].depth).find(|&size| size > before)?;
        Some(Move::Draw {
            generator,
            count: drawn[generator] - before,
        })
    };
    Course {
        moves: turns.iter().filter_map(draw).collect(),
        scoring: None,
    }
}

struct Search<'a, F> {
    trials: &'a Trials<'a>,
    /// Makes the column for so many samples of each generator.
    column: F,
    columns: HashMap<Vec<usize>, Column>,
}

impl<F: FnMut(&[usize]) -> Column> Search<'_, F> {
    fn value(&mut self, turns: &[usize], price: f64) -> f64 {
        let mut counts = vec![0; self.trials.generators.len()];
        let mut columns = Vec::new();
        for step in course(self.trials, turns).moves {
            if let Move::Draw { generator, count } = step {
                counts[generator] += count;
            }
            columns.push(
                self.columns
                    .entry(counts.clone())
                    .or_insert_with(|| (self.column)(&counts))
                    .clone(),
            );
        }
        if self.columns.len() * columns[0].len() > MOST_STATES {
            self.columns.clear();
        }
        let stopping = Path::new(columns).at_price(price);
        stopping.worth - price * stopping.cost
    }

    /// Adding two or three turns at once looks past a step that is of no use until the next.
    fn neighbours(&self, turns: &[usize]) -> Vec<Turns> {
        let mut neighbours = Vec::new();
        for generator in 0..self.trials.generators.len() {
            let left = alone(self.trials, generator).len()
                - turns.iter().filter(|&&own| own == generator).count();
            let by_price = turns
                .iter()
                .position(|&own| own > generator)
                .unwrap_or(turns.len());
            for (place, added) in [(by_price, 1), (turns.len(), 1), (turns.len(), 3)] {
                let mut longer = turns.to_vec();
                longer.splice(place..place, vec![generator; added.min(left)]);
                neighbours.push(longer);
            }
        }
        neighbours.retain(|longer| (turns.len() + 1..=MOST_TURNS).contains(&longer.len()));
        for place in (0..turns.len()).filter(|_| turns.len() > 1) {
            neighbours.push([&turns[..place], &turns[place + 1..]].concat());
        }
        neighbours.sort_unstable();
        neighbours.dedup();
        neighbours
    }

    fn best_of(&mut self, candidates: Vec<Turns>, price: f64) -> Option<(f64, Turns)> {
        let valued = candidates
            .into_iter()
            .map(|turns| (self.value(&turns, price), turns));
        valued.reduce(|best, next| if next.0 > best.0 { next } else { best })
    }

    fn improved(&mut self, mut best: (f64, Turns), price: f64) -> Turns {
        for _ in 0..MOST_CHANGES {
            match self.best_of(self.neighbours(&best.1), price) {
                Some(better) if better.0 > best.0 => best = better,
                _ => break,
            }
        }
        best.1
    }
}

pub(super) fn search(trials: &Trials<'_>, column: impl FnMut(&[usize]) -> Column) -> Vec<Turns> {
    let mut found: Vec<Turns> = (0..trials.generators.len())
        .map(|generator| alone(trials, generator))
        .collect();
    let paid = || {
        trials
            .generators
            .iter()
            .filter(|generator| generator.price > 0.0)
    };
    let Some(cheapest) = paid().next() else {
        // Where all are free, all are asked.
        found.push((0..found.len()).collect());
        return found;
    };
    let highest = HIGHEST_PRICE / cheapest.price;
    let lowest = LOWEST_PRICE
        / paid()
            .map(|generator| generator.price * generator.depth as f64)
            .fold(0.0, f64::max);
    let mut search = Search {
        trials,
        column,
        columns: HashMap::new(),
    };
    for place in 0..PRICES {
        let price = highest * libm::pow(lowest / highest, place as f64 / (PRICES - 1) as f64);
        if let Some(start) = search.best_of(found.clone(), price) {
            let turns = search.improved(start, price);
            if !found.contains(&turns) {
                found.push(turns);
            }
        }
    }
    found
}
