//! The whole protocol: train, calibrate and select on validation, and only then score held-out
//! rows.

use serde::Serialize;

use crate::{
    Error, Gate, Plan, Policy, PolicyReport, Promotion, Table,
    folds::{Fold, folds},
    head::Head,
    policy::Contents,
    rule::rule_head,
    table::hash_of,
    threshold::calibrate,
    train::{Inputs, dot, train},
};

const FORMAT: u32 = 1;
const DECISIVE_ROWS: usize = 5;

/// The results of [`fit`]. Serde gives the results file.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Study {
    clr_format: u32,
    /// The settings used.
    pub plan: Plan,
    /// Their hash.
    pub plan_blake3: String,
    /// The hash of the table's values.
    pub table_blake3: String,
    /// The column that the rule reads.
    pub rule: String,
    /// How many rows there are. Each is held out once.
    pub rows: usize,
    /// The controls, the rule and the learned policies.
    pub policies: Vec<PolicyReport>,
    /// The gate's verdict on the selected policy of the primary seed.
    pub gate: Gate,
    /// The file to deploy: a learned head if the gate passed, or else the rule if that passed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deploy: Option<String>,
    /// Where the gate failed, what in the plan may be to blame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// What the oracle saves over the better of never and always calling. No policy can save more.
    pub headroom: f64,
    /// The rows on which that policy differs most from always calling.
    pub decisive_rows: Vec<DecisiveRow>,
    /// Empty, unless the caller fills it from [`ablate`].
    pub ablation: Vec<Ablation>,
    /// One for each fold, seed and penalty.
    pub heads: Vec<Head>,
    /// The rule as a policy, if it passed the gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promoted_rule: Option<Head>,
}

/// A row that the selected policy did not call the helper on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DecisiveRow {
    /// See [`Row::id`](crate::Row::id).
    pub id: String,
    /// See [`Row::group`](crate::Row::group).
    pub group: String,
    /// What skipping cost; negative where it avoided harm.
    pub extra_cost: f64,
}

/// What one feature contributes, on validation alone.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ablation {
    /// The feature left out.
    pub feature: String,
    /// The change in validation cost without it, summed over the primary seed's selected heads.
    /// Positive means it helps.
    pub cost_change: f64,
    /// The change in validation calls.
    pub calls_change: i64,
}

fn columns(table: &Table, plan: &Plan) -> Result<Vec<usize>, Error> {
    plan.validate()?;
    match (&table.features[..], &plan.features[..]) {
        ([], _) => Err(Error::Table(
            "there are no feature columns; their names start with `f_`".into(),
        )),
        (all, []) => Ok((0..all.len()).collect()),
        (_, named) => named.iter().map(|name| table.column(name)).collect(),
    }
}

/// Fewest cost, then fewest calls, then the smallest penalty.
fn select(candidates: impl Iterator<Item = (f64, usize, f64)>) -> usize {
    let order = |a: &(f64, usize, f64), b: &(f64, usize, f64)| {
        a.0.total_cmp(&b.0)
            .then(a.1.cmp(&b.1))
            .then(a.2.total_cmp(&b.2))
    };
    candidates
        .enumerate()
        .min_by(|a, b| order(&a.1, &b.1))
        .map_or(0, |(place, _)| place)
}

/// A head for each penalty, with one selected.
fn heads(
    table: &Table,
    columns: &[usize],
    plan: &Plan,
    (number, fold): (usize, &Fold<'_>),
    seed: u64,
    table_blake3: &str,
) -> Result<Vec<Head>, Error> {
    let inputs = Inputs::new(columns, &fold.training, plan.standardise);
    let head = |(place, &penalty): (usize, &f64)| {
        let trained = train(
            &fold.training,
            &fold.validation,
            &inputs,
            penalty,
            seed,
            plan,
        )?;
        let cut = calibrate(
            &fold.validation,
            |features| dot(inputs.of(features), &trained.weights),
            plan.cap_percent,
        );
        let policy = Policy(Contents {
            plan_blake3: hash_of(plan),
            table_blake3: table_blake3.into(),
            held_out: fold.held_out_group.into(),
            validated_on: fold.validation_group.into(),
            seed,
            penalty,
            epoch: trained.epoch,
            validation_loss: trained.validation_loss,
            validation_rows: fold.validation.0.len(),
            validation_calls: cut.calls,
            validation_cost: cut.cost,
            cap_percent: plan.cap_percent,
            features: columns
                .iter()
                .map(|&column| table.features[column].clone())
                .collect(),
            centres: inputs.centres.clone(),
            scales: inputs.scales.clone(),
            weights: trained.weights,
            threshold: cut.threshold,
            promotion: None,
        });
        Ok(Head {
            file: format!("head-fold{number}-penalty{place}-seed{seed}.json"),
            selected: false,
            policy,
        })
    };
    let mut heads: Vec<Head> = plan
        .penalties
        .iter()
        .enumerate()
        .map(head)
        .collect::<Result<_, Error>>()?;
    let contents = heads.iter().map(|head| &head.policy.0);
    let chosen =
        select(contents.map(|head| (head.validation_cost, head.validation_calls, head.penalty)));
    heads[chosen].selected = true;
    Ok(heads)
}

/// The two policies that are learned for each seed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Learned {
    ZeroPenalty,
    Selected,
}

impl Learned {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ZeroPenalty => "zero-penalty",
            Self::Selected => "selected",
        }
    }

    fn is_made_of(self, head: &Head) -> bool {
        match self {
            Self::ZeroPenalty => head.policy.0.penalty == 0.0,
            Self::Selected => head.selected,
        }
    }
}

/// Runs the protocol. The rule to beat calls the helper when the feature `rule` is low, or when it is
/// high if that does better on validation. Reruns are identical.
pub fn fit(table: &Table, rule: &str, plan: &Plan) -> Result<Study, Error> {
    let columns = columns(table, plan)?;
    let rule_column = table.column(rule)?;
    let folds = folds(table)?;
    let rows = table.rows.len();
    let table_blake3 = table.hash();
    let mut all_heads = Vec::new();
    for fold in folds.iter().enumerate() {
        for &seed in &plan.seeds {
            all_heads.extend(heads(table, &columns, plan, fold, seed, &table_blake3)?);
        }
    }

    let never = PolicyReport::new("never", table, &vec![false; rows]);
    let always = PolicyReport::new("always", table, &vec![true; rows]);
    let helps: Vec<bool> = table.rows.iter().map(|row| row.saved() > 0.0).collect();
    let oracle = PolicyReport::new("oracle", table, &helps);
    let mut calls = vec![false; rows];
    let feature = (rule_column, &*table.features[rule_column]);
    let mut rules = Vec::new();
    for fold in &folds {
        let head = rule_head(fold, feature, plan, &table_blake3);
        (fold.held_out).decide(&mut calls, |features| {
            head.calls_on(features, &[rule_column])
        });
        rules.push(head);
    }
    let rule =
        PolicyReport::new("rule", table, &calls).gated(&never, &always, None, plan.cap_percent);

    let promoted_rule = cheapest(&rules, table, &[rule_column]).filter(|_| rule.failed.is_empty());

    let mut learned = Vec::new();
    let mut primary = None;
    for kind in [Learned::ZeroPenalty, Learned::Selected] {
        for &seed in &plan.seeds {
            for (fold, heads) in folds
                .iter()
                .zip(all_heads.chunks(plan.seeds.len() * plan.penalties.len()))
            {
                let is_meant = |head: &&Head| head.policy.0.seed == seed && kind.is_made_of(head);
                for head in heads.iter().filter(is_meant) {
                    fold.held_out
                        .decide(&mut calls, |features| head.calls_on(features, &columns));
                }
            }
            let mut report = PolicyReport::new(kind.name(), table, &calls);
            report.seed = Some(seed);
            report.cost += plan.feature_cost * rows as f64;
            let report = report.gated(&never, &always, Some(&rule), plan.cap_percent);
            if kind == Learned::Selected && primary.is_none() {
                primary = Some((report.failed.clone(), decisive_rows(table, &calls)));
            }
            learned.push(report);
        }
    }
    let (failed, decisive_rows) = primary.unwrap_or_default();
    let (gate, promotion) = if failed.is_empty() {
        (Gate::Pass, Promotion::Promoted)
    } else {
        (Gate::Fail, Promotion::Failed(failed))
    };
    for Head {
        selected,
        policy: Policy(head),
        ..
    } in &mut all_heads
    {
        let is_judged = *selected && head.seed == plan.seeds[0];
        head.promotion = Some(if is_judged {
            promotion.clone()
        } else {
            Promotion::NotSelected
        });
    }
    let may_be_scale = gate == Gate::Fail && !plan.standardise;
    let deploy = cheapest(&all_heads, table, &columns).or(promoted_rule);
    Ok(Study {
        clr_format: FORMAT,
        plan: plan.clone(),
        plan_blake3: hash_of(plan),
        table_blake3,
        rule: table.features[rule_column].clone(),
        rows,
        headroom: never.cost.min(always.cost) - oracle.cost,
        policies: [never, always, oracle, rule]
            .into_iter()
            .chain(learned)
            .collect(),
        gate,
        deploy: deploy.map(|head| head.file.clone()),
        promoted_rule: promoted_rule.cloned(),
        hint: scale_hint(table, &columns).filter(|_| may_be_scale),
        decisive_rows,
        ablation: Vec::new(),
        heads: all_heads,
    })
}

fn decisive_rows(table: &Table, calls: &[bool]) -> Vec<DecisiveRow> {
    let mut skipped: Vec<_> = table
        .rows
        .iter()
        .zip(calls)
        .filter(|&(row, &call)| !call && row.saved() != 0.0)
        .map(|(row, _)| row)
        .collect();
    skipped.sort_by(|a, b| b.saved().abs().total_cmp(&a.saved().abs()));
    skipped
        .iter()
        .take(DECISIVE_ROWS)
        .map(|row| DecisiveRow {
            id: row.id.clone(),
            group: row.group.clone(),
            extra_cost: row.saved(),
        })
        .collect()
}

/// Refits without each feature in turn. No held-out outcome is scored, so it may guide the choice
/// of features.
pub fn ablate(table: &Table, plan: &Plan) -> Result<Vec<Ablation>, Error> {
    let columns = columns(table, plan)?;
    let folds = folds(table)?;
    let totals = |columns: &[usize]| {
        folds
            .iter()
            .enumerate()
            .try_fold((0.0, 0), |(cost, calls), fold| {
                let chosen = heads(table, columns, plan, fold, plan.seeds[0], "")?
                    .into_iter()
                    .filter(|head| head.selected);
                Ok(chosen.fold((cost, calls), |(cost, calls), head| {
                    (
                        cost + head.policy.0.validation_cost,
                        calls + head.policy.0.validation_calls as i64,
                    )
                }))
            })
    };
    let (cost, calls) = totals(&columns)?;
    let without = |&left_out: &usize| {
        let rest: Vec<usize> = columns
            .iter()
            .copied()
            .filter(|&column| column != left_out)
            .collect();
        let feature = table.features[left_out].clone();
        (!rest.is_empty()).then(|| {
            totals(&rest).map(|own| Ablation {
                feature,
                cost_change: own.0 - cost,
                calls_change: own.1 - calls,
            })
        })
    };
    columns.iter().filter_map(without).collect()
}

/// The default steps suit features of about 1. At ten times that they overshoot, and at a
/// hundredth they hardly move a weight.
const USUAL_SIZES: std::ops::RangeInclusive<f64> = 0.01..=10.0;

/// The promoted head that costs least on all rows, which are the same for every fold.
pub(crate) fn cheapest<'h>(
    heads: &'h [Head],
    table: &Table,
    columns: &[usize],
) -> Option<&'h Head> {
    let cost = |head: &Head| {
        let calls: Vec<bool> = table
            .rows
            .iter()
            .map(|row| head.calls_on(&row.features, columns))
            .collect();
        PolicyReport::new("", table, &calls).cost
    };
    let promoted = heads
        .iter()
        .filter(|head| head.policy.promotion() == Some(&Promotion::Promoted));
    let (_, best) = promoted
        .map(|head| (cost(head), head))
        .min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(best)
}

/// Advice to standardise, if one of the `columns` is of a size on which training goes badly.
pub(crate) fn scale_hint(table: &Table, columns: &[usize]) -> Option<String> {
    let size = |column: usize| {
        let values = table.rows.iter().map(|row| row.features[column].abs());
        values.fold(0.0, f64::max)
    };
    let &column = columns
        .iter()
        .find(|&&column| size(column) > 0.0 && !USUAL_SIZES.contains(&size(column)))?;
    Some(format!(
        "The feature `{}` reaches {}, and training needs features of about 1: set `standardise = true` in the plan",
        table.features[column],
        size(column) as f32,
    ))
}

#[test]
fn selection_goes_by_cost_then_calls_then_penalty() {
    assert_eq!(select([(5.0, 1, 0.0), (4.0, 9, 9.0)].into_iter()), 1);
    assert_eq!(select([(4.0, 9, 0.0), (4.0, 8, 9.0)].into_iter()), 1);
    assert_eq!(
        select([(4.0, 8, 4.0), (4.0, 8, 0.25), (4.0, 8, 1.0)].into_iter()),
        1
    );
}
