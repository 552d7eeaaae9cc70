//! `hayago serve`: one [`Service`] for many processes and machines.

mod access;
mod body;
mod connections;
mod metrics;
mod refusal;
mod routes;

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
};

use tokio::sync::Semaphore;

use crate::{
    eval::Service,
    inference::{Description, TOKEN_VARIABLE},
    net::{MAX_BATCH, Summary},
};
use metrics::Metrics;

/// What a server takes on at once. `docs/server.md` has these and the fixed limits.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Open connections.
    pub connections: usize,
    /// Positions that have been accepted and not yet computed.
    pub queue: usize,
    /// The seconds that a client may go silent in a request, or leave a response unread.
    pub stall_seconds: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { connections: 512, queue: 4 * MAX_BATCH, stall_seconds: 10.0 }
    }
}

struct State {
    service: Service,
    description: Description,
    token: Option<String>,
    limits: Limits,
    /// A permit for each position.
    queue: Arc<Semaphore>,
    /// A permit for each byte of the bodies that are large.
    memory: Arc<Semaphore>,
    metrics: Metrics,
}

/// A server that is listening, and has not begun to answer.
pub struct Server {
    listener: TcpListener,
    token: Option<String>,
}

impl Server {
    /// Any address but loopback is refused without a `token`.
    pub fn bind(address: SocketAddr, token: Option<String>) -> io::Result<Self> {
        if token.is_none() && !address.ip().is_loopback() {
            let cause =
                format!("other machines could reach it, so it needs a token in {TOKEN_VARIABLE}");
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, cause));
        }
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, token })
    }

    /// Where it listens.
    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Answers on `threads` until `stop` is ready, and then finishes what it has accepted.
    pub fn run(
        self,
        service: Service,
        network: Summary,
        limits: Limits,
        threads: usize,
        stop: impl Future<Output = ()>,
    ) -> io::Result<()> {
        let capabilities = service.capabilities();
        let description = Description {
            network,
            device: capabilities.to_string(),
            precision: capabilities.precision,
            best_batch: capabilities.bulk_batch.min(limits.queue / 4).max(1),
        };
        let state = Arc::new(State {
            metrics: Metrics::default(),
            queue: Arc::new(Semaphore::new(limits.queue)),
            memory: Arc::new(Semaphore::new(body::SHARED_BYTES)),
            token: self.token,
            service,
            description,
            limits,
        });
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(threads).max_blocking_threads(threads).enable_all();
        runtime.build()?.block_on(connections::serve(self.listener, state, stop))
    }
}
