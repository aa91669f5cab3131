//! Says how alike two outcomes are.

use alloc::vec::Vec;

use clr_kernels::nearness;
use clr_types::{Error, ErrorKind, Result};

/// An outcome that lies somewhere in space, for [`Similarity::within`].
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
pub trait Point {
    /// Its coordinates. All points of a pool have as many.
    fn coordinates(&self) -> &[f32];
}

impl Point for f32 {
    fn coordinates(&self) -> &[f32] {
        core::slice::from_ref(self)
    }
}

impl<const N: usize> Point for [f32; N] {
    fn coordinates(&self) -> &[f32] {
        self
    }
}

impl Point for Vec<f32> {
    fn coordinates(&self) -> &[f32] {
        self
    }
}

impl Point for &[f32] {
    fn coordinates(&self) -> &[f32] {
        self
    }
}

pub(super) enum Measure<'a, T> {
    By(&'a dyn Fn(&T, &T) -> f32),
    Distance {
        coordinates: fn(&T) -> &[f32],
        /// One over the squared radius.
        sharpness: f32,
    },
}

/// Says how alike two outcomes are, from 0 (not at all) to 1 (the same), for a vote by similarity.
///
/// ```
/// use clr_vote::{Batch, ClrConfig, ClrScratch, Similarity, clr_vote_similar_flat};
///
/// // Invented steering angles. The middle one has the most support, but it runs into a post.
/// let batch = Batch::new(&[-0.2, 0.0, 0.2, f32::NAN], &[1; 4]).with_verdicts(&[0.8, 0.0, 0.9, 1.0]);
/// let (config, scratch) = (ClrConfig::default().with_m(1), &mut ClrScratch::new(4, 1));
/// let mut winner = |similarity: Similarity<f32>| {
///     let similarity = similarity.leaving_out(&|angle| angle.is_nan());
///     clr_vote_similar_flat(batch, &config, &similarity, scratch).map(|tally| tally.winner.index)
/// };
/// assert_eq!(winner(Similarity::within(0.4))?, 1);
/// assert_eq!(winner(Similarity::by(&|a, b| f32::from((a - b).abs() < 0.3)))?, 1);
/// assert_eq!(winner(Similarity::within(0.4).among_sound())?, 2);
/// assert_eq!(winner(Similarity::within(0.4).among(&|angle| *angle < 0.0))?, 0);
/// # Ok::<(), clr_vote::Error>(())
/// ```
pub struct Similarity<'a, T> {
    pub(super) measure: Measure<'a, T>,
    pub(super) unanswered: Option<&'a dyn Fn(&T) -> bool>,
    pub(super) needs_a_sound_winner: bool,
    candidates: Option<&'a dyn Fn(&T) -> bool>,
}

impl<'a, T> Similarity<'a, T> {
    fn of(measure: Measure<'a, T>) -> Self {
        Self {
            measure,
            unanswered: None,
            needs_a_sound_winner: false,
            candidates: None,
        }
    }

    /// `similarity(a, b)` is how much `b` supports `a`. It is called on each ordered pair of
    /// different trajectories, and on each twice where some are not verified.
    pub fn by(similarity: &'a dyn Fn(&T, &T) -> f32) -> Self {
        Self::of(Measure::By(similarity))
    }

    /// `1 - (distance / radius)^2`, and 0 from the radius on. It runs in SIMD, with the same bits
    /// on every CPU.
    ///
    /// On vectors of length 1, such as embeddings of texts, a radius of √2 gives their cosine. For an
    /// angle that wraps round, vote on its cosine and sine.
    pub fn within(radius: f32) -> Self
    where
        T: Point,
    {
        // With its sign, so that a negative radius is refused.
        let sharpness = 1.0 / (radius * radius.abs());
        Self::of(Measure::Distance {
            coordinates: T::coordinates,
            sharpness,
        })
    }

    /// Outcomes that are `unanswered` never vote, and are never compared.
    #[must_use]
    pub fn leaving_out(self, unanswered: &'a dyn Fn(&T) -> bool) -> Self {
        Self {
            unanswered: Some(unanswered),
            ..self
        }
    }

    /// Lets only a trajectory whose own reliability is above
    /// [`tau_reliable`](crate::ClrConfig::tau_reliable) win, if there is one. All still give
    /// support.
    ///
    /// Use this where the winner is acted on. A refuted plan that lies between two sound ones can
    /// have more support than either.
    #[must_use]
    pub fn among_sound(self) -> Self {
        Self {
            needs_a_sound_winner: true,
            ..self
        }
    }

    /// Lets only an outcome that `is_candidate` win. All still give support. A closure is not asked
    /// for the support of the others, so with few candidates the vote takes linear time.
    #[must_use]
    pub fn among(self, is_candidate: &'a dyn Fn(&T) -> bool) -> Self {
        Self {
            candidates: Some(is_candidate),
            ..self
        }
    }

    #[inline]
    pub(super) fn admits(&self, outcome: &T) -> bool {
        self.candidates
            .is_none_or(|is_candidate| is_candidate(outcome))
    }

    #[inline]
    pub(super) fn leaves_out(&self, outcome: &T) -> bool {
        self.unanswered
            .is_some_and(|unanswered| unanswered(outcome))
    }

    /// How much `other` supports `own`.
    #[inline]
    pub(super) fn between(&self, own: &T, other: &T) -> f32 {
        match self.measure {
            Measure::By(similarity) => similarity(own, other),
            Measure::Distance {
                coordinates,
                sharpness,
            } => nearness(coordinates(own), coordinates(other), sharpness),
        }
    }

    /// Refuses a radius or any of the `outcomes`, each with its index, that has no distance.
    pub(super) fn check<'t>(&self, outcomes: impl Iterator<Item = (usize, &'t T)>) -> Result<()>
    where
        T: 't,
    {
        let Measure::Distance {
            coordinates,
            sharpness,
        } = self.measure
        else {
            return Ok(());
        };
        if !(sharpness.is_normal() && sharpness > 0.0) {
            return Err(Error::new(
                ErrorKind::Config,
                "the radius must be from 1e-18 to 1e18",
            ));
        }
        let mut first_dim = None;
        for (index, point) in outcomes.map(|(index, outcome)| (index, coordinates(outcome))) {
            let dim = *first_dim.get_or_insert(point.len());
            // No early exit, so that the loop is vectorised.
            let is_finite = point
                .iter()
                .fold(true, |all, value| all & value.is_finite());
            if point.len() != dim || !is_finite {
                let fault = format_args!("the outcome must have {dim} finite coordinates");
                return Err(Error::new(ErrorKind::Input, fault).at_trajectory(index));
            }
        }
        Ok(())
    }
}
