//! Works through rows on several threads, in bounded memory and without changing their order.

use std::{collections::VecDeque, ops::ControlFlow, sync::mpsc, thread};

use clr_record::Error;

use crate::row::{Row, Rows};

/// What one thread takes at a time: enough to outweigh handing it over, and little enough to stay
/// in its cache.
const SHARE_BYTES: usize = 256 << 10;
const SHARE_ROWS: usize = 2048;
/// One thread reads and reports, and cannot keep more than a few busy.
const MOST_THREADS: usize = 4;

/// A row and its place.
type Placed = (usize, Result<Row, Error>);

fn next_share(rows: &mut impl Iterator<Item = Placed>) -> Option<Vec<Placed>> {
    let mut share = Vec::new();
    let mut bytes = 0;
    while bytes < SHARE_BYTES
        && share.len() < SHARE_ROWS
        && let Some(row) = rows.next()
    {
        if let (_, Ok(Row::Json(text, _))) = &row {
            bytes += text.len();
        }
        share.push(row);
    }
    (!share.is_empty()).then_some(share)
}

/// `work` gets each row and its place. `emit` gets the results in order, on the caller's thread.
pub(crate) fn map_in_order<T: Send>(
    rows: Rows,
    work: impl Fn(usize, Result<Row, Error>) -> T + Sync,
    mut emit: impl FnMut(T) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut rows = rows.enumerate().fuse();
    let threads = thread::available_parallelism()
        .map_or(1, usize::from)
        .min(MOST_THREADS);
    // A pool of our own, since the global one does not survive a fork of the caller's process.
    let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let Some(Ok(pool)) = pool else {
        return rows.try_for_each(|(place, row)| emit(work(place, row)));
    };
    let work = &work;
    pool.in_place_scope(|scope| {
        let mut running = VecDeque::new();
        loop {
            while running.len() <= threads
                && let Some(share) = next_share(&mut rows)
            {
                let (sender, results) = mpsc::sync_channel::<Vec<T>>(1);
                scope.spawn(move |_| {
                    let done = share.into_iter().map(|(place, row)| work(place, row));
                    // Nobody listens once `emit` has broken.
                    let _ = sender.send(done.collect());
                });
                running.push_back(results);
            }
            // A share that panicked sends nothing, and the scope passes the panic on.
            let Some(Ok(results)) = running.pop_front().map(|oldest| oldest.recv()) else {
                return ControlFlow::Continue(());
            };
            results.into_iter().try_for_each(&mut emit)?;
        }
    })
}
