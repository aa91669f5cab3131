//! Says how alike two outcomes are.

use alloc::vec::Vec;

use clr_kernels::{Coordinate, nearness};
use clr_types::{ClrConfig, Error, ErrorKind, Result};

use crate::{likeness::Likeness, pool::Pool, support_sums::Role};

/// An outcome that lies somewhere in space, for [`Similarity::within`]. Its coordinates are `f32`,
/// or with `Point<f64>` they are `f64`.
///
/// ```
/// struct Waypoint {
///     position: [f32; 3],
/// }
///
/// impl clr_vote::Point for Waypoint {
///     fn coordinates(&self) -> &[f32] {
///         &self.position
///     }
/// }
/// let near = clr_vote::Similarity::<Waypoint>::within(2.0);
/// ```
pub trait Point<C = f32> {
    /// Its coordinates. All points of a pool have as many.
    fn coordinates(&self) -> &[C];
}

impl<C: Coordinate> Point<C> for C {
    fn coordinates(&self) -> &[C] {
        core::slice::from_ref(self)
    }
}

impl<C: Coordinate, const N: usize> Point<C> for [C; N] {
    fn coordinates(&self) -> &[C] {
        self
    }
}

impl<C: Coordinate> Point<C> for Vec<C> {
    fn coordinates(&self) -> &[C] {
        self
    }
}

impl<C: Coordinate> Point<C> for &[C] {
    fn coordinates(&self) -> &[C] {
        self
    }
}

/// Where outcomes lie, and how fast their similarity falls with their distance.
pub(crate) struct Space<T, C> {
    pub(crate) coordinates: fn(&T) -> &[C],
    /// One over the squared radius.
    pub(crate) sharpness: f32,
}

impl<T, C: Coordinate> Space<T, C> {
    #[inline]
    pub(crate) fn has_a_radius(&self) -> bool {
        (f32::MIN_POSITIVE..=f32::MAX).contains(&self.sharpness)
    }

    #[inline]
    fn between(&self, own: &T, other: &T) -> f32 {
        nearness(
            (self.coordinates)(own),
            (self.coordinates)(other),
            self.sharpness,
        )
    }

    /// Refuses a radius or any of the `outcomes`, each with its index, that has no distance.
    pub(crate) fn check<'t>(&self, outcomes: impl Iterator<Item = (usize, &'t T)>) -> Result<()>
    where
        T: 't,
    {
        if !self.has_a_radius() {
            let fault = "the radius must be from 1e-18 to 1e18";
            return Err(Error::new(ErrorKind::Config, fault));
        }
        let mut first_dim = None;
        for (index, outcome) in outcomes {
            let point = (self.coordinates)(outcome);
            let dim = *first_dim.get_or_insert(point.len());
            // No early exit, so that the loop is vectorised.
            let is_finite = (point.iter()).fold(true, |all, &value| all & value.into().is_finite());
            if point.len() != dim || !is_finite {
                let fault = format_args!("the outcome must have {dim} finite coordinates");
                return Err(Error::new(ErrorKind::Input, fault).at_trajectory(index));
            }
        }
        Ok(())
    }
}

pub(crate) enum Measure<'a, T> {
    By(&'a dyn Fn(&T, &T) -> f32),
    Narrow(Space<T, f32>),
    Wide(Space<T, f64>),
}

/// What a [`Similarity`] goes by.
pub struct Nearness<'a, T> {
    pub(crate) measure: Measure<'a, T>,
    needs_a_sound_winner: bool,
    candidates: Option<&'a dyn Fn(&T) -> bool>,
}

/// Says how alike two outcomes are, from 0 (not at all) to 1 (the same). Give it to a vote in place
/// of an [`Equivalence`](crate::Equivalence) where outcomes are never exactly equal, as angles,
/// positions and texts are not.
///
/// A trajectory's support is the sum of all reliabilities, each times its similarity to that
/// trajectory, and the best supported wins. Where every similarity is 0 or 1, that is a member of
/// the cluster that an equivalence names. The order of the pool changes nothing but exact ties. It
/// takes time quadratic in the number of trajectories, and cannot be lazy.
///
/// The other rules carry over too. A trajectory that is not verified borrows the mean reliability of
/// those that are, weighted by their similarity to it. Among trajectories that tie and are alike the
/// most reliable wins, and then the shortest. If nothing is reliable, each counts as 1.
///
/// In the [`Winner`](crate::Winner), the total is its support with what was borrowed, and the members
/// are all that support it at all. In a tally or an audit, each trajectory is a cluster of its own,
/// with its support as its total.
///
/// A vote fails if a similarity is outside `[0, 1]`, a point is not finite or of another length, or
/// the radius is not above 0.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Similarity, clr_vote_flat};
///
/// // Invented steering angles. The middle one has the most support, but it runs into a post.
/// let batch = Batch::new(&[-0.2, 0.0, 0.2, f32::NAN], &[1; 4]).with_verdicts(&[0.8, 0.0, 0.9, 1.0]);
/// let (config, scratch) = (ClrConfig::default().with_m(1), &mut ClrScratch::new(4, 1));
/// let mut winner = |similarity: Similarity<f32>| {
///     let similarity = similarity.leaving_out(&|angle| angle.is_nan());
///     clr_vote_flat(batch, &config, &similarity, scratch).map(|tally| tally.winner.index)
/// };
/// assert_eq!(winner(Similarity::within(0.4))?, 1);
/// assert_eq!(winner(Similarity::by(&|a, b| f32::from((a - b).abs() < 0.3)))?, 1);
/// assert_eq!(winner(Similarity::within(0.4).among_sound())?, 2);
/// assert_eq!(winner(Similarity::within(0.4).among(&|angle| *angle < 0.0))?, 0);
/// # Ok::<(), clr_vote::Error>(())
/// ```
pub type Similarity<'a, T> = Likeness<'a, T, Nearness<'a, T>>;

impl<'a, T> Similarity<'a, T> {
    fn measuring(measure: Measure<'a, T>) -> Self {
        Self::of(Nearness {
            measure,
            needs_a_sound_winner: false,
            candidates: None,
        })
    }

    /// `similarity(a, b)` is how much `b` supports `a`. It is called on each ordered pair of
    /// different trajectories, and on each twice where some are not verified.
    pub fn by(similarity: &'a dyn Fn(&T, &T) -> f32) -> Self {
        Self::measuring(Measure::By(similarity))
    }

    /// `1 - (distance / radius)^2`, and 0 from the radius on. It runs in SIMD, with the same bits
    /// on every CPU, and is fastest on up to four coordinates.
    ///
    /// On vectors of length 1, such as embeddings of texts, a radius of √2 gives their cosine. For an
    /// angle that wraps round, vote on its cosine and sine. Points in `f64` are subtracted in `f64`,
    /// so they may lie far from the origin.
    pub fn within<C: Coordinate>(radius: impl Into<f64>) -> Self
    where
        T: Point<C>,
    {
        let radius = radius.into() as f32;
        // With its sign, so that a negative radius is refused.
        let sharpness = 1.0 / (radius * radius.abs());
        // Which of the two `C` is is settled when this is compiled.
        Self::measuring(if size_of::<C>() == size_of::<f32>() {
            Measure::Narrow(Space {
                coordinates: |point| castaway::cast!(point.coordinates(), &[f32]).unwrap_or(&[]),
                sharpness,
            })
        } else {
            Measure::Wide(Space {
                coordinates: |point| castaway::cast!(point.coordinates(), &[f64]).unwrap_or(&[]),
                sharpness,
            })
        })
    }

    /// Lets a trajectory win only if its own reliability is above
    /// [`tau_reliable`](ClrConfig::tau_reliable) times that of the best one. All still give support.
    ///
    /// Use this where the winner is acted on. A refuted plan that lies between two sound ones can
    /// have more support than either.
    #[must_use]
    pub fn among_sound(mut self) -> Self {
        self.rule.needs_a_sound_winner = true;
        self
    }

    /// Lets only an outcome that `is_candidate` win. All still give support. A closure is not asked
    /// for the support of the others, so with few candidates the vote takes linear time.
    #[must_use]
    pub fn among(mut self, is_candidate: &'a dyn Fn(&T) -> bool) -> Self {
        self.rule.candidates = Some(is_candidate);
        self
    }

    #[inline]
    pub(crate) fn names_candidates(&self) -> bool {
        self.rule.candidates.is_some()
    }

    /// The part that each trajectory has in the vote.
    pub(crate) fn roles(&self, pool: impl Pool<T>) -> impl Iterator<Item = Role> {
        (0..pool.len()).map(move |index| {
            let outcome = pool.outcome(index);
            match self.rule.candidates {
                _ if self.leaves_out(outcome) => Role::LeftOut,
                Some(is_candidate) if !is_candidate(outcome) => Role::Supporter,
                _ => Role::Candidate,
            }
        })
    }

    /// The share of the best candidate's weight that a winner's own must be above. The best one
    /// always is, and a trajectory that is ruled out never. It is below 0 where any weight will do.
    #[inline]
    pub(crate) fn bar(&self, config: &ClrConfig) -> f32 {
        match self.rule.needs_a_sound_winner {
            true => config.tau_reliable.min(1f32.next_down()),
            false if config.requires_claims() => 0.0,
            false => -1.0,
        }
    }

    /// How much the trajectory at `other` supports that at `own`. Both vote.
    #[inline]
    pub(crate) fn between(&self, pool: impl Pool<T>, own: usize, other: usize) -> f32 {
        let (a, b) = (pool.outcome(own), pool.outcome(other));
        match &self.rule.measure {
            _ if own == other => 1.0,
            Measure::By(similarity) => similarity(a, b),
            Measure::Narrow(space) => space.between(a, b),
            Measure::Wide(space) => space.between(a, b),
        }
    }

    /// As [`Space::check`].
    pub(crate) fn check<'t>(&self, outcomes: impl Iterator<Item = (usize, &'t T)>) -> Result<()>
    where
        T: 't,
    {
        match &self.rule.measure {
            Measure::By(_) => Ok(()),
            Measure::Narrow(space) => space.check(outcomes),
            Measure::Wide(space) => space.check(outcomes),
        }
    }
}
