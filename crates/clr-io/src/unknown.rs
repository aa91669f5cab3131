//! What a user is told of a file in no known layout: the paths in its first row, and the flags to try.

use std::ops::ControlFlow;

use clr_record::{Advice, Error, ErrorKind, Setting};

use crate::{
    cell::Cell,
    inner::each_inner,
    layout::Column,
    options::ReadOptions,
    path::{KEY, PARENT, VALUE},
    record::clipped,
    replies::{is_a_conversation, is_the_models_turn},
    row::{Row, Shapes},
};

const MOST_PATHS_SHOWN: usize = 40;
/// No more of a row is looked at.
const MOST_PATHS: usize = 400;
const DEEPEST: usize = 8;

/// A value in a row that holds no others, or is a list of such.
struct Leaf {
    path: String,
    /// The path of the innermost rows that it lies in, if it does.
    rows: Option<String>,
    /// Of its text, or of its first item's.
    len: usize,
    is_text: bool,
    is_list: bool,
}

impl Leaf {
    fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    fn is_usual(&self, role: Column) -> bool {
        let name = self.name().to_lowercase();
        role.usual_names().contains(&name.as_str())
    }

    /// How likely it names the problem. A bare `id` often names the sample instead.
    fn merit_as_id(&self) -> u8 {
        let name = self.name().to_lowercase();
        let ends_as_one = ["id", "idx", "index", "key", "no"]
            .iter()
            .any(|end| name.ends_with(end));
        let is_around = self.path.starts_with(PARENT) && !self.path.starts_with("_parent._parent");
        match name.as_str() {
            _ if self.is_list => 0,
            KEY => 5 + u8::from(is_around),
            _ if self.is_usual(Column::Id) && !["id", "uid"].contains(&name.as_str()) => 7,
            _ if self.is_usual(Column::Problem) => 4,
            _ if ends_as_one => 2 + u8::from(is_around && self.name().len() > 1),
            _ => 1,
        }
    }

    /// How likely it is what a model said.
    fn merit_as_reply(&self) -> (u8, usize) {
        let has_a_part = |role: Column| {
            let mut parts = self.path.split('.');
            parts.any(|part| role.usual_names().contains(&part.to_lowercase().as_str()))
        };
        let merit = match () {
            _ if self.path.starts_with(PARENT) || self.name() == KEY => 0,
            _ if has_a_part(Column::Gold) || has_a_part(Column::Problem) => 1,
            _ if self.is_usual(Column::Text) && self.is_text => 6,
            _ if self.is_usual(Column::Answer) => 5,
            _ if has_a_part(Column::Text) && self.is_text => 4,
            _ if self.is_text && self.merit_as_id() < 2 => 3,
            _ if self.is_usual(Column::Score) => 1,
            _ => 2,
        };
        (merit, self.len)
    }
}

/// Whether the names in `object` look like ids: they all have digits, or their values are alike objects.
fn is_keyed(object: &Cell<'_>) -> bool {
    let mut shapes = Vec::new();
    let mut have_digits = true;
    object.each(&mut |name, value| {
        have_digits &= name.contains(|c: char| c.is_ascii_digit());
        let inner = if value.is_list() {
            value.first()
        } else {
            Some(value)
        };
        let mut first_name = None;
        inner
            .filter(Cell::is_object)
            .unwrap_or_default()
            .each(&mut |name, _| {
                first_name = Some(name);
                ControlFlow::Break(())
            });
        shapes.push(first_name);
        match shapes.len() < MOST_PATHS_SHOWN {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    });
    let are_alike = shapes.windows(2).all(|pair| pair[0] == pair[1]);
    shapes.len() > 1 && are_alike && (have_digits || shapes[0].is_some())
}

fn add_leaves(
    cell: &Cell<'_>,
    path: &str,
    rows: Option<&str>,
    depth: usize,
    leaves: &mut Vec<Leaf>,
) {
    let below = |name: &str| match path {
        "" => name.to_string(),
        _ => format!("{path}.{name}"),
    };
    let first = cell.first().unwrap_or_default();
    if depth == 0 {
        return;
    }
    if cell.is_list()
        && first.is_object()
        && !is_a_conversation(cell)
        && !is_the_models_turn(&first)
    {
        let own = path.strip_suffix(".*").unwrap_or(path);
        let own = if own == "*" { "." } else { own };
        return add_leaves(&first, path, Some(own), depth - 1, leaves);
    }
    if cell.is_object() && (depth < DEEPEST || rows.is_some()) && is_keyed(cell) {
        let own = if path.is_empty() { "." } else { path };
        return add_leaves(&first, &below("*"), Some(own), depth - 1, leaves);
    }
    let is_a_message = depth < DEEPEST && is_the_models_turn(cell);
    if cell.is_object() && !is_a_message {
        return cell.each(&mut |name, field| {
            let name = name.trim().replace([' ', '-'], "_");
            add_leaves(
                &field,
                &below(&name),
                rows.filter(|_| depth < DEEPEST),
                depth - 1,
                leaves,
            );
            match leaves.len() < MOST_PATHS {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        });
    }
    let shown = if cell.is_list() { &first } else { cell };
    // A table holds its numbers as text.
    let text = (shown.is_string() && shown.number().is_none())
        .then(|| shown.text())
        .flatten();
    leaves.push(Leaf {
        path: path.into(),
        rows: rows.map(String::from),
        len: if first.is_object() || is_a_message {
            usize::MAX
        } else {
            text.as_deref().map_or(0, str::len)
        },
        is_text: text.is_some() || first.is_object() || is_a_message,
        is_list: cell.is_list(),
    });
}

/// With `may_be_keyed`, the row's own names may be ids.
fn leaves_of(row: Row<'_>, may_be_keyed: bool) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    add_leaves(
        &row.as_cell(),
        "",
        may_be_keyed.then_some("."),
        DEEPEST,
        &mut leaves,
    );
    leaves
}

fn listing_of(leaves: &[Leaf]) -> String {
    let shown = leaves.iter().take(MOST_PATHS_SHOWN);
    let quoted: Vec<String> = shown
        .map(|leaf| format!("`{}`", clipped(&leaf.path)))
        .collect();
    quoted.join(", ")
}

/// The paths in `row`.
pub(crate) fn listing(row: Row<'_>) -> String {
    listing_of(&leaves_of(row, false))
}

/// The first of equals is taken.
fn best<M: Ord>(leaves: &[Leaf], merit: impl Fn(&Leaf) -> M) -> Option<&Leaf> {
    leaves.iter().rev().max_by_key(|leaf| merit(leaf))
}

/// The likeliest columns of the id and of the reply.
fn guesses(leaves: &[Leaf]) -> [Setting; 2] {
    let id = best(leaves, |leaf| (leaf.rows.is_none(), leaf.merit_as_id()));
    let id = id.map_or("PATH", |leaf| &leaf.path);
    let reply = best(leaves, |leaf| (leaf.path != id, leaf.merit_as_reply()));
    let is_an_answer = |leaf: &&Leaf| {
        leaf.is_usual(Column::Answer) || !leaf.is_text && !leaf.is_list && leaf.name() != VALUE
    };
    let role = reply
        .filter(is_an_answer)
        .map_or(Column::Text, |_| Column::Answer);
    let reply = reply.map_or("PATH", |leaf| &leaf.path);
    [format!("id={id}"), format!("{role}={reply}")]
        .map(|value| Setting::with_value("column", value))
}

/// For a row that holds no others.
pub(crate) fn unknown_row(row: Row<'_>) -> Error {
    not_known(&leaves_of(row, false), None)
}

/// For one of a file's own rows, which may hold the real ones. Only one that `is_alone` can be keyed by id.
pub(crate) fn unknown_layout(row: Row<'_>, is_alone: bool, options: &ReadOptions) -> Error {
    let leaves = leaves_of(row, is_alone && row.json.is_some());
    let rows = best(&leaves, |leaf| {
        (leaf.merit_as_reply().0, leaf.rows.is_some(), leaf.len)
    });
    let rows = rows.and_then(|leaf| leaf.rows.as_deref());
    let inside = rows.and_then(|path| unknown_inside(row, path, options));
    inside.unwrap_or_else(|| not_known(&leaves, None))
}

/// For the rows at `path` in `outer`, if there are any.
pub(crate) fn unknown_inside(outer: Row<'_>, path: &str, options: &ReadOptions) -> Option<Error> {
    let mut error = None;
    each_inner((&outer, 0), path, options, true, &mut |inner| {
        let leaves = inner.read(&mut Shapes::default(), |row| leaves_of(row, false));
        error = Some(not_known(&leaves, Some(path)));
        ControlFlow::Break(())
    });
    error
}

/// The `leaves` are those of the first row, which may be at the path `rows`.
fn not_known(leaves: &[Leaf], rows: Option<&str>) -> Error {
    let [id, reply] = guesses(leaves);
    let (row, advice) = match rows {
        Some(path) => {
            let sentence = "Say where the rows are and which path is which, such as with {} {} {}";
            let settings = [Setting::with_value("rows", path), id, reply];
            (
                format!("the first row in `{path}`"),
                Advice::new(sentence, settings),
            )
        }
        None => (
            "the first row".into(),
            Advice::new("Say which is which, such as with {} {}", [id, reply]),
        ),
    };
    let cause = format!("the layout is not known; {row} has {}", listing_of(leaves));
    Error::new(ErrorKind::UnknownLayout, cause).with_advice(advice)
}
