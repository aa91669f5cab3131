//! From the settings to the procedure that one conversation follows.

use clr_decide::{AnswerKind, Drawing, Method, Procedure, Verify};
use clr_record::Conversation;
use clr_vote::{DEFAULT_STOP_CONFIDENCE, EarlyStop};

use super::Settings;

/// Where a caller waits and samples are only counted. At K = 8 it is about a lead of two.
const STOP_AT_FOR_A_COUNT: f64 = 0.8;

impl Settings {
    fn drawing(&self, caller_waits: bool) -> Drawing {
        let usual = match caller_waits && !self.weighs() {
            true => STOP_AT_FOR_A_COUNT,
            false => DEFAULT_STOP_CONFIDENCE,
        };
        let rule = EarlyStop::new(self.stop_at.unwrap_or(usual)).ok();
        let Some(rule) = rule.filter(|_| self.adaptive) else {
            return Drawing::All;
        };
        let rule = if self.weighs() { rule.weighted() } else { rule };
        Drawing::Doubling(self.first.map_or(rule, |size| rule.with_first_round(size)))
    }

    pub(crate) fn procedure(&self, caller_waits: bool) -> Procedure {
        let mut procedure = Procedure::new(self.k);
        procedure.caller_waits = caller_waits;
        procedure.drawing = self.drawing(caller_waits);
        let generators = self.generators.iter();
        procedure.generators = generators.map(|own| own.name.clone()).collect();
        procedure.scorers = self.scorers.iter().map(|own| own.name.clone()).collect();
        procedure.rules = self.rules.clone();
        procedure.verify = match self.verify {
            Verify::Lazily if self.rules.ignores_verdicts() => Verify::None,
            asked => asked,
        };
        if caller_waits && self.rules.signals.is_empty() {
            procedure.rules.signals = self.implied_signals();
            // Which verdicts can matter is known only where they alone decide.
            if self.verifies() && !procedure.rules.signals.is_empty() {
                procedure.verify = Verify::All;
            }
        }
        if self.strategy.is_none() {
            procedure.rules.scale_signals_for(Method::Clr);
        }
        procedure.learned = self.strategy.clone();
        procedure.min_confidence = self.min_confidence;
        procedure.min_share = self.min_share;
        procedure
    }

    pub(crate) fn procedure_for(
        &self,
        conversation: &Conversation,
        caller_waits: bool,
    ) -> Procedure {
        let question = conversation.question_end();
        // Our own prompt asks for a marked answer.
        let usual = match conversation.is_plain() {
            true => AnswerKind::Math,
            false => AnswerKind::Auto,
        };
        let under = |settings: &Self| {
            let mut procedure = settings.procedure(caller_waits);
            procedure.rules.kind = settings.kind().or(Some(usual));
            procedure.rules = procedure.rules.for_question(&question);
            procedure
        };
        let mut procedure = under(self);
        if caller_waits && self.strategy.is_some() {
            let mut plain = self.clone();
            plain.drop_strategy();
            procedure.for_other_traffic = Some(under(&plain).into());
        }
        procedure
    }
}
