//! The vote with no flags, on whole replies, beside one sample.

use std::{collections::BTreeSet, fs, path::Path};

use anyhow::{Context, Result};
use clr_decide::{Decider, Method, Preparation, Prepared, Rules};
use clr_methods::{Questions, numbers::mean};
use clr_record::Problem;
use serde_json::{Map, Value, json};

use super::{files_in, percent, points};

const FOLDERS: [&str; 5] = ["free", "field", "votes", "signals", "self"];
const GROUP: usize = 8;
/// What a sample keeps besides its reply. The grade is read only after the vote.
const KEPT: [&str; 3] = ["tokens", "generator", "correct"];
/// The pool in which each two generators also vote alone.
const POOL_OF_PAIRS: &str = "mmlupro-8models";

const HEAD: &str = "### The default vote against one sample\n\n\
Each problem's samples are cut, in file order, into whole groups of 8, or taken whole if they are fewer. Each sample is given as a whole \
reply, with its length and its generator where the pool has them, and with no verdict or signal. The vote has no flags, but for the last \
two columns. Where a pool has only the final answers, those are the replies, so a bare `0.5` does not join `1/2`. The interval of the gain \
is over problems, by the normal approximation. A merged answer that no sample gave is graded by the gold answer.\n\n\
One sample is the mean over those groups. So it differs from the tables above where problems have unequal numbers of samples, where samples \
are left over, or where a reply is graded whole.\n\n\
| Pool | Votes | One sample | The vote | Its gain (95%) | With `--exact` | With `--merge-fields` |\n|---|---|---|---|---|---|---|\n";

const FOOT: &str = "\n\
- The gain from `outputs` is optimistic, since the inputs that the programs were run on are among those that grade them.\n\
- The gains on code come from pools of old models or of many models, and do not carry over to one modern model. On a pool of one model of \
2024, one sample was right 70.6% of the time, a vote on the code 71.6% and a vote on `outputs` 75.4%. For two stronger models the figures \
were 53.9, 53.2 and 54.0. They were measured with version 0.1.0 and a script, on pools that this report does not have.\n\
- `humaneval-code` is from github.com/terryyz/ice-score (4e45c6d, MIT), `code-manymodels` from github.com/the-crypt-keeper/can-ai-code \
(aa5a2f6, MIT), `entities-json` and `intents-json` from github.com/stephenleo/llm-structured-output-benchmarks (8090959, Apache-2.0), \
`tau-airline` from github.com/sierra-research/tau-bench (59a200c, MIT), and `mqm-ted` from github.com/google/wmt-mqm-human-evaluation \
(7fadea2, Apache-2.0). A translation counts as right if the source's translators found no major error in it.\n";

/// A problem as it was recorded.
#[derive(serde::Deserialize)]
struct Recorded {
    gold: Option<Value>,
    trajectories: Vec<Map<String, Value>>,
}

/// One vote: the place of its problem, and its line of a problems file.
struct Group {
    problem: usize,
    line: String,
}

fn read(path: &Path) -> Result<Vec<Recorded>> {
    let read = || -> Result<_> {
        let lines = fs::read_to_string(path)?;
        Ok(lines
            .lines()
            .map(serde_json::from_str)
            .collect::<Result<_, _>>()?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn as_a_reply(sample: &Map<String, Value>, kept: &[&str]) -> Value {
    let mut reply = sample.clone();
    reply.retain(|name, _| kept.contains(&name.as_str()));
    let text = match sample.get("text").or(sample.get("answer")) {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(value) => value.to_string(),
    };
    reply.insert("text".into(), text.into());
    reply.into()
}

/// `reply` gives each sample that takes part.
fn groups(
    problems: &[Recorded],
    reply: impl Fn(&Map<String, Value>) -> Option<Value>,
) -> Vec<Group> {
    let mut groups = Vec::new();
    for (problem, Recorded { gold, trajectories }) in problems.iter().enumerate() {
        let replies: Vec<Value> = trajectories.iter().filter_map(&reply).collect();
        for replies in replies.chunks_exact(replies.len().clamp(1, GROUP)) {
            let line = json!({"gold": gold, "trajectories": replies}).to_string();
            groups.push(Group { problem, line });
        }
    }
    groups
}

/// How the vote and one sample did, as shares of right answers.
struct Measure {
    votes: usize,
    one: f64,
    vote: f64,
    gain: [f64; 2],
    has_fields: bool,
}

fn measure(groups: &[Group], rules: &Rules) -> Result<Measure> {
    let mut preparation = Preparation::new(rules);
    preparation.grade = true;
    let decider = Decider::new(Method::Clr);
    let (mut pools, mut grades, mut with_fields) = (Vec::new(), Vec::new(), 0);
    for group in groups {
        let prepared: Prepared = preparation.prepare(Problem::parse(&group.line)?)?;
        let outcome = decider.decide(&prepared)?;
        let one = mean(prepared.pool.samples().iter().map(|own| own.correct.into()));
        grades.push([one, prepared.is_right(&outcome).into()]);
        with_fields += usize::from(!outcome.fields.is_empty());
        let mut pool = prepared.pool;
        pool.set_question(group.problem as u64);
        pools.push(pool);
    }
    let gains = grades.iter().map(|[one, vote]| vote - one);
    Ok(Measure {
        votes: groups.len(),
        one: mean(grades.iter().map(|&[one, _]| one)),
        vote: mean(grades.iter().map(|&[_, vote]| vote)),
        gain: Questions::of(pools.iter()).mean_interval(gains).1,
        has_fields: 2 * with_fields > groups.len(),
    })
}

/// The two generators whose vote loses most to one sample of theirs, and their groups.
fn worst_pair(problems: &[Recorded]) -> Result<Option<Vec<Group>>> {
    let generator = |sample: &Map<String, Value>| sample.get("generator").map(Value::to_string);
    let samples = problems.iter().flat_map(|own| &own.trajectories);
    let generators: BTreeSet<_> = samples.map(generator).collect();
    let mut pairs = Vec::new();
    for (a, b) in generators
        .iter()
        .flat_map(|a| generators.range(..a.clone()).map(move |b| (a, b)))
    {
        let groups = groups(problems, |sample| {
            [a, b]
                .contains(&&generator(sample))
                .then(|| as_a_reply(sample, &KEPT))
        });
        let Measure { one, vote, .. } = measure(&groups, &Rules::default())?;
        pairs.push((vote - one, groups));
    }
    let worst = pairs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(worst.map(|(_, groups)| groups))
}

/// The rows of one pool, each by its name.
fn rows_of(name: &str, problems: &[Recorded]) -> Result<Vec<(String, Vec<Group>)>> {
    let keeping = |kept: &[&str]| groups(problems, |sample| Some(as_a_reply(sample, kept)));
    let mut rows = vec![(format!("`{name}`"), keeping(&KEPT))];
    let mut samples = problems.iter().flat_map(|own| &own.trajectories);
    if samples.any(|sample| sample.contains_key("outputs")) {
        let kept = [&KEPT[..], &["outputs"]].concat();
        rows.push((format!("`{name}`, with `outputs`"), keeping(&kept)));
    }
    if name == POOL_OF_PAIRS {
        let name = format!("`{name}`, the worst pair of models");
        rows.extend(worst_pair(problems)?.map(|groups| (name, groups)));
    }
    Ok(rows)
}

pub(super) fn table(data: &Path) -> Result<String> {
    let [mut exact, mut merging] = [Rules::default(), Rules::default()];
    exact.exact = true;
    merging.merge_fields = true;
    let mut table = String::from(HEAD);
    let folders = FOLDERS.map(|name| data.join(name));
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        for path in files_in(folder)? {
            let problems = read(&path)?;
            let has_gold = problems.iter().all(|own| own.gold.is_some());
            let pool = path.file_stem().unwrap_or_default().to_string_lossy();
            for (name, groups) in rows_of(&pool, &problems)? {
                let plain = measure(&groups, &Rules::default())?;
                let with = |rules| measure(&groups, rules).map(|own| percent(own.vote));
                let merged = (plain.has_fields && has_gold).then(|| with(&merging));
                let (one, vote, gain) =
                    (percent(plain.one), percent(plain.vote), points(plain.gain));
                table += &format!(
                    "| {name} | {} | {one} | {vote} | {gain} | {} | {} |\n",
                    plain.votes,
                    with(&exact)?,
                    merged.transpose()?.unwrap_or("-".into())
                );
            }
        }
    }
    Ok(table + FOOT)
}
