//! From a reply to its answer, and which answers of a problem may vote.

use clr_answers::{AnswerKind, AnswerRules, Found, NoAnswer, Rule, Said};
use clr_record::{Ending, Finding, Form, Reply, Sample};

/// A marked answer of more words is a clause, and no label.
const LONGEST_LABEL: usize = 3;

/// The answer in `reply`, with the rule that found it or the reason that there is none.
pub fn find_answer(rules: &AnswerRules, reply: &Reply) -> Finding {
    if let Some(words) = &reply.refusal {
        return refusal(rules, words, reply.ending());
    }
    let is_finished = reply.ending() == Ending::Finished;
    let searched = match rules.search(&reply.content, reply.tool_calls.as_deref(), !is_finished) {
        Err(why) if is_finished => rules.stand_in(&reply.content, why).ok_or(why),
        searched => searched,
    };
    finding_of(rules, searched)
}

/// Where the vote is first on what a reply does, a refusal takes part in it.
fn refusal(rules: &AnswerRules, words: &str, ending: Ending) -> Finding {
    let mut finding = Finding::default();
    finding.remark = Some("it was refused");
    let takes_part = !matches!(
        rules.effective_kind(),
        AnswerKind::Math | AnswerKind::Choice
    );
    if takes_part && !rules.exact && ending == Ending::Finished {
        finding.answer = Some(words.into());
        finding.remark = Some("refusal");
        finding.form = Form::Refusal;
    }
    finding
}

/// The answer in a text that is either a reply or, where it marks no answer, the answer itself.
pub fn find_or_take_answer(rules: &AnswerRules, text: &str) -> Finding {
    match rules.search(text, None, false) {
        Err(NoAnswer::Unmarked | NoAnswer::GivenUp) => {
            let mut finding = Finding::default();
            finding.answer = Some(text.into());
            finding
        }
        searched => finding_of(rules, searched),
    }
}

fn finding_of(rules: &AnswerRules, searched: Result<Found, NoAnswer>) -> Finding {
    let mut finding = Finding::default();
    match searched {
        Ok(found) => {
            finding.remark = Some(found.rule.into());
            finding.form = form_of(rules, &found);
            finding.is_broken = found.is_broken;
            finding.tentative = found.tentative;
            finding.restated = found.restated;
            finding.answer = Some(found.answer);
        }
        Err(reason) => finding.remark = Some(reason.into()),
    }
    finding
}

fn form_of(rules: &AnswerRules, found: &Found) -> Form {
    match found.rule {
        Rule::Prose => Form::Prose,
        Rule::Declining => Form::Refusal,
        // With any other kind, the user has said what an answer is.
        _ if rules.effective_kind() != AnswerKind::Auto => Form::Marked,
        Rule::WholeReply | Rule::Json | Rule::Unfenced => Form::Unmarked,
        Rule::Bold => Form::Loose,
        Rule::Phrase if found.answer.split_whitespace().nth(LONGEST_LABEL).is_some() => Form::Loose,
        _ => Form::Marked,
    }
}

/// Its answer, as clustering and splitting take it.
pub(crate) fn said(sample: &Sample) -> Option<Said<'_>> {
    let mut said = Said::new(sample.answer.as_deref()?);
    said.is_unmarked = sample.form == Form::Unmarked;
    said.is_refusal = sample.form == Form::Refusal;
    Some(said)
}

/// Whether at least two of `replies`, and most of them, have no answer or one of these `forms`.
pub(crate) fn are_mostly<'a>(replies: impl Iterator<Item = &'a Sample>, forms: &[Form]) -> bool {
    let fits = |sample: &Sample| sample.answer.is_none() || forms.contains(&sample.form);
    let all: Vec<bool> = replies.map(fits).collect();
    let count = all.iter().filter(|&&fits| fits).count();
    count > 1 && 2 * count > all.len()
}

/// Why a sample should not vote while a sound one is there.
fn flaw(sample: &Sample, rules: &AnswerRules) -> Option<&'static str> {
    // A value that was marked before the cut is whole, but a program or a text may have gone on.
    let has_parts =
        || said(sample).is_some_and(|said| rules.cluster_and_split(&[said]).1.is_some());
    if sample.tentative {
        Some("it was cut off with no sign that its reasoning had ended")
    } else if sample.is_broken {
        Some("it breaks the request's format or a tool's schema")
    } else {
        (sample.cut_off && has_parts()).then_some("it is unfinished")
    }
}

/// Takes the answers from samples that are unfinished or broken, if a sound one has an answer.
pub(crate) fn withdraw_unsound_answers(samples: &mut [Sample], rules: &AnswerRules) {
    let is_sound = |sample: &Sample| {
        sample.answer.is_some()
            && !(sample.cut_off || sample.failed || sample.is_broken)
            && sample.form != Form::Refusal
    };
    if !samples.iter().any(is_sound) {
        return;
    }
    for sample in samples {
        if let Some(flaw) = sample.answer.as_ref().and_then(|_| flaw(sample, rules)) {
            sample.answer = None;
            sample.remark = Some(flaw);
        }
    }
}
