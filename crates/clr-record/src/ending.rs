//! How a reply came to its end, from its server's word for that.

/// How a reply came to its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Ending {
    /// The model had said all that it meant to.
    #[default]
    Finished,
    /// A token limit, or anything that is not known, stopped it.
    CutOff,
    /// The provider's filter stopped it.
    Blocked,
    /// The server failed.
    Failed,
}

/// The finish reasons that are known. Those of `Finished` include the ways to say that none was given.
const REASONS: [(Ending, &str); 4] = [
    (
        Ending::Finished,
        "stop stopped end end_turn stop_sequence stop_word word matched eos eos_token end_of_text \
         tool_calls tool_call tool_use function_call complete completed finish finished done normal \
         success unknown none null nan",
    ),
    (
        Ending::CutOff,
        "length model_length limit max_length max_tokens max_output_tokens max_new_tokens token_limit \
         model_context_window_exceeded schema_enforcement_failed pause_turn incomplete truncated timeout",
    ),
    (
        Ending::Blocked,
        "content_filter content_filtered refusal safety prohibited_content blocklist spii recitation \
         guardrail_intervened sensitive error_toxic",
    ),
    (
        Ending::Failed,
        "error abort aborted cancelled canceled failed insufficient_system_resource",
    ),
];

impl Ending {
    /// `None` if `reason` is a word that is not known.
    pub(crate) fn named(reason: &str) -> Option<Self> {
        let reason = reason.trim();
        if reason.is_empty() {
            return Some(Self::Finished);
        }
        // Python prints an enum with its type, as in `FinishReason.STOP`, and a gateway may add a cause.
        let word = reason
            .split(':')
            .next()?
            .rsplit('.')
            .next()?
            .replace(['-', ' '], "_");
        let names_it = |words: &str| {
            words
                .split(' ')
                .any(|known| known.eq_ignore_ascii_case(&word))
        };
        let known = REASONS.into_iter().find(|(_, words)| names_it(words));
        // What is no word at all is the token or the string at which the model stopped.
        let is_a_word =
            reason.starts_with(char::is_alphabetic) && reason.ends_with(char::is_alphanumeric);
        known
            .map(|(ending, _)| ending)
            .or((!is_a_word).then_some(Self::Finished))
    }

    /// A finish reason that means it.
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Finished => "stop",
            Self::CutOff => "length",
            Self::Blocked => "content_filter",
            Self::Failed => "error",
        }
    }
}

/// The finish reason that a field `stop_reason` stands for. Unless that is a known one, it is the stop
/// string itself, as vLLM gives it.
pub fn finish_reason_of(stop_reason: &str) -> &str {
    Ending::named(stop_reason).map_or(Ending::Finished.reason(), |_| stop_reason)
}
