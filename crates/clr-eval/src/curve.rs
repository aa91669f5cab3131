//! Accuracy with fewer samples, from random subsets of each pool.

use std::collections::BTreeMap;

use clr_methods::{
    Method, Picker, Pool, Questions, in_parallel,
    numbers::{mean, shuffle_first},
};
use clr_vote::{ClrConfig, Result};
use fastrand::Rng;

use crate::{
    report::{AtK, EqualCalls},
    statistics::pass_at_k,
};

/// About how many subsets are drawn for each point, over all problems. The noise from drawing is
/// then half a point.
const SUBSETS: usize = 8000;
/// With few problems, it is they and not the subsets that make the figure rough.
const MOST_SUBSETS_OF_A_POOL: usize = 200;

/// Subsets of more than 256 samples mostly vote alike, so fewer of them are drawn.
const MOST_DRAWS_OF_A_POOL: usize = 256 * MOST_SUBSETS_OF_A_POOL;
const FEWEST_SUBSETS: usize = 10;

pub(crate) fn mean_pass_at(pools: &[Pool], k: usize) -> f64 {
    mean(pools.iter().map(|pool| {
        let right = pool
            .samples()
            .iter()
            .filter(|sample| sample.correct)
            .count();
        pass_at_k(pool.samples().len(), right, k)
    }))
}

/// At each power of two, and at the most samples that every problem has.
pub(crate) fn by_k(pools: &[Pool], config: &ClrConfig, seed: u64) -> Result<Vec<AtK>> {
    let most = pools
        .iter()
        .map(|pool| pool.samples().len())
        .min()
        .unwrap_or(1);
    let sizes = std::iter::successors(Some(1), |&k| (k < most).then(|| most.min(2 * k)));
    let sizes: Vec<usize> = sizes.collect();
    in_parallel(sizes.len(), |place| at_k(pools, sizes[place], config, seed))
        .into_iter()
        .collect()
}

pub(crate) fn equal_calls(by_k: &[AtK]) -> Vec<EqualCalls> {
    let doublings = by_k.windows(2).filter(|pair| pair[1].k == 2 * pair[0].k);
    let compare = |pair: &[AtK]| EqualCalls {
        calls: pair[1].k,
        clr: pair[0].accuracy[&Method::Clr],
        majority: pair[1].accuracy[&Method::Majority],
    };
    doublings.map(compare).collect()
}

fn at_k(pools: &[Pool], k: usize, config: &ClrConfig, seed: u64) -> Result<AtK> {
    let affordable = (MOST_DRAWS_OF_A_POOL / k).max(FEWEST_SUBSETS);
    let subsets = SUBSETS
        .div_ceil(pools.len())
        .min(MOST_SUBSETS_OF_A_POOL)
        .min(affordable);
    let questions = Questions::of(pools);
    let mut accuracy = BTreeMap::new();
    let mut intervals = BTreeMap::new();
    for method in Method::all().filter(|method| method.is_fixed()) {
        // The same seed gives every method the same subsets.
        let mut drawing = Drawing {
            rng: Rng::with_seed(seed),
            k,
            subsets,
            problems_right: 0.0,
            by_problem: Vec::new(),
        };
        for pool in pools {
            if let Some(picker) = method.picker(pool, &pool.own_config(config)) {
                drawing.add(pool, picker)?;
            }
        }
        accuracy.insert(method, drawing.problems_right / pools.len() as f64);
        let (_, interval) = questions.mean_interval(drawing.by_problem.iter().copied());
        intervals.insert(method, interval.map(|end| end.clamp(0.0, 1.0)));
    }
    Ok(AtK {
        k,
        pass_at_k: mean_pass_at(pools, k),
        accuracy,
        intervals,
        fitted: None,
    })
}

/// One method's way through the subsets of one size.
struct Drawing {
    rng: Rng,
    k: usize,
    subsets: usize,
    /// Each problem adds the share of its subsets on which the method was right.
    problems_right: f64,
    by_problem: Vec<f64>,
}

impl Drawing {
    fn add(&mut self, pool: &Pool, mut picker: Picker<'_>) -> Result<()> {
        let mut order: Vec<usize> = (0..pool.samples().len()).collect();
        let takes_all = self.k == order.len();
        let subsets = if takes_all { 1 } else { self.subsets };
        let before = self.problems_right;
        for _ in 0..subsets {
            if !takes_all {
                shuffle_first(self.k, &mut order, &mut self.rng);
            }
            let winner = picker.pick(order[..self.k].iter().copied())?;
            if winner.is_some_and(|winner| pool.samples()[order[winner.index]].correct) {
                self.problems_right += 1.0 / subsets as f64;
            }
        }
        self.by_problem.push(self.problems_right - before);
        Ok(())
    }
}
