//! The rule for stopping, against a count in whole numbers.

use clr_vote::{AdaptiveVote, Equivalence};

/// Whether `first + second + 1` fair coins show more than `second` heads with this chance, in per cent.
fn is_likely(first: usize, second: usize, per_cent: u128) -> bool {
    let mut ways = vec![1_u128];
    for _ in 0..=first + second {
        ways = (0..=ways.len())
            .map(|heads| {
                ways[heads.saturating_sub(1)..(heads + 1).min(ways.len())]
                    .iter()
                    .sum()
            })
            .collect();
    }
    100 * ways[second + 1..].iter().sum::<u128>() >= per_cent << (first + second + 1)
}

fn lead(answers: &[usize]) -> [(usize, usize); 3] {
    let mut counts =
        [0, 1, 2].map(|own| (answers.iter().filter(|&&other| other == own).count(), own));
    counts.sort_by(|a, b| b.cmp(a));
    counts
}

#[test]
fn a_vote_stops_where_whole_rounds_would_in_any_order_of_arrival() -> clr_vote::Result<()> {
    let (mut rng, same) = (fastrand::Rng::with_seed(1), Equivalence::hashed());
    for _ in 0..3000 {
        let (most, per_cent) = (rng.usize(1..=40), [80, 95, 99][rng.usize(..3)]);
        let answers = Vec::from_iter((0..most).map(|_| rng.usize(..3).min(rng.usize(..4))));
        let is_safe = |first, second, pool: usize| {
            first > second && (first > second + most - pool || is_likely(first, second, per_cent))
        };
        let mut pool = (1..=most).find(|&size| is_safe(size, 0, size)).unwrap();
        while let [(first, _), (second, _), _] = lead(&answers[..pool])
            && pool < most
            && !is_safe(first, second, pool)
        {
            pool = most.min(2 * pool);
        }

        let mut vote = AdaptiveVote::new(most, per_cent as f64 / 100.0)?;
        let (mut arrived, mut out) = (Vec::new(), Vec::new());
        while let wanted @ 1.. = vote.samples_wanted(&same) {
            out.extend(&answers[arrived.len() + out.len()..arrived.len() + wanted]);
            arrived.push(out.swap_remove(rng.usize(..out.len())));
            vote.add_sample(arrived[arrived.len() - 1], 1);
        }
        assert_eq!(arrived.len() + out.len(), pool, "{answers:?} at {per_cent}");
        assert_eq!(
            lead(&arrived)[0].1,
            lead(&answers[..pool])[0].1,
            "{answers:?} at {per_cent}"
        );
    }
    Ok(())
}
