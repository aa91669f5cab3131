//! Times some work as a multiple of fixed work that is timed beside it, so that the speed of the
//! machine drops out.

use std::{hint::black_box, time::Instant};

const LEAST_ROUNDS: usize = 21;
const LEAST_SECONDS: f64 = 0.1;
/// So many run at once at least, so that reading the clock is no part of their time.
const LEAST_YARDSTICKS: f64 = 16.0;

/// The arithmetic of a plain vote on 32 trajectories of 5 claims of 8 values. Baselines are stored in
/// units of it, so it must never change.
fn yardstick(values: &[[f32; 8]; 160]) -> f32 {
    let verdict = |claim: &[f32; 8]| {
        let logit: f32 = claim.iter().zip(&values[0]).map(|(a, b)| a * b).sum();
        1.0 / (1.0 + (-logit).exp())
    };
    values.iter().map(verdict).sum()
}

fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// How many yardsticks one pass of `work` takes.
///
/// Other programs only ever add time, so the best time of each counts. A median would not do: on a
/// busy machine the turns fall into step with the scheduler's, and one side does all the waiting. For
/// that reason too, both sides run equally long and take turns to go first.
pub(super) fn measure(work: &mut dyn FnMut()) -> f64 {
    let values = std::array::from_fn(|claim| {
        std::array::from_fn(|at| ((claim * 8 + at) % 13) as f32 / 13.0 - 0.5)
    });
    let per_yardstick = |count: f64| {
        let count = count.max(LEAST_YARDSTICKS) as u32;
        seconds(|| (0..count).for_each(|_| _ = black_box(yardstick(black_box(&values)))))
            / f64::from(count)
    };
    let start = Instant::now();
    let (mut best_pass, mut best_yardstick) = (seconds(&mut *work), f64::INFINITY);
    let mut count = best_pass / per_yardstick(LEAST_YARDSTICKS);
    for round in (0..)
        .take_while(|&round| round < LEAST_ROUNDS || start.elapsed().as_secs_f64() < LEAST_SECONDS)
    {
        for is_the_work in [round % 2 == 0, round % 2 == 1] {
            if is_the_work {
                best_pass = best_pass.min(seconds(&mut *work));
            } else {
                best_yardstick = best_yardstick.min(per_yardstick(count));
            }
        }
        count = best_pass / best_yardstick;
    }
    count
}
