//! Any text, as a reply and as an answer of each kind.
#![no_main]

use clr_answers::{AnswerKind::*, AnswerRules, Said};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut rules = AnswerRules::default();
    rules.last_number = true;
    rules.tolerance = Some(0.01);
    let mut listed = rules.clone();
    listed.choices = vec!["yes".into(), "no".into()];
    listed.grade(text, &["yes"]);
    for kind in [Math, Choice, Text, Json, ToolCall, Code, Auto] {
        rules.kind = kind;
        assert!(rules.are_same(text, text));
        rules.grade(text, &["1"]);
        rules.grade("1", &[text]);
        for cut_off in [false, true] {
            let (answer, reading) = rules.read(text, None, cut_off);
            let said = Said { text: answer.as_deref().unwrap_or(text), form: reading.form };
            rules.compare(&[said, Said::new("{\"a\": 1}")], false);
        }
    }
});
