//! Rows that lie inside another: the items of a list, or the values of an object that is keyed by id.

use std::{borrow::Cow, ops::ControlFlow, sync::Arc};

use crate::{
    blocks::count,
    cell::Cell,
    options::ReadOptions,
    path::{KEY, PARENT, Step, VALUE, after, first_step},
    replies::is_a_conversation,
    row::{Row, Shapes, Split, field_name},
};

/// Of an object around the rows, only so many fields are kept.
const MOST_PARENT_FIELDS: usize = 64;

/// What lies around a row.
#[derive(Clone, Default)]
struct Around<'a> {
    key: Option<Cow<'a, str>>,
    fields: Arc<[(String, Cell<'a>)]>,
}

pub(crate) struct Inner<'a> {
    cell: Cell<'a>,
    around: Around<'a>,
    pub(crate) line: usize,
}

impl Inner<'_> {
    pub(crate) fn read<T>(&self, shapes: &mut Shapes, read: impl FnOnce(Row<'_>) -> T) -> T {
        let mut split = Split::default();
        if self.cell.is_object() {
            self.cell.each(&mut |name, cell| split.push(name, cell));
        } else {
            let _ = split.push(VALUE.into(), self.cell.clone());
        }
        if let Some(key) = &self.around.key {
            let _ = split.push(KEY.into(), Cell::Text(Cow::Borrowed(key)));
        }
        for (name, cell) in &*self.around.fields {
            let _ = split.push(name.into(), cell.clone());
        }
        read(shapes.row(&split, None))
    }
}

/// Follows a path to the rows in one outer row.
pub(crate) struct Walk<'w, 'a> {
    options: &'w ReadOptions,
    /// Few need the fields around a row, and they cost as much as its own.
    keeps_parents: bool,
    /// The outer row's JSON from the last row that was found, and the line of that.
    rest: (&'a str, usize),
    visit: &'w mut dyn FnMut(Inner<'a>) -> ControlFlow<()>,
}

/// Visits the rows at `path` in `outer`, which starts on `line`, until `visit` breaks.
pub(crate) fn each_inner<'a>(
    (outer, line): (&'a Row<'a>, usize),
    path: &str,
    options: &ReadOptions,
    keeps_parents: bool,
    visit: &mut dyn FnMut(Inner<'a>) -> ControlFlow<()>,
) {
    // A row's names are folded, and keys must stay as they are written.
    let cell = (outer.json).map_or(outer.as_cell(), |json| Cell::Json(json.trim_start()));
    let mut walk = Walk {
        options,
        keeps_parents,
        rest: (outer.json.unwrap_or_default(), line),
        visit,
    };
    let _ = match outer.header.locate(path).filter(|_| !keeps_parents) {
        Some((column, rest)) => walk.follow(&outer.cells[column], rest, &Around::default()),
        None => walk.follow(&cell, path.trim_start_matches('.'), &Around::default()),
    };
}

/// [`Cell::each`], which passes on a break.
fn try_each<'a>(
    cell: &Cell<'a>,
    mut visit: impl FnMut(Cow<'a, str>, Cell<'a>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut flow = ControlFlow::Continue(());
    cell.each(&mut |name, item| {
        flow = visit(name, item);
        flow
    });
    flow
}

impl<'a> Around<'a> {
    /// The same from one level further in, where the level between has these `fields`.
    fn with(&self, fields: impl IntoIterator<Item = (Cow<'a, str>, Cell<'a>)>) -> Self {
        let outer = (self.fields.iter()).map(|(name, cell)| (name.clone().into(), cell.clone()));
        let in_parent = |(name, cell)| (format!("{PARENT}.{name}"), cell);
        Self {
            key: self.key.clone(),
            fields: fields.into_iter().chain(outer).map(in_parent).collect(),
        }
    }

    /// For the values of a keyed object, whose own key is then their parent's.
    fn of_values(&self) -> Self {
        match &self.key {
            Some(key) => self.with([(KEY.into(), Cell::Text(key.clone()))]),
            None => self.clone(),
        }
    }

    fn keyed(&self, key: Cow<'a, str>) -> Self {
        let (key, fields) = (Some(key), self.fields.clone());
        Self { key, fields }
    }
}

impl<'a> Walk<'_, 'a> {
    fn follow(&mut self, cell: &Cell<'a>, path: &str, around: &Around<'a>) -> ControlFlow<()> {
        let cell = cell.opened();
        if path.is_empty() {
            return self.rows_in(&cell, around);
        }
        if cell.is_object()
            && let Some((field, rest)) = cell.field(path)
        {
            let around = self.beside(&cell, path, around);
            return self.follow(&field, rest, &around);
        }
        match first_step(path) {
            (Step::Each, rest) if cell.is_object() => {
                let around = around.of_values();
                try_each(&cell, |key, value| {
                    self.follow(&value, rest, &around.keyed(key))
                })
            }
            _ if !cell.is_list() => ControlFlow::Continue(()),
            (Step::Item(place), rest) => {
                self.follow(&cell.item(place).unwrap_or_default(), rest, around)
            }
            (step, rest) => try_each(&cell, |_, item| match step {
                Step::Where(field, text) if !item.has_at(field, text) => ControlFlow::Continue(()),
                Step::Name if !item.is_object() => ControlFlow::Continue(()),
                _ => self.follow(&item, rest, around),
            }),
        }
    }

    /// What is around the field of `object` with which `path` starts.
    fn beside(&self, object: &Cell<'a>, path: &str, around: &Around<'a>) -> Around<'a> {
        if !self.keeps_parents {
            return around.clone();
        }
        let mut others = Vec::new();
        object.each(&mut |name, field| {
            if others.len() < MOST_PARENT_FIELDS && after(&name, path).is_none() {
                others.push((name, field));
            }
            ControlFlow::Continue(())
        });
        around.with(others)
    }

    fn rows_in(&mut self, cell: &Cell<'a>, around: &Around<'a>) -> ControlFlow<()> {
        if cell.is_list() {
            return try_each(cell, |_, item| self.found(item, around.clone()));
        }
        if self.is_a_row(cell) {
            return self.found(cell.clone(), around.clone());
        }
        let around = around.of_values();
        try_each(cell, |key, value| {
            let holds_rows = value.is_list()
                && value.first().is_some_and(|first| first.is_object())
                && !is_a_conversation(&value);
            match holds_rows {
                true => self.rows_in(&value, &around.keyed(key)),
                false => self.found(value, around.keyed(key)),
            }
        })
    }

    /// An object with a column among its first fields is one row, and has no ids for keys.
    fn is_a_row(&self, object: &Cell<'_>) -> bool {
        let (mut seen, mut has_a_column) = (0, false);
        object.each(&mut |name, _| {
            seen += 1;
            has_a_column = self.options.is_column(&field_name(&name));
            match has_a_column || seen == MOST_PARENT_FIELDS {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        has_a_column
    }

    fn found(&mut self, cell: Cell<'a>, around: Around<'a>) -> ControlFlow<()> {
        let (json, line) = &mut self.rest;
        if let Cell::Json(own) | Cell::Text(Cow::Borrowed(own)) = cell
            && let Some(offset) = own.as_ptr().addr().checked_sub(json.as_ptr().addr())
            && let Some((before, rest)) = json.split_at_checked(offset)
        {
            *line += count(b'\n', before.as_bytes());
            *json = rest;
        }
        let line = *line;
        (self.visit)(Inner { cell, around, line })
    }
}
