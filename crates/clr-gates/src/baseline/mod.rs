//! G6: the winners and the cost of a vote are what they were when they were last accepted.

mod file;
mod instructions;
mod yardstick;

use std::{env, hint::black_box, path::PathBuf};

use clr_vote::{ClaimExtractor, ClaimVerifier, Error, ErrorKind, Result};

use crate::{
    report::{Check, Finding, Gate},
    subject::{GradedPool, Subject},
};
use file::Stored;

const ACCEPT: &str = "CLR_GATES_ACCEPT";
/// The cost of a vote is measured on at most so many pools.
const MOST_MEASURED: usize = 100;
const MOST_CHANGES_SHOWN: usize = 3;
/// Debug and release builds cost quite differently, so each has its own figures.
const PROFILE: &str = if cfg!(debug_assertions) {
    "debug"
} else {
    "release"
};

/// One way to vote on a fixed set of pools, for [`Baseline::run`].
pub struct Votes<'a> {
    name: String,
    pools: usize,
    vote: Box<dyn FnMut(usize) -> Result<Option<usize>> + 'a>,
}

impl<'a> Votes<'a> {
    /// `vote` gets the number of a pool, from 0 up to `pools`, and gives the index of its winner.
    /// The pools must be the same in every run.
    pub fn new(
        name: impl Into<String>,
        pools: usize,
        vote: impl FnMut(usize) -> Result<Option<usize>> + 'a,
    ) -> Self {
        Self {
            name: name.into(),
            pools,
            vote: Box::new(vote),
        }
    }

    /// The winners as the file has them.
    fn winners(&mut self) -> Result<Vec<String>> {
        let word = |winner: Option<usize>| winner.map_or("-".into(), |index| index.to_string());
        (0..self.pools)
            .map(|pool| (self.vote)(pool).map(word))
            .collect()
    }

    /// How many votes one measurement is of. Each pool has as many turns, and a tenth is whole.
    fn measured(&self) -> usize {
        let pools = self.pools.min(MOST_MEASURED);
        if pools.is_multiple_of(10) {
            pools
        } else {
            10 * pools
        }
    }

    /// One measurement's work, times so many `tenths`.
    fn work(&mut self, tenths: usize) -> impl FnMut() {
        let (pools, votes) = (self.pools.min(MOST_MEASURED), self.measured() * tenths / 10);
        move || {
            (0..pools)
                .cycle()
                .take(votes)
                .for_each(|pool| drop(black_box((self.vote)(pool))))
        }
    }
}

/// A way to measure what a vote costs.
#[derive(Clone, Copy)]
enum Measure {
    /// Exact, but blind to waiting, and it needs valgrind.
    Instructions,
    /// Time as a multiple of fixed work. It differs between CPUs, even with one SIMD backend.
    Yardsticks,
}

impl Measure {
    /// A vote may cost this many times what was stored.
    fn allowed(self) -> f64 {
        match self {
            Self::Instructions => 1.1,
            Self::Yardsticks => 2.5,
        }
    }

    /// How much work its control does, in tenths.
    fn control_tenths(self) -> usize {
        match self {
            Self::Instructions => 13,
            Self::Yardsticks => 80,
        }
    }

    /// Its name in the file.
    fn key(self, votes: &Votes<'_>) -> String {
        match self {
            Self::Instructions => format!(
                "{}, instructions on {} in {PROFILE}",
                votes.name,
                env::consts::ARCH
            ),
            Self::Yardsticks => {
                let backend = clr_kernels::Backend::detect().name();
                format!("{}, yardsticks with {backend} in {PROFILE}", votes.name)
            }
        }
    }

    fn judge(self, name: &str, now: f64, before: f64) -> Finding {
        let holds = now <= before * self.allowed();
        let (verb, relation) = if holds {
            ("takes", "at most")
        } else {
            ("is SLOWER: it takes", "over")
        };
        let what = match self {
            Self::Instructions => "instructions",
            Self::Yardsticks => "time beside fixed work",
        };
        let measured = format!(
            "{name} {verb} {relation} {} times the baseline's {what}",
            self.allowed()
        );
        Finding::new(holds, measured).with_timing(format!("{:.2} times", now / before))
    }
}

/// G6: no winner has changed and no vote has become slower, against a file that you commit.
///
/// A vote fails if it runs over 10% more instructions than were stored. That count needs `valgrind`,
/// and is the same on every machine of one architecture. A vote also fails if it takes over 2.5
/// times as long, measured against fixed work in the same run. Without valgrind only that second
/// check is left. The file has figures for each architecture, SIMD backend and build profile that
/// was accepted, and the report names whatever could not be compared.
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
            obey(&order, &run, &mut all);
            // The order is for a later baseline of this program.
            return Ok(gate);
        }
        let mut checking = Checking {
            baseline: self,
            run,
            stored: Stored::read(&self.path)?,
        };
        for (place, votes) in all.iter_mut().enumerate() {
            gate.checks.push(checking.check_winners(votes)?);
            for measure in [Measure::Instructions, Measure::Yardsticks] {
                // One control shows that a measure works.
                gate.checks
                    .push(checking.check_cost(measure, votes, place == 0));
            }
        }
        if self.accepts {
            checking.stored.write(&self.path)?;
        }
        Ok(gate)
    }
}

/// What a copy is told, so that it counts so many `tenths` of the work of `votes` in one `run`.
fn order(run: &str, votes: &Votes<'_>, tenths: usize) -> String {
    format!("{run}: {tenths} tenths of {}", votes.name)
}

/// Ends the process, if it was `ordered` to count one of `all`.
fn obey(ordered: &str, run: &str, all: &mut [Votes<'_>]) {
    for votes in all {
        for tenths in [10, Measure::Instructions.control_tenths()] {
            if ordered == order(run, votes, tenths) {
                instructions::obey(&mut votes.work(tenths));
            }
        }
    }
}

/// One run of a baseline.
struct Checking<'a> {
    baseline: &'a Baseline,
    run: String,
    stored: Stored,
}

impl Checking<'_> {
    fn check_winners(&mut self, votes: &mut Votes<'_>) -> Result<Check> {
        let key = format!("{}, winners", votes.name);
        let mut now = votes.winners()?;
        if self.baseline.accepts {
            self.stored.set(key.clone(), now.join(" "));
        }
        let Some(before) = self.stored.get(&key) else {
            let path = self.baseline.path.display();
            return Ok(alone(
                false,
                format!("{path} has no `{key}`; run once with {ACCEPT}=1 to store them"),
            ));
        };
        let own = same_winners(&votes.name, before, &now);
        now[0] = "another".into();
        Ok(Check::new(
            own,
            same_winners(&votes.name, before, &now).of("with one winner replaced"),
        ))
    }

    /// What one vote costs, when so many `tenths` of the work are done for it.
    fn cost(&self, measure: Measure, votes: &mut Votes<'_>, tenths: usize) -> Option<f64> {
        let whole = match measure {
            Measure::Instructions => instructions::count(&order(&self.run, votes, tenths))? as f64,
            Measure::Yardsticks => yardstick::measure(&mut votes.work(tenths)),
        };
        Some(whole / votes.measured() as f64)
    }

    fn check_cost(
        &mut self,
        measure: Measure,
        votes: &mut Votes<'_>,
        has_a_control: bool,
    ) -> Check {
        let key = measure.key(votes);
        let Some(now) = self.cost(measure, votes, 10) else {
            return alone(
                true,
                format!(
                    "{}: instructions were NOT counted, which takes valgrind and a build with symbols",
                    votes.name
                ),
            );
        };
        if self.baseline.accepts {
            self.stored.set(key.clone(), format!("{now:.3}"));
        }
        let before = self.stored.get(&key).and_then(|figure| figure.parse().ok());
        let Some(before) = before else {
            return alone(
                true,
                format!(
                    "`{key}` were NOT compared, since the file has none; accept once on this machine to add them"
                ),
            );
        };
        let mut check = Check {
            subject: measure.judge(&votes.name, now, before),
            controls: Vec::new(),
        };
        let tenths = measure.control_tenths();
        if let Some(slowed) = has_a_control
            .then(|| self.cost(measure, votes, tenths))
            .flatten()
        {
            let control = measure.judge(&votes.name, slowed, now);
            check
                .controls
                .push(control.of(&format!("with {} times the work", tenths as f64 / 10.0)));
        }
        check
    }
}

/// A check with no control.
fn alone(holds: bool, measured: String) -> Check {
    Check {
        subject: Finding::new(holds, measured),
        controls: Vec::new(),
    }
}

fn same_winners(name: &str, before: &str, now: &[String]) -> Finding {
    let before: Vec<&str> = before.split_whitespace().collect();
    let pools = now.len();
    if before.len() != pools {
        return Finding::new(
            false,
            format!(
                "{name} has {pools} pools, and the baseline has {}",
                before.len()
            ),
        );
    }
    let changed: Vec<usize> = (0..pools)
        .filter(|&pool| before[pool] != now[pool])
        .collect();
    if changed.is_empty() {
        return Finding::new(
            true,
            format!("{name} has the baseline's winner in all {pools} pools"),
        );
    }
    let change = |&pool: &usize| {
        format!(
            "pool {pool} from trajectory {} to {}",
            before[pool], now[pool]
        )
    };
    let first: Vec<String> = changed
        .iter()
        .take(MOST_CHANGES_SHOWN)
        .map(change)
        .collect();
    Finding::new(
        false,
        format!(
            "{name} has a CHANGED WINNER in {} of {pools} pools: {}",
            changed.len(),
            first.join(", ")
        ),
    )
}

impl<T, E, V> Subject<'_, T, E, V> {
    /// G6, on its vote. See the example on [`Baseline`].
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
