//! Times several pieces of work against each other.
//!
//! A shared machine changes speed by the second. So the pieces take short turns, each ratio is
//! between two turns that lie side by side, and a figure is the median over rounds.

use std::time::{Duration, Instant};

const ROUNDS: usize = 21;
/// Long enough for the clock and for cold caches not to matter.
const TURN: Duration = Duration::from_millis(2);

/// Far shorter than a scheduler lets a program run.
const STRETCH: Duration = Duration::from_micros(200);
const LEAST_STRETCHES: usize = 3;
/// Past this, one interruption is too small a part of a pass to repeat it for.
const LONGEST_TURN: Duration = Duration::from_millis(40);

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

/// The seconds of one pass, over a short stretch of them.
fn stretch(pass: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    let mut passes = 0;
    loop {
        pass();
        passes += 1;
        let elapsed = start.elapsed();
        if elapsed >= STRETCH {
            return elapsed.as_secs_f64() / f64::from(passes);
        }
    }
}

/// The best stretch counts. On a busy machine the turns fall into step with the scheduler's, and one
/// contender would do all the waiting.
fn turn(pass: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    let mut best = f64::INFINITY;
    for stretches in 1.. {
        best = best.min(stretch(pass));
        let needed = if stretches < LEAST_STRETCHES {
            LONGEST_TURN
        } else {
            TURN
        };
        if start.elapsed() >= needed {
            break;
        }
    }
    best
}

/// Runs the `contenders` in turns of 2 ms, for 21 rounds, so that a change in the machine's speed
/// meets them all alike.
///
/// ```
/// let sum = |len: u64| move || _ = std::hint::black_box((0..std::hint::black_box(len)).fold(0, |a, b| a ^ b * b));
/// let times = clr_gates::race([&mut sum(4000), &mut sum(1000)]);
/// println!("{:.1} times as long as {:.1e} s", times.ratio(0, 1), times.of(1));
/// ```
pub fn race<const N: usize>(mut contenders: [Contender<'_>; N]) -> Times<N> {
    Times(
        (0..ROUNDS)
            .map(|_| contenders.each_mut().map(|pass| turn(*pass)))
            .collect(),
    )
}
