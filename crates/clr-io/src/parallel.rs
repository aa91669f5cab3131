//! Works through rows on several threads, in bounded memory and without changing their order.

use std::{ops::ControlFlow, panic::resume_unwind, thread};

use crate::{
    Error,
    rows::{Row, Rows},
};

/// What one thread takes at a time: enough to outweigh starting it.
const SHARE_BYTES: usize = 256 << 10;
const SHARE_ROWS: usize = 2048;
/// One thread reads and reports, and cannot keep more than a few busy.
const MOST_THREADS: usize = 4;

/// `work` gets each row and its place. `emit` gets the results a share at a time, on the caller's thread.
pub(crate) fn map_in_order<T: Send>(
    rows: Rows,
    work: impl Fn(usize, Result<Row, Error>) -> T + Sync,
    mut emit: impl FnMut(Vec<T>) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let threads = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    let mut rows = rows.enumerate().fuse();
    let work = &work;
    thread::scope(|scope| {
        let mut running = std::collections::VecDeque::new();
        loop {
            let mut share = Vec::new();
            let mut bytes = 0;
            while bytes < SHARE_BYTES
                && share.len() < SHARE_ROWS
                && let Some(row) = rows.next()
            {
                bytes += if let (_, Ok(Row::Json(text, _))) = &row {
                    text.len()
                } else {
                    0
                };
                share.push(row);
            }
            if !share.is_empty() {
                running.push_back(scope.spawn(move || {
                    share
                        .into_iter()
                        .map(|(place, row)| work(place, row))
                        .collect()
                }));
                if running.len() <= threads {
                    continue;
                }
            }
            let Some(oldest) = running.pop_front() else {
                return ControlFlow::Continue(());
            };
            emit(oldest.join().unwrap_or_else(|panic| resume_unwind(panic)))?;
        }
    })
}
