//! Every entry point and clustering against the rules written plainly in f64.

use clr_kernels::Backend;
use clr_vote::*;
use fastrand::Rng;

const UNANSWERED: u32 = 0;

struct Pool {
    outcomes: Vec<u32>,
    lengths: Vec<usize>,
    rows: Vec<Vec<f32>>,
    config: ClrConfig,
}

/// Verdicts on a coarse grid and few distinct lengths make ties common.
fn random_pool(rng: &mut Rng) -> Pool {
    let k = if rng.u8(..6) == 0 {
        rng.usize(60..140)
    } else {
        rng.usize(1..34)
    };
    let answers = rng.u32(2..9);
    let steps = [1, 2, 4, 1 << 20][rng.usize(..4)];
    let ceiling = [0.0, 0.1, 1.0, 1.0][rng.usize(..4)];
    let mode = if rng.u8(..4) == 0 {
        VerdictMode::Binary
    } else {
        VerdictMode::Soft
    };
    let config = ClrConfig::default()
        .with_m([1, 2, 5, 7, 200][rng.usize(..5)])
        .with_verdict_mode(mode);
    let row = |rng: &mut Rng| {
        (0..rng.usize(1..6))
            .map(|_| ceiling * rng.u32(..=steps) as f32 / steps as f32)
            .collect()
    };
    Pool {
        outcomes: (0..k)
            .map(|_| {
                rng.u32(..answers)
                    .min(rng.u32(..answers) + 1)
                    .wrapping_mul(0x9E37_79B9)
            })
            .collect(),
        lengths: (0..k).map(|_| rng.usize(1..5)).collect(),
        rows: (0..k).map(|_| row(rng)).collect(),
        config: config.with_claim_count(ClaimCount::MeanOfPresent),
    }
}

/// The representative of each cluster that rounding could make the winner, with its total.
fn reference(pool: &Pool, leave_out: bool) -> Vec<(usize, f64)> {
    let binary = pool.config.verdict_mode == VerdictMode::Binary;
    let value = |&v: &f32| {
        if binary {
            f64::from(u8::from(v > 0.5))
        } else {
            f64::from(v)
        }
    };
    let mean = |row: &Vec<f32>| row.iter().map(value).sum::<f64>() / row.len().max(1) as f64;
    let voters: Vec<usize> = (0..pool.rows.len())
        .filter(|&i| !(leave_out && pool.outcomes[i] == UNANSWERED))
        .collect();
    let top = voters
        .iter()
        .map(|&i| mean(&pool.rows[i]))
        .fold(0.0, f64::max);
    let m = pool.config.m as i32;
    let counted = top == 0.0;
    let r: Vec<f64> = pool
        .rows
        .iter()
        .map(|row| {
            if counted {
                1.0
            } else {
                (mean(row) / top).powi(m)
            }
        })
        .collect();
    let scale = if counted { 1.0 } else { top.powi(m) };
    let mut clusters = std::collections::BTreeMap::<u32, Vec<usize>>::new();
    voters
        .iter()
        .for_each(|&i| clusters.entry(pool.outcomes[i]).or_default().push(i));
    let summaries: Vec<(usize, f64, usize)> = (clusters.values())
        .map(|members| {
            let strongest = members.iter().map(|&i| r[i]).fold(0.0, f64::max);
            let near = members
                .iter()
                .filter(|&&i| r[i] >= strongest * (1.0 - 1e-3));
            (
                *near.min_by_key(|&&i| (pool.lengths[i], i)).unwrap(),
                members.iter().map(|&i| r[i]).sum(),
                members.len(),
            )
        })
        .collect();
    let best = summaries.iter().map(|s| s.1).fold(0.0, f64::max);
    let mut tied: Vec<_> = summaries
        .into_iter()
        .filter(|s| s.1 >= best - 1e-3 * best.min(1.0 / scale))
        .collect();
    tied.sort_by(|a, b| {
        pool.lengths[a.0]
            .cmp(&pool.lengths[b.0])
            .then(b.1.total_cmp(&a.1))
            .then(b.2.cmp(&a.2))
            .then(a.0.cmp(&b.0))
    });
    let Some(&first) = tied.first() else {
        return vec![];
    };
    // Totals that differ by less than f32 can tell may rank either way, unless they are exact.
    let exact = counted
        || m == 1
            && pool
                .rows
                .iter()
                .all(|row| (mean(row) * 64.0).fract() == 0.0);
    let blurred = |s: &(usize, f64, usize)| {
        pool.lengths[s.0] == pool.lengths[first.0] && (s.1 / first.1 - 1.0).abs() < 1e-4
    };
    tied.retain(|s| s.0 == first.0 || !exact && blurred(s));
    tied.iter()
        .map(|s| (s.0, if counted { 0.0 } else { s.1 * scale }))
        .collect()
}

fn clusterings(leave_out: bool) -> [Equivalence<'static, u32>; 3] {
    [
        Equivalence::ids(),
        Equivalence::hashed(),
        Equivalence::by(&|a, b| a == b),
    ]
    .map(|eq| {
        if leave_out {
            eq.leaving_out(&|&outcome| outcome == UNANSWERED)
        } else {
            eq
        }
    })
}

fn flat(pool: &Pool, eq: &Equivalence<u32>, scratch: &mut ClrScratch) -> Option<Winner> {
    let ends: Vec<usize> = (1..=pool.rows.len())
        .map(|end| pool.rows[..end].iter().map(Vec::len).sum())
        .collect();
    let verdicts = pool.rows.concat();
    let batch = Batch::new(&pool.outcomes, &pool.lengths).with_ragged_verdicts(&verdicts, &ends);
    clr_vote_flat(batch, &pool.config, eq, scratch)
        .ok()
        .map(|tally| tally.winner)
}

#[test]
fn all_entry_points_clusterings_and_backends_give_the_reference_winner() {
    let mut rng = Rng::with_seed(7);
    let scratch = &mut ClrScratch::new(4, 1);
    let scalar = &mut ClrScratch::new(0, 0).with_backend(Backend::scalar());
    for case in 0..1500 {
        let pool = random_pool(&mut rng);
        let leave_out = rng.bool();
        let trajectories: Vec<_> = (pool.outcomes.iter().zip(&pool.lengths).zip(&pool.rows))
            .map(|((&id, &length), row)| {
                Trajectory::new(id, length).with_claims(row.iter().map(|&v| Claim::from_payload(v)))
            })
            .collect();
        let verifier = &mut |claim: ClaimRef<f32>, _| *claim.payload;
        let winner = flat(&pool, &clusterings(leave_out)[0], scalar);
        let expected = reference(&pool, leave_out);
        assert_eq!(winner.is_none(), expected.is_empty());
        if let Some(winner) = winner {
            let agrees = |&(index, total): &(usize, f64)| {
                index == winner.index
                    && (winner.total_reliability - total).abs() <= 1e-4 * total + 1e-300
            };
            assert!(
                expected.iter().any(agrees),
                "case {case}: {winner:?}, not {expected:?}"
            );
        }
        for eq in &clusterings(leave_out) {
            assert_eq!(flat(&pool, eq, scratch), winner);
            assert_eq!(
                clr_vote_minimal(
                    &trajectories,
                    &mut StoredClaims,
                    verifier,
                    &pool.config,
                    eq,
                    scratch
                )
                .ok(),
                winner
            );
            let result = clr_vote(
                &trajectories,
                &mut StoredClaims,
                verifier,
                &pool.config,
                eq,
                scratch,
            )
            .ok();
            assert_eq!(result.as_ref().map(|result| result.winner), winner);
            if let Some(result) = result.filter(|result| result.winner.total_reliability > 1e-290) {
                assert_eq!(
                    brevity_tiebreak(&result.all_clusters, &trajectories, 1e-3).unwrap(),
                    0
                );
            }
        }
    }
}

#[test]
fn embeddings_give_the_same_bits_flat_and_through_the_traits() {
    let mut rng = Rng::with_seed(8);
    for case in 0..200 {
        let k = rng.usize(1..80);
        let m = rng.usize(1..8);
        let dim = if case % 2 == 0 { 8 } else { rng.usize(1..40) };
        let mut vectors = |n: usize| {
            (0..n)
                .map(|_| (0..dim).map(|_| 2.0 * rng.f32() - 1.0).collect())
                .collect::<Vec<Vec<f32>>>()
        };
        let directions = DirectionPool::new(&vectors(m)).unwrap();
        let claims = vectors(k * m);
        let (outcomes, lengths): (Vec<u32>, Vec<usize>) =
            (0..k).map(|_| (rng.u32(..4), rng.usize(..9))).unzip();
        let pool: Vec<_> = (0..k)
            .map(|i| {
                Trajectory::new(outcomes[i], lengths[i])
                    .with_claims(claims[i * m..][..m].iter().cloned().map(Claim::new))
            })
            .collect();
        let config = ClrConfig::default()
            .with_m(m)
            .with_verdict_mode([VerdictMode::Soft, VerdictMode::Binary][case % 3 / 2]);
        let eq = Equivalence::ids();
        let scratch = &mut ClrScratch::new(k, m);
        let embeddings = claims.concat();
        let batch = Batch::new(&outcomes, &lengths).with_embeddings(&embeddings, &directions);
        let verifier = &mut SigmoidProjectionVerifier::new(&directions);
        let through_traits =
            clr_vote(&pool, &mut StoredClaims, verifier, &config, &eq, scratch).unwrap();
        assert_eq!(
            clr_vote_flat_audited(batch, &config, &eq, scratch).unwrap(),
            through_traits
        );
    }
}

#[test]
fn the_lazy_vote_names_the_full_votes_cluster_in_any_order_of_reports() {
    let mut rng = Rng::with_seed(9);
    let mut verified = 0;
    let mut all = 0;
    for case in 0..5000 {
        let pool = random_pool(&mut rng);
        let [eq, ..] = clusterings(rng.bool());
        let full = flat(&pool, &eq, &mut ClrScratch::new(0, 0));
        let mut vote = LazyVote::new(&pool.outcomes, &pool.lengths, &pool.config, &eq).unwrap();
        let mut in_flight = Vec::new();
        let width = rng.usize(1..6);
        while !vote.is_decided() {
            in_flight.extend(vote.next_to_verify(width - in_flight.len()));
            assert!(!in_flight.is_empty(), "case {case} is stuck");
            let arrived = in_flight.swap_remove(rng.usize(..in_flight.len()));
            vote.report(arrived, &pool.rows[arrived]).unwrap();
        }
        let lazy = vote.finish().ok();
        assert_eq!(
            lazy.as_ref().map(|r| pool.outcomes[r.winner.index]),
            full.map(|w| pool.outcomes[w.index]),
            "case {case}"
        );
        if let (Some(lazy), Some(full)) = (lazy, full) {
            let low = lazy.winner.total_reliability;
            let high = lazy.upper_bound(&lazy.all_clusters[0]);
            assert!(
                low <= full.total_reliability * 1.001
                    && full.total_reliability <= high * 1.001 + 1e-300
            );
            assert!(
                lazy.winner.share <= full.share && full.share <= lazy.max_share(),
                "case {case}"
            );
            verified += lazy.verified();
            // Those left out are never verified, and would pass for a saving.
            all += lazy
                .all_clusters
                .iter()
                .map(|cluster| cluster.member_indices().len())
                .sum::<usize>();
        }
    }
    assert!(100 * verified < 95 * all, "{verified} of {all}");
}
