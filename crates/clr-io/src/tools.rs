//! Each tool's layout as data: how to recognise it, and the paths of its values.

use serde_json::Value;

use crate::{
    cell::Cell,
    inspect::NO_SAMPLES,
    layout::{
        Column::{self, *},
        Layout,
    },
    options::ReadOptions,
    row::Row,
};
use Mark::*;

/// Something that is true of a file's first row. Each holds a path.
pub(crate) enum Mark {
    Has(&'static str),
    HasAny(&'static [&'static str]),
    Lacks(&'static str),
    List(&'static str),
    Object(&'static str),
    /// The value is one of these texts.
    Is(&'static str, &'static [&'static str]),
    Contains(&'static str, &'static str),
}

impl Mark {
    pub(crate) fn is_on(&self, row: Row<'_>) -> bool {
        let is =
            |path, test: &dyn Fn(&Cell<'_>) -> bool| row.at(path).is_some_and(|own| test(&own));
        let says = |path, test: &dyn Fn(&str) -> bool| {
            is(path, &|own| own.string().is_some_and(|text| test(&text)))
        };
        match *self {
            Has(path) => row.at(path).is_some(),
            HasAny(paths) => paths.iter().any(|path| row.at(path).is_some()),
            Lacks(path) => row.at(path).is_none(),
            List(path) => is(path, &|own| own.is_list()),
            Object(path) => is(path, &|own| own.is_object()),
            Is(path, texts) => says(path, &|text| texts.contains(&text)),
            Contains(path, part) => says(path, &|text| text.contains(part)),
        }
    }
}

/// What one row is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holds {
    /// A line of a problems file.
    Problem,
    Sample,
    /// A list of texts or of answers, and lists beside it with an entry for each.
    Samples,
    /// A list of texts, where the tool may also have written likelihoods.
    Texts,
    /// Its text is a chat completion or an object of the Responses API.
    Completion,
    /// One of Inspect's samples, which may be an agent's run.
    Epoch,
    /// No samples, for this reason.
    Nothing(&'static str),
}

/// What the rows of one problem share.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grouping {
    /// Nothing, since each row is a whole problem.
    None,
    Id,
    /// The id, and the value at this path.
    IdAnd(&'static str),
    /// A checkpoint of a training run is another model, so its samples are another problem.
    IdAndStep,
    /// The value at this path. The id only names the problem.
    Value(&'static str),
    /// Their place in their files, unless they state it at this path.
    Place(&'static str),
}

/// Which rows say again what an earlier one did.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Repeats {
    None,
    /// Those of one problem in one file.
    InAFile,
    /// Those with the same value at this path.
    By(&'static str),
}

/// Picks the accepted answers out of a value that only refers to them.
type PickGold = fn(&Cell<'_>) -> Vec<Value>;

pub(crate) struct Tool {
    pub(crate) layout: Layout,
    /// All of them must hold.
    pub(crate) marks: &'static [Mark],
    /// Where the rows are, if the marks are those of a document that holds them.
    pub(crate) rows: Option<&'static str>,
    pub(crate) holds: Holds,
    /// Of a role's paths, the first that has a value counts. `.` is the whole row.
    pub(crate) paths: &'static [(Column, &'static str)],
    /// The roles that may also go by their usual names.
    pub(crate) usual: &'static [Column],
    /// Usual names that mean something else here.
    pub(crate) passes_over: &'static [&'static str],
    pub(crate) grouping: Grouping,
    pub(crate) repeats: Repeats,
    pub(crate) indirect_gold: Option<(&'static str, PickGold)>,
    /// What follows this in an answer is no part of it.
    pub(crate) answer_ends_at: Option<&'static str>,
    /// Its `score` or `reward` was computed from the gold answer.
    pub(crate) score_is_a_grade: bool,
    /// A row without a reply stands for a request that failed.
    pub(crate) records_failures: bool,
}

impl Tool {
    /// An id that the user names overrules what would else stand for one.
    pub(crate) fn grouping(&self, options: &ReadOptions) -> Grouping {
        match self.grouping {
            Grouping::Value(_) | Grouping::Place(_) if options.mapped(Id).is_some() => Grouping::Id,
            own => own,
        }
    }
}

const ALL_ROLES: &[Column] = <Column as strum::VariantArray>::VARIANTS;

/// Any file with a row for each sample.
pub(crate) const FLAT: Tool = Tool {
    layout: Layout::Flat,
    marks: &[],
    rows: None,
    holds: Holds::Sample,
    paths: &[],
    usual: ALL_ROLES,
    passes_over: &[],
    grouping: Grouping::Id,
    repeats: Repeats::None,
    indirect_gold: None,
    answer_ends_at: None,
    score_is_a_grade: false,
    records_failures: false,
};

/// Any file with a list of samples in each row.
pub(crate) const LISTS: Tool = Tool {
    layout: Layout::SearchAndLearn,
    holds: Holds::Samples,
    paths: &[
        (Text, "completions"),
        (Text, "responses"),
        (Text, "generations"),
        (Text, "outputs"),
        (Gold, "reward_model.ground_truth"),
    ],
    passes_over: &["answer"],
    grouping: Grouping::None,
    ..FLAT
};

const CHAT: Tool = Tool {
    layout: Layout::Chat,
    holds: Holds::Completion,
    paths: &[(Text, ".")],
    usual: &[Id, Problem, Gold, Generator, Cost, Signals],
    ..FLAT
};

const INSPECT: Tool = Tool {
    layout: Layout::Inspect,
    marks: &[Has("epoch"), List("output.choices")],
    holds: Holds::Epoch,
    paths: &[
        (Id, "id"),
        (Problem, "input"),
        (Text, "."),
        (Gold, "target"),
        (Generator, "output.model"),
    ],
    usual: &[],
    // A retry's log holds again each sample that had finished.
    repeats: Repeats::By("uuid"),
    ..FLAT
};

const LIGHTEVAL: Tool = Tool {
    layout: Layout::Lighteval,
    marks: &[List("model_response.text")],
    holds: Holds::Texts,
    // Before version 0.11 it wrote `predictions`, and once a list of those for each request.
    paths: &[
        (Id, "doc.id"),
        (Problem, "doc.query"),
        (Problem, "example"),
        (Text, "model_response.text"),
        (Text, "predictions.0"),
        (Text, "predictions"),
    ],
    usual: &[Id, Gold],
    grouping: Grouping::None,
    indirect_gold: Some(("doc", chosen_options)),
    ..FLAT
};

const HELM: Tool = Tool {
    layout: Layout::Helm,
    marks: &[Object("instance"), Has("train_trial_index")],
    holds: Holds::Samples,
    paths: &[
        (Id, "instance.id"),
        (Problem, "instance.input.text"),
        (Text, "result.completions"),
        (Tokens, "result.completions.tokens"),
        (FinishReason, "result.completions.finish_reason.reason"),
        (Generator, "request.model"),
    ],
    usual: &[],
    // Each scenario numbers its instances from 0, and a perturbed one keeps its id.
    grouping: Grouping::IdAnd("instance.input.text"),
    indirect_gold: Some((".", correct_references)),
    records_failures: true,
    ..FLAT
};

const PROMPTFOO: Tool = Tool {
    layout: Layout::Promptfoo,
    marks: &[Has("testIdx"), Has("promptIdx")],
    paths: &[
        (Id, "testIdx"),
        (Text, "response.output"),
        (Tokens, "response.tokenUsage.completion"),
        (FinishReason, "response.finishReason"),
        (Correct, "success"),
        (Generator, "provider.label"),
        (Generator, "provider.id"),
        (Cost, "cost"),
    ],
    usual: &[],
    // Under `--repeat`, each repeat of a test has a number of its own.
    grouping: Grouping::Value("testCase.vars"),
    records_failures: true,
    ..FLAT
};

const OPENCOMPASS: Tool = Tool {
    layout: Layout::Opencompass,
    marks: &[Has("origin_prompt"), Has("prediction")],
    paths: &[
        (Id, "idx"),
        (Text, "prediction.prediction"),
        (Text, "prediction"),
    ],
    usual: &[Id, Gold, Generator],
    ..FLAT
};

const LIVECODEBENCH: Tool = Tool {
    layout: Layout::Livecodebench,
    marks: &[Has("question_id"), List("code_list")],
    holds: Holds::Samples,
    paths: &[
        (Problem, "question_content"),
        (Answer, "code_list"),
        (Correct, "graded_list"),
    ],
    usual: &[Id, Score, Generator, Signals],
    ..FLAT
};

const BIRD_MARK: &str = "----- bird -----";

/// The first whose marks hold is taken.
pub(crate) const TOOLS: &[Tool] = &[
    Tool {
        layout: Layout::Problems,
        marks: &[Has("trajectories")],
        holds: Holds::Problem,
        grouping: Grouping::None,
        ..FLAT
    },
    Tool {
        layout: Layout::Batch,
        marks: &[Has("custom_id"), Has("url")],
        holds: Holds::Nothing("this file holds a batch's requests; give its output file"),
        ..FLAT
    },
    Tool {
        marks: &[Has("custom_id"), Object("response")],
        ..BATCH
    },
    Tool {
        marks: &[Has("custom_id"), Has("error")],
        ..BATCH
    },
    Tool {
        marks: &[List("choices"), Object("choices.0")],
        ..CHAT
    },
    Tool {
        marks: &[Is("object", &["response"])],
        ..CHAT
    },
    // An object of the Responses API of which only the output was kept.
    Tool {
        marks: &[
            List("output"),
            Is("output.0.type", &["message", "reasoning", "function_call"]),
        ],
        ..CHAT
    },
    Tool {
        marks: &[Object("eval"), Has("samples.0")],
        rows: Some("samples"),
        ..INSPECT
    },
    Tool {
        marks: &[Object("eval"), HasAny(&["samples", "plan", "stats"])],
        holds: Holds::Nothing(NO_SAMPLES),
        ..INSPECT
    },
    INSPECT,
    LIGHTEVAL,
    Tool {
        marks: &[List("predictions")],
        ..LIGHTEVAL
    },
    Tool {
        layout: Layout::LmEval,
        marks: &[Has("resps"), Has("doc_id")],
        holds: Holds::Texts,
        paths: &[
            (Id, "doc_id"),
            (Problem, "doc.problem"),
            (Problem, "doc.question"),
            (Problem, "doc.prompt"),
            (Problem, "doc.input"),
            (Problem, "doc.query"),
            (Text, "resps.0"),
            (Gold, "target"),
        ],
        usual: &[],
        // A document's number means nothing across tasks, and it has a row for each filter.
        grouping: Grouping::IdAnd("doc_hash"),
        repeats: Repeats::InAFile,
        ..FLAT
    },
    Tool {
        marks: &[List("request_states")],
        rows: Some("request_states"),
        ..HELM
    },
    Tool {
        marks: &[
            Has("train_trial_index"),
            Is("request_mode", &["original", "calibration"]),
        ],
        holds: Holds::Nothing(
            "this run scored likelihoods, and only generated text can be voted on",
        ),
        ..HELM
    },
    HELM,
    Tool {
        marks: &[Object("results"), Has("results.results.0.testIdx")],
        rows: Some("results.results"),
        ..PROMPTFOO
    },
    PROMPTFOO,
    Tool {
        marks: &[Has("origin_prompt"), List("prediction")],
        holds: Holds::Samples,
        paths: &[(Id, "idx"), (Text, "prediction")],
        ..OPENCOMPASS
    },
    OPENCOMPASS,
    Tool {
        layout: Layout::Evalscope,
        marks: &[Object("sample_score")],
        paths: &[
            (Id, "sample_score.group_id"),
            (Id, "index"),
            (Problem, "messages[role=user].0.content"),
            (Text, "sample_score.score.prediction"),
            (Text, "messages"),
            (Gold, "target"),
            (Correct, "sample_score.score.value.acc"),
            (Correct, "sample_score.score.value.accuracy"),
        ],
        usual: &[Problem],
        // Each subset numbers its groups from 0.
        grouping: Grouping::IdAnd("messages[role=user].0.content"),
        ..FLAT
    },
    Tool {
        layout: Layout::SweBench,
        marks: &[Has("instance_id"), Has("model_patch")],
        paths: &[
            (Id, "instance_id"),
            (Answer, "model_patch"),
            (Correct, "resolved"),
            (Generator, "model_name_or_path"),
        ],
        usual: &[Score, Tokens, Correct, Cost, Signals],
        ..FLAT
    },
    Tool {
        layout: Layout::Bird,
        marks: &[Contains("_value", BIRD_MARK)],
        paths: &[(Id, "_key"), (Answer, "_value")],
        usual: &[],
        answer_ends_at: Some(BIRD_MARK),
        ..FLAT
    },
    LIVECODEBENCH,
    Tool {
        marks: &[Has("question_id"), List("output_list")],
        paths: &[
            (Problem, "question_content"),
            (Text, "output_list"),
            (Correct, "graded_list"),
        ],
        ..LIVECODEBENCH
    },
    // Qwen2.5-Math's evaluation, which keeps the dataset's worked solution.
    Tool {
        marks: &[List("code"), List("pred")],
        passes_over: &["answer", "solution"],
        ..LISTS
    },
];

const BATCH: Tool = Tool {
    layout: Layout::Batch,
    paths: &[
        (Id, "custom_id"),
        (Text, "response.body"),
        (Generator, "response.body.model"),
    ],
    usual: &[Problem],
    records_failures: true,
    ..CHAT
};

const NEMO_GYM: Tool = Tool {
    marks: &[Has("_ng_task_index")],
    score_is_a_grade: true,
    ..FLAT
};

/// Those that differ from [`FLAT`] only in details. They are tried once a row is known to hold no list.
pub(crate) const FLAT_TOOLS: &[Tool] = &[
    Tool {
        layout: Layout::NemoSkills,
        marks: &[
            Has("generation"),
            HasAny(&[
                "num_generated_tokens",
                "generation_time",
                "symbolic_correct",
                "expected_answer",
            ]),
            Lacks("problem_id"),
        ],
        paths: &[(Id, "id")],
        grouping: Grouping::Place("_async_position"),
        ..FLAT
    },
    // verl, whose `uid` names a sample.
    Tool {
        marks: &[Has("input"), Has("output"), Has("step")],
        passes_over: &["uid"],
        grouping: Grouping::IdAndStep,
        score_is_a_grade: true,
        ..FLAT
    },
    NEMO_GYM,
    Tool {
        marks: &[Object("responses_create_params")],
        paths: &[
            (
                Problem,
                "responses_create_params.input[role=user].-1.content",
            ),
            (Problem, "responses_create_params.input"),
        ],
        grouping: Grouping::Value("responses_create_params.input"),
        ..NEMO_GYM
    },
];

/// lighteval's options at `gold_index`, each of which may be a list of accepted answers.
fn chosen_options(doc: &Cell<'_>) -> Vec<Value> {
    let as_list = |cell: Cell<'_>| match cell.value() {
        Value::Array(items) => items,
        one => vec![one],
    };
    let options = doc.at("choices").unwrap_or_default();
    let places = doc.at("gold_index").map(as_list).unwrap_or_default();
    let places = places.iter().filter_map(clr_record::numbers::number);
    let chosen = places.filter_map(|place| options.item(place as isize));
    chosen.flat_map(as_list).collect()
}

/// HELM's references that are tagged as correct. Where the model chose among options, it is their labels.
fn correct_references(state: &Cell<'_>) -> Vec<Value> {
    let texts = state.at("instance.references[tags=correct].output.text");
    let texts: Vec<Value> = texts
        .iter()
        .flat_map(Cell::items)
        .map(|text| text.value())
        .collect();
    let Some(Value::Object(options)) = state.at("output_mapping").map(|own| own.value()) else {
        return texts;
    };
    let correct = options.into_iter().filter(|(_, text)| texts.contains(text));
    correct.map(|(label, _)| label.into()).collect()
}
