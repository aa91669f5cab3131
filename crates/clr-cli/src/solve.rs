use std::{
    env,
    error::Error,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use clr_io::Location;
use clr_llm::{Bill, Endpoint, Event, Job, Question, Settings, Solved, Stop};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::{
    Ran,
    output::{Table, cell, json_line, note, percent, stdout},
};

#[derive(clap::Args)]
#[command(
    after_help = "The key is read from OPENAI_API_KEY, and that of another verifier from CLR_VERIFIER_API_KEY."
)]
pub(crate) struct Args {
    /// Questions, each with `id`, `problem` and optionally `gold`; `-` is standard input
    #[arg(required_unless_present = "question", requires = "out")]
    file: Option<PathBuf>,
    /// One question, instead of a file
    #[arg(long, value_name = "TEXT", conflicts_with = "file")]
    question: Option<String>,
    /// Such as http://127.0.0.1:8000/v1
    #[arg(
        long,
        env = "OPENAI_BASE_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    base_url: String,
    /// The model that writes the solutions
    #[arg(long, value_name = "NAME")]
    model: String,
    /// Samples for each problem
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    k: u16,
    /// Claims for each sample
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=100))]
    m: u16,
    /// The problems file to write; its journal goes beside it [with --question: a new temporary file]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Verify every sample, as `clr eval` and `clr fit` need
    #[arg(long)]
    verify_all: bool,
    /// Stop sampling once the lead is statistically safe (approximate)
    #[arg(long)]
    adaptive: bool,
    /// Print a line of JSON for each problem
    #[arg(long)]
    json: bool,

    /// Another model to check the claims
    #[arg(long, value_name = "NAME", help_heading = "Requests")]
    verifier_model: Option<String>,
    /// Another server to check the claims
    #[arg(long, value_name = "URL", help_heading = "Requests")]
    verifier_base_url: Option<String>,
    /// A file with your own sampling prompt, holding {problem} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    sample_prompt: Option<PathBuf>,
    /// A file with your own verifying prompt, holding {problem}, {claims} and perhaps {m}
    #[arg(long, value_name = "FILE", help_heading = "Requests")]
    verify_prompt: Option<PathBuf>,
    /// Ask for JSON by schema instead of free text
    #[arg(long, help_heading = "Requests")]
    json_schema: bool,
    /// Each request's own seed is derived from this
    #[arg(long, default_value_t = 0, help_heading = "Requests")]
    seed: u64,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    temperature: Option<f64>,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    top_p: Option<f64>,
    /// Sent only if given
    #[arg(long, help_heading = "Requests")]
    top_k: Option<u32>,
    /// The token limit of one reply; sent only if given
    #[arg(long, value_name = "N", help_heading = "Requests")]
    max_tokens: Option<u32>,
    /// Its name in a request; OpenAI's reasoning models need max_completion_tokens
    #[arg(
        long,
        default_value = "max_tokens",
        value_name = "NAME",
        help_heading = "Requests"
    )]
    max_tokens_field: String,

    /// Requests in flight, across problems
    #[arg(long, default_value_t = 8, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000), help_heading = "Limits")]
    concurrency: u16,
    /// End this run after so many requests, retries included
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_calls: Option<u64>,
    /// End this run after so many tokens, prompts included
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_total_tokens: Option<u64>,
    /// How often a request is tried again
    #[arg(long, default_value_t = 6, value_name = "N", help_heading = "Limits")]
    retries: usize,
    /// How long one request may take
    #[arg(long, default_value_t = 1800, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    timeout: u32,
}

fn settings(args: &Args) -> Result<Settings, clr_io::Error> {
    let mut sampler = Endpoint::new(&args.base_url, &args.model);
    sampler.api_key = env::var("OPENAI_API_KEY").ok();
    let mut settings = Settings::new(sampler, args.k.into());
    let verifier = &mut settings.verifier;
    if let Some(url) = args
        .verifier_base_url
        .as_ref()
        .filter(|url| **url != args.base_url)
    {
        // One server's key is never sent to another.
        verifier.base_url = url.clone();
        verifier.api_key = None;
    }
    verifier.api_key = env::var("CLR_VERIFIER_API_KEY")
        .ok()
        .or(verifier.api_key.take());
    verifier.model = args.verifier_model.clone().unwrap_or(args.model.clone());
    let read =
        |path: &PathBuf| fs::read_to_string(path).map_err(|cause| Location::of(path).error(cause));
    settings.sample_prompt = args.sample_prompt.as_ref().map(read).transpose()?;
    settings.verify_prompt = args.verify_prompt.as_ref().map(read).transpose()?;
    settings.m = args.m.into();
    settings.seed = args.seed;
    settings.verify_all = args.verify_all;
    settings.adaptive = args.adaptive;
    settings.json_schema = args.json_schema;
    settings.temperature = args.temperature;
    settings.top_p = args.top_p;
    settings.top_k = args.top_k;
    settings.max_tokens = args.max_tokens;
    settings.max_tokens_field = args.max_tokens_field.clone();
    let limits = &mut settings.limits;
    limits.max_calls = args.max_calls;
    limits.max_total_tokens = args.max_total_tokens;
    limits.concurrency = args.concurrency.into();
    limits.retries = args.retries;
    limits.timeout = Duration::from_secs(args.timeout.into());
    Ok(settings)
}

type Questions = Box<dyn Iterator<Item = Result<Question, clr_llm::Error>>>;

fn read_questions(path: &Path) -> Result<Questions, clr_io::Error> {
    Ok(Box::new(clr_io::read_questions(path)?.map(|read| {
        let read = read.map_err(|error| clr_llm::Error::Questions(error.into()))?;
        let mut question = Question::new(read.id, read.problem);
        question.gold = read.gold;
        Ok(question)
    })))
}

/// A job reads its questions twice. A file is opened again, and anything else is held in memory.
fn questions_twice(args: &Args) -> Result<[Questions; 2], Box<dyn Error>> {
    let held: Vec<Question> = match &args.file {
        Some(path) if path.is_file() => return Ok([read_questions(path)?, read_questions(path)?]),
        Some(path) if !path.exists() && path.to_string_lossy().contains(' ') => {
            return Err(Location::of(path)
                .error("there is no such file; to ask one question, use --question")
                .into());
        }
        Some(path) => read_questions(path)?.collect::<Result<_, _>>()?,
        None => args
            .question
            .iter()
            .map(|text| Question::new("question", text))
            .collect(),
    };
    Ok([held.clone(), held].map(|held| Box::new(held.into_iter().map(Ok)) as Questions))
}

pub(crate) fn run(args: &Args) -> Ran {
    let settings = settings(args)?;
    let [to_check, to_solve] = questions_twice(args)?;
    let path = match &args.out {
        Some(path) => path.clone(),
        None => tempfile::Builder::new()
            .prefix("clr-")
            .tempdir()?
            .keep()
            .join("solved.jsonl"),
    };
    let job = Job::open(settings, &path, to_check)?;
    let bar = ProgressBar::new(job.questions() as u64).with_style(ProgressStyle::with_template(
        "solving {wide_bar} {pos}/{len} {elapsed}",
    )?);
    bar.enable_steady_tick(Duration::from_millis(500));
    let mut out = stdout();
    let mut table = Table::new(["id", "answer", ">share", "decided by"]);
    // Losing the terminal is no reason to stop work that is being paid for.
    let mut printed = Ok(());
    let on_event = |event| match event {
        Event::Solved(solved) => {
            bar.inc(1);
            if printed.is_ok() {
                printed = print_solved(&mut out, (!args.json).then_some(&mut table), solved);
            }
        }
        Event::Failed { id, message, .. } => {
            bar.inc(1);
            bar.suspend(|| note(format_args!("error: problem {id}: {message}")));
        }
        Event::Retrying(reason) => bar.suspend(|| note(format_args!("retrying: {reason}"))),
        _ => {}
    };
    let interrupt = async {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    };
    let bill = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(job.run(to_solve, interrupt, on_event));
    bar.finish_and_clear();
    let printed = printed
        .and_then(|()| table.finish(&mut out))
        .and_then(|()| out.flush());
    let bill = bill?;
    print_bill(&bill, &path);
    let clean = bill.failed == 0 && matches!(bill.stopped, None | Some(Stop::Cap));
    Ok(clean && printed.map(|()| true)?)
}

fn print_solved(
    out: &mut impl Write,
    table: Option<&mut Table>,
    Solved {
        id, answer, winner, ..
    }: Solved,
) -> io::Result<()> {
    let share = winner.map_or(0.0, |winner| winner.share);
    let decided_by = winner.map(|winner| winner.decided_by.to_string());
    if let Some(table) = table {
        return table.row(
            out,
            [
                cell(&id),
                cell(answer.as_deref().unwrap_or("(abstains)")),
                percent(share),
                decided_by.unwrap_or("-".into()),
            ],
        );
    }
    let index = winner.map(|winner| winner.index);
    let score = winner.map_or(0.0, |winner| winner.total_reliability);
    json_line(
        out,
        &json!({"id": id, "answer": answer, "index": index, "score": score, "share": share, "decided_by": decided_by}),
    )?;
    out.flush()
}

fn print_bill(bill: &Bill, path: &Path) {
    let Bill {
        solved,
        failed,
        unfinished,
        resumed,
        retries,
        calls_saved,
        without_answer,
        without_claims,
        without_verdicts,
        ..
    } = bill;
    note(format_args!(
        "problems:   {solved} solved, {failed} failed, {unfinished} unfinished"
    ));
    for (name, stage) in [("sampling:", bill.sampling), ("verifying:", bill.verifying)] {
        note(format_args!(
            "{name:<11} {} calls, {} prompt and {} completion tokens",
            stage.calls, stage.prompt_tokens, stage.completion_tokens
        ));
    }
    note(format_args!(
        "calls:      {calls_saved} saved, {resumed} from the journal, {retries} retried"
    ));
    note(format_args!(
        "not parsed: {without_answer} answers (no vote), {without_claims} claim lists and {without_verdicts} verdict lists (counted as 0.5)"
    ));
    if *solved > 0 {
        note(format_args!(
            "audit:      clr vote --audit {}",
            path.display()
        ));
    }
    match &bill.stopped {
        Some(Stop::Fatal(message)) => note(format_args!("error: {message}")),
        Some(Stop::Cap) => note("The cap was reached."),
        Some(_) => note("Interrupted."),
        None => {}
    }
    if failed + unfinished > 0 {
        note(format_args!(
            "Run the same command, with --out {}, to go on.",
            path.display()
        ));
    }
}
