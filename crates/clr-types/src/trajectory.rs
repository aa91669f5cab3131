//! What is voted on: trajectories and their claims.

use alloc::vec::Vec;

/// One statement on which a trajectory's outcome depends.
///
/// ```
/// use clr_types::{Claim, ClaimRef};
///
/// let features = Claim::new([0.1, 0.7]);
/// assert_eq!(ClaimRef::from(&features).embedding, ClaimRef::new(&[0.1, 0.7], &()).embedding);
/// let worded = Claim::from_payload("the door is open").with_embedding([0.9, 0.2]);
/// assert!(!worded.is_absent());
/// assert!(worded.absent_if(true).is_absent() && Claim::<()>::absent().is_absent());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Claim<P = ()> {
    /// What a projection verifier reads. Other verifiers may leave it empty.
    pub embedding: Vec<f32>,
    /// Whatever the caller's verifier needs, such as the claim's text.
    pub payload: P,
    #[cfg_attr(
        feature = "serde",
        serde(default, skip_serializing_if = "core::ops::Not::not")
    )]
    is_absent: bool,
}

impl Claim {
    /// A claim that is only an embedding.
    pub fn new(embedding: impl Into<Vec<f32>>) -> Self {
        Self {
            embedding: embedding.into(),
            payload: (),
            is_absent: false,
        }
    }
}

impl<P> Claim<P> {
    /// A claim that is only a payload.
    pub fn from_payload(payload: P) -> Self {
        Self {
            embedding: Vec::new(),
            payload,
            is_absent: false,
        }
    }

    /// Holds the place of a claim that a trajectory does not make, so that later claims still meet
    /// their own directions. No verifier sees it, and its verdict is [`ABSENT`](crate::ABSENT).
    pub fn absent() -> Self
    where
        P: Default,
    {
        Self::from_payload(P::default()).absent_if(true)
    }

    /// Makes it [absent](Self::absent) if `is_absent` holds.
    #[must_use]
    pub fn absent_if(self, is_absent: bool) -> Self {
        Self { is_absent, ..self }
    }

    /// Whether it only holds a place.
    #[inline]
    pub fn is_absent(&self) -> bool {
        self.is_absent
    }

    /// Sets the embedding.
    #[must_use]
    pub fn with_embedding(self, embedding: impl Into<Vec<f32>>) -> Self {
        Self {
            embedding: embedding.into(),
            ..self
        }
    }
}

/// A borrowed claim, as a verifier sees it.
#[derive(Debug)]
#[non_exhaustive]
pub struct ClaimRef<'a, P = ()> {
    /// See [`Claim::embedding`].
    pub embedding: &'a [f32],
    /// See [`Claim::payload`].
    pub payload: &'a P,
}

impl<'a, P> ClaimRef<'a, P> {
    /// Borrows the two parts of a claim.
    pub fn new(embedding: &'a [f32], payload: &'a P) -> Self {
        Self { embedding, payload }
    }
}

impl<'a, P> From<&'a Claim<P>> for ClaimRef<'a, P> {
    fn from(claim: &'a Claim<P>) -> Self {
        Self::new(&claim.embedding, &claim.payload)
    }
}

// Derived, these would require `P: Copy`.
impl<P> Copy for ClaimRef<'_, P> {}
impl<P> Clone for ClaimRef<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

/// One sample of a model, a planner or an agent.
///
/// ```
/// use clr_types::{Claim, Trajectory};
///
/// let plan = Trajectory::new("flee", 12).with_claims([Claim::new([0.3]), Claim::absent()]);
/// assert_eq!(plan.with_log_probs([-0.1, -2.0]).claims.len(), 2);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Trajectory<T, P = ()> {
    /// The answer or action that it votes for.
    pub outcome: T,
    /// Its length. The shorter one wins a tie.
    pub tokens_or_steps: usize,
    /// Its stored claims.
    pub claims: Vec<Claim<P>>,
    /// The log-probability of each token, for the learning potential.
    pub log_probs: Option<Vec<f32>>,
}

impl<T, P> Trajectory<T, P> {
    /// A trajectory without claims or log-probs.
    pub fn new(outcome: T, tokens_or_steps: usize) -> Self {
        Self {
            outcome,
            tokens_or_steps,
            claims: Vec::new(),
            log_probs: None,
        }
    }

    /// Sets the claims.
    #[must_use]
    pub fn with_claims(self, claims: impl IntoIterator<Item = Claim<P>>) -> Self {
        Self {
            claims: claims.into_iter().collect(),
            ..self
        }
    }

    /// Sets the log-probs.
    #[must_use]
    pub fn with_log_probs(self, log_probs: impl Into<Vec<f32>>) -> Self {
        Self {
            log_probs: Some(log_probs.into()),
            ..self
        }
    }
}
