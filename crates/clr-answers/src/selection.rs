//! Which fields of a JSON answer, of a form or of a tool's arguments count.

use std::cell::Cell;

use crate::json::Json;

/// What a path does to the fields that it leads to.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Keep,
    Drop,
}

struct Path<'a> {
    written: &'a str,
    steps: Vec<&'a str>,
    effect: Effect,
    has_matched: Cell<bool>,
}

/// A path, and the steps of it that are still to be taken.
type Walk<'p> = (&'p Path<'p>, &'p [&'p str]);

/// The paths of the fields that count and of those that do not. It notes which of them have led to a field.
#[derive(Default)]
pub(crate) struct Selection<'a>(Vec<Path<'a>>);

/// What `compare` makes of some answers by the fields that count, and the paths that led to no field.
///
/// Answers that all lack every `kept` field would be the same whatever they say, so those are compared whole.
pub(crate) fn by_selection<T>(
    kept: &[String],
    dropped: &[String],
    compare: impl Fn(&Selection<'_>) -> T,
) -> (T, Vec<String>) {
    let selection = Selection::new(kept, dropped);
    let mut compared = compare(&selection);
    if selection.has_kept_nothing() {
        compared = compare(&Selection::new(&[], dropped));
    }
    (compared, selection.unmatched())
}

/// What is left of `value`. A list's items are all meant, unless a step names one by its number.
fn pruned(
    value: Json,
    walks: &[Walk<'_>],
    effect: Effect,
    is_named: fn(&str, &str) -> bool,
) -> Option<Json> {
    let ended = walks.iter().filter(|(_, steps)| steps.is_empty());
    let is_reached = ended
        .inspect(|(path, _)| path.has_matched.set(true))
        .count()
        > 0;
    let walks = || {
        walks
            .iter()
            .filter_map(|&(path, steps)| Some((path, steps.split_first()?, steps)))
    };
    let (is_empty, rest) = match value {
        _ if is_reached => return (effect == Effect::Keep).then_some(value),
        Json::Object(fields) if walks().next().is_some() => {
            let field = |(name, field): (String, Json)| {
                let into_it =
                    walks().filter(|(_, (step, _), _)| **step == "*" || is_named(step, &name));
                let walks: Vec<_> = into_it.map(|(path, (_, rest), _)| (path, rest)).collect();
                Some((name, pruned(field, &walks, effect, is_named)?))
            };
            let fields: std::collections::BTreeMap<_, _> =
                fields.into_iter().filter_map(field).collect();
            (fields.is_empty(), Json::Object(fields))
        }
        Json::List(items) if walks().next().is_some() => {
            let item = |(place, item): (usize, Json)| {
                let into_it =
                    walks().filter_map(|(path, (step, rest), all)| match step.parse::<usize>() {
                        Ok(named) => (named == place).then_some((path, rest)),
                        Err(_) => Some((path, if *step == "*" { rest } else { all })),
                    });
                pruned(item, &into_it.collect::<Vec<_>>(), effect, is_named)
            };
            let items: Vec<_> = items.into_iter().enumerate().filter_map(item).collect();
            (items.is_empty(), Json::List(items))
        }
        other => (true, other),
    };
    (effect == Effect::Drop || !is_empty).then_some(rest)
}

impl<'a> Selection<'a> {
    fn new(kept: &'a [String], dropped: &'a [String]) -> Self {
        let dropped = dropped.iter().map(|path| (path, Effect::Drop));
        let kept = kept.iter().map(|path| (path, Effect::Keep));
        let paths = dropped.chain(kept).map(|(written, effect)| {
            let steps = written.trim_start_matches('$').split(['.', '/', '[', ']']);
            Path {
                written,
                steps: steps.filter(|step| !step.is_empty()).collect(),
                effect,
                has_matched: false.into(),
            }
        });
        Self(paths.collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A path may start with one of the `prefixes`, which is then no step.
    fn applied(
        &self,
        mut value: Json,
        prefixes: &[&str],
        is_named: fn(&str, &str) -> bool,
    ) -> Json {
        for effect in [Effect::Drop, Effect::Keep] {
            let mut walks: Vec<Walk<'_>> = Vec::new();
            for path in self.0.iter().filter(|path| path.effect == effect) {
                walks.extend((!path.steps.is_empty()).then_some((path, &path.steps[..])));
                for prefix in prefixes {
                    let rest = path
                        .steps
                        .strip_prefix(&prefix.split('.').collect::<Vec<_>>()[..]);
                    walks.extend(
                        rest.filter(|rest| !rest.is_empty())
                            .map(|rest| (path, rest)),
                    );
                }
            }
            if !walks.is_empty() {
                value = pruned(value, &walks, effect, is_named)
                    .unwrap_or(Json::Object(Default::default()));
            }
        }
        value
    }

    pub(crate) fn of(&self, value: Json) -> Json {
        self.applied(value, &[], |step, name| step == name)
    }

    /// The names of lines have lost their case.
    pub(crate) fn of_lines(&self, form: Json) -> Json {
        self.applied(form, &[], |step, name| {
            step == name || step.to_lowercase().replace('_', " ") == name.replace('_', " ")
        })
    }

    pub(crate) fn of_arguments(&self, tool: &str, arguments: Json) -> Json {
        self.applied(arguments, &[tool, "arguments"], |step, name| step == name)
    }

    fn has_kept_nothing(&self) -> bool {
        let kept = || self.0.iter().filter(|path| path.effect == Effect::Keep);
        kept().next().is_some() && kept().all(|path| !path.has_matched.get())
    }

    /// The paths that have led to no field so far.
    fn unmatched(&self) -> Vec<String> {
        let unmatched = self.0.iter().filter(|path| !path.has_matched.get());
        unmatched.map(|path| path.written.into()).collect()
    }
}
