//! What a vote costs at the server's defaults, in calls and in time.

use std::path::Path;

use anyhow::Result;
use clr_decide::{Delivery, Drawing, Procedure, Purchase, Verify};
use clr_methods::numbers::mean;
use clr_record::{Problem, Sample};
use clr_vote::EarlyStop;

use super::percent;

const K: usize = 8;
/// The server's default where samples are only counted.
const STOP_AT: f64 = 0.8;
const ORDERS: usize = 20;

const POOLS: [&str; 4] = [
    "gsm8k-qwen",
    "math500-qwen",
    "gpqa-unscored",
    "aime-unscored",
];

const HEAD: &str = "### What a vote costs\n\n\
The server's own rule for stopping is run on up to 8 recorded answers of each problem, in 20 random orders. A sample takes as long as it has \
tokens. The wait is the mean time of a vote over the mean time of one sample. A call counts once it is sent, even if the vote ends without it.\n\n\
| Pool | One sample | The vote | Calls | Wait | With `--first 8`: the vote, wait | All 8: the vote, wait |\n|---|---|---|---|---|---|---|\n";

/// Of one vote, or the means of many.
struct Cost {
    right: f64,
    calls: f64,
    wait: f64,
}

/// A sample that is on its way.
struct Sent {
    purchase: Purchase,
    at: usize,
}

/// Delivers `samples` to a run at the times when they would come.
fn serve(procedure: &Procedure, samples: &[&Sample]) -> Result<Cost> {
    let mut run = procedure.start();
    let (mut out, mut now, mut calls, mut slowest) = (Vec::new(), 0, 0, None);
    let time_of = |sent: &Sent| samples[sent.purchase.sample()].length;
    loop {
        for purchase in run.purchases()? {
            calls += 1;
            out.push(Sent { purchase, at: now });
        }
        let patience = slowest.map(|slowest| clr_decide::Run::PATIENCE as usize * slowest);
        let late_at = |sent: &Sent| {
            patience.filter(|&own| own < time_of(sent) && run.is_due(sent.purchase.sample()))
        };
        let event_of = |sent: &Sent| sent.at + late_at(sent).unwrap_or(time_of(sent));
        let next = (0..out.len()).min_by_key(|&place| event_of(&out[place]));
        let Some(next) = next.filter(|_| !run.is_done()) else {
            break;
        };
        now = now.max(event_of(&out[next]));
        if late_at(&out[next]).is_some() {
            run.mark_late(out[next].purchase.sample());
        } else {
            let Sent { purchase, .. } = out.remove(next);
            let sample = samples[purchase.sample()].clone();
            slowest = slowest.max(Some(sample.length));
            run.deliver(purchase, Delivery::Sample(sample.into()))?;
        }
    }
    let decision = run.finish()?;
    let served = samples[decision.ordered_as[decision.shown]];
    Ok(Cost {
        right: (served.correct == Some(true)).into(),
        calls: calls.into(),
        wait: now as f64,
    })
}

fn measure(problems: &[Problem], k: usize, drawing: Drawing) -> Result<Cost> {
    let mut procedure = Procedure::new(k);
    (procedure.drawing, procedure.verify, procedure.caller_waits) = (drawing, Verify::None, true);
    let (mut rng, mut costs) = (fastrand::Rng::with_seed(0), Vec::new());
    for problem in problems {
        let mut samples: Vec<&Sample> = problem.samples.iter().collect();
        for _ in 0..ORDERS {
            rng.shuffle(&mut samples);
            costs.push(serve(&procedure, &samples)?);
        }
    }
    let one = mean(
        problems
            .iter()
            .map(|own| mean(own.samples.iter().map(|own| own.length as f64))),
    );
    let mean_of = |part: fn(&Cost) -> f64| mean(costs.iter().map(part));
    Ok(Cost {
        right: mean_of(|cost| cost.right),
        calls: mean_of(|cost| cost.calls),
        wait: mean_of(|cost| cost.wait) / one,
    })
}

pub(super) fn table(folder: &Path) -> Result<String> {
    let mut table = String::from(HEAD);
    let rule = EarlyStop::new(STOP_AT)?;
    for name in POOLS {
        let path = folder.join(format!("{name}.jsonl"));
        if !path.is_file() {
            continue;
        }
        let lines = std::fs::read_to_string(path)?;
        let mut problems: Vec<Problem> = lines
            .lines()
            .map(Problem::parse)
            .collect::<Result<_, _>>()?;
        let samples = problems.iter_mut().flat_map(|own| &mut own.samples);
        samples.for_each(|sample| sample.verdicts = None);
        let share_right = |own: &Problem| {
            mean(
                own.samples
                    .iter()
                    .map(|own| (own.correct == Some(true)).into()),
            )
        };
        let one = percent(mean(problems.iter().map(share_right)));
        let Cost { right, calls, wait } = measure(&problems, K, Drawing::Doubling(rule))?;
        let at_once = measure(&problems, K, Drawing::Doubling(rule.with_first_round(K)))?;
        let all = measure(&problems, K, Drawing::All)?;
        let [right, right_at_once, right_of_all] = [right, at_once.right, all.right].map(percent);
        table += &format!(
            "| `{name}` | {one} | {right} | {calls:.2} | {wait:.2} | {right_at_once}, {:.2} | {right_of_all}, {:.2} |\n",
            at_once.wait, all.wait
        );
    }
    Ok(table)
}
