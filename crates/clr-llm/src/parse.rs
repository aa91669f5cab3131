//! Reads answers, claims and verdicts from replies, never from their reasoning.

use std::sync::LazyLock;

use clr_answers::{extract_answer, may_be_cut_short, without_reasoning};
use regex::Regex;
use serde_json::Value;

use crate::journal::Reply;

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
/// The verdict is all that follows the number, or comes first before a dash or stop, or comes last after one.
static VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    const WORD: &str = "(valid|true|correct|not valid|invalid|refuted|false|incorrect)";
    pattern(&format!(
        r"(?im)^[ \t#*_-]*(?:claim|verdict)? *(\d+)[*_]* *[.:)-][ \t*_]*(?:{WORD}[ \t*_]*(?:[.,(–—-].*)?|.*[.:>–—-][ \t*_]+{WORD}[ \t*_.]*)\r?$"
    ))
});

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Solution {
    pub(crate) answer: Option<String>,
    pub(crate) claims: Vec<String>,
}

/// The object that the reply is, also inside a Markdown fence.
fn json_object(text: &str) -> Option<Value> {
    let bare = text.trim().trim_start_matches("```json").trim_matches('`');
    serde_json::from_str(bare).ok().filter(Value::is_object)
}

pub(crate) fn solution(reply: &Reply, m: usize) -> Solution {
    let Some(text) = without_reasoning(&reply.content) else {
        return Solution::default();
    };
    let tidy = |claims: &mut dyn Iterator<Item = &str>| {
        let one_line = claims.map(|claim| claim.split_whitespace().collect::<Vec<_>>().join(" "));
        one_line.filter(|claim| !claim.is_empty()).take(m).collect()
    };
    if let Some(object) = json_object(&text) {
        let answer = match &object["answer"] {
            Value::String(answer) => extract_answer(answer)
                .or(Some(answer.trim().to_string()))
                .filter(|answer| !answer.is_empty()),
            other => other.as_number().map(ToString::to_string),
        };
        return Solution {
            answer,
            claims: tidy(
                &mut object["claims"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str),
            ),
        };
    }
    // Half of a JSON reply may hold a box from its working, which is not its answer.
    if text.trim_start().starts_with("{\"") || text.trim_start().starts_with("{\n") {
        return Solution::default();
    }
    let (list, start) = match CLAIMS_HEADING.find_iter(&text).last() {
        Some(heading) => (&LIST_ITEM, heading.start()),
        None => (&LABELLED_CLAIM, 0),
    };
    // The last line of a reply that was cut off may be half a claim.
    let end = if reply.is_cut_off() {
        text.rfind('\n').unwrap_or(0).max(start)
    } else {
        text.len()
    };
    let claims = tidy(
        &mut list
            .captures_iter(&text[start..end])
            .filter_map(|item| Some(item.get(1)?.as_str())),
    );
    // A claim may mention a result on the way, so the answer is sought around the claims.
    let around = [&text[..start], &list.replace_all(&text[start..], "")].concat();
    Solution {
        answer: extract_answer(&around)
            .filter(|answer| !(reply.is_cut_off() && may_be_cut_short(&text, answer))),
        claims,
    }
}

/// For each claim, whether it holds; `None` where the reply does not say. The last word on a claim counts.
pub(crate) fn verdicts(reply: &Reply, claims: usize) -> Vec<Option<bool>> {
    let holds = |word: &str| {
        ["valid", "true", "correct"]
            .iter()
            .any(|own| own.eq_ignore_ascii_case(word))
    };
    let text = without_reasoning(&reply.content).unwrap_or_default();
    let mut verdicts = vec![None; claims];
    if let Some(object) = json_object(&text) {
        let listed = object["verdicts"]
            .as_array()
            .filter(|listed| listed.len() == claims);
        return listed.map_or(verdicts, |listed| {
            listed.iter().map(Value::as_bool).collect()
        });
    }
    for line in VERDICT.captures_iter(&text) {
        let slot = line[1]
            .parse::<usize>()
            .ok()
            .and_then(|number| verdicts.get_mut(number.checked_sub(1)?));
        if let Some((slot, word)) = slot.zip(line.get(2).or(line.get(3))) {
            *slot = Some(holds(word.as_str()));
        }
    }
    verdicts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(content: &str, finish_reason: &str) -> Reply {
        Reply {
            content: content.into(),
            finish_reason: Some(finish_reason.into()),
            ..Reply::default()
        }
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
            let Solution {
                answer: found,
                claims: listed,
            } = solution(&reply(content, finish_reason), 2);
            assert_eq!(
                (found.as_deref(), listed),
                (answer, claims.iter().map(ToString::to_string).collect()),
                "{content}"
            );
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
            assert_eq!(verdicts(&reply(content, "stop"), 2), expected, "{content}");
        }
    }
}
