//! Says in a sentence or two what an evaluation means for the user.

use clr_methods::{Method, Pool, Questions, numbers::mean};
use clr_record::{Signal, log_probs};

use crate::report::{Evaluation, MethodReport};

/// A gain of fewer points is not worth grading more problems for.
const NOTABLE_GAIN: f64 = 1.0;

/// A generator that fewer of the problems have may have had the easy ones.
const USUALLY_PRESENT: f64 = 0.9;

struct Adviser<'a> {
    evaluation: &'a Evaluation,
    pools: &'a [Pool],
    questions: &'a Questions,
}

/// A method is recommended only where it beats the majority by more than chance. Whichever is
/// recommended is then held against one generator alone, and against one sample.
pub(crate) fn advise(evaluation: &Evaluation, pools: &[Pool], questions: &Questions) -> String {
    let adviser = Adviser {
        evaluation,
        pools,
        questions,
    };
    let (method, advice) = match adviser.best_proven() {
        Some(method) => (method, adviser.recommend(method)),
        None => (Method::Majority, adviser.without_a_gain()),
    };
    let advice = adviser.simpler_than(method).unwrap_or(advice);
    match &evaluation.leaked[..] {
        [] => advice,
        leaked => format!(
            "{advice} This leaves out what equals the grade: {}.",
            leaked.join(", ")
        ),
    }
}

impl Adviser<'_> {
    fn report(&self, method: Method) -> &MethodReport {
        &self.evaluation.methods[&method]
    }

    /// In points, over majority.
    fn gain(&self, method: Method) -> f64 {
        100.0 * (self.report(method).accuracy - self.report(Method::Majority).accuracy)
    }

    fn grades(&self, method: Method) -> impl Iterator<Item = f64> {
        let choices = self.report(method).choices.iter().zip(self.pools);
        choices.map(|(choice, pool)| {
            choice
                .is_some_and(|index| pool.samples()[index].correct)
                .into()
        })
    }

    fn is_trusted(&self, signal: &str) -> bool {
        !self.evaluation.leaked.iter().any(|leaked| leaked == signal)
    }

    /// The methods that are there to be right more often, and that read no leaked signal.
    fn candidates(&self) -> impl Iterator<Item = Method> {
        let has_log_probs = self
            .evaluation
            .signals
            .contains_key(log_probs::LOWEST_WINDOW);
        self.evaluation
            .methods
            .keys()
            .copied()
            .filter(move |method| match method {
                Method::Fitted | Method::Unlabelled => true,
                Method::Deepconf10 | Method::Deepconf90 if has_log_probs => true,
                _ => !method.saves_calls() && self.is_trusted(Signal::VERDICTS),
            })
    }

    /// Of equally good ones, the first listed is the simplest.
    fn best_proven(&self) -> Option<Method> {
        let is_proven = |&method: &Method| {
            let gains = self.grades(method).zip(self.grades(Method::Majority));
            self.report(method).vs_majority[0] > 0.0
                && self
                    .questions
                    .show_a_gain(gains.map(|(own, majority)| own - majority))
        };
        self.candidates()
            .filter(is_proven)
            .min_by(|&a, &b| self.gain(b).total_cmp(&self.gain(a)))
    }

    fn recommend(&self, method: Method) -> String {
        let [low, high] = self.report(method).vs_majority.map(|bound| 100.0 * bound);
        let gain = self.gain(method);
        format!(
            "Use {method}: it beats majority vote by {gain:.1} points here \
             (95% interval {low:.1} to {high:.1})."
        )
    }

    fn without_a_gain(&self) -> String {
        let problems = self.questions.count();
        if !self
            .evaluation
            .signals
            .keys()
            .any(|name| self.is_trusted(name))
        {
            if !self.evaluation.leaked.is_empty() {
                return "There is no other signal, so use majority vote.".into();
            }
            let [adaptive, majority] =
                [Method::ClrAdaptive, Method::Majority].map(|method| self.report(method).samples);
            let drawn = 100.0 * adaptive / majority;
            let gain = self.gain(Method::ClrAdaptive);
            return format!(
                "There are no verdicts, so use majority vote; \
                 stopping early takes {drawn:.0}% of the samples for {gain:+.1} points."
            );
        }
        let best_gain = self
            .candidates()
            .map(|method| self.gain(method))
            .fold(0.0, f64::max);
        if best_gain >= NOTABLE_GAIN {
            return format!(
                "Your verifier may add up to {best_gain:.1} points, but {problems} problems are too few \
                 to tell, so grade more before you pay for it."
            );
        }
        format!(
            "On these {problems} problems your verifier adds nothing that can be told from chance, \
             so use majority vote and save the calls."
        )
    }

    /// The advice where one generator, or one sample, does better than `method` on all samples.
    fn simpler_than(&self, method: Method) -> Option<String> {
        let Evaluation {
            generators,
            pass_at_1,
            ..
        } = self.evaluation;
        let accuracy = self.report(method).accuracy;
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let alone = generators
            .iter()
            .filter(|(_, report)| generators.len() > 1 && report.present >= USUALLY_PRESENT);
        let best = alone.max_by(|a, b| {
            a.1.majority
                .max(a.1.pass_at_1)
                .total_cmp(&b.1.majority.max(b.1.pass_at_1))
        });
        if let Some((name, report)) =
            best.filter(|(_, report)| report.majority.max(report.pass_at_1) > accuracy)
        {
            let [own, of_all] = [report.majority.max(report.pass_at_1), accuracy].map(percent);
            let how = if report.majority >= report.pass_at_1 {
                "its majority"
            } else {
                "one sample of it"
            };
            return Some(format!(
                "Use the generator {name} alone: {how} gets {own} here, and {method} on all generators gets {of_all}."
            ));
        }
        let one_sample =
            |pool: &Pool| mean(pool.samples().iter().map(|ballot| ballot.correct.into()));
        let losses = || {
            self.pools
                .iter()
                .map(one_sample)
                .zip(self.grades(method))
                .map(|(one, voted)| one - voted)
        };
        if 100.0 * mean(losses()) < NOTABLE_GAIN {
            return None;
        }
        let [voted, one] = [accuracy, *pass_at_1].map(percent);
        Some(if self.questions.show_a_gain(losses()) {
            format!(
                "Do not vote here: {method} gets {voted}, which is worse than one sample ({one})."
            )
        } else {
            format!(
                "A vote may be worse than one sample here: {method} gets {voted} and one sample {one}, so grade more before you pay for it."
            )
        })
    }
}
