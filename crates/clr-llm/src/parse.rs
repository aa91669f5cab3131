//! Reads answers, claims and verdicts from replies, never from their reasoning.

use std::sync::LazyLock;

use clr_answers::{AnswerKind, AnswerRules, without_reasoning};
use clr_decide::find_answer;
use clr_record::{Ending, Reply, Sample, Verdict};
use regex::Regex;
use serde_json::Value;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static CLAIMS_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t#*_]*(?:[\w-]+ ){0,3}claims[ \t*_:]*\r?$"));
static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^[ \t*_]*(?:(?:claim *)?\d+[*_]*[.:)][*_]*|[-•*])[ \t]+(\S.*)$")
});
static LABELLED_CLAIM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t*_-]*claim *\d+[*_]*[.:)][*_]*[ \t]+(\S.*)$"));
/// The verdict is all that follows the number, or comes first before a dash or stop, or comes last
/// after one.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    const WORD: &str = "(valid|true|correct|not valid|invalid|refuted|false|incorrect)";
    let label = r"^[ \t#*_-]*(?:claim|verdict)? *(\d+)[*_]* *[.:)-][ \t*_]*";
    let first = format!(r"{WORD}[ \t*_]*(?:[.,(–—-].*)?");
    let last = format!(r".*[.:>–—-][ \t*_]+{WORD}[ \t*_.]*");
    pattern(&format!(r"(?im){label}(?:{first}|{last})\r?$"))
});

#[derive(Default)]
struct Solution {
    answer: Option<String>,
    claims: Vec<String>,
}

/// The object that the reply is, also inside a Markdown fence.
fn json_object(text: &str) -> Option<Value> {
    let bare = text.trim().trim_start_matches("```json").trim_matches('`');
    serde_json::from_str(bare).ok().filter(Value::is_object)
}

/// The sample that `reply` is, with at most `m` claims.
pub(crate) fn sample(reply: Reply, m: usize, rules: &AnswerRules) -> Sample {
    let visible = without_reasoning(&reply.content).unwrap_or_default();
    // Half of a JSON reply may hold a box from its working, which is not its answer.
    let starts_as_json = ["{\"", "{\n"]
        .iter()
        .any(|start| visible.trim_start().starts_with(start));
    let Solution { answer, mut claims } = match json_object(&visible) {
        Some(object) if rules.kind == AnswerKind::Math || object["claims"].is_array() => {
            from_json(&object, rules)
        }
        None if starts_as_json && rules.kind == AnswerKind::Math => Solution::default(),
        _ => from_text(&visible, &reply, rules),
    };
    // A list of claims is a sign that the reasoning had ended.
    let tentative = reply.ending() != Ending::Finished
        && claims.is_empty()
        && find_answer(rules, &reply).tentative;
    claims.truncate(m);
    let mut sample = Sample::from_reply(reply, answer);
    sample.tentative = tentative;
    sample.transcript.get_or_insert_default().claims = claims;
    sample
}

/// Each on one line, and none empty.
fn tidied<'a>(claims: impl Iterator<Item = &'a str>) -> Vec<String> {
    let on_one_line = claims.map(|claim| claim.split_whitespace().collect::<Vec<_>>().join(" "));
    on_one_line.filter(|claim| !claim.is_empty()).collect()
}

fn from_json(object: &Value, rules: &AnswerRules) -> Solution {
    let answer = match &object["answer"] {
        Value::String(field) => rules.find_in_field(field),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    let claims = object["claims"].as_array().into_iter().flatten();
    Solution {
        answer,
        claims: tidied(claims.filter_map(Value::as_str)),
    }
}

fn from_text(text: &str, reply: &Reply, rules: &AnswerRules) -> Solution {
    let cut_off = reply.ending() != Ending::Finished;
    let (item, list_start) = match CLAIMS_HEADING.find_iter(text).last() {
        Some(heading) => (&LIST_ITEM, heading.start()),
        None => (&LABELLED_CLAIM, 0),
    };
    let (working, list) = text.split_at(list_start);
    // The last line of a reply that was cut off may be half a claim.
    let whole_lines = if cut_off {
        &list[..list.rfind('\n').unwrap_or(0)]
    } else {
        list
    };
    let claims = item
        .captures_iter(whole_lines)
        .filter_map(|groups| Some(groups.get(1)?.as_str()));
    // A claim may mention a result on the way, so the answer is sought around the claims.
    let around_claims = [working, &item.replace_all(list, "")].concat();
    Solution {
        answer: rules
            .search(&around_claims, reply.tool_calls.as_deref(), cut_off)
            .ok()
            .map(|found| found.answer),
        claims: tidied(claims),
    }
}

/// The verdict on each of so many `claims`, assumed where the reply does not say. The last word on
/// a claim counts.
pub(crate) fn verdicts(reply: &Reply, claims: usize) -> Vec<Verdict> {
    let measured = |holds: bool| Verdict::Measured(holds.into());
    let visible = without_reasoning(&reply.content).unwrap_or_default();
    let mut verdicts = vec![Verdict::Assumed; claims];
    if let Some(object) = json_object(&visible) {
        // A list of another length cannot be matched to the claims.
        let listed = object["verdicts"]
            .as_array()
            .filter(|listed| listed.len() == claims);
        for (verdict, said) in verdicts.iter_mut().zip(listed.into_iter().flatten()) {
            *verdict = said.as_bool().map_or(Verdict::Assumed, measured);
        }
        return verdicts;
    }
    for line in VERDICT.captures_iter(&visible) {
        if let Ok(number @ 1..) = line[1].parse::<usize>()
            && let Some(verdict) = verdicts.get_mut(number - 1)
            && let Some(word) = line.get(2).or(line.get(3))
        {
            let word = word.as_str().to_lowercase();
            *verdict = measured(["valid", "true", "correct"].contains(&word.as_str()));
        }
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(content: &str, finish_reason: &str) -> Reply {
        let mut reply = Reply::new(content);
        reply.finish_reason = Some(finish_reason.into());
        reply
    }

    #[test]
    fn solutions() {
        for (content, finish_reason, answer, claims) in [
            (
                "1. step\nFinal answer: \\boxed{7}\n**Key claims:**\n1. a\n2) \\boxed{3} so the answer is 3\n- c",
                "stop",
                Some("7"),
                &["a", "\\boxed{3} so the answer is 3"][..],
            ),
            (
                "Claim 1: a\r\nClaim 2: b\r\nFinal Answer: 7",
                "stop",
                Some("7"),
                &["a", "b"],
            ),
            (
                "<think>\\boxed{1}\nClaims:\n1. x</think>\\boxed{7}",
                "stop",
                Some("7"),
                &[],
            ),
            (
                "\\boxed{7}\nClaims:\n1. a\n2. half a cl",
                "length",
                Some("7"),
                &["a"],
            ),
            ("The answer is 12", "length", None, &[]),
            (
                "```json\n{\"answer\": 7, \"claims\": [\"a\\nb\", \" \"]}\n```",
                "stop",
                Some("7"),
                &["a b"],
            ),
            ("{\"solution\": \"so \\\\boxed{3} and", "length", None, &[]),
        ] {
            let found = sample(reply(content, finish_reason), 2, &AnswerRules::default());
            assert_eq!(found.answer.as_deref(), answer, "{content}");
            assert_eq!(found.claims(), claims, "{content}");
        }
    }

    #[test]
    fn verdict_lines() {
        for (content, expected) in [
            (
                "Claim 1: VALID\n**Claim 2:** REFUTED - 3 is odd",
                [Some(true), Some(false)],
            ),
            (
                "1. 2 + 2 = 5: invalid\n2. Valid.\nClaim 2: not valid\nClaim 9: VALID",
                [Some(false), Some(false)],
            ),
            (
                "Claim 1: it cannot be refuted\nClaim 2: VALID or REFUTED",
                [None, None],
            ),
            (
                "<think>Claim 1: VALID</think>Claim 2: VALID",
                [None, Some(true)],
            ),
            ("{\"verdicts\": [true, false]}", [Some(true), Some(false)]),
            ("{\"verdicts\": [true]}", [None, None]),
        ] {
            let expected = expected.map(|holds: Option<bool>| {
                holds.map_or(Verdict::Assumed, |holds| Verdict::Measured(holds.into()))
            });
            assert_eq!(verdicts(&reply(content, "stop"), 2), expected, "{content}");
        }
    }
}
