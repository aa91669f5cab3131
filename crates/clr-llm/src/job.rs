//! A whole run: many problems through one buyer, into one output.

use std::{
    path::{Path, PathBuf},
    pin::pin,
    time::Duration,
};

use clr_vote::Winner;
use futures_util::{StreamExt, stream::FuturesUnordered};

use crate::{
    Bill, Error, Settings, Stop,
    buyer::{Buyer, Halt},
    journal::Journal,
    locked,
    output::Output,
    problem::{Finished, solve},
};

/// How long replies in flight may still arrive after an interruption or a fatal fault.
const GRACE: Duration = Duration::from_secs(2);
/// The least time between two reports of retries.
const RETRY_REPORTS: Duration = Duration::from_secs(2);

/// A problem to solve.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// Names it in the output.
    pub id: String,
    /// What the model is asked.
    pub problem: String,
    /// Copied to the output, and never sent.
    pub gold: Option<String>,
}

impl Question {
    /// A question without a gold answer.
    pub fn new(id: impl Into<String>, problem: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            problem: problem.into(),
            gold: None,
        }
    }
}

/// The result on one problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solved {
    /// The question's id.
    pub id: String,
    /// `None` if no sample had an answer.
    pub answer: Option<String>,
    /// The vote behind the answer.
    pub winner: Option<Winner>,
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

/// A run that holds the lock on its output.
pub struct Job {
    buyer: Buyer,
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
        settings.validate()?;
        let clients = Buyer::clients(&settings)?;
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
        let mut identity = settings.identity();
        let mut bill = Bill::default();
        identity["questions"] = hasher.finalize().to_hex().as_str().into();
        let journal = Journal::open(output, identity, |entry| {
            bill.add(entry.stage, &entry.reply)
        })?;
        bill.resumed = bill.sampling.calls + bill.verifying.calls;
        Ok(Self {
            buyer: Buyer::new(settings, clients, journal, bill),
            output: output.into(),
            questions: count,
        })
    }

    /// How many questions there are.
    pub fn questions(&self) -> usize {
        self.questions
    }

    /// Solves the same `questions` that the job was opened with, and writes those that are done to the output.
    ///
    /// When `interrupt` completes, the run stops buying and ends within seconds. That, a cap and a fatal answer from
    /// the server are all told by [`Bill::stopped`].
    pub async fn run(
        self,
        questions: impl IntoIterator<Item = Result<Question, Error>>,
        interrupt: impl Future<Output = ()>,
        mut on_event: impl FnMut(Event),
    ) -> Result<Bill, Error> {
        let buyer = &self.buyer;
        let failed = Error::in_file(&self.output);
        let mut output = Output::new(&self.output).map_err(&failed)?;
        let mut watch = pin!(watch_for_stop(buyer, interrupt));
        let mut questions = questions.into_iter().enumerate().peekable();
        let mut active = FuturesUnordered::new();
        let mut reports = tokio::time::interval(RETRY_REPORTS);
        while questions.peek().is_some() || !active.is_empty() {
            let has_room =
                questions.peek().is_some() && active.len() <= 2 * buyer.settings.limits.concurrency;
            tokio::select! {
                biased;
                never = &mut watch => match never {},
                _ = reports.tick() => {
                    let reason = locked(&buyer.retry_reason).take();
                    reason.map(Event::Retrying).into_iter().for_each(&mut on_event);
                }
                Some((place, question, result)) = active.next() => {
                    self.conclude(place, question, result, &mut output).into_iter().for_each(&mut on_event);
                }
                // A new problem starts only when a slot would go unused, so that those begun get finished first.
                _ = buyer.slots.acquire(), if has_room => match questions.next() {
                    Some((place, Ok(question))) => active.push(async move {
                        let result = solve(buyer, (place, &question.problem)).await;
                        (place, question, result)
                    }),
                    Some((_, Err(error))) => drop(buyer.stop(Stop::Fatal(error.to_string()))),
                    None => {}
                },
            }
        }
        output.finish(&self.output).map_err(&failed)?;
        Ok(locked(&buyer.bill).clone())
    }

    fn conclude(
        &self,
        place: usize,
        question: Question,
        result: Result<Finished, Halt>,
        output: &mut Output,
    ) -> Option<Event> {
        let Settings { k, m, .. } = self.buyer.settings;
        let result = result.and_then(|finished| {
            match output.add(place, &question, m, &finished.trajectories) {
                Ok(()) => Ok(finished),
                Err(cause) => Err(self
                    .buyer
                    .stop(Stop::Fatal(Error::in_file(&self.output)(cause).to_string()))),
            }
        });
        let mut bill = locked(&self.buyer.bill);
        match result {
            Ok(Finished {
                trajectories,
                winner,
            }) => {
                bill.solved += 1;
                bill.calls_saved += 2 * k as u64;
                for own in &trajectories {
                    let has_claims = !own.solution.claims.is_empty();
                    bill.calls_saved -= 1 + u64::from(own.verdicts.is_some() && has_claims);
                    bill.without_answer += u64::from(own.solution.answer.is_none());
                    bill.without_claims += u64::from(own.fallback().is_some() && !has_claims);
                    bill.without_verdicts += u64::from(own.fallback().is_some() && has_claims);
                }
                let answer =
                    winner.and_then(|winner| trajectories[winner.index].solution.answer.clone());
                Some(Event::Solved(Solved {
                    id: question.id,
                    answer,
                    winner,
                }))
            }
            Err(Halt::Failed(message) | Halt::Rejected(message)) => {
                bill.failed += 1;
                Some(Event::Failed {
                    id: question.id,
                    message,
                })
            }
            Err(Halt::Stopped) => {
                bill.unfinished += 1;
                None
            }
        }
    }
}

/// After a cap, replies in flight are awaited however long they take. After any other stop, only briefly.
async fn watch_for_stop(
    buyer: &Buyer,
    interrupt: impl Future<Output = ()>,
) -> std::convert::Infallible {
    let fatal = async {
        buyer.stopped.cancelled().await;
        if locked(&buyer.bill).stopped == Some(Stop::Cap) {
            std::future::pending().await
        }
    };
    tokio::select! {
        () = interrupt => drop(buyer.stop(Stop::Interrupted)),
        () = fatal => {}
    }
    tokio::time::sleep(GRACE).await;
    buyer.abandoned.cancel();
    std::future::pending().await
}
