//! Turns one purchase into the calls that it takes, and their replies into a delivery.

use std::borrow::Cow;

use clr_answers::{Basis, Form, NoAnswer, Rule};
use clr_decide::{Item, Procedure, Purchase};
use clr_record::{Reply, Sample, Score, is_same_name};

use crate::{
    calls::{Calls, Samples, Setback},
    failure::Failure,
    format::{Breach, Format},
    parse,
    prompts::Prompts,
    request::Writer,
    sources::Generator,
    store::{Slot, Stage},
    verdicts,
};

pub(super) enum Supplied {
    /// With what was said, if it was refused.
    Sample(Box<Sample>, Option<String>),
    /// With the claims that they are on.
    Verdicts(Vec<Option<f32>>, Vec<String>),
    /// These claims could not be checked.
    Unchecked(Failure, Vec<String>),
    Score(Score),
    /// The question is stored upstream, so no checker or scorer could be shown it.
    WithoutTheQuestion,
    Nothing(Setback),
}

pub(super) struct Supplier<'a> {
    pub(super) calls: Calls<'a>,
    pub(super) prompts: Cow<'a, Prompts>,
    pub(super) procedure: Procedure,
    pub(super) format: Format<'a>,
}

fn text_of(sample: &Sample) -> &str {
    sample
        .transcript
        .as_ref()
        .map_or("", |transcript| &transcript.text)
}

impl Supplier<'_> {
    fn writer(&self) -> Writer<'_> {
        Writer {
            settings: self.calls.settings,
            prompts: &self.prompts,
            conversation: self.calls.conversation,
            most_samples: self.procedure.most_samples(),
        }
    }

    /// `sample` is the one that the purchase is of, if that has come.
    pub(super) async fn supply(&self, purchase: &Purchase, sample: Option<Sample>) -> Supplied {
        let index = purchase.sample();
        let supplied = match (purchase.item(), sample) {
            (Item::Sample(generator), _) => self.draw(index, generator.as_deref()).await,
            _ if self.calls.conversation.is_partly_stored() => Ok(Supplied::WithoutTheQuestion),
            (Item::Signal(name), Some(sample)) => match self.calls.settings.scorer(name) {
                Some(scorer) => {
                    let text = Some(text_of(&sample)).filter(|text| !text.trim().is_empty());
                    let reply = text.or(sample.answer.as_deref()).unwrap_or_default();
                    self.calls
                        .score(scorer, index, reply.into())
                        .await
                        .map(Supplied::Score)
                }
                None => self.check(index, &sample).await,
            },
            _ => Ok(Supplied::Score(Score::default())),
        };
        supplied.unwrap_or_else(Supplied::Nothing)
    }

    async fn draw(&self, index: usize, name: Option<&str>) -> Result<Supplied, Setback> {
        let Calls {
            settings,
            conversation,
            ..
        } = self.calls;
        let generator = settings
            .generators
            .iter()
            .find(|generator| name.is_none_or(|name| is_same_name(&generator.name, name)));
        let endpoint = generator.map_or(&settings.sampler, |generator| &generator.endpoint);
        let reply = self
            .calls
            .reply(Slot::of(Stage::Sample, index), endpoint, || {
                let request = self.writer().sample(endpoint, index);
                // There is no second try for it, if a seed of ours is refused.
                match self.calls.samples == Samples::OneTry && !conversation.has_field("seed") {
                    true => request.without_a_seed(),
                    false => request,
                }
            })
            .await?;
        let refusal = reply.refusal.clone();
        let sample = self.sample_of(reply, generator);
        Ok(Supplied::Sample(sample.into(), refusal))
    }

    /// Reads and prices the `reply` of a `generator`, or else of the sampler.
    pub(super) fn sample_of(&self, mut reply: Reply, generator: Option<&Generator>) -> Sample {
        let Calls {
            settings,
            conversation,
            ..
        } = self.calls;
        let cost = generator
            .and_then(|generator| generator.price)
            .map(|price| price.of(&reply));
        let breach = self.format.breach_by(&reply);
        reply.tool_calls = reply
            .tool_calls
            .map(|calls| self.format.with_defaults(calls));
        let rules = &self.procedure.rules.answers();
        let mut sample = if settings.has_inline_claims(conversation)
            || conversation.is_plain() && settings.wording.json_schema
        {
            parse::sample(reply, settings.m(), rules)
        } else {
            parse::plain_sample(reply, rules)
        };
        let reading = &mut sample.reading;
        match breach {
            None => {}
            // Where calls are voted on, which tool is called is asked before how.
            Some(Breach::Arguments) if reading.basis == Basis::Found(Rule::ToolCalls) => {
                reading.form = Form::BrokenCall
            }
            Some(_) => reading.flaw = reading.flaw.or(Some(NoAnswer::BreaksFormat)),
        }
        sample.generator = (!sample.has_failed()).then(|| {
            generator
                .map_or(&settings.sampler.model, |generator| &generator.name)
                .clone()
        });
        sample.cost = cost.or(sample.cost).filter(|_| !sample.has_failed());
        self.calls.budget.add_cost(sample.cost);
        sample
    }

    /// The claims of a sample, unless it takes a call to draw them.
    fn free_claims(&self, sample: &Sample) -> Option<Vec<String>> {
        if self
            .calls
            .settings
            .has_inline_claims(self.calls.conversation)
        {
            return Some(sample.claims().to_vec());
        }
        Some(vec![parse::own_claim(
            text_of(sample),
            sample.answer.as_deref()?,
        )?])
    }

    async fn check(&self, index: usize, sample: &Sample) -> Result<Supplied, Setback> {
        let settings = self.calls.settings;
        let unchecked = |setback, claims| match setback {
            Setback::Failed(failure) => Ok(Supplied::Unchecked(failure, claims)),
            other => Err(other),
        };
        let claims = match self.free_claims(sample) {
            Some(claims) => claims,
            None => {
                let request = || self.writer().claims(index, text_of(sample));
                match self
                    .calls
                    .reply(Slot::of(Stage::Claims, index), &settings.verifier, request)
                    .await
                {
                    Ok(reply) => parse::claims(&reply, settings.m()),
                    Err(setback) => return unchecked(setback, Vec::new()),
                }
            }
        };
        if claims.is_empty() {
            return Ok(Supplied::Verdicts(vec![None], claims));
        }
        let request = || self.writer().verification(index, &claims);
        match self
            .calls
            .reply(Slot::of(Stage::Verify, index), &settings.verifier, request)
            .await
        {
            Ok(reply) => Ok(Supplied::Verdicts(verdicts::read(&reply, &claims), claims)),
            Err(setback) => unchecked(setback, claims),
        }
    }

    /// The verdicts on a sample that cost nothing now: those in the store, or none for an answer
    /// that came without claims. A strategy takes only what it asks for.
    pub(super) fn recall(
        &self,
        index: usize,
        sample: &Sample,
    ) -> Option<(Vec<Option<f32>>, Vec<String>)> {
        let settings = self.calls.settings;
        if self.procedure.strategy().is_some() || self.procedure.verify == clr_decide::Verify::None
        {
            return None;
        }
        let drawn = || {
            Some(parse::claims(
                self.calls.stored(Slot::of(Stage::Claims, index))?,
                settings.m(),
            ))
        };
        let free = self.free_claims(sample);
        let claims_calls = u64::from(free.is_none());
        let claims = free.or_else(drawn)?;
        let verdicts = match self.calls.stored(Slot::of(Stage::Verify, index)) {
            _ if claims.is_empty() => vec![None],
            reply => verdicts::read(reply?, &claims),
        };
        self.calls.account().calls += claims_calls + u64::from(!claims.is_empty());
        Some((verdicts, claims))
    }
}
