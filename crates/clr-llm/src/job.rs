//! The batch job: many questions through one engine and one budget, into a journal and an output.

use std::{
    path::{Path, PathBuf},
    pin::pin,
    time::Duration,
};

use clr_decide::{Decision, Outcome};
use clr_record::{Conversation, Question};
use clr_vote::Winner;
use futures_util::{StreamExt, stream::FuturesUnordered};

use crate::{
    bill::{Bill, Stop},
    budget::Budget,
    engine::{Engine, Unsolved},
    error::Error,
    identity::Identity,
    journal::Journal,
    output::Output,
    settings::Settings,
};

/// A problem that waits for a verdict uses no request, so this many are open for each request
/// allowed.
const PROBLEMS_PER_PERMIT: usize = 2;
/// How long replies in flight may still arrive after an interruption or a fatal fault.
const GRACE: Duration = Duration::from_secs(2);
/// The least time between two reports of retries.
const RETRY_REPORTS: Duration = Duration::from_secs(2);

/// The result on one problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solved {
    /// The question's id.
    pub id: String,
    /// `None` if no sample had an answer.
    pub answer: Option<String>,
    /// The vote behind the answer, unless a fitted model chose it.
    pub winner: Option<Winner>,
    /// All of it, as `clr vote` reports it.
    pub outcome: Box<Outcome>,
}

/// What a run reports as it goes, in the order in which things happen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A problem is done, perhaps from the journal alone.
    Solved(Solved),
    /// A problem failed, and the run goes on.
    #[non_exhaustive]
    Failed {
        /// The question's id.
        id: String,
        /// Why.
        message: String,
    },
    /// Requests are being tried again, most recently for this reason.
    Retrying(String),
}

/// A run that holds the lock on its output. The crate's front page has an example.
pub struct Job {
    engine: Engine,
    budget: Budget,
    journal: Journal,
    output: PathBuf,
    questions: usize,
}

impl Job {
    /// Starts a job, or resumes the one whose journal lies beside `output`. It sends nothing.
    ///
    /// It reads `questions` through once, to check them and to notice if they have changed.
    pub fn open(
        settings: Settings,
        output: &Path,
        questions: impl IntoIterator<Item = Result<Question, Error>>,
    ) -> Result<Self, Error> {
        let engine = Engine::new(settings)?;
        let mut hasher = blake3::Hasher::new();
        let mut count = 0;
        for question in questions {
            let Question { id, problem, .. } = question?;
            hasher.update(serde_json::json!([id, problem]).to_string().as_bytes());
            count += 1;
        }
        if count == 0 {
            return Err(Error::Questions("there are no questions".into()));
        }
        let identity = Identity::new(&engine.settings, &hasher.finalize().to_hex());
        let (journal, bill) = Journal::open(output, &identity)?;
        let budget = Budget::resuming(&engine.settings.limits, bill);
        Ok(Self {
            engine,
            budget,
            journal,
            output: output.into(),
            questions: count,
        })
    }

    /// How many questions there are.
    pub fn questions(&self) -> usize {
        self.questions
    }

    /// Solves the same `questions` that the job was opened with, and writes those that are done to
    /// the output.
    ///
    /// When `interrupt` completes, the run stops buying and ends within seconds. That, a cap and a
    /// fatal answer from the server are all told by [`Bill::stopped`].
    pub async fn run(
        self,
        questions: impl IntoIterator<Item = Result<Question, Error>>,
        interrupt: impl Future<Output = ()>,
        mut on_event: impl FnMut(Event),
    ) -> Result<Bill, Error> {
        let failed = Error::in_file(&self.output);
        let mut output = Output::new(&self.output).map_err(&failed)?;
        let mut watch = pin!(watch_for_stop(&self.budget, interrupt));
        let mut questions = questions.into_iter().enumerate().peekable();
        let mut active = FuturesUnordered::new();
        let most_active = PROBLEMS_PER_PERMIT * self.engine.settings.limits.concurrency;
        let mut reports = tokio::time::interval(RETRY_REPORTS);
        while questions.peek().is_some() || !active.is_empty() {
            let has_room = questions.peek().is_some() && active.len() <= most_active;
            let event = tokio::select! {
                biased;
                never = &mut watch => match never {},
                _ = reports.tick() => self.budget.ledger().retry_reason.take().map(Event::Retrying),
                Some(attempt) = active.next() => self.conclude(attempt, &mut output),
                // A new problem starts only when a permit would go unused, so that those begun get
                // finished first.
                _ = self.engine.permits.acquire(), if has_room => {
                    match questions.next() {
                        Some((place, Ok(question))) => active.push(self.attempt(place, question)),
                        Some((_, Err(error))) => drop(self.halt(error)),
                        None => {}
                    }
                    None
                }
            };
            if let Some(event) = event {
                on_event(event);
            }
        }
        output.finish(&self.output).map_err(&failed)?;
        Ok(self.budget.bill())
    }

    /// Stops the run, for a fault on our own side.
    fn halt(&self, error: Error) -> Unsolved {
        Unsolved::Stopped(self.budget.stop(Stop::Fatal(error.to_string())))
    }

    async fn attempt(&self, place: usize, question: Question) -> Attempt {
        let conversation = Conversation::asking(&question.problem);
        let result = match self.journal.page(place) {
            Ok(page) => {
                self.engine
                    .solve_with(&conversation, &self.budget, &page)
                    .await
            }
            Err(error) => Err(self.halt(error)),
        };
        Attempt {
            place,
            question,
            result,
        }
    }

    fn conclude(&self, attempt: Attempt, output: &mut Output) -> Option<Event> {
        let Attempt {
            place,
            question,
            result,
        } = attempt;
        let Question { id, gold, .. } = question;
        let written = result.and_then(|mut decision| {
            decision.problem.id = id.clone();
            decision.problem.gold = gold;
            decision.outcome.id = id.clone();
            match output.add(place, &decision.problem) {
                Ok(()) => Ok(decision),
                Err(cause) => Err(self.halt(Error::in_file(&self.output)(cause))),
            }
        });
        let bill = &mut self.budget.ledger().bill;
        match written {
            Ok(Decision {
                problem,
                outcome,
                winner,
                ..
            }) => {
                bill.add_solved(&problem.samples, self.engine.settings.k);
                Some(Event::Solved(Solved {
                    id,
                    answer: outcome.answer.clone(),
                    winner,
                    outcome: outcome.into(),
                }))
            }
            Err(Unsolved::Stopped(_)) => {
                bill.unfinished += 1;
                None
            }
            Err(fault) => {
                bill.failed += 1;
                Some(Event::Failed {
                    id,
                    message: fault.to_string(),
                })
            }
        }
    }
}

/// What came of one question.
struct Attempt {
    place: usize,
    question: Question,
    result: Result<Decision, Unsolved>,
}

/// After a cap, replies in flight are awaited however long they take. After any other stop, only
/// briefly.
async fn watch_for_stop(
    budget: &Budget,
    interrupt: impl Future<Output = ()>,
) -> std::convert::Infallible {
    let fatal = async {
        budget.stopped.cancelled().await;
        if budget.bill().stopped == Some(Stop::Cap) {
            std::future::pending().await
        }
    };
    tokio::select! {
        () = interrupt => drop(budget.stop(Stop::Interrupted)),
        () = fatal => {}
    }
    tokio::time::sleep(GRACE).await;
    budget.abandoned.cancel();
    std::future::pending().await
}
