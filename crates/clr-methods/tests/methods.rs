//! Each fixed method against its definition, on invented pools.

use clr_methods::*;
use clr_vote::ClrConfig;
use fastrand::Rng;

fn random_pool(rng: &mut Rng) -> Pool {
    let mut ballots = Vec::new();
    for _ in 0..rng.usize(1..80) {
        let cluster = (rng.u8(..10) > 0).then(|| rng.u32(..4));
        let verdicts: Vec<f32> = (0..rng.usize(1..6)).map(|_| rng.f32()).collect();
        ballots.push(Ballot::new(cluster, rng.usize(..50)).with_verdicts(verdicts));
    }
    Pool::new(ballots).unwrap()
}

/// Each cluster's score under a fixed method, from its name alone and in `f64`.
fn reference_scores(name: &str, pool: &Pool) -> [f64; 4] {
    let mut scores = [0.0f64; 4];
    for ballot in pool.samples() {
        let Some(cluster) = ballot.cluster else {
            continue;
        };
        let row: Vec<f64> = ballot
            .verdicts
            .iter()
            .flatten()
            .map(|&v| v.into())
            .collect();
        let power_of_mean = |sum: f64| (sum / row.len() as f64).powi(5);
        let score = match name.rsplit('-').next().unwrap() {
            "majority" => 1.0,
            "clr" => power_of_mean(row.iter().sum()),
            "binary" => power_of_mean(row.iter().filter(|&&v| v > 0.5).count() as f64),
            "min" => row.iter().copied().fold(1.0, f64::min),
            "last" => row[row.len() - 1],
            "product" => row.iter().product(),
            other => panic!("{other} has no reference"),
        };
        let total = &mut scores[cluster as usize];
        *total = if name.starts_with("best") {
            total.max(score)
        } else {
            *total + score
        };
    }
    scores
}

#[test]
fn every_fixed_method_follows_its_name_with_or_without_an_audit() {
    let mut rng = Rng::with_seed(1);
    let config = ClrConfig::default();
    for _ in 0..200 {
        let pool = random_pool(&mut rng);
        for method in Method::all().take_while(|&method| method < Method::MajorityOfBests) {
            let winner = method.winner(&pool, &config).unwrap();
            assert_eq!(
                winner,
                method.vote(&pool, &config).unwrap().map(|vote| vote.winner)
            );
            let Some(winner) = winner else { continue };
            let scores = reference_scores(&method.to_string(), &pool);
            let chosen = scores[pool.samples()[winner.index].cluster.unwrap() as usize];
            assert!(
                scores.iter().all(|&score| score <= chosen * 1.002),
                "{method}"
            );
        }
    }
}

#[test]
fn methods_parse_from_their_names_and_come_in_the_order_of_reports() {
    let methods: Vec<Method> = Method::all().collect();
    let names: Vec<String> = methods.iter().map(Method::to_string).collect();
    assert_eq!(names[..2], ["majority", "clr"]);
    assert_eq!(
        names[12..],
        ["unlabelled", "fitted", "clr-lazy", "clr-adaptive"]
    );
    for method in methods {
        assert_eq!(
            method.to_string().to_uppercase().parse::<Method>().unwrap(),
            method
        );
    }
    assert_eq!(format!("{:>5}", Method::Clr), "  clr");
}

#[test]
fn the_baselines_weigh_as_their_papers_say() {
    let scores = [0.9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];
    let ballot = |(place, &score): (usize, &f32)| {
        Ballot::new(Some(place.min(1) as u32), 1).with_verdicts(vec![score])
    };
    let pool = Pool::new(scores.iter().enumerate().map(ballot).collect()).unwrap();
    let totals = |method: Method| {
        let vote = method.vote(&pool, &ClrConfig::default()).unwrap().unwrap();
        [0, 1].map(|cluster| {
            vote.all_clusters
                .iter()
                .find(|own| own.outcome == cluster)
                .unwrap()
                .total_reliability
        })
    };
    let below_the_best = (8.0f64 / 9.0).powi(3);
    for (method, expected) in [
        (
            Method::MajorityOfBests,
            [1.0 - below_the_best, below_the_best],
        ),
        (Method::Deepconf10, [0.9, 0.0]),
        (Method::Deepconf90, [0.9, 3.6]),
    ] {
        assert!(
            totals(method)
                .iter()
                .zip(expected)
                .all(|(got, expected)| (got - expected).abs() < 1e-6),
            "{method}"
        );
    }
}

fn pool(rows: &[(u32, &[f32])]) -> Pool {
    Pool::new(
        rows.iter()
            .map(|&(cluster, verdicts)| {
                Ballot::new(Some(cluster), 1).with_verdicts(verdicts.to_vec())
            })
            .collect(),
    )
    .unwrap()
}

fn pick(method: &str, pool: &Pool) -> u32 {
    method
        .parse::<Method>()
        .unwrap()
        .vote(pool, &ClrConfig::default())
        .unwrap()
        .unwrap()
        .all_clusters[0]
        .outcome
}

#[test]
fn each_method_follows_its_own_rule() {
    let pool = pool(&[
        (0, &[0.1, 0.4]),
        (0, &[0.1, 0.4]),
        (0, &[0.1, 0.4]),
        (1, &[0.5, 0.5]),
        (1, &[0.5, 0.5]),
        (2, &[0.6, 0.6]),
        (3, &[0.4, 1.0]),
    ]);
    let expected = [
        ("majority", 0),
        ("clr", 3),
        ("clr-binary", 2),
        ("weighted-min", 1),
        ("weighted-last", 0),
        ("weighted-product", 1),
        ("best-min", 2),
        ("best-last", 3),
        ("best-product", 3),
        ("clr-lazy", 3),
    ];
    assert_eq!(
        expected.map(|(method, _)| (method, pick(method, &pool))),
        expected
    );
}

#[test]
fn products_of_long_trajectories_do_not_underflow() {
    let pool = pool(&[(0, &[0.4; 900]), (0, &[0.4; 900]), (1, &[0.5; 900])]);
    assert_eq!(
        (pick("weighted-product", &pool), pick("best-product", &pool)),
        (1, 1)
    );
}
