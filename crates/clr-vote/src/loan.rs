//! What a trajectory without verdicts weighs.
//!
//! Missing is not refuted. Such a trajectory borrows the mean reliability of the verified ones that
//! agree with it, or if there are none, that of all verified ones.

use core::cmp::Ordering;

use clr_types::ClrConfig;

/// A cluster that borrows the pool's mean ties exactly with a sole verified cluster of its size.
/// Moving that mean by this share towards a verdict of one half lets the verified cluster win if
/// its claims mostly hold, and lose if they mostly fail. It is far inside the margin of a tie.
const NUDGE: f64 = 1e-6;

/// Some verified trajectories. Under a similarity, each counts as far as it is similar.
#[derive(Clone, Copy)]
pub(crate) struct Lenders {
    pub(crate) total: f64,
    pub(crate) count: f64,
}

impl Lenders {
    fn mean(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.total / self.count)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Loan {
    from_the_pool: f64,
}

impl Loan {
    /// What `all` the verified trajectories of a pool offer, in units of `scale`. They offer nothing
    /// where claims are required, since a trajectory must pass those itself.
    pub(crate) fn from(all: Lenders, scale: f64, config: &ClrConfig) -> Option<Self> {
        let mean = all.mean().filter(|_| !config.requires_claims())?;
        let undecided = libm::ldexp(1.0, -(config.exponent() as i32));
        let from_the_pool = match (mean * scale).total_cmp(&undecided) {
            Ordering::Less => mean * (1.0 + NUDGE),
            Ordering::Equal => mean,
            Ordering::Greater => mean * (1.0 - NUDGE),
        };
        Some(Self { from_the_pool })
    }

    /// What a trajectory borrows that `peers` agree with.
    pub(crate) fn beside(self, peers: Lenders) -> f64 {
        peers.mean().unwrap_or(self.from_the_pool)
    }
}
