#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(clr_answers::same_answer(text, text));
    clr_answers::extract_answer(text);
    clr_answers::last_number(text);
});
