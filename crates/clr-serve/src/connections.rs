//! Accepts connections, and bounds how many there are and how long each may stall.

use std::{
    convert::Infallible,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::body::Body;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore, watch},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;

use crate::{
    dispatch::{self, Room},
    options::MOST_TURNED_AWAY,
    shared::Shared,
};

const PATIENCE_WHEN_FULL: Duration = Duration::from_secs(1);
/// Also the most that a request's headers may take.
const BUFFER_BYTES: usize = 64 << 10;
/// After accepting fails, as it does when file handles have run out.
const PAUSE: Duration = Duration::from_millis(100);

async fn converse(
    stream: TcpStream,
    room: Room,
    shared: Arc<Shared>,
    mut stopping: watch::Receiver<()>,
) {
    // Without this, a chunk could wait 40 ms for the last one's acknowledgement.
    let _ = stream.set_nodelay(true);
    let patience = match room {
        Room::Enough => shared.options.idle_timeout,
        Room::Full => PATIENCE_WHEN_FULL,
    };
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(patience));
    let has_asked = AtomicBool::new(false);
    let service = service_fn(|request: hyper::Request<_>| {
        has_asked.store(true, Relaxed);
        let answering = dispatch::answer(shared.clone(), room, request.map(Body::new));
        async { Ok::<_, Infallible>(answering.await) }
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(patience)
            .keep_alive(room == Room::Enough)
            .max_buf_size(BUFFER_BYTES)
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
    );
    tokio::select! {
        _ = &mut connection => {}
        // Half of a first request would keep a graceful end waiting.
        _ = stopping.changed() => if has_asked.load(Relaxed) {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(shared.options.shutdown_timeout, connection).await;
        }
    }
}

async fn next_place(
    places: &Arc<Semaphore>,
    spare: &Arc<Semaphore>,
) -> Option<(Room, OwnedSemaphorePermit)> {
    tokio::select! {
        biased;
        place = places.clone().acquire_owned() => Some((Room::Enough, place.ok()?)),
        place = spare.clone().acquire_owned() => Some((Room::Full, place.ok()?)),
    }
}

/// Until `shutdown` completes, and then until the open requests have ended or their time is up.
pub(crate) async fn serve(
    listener: TcpListener,
    shared: Arc<Shared>,
    shutdown: impl Future<Output = ()>,
) {
    let places = Arc::new(Semaphore::new(
        shared.options.max_connections.min(Semaphore::MAX_PERMITS),
    ));
    let spare = Arc::new(Semaphore::new(MOST_TURNED_AWAY));
    let (stop, _) = watch::channel(());
    let accepting = async {
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(cause) => {
                    tracing::error!("cannot accept a connection: {cause}");
                    sleep(PAUSE).await;
                    continue;
                }
            };
            let Some((room, place)) = next_place(&places, &spare).await else {
                return;
            };
            let conversing = converse(stream, room, shared.clone(), stop.subscribe());
            tokio::spawn(async move {
                conversing.await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = shutdown => {}
    }
    drop(listener);
    stop.send_replace(());
    stop.closed().await;
}
