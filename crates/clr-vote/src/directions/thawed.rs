//! A pool that learns from one claim at a time.

use alloc::{vec, vec::Vec};

use clr_types::{ClrConfig, Result};

use super::{
    DirectionPool,
    fit::LabelledClaim,
    logistic::sigmoid,
    moments::{Moments, narrowed},
};
use crate::verifiers::no_direction;

/// Until a place has seen this many claims, its deviations are too rough to divide by, and only its
/// bias learns.
const WARM_UP: u64 = 16;
/// The squared length of a standardised claim, beyond which steps are shortened. A step then moves
/// its own claim's logit by at most this times the rate, in any dimension and for any outlier.
const LONGEST_SQUARED: f64 = 16.0;

/// A pool that is learning. It cannot verify until it is frozen, so every verdict has a version and
/// hash behind it.
///
/// ```
/// use clr_vote::{ClrConfig, DirectionPool, LabelledClaim};
///
/// // Invented: a feature of 501 is sound, and one of 499 is flawed.
/// let mut thawed = DirectionPool::new(&[[0.0]])?.thaw();
/// for _ in 0..1000 {
///     thawed.learn(LabelledClaim::new(0, &[501.0], true), &ClrConfig::default())?;
///     thawed.learn(LabelledClaim::new(0, &[499.0], false), &ClrConfig::default())?;
/// }
/// let verdicts = thawed.freeze().verdicts(&[499.0, 501.0], 2)?;
/// assert!(verdicts[0] < 0.1 && verdicts[1] > 0.9);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ThawedPool {
    pool: DirectionPool,
    /// What each place has learned, for standardised features. It joins the direction only at the
    /// freeze, by the best deviations known then, so a rough early one does no lasting harm.
    lessons: Vec<Lesson>,
    /// Room for one standardised claim.
    standardised: Vec<f64>,
}

#[derive(Clone, Debug)]
struct Lesson {
    weights: Vec<f64>,
    bias: f64,
}

impl ThawedPool {
    pub(super) fn new(mut pool: DirectionPool) -> Self {
        let count = pool.count();
        let zeros = vec![0.0; pool.dim];
        pool.biases.resize(count, 0.0);
        pool.moments.resize(count, Moments::new(pool.dim));
        Self {
            pool,
            lessons: vec![
                Lesson {
                    weights: zeros.clone(),
                    bias: 0.0
                };
                count
            ],
            standardised: zeros,
        }
    }

    fn check(&self, claim: &LabelledClaim<'_>) -> Result<()> {
        if claim.place >= self.pool.count() {
            return Err(no_direction().at_claim(claim.place));
        }
        claim.check(self.pool.dim)
    }

    /// Takes one step of logistic regression toward the claim's label, at the rate
    /// `config.alpha_freeze_thaw`.
    ///
    /// Give it sound and flawed claims as they come. The offsets and scales of the features do not
    /// matter: it keeps their running means and deviations, also across freezes, though not in a
    /// file. It allocates nothing, and after an error the pool is unchanged.
    ///
    /// # Errors
    ///
    /// If a setting is out of range, the claim's place has no direction, or its embedding has the
    /// wrong length or is not finite.
    pub fn learn(&mut self, claim: LabelledClaim<'_>, config: &ClrConfig) -> Result<()> {
        config.validate()?;
        self.check(&claim)?;
        let LabelledClaim {
            place,
            embedding,
            sound,
        } = claim;
        let DirectionPool {
            values,
            biases,
            moments,
            dim,
            ..
        } = &mut self.pool;
        let moments = &mut moments[place];
        let lesson = &mut self.lessons[place];
        moments.add(embedding);
        if moments.count < WARM_UP {
            self.standardised.fill(0.0);
        } else {
            let columns = embedding.iter().zip(&moments.means).zip(moments.scales());
            for (value, ((&feature, mean), scale)) in self.standardised.iter_mut().zip(columns) {
                *value = (f64::from(feature) - mean) * scale;
            }
        }

        let direction = &values[place * *dim..][..*dim];
        let frozen: f64 = direction
            .iter()
            .zip(embedding)
            .map(|(&a, &b)| f64::from(a) * f64::from(b))
            .sum();
        let learned: f64 = lesson
            .weights
            .iter()
            .zip(&self.standardised)
            .map(|(a, b)| a * b)
            .sum();
        let logit = frozen + f64::from(biases[place]) + learned + lesson.bias;
        let step = f64::from(config.alpha_freeze_thaw) * (f64::from(sound) - sigmoid(logit));
        let squared_length: f64 = self.standardised.iter().map(|value| value * value).sum();
        let shortened = step * LONGEST_SQUARED / squared_length.max(LONGEST_SQUARED);
        for (weight, value) in lesson.weights.iter_mut().zip(&self.standardised) {
            *weight += shortened * value;
        }
        lesson.bias += step;
        Ok(())
    }

    /// The next version of the pool, with its new hash.
    pub fn freeze(self) -> DirectionPool {
        let Self {
            mut pool, lessons, ..
        } = self;
        for (place, direction) in pool.values.chunks_mut(pool.dim).enumerate() {
            let Lesson { weights, bias } = &lessons[place];
            // Adding a lesson of zeros would turn a -0 into 0, and so change the hash of a pool
            // that learned nothing.
            if *bias != 0.0 || weights.iter().any(|&weight| weight != 0.0) {
                let shift = pool.moments[place].fold_into(weights, direction);
                pool.biases[place] = narrowed(f64::from(pool.biases[place]) + bias + shift);
            }
        }
        pool.version = pool.version.saturating_add(1);
        pool.sealed()
    }
}
