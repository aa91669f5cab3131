//! The engine of `clr solve` and `clr serve`, on threads of its own. Python is told of each request
//! for a score, and of the end, through a callback that only queues it.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use clr_llm::{
    Budget, Conversation, Effort, Endpoint, Generator, Price, Scorer, Secrets, Settings, ToScore,
    Unsolved,
};
use clr_record::Score;
use pyo3::{IntoPyObjectExt, prelude::*};
use tokio::{runtime::Runtime, sync::oneshot, task::AbortHandle};

use crate::{
    answers::Rules,
    errors::{from_input, invalid},
    values,
};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct EndpointIn {
    base_url: String,
    model: String,
    api_key: Option<String>,
}

impl From<EndpointIn> for Endpoint {
    fn from(given: EndpointIn) -> Self {
        let mut endpoint = Self::new(given.base_url, given.model);
        endpoint.api_key = given.api_key;
        endpoint
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GeneratorIn {
    name: String,
    endpoint: EndpointIn,
    /// The price of a call, and of a million tokens of the prompt and of the reply.
    price: Option<(f64, f64, f64)>,
}

impl From<GeneratorIn> for Generator {
    fn from(given: GeneratorIn) -> Self {
        let mut generator = Self::new(given.name, given.endpoint.into());
        generator.price = given.price.map(|(call, prompt, completion)| {
            let mut price = Price::default();
            price.call = call;
            price.prompt = prompt;
            price.completion = completion;
            price
        });
        generator
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Options<'py> {
    sampler: EndpointIn,
    verifier: EndpointIn,
    generators: Vec<GeneratorIn>,
    /// Each with its URL, unless it is a function.
    scorers: Vec<(String, Option<String>)>,
    k: usize,
    m: Option<usize>,
    seed: Option<u64>,
    verify: Option<String>,
    verify_all: bool,
    adaptive: bool,
    stop_at: Option<f64>,
    first: Option<usize>,
    claims: String,
    logprobs: bool,
    signal: Vec<String>,
    strategy: Option<String>,
    min_confidence: f64,
    min_share: f64,
    rules: Bound<'py, Rules>,
    deadline: Option<f64>,
    max_question_calls: Option<u64>,
    max_question_tokens: Option<u64>,
    concurrency: usize,
    retries: usize,
    timeout: Option<f64>,
}

impl Options<'_> {
    fn settings(self) -> PyResult<Settings> {
        let seconds = |seconds: f64| {
            Duration::try_from_secs_f64(seconds)
                .map_err(|_| invalid("a time must be a number of seconds above 0"))
        };
        let mut settings = Settings::for_serving(self.sampler.into(), self.k);
        settings.verifier = self.verifier.into();
        settings.generators = self.generators.into_iter().map(Generator::from).collect();
        // Each question puts its own functions in the place of these.
        let scorer = |(name, url)| match url {
            Some(url) => Scorer::at(name, url),
            None => Scorer::function(name, async |_| Ok(Score::default())),
        };
        settings.scorers = self.scorers.into_iter().map(scorer).collect();
        settings.seed = self.seed;
        settings.strategy = self
            .strategy
            .as_deref()
            .map(serde_json::from_str)
            .transpose()
            .map_err(invalid)?;
        settings.claims = self.claims.parse().map_err(invalid)?;
        settings.logprobs = self.logprobs;
        settings.min_share = self.min_share;
        settings.rules = self.rules.get().with((self.m, false), &self.signal)?;
        let checks = self.verify.as_deref().map(str::parse).transpose();
        let mut effort = Effort::default();
        effort.stop_at = self.stop_at;
        effort.first = self.first;
        effort.verify = checks.map_err(invalid)?;
        effort.verify_all = self.verify_all;
        effort.min_confidence = Some(self.min_confidence);
        effort.deadline = self.deadline;
        effort.max_question_calls = self.max_question_calls;
        effort.max_question_tokens = self.max_question_tokens;
        effort.apply_to(&mut settings).map_err(invalid)?;
        settings.adaptive = self.adaptive;
        let timeout = self.timeout.map(seconds).transpose()?;
        settings.limits.set_timeout(timeout);
        settings.limits.concurrency = self.concurrency;
        settings.limits.retries = self.retries;
        Ok(settings)
    }
}

/// Whether `url` has a password, or a parameter that is named like a key.
#[pyfunction]
pub(crate) fn holds_key(url: &str) -> bool {
    let mut secrets = Secrets::default();
    secrets.add_from_url(url);
    !secrets.is_empty()
}

/// A request for one score.
#[pyclass(frozen)]
pub(crate) struct Scoring {
    #[pyo3(get)]
    name: String,
    /// As JSON.
    #[pyo3(get)]
    messages: String,
    #[pyo3(get)]
    reply: String,
    sender: Mutex<Option<oneshot::Sender<Score>>>,
}

#[pymethods]
impl Scoring {
    fn answer(&self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let score = values::score(&self.name, value)?;
        let sender = self
            .sender
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        // Nobody waits for it once the question is decided.
        let _ = sender.map(|sender| sender.send(score));
        Ok(())
    }
}

#[derive(Clone)]
struct Notify(Arc<Py<PyAny>>);

impl Notify {
    /// Off the engine's own threads, since Python may be busy. If it has shut down or closed its
    /// loop, there is nobody to tell.
    fn tell(&self, event: impl FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send + 'static) {
        let Self(callback) = self.clone();
        tokio::task::spawn_blocking(move || {
            Python::try_attach(|py| drop(event(py).and_then(|event| callback.call1(py, (event,)))));
        });
    }

    fn scorer(&self, name: &str) -> Scorer {
        let notify = self.clone();
        let own_name = name.to_string();
        Scorer::function(name, move |given: ToScore| {
            let (sender, receiver) = oneshot::channel();
            let scoring = Scoring {
                name: own_name.clone(),
                messages: serde_json::to_string(&given.messages).unwrap_or_default(),
                reply: given.reply,
                sender: Mutex::new(Some(sender)),
            };
            notify.tell(|py| scoring.into_py_any(py));
            async {
                receiver
                    .await
                    .map_err(|_| "the function gave no score".to_string())
            }
        })
    }
}

/// A question that is being solved.
#[pyclass(frozen)]
pub(crate) struct Solving(AbortHandle);

#[pymethods]
impl Solving {
    fn cancel(&self) {
        self.0.abort();
    }
}

#[pyclass(frozen)]
pub(crate) struct Engine {
    engine: clr_llm::Engine,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    process: u32,
}

impl Drop for Engine {
    fn drop(&mut self) {
        // A forked child has none of the threads, and must not touch what they may have locked.
        match self.runtime.take() {
            Some(runtime) if self.process == std::process::id() => runtime.shutdown_background(),
            forked => std::mem::forget(forked),
        }
    }
}

/// The completion and the problem as JSON, or else a message and a status.
async fn solve(
    engine: clr_llm::Engine,
    conversation: Conversation,
) -> Result<(String, String), (String, Option<u16>)> {
    let budget = Budget::new(&engine.settings().limits);
    match engine.solve(&conversation, &budget).await {
        Ok(mut solution) => {
            let problem = serde_json::to_string(&solution.decision.problem).unwrap_or_default();
            let winner = solution
                .take_completion()
                .ok_or(("no sample has a reply".into(), None))?;
            let pieces = winner.bulk.put_into(winner.body.to_string());
            Ok((String::from_utf8_lossy(&pieces.concat()).into(), problem))
        }
        Err(Unsolved::Failed(failure)) => Err((failure.to_string(), failure.status())),
        Err(other) => Err((other.to_string(), None)),
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new(options: Options<'_>) -> PyResult<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let engine = clr_llm::Engine::new(options.settings()?).map_err(invalid)?;
        Ok(Self {
            engine,
            runtime: Some(runtime),
            process: std::process::id(),
        })
    }

    /// With a plain `question`, `request` holds only further fields. `notify` gets a [`Scoring`]
    /// for each score that is wanted of the `functions`, and at last a pair: whether it was solved,
    /// and what [`solve`] gives.
    fn start(
        &self,
        question: Option<&str>,
        request: &str,
        functions: Vec<String>,
        notify: Py<PyAny>,
    ) -> PyResult<Solving> {
        let mut conversation = question
            .map_or_else(
                || Conversation::from_request(request),
                |question| Ok(Conversation::asking(question)),
            )
            .map_err(from_input)?;
        if question.is_some() {
            let fields: serde_json::Map<_, _> = serde_json::from_str(request).map_err(invalid)?;
            fields
                .iter()
                .for_each(|(name, value)| conversation.set_field(name, value));
        }
        let notify = Notify(notify.into());
        let mut settings = self.engine.settings().clone();
        settings
            .scorers
            .retain(|scorer| !functions.iter().any(|name| name == scorer.name()));
        settings
            .scorers
            .extend(functions.iter().map(|name| notify.scorer(name)));
        let engine = self.engine.with_settings(settings).map_err(invalid)?;
        let runtime = self
            .runtime
            .as_ref()
            .ok_or_else(|| invalid("the engine is closed"))?;
        let task = runtime.spawn(async move {
            let solved = solve(engine, conversation).await;
            notify.tell(|py| match solved {
                Ok(texts) => (true, texts).into_py_any(py),
                Err(fault) => (false, fault).into_py_any(py),
            });
        });
        Ok(Solving(task.abort_handle()))
    }
}
