//! Accepting connections, bounding them, and letting them finish.

use std::{io, pin::pin, sync::Arc, time::Duration};

use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, time::sleep};
use tokio_io_timeout::TimeoutWriter;

use super::{State, routes};

/// A connection may wait this many times as long for a request as it may stall within one.
const STALLS_WHEN_IDLE: u32 = 6;
/// It bounds a request's headers too.
const BUFFER_BYTES: usize = 256 << 10;
/// Lets descriptors be freed, when there is none left for a connection.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
/// No client can hold up a shutdown for longer.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(120);
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
    content-type: application/json\r\ncontent-length: 32\r\n\r\n{\"error\":\"too many connections\"}";

pub async fn serve(
    listener: std::net::TcpListener,
    state: Arc<State>,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let (listener, mut stop) = (TcpListener::from_std(listener)?, pin!(stop));
    let (router, shutdown) = (routes::router(state.clone()), GracefulShutdown::new());
    let (stall, mut http) =
        (Duration::from_secs_f64(state.limits.stall_seconds), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(stall * STALLS_WHEN_IDLE);
    http.max_buf_size(BUFFER_BYTES);
    loop {
        let accepted = tokio::select! {
            biased;
            () = &mut stop => break,
            accepted = listener.accept() => accepted,
        };
        let Ok((stream, _)) = accepted else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let open = state.metrics.connections.clone();
        if open.get() as usize >= state.limits.connections {
            state.metrics.refused_connections.inc();
            // A new socket has room for this, so nothing waits.
            _ = stream.into_std().and_then(|mut stream| io::Write::write(&mut stream, FULL));
            continue;
        }
        open.inc();
        _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(stall));
        let service = TowerToHyperService::new(router.clone());
        let connection =
            shutdown.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service));
        tokio::spawn(async move {
            // Whatever went wrong concerns that client alone.
            _ = connection.await;
            open.dec();
        });
    }
    drop(listener);
    _ = tokio::time::timeout(LONGEST_SHUTDOWN, shutdown.shutdown()).await;
    Ok(())
}
