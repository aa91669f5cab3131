//! `clr tune`, the replay of its strategies, and the loop through `clr solve`.

use std::{collections::HashMap, fs, sync::Mutex};

use serde_json::{Value, json};
use tempfile::tempdir;

use crate::{
    clr, clr_in,
    mock::{Mock, http, says},
    signals::{accuracy, changed, mean_of, problems},
};

const STORED: &str = "tests/stored/strategy-1.json";

#[test]
fn a_strategy_is_described_keeps_to_its_budget_and_replays_as_reported() {
    let folder = tempdir().unwrap();
    let tune = "tune data/models.jsonl --cost 6 --price judge=0.25 --out @/s.json";
    insta::assert_snapshot!(clr_in(&folder, tune).ends(0, "").out);
    let report = &clr_in(&folder, &format!("{tune} --json")).lines()[0];
    let replayed = clr_in(&folder, "vote data/models.jsonl --strategy @/s.json --json")
        .ends(0, "mean cost")
        .lines();
    for cost in [mean_of(&replayed, "cost"), report["cost"].as_f64().unwrap()] {
        assert!((5.0..6.6).contains(&cost), "{cost}");
    }
    // The report is over other orders and folds. `clr-decide` compares the two order by order.
    let [low, high] = [0, 1].map(|end| report["accuracy_interval"][end].as_f64().unwrap());
    assert!((low..high).contains(&accuracy(&replayed)));

    let text = fs::read_to_string(folder.path().join("s.json")).unwrap();
    fs::write(folder.path().join("s.json"), text.replace("0.25", "0.5")).unwrap();
    clr_in(&folder, "vote data/models.jsonl --strategy @/s.json")
        .ends(1, "does not match its hash");
}

#[test]
fn what_was_not_bought_has_no_say() {
    let folder = tempdir().unwrap();
    let replay = |name: &str| {
        clr_in(
            &folder,
            &format!("vote {name} --strategy {STORED} --json --audit"),
        )
        .ends(0, "")
        .lines()
    };
    let before = replay("data/models.jsonl");
    let mut spoiled = 0;
    changed(&folder, "spoiled", |place, index, sample| {
        match before[place]["used"]
            .as_array()
            .unwrap()
            .iter()
            .position(|used| used == index)
        {
            None => {
                *sample = json!({"answer": "0", "generator": sample["generator"], "cost": 99, "signals": {"judge": 10}})
            }
            Some(nth) if before[place]["trajectories"][nth]["signals"]["judge"].is_null() => {
                sample["signals"]["judge"] = 1.into();
                spoiled += 1;
            }
            Some(_) => {}
        }
    });
    assert!(spoiled > 0);
    assert_eq!(replay("@/spoiled"), before);
}

#[test]
fn a_simple_approach_is_written_where_it_is_not_beaten_and_bad_goals_are_refused() {
    let folder = tempdir().unwrap();
    let tune = |flags: &str| {
        clr_in(
            &folder,
            &format!("tune data/models.jsonl --out @/s.json {flags}"),
        )
    };
    assert!(
        tune("--cost 1")
            .ends(0, "has no price")
            .out
            .contains("fails the gate")
    );
    assert_eq!(
        clr_in(&folder, "vote data/models.jsonl --strategy @/s.json --json").lines()[0]["used"],
        json!([0])
    );
    changed(&folder, "gaps", |_, _, sample| {
        sample["cost"] = (sample["generator"] == "small").then_some(0.5).into()
    });
    clr_in(&folder, "tune @/gaps --cost 1 --out @/s.json").ends(0, "generator with no `cost`");
    tune("--cost 0.5").ends(1, "below the cheapest sample");
    tune("--cost 5 --price jugde=1").ends(1, "no generator or signal");
    tune("--accuracy 99.9%").ends(1, "no budget reaches");
    let [modest, high] = ["0.7", "0.85"].map(|goal| {
        tune(&format!("--json --accuracy {goal}"))
            .ends(0, "")
            .lines()
            .remove(0)
    });
    assert!(high["accuracy"].as_f64() >= Some(0.85) && modest["accuracy"].as_f64() >= Some(0.7));
    assert!(modest["cost"].as_f64() < high["cost"].as_f64());
    clr(&format!("vote data/example.jsonl --strategy {STORED}"), "")
        .ends(1, "no sample is from a generator");
}

/// Gives each generator's bundled samples in turn, and scores them as the file does.
pub(crate) fn models() -> Mock {
    let problems = problems();
    let drawn = Mutex::new(HashMap::new());
    Mock::start(move |request| {
        if let Some(reply) = request.body["reply"].as_str() {
            return http(
                "200 OK",
                json!({"score": reply.split(' ').next().unwrap().parse::<f64>().unwrap()}),
            );
        }
        let place: usize = request.prompt().lines().next().unwrap().parse().unwrap();
        let model = &request.body["model"];
        let mut drawn = drawn.lock().unwrap();
        let nth: &mut usize = drawn.entry((place, model.to_string())).or_default();
        let own = problems[place]["trajectories"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|sample| sample["generator"] == *model);
        let sample = own.cycle().nth(*nth).unwrap();
        *nth += 1;
        says(&format!(
            "{} \\boxed{{{}}}",
            sample["signals"]["judge"],
            sample["answer"].as_str().unwrap()
        ))
    })
}

#[test]
fn a_live_strategy_buys_just_what_its_replay_does() {
    let folder = tempdir().unwrap();
    let question = |(place, problem): (usize, &Value)| {
        json!({"id": place, "problem": place.to_string(), "gold": problem["gold"], "subject": problem["subject"]}).to_string() + "\n"
    };
    fs::write(
        folder.path().join("q"),
        problems()
            .iter()
            .take(240)
            .enumerate()
            .map(question)
            .collect::<String>(),
    )
    .unwrap();
    let solve = |mock: &Mock, flags: &str| {
        let sources = format!(
            "--generator small={0},price=1 --generator large={0},price=8 --scorer judge={0}",
            mock.url
        );
        let mut lines = clr_in(
            &folder,
            &format!("solve @/q {sources} --verify none --concurrency 1 --json {flags}"),
        )
        .ends(0, "240 solved")
        .lines();
        lines.sort_by_key(|line| line["id"].as_str().unwrap().parse::<usize>().unwrap());
        lines
    };
    solve(&models(), "--k 3 --out @/all");
    clr_in(&folder, "eval @/all --by subject --no-frontier").ends(0, "");
    let tuned = clr_in(
        &folder,
        "tune @/all --cost 4 --price judge=0.25 --out @/s.json",
    )
    .ends(0, "");
    assert!(
        tuned.out.contains("passes the gate") && tuned.out.contains("buy judge"),
        "{}",
        tuned.out
    );

    let mock = models();
    let live = solve(&mock, "--strategy @/s.json --out @/live");
    let replayed = clr_in(&folder, "vote @/all --strategy @/s.json --json").lines();
    for (live, replayed) in live.iter().zip(&replayed) {
        for field in ["answer", "cost", "confidence", "stopped_by"] {
            assert_eq!(live[field], replayed[field], "{field}: {live}");
        }
    }
    let price = |body: &Value| match body["model"].as_str() {
        Some("small") => 1.0,
        Some(_) => 8.0,
        None => 0.25,
    };
    let paid: f64 = mock
        .requests()
        .iter()
        .map(|request| price(&request.body))
        .sum();
    assert!((paid - 240.0 * mean_of(&replayed, "cost")).abs() < 1e-6);
    assert_eq!(
        clr_in(&folder, "vote @/live --strategy @/s.json --json").lines(),
        live
    );
    clr_in(
        &folder,
        "solve --question 1 --base-url http://127.0.0.1:1 --model x --strategy @/s.json",
    )
    .ends(1, "needs a scorer");
}

/// The report of tuning `name` at this `cost`, and the mean cost of the strategy's replay.
fn tuned_and_replayed(folder: &tempfile::TempDir, name: &str, cost: f64) -> (Value, f64) {
    let report = clr_in(
        folder,
        &format!("tune @/{name} --cost {cost} --json --out @/s.json"),
    )
    .ends(0, "")
    .lines()
    .remove(0);
    let replayed = clr_in(folder, &format!("vote @/{name} --strategy @/s.json --json"))
        .ends(0, "")
        .lines();
    (report, mean_of(&replayed, "cost"))
}

#[test]
fn a_budget_between_two_generators_is_spent_on_a_share_of_each() {
    let folder = tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let problem = |id: usize| {
        let mut sample = |name: &str, cost: u8, skill: f64| json!({"generator": name, "cost": cost, "answer": if rng.f64() < skill { 0 } else { rng.u8(1..) }});
        format!(
            "{}\n",
            json!({"id": id, "gold": 0, "trajectories": [sample("small", 4, 0.3), sample("large", 10, 0.9)]})
        )
    };
    fs::write(
        folder.path().join("in"),
        (0..500).map(problem).collect::<String>(),
    )
    .unwrap();
    let (report, replayed) = tuned_and_replayed(&folder, "in", 9.0);
    assert_eq!(report["winner"], "split");
    assert!(
        (report["accuracy"].as_f64().unwrap() - 0.8).abs() < 0.04 && (replayed - 9.0).abs() < 0.3,
        "{report}"
    );
}

#[test]
fn a_generator_that_few_problems_have_is_not_counted_on() {
    let folder = tempdir().unwrap();
    for renamed in [&["large"][..], &["small", "large"]] {
        changed(&folder, "dated", |place, _, sample| {
            if renamed.iter().any(|name| sample["generator"] == *name) {
                *sample = json!({"answer": sample["answer"], "generator": format!("model-{}", place % 2)});
            }
        });
        let (report, replayed) = tuned_and_replayed(&folder, "dated", 3.0);
        assert!(
            (report["cost"].as_f64().unwrap() - replayed).abs() < 0.25,
            "{replayed}: {report}"
        );
    }
    changed(&folder, "numbered", |place, index, sample| {
        sample["generator"] = format!("run-{place}-{index}").into()
    });
    clr_in(&folder, "tune @/numbered --cost 3 --out @/s.json")
        .ends(1, "no `generator` is in most of the problems");
}

#[test]
fn a_likely_gain_is_written_and_a_larger_budget_gives_no_less() {
    let tune = |budget: u8| {
        let tune = format!(
            "tune data/graded.jsonl --cost {budget} --price verdicts=0.5 --json --out /dev/null"
        );
        clr(&tune, "").ends(0, "").lines().remove(0)
    };
    let reports = [2, 3, 4, 6, 8, 12].map(tune);
    let accuracies = reports
        .each_ref()
        .map(|own| own["accuracy"].as_f64().unwrap());
    assert!(accuracies.is_sorted(), "{accuracies:?}");
    assert!(
        reports
            .iter()
            .any(|own| own["gate"] == "fail" && own["winner"] == "learned"),
        "{reports:?}"
    );
}
