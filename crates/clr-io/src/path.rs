//! Paths into nested values, such as `choices.0.message` and `references[tags=correct].text`.

use std::ops::ControlFlow;

use clr_record::is_same_name;

use crate::cell::Cell;

/// What a part of a path means in a list.
pub(crate) enum Step<'p> {
    /// `*` or `[]`.
    Each,
    /// From 0, or backwards from -1.
    Item(isize),
    /// The items that have this text at this path.
    Where(&'p str, &'p str),
    /// A name, which is looked up in each item.
    Name,
}

/// The first step of `path`, and the rest.
pub(crate) fn first_step(path: &str) -> (Step<'_>, &str) {
    let bracketed = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let end = path.find(['.', '[']).unwrap_or(path.len());
    let (written, rest) = bracketed.unwrap_or(path.split_at(end));
    let step = match (written.parse(), written.split_once('=')) {
        _ if ["*", ""].contains(&written) => Step::Each,
        (Ok(place), _) => Step::Item(place),
        (_, Some((path, text))) => Step::Where(path, text),
        _ => return (Step::Name, path),
    };
    (step, rest.trim_start_matches('.'))
}

/// What is left of `path` after the field `name`, if it starts with that. A name may hold dots.
pub(crate) fn after<'p>(name: &str, path: &'p str) -> Option<&'p str> {
    let name = name.trim();
    let (start, rest) = path.split_at_checked(name.len())?;
    let is_whole = rest.is_empty() || rest.starts_with(['.', '[']);
    (is_whole && is_same_name(start, name)).then(|| rest.trim_start_matches('.'))
}

impl<'a> Cell<'a> {
    /// A table holds a nested value as the text of its JSON.
    pub(crate) fn opened(&self) -> Self {
        match self {
            Self::Text(std::borrow::Cow::Borrowed(text)) if text.starts_with(['[', '{']) => {
                Self::Json(text)
            }
            other => other.clone(),
        }
    }

    /// The field of an object with which `path` starts, and the rest of the path.
    pub(crate) fn field<'p>(&self, path: &'p str) -> Option<(Self, &'p str)> {
        let mut best: Option<(Self, &str)> = None;
        self.each(&mut |name, field| {
            let is_longer =
                |rest: &&str| best.as_ref().is_none_or(|best| rest.len() < best.1.len());
            let Some(rest) = after(&name, path).filter(is_longer) else {
                return ControlFlow::Continue(());
            };
            // Only a name with dots could do better, and that stands beside no list or object.
            let is_final = rest.is_empty() || field.is_object() || field.is_list();
            best = Some((field, rest));
            match is_final {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        best
    }

    pub(crate) fn item(&self, place: isize) -> Option<Self> {
        let from_start = match usize::try_from(place) {
            Ok(place) => place,
            Err(_) => self.count().checked_add_signed(place)?,
        };
        let mut places = 0..;
        self.find(|_| places.next() == Some(from_start))
    }

    /// Whether the value at `path` is `text` in any letter case, or a list with that in it.
    pub(crate) fn has_at(&self, path: &str, text: &str) -> bool {
        let is_it = |cell: &Self| {
            cell.text()
                .is_some_and(|own| own.eq_ignore_ascii_case(text))
        };
        self.at(path).is_some_and(|found| match found.is_list() {
            true => found.find(is_it).is_some(),
            false => is_it(&found),
        })
    }

    /// The value at `path`. Where that goes through each item of a list, it is a list too.
    pub(crate) fn at(&self, path: &str) -> Option<Self> {
        let path = path.trim_start_matches('.');
        if path.is_empty() {
            return Some(self.clone());
        }
        let cell = self.opened();
        if cell.is_object()
            && let Some((field, rest)) = cell.field(path)
        {
            return field.at(rest);
        }
        match first_step(path) {
            (Step::Each, rest) => cell.pick(|item| item.at(rest)),
            _ if !cell.is_list() => None,
            (Step::Item(place), rest) => cell.item(place)?.at(rest),
            (Step::Where(field, text), rest) => {
                let mut items = cell.items();
                items.retain(|item| item.has_at(field, text));
                Self::Picked(items.into()).at(rest)
            }
            // Lists in lists could be nested without end.
            (Step::Name, _) => cell.pick(|item| item.is_object().then(|| item.at(path))?),
        }
    }

    /// An item that lacks the value keeps its place with a null, so that lists beside it still match.
    fn pick(&self, of_item: impl Fn(&Self) -> Option<Self>) -> Option<Self> {
        let picked: Vec<_> = self.items().iter().map(of_item).collect();
        (picked.iter().any(Option::is_some))
            .then(|| Self::Picked(picked.into_iter().map(Option::unwrap_or_default).collect()))
    }
}

/// The columns that a row has besides its own: its key, itself if it is no object, and the fields around it.
pub(crate) const KEY: &str = "_key";

pub(crate) const VALUE: &str = "_value";

pub(crate) const PARENT: &str = "_parent";

#[test]
fn paths_reach_into_lists_and_objects() {
    let json = r#"{"A b": {"pass@0.5": 1, "pass@0": 2}, "by_id": {"x": {"n": 3}, "y": {"n": 4}},
        "turns": [{"role": "user", "tags": ["a"], "say": "q"}, {"role": "bot"}, {"role": "user", "say": "r"}]}"#;
    for (path, expected) in [
        ("a-B.pass@0.5", Some("1")),
        ("by_id.*.n", Some(r#"["3","4"]"#)),
        ("turns.0.say", Some("q")),
        ("turns[-1].say", Some("r")),
        ("turns.say", Some(r#"["q",null,"r"]"#)),
        ("turns[].say", Some(r#"["q",null,"r"]"#)),
        ("turns[role=user].1.say", Some("r")),
        ("turns[tags=a].say", Some(r#"["q"]"#)),
        ("turns.3", None),
        ("turns.-4", None),
        ("turns.sa", None),
        ("by_id.0", None),
    ] {
        let found = Cell::of_json(json).at(path);
        let text = found.as_ref().and_then(Cell::text);
        assert_eq!(text.as_deref(), expected, "{path}");
    }
}
