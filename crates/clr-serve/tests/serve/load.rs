//! One request does not hold up another, or take more than its share of memory.

use std::{io::Write, net::TcpStream};

use super::*;

#[test]
fn long_log_probs_take_the_room_of_their_text_and_come_back_whole() {
    let token = json!({"token": "} \"logprobs\": [\\", "logprob": -0.5, "bytes": [1, 2]});
    let mut listed = token.clone();
    listed["top_logprobs"] = vec![token; 20].into();
    let log_probs = json!({"content": vec![listed; 500]});
    let reply = json!({"choices": [{"message": {"content": "yes"}, "logprobs": log_probs}]});
    let size = reply.to_string().len();
    let mock = Mock::start(move |_| http("200 OK", format!("{reply:#}")));
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let (client, _server) = serve_route(
        &mock,
        // Two replies fit, as they are indented, and not their trees.
        |_, options| options.max_memory_bytes = 10 * size,
        |route| route.log = Some(log.clone()),
    );
    let whole = client.chat(json!({"logprobs": true})).json();
    assert!(whole["clr"]["votes"] == 2 && whole["choices"][0]["logprobs"] == log_probs);
    let events = client
        .chat(json!({"logprobs": true, "stream": true, "clr": {"vote": "always"}}))
        .events();
    assert!(events[1]["choices"][0]["logprobs"] == log_probs);
    soon(|| {
        std::fs::read_to_string(&log)
            .unwrap()
            .contains(r#""logprob:certainty":0.5"#)
    });
    soon(|| metric(&client, "clr_memory_bytes") == 0);
}

#[test]
fn what_can_never_fit_gets_a_413_and_what_is_only_announced_takes_no_room() {
    let mock = Mock::start(yes);
    let (client, _server) = serve_with(&mock, |_, options| options.max_memory_bytes = 4 << 20);
    let announce = |_| {
        let mut stream = TcpStream::connect(&client.0).unwrap();
        write!(
            stream,
            "{CHAT} HTTP/1.1\r\n{JSON}\r\ncontent-length: 1000000\r\n\r\n{{"
        )
        .unwrap();
        stream
    };
    let _idle = Vec::from_iter((0..8).map(announce));
    soon(|| metric(&client, "clr_requests_in_flight") == 9);
    for (fields, status) in [
        (json!({"padding": "x".repeat(1_000_000)}), 200),
        (json!({"padding": "x".repeat(2_000_000)}), 413),
        (json!({"messages": vec![json!({}); 10_000]}), 413),
    ] {
        let answer = client.chat(fields);
        assert_eq!(
            (answer.status, answer.header("retry-after")),
            (status, None)
        );
    }
}

#[test]
fn a_large_vote_that_blocks_its_thread_holds_up_no_other() {
    let (entered, has_entered) = std::sync::mpsc::channel();
    let gate = std::sync::Arc::new(std::sync::Mutex::new(()));
    let closed = gate.lock().unwrap();
    let mock = Mock::start(|request| {
        says(&"word".repeat(request.body["words"].as_u64().unwrap() as usize))
    });
    let (client, _server) = serve_with(&mock, |settings, _| {
        let gate = gate.clone();
        settings
            .scorers
            .push(clr_llm::Scorer::function("work", move |given| {
                if given.reply.len() > 100 {
                    entered.send(()).unwrap();
                    drop(gate.lock());
                }
                async { Ok(Default::default()) }
            }));
    });
    let large = client.open(CHAT, JSON, &asking(json!({"words": 20_000})));
    has_entered.recv().unwrap();
    let small = client.open(CHAT, JSON, &asking(json!({"words": 1})));
    small
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let has_an_answer = small.peek(&mut [0]).is_ok();
    drop(closed);
    assert!(has_an_answer);
    assert_eq!([small, large].map(|own| Answer::read(own).status), [200; 2]);
}

#[test]
fn a_log_that_is_locked_holds_up_no_vote_and_loses_no_line() {
    let mock = Mock::start(yes);
    let log = tempfile::NamedTempFile::new().unwrap();
    let (client, _server) = serve_route(
        &mock,
        |_, _| (),
        |route| route.log = Some(log.path().into()),
    );
    log.as_file().lock().unwrap();
    for _ in 0..3 {
        assert_eq!(client.chat(json!({})).status, 200);
    }
    log.as_file().unlock().unwrap();
    soon(|| std::fs::read_to_string(&log).unwrap().lines().count() == 3);
}

#[cfg(unix)]
#[test]
fn a_log_on_a_pipe_with_no_reader_holds_up_no_vote_and_lets_the_runtime_end() {
    let (mock, folder) = (Mock::start(yes), tempfile::tempdir().unwrap());
    let pipe = folder.path().join("log");
    let made = std::process::Command::new("mkfifo").arg(&pipe).status();
    assert!(made.unwrap().success());
    let (client, server) = serve_route(&mock, |_, _| (), |route| route.log = Some(pipe.clone()));
    // More than a pipe holds.
    let long = json!({"messages": [{"role": "user", "content": "word ".repeat(20_000)}]});
    for _ in 0..3 {
        assert_eq!(client.chat(long.clone()).status, 200);
    }
    let stopping = std::thread::spawn(|| drop(server));
    soon(|| stopping.is_finished());
}
