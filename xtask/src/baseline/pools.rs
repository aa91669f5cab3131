//! The seeded pools of the baseline, each in every form that an entry point takes.

use clr_benches::{Shape, Workload};
use clr_vote::*;
use fastrand::Rng;
use half::{bf16, f16};

/// Enough that each rule for ties and for missing verdicts decides several, under each equivalence.
const CLOSE_POOLS: usize = 400;
/// Their verdicts are 0, a half, 1, and two near 1 that lie on either side of the margin of a tie.
const CLOSE_LOGITS: [f32; 7] = [-200.0, -200.0, 0.0, 6.9, 8.3, 200.0, 200.0];

/// A point in a plane, for the vote by similarity.
pub(super) type Place = [f32; 2];

pub(super) struct Pool {
    pub(super) config: ClrConfig,
    pub(super) trajectories: Vec<Trajectory<u32>>,
    pub(super) outcomes: Vec<u32>,
    pub(super) lengths: Vec<usize>,
    /// The same trajectories, with places for their outcomes.
    pub(super) moves: Vec<Trajectory<Place>>,
    pub(super) places: Vec<Place>,
    pub(super) embeddings: Vec<f32>,
    pub(super) as_f16: Vec<f16>,
    pub(super) as_bf16: Vec<bf16>,
    pub(super) as_i8: Vec<i8>,
    /// Whether each claim is present, unless all are.
    present: Option<Vec<bool>>,
    /// What the directions make of each claim.
    pub(super) verdicts: Vec<Verdict>,
}

/// Pools of one kind, and the directions that judge their claims.
pub(super) struct Pools {
    pub(super) directions: DirectionPool,
    /// The same directions, for a verifier that is written by hand.
    pub(super) weights: Vec<f32>,
    pub(super) pools: Vec<Pool>,
}

impl Pool {
    fn new(
        trajectories: Vec<Trajectory<u32>>,
        places: Vec<Place>,
        config: ClrConfig,
        directions: &DirectionPool,
    ) -> Result<Self> {
        let claims = || trajectories.iter().flat_map(|own| &own.claims);
        let embeddings: Vec<f32> = claims().flat_map(|claim| claim.embedding.clone()).collect();
        let present: Vec<bool> = claims().map(|claim| !claim.is_absent()).collect();
        let verifier = &mut SigmoidProjectionVerifier::new(directions);
        let mut verdicts = Vec::new();
        for trajectory in &trajectories {
            verify_trajectory(trajectory, &mut StoredClaims, verifier, &mut verdicts)?;
        }
        let at_place = |(own, &place): (&Trajectory<u32>, &Place)| {
            Trajectory::new(place, own.tokens_or_steps).with_claims(own.claims.iter().cloned())
        };
        Ok(Self {
            config,
            outcomes: trajectories.iter().map(|own| own.outcome).collect(),
            lengths: trajectories.iter().map(|own| own.tokens_or_steps).collect(),
            moves: trajectories.iter().zip(&places).map(at_place).collect(),
            places,
            as_f16: embeddings.iter().copied().map(f16::from_f32).collect(),
            as_bf16: embeddings.iter().copied().map(bf16::from_f32).collect(),
            as_i8: embeddings.iter().map(|value| (2.0 * value) as i8).collect(),
            embeddings,
            present: present.contains(&false).then_some(present),
            verdicts,
            trajectories,
        })
    }

    /// Its claims as `embeddings`, on `outcomes` of any type.
    pub(super) fn batch<'a, T>(
        &'a self,
        outcomes: &'a [T],
        embeddings: impl Into<Embeddings<'a>>,
        directions: &'a DirectionPool,
    ) -> Batch<'a, T> {
        let batch = Batch::new(outcomes, &self.lengths).with_any_embeddings(embeddings, directions);
        match &self.present {
            Some(present) => batch.with_present_claims(present),
            None => batch,
        }
    }
}

impl Pools {
    /// The benchmarks' random pools, in which no two totals are near each other.
    pub(super) fn usual(count: usize, shape: Shape) -> Result<Self> {
        let workload = Workload::new(count, shape);
        let config = ClrConfig::default().with_m(shape.m);
        let rng = &mut Rng::with_seed(6);
        let pool = |pool: clr_benches::Pool| {
            let places = (0..shape.k).map(|_| [rng.f32(), rng.f32()]).collect();
            Pool::new(pool.trajectories, places, config, &workload.directions)
        };
        Ok(Self {
            pools: workload
                .pools
                .into_iter()
                .map(pool)
                .collect::<Result<_>>()?,
            directions: workload.directions,
            weights: workload.flat_directions,
        })
    }

    /// Small pools with coarse verdicts and lengths, so that ties and borrowing decide.
    pub(super) fn close() -> Result<Self> {
        let weights = vec![1.0; 2];
        let directions = DirectionPool::new(&[[1.0]; 2])?;
        let rng = &mut Rng::with_seed(6);
        let pool = |_| {
            // A vote takes another path if nothing is missing, so half of the pools are whole.
            let has_gaps = rng.bool();
            let len = rng.usize(2..9);
            let soft = ClrConfig::default().with_m(weights.len());
            let config = match rng.u8(..4) {
                0 => soft.with_verdict_mode(VerdictMode::Binary),
                1 => soft.with_claim_count(ClaimCount::MeanOfPresent),
                _ => soft,
            };
            let trajectory = |_| {
                let logit = CLOSE_LOGITS[rng.usize(..CLOSE_LOGITS.len())];
                let claims =
                    [(); 2].map(|()| Claim::new([logit]).absent_if(has_gaps && rng.bool()));
                Trajectory::new(rng.u32(..4), rng.usize(..3)).with_claims(claims)
            };
            let trajectories: Vec<_> = (0..len).map(trajectory).collect();
            let places = trajectories.iter().map(|own| [own.outcome as f32, 0.0]);
            let places = places.collect();
            Pool::new(trajectories, places, config, &directions)
        };
        Ok(Self {
            pools: (0..CLOSE_POOLS).map(pool).collect::<Result<_>>()?,
            directions,
            weights,
        })
    }
}
