//! G6: the winners and the cost of a vote are what they were when they were last accepted.

mod cost;
mod file;
mod instructions;
mod votes;
mod winners;
mod yardstick;

use std::{env, path::PathBuf};

use clr_vote::{ClaimExtractor, ClaimVerifier, Error, ErrorKind, LikenessRule, Result};

use crate::{
    report::Gate,
    subject::{GradedPool, Subject},
};
use cost::Measure;
use file::{ACCEPT, Stored};
use votes::MOST_MEASURED;
pub use votes::Votes;

/// G6: no winner has changed and no vote has become slower, against a file that you commit.
///
/// A vote fails if it runs over 10% more instructions than were stored. That count needs `valgrind`,
/// and is the same on every machine of one architecture. A vote also fails if it takes over 2.5
/// times as long, measured against fixed work in the same run. Without valgrind only that second
/// check is left. The file has figures for each architecture, SIMD backend and build profile that
/// was accepted. Where it has none for this CPU's fastest backend, that of a slower one serves. The
/// report names whatever could not be compared.
///
/// To make the file, or to accept a change, run once with `CLR_GATES_ACCEPT=1`.
///
/// To count, the program is started again under valgrind and runs up to this gate. So give the gate
/// a test file of its own, or call it first.
///
/// ```no_run
/// use clr_gates::{Baseline, GradedPool, Subject, Votes};
/// use clr_vote::{ClaimRef, Equivalence, StoredClaims};
///
/// # let pools: Vec<GradedPool<u32>> = Vec::new();
/// let verifier = &mut |claim: ClaimRef, _place: usize| claim.embedding[0];
/// let baseline = Baseline::at("tests/baseline.txt");
/// let gate = Subject::new(&mut StoredClaims, verifier, &Equivalence::ids()).baseline(&pools, &baseline)?;
/// assert!(gate.passes(), "{gate:#}");
///
/// // Any other way to vote can have a baseline too.
/// let shortest = Votes::new("the shortest plan", pools.len(), |pool| {
///     let plans = pools[pool].trajectories();
///     Ok((0..plans.len()).min_by_key(|&plan| plans[plan].tokens_or_steps))
/// });
/// let accepts = std::env::args().any(|flag| flag == "--accept");
/// let gate = baseline.accepting(accepts).run([shortest])?;
/// # Ok::<(), clr_vote::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Baseline {
    path: PathBuf,
    accepts: bool,
}

impl Baseline {
    /// The baseline in the file at `path`.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            accepts: env::var_os(ACCEPT).is_some_and(|value| value == "1"),
        }
    }

    /// If `accepts` holds, the next run stores what it finds, and so passes.
    #[must_use]
    pub fn accepting(self, accepts: bool) -> Self {
        Self {
            accepts: self.accepts || accepts,
            ..self
        }
    }

    /// Holds each of `all` against the file. Figures of other names and machines stay in it.
    ///
    /// # Errors
    ///
    /// If a vote fails, there are no pools, or the file cannot be read or written.
    pub fn run<'a>(&self, all: impl IntoIterator<Item = Votes<'a>>) -> Result<Gate> {
        let mut all: Vec<Votes<'a>> = all.into_iter().collect();
        if all.is_empty() || all.iter().any(|votes| votes.pools == 0) {
            return Err(Error::new(
                ErrorKind::Input,
                "there are no pools to vote on",
            ));
        }
        let mut gate = Gate {
            id: "G6",
            title: "baseline",
            checks: Vec::new(),
            details: String::new(),
        };
        let run = instructions::name_this_run();
        if let Some(order) = instructions::order() {
            if order == run {
                cost::obey(&mut all);
            }
            // The order is for a later baseline of this program.
            return Ok(gate);
        }
        let mut stored = Stored::read(&self.path, self.accepts)?;
        gate.checks = winners::checks(&mut all, &mut stored)?;
        for measure in [Measure::Instructions, Measure::Yardsticks] {
            let checks = cost::checks(measure, &mut all, &run, &mut stored);
            gate.checks.extend(checks);
        }
        stored.write_if_accepted()?;
        Ok(gate)
    }
}

impl<T, E, V, R: LikenessRule<T>> Subject<'_, T, E, V, R> {
    /// G6, on its vote.
    ///
    /// # Errors
    ///
    /// As [`Baseline::run`].
    pub fn baseline<P>(&mut self, pools: &[GradedPool<T, P>], baseline: &Baseline) -> Result<Gate>
    where
        E: ClaimExtractor<T, P>,
        V: ClaimVerifier<P>,
    {
        let scratch = &mut self.scratch_for(&pools[..pools.len().min(MOST_MEASURED)])?;
        baseline.run([Votes::new("the vote", pools.len(), |pool| {
            self.vote(&pools[pool], scratch)
        })])
    }
}
