//! Names the columns of numbers that have no role, since they may be scores that a user meant to count.

use std::ops::ControlFlow;

use indexmap::IndexMap;

use crate::{
    cell::Cell,
    options::ReadOptions,
    recognise::Recognised,
    row::{Chunk, Row, Shapes},
};

const ROWS_SEEN: usize = 32;
const MOST_NAMED: usize = 8;
/// A column with one of these words in its name numbers, times or sizes its rows.
const BOOKKEEPING: &str = "id ids idx index no num number n k i seed sample run trial attempt repeat epoch \
    step round row line position unnamed: level year time timestamp created latency seconds ms temperature tokens";

/// What a column has held so far.
enum Held {
    One(f64),
    Numbers,
    Other,
}

fn number_in(cell: &Cell<'_>) -> Option<f64> {
    match cell {
        Cell::Bool(_) => None,
        list if list.is_list() => number_in(&list.first().filter(|first| !first.is_list())?),
        Cell::Text(text) if !text.contains(|c: char| c.is_ascii_digit()) => None,
        other => other.number(),
    }
}

/// Those whose numbers vary in the first rows of `chunk`.
pub(crate) fn unread_columns(
    chunk: &dyn Chunk,
    file: &Recognised,
    options: &ReadOptions,
) -> Vec<String> {
    // A known tool's other columns are its own business.
    let Some(used) = file.used.as_ref().filter(|_| file.tool.marks.is_empty()) else {
        return Vec::new();
    };
    let is_bookkeeping = |word: &str| BOOKKEEPING.split(' ').any(|own| own == word);
    let is_known = |name: &str| {
        name.is_empty()
            || used.contains(name)
            || options.is_column(name)
            || name.split('_').any(is_bookkeeping)
    };
    let mut columns = IndexMap::new();
    let mut note = |row: Row<'_>| {
        for (name, cell) in row.header.names.iter().zip(row.cells) {
            if is_known(name) || cell.is_blank() {
                continue;
            }
            let held = match (columns.get(name), number_in(cell)) {
                (None, Some(number)) => Held::One(number),
                (Some(Held::One(first)), Some(number)) if *first == number => continue,
                (Some(Held::One(_) | Held::Numbers), Some(_)) => Held::Numbers,
                _ => Held::Other,
            };
            columns.insert(name.clone(), held);
        }
        Ok(())
    };
    let (mut shapes, mut rows) = (Shapes::default(), 0);
    chunk.each_entry(&mut |_, entry| {
        // A bad row is reported when the file is read.
        let _ = entry.and_then(|entry| shapes.read(entry, &mut note));
        rows += 1;
        if rows < ROWS_SEEN {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let varying = columns
        .into_iter()
        .filter(|(_, held)| matches!(held, Held::Numbers));
    varying.map(|(name, _)| name).take(MOST_NAMED).collect()
}
