//! Learning directions, against the truth behind invented claims, and their files.

use clr_vote::*;
use fastrand::Rng;

const TRUE_WEIGHTS: [f32; 4] = [4.0, -3.0, 2.0, 0.0];
const TRUE_BIAS: f32 = 0.7;
/// An offset and a scale for each feature.
type Units = [(f32, f32); 4];
const UNITS: [Units; 3] = [
    [(0.0, 1.0); 4],
    [(1.0, 1.0); 4],
    [(1000.0, 10.0), (-5.0, 1e-2), (0.0, 1e6), (3.0, 0.0)],
];

struct Invented {
    embedding: [f32; 4],
    chance: f32,
    sound: bool,
}

fn invent(seed: u64, count: usize, units: Units) -> Vec<Invented> {
    let mut rng = Rng::with_seed(seed);
    let claim = |_| {
        let plain = [(); 4].map(|()| 2.0 * rng.f32() - 1.0);
        let logit = TRUE_BIAS + (0..4).map(|i| plain[i] * TRUE_WEIGHTS[i]).sum::<f32>();
        let chance = 1.0 / (1.0 + (-logit).exp());
        let embedding = std::array::from_fn(|i| units[i].0 + units[i].1 * plain[i]);
        Invented {
            embedding,
            chance,
            sound: rng.f32() < chance,
        }
    };
    (0..count).map(claim).collect()
}

fn labelled(claim: &Invented) -> LabelledClaim<'_> {
    LabelledClaim::new(0, &claim.embedding, claim.sound)
}

fn mean_error(directions: &DirectionPool, units: Units) -> f32 {
    let error = |claim: &Invented| {
        (directions.verdicts(&claim.embedding, 1).unwrap()[0] - claim.chance).abs()
    };
    invent(99, 1000, units).iter().map(error).sum::<f32>() / 1000.0
}

#[test]
fn a_fit_finds_the_true_chances_in_any_units() -> Result<()> {
    for units in UNITS {
        let directions = DirectionPool::fit(
            invent(1, 10_000, units).iter().map(labelled),
            &FitOptions::default(),
        )?;
        assert!(mean_error(&directions, units) < 0.015, "{units:?}");
    }
    Ok(())
}

#[test]
fn online_learning_finds_them_too_across_freezes() -> Result<()> {
    for units in UNITS {
        let mut directions = DirectionPool::new(&[[0.0; 4]])?;
        for round in 0..10 {
            let mut thawed = directions.thaw();
            for claim in invent(round, 1000, units) {
                thawed.learn(labelled(&claim), &ClrConfig::default())?;
            }
            directions = thawed.freeze();
        }
        assert!(mean_error(&directions, units) < 0.05, "{units:?}");
    }
    Ok(())
}

#[test]
fn a_file_of_format_2_keeps_its_biases_under_its_hash() -> Result<()> {
    let text = include_str!("directions-2.json").trim();
    let plain = DirectionPool::new(&[[1.0, -2.0], [0.5, 0.25]])?;
    let biased = plain.clone().with_biases(&[0.125, -3.0])?;
    assert_eq!(serde_json::from_str::<DirectionPool>(text).unwrap(), biased);
    assert_eq!(serde_json::to_string(&biased).unwrap(), text);
    assert_ne!(DirectionsId::of(&plain), DirectionsId::of(&biased));
    assert!(serde_json::from_str::<DirectionPool>(&text.replace("0.125", "0.25")).is_err());
    Ok(())
}
