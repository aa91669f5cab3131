//! The delimiters of models. To know a new one, add it here.

/// What a delimiter says of the text after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Signal {
    Reasoning,
    /// If no reasoning was opened, all before it was reasoning, since chat templates often hold the
    /// opening.
    Reply,
    /// The model's turn is over.
    End,
    /// Someone else's turn: the prompt if it comes first, and otherwise a run-on.
    OtherTurn,
    OwnTurn,
    Nothing,
}

/// Every delimiter starts with one of these, or with [`BARE_DELIMITERS_START`].
pub(super) const BRACKETS: [&str; 3] = ["<", "[", "◁"];
pub(super) const BARE_DELIMITERS_START: &str = "assistant";

/// Letter case does not count. Where one starts with another,
/// the longer is meant.
#[rustfmt::skip]
pub(super) const DELIMITERS: [(Signal, &[&str]); 6] = [
    (Signal::Reasoning, &[
        "<think>", "<thinking>", "<thought>", "[THINK]", "<seed:think>", "◁think▷",
        "<|begin_of_thought|>", "<|START_THINKING|>", "<|channel>thought", "<|channel|>analysis",
        "<|channel|>commentary", "<mm:think>", "assistantanalysis", "assistantcommentary",
    ]),
    (Signal::Reply, &[
        "</think>", "</thinking>", "</thought>", "[/THINK]", "</seed:think>", "◁/think▷",
        "<|end_of_thought|>", "<|END_THINKING|>", "<channel|>", "<|channel|>final",
        "assistantfinal", "</mm:think>",
    ]),
    (Signal::End, &[
        "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>",
        "<|end|>", "<|return|>", "<｜end▁of▁sentence｜>", "<eos>", "<seed:eos>", "</s>",
        "<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>", "<|endofturn|>", "[|endofturn|]",
        "[EOS]", "<eot>", "<|eos|>", "<|end_of_turn|>", "<|end▁of▁sentence|>", "<pad>", "[PAD]",
        "<|pad|>", "<｜▁pad▁｜>", "<|finetune_right_pad_id|>", "<eoa>",
    ]),
    (Signal::OtherTurn, &[
        "<|im_start|>user", "<|im_start|>system", "<|start_header_id|>user",
        "<|start_header_id|>system", "<|start|>user", "<|start|>system", "<|user|>", "<|system|>",
        "<｜User｜>", "[INST]", "<start_of_turn>user",
    ]),
    (Signal::OwnTurn, &[
        "<|im_start|>assistant", "<|start_header_id|>assistant<|end_header_id|>",
        "<|start|>assistant", "<|end|><|start|>assistant", "<|assistant|>", "<｜Assistant｜>",
        "[/INST]", "<start_of_turn>model",
    ]),
    (Signal::Nothing, &[
        "<|message|>", "<|begin_of_solution|>", "<|end_of_solution|>", "<|START_RESPONSE|>",
        "<|END_RESPONSE|>", "<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<bos>",
    ]),
];

/// gpt-oss without its special tokens starts with this word, run together with the next.
pub(super) const BARE_REASONING_CHANNEL: &str = "analysis";

pub(super) const BOX_COMMANDS: [&str; 2] = ["\\boxed", "\\fbox"];
pub(super) const OPENING_TAG: &str = "<answer>";
pub(super) const CLOSING_TAG: &str = "</answer>";
