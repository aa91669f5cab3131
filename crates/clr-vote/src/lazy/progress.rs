//! How far the verification of one cluster has come, and what that says of its total.

use clr_kernels::by_squaring;

/// What is expected of a cluster before its first verdict: the favourite is usually sound, a rival
/// may be either.
const LEADER_PRIOR: f64 = 0.75;
const RIVAL_PRIOR: f64 = 0.5;
/// From here up a sum has all its digits. Below, its logarithm serves, which is slow.
pub(super) const LEAST_PLAIN_SUM: f64 = 1e-280;

#[derive(Clone, Copy, Debug)]
pub(super) struct Progress {
    /// Where its next member is in the queue. That one may have been reported unasked.
    pub(super) next: u32,
    pub(super) size: u32,
    pub(super) pending: u32,
    pub(super) skipped: u32,
    verified: u32,
    /// Of the members that are verified.
    pub(super) sum: f64,
    /// The logarithm of the sum, while that is below [`LEAST_PLAIN_SUM`].
    pub(super) log_sum: f64,
    pub(super) most_reliable: f64,
    /// The expected reliability of one more member, if this is the likely winner. The prior counts as
    /// one observation.
    pub(super) rate: f64,
    /// How far one more verdict is expected to lower its ceiling, if it is not.
    pub(super) gain_as_a_rival: f64,
}

impl Progress {
    pub(super) const NEW: Self = Self {
        next: 0,
        size: 0,
        pending: 0,
        skipped: 0,
        verified: 0,
        sum: 0.0,
        log_sum: f64::NEG_INFINITY,
        most_reliable: 0.0,
        rate: LEADER_PRIOR,
        gain_as_a_rival: 1.0 - RIVAL_PRIOR,
    };

    /// Counts a member with this `mean` verdict.
    #[inline(always)]
    pub(super) fn add(&mut self, mean: f64, exponent: usize) {
        // In `f64`, this is off by far less than the race allows for.
        let reliability = by_squaring(1.0, mean, exponent, |a, b| a * b);
        self.sum += reliability;
        if self.sum < LEAST_PLAIN_SUM && mean > 0.0 {
            self.log_sum = log_of_sum(self.log_sum, exponent as f64 * libm::log(mean));
        }
        self.most_reliable = reliability.max(self.most_reliable);
        self.verified += 1;
        let observations = f64::from(self.verified + 1);
        self.rate = (self.sum + LEADER_PRIOR) / observations;
        self.gain_as_a_rival = 1.0 - (self.sum + RIVAL_PRIOR) / observations;
    }

    /// Whether no member is known to weigh anything.
    #[inline]
    pub(super) fn is_zero(&self) -> bool {
        self.sum == 0.0 && self.log_sum == f64::NEG_INFINITY
    }

    /// The members whose reliability is not known.
    #[inline(always)]
    pub(super) fn open(&self) -> u32 {
        self.size - self.verified
    }

    #[inline(always)]
    pub(super) fn waiting(&self) -> u32 {
        self.open() - self.pending - self.skipped
    }

    // In each of these, a count is added last, since subtracting one would lose a tiny sum.

    #[inline(always)]
    pub(super) fn upper_bound(&self) -> f64 {
        self.sum + f64::from(self.open())
    }

    #[inline(always)]
    pub(super) fn expected(&self) -> f64 {
        self.sum + f64::from(self.open()) * self.rate
    }

    /// The most that it can total if the verdicts on their way refute it.
    #[inline(always)]
    pub(super) fn ceiling(&self) -> f64 {
        self.sum + f64::from(self.open() - self.pending)
    }

    /// Ranks the stronger cluster higher, and then the larger. A logarithm is below any plain sum.
    #[inline(always)]
    pub(super) fn standing(&self) -> (f64, u32) {
        let is_plain = self.sum >= LEAST_PLAIN_SUM;
        (if is_plain { self.sum } else { self.log_sum }, self.size)
    }
}

/// `log(exp(a) + exp(b))`, where `b` is finite.
#[cold]
fn log_of_sum(a: f64, b: f64) -> f64 {
    let larger = a.max(b);
    larger + libm::log1p(libm::exp(a.min(b) - larger))
}
