//! Learns from grades which cluster to choose, and how sure to be of it.

use std::ops::Range;

use super::{
    newton::{Fit, Logistic, Loss},
    terms::{LogSum, exp, quick_dot},
};
use crate::{
    cholesky::Curvature,
    model::{
        clusters::{Clusters, Layout},
        features::FeatureMatrix,
        rules::{Judge, Labelled},
        scaling::Scaling,
    },
    numbers::{add_scaled, place_of_highest},
    pool::Pool,
    questions::{FOLDS, LEAST_Z_SCORE, Questions},
};

/// Times the squared weights, where each problem counts once.
const CHOICE_PENALTY: f64 = 1.0;
const CONFIDENCE_PENALTY: f64 = 0.1;

/// Where a choice is no better than the majority on problems that it has not seen, its penalty is
/// tried at these multiples in turn.
const PENALTY_RISES: [f64; 3] = [1.0, 8.0, 64.0];

/// The weight of the log count starts from here, so that with nothing to learn the majority wins.
const COUNT_PRIOR: f64 = 0.1;
/// Where answers seldom match, the winner of the vote on parts starts with this lead.
const PARTS_PRIOR: f64 = 0.1;

/// A graded problem, and its evidence in some scaling.
pub(crate) struct Example<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) matrix: FeatureMatrix,
}

impl<'a> Example<'a> {
    pub(crate) fn all(scaling: &Scaling, pools: &[&'a Pool]) -> Vec<Self> {
        pools
            .iter()
            .map(|&pool| Self {
                pool,
                matrix: scaling.features(pool),
            })
            .collect()
    }

    pub(crate) fn is_right(&self, sample: usize) -> bool {
        self.pool.samples()[sample].correct
    }
}

/// Shows the parts of problems on which a rule will be used, each with its example's place.
pub(crate) type Views<'a> = &'a dyn Fn(&mut dyn FnMut(usize, &FeatureMatrix));

/// Views in which there is a choice to make, and a right one.
struct Lessons {
    width: usize,
    /// The weights from which a fit starts, and to which it is pulled.
    prior: Vec<f64>,
    features: Vec<f64>,
    is_right: Vec<bool>,
    /// Each view's example and clusters.
    views: Vec<(usize, Range<usize>)>,
    /// How many views there were, including those with nothing to teach.
    views_seen: usize,
}

impl Lessons {
    fn gather(scaling: &Scaling, examples: &[Example<'_>], views: Views<'_>) -> Self {
        let mut clusters = Clusters::new(scaling);
        let mut prior = vec![0.0; clusters.layout.width()];
        prior[Layout::LOG_COUNT] = COUNT_PRIOR;
        prior[clusters.layout.wins.clone()].fill(PARTS_PRIOR);
        let mut lessons = Self {
            prior,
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

    /// The softmax mass that `weights` put on the right ones of a view's `clusters`. `masses` gets
    /// that of each.
    fn mass_on_right(
        &self,
        clusters: &Range<usize>,
        weights: &[f64],
        masses: &mut Vec<f64>,
    ) -> f64 {
        masses.clear();
        masses.extend(self.rows(clusters).map(|row| quick_dot(row, weights)));
        let highest = masses.iter().copied().fold(f64::MIN, f64::max);
        let (mut total, mut on_right) = (0.0, 0.0);
        for (mass, &right) in masses.iter_mut().zip(&self.is_right[clusters.clone()]) {
            *mass = exp(*mass - highest);
            total += *mass;
            on_right += *mass * f64::from(right);
        }
        let part = 1.0 / total;
        masses.iter_mut().for_each(|mass| *mass *= part);
        (on_right * part).max(LogSum::SMALLEST)
    }

    /// The features of each of `clusters`.
    fn rows(&self, clusters: &Range<usize>) -> impl Iterator<Item = &[f64]> {
        let row = |cluster: usize| &self.features[cluster * self.width..][..self.width];
        clusters.clone().map(row)
    }

    /// The same views, with only the features at `kept`.
    fn with_only(&self, kept: &[usize]) -> Self {
        let rows = self.features.chunks_exact(self.width);
        Self {
            width: kept.len(),
            prior: kept.iter().map(|&at| self.prior[at]).collect(),

            features: rows
                .flat_map(|row| kept.iter().map(|&at| row[at]))
                .collect(),
            is_right: self.is_right.clone(),
            views: self.views.clone(),
            views_seen: self.views_seen,
        }
    }
}

/// Minus the log of the softmax mass on right clusters.
struct ChoiceLoss<'a> {
    lessons: &'a Lessons,
    /// The clusters of each view that counts.
    views: Vec<Range<usize>>,
}

impl Loss for ChoiceLoss<'_> {
    fn rows(&self) -> usize {
        self.views.len()
    }

    fn at(&self, weights: &[f64], stride: usize, gradient: &mut [f64]) -> f64 {
        let lessons = self.lessons;
        let mut likelihood = LogSum::default();
        let mut masses = Vec::new();
        for clusters in self.views.iter().step_by(stride) {
            let on_right = lessons.mass_on_right(clusters, weights, &mut masses);
            likelihood.add(on_right);
            let grades = &lessons.is_right[clusters.clone()];
            let pull = 1.0 / on_right;
            for ((row, mass), &right) in lessons.rows(clusters).zip(&masses).zip(grades) {
                add_scaled(gradient, mass * (1.0 - f64::from(right) * pull), row);
            }
        }
        -likelihood.total()
    }

    /// With several right clusters this overstates the curvature, which only shortens steps.
    fn add_curvature(&self, weights: &[f64], stride: usize, curvature: &mut Curvature) {
        let lessons = self.lessons;
        let mut masses = Vec::new();
        let mut expected = vec![0.0; lessons.width];
        let mut offset = vec![0.0; lessons.width];
        for clusters in self.views.iter().step_by(stride) {
            lessons.mass_on_right(clusters, weights, &mut masses);
            expected.fill(0.0);
            for (row, &mass) in lessons.rows(clusters).zip(&masses) {
                add_scaled(&mut expected, mass, row);
            }
            for (row, &mass) in lessons.rows(clusters).zip(&masses) {
                offset.copy_from_slice(row);
                add_scaled(&mut offset, -1.0, &expected);
                curvature.add(stride as f64 * mass, &offset);
            }
        }
    }
}

/// The views of one question are alike, so together they count for less than their number.
fn repetition(views: usize, questions: usize) -> f64 {
    (views as f64 / questions.max(1) as f64).max(1.0)
}

/// The weights of a choice, from all problems and from those outside each fold.
struct Choice {
    whole: Vec<f64>,
    unseen: Vec<Vec<f64>>,
}

impl Choice {
    fn fit(lessons: &Lessons, questions: &Questions, strength: f64) -> Self {
        let fit = |without_fold: Option<usize>| {
            let views = lessons.views.iter();
            let kept = views.filter(|(example, _)| Some(questions.fold(*example)) != without_fold);
            let views = kept.map(|(_, clusters)| clusters.clone()).collect();
            Fit {
                loss: ChoiceLoss { lessons, views },
                strength,
                prior: &lessons.prior,
            }
        };
        let whole = fit(None).minimise();
        let without = |fold| fit(Some(fold)).minimise_from(&whole);
        Self {
            unseen: (0..FOLDS).map(without).collect(),
            whole,
        }
    }

    /// Goes by the features at `kept` alone.
    fn by(kept: &[usize], lessons: &Lessons, questions: &Questions, strength: f64) -> Self {
        let Self { whole, unseen } = Self::fit(&lessons.with_only(kept), questions, strength);
        let widened = |weights: Vec<f64>| {
            let mut all = vec![0.0; lessons.width];
            kept.iter()
                .zip(weights)
                .for_each(|(&at, weight)| all[at] = weight);
            all
        };
        Self {
            whole: widened(whole),
            unseen: unseen.into_iter().map(widened).collect(),
        }
    }

    /// The same, but never against one of those features. It is as sure as `lessons` allow.
    fn following(kept: &[usize], lessons: &Lessons, questions: &Questions, strength: f64) -> Self {
        let mut choice = Self::by(kept, lessons, questions, strength);
        for weights in choice.unseen.iter_mut().chain([&mut choice.whole]) {
            kept.iter()
                .for_each(|&at| weights[at] = weights[at].max(lessons.prior[at]));
        }
        choice
    }

    /// For each of so many `examples`, how well it does on them unseen.
    fn held_out(
        &self,
        merit: Merit,
        lessons: &Lessons,
        questions: &Questions,
        examples: usize,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; examples];
        let mut masses = Vec::new();
        for (example, clusters) in &lessons.views {
            let weights = &self.unseen[questions.fold(*example)];
            let on_right = lessons.mass_on_right(clusters, weights, &mut masses);
            sums[*example] += match merit {
                Merit::LogMass => libm::log(on_right),
                Merit::RightChoices => {
                    lessons.is_right[clusters.start + place_of_highest(&masses)].into()
                }
            };
        }
        sums
    }

    /// The least penalised choice that beats agreement alone on problems that it has not seen, or
    /// else the majority. On few problems, noise always seems to tell something.
    fn supported_by(
        lessons: &Lessons,
        layout: &Layout,
        questions: &Questions,
        examples: usize,
    ) -> Self {
        let strength = CHOICE_PENALTY * repetition(lessons.views_seen, questions.count()).sqrt();
        let lead = |choice: &Self, rival: &Self, merit| {
            let [own, others] =
                [choice, rival].map(|each| each.held_out(merit, lessons, questions, examples));
            questions.z_score(own.iter().zip(&others).map(|(own, other)| own - other))
        };
        let majority = || Self::following(&layout.majority(), lessons, questions, strength);
        let agreement = Self::following(&layout.agreement(), lessons, questions, strength);
        let beats_agreement =
            |choice: &Self| lead(choice, &agreement, Merit::LogMass) > LEAST_Z_SCORE;
        let mut choices = PENALTY_RISES
            .iter()
            .map(|rise| Self::fit(lessons, questions, rise * strength));
        let free = choices.find(beats_agreement);
        // Where many different answers are right, to spread the mass well is not yet to choose well. So
        // there the free fit must also choose better than the vote by overlap does with learned weights.
        let weighted = (!layout.shared.is_empty())
            .then(|| Self::by(&layout.weighted_vote(), lessons, questions, strength))
            .filter(|choice| {
                beats_agreement(choice) && lead(choice, &majority(), Merit::RightChoices) > 0.0
            });
        match (free, weighted) {
            (Some(free), Some(weighted))
                if lead(&free, &weighted, Merit::RightChoices) <= LEAST_Z_SCORE =>
            {
                weighted
            }
            (Some(choice), _) | (_, Some(choice)) => choice,
            (None, None) => majority(),
        }
    }
}

/// What two choices are compared by.
#[derive(Clone, Copy)]
enum Merit {
    /// The log of the mass on right answers.
    LogMass,
    RightChoices,
}

/// The choice is learned on `for_choice`, and the confidence on `for_confidence`. `on_step` is
/// called [`STEPS`] times.
pub(crate) fn learn(
    scaling: &Scaling,
    examples: &[Example<'_>],
    for_choice: Views<'_>,
    for_confidence: Views<'_>,
    on_step: &dyn Fn(),
) -> Labelled {
    let lessons = Lessons::gather(scaling, examples, for_choice);
    let questions = Questions::of(examples.iter().map(|example| example.pool));
    let choice = Choice::supported_by(&lessons, &Layout::of(scaling), &questions, examples.len());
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
    let mut whole = rule(choice.whole);
    on_step();

    // A choice is surer on the problems that taught it, so each is judged by one that it did not.
    let unseen: Vec<Labelled> = choice.unseen.into_iter().map(rule).collect();
    let mut judge = Judge::new(scaling);
    let mut rows = Logistic::default();
    for_confidence(&mut |example, view| {
        let rule = &unseen[questions.fold(example)];
        if let Some(chosen) = judge.choose(rule, view) {
            rows.labels
                .push(examples[example].is_right(judge.clusters.all[chosen].first));
            rows.inputs.extend_from_slice(judge.inputs(rule, chosen));
        }
    });
    let prior = vec![0.0; Labelled::confidence_inputs(&judge.clusters.layout)];
    let fit = Fit {
        strength: CONFIDENCE_PENALTY * repetition(rows.labels.len(), questions.count()),
        prior: &prior,
        loss: rows,
    };
    whole.confidence = fit.minimise();
    on_step();
    whole
}

pub(crate) const STEPS: usize = 2;
