//! Each path of the vote as a careful programmer would write it, for any K. These keep their
//! buffers, use no SIMD and check nothing.

use clr_vote::Trajectory;

use crate::Pool;

/// Totals within this of the best one tie.
const TIE: f32 = 1e-3;

/// A claim's projection on the direction at its `place`.
#[inline]
fn logit(claim: &[f32], directions: &[f32], place: usize) -> f32 {
    let direction = &directions[place * claim.len()..];
    claim.iter().zip(direction).map(|(a, b)| a * b).sum()
}

/// A verifier that is only a projection and a clamp, so that it hides little of a vote's own work.
#[inline]
pub fn cheap_verdict(claim: &[f32], directions: &[f32], place: usize) -> f32 {
    (0.5 + logit(claim, directions, place) / 4.0).clamp(0.0, 1.0)
}

#[inline]
fn reliability(verdicts: impl ExactSizeIterator<Item = f32>) -> f32 {
    let m = verdicts.len();
    (verdicts.sum::<f32>() / m as f32).powi(m as i32)
}

/// The verdicts on one trajectory's embeddings.
#[inline]
fn verdicts<'a>(
    claims: &'a [f32],
    directions: &'a [f32],
    dim: usize,
) -> impl ExactSizeIterator<Item = f32> + 'a {
    let claims = claims.chunks_exact(dim).enumerate();
    claims.map(move |(place, claim)| 1.0 / (1.0 + (-logit(claim, directions, place)).exp()))
}

struct Cluster {
    outcome: u32,
    total: f32,
    shortest: usize,
    length: usize,
}

/// The buffers of the votes that allocate nothing.
#[derive(Default)]
pub struct ByHand {
    clusters: Vec<Cluster>,
    reliabilities: Vec<f32>,
}

impl ByHand {
    /// Verifies every claim, and gives the shortest member of the strongest cluster.
    #[inline]
    pub fn eager(
        &mut self,
        trajectories: &[Trajectory<u32>],
        verify: impl Fn(&[f32], usize) -> f32,
    ) -> Option<usize> {
        let clusters = &mut self.clusters;
        clusters.clear();
        for (index, own) in trajectories.iter().enumerate() {
            let claims = own.claims.iter().enumerate();
            let total = reliability(claims.map(|(place, claim)| verify(&claim.embedding, place)));
            let (outcome, length) = (own.outcome, own.tokens_or_steps);
            match clusters.iter_mut().find(|known| known.outcome == outcome) {
                Some(known) => {
                    known.total += total;
                    if length < known.length {
                        (known.shortest, known.length) = (index, length);
                    }
                }
                None => clusters.push(Cluster {
                    outcome,
                    total,
                    shortest: index,
                    length,
                }),
            }
        }
        let best = clusters.iter().map(|own| own.total).fold(0.0, f32::max);
        let tied = clusters.iter().filter(|own| own.total >= best - TIE);
        Some(tied.min_by_key(|own| own.length)?.shortest)
    }

    /// The point with the most support within `radius`.
    #[inline]
    pub fn best_supported(
        &mut self,
        pool: &Pool,
        directions: &[f32],
        dim: usize,
        radius: f32,
    ) -> usize {
        let rows = pool.embeddings.chunks_exact(directions.len());
        self.reliabilities.clear();
        self.reliabilities
            .extend(rows.map(|claims| reliability(verdicts(claims, directions, dim))));
        let sharpness = 1.0 / (radius * radius);
        let (mut winner, mut best) = (0, 0.0);
        for (index, [x, y]) in pool.points.iter().enumerate() {
            let mut support = 0.0;
            for ([a, b], reliability) in pool.points.iter().zip(&self.reliabilities) {
                let squared = (x - a) * (x - a) + (y - b) * (y - b);
                support += (1.0 - squared * sharpness).max(0.0) * reliability;
            }
            if support > best {
                (winner, best) = (index, support);
            }
        }
        winner
    }
}

/// What a reviewer would want to see of a vote.
pub struct Audit {
    /// Every verdict, one trajectory after another.
    pub verdicts: Vec<f32>,
    /// Each trajectory's reliability.
    pub reliabilities: Vec<f32>,
    /// Each outcome with its total and its members, the strongest first.
    pub clusters: Vec<(u32, f32, Vec<usize>)>,
    /// The shortest member of the first cluster.
    pub winner: Option<usize>,
}

impl Audit {
    /// Votes on the embeddings of `pool`.
    pub fn of_slices(pool: &Pool, directions: &[f32], dim: usize) -> Self {
        let mut all = Vec::with_capacity(pool.embeddings.len() / dim);
        for claims in pool.embeddings.chunks_exact(directions.len()) {
            all.extend(verdicts(claims, directions, dim));
        }
        Self::of_verdicts(pool, all, directions.len() / dim)
    }

    /// Votes on the trajectories of `pool`, which have `m` claims each.
    pub fn of_trajectories(pool: &Pool, m: usize, verify: impl Fn(&[f32], usize) -> f32) -> Self {
        let mut all = Vec::with_capacity(pool.trajectories.len() * m);
        for own in &pool.trajectories {
            let claims = own.claims.iter().enumerate();
            all.extend(claims.map(|(place, claim)| verify(&claim.embedding, place)));
        }
        Self::of_verdicts(pool, all, m)
    }

    fn of_verdicts(pool: &Pool, verdicts: Vec<f32>, m: usize) -> Self {
        let rows = verdicts.chunks_exact(m);
        let reliabilities: Vec<f32> = rows.map(|row| reliability(row.iter().copied())).collect();
        let mut clusters: Vec<(u32, f32, Vec<usize>)> = Vec::new();
        for (index, (&outcome, &own)) in pool.outcomes.iter().zip(&reliabilities).enumerate() {
            match clusters.iter_mut().find(|known| known.0 == outcome) {
                Some((_, total, members)) => {
                    *total += own;
                    members.push(index);
                }
                None => clusters.push((outcome, own, vec![index])),
            }
        }
        clusters.sort_by(|a, b| b.1.total_cmp(&a.1));
        let members = clusters[0].2.iter().copied();
        Self {
            winner: members.min_by_key(|&member| pool.lengths[member]),
            verdicts,
            reliabilities,
            clusters,
        }
    }
}
