//! A server as a back end.

use std::{
    cell::OnceCell,
    io::Read,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    thread,
    time::{Duration, Instant},
};

use bytemuck::Zeroable;
use serde_json::Value;
use ureq::{Agent, http};

use super::{Description, JSON_LENGTH, MAX_BODY_BYTES, MODEL, Message, Reply, Request, token};
use crate::net::{Backend, BackendError, Capabilities, Input, Lane, MAX_BATCH, Output, Summary};

const CONNECTING: Duration = Duration::from_secs(5);
const ANSWERING: Duration = Duration::from_mins(1);
/// How long a lost or busy server is tried again, which is enough for it to be restarted.
const PATIENCE: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const LANES: usize = 3;

enum Failure {
    Passing(String),
    Lasting(String),
}

/// One kept-alive connection, which is made again when it is lost.
struct Connection {
    agent: Agent,
    url: String,
    token: Option<String>,
}

impl Connection {
    fn new(url: &str) -> Self {
        // The token and the positions go to the address that was named, and nowhere else.
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        // Step by step, since with a limit on the whole call ureq starts a thread for each.
        let config = (config.timeout_connect(Some(CONNECTING)))
            .timeout_send_request(Some(ANSWERING))
            .timeout_send_body(Some(ANSWERING))
            .timeout_recv_response(Some(ANSWERING))
            .timeout_recv_body(Some(ANSWERING));
        let agent = config.http_status_as_error(false).build().into();
        Self { agent, url: url.into(), token: token() }
    }

    fn error(&self, cause: impl std::fmt::Display) -> BackendError {
        BackendError(format!("the server at {}: {cause}", self.url))
    }

    /// Posts `body` to the model, or without one asks for its metadata.
    fn call(&self, body: Option<&Message>) -> Result<Message, Failure> {
        let mut request = http::Request::builder();
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let model = format!("{}/v2/models/{MODEL}", self.url);
        let response = match body {
            Some(Message { bytes, json_length }) => {
                let request = request.method("POST").uri(model + "/infer");
                let request = request.header(JSON_LENGTH, json_length.unwrap_or(bytes.len()));
                request.body(&bytes[..]).map(|request| self.agent.run(request))
            }
            None => request.uri(model).body(()).map(|request| self.agent.run(request)),
        };
        let response = response.map_err(|cause| Failure::Lasting(cause.to_string()))?;
        let mut response = response.map_err(|cause| Failure::Passing(cause.to_string()))?;
        let length = response.headers().get(JSON_LENGTH);
        let json_length = length.and_then(|text| text.to_str().ok()?.parse().ok());
        let stated = response.body().content_length().unwrap_or(0).min(MAX_BODY_BYTES as u64);
        let mut bytes = Vec::with_capacity(stated as usize);
        let mut reader = response.body_mut().as_reader().take(MAX_BODY_BYTES as u64);
        reader.read_to_end(&mut bytes).map_err(|cause| Failure::Passing(cause.to_string()))?;
        drop(reader);
        let status = response.status();
        if status.is_success() {
            return Ok(Message { bytes, json_length });
        }
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let cause = format!("{status}: {}", reply["error"].as_str().unwrap_or("no reason given"));
        let is_passing = matches!(status.as_u16(), 408 | 502..=504);
        Err(if is_passing { Failure::Passing(cause) } else { Failure::Lasting(cause) })
    }

    /// Asking twice is harmless, so any failure that may pass is tried again.
    fn infer(&self, request: &Message, count: usize) -> Result<Vec<Output>, BackendError> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match self.call(Some(request)) {
                Ok(reply) => return Reply::read(&reply, count).map_err(|cause| self.error(cause)),
                Err(Failure::Passing(_)) if started.elapsed() < PATIENCE => thread::sleep(pause),
                Err(Failure::Passing(cause) | Failure::Lasting(cause)) => {
                    return Err(self.error(cause));
                }
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }
}

/// The network of a `hayago serve`. A server that comes back with other weights is an error.
#[derive(Clone)]
pub struct RemoteBackend {
    url: String,
    summary: Summary,
    capabilities: Arc<Capabilities>,
}

impl RemoteBackend {
    /// Asks the server at `url`, such as `http://127.0.0.1:8000`, what it runs.
    pub fn connect(url: &str) -> Result<Self, BackendError> {
        let connection = Connection::new(url);
        let refused = |(Failure::Passing(cause) | Failure::Lasting(cause))| connection.error(cause);
        let reply = connection.call(None).map_err(refused)?;
        let mut metadata: Value = serde_json::from_slice(&reply.bytes).unwrap_or_default();
        let description = metadata.get_mut("parameters").map(Value::take).unwrap_or_default();
        let Description { network, device, precision, best_batch } =
            serde_json::from_value(description)
                .map_err(|_| connection.error("it is not hayago"))?;
        let batch = (best_batch / LANES).clamp(1, MAX_BATCH);
        let capabilities = Arc::new(Capabilities {
            backend: "server",
            device: format!("{url}, on {device}"),
            kernel: "remote",
            precision,
            batch,
            lanes: LANES,
            has_own_hardware: true,
            bulk_batch: batch,
        });
        Ok(Self { url: url.into(), summary: network, capabilities })
    }

    /// What the server runs.
    pub fn summary(&self) -> Summary {
        self.summary
    }
}

impl Backend for RemoteBackend {
    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Each lane has a connection, and a thread that waits on it.
    fn lane(&self, capacity: usize) -> Result<Box<dyn Lane>, BackendError> {
        BackendError::check_batch(capacity, MAX_BATCH)?;
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let connection = Arc::new(Connection::new(&self.url));
        let relayed = connection.clone();
        let relay = move || {
            inbox.iter().try_for_each(|(body, count)| outbox.send(relayed.infer(&body, count)))
        };
        let spawned = thread::Builder::new().name("hayago".into()).spawn(relay);
        spawned.map_err(|cause| BackendError(format!("cannot start a thread: {cause}")))?;
        let (inputs, checksum) = (vec![Input::zeroed(); capacity], self.summary.checksum);
        let reply = OnceCell::from(Ok(Vec::new()));
        Ok(Box::new(RemoteLane { inputs, checksum, connection, requests, replies, reply }))
    }
}

type Outputs = Result<Vec<Output>, BackendError>;

struct RemoteLane {
    inputs: Vec<Input>,
    checksum: u32,
    connection: Arc<Connection>,
    requests: Sender<(Message, usize)>,
    replies: Receiver<Outputs>,
    /// Empty while a batch is in flight.
    reply: OnceCell<Outputs>,
}

fn gone<E>(_: E) -> BackendError {
    BackendError("the thread that talks to the server has ended".into())
}

impl RemoteLane {
    fn request(&mut self, count: usize) -> Result<Message, BackendError> {
        BackendError::check_batch(count, self.inputs.len())?;
        // An earlier batch's reply must not be taken for this one's.
        _ = self.collect();
        Ok(Request::write(&self.inputs[..count], self.checksum))
    }
}

impl Lane for RemoteLane {
    fn inputs(&mut self) -> Result<&mut [Input], BackendError> {
        Ok(&mut self.inputs)
    }

    /// Without the two wake-ups that the thread would cost.
    fn run(&mut self, count: usize) -> Result<&[Output], BackendError> {
        let request = self.request(count)?;
        self.reply = self.connection.infer(&request, count).into();
        self.collect()
    }

    fn submit(&mut self, count: usize) -> Result<(), BackendError> {
        let request = self.request(count)?;
        self.requests.send((request, count)).map_err(gone)?;
        self.reply.take();
        Ok(())
    }

    fn is_running(&self) -> bool {
        self.replies.try_iter().for_each(|reply| _ = self.reply.set(reply));
        self.reply.get().is_none()
    }

    fn collect(&mut self) -> Result<&[Output], BackendError> {
        let reply = self.reply.get_or_init(|| self.replies.recv().map_err(gone)?);
        reply.as_deref().map_err(Clone::clone)
    }

    fn tower(&mut self) -> Result<Vec<f32>, BackendError> {
        Err(BackendError("a server does not show its tower".into()))
    }
}
