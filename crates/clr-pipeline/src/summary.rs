use std::fmt;

use crate::Prepared;

/// Counts over the problems read, and what a user should know of them. It displays as one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    problems: usize,
    ungraded: usize,
    samples: usize,
    answered: usize,
    verified: usize,
    cut_off: usize,
    failed: usize,
    unused_embeddings: bool,
}

impl Summary {
    /// Counts one problem.
    pub fn add(&mut self, prepared: &Prepared) {
        let unanswered = || {
            prepared
                .problem
                .samples
                .iter()
                .filter(|sample| sample.answer.is_none())
        };
        self.problems += 1;
        self.ungraded += usize::from(!prepared.graded);
        self.samples += prepared.pool.samples().len();
        self.answered += prepared.pool.answered();
        self.verified += prepared.pool.verified();
        self.cut_off += unanswered().filter(|sample| sample.cut_off).count();
        self.failed += unanswered().filter(|sample| sample.failed).count();
        self.unused_embeddings |= prepared.has_unused_embeddings;
    }

    /// How many problems were counted.
    pub fn problems(&self) -> usize {
        self.problems
    }

    /// Signs that the file was not read as the user meant. `needs_grades` adds those that matter to `eval` and `fit`.
    pub fn warnings(&self, needs_grades: bool) -> Vec<String> {
        let Self {
            problems,
            ungraded,
            answered,
            verified,
            ..
        } = *self;
        let warnings = [
            self.unused_embeddings.then(|| "the claims have embeddings but no verdicts; pass --directions to use them".into()),
            (problems > 3 && self.samples == problems)
                .then(|| "every problem has one sample; if the id numbers the rows, group them with --column id=NAME".into()),
            (2 * answered + self.cut_off + self.failed < self.samples)
                .then(|| "most samples mark no answer; see --last-number and --pattern".into()),
            (needs_grades && ungraded > 0 && ungraded < problems)
                .then(|| format!("{ungraded} of {problems} problems have neither grades nor a gold answer, and are left out")),
            (needs_grades && verified > 0 && verified < answered).then(|| {
                format!(
                    "the file is only partly verified ({verified} of {answered} answers), so these figures are rough. Each gap \
                     borrows its cluster's verdicts. Run `clr solve --verify-all` for true ones"
                )
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        write!(
            f,
            "{} problem{}, {} sample{}",
            self.problems,
            plural(self.problems),
            self.samples,
            plural(self.samples)
        )?;
        if self.answered < self.samples {
            write!(
                f,
                ", {} left out with no answer",
                self.samples - self.answered
            )?;
        }
        if self.cut_off + self.failed > 0 {
            write!(
                f,
                " ({} cut off, {} failed request{})",
                self.cut_off,
                self.failed,
                plural(self.failed)
            )?;
        }
        Ok(())
    }
}
