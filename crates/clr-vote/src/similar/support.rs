//! From mean verdicts to each trajectory's support, and to the winner.
//!
//! Each rule is that of the vote by clusters, with "the members of its cluster" read as "every
//! trajectory, as far as it is similar". Supports are exact sums of terms on a fixed grid, so the
//! order of the pool changes none of them.

use alloc::vec::Vec;

use clr_kernels::support_term;
use clr_types::{ClrConfig, Error, ErrorKind, Result};

use super::similarity::{Measure, Similarity};
use crate::{
    decide::{Contender, DecidedBy, Winner, break_tie, tie_floor},
    scratch::{ClrScratch, Undecided},
    unverified::Lenders,
};

/// The steps in 1 of the grid of [`support_term`].
const GRID: f64 = (1u64 << 32) as f64;

/// The working memory of a vote by similarity. Each pair holds a weight and then a count of heads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Supports {
    /// What each trajectory gives: its own or its borrowed weight, and 1 if it votes.
    pub(super) given: Vec<[f32; 2]>,
    /// What each gets: the sums of all that, each term times its similarity.
    pub(super) received: Vec<[f64; 2]>,
    /// A reliability is such a weight times this.
    pub(super) scale: f64,
}

impl Supports {
    pub(crate) fn reserve(&mut self, k: usize) {
        self.given.reserve(k.saturating_sub(self.given.len()));
        self.received.reserve(k.saturating_sub(self.received.len()));
    }
}

/// A pool whose means are in the scratch.
pub(super) struct Pool<'a, T, O, L> {
    pub(super) len: usize,
    pub(super) outcome_at: O,
    pub(super) length_at: L,
    pub(super) similarity: &'a Similarity<'a, T>,
    pub(super) config: &'a ClrConfig,
}

impl<'a, T, O: Fn(usize) -> &'a T, L: Fn(usize) -> usize> Pool<'a, T, O, L> {
    pub(super) fn votes(&self, index: usize) -> bool {
        !self.similarity.leaves_out((self.outcome_at)(index))
    }

    fn may_win(&self, index: usize) -> bool {
        self.votes(index) && self.similarity.admits((self.outcome_at)(index))
    }

    pub(super) fn voters(&self) -> impl Iterator<Item = usize> {
        (0..self.len).filter(|&index| self.votes(index))
    }

    /// How much `other` supports `own`. Both vote.
    pub(super) fn between(&self, own: usize, other: usize) -> f32 {
        if own == other {
            return 1.0;
        }
        self.similarity
            .between((self.outcome_at)(own), (self.outcome_at)(other))
    }

    /// Works out the supports, which stay in the scratch, and picks the winner.
    pub(super) fn decide(&self, scratch: &mut ClrScratch) -> Result<Winner> {
        self.similarity
            .check(self.voters().map(|index| (index, (self.outcome_at)(index))))?;
        self.weigh(scratch)?;
        self.add_up(scratch)?;
        if self.lend(scratch) {
            self.add_up(scratch)?;
        }
        Ok(self.pick(scratch).ok_or(Undecided::NoAnswer)?)
    }

    /// Gives each trajectory its own weight, and counts the heads of those that are verified. If
    /// none weighs anything, it counts all heads.
    fn weigh(&self, scratch: &mut ClrScratch) -> Result<(), Undecided> {
        scratch.note_verified(0, self.len);
        scratch.weigh(0, self.config.m)?;
        let largest = scratch.weights().iter().copied().fold(0.0, f32::max);
        // A power of two changes no digit, and brings the largest weight to the top of the grid.
        let exponent = libm::frexpf(largest).1;
        let mut supports = core::mem::take(&mut scratch.supports);
        supports.scale = libm::ldexp(scratch.scale(), exponent);
        let give = |(index, &weight): (usize, &f32)| {
            let counts = self.votes(index) && (scratch.verified[index] || largest == 0.0);
            [libm::ldexpf(weight, -exponent), f32::from(counts)]
        };
        supports.given.clear();
        supports
            .given
            .extend(scratch.weights().iter().enumerate().map(give));
        scratch.supports = supports;
        Ok(())
    }

    fn add_up(&self, scratch: &mut ClrScratch) -> Result<()> {
        let Supports {
            given, received, ..
        } = &mut scratch.supports;
        received.clear();
        received.resize(self.len, [0.0; 2]);
        if let Measure::Distance {
            coordinates,
            sharpness,
        } = self.similarity.measure
        {
            let first = self.voters().next().ok_or(Undecided::NoAnswer)?;
            // One that is left out gives nothing, so any sound point can stand in for it.
            let point_at = |index| {
                coordinates((self.outcome_at)(if self.votes(index) {
                    index
                } else {
                    first
                }))
            };
            scratch
                .backend
                .supports(&point_at, sharpness, given, received);
            (0..self.len)
                .filter(|&index| !self.votes(index))
                .for_each(|index| received[index] = [0.0; 2]);
            return Ok(());
        }
        // One that counts no head yet needs its sums to borrow by.
        for own in self
            .voters()
            .filter(|&own| self.may_win(own) || given[own][1] == 0.0)
        {
            for (other, given) in given
                .iter()
                .enumerate()
                .filter(|(_, [_, head])| *head > 0.0)
            {
                let similarity = self.between(own, other);
                if !(0.0..=1.0).contains(&similarity) {
                    let fault = format_args!(
                        "its similarity to trajectory {other} is {similarity}, which is outside [0, 1]"
                    );
                    return Err(Error::new(ErrorKind::Input, fault).at_trajectory(own));
                }
                for (sum, &part) in received[own].iter_mut().zip(given) {
                    *sum += support_term(similarity, part);
                }
            }
        }
        Ok(())
    }

    /// Gives each voter that is not verified the mean weight of the verified ones that are similar
    /// to it, or else of them all. It says whether there was any.
    fn lend(&self, scratch: &mut ClrScratch) -> bool {
        let Supports {
            given,
            received,
            scale,
        } = &mut scratch.supports;
        let all = Lenders {
            total: given
                .iter()
                .map(|&[weight, _]| support_term(1.0, weight))
                .sum(),
            count: given.iter().filter(|[_, head]| *head > 0.0).count(),
        };
        if all.count == self.voters().count() {
            return false;
        }
        let mean_of_pool = all.mean_of_pool(*scale, self.config).unwrap_or(0.0);
        for index in self.voters().filter(|&index| !scratch.verified[index]) {
            let [weight, heads] = received[index];
            let borrowed = if heads > 0.0 {
                weight / heads
            } else {
                mean_of_pool
            };
            given[index] = [(borrowed as f32).min(1.0), 1.0];
        }
        true
    }

    /// `None` if nobody may win.
    fn pick(&self, scratch: &ClrScratch) -> Option<Winner> {
        let Supports {
            given,
            received,
            scale,
        } = &scratch.supports;
        let weights = scratch.weights();
        let counts_heads = weights.iter().all(|&weight| weight == 0.0);
        let side = usize::from(counts_heads);
        let support = |index: usize| received[index][side];
        let reliability = |index: usize| f64::from(weights[index]) * scratch.scale();

        let is_sound = |index: usize| reliability(index) > self.config.tau_reliable.into();
        let admitted = || (0..self.len).filter(|&index| self.may_win(index));
        let must_be_sound = self.similarity.needs_a_sound_winner && admitted().any(is_sound);
        let candidates = || admitted().filter(|&index| !must_be_sound || is_sound(index));
        let best = candidates().map(support).fold(0.0, f64::max);
        let eps = self.config.tiebreak_eps;
        let floor = if counts_heads {
            best
        } else {
            tie_floor(best, eps, *scale)
        };
        let tied = || candidates().filter(|&index| support(index) >= floor);

        // As in a cluster, the most reliable of those that are alike speaks for them.
        let is_outdone = |own: usize| {
            tied().any(|other| {
                weights[own] < (1.0 - eps) * weights[other] && self.between(own, other) > 0.0
            })
        };
        let contender = |index: usize| Contender {
            group: index,
            length: (self.length_at)(index),
            total: received[index][0],
            members: (received[index][1] * GRID) as u64,
            representative: index,
        };
        let strongest = tied().map(|index| weights[index]).fold(0.0, f32::max);
        let can_speak =
            |index: &usize| weights[*index] >= (1.0 - eps) * strongest || !is_outdone(*index);
        let contenders = || tied().filter(can_speak).map(contender);
        let index = break_tie(contenders())?.0.group;
        // One with the same outcome is no rival.
        let rivals = contenders()
            .filter(|other| other.group == index || self.between(index, other.group) < 1.0);
        let (_, decided_by) = break_tie(rivals)?;

        let all: f64 = given
            .iter()
            .map(|given| support_term(1.0, given[side]))
            .sum();
        Some(Winner {
            index,
            reliability: reliability(index),
            total_reliability: received[index][0] * scale,
            share: support(index) / all,
            members: self
                .voters()
                .filter(|&other| self.between(index, other) > 0.0)
                .count(),
            decided_by: if counts_heads {
                DecidedBy::Majority
            } else {
                decided_by
            },
        })
    }
}
