//! `--config`: routes, their keys, and loading them again.
#![cfg(unix)]

use std::{fs, sync::Mutex, sync::mpsc};

use super::*;
use crate::{clr_in, mock::*};

const KEY: &str = "invented-upstream-key-0123456789";

impl Served {
    fn health(&self) -> Value {
        self.send("GET /health", JSON, "").json()
    }

    fn write_config(&self, config: &str) {
        fs::write(self.folder.path().join("clr.toml"), config).unwrap();
    }

    /// Sends SIGHUP, after which the server must say the `expected` words about its routes.
    #[track_caller]
    fn reload(&mut self, expected: &str) {
        self.signal("HUP");
        // Byte by byte, so that nothing after that line is lost.
        let mut lines = BufReader::with_capacity(1, self.child.stderr.as_mut().unwrap()).lines();
        let line =
            lines.find_map(|line| Some(line.unwrap()).filter(|line| line.contains("routes")));
        assert!(line.as_ref().unwrap().contains(expected), "{line:?}");
    }
}

fn calls(served: &Served, route: &str) -> Value {
    served.ask(route, json!({})).json()["clr"]["calls"].take()
}

#[test]
fn a_route_comes_before_flags_and_those_before_the_environment_and_the_top_of_the_file() {
    let mock = Mock::start(|_| says("yes"));
    let config = "k = 3\nadaptive = false\n[routes.own]\nk = 7\n[routes.chat]\n[routes.quick]\nno_adaptive = false";
    for (flags, variables, expected) in [
        ("", &[][..], 3),
        ("", &[("CLR_SERVE_K", "4")], 4),
        ("--k 5", &[("CLR_SERVE_K", "4")], 5),
    ] {
        let served = Served::with_config(&mock, config, flags, variables);
        let found = ["own", "chat", "default", "quick"].map(|route| calls(&served, route));
        assert_eq!(found, [7, expected, expected, 2]);
        // A route may be named like the start of a path.
        let plain = served.post("/chat/completions", &asking(json!({})).parse().unwrap());
        assert_eq!(plain.json()["clr"]["calls"], expected);
    }
}

#[test]
fn a_request_takes_the_keys_of_the_file_within_its_route_s_caps() {
    let mock = Mock::start(|_| says("yes"));
    let config = "[routes.a]\nk = 6\nmax_question_calls = 5";
    let served = Served::with_config(&mock, config, "", &[]);
    let ask = |options| served.ask("a", json!({"clr": options}));
    for (options, expected) in [
        (json!({"no_adaptive": true, "k": 4}), 4),
        (json!({"adaptive": false, "max_question_calls": 3}), 3),
        (json!({"adaptive": false, "max_question_calls": 99}), 5),
        (json!({"min_share": 0.5, "choices": null}), 2),
    ] {
        assert_eq!(ask(options).json()["clr"]["calls"], expected);
    }
    for name in ["base_url", "log", "pattern", "api_key_env", "kk"] {
        let refused = ask(json!({name: "x"}));
        assert!(
            refused.status == 400 && refused.body.contains(name),
            "{name}"
        );
    }
    assert_eq!(
        [
            ask(json!({"k": 7})).status,
            ask(json!({"shadow": 2})).status
        ],
        [400; 2]
    );
}

#[test]
fn a_file_as_people_type_it_gives_the_same_route() {
    let mock = Mock::start(|_| says("a, b"));
    let rules = |config: &str| {
        let served = Served::with_config(&mock, config, "", &[]);
        served.health()["routes"]["r"].take()
    };
    let clean =
        rules("[routes.r]\nk = 4\nchoices = ['a', 'b']\nignore_field = ['x']\nshadow = 1.0");
    for typed in [
        "\u{feff}# Ours\r\n[routes.r]\r\nK = '4'\r\nmax_tokens = 1_000\r\nchoices = 'a, b'\r\nignore-field = 'x'\r\nshadow = 1\r\n",
        "routes.r = { k = 4, choices = ['a', 'b'], ignore_field = 'x', shadow = 1e0 }",
    ] {
        assert_eq!(rules(typed), clean);
    }
    assert_eq!(
        rules("[routes.r]\nchoices = ['a, b', 'c']")["rules"]["choices"],
        json!(["a, b", "c"])
    );
}

#[test]
fn a_fault_in_the_file_names_its_line_and_shows_no_key() {
    let folder = tempdir().unwrap();
    for (config, expected) in [
        (
            "k = 2\n\n[routes.a]\nkk = 3",
            "clr.toml, line 4: unknown key `kk`",
        ),
        (
            "\n[route.a]\nk = 3",
            "clr.toml, line 2: unknown key `route`",
        ),
        (
            "[routes.a]\n[routes.a.b]",
            "clr.toml, line 2: unknown key `b`",
        ),
        (
            "[routes.a]\nport = 1",
            "clr.toml, line 2: `port` is about the whole server",
        ),
        (
            "[routes.a]\nk = 0",
            "clr.toml, line 2: `k`: 0 is not in 1..=10000",
        ),
        (
            "\nmin_share = 1.5",
            "clr.toml, line 2: `min_share`: expected a number from 0 to 1",
        ),
        (
            "\nexact = 'yes'",
            "clr.toml, line 2: `exact`: expected true or false",
        ),
        (
            "\nk = [1, 2]",
            "clr.toml, line 2: `k`: expected a string or a number",
        ),
        (
            "stop_at = 0.9\nstop-at = 0.8",
            "clr.toml, line 2: `stop_at` is set twice",
        ),
        (
            "\n[routes.v1]",
            "clr.toml, line 2: \"v1\" cannot name a route",
        ),
        (
            "\n[routes.'a/b']",
            "clr.toml, line 2: \"a/b\" cannot name a route",
        ),
        ("\n[[routes]]", "clr.toml, line 2: a route is a table"),
        (
            "\n[routes.a]\nmin_confidence = 0.9",
            "clr.toml, line 2: route a: min_confidence needs a strategy",
        ),
        ("\n[routes.a]\nstrategy = 'absent.json'", "absent.json"),
        ("\nheader = \"X-Key: hunter2", "clr.toml, line 2:"),
        (
            "\n[routes.a]\nheader = 'hunter2'",
            "clr.toml, line 2: route a:",
        ),
        (
            "\n[routes.a]\napi_key_env = 'hunter2'",
            "clr.toml, line 2: route a:",
        ),
    ] {
        fs::write(folder.path().join("clr.toml"), config).unwrap();
        let serve = "serve --base-url http://127.0.0.1:1/v1 --port 0 --config @/clr.toml";
        assert!(
            !clr_in(&folder, serve)
                .ends(1, expected)
                .err
                .contains("hunter2")
        );
    }
    fs::write(folder.path().join("clr.toml"), "[routes.a]").unwrap();
    clr_in(&folder, "serve --config @/clr.toml").ends(1, "route a: there is no upstream");
}

#[test]
fn a_route_s_own_upstream_gets_no_key_that_is_meant_for_another() {
    let [main, other] = [(); 2].map(|()| Mock::start(|_| says("yes")));
    let config = format!(
        "header = 'X-Secret: {KEY}'\n[routes.same]\n[routes.bare]\nbase_url = '{0}'\nverify = 'claims'\nverify_all = true\n\
         [routes.keyed]\nbase_url = '{0}'\napi_key_env = 'OTHER_KEY'",
        other.url
    );
    let variables = [
        ("OPENAI_API_KEY", KEY),
        ("CLR_VERIFIER_API_KEY", KEY),
        ("OTHER_KEY", "its-own"),
    ];
    let served = Served::with_config(&main, &config, "", &variables);
    for route in ["same", "bare", "keyed"] {
        assert_eq!(served.ask(route, json!({})).status, 200);
    }
    assert!(
        main.requests()
            .iter()
            .all(|own| own.head.matches(KEY).count() == 2)
    );
    let heads: Vec<String> = other.requests().into_iter().map(|own| own.head).collect();
    // Four samples and their checks, and then two samples.
    assert!(heads.len() == 10 && heads.iter().all(|head| !head.contains(KEY)));
    assert!(
        heads[8..]
            .iter()
            .all(|head| head.contains("Bearer its-own"))
    );
}

#[test]
fn a_key_that_is_turned_off_or_whose_upstream_is_overruled_goes_nowhere() {
    let [main, other] = [(); 2].map(|()| Mock::start(|_| says("yes")));
    let config = format!(
        "base_url = '{0}'\napi_key_env = 'OTHER_KEY'\nheader = 'X-Secret: its-own'\n[routes.off]\napi_key_env = false\n\
         [routes.away]\nbase_url = '{0}'\napi_key_env = false",
        other.url
    );
    // The flag names the main upstream, in the place of the file's.
    let variables = [("OPENAI_API_KEY", KEY), ("OTHER_KEY", "its-own")];
    let served = Served::with_config(&main, &config, "--vote never", &variables);
    for route in ["default", "off", "away"] {
        assert_eq!(served.ask(route, json!({})).status, 200);
    }
    let requests = [main.requests(), other.requests()].concat();
    let keys = |own: &Request| [KEY, "its-own"].map(|key| own.head.contains(key));
    assert_eq!(
        Vec::from_iter(requests.iter().map(keys)),
        [[true, false], [false; 2], [false; 2]]
    );
}

#[test]
fn without_an_upstream_at_the_top_only_the_named_routes_answer() {
    let mock = Mock::start(|_| says("yes"));
    let folder = tempdir().unwrap();
    let config = format!("port = 0\n[routes.a]\nbase_url = '{}'", mock.url);
    fs::write(folder.path().join("clr.toml"), config).unwrap();
    let mut command = command("serve --config @/clr.toml", folder.path());
    let served =
        Served::once_listening(command.env("OPENAI_API_KEY", KEY).spawn().unwrap(), folder);
    assert_eq!(served.ask("a", json!({})).status, 200);
    // It is the only upstream, so the key is meant for it.
    assert!(mock.requests()[0].head.contains(KEY));
    for lost in [served.chat(json!({})), served.ask("b", json!({}))] {
        assert!(
            lost.status == 404 && lost.body.contains("/a/v1"),
            "{}",
            lost.body
        );
    }
}

#[test]
fn sighup_changes_new_requests_alone_and_a_bad_file_changes_nothing() {
    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let mock = Mock::start(move |request| {
        if request.body["hold"] == true {
            let _ = held.lock().unwrap().recv();
        }
        says("yes")
    });
    let config = "adaptive = false\nlog = 'log'\n[routes.old]\nk = 3\n[routes.a]\nk = 3";
    let mut served = Served::with_config(&mock, config, "--access-log", &[]);
    let waiting = served.open(
        "POST /old/v1/chat/completions",
        JSON,
        &asking(json!({"hold": true})),
    );
    mock.wait_for(3);
    let strategy = served.folder.path().join("s.json");
    fs::copy("tests/stored/model-2-unlabelled.json", &strategy).unwrap();
    served.write_config("adaptive = false\nlog = 'log'\n[routes.a]\nk = 5\n[routes.b]\nstrategy = 's.json'\nscorer = 'judge=http://127.0.0.1:1'");
    served.reload("loaded again");
    drop(release);
    assert_eq!(Answer::read(waiting).json()["clr"]["calls"], 3);
    assert!(calls(&served, "a") == 5 && served.ask("old", json!({})).status == 404);

    fs::copy("tests/stored/strategy-2.json", &strategy).unwrap();
    served.reload("loaded again");
    let file: Value = fs::read_to_string(&strategy).unwrap().parse().unwrap();
    let health = served.health();
    assert_eq!(health["routes"]["b"]["strategy"]["blake3"], file["blake3"]);
    fs::write(&strategy, "{").unwrap();
    served.reload("s.json");
    served.write_config("[routes.a]\nk = 2\nkk = 2");
    served.reload("clr.toml, line 3: unknown key `kk`");
    assert!(served.health() == health && calls(&served, "a") == 5);
    served.write_config("max_in_flight = 9");
    served.reload("only at a restart");

    let routes: Vec<Value> = served
        .log("log")
        .iter()
        .map(|line| line["route"].clone())
        .collect();
    assert_eq!(routes, ["old", "a", "a"]);
    let metrics = served.send("GET /metrics", JSON, "").body;
    for line in [
        r#"clr_requests_total{route="a",path="/chat/completions",status="200"} 2"#,
        r#"clr_upstream_calls_total{route="a"} 10"#,
        r#"clr_changed_total{route="b"} 0"#,
    ] {
        assert!(metrics.contains(line), "{line} in {metrics}");
    }
    served.ask("default", json!({}));
    assert!(
        served
            .stop()
            .contains(r#"route="default" path="/chat/completions" status=200"#)
    );
}

#[test]
fn routes_on_one_upstream_share_its_limit_on_calls() {
    let in_flight = Mutex::new(());
    let mock = Mock::start(move |_| {
        let alone = in_flight.try_lock();
        std::thread::sleep(std::time::Duration::from_millis(20));
        says(if alone.is_ok() { "alone" } else { "crowded" })
    });
    let config = "concurrency = 1\nvote = 'never'\n[routes.a]\n[routes.b]";
    let served = Served::with_config(&mock, config, "", &[]);
    let open = |route| {
        served.open(
            &format!("POST /{route}/v1/chat/completions"),
            JSON,
            &asking(json!({})),
        )
    };
    for stream in ["a", "b", "a", "b"].map(open) {
        assert!(Answer::read(stream).body.contains("alone"));
    }
}

#[test]
fn a_tenant_s_key_goes_upstream_and_no_key_reaches_the_log() {
    const SERVER: &str = "invented-server-key-0123456789";
    const TENANT: &str = "invented-tenant-key-0123456789";
    let mock = Mock::start(|_| says("yes"));
    let variables = [("CLR_SERVE_API_KEY", SERVER), ("OPENAI_API_KEY", KEY)];
    let served = Served::with_config(&mock, "log = 'log'\n[routes.a]", "", &variables);
    let quoting = json!({"messages": [{"role": "user", "content": format!("{SERVER} {KEY}")}],
        "api_key": TENANT, "extra_headers": {"x": TENANT}});
    for (headers, upstream) in [
        (
            format!("x-clr-key: {SERVER}\r\nauthorization: Bearer {TENANT}"),
            Some(TENANT),
        ),
        (
            format!("x-clr-key: {SERVER}\r\nx-api-key: {TENANT}"),
            Some(TENANT),
        ),
        (format!("x-clr-key: {SERVER}"), Some(KEY)),
        (
            format!("x-clr-key: {SERVER}\r\nauthorization: Bearer {SERVER}"),
            Some(KEY),
        ),
        (
            format!("x-clr-key: {SERVER}\r\nauthorization: Bearer {TENANT}\r\napi-key: {SERVER}"),
            Some(KEY),
        ),
        (format!("authorization: Bearer {SERVER}"), Some(KEY)),
        (format!("authorization: Bearer {TENANT}"), None),
        (
            format!("x-clr-key: {TENANT}\r\nauthorization: Bearer {SERVER}"),
            None,
        ),
    ] {
        let before = mock.requests().len();
        let headers = format!("{JSON}\r\n{headers}");
        let answer = served.send(
            "POST /a/v1/chat/completions",
            &headers,
            &asking(quoting.clone()),
        );
        assert_eq!(
            answer.status,
            if upstream.is_some() { 200 } else { 401 },
            "{headers}"
        );
        for request in &mock.requests()[before..] {
            let sent = [SERVER, TENANT, KEY].map(|key| request.head.contains(key));
            assert_eq!(
                sent,
                [SERVER, TENANT, KEY].map(|key| Some(key) == upstream),
                "{headers}"
            );
        }
    }
    let log = fs::read_to_string(served.folder.path().join("log")).unwrap();
    assert!(log.lines().count() == 6 && !log.contains("-key-"), "{log}");
    assert_eq!(served.health(), json!({"status": "ok"}));
    let health = served.send("GET /health", &format!("{JSON}\r\nx-clr-key: {SERVER}"), "");
    assert_eq!(health.json()["routes"]["a"]["k"], 8);
}

#[test]
fn a_verifier_that_a_flag_overrules_does_not_get_the_file_s_key() {
    let [main, checker] = [(); 2].map(|()| Mock::start(|_| says("yes")));
    let config = "verify_all = true\nverifier_base_url = 'http://127.0.0.1:1/v1'\nverifier_api_key_env = 'OTHER_KEY'";
    let flags = format!("--verifier-base-url {}", checker.url);
    let served = Served::with_config(&main, config, &flags, &[("OTHER_KEY", KEY)]);
    assert_eq!(served.chat(json!({})).status, 200);
    let checks = checker.requests();
    assert!(!checks.is_empty() && checks.iter().all(|own| !own.head.contains(KEY)));
}
