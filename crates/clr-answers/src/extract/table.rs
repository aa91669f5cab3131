//! The delimiters of models and the markers of languages. To know a new one, add it here.

use regex::Regex;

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
        "<|channel|>commentary", "assistantanalysis", "assistantcommentary",
    ]),
    (Signal::Reply, &[
        "</think>", "</thinking>", "</thought>", "[/THINK]", "</seed:think>", "◁/think▷",
        "<|end_of_thought|>", "<|END_THINKING|>", "<channel|>", "<|channel|>final",
        "assistantfinal",
    ]),
    (Signal::End, &[
        "<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>",
        "<|end|>", "<|return|>", "<｜end▁of▁sentence｜>", "<eos>", "<seed:eos>", "</s>",
        "<end_of_turn>", "<turn|>", "<|END_OF_TURN_TOKEN|>", "<|endofturn|>",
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
pub(super) const BOX_TOKENS: [&str; 2] = ["<|begin_of_box|>", "<|end_of_box|>"];
pub(super) const ANSWER_TAGS: [&str; 2] = ["<answer>", "</answer>"];

/// Regular expressions without letter case. `~` is any spaces and Markdown emphasis, and `\b` an
/// ASCII word's edge.
pub(super) struct Language {
    /// The answer follows.
    pub(super) answer: &'static str,
    /// An option's letter may follow, and nothing else counts.
    pub(super) option: &'static str,
    /// In or just before a marker, it makes that strong.
    pub(super) finality: &'static str,
    /// What was said before is withdrawn.
    pub(super) correction: &'static str,
    /// Between boxes that make one answer.
    pub(super) connective: &'static str,
    /// At the start of a line and before a colon, a question follows.
    pub(super) question: &'static str,
    /// Before an option's letter.
    pub(super) label: &'static str,
    /// After the answer, it ends the sentence.
    pub(super) closer: &'static str,
}

const NONE: Language = Language {
    answer: "",
    option: "",
    finality: "",
    correction: "",
    connective: "",
    question: "",
    label: "",
    closer: "",
};

const ENGLISH: Language = Language {
    answer: concat!(
        r"answer~(?:to (?:the|this|your) (?:question|problem) )?",
        r"(?:is\b|(?:would|should|must) be\b|[:=：])",
        r"|(?m:(?:^[ #*_]*|final )answer~\r?$)",
    ),
    option: r"(?:(?:correct|right|best|final|closest) (?:option|choice|answer choice)|closest)~(?:is\b|:)|\bI(?:'ll| will| would|'d)? (?:choose|pick|select|go with)\b|(?m:^[ #*_]*(?:choice|option)~:)",
    finality: "final",
    correction: concat!(
        r"\bno[,:.!]|\b(?:wait|actually|correction|corrected|mistake|miscounted|misread|wrong",
        r"|incorrect|error|sorry|apologi[sz]e|instead|rather|oops|on second thought)\b",
    ),
    connective: "and|or",
    question: "question|problem|q|human|user|exercise",
    label: "(?:the )?(?:option|choice|letter)",
    ..NONE
};

const CHINESE: Language = Language {
    answer: "答案~(?:[应應][该該]?|就)?(?:是|为|為|[:：=])",
    option: "(?:故|所以|因此|[应應][该該]?|答案|本[题題]|(?m:^))[选選][择擇]?|正[确確]的?[选選][项項]~[是为為:：]",
    finality: "最[终終后後]",
    correction: "不[对對]|更正|[错錯]了|有[误誤]|等等",
    connective: "和|或者?|[与與]|及",
    question: "[问問][题題]|[题題]目",
    label: "[选選][项項]",
    ..NONE
};

const JAPANESE: Language = Language {
    answer: "(?:答え?|正解)~(?:は、?|[:：])",
    correction: "訂正|間違",
    connective: "と|または",
    closer: "です|である|[にと]なります|だ",
    ..NONE
};

const KOREAN: Language = Language {
    answer: "답변?~(?:은|:)",
    finality: "최종",
    correction: "정정|잘못",
    connective: "또는|그리고|와|과",
    question: "문제|질문",
    closer: "입니다|이다",
    ..NONE
};

const RUSSIAN: Language = Language {
    answer: "ответ~(?:[:=]|[—–-] |это |равен )",
    finality: "окончательный|итоговый",
    correction: "ошибк|исправ|нет,",
    connective: "и|или",
    question: "вопрос|задача",
    label: "вариант",
    ..NONE
};

const GERMAN: Language = Language {
    answer: r"antwort~(?:ist\b|lautet\b|:)",
    finality: "endgültige",
    correction: r"\b(?:nein|korrektur|fehler)\b",
    connective: "und|oder",
    question: "frage|aufgabe",
    ..NONE
};

const FRENCH: Language = Language {
    answer: r"réponse(?: finale| correcte)?~(?:est\b|:)",
    correction: r"\b(?:erreur|en fait)\b|\bnon,",
    connective: "et|ou",
    question: "problème",
    label: "l['’]option|la",
    ..NONE
};

const SPANISH: Language = Language {
    answer: r"respuesta(?: final| correcta)?~(?:es\b|:)",
    option: r"opción correcta~(?:es\b|:)",
    correction: "corrección|en realidad",
    connective: "y|o",
    question: "pregunta|problema",
    label: "(?:la )?opción",
    ..NONE
};

const PORTUGUESE: Language = Language {
    answer: "resposta(?: final| correta| certa)?~(?:é|:)",
    option: "(?:alternativa|opção) correta~(?:é|:)",
    correction: "correção|na verdade",
    connective: "e",
    question: "pergunta|questão",
    label: "(?:a )?(?:alternativa|opção|letra)",
    ..NONE
};

const ITALIAN: Language = Language {
    answer: "risposta(?: finale| corretta| giusta| esatta)?~(?:è|:)",
    correction: "correzione|in realtà",
    connective: "oppure",
    question: "domanda",
    label: "(?:l['’])?opzione",
    ..NONE
};

const LANGUAGES: [Language; 10] = [
    ENGLISH, CHINESE, JAPANESE, KOREAN, RUSSIAN, GERMAN, FRENCH, SPANISH, PORTUGUESE, ITALIAN,
];

/// A verdict that follows its option's letter, which is the first group.
pub(super) const OPTION_IS_RIGHT: &str = r"(?:(?:option|choice) ~\(?|\(|\b)(?-i:([A-J]))\b\)?~is (?:correct|the (?:correct|right|best) (?:answer|option|choice|one))\b";
/// Just before a marker, these say that the writer does not mean it.
pub(super) const SUPPOSING: &str = r"\b(?:if|whether|thought|(?:to|may|might|could) (?:think|say|guess)|suppose|assum(?:e|ing))\b[^.,:\n]*$";
/// Just before an empty box or tag, these speak of the format.
pub(super) const MENTIONING: &str = "in within inside into use using with the a";
/// After "the answer is", these start a remark and not an answer.
pub(super) const REMARKS: &str = "correct right wrong incorrect indeed consistent reasonable valid unique as in the \
    that this what given obtained found based likely probably unclear unknown verified confirmed \
    we let let's to helpful useful clear rounded expressed shown boxed";
/// After "the answer is not", these say that there is none to give. "Not guilty" is an answer.
pub(super) const DENIED: &str = "listed among in available given provided one exactly clear known";
/// Words that are answers as plainly as a number is.
pub(super) const VALUE_WORDS: [&str; 9] = [
    "yes",
    "no",
    "true",
    "false",
    "none",
    "undefined",
    "impossible",
    "no solution",
    "does not exist",
];
/// A full stop after these does not end the sentence.
pub(super) const ABBREVIATIONS: &str = "St Ste Dr Mr Mrs Ms Mt Ft Prof Gen Col Capt Lt Sgt Rev Sen Pres Gov vs approx \
    Jan Feb Mar Apr Aug Sep Sept Oct Nov Dec sq cu";
/// An answer made of these alone is the prompt's placeholder, if it is in brackets or has one of
/// the first three.
pub(super) const PLACEHOLDER_WORDS: [&str; 16] = [
    "answer", "here", "your", "letter", "final", "insert", "put", "goes", "the", "number", "value",
    "option", "choice", "result", "solution", "correct",
];

/// What any language has in one field, as a group.
pub(super) fn any(field: fn(&Language) -> &'static str) -> String {
    let known: Vec<_> = LANGUAGES
        .iter()
        .map(field)
        .filter(|own| !own.is_empty())
        .collect();
    format!("(?:{})", known.join("|"))
}

pub(super) fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace('~', "[ *_]*").replace(r"\b", r"(?-u:\b)");
    Regex::new(&format!("(?i){pattern}")).expect("the table holds valid expressions")
}

pub(super) fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}
