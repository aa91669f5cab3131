//! From a reply to its answer, and which answers of a problem may vote.

use clr_answers::{AnswerKind, AnswerRules, Basis, Form, NoAnswer, Reading, Rule, Said, Standing};
use clr_record::{Ending, Sample};

/// Gives `sample` the answer in its transcript, if it is [unread](Sample::unread).
#[inline]
pub fn read_answer(sample: &mut Sample, rules: &AnswerRules) {
    if sample.reading.basis == Basis::Unread {
        search(sample, rules);
    }
}

fn search(sample: &mut Sample, rules: &AnswerRules) {
    let Some(words) = &sample.transcript else {
        return;
    };
    let cut_off = sample.ending != Ending::Finished;
    (sample.answer, sample.reading) = match &words.refusal {
        Some(refusal) => rules.read_refusal(refusal, cut_off),
        None if words.text.trim().is_empty() && words.tool_calls.is_none() => Default::default(),
        None => rules.read(&words.text, words.tool_calls.as_deref(), cut_off),
    };
    sample.answer.take_if(|answer| answer.trim().is_empty());
}

/// Reads the transcript of `sample` once more, under other `rules`. That it breaks its format still holds.
pub(crate) fn read_again(sample: &mut Sample, rules: &AnswerRules) {
    let was_broken = is_broken(sample);
    search(sample, rules);
    if was_broken {
        sample.reading.flaw = Some(NoAnswer::BreaksFormat);
    }
}

/// Marks `sample` as unread where `rules` seek another kind of answer than the `stored` ones found.
pub(crate) fn forget_answer(sample: &mut Sample, stored: &AnswerRules, rules: &AnswerRules) {
    let sought = |rules: &AnswerRules| {
        (
            rules.effective_kind(),
            rules.choices.clone(),
            rules.last_number,
            rules.pattern.clone(),
        )
    };
    // The claims that follow such an answer may mark values of their own.
    let still_holds = sample.answer.is_some()
        && sample.reading.form == Form::Marked
        && rules.pattern.is_none()
        && matches!(rules.effective_kind(), AnswerKind::Math | AnswerKind::Auto)
        && !sample.claims().is_empty();
    let Some(words) = sample
        .transcript
        .as_mut()
        .filter(|_| !still_holds && sought(stored) != sought(rules))
    else {
        return;
    };
    // A file keeps calls and refusals only as answers.
    let answer = sample.answer.take();
    match answer
        .as_deref()
        .map(|answer| stored.read(answer, None, false).1.basis)
    {
        Some(Basis::Found(Rule::ToolCalls)) => words.tool_calls = answer,
        _ if sample.reading.form == Form::Refusal && words.text.is_empty() => {
            words.refusal = answer
        }
        _ => {}
    }
    sample.reading = Reading::of(Basis::Unread);
}

/// What it puts into the vote, if anything.
pub(crate) fn said(sample: &Sample) -> Option<Said<'_>> {
    let form = sample.reading.form;
    let is_stopped = matches!(form, Form::Blocked | Form::Unfinished);
    let text = sample.answer.as_deref().or(is_stopped.then_some(""))?;
    Some(Said { text, form })
}

/// Why a sample should not vote while a sound one is there.
fn flaw(sample: &Sample, rules: &AnswerRules) -> Option<NoAnswer> {
    let is_a_label = |answer| {
        let compared = rules.compare(&[Said::new(answer)], false);
        compared.answers[0].standing == Standing::Marked
    };
    let may_have_gone_on =
        sample.ending != Ending::Finished && !is_a_label(sample.answer.as_deref()?);
    (sample.reading.flaw).or(may_have_gone_on.then_some(NoAnswer::Unfinished))
}

/// Settles which of a problem's samples vote.
///
/// A reply that was blocked, or cut off inside its JSON, has no answer. But where most replies end so,
/// the few that got through are the exception, and a user must see what usually happens. So there the
/// stopped replies vote, as one cluster.
///
/// Other answers that are unfinished or break their format vote only if no sound one is there.
pub(crate) fn settle_voters(samples: &mut [Sample], rules: &AnswerRules) {
    let is_plain = |sample: &Sample| {
        sample.ending == Ending::Finished
            && sample.reading.flaw.is_none()
            && !matches!(sample.reading.form, Form::Blocked | Form::Unfinished)
    };
    if samples.iter().all(is_plain) {
        return;
    }
    let stop_of = |sample: &Sample| match sample.ending {
        _ if rules.effective_kind() != AnswerKind::Auto => None,
        Ending::Blocked => Some(Form::Blocked),
        _ => (sample.reading.form == Form::Unfinished).then_some(Form::Unfinished),
    };
    let stops = || {
        samples
            .iter()
            .filter(|sample| !sample.has_failed())
            .map(stop_of)
    };
    let prevails = |stop: &Form| {
        let count = stops().filter(|own| *own == Some(*stop)).count();
        // A tie goes to the first sample.
        2 * count + usize::from(stops().next() == Some(Some(*stop))) > stops().count()
    };
    let is_any_stopped = samples
        .iter()
        .any(|sample| sample.ending != Ending::Finished);
    let prevailing = [Form::Blocked, Form::Unfinished]
        .into_iter()
        .filter(|_| is_any_stopped)
        .find(prevails);
    let is_sound = |sample: &Sample| {
        sample.answer.is_some()
            && sample.ending == Ending::Finished
            && sample.reading.flaw.is_none()
            && sample.reading.form != Form::Refusal
    };
    let has_a_sound_one = samples.iter().any(is_sound);
    for sample in samples {
        let why = match stop_of(sample) {
            Some(Form::Blocked) => Some(NoAnswer::Blocked),
            Some(_) => Some(NoAnswer::Unfinished),
            None => sample
                .answer
                .as_ref()
                .filter(|_| has_a_sound_one)
                .and_then(|_| flaw(sample, rules)),
        };
        if why.is_some() || matches!(sample.reading.form, Form::Blocked | Form::Unfinished) {
            sample.reading.form = prevailing
                .filter(|&stop| stop_of(sample) == Some(stop))
                .unwrap_or_default();
            sample.reading.basis = why.map_or(sample.reading.basis, Basis::Lacking);
            sample.answer = None;
        }
    }
}

pub(crate) fn is_broken(sample: &Sample) -> bool {
    let reading = &sample.reading;
    reading.form == Form::BrokenCall
        || reading.flaw == Some(NoAnswer::BreaksFormat)
        || reading.basis == Basis::Lacking(NoAnswer::BreaksFormat)
}
