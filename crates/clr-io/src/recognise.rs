//! Recognises a file's layout from its first rows, unless the user has named it.

use std::{collections::HashSet, ops::ControlFlow};

use clr_record::{Error, ErrorKind, Location, are_outputs_of};

use crate::{
    cell::Cell,
    fields::Fields,
    inner::each_inner,
    layout::{Column, Layout},
    options::ReadOptions,
    path::VALUE,
    plan::Plan,
    replies::{hides_its_reply, is_one_turn, outline},
    row::{Chunk, Chunks, NextChunk, Row, Shapes},
    tools::{FLAT, FLAT_TOOLS, Grouping, Holds, LISTS, TOOLS, Tool},
    unknown::{listing, unknown_inside, unknown_layout, unknown_row},
};

/// One odd first row is a bad line. So many are a file that we do not know, which one message covers.
const MOST_UNRECOGNISED_ROWS: usize = 100;
/// An object is taken as keyed by id only if so many of its first values are rows, or all that it has.
const KEYED_ROWS_TRIED: usize = 20;

/// How one file is read.
pub(crate) struct Recognised {
    pub(crate) tool: &'static Tool,
    /// Where the rows are in each of the file's own.
    pub(crate) rows: Option<String>,
    /// Whether each row is a whole problem.
    pub(crate) streams: bool,
    /// The columns that are read, of a file that has its rows at the top.
    pub(crate) used: Option<HashSet<String>>,
}

/// Why a file has no layout.
pub(crate) struct Unrecognised {
    pub(crate) error: Error,
    pub(crate) is_one_object: bool,
}

/// Whether the row's only list of samples would be `outputs`, and that is really what one program gave.
/// `answer` and `solution` are often the gold answer, which must never pass for a sample. So beside
/// those, it takes outputs that cannot be replies.
fn has_outputs_of_a_program(lists: &Fields<'_>, flat: &Fields<'_>, options: &ReadOptions) -> bool {
    let Some(outputs) = lists
        .get(Column::Text)
        .filter(|_| lists.name(Column::Text) == "outputs")
    else {
        return false;
    };
    let outputs: Vec<_> = outputs.items().iter().map(outline).collect();
    let is_a_program = |role| {
        let may_be_gold = ["answer", "solution"].contains(&flat.name(role));
        let text = flat.get(role).and_then(|own| {
            own.string()
                .or_else(|| own.number().and_then(|_| own.text()))
        });
        text.is_some_and(|text| !may_be_gold || are_outputs_of(&outputs, &text))
    };
    let roles = [Column::Answer, Column::Text].into_iter();
    let mut roles = roles.filter(|&role| flat.plan.has(role)).peekable();
    options.mapped(Column::Outputs).is_some() || roles.peek().is_some() && roles.all(is_a_program)
}

fn has_a_list_of_texts(lists: &Fields<'_>, flat: &Fields<'_>, options: &ReadOptions) -> bool {
    let Some(texts) = lists.given(Column::Text) else {
        return false;
    };
    match options.mapped(Column::Text) {
        Some(_) => !is_one_turn(texts),
        // Under a name for one text, a list may also be the parts of one reply.
        None if lists.name(Column::Text) == flat.name(Column::Text) => {
            texts.find(Cell::is_string).is_some()
        }
        None => !has_outputs_of_a_program(lists, flat, options),
    }
}

/// It takes a list of scores or grades beside them to tell answers from one answer that is a list. A
/// path through a list leaves no such doubt.
fn has_a_list_of_answers(lists: &Fields<'_>, flat: &Fields<'_>) -> bool {
    let Some(answers) = lists.get(Column::Answer).filter(|own| own.is_list()) else {
        return false;
    };
    let is_as_long =
        |role| (lists.get(role)).is_some_and(|own| own.is_list() && own.count() == answers.count());
    let has_one_text = flat.get(Column::Text).is_some_and(Cell::is_string);
    matches!(answers, Cell::Picked(_))
        || !has_one_text && [Column::Score, Column::Correct].into_iter().any(is_as_long)
}

/// The tool whose layout `row` is in; `None` if there is none.
fn tool_of(row: Row<'_>, options: &ReadOptions) -> Result<Option<&'static Tool>, Error> {
    let is_allowed = |tool: &&Tool| {
        options.layout.is_none_or(|layout| layout == tool.layout)
            && (tool.rows.is_none() || options.rows.is_none())
    };
    // Where the user names the text, a tool's place for it is no sign of its layout.
    let leaves_room =
        |tool: &&Tool| tool.holds != Holds::Texts || options.mapped(Column::Text).is_none();
    let is_marked = |tool: &&Tool| tool.marks.iter().all(|mark| mark.is_on(row));
    let marked = |tools: &'static [Tool]| {
        tools
            .iter()
            .filter(is_allowed)
            .filter(leaves_room)
            .find(is_marked)
    };
    if let Some(tool) = marked(TOOLS) {
        return Ok(Some(tool));
    }
    let one_sample = marked(FLAT_TOOLS).unwrap_or(&FLAT);
    match options.layout {
        Some(Layout::Flat) => return Ok(Some(one_sample)),
        Some(Layout::SearchAndLearn) => return Ok(Some(&LISTS)),
        Some(layout) => {
            let is_of_rows =
                |tool: &&Tool| tool.rows.is_none() && !matches!(tool.holds, Holds::Nothing(_));
            let mut tools = TOOLS.iter().chain(FLAT_TOOLS).filter(is_of_rows);
            return Ok(tools.rfind(|tool| tool.layout == layout));
        }
        None => {}
    }
    let plans = [
        Plan::new(row.header, &LISTS, options)?,
        Plan::new(row.header, one_sample, options)?,
    ];
    let [lists, flat] = plans.each_ref().map(|plan| Fields::of(plan, &row));
    if has_a_list_of_texts(&lists, &flat, options) || has_a_list_of_answers(&lists, &flat) {
        return Ok(Some(&LISTS));
    }
    let has = |role| flat.plan.has(role);
    let has_a_problem =
        has(Column::Id) || has(Column::Problem) || matches!(flat.plan.grouping, Grouping::Place(_));
    // An object under a usual name may hold the reply among much else.
    let is_unclear = options.mapped(Column::Text).is_none()
        && !has(Column::Answer)
        && flat.get(Column::Text).is_some_and(hides_its_reply);
    Ok(
        (has_a_problem && (has(Column::Text) || has(Column::Answer)) && !is_unclear)
            .then_some(one_sample),
    )
}

/// Refuses a row that lacks a column that the user named.
fn check_columns(row: Row<'_>, options: &ReadOptions) -> Result<(), Error> {
    let mut paths = options.columns.iter().map(|(_, path)| path);
    match paths.find(|path| !["", "."].contains(&path.as_str()) && row.at(path).is_none()) {
        Some(path) => Err(Error::invalid(format_args!(
            "there is no column `{path}`; found {}",
            listing(row)
        ))),
        None => Ok(()),
    }
}

fn checked(
    tool: &'static Tool,
    row: Row<'_>,
    options: &ReadOptions,
) -> Result<&'static Tool, Error> {
    match tool.holds {
        Holds::Nothing(why) => Err(Error::invalid(why)),
        _ => check_columns(row, options).map(|()| tool),
    }
}

fn of_row(row: Row<'_>, options: &ReadOptions) -> Result<&'static Tool, Error> {
    match tool_of(row, options)? {
        Some(tool) => checked(tool, row, options),
        None => check_columns(row, options).and_then(|()| Err(unknown_row(row))),
    }
}

/// The layout of the rows at `path`. Those of a `document` are its tool's, unless they show otherwise.
fn of_inner_rows(
    outer: Row<'_>,
    path: &str,
    document: Option<&'static Tool>,
    options: &ReadOptions,
) -> Result<Recognised, Error> {
    let (mut found, mut tried) = (None, 0);
    each_inner(
        (&outer, 0),
        path,
        options,
        options.names_parents(),
        &mut |inner| {
            let tool = inner.read(&mut Shapes::default(), |row| {
                match (document, tool_of(row, options)?) {
                    (Some(tool), own) => checked(
                        own.filter(|own| own.layout == tool.layout).unwrap_or(tool),
                        row,
                        options,
                    ),
                    (None, _) => of_row(row, options),
                }
            });
            tried += 1;
            let is_settled = tool.is_ok() || tried > MOST_UNRECOGNISED_ROWS;
            if tool.is_ok() || found.is_none() {
                found = Some(tool);
            }
            if is_settled {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    );
    match found.ok_or_else(|| no_rows(outer, path))? {
        Ok(tool) => Ok(Recognised::inside(tool, path)),
        // Their id may well stand around them.
        Err(error) if error.kind() == ErrorKind::UnknownLayout => {
            Err(unknown_inside(outer, path, options).unwrap_or(error))
        }
        Err(error) => Err(error),
    }
}

pub(crate) fn no_rows(outer: Row<'_>, path: &str) -> Error {
    Error::invalid(format_args!(
        "there are no rows at `{path}`; found {}",
        listing(outer)
    ))
}

/// The layout of an object's values, if they are rows. Plain values take a tool's mark, since a summary
/// has those too.
fn of_keyed_rows(outer: Row<'_>, options: &ReadOptions) -> Option<Recognised> {
    let mut tools = Vec::new();
    each_inner(
        (&outer, 0),
        ".",
        options,
        options.names_parents(),
        &mut |inner| {
            tools.push(inner.read(&mut Shapes::default(), |row| {
                let is_an_object = row.header.place(VALUE).is_none();
                of_row(row, options)
                    .ok()
                    .filter(|tool| is_an_object || !tool.marks.is_empty())
            }));
            if tools.len() < KEYED_ROWS_TRIED {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        },
    );
    let is_sure = |tool: &&Tool| !tool.marks.is_empty() || tools.iter().all(Option::is_some);
    let tool = tools.iter().flatten().copied().next().filter(is_sure)?;
    Some(Recognised::inside(tool, "."))
}

impl Recognised {
    fn inside(tool: &'static Tool, path: &str) -> Self {
        Self {
            tool,
            rows: Some(path.into()),
            streams: tool.holds == Holds::Problem,
            used: None,
        }
    }

    /// From one of the file's own rows, which may be its only one.
    fn of(row: Row<'_>, is_alone: bool, options: &ReadOptions) -> Result<Self, Error> {
        if let Some(path) = &options.rows {
            return of_inner_rows(row, path, None, options);
        }
        let tool = tool_of(row, options)?;
        if let Some(path) = tool.and_then(|tool| tool.rows) {
            return of_inner_rows(row, path, tool, options);
        }
        let is_marked =
            |tool: &Tool| !tool.marks.is_empty() && tool.marks.iter().all(|mark| mark.is_on(row));
        let may_be_keyed =
            is_alone && tool.is_none_or(|tool| options.layout.is_some() && !is_marked(tool));
        if let Some(keyed) = may_be_keyed.then(|| of_keyed_rows(row, options)).flatten() {
            return Ok(keyed);
        }
        let Some(tool) = tool else {
            check_columns(row, options)?;
            return Err(unknown_layout(row, is_alone, options));
        };
        let plan = Plan::new(row.header, checked(tool, row, options)?, options)?;
        // A list that a path picks may be a part of a problem, as a file's own column hardly is.
        let is_shallow = |role| plan.finder(role).is_none_or(|finder| finder.is_shallow());
        let is_whole =
            tool.holds != Holds::Samples || is_shallow(Column::Text) && is_shallow(Column::Answer);
        let names = row.header.names.iter().enumerate();
        let used = names.filter(|&(column, _)| plan.uses(column));
        Ok(Self {
            tool,
            rows: None,
            streams: tool.grouping == Grouping::None && is_whole,
            used: Some(used.map(|(_, name)| name.clone()).collect()),
        })
    }
}

fn rows_in(chunk: &dyn Chunk, most: usize) -> usize {
    let mut rows = 0;
    chunk.each_entry(&mut |_, _| {
        rows += 1;
        if rows < most {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    rows
}

/// Reads `chunks` into `held` until a row shows the layout.
pub(crate) fn recognise(
    chunks: &mut dyn Chunks,
    held: &mut Vec<NextChunk>,
    options: &ReadOptions,
    file: &Location,
) -> Result<Recognised, Unrecognised> {
    held.extend(chunks.next());
    let has_one_row = matches!(&held[..], [Ok(first)] if rows_in(&**first, 2) == 1);
    held.extend(has_one_row.then(|| chunks.next()).flatten());
    let is_alone = has_one_row && held.len() == 1;
    let (mut errors, mut found) = (Vec::new(), None);
    for place in 0.. {
        if place == held.len() {
            held.extend(chunks.next());
        }
        match held.get(place) {
            None => break,
            Some(Err(error)) => errors.push(error.clone()),
            Some(Ok(chunk)) => chunk.each_entry(&mut |line, entry| {
                // An empty object may be a sample that failed.
                let of_row = |row: Row<'_>| {
                    (!row.cells.is_empty())
                        .then(|| Recognised::of(row, is_alone, options))
                        .transpose()
                };
                match entry.and_then(|entry| Shapes::default().read(entry, of_row)) {
                    Ok(recognised) => found = recognised,
                    Err(error) => errors.push(error.at(&file.at(line))),
                }
                match found.is_some() || errors.len() > MOST_UNRECOGNISED_ROWS {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            }),
        }
        if found.is_some() || errors.len() > MOST_UNRECOGNISED_ROWS {
            break;
        }
    }
    found.ok_or_else(|| Unrecognised {
        error: (errors.into_iter().next())
            .unwrap_or_else(|| file.error("there are no rows of samples")),
        is_one_object: is_alone,
    })
}
