//! Required claims, and an exponent of its own, through every entry point. All pools are invented.

use clr_vote::*;
use fastrand::Rng;

struct Pool {
    outcomes: Vec<u32>,
    rows: Vec<Vec<Verdict>>,
}

/// The winning outcome and its trajectory, or why there is none.
type Answer = Result<(u32, usize), ErrorKind>;

impl Pool {
    fn of(plans: &[(u32, &[Verdict])]) -> Self {
        let (outcomes, rows) = plans.iter().map(|(id, row)| (*id, row.to_vec())).unzip();
        Self { outcomes, rows }
    }

    fn audited(&self, config: &ClrConfig) -> Result<VoteResult<u32>> {
        let (verdicts, lengths) = (self.rows.concat(), vec![1; self.rows.len()]);
        let batch = Batch::new(&self.outcomes, &lengths).with_verdicts(&verdicts);
        clr_vote_flat_audited(
            batch,
            config,
            &Equivalence::ids(),
            &mut ClrScratch::new(0, 0),
        )
    }

    fn by_every_way(&self, config: &ClrConfig) -> Vec<Answer> {
        let (k, m) = (self.rows.len(), config.m);
        let (verdicts, lengths) = (self.rows.concat(), vec![1; k]);
        let logit = |verdict: &f32| (verdict / (1.0 - verdict)).ln().clamp(-50.0, 50.0);
        let logits: Vec<f32> = verdicts.iter().map(logit).collect();
        let present: Vec<bool> = verdicts.iter().map(|&own| own != ABSENT).collect();
        let claim = |at: usize| {
            let claim = Claim::from_payload(verdicts[at]).with_embedding([logits[at]]);
            claim.absent_if(!present[at])
        };
        let plan = |at: usize| {
            Trajectory::new(self.outcomes[at], 1).with_claims((at * m..).take(m).map(claim))
        };
        let plans: Vec<_> = (0..k).map(plan).collect();
        let directions = DirectionPool::new(&vec![[1.0]; m]).unwrap();
        let projecting = &mut SigmoidProjectionVerifier::new(&directions);
        let closure = &mut verifier_fn(|claim: ClaimRef<f32>, _| *claim.payload);
        let (stored, same, scratch) = (
            &mut StoredClaims,
            &Equivalence::ids(),
            &mut ClrScratch::new(k, m),
        );
        let alike = &Similarity::by(&|a: &u32, b: &u32| f32::from(a == b));
        let bare = Batch::new(&self.outcomes, &lengths);
        let listed = bare.with_verdicts(&verdicts);
        let embedded = bare.with_embeddings(&logits, &directions);
        let embedded = if present.contains(&false) {
            embedded.with_present_claims(&present)
        } else {
            embedded
        };
        let points: Vec<f64> = self.outcomes.iter().map(|&id| id.into()).collect();
        let on_points = Batch::new(&points, &lengths).with_verdicts(&verdicts);

        let mut winners = [None];
        clr_vote_many(embedded, k, config, same, scratch, &mut winners).unwrap();
        let verify = |index: usize, out: &mut Vec<f32>| {
            out.extend(&self.rows[index]);
            Ok(())
        };
        let mut hasty = LazyScratch::new(k, m).until(VerifyUntil::ClusterIsCertain);
        let mut waves = LazyVote::new(&self.outcomes, &lengths, config, same).unwrap();
        while !waves.is_decided() {
            for index in waves.next_wave(3) {
                waves.report(index, &self.rows[index]).unwrap();
            }
        }
        let all = [
            self.audited(config).map(|vote| vote.winner),
            clr_vote_flat(listed, config, same, scratch).map(|vote| vote.winner),
            clr_vote_flat(embedded, config, same, scratch).map(|vote| vote.winner),
            clr_vote_flat(listed, config, alike, scratch).map(|vote| vote.winner),
            clr_vote_flat(on_points, config, &Similarity::within(0.5), scratch)
                .map(|vote| vote.winner),
            winners[0].ok_or(ErrorKind::RuledOut.into()),
            clr_vote(&plans, stored, closure, config, same, scratch).map(|vote| vote.winner),
            clr_vote_minimal(&plans, stored, closure, config, same, scratch),
            clr_vote_minimal(&plans, stored, projecting, config, same, scratch),
            clr_vote_lazy(&self.outcomes, &lengths, verify, config, same).map(|vote| vote.winner),
            hasty
                .vote(&plans, stored, closure, config, same)
                .map(|vote| vote.winner),
            waves.finish().map(|vote| vote.winner),
        ];
        let answer = |winner: Result<Winner>| match winner {
            Ok(winner) => Ok((self.outcomes[winner.index], winner.index)),
            Err(error) => Err(error.kind()),
        };
        all.map(answer).into()
    }
}

const COLLIDES: &[Verdict] = &[0.0, 1.0, 1.0, 1.0, 1.0];

#[test]
fn four_plans_that_collide_lose_to_one_that_does_not() {
    let mut plans = vec![(1, COLLIDES); 4];
    plans.push((2, &[1.0; 5]));
    let (pool, plain) = (Pool::of(&plans), ClrConfig::default());
    for (config, outcome) in [
        (plain, 1),
        (plain.with_required_claims([0]), 2),
        (plain.with_exponent(8), 2),
    ] {
        for answer in pool.by_every_way(&config) {
            assert_eq!(answer.unwrap().0, outcome);
        }
    }
    let short = Pool::of(&[(1, &[1.0; 4])]).audited(&plain.with_exponent(8));
    assert_eq!(short.unwrap_err().kind(), ErrorKind::ClaimCount);
}

#[test]
fn every_way_names_the_outcome_of_a_plain_sum_and_a_plan_that_passed() {
    let mut rng = Rng::with_seed(1);
    let mut ruled_out = 0;
    for case in 0..3000 {
        let (k, m) = (
            if case % 40 == 0 { 70 } else { rng.usize(1..12) },
            rng.usize(1..5),
        );
        let required: Vec<usize> = (0..2).map(|_| rng.usize(..m)).collect();
        let exponent = rng.choice([1, 3, 40]).unwrap();
        let mut config = ClrConfig::default()
            .with_m(m)
            .with_exponent(exponent)
            .with_required_claims(required.clone());
        config.tau_v = rng.choice([0.1, 0.5, 0.8]).unwrap();
        let absent = rng.choice([0.0, 0.3]).unwrap();
        let mut verdict = |_| {
            if rng.f32() < absent {
                ABSENT
            } else {
                rng.f32()
            }
        };
        let rows: Vec<Vec<f32>> = (0..k).map(|_| (0..m).map(&mut verdict).collect()).collect();
        let outcomes = (0..k).map(|_| rng.u32(..3)).collect();
        let pool = Pool { outcomes, rows };

        let passes = |row: &[f32]| required.iter().all(|&place| row[place] > config.tau_v);
        let mut totals = [0.0; 3];
        for (&outcome, row) in pool
            .outcomes
            .iter()
            .zip(&pool.rows)
            .filter(|(_, row)| passes(row))
        {
            let present: Vec<f64> = row
                .iter()
                .filter(|&&own| own != ABSENT)
                .map(|&own| own.into())
                .collect();
            totals[outcome as usize] +=
                (present.iter().sum::<f64>() / present.len() as f64).powi(exponent as i32);
        }
        let best = totals.into_iter().fold(0.0, f64::max);
        ruled_out += usize::from(best == 0.0);
        for (way, answer) in pool.by_every_way(&config).into_iter().enumerate() {
            let is_right = match answer {
                Ok((outcome, index)) => {
                    totals[outcome as usize] >= 0.998 * best && passes(&pool.rows[index])
                }
                Err(kind) => kind == ErrorKind::RuledOut && best == 0.0,
            };
            assert!(is_right, "case {case}, way {way}: {answer:?}");
        }
    }
    assert!((300..2700).contains(&ruled_out));
}

#[test]
fn a_plan_that_is_ruled_out_gains_nothing_from_sound_neighbours() -> Result<()> {
    let batch = Batch::new(&[-0.2, 0.0, 0.2], &[1; 3]).with_verdicts(&[0.9, 0.4, 1.0]);
    let (config, near) = (ClrConfig::default().with_m(1), Similarity::within(0.4));
    let scratch = &mut ClrScratch::new(3, 1);
    assert_eq!(
        clr_vote_flat(batch, &config, &near, scratch)?.winner.index,
        1
    );
    let config = config.with_required_claims([0]);
    assert_eq!(
        clr_vote_flat(batch, &config, &near, scratch)?.winner.index,
        2
    );
    assert_eq!(
        clr_vote_flat_audited(batch, &config, &near, scratch)?
            .winner
            .index,
        2
    );
    Ok(())
}

#[test]
fn a_plan_that_was_never_checked_does_not_win() -> Result<()> {
    let (config, same) = (
        ClrConfig::default().with_m(1).with_required_claims([0]),
        Equivalence::ids(),
    );
    let scratch = &mut ClrScratch::new(3, 1);
    let bare = Batch::new(&[1, 1, 2], &[1; 3]);
    let partly = bare
        .with_verdicts(&[1.0, 1.0, 0.6])
        .with_verified(&[false, false, true]);
    let vote = clr_vote_flat_audited(partly, &config, &same, scratch)?;
    assert_eq!(
        (vote.winner.index, vote.borrowed_reliabilities()),
        (2, vec![None; 3])
    );
    let error = clr_vote_flat(bare, &config, &same, scratch).unwrap_err();
    assert_eq!(
        error.to_string(),
        "every trajectory is ruled out by a required claim"
    );
    assert!(scratch.tally().is_none());
    let unfinished = LazyVote::new(&[1, 1, 2], &[1; 3], &config, &same)?.finish();
    assert_eq!(unfinished.unwrap_err().kind(), ErrorKind::RuledOut);
    Ok(())
}

#[test]
fn places_that_no_plan_can_have_and_an_exponent_of_0_are_refused() {
    let plain = ClrConfig::default();
    let long = plain.with_m(1000);
    assert!(
        long.with_required_claims([0, 64, 255])
            .required_claims()
            .eq([0, 64, 255])
    );
    for config in [
        plain.with_required_claims([5]),
        plain.with_required_claims(0..),
        long.with_required_claims([256]),
        plain.with_exponent(0),
    ] {
        assert_eq!(config.validate().unwrap_err().kind(), ErrorKind::Config);
    }
}

#[test]
fn trails_and_diffs_show_both() -> Result<()> {
    let pool = Pool::of(&[(1, &[0.9, 0.2]), (1, &[0.9, ABSENT]), (2, &[0.6, 0.8])]);
    let plain = ClrConfig::default().with_m(2);
    let vote = pool.audited(&plain.with_exponent(4).with_required_claims([1]))?;
    let labels = ["short", "clear"];
    let [full, summary] = [vote.trail(), vote.summary()].map(|own| own.with_claim_labels(&labels));
    let diff = pool.audited(&plain)?.diff(&vote, 1.0);
    insta::assert_snapshot!(format!("{full}\n\n{summary}\n\n{diff}"));
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn both_are_stored_only_where_they_are_used() {
    let config = ClrConfig::default()
        .with_exponent(9)
        .with_required_claims([3, 1]);
    let text = serde_json::to_string(&config).unwrap();
    assert!(
        text.ends_with(r#""exact","exponent":9,"required_claims":[1,3]}"#),
        "{text}"
    );
    assert_eq!(serde_json::from_str::<ClrConfig>(&text).unwrap(), config);
    assert!(
        serde_json::to_string(&ClrConfig::default())
            .unwrap()
            .ends_with(r#""exact"}"#)
    );
}
