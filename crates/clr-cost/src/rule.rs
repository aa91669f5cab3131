//! The rule that a learned policy must beat: a threshold on one feature.

use crate::{
    Plan, Policy, Promotion,
    folds::Fold,
    head::Head,
    policy::Contents,
    table::hash_of,
    threshold::{Cut, calibrate},
};

/// The rule of one fold, as a head that reads only `column`, whose name is `feature`. It calls the helper
/// when that is low, unless calling when it is high costs less on validation.
pub(crate) fn rule_head(
    fold: &Fold<'_>,
    (column, feature): (usize, &str),
    plan: &Plan,
    table_blake3: &str,
) -> Head {
    let [low, high]: [(f64, Cut); 2] = [-1.0, 1.0].map(|weight| {
        let score = |features: &[f64]| weight * features[column];
        (weight, calibrate(&fold.validation, score, plan.cap_percent))
    });
    let (weight, cut) = if high.1.cost < low.1.cost { high } else { low };
    let contents = Contents {
        plan_blake3: hash_of(plan),
        table_blake3: table_blake3.into(),
        held_out: fold.held_out_group.into(),
        validated_on: fold.validation_group.into(),
        // Nothing is trained.
        seed: 0,
        penalty: 0.0,
        epoch: 0,
        validation_loss: 0.0,
        validation_rows: fold.validation.0.len(),
        validation_calls: cut.calls,
        validation_cost: cut.cost,
        cap_percent: plan.cap_percent,
        features: vec![feature.into()],
        centres: vec![0.0],
        scales: vec![1.0],
        weights: vec![weight],
        threshold: cut.threshold,
        // It is given out only if it passes.
        promotion: Some(Promotion::Promoted),
    };
    Head {
        file: "rule.json".into(),
        selected: true,
        policy: Policy(contents),
    }
}
