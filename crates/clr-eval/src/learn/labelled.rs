//! Learns from grades which cluster to choose, and how sure to be of it.

use std::ops::Range;

use clr_decide::{
    Pool,
    numbers::{dot, softmax},
    parts::{Clusters, Judge, Labelled, Layout, Sheet, Vocabulary},
};

use super::newton::{Logistic, Loss, MOST_STEPS, Penalty, Slopes, add_scaled, minimise};
use crate::folds::FOLDS;

/// Times the squared weights, where each problem counts once.
const CHOICE_PENALTY: f64 = 1.0;
const CONFIDENCE_PENALTY: f64 = 0.1;

/// The weight of the log count starts from here, so that with nothing to learn the majority wins.
const COUNT_PRIOR: f64 = 0.1;

/// From the fit on all problems, this many steps come close to the fit without a fifth of them.
const STEPS_FROM_NEARBY: usize = 2;

/// A graded problem, and its evidence in some vocabulary.
pub(crate) struct Example<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) sheet: Sheet,
}

impl<'a> Example<'a> {
    pub(crate) fn all(vocabulary: &Vocabulary, pools: &[&'a Pool]) -> Vec<Self> {
        pools
            .iter()
            .map(|&pool| Self {
                pool,
                sheet: vocabulary.sheet(pool),
            })
            .collect()
    }

    pub(crate) fn is_right(&self, sample: usize) -> bool {
        self.pool.samples()[sample].correct
    }
}

/// Shows the parts of problems on which a rule will be used, each with its example's place.
pub(crate) type Views<'a> = &'a dyn Fn(&mut dyn FnMut(usize, &Sheet));

/// Views in which there is a choice to make, and a right one.
struct Lessons {
    width: usize,
    features: Vec<f64>,
    is_right: Vec<bool>,
    /// Each view's example and clusters.
    views: Vec<(usize, Range<usize>)>,
    /// Those with nothing to teach included.
    views_seen: usize,
}

impl Lessons {
    fn gather(vocabulary: &Vocabulary, examples: &[Example<'_>], views: Views<'_>) -> Self {
        let mut clusters = Clusters::new(vocabulary);
        let mut lessons = Self {
            width: clusters.layout.width(),
            features: Vec::new(),
            is_right: Vec::new(),
            views: Vec::new(),
            views_seen: 0,
        };
        views(&mut |example, view| {
            lessons.views_seen += 1;
            clusters.gather(view);
            let grades = clusters
                .all
                .iter()
                .map(|cluster| examples[example].is_right(cluster.first));
            if (1..clusters.all.len()).contains(&grades.clone().filter(|&right| right).count()) {
                let start = lessons.is_right.len();
                lessons.is_right.extend(grades);
                lessons.views.push((example, start..lessons.is_right.len()));
                for place in 0..clusters.all.len() {
                    lessons.features.extend_from_slice(clusters.features(place));
                }
            }
        });
        lessons
    }
}

/// Minus the log of the softmax mass on right clusters.
struct ChoiceLoss<'a> {
    lessons: &'a Lessons,
    without_fold: Option<usize>,
}

impl Loss for ChoiceLoss<'_> {
    fn at(&self, weights: &[f64], mut slopes: Option<&mut Slopes>) -> f64 {
        let Lessons {
            width,
            features,
            is_right,
            views,
            ..
        } = self.lessons;
        let mut loss = 0.0;
        let mut masses = Vec::new();
        let mut expected = vec![0.0; *width];
        let mut offset = vec![0.0; *width];
        for (_, clusters) in views
            .iter()
            .filter(|(example, _)| Some(example % FOLDS) != self.without_fold)
        {
            let rows = features[clusters.start * width..clusters.end * width].chunks_exact(*width);
            let grades = &is_right[clusters.clone()];
            masses.clear();
            masses.extend(rows.clone().map(|row| dot(row, weights)));
            softmax(&mut masses);
            let on_right: f64 = masses
                .iter()
                .zip(grades)
                .map(|(mass, &right)| mass * f64::from(right))
                .sum();
            let on_right = on_right.max(f64::MIN_POSITIVE);
            loss -= libm::log(on_right);
            let Some(slopes) = &mut slopes else { continue };
            expected.fill(0.0);
            for (row, &mass) in rows.clone().zip(&masses) {
                add_scaled(&mut expected, mass, row);
            }
            // With several right clusters this overstates the curvature, which only shortens steps.
            for ((row, &mass), &right) in rows.zip(&masses).zip(grades) {
                add_scaled(
                    &mut slopes.gradient,
                    mass - f64::from(right) * mass / on_right,
                    row,
                );
                offset.copy_from_slice(row);
                add_scaled(&mut offset, -1.0, &expected);
                slopes.curvature.add(mass, &offset);
            }
        }
        loss
    }
}

/// The views of one problem are alike, so together they count for less than their number.
fn repetition(views: usize, examples: usize) -> f64 {
    (views as f64 / examples.max(1) as f64).max(1.0)
}

/// The choice is learned on `for_choice`, and the confidence on `for_confidence`. `on_step` is
/// called [`STEPS`] times.
pub(crate) fn learn(
    vocabulary: &Vocabulary,
    examples: &[Example<'_>],
    for_choice: Views<'_>,
    for_confidence: Views<'_>,
    on_step: &dyn Fn(),
) -> Labelled {
    let lessons = Lessons::gather(vocabulary, examples, for_choice);
    let mut prior = vec![0.0; lessons.width];
    prior[Layout::LOG_COUNT] = COUNT_PRIOR;
    let penalty = Penalty {
        strength: CHOICE_PENALTY * repetition(lessons.views_seen, examples.len()).sqrt(),
        prior: &prior,
    };
    let loss = |without_fold| ChoiceLoss {
        lessons: &lessons,
        without_fold,
    };
    let most_samples = examples
        .iter()
        .map(|example| example.pool.answered())
        .max()
        .unwrap_or(1);
    let rule = |choice| Labelled {
        choice,
        confidence: Vec::new(),
        most_samples,
    };
    let mut whole = rule(minimise(&loss(None), &penalty, &prior, MOST_STEPS));
    on_step();

    // A choice is surer on the problems that taught it, so each is judged by one that it did not.
    let without = |fold| {
        rule(minimise(
            &loss(Some(fold)),
            &penalty,
            &whole.choice,
            STEPS_FROM_NEARBY,
        ))
    };
    let unseen: Vec<Labelled> = (0..FOLDS).map(without).collect();
    on_step();
    let mut judge = Judge::new(vocabulary);
    let mut rows = Logistic::default();
    for_confidence(&mut |example, view| {
        let rule = &unseen[example % FOLDS];
        if let Some(chosen) = judge.choose(rule, view) {
            rows.labels
                .push(examples[example].is_right(judge.clusters.all[chosen].first));
            rows.inputs.extend_from_slice(judge.inputs(rule, chosen));
        }
    });
    let prior = vec![0.0; Labelled::confidence_inputs(&judge.clusters.layout)];
    let penalty = Penalty {
        strength: CONFIDENCE_PENALTY * repetition(rows.labels.len(), examples.len()),
        prior: &prior,
    };
    whole.confidence = minimise(&rows, &penalty, &prior, MOST_STEPS);
    on_step();
    whole
}

pub(crate) const STEPS: usize = 3;
