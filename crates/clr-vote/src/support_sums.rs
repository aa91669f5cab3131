//! The working memory of a vote by similarity.

use alloc::vec::Vec;

use clr_kernels::{Columns, CrowdLead, LANES};

use crate::reserve::reserve;

/// The part that a trajectory has in the vote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    LeftOut,
    /// It gives support, and cannot win.
    Supporter,
    Candidate,
}

/// Each pair holds a weight and then a count of heads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Supports {
    /// Empty if all are candidates.
    pub(crate) roles: Vec<Role>,
    /// A candidate wins only with a weight of its own above this.
    pub(crate) bar: f32,
    /// What each trajectory gives: its own or its borrowed weight, and 1 if it votes.
    pub(crate) given: Vec<[f32; 2]>,
    /// What each gets: the sums of all that, each term times its similarity.
    pub(crate) received: Vec<[f64; 2]>,
    /// The weights alone of what each gets, up to a whole number of vectors.
    pub(crate) totals: Vec<f64>,
    /// The pool's weights were divided by this power of two, which changes no digit and brings the
    /// largest to the top of the grid on which supports are exact.
    pub(crate) top: f64,
    /// Points with few coordinates, in either type.
    pub(crate) narrow: Vec<Columns<f32>>,
    pub(crate) wide: Vec<Columns<f64>>,
    pub(crate) lead: CrowdLead,
}

impl Supports {
    pub(crate) fn reserve(&mut self, k: usize) {
        let blocks = k.div_ceil(LANES);
        reserve(&mut self.roles, k);
        reserve(&mut self.given, k);
        reserve(&mut self.received, k);
        reserve(&mut self.totals, blocks * LANES);
        reserve(&mut self.narrow, blocks);
        reserve(&mut self.wide, blocks);
    }

    #[inline]
    pub(crate) fn role(&self, index: usize) -> Role {
        self.roles.get(index).copied().unwrap_or(Role::Candidate)
    }

    #[inline]
    pub(crate) fn votes(&self, index: usize) -> bool {
        self.role(index) != Role::LeftOut
    }

    /// `weights` are the trajectories' own.
    #[inline]
    pub(crate) fn may_win(&self, index: usize, weights: &[f32]) -> bool {
        self.role(index) == Role::Candidate && weights[index] > self.bar
    }
}
