//! From a reply to its answer, and which answers of a problem may vote.

use clr_answers::AnswerRules;
use clr_record::{Ending, Finding, Reply, Sample};

/// The answer in `reply`, with the rule that found it or the reason that there is none.
pub fn find_answer(rules: &AnswerRules, reply: &Reply) -> Finding {
    let cut_off = reply.ending() != Ending::Finished;
    let mut finding = Finding::default();
    match rules.search(&reply.content, reply.tool_calls.as_deref(), cut_off) {
        Ok(found) => {
            finding.remark = Some(found.rule.into());
            finding.tentative = found.tentative;
            finding.answer = Some(found.answer);
        }
        Err(reason) => finding.remark = Some(reason.into()),
    }
    finding
}

/// What a sample said while it may still have been reasoning counts only where no finished sample
/// has an answer.
pub(crate) fn withdraw_tentative_answers(samples: &mut [Sample]) {
    let is_finished =
        |sample: &Sample| sample.answer.is_some() && !sample.cut_off && !sample.failed;
    if !samples.iter().any(is_finished) {
        return;
    }
    for sample in samples.iter_mut().filter(|sample| sample.tentative) {
        sample.answer = None;
        sample.remark = Some("it was cut off with no sign that its reasoning had ended");
    }
}
