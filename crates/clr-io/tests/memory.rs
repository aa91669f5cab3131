//! Log-probs and token ids take little more room than their line. All data is invented.

use std::{io::Write, ops::ControlFlow};

use clr_io::{Event, ReadOptions, read_problems};

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

#[test]
fn long_lists_in_a_reply_are_not_made_into_a_tree() {
    const TOKENS: usize = 100_000;
    let list = |item: &str| format!("[{}]", vec![item; TOKENS].join(","));
    let message = r#""message": {"content": "4"}, "finish_reason": "stop""#;
    let objects = list(r#"{"token": "a", "logprob": -0.25, "bytes": [97]}"#);
    let [numbers, ids] = [list("-0.250000000000000000"), list("123456")];
    for line in [
        format!(
            r#"{{"choices": [{{{message}, "logprobs": {{"content": {objects}}}, "token_ids": {ids}}}]}}"#
        ),
        format!(
            r#"{{"id": 1, "response": {{"choices": [{{{message}, "logprobs": {{"token_logprobs": {numbers}, "text_offset": {ids}}}}}]}}}}"#
        ),
        format!(
            r#"{{"id": 1, "outputs": [{{"text": "4", "token_ids": {ids}, "logprobs": {numbers}}}]}}"#
        ),
    ] {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(line.as_bytes()).unwrap();
        let mut measured = Vec::new();
        let _profiler = dhat::Profiler::builder().testing().build();
        let measure = |problem: clr_io::Problem| {
            (problem.samples[0].length, problem.samples[0].mean_log_prob)
        };
        read_problems(
            &[file.path()],
            &ReadOptions::default(),
            &|_| {},
            measure,
            |event| {
                if let Event::Problem(own) = event {
                    measured.push(own);
                }
                ControlFlow::Continue(())
            },
        );
        assert_eq!(measured, [(TOKENS, Some(-0.25))]);
        let peak = dhat::HeapStats::get().max_bytes;
        assert!(peak < 3 * line.len(), "{peak} for {}", line.len());
    }
}
