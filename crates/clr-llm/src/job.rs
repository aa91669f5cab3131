//! The batch job: many questions through one engine and one budget, into a journal and an output.

use std::{
    path::{Path, PathBuf},
    pin::pin,
    time::Duration,
};

use clr_decide::{Familiarity, Outcome};
use clr_record::{Conversation, Question};
use futures_util::{StreamExt, stream::FuturesUnordered};

use crate::{
    asker::Asker,
    bill::{Bill, Stop},
    budget::Budget,
    driver::Unsolved,
    edits::{FOUND_BY, SCORED_BY},
    engine::Engine,
    error::Error,
    journal::Journal,
    output::Output,
    resume::Identity,
    secrets::Secrets,
    settings::Settings,
    solution::Solution,
};

/// A problem that waits for a verdict uses no request, so this many are open for each request
/// allowed.
const PROBLEMS_PER_PERMIT: usize = 2;
/// How long replies in flight may still arrive after an interruption.
const GRACE: Duration = Duration::from_secs(2);
/// The least time between two reports of retries.
const RETRY_REPORTS: Duration = Duration::from_secs(2);

/// The result on one problem.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solved {
    /// The question's id.
    pub id: String,
    /// Its answer, as `clr vote` reports it.
    pub outcome: Box<Outcome>,
    /// See [`Solution::fault`].
    pub fault: Option<String>,
}

/// What a run reports as it goes, in the order in which things happen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A problem is done, perhaps from the journal alone.
    Solved(Solved),
    /// A problem got no sample, and the run goes on.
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
    /// The hash of each question, as it was when the job was opened.
    fingerprints: Vec<Fingerprint>,
}

#[derive(Clone, Copy, PartialEq)]
struct Fingerprint {
    id: u64,
    content: u64,
}

fn digest(text: &str) -> u64 {
    let [a, b, c, d, e, f, g, h, ..] = *blake3::hash(text.as_bytes()).as_bytes();
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

impl Fingerprint {
    fn of(question: &Question) -> Self {
        Self {
            id: digest(&question.id),
            content: digest(question.request.as_ref().unwrap_or(&question.problem)),
        }
    }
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
        let mut requests: Option<blake3::Hasher> = None;
        let mut fingerprints = Vec::new();
        for question in questions {
            let question = question?;
            hasher.update(
                serde_json::json!([question.id, question.problem])
                    .to_string()
                    .as_bytes(),
            );
            if let Some(request) = &question.request {
                conversation(&question)?;
                requests.get_or_insert_default().update(
                    serde_json::json!([question.id, request])
                        .to_string()
                        .as_bytes(),
                );
            }
            fingerprints.push(Fingerprint::of(&question));
        }
        if fingerprints.is_empty() {
            return Err(Error::Questions("there are no questions".into()));
        }
        let identity = Identity::new(&engine.settings, &hasher.finalize().to_hex())
            .with_requests(requests.map(|hasher| hasher.finalize().to_hex().to_string()));
        let (journal, bill) = Journal::open(output, &identity, &engine.settings)?;
        let budget = Budget::resuming(&engine.settings.limits, bill);
        Ok(Self {
            engine,
            budget,
            journal,
            output: output.into(),
            fingerprints,
        })
    }

    /// How many questions there are.
    pub fn questions(&self) -> usize {
        self.fingerprints.len()
    }

    /// Solves the same `questions` that the job was opened with, and writes those that are done to
    /// the output.
    ///
    /// If one of them has changed since then, the run stops before it. When `interrupt` completes,
    /// the run stops buying and ends within seconds. That, a cap and a fatal answer from the server
    /// are all told by [`Bill::stopped`].
    pub async fn run(
        self,
        questions: impl IntoIterator<Item = Result<Question, Error>>,
        interrupt: impl Future<Output = ()>,
        mut on_event: impl FnMut(Event),
    ) -> Result<Bill, Error> {
        let failed = Error::in_file(&self.output);
        let secrets = Secrets::of(&self.engine.settings);
        let last_scorers = self.journal.last_scorers.clone();
        let mut output = Output::new(&self.output, secrets, last_scorers).map_err(&failed)?;
        let mut watch = pin!(watch_for_stop(&self.budget, interrupt));
        let mut given = questions.into_iter();
        let unchanged = |fingerprint: &Fingerprint| match given.next().transpose()? {
            Some(question) if Fingerprint::of(&question) == *fingerprint => Ok(question),
            _ => Err(Error::Questions(
                "the questions changed during the run; restore them to go on".into(),
            )),
        };
        let mut questions = self
            .fingerprints
            .iter()
            .map(unchanged)
            .enumerate()
            .peekable();
        let mut active = FuturesUnordered::new();
        let most_active = PROBLEMS_PER_PERMIT * self.engine.settings.limits.concurrency;
        let mut familiarity = self
            .engine
            .settings
            .strategy
            .as_ref()
            .map(|learned| Familiarity::of(learned.model()));
        let mut reports = tokio::time::interval(RETRY_REPORTS);
        while questions.peek().is_some() || !active.is_empty() {
            let has_room = questions.peek().is_some() && active.len() <= most_active;
            let event = tokio::select! {
                biased;
                never = &mut watch => match never {},
                _ = reports.tick() => self.budget.ledger().retry_reason.take().map(Event::Retrying),
                Some(attempt) = active.next() => self.conclude(attempt, &mut output),
                // A new problem starts only when a permit would go unused, so that
                // those begun get finished first.
                _ = self.engine.servers.permits.acquire(), if has_room => {
                    match questions.next() {
                        Some((place, Ok(question))) => active.push(self.attempt(place, question)),
                        Some((_, Err(error))) => {
                            self.halt(error);
                            self.budget.ledger().bill.unfinished += 1;
                        }
                        None => {}
                    }
                    None
                }
            };
            if let (Some(familiarity), Some(Event::Solved(solved))) = (&mut familiarity, &event) {
                solved
                    .outcome
                    .observation
                    .iter()
                    .for_each(|seen| familiarity.add(seen));
                self.stop_unless(familiarity.check_so_far());
            }
            if let Some(event) = event {
                on_event(event);
            }
        }
        self.stop_unless(familiarity.iter().try_for_each(Familiarity::check));
        let saved = self.journal.flush();
        let ids = self.fingerprints.iter().map(|fingerprint| fingerprint.id);
        output.finish(&self.output, ids, digest).map_err(&failed)?;
        saved?;
        Ok(self.budget.bill())
    }

    fn stop_unless(&self, checked: clr_vote::Result<()>) {
        if let Err(fault) = checked {
            self.budget.stop(Stop::Fatal(fault.to_string()));
        }
    }

    /// Stops the run, for a fault on our own side.
    fn halt(&self, error: Error) -> Unsolved {
        Unsolved::Stopped(self.budget.stop(Stop::Fatal(error.to_string())))
    }

    async fn attempt(&self, place: usize, question: Question) -> Attempt {
        let result = self.solve(place, &question).await;
        Attempt {
            place,
            question,
            result,
        }
    }

    async fn solve(&self, place: usize, question: &Question) -> Result<Solution, Unsolved> {
        let page = self.journal.page(place).map_err(|error| self.halt(error))?;
        let conversation = match self.journal.knows_conversations {
            true => conversation(question).map_err(|error| self.halt(error))?,
            false => Conversation::asking(&question.problem),
        };
        let asker = Asker::Job {
            store: &page,
            prompts: &self.journal.prompts,
            draws_sparingly: self.journal.draws_sparingly,
        };
        self.engine
            .solve_for(asker, &conversation, &self.budget)
            .await
    }

    /// The options for answers that a line's rules leave out, if there are any.
    fn found_by(&self) -> Option<(String, String)> {
        let rules = &self.engine.settings.rules;
        let pattern = rules
            .pattern
            .iter()
            .map(|pattern| format!("the pattern {pattern}"));
        let options: Vec<String> = pattern
            .chain(rules.last_number.then(|| "the last number".into()))
            .collect();
        (!options.is_empty()).then(|| (FOUND_BY.into(), options.join(", or ")))
    }

    /// The fields that tell a later run which services gave the scores.
    fn scored_by(&self) -> impl Iterator<Item = (String, String)> {
        let scorers = self.engine.settings.scorers.iter();
        scorers.filter_map(|own| Some((format!("{SCORED_BY}{}", own.name), own.fingerprint()?)))
    }

    fn conclude(&self, attempt: Attempt, output: &mut Output) -> Option<Event> {
        let Attempt {
            place,
            question,
            result,
        } = attempt;
        let Question {
            id, gold, fields, ..
        } = question;
        let written = result.and_then(|mut solution| {
            let decision = &mut solution.decision;
            decision.problem.id = id.clone();
            decision.problem.gold = gold;
            decision.problem.fields = fields;
            let fields = &mut decision.problem.fields;
            fields.retain(|(name, _)| name != FOUND_BY && !name.starts_with(SCORED_BY));
            fields.extend(self.found_by().into_iter().chain(self.scored_by()));
            decision.outcome.id = id.clone();
            match output.add(place, &decision.problem) {
                Ok(()) => Ok(solution),
                Err(cause) => Err(self.halt(Error::in_file(&self.output)(cause))),
            }
        });
        let bill = &mut self.budget.ledger().bill;
        match written {
            Ok(solution) => {
                bill.add_solved(&solution);
                Some(Event::Solved(Solved {
                    id,
                    fault: solution.fault(),
                    outcome: solution.decision.outcome.into(),
                }))
            }
            Err(Unsolved::Stopped(_)) => {
                bill.unfinished += 1;
                None
            }
            Err(fault) => {
                bill.failed += 1;
                bill.lost += 1;
                bill.loss = Some(fault.to_string());
                Some(Event::Failed {
                    id,
                    message: fault.to_string(),
                })
            }
        }
    }
}

fn conversation(question: &Question) -> Result<Conversation, Error> {
    match &question.request {
        Some(request) => Conversation::of_api(question.api, request)
            .map_err(|cause| Error::Questions(format!("question {}: {cause}", question.id).into())),
        None => Ok(Conversation::asking(&question.problem)),
    }
}

/// What came of one question.
struct Attempt {
    place: usize,
    question: Question,
    result: Result<Solution, Unsolved>,
}

/// Replies in flight are paid for, so only an interruption gives them up.
async fn watch_for_stop(
    budget: &Budget,
    interrupt: impl Future<Output = ()>,
) -> std::convert::Infallible {
    interrupt.await;
    budget.stop(Stop::Interrupted);
    tokio::time::sleep(GRACE).await;
    budget.abandoned.cancel();
    std::future::pending().await
}
