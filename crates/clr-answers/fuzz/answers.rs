//! Any text, as a reply and as an answer of each kind.
#![no_main]

use clr_answers::{AnswerKind::*, AnswerRules, Said};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut rules = AnswerRules::default();
    rules.last_number = true;
    rules.tolerance = Some(0.01);
    for kind in [Math, Choice, Text, Json, ToolCall, Code, Auto] {
        rules.kind = kind;
        assert!(rules.are_same(text, text));
        rules.grade(text, &["1"]);
        rules.grade("1", &[text]);
        rules.cluster_and_split(&[Said::new(text), Said::new("{\"a\": 1}")]);
    }
});
