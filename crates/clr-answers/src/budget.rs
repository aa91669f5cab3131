//! Bounds the work on one answer. Running out gives `None`, and the answer is then kept as text.

use dashu_int::ops::BitTest;
use dashu_ratio::RBig;

/// Enough to expand a product of a few hundred terms.
const STEPS: usize = 30_000;
/// About 9,800 decimal digits, numerator and denominator together.
pub(crate) const MAX_BITS: usize = 32_768;

/// Arithmetic on this many bits costs about as much as any other step.
const BITS_PER_STEP: usize = 128;

/// The steps that are left.
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(STEPS)
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }

    /// Pays for a number just computed.
    pub(crate) fn admit(&mut self, number: RBig) -> Option<RBig> {
        let bits = bits(&number);
        self.spend(1 + bits / BITS_PER_STEP)?;
        (bits <= MAX_BITS).then_some(number)
    }
}

pub(crate) fn bits(number: &RBig) -> usize {
    number.numerator().bit_len() + number.denominator().bit_len()
}
