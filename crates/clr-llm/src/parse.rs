//! Reads answers and claims from replies, never from their reasoning.

use std::sync::LazyLock;

use clr_answers::{
    AnswerKind, AnswerRules, NoAnswer, Reading, closed_reasoning, without_reasoning,
};
use clr_decide::read_answer;
use clr_record::{Ending, Reply, Sample};
use regex::Regex;
use serde_json::Value;

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

static CLAIMS_HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t#*_]*(?:[\w-]+ ){0,3}claims[ \t*_:]*\r?$"));
static LIST_ITEM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^[ \t*_]*(?:(?:claim *)?\d+[*_]*[.:)][*_]*|[-•*])[ \t]+(\S.*)$")
});
static LABELLED_CLAIM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)^[ \t*_-]*claim *\d+[*_]*[.:)][*_]*[ \t]+(\S.*)$"));
/// A reply with no more words than these beside its answer shows no working.
const MOST_IDLE_WORDS: usize = 5;

/// Each try may read to the end of the text.
const MOST_JSON_TRIES: usize = 64;

#[derive(Default)]
struct Solution {
    answer: Option<String>,
    reading: Reading,
    claims: Vec<String>,
}

/// The last object in `text` that has a `field`, whatever stands around it.
pub(crate) fn json_object(text: &str, field: &str) -> Option<Value> {
    let opens_an_object = |&start: &usize| text[start + 1..].trim_start().starts_with('"');
    let mut found = None;
    let mut end = 0;
    for start in text
        .match_indices('{')
        .map(|(start, _)| start)
        .filter(opens_an_object)
        .take(MOST_JSON_TRIES)
    {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        if start >= end
            && let Some(Ok(object)) = values.next()
        {
            end = start + values.byte_offset();
            found = object.get(field).is_some().then_some(object).or(found);
        }
    }
    found
}

/// The sample that `reply` is, where it was not asked for claims.
pub(crate) fn plain_sample(reply: Reply, rules: &AnswerRules) -> Sample {
    let mut sample = Sample::unread(reply);
    read_answer(&mut sample, rules);
    sample
}

/// The one claim of a reply that shows no working, such as a label or a tool call.
pub(crate) fn own_claim(text: &str, answer: &str) -> Option<String> {
    let visible = without_reasoning(text).unwrap_or_default();
    let rest = visible.replacen(answer, " ", 1);
    let shows_working = rest.split_whitespace().count() > MOST_IDLE_WORDS || rest.contains('=');
    (!shows_working).then(|| {
        format!(
            "The right reply is: {}",
            tidied([answer].into_iter()).concat()
        )
    })
}

/// At most `m` claims, from a reply that was asked for nothing else.
pub(crate) fn claims(reply: &Reply, m: usize) -> Vec<String> {
    let visible = without_reasoning(&reply.content).unwrap_or_default();
    let mut claims = match json_object(&visible, "claims") {
        Some(object) => listed_claims(&object),
        None => {
            let start = CLAIMS_HEADING
                .find_iter(&visible)
                .last()
                .map_or(0, |heading| heading.end());
            items(&LIST_ITEM, &visible[start..], reply)
        }
    };
    claims.truncate(m);
    claims
}

fn listed_claims(object: &Value) -> Vec<String> {
    tidied(
        object["claims"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str),
    )
}

/// The last line of a reply that was cut off may be half a claim, and is dropped.
fn items(item: &Regex, list: &str, reply: &Reply) -> Vec<String> {
    let end = match reply.ending() {
        Ending::Finished => list.len(),
        _ => list.rfind('\n').unwrap_or(0),
    };
    tidied(
        item.captures_iter(&list[..end])
            .filter_map(|groups| Some(groups.get(1)?.as_str())),
    )
}

/// The sample that `reply` is, with at most `m` claims.
pub(crate) fn sample(reply: Reply, m: usize, rules: &AnswerRules) -> Sample {
    let visible = without_reasoning(&reply.content).unwrap_or_default();
    // Half of a JSON reply may hold a box from its working, which is not its answer.
    let starts_as_json = ["{\"", "{\n"]
        .iter()
        .any(|start| visible.trim_start().starts_with(start));
    let is_ours = |object: &Value| {
        object["claims"].is_array() || rules.kind == AnswerKind::Math && starts_as_json
    };
    let Solution {
        answer,
        mut reading,
        mut claims,
    } = match json_object(&visible, "answer").filter(is_ours) {
        _ if reply.refusal.is_some() => Solution::default(),
        Some(object) => from_json(&object, rules),
        None if starts_as_json && rules.kind == AnswerKind::Math => Solution::default(),
        _ => from_text(&visible, &reply, rules),
    };
    // The reasoning was dropped before the answer was read. Claims are a sign that it had ended too.
    if reading.flaw == Some(NoAnswer::Tentative)
        && (!claims.is_empty() || closed_reasoning(&reply.content).is_some())
    {
        reading.flaw = None;
    }
    claims.truncate(m);
    let mut sample = Sample::from_reply(reply, answer);
    sample.reading = reading;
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
    Solution {
        answer,
        reading: Reading::default(),
        claims: listed_claims(object),
    }
}

fn from_text(text: &str, reply: &Reply, rules: &AnswerRules) -> Solution {
    let cut_off = reply.ending() != Ending::Finished;
    let (item, list_start) = match CLAIMS_HEADING.find_iter(text).last() {
        Some(heading) => (&LIST_ITEM, heading.start()),
        None => (&LABELLED_CLAIM, 0),
    };
    let (working, list) = text.split_at(list_start);
    // A claim may mention a result on the way, so the answer is sought around the claims.
    let around_claims = [working, &item.replace_all(list, "")].concat();
    let (answer, reading) = rules.read(&around_claims, reply.tool_calls.as_deref(), cut_off);
    Solution {
        answer,
        reading,
        claims: items(item, list, reply),
    }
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
                "Here it is {sic}:\n{\"solution\": \"\", \"answer\": \"7\", \"claims\": [\"a\"]} Done.",
                "stop",
                Some("7"),
                &["a"],
            ),
            (
                "Sure!\n```json\n{\n  \"claims\": [\"a\"], \"answer\": 7}\n```",
                "stop",
                Some("7"),
                &["a"],
            ),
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
    fn only_a_reply_without_working_is_its_own_claim() {
        for (text, answer, is_own) in [
            ("positive", "positive", true),
            ("The answer is 42.", "42", true),
            ("", "[{}]", true),
            ("6 * 7 = 42", "42", false),
            ("Half of the 84 apples are left, so 42.", "42", false),
        ] {
            assert_eq!(own_claim(text, answer).is_some(), is_own, "{text}");
        }
    }
}
