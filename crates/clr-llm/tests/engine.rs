//! One conversation at a time, against a scripted server on loopback.

#[path = "common/mock.rs"]
#[expect(dead_code, reason = "the tests of the command use the rest")]
mod mock;

use clr_llm::{Budget, Endpoint, Engine, FailureKind, Settings, Stop, Unsolved};
use clr_record::Conversation;
use mock::{Mock, http, never, says, sound_minority};
use serde_json::{Value, json};

fn settings(mock: &Mock) -> Settings {
    let mut settings = Settings::new(Endpoint::new(&mock.url, "toy"), 3);
    settings.rules.m = Some(1);
    settings.limits.retries = 0;
    settings
}

fn start(settings: Settings) -> (Engine, Budget) {
    let budget = Budget::new(&settings.limits);
    (Engine::new(settings).unwrap(), budget)
}

#[tokio::test]
async fn one_conversations_fatal_failure_or_cap_stops_no_other() {
    let mock = Mock::start(|request| {
        if request.prompt().contains("forbidden") {
            http("401 No", "no access")
        } else {
            sound_minority(request)
        }
    });
    let mut limits = settings(&mock).limits;
    let [sound, forbidden] = [(); 2].map(|()| Budget::new(&limits));
    limits.max_calls = Some(2);
    let capped = Budget::new(&limits);
    let engine = Engine::new(settings(&mock)).unwrap();
    let [fine, bad] = ["fine", "forbidden"].map(Conversation::asking);
    let results = tokio::join!(
        engine.solve(&bad, &forbidden),
        engine.solve(&fine, &capped),
        engine.solve(&fine, &sound)
    );

    assert!(matches!(results.0, Err(Unsolved::Failed(said)) if said.kind() == FailureKind::Fatal));
    assert!(matches!(forbidden.bill().stopped, Some(Stop::Fatal(_))));
    assert_eq!(
        results.1.unwrap().decision.outcome.stopped_by,
        Some(clr_decide::StoppedBy::Cap)
    );
    assert_eq!(
        results.2.unwrap().decision.outcome.answer.as_deref(),
        Some("42")
    );
    assert_eq!(
        [&capped, &sound].map(|budget| budget.bill().sampling.calls),
        [2, 3]
    );
}

#[tokio::test]
async fn cancelling_drops_requests_and_frees_their_places() {
    let mock = Mock::start(|request| {
        if request.prompt().contains("hang") {
            never()
        } else {
            sound_minority(request)
        }
    });
    let mut settings = settings(&mock);
    settings.limits.concurrency = 2;
    let other = Budget::new(&settings.limits);
    let (engine, budget) = start(settings);
    let hanging = Conversation::asking("hang");
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            mock.wait_for(2);
            budget.cancel();
        });
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let (engine, hanging, budget) = (&engine, &hanging, &budget);
        scope
            .spawn(move || runtime.block_on(engine.solve(hanging, budget)))
            .join()
            .unwrap()
    });
    assert!(matches!(result, Err(Unsolved::Stopped(Stop::Interrupted))));
    assert_eq!(mock.requests().len(), 2);
    assert!(
        engine
            .solve(&Conversation::asking("fine"), &other)
            .await
            .is_ok()
    );
}

#[tokio::test]
async fn failures_are_typed() {
    for (status, error, kind) in [
        (
            "400 Bad",
            json!({"code": "context_length_exceeded"}),
            FailureKind::Unfit,
        ),
        (
            "400 Bad",
            json!({"message": "over the Context length"}),
            FailureKind::Rejected,
        ),
        (
            "422 Bad",
            json!({"message": "no such field"}),
            FailureKind::Rejected,
        ),
        (
            "503 Busy",
            json!({"message": "no context slots"}),
            FailureKind::Passing,
        ),
    ] {
        let mock = Mock::start(move |_| http(status, json!({"error": error})));
        let (engine, budget) = start(settings(&mock));
        let Err(Unsolved::Failed(failure)) =
            engine.solve(&Conversation::asking("?"), &budget).await
        else {
            panic!("{status} did not fail")
        };
        assert_eq!(
            (failure.kind(), failure.status()),
            (kind, status[..3].parse().ok())
        );
    }
}

#[tokio::test]
async fn earlier_turns_go_along_and_a_schema_puts_the_working_first() {
    let mock = Mock::start(|_| says(r#"{"solution": "", "answer": "move=left", "claims": ["a"]}"#));
    let mut settings = settings(&mock);
    settings.wording.json_schema = true;
    settings.claims = clr_llm::Claims::Inline;
    settings.rules.pattern = Some(r"move=(\w+)".parse().unwrap());
    let (engine, budget) = start(settings);
    let messages = json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Which way?"}]);
    let conversation =
        Conversation::from_request(&json!({"messages": messages}).to_string()).unwrap();
    let decision = engine.solve(&conversation, &budget).await.unwrap().decision;
    assert_eq!(decision.outcome.answer.as_deref(), Some("left"));

    let request = &mock.requests()[0];
    assert!(request.head.starts_with("POST /v1/chat/completions"));
    assert_eq!(
        request.body["messages"][0],
        json!({"role": "system", "content": "Be brief."})
    );
    assert!(request.prompt().contains("Which way?"));
    let schema = &request.body["response_format"]["json_schema"]["schema"];
    assert_eq!(
        (&schema["type"], &schema["required"]),
        (&json!("object"), &json!(["solution", "answer", "claims"]))
    );
}

#[tokio::test]
async fn a_schema_admits_one_verdict_for_each_claim_and_no_other_number() {
    let mock = Mock::start(|request| {
        says(
            match request.body["response_format"]["json_schema"]["name"].as_str() {
                Some("sample") => r#"{"solution": "", "answer": "4", "claims": ["a", "b", "c"]}"#,
                _ => r#"{"analysis": "", "verdicts": {"1": true, "2": false, "3": true}}"#,
            },
        )
    });
    let mut settings = settings(&mock);
    settings.rules.m = Some(5);
    (settings.wording.json_schema, settings.verify) = (true, clr_decide::Verify::All);
    settings.claims = clr_llm::Claims::Inline;
    let (engine, budget) = start(settings);
    let request = json!({"messages": [{"role": "user", "content": "2 + 2?"}]});
    let conversation = Conversation::from_request(&request.to_string()).unwrap();
    engine.solve(&conversation, &budget).await.unwrap();

    let check = mock.requests().pop().unwrap();
    let schema = &check.body["response_format"]["json_schema"]["schema"];
    let admits = |count: &usize| {
        let verdicts: Value = (1..=*count)
            .map(|number| (number.to_string(), true))
            .collect();
        jsonschema::is_valid(schema, &json!({"analysis": "", "verdicts": verdicts}))
    };
    assert_eq!(Vec::from_iter((0..6).filter(admits)), [3]);
}
