//! The protocol's routes.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{self, Request},
    http::{StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::json;

use super::{
    State, access,
    body::{self, Claim},
    metrics,
    refusal::{Refusal, json_response},
};
use crate::{
    eval::Service,
    inference::{self, MODEL},
};

/// JSON beyond this takes long enough to delay other connections, and goes to a thread of its own.
const INLINE_JSON_BYTES: usize = 64 << 10;
/// About what a position's policy takes in JSON.
const PRINTED_BYTES: usize = 5 << 10;
/// A position as an input and an output, and its output printed or copied.
const POSITION_BYTES: usize = 12 << 10;

type Shared = extract::State<Arc<State>>;

pub fn router(state: Arc<State>) -> Router {
    let about = json!({
        "name": MODEL,
        "version": env!("CARGO_PKG_VERSION"),
        "extensions": ["binary_tensor_data"],
    });
    let mut router = Router::new()
        .route("/v2", get(async move || json_response(&about)))
        .route("/metrics", get(show_metrics));
    for model in [format!("/v2/models/{MODEL}"), format!("/v2/models/{MODEL}/versions/1")] {
        router = router
            .route(&model, get(async |state: Shared| json_response(&state.description.metadata())))
            .route(&format!("{model}/ready"), get(ready))
            .route(&format!("{model}/infer"), post(infer));
    }
    let unknown = format!("there is no such route; the model is /v2/models/{MODEL}");
    router
        .fallback(async move || Refusal(StatusCode::NOT_FOUND, unknown))
        .layer(middleware::from_fn_with_state(state.clone(), guard))
        // Probes have no token, and learn nothing else.
        .route("/v2/health/live", get(async || json_response(&json!({ "live": true }))))
        .route("/v2/health/ready", get(ready))
        .with_state(state)
}

async fn guard(state: Shared, request: Request, next: Next) -> Result<Response, Refusal> {
    access::check(request.headers(), state.token.as_deref())?;
    Ok(next.run(request).await)
}

async fn ready(state: Shared) -> Result<Response, Refusal> {
    match state.service.health().has_failed.load(Ordering::Relaxed) {
        // The protocol says "false" with a status of the 400s.
        true => Err(Refusal::bad("the back end has failed")),
        false => Ok(json_response(&json!({ "name": MODEL, "ready": true }))),
    }
}

async fn show_metrics(state: Shared) -> Response {
    let queued = state.limits.queue - state.queue.available_permits();
    let text = state.metrics.text(state.service.health(), queued);
    ([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response()
}

async fn infer(state: Shared, request: Request) -> Response {
    let started = Instant::now();
    let response = answer(&state, request).await.into_response();
    state.metrics.requests.get_or_create(&[("status", response.status().as_u16())]).inc();
    state.metrics.seconds.observe(started.elapsed().as_secs_f64());
    response
}

fn failed(cause: impl ToString) -> Refusal {
    Refusal(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
}

async fn convert<T: Send + 'static>(
    json_bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    match json_bytes {
        ..=INLINE_JSON_BYTES => Ok(work()),
        _ => tokio::task::spawn_blocking(work).await.map_err(failed),
    }
}

async fn answer(state: &State, request: Request) -> Result<Response, Refusal> {
    let mut claim = Claim::new(state.memory.clone());
    let stall = Duration::from_secs_f64(state.limits.stall_seconds);
    let message = body::read(request, &mut claim, stall).await?;
    // The claim goes along, since the work outlasts a client that hangs up.
    let json_bytes = message.json_length.unwrap_or(message.bytes.len());
    let (read, mut claim) =
        convert(json_bytes, move || (inference::Request::read(&message), claim)).await?;
    let inference::Request { inputs, checksum, reply } = read.map_err(Refusal::bad)?;
    let (count, most) = (inputs.len(), state.limits.queue);
    if checksum.is_some_and(|expected| expected != state.description.network.checksum) {
        return Err(Refusal(StatusCode::CONFLICT, "it now runs other weights".into()));
    } else if count > most {
        return Err(Refusal::bad(format!("this server queues {most} positions, not {count}")));
    }
    claim.raise_to(count * POSITION_BYTES)?;
    let places = state.queue.clone().try_acquire_many_owned(count as u32);
    let places = places.map_err(|_| Refusal::busy("the queue is full"))?;
    // With no other client to attend to, this thread is free for one batch.
    let submit =
        if state.metrics.connections.get() == 1 { Service::submit_here } else { Service::submit };
    let outputs = submit(&state.service, inputs, places).await.map_err(failed)?;
    let json_bytes = if reply.is_binary() { 0 } else { count * PRINTED_BYTES };
    convert(json_bytes, move || body::respond(reply.write(&outputs), claim)).await
}
