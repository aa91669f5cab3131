//! Learns directions from claims whose soundness is known.

use alloc::{vec, vec::Vec};

use clr_types::{Error, ErrorKind, Result, Trajectory};

use super::{
    DirectionPool,
    logistic::Examples,
    moments::{Moments, narrowed},
};
use crate::verifiers::{not_finite, wrong_length};

/// A claim whose soundness is known.
///
/// ```
/// use clr_vote::{Claim, DirectionPool, FitOptions, LabelledClaim, Trajectory};
///
/// // Invented: all that is known is whether each plan worked.
/// let plan = |feature: f32| Trajectory::new((), 1).with_claims([Claim::new([feature])]);
/// let (worked, failed) = (plan(3.0), plan(1.0));
/// let claims = LabelledClaim::all_of(&worked, true).chain(LabelledClaim::all_of(&failed, false));
/// let claims = claims.chain([LabelledClaim::new(0, &[4.0], true)]);
/// let directions = DirectionPool::fit(claims, &FitOptions::default().with_penalty(0.1))?;
/// assert!(directions.verdicts(&[1.0], 1)?[0] < 0.5);
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelledClaim<'a> {
    /// Its place in its trajectory, which says whose direction it teaches.
    pub place: usize,
    /// Its features, on any scales.
    pub embedding: &'a [f32],
    /// Whether it holds.
    pub sound: bool,
}

impl<'a> LabelledClaim<'a> {
    /// A claim at `place`.
    pub fn new(place: usize, embedding: &'a [f32], sound: bool) -> Self {
        Self {
            place,
            embedding,
            sound,
        }
    }

    /// The claims that a graded trajectory makes, each with the trajectory's grade.
    pub fn all_of<T, P>(
        trajectory: &'a Trajectory<T, P>,
        correct: bool,
    ) -> impl Iterator<Item = Self> {
        let claims = trajectory
            .claims
            .iter()
            .enumerate()
            .filter(|(_, claim)| !claim.is_absent());
        claims.map(move |(place, claim)| Self::new(place, &claim.embedding, correct))
    }

    pub(super) fn check(&self, dim: usize) -> Result<()> {
        if self.embedding.len() != dim {
            return Err(wrong_length(self.embedding.len(), dim).at_claim(self.place));
        }
        // No early exit, so that the loop is vectorised.
        if !self
            .embedding
            .iter()
            .fold(true, |all, value| all & value.is_finite())
        {
            return Err(not_finite().at_claim(self.place));
        }
        Ok(())
    }
}

/// The settings of [`DirectionPool::fit`]. Start from `default()`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FitOptions {
    /// The fit minimises the summed log loss plus half this times the squared weights of the
    /// standardised features. It is `1 / C` in scikit-learn. Raise it where claims are few for their
    /// dimension.
    ///
    /// Unless you set it, it starts at 1, and is lowered at each place whose features are so good that
    /// it would keep the verdicts less sure than they should be.
    pub penalty: f64,
    is_set: bool,
}

const FIRST_PENALTY: f64 = 1.0;

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            penalty: FIRST_PENALTY,
            is_set: false,
        }
    }
}

impl FitOptions {
    /// Sets [`Self::penalty`]. With `None` it is chosen from the claims again.
    #[must_use]
    pub fn with_penalty(self, penalty: impl Into<Option<f64>>) -> Self {
        penalty.into().map_or_else(Self::default, |penalty| Self {
            penalty,
            is_set: true,
        })
    }
}

impl DirectionPool {
    /// Learns a direction and a bias for each place, by regularised logistic regression.
    ///
    /// Features are standardised first, so their offsets and scales do not matter. Every place up
    /// to the last needs a claim. The same claims give the same bits on every CPU. In an error, the
    /// trajectory is the claim's place in `claims`.
    ///
    /// ```
    /// use clr_vote::{DirectionPool, FitOptions, LabelledClaim};
    ///
    /// // Invented: a claim is sound when its first feature is above 1,000.
    /// let features: Vec<[f32; 2]> = (0..200).map(|i| [900.5 + i as f32, 7.0]).collect();
    /// let claims = features.iter().map(|row| LabelledClaim::new(0, row, row[0] > 1000.0));
    /// let directions = DirectionPool::fit(claims, &FitOptions::default())?;
    /// let verdicts = directions.verdicts(&[940.0, 7.0, 1060.0, 7.0], 2)?;
    /// assert!(verdicts[0] < 0.05 && verdicts[1] > 0.95);
    /// # Ok::<(), clr_vote::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are no claims, all are sound or all flawed, a place has none, an embedding is not
    /// finite or has another length than the first, or the penalty is not above 0.
    pub fn fit<'a>(
        claims: impl IntoIterator<Item = LabelledClaim<'a>>,
        options: &FitOptions,
    ) -> Result<Self> {
        fit(claims.into_iter().collect(), options)
    }
}

fn fit(mut claims: Vec<LabelledClaim<'_>>, options: &FitOptions) -> Result<DirectionPool> {
    if !(options.penalty > 0.0 && options.penalty.is_finite()) {
        return Err(Error::new(
            ErrorKind::Config,
            "the penalty must be finite and above 0",
        ));
    }
    let dim = claims.first().map_or(0, |claim| claim.embedding.len());
    if dim == 0 {
        return Err(Error::new(
            ErrorKind::Input,
            "there are no claims, or the first has no embedding",
        ));
    }
    for (index, claim) in claims.iter().enumerate() {
        claim
            .check(dim)
            .map_err(|error| error.at_trajectory(index))?;
    }
    if claims.iter().all(|claim| claim.sound == claims[0].sound) {
        let (found, lacking) = if claims[0].sound {
            ("sound", "flawed")
        } else {
            ("flawed", "sound")
        };
        let fault = format_args!(
            "all the claims are {found}, so there is nothing to tell apart; add some that are {lacking}"
        );
        return Err(Error::new(ErrorKind::Input, fault));
    }
    claims.sort_by_key(|claim| claim.place);

    let mut directions = Vec::new();
    let mut biases = Vec::new();
    let mut all_moments = Vec::new();
    for (place, claims) in claims.chunk_by(|a, b| a.place == b.place).enumerate() {
        if claims[0].place != place {
            return Err(Error::new(
                ErrorKind::Input,
                "there is no claim at this place to learn from",
            )
            .at_claim(place));
        }
        let mut moments = Moments::new(dim);
        claims.iter().for_each(|claim| moments.add(claim.embedding));
        let labels: Vec<bool> = claims.iter().map(|claim| claim.sound).collect();
        let features = standardised(claims, &moments);
        let examples = Examples {
            features: &features,
            labels: &labels,
            dim,
            penalty: options.penalty,
        };
        let fitted = match options.is_set || options.penalty != FIRST_PENALTY {
            true => examples.fit(),
            false => examples.fit_with_a_penalty_of_its_own(),
        };

        let mut direction = vec![0.0; dim];
        let shift = moments.fold_into(&fitted, &mut direction);
        biases.push(narrowed(fitted[dim] + shift));
        directions.push(direction);
        all_moments.push(moments);
    }
    let pool = DirectionPool::new(&directions)?.with_biases(&biases)?;
    Ok(DirectionPool {
        moments: all_moments,
        ..pool
    })
}

fn standardised(claims: &[LabelledClaim<'_>], moments: &Moments) -> Vec<f32> {
    let scales: Vec<f64> = moments.scales().collect();
    let mut features = Vec::with_capacity(claims.len() * scales.len());
    for claim in claims {
        let columns = claim.embedding.iter().zip(&moments.means).zip(&scales);
        features.extend(
            columns.map(|((&value, mean), scale)| ((f64::from(value) - mean) * scale) as f32),
        );
    }
    features
}
