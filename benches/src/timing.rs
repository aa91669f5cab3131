//! Times several pieces of work against each other.
//!
//! A shared machine changes speed by the second. So the pieces take short turns, each ratio is
//! between two turns that lie side by side, and a figure is the median over rounds.

use std::time::{Duration, Instant};

const ROUNDS: usize = 21;
/// Long enough for the clock and for cold caches not to matter.
const TURN: Duration = Duration::from_millis(2);

/// One pass over some work.
pub type Contender<'a> = &'a mut dyn FnMut();

/// The seconds that one pass of each contender took, in each round.
pub struct Times<const N: usize>(Vec<[f64; N]>);

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl<const N: usize> Times<N> {
    /// The seconds of one pass of a contender.
    pub fn of(&self, contender: usize) -> f64 {
        median(self.0.iter().map(|round| round[contender]))
    }

    /// How many times as long `slow` takes as `fast`.
    pub fn ratio(&self, slow: usize, fast: usize) -> f64 {
        median(self.0.iter().map(|round| round[slow] / round[fast]))
    }
}

fn turn(pass: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    let mut passes = 0;
    loop {
        pass();
        passes += 1;
        let elapsed = start.elapsed();
        if elapsed >= TURN {
            return elapsed.as_secs_f64() / f64::from(passes);
        }
    }
}

/// Runs the `contenders` in turn.
pub fn race<const N: usize>(mut contenders: [Contender<'_>; N]) -> Times<N> {
    Times(
        (0..ROUNDS)
            .map(|_| contenders.each_mut().map(|pass| turn(*pass)))
            .collect(),
    )
}
