//! The problems file, read and written. All data is invented.

use clr_record::{Ending, ErrorKind, Problem, Reply, Sample};
use serde_json::{Value, json};

#[test]
fn a_line_as_solve_writes_it_comes_back_byte_for_byte() {
    let line = concat!(
        r#"{"clr_format":1,"clr_m":2,"id":"sum","problem":"2 + 3?","gold":"5","trajectories":["#,
        r#"{"answer":"5","text":"So 5","tokens":20,"finish_reason":"stop","claims":[{"text":"a","verdict":1.0},"#,
        r#"{"text":"b"}],"verdicts":[1.0,null],"fallback":"no_verdicts"},"#,
        r#"{"answer":"6","text":"6","tokens":1,"finish_reason":null,"claims":[],"fallback":"no_claims"}]}"#
    );
    let problem = Problem::parse(line).unwrap();
    assert_eq!(serde_json::to_string(&problem).unwrap(), line);
    assert_eq!(problem.samples[0].verdicts_by_claim(), [Some(1.0), None]);
    assert_eq!(problem.samples[1].verdicts, None);
}

#[test]
fn a_reply_that_lacks_most_log_probs_has_no_signal_from_them() {
    let mut reply = Reply::default();
    reply.log_probs = vec![-0.01, f32::NAN, -9999.0, f32::NEG_INFINITY];
    assert!(Sample::measuring(&reply, None).signals.is_empty());
}

#[test]
fn every_field_of_a_sample_survives_without_its_words() {
    let mut reply = Reply::new("cut");
    reply.finish_reason = Some("MAX_TOKENS".into());
    reply.log_probs = vec![-1.0, f32::NAN, -9999.0, -2.0];
    let mut sample = Sample::measuring(&reply, Some("7".into()));
    assert_eq!(
        (sample.length, sample.mean_log_prob, sample.ending),
        (4, Some(-1.5), Ending::CutOff)
    );
    sample.embeddings = vec![vec![0.1, 0.2]];
    sample.correct = Some(false);
    sample.set_verdicts([None]);
    let problem = Problem::new(vec![sample, Sample::measuring(&Reply::failed(), None)]);
    let line = serde_json::to_string(&problem).unwrap();
    assert_eq!(Problem::parse(&line).unwrap(), problem);
}

#[test]
fn text_and_values_read_alike() {
    let value = json!({"id": 7, "gold": " ", "other": [1], "trajectories": [
        {"text": "so 4", "claims": [{"verdict": true, "text": {}}, {"verdict": "0,5"}], "fallback": [1]},
        {"text": "so 4", "answer": null, "correct": 1},
        {"answer": 0.25, "tokens": "12", "finish_reason": null},
    ]});
    let fields = value
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, field)| (name.as_str(), field));
    let problem = Problem::from_fields(fields).unwrap();
    assert_eq!(problem, Problem::parse(&value.to_string()).unwrap());
    let answers: Value = problem
        .samples
        .iter()
        .map(|sample| sample.answer.clone())
        .collect();
    assert_eq!(answers, json!([null, null, "0.25"]));
    let is_unread = |at: usize| problem.samples[at].reading.basis == clr_answers::Basis::Unread;
    assert_eq!([0, 1, 2].map(is_unread), [true, false, false]);
    assert_eq!(problem.samples[0].verdicts, Some(vec![1.0, 0.5]));
    assert!(problem.gold.is_none() && problem.samples[0].unchecked.is_empty());
}

#[test]
fn faults_have_a_kind_a_source_and_a_place() {
    for (line, kind, words) in [
        (
            r#"{"trajectories": [{}, {"correct": 2}]}"#,
            ErrorKind::Invalid,
            "trajectory 1: `correct`",
        ),
        (
            r#"{"trajectories": [{"answer": 1, "answer": 2}]}"#,
            ErrorKind::Invalid,
            "duplicate field `answer`",
        ),
        (
            r#"{"clr_format": 2, "trajectories": []}"#,
            ErrorKind::Invalid,
            "needs a newer clr",
        ),
        (
            r#"{"trajectories": [{"#,
            ErrorKind::Malformed,
            "ends too early",
        ),
    ] {
        let error = Problem::parse(line).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{error}"
        );
        assert!(std::error::Error::source(&error).is_some());
    }
}

#[test]
fn signals_generators_costs_and_fields_are_read_and_written() {
    let line = r#"{"id": "a", "level": 3, "tags": [1], "trajectories": [
{"answer": "1", "generator": "small", "cost": 0.5, "signals": {"prm": [0.9, null], "rm": -3.1, "judge": true, "lost": null}},
{"answer": "2", "cost": {"usd": 1}, "signals": {"rm": 2, "note": "words"}}]}"#;
    let read = |line: &str| Problem::parse(line).unwrap();
    let problem = read(line);
    let [first, second] = &problem.samples[..] else {
        panic!()
    };
    assert_eq!(
        serde_json::to_value(&first.signals).unwrap(),
        serde_json::json!({"judge": 1.0, "prm": [0.9], "rm": -3.1})
    );
    assert_eq!(
        (
            first.generator.as_deref(),
            first.cost,
            problem.field("Level")
        ),
        (Some("small"), Some(0.5), Some("3"))
    );
    assert!(
        second.misshapen.is_some() && second.cost.is_none() && second.signals.get("rm").is_some()
    );
    let again = read(&serde_json::to_string(&problem).unwrap());
    assert_eq!((&again.samples[0], &again.fields), (first, &problem.fields));
}

#[test]
fn log_probs_give_their_four_signals() {
    // A stretch of 1,024 doubtful tokens, of which the last window holds 512.
    let log_prob = |place: usize| {
        if (1000..2024).contains(&place) {
            -2.0
        } else {
            -1.0
        }
    };
    let token = |place| serde_json::json!({"logprob": log_prob(place), "top_logprobs": [{"logprob": -1.0}, {"logprob": -5.0}, {"logprob": -9999.0}]});
    let choices = serde_json::json!([{"message": {"content": "x"}, "logprobs": {"content": (0..3560).map(token).collect::<Vec<_>>()}}]);
    let reply = clr_record::Reply::all_in(&choices, &serde_json::Value::Null)
        .unwrap()
        .remove(0);
    let signals = clr_record::Sample::measuring(&reply, None).signals;
    for (name, expected) in [
        ("mean", -1.0 - 1024.0 / 3560.0),
        ("tail", -1.25),
        ("lowest-window", -1.5),
        ("certainty", 3.0),
    ] {
        let value = signals.get(&format!("logprob:{name}")).unwrap().values()[0];
        assert!((value - expected).abs() < 1e-9, "{name}: {value}");
    }
}
